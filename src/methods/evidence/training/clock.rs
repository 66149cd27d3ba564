//! Finds roughly how far apart the two datasets' clocks are, and whether that is in doubt.
//!
//! Pairs that share places are found without any clock. Some of them have one owner, and the shifts
//! at which they fit best are proposed. Each proposal is then tried by searching the whole target,
//! since on a timetable a wrong shift fits too, but with other partners.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::refinement::{Fits, Shift};
use super::{CLEARLY, Pair, Survey, Training, advantage, better_by, fit, leaders};
use crate::index::Cancelled;
use crate::index::sample::{quantile, share};
use crate::index::segments::Point;
use crate::methods::Offsets;
use crate::methods::evidence::search::Depth;
use crate::methods::evidence::search::screen::CellScreen;
use crate::methods::evidence::weights::path::{Path, evenly};
use crate::methods::evidence::weights::scorer::Scorer;

/// No two time zones in use are further apart for long, and a day's routine repeats beyond it.
const WIDEST_OFFSET_S: i32 = 17 * HOUR_S;
const HOUR_S: i32 = 3600;
/// Offsets that are closer than this are one.
const APART_S: i32 = 900;
const LIKELY_PAIRS: usize = 1200;
const PROPOSALS: usize = 3;
/// A trial takes this part of the sampled queries, but at least so many.
const TRIAL_SHARE: usize = 5;
const FEWEST_TRIAL_QUERIES: usize = 100;
/// An offset with nothing to be said for it, to show what fits by chance.
const CONTROL_S: i32 = 7 * HOUR_S + 1037;
/// Another offset stays possible unless it trails by so many standard errors.
const DECISIVE: f32 = 3.0;

/// Another clock offset that fits nearly as well, and links other pairs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Doubt {
    pub other_offset_s: i32,
    /// The chance that the model's own offset is the right one.
    pub confidence: f64,
}

/// A search of the target at one offset.
struct Trial<'a> {
    offset_s: i32,
    survey: Survey<'a>,
    /// For each query, how well its best candidate fits.
    fits: Vec<f32>,
}

impl<'a> Training<'a> {
    pub(super) fn search_clock(
        &self,
        scorer: &Scorer,
        offsets: &Offsets,
        span: Range<f64>,
    ) -> Result<(i32, Option<Doubt>), Cancelled> {
        let queries = self.queries();
        let queries =
            &queries[..(queries.len() / TRIAL_SHARE).max(FEWEST_TRIAL_QUERIES).min(queries.len())];
        let trial = |offset_s: i32| {
            let offsets = offsets.later_by(offset_s);
            let survey =
                self.survey(scorer, &offsets, queries, Depth::Glance, span.start..span.start)?;
            let fits = survey.panels.iter().map(|panel| fit(panel.best_timely())).collect();
            Ok(Trial { offset_s, fits, survey })
        };
        let mut trials = vec![trial(0)?];
        let mut proposed = self.proposals(scorer, offsets);
        proposed.retain(|&offset_s| offset_s != 0);
        loop {
            for offset_s in proposed {
                trials.push(trial(offset_s)?);
            }
            // A wrong time zone may hide behind a timetable's hour, so the best one's neighbours
            // are tried too.
            let best_s = best(&trials).offset_s;
            let is_new = |&offset_s: &i32| {
                offset_s.abs() <= WIDEST_OFFSET_S
                    && self.shows_clock(offset_s)
                    && trials.iter().all(|trial| (trial.offset_s - offset_s).abs() >= APART_S)
            };
            proposed = [best_s - HOUR_S, best_s + HOUR_S].into_iter().filter(is_new).collect();
            if proposed.is_empty() {
                break;
            }
        }
        let chosen =
            Some(best(&trials)).filter(|best| better_by(CLEARLY, &best.fits, &trials[0].fits));
        let chosen = chosen.unwrap_or(&trials[0]);
        let rivals = trials.iter().filter(|rival| {
            (rival.offset_s - chosen.offset_s).abs() >= APART_S
                && advantage(&chosen.fits, &rival.fits) < DECISIVE
                && chosen.disagrees_with(rival)
        });
        let mut doubt = None;
        if let Some(rival) = rivals.max_by(|a, b| a.total().total_cmp(&b.total()))
            && better_by(CLEARLY, &rival.fits, &trial(chosen.offset_s + CONTROL_S)?.fits)
        {
            let ahead = f64::from(advantage(&chosen.fits, &rival.fits));
            let confidence = (0.5 + 0.4 * ahead / f64::from(DECISIVE)).max(0.5);
            doubt = Some(Doubt { other_offset_s: rival.offset_s, confidence });
        }
        (self.progress)(span.end)?;
        Ok((chosen.offset_s, doubt))
    }

