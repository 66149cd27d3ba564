//! The evidence of when, and how often, two trajectories have records, wherever those are.

use serde::{Deserialize, Serialize};

use super::blur::blur;
use super::path::{Path, evenly};

/// Gaps are binned by doublings: from 8 s to two years, or from a 64th of the usual gap.
const BINS: usize = 24;
/// Longer queries are thinned evenly.
const MOST_RECORDS: usize = 100;
/// How many records of linked pairs it takes for a table to differ from no evidence.
const PRIOR_RECORDS: f32 = 60.0;
/// Record counts are binned in steps of this much in their natural logarithm.
const COUNT_STEP: f32 = 0.25;
const COUNT_BINS: usize = 80;

/// Where a query's records fall among a candidate's: in how long a silence, and how near its edge.
#[derive(Clone, Serialize, Deserialize)]
pub struct Timing {
    /// Natural log likelihood ratios by the length of the silence, beside the candidate's usual
    /// gap. By its length alone, a candidate would gain from merely having many records.
    silence: Vec<f32>,
    /// By its length alone, and by the gap to the nearest record.
    nearness: Vec<f32>,
}

/// For some of the query's records, a cell of each table.
fn cells<'a>(query: &'a Path, candidate: &'a Path) -> impl Iterator<Item = [usize; 2]> + 'a {
    let bin = |value: f32| (((1.0 + value).to_bits() >> 23) as usize - 127).min(BINS - 1);
    let usual_s =
        (query.duration_s().max(candidate.duration_s()) as f32 + 1.0) / candidate.len() as f32;
    let (points, mut next) = (&candidate.points, 0);
    evenly(query.len(), MOST_RECORDS).map(move |n| {
        let second = query.points[n].second;
        next += points[next..].iter().take_while(|point| point.second < second).count();
        let since = next.checked_sub(1).map(|last| (second - points[last].second) as f32);
        let until = points.get(next).map(|next| (next.second - second) as f32);
        let (silence_s, nearest_s) = match (since, until) {
            (Some(since), Some(until)) => (since + until, since.min(until)),
            _ => since.or(until).map_or((0.0, 0.0), |gap_s| (2.0 * gap_s + usual_s, gap_s)),
        };
        [bin(64.0 * silence_s / usual_s), bin(silence_s / 8.0) * BINS + bin(nearest_s / 8.0)]
    })
}

impl Timing {
    pub fn neutral() -> Self {
        Self { silence: vec![0.0; BINS], nearness: vec![0.0; BINS * BINS] }
    }

    pub fn learn(linked: &[[&Path; 2]], strangers: &[[&Path; 2]]) -> Self {
        let [linked, strangers] = [linked, strangers].map(|pairs| {
            let (mut silences, mut gaps) = (vec![0.0; BINS], vec![0.0; BINS * BINS]);
            for [query, candidate] in pairs {
                for [silence, nearest] in cells(query, candidate) {
                    silences[silence] += period_share(query);
                    gaps[nearest] += 1.0;
                }
            }
            (blur(&silences, 1, BINS, 0.7), blur(&gaps, BINS, BINS, 0.7))
        });
        let rows = linked.1.chunks(BINS).zip(strangers.1.chunks(BINS));
        Self {
            silence: ln_ratios(&linked.0, &strangers.0),
            nearness: rows.flat_map(|(linked, strangers)| ln_ratios(linked, strangers)).collect(),
        }
    }

    /// Whether the two are active in the same periods, and whether at the very same moments.
    pub fn weights(&self, query: &Path, candidate: &Path) -> [f32; 2] {
        let (mut periods, mut moments) = (0.0, 0.0);
        for [silence, nearest] in cells(query, candidate) {
            periods += self.silence[silence];
            moments += self.nearness[nearest];
        }
        [periods * period_share(query), moments]
    }
}

