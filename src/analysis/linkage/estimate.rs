//! How much work a linkage is, found out before it starts.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use rand::seq::{IndexedRandom, index};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Linker;
use super::graph::{SOURCE, TARGET};
use crate::index::sample::seeded_rng;
use crate::index::{Track, UNWATCHED};

const TRIAL_QUERIES: usize = 32;
const FEWEST_TRIALS: usize = 5;
const TRIAL_TIME: Duration = Duration::from_millis(250);
/// A task is long enough to make its setup negligible, and short enough to share out and redo.
const TASK_CORE_S: f64 = 20.0;
const MOST_TASKS: f64 = 1024.0;

const CELLS_PER_DEGREE: f64 = 100.0;
const SURVEYED_TRACKS: usize = 1000;
/// A place that fewer trajectories share could tell where one person was.
const LEAST_CROWD: usize = 20;

/// The size of a linkage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Estimate {
    /// Every source trajectory with every target one.
    pub all_pairs: u64,
    /// The seconds that scoring would take one core, from a timed sample of queries.
    pub core_s: f64,
    /// The tasks that the work is split into. The result does not depend on it.
    pub tasks: u32,
    /// Where the most target trajectories pass, unless no place has a crowd.
    pub busiest_place: Option<BusiestPlace>,
}

/// The centre of a cell of about a kilometre: usually a station or an airport.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BusiestPlace {
    pub lon: f64,
    pub lat: f64,
    /// The share of the target's trajectories that have a record there.
    pub share: f64,
}

impl Linker<'_> {
    pub fn estimate(&self) -> Estimate {
        let queries = &self.tracks[SOURCE];
        let started = Instant::now();
        let trials =
            index::sample(&mut seeded_rng(), queries.len(), TRIAL_QUERIES.min(queries.len()))
                .into_iter();
        let in_time = trials
            .enumerate()
            .take_while(|&(n, _)| n < FEWEST_TRIALS || started.elapsed() < TRIAL_TIME);
        // The median, so that neither a cold cache nor one huge trajectory stands for all.
        let mut seconds: Vec<f64> = in_time.map(|(_, query)| self.time(query)).collect();
        seconds.sort_unstable_by(f64::total_cmp);
        let core_s = seconds.get(seconds.len() / 2).unwrap_or(&0.0) * queries.len() as f64;
        Estimate {
            all_pairs: queries.len() as u64 * self.tracks[TARGET].len() as u64,
            core_s,
            tasks: (core_s / TASK_CORE_S).ceil().clamp(1.0, MOST_TASKS) as u32,
            busiest_place: busiest_place(&self.tracks[TARGET]),
        }
    }

    fn time(&self, query: usize) -> f64 {
        let started = Instant::now();
        std::hint::black_box(self.shortlists(&[query], UNWATCHED)).ok();
        started.elapsed().as_secs_f64()
    }
}

fn busiest_place(tracks: &[Track]) -> Option<BusiestPlace> {
    let mut visitors: HashMap<[i32; 2], usize> = HashMap::default();
    for track in tracks.sample(&mut seeded_rng(), SURVEYED_TRACKS) {
        let mut cells: Vec<[i32; 2]> = (track.positions().iter())
            .map(|at| {
                [at.lon(), at.lat()].map(|degrees| (degrees * CELLS_PER_DEGREE).round() as i32)
            })
            .collect();
        cells.sort_unstable();
        cells.dedup();
        cells.into_iter().for_each(|cell| *visitors.entry(cell).or_default() += 1);
    }
    let (count, cell) = visitors.into_iter().map(|(cell, count)| (count, cell)).max()?;
    let [lon, lat] = cell.map(|steps| f64::from(steps) / CELLS_PER_DEGREE);
    let share = count as f64 / tracks.len().min(SURVEYED_TRACKS) as f64;
    (count >= LEAST_CROWD).then_some(BusiestPlace { lon, lat, share })
}
