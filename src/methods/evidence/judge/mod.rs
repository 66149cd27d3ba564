//! Turns a shortlist into probabilities.
//!
//! No fixed curve does that for all data: a score of 40 is a sure thing among taxis, and the boat
//! next door in a harbour. So a few small networks read each finalist's evidence beside its rivals'
//! and beside what strangers and partners score on these datasets. They are fitted once, on many
//! simulated and real pairs, by `cargo bench --bench judge`.

mod features;
pub mod fitting;
mod network;
mod panel;
mod posterior;
mod yardstick;

use std::sync::LazyLock;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use self::features::{FEATURES, features};
use self::network::Network;
pub use self::panel::Panel;
pub use self::posterior::{Likelihoods, Posterior, absent_share};
pub use self::yardstick::Yardstick;

static FITTED: LazyLock<Judge> = LazyLock::new(|| {
    serde_json::from_str(include_str!("weights.json")).expect("the fit wrote this file")
});

/// Networks whose outputs are averaged, which steadies them on data unlike any that they saw.
#[derive(Serialize, Deserialize)]
pub struct Judge(Vec<Network>);

impl Judge {
    /// The judge that every model uses.
    pub fn fitted() -> &'static Self {
        &FITTED
    }

    pub(super) fn weigh(&self, panel: &Panel, yardstick: Option<&Yardstick>) -> Likelihoods {
        if panel.finalists.is_empty() {
            return Likelihoods { finalists: Vec::new(), unlisted: f64::NEG_INFINITY };
        }
        let inputs = DMatrix::from_vec(FEATURES, panel.finalists.len(), features(panel, yardstick));
        let outputs = self.0.iter().filter_map(|network| network.activations(inputs.clone()).pop());
        let mean = outputs.sum::<DMatrix<f32>>() / self.0.len() as f32;
        Likelihoods::of(mean.as_slice(), panel.candidates)
    }
}
