//! What a model learned, for people to read.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::baselines::Baselines;
use super::{EvidenceReport, IncompatibilityRates, Offsets};

/// What a model learned. It names no trajectory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ModelReport {
    /// Read these before trusting the model's answers.
    pub warnings: Vec<Warning>,
    /// The highest speed at which an owner is taken to travel.
    pub vmax_kmh: f64,
    #[serde(flatten)]
    pub offsets: Offsets,
    /// Null for a model without a source.
    pub overlap: Option<Overlap>,
    /// How many of the known pairs name a trajectory in both datasets.
    pub known_pairs: usize,
    pub evidence: EvidenceReport,
    /// The tables of `naive_bayes` and `alpha_filter`.
    pub incompatibility: IncompatibilityRates,
    /// The defaults of the methods that learn nothing.
    pub baselines: Baselines,
}

/// How far the target covers the source, from a sample of the source's records.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overlap {
    /// The share within the target's time span, once the clocks agree.
    pub time_share: f64,
    /// The share within about 50 km of a record of the target.
    pub area_share: f64,
}

/// Something about the datasets that weakens the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    pub code: WarningCode,
    /// The cause, and what to do about it.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    /// The datasets cover different areas. Every verdict is `insufficient_evidence`.
    NoSharedArea,
    /// They share an area only with one side's latitude and longitude swapped. Every verdict is
    /// `insufficient_evidence`.
    SwappedCoordinates,
    /// They cover different times, so only shared places can link them.
    NoSharedTime,
    /// Their clocks were found to differ.
    ClockOffset,
    /// One clock was found to step, as for summer time.
    ClockStep,
    /// Two clock offsets fit nearly as well, so nobody is named until `clock_offset_s` is set.
    OffsetInDoubt,
    /// Their maps were found to differ.
    PositionOffset,
    /// There is too little to learn from.
    TooFewRecords,
    /// Some ids move as no one owner could.
    ContradictingIds,
    /// Hardly any owner seems to be in both datasets.
    FewPartners,
    /// Some known pairs name an id that is not in its dataset.
    UnknownPairs,
}
