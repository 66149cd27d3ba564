//! How many trajectories visit each place, frozen when the model is trained.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::index::Track;
use crate::index::grid::{self, Cell};
use crate::trajectory::Position;

/// Cells from 12.5 m to 51 km.
pub(super) const LEVELS: usize = 13;
/// Quieter cells are not kept: they would put one person's places in the model.
const FEWEST_VISITORS: u32 = 3;
/// What a cell that is not kept is taken to have.
const QUIET_VISITORS: f32 = 1.0;

#[derive(Serialize, Deserialize)]
#[serde(from = "Vec<(Cell, Visits)>", into = "Vec<(Cell, Visits)>")]
#[derive(Clone)]
pub(super) struct Density(HashMap<Cell, Visits>);

/// A cell's visitors, and the sum of the visitors of its cells one level finer.
type Visits = [u32; 2];

impl Density {
    pub fn count(tracks: &[Track]) -> Self {
        let levels = (0..=LEVELS).into_par_iter().flat_map_iter(|level| {
            let mut cells: HashMap<Cell, Visits> = HashMap::default();
            for track in tracks {
                let nested = |&at: &Position| {
                    (Self::cell(at, level), grid::cell(at, level.saturating_sub(1)))
                };
                let mut visited: Vec<_> = track.positions().iter().map(nested).collect();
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
    pub fn visits_around(&self, position: Position, level: usize) -> [f32; 2] {
        grid::cells_around(position, level).into_iter().fold([0.0; 2], |sum, (cell, weight)| {
            let visits = self.visits(cell);
            [0, 1].map(|n| sum[n] + weight * visits[n])
        })
    }

    /// At each level, the share of the visits to the level above that are around `position`.
    pub fn shares_around(&self, position: Position) -> [f32; LEVELS] {
        let mut shares = [0.0; LEVELS];
        let mut above = self.visits(Cell::MAX)[1];
        for level in (0..LEVELS).rev() {
            let [visitors, finer] = self.visits_around(position, level);
            // The added visits stand for four equal cells, where the counts say little.
            shares[level] = (visitors / (above + 3.0)).min(0.99);
            above = finer;
        }
        shares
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
