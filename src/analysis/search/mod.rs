//! The steps before a match: who was at a place and time, and who was with a given trajectory.
//!
//! Both searches read the index's columns as they are. A binary search finds each trajectory's
//! records in the time window, and a box in whole numbers rules out nearly all of those before any
//! geometry.

mod area;
mod contacts;
mod density;
mod nearest;
mod presence;
#[cfg(test)]
mod tests;
mod timeline;

pub use area::{Area, InvalidPolygon};
pub use contacts::{Contact, ContactRule, Meeting, first_contacts};
pub use density::{DensityCell, DensityMap, density_map};
pub use presence::{Condition, Presence, search};

use std::ops::Range;

use crate::index::Track;
use crate::trajectory::Time;

/// The rows of the records from `start` to `end`, both included.
fn rows_between(track: Track, start: Time, end: Time) -> Range<usize> {
    let times = track.times();
    let first = times.partition_point(|&time| time < start);
    first..first + times[first..].partition_point(|&time| time <= end)
}
