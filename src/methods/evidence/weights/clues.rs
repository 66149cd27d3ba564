//! Other records as clues to where one record is, sorted into the cells of a table by their time
//! gap (the row) and their distance (the disc).

use super::density::LEVELS;
use super::path::evenly;
use crate::index::segments::{Point, Segment};

/// Each disc has twice the area of the last, from a radius of 5 m. The last is the whole Earth.
pub const DISCS: usize = 2 * LEVELS;
/// Each row is for twice the gap of the last, from 8 s to two years.
pub const GAP_ROWS: usize = 24;
/// The further rows are for the position between two records at the very instant, by their gap.
pub const ROWS: usize = GAP_ROWS + 8;
const SMALLEST_DISC_M: f32 = 5.0;
const SHORTEST_GAP_S: f32 = 8.0;

/// Of a longer trajectory, an even sample of this size stands for the records that are not near.
const MOST_SAMPLED: usize = 192;
/// So many records on either side in time are always read.
const NEAR: usize = 6;
/// Samples are padded to whole vectors.
const LANES: usize = 16;
const MOST_CLUES: usize = MOST_SAMPLED + 2 * NEAR + 1;

/// `floor(log2(1 + value))`, which is a float's exponent.
#[inline(always)]
fn doublings(value: f32) -> u32 {
    ((1.0 + value).to_bits() >> 23) - 127
}

#[inline(always)]
pub fn gap_row(gap_s: u32) -> u32 {
    doublings(gap_s.min(i32::MAX as u32) as i32 as f32 * (1.0 / SHORTEST_GAP_S))
        .min(GAP_ROWS as u32 - 1)
}

/// The smallest disc that spans a segment.
#[inline(always)]
pub fn disc(segment: Segment) -> u32 {
    // Accuracy radii forgive distance, but vague records cannot claim to be very close either.
    let (forgiven, least) = (segment.distance_m - segment.slack_m * 0.5, segment.slack_m * 0.25);
    let radii = if forgiven > least { forgiven } else { least } * (1.0 / SMALLEST_DISC_M);
    doublings(radii * radii).min(DISCS as u32 - 1)
}

pub fn disc_radius_m(disc: usize) -> f32 {
    SMALLEST_DISC_M * (((disc + 1) as f32).exp2() - 1.0).sqrt()
}

/// The longest gap of a row.
pub fn row_gap_s(row: usize) -> f32 {
    SHORTEST_GAP_S * (((row + 1) as f32).exp2() - 1.0)
}

/// The records of one trajectory, ready to give clues.
pub struct Witness<'a> {
    points: &'a [Point],
    /// An even sample, in columns for vector instructions.
    seconds: Vec<u32>,
    axes: [Vec<f32>; 3],
    radii_m: Vec<f32>,
    /// In the whole trajectory, and infinite for padding.
    rows: Vec<f32>,
    /// How many records each of the sample stands for.
    stride: f32,
}

/// The clues to one record.
pub struct Clues {
    /// `disc * ROWS + row`.
    cells: [u32; MOST_CLUES],
    weights: [f32; MOST_CLUES],
    count: usize,
    /// How many of them, from the first, are an even sample of the trajectory.
    sampled: usize,
}

impl<'a> Witness<'a> {
    pub fn new(points: &'a [Point]) -> Self {
        Self::sampling(points, points.len().min(MOST_SAMPLED))
    }

    /// Quicker, and as good for the records that are near in time.
    pub fn coarse(points: &'a [Point]) -> Self {
        Self::sampling(points, if points.len() > 4 * LANES { 2 * LANES } else { points.len() })
    }

    fn sampling(points: &'a [Point], sampled: usize) -> Self {
        fn column<T: Clone>(values: impl Iterator<Item = T>, padding: T) -> Vec<T> {
            let mut column = Vec::with_capacity(values.size_hint().0 + LANES);
            column.extend(values);
            column.resize(column.len().next_multiple_of(LANES), padding);
            column
        }
        let rows = Vec::from_iter(evenly(points.len(), sampled));
        let sample = || rows.iter().map(|&row| &points[row]);
        Self {
            points,
            seconds: column(sample().map(|point| point.second), 0),
            axes: [0, 1, 2].map(|axis| column(sample().map(|point| point.at[axis]), 0.0)),
            radii_m: column(sample().map(|point| point.radius_m), 0.0),
            rows: column(rows.iter().map(|&row| row as f32), f32::INFINITY),
            stride: points.len() as f32 / sampled as f32,
        }
    }

