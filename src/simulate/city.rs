//! Commuters, seen by a fare card at gates and by a phone at towers.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::commuter::{Commuter, DAY_S, HOUR_S};
use super::grid::Grid;
use super::{SimulatedPair, Stream, generator, normal, shuffled_numbers, time_at};
use crate::trajectory::{Attributes, Record, Trajectory};

const GATES_PER_SIDE: usize = 36;
const TOWERS_PER_SIDE: usize = 50;
/// The deviation of the logarithm of people's phone use.
const PHONE_USE_SPREAD: f64 = 0.7;

/// What [`city`] simulates. Shares run from 0 to 1.
#[derive(Debug, Clone, PartialEq)]
pub struct CitySettings {
    pub people: usize,
    /// From a Monday.
    pub days: u32,
    /// The share of people with a card and no phone.
    pub source_only_share: f64,
    /// The share of people with a phone and no card.
    pub target_only_share: f64,
    /// The share of people who go everywhere with one other person.
    pub companion_share: f64,
    /// The mean over people, some of whom use a phone far more than others.
    pub phone_records_per_day: f64,
    /// What must be added to a card's time to get the phones' clock.
    pub clock_offset_s: f64,
    pub seed: u64,
}

impl Default for CitySettings {
    fn default() -> Self {
        Self {
            people: 2000,
            days: 7,
            source_only_share: 0.15,
            target_only_share: 0.15,
            companion_share: 0.02,
            phone_records_per_day: 6.0,
            clock_offset_s: 0.0,
            seed: 1,
        }
    }
}

/// Fare cards as the source, with the attributes `gate` and `vehicle`, and phones as the target,
/// with accuracy radii. The city is 24 km wide and keeps UTC.
///
/// ```
/// # use trajlink::simulate::{CitySettings, city};
/// let pair = city(&CitySettings { people: 50, ..CitySettings::default() });
/// assert!(pair.truth.len() < pair.source.len());
/// ```
pub fn city(settings: &CitySettings) -> SimulatedPair {
    let random = |stream, owner| generator(settings.seed, stream, owner);
    let gates = Grid::new(GATES_PER_SIDE, &mut random(Stream::Map, 0));
    let towers = Grid::new(TOWERS_PER_SIDE, &mut random(Stream::Map, 1));
    let [cards, phones] =
        [0, 1].map(|side| shuffled_numbers(settings.people, &mut random(Stream::Ids, side)));

    let owners = (0..settings.people).into_par_iter().map(|person| {
        // Companions draw their journeys from one stream, and their sightings from their own.
        let mut journeys = random(Stream::Journeys, person & !1);
        if journeys.random::<f64>() >= settings.companion_share && person % 2 == 1 {
            journeys = random(Stream::Journeys, person);
        }
        let mut commuter = Commuter::new(&gates, settings.days, &mut journeys);
        let rng = &mut random(Stream::Sightings, person);
        let lot: f64 = rng.random();
        if 1.0 - lot <= settings.target_only_share {
            commuter.taps.clear();
        }
        let (taps, attributes) = card_records(&commuter, &gates, settings, rng);
        let card = Trajectory::with_attributes(format!("c-{:06}", cards[person]), taps, attributes);
        let phone = (lot >= settings.source_only_share).then(|| {
            let records = phone_records(&commuter, &towers, settings, rng);
            Trajectory::new(format!("p-{:06}", phones[person]), records)
        });
        (card, phone.into_iter().collect())
    });
    SimulatedPair::from_owners(owners.collect())
}

fn card_records(
    commuter: &Commuter,
    gates: &Grid,
    settings: &CitySettings,
    rng: &mut ChaCha8Rng,
) -> (Vec<Record>, Attributes) {
    let taps = || commuter.taps.iter();
    let records = taps().map(|tap| {
        let second = tap.second + rng.random_range(0.0..15.0) - settings.clock_offset_s;
        Record::new(time_at(second), gates.site(tap.gate).position)
    });
    let gate_names = taps().map(|tap| format!("g-{:04}", gates.site(tap.gate).number));
    let vehicles = taps().map(|tap| format!("bus-{:03}-{:02}", tap.line, tap.bus));
    let attributes =
        [("gate".into(), gate_names.collect()), ("vehicle".into(), vehicles.collect())];
    (records.collect(), attributes.into())
}

