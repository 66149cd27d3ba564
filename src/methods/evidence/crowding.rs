//! Classes of places, from quiet to crowded. A meeting on a quiet lane says more than one at a
//! busy station.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::density::Density;
use super::table::CLASSES;
use crate::index::Track;
use crate::index::sample::quantile;
use crate::trajectory::Position;

/// Crowding is the number of visitors to a cell of 1.6 km.
const LEVEL: usize = 7;
/// The share of the records below each class's end. Quiet places get narrow classes, because an
/// outlying town differs from a suburb far more than one busy district does from another.
const ENDS: [f64; CLASSES - 1] = [0.015, 0.04, 0.09, 0.18, 0.35, 0.55, 0.78];
/// The class of the median record.
pub(super) const MIDDLING_CLASS: u8 = 5;

/// The visitor counts at which one class ends and the next begins.
#[derive(Serialize, Deserialize)]
pub(super) struct Crowding(Vec<f32>);

impl Crowding {
    pub fn learn(tracks: &[Track], density: &Density) -> Self {
        let positions =
            tracks.par_iter().flat_map_iter(|track| track.positions().iter().step_by(4));
        let mut visitors: Vec<f32> =
            positions.map(|&at| density.visits_around(at, LEVEL)[0]).collect();
        Self(ENDS.iter().filter_map(|&share| quantile(&mut visitors, share)).collect())
    }

    pub fn classes(&self, positions: &[Position], density: &Density) -> Vec<u8> {
        let class = |&at: &Position| {
            let visitors = density.visits_around(at, LEVEL)[0];
            self.0.partition_point(|&edge| edge < visitors) as u8
        };
        positions.iter().map(class).collect()
    }
}
