use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::index::{Index, Population, UNWATCHED};
use crate::trajectory::{Position, Record, Trajectory};

/// A city, the far north, the antimeridian and the pole.
const CENTRES: [(f64, f64); 4] = [(103.8, 1.3), (18.9, 69.6), (180.0, -16.8), (0.0, 89.99)];

fn at(lon: f64, lat: f64) -> Position {
    Position::new((lon + 180.0).rem_euclid(360.0) - 180.0, lat).unwrap()
}

fn second(seconds: i64) -> Time {
    Time::MIN.plus_ms(seconds * 1000)
}

fn crowd((lon, lat): (f64, f64)) -> (Vec<Trajectory>, Population) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let spread = (0.01 / f64::to_radians(lat).cos()).min(180.0);
    let mut person = |n: usize| {
        let mut record = |_| {
            let position =
                at(lon + rng.random_range(-spread..spread), lat + rng.random_range(-0.01..0.01));
            Record::new(second(rng.random_range(0..400) * 30), position)
        };
        let records = (0..30).map(&mut record).collect();
        let buses =
            (0..30).map(|_| ["", "a", "b", "c"][rng.random_range(0..4)].to_owned()).collect();
        Trajectory::with_attributes(format!("{n:02}"), records, [("bus".to_owned(), buses)].into())
    };
    let people: Vec<Trajectory> = (0..40).map(&mut person).collect();
    let population = people.iter().collect::<Index>().into();
    (people, population)
}