/// Records fall into the same few silences, so together they count as the root of their number.
fn period_share(query: &Path) -> f32 {
    (4.0 / query.len().clamp(4, MOST_RECORDS) as f32).sqrt()
}

/// The linked pairs' share of each bin over the strangers', drawn toward 1.
pub fn ln_ratios(linked: &[f32], strangers: &[f32]) -> Vec<f32> {
    let [seen, others] = [linked, strangers].map(|counts| counts.iter().sum::<f32>());
    let ratio = |(&linked, &strangers): (&f32, &f32)| {
        let chance = (strangers + 1.0) / (others + BINS as f32);
        // One more in each bin, so that a single record in a rare bin says little.
        (linked + PRIOR_RECORDS * chance + 1.0) / ((seen + PRIOR_RECORDS) * chance + 1.0)
    };
    linked.iter().zip(strangers).map(ratio).map(f32::ln).collect()
}

/// How one owner's numbers of records go together. For some owners the logarithm of their ratio is
/// normal; for the rest the candidate's number is like anyone's, which bounds the weight below.
#[derive(Clone, Serialize, Deserialize)]
pub struct RecordCounts {
    related_share: f32,
    mean: f32,
    /// Beyond that of sampling.
    variance: f32,
    /// The density of the logarithm of the target's record counts, by bin.
    usual: Vec<f32>,
}

impl RecordCounts {
    pub fn neutral() -> Self {
        Self { related_share: 0.0, mean: 0.0, variance: 1.0, usual: vec![1.0; COUNT_BINS] }
    }

    /// From the counts of linked pairs, and of a sample of the target.
    pub fn learn(linked: &[[usize; 2]], target: &[usize]) -> Self {
        let mut counts = vec![0.0; COUNT_BINS];
        target.iter().for_each(|&count| counts[count_bin(count)] += 1.0);
        let total = (target.len() + 1) as f32 * COUNT_STEP;
        let usual = blur(&counts, 1, COUNT_BINS, 1.0).into_iter().map(|n| n / total + 0.01);
        let mut fit = Self { related_share: 0.5, mean: 0.0, variance: 4.0, usual: usual.collect() };
        // Expectation maximisation, with two imagined pairs that are far apart and unrelated.
        for _ in 0..30 {
            let (mut related, mut precision, mut sum, mut squares) = (0.0, 1e-3, 0.0, 0.0);
            for &[query, candidate] in linked {
                let odds = fit.related_share * fit.ratio(query, candidate);
                let chance = odds / (odds + 1.0 - fit.related_share);
                let (ratio, variance) = fit.spread(query, candidate);
                related += chance;
                precision += chance / variance;
                sum += chance * ratio / variance;
                squares += chance * (ratio - fit.mean).powi(2) / variance;
            }
            fit.related_share = related / (linked.len() as f32 + 2.0);
            fit.mean = sum / precision;
            fit.variance = (fit.variance * (squares + 2.0) / (related + 1.0)).clamp(0.005, 4.0);
        }
        Self { related_share: fit.related_share.min(0.98), ..fit }
    }

    /// A natural log likelihood ratio.
    pub fn weight(&self, query: usize, candidate: usize) -> f32 {
        (1.0 - self.related_share + self.related_share * self.ratio(query, candidate)).ln()
    }

    fn spread(&self, query: usize, candidate: usize) -> (f32, f32) {
        let (query, candidate) = (query as f32, candidate as f32);
        ((candidate / query).ln(), self.variance + 1.0 / query + 1.0 / candidate)
    }

    fn ratio(&self, query: usize, candidate: usize) -> f32 {
        let (ratio, variance) = self.spread(query, candidate);
        let normal = (-0.5 * (ratio - self.mean).powi(2) / variance).exp()
            / (std::f32::consts::TAU * variance).sqrt();
        normal / self.usual[count_bin(candidate)]
    }
}

fn count_bin(count: usize) -> usize {
    (((count as f32).ln() / COUNT_STEP) as usize).min(COUNT_BINS - 1)
}
