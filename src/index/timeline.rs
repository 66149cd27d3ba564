//! Every record of a shard in time order, for the sweep.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::Index;
use super::storage::{Column, Storage};
use crate::index::segments::{Point, points};

/// Columns with one row a record, 26 bytes in all.
pub(crate) struct Timeline {
    pub seconds: Column<u32>,
    /// The second of the same trajectory's previous record, or 0.
    pub previous_seconds: Column<u32>,
    /// The second of the same trajectory's next record, or `u32::MAX`.
    pub next_seconds: Column<u32>,
    pub axes: [Column<f32>; 3],
    /// Empty if no record has an accuracy radius.
    pub radii_m: Column<f32>,
    /// The trajectory's place in the shard.
    pub places: Column<u16>,
}

struct Row {
    point: Point,
    previous_second: u32,
    next_second: u32,
    place: u16,
}

impl Timeline {
    pub(super) fn new(
        index: &Index,
        slots: Range<usize>,
        storage: &mut Storage,
    ) -> io::Result<Self> {
        let rows_of = |(place, slot): (usize, usize)| {
            let points = points(index.track(slot));
            (0..points.len()).map(move |n| Row {
                point: points[n],
                previous_second: n.checked_sub(1).map_or(0, |before| points[before].second),
                next_second: points.get(n + 1).map_or(u32::MAX, |next| next.second),
                place: place as u16,
            })
        };
        let mut rows: Vec<Row> = slots.into_par_iter().enumerate().flat_map_iter(rows_of).collect();
        rows.par_sort_unstable_by_key(|row| row.point.second);
        fn column<T: Send>(rows: &[Row], value: impl Fn(&Row) -> T + Send + Sync) -> Vec<T> {
            rows.par_iter().map(value).collect()
        }
        let with_radii = if index.accuracies_m.is_empty() { &[] } else { &rows[..] };
        let mut axis = |axis: usize| storage.keep(column(&rows, |row| row.point.at[axis]));
        Ok(Self {
            axes: [axis(0)?, axis(1)?, axis(2)?],
            seconds: storage.keep(column(&rows, |row| row.point.second))?,
            previous_seconds: storage.keep(column(&rows, |row| row.previous_second))?,
            next_seconds: storage.keep(column(&rows, |row| row.next_second))?,
            radii_m: storage.keep(column(with_radii, |row| row.point.radius_m))?,
            places: storage.keep(column(&rows, |row| row.place))?,
        })
    }

    /// The first row at or after `second`, not looking before `start`.
    pub fn first_row_from(&self, second: u32, start: usize) -> usize {
        start + self.seconds[start..].partition_point(|&other| other < second)
    }
}
