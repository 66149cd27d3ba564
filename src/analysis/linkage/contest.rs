//! What the rivals for one trajectory leave for each other.
//!
//! Every sum is over the sets of its pairings that do not overlap in time, and every weight is a
//! natural logarithm.

use std::ops::Range;

use super::Span;

/// Above this share of the total, subtracting a pairing's weight would leave only rounding errors.
const DOMINANT_SHARE: f64 = 0.9;

/// The pairings of one trajectory, arranged to sum over the sets that do not overlap in time.
pub(super) struct Contest {
    pub by_end: Vec<usize>,
    spans: Vec<Span>,
    /// Steps through `by_end` forwards in time, and backwards.
    passes: [Vec<Step>; 2],
}

#[derive(Clone, Copy)]
struct Step {
    place: usize,
    /// How many of the earlier steps are over before this one begins.
    compatible: usize,
}

impl Contest {
    pub fn new(pairings: &[usize], claim: impl Fn(usize) -> Span) -> Self {
        let mut by_end = pairings.to_vec();
        by_end.sort_by_key(|&n| claim(n).end_ms);
        let spans: Vec<Span> = by_end.iter().map(|&n| claim(n)).collect();
        let mut backwards: Vec<usize> = (0..spans.len()).collect();
        backwards.sort_by_key(|&place| std::cmp::Reverse(spans[place].start_ms));
        let forward = (0..spans.len()).map(|place| {
            let compatible = spans.partition_point(|span| span.end_ms < spans[place].start_ms);
            Step { place, compatible }
        });
        let backward = backwards.iter().map(|&place| {
            let compatible =
                backwards.partition_point(|&n| spans[n].start_ms > spans[place].end_ms);
            Step { place, compatible }
        });
        Self { passes: [forward.collect(), backward.collect()], by_end, spans }
    }

    /// For each pairing, the weight of the sets that could join it over the weight of all sets
    /// without it.
    pub fn replies(&self, offered: impl Fn(usize) -> f64, ln_fragment: f64) -> Vec<f64> {
        let weights: Vec<f64> = self.by_end.iter().map(|&n| offered(n) + ln_fragment).collect();
        // The first partner is no fragment, and the empty set counts too.
        let total = |not_empty: f64| ln_add(0.0, not_empty - ln_fragment);
        let sums = self.passes.each_ref().map(|pass| running_sums(pass, &weights));
        let mut replies = vec![0.0; weights.len()];
        for (pass, sums) in self.passes.iter().zip(&sums) {
            pass.iter().for_each(|step| replies[step.place] += ln_add(0.0, sums[step.compatible]));
        }
        let all = total(sums[0][weights.len()]);
        let with: Vec<f64> = weights.iter().zip(&replies).map(|(own, rest)| own + rest).collect();
        let mut dominant = Vec::new();
        for (place, reply) in replies.iter_mut().enumerate() {
            match (with[place] - ln_fragment - all).exp() {
                share if share < DOMINANT_SHARE => *reply -= all + (-share).ln_1p(),
                _ => dominant.push(place),
            }
        }
        for (&place, without) in dominant.iter().zip(self.without(&dominant, &with, &sums)) {
            replies[place] -= total(without);
        }
        replies
    }

    /// For each of `places`, the weight of the non-empty sets that lack it. At the instant when it
    /// ends, such a set has one other pairing or none. A vehicle may have thousands of trips as
    /// its fragments, so each pairing is added to all the instants that it covers at once.
    fn without(&self, places: &[usize], with: &[f64], sums: &[Vec<f64>; 2]) -> Vec<f64> {
        if places.is_empty() {
            return Vec::new();
        }
        let instants: Vec<i64> = places.iter().map(|&place| self.spans[place].end_ms).collect();
        let mut covering = RangeSums(vec![f64::NEG_INFINITY; 2 * places.len()]);
        for (place, (span, &weight)) in self.spans.iter().zip(with).enumerate() {
            let from = instants.partition_point(|&ms| ms < span.start_ms);
            let to = instants.partition_point(|&ms| ms <= span.end_ms);
            let own = places.binary_search(&place).map_or(to..to, |at| at..at + 1);
            covering.add(from..own.start, weight);
            covering.add(own.end..to, weight);
        }
        let without = |(at, &ms): (usize, &i64)| {
            let before = sums[0][self.spans.partition_point(|span| span.end_ms < ms)];
            let after = sums[1]
                [self.passes[1].partition_point(|step| self.spans[step.place].start_ms > ms)];
            [before, after, before + after].into_iter().fold(covering.at(at), ln_add)
        };
        instants.iter().enumerate().map(without).collect()
    }
}