#[test]
fn a_search_of_two_circles_agrees_with_a_plain_scan() {
    for centre in CENTRES {
        let (people, population) = crowd(centre);
        let middle = at(centre.0, centre.1);
        let windows = [(0, 3000), (6000, 9000)].map(|(start, end)| second(start)..=second(end));
        let was_there = |person: &&Trajectory| {
            windows.iter().all(|window| {
                let mut records = person.records().iter();
                records.any(|r| window.contains(&r.time) && r.position.distance_m(middle) <= 500.0)
            })
        };
        let expected: Vec<_> = people.iter().filter(was_there).map(Trajectory::id).collect();
        assert!(!expected.is_empty() && expected.len() < people.len(), "{centre:?}");

        let conditions = windows.clone().map(|window| Condition {
            area: Area::circles(&[middle], 500.0),
            start: *window.start(),
            end: *window.end(),
        });
        let found = search(&population, &conditions, UNWATCHED).unwrap();
        assert_eq!(found.iter().map(|presence| &presence.id).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn contacts_agree_with_comparing_every_pair_of_records() {
    let rules = [(60, Some(300.0), None), (0, None, Some("bus")), (900, Some(200.0), Some("bus"))];
    for (centre, (within_s, within_m, attribute)) in
        CENTRES.iter().flat_map(|&c| rules.map(|r| (c, r)))
    {
        let (people, population) = crowd(centre);
        let (start, end) = (second(1000), second(11_000));
        let together = |row: usize, other: &Trajectory, other_row: usize| {
            let (own, theirs) = (people[0].records()[row], other.records()[other_row]);
            let bus = &people[0].attributes()["bus"][row];
            (start..=end).contains(&own.time)
                && own.time.seconds_since(theirs.time).abs() <= f64::from(within_s)
                && within_m.is_none_or(|metres| own.position.distance_m(theirs.position) <= metres)
                && (attribute.is_none()
                    || !bus.is_empty() && *bus == other.attributes()["bus"][other_row])
        };
        let count = |other: &Trajectory| {
            let rows = 0..people[0].records().len();
            rows.filter(|&row| (0..other.records().len()).any(|n| together(row, other, n))).count()
        };
        let expected: BTreeMap<_, _> = people[1..]
            .iter()
            .map(|p| (p.id().to_owned(), count(p)))
            .filter(|&(_, n)| n > 0)
            .collect();
        assert!(!expected.is_empty());

        let rule =
            ContactRule { within_s, within_m, attribute: attribute.map(Into::into), start, end };
        let first = |limit| {
            first_contacts(&population, population.find("00").unwrap(), &rule, limit, UNWATCHED)
        };
        let (total, found) = first(100).unwrap();
        assert_eq!(first(1), Ok((total, found[..1].to_vec())));
        assert_eq!(total, expected.len());
        assert!(found.is_sorted_by(|a, b| a.shared_records >= b.shared_records));
        assert_eq!(
            found.into_iter().map(|c| (c.id, c.shared_records)).collect::<BTreeMap<_, _>>(),
            expected
        );
    }
}

#[test]
fn a_long_gap_starts_a_new_meeting() {
    let walk = |id: &str, lat: f64| {
        Trajectory::new(id, [0, 600, 5000].map(|s| Record::new(second(s), at(10.0, lat))).into())
    };
    let population: Population =
        [walk("a", 50.0), walk("b", 50.0001)].iter().collect::<Index>().into();
    let rule = ContactRule {
        within_s: 60,
        within_m: Some(50.0),
        attribute: None,
        start: Time::MIN,
        end: Time::MAX,
    };
    let (_, found) =
        first_contacts(&population, population.find("a").unwrap(), &rule, 1, UNWATCHED).unwrap();
    let spans: Vec<_> = found[0].meetings.iter().map(|m| (m.start, m.end, m.closest_m)).collect();
    assert_eq!(spans, [(second(0), second(600), 11.0), (second(5000), second(5000), 11.0)]);
    assert_eq!(found[0].duration_s, 600.0);
}

/// The one contact of the first of two trajectories.
fn contact(both: &[Trajectory; 2], within_s: u32, within_m: f64) -> Contact {
    let population: Population = both.iter().collect::<Index>().into();
    let (start, end) = (Time::MIN, Time::MAX);
    let rule = ContactRule { within_s, within_m: Some(within_m), attribute: None, start, end };
    let subject = population.find(both[0].id()).unwrap();
    first_contacts(&population, subject, &rule, 1, UNWATCHED).unwrap().1.remove(0)
}

#[test]
fn the_meetings_of_dense_tracks_agree_with_comparing_every_pair_of_records() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let both = [("a", 50.0), ("b", 50.0015)].map(|(id, lat)| {
        let record = |n: i64| {
            let lon = 10.0 + (n as f64 / 40.0).sin() / 100.0 + rng.random_range(0.0..0.001);
            let seconds = n * 5 + n / 200 * 3000;
            Record::new(second(seconds), at(lon, lat + rng.random_range(0.0..0.001)))
        };
        Trajectory::new(id, (0..1000).map(record).collect())
    });
    let nearest_m = |own: &Record| {
        let in_time = |theirs: &&Record| own.time.seconds_since(theirs.time).abs() <= 300.0;
        let distances = both[1].records().iter().filter(in_time);
        distances.map(|theirs| own.position.distance_m(theirs.position)).fold(f64::MAX, f64::min)
    };
    let nearest: Vec<f64> = both[0].records().iter().map(nearest_m).collect();
    let closest = nearest.chunks(200).map(|run| run.iter().copied().fold(f64::MAX, f64::min));

    let found = contact(&both, 300, 130.0);
    assert!((100..900).contains(&found.shared_records), "{}", found.shared_records);
    assert_eq!(found.shared_records, nearest.iter().filter(|&&metres| metres <= 130.0).count());
    let found: Vec<f64> = found.meetings.iter().map(|meeting| meeting.closest_m).collect();
    assert_eq!(found, closest.map(f64::round).collect::<Vec<_>>());
}

/// Comparing every pair within the window would take 15 billion steps.
#[test]
fn two_long_tracks_meet_within_a_window_of_a_day() {
    let both = [("a", 50.0), ("b", 50.0001)].map(|(id, lat)| {
        let record = |n: i64| Record::new(second(n), at(10.0 + n as f64 / 1e5, lat));
        Trajectory::new(id, (0..130_000).map(record).collect())
    });
    let found = contact(&both, 86_400, 100_000.0);
    assert_eq!((found.shared_records, found.meeting_count), (130_000, 1));
    assert_eq!(found.meetings[0].closest_m, 11.0);
}

#[test]
fn a_polygon_of_many_corners_holds_what_its_circle_does() {
    let on_circle = |radius: f64, n: u32| {
        let (sin, cos) = (f64::from(n) / 1000.0 * std::f64::consts::TAU).sin_cos();
        at(10.0 + radius * cos, 50.0 + radius * sin)
    };
    let area = Area::polygon(&(0..1000).map(|n| on_circle(1.0, n)).collect::<Vec<_>>()).unwrap();
    for n in 0..1000 {
        let inside = [0.999, 1.0, 1.001].map(|radius| area.contains(on_circle(radius, n)));
        assert_eq!(inside, [true, true, false], "{n}");
    }
}

#[test]
fn a_polygon_may_be_concave_and_cross_the_antimeridian() {
    let corners = [(179.0, 0.0), (181.0, 0.0), (181.0, 2.0), (180.0, 1.0), (179.0, 2.0)];
    let area = Area::polygon(&corners.map(|(lon, lat)| at(lon, lat))).unwrap();
    for (lon, lat) in [(179.5, 0.5), (-179.5, 1.0), (179.0, 2.0), (179.5, 0.0), (180.0, 1.0)] {
        assert!(area.contains(at(lon, lat)), "{lon} {lat}");
    }
    for (lon, lat) in [(180.0, 1.5), (0.0, 0.5), (178.0, 1.0), (178.0, 0.0), (-178.9, 0.5)] {
        assert!(!area.contains(at(lon, lat)), "{lon} {lat}");
    }
    let cap = [0.0, 120.0, -120.0].map(|lon| at(lon, 80.0));
    assert_eq!(Area::polygon(&cap).unwrap_err(), InvalidPolygon::AroundPole);
}
