//! The pieces of evidence about one pair. A match weight is their weighted sum.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::density::LEVELS;
use super::places::OPENNESSES;

/// Where the bands of time gaps meet: 160 s, 11 min, 43 min, 2.8 h and 11 h.
const BAND_EDGES_S: [u32; 5] = [160, 640, 2_560, 10_240, 40_960];
const BANDS: usize = BAND_EDGES_S.len() + 1;
pub(super) const FEATURES: usize = size_of::<Features>() / size_of::<f32>();

#[inline]
pub(super) fn band(gap_s: u32) -> usize {
    BAND_EDGES_S.iter().filter(|&&edge| gap_s >= edge).count()
}

/// Mostly natural log likelihood ratios. The coefficients of the mix have the same shape.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Features {
    /// The weights of the mutual segments, by band.
    pub mutual: [f32; BANDS],
    /// Their number, which tells whether the two are active at the same times.
    pub mutual_count: [f32; BANDS],
    /// The weights of the query's own segments that the candidate interrupts.
    pub query_interrupted: [f32; BANDS],
    pub candidate_interrupted: [f32; BANDS],
    pub places: [[f32; LEVELS]; OPENNESSES.len()],
    /// With L the log ratio of the record counts: L, L², and L² over its sampling variance.
    pub record_counts: [f32; 3],
    /// 1 and the number of the query's records: the same for every candidate, these set the level
    /// at which a score beats "the owner is absent".
    pub level: [f32; 2],
    pub same_instant: f32,
    pub altitude_agrees: f32,
    pub altitude_differs: f32,
    pub attributes: f32,
}

impl Features {
    /// The mix that serves when nothing can be learned, and toward which learning is drawn. It is
    /// a rounded compromise of the best mixes for taxis, check-ins and simulated commuters.
    pub const DEFAULT_MIX: Self = Self {
        mutual: [0.5, 0.55, 0.45, 0.33, 0.25, 0.2],
        mutual_count: [0.0; BANDS],
        query_interrupted: [-0.1, -0.3, -0.3, -0.2, -0.15, -0.15],
        candidate_interrupted: [-0.1, -0.35, -0.35, -0.25, -0.2, -0.15],
        places: [
            [0.35, 0.35, 0.35, 0.35, 0.35, 0.35, 0.35, 0.35, 0.35, 0.35, 0.35, 0.3, 0.2],
            [0.15, 0.2, 0.25, 0.25, 0.25, 0.25, 0.25, 0.15, 0.05, 0.0, 0.0, 0.0, 0.0],
            [0.05, 0.1, 0.15, 0.2, 0.2, 0.2, 0.2, 0.05, 0.0, 0.0, 0.0, 0.0, 0.0],
        ],
        record_counts: [0.0; 3],
        level: [0.0; 2],
        same_instant: 0.25,
        altitude_agrees: 0.25,
        // Strong enough to outweigh the ground track of an aircraft directly above.
        altitude_differs: 1.5,
        attributes: 1.0,
    };

    /// The mix for unbroken tracks. A track's records share their errors, so each counts for less,
    /// and own segments, which lack the error between two sensors, are left out.
    pub const EPISODE_MIX: Self = Self {
        mutual: [0.25; BANDS],
        query_interrupted: [0.0; BANDS],
        candidate_interrupted: [0.0; BANDS],
        ..Self::DEFAULT_MIX
    };

    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    pub fn from_fn(value: impl Fn(usize) -> f32) -> Self {
        bytemuck::cast_slice(&std::array::from_fn::<_, FEATURES, _>(value))[0]
    }

    /// Each feature times its coefficient.
    pub fn weighted(&self, mix: &Self) -> Self {
        Self::from_fn(|n| self.values()[n] * mix.values()[n])
    }

    pub fn score(&self, mix: &Self) -> f64 {
        self.weighted(mix).values().iter().map(|&part| f64::from(part)).sum()
    }

    /// The places of features whose coefficients should be alike: neighbouring bands and levels.
    pub fn neighbours() -> impl Iterator<Item = (usize, usize)> {
        let runs = [[BANDS; 4].as_slice(), &[LEVELS; OPENNESSES.len()]].concat();
        let mut start = 0;
        runs.into_iter().flat_map(move |length| {
            start += length;
            (start - length..start - 1).map(|n| (n, n + 1))
        })
    }
}

pub(super) fn record_counts(query: usize, candidate: usize) -> [f32; 3] {
    let (query, candidate) = (query as f32, candidate as f32);
    let ratio = (candidate / query).ln();
    // Services differ by more than sampling noise, so long trajectories gain no extra certainty.
    let variance = 1.0 / query + 1.0 / candidate + 0.005;
    [ratio, ratio * ratio, ratio * ratio / variance]
}
