//! Training without labels: a first scorer from each dataset by itself, taught by the pairs that
//! lead under it.

mod clock;
mod leaders;
mod refinement;
mod teaching;

use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;

pub use self::clock::Doubt;
use super::judge::{Judge, Panel, Yardstick, absent_share};
use super::search::{Depth, Search};
use super::weights::scorer::Scorer;
use super::{Evidence, ExpectedAccuracy};
use crate::index::sample::{Sample, quantile, share};
use crate::index::{Cancelled, Population, Progress, Track};
use crate::methods::{ModelSettings, Offsets};

/// Sampled queries are as many as keep one round to this many records swept, within limits.
const SWEPT_RECORDS: usize = 2_000_000_000;
const FEWEST_QUERIES: usize = 300;
/// Short queries teach less and cost less, so more are taken until they hold this many records.
const ENOUGH_RECORDS: usize = 120_000;
const ENOUGH_QUERIES: RangeInclusive<usize> = 1500..=4000;
/// A query is unusual with this many times the records that 99 in 100 of the source's keep to.
const UNUSUAL_LENGTH: f32 = 3.0;
/// Less time in common than this is a few stray records.
const LEAST_SHARED_TIME: f64 = 0.01;

/// The standard errors by which an offset must beat the default, since the best of many is tested.
const CLEARLY: f32 = 4.0;

/// A source trajectory and a target one.
type Pair<'a> = (Track<'a>, Track<'a>);

pub(crate) struct Training<'a> {
    /// Without a source, the target's sample stands in for it.
    pub samples: &'a [Sample<'a>; 2],
    /// How many trajectories the source has, if there is one.
    pub source_size: Option<usize>,
    pub target: &'a Population,
    pub known_pairs: &'a [Pair<'a>],
    pub vmax_mps: f32,
    pub settings: &'a ModelSettings,
    pub progress: Progress<'a>,
}

/// The shortlists of a sample of the source.
struct Survey<'a> {
    panels: Vec<Panel>,
    /// Each query with its first candidate.
    firsts: Vec<Pair<'a>>,
}

impl<'a> Training<'a> {
    pub fn run(&self) -> Result<Evidence, Cancelled> {
        let offsets = Offsets::of_clock(self.settings.clock_offset_s.unwrap_or(0))
            .moved_by(self.settings.position_offset_m.unwrap_or_default());
        let mut lengths = Vec::from_iter(self.queries().iter().map(|q| q.record_count() as f32));
        let mut evidence = Evidence {
            scorer: self.untaught(&offsets),
            offsets,
            doubt: None,
            shares_time: true,
            absent_share: 0.5,
            vmax_mps: self.vmax_mps,
            yardstick: None,
            most_usual_records: (UNUSUAL_LENGTH * quantile(&mut lengths, 0.99).unwrap_or(0.0))
                as usize,
            expected: None,
        };
        (self.progress)(0.1)?;
        if self.source_size.is_some() {
            self.learn_from_source(&mut evidence)?;
            self.assess(&mut evidence)?;
        }
        Ok(evidence)
    }

    fn learn_from_source(&self, evidence: &mut Evidence) -> Result<(), Cancelled> {
        let Evidence { scorer, offsets, doubt, .. } = evidence;
        let mut untaught = scorer.clone();
        if self.settings.clock_offset_s.is_none() {
            (offsets.clock_offset_s, *doubt) = self.search_clock(scorer, offsets, 0.1..0.3)?;
        }
        // The second round starts from surer pairs, and from more of the hard ones.
        for span in [0.3..0.5, 0.5..0.7] {
            let survey = self.survey(scorer, offsets, self.queries(), Depth::Glance, span)?;
            let linked =
                self.with_known(leaders::of(&survey).into_iter().map(|n| survey.firsts[n]));
            let finds_clock =
                self.settings.clock_offset_s.is_none() && self.shows_clock(offsets.clock_offset_s);
            let finds_map = self.settings.position_offset_m.is_none();
            let refined = refinement::refined(&untaught, offsets, &linked, finds_clock, finds_map);
            if refined.position_offset != offsets.position_offset {
                untaught = self.untaught(&refined);
            }
            *offsets = refined;
            *scorer = self.taught(&untaught, offsets, &linked);
        }
        // Both offsets were right, each for its own time.
        doubt.take_if(|_| !offsets.clock_steps.is_empty());
        let shared = self.samples[0].shared_time(&self.samples[1], offsets.clock_offset_s);
        evidence.shares_time = shared >= LEAST_SHARED_TIME;
        Ok(())
    }

