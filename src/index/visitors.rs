//! Who visits each cell of the grid: posting lists for the evidence of shared places.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::Index;
use super::storage::{Column, Storage};
use crate::index::grid::{self, Cell};
use crate::trajectory::Position;

/// Cells of 50 m, 400 m, 3.2 km and 26 km.
pub(crate) const VISITOR_LEVELS: [usize; 4] = [2, 5, 8, 11];
/// Shares are kept as halvings, from all of a trajectory's records down to 1 in 32,768.
pub(crate) const SHARE_STEPS: usize = 16;

/// A trajectory that visits a cell, and the share of its records that are there.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Visitor(u32);

impl Visitor {
    /// In the shard.
    pub fn place(self) -> usize {
        self.0 as usize / SHARE_STEPS
    }

    /// The share is about two to the minus this.
    pub fn share_step(self) -> usize {
        self.0 as usize % SHARE_STEPS
    }
}

/// The visitors of each cell of one level.
pub(crate) struct Visitors {
    cells: Column<Cell>,
    /// Where each cell's visitors start, and then their end.
    starts: Column<u32>,
    visitors: Column<Visitor>,
}

impl Visitors {
    pub(super) fn new(
        index: &Index,
        slots: Range<usize>,
        level: usize,
        storage: &mut Storage,
    ) -> io::Result<Self> {
        // Three words a posting, because a (u64, u32) pair would be padded to four.
        let mut postings: Vec<[u32; 3]> = slots
            .into_par_iter()
            .enumerate()
            .flat_map_iter(|(place, slot)| {
                let track = index.track(slot);
                visited_cells(track.positions(), level).into_iter().map(move |(cell, records)| {
                    let halvings = (track.record_count() as f32 / records as f32).log2().round();
                    let visitor = place * SHARE_STEPS + (halvings as usize).min(SHARE_STEPS - 1);
                    [(cell >> 32) as u32, cell as u32, visitor as u32]
                })
            })
            .collect();
        let cell = |posting: &[u32; 3]| Cell::from(posting[0]) << 32 | Cell::from(posting[1]);
        postings.par_sort_unstable_by_key(cell);
        let (mut cells, mut starts) = (Vec::new(), vec![0]);
        for run in postings.chunk_by(|a, b| cell(a) == cell(b)) {
            starts.push(starts[cells.len()] + run.len() as u32);
            cells.push(cell(&run[0]));
        }
        let visitors = Vec::from_iter(postings.iter().map(|posting| Visitor(posting[2])));
        Ok(Self {
            cells: storage.keep(cells)?,
            starts: storage.keep(starts)?,
            visitors: storage.keep(visitors)?,
        })
    }

    pub fn of(&self, cell: Cell) -> &[Visitor] {
        self.cells
            .binary_search(&cell)
            .map_or(&[], |n| &self.visitors[self.starts[n] as usize..self.starts[n + 1] as usize])
    }
}

/// The cells that a track visits, in order, with the number of its records in each.
pub(crate) fn visited_cells(positions: &[Position], level: usize) -> Vec<(Cell, usize)> {
    let mut cells: Vec<Cell> = positions.iter().map(|&at| grid::cell(at, level)).collect();
    cells.sort_unstable();
    cells.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}
