//! Fits the coefficients of the features: a conditional logit, by Newton's method.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer};

use super::density::LEVELS;
use super::features::{FEATURES, Features};

/// How firmly the coefficients are held to the default mix, and to their neighbours' departures.
const PULL_TO_DEFAULT: f64 = 15.0;
const PULL_TO_NEIGHBOURS: f64 = 50.0;
const MOST_STEPS: usize = 12;
/// Candidates less likely than this add nothing that shows to the curvature.
const NEGLIGIBLE: f64 = 1e-3;

/// A shortlist, and the place in it of the owner.
pub(super) type Example<'a> = (&'a [Features], usize);

/// Each example counts twice: as it is, and without its owner, where the right choice is nobody.
/// Nobody scores `absent_score`.
pub(super) fn fit(examples: &[Example], absent_score: f64, start: &Features) -> Features {
    let mut penalty = DMatrix::identity(FEATURES, FEATURES) * PULL_TO_DEFAULT;
    for (a, b) in Features::neighbours() {
        for (cell, sign) in [((a, a), 1.0), ((b, b), 1.0), ((a, b), -1.0), ((b, a), -1.0)] {
            penalty[cell] += sign * PULL_TO_NEIGHBOURS;
        }
    }
    let default = vector(&Features::DEFAULT_MIX);
    let evaluate = |mix: &DVector<f64>| {
        let departure = mix - &default;
        let gradient = &penalty * &departure;
        let prior =
            Fit { loss: departure.dot(&gradient) / 2.0, gradient, curvature: penalty.clone() };
        let mix = features(mix);
        // Parts of a fixed size are added in order, so that threads do not change the rounding.
        let parts: Vec<Fit> =
            examples.par_chunks(128).map(|part| Fit::of(part, absent_score, &mix)).collect();
        parts.into_iter().fold(prior, Fit::plus)
    };

    let mut mix = vector(start);
    let mut now = evaluate(&mix);
    for _ in 0..MOST_STEPS {
        let Some(step) = now.curvature.clone().cholesky().map(|c| c.solve(&now.gradient)) else {
            break;
        };
        let mut tries = [1.0, 0.5, 0.2, 0.05, 0.01].into_iter().map(|length| &mix - &step * length);
        let better = tries
            .find_map(|mix| Some((evaluate(&mix), mix)).filter(|(fit, _)| fit.loss < now.loss));
        let Some((fit, better)) = better else { break };
        let gain = now.loss - fit.loss;
        (now, mix) = (fit, better);
        if gain < 0.1 {
            break;
        }
    }
    never_rewarding_distance(features(&mix))
}

/// Reads a stored mix, and holds it to the same rule as a fitted one.
pub(super) fn checked<'de, D: Deserializer<'de>>(stored: D) -> Result<Features, D::Error> {
    Features::deserialize(stored).map(never_rewarding_distance)
}

/// A candidate who stays out of a circle has negative evidence at every openness, and the most at
/// the least. No shortlist has anyone from far away, so the fit cannot know that negative
/// coefficients would then favour them. With every running sum at least zero, they cannot.
fn never_rewarding_distance(mut mix: Features) -> Features {
    for level in 0..LEVELS {
        let mut sum = 0.0;
        for coefficients in &mut mix.places {
            coefficients[level] = coefficients[level].max(-sum);
            sum += coefficients[level];
        }
    }
    mix
}

/// The negative log likelihood and its first two derivatives.
struct Fit {
    loss: f64,
    gradient: DVector<f64>,
    curvature: DMatrix<f64>,
}

