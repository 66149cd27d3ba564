//! Figures from rankings whose right answers are known.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::methods::{Candidate, Ranking, Verdict};

const TOP_K: [usize; 8] = [1, 2, 3, 5, 10, 20, 50, 100];
/// The mean list lengths at which a curve is cut.
const LIST_LENGTHS: [f64; 9] = [0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0];
const CALIBRATION_BINS: usize = 10;

/// One query's answer beside the truth.
pub(super) struct Outcome<'a> {
    pub ranking: Ranking,
    /// The right answers. None if the owner is absent.
    pub partners: &'a [String],
}

/// The share of the queries with a partner that have it among the first `k` candidates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TopK {
    pub k: usize,
    pub share: f64,
    /// Its 95% interval.
    #[schema(min_items = 2, max_items = 2)]
    pub interval: Option<[f64; 2]>,
}

/// How many queries got each verdict.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VerdictCounts {
    pub right_match: usize,
    pub wrong_match: usize,
    pub ambiguous: usize,
    pub no_match: usize,
    pub insufficient_evidence: usize,
}

/// One trade between finding the owner and keeping lists short: Wu et al., Definitions 1 and 2.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CurvePoint {
    pub cut: Cut,
    /// The share of the queries with a partner whose list holds it.
    pub perceptiveness: f64,
    /// The mean share of the target that a list holds. Lists end at 100 candidates.
    pub selectiveness: f64,
}

/// What decides who is on a list.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Cut {
    Alphas { alpha1: f64, alpha2: f64 },
    Prior { prior: f64 },
    Probability { least_probability: f64 },
    Cost { threshold: f64 },
}

/// How well the first candidate's probability says how often it is right.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Calibration {
    /// The mean gap between stated and observed, over ten bins of equal width. 0 is perfect.
    pub error: f64,
    /// Those that hold a query.
    pub bins: Vec<CalibrationBin>,
}

/// The queries whose first candidate has a probability in one tenth of the range.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CalibrationBin {
    pub queries: usize,
    pub mean_probability: f64,
    pub share_right: f64,
}

impl Outcome<'_> {
    fn is_right(&self, candidate: &Candidate) -> bool {
        self.partners.contains(&candidate.id)
    }
}

/// The share of the queries with a partner that list it among the candidates that `listed` keeps.
fn share_found(outcomes: &[Outcome], listed: impl Fn(usize, &Candidate) -> bool) -> f64 {
    let found = outcomes.iter().filter(|outcome| {
        let mut candidates = outcome.ranking.candidates.iter().enumerate();
        candidates.any(|(place, candidate)| outcome.is_right(candidate) && listed(place, candidate))
    });
    found.count() as f64 / outcomes.iter().filter(|o| !o.partners.is_empty()).count() as f64
}

fn candidates<'a>(outcomes: &'a [Outcome]) -> impl Iterator<Item = &'a Candidate> {
    outcomes.iter().flat_map(|outcome| &outcome.ranking.candidates)
}

pub(super) fn top_k(outcomes: &[Outcome]) -> Vec<TopK> {
    let partnered = outcomes.iter().filter(|outcome| !outcome.partners.is_empty()).count();
    let top = |k| {
        let share = share_found(outcomes, |place, _| place < k);
        TopK { k, share, interval: interval(share, partnered) }
    };
    TOP_K.map(top).into()
}

/// Wilson's 95% interval for a share that was measured on so many cases.
pub(super) fn interval(share: f64, cases: usize) -> Option<[f64; 2]> {
    let added = 1.959_964_f64.powi(2) / cases as f64;
    let spread = (added * share * (1.0 - share) + added * added / 4.0).sqrt();
    let ends =
        [-spread, spread].map(|by| ((share + added / 2.0 + by) / (1.0 + added)).clamp(0.0, 1.0));
    (cases > 0).then_some(ends)
}

pub(super) fn verdict_counts(outcomes: &[Outcome]) -> VerdictCounts {
    let mut counts = VerdictCounts::default();
    for outcome in outcomes {
        *match outcome.ranking.verdict {
            Verdict::Match if outcome.is_right(&outcome.ranking.candidates[0]) => {
                &mut counts.right_match
            }
            Verdict::Match => &mut counts.wrong_match,
            Verdict::Ambiguous => &mut counts.ambiguous,
            Verdict::NoMatch => &mut counts.no_match,
            Verdict::InsufficientEvidence | Verdict::UnknownId => &mut counts.insufficient_evidence,
        } += 1;
    }
    counts
}

