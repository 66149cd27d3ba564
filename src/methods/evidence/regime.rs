//! What kind of evidence two datasets offer, judged from samples of them.

use serde::{Deserialize, Serialize};

use crate::index::sample::{Sample, quantile};

/// Unbroken tracks have a record at least this often, as a rule.
const EPISODE_GAP_S: f32 = 300.0;
/// No trajectory counts for more, so that a few dense ones do not speak for many sparse ones.
const MOST_GAPS: usize = 200;
/// Datasets share time if this much of either lies within the other's span.
const LEAST_SHARED_TIME: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Regime {
    /// Scattered records over a shared time.
    Scattered,
    /// The datasets share no time.
    PlacesOnly,
    /// Unbroken tracks, such as flights. Only those that overlap in time are candidates, and
    /// sharing a route at another time says nothing.
    Episodes,
}

impl Regime {
    pub fn of(samples: &[Sample; 2], offset_s: i32) -> Self {
        match (are_dense(samples), share_time(samples, offset_s)) {
            (true, shared) if shared || are_short(&samples[1]) => Self::Episodes,
            (_, true) => Self::Scattered,
            (_, false) => Self::PlacesOnly,
        }
    }

    /// For submitted trajectories, which may be of any density and from any time.
    pub fn without_source(samples: &[Sample; 2]) -> Self {
        if are_dense(samples) && are_short(&samples[1]) { Self::Episodes } else { Self::Scattered }
    }
}

pub(super) fn are_dense(samples: &[Sample; 2]) -> bool {
    own_gap_s(samples, 0.9) <= EPISODE_GAP_S
}

pub(super) fn share_time([source, target]: &[Sample; 2], offset_s: i32) -> bool {
    let shared = source.share_during(target, offset_s).max(target.share_during(source, -offset_s));
    shared >= LEAST_SHARED_TIME
}

/// The longest mutual segment that the first pass weighs. Most are shorter than a typical own
/// segment, and longer ones say little that shared places do not.
pub(super) fn horizon_s(samples: &[Sample; 2]) -> u32 {
    (own_gap_s(samples, 0.5) * 2.0).clamp(300.0, 3.0 * 3600.0) as u32
}

/// The gap that `share` of a side's own segments stay within, for the sparser side.
fn own_gap_s(samples: &[Sample; 2], share: f64) -> f32 {
    let gap = |sample: &Sample| {
        let segments = (sample.points.iter())
            .flat_map(|points| points.windows(2).step_by(points.len().div_ceil(MOST_GAPS)));
        let mut gaps: Vec<f32> =
            segments.map(|pair| (pair[1].second - pair[0].second) as f32).collect();
        quantile(&mut gaps, share).unwrap_or(f32::MAX)
    };
    gap(&samples[0]).max(gap(&samples[1]))
}

/// Whether many trajectories end before others begin.
fn are_short(sample: &Sample) -> bool {
    let pairs = sample.random_pairs(sample);
    let ends = pairs.iter().map(|&(a, b)| (sample.tracks[a], sample.tracks[b]));
    let apart = ends.filter(|(a, b)| a.end() < b.start() || b.end() < a.start());
    apart.count() * 4 > pairs.len()
}
