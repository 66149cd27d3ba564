//! A small neural network: dense layers with rectifiers between them.

use nalgebra::DMatrix;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// Each layer has a row for each output: a weight for each input, and then a bias.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Rows", into = "Rows")]
pub struct Network {
    pub layers: Vec<DMatrix<f32>>,
}

type Rows = Vec<Vec<Vec<f32>>>;

impl Network {
    /// With random weights (He et al., 2015), for so many inputs, hidden units and outputs.
    pub fn random(widths: &[usize], rng: &mut ChaCha8Rng) -> Self {
        let layer = |widths: &[usize]| {
            let most = (6.0 / widths[0] as f32).sqrt();
            DMatrix::from_fn(widths[1], widths[0] + 1, |_, _| rng.random_range(-most..most))
        };
        Self { layers: widths.windows(2).map(layer).collect() }
    }

    /// The input to each layer, and then the output. Each case is a column.
    pub fn activations(&self, inputs: DMatrix<f32>) -> Vec<DMatrix<f32>> {
        let mut all = vec![inputs];
        for (n, layer) in self.layers.iter().enumerate() {
            let width = layer.ncols() - 1;
            let mut outputs = layer.columns(0, width) * &all[n];
            let least = if n + 1 < self.layers.len() { 0.0 } else { f32::MIN };
            let biases = &layer.as_slice()[width * layer.nrows()..];
            for sums in outputs.as_mut_slice().chunks_mut(biases.len()) {
                sums.iter_mut().zip(biases).for_each(|(sum, bias)| *sum = (*sum + bias).max(least));
            }
            all.push(outputs);
        }
        all
    }

    /// The gradient of a loss for each layer, from its gradient for the outputs.
    pub fn gradients(
        &self,
        activations: &[DMatrix<f32>],
        mut errors: DMatrix<f32>,
    ) -> Vec<DMatrix<f32>> {
        let mut gradients = Vec::new();
        for (n, (layer, inputs)) in self.layers.iter().zip(activations).enumerate().rev() {
            let width = inputs.nrows();
            let mut gradient = (inputs * errors.transpose()).transpose().insert_column(width, 0.0);
            gradient.set_column(width, &errors.column_sum());
            gradients.insert(0, gradient);
            if n > 0 {
                errors = layer.columns(0, width).transpose() * errors;
                errors.zip_apply(inputs, |error, input| *error *= f32::from(input > 0.0));
            }
        }
        gradients
    }
}

impl From<Rows> for Network {
    fn from(layers: Rows) -> Self {
        let layer = |rows: Vec<Vec<f32>>| {
            DMatrix::from_row_slice(rows.len(), rows[0].len(), &rows.concat())
        };
        Self { layers: layers.into_iter().map(layer).collect() }
    }
}

impl From<Network> for Rows {
    fn from(network: Network) -> Self {
        let rounded = |weight: &f32| (weight * 1e4).round() / 1e4;
        let rows = |layer: &DMatrix<f32>| {
            layer.row_iter().map(|row| row.iter().map(rounded).collect()).collect()
        };
        network.layers.iter().map(rows).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::sample::seeded_rng;

    #[test]
    fn gradients_equal_finite_differences() {
        let rng = &mut seeded_rng();
        let network = Network::random(&[3, 5, 4, 2], rng);
        let inputs = DMatrix::from_fn(3, 6, |_, _| rng.random_range(-1.0..1.0));
        let loss = |network: &Network| network.activations(inputs.clone())[3].norm_squared() / 2.0;
        let activations = network.activations(inputs.clone());
        let gradients = network.gradients(&activations, activations[3].clone());
        for (layer, gradient) in gradients.iter().enumerate() {
            for (n, gradient) in gradient.iter().enumerate() {
                let [less, more] = [-1e-3, 1e-3].map(|step| {
                    let mut nudged = network.clone();
                    nudged.layers[layer][n] += step;
                    loss(&nudged)
                });
                let slope = (more - less) / 2e-3;
                assert!((slope - gradient).abs() < 0.02 * (1.0 + slope.abs()), "{layer} {n}");
            }
        }
    }
}
