//! The first pass: a quick weight for every candidate, from mutual segments, shared cells and the
//! number of records.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::index::grid::Cell;
use crate::index::segments::{Scale, Segment, Weights, add_sums, sweep};
use crate::index::{Population, SHARE_STEPS, Shard, VISITOR_LEVELS, visited_cells};
use crate::methods::evidence::weights::activity::RecordCounts;
use crate::methods::evidence::weights::clues::{DISCS, disc, gap_row};
use crate::methods::evidence::weights::density::Density;
use crate::methods::evidence::weights::kernel::{Kernel, Lens};
use crate::methods::evidence::weights::scorer::{Query, Scorer};
use crate::trajectory::Position;

/// Weights are in these parts of a natural logarithm.
const PARTS: f32 = 100.0;
/// The two segments of a record tell much the same, and so do the levels of the grid.
const SEGMENT_DISCOUNT: f32 = 0.5;
const CELL_DISCOUNT: f32 = 0.25;
/// How much one segment, and all together, may say against a candidate.
const LEAST_RATIO: f32 = 0.1;
const MOST_AGAINST: i32 = 150;
/// The odds that an owner goes to one of their known places rather than anywhere.
const HABIT: f32 = 0.2;
/// The rows of gaps that a sweep may need: up to six days.
const SWEPT_ROWS: usize = 16;
/// Record counts are rounded to eight steps a doubling, which a float's leading bits give.
const DROPPED_BITS: u32 = 20;
const FIRST_STEP: u32 = 1.0f32.to_bits() >> DROPPED_BITS;
const COUNT_STEPS: usize = 256;

/// For each query, the quick weight of each slot of the target.
pub fn screen(scorer: &Scorer, queries: &[Query], target: &Population) -> Vec<Vec<i32>> {
    let screens = |query: &Query| {
        let counts = CountScreen::new(query.path.len(), &scorer.record_counts);
        let cells = CellScreen::new(&query.path.positions, &scorer.density);
        (segment_weights(query, &scorer.forecasters[0].alone), (cells, counts))
    };
    let (segments, timeless): (Vec<_>, Vec<_>) = queries.par_iter().map(screens).unzip();
    let points: Vec<_> = queries.iter().map(|query| &query.path.points[..]).collect();
    // A record of a long query borrows the weights of the nearest one that is forecast.
    let weights = |query: usize, row: usize| {
        &segments[query][row * segments[query].len() / points[query].len()]
    };
    target.by_slot(queries.len(), |shard| {
        let visits =
            |(cells, counts): &(CellScreen, CountScreen)| counts.added_to(cells.sums(shard), shard);
        let (mut sums, more) = rayon::join(
            || sweep(&points, shard, &Horizon(scorer.horizon_s), weights),
            || timeless.par_iter().map(visits).collect(),
        );
        // A late bus contradicts its timetable all the way, and must still get a closer look.
        sums.iter_mut().flatten().for_each(|sum| *sum = (*sum).max(*sum / 32 - MOST_AGAINST));
        add_sums(sums, more)
    })
}

struct Horizon(u32);

impl Scale for Horizon {
    const CELLS: usize = (DISCS * SWEPT_ROWS + 1).next_power_of_two();

    #[inline(always)]
    fn cell(&self, segment: Segment) -> u32 {
        disc(segment) * SWEPT_ROWS as u32 + gap_row(segment.gap_s)
    }

    fn horizon_s(&self) -> u32 {
        self.0
    }
}

/// For each forecast record, what one record of a candidate would say of it.
fn segment_weights(query: &Query, kernel: &Kernel) -> Vec<Weights> {
    let (mut all, mut lens) = (Vec::with_capacity(query.subjects.len()), Lens::new());
    dispatch!(Level::new(), _simd => for subject in &query.subjects {
        lens.focus(kernel, &subject.rarity);
        let mut cells = vec![0; Horizon::CELLS];
        for (disc, rows) in cells.as_chunks_mut::<SWEPT_ROWS>().0[..DISCS].iter_mut().enumerate() {
            for (row, cell) in rows.iter_mut().enumerate() {
                // A float's bits are its logarithm to within 0.06, which is enough here.
                const BITS_PER_PART: f32 =
                    (1 << 23) as f32 / (std::f32::consts::LN_2 * SEGMENT_DISCOUNT * PARTS);
                let bits = lens.single(disc, row).ratio().max(LEAST_RATIO).to_bits() as i32;
                *cell = ((bits - 1.0f32.to_bits() as i32) / BITS_PER_PART as i32) as i16;
            }
        }
        all.push(Weights::new(cells));
    });
    all
}

/// For each cell that a query visits, the weight of a candidate by the share of its records there:
/// how much more that is than people spend there in general.
pub struct CellScreen([Vec<(Cell, [i32; SHARE_STEPS])>; VISITOR_LEVELS.len()]);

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

/// The weight of a query's record count against each other count.
struct CountScreen([i32; COUNT_STEPS]);

impl CountScreen {
    fn new(query: usize, counts: &RecordCounts) -> Self {
        Self(std::array::from_fn(|step| {
            let count = f32::from_bits((FIRST_STEP + step as u32) << DROPPED_BITS);
            (counts.weight(query, count as usize) * PARTS) as i32
        }))
    }

    fn added_to(&self, mut sums: Vec<i32>, shard: &Shard) -> Vec<i32> {
        for (sum, &records) in sums.iter_mut().zip(&shard.record_counts) {
            let step = ((records as f32).to_bits() >> DROPPED_BITS) - FIRST_STEP;
            *sum = sum.saturating_add(self.0[step as usize % COUNT_STEPS]);
        }
        sums
    }
}
