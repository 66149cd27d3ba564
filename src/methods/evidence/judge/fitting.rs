//! Fits the judge to shortlists whose right answers are known.
//!
//! Each query with a partner is seen twice: as it is, and searched again without its partner. So
//! present and absent owners are equally common on every pair, and the judge learns likelihood
//! ratios, which hold for any prior.

use std::sync::OnceLock;

use nalgebra::DMatrix;
use rand::distr::weighted::WeightedIndex;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::features::{FEATURES, OWN_FEATURES, features};
use super::posterior::OUTPUT_SCALE;
use super::{Judge, Likelihoods, Network, Panel, Yardstick};

const NETWORKS: u64 = 6;
const WIDTHS: [usize; 4] = [FEATURES, 40, 20, 2];
const CASES_PER_STEP: usize = 48;
/// For AdamW (Loshchilov and Hutter, 2019). The rate falls to nothing by the last step.
const FIRST_RATE: f32 = 0.006;
const WEIGHT_DECAY: f32 = 0.05;
/// The share of the cases that are seen without their yardstick, as unusual queries are.
const BLIND_SHARE: f64 = 0.1;

/// The cases of one pair of datasets. They hold no id or position.
#[derive(Default, Serialize, Deserialize)]
pub struct Cases {
    pub(in crate::methods::evidence) yardstick: Option<Yardstick>,
    pub(in crate::methods::evidence) cases: Vec<Case>,
    /// The features of each partnered case, with and without its partner. Several fits share them.
    #[serde(skip)]
    features: OnceLock<Vec<(usize, [Vec<f32>; 2])>>,
}

/// One query.
#[derive(Serialize, Deserialize)]
pub(in crate::methods::evidence) struct Case {
    pub panel: Panel,
    /// The places of its partners among the finalists.
    pub partners: Vec<usize>,
    /// The shortlist without its partners. `None` if it has none in the target.
    pub if_absent: Option<Panel>,
}

impl Cases {
    pub(in crate::methods::evidence) fn new(
        yardstick: Option<Yardstick>,
        cases: Vec<Case>,
    ) -> Self {
        Self { yardstick, cases, features: OnceLock::new() }
    }

    fn partnered(&self) -> &[(usize, [Vec<f32>; 2])] {
        let both = |(n, case): (usize, &Case)| {
            let panels = [&case.panel, case.if_absent.as_ref()?];
            Some((n, panels.map(|panel| features(panel, self.yardstick.as_ref()))))
        };
        self.features.get_or_init(|| self.cases.iter().enumerate().filter_map(both).collect())
    }