fn phone_records(
    commuter: &Commuter,
    towers: &Grid,
    settings: &CitySettings,
    rng: &mut ChaCha8Rng,
) -> Vec<Record> {
    let keenness = (normal(rng, PHONE_USE_SPREAD) - PHONE_USE_SPREAD.powi(2) / 2.0).exp();
    let expected = keenness * settings.phone_records_per_day * f64::from(settings.days);
    let count = (expected + rng.random::<f64>()) as usize;
    let sighting = |_| {
        let hour = if rng.random_bool(0.9) { 7.0..23.0 } else { 0.0..24.0 };
        let second =
            f64::from(rng.random_range(0..settings.days)) * DAY_S + rng.random_range(hour) * HOUR_S;
        // A phone does not always use the nearest tower.
        let heard_at = commuter.way.place_at(second).map(|axis| axis + normal(rng, 0.01));
        let tower = towers.site(towers.cell_of(heard_at));
        Record::new(time_at(second), tower.position)
            .with_accuracy_m(tower.range_m)
            .expect("a tower's range is within the city")
    };
    (0..count).map(sighting).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn town() -> CitySettings {
        CitySettings { people: 400, ..CitySettings::default() }
    }

    fn find<'a>(trajectories: &'a [Trajectory], id: &str) -> &'a Trajectory {
        trajectories.iter().find(|trajectory| trajectory.id() == id).unwrap()
    }

    /// Journeys faster than 72 km/h between a record of each, beyond twice the tower's range.
    fn impossible_journeys(card: &Trajectory, phone: &Trajectory) -> usize {
        let pairs = card.records().iter().flat_map(|a| phone.records().iter().map(move |b| (a, b)));
        let impossible = pairs.filter(|(a, b)| {
            let slack_m = 2.0 * f64::from(b.accuracy_m().unwrap());
            a.position.distance_m(b.position) - slack_m > 20.0 * a.time.seconds_since(b.time).abs()
        });
        impossible.count()
    }

    #[test]
    fn the_seed_decides_everything() {
        assert_eq!(city(&town()), city(&town()));
        assert_ne!(city(&town()).truth, city(&CitySettings { seed: 2, ..town() }).truth);
    }

    #[test]
    fn some_people_are_in_one_dataset_only() {
        let pair = city(&town());
        assert!((250..300).contains(&pair.truth.len()), "{}", pair.truth.len());
        assert!(pair.source.len() > pair.truth.len() + 40);
        assert!(pair.target.len() > pair.truth.len() + 40);
        assert!(pair.truth.iter().filter(|(card, phone)| card[1..] == phone[1..]).count() < 5);
    }

    #[test]
    fn only_strangers_or_wrong_clocks_make_impossible_journeys() {
        let count = |settings: CitySettings, shift: usize| -> usize {
            let pair = city(&settings);
            let journeys = (0..100).map(|n| {
                let card = find(&pair.source, &pair.truth[n].0);
                impossible_journeys(card, find(&pair.target, &pair.truth[n + shift].1))
            });
            journeys.sum()
        };
        assert_eq!(count(town(), 0), 0);
        assert!(count(town(), 1) > 20);
        assert!(count(CitySettings { clock_offset_s: 1800.0, ..town() }, 0) > 20);
    }

    #[test]
    fn companions_ride_the_same_vehicles() {
        let settings = CitySettings { companion_share: 1.0, target_only_share: 0.0, ..town() };
        let mut riders = BTreeMap::<Vec<String>, usize>::new();
        for card in city(&settings).source {
            let mut vehicles = card.attributes()["vehicle"].clone();
            vehicles.sort();
            *riders.entry(vehicles).or_default() += 1;
        }
        assert!(riders.len() > 150 && riders.values().all(|&count| count == 2));
    }
}
