//! The first pass: a quick weight for every candidate, from mutual segments, shared cells and the
//! number of records.

use super::density::Density;
use super::features::{Features, record_counts};
use super::scorer::Query;
use super::table::{self, CLASSES, Table};
use crate::index::grid::Cell;
use crate::index::segments::{Scale, Segment, Weights, sweep};
use crate::index::{SHARE_STEPS, Shard, VISITOR_LEVELS, visited_cells};
use crate::trajectory::Position;

/// Weights are in these parts of a natural logarithm.
const PARTS: f32 = 100.0;
/// The two segments of a record tell much the same, and so do the levels of the grid.
const SEGMENT_DISCOUNT: f32 = 0.5;
const CELL_DISCOUNT: f32 = 0.25;
/// The odds that an owner goes to one of their known places rather than anywhere.
const HABIT: f32 = 0.2;
/// Record counts are rounded to eight steps a doubling, which a float's leading bits give.
const DROPPED_BITS: u32 = 20;
const FIRST_STEP: u32 = 1.0f32.to_bits() >> DROPPED_BITS;
const COUNT_STEPS: usize = 256;

/// The table of mutual segments, in the form that the sweep wants.
pub(super) struct SegmentScreen {
    by_class: Vec<Weights>,
    horizon_s: u32,
}

impl Scale for SegmentScreen {
    #[inline(always)]
    fn cell(&self, segment: Segment) -> u32 {
        table::cell(segment)
    }

    fn horizon_s(&self) -> u32 {
        self.horizon_s
    }
}

impl SegmentScreen {
    pub fn new(mutual: &Table, horizon_s: u32) -> Self {
        let weights = |class: u8| {
            Weights::from_fn(|cell| match cell {
                0..table::CELLS => {
                    (mutual.cell_weight(class, cell) * SEGMENT_DISCOUNT * PARTS) as i16
                }
                _ => 0,
            })
        };
        Self { by_class: (0..CLASSES as u8).map(weights).collect(), horizon_s }
    }

    pub fn sums(&self, queries: &[Query], shard: &Shard) -> Vec<Vec<i32>> {
        let points: Vec<_> = queries.iter().map(|query| &query.path.points[..]).collect();
        sweep(&points, shard, self, |query, record| {
            &self.by_class[usize::from(queries[query].classes[record])]
        })
    }
}

/// For each cell that a query visits, the weight of a candidate by the share of its records there:
/// how much more that is than people spend there in general.
pub(super) struct CellScreen([Vec<(Cell, [i32; SHARE_STEPS])>; VISITOR_LEVELS.len()]);

impl CellScreen {
    pub fn new(query: &[Position], density: &Density) -> Self {
        Self(VISITOR_LEVELS.map(|level| {
            let cells = visited_cells(query, level);
            // So that no sum overflows, however many cells are shared.
            let most = i32::MAX / (cells.len() * VISITOR_LEVELS.len()).max(1) as i32;
            let weights = |&(cell, records): &(Cell, usize)| {
                let usual_share =
                    density.visitors(cell) / density.trajectories() / cells.len() as f32;
                let repeats = 1.0 + (records as f32).ln();
                let weight = |step: usize| {
                    let share = 1.0 / f32::from(1u16 << step);
                    let weight = (HABIT * share / usual_share).ln_1p() * repeats * CELL_DISCOUNT;
                    most.min((weight * PARTS) as i32)
                };
                (cell, std::array::from_fn(weight))
            };
            cells.iter().map(weights).collect()
        }))
    }

    pub fn sums(&self, shard: &Shard) -> Vec<i32> {
        let mut sums = vec![0; shard.len()];
        for (cells, visitors) in self.0.iter().zip(&shard.visitors) {
            for (cell, weights) in cells {
                for visitor in visitors.of(*cell) {
                    sums[visitor.place()] += weights[visitor.share_step()];
                }
            }
        }
        sums
    }
}

/// What the mix makes of a query's record count against each other count.
pub(super) struct CountScreen([i32; COUNT_STEPS]);

impl CountScreen {
    pub fn new(query: usize, mix: &Features) -> Self {
        Self(std::array::from_fn(|step| {
            let count = f32::from_bits((FIRST_STEP + step as u32) << DROPPED_BITS);
            let parts = record_counts(query, count as usize).into_iter().zip(mix.record_counts);
            (parts.map(|(part, coefficient)| part * coefficient).sum::<f32>() * PARTS) as i32
        }))
    }

    pub fn added_to(&self, mut sums: Vec<i32>, shard: &Shard) -> Vec<i32> {
        for (sum, &records) in sums.iter_mut().zip(&shard.record_counts) {
            let step = ((records as f32).to_bits() >> DROPPED_BITS) - FIRST_STEP;
            *sum = sum.saturating_add(self.0[step as usize % COUNT_STEPS]);
        }
        sums
    }
}