    /// One query at random, with its partner and without.
    fn draw(&self, rng: &mut ChaCha8Rng) -> [(&Panel, Vec<f32>, Truth<'_>); 2] {
        let (place, features) = self.partnered().choose(rng).expect("a drawn pair has partners");
        let (case, mut features) = (&self.cases[*place], features.clone());
        if rng.random_bool(BLIND_SHARE) {
            let finalists = features.iter_mut().flat_map(|all| all.chunks_mut(FEATURES));
            finalists.for_each(|finalist| finalist[OWN_FEATURES..].fill(0.0));
        }
        let ([present, absent], if_absent) = (features, case.if_absent.as_ref());
        [
            (&case.panel, present, Truth::Present(&case.partners)),
            (if_absent.expect("the case is partnered"), absent, Truth::Absent),
        ]
    }
}

/// What the judge should have said.
enum Truth<'a> {
    Absent,
    /// With no places, the owner is not listed.
    Present(&'a [usize]),
}

impl Judge {
    /// From pairs of datasets, each with how much it should count, in so many steps of descent.
    pub fn fit(pairs: &[(&Cases, f64)], steps: usize) -> Self {
        // A pair's cases are alike, so a hundred times as many teach about ten times as much.
        let weight =
            |(cases, weight): &(&Cases, f64)| weight * (cases.partnered().len() as f64).sqrt();
        let weights: Vec<f64> = pairs.par_iter().map(weight).collect();
        let choice = WeightedIndex::new(weights).expect("some pair has partners");
        let draw = |rng: &mut ChaCha8Rng| pairs[rng.sample(&choice)].0.draw(rng);
        let network = |seed: u64| {
            let rng = &mut ChaCha8Rng::seed_from_u64(seed);
            let mut descent = Descent::new(Network::random(&WIDTHS, rng));
            for step in 0..steps {
                let mut batch = Vec::from_iter((0..CASES_PER_STEP / 2).flat_map(|_| draw(rng)));
                batch.retain(|(panel, ..)| !panel.finalists.is_empty());
                let gradients = gradients(&descent.network, &batch);
                let warmed = (step as f32 / 100.0).min(1.0);
                descent.step(&gradients, FIRST_RATE * warmed * (1.0 - step as f32 / steps as f32));
            }
            descent.network
        };
        Self((0..NETWORKS).into_par_iter().map(network).collect())
    }
}

/// The gradient of the mean negative log probability of the truth.
fn gradients(network: &Network, batch: &[(&Panel, Vec<f32>, Truth)]) -> Vec<DMatrix<f32>> {
    let inputs = Vec::from_iter(batch.iter().map(|(_, features, _)| &features[..])).concat();
    let columns = inputs.len() / FEATURES;
    let activations = network.activations(DMatrix::from_vec(FEATURES, columns, inputs));
    let mut outputs = activations[network.layers.len()].as_slice();
    let mut errors = Vec::with_capacity(outputs.len());
    for (panel, _, truth) in batch {
        let own = outputs.split_off(..2 * panel.finalists.len()).expect("two for each finalist");
        errors.extend(errors_of(&Likelihoods::of(own, panel.candidates), truth));
    }
    let errors = DMatrix::from_vec(2, columns, errors) * (OUTPUT_SCALE / batch.len() as f32);
    network.gradients(&activations, errors)
}

/// Probability less truth, for each output. Where an owner has several ids, each in turn is the
/// answer with the others set aside, so that all of them get high ratios.
fn errors_of(likelihoods: &Likelihoods, truth: &Truth) -> Vec<f32> {
    let mut errors = vec![0.0; 2 * likelihoods.finalists.len()];
    let (partners, answers) = match *truth {
        Truth::Absent => (&[][..], vec![None]),
        Truth::Present([]) => (&[][..], vec![Some(1)]),
        Truth::Present(places) => (places, places.iter().map(|place| Some(2 * place)).collect()),
    };
    let share = 1.0 / answers.len() as f32;
    for answer in answers {
        let mut alone = likelihoods.clone();
        let set_aside = partners.iter().filter(|&&place| Some(2 * place) != answer);
        set_aside.for_each(|&place| alone.finalists[place] = f64::NEG_INFINITY);
        let posterior = alone.posterior(0.5);
        for (place, &probability) in posterior.finalists.iter().enumerate() {
            errors[2 * place] += share * probability as f32;
        }
        errors[1] += share * posterior.unlisted as f32;
        answer.into_iter().for_each(|output| errors[output] -= share);
    }
    errors
}

struct Descent {
    network: Network,
    /// For each layer, the running means of the gradient and of its square.
    moments: Vec<[DMatrix<f32>; 2]>,
}

impl Descent {
    fn new(network: Network) -> Self {
        let moments = network.layers.iter().map(|layer| [layer * 0.0, layer * 0.0]).collect();
        Self { network, moments }
    }

    fn step(&mut self, gradients: &[DMatrix<f32>], rate: f32) {
        let layers = self.network.layers.iter_mut().zip(&mut self.moments);
        for ((layer, [mean, square]), gradient) in layers.zip(gradients) {
            mean.zip_apply(gradient, |mean, gradient| *mean += 0.1 * (gradient - *mean));
            square.zip_apply(gradient, |square, g| *square += 0.01 * (g * g - *square));
            layer.zip_zip_apply(mean, square, |weight, mean, square| {
                *weight -= rate * (mean / (square.sqrt() + 1e-8) + WEIGHT_DECAY * *weight);
            });
        }
    }
}
