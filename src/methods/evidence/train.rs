//! Training without labels: a first model from each dataset by itself, improved from the pairs
//! that it is sure of.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::attributes::Attribute;
use super::calibration::{Calibration, Scores, absent_score};
use super::comparisons::Path;
use super::crowding::Crowding;
use super::density::Density;
use super::features::Features;
use super::journeys::{Classed, JourneyTables, OwnCounts, Pair, PairCounts};
use super::regime::{self, Regime};
use super::scorer::{Scored, Scorer};
use super::screen::CellScreen;
use super::shortlist::Depth;
use super::{Evidence, clock, halves};
use crate::index::sample::Sample;
use crate::index::{Cancelled, Population, Progress, Track};

/// Sampled queries are as many as keep one round to this many records swept, within limits.
const SWEPT_RECORDS: usize = 2_000_000_000;
const FEWEST_QUERIES: usize = 300;
/// Short queries teach less and cost less, so more are taken until they hold this many records.
const ENOUGH_RECORDS: usize = 180_000;
const ENOUGH_QUERIES: RangeInclusive<usize> = 3000..=10_000;
const CLOCK_PAIRS: usize = 2000;
/// The probability from which a pair is learned from as if it were known.
const SURE: f64 = 0.6;

pub(crate) struct Training<'a> {
    /// Without a source, the target's sample stands in for it.
    pub samples: &'a [Sample<'a>; 2],
    pub has_source: bool,
    pub target: &'a Population,
    pub known_pairs: &'a [(Track<'a>, Track<'a>)],
    pub vmax_mps: f32,
    /// Searched for if not given.
    pub offset_s: Option<i32>,
    pub progress: Progress<'a>,
}

impl<'a> Training<'a> {
    pub fn run(&self) -> Result<Evidence, Cancelled> {
        let counted = &self.samples[usize::from(!self.has_source)..];
        let density = Density::count(
            &counted.iter().flat_map(|sample| sample.tracks.clone()).collect::<Vec<_>>(),
        );
        let crowding = Crowding::learn(&self.samples[0].tracks, &density);
        let classify =
            |track: Track| (Path::new(track, 0), crowding.classes(track.positions(), &density));
        let mut sides = self.samples.each_ref().map(|sample| {
            sample.tracks.par_iter().map(|&track| classify(track)).collect::<Vec<Classed>>()
        });
        let own = [0, 1].map(|n| OwnCounts::of(&sides[n], &self.random_pairs(&sides, n, n)));
        let mut strangers = PairCounts::of(&self.random_pairs(&sides, 0, 1));
        let mut scorer = Scorer {
            offset_s: self.offset_s.unwrap_or(0),
            horizon_s: regime::horizon_s(self.samples),
            regime: Regime::Scattered,
            tables: JourneyTables::learn(&own, &strangers, self.vmax_mps),
            density,
            crowding,
            attributes: Vec::new(),
            mix: Features::DEFAULT_MIX,
            longest_query: None,
            screen: OnceLock::new(),
        };
        (self.progress)(0.1)?;
        if !self.has_source {
            scorer.set_regime(Regime::without_source(self.samples));
            let calibration = Calibration::unfitted(scorer.regime, self.target.len());
            return Ok(Evidence { scorer, calibration });
        }

        if self.offset_s.is_none() {
            if regime::are_dense(self.samples) {
                scorer.set_regime(Regime::Episodes);
            }
            scorer.offset_s = self.search_offset(&scorer, &sides[0]);
        }
        scorer.set_regime(Regime::of(self.samples, scorer.offset_s));
        if scorer.offset_s != 0 {
            let points = sides[0].iter_mut().flat_map(|(path, _)| &mut path.points);
            points.for_each(|point| *point = point.shifted(scorer.offset_s));
            strangers = PairCounts::of(&self.random_pairs(&sides, 0, 1));
            scorer.tables = JourneyTables::learn(&own, &strangers, self.vmax_mps);
        }
        let unlinked_tables = scorer.tables.clone();
        (self.progress)(0.2)?;

        // The second round starts from surer pairs. It is when altitude parts stacked aircraft.
        for start in [0.2, 0.55] {
            let linked = self.sure_pairs(&scorer, start..start + 0.15)?;
            scorer.tables.clone_from(&unlinked_tables);
            self.learn_from(&linked, &strangers, &mut scorer);
            // The evidence for an episode is so strong that no label would ever be in doubt.
            if scorer.regime != Regime::Episodes {
                scorer.mix = halves::fit_mix(self, &scorer, start + 0.15..start + 0.35)?;
                scorer.longest_query = Some(self.samples[0].longest);
            }
        }

        let scores = self.in_passes(self.queries(), 0.9..1.0, |tracks| {
            let shortlists = scorer.shortlists_of(tracks, self.target, self.depth());
            tracks
                .iter()
                .zip(shortlists)
                .map(|(&query, list)| Scores::of(&scorer, query, &list))
                .collect()
        })?;
        let calibration = Calibration::fit(&scores, scorer.regime, self.target.len());
        Ok(Evidence { scorer, calibration })
    }

