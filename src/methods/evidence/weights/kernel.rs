//! What a clue is worth, by its row and disc, and how that is learned.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::blur::blur;
use super::clues::{Clues, DISCS, GAP_ROWS, ROWS};

/// A kernel that is fitted counts its start as this many records in each row.
const PRIOR_RECORDS: f32 = 2.0;
const STEPS: usize = 10;
/// A plain step of expectation maximisation is slow, so its ratio is raised to this power.
const STEP_POWER: f32 = 1.6;

/// For each disc around a record, one over the population's share there.
pub type Rarity = [f32; DISCS];
type Table = [[f32; ROWS]; DISCS];

/// What some clues say of a record: it is `(1 + support) / (1 + weight)` times as likely as the
/// population makes it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Forecast {
    pub support: f32,
    pub weight: f32,
}

impl Forecast {
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { support: self.support + other.support, weight: self.weight + other.weight }
    }

    #[inline(always)]
    pub fn ratio(self) -> f32 {
        (1.0 + self.support) / (1.0 + self.weight)
    }
}

/// The weight that a clue gives to each disc around it, by disc and then row.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    discs: Vec<[f32; ROWS]>,
    /// Over all discs.
    totals: [f32; ROWS],
}

/// A record to learn from, with its clues and what is known of it without them.
pub struct Example {
    pub rarity: Rarity,
    pub known: Forecast,
    cells: Vec<u32>,
    weights: Vec<f32>,
}

impl Example {
    pub fn new(rarity: Rarity, known: Forecast, clues: &Clues) -> Self {
        let (cells, weights) = clues.columns();
        Self { rarity, known, cells: cells.into(), weights: weights.into() }
    }
}

/// A kernel made ready for the clues to one record.
pub struct Lens {
    /// What a clue in each cell gives the record, through all the discs that reach it.
    /// Its size is a power of two, which spares a bounds check for each clue.
    supports: [[f32; ROWS]; DISCS.next_power_of_two()],
    totals: [f32; ROWS],
}

impl Lens {
    pub fn new() -> Self {
        Self { supports: [[0.0; ROWS]; _], totals: [0.0; ROWS] }
    }

    #[inline(always)]
    pub fn focus(&mut self, kernel: &Kernel, rarity: &Rarity) {
        let mut reaching = [0.0; ROWS];
        for ((supports, weights), rarity) in
            self.supports[..DISCS].iter_mut().zip(&kernel.discs).zip(rarity).rev()
        {
            // Plain loops: a closure here would be compiled without vector instructions.
            for row in 0..ROWS {
                reaching[row] += weights[row] * rarity;
            }
            *supports = reaching;
        }
        self.totals = kernel.totals;
    }

    /// What one clue of full weight says.
    #[inline(always)]
    pub fn single(&self, disc: usize, row: usize) -> Forecast {
        Forecast { support: self.supports[disc][row], weight: self.totals[row] }
    }

    #[inline(always)]
    pub fn forecast(&self, (cells, weights): (&[u32], &[f32])) -> Forecast {
        let supports = self.supports.as_flattened();
        let clue = |cell: u32, weight: f32| Forecast {
            support: supports[cell as usize % (DISCS.next_power_of_two() * ROWS)] * weight,
            weight: self.totals[cell as usize % ROWS] * weight,
        };
        // Four sums at once, so that no addition waits for the last.
        let ((cells, last_cells), (weights, last_weights)) =
            (cells.as_chunks::<4>(), weights.as_chunks::<4>());
        let mut sums = [Forecast::default(); 4];
        for (cells, weights) in cells.iter().zip(weights) {
            for n in 0..4 {
                sums[n] = sums[n].plus(clue(cells[n], weights[n]));
            }
        }
        let last = last_cells.iter().zip(last_weights).map(|(&cell, &weight)| clue(cell, weight));
        last.fold(sums[0].plus(sums[1]).plus(sums[2].plus(sums[3])), Forecast::plus)
    }
}

impl Kernel {
    fn from_fn(weight: impl Fn(usize, usize) -> f32) -> Self {
        let discs = (0..DISCS).map(|disc| std::array::from_fn(|row| weight(disc, row)));
        let discs: Vec<[f32; ROWS]> = discs.collect();
        Self { totals: std::array::from_fn(|row| discs.iter().map(|disc| disc[row]).sum()), discs }
    }

    fn share(&self, disc: usize, row: usize) -> f32 {
        self.discs[disc][row] / self.totals[row]
    }

