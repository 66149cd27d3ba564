//! Invented cities, airspace and random worlds, each seen by two services, with the truth of who is who.
//!
//! The same settings give the same data, whatever the thread count.

mod airspace;
mod city;
mod commuter;
mod grid;
mod way;
mod world;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

pub use airspace::{AirspaceSettings, airspace};
pub use city::{CitySettings, city};
pub use world::world;

use crate::trajectory::{EARTH_RADIUS_M, Position, Time, Trajectory};

/// Midnight UTC on Monday 5 October 2026, when every simulation begins.
const START_UNIX_MS: i64 = 1_791_158_400_000;

/// Two datasets whose ids say nothing about each other. Each list is in id order.
#[derive(Debug, Clone, PartialEq)]
pub struct SimulatedPair {
    pub source: Vec<Trajectory>,
    pub target: Vec<Trajectory>,
    /// The source and target ids that have one owner. A source id is listed once for each
    /// fragment of its partner.
    pub truth: Vec<(String, String)>,
}

impl SimulatedPair {
    /// From what each service saw of each owner. Trajectories without records are left out.
    fn from_owners(owners: Vec<(Trajectory, Vec<Trajectory>)>) -> Self {
        let mut pair = Self { source: Vec::new(), target: Vec::new(), truth: Vec::new() };
        for (source, mut targets) in owners {
            targets.retain(|target| !target.records().is_empty());
            if !source.records().is_empty() {
                let ids = targets.iter().map(|target| (source.id().into(), target.id().into()));
                pair.truth.extend(ids);
                pair.source.push(source);
            }
            pair.target.append(&mut targets);
        }
        pair.source.sort_unstable_by(|a, b| a.id().cmp(b.id()));
        pair.target.sort_unstable_by(|a, b| a.id().cmp(b.id()));
        pair.truth.sort_unstable();
        pair
    }
}

/// Independent uses of one seed.
#[derive(Clone, Copy)]
enum Stream {
    Map,
    Ids,
    Journeys,
    Sightings,
}

fn generator(seed: u64, stream: Stream, owner: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream((owner as u64) << 2 | stream as u64);
    rng
}

fn shuffled_numbers(count: usize, rng: &mut ChaCha8Rng) -> Vec<usize> {
    let mut numbers: Vec<usize> = (0..count).collect();
    numbers.shuffle(rng);
    numbers
}

fn normal(rng: &mut ChaCha8Rng, deviation: f64) -> f64 {
    deviation * rand::RngExt::sample::<f64, _>(rng, rand_distr::StandardNormal)
}

/// The whole second that is so long after the start.
fn time_at(seconds: f64) -> Time {
    Time::MIN.plus_ms(START_UNIX_MS).plus_ms((seconds as i64).saturating_mul(1000))
}

/// The position so many metres east and north of a longitude and latitude.
fn position_near([lon, lat]: [f64; 2], [east_m, north_m]: [f64; 2]) -> Position {
    let degrees = |metres: f64| (metres / EARTH_RADIUS_M).to_degrees();
    Position::new(lon + degrees(east_m) / lat.to_radians().cos(), lat + degrees(north_m))
        .expect("simulated places are far from the poles and the antimeridian")
}

fn between(from: [f64; 2], to: [f64; 2], share: f64) -> [f64; 2] {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}
