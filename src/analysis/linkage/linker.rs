//! Each source trajectory's best candidates, by any method.

use super::LinkageSettings;
use super::graph::{SOURCE, TARGET};
use crate::index::{Cancelled, Population, Progress, Track};
use crate::methods::{MatchError, Matcher, Model, Workload};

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
    pub(super) matcher: Box<dyn Matcher<'a> + 'a>,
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
        let matcher = model.matcher(target, &settings.matching, Workload::Job)?;
        let populations = [source, target];
        Ok(Self {
            model,
            settings,
            populations,
            tracks: populations.map(Population::tracks),
            matcher,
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
        let mut pairs = Vec::new();
        for (&query, contenders) in places.iter().zip(self.matcher.contenders(&queries, progress)?)
        {
            let kept = contenders.into_iter().enumerate().filter(|(rank, found)| {
                *rank < ALWAYS_KEPT || found.ln_odds.is_none_or(|ln_odds| ln_odds >= LEAST_LN_ODDS)
            });
            pairs.extend(kept.map(|(_, found)| {
                let candidate = self.place(TARGET, found.track.id());
                let ends = [query, candidate.expect("candidates come from the target")];
                ScoredPair { ends, score: found.score, ln_odds: found.ln_odds }
            }));
        }
        Ok(pairs)
    }

    pub(super) fn has_odds(&self) -> bool {
        self.matcher.has_odds()
    }

    /// The place of an id in its side's order.
    pub(super) fn place(&self, side: usize, id: &str) -> Option<usize> {
        self.tracks[side].binary_search_by_key(&id, |track| track.id()).ok()
    }
}
