//! (α1, α2)-filtering, naive Bayes matching, and their ranking by Equation 2.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use statrs::function::factorial::ln_factorial;

use super::IncompatibilityRates;
use super::poisson_binomial::tails;
use crate::index::segments::{Point, Scale, Weights, mutual_segments, points, sweep};
use crate::index::{Population, Track};
use crate::methods::ranking::MATCH_PROBABILITY;
use crate::methods::{Candidate, Ranking, Reason};

/// Sweep weights are in these parts of one.
const PARTS: f64 = 1024.0;
/// The logarithm of the least score that is told apart from zero.
const LN_ZERO: f64 = -700.0;
/// How many sums bound a candidate's standing.
const SUMS: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Classifier {
    /// Section IV-D: reject below `alpha1` as one owner, then accept below `alpha2` as two.
    AlphaFilter { alpha1: f64, alpha2: f64 },
    /// Section IV-E, with the prior chance that a pair has one owner.
    NaiveBayes { prior: f64 },
}

/// A candidate's place in the ranking: accepted first, then by Equation 2. The likelihood ratio
/// orders those whose Equation 2 is too near 0 or 1 to differ.
#[derive(Clone, Copy)]
struct Standing<'a> {
    accepted: bool,
    ln_score: f64,
    ln_ratio: i32,
    track: Track<'a>,
}

/// Ranks exactly. Sweeps bound every candidate's standing from above, and the tails are computed
/// only for those whose bound could enter the list.
pub(crate) fn rank(
    rates: &IncompatibilityRates,
    classifier: Classifier,
    queries: &[Vec<Point>],
    target: &Population,
    limit: usize,
) -> Vec<Ranking> {
    let ranking = |(query, sums): (&Vec<Point>, &[Vec<i32>; SUMS])| {
        best_of(upper_bounds(classifier, sums, target), rates, classifier, query, limit)
    };
    let passes = queries.chunks(target.queries_per_pass().div_ceil(SUMS));
    let rankings = passes.flat_map(|queries| {
        let sums = sums(rates, queries, target);
        queries.par_iter().zip(sums.as_chunks().0).map(ranking).collect::<Vec<_>>()
    });
    rankings.collect()
}

fn best_of(
    mut bounds: BinaryHeap<Standing>,
    rates: &IncompatibilityRates,
    classifier: Classifier,
    query: &[Point],
    limit: usize,
) -> Ranking {
    if bounds.is_empty() {
        return Ranking::empty(Reason::WeakEvidence);
    }
    // The verdict needs the runner-up.
    let wanted = limit.max(2);
    let mut best: Vec<Standing> = Vec::new();
    while let Some(bound) = bounds.pop().filter(|bound| best.get(wanted - 1) < Some(bound)) {
        let standing = exact(rates, classifier, query, bound);
        best.insert(best.partition_point(|other| *other > standing), standing);
        best.truncate(wanted);
    }

    let probability = |standing: &Standing| match classifier {
        Classifier::NaiveBayes { prior } => Some(posterior(prior, standing.ln_ratio)),
        Classifier::AlphaFilter { .. } => None,
    };
    let reason = match best.iter().filter(|standing| standing.accepted).count() {
        0 => Some(Reason::OwnerAbsent),
        1 if probability(&best[0]).is_none_or(|p| p >= MATCH_PROBABILITY) => None,
        1 => Some(Reason::NotSureEnough),
        _ => Some(Reason::CloseRival),
    };
    let candidates = best.iter().take(limit).map(|standing| Candidate {
        id: standing.track.id().to_owned(),
        score: if standing.ln_score > LN_ZERO { standing.ln_score.exp() } else { 0.0 },
        probability: probability(standing),
        accepted: Some(standing.accepted),
    });
    Ranking::new(reason, candidates.collect())
}

fn posterior(prior: f64, ln_ratio: i32) -> f64 {
    prior / (prior + (1.0 - prior) * (-f64::from(ln_ratio) / PARTS).exp())
}

/// For each query in turn, the sums that [`upper_bounds`] takes.
fn sums(
    rates: &IncompatibilityRates,
    queries: &[Vec<Point>],
    target: &Population,
) -> Vec<Vec<i32>> {
    let table = |weight: fn(f64, f64, bool) -> f64| {
        let cell = |cell: usize| {
            let rates = rates.rejection.get(cell / 2).zip(rates.acceptance.get(cell / 2));
            rates.map_or(0, |(&one, &two)| weight(one, two, cell % 2 == 1) as i16)
        };
        Weights::new((0..IncompatibilityRates::CELLS).map(cell).collect())
    };
    let tables: [Weights; SUMS] = [
        table(|_, _, incompatible| f64::from(incompatible)),
        table(|one, _, _| (one * PARTS).ceil()),
        table(|_, two, _| (-(-two).ln_1p() * PARTS).ceil()),
        table(|one, two, incompatible| {
            (if incompatible { one / two } else { (1.0 - one) / (1.0 - two) }.ln() * PARTS).round()
        }),
    ];
    let repeated: Vec<&[Point]> = queries.iter().flat_map(|query| [&query[..]; SUMS]).collect();
    target.by_slot(repeated.len(), |shard| sweep(&repeated, shard, rates, |n, _| &tables[n % SUMS]))
}