/// For a classifier's cut, the outcomes must have been ranked with its settings.
pub(super) fn curve_point(outcomes: &[Outcome], cut: Cut, target_count: usize) -> CurvePoint {
    let listed = |candidate: &Candidate| match cut {
        Cut::Alphas { .. } | Cut::Prior { .. } => candidate.accepted == Some(true),
        Cut::Probability { least_probability } => candidate.probability >= Some(least_probability),
        Cut::Cost { threshold } => candidate.score <= threshold,
    };
    let total = candidates(outcomes).filter(|candidate| listed(candidate)).count();
    CurvePoint {
        cut,
        perceptiveness: share_found(outcomes, |_, candidate| listed(candidate)),
        selectiveness: total as f64 / (outcomes.len() * target_count) as f64,
    }
}

/// Cuts by probability, or by cost if there is none, from the strictest to the loosest.
pub(super) fn score_cuts(outcomes: &[Outcome]) -> Vec<Cut> {
    let mut all: Vec<&Candidate> = candidates(outcomes).collect();
    let badness = |candidate: &Candidate| candidate.probability.map_or(candidate.score, |p| -p);
    all.sort_by(|a, b| badness(a).total_cmp(&badness(b)));
    let cut = |length: f64| {
        let listed = (length * outcomes.len() as f64).ceil() as usize;
        let last = all.get(listed - 1).or(all.last())?;
        Some(match last.probability {
            Some(least_probability) => Cut::Probability { least_probability },
            None => Cut::Cost { threshold: last.score },
        })
    };
    let mut cuts: Vec<Cut> = LIST_LENGTHS.into_iter().filter_map(cut).collect();
    cuts.dedup();
    cuts
}

/// `None` for a method without probabilities.
pub(super) fn calibration(outcomes: &[Outcome]) -> Option<Calibration> {
    let mut sums = [(0, 0.0, 0.0); CALIBRATION_BINS];
    for outcome in outcomes {
        let Some(first) = outcome.ranking.candidates.first() else { continue };
        let Some(probability) = first.probability else { continue };
        let bin = ((probability * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
        let (queries, stated, right) = sums[bin];
        sums[bin] = (queries + 1, stated + probability, right + f64::from(outcome.is_right(first)));
    }
    let total: usize = sums.iter().map(|(queries, ..)| queries).sum();
    let gaps: f64 = sums.iter().map(|(_, stated, right)| (stated - right).abs()).sum();
    let bins = sums.into_iter().filter(|(queries, ..)| *queries > 0);
    let bins = bins.map(|(queries, stated, right)| CalibrationBin {
        queries,
        mean_probability: stated / queries as f64,
        share_right: right / queries as f64,
    });
    (total > 0).then(|| Calibration { error: gaps / total as f64, bins: bins.collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The examples of Newcombe (1998), Table II.
    #[test]
    fn intervals_equal_the_published_ones() {
        let found = |hits: u32, cases: u32| {
            let ends = interval(f64::from(hits) / f64::from(cases), cases as usize)?;
            Some(ends.map(|end| (end * 1e4).round() as u32))
        };
        assert_eq!([found(81, 263), found(0, 20)], [Some([2553, 3662]), Some([0, 1611])]);
        assert_eq!(found(0, 0), None);
    }

    #[test]
    fn figures_equal_a_worked_example() {
        let owner = ["owner".to_owned()];
        let outcome = |verdict, partners, listed: &[(&str, f64)]| {
            let candidates = listed.iter().map(|&(id, probability)| Candidate {
                id: id.into(),
                score: 0.0,
                probability: Some(probability),
                accepted: None,
            });
            Outcome {
                ranking: Ranking { verdict, reason: None, candidates: candidates.collect() },
                partners,
            }
        };
        let outcomes = [
            outcome(Verdict::Match, &owner, &[("owner", 1.0), ("x", 0.0)]),
            outcome(Verdict::Ambiguous, &owner, &[("x", 0.5), ("owner", 0.25)]),
            outcome(Verdict::InsufficientEvidence, &owner, &[]),
            outcome(Verdict::Match, &[], &[("owner", 0.9375)]),
        ];
        assert_eq!([0, 1].map(|n| top_k(&outcomes)[n].share), [1.0 / 3.0, 2.0 / 3.0]);
        let counts = verdict_counts(&outcomes);
        assert_eq!([counts.right_match, counts.wrong_match, counts.ambiguous], [1; 3]);
        assert_eq!(calibration(&outcomes).unwrap().error, (0.5 + 0.9375) / 3.0);

        let curve = score_cuts(&outcomes).into_iter().map(|cut| curve_point(&outcomes, cut, 10));
        let curve: Vec<_> =
            curve.map(|p| (p.perceptiveness * 3.0, p.selectiveness * 40.0)).collect();
        assert_eq!(curve, [(1.0, 1.0), (1.0, 2.0), (2.0, 4.0), (2.0, 5.0)]);
    }
}