    /// Recent records count most, and any disc as much as another.
    pub fn vague() -> Self {
        let total = |row: usize| 0.5 + 200.0 * (-0.7 * (row % GAP_ROWS) as f32).exp2();
        Self::from_fn(|_, row| total(row) / DISCS as f32)
    }

    /// Where learning about two sensors starts, from what each shows alone. It is weak and partly
    /// vague, or true partners would be punished for their sensors' difference.
    pub fn between([a, b]: [&Self; 2]) -> Self {
        const STRENGTH: f32 = 0.1;
        const VAGUE_SHARE: f32 = 0.3;
        Self::from_fn(|disc, row| {
            // An interpolated position starts out like a record at a quarter of the gap.
            let row = row.checked_sub(GAP_ROWS).map_or(row, |gap| gap.saturating_sub(2));
            let own = (a.share(disc, row) + b.share(disc, row)) / 2.0;
            let share = (1.0 - VAGUE_SHARE) * own + VAGUE_SHARE / DISCS as f32;
            STRENGTH * (a.totals[row] * b.totals[row]).sqrt() * share
        })
    }

    /// Where learning starts for clues without times: any disc counts as much as another.
    pub fn timeless() -> Self {
        Self::from_fn(|_, _| 1.0 / DISCS as f32)
    }

    /// The kernel under which the examples are likeliest, drawn toward this one.
    #[must_use]
    pub fn fitted(&self, examples: &[Example]) -> Self {
        (0..STEPS).fold(self.clone(), |kernel, _| kernel.step(examples, self))
    }

    fn step(&self, examples: &[Example], start: &Self) -> Self {
        // Parts of a fixed size are added in order, so that threads do not change the rounding.
        let tally = |part| dispatch!(Level::new(), _simd => self.tally(part));
        let parts: Vec<_> = examples.par_chunks(512).map(tally).collect();
        // How many of the records each cell accounts for, by row and then disc.
        let credit = |cell: usize| {
            let (row, disc) = (cell / DISCS, cell % DISCS);
            self.discs[disc][row] * parts.iter().map(|part| part.0[disc][row]).sum::<f32>()
        };
        let credits = Vec::from_iter((0..ROWS * DISCS).map(credit));
        let smooth =
            |rows: &[f32]| blur(&blur(rows, 1, DISCS, 0.7), DISCS, rows.len() / DISCS, 0.5);
        let (by_gap, interpolated) = credits.split_at(GAP_ROWS * DISCS);
        let smoothed = [smooth(by_gap), smooth(interpolated)].concat();
        let shape = Self::from_fn(|disc, row| {
            smoothed[row * DISCS + disc] + PRIOR_RECORDS * start.share(disc, row)
        });
        let totals: [f32; ROWS] = std::array::from_fn(|row| {
            let credit: f32 = credits[row * DISCS..][..DISCS].iter().sum();
            let exposure: f32 = parts.iter().map(|part| part.1[row]).sum();
            let total = (credit + PRIOR_RECORDS) / (exposure + PRIOR_RECORDS / start.totals[row]);
            self.totals[row] * (total / self.totals[row]).powf(STEP_POWER)
        });
        Self::from_fn(|disc, row| totals[row] * shape.share(disc, row))
    }

    /// The gradient of the log likelihood in two parts: what each cell gains, and each row costs.
    #[inline(always)]
    fn tally(&self, examples: &[Example]) -> (Table, [f32; ROWS]) {
        let (mut gains, mut costs) = ([[0.0; ROWS]; DISCS], [0.0; ROWS]);
        let (mut lens, mut counted) = (Lens::new(), [[0.0; ROWS]; DISCS]);
        for Example { rarity, known, cells, weights } in examples {
            lens.focus(self, rarity);
            let whole = known.plus(lens.forecast((cells, weights)));
            for (&cell, weight) in cells.iter().zip(weights) {
                counted.as_flattened_mut()[cell as usize] += weight;
            }
            let mut within = [0.0; ROWS];
            for ((gains, counted), rarity) in gains.iter_mut().zip(&mut counted).zip(rarity) {
                let gain = rarity / (1.0 + whole.support);
                for row in 0..ROWS {
                    within[row] += std::mem::take(&mut counted[row]);
                    gains[row] += within[row] * gain;
                }
            }
            for row in 0..ROWS {
                costs[row] += within[row] / (1.0 + whole.weight);
            }
        }
        (gains, costs)
    }
}
