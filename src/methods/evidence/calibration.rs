//! From a shortlist's scores to probabilities and a verdict, in a world where the owner may be
//! absent.
//!
//! The mix is fitted so that a score is a log likelihood ratio, and Bayes' rule would do if
//! strangers were independent. But some share a depot, a home or a daily train, and score far
//! higher than chance allows. So evidence beyond even odds counts for less and less. The constants
//! were fitted once, to taxis, check-ins and simulated commuters together.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::mix::ln_sum_exp;
use super::regime::Regime;
use super::scorer::{Scored, Scorer};
use crate::index::Track;
use crate::methods::Verdict;
use crate::methods::ranking::MATCH_PROBABILITY;

/// Log odds up to this are taken as they are.
const TRUSTED: f64 = 1.6;
/// Taken off the log odds if all of the best score comes from shared places, which look-alikes
/// have too.
const PLACE_DOUBT: f64 = 1.1;
/// The candidate at this place tells how much of the likelihood lies beyond the shortlist.
const TAIL_PLACE: usize = 19;
/// However many sampled owners were present, the next query may come from anywhere.
const LEAST_ABSENT_SHARE: f64 = 0.03;

/// How far scores are believed.
struct Curve {
    slope: f64,
    shift: f64,
    /// Beyond `TRUSTED`, log odds grow as this many times their logarithm.
    growth: f64,
    /// With this score at `TAIL_PLACE`, half of the likelihood is beyond the shortlist.
    tail_score: f64,
}

impl Curve {
    fn of(regime: Regime) -> Self {
        let scattered = Self { slope: 1.0, shift: 0.6, growth: 1.55, tail_score: 2.7 };
        match regime {
            Regime::Scattered => scattered,
            // Both halves of a query fall for the same look-alikes, so their mix is too sure.
            Regime::PlacesOnly => Self { slope: 0.63, shift: 1.0, growth: 4.2, tail_score: 3.6 },
            // An unbroken track has no look-alikes but those that travel with it.
            Regime::Episodes => Self { growth: 4.0, ..scattered },
        }
    }
}

/// The scores of one shortlist, best first.
pub(super) struct Scores {
    pub values: Vec<f64>,
    /// How much of the best comes from shared places, from 0 to 1.
    place_share: f64,
}

impl Scores {
    pub fn of(scorer: &Scorer, query: Track, shortlist: &[Scored]) -> Self {
        let mix = scorer.mix_for(query.record_count());
        let place_share = shortlist.first().map_or(0.0, |best| {
            let places: f32 = best.features.weighted(mix).places.as_flattened().iter().sum();
            // A score near zero has no meaningful shares.
            (f64::from(places) / best.score.max(5.0)).clamp(0.0, 1.0)
        });
        Self { values: shortlist.iter().map(|scored| scored.score).collect(), place_share }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Calibration {
    regime: Regime,
    /// The target's size when the model was trained.
    pub candidates: usize,
    /// The share of queries whose owner is not in the target.
    pub absent_share: f64,
    pub expected: Option<ExpectedAccuracy>,
}

/// What the model's own probabilities say of a sample of the source. No known pair is used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ExpectedAccuracy {
    /// The size of the sample.
    pub queries: usize,
    /// Of the owners that are in the target, the share that rank first.
    pub top1: f64,
    /// Of the owners that are in the target, the share that get the verdict `match`.
    pub match_recall: f64,
    /// The share of `match` verdicts that are right. Null if there were none.
    pub match_precision: Option<f64>,
}

/// What one shortlist says.
pub(super) struct Posterior {
    /// For each candidate, the natural log odds against the owner not being listed.
    pub ln_odds: Vec<f64>,
    pub probabilities: Vec<f64>,
    /// The natural log of how much likelier the scores are if the owner is in the target.
    ln_presence: f64,
}

/// The score at which one of so many candidates is as likely as absence, for an owner as likely
/// present as not.
pub(super) fn absent_score(candidates: usize) -> f64 {
    (candidates.max(1) as f64).ln()
}

impl Calibration {
    /// With even odds that an owner is present.
    pub fn unfitted(regime: Regime, candidates: usize) -> Self {
        Self { regime, candidates, absent_share: 0.5, expected: None }
    }