    pub(super) fn queries(&self) -> &'a [Track<'a>] {
        let tracks = &self.samples[0].tracks;
        &tracks[..tracks.len().min(self.affordable_queries())]
    }

    pub(super) fn known_sample(&self) -> &'a [(Track<'a>, Track<'a>)] {
        &self.known_pairs[..self.known_pairs.len().min(self.affordable_queries())]
    }

    fn affordable_queries(&self) -> usize {
        let source = &self.samples[0];
        let records: usize = source.points.iter().map(Vec::len).sum();
        let enough = (ENOUGH_RECORDS * source.len() / records)
            .clamp(*ENOUGH_QUERIES.start(), *ENOUGH_QUERIES.end());
        (SWEPT_RECORDS / self.target.record_count().max(1)).clamp(FEWEST_QUERIES, enough)
    }

    /// A candidate that cannot beat the owner's absence teaches nothing.
    pub(super) fn depth(&self) -> Depth {
        Depth::above(absent_score(self.target.len()))
    }

    /// Works through the items one pass over the target at a time, moving the progress through
    /// `span`.
    pub(super) fn in_passes<T, U>(
        &self,
        items: &[T],
        span: Range<f64>,
        pass: impl Fn(&[T]) -> Vec<U>,
    ) -> Result<Vec<U>, Cancelled> {
        let mut results = Vec::with_capacity(items.len());
        for batch in items.chunks(self.target.queries_per_pass()) {
            results.extend(pass(batch));
            (self.progress)(
                span.start + (span.end - span.start) * results.len() as f64 / items.len() as f64,
            )?;
        }
        Ok(results)
    }

    fn random_pairs<'b>(&self, sides: &'b [Vec<Classed>; 2], a: usize, b: usize) -> Vec<Pair<'b>> {
        let places = self.samples[a].random_pairs(&self.samples[b]).into_iter();
        places.map(|(m, n)| (&sides[a][m], &sides[b][n].0)).collect()
    }

    fn search_offset(&self, scorer: &Scorer, source: &[Classed]) -> i32 {
        let tracks = &self.samples[0].tracks;
        let per_query = if scorer.regime == Regime::Episodes { 8 } else { 1 };
        let queries = tracks.len().min(CLOCK_PAIRS / per_query);
        let mut likely: Vec<(&Classed, Path)> = Vec::new();
        let per_pass = self.target.queries_per_pass();
        for (tracks, queries) in tracks[..queries].chunks(per_pass).zip(source.chunks(per_pass)) {
            let screen = |track: &Track| CellScreen::new(track.positions(), &scorer.density);
            let screens: Vec<CellScreen> = tracks.par_iter().map(screen).collect();
            let sums = self.target.by_slot(screens.len(), |shard| {
                screens.par_iter().map(|cells| cells.sums(shard)).collect()
            });
            likely.par_extend(queries.par_iter().zip(sums).flat_map_iter(|(query, sums)| {
                let best = self.target.best(&sums, per_query, 1).into_iter();
                best.map(move |(candidate, _)| (query, Path::new(candidate, 0)))
            }));
        }
        let known = with_paths(scorer, self.known_sample());
        let known = known.iter().map(|(query, candidate)| (query, candidate));
        let pairs: Vec<Pair> = known
            .chain(likely.iter().map(|(query, path)| (*query, path)))
            .take(CLOCK_PAIRS)
            .collect();
        // Bringing the end of one dataset up to the start of the other always fits a little.
        Some(clock::search(&pairs, scorer))
            .filter(|&found| regime::share_time(self.samples, found))
            .unwrap_or(0)
    }

    /// The known pairs, and the sampled queries with a sure winner that no other query claims.
    fn sure_pairs(
        &self,
        scorer: &Scorer,
        span: Range<f64>,
    ) -> Result<Vec<(Track<'a>, Track<'a>)>, Cancelled> {
        let calibration = Calibration::unfitted(scorer.regime, self.target.len());
        let sure_pair = |(&track, shortlist): (&Track<'a>, Vec<Scored<'a>>)| {
            let scores = Scores::of(scorer, track, &shortlist);
            let sure = *calibration.posterior(&scores).probabilities.first()? >= SURE;
            sure.then(|| (track, shortlist[0].track))
        };
        let winners = self.in_passes(self.queries(), span, |tracks| {
            let shortlists = scorer.shortlists_of(tracks, self.target, self.depth());
            tracks.iter().zip(shortlists).map(sure_pair).collect()
        })?;
        let mut claims: BTreeMap<&str, Vec<(Track, Track)>> = BTreeMap::new();
        winners
            .into_iter()
            .flatten()
            .for_each(|pair| claims.entry(pair.1.id()).or_default().push(pair));
        claims.retain(|_, pairs| pairs.len() == 1);
        claims.extend(self.known_sample().iter().map(|&pair| (pair.1.id(), vec![pair])));
        Ok(claims.into_values().flatten().collect())
    }

    fn learn_from(&self, linked: &[(Track, Track)], strangers: &PairCounts, scorer: &mut Scorer) {
        if self.offset_s.is_none() {
            scorer.offset_s += clock::refine(&as_pairs(&with_paths(scorer, linked)), scorer);
        }
        scorer.tables.update(&PairCounts::of(&as_pairs(&with_paths(scorer, linked))), strangers);
        scorer.screen = OnceLock::new();
        let names = self.target.attribute_names().into_iter();
        scorer.attributes = names
            .filter_map(|name| Attribute::learn(name, linked, &self.samples[1].tracks))
            .collect();
    }
}

fn with_paths(scorer: &Scorer, pairs: &[(Track, Track)]) -> Vec<(Classed, Path)> {
    let paths = |&(query, candidate): &(Track, Track)| {
        let classes = scorer.crowding.classes(query.positions(), &scorer.density);
        ((Path::new(query, scorer.offset_s), classes), Path::new(candidate, 0))
    };
    pairs.par_iter().map(paths).collect()
}

fn as_pairs(owned: &[(Classed, Path)]) -> Vec<Pair<'_>> {
    owned.iter().map(|(query, candidate)| (query, candidate)).collect()
}
