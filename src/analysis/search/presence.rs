//! Who was at a place and time.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Area, rows_between};
use crate::index::{Cancelled, Population, Progress, Track};
use crate::trajectory::Time;

/// A record in the area, from `start` to `end` inclusive.
#[derive(Debug, Clone)]
pub struct Condition {
    pub area: Area,
    pub start: Time,
    pub end: Time,
}

/// A trajectory that meets every condition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Presence {
    #[schema(example = "2565")]
    pub id: String,
    /// For each condition, the time of the first record that meets it.
    pub times: Vec<Time>,
}

/// The trajectories that meet every condition, in id order. Each may be met by another record.
///
/// # Errors
/// If `progress` cancels.
pub fn search(
    population: &Population,
    conditions: &[Condition],
    progress: Progress,
) -> Result<Vec<Presence>, Cancelled> {
    let presence = |track: Track| {
        let times = conditions.iter().map(|condition| condition.first_met(track));
        Some(Presence { times: times.collect::<Option<_>>()?, id: track.id().to_owned() })
    };
    let tracks = population.tracks().into_par_iter();
    tracks.filter_map(|track| progress(0.0).map(|()| presence(track)).transpose()).collect()
}

impl Condition {
    fn first_met(&self, track: Track) -> Option<Time> {
        let rows = rows_between(track, self.start, self.end);
        let first =
            track.positions()[rows.clone()].iter().position(|&at| self.area.contains(at))?;
        Some(track.times()[rows.start + first])
    }
}
