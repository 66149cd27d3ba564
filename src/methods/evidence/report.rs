//! What `evidence` learned, for people to read.

use std::f32::consts::LN_2;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::crowding::MIDDLING_CLASS;
use super::regime::Regime;
use super::table::{DISTANCE_BINS, bin_start};
use super::{Evidence, ExpectedAccuracy};

/// The table is shown at every doubling, from 10 s to 2 days and from 10 m to 1,300 km.
const SHOWN_STEP: usize = 4;
const SHOWN_GAP_BINS: usize = 60;
const SHOWN_DISTANCE_BINS: usize = 72;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EvidenceReport {
    /// Whether the trajectories are unbroken tracks, such as flights. If so, only those that
    /// overlap in time are candidates.
    pub unbroken_tracks: bool,
    /// The share of the source whose owner is not in the target. It is an estimate, and an
    /// assumption for a model without a source.
    pub absent_share: f64,
    /// Null for a model without a source.
    pub expected_accuracy: Option<ExpectedAccuracy>,
    /// The attributes that count as evidence.
    pub attributes: Vec<AttributeReport>,
    pub segment_weights: WeightTable,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttributeReport {
    pub name: String,
    /// How often the two trajectories of one owner agree on it.
    pub agreement: f32,
}

/// What one mutual segment says, at a place of middling crowds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WeightTable {
    pub gaps_s: Vec<f32>,
    pub distances_m: Vec<f32>,
    /// Log2 likelihood ratios: a row for each gap, with a value for each distance.
    pub weights_bits: Vec<Vec<f32>>,
}

impl Evidence {
    pub fn report(&self) -> EvidenceReport {
        let gaps = (0..SHOWN_GAP_BINS).step_by(SHOWN_STEP);
        let distances = (0..SHOWN_DISTANCE_BINS).step_by(SHOWN_STEP);
        let row = |gap: usize| {
            let weight = |bin| {
                self.scorer.tables.mutual.cell_weight(MIDDLING_CLASS, gap * DISTANCE_BINS + bin)
            };
            distances.clone().map(|bin| (weight(bin) / LN_2 * 100.0).round() / 100.0).collect()
        };
        EvidenceReport {
            unbroken_tracks: self.scorer.regime == Regime::Episodes,
            absent_share: self.calibration.absent_share,
            expected_accuracy: self.calibration.expected,
            attributes: (self.scorer.attributes.iter())
                .map(|used| AttributeReport { name: used.name.clone(), agreement: used.agreement })
                .collect(),
            segment_weights: WeightTable {
                gaps_s: gaps.clone().map(|bin| bin_start(bin).round()).collect(),
                distances_m: distances.clone().map(|bin| bin_start(bin).round()).collect(),
                weights_bits: gaps.map(row).collect(),
            },
        }
    }
}