/// Empty if no candidate has a mutual segment within the horizon.
fn upper_bounds<'a>(
    classifier: Classifier,
    [incompatible, expected, surprise_if_none, ln_ratios]: &[Vec<i32>; SUMS],
    target: &'a Population,
) -> BinaryHeap<Standing<'a>> {
    let standings: Vec<Standing> = (0..ln_ratios.len())
        .into_par_iter()
        .with_min_len(2048)
        .filter_map(|slot| {
            let k = incompatible[slot] as u64;
            // p1 is at most μ^k / k!, and p2 at least the chance of no incompatible segment.
            let ln_mean = (f64::from(expected[slot].max(1)) / PARTS).ln();
            let ln_p1 = (k as f64 * ln_mean - ln_factorial(k)).min(0.0);
            let p2 = (-f64::from(surprise_if_none[slot]) / PARTS).exp();
            let accepted = match classifier {
                Classifier::AlphaFilter { alpha1, alpha2 } => ln_p1 >= alpha1.ln() && p2 < alpha2,
                Classifier::NaiveBayes { prior } => posterior(prior, ln_ratios[slot]) > 0.5,
            };
            let ln_score = (ln_p1 + (-p2).ln_1p()).max(LN_ZERO);
            Some(Standing {
                accepted,
                ln_score,
                ln_ratio: ln_ratios[slot],
                track: target.track(slot)?,
            })
        })
        .collect();
    let any_segment = (0..expected.len()).any(|n| expected[n] > 0 && target.track(n).is_some());
    if any_segment { standings.into() } else { BinaryHeap::new() }
}

fn exact<'a>(
    rates: &IncompatibilityRates,
    classifier: Classifier,
    query: &[Point],
    bound: Standing<'a>,
) -> Standing<'a> {
    if bound.ln_score <= LN_ZERO && !bound.accepted {
        return bound;
    }
    let candidate = points(bound.track);
    let cells: Vec<usize> = mutual_segments(query, &candidate)
        .map(|mutual| mutual.segment(query, &candidate))
        .filter(|segment| segment.gap_s <= rates.horizon_s())
        .map(|segment| rates.cell(segment) as usize)
        .collect();
    let k = cells.iter().filter(|&cell| cell % 2 == 1).count();
    let tails_under = |model: &[f64], k| tails(cells.iter().map(|cell| model[cell / 2]), k);
    let ln_upper =
        |(at_most, more): (f64, f64)| if at_most < 0.5 { (-at_most).ln_1p() } else { more.ln() };

    let ln_p1 =
        k.checked_sub(1).map_or(0.0, |fewer| ln_upper(tails_under(&rates.rejection, fewer)));
    let (p2, above) = tails_under(&rates.acceptance, k);
    let accepted = match classifier {
        Classifier::AlphaFilter { alpha1, alpha2 } => ln_p1 >= alpha1.ln() && p2 < alpha2,
        Classifier::NaiveBayes { .. } => bound.accepted,
    };
    Standing { accepted, ln_score: (ln_p1 + ln_upper((p2, above))).max(LN_ZERO), ..bound }
}

impl Ord for Standing<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.accepted.cmp(&other.accepted))
            .then((self.ln_score + 0.0).total_cmp(&(other.ln_score + 0.0)))
            .then(self.ln_ratio.cmp(&other.ln_ratio))
            .then_with(|| other.track.id().cmp(self.track.id()))
    }
}

impl PartialOrd for Standing<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Standing<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Standing<'_> {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Index;
    use crate::index::sample::Sample;
    use crate::simulate::{CitySettings, city};

    #[test]
    fn pruning_keeps_the_ranking_of_every_candidate_in_full() {
        let pair = city(&CitySettings { people: 300, ..CitySettings::default() });
        let (source, target) = (Index::from_iter(&pair.source), Index::from_iter(&pair.target));
        let target = Population::from(target);
        let rates = IncompatibilityRates::learn(&[&Sample::draw(target.tracks())], 12.0, 60, None);
        let classifiers = [
            Classifier::AlphaFilter { alpha1: 0.01, alpha2: 0.01 },
            Classifier::NaiveBayes { prior: 0.01 },
        ];
        for (track, classifier) in source.tracks().take(20).zip(classifiers.into_iter().cycle()) {
            let queries = [points(track)];
            let open = |bound| match classifier {
                Classifier::AlphaFilter { .. } => {
                    Standing { accepted: true, ln_score: 0.0, ..bound }
                }
                Classifier::NaiveBayes { .. } => Standing { ln_score: 0.0, ..bound },
            };
            let sums = sums(&rates, &queries, &target).try_into().unwrap();
            let all = upper_bounds(classifier, &sums, &target).into_iter();
            let mut all: Vec<_> =
                all.map(|b| exact(&rates, classifier, &queries[0], open(b))).collect();
            all.sort_by(|a, b| b.cmp(a));
            let expected: Vec<&str> = all.iter().take(5).map(|s| s.track.id()).collect();
            let ranking = rank(&rates, classifier, &queries, &target, 5).remove(0);
            assert_eq!(ranking.candidates.iter().map(|c| &c.id).collect::<Vec<_>>(), expected);
        }
    }
}
