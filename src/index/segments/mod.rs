//! Mutual segments: neighbours in time that come from different trajectories (Wu et al.,
//! Section IV-A). `evidence` and the paper's two classifiers all weigh these.

mod alignment;
mod point;
mod sweep;

pub(crate) use alignment::mutual_segments;
pub(crate) use point::{Point, Segment, points};
pub(crate) use sweep::{Scale, Weights, add_sums, sweep};
