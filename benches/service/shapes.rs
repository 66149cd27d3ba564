//! Data that grows in one direction: more people, a longer trajectory, or a larger crowd.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use trajlink::simulate::{CitySettings, SimulatedPair, city};
use trajlink::trajectory::{Position, Record, Trajectory};

const DAY_MS: i64 = 86_400_000;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Shape {
    /// A town of 5,000.
    People,
    /// A town of 2,000, and one vehicle with 100,000 records on each side, which is the query.
    Trajectory,
    /// 2,000 people, seen only at one station and in one hour of each day.
    Station,
}

impl Shape {
    pub fn at_scale(self, scale: usize) -> SimulatedPair {
        match self {
            Self::People => town(5000 * scale),
            Self::Trajectory => with_vehicle(town(2000), 100_000 * scale as i64),
            Self::Station => at_one_station(town(2000 * scale)),
        }
    }

    pub fn most_queries(self) -> usize {
        if matches!(self, Self::Trajectory) { 1 } else { usize::MAX }
    }
}

pub fn town(people: usize) -> SimulatedPair {
    city(&CitySettings { people, ..CitySettings::default() })
}

/// It circles for a week, and its id sorts first.
fn with_vehicle(mut pair: SimulatedPair, records: i64) -> SimulatedPair {
    let first = pair.target[0].records()[0];
    let record = |half_step: i64| {
        let elapsed_ms = half_step * 7 * DAY_MS / (2 * records);
        let (north, east) = (elapsed_ms as f64 / 400_000.0).sin_cos();
        let (lon, lat) = (first.position.lon() + 0.03 * east, first.position.lat() + 0.03 * north);
        Record::new(first.time.plus_ms(elapsed_ms), Position::new(lon, lat).expect("it is in town"))
    };
    for (side, trajectories) in (0..).zip([&mut pair.source, &mut pair.target]) {
        trajectories
            .push(Trajectory::new("0", (0..records).map(|n| record(2 * n + side)).collect()));
    }
    pair.truth.push(("0".to_owned(), "0".to_owned()));
    pair
}

/// Nothing tells two people apart, so every candidate ties with every other.
fn at_one_station(mut pair: SimulatedPair) -> SimulatedPair {
    let (first, mut rng) = (pair.target[0].records()[0], ChaCha8Rng::seed_from_u64(1));
    for trajectory in pair.source.iter_mut().chain(&mut pair.target) {
        let times = (0..21).map(|n| n / 3 * DAY_MS + rng.random_range(0..3600) * 1000);
        let records = times.map(|ms| Record::new(first.time.plus_ms(ms), first.position));
        *trajectory = Trajectory::new(trajectory.id(), records.collect());
    }
    pair
}
