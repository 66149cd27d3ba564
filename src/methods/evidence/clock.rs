//! Finds the offset between the two datasets' clocks.
//!
//! Pairs that share places are found without any clock. Some of them have one owner, and at the
//! right shift their records interleave into possible journeys.

use rayon::prelude::*;

use super::comparisons::{Path, comparisons};
use super::features::Features;
use super::journeys::Pair;
use super::scorer::Scorer;

/// No two time zones in use are further apart for long, and a day's routine repeats beyond it.
const WIDEST_OFFSET_S: i32 = 17 * 3600;
/// Time zones differ by multiples of this.
const QUARTER_HOUR_S: i32 = 900;
/// Only this many of a query's records are used, so that long trajectories cost no more.
const MOST_RECORDS: usize = 200;
const VOTE_BIN_S: i32 = 10;
const VOTE_DISTANCE_M: f32 = 1500.0;

/// What to add to the queries' times, or 0 if no shift stands out.
pub(super) fn search(pairs: &[Pair], scorer: &Scorer) -> i32 {
    let fit = |shift_s: i32| journey_fits(pairs, scorer, shift_s);
    let quarters = (-WIDEST_OFFSET_S..=WIDEST_OFFSET_S).step_by(QUARTER_HOUR_S as usize);
    let coarse = best_of(quarters.chain(popular_shifts(pairs)), &fit);
    let fine = climb(coarse, QUARTER_HOUR_S / 2, &fit);

    // A true offset is a peak. A mere rise, as when a shift makes more records overlap, is not.
    let is_peak =
        [-2 * 3600, 2 * 3600].iter().all(|step| clearly_better(&fit(fine), &fit(fine + step)));
    if !is_peak || !clearly_better(&fit(fine), &fit(0)) {
        return 0;
    }
    let zone = (f64::from(fine) / f64::from(QUARTER_HOUR_S)).round() as i32 * QUARTER_HOUR_S;
    if clearly_better(&fit(fine), &fit(zone)) { fine } else { zone }
}

/// A correction of minutes or seconds, from pairs that have one owner.
pub(super) fn refine(linked: &[Pair], scorer: &Scorer) -> i32 {
    let correction = |start_s: i32, step_s: i32, fit: &dyn Fn(i32) -> Vec<f64>| {
        let best = climb(start_s, step_s, &fit);
        if clearly_better(&fit(best), &fit(start_s)) { best } else { start_s }
    };
    let minutes =
        correction(0, QUARTER_HOUR_S / 2, &|shift_s| journey_fits(linked, scorer, shift_s));
    correction(minutes, 32, &|shift_s| same_instant_fits(linked, shift_s))
}

fn journey_fits(pairs: &[Pair], scorer: &Scorer, shift_s: i32) -> Vec<f64> {
    let fit = |&((query, classes), candidate): &Pair| {
        let mut features = Features::default();
        for comparison in comparisons(&excerpt(query, shift_s), candidate) {
            scorer.tables.add(&comparison, classes[comparison.mutual.query], &mut features);
        }
        // Strangers add nothing however badly they fit, and no one pair decides.
        (features.score(scorer.start_mix()).max(0.0) / 8.0).asinh()
    };
    pairs.par_iter().map(fit).collect()
}

/// How near dense tracks are at the same instant, which tells single seconds apart.
fn same_instant_fits(linked: &[Pair], shift_s: i32) -> Vec<f64> {
    let pair_fit = |&((query, _), candidate): &Pair| {
        let query = excerpt(query, shift_s);
        let instants = comparisons(&query, candidate).filter_map(|c| c.same_instant);
        let nearness = instants.map(|at| 1.0 / (1.0 + f64::from(at.apart.distance_m) / 500.0));
        nearness.sum::<f64>().sqrt()
    };
    linked.par_iter().map(pair_fit).collect()
}

fn excerpt(query: &Path, shift_s: i32) -> Path {
    let points = query.points.iter().take(MOST_RECORDS).map(|point| point.shifted(shift_s));
    Path { points: points.collect(), altitudes_m: Vec::new() }
}

/// The shifts that most often put a pair in one place at one time. Fast movers fit only within a
/// minute of the true offset, which the quarter hours would step over.
fn popular_shifts(pairs: &[Pair]) -> Vec<i32> {
    const BINS: usize = (2 * WIDEST_OFFSET_S / VOTE_BIN_S) as usize + 1;
    const SURROUNDING_BINS: usize = 90;
    let mut votes = vec![0.0; BINS];
    for ((query, _), candidate) in pairs {
        let mut bins = Vec::new();
        for point in query.points.iter().take(MOST_RECORDS).step_by(2) {
            let from = |shift_s: i32| {
                candidate.points.partition_point(|c| c.second < point.shifted(shift_s).second)
            };
            let within = &candidate.points[from(-WIDEST_OFFSET_S)..from(WIDEST_OFFSET_S)];
            let near = (within.iter().step_by(within.len().div_ceil(4096).max(1)))
                .filter(|other| point.squared_distance(other) < VOTE_DISTANCE_M.powi(2));
            let shifts = near.map(|other| other.second.wrapping_sub(point.second) as i32);
            bins.extend(shifts.map(|shift_s| {
                ((shift_s + WIDEST_OFFSET_S + VOTE_BIN_S / 2) / VOTE_BIN_S) as usize
            }));
        }
        bins.iter().for_each(|&bin| votes[bin] += 1.0 / bins.len() as f64);
    }
    let excess = |bin: usize| {
        let around = &votes[bin.saturating_sub(SURROUNDING_BINS)..BINS.min(bin + SURROUNDING_BINS)];
        votes[bin] - around.iter().sum::<f64>() / around.len() as f64
    };
    let mut bins: Vec<(f64, usize)> = (0..BINS).map(|bin| (excess(bin), bin)).collect();
    bins.sort_by(|a, b| b.0.total_cmp(&a.0));
    bins.iter().take(10).map(|&(_, bin)| bin as i32 * VOTE_BIN_S - WIDEST_OFFSET_S).collect()
}

/// Of equal fits, the smallest shift wins.
fn best_of(shifts: impl Iterator<Item = i32>, fit: &impl Fn(i32) -> Vec<f64>) -> i32 {
    let totals = shifts.map(|shift_s| (fit(shift_s).iter().sum::<f64>(), shift_s));
    totals
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.abs().cmp(&a.1.abs())))
        .map_or(0, |best| best.1)
}

fn climb(mut best: i32, mut step_s: i32, fit: &impl Fn(i32) -> Vec<f64>) -> i32 {
    while step_s > 0 {
        best = best_of([best - step_s, best, best + step_s].into_iter(), fit);
        step_s /= 2;
    }
    best
}

/// A paired test at four standard errors. A few pairs cannot reach that, and must mostly agree.
fn clearly_better(fits: &[f64], others: &[f64]) -> bool {
    let gains = || fits.iter().zip(others).map(|(fit, other)| fit - other);
    let (total, spread) =
        (gains().sum::<f64>(), gains().map(|gain| gain * gain).sum::<f64>().sqrt());
    total > 1.0 && total > spread * (0.5 * (fits.len() as f64).sqrt()).clamp(1.2, 4.0)
}