    /// Estimates the absent share from the scores of sampled queries, by expectation maximisation.
    pub fn fit(shortlists: &[Scores], regime: Regime, candidates: usize) -> Self {
        let mut fitted = Self::unfitted(regime, candidates);
        let ratios: Vec<f64> =
            shortlists.iter().map(|scores| fitted.posterior(scores).ln_presence.exp()).collect();
        for _ in 0..200 {
            let share = fitted.absent_share;
            let absent: f64 =
                ratios.iter().map(|ratio| share / (share + (1.0 - share) * ratio)).sum();
            fitted.absent_share = (absent + 1.0) / (ratios.len() + 2) as f64;
        }
        fitted.absent_share = fitted.absent_share.max(LEAST_ABSENT_SHARE);

        let posteriors = shortlists.iter().map(|scores| fitted.posterior(scores));
        let firsts: Vec<f64> =
            posteriors.filter_map(|p| p.probabilities.first().copied()).collect();
        let matches: Vec<f64> =
            firsts.iter().copied().filter(|&p| p >= MATCH_PROBABILITY).collect();
        let present = (1.0 - fitted.absent_share) * shortlists.len() as f64;
        let right: f64 = matches.iter().sum();
        fitted.expected = (!shortlists.is_empty()).then(|| ExpectedAccuracy {
            queries: shortlists.len(),
            top1: (firsts.iter().sum::<f64>() / present).min(1.0),
            match_recall: (right / present).min(1.0),
            match_precision: (!matches.is_empty()).then(|| right / matches.len() as f64),
        });
        fitted
    }

    pub fn absent_score(&self) -> f64 {
        absent_score(self.candidates)
    }

    pub fn posterior(&self, scores: &Scores) -> Posterior {
        let Curve { slope, shift, growth, tail_score } = Curve::of(self.regime);
        let shift = shift - PLACE_DOUBT * scores.place_share;
        let ln_ratio = |score: &f64| (score - self.absent_score()) * slope;
        let trusted = |score: &f64| {
            let claimed = ln_ratio(score) + shift;
            claimed.min(TRUSTED) + growth * ((claimed - TRUSTED).max(0.0) / growth).ln_1p()
        };
        let ln_ratios: Vec<f64> = scores.values.iter().map(trusted).collect();
        let unlisted_share = 1.0 - (ln_ratios.len() as f64 / self.candidates as f64).min(1.0);
        let unlisted = scores.values.get(TAIL_PLACE).map_or(0.0, |score| {
            unlisted_share / (1.0 + (tail_score - ln_ratio(score) - self.absent_score()).exp())
        });
        let nobody = (self.absent_share / (1.0 - self.absent_share) + unlisted).ln();
        Posterior::new(
            ln_ratios.iter().map(|ln_ratio| ln_ratio - nobody).collect(),
            ln_sum_exp(ln_ratios.iter().copied().chain([unlisted.max(1e-9).ln()])),
        )
    }
}

impl Posterior {
    /// Scales the odds down so that the best candidate's are at most even.
    pub fn at_most_even(self) -> Self {
        let excess = self.ln_odds.first().map_or(0.0, |best| best.max(0.0));
        Self::new(self.ln_odds.iter().map(|ln_odds| ln_odds - excess).collect(), self.ln_presence)
    }

    fn new(ln_odds: Vec<f64>, ln_presence: f64) -> Self {
        let total = ln_sum_exp(ln_odds.iter().copied().chain([0.0]));
        let probabilities = ln_odds.iter().map(|ln_odds| (ln_odds - total).exp()).collect();
        Self { ln_odds, probabilities, ln_presence }
    }

    pub fn verdict(&self) -> Verdict {
        /// So many candidates are a shortlist that a person can work through.
        const FEW: usize = 5;
        /// The scores must be this many times likelier for an absent owner.
        const ABSENCE_RATIO: f64 = 4.0;
        if self.probabilities.first().is_some_and(|&first| first >= MATCH_PROBABILITY) {
            Verdict::Match
        } else if self.probabilities.iter().take(FEW).sum::<f64>() >= 0.5 {
            Verdict::Ambiguous
        } else if self.ln_presence <= -ABSENCE_RATIO.ln() {
            Verdict::NoMatch
        } else {
            Verdict::InsufficientEvidence
        }
    }
}