    /// Finds how strangers and partners score, how many owners are absent, and what to expect.
    fn assess(&self, evidence: &mut Evidence) -> Result<(), Cancelled> {
        let Evidence { scorer, offsets, .. } = &*evidence;
        let survey = self.survey(scorer, offsets, self.queries(), Depth::Full, 0.7..1.0)?;
        evidence.yardstick = Yardstick::measure(&survey.panels, &leaders::of(&survey));
        let weigh = |panel| Judge::fitted().weigh(panel, evidence.yardstick.as_ref());
        let likelihoods: Vec<_> = survey.panels.par_iter().map(weigh).collect();
        evidence.absent_share = absent_share(&likelihoods).max(self.least_absent_share());
        let posteriors = likelihoods.iter().map(|ratios| ratios.posterior(evidence.absent_share));
        let confidence = evidence.doubt.map_or(1.0, |doubt| doubt.confidence);
        evidence.expected = Some(ExpectedAccuracy::of(&Vec::from_iter(posteriors), confidence));
        Ok(())
    }

    /// A candidate has one partner at a time. So where the source has more trajectories at once
    /// than the whole target has, the rest are absent, however well their look-alikes fit.
    fn least_absent_share(&self) -> f64 {
        let source = &self.samples[0];
        let pairs = source.random_pairs(source).into_iter();
        let pairs = pairs.map(|(a, b)| (source.tracks[a], source.tracks[b]));
        let overlapping = share(pairs.map(|(a, b)| a.start() < b.end() && b.start() < a.end()));
        1.0 - self.target.len() as f64 / (overlapping * self.source_size.unwrap_or(0) as f64)
    }

    /// Bringing the end of one dataset up to the start of the other always fits a little, so an
    /// offset can be found only where they share much of their time.
    fn shows_clock(&self, offset_s: i32) -> bool {
        self.samples[0].shared_time(&self.samples[1], offset_s) >= 0.15
    }

    fn queries(&self) -> &'a [Track<'a>] {
        let source = &self.samples[0];
        let records: usize = source.points.iter().map(Vec::len).sum();
        let enough = (ENOUGH_RECORDS * source.len() / records)
            .clamp(*ENOUGH_QUERIES.start(), *ENOUGH_QUERIES.end());
        let affordable = SWEPT_RECORDS / self.target.record_count().max(1);
        &source.tracks[..affordable.clamp(FEWEST_QUERIES, enough).min(source.len())]
    }

    /// The known pairs, and those of the others that do not contradict them.
    fn with_known(&self, others: impl Iterator<Item = Pair<'a>>) -> Vec<Pair<'a>> {
        let known = &self.known_pairs[..self.known_pairs.len().min(*ENOUGH_QUERIES.end())];
        let ids: [foldhash::HashSet<&str>; 2] =
            [known.iter().map(|p| p.0.id()).collect(), known.iter().map(|p| p.1.id()).collect()];
        let others = others.filter(|(a, b)| !ids[0].contains(a.id()) && !ids[1].contains(b.id()));
        known.iter().copied().chain(others).collect()
    }

    /// Searches for each query, one pass over the target at a time, and moves the progress
    /// through `span`.
    fn survey(
        &self,
        scorer: &Scorer,
        offsets: &Offsets,
        queries: &[Track<'a>],
        depth: Depth,
        span: Range<f64>,
    ) -> Result<Survey<'a>, Cancelled> {
        let mut found = Vec::with_capacity(queries.len());
        for pass in queries.chunks(self.target.queries_per_pass()) {
            let searches = Search::each(scorer, pass, offsets, self.target);
            found.par_extend(searches.into_par_iter().zip(pass).map(|(search, &query)| {
                let shortlist = search.shortlist(depth, &[]);
                (
                    Panel::new(&search.query, &shortlist, self.target.len()),
                    (query, shortlist[0].track),
                )
            }));
            let done = found.len() as f64 / queries.len() as f64;
            (self.progress)(span.start + (span.end - span.start) * done)?;
        }
        let (panels, firsts) = found.into_iter().unzip();
        Ok(Survey { panels, firsts })
    }
}

/// How well a pair with this gain fits an offset. Strangers add nothing however badly they fit, and
/// no one pair decides.
fn fit(gain: f32) -> f32 {
    (gain.max(0.0) / 4.0).asinh()
}

/// By how many standard errors some fits beat others of the same pairs.
fn advantage(fits: &[f32], others: &[f32]) -> f32 {
    let gains = || fits.iter().zip(others).map(|(fit, other)| fit - other);
    gains().sum::<f32>() / (gains().map(|gain| gain * gain).sum::<f32>() + 0.25).sqrt()
}

/// A paired test at so many standard errors. A few pairs cannot reach that, and must mostly agree.
fn better_by(errors: f32, fits: &[f32], others: &[f32]) -> bool {
    advantage(fits, others) > (0.6 * (fits.len() as f32).sqrt()).clamp(1.2, errors)
}
