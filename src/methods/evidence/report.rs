//! What `evidence` learned, for people to read.

use std::f32::consts::LN_2;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Evidence;
use super::judge::Posterior;
use super::weights::clues::{DISCS, disc_radius_m, row_gap_s};
use super::weights::kernel::Lens;
use crate::methods::ranking::MATCH_PROBABILITY;

/// The table is shown at every doubling, from 8 s to 3 days and from 9 m to 1,300 km.
const SHOWN_ROWS: usize = 15;
const SHOWN_DISCS: usize = DISCS - 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EvidenceReport {
    /// The share of the source whose owner is not in the target. It is an estimate, and an
    /// assumption for a model without a source.
    pub absent_share: f64,
    /// Null for a model without a source.
    pub expected_accuracy: Option<ExpectedAccuracy>,
    /// The attributes that count as evidence.
    pub attributes: Vec<AttributeReport>,
    pub segment_weights: WeightTable,
}

/// What the model's own probabilities say of a sample of the source. No known pair is used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ExpectedAccuracy {
    /// The size of the sample.
    pub queries: usize,
    /// Of the owners that are in the target, the share that rank first.
    pub top1: f64,
    /// The lowest and highest that `top1` should truly be. It is at most 0.3 wide.
    #[schema(min_items = 2, max_items = 2)]
    pub top1_interval: [f64; 2],
    /// Of the owners that are in the target, the share that get the verdict `match`.
    pub match_recall: f64,
    /// The share of `match` verdicts that are right. Null if there were none.
    pub match_precision: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttributeReport {
    pub name: String,
    /// How often the two trajectories of one owner agree on it.
    pub agreement: f32,
}

/// What one record of a candidate says of one of a query, at a place of middling crowds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WeightTable {
    pub gaps_s: Vec<f32>,
    pub distances_m: Vec<f32>,
    /// Log2 likelihood ratios: a row for each gap, with a value for each distance.
    pub weights_bits: Vec<Vec<f32>>,
}

impl ExpectedAccuracy {
    /// Every probability of the sample counts for `ceiling` of itself.
    pub(super) fn of(sample: &[Posterior], ceiling: f64) -> Self {
        /// How far the judge is off on a source that it never saw: at least this much, and this
        /// many times the deviation of one answer. Both are from the fits that leave a source out.
        const LEAST_ERROR: f64 = 0.02;
        const ERROR_PER_DEVIATION: f64 = 0.3;
        const MOST_ERROR: f64 = 0.149;
        let firsts = || sample.iter().filter_map(|p| Some(ceiling * p.descending().first()?));
        let matches = Vec::from_iter(firsts().filter(|&first| first >= MATCH_PROBABILITY));
        let present = sample.iter().map(|posterior| 1.0 - posterior.absent).sum::<f64>().max(1e-9);
        let top1 = (firsts().sum::<f64>() / present).min(1.0);
        let deviation = (top1 * (1.0 - top1)).sqrt();
        let sampling = (2.0 * deviation / present.sqrt()).max(1.0 / present);
        let error = (LEAST_ERROR + ERROR_PER_DEVIATION * deviation).hypot(sampling).min(MOST_ERROR);
        let right_matches = matches.iter().fold(0.0, |sum, first| sum + first);
        Self {
            queries: sample.len(),
            top1,
            top1_interval: [(top1 - error).max(0.0), (top1 + error).min(1.0)],
            match_recall: right_matches / present,
            match_precision: (!matches.is_empty()).then(|| right_matches / matches.len() as f64),
        }
    }
}

impl Evidence {
    pub fn report(&self) -> EvidenceReport {
        let mut lens = Lens::new();
        lens.focus(&self.scorer.forecasters[0].alone, &self.scorer.density.middling_rarity());
        let discs = (1..SHOWN_DISCS).step_by(2);
        let row = |row: usize| {
            let weight = |disc| lens.single(disc, row).ratio().ln();
            discs.clone().map(|disc| (weight(disc) / LN_2 * 100.0).round() / 100.0).collect()
        };
        EvidenceReport {
            absent_share: self.absent_share,
            expected_accuracy: self.expected,
            attributes: (self.scorer.attributes.iter())
                .map(|used| AttributeReport { name: used.name.clone(), agreement: used.agreement })
                .collect(),
            segment_weights: WeightTable {
                gaps_s: (0..SHOWN_ROWS).map(row_gap_s).collect(),
                distances_m: discs.clone().map(|disc| disc_radius_m(disc).round()).collect(),
                weights_bits: (0..SHOWN_ROWS).map(row).collect(),
            },
        }
    }
}
