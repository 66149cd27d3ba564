//! Weighs some queries' mutual segments with every candidate in one pass over the timeline.
//!
//! A record between two query records follows the first directly if its own previous record is
//! earlier than that, and precedes the second directly if its own next record is not. So nothing
//! is merged, and the work is a run of vector instructions over columns.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{Point, Segment};
use crate::index::{Shard, Timeline};

/// Records whose cells are worked out together; few enough to stay in the first-level cache.
const BLOCK: usize = 512;
/// Fewer records than this are not worth waking another thread for.
const ROWS_PER_THREAD: usize = 60_000;
/// So many queries take turns at each stretch of the timeline, which is then read from the cache.
const QUERIES_TOGETHER: usize = 16;
/// A candidate has at most one mutual segment in a slab, so a sum over this many cannot overflow.
const SLABS_PER_SUM: usize = 32_000;

/// Weights by cell. They are integers so that sums do not depend on order or vector width.
pub(crate) struct Weights(Box<[i16]>);

impl Weights {
    /// One for each of a scale's cells. The last is where a record that forms no mutual segment
    /// looks, so it is set to nothing.
    pub fn new(mut cells: Vec<i16>) -> Self {
        cells.last_mut().into_iter().for_each(|last| *last = 0);
        Self(cells.into())
    }
}

/// How a method sorts segments into cells.
pub(crate) trait Scale: Sync {
    /// A power of two.
    const CELLS: usize;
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
            let (point, table) =
                (queries[slab.query][slab.record], weights(slab.query, slab.record));
            let sums = &mut sums[slab.query];
            dispatch!(level, _simd => add_slab(timeline, &slab, point, table, scale, sums));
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

/// The rows on one side of a query's record, as far as the horizon or the query's next record.
struct Slab {
    rows: Range<usize>,
    query: usize,
    record: usize,
    is_later: bool,
}

fn row_count(slabs: &[Slab]) -> usize {
    slabs.iter().map(|slab| slab.rows.len()).sum()
}

fn push_slabs(
    slabs: &mut Vec<Slab>,
    query: usize,
    points: &[Point],
    timeline: &Timeline,
    horizon_s: u32,
) {
    let mut last_row = 0;
    for (record, point) in points.iter().enumerate() {
        let row = timeline.first_row_from(point.second, last_row);
        let earliest = timeline.first_row_from(point.second.saturating_sub(horizon_s), last_row);
        let next = points.get(record + 1).map_or(u32::MAX, |next| next.second);
        let until = point.second.saturating_add(horizon_s).saturating_add(1).min(next);
        let sides = [(earliest..row, false), (row..timeline.first_row_from(until, row), true)];
        let sides = sides.into_iter().filter(|(rows, _)| !rows.is_empty());
        slabs.extend(sides.map(|(rows, is_later)| Slab { rows, query, record, is_later }));
        last_row = row;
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
fn add_slab<S: Scale>(
    timeline: &Timeline,
    slab: &Slab,
    query: Point,
    weights: &Weights,
    scale: &S,
    sums: &mut [i32],
) {
    const EXACT: [f32; BLOCK] = [0.0; BLOCK];
    let (is_later, no_segment) = (slab.is_later, S::CELLS as u16 - 1);
    let weights = &weights.0[..S::CELLS];
    let neighbours = if is_later { &timeline.previous_seconds } else { &timeline.next_seconds };
    let mut cells = [no_segment; BLOCK];
    for start in slab.rows.clone().step_by(BLOCK) {
        let count = BLOCK.min(slab.rows.end - start);
        let block = start..start + count;
        let (seconds, neighbours) = (&timeline.seconds[block.clone()], &neighbours[block.clone()]);
        let [x, y, z] = &timeline.axes;
        let (x, y, z) = (&x[block.clone()], &y[block.clone()], &z[block.clone()]);
        let radii = &timeline.radii_m.get(block.clone()).unwrap_or(&EXACT)[..count];
        let cells = &mut cells[..count];

        for n in 0..count {
            let point = Point { second: seconds[n], at: [x[n], y[n], z[n]], radius_m: radii[n] };
            let cell = scale.cell(query.segment_to(&point)) as u16;
            let is_adjacent = (neighbours[n] < query.second) == is_later;
            cells[n] = if is_adjacent { cell } else { no_segment };
        }
        for (&place, &cell) in timeline.places[block].iter().zip(cells.iter()) {
            sums[usize::from(place)] += i32::from(weights[usize::from(cell) % S::CELLS]);
        }
    }
}

#[cfg(test)]
mod tests;
