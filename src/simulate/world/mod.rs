//! Worlds drawn at random: some kind of movement, seen by two sensors that differ as real ones do.
//! The judge of `evidence` is fitted to many of them, and tested on others.

mod movement;
mod sensor;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::movement::Movement;
use self::sensor::Sensor;
use super::way::Way;
use super::{AirspaceSettings, CitySettings, SimulatedPair, Stream, generator, shuffled_numbers};
use crate::trajectory::Trajectory;

/// So that a world trains in about a second.
const MOST_RECORDS: f64 = 150_000.0;

/// The world with this number.
///
/// ```
/// # use trajlink::simulate::world;
/// assert_eq!(world(7), world(7));
/// assert_ne!(world(7).truth, world(8).truth);
/// ```
pub fn world(seed: u64) -> SimulatedPair {
    let rng = &mut generator(seed, Stream::Map, 2);
    let absent_share = [0.0, 0.1, 0.3, 0.3, 0.5, 0.5, 0.8, 0.95][rng.random_range(0..8)];
    let owners =
        (spread(rng, 12.0, 2500.0).max(spread(rng, 8.0, 500.0) / (1.0 - absent_share))).min(3000.0);
    match rng.random_range(0..16) {
        0 => flights(seed, owners.min(600.0) as usize, absent_share, rng),
        1 | 2 => commuters(seed, owners as usize, absent_share, rng),
        3 => {
            let movement = Movement::of_travellers(rng);
            let sensors = Sensor::draw_check_ins(&movement, rng);
            sensed(seed, (4.0 * owners).min(4000.0), absent_share, &movement, &sensors, rng)
        }
        _ => {
            let movement = Movement::draw(owners as usize, rng);
            let sensors = Sensor::draw_two(&movement, rng);
            sensed(seed, owners, absent_share, &movement, &sensors, rng)
        }
    }
}

fn sensed(
    seed: u64,
    owners: f64,
    absent_share: f64,
    movement: &Movement,
    sensors: &[Sensor; 2],
    rng: &mut ChaCha8Rng,
) -> SimulatedPair {
    let owners = owners.min(MOST_RECORDS / (sensors[0].records + sensors[1].records)) as usize;
    let companion_share = sometimes(rng, 0.25, 0.02, 0.6);
    let together_share = rng.random_range(0.2..0.8);
    let lone_share = [absent_share, rng.random_range(0.0..0.5)];
    let ids = [0, 1].map(|side| shuffled_numbers(owners, &mut generator(seed, Stream::Ids, side)));

    let owner = |owner: usize| {
        let ways_of = |owner| movement.ways(owner, &mut generator(seed, Stream::Journeys, owner));
        let (mut ways, rng) = (ways_of(owner), &mut generator(seed, Stream::Sightings, owner));
        if owner % 2 == 1 && movement.allows_companions() && rng.random_bool(companion_share) {
            let way = accompanying(&ways[0], &ways_of(owner - 1)[0], together_share, rng);
            ways = [way.clone(), way];
        }
        let mut records = Sensor::see_both(sensors, &ways, rng);
        // Each side's lone owners are that share of the side.
        let odds = lone_share.map(|share| share / (1.0 - share));
        let lot = rng.random::<f64>() * (1.0 + odds[0] + odds[1]);
        if lot < odds[0] + odds[1] {
            records[usize::from(lot < odds[0])].clear();
        }
        let [source, target] = records;
        let named = |side: usize, records| {
            Trajectory::new(format!("{side}-{:05}", ids[side][owner]), records)
        };
        (named(0, source), vec![named(1, target)])
    };
    SimulatedPair::from_owners((0..owners).into_par_iter().map(owner).collect())
}

/// Follows the leader in some stretches of time, and goes its own way in the others.
fn accompanying(own: &Way, leader: &Way, share: f64, rng: &mut ChaCha8Rng) -> Way {
    const STRETCHES: usize = 12;
    let (start_s, end_s) = (own.0[0].0, own.last().0);
    let edge = |n: usize| start_s + (end_s - start_s) * n as f64 / STRETCHES as f64;
    let stretch = |n: usize| {
        let way = if rng.random_bool(share) { leader } else { own };
        let (from_s, to_s) = (edge(n), edge(n) + 0.9 * (edge(n + 1) - edge(n)));
        let within =
            way.0.iter().copied().filter(move |&(second, _)| from_s < second && second < to_s);
        [(from_s, way.place_at(from_s))]
            .into_iter()
            .chain(within)
            .chain([(to_s, way.place_at(to_s))])
    };
    Way((0..STRETCHES).flat_map(stretch).collect())
}

fn commuters(seed: u64, people: usize, absent_share: f64, rng: &mut ChaCha8Rng) -> SimulatedPair {
    super::city(&CitySettings {
        people,
        days: rng.random_range(1..10),
        source_only_share: 0.8 * absent_share,
        target_only_share: 0.2,
        companion_share: sometimes(rng, 0.5, 0.005, 0.03),
        phone_records_per_day: spread(rng, 2.0, 15.0),
        clock_offset_s: sometimes(rng, 0.3, 60.0, 7200.0),
        seed,
    })
}

fn flights(seed: u64, flights: usize, absent_share: f64, rng: &mut ChaCha8Rng) -> SimulatedPair {
    let mut pair = super::airspace(&AirspaceSettings {
        flights,
        hours: spread(rng, 1.0, 12.0),
        source_only_share: 0.8 * absent_share,
        target_only_share: 0.2,
        trailing_share: rng.random_range(0.0..0.4),
        stacked_share: rng.random_range(0.0..0.2),
        half_received_share: rng.random_range(0.0..0.5),
        fragmented_share: rng.random_range(0.0..0.3),
        seed,
        ..AirspaceSettings::default()
    });
    if rng.random_bool(0.5) {
        let without_callsign = |t: &Trajectory| Trajectory::new(t.id(), t.records().to_vec());
        pair.target = pair.target.iter().map(without_callsign).collect();
    }
    pair
}

/// Any order of magnitude between the two is as likely as another.
fn spread(rng: &mut ChaCha8Rng, least: f64, most: f64) -> f64 {
    least * (most / least).powf(rng.random())
}

/// As [`spread`] in some worlds, and 0 in the others.
fn sometimes(rng: &mut ChaCha8Rng, chance: f64, least: f64, most: f64) -> f64 {
    f64::from(rng.random_bool(chance)) * spread(rng, least, most)
}