    /// What the records before one of its own say of it.
    #[inline(always)]
    pub fn recall(&self, row: usize, clues: &mut Clues) {
        self.read(&self.points[row], row, row, clues);
    }

    /// What all the records say of another trajectory's.
    #[inline(always)]
    pub fn testify(&self, at: &Point, clues: &mut Clues) {
        let next = self.points.partition_point(|point| point.second < at.second);
        self.read(at, next, self.points.len(), clues);
        if let Some([start, end]) = next.checked_sub(1).and_then(|n| self.points[n..].first_chunk())
        {
            let row = GAP_ROWS as u32 + gap_row(end.second - start.second);
            if row < ROWS as u32 {
                clues.push(row, start.towards(end, at.second).segment_to(at), 1.0);
            }
        }
    }

    /// Reads the rows before `end`, with `at` just before row `next`. The n-th nearest in time
    /// counts for one over the root of n, since a burst of records says little more than one.
    #[inline(always)]
    fn read(&self, at: &Point, next: usize, end: usize, clues: &mut Clues) {
        let near = if self.stride > 1.0 { NEAR } else { 0 };
        let (middle, last, nearest) = (next as f32 - 0.5, end as f32 - 0.5, near as f32 + 0.5);
        let count = self.rows.partition_point(|&row| row < last);
        let padded = count.next_multiple_of(LANES);
        let (at, stride, [x, y, z]) = (*at, self.stride, &self.axes);
        let (x, y, z, rows) = (&x[..padded], &y[..padded], &z[..padded], &self.rows[..padded]);
        let (seconds, radii_m) = (&self.seconds[..padded], &self.radii_m[..padded]);
        let (cells, weights) = (&mut clues.cells[..padded], &mut clues.weights[..padded]);
        for n in 0..padded {
            let point = Point { second: seconds[n], at: [x[n], y[n], z[n]], radius_m: radii_m[n] };
            let segment = at.segment_to(&point);
            cells[n] = disc(segment) * ROWS as u32 + gap_row(segment.gap_s);
        }
        for n in 0..padded {
            let rank = (rows[n] - middle).abs() + 0.5;
            weights[n] = if rank > nearest { stride } else { 0.0 } / rank.sqrt();
        }
        (clues.count, clues.sampled) = (count, count);
        for row in next.saturating_sub(near)..end.min(next + near) {
            let segment = at.segment_to(&self.points[row]);
            let rank = (row as f32 - middle).abs() + 0.5;
            clues.push(gap_row(segment.gap_s), segment, 1.0 / rank.sqrt());
        }
    }
}

impl Clues {
    pub fn new() -> Self {
        Self { cells: [0; MOST_CLUES], weights: [0.0; MOST_CLUES], count: 0, sampled: 0 }
    }

    #[inline(always)]
    fn push(&mut self, row: u32, segment: Segment, weight: f32) {
        self.cells[self.count] = disc(segment) * ROWS as u32 + row;
        self.weights[self.count] = weight;
        self.count += 1;
    }

    /// Leaves only where the records are, whenever that was. They share a weight of 1, in the row
    /// for their number.
    #[inline(always)]
    pub fn forget_time(&mut self) {
        self.count = self.sampled;
        let row = self.count.max(1).ilog2();
        for cell in &mut self.cells[..self.count] {
            *cell = *cell - *cell % ROWS as u32 + row;
        }
        self.weights[..self.count].fill(1.0 / self.count as f32);
    }

    /// Each clue's cell, and its weight.
    #[inline(always)]
    pub fn columns(&self) -> (&[u32], &[f32]) {
        (&self.cells[..self.count], &self.weights[..self.count])
    }
}