    /// The few offsets at which the likely pairs fit best.
    fn proposals(&self, scorer: &Scorer, offsets: &Offsets) -> Vec<i32> {
        let pairs = self.likely_pairs(scorer, offsets);
        let fits = Fits::new(scorer, offsets, &pairs);
        let zones = (-WIDEST_OFFSET_S..=WIDEST_OFFSET_S).step_by(APART_S as usize);
        let shifts = zones.chain(popular_shifts(&pairs, offsets));
        let shifts = Vec::from_iter(shifts.map(|seconds| Shift { seconds, ..Shift::default() }));
        let mut totals = vec![0.0; shifts.len()];
        for gains in fits.by_pair(&shifts) {
            // What a pair gains at any shift is its places, and says nothing of the clock.
            let usual = quantile(&mut gains.clone(), 0.5).unwrap_or(0.0).max(0.0);
            totals.iter_mut().zip(gains).for_each(|(total, gain)| *total += fit(gain - usual));
        }
        let mut ranked = Vec::from_iter(totals.into_iter().zip(shifts));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.seconds.abs().cmp(&b.1.seconds.abs())));
        let mut peaks: Vec<i32> = Vec::new();
        for (_, Shift { seconds, .. }) in ranked {
            let is_new = peaks.iter().all(|peak| (peak - seconds).abs() > APART_S);
            if peaks.len() < PROPOSALS && is_new && self.shows_clock(seconds) {
                peaks.push(seconds);
            }
        }
        peaks
    }

    /// The known pairs, and queries with the candidates that share most of their places.
    fn likely_pairs(&self, scorer: &Scorer, offsets: &Offsets) -> Vec<Pair<'a>> {
        // On a shared route many fit the places alike, so a few queries take several each.
        const PER_QUERY: usize = 3;
        let queries = &self.queries()[..self.queries().len().min(LIKELY_PAIRS / PER_QUERY)];
        let mut likely = Vec::new();
        for pass in queries.chunks(self.target.queries_per_pass()) {
            let screen = |&query| {
                CellScreen::new(&Path::of_query(query, offsets).positions, &scorer.density)
            };
            let screens: Vec<CellScreen> = pass.par_iter().map(screen).collect();
            let sums = self.target.by_slot(screens.len(), |shard| {
                screens.par_iter().map(|cells| cells.sums(shard)).collect()
            });
            for (&query, sums) in pass.iter().zip(sums) {
                likely.extend(self.target.best(&sums, PER_QUERY).into_iter().map(|b| (query, b)));
            }
        }
        let mut pairs = self.with_known(likely.into_iter());
        pairs.truncate(LIKELY_PAIRS);
        pairs
    }
}

impl Trial<'_> {
    fn total(&self) -> f32 {
        self.fits.iter().sum()
    }

    /// Whether most of the leading pairs would be others.
    fn disagrees_with(&self, other: &Self) -> bool {
        let differs = |n: usize| self.survey.firsts[n].1.id() != other.survey.firsts[n].1.id();
        share(leaders::of(&self.survey).into_iter().map(differs)) > 0.5
    }
}

fn best<'a, 'b>(trials: &'b [Trial<'a>]) -> &'b Trial<'a> {
    trials.iter().rev().max_by(|a, b| a.total().total_cmp(&b.total())).expect("0 is always tried")
}

/// The shifts that most often put a pair in one place at one time. Fast movers fit only within a
/// minute of the true offset, which the quarter hours would step over.
fn popular_shifts(pairs: &[Pair], offsets: &Offsets) -> Vec<i32> {
    const BIN_S: i32 = 10;
    const BINS: usize = (2 * WIDEST_OFFSET_S / BIN_S) as usize + 1;
    const SURROUNDING_BINS: usize = 90;
    const NEAR_M: f32 = 1500.0;
    let ballot = |&(query, candidate): &Pair| {
        let query = Path::of_query(query, offsets);
        let (candidate, query) = (Path::of_candidate(candidate, &query).points, query.points);
        let mut bins = Vec::new();
        for point in evenly(query.len(), 50).map(|row| query[row]) {
            let shift_s = |other: &Point| i64::from(other.second) - i64::from(point.second);
            let from = |least_s: i32| candidate.partition_point(|c| shift_s(c) < least_s.into());
            let within = &candidate[from(-WIDEST_OFFSET_S)..from(WIDEST_OFFSET_S)];
            let sampled = evenly(within.len(), 2048).map(|row| &within[row]);
            let near = sampled.filter(|other| point.squared_distance(other) < NEAR_M.powi(2));
            bins.extend(near.map(|c| (shift_s(c) as i32 + WIDEST_OFFSET_S + BIN_S / 2) / BIN_S));
        }
        bins
    };
    let mut votes = vec![0.0; BINS];
    for pairs in pairs.chunks(64) {
        for bins in pairs.par_iter().map(ballot).collect::<Vec<_>>() {
            bins.iter().for_each(|&bin| votes[bin as usize] += 1.0 / bins.len() as f64);
        }
    }
    let excess = |bin: usize| {
        let around = &votes[bin.saturating_sub(SURROUNDING_BINS)..BINS.min(bin + SURROUNDING_BINS)];
        votes[bin] - around.iter().sum::<f64>() / around.len() as f64
    };
    let mut bins: Vec<(f64, usize)> = (0..BINS).map(|bin| (excess(bin), bin)).collect();
    bins.sort_by(|a, b| b.0.total_cmp(&a.0));
    bins.iter().take(10).map(|&(_, bin)| bin as i32 * BIN_S - WIDEST_OFFSET_S).collect()
}
