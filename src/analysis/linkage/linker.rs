//! Each source trajectory's best candidates, by any method.

use rayon::prelude::*;

use super::LinkageSettings;
use super::graph::{SOURCE, TARGET};
use crate::index::{Cancelled, Population, Progress, Track};
use crate::methods::baselines::Prepared;
use crate::methods::{MatchError, Method, Model};

/// A query's best two are always kept, for the histogram.
const ALWAYS_KEPT: usize = 2;
/// No competition lifts a pair with lower log odds into the review list.
pub(super) const LEAST_LN_ODDS: f64 = -8.0;

/// One of several equal shares of the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub number: u32,
    pub of: u32,
}

impl Part {
    pub const WHOLE: Self = Self { number: 0, of: 1 };
}

/// A candidate pair, before it competes with the others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScoredPair {
    /// The places of the source and the target trajectory, each in its dataset's id order.
    pub ends: [usize; 2],
    /// The method's own score.
    pub score: f64,
    /// The natural logarithm of the odds of one owner, if the method has a probability.
    pub ln_odds: Option<f64>,
}

/// A model and two datasets, ready to be linked by one method.
pub struct Linker<'a> {
    pub(super) model: &'a Model,
    pub(super) settings: &'a LinkageSettings,
    pub(super) populations: [&'a Population; 2],
    /// Each side in id order.
    pub(super) tracks: [Vec<Track<'a>>; 2],
    /// For the methods whose score is a cost.
    pub(super) costs: Option<Prepared<'a>>,
}

impl<'a> Linker<'a> {
    /// # Errors
    /// If a setting is out of range, or the method cannot be used on these datasets.
    pub fn new(
        model: &'a Model,
        source: &'a Population,
        target: &'a Population,
        settings: &'a LinkageSettings,
    ) -> Result<Self, MatchError> {
        settings.validate()?;
        let costs = model.prepare(target, &settings.matching)?;
        let populations = [source, target];
        Ok(Self {
            model,
            settings,
            populations,
            tracks: populations.map(Population::tracks),
            costs,
        })
    }

    /// The candidates of one part of the source.
    ///
    /// # Errors
    /// If `progress` cancels.
    pub fn score(&self, part: Part, progress: Progress) -> Result<Vec<ScoredPair>, Cancelled> {
        let places = part.number as usize..self.tracks[SOURCE].len();
        let queries: Vec<usize> = places.step_by(part.of as usize).collect();
        let mut pairs = Vec::new();
        let per_pass = self.populations[TARGET].queries_per_pass();
        for (passes, places) in queries.chunks(per_pass).enumerate() {
            let done = (passes * per_pass) as f64 / queries.len() as f64;
            pairs.extend(self.shortlists(places, &|_| progress(done))?);
        }
        Ok(pairs)
    }

    /// The few best pairs of each query. That bounds the memory, however many pass through one
    /// place.
    pub(super) fn shortlists(
        &self,
        places: &[usize],
        progress: Progress,
    ) -> Result<Vec<ScoredPair>, Cancelled> {
        let queries: Vec<Track> = places.iter().map(|&place| self.tracks[SOURCE][place]).collect();
        let (target, settings) = (self.populations[TARGET], &self.settings.matching);
        let pair = |query: usize, id: &str, score, ln_odds| {
            let candidate = self.place(TARGET, id).expect("candidates come from the target");
            ScoredPair { ends: [places[query], candidate], score, ln_odds }
        };
        if let Some(costs) = &self.costs {
            // One cost can take minutes, so each query looks for a cancellation.
            let lists = queries.par_iter().enumerate().map(|(n, &query)| {
                progress(0.0)?;
                let nearest = costs.nearest(query, settings.limit.max(ALWAYS_KEPT)).into_iter();
                Ok(nearest.map(|found| pair(n, found.track.id(), found.cost, None)).collect())
            });
            return Ok(lists.collect::<Result<Vec<Vec<_>>, _>>()?.concat());
        }
        progress(0.0)?;
        if settings.method == Method::Evidence {
            let lists = self.model.contenders(&queries, target).into_iter().enumerate();
            let pairs = lists.flat_map(|(n, contenders)| {
                (contenders.into_iter().enumerate())
                    .filter(|(rank, found)| *rank < ALWAYS_KEPT || found.ln_odds >= LEAST_LN_ODDS)
                    .map(move |(_, c)| pair(n, c.track.id(), c.weight_bits, Some(c.ln_odds)))
            });
            return Ok(pairs.collect());
        }
        let rankings = self.model.rank_each(&queries, target, settings);
        let rankings =
            rankings.expect("the settings were checked, and a classifier refuses nothing");
        let pairs = rankings.iter().enumerate().flat_map(|(n, ranking)| {
            (ranking.candidates.iter().filter(|found| found.accepted == Some(true)))
                .map(move |found| pair(n, &found.id, found.score, found.probability.map(ln_odds)))
        });
        Ok(pairs.collect())
    }

    pub(super) fn has_odds(&self) -> bool {
        matches!(self.settings.matching.method, Method::Evidence | Method::NaiveBayes)
    }

    /// The place of an id in its side's order.
    pub(super) fn place(&self, side: usize, id: &str) -> Option<usize> {
        self.tracks[side].binary_search_by_key(&id, |track| track.id()).ok()
    }
}

fn ln_odds(probability: f64) -> f64 {
    (probability / (1.0 - probability).max(f64::EPSILON)).ln()
}
