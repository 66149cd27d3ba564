//! How many trajectories visit each place, frozen when the model is trained.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::Rarity;
use crate::index::grid::{self, Cell};
use crate::trajectory::Position;

/// Cells from 12.5 m to 6,500 km.
pub const LEVELS: usize = 20;
/// Quieter cells are not kept: they would put one person's places in the model.
const FEWEST_VISITORS: u32 = 3;
/// What a cell that is not kept is taken to have.
const QUIET_VISITORS: f32 = 1.0;

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<(Cell, Visits)>", into = "Vec<(Cell, Visits)>")]
pub struct Density(HashMap<Cell, Visits>);

/// A cell's visitors, and the sum of the visitors of its cells one level finer.
type Visits = [u32; 2];

impl Density {
    pub fn count(trajectories: &[&[Position]]) -> Self {
        let levels = (0..=LEVELS).into_par_iter().flat_map_iter(|level| {
            let mut cells: HashMap<Cell, Visits> = HashMap::default();
            for positions in trajectories {
                let nested = |&at: &Position| {
                    (Self::cell(at, level), grid::cell(at, level.saturating_sub(1)))
                };
                let mut visited: Vec<_> = positions.iter().map(nested).collect();
                visited.sort_unstable();
                visited.dedup();
                for run in visited.chunk_by(|a, b| a.0 == b.0) {
                    let [visitors, finer] = cells.entry(run[0].0).or_default();
                    *visitors += 1;
                    *finer += run.len() as u32;
                }
            }
            cells.into_iter().filter(|(_, [visitors, _])| *visitors >= FEWEST_VISITORS)
        });
        Self(levels.collect::<Vec<_>>().into_iter().collect())
    }

    /// Above the coarsest level, the whole Earth is one cell.
    fn cell(position: Position, level: usize) -> Cell {
        if level < LEVELS { grid::cell(position, level) } else { Cell::MAX }
    }

    #[inline(always)]
    fn visits(&self, cell: Cell) -> [f32; 2] {
        self.0.get(&cell).map_or([QUIET_VISITORS; 2], |visits| visits.map(|count| count as f32))
    }

    /// The number of trajectories that were counted.
    pub fn trajectories(&self) -> f32 {
        self.visitors(Cell::MAX)
    }

    pub fn visitors(&self, cell: Cell) -> f32 {
        self.visits(cell)[0]
    }

    /// The visits to a cell that is centred on `position`.
    #[inline(always)]
    fn visits_around(&self, position: Position, level: usize) -> [f32; 2] {
        let mut sum = [0.0; 2];
        for (cell, weight) in grid::cells_around(position, level) {
            let [visitors, finer] = self.visits(cell);
            sum = [sum[0] + weight * visitors, sum[1] + weight * finer];
        }
        sum
    }

    /// The share of each cell around `position` is that of the cell above, times its share of the
    /// visits there.
    #[inline(always)]
    pub fn rarity(&self, position: Position) -> Rarity {
        self.rarity_from(
            #[inline(always)]
            |level| self.visits_around(position, level),
        )
    }

    /// As [`Density::rarity`], for a place as busy as the median visit finds it at each level.
    pub fn middling_rarity(&self) -> Rarity {
        self.rarity_from(|level| {
            let cells = self.0.iter().filter(|(cell, _)| grid::level(**cell) == level);
            let mut cells =
                Vec::from_iter(cells.map(|(_, visits)| visits.map(|count| count as f32)));
            cells.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
            let mut left = cells.iter().map(|visits| visits[0]).sum::<f32>() / 2.0;
            let median = cells.into_iter().find(|visits| {
                left -= visits[0];
                left <= 0.0
            });
            median.unwrap_or([QUIET_VISITORS; 2])
        })
    }

    #[inline(always)]
    fn rarity_from(&self, visits_at: impl Fn(usize) -> [f32; 2]) -> Rarity {
        let (mut rarity, mut product, mut coarser_rarity) = ([1.0; 2 * LEVELS], 1.0f32, 1.0);
        let mut above = self.visits(Cell::MAX)[1];
        for level in (0..LEVELS).rev() {
            // The cells within quiet cells are quiet too.
            let [visitors, finer] = match above > 1.001 * QUIET_VISITORS {
                true => visits_at(level),
                false => [QUIET_VISITORS; 2],
            };
            // Where the counts say little, the three added visits make this one of four.
            product *= (above + 3.0) / visitors;
            // Interpolated counts are uneven, but a smaller cell never holds more.
            let finer_rarity = product.max(coarser_rarity);
            // A cell is as large as every second disc.
            rarity[2 * level + 1] = (coarser_rarity * finer_rarity).sqrt();
            (rarity[2 * level], coarser_rarity, above) = (finer_rarity, finer_rarity, finer);
        }
        rarity[2 * LEVELS - 1] = 1.0;
        rarity
    }
}

impl From<Vec<(Cell, Visits)>> for Density {
    fn from(cells: Vec<(Cell, Visits)>) -> Self {
        Self(cells.into_iter().collect())
    }
}

impl From<Density> for Vec<(Cell, Visits)> {
    fn from(density: Density) -> Self {
        let mut cells: Self = density.0.into_iter().collect();
        cells.sort_unstable();
        cells
    }
}