/// A segment tree with its leaves in the second half: weights go to ranges, and are read by place.
struct RangeSums(Vec<f64>);

impl RangeSums {
    fn add(&mut self, range: Range<usize>, weight: f64) {
        let [mut from, mut to] = [range.start, range.end].map(|place| place + self.0.len() / 2);
        while from < to {
            if from % 2 == 1 {
                self.0[from] = ln_add(self.0[from], weight);
            }
            if to % 2 == 1 {
                self.0[to - 1] = ln_add(self.0[to - 1], weight);
            }
            (from, to) = (from.div_ceil(2), to / 2);
        }
    }

    fn at(&self, place: usize) -> f64 {
        let leaf = place + self.0.len() / 2;
        (0..=leaf.ilog2()).map(|up| self.0[leaf >> up]).fold(f64::NEG_INFINITY, ln_add)
    }
}

/// The total weight of the non-empty sets among the first 0, 1, 2… steps.
fn running_sums(pass: &[Step], weights: &[f64]) -> Vec<f64> {
    let mut sums = Vec::with_capacity(pass.len() + 1);
    sums.push(f64::NEG_INFINITY);
    for (n, step) in pass.iter().enumerate() {
        sums.push(ln_add(sums[n], weights[step.place] + ln_add(0.0, sums[step.compatible])));
    }
    sums
}

/// ln(e^a + e^b).
fn ln_add(a: f64, b: f64) -> f64 {
    let (high, low) = (a.max(b), a.min(b));
    if low > high - 36.0 { high + (low - high).exp().ln_1p() } else { high }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::index::sample::seeded_rng;

    #[test]
    fn replies_equal_a_sum_over_every_subset() {
        let (mut rng, fragment) = (seeded_rng(), 0.01_f64);
        for _ in 0..200 {
            let count = rng.random_range(1..8);
            let spans: Vec<Span> = (0..count)
                .map(|_| (rng.random_range(0..12), rng.random_range(0..6)))
                .map(|(start_ms, length)| Span { start_ms, end_ms: start_ms + length })
                .collect();
            let odds: Vec<f64> = (0..count).map(|_| rng.random_range(-5.0..60.0)).collect();
            let weight = |set: usize| {
                let members = || (0..count).filter(move |n| set >> n & 1 == 1);
                let clash =
                    members().any(|a| members().any(|b| a < b && spans[a].overlaps(spans[b])));
                let further = members().count().saturating_sub(1) as i32;
                f64::from(!clash)
                    * members().map(|n| odds[n]).sum::<f64>().exp()
                    * fragment.powi(further)
            };
            let contest = Contest::new(&Vec::from_iter(0..count), |n| spans[n]);
            let replies = contest.replies(|n| odds[n], fragment.ln());
            for (&n, reply) in contest.by_end.iter().zip(replies) {
                let [without, with]: [f64; 2] = [0, 1]
                    .map(|bit| (0..1 << count).filter(|set| set >> n & 1 == bit).map(weight).sum());
                assert!((reply + odds[n] - (with / without).ln()).abs() < 1e-9);
            }
        }
    }

    /// Summing again without each of them would take 10 billion steps.
    #[test]
    fn each_of_many_fragments_meets_only_its_own_rival() {
        let span = |n: usize| Span { start_ms: n as i64 / 2 * 10, end_ms: n as i64 / 2 * 10 + 5 };
        let contest = Contest::new(&Vec::from_iter(0..150_000), span);
        let replies = contest.replies(|n| [20.0, 3.0][n % 2], 0.0);
        for (n, reply) in contest.by_end.iter().zip(replies) {
            let rival: f64 = [3.0, 20.0][n % 2];
            assert!((reply + rival.exp().ln_1p()).abs() < 1e-3, "{n}: {reply}");
        }
    }
}
