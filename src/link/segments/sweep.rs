//! Weighs some queries' mutual segments with every candidate in one pass over the timeline.
//!
//! A record between two query records follows the first directly if its own previous record is
//! earlier than that, and precedes the second directly if its own next record is not. So nothing
//! is merged, and the work is a run of vector instructions over columns.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{Point, Segment};
use crate::link::index::{Shard, Timeline};

/// The size of a table of weights.
const CELLS: usize = 1 << 13;
/// Where a record that forms no mutual segment looks up its weight.
const NO_SEGMENT: u16 = CELLS as u16 - 1;
/// Records whose cells are worked out together; few enough to stay in the first-level cache.
const BLOCK: usize = 512;
/// Fewer records than this are not worth waking another thread for.
const ROWS_PER_THREAD: usize = 60_000;
/// So many queries take turns at each stretch of the timeline, which is then read from the cache.
const QUERIES_TOGETHER: usize = 16;
/// A candidate has at most two mutual segments in a slab, so a sum over this many cannot overflow.
const SLABS_PER_SUM: usize = 32_000;

/// Weights by cell. They are integers so that sums do not depend on order or vector width.
pub(crate) struct Weights(Box<[i16; CELLS]>);

impl Weights {
    pub fn from_fn(weight: impl Fn(usize) -> i16) -> Self {
        let mut cells = Box::new(std::array::from_fn(weight));
        cells[usize::from(NO_SEGMENT)] = 0;
        Self(cells)
    }
}

/// How a method sorts segments into cells.
pub(crate) trait Scale: Sync {
    /// A cell below `CELLS - 1`. Must be `#[inline(always)]` and free of branches to vectorise.
    fn cell(&self, segment: Segment) -> u32;
    /// Longer segments weigh nothing.
    fn horizon_s(&self) -> u32;
}

/// For each query, the sum of the weights of each candidate's mutual segments, by its place.
/// `weights` gives the table for the segments of a query's record.
pub(crate) fn sweep<'a>(
    queries: &[&[Point]],
    shard: &Shard,
    scale: &impl Scale,
    weights: impl Fn(usize, usize) -> &'a Weights + Sync,
) -> Vec<Vec<i32>> {
    let threads = rayon::current_num_threads() / queries.len().div_ceil(QUERIES_TOGETHER).max(1);
    let groups = queries.par_chunks(QUERIES_TOGETHER).enumerate();
    let sums = groups.flat_map_iter(|(group, queries)| {
        let weights = |query, record| weights(group * QUERIES_TOGETHER + query, record);
        sweep_together(Level::new(), threads.max(1), queries, shard, scale, weights)
    });
    sums.collect()
}

fn sweep_together<'a>(
    level: Level,
    most_threads: usize,
    queries: &[&[Point]],
    shard: &Shard,
    scale: &impl Scale,
    weights: impl Fn(usize, usize) -> &'a Weights + Sync,
) -> Vec<Vec<i32>> {
    let timeline = &shard.timeline;
    let mut slabs = Vec::new();
    for (query, points) in queries.iter().enumerate() {
        push_slabs(&mut slabs, query, points, timeline, scale.horizon_s());
    }
    slabs.sort_by_key(|slab| slab.rows.start);
    let zeros = || vec![vec![0; shard.len()]; queries.len()];
    let sum_share = |(slabs, thread, threads): (&[Slab], usize, usize)| {
        let rows = row_count(slabs);
        let mut sums = zeros();
        for slab in share(slabs, rows * thread / threads..rows * (thread + 1) / threads) {
            let (points, sums) = (queries[slab.query], &mut sums[slab.query]);
            let side = |n: usize| (points[n], &*weights(slab.query, n).0);
            let before = side(slab.next_record.saturating_sub(1));
            let after = side(slab.next_record.min(points.len() - 1));
            dispatch!(level, _simd => add_slab(timeline, slab.rows, before, after, scale, sums));
        }
        sums
    };
    let shares: Vec<_> = (slabs.chunks(SLABS_PER_SUM))
        .flat_map(|slabs| {
            let threads = (row_count(slabs) / ROWS_PER_THREAD).clamp(1, most_threads);
            (0..threads).map(move |thread| (slabs, thread, threads))
        })
        .collect();
    shares.into_par_iter().map(sum_share).reduce_with(add_sums).unwrap_or_else(zeros)
}