impl Fit {
    fn of(examples: &[Example], absent_score: f64, mix: &Features) -> Self {
        let nobody = Features::default();
        let (mut loss, mut gradient) = (0.0, DVector::zeros(FEATURES));
        let mut spreads: Vec<f64> = Vec::new();
        let mut choose = |options: &[(f64, &Features)], (score, chosen): (f64, &Features)| {
            let total = ln_sum_exp(options.iter().map(|option| option.0));
            let likely: Vec<(f64, DVector<f64>)> = (options.iter())
                .map(|(score, features)| ((score - total).exp(), features))
                .filter(|&(chance, _)| chance > NEGLIGIBLE * NEGLIGIBLE)
                .map(|(chance, features)| (chance, vector(features)))
                .collect();
            let mean: DVector<f64> = likely.iter().map(|(chance, values)| values * *chance).sum();
            // A label may be wrong, and is given less say the less the evidence bears it out.
            let chance = (score - total).exp();
            let trust = chance / (chance + NEGLIGIBLE);
            loss -= (chance + NEGLIGIBLE).ln();
            gradient += (&mean - vector(chosen)) * trust;
            for (chance, values) in likely.iter().filter(|(chance, _)| *chance > NEGLIGIBLE) {
                spreads.extend(((values - &mean) * (chance * trust).sqrt()).iter());
            }
        };
        for &(shortlist, owner) in examples {
            let scored = shortlist.iter().map(|features| (features.score(mix), features));
            let mut options: Vec<_> = scored.chain([(absent_score, &nobody)]).collect();
            choose(&options, options[owner]);
            options.swap_remove(owner);
            choose(&options, (absent_score, &nobody));
        }
        let spreads = DMatrix::from_vec(FEATURES, spreads.len() / FEATURES, spreads);
        Self { loss, gradient, curvature: &spreads * spreads.transpose() }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            loss: self.loss + other.loss,
            gradient: self.gradient + other.gradient,
            curvature: self.curvature + other.curvature,
        }
    }
}

/// Minus infinity for no values.
pub(super) fn ln_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let most = values.clone().fold(f64::NEG_INFINITY, f64::max);
    most + values.map(|value| (value - most).exp()).sum::<f64>().ln()
}

fn vector(features: &Features) -> DVector<f64> {
    DVector::from_iterator(FEATURES, features.values().iter().map(|&value| f64::from(value)))
}

fn features(vector: &DVector<f64>) -> Features {
    Features::from_fn(|n| vector[n] as f32)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::index::sample::seeded_rng;

    #[test]
    fn no_mix_favours_a_candidate_for_staying_away() {
        let mut mix = Features::DEFAULT_MIX;
        [mix.places[0][12], mix.places[1][12], mix.places[2][12]] = [0.31, -0.47, 0.11];
        let mut far = Features::default();
        [far.places[0][12], far.places[1][12], far.places[2][12]] = [-120.0, -110.0, -60.0];
        assert!(far.score(&mix) > 0.0 && far.score(&never_rewarding_distance(mix)) < 0.0);
        assert_eq!(
            never_rewarding_distance(Features::DEFAULT_MIX).places,
            Features::DEFAULT_MIX.places
        );
    }

    #[test]
    fn fitting_recovers_the_coefficients_that_chose_the_owners() {
        let truth = Features { attributes: 0.4, same_instant: 0.9, ..Features::DEFAULT_MIX };
        let mut rng = seeded_rng();
        let mut draw = || Features {
            attributes: rng.random_range(-3.0..3.0),
            same_instant: rng.random_range(-3.0..3.0),
            ..Features::default()
        };
        let lists: Vec<Vec<Features>> =
            (0..3000).map(|_| (0..5).map(|_| draw()).collect()).collect();
        let examples: Vec<Example> = (lists.iter())
            .map(|list| {
                let gumbel = |f: &Features| f.score(&truth) - (-rng.random::<f64>().ln()).ln();
                let drawn = list.iter().map(gumbel).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
                (&list[..], drawn.unwrap().0)
            })
            .collect();
        let fitted = fit(&examples, -50.0, &Features::DEFAULT_MIX);
        assert!((fitted.attributes - 0.4).abs() < 0.06, "{fitted:?}");
        assert!((fitted.same_instant - 0.9).abs() < 0.06, "{fitted:?}");
    }
}
