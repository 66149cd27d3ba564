//! Where a dataset's trajectories go, coarsely enough to show nobody.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::index::{Population, Track};
use crate::trajectory::Position;

/// A cell with fewer visitors is left out.
const FEWEST_VISITORS: usize = 10;
const MOST_CELLS: usize = 20_000;
const CELLS_ACROSS: f64 = 200.0;
/// About 200 m.
const FINEST_CELL_DEG: f64 = 1.0 / 512.0;
/// Larger datasets are sampled evenly, which can only lower a count.
const MOST_TRACKS: usize = 20_000;
const MOST_RECORDS_A_TRACK: usize = 128;

/// The cells of a grid of longitude and latitude that at least ten trajectories visit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DensityMap {
    /// The side of a cell in degrees, a power of two.
    #[schema(example = 0.001_953_125)]
    pub cell_deg: f64,
    /// The busiest first, up to 20,000.
    pub cells: Vec<DensityCell>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DensityCell {
    /// Of the centre.
    #[schema(example = 103.85)]
    pub lon: f64,
    /// Of the centre.
    #[schema(example = 1.29)]
    pub lat: f64,
    /// How many visit it, in a sample of up to 20,000 trajectories and 128 records of each.
    #[schema(example = 42)]
    pub trajectories: usize,
}

pub fn density_map(population: &Population) -> DensityMap {
    let tracks = population.tracks();
    let tracks: Vec<Track> = evenly(&tracks, MOST_TRACKS).collect();
    let cell_deg = cell_deg(&tracks);
    let cell =
        |at: Position| [at.lon(), at.lat()].map(|degrees| (degrees / cell_deg).floor() as i32);
    let visited = |track: &Track| {
        let mut cells: Vec<_> = evenly(track.positions(), MOST_RECORDS_A_TRACK).map(cell).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    };
    let mut visits: Vec<[i32; 2]> = tracks.par_iter().flat_map_iter(visited).collect();
    visits.par_sort_unstable();

    let busy = visits.chunk_by(|a, b| a == b).filter(|run| run.len() >= FEWEST_VISITORS);
    let busiest: BTreeSet<_> = busy.map(|run| (Reverse(run.len()), run[0])).collect();
    let cells = busiest.into_iter().take(MOST_CELLS).map(|(Reverse(trajectories), cell)| {
        let [lon, lat] = cell.map(|n| (f64::from(n) + 0.5) * cell_deg);
        DensityCell { lon, lat, trajectories }
    });
    DensityMap { cell_deg, cells: cells.collect() }
}

/// From the span of the middle 98% of positions, so that stray fixes do not coarsen the grid.
fn cell_deg(tracks: &[Track]) -> f64 {
    let span = |coordinate: fn(Position) -> f64| {
        let sample = tracks.iter().flat_map(|track| evenly(track.positions(), 4));
        let mut values: Vec<f64> = sample.map(coordinate).collect();
        values.sort_unstable_by(f64::total_cmp);
        let middle = &values[values.len() / 100..values.len() - values.len() / 100];
        middle.last().zip(middle.first()).map_or(0.0, |(last, first)| last - first)
    };
    let lon_span = span(Position::lon).min(span(|at| at.lon().rem_euclid(360.0)));
    (lon_span.max(span(Position::lat)) / CELLS_ACROSS).max(FINEST_CELL_DEG).log2().round().exp2()
}

fn evenly<T: Copy>(items: &[T], most: usize) -> impl Iterator<Item = T> {
    items.iter().copied().step_by(items.len().div_ceil(most).max(1))
}