/// Adds sums for the same queries and places.
pub(crate) fn add_sums(mut all: Vec<Vec<i32>>, more: Vec<Vec<i32>>) -> Vec<Vec<i32>> {
    for (sums, more) in all.iter_mut().zip(more) {
        sums.iter_mut().zip(more).for_each(|(sum, more)| *sum = sum.saturating_add(more));
    }
    all
}

/// Rows of the timeline that lie between two neighbouring records of a query.
struct Slab {
    rows: Range<usize>,
    query: usize,
    next_record: usize,
}

fn row_count(slabs: &[Slab]) -> usize {
    slabs.iter().map(|slab| slab.rows.len()).sum()
}

/// The rows within the horizon of a query record.
fn push_slabs(
    slabs: &mut Vec<Slab>,
    query: usize,
    points: &[Point],
    timeline: &Timeline,
    horizon_s: u32,
) {
    let mut done = 0;
    let mut take = |from: u32, until: u32, next_record: usize| {
        let rows = timeline.first_row_from(from, done)..timeline.first_row_from(until, done);
        if !rows.is_empty() {
            done = rows.end;
            slabs.push(Slab { rows, query, next_record });
        }
    };
    for (n, point) in points.iter().enumerate() {
        take(point.second.saturating_sub(horizon_s), point.second, n);
        let next = points.get(n + 1).map_or(u32::MAX, |next| next.second);
        take(
            point.second,
            point.second.saturating_add(horizon_s).saturating_add(1).min(next),
            n + 1,
        );
    }
}

/// The part of the slabs that falls in `wanted`, counting their rows end to end.
fn share(slabs: &[Slab], wanted: Range<usize>) -> impl Iterator<Item = Slab> {
    let mut passed = 0;
    slabs.iter().filter_map(move |slab| {
        let row =
            |count: usize| slab.rows.start + count.saturating_sub(passed).min(slab.rows.len());
        let rows = row(wanted.start)..row(wanted.end);
        passed += slab.rows.len();
        (!rows.is_empty()).then_some(Slab { rows, ..*slab })
    })
}

#[inline(always)]
fn add_slab(
    timeline: &Timeline,
    rows: Range<usize>,
    (before, weights_before): (Point, &[i16; CELLS]),
    (after, weights_after): (Point, &[i16; CELLS]),
    scale: &impl Scale,
    sums: &mut [i32],
) {
    const EXACT: [f32; BLOCK] = [0.0; BLOCK];
    let horizon_s = scale.horizon_s();
    let (mut cells_before, mut cells_after) = ([NO_SEGMENT; BLOCK], [NO_SEGMENT; BLOCK]);
    for start in rows.clone().step_by(BLOCK) {
        let count = BLOCK.min(rows.end - start);
        let block = start..start + count;
        let seconds = &timeline.seconds[block.clone()];
        let previous = &timeline.previous_seconds[block.clone()];
        let next = &timeline.next_seconds[block.clone()];
        let [x, y, z] = &timeline.axes;
        let (x, y, z) = (&x[block.clone()], &y[block.clone()], &z[block.clone()]);
        let radii = &timeline.radii_m.get(block.clone()).unwrap_or(&EXACT)[..count];
        let (cells_before, cells_after) = (&mut cells_before[..count], &mut cells_after[..count]);

        for n in 0..count {
            let point = Point { second: seconds[n], at: [x[n], y[n], z[n]], radius_m: radii[n] };
            let (first, second) = (before.segment_to(&point), after.segment_to(&point));
            let follows = (previous[n] < before.second) & (before.second <= point.second);
            let precedes = (point.second < after.second) & (after.second <= next[n]);
            let (cell_before, cell_after) = (scale.cell(first) as u16, scale.cell(second) as u16);
            cells_before[n] =
                if follows & (first.gap_s <= horizon_s) { cell_before } else { NO_SEGMENT };
            cells_after[n] =
                if precedes & (second.gap_s <= horizon_s) { cell_after } else { NO_SEGMENT };
        }
        let cells = cells_before.iter().zip(cells_after.iter());
        for (&place, (&before, &after)) in timeline.places[block].iter().zip(cells) {
            sums[usize::from(place)] += i32::from(weights_before[usize::from(before) % CELLS])
                + i32::from(weights_after[usize::from(after) % CELLS]);
        }
    }
}

#[cfg(test)]
mod tests;
