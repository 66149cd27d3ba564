//! How a service sees an owner: when it makes a record, and how wrong that is.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::movement::{Kind, Movement, near};
use super::{sometimes, spread};
use crate::simulate::way::Way;
use crate::simulate::{normal, position_near, time_at};
use crate::trajectory::Record;

const CENTRE: [f64; 2] = [20.0, 10.0];
/// Keeps wild fixes away from the poles.
const FARTHEST_M: f64 = 5_000_000.0;

#[derive(Clone)]
pub struct Sensor {
    /// For a typical owner.
    pub records: f64,
    /// The deviations of the logarithm of an owner's use: in common with the other sensor, and not.
    use_spread: [f64; 2],
    rhythm: Rhythm,
    error_m: f64,
    /// How much the error differs from fix to fix, in its logarithm.
    error_spread: f64,
    /// The share of fixes that are anywhere, or of another time.
    wild_share: f64,
    /// Positions are moved to a lattice this wide, as to a tower or a town's centre.
    site_m: f64,
    /// Times are cut down to multiples of this.
    tick_s: f64,
    /// The deviation of each device's own clock.
    own_clock_s: f64,
    /// The part of an owner's time in which it makes records.
    window: [f64; 2],
    /// Whether each id has a window of its own, of that length.
    is_brief: bool,
    /// The share of its records that the owner also makes with the other sensor, as a cross-post.
    echo_share: f64,
}

#[derive(Clone, Copy)]
enum Rhythm {
    Random,
    Regular,
    /// In so many bursts.
    Bursts(f64),
    /// Only where the owner stops.
    Stops,
    /// Only where the owner was first.
    AtHome,
}

impl Sensor {
    pub fn draw_two(movement: &Movement, rng: &mut ChaCha8Rng) -> [Self; 2] {
        let source = Self::draw(movement, rng);
        let mut target =
            if rng.random_bool(0.2) { source.clone() } else { Self::draw(movement, rng) };
        target.use_spread[0] = source.use_spread[0];
        if rng.random_bool(0.3) {
            target.site_m = source.site_m;
        }
        let mut both = [source, target];
        if matches!(movement.kind, Kind::Timetable(_)) {
            for sensor in &mut both {
                let (records, use_spread) = (spread(rng, 8.0, 80.0), [0.2, 0.1]);
                let (rhythm, window) = (Rhythm::Regular, [0.0, 1.0]);
                *sensor = Self { records, use_spread, rhythm, window, tick_s: 0.0, ..*sensor };
            }
        } else if rng.random_bool(0.12) {
            (both[0].window, both[1].window) = ([0.0, 0.48], [0.52, 1.0]);
            both.iter_mut().for_each(|sensor| (sensor.is_brief, sensor.echo_share) = (false, 0.0));
        }
        both
    }

    /// Two sites on which people post now and then, and which may know only the town.
    pub fn draw_check_ins(movement: &Movement, rng: &mut ChaCha8Rng) -> [Self; 2] {
        let site_m = movement.town_m * sometimes(rng, 0.75, 1.0, 4.0);
        [(); 2].map(|()| Self {
            records: spread(rng, 4.0, 30.0),
            use_spread: [0.4, rng.random_range(0.7..1.4)],
            error_m: 0.0,
            site_m,
            echo_share: sometimes(rng, 0.7, 0.03, 0.5),
            ..Self::draw(movement, rng)
        })
    }

    fn draw(&Movement { town_m, visit_s, .. }: &Movement, rng: &mut ChaCha8Rng) -> Self {
        let rhythm = match rng.random_range(0..20) {
            0..7 => Rhythm::Random,
            7..11 => Rhythm::Regular,
            11..15 => Rhythm::Bursts(spread(rng, 2.0, 40.0)),
            15..19 => Rhythm::Stops,
            _ => Rhythm::AtHome,
        };
        let is_brief = rng.random_bool(0.2);
        Self {
            records: spread(rng, 3.0, 150.0) * sometimes(rng, 0.25, 2.0, 15.0).max(1.0),
            use_spread: [rng.random_range(0.0..0.9), sometimes(rng, 0.65, 0.2, 1.3)],
            rhythm,
            error_m: (town_m * sometimes(rng, 0.8, 0.0003, 0.15)).min(3000.0),
            error_spread: sometimes(rng, 0.6, 0.3, 1.3),
            wild_share: sometimes(rng, 0.4, 0.003, 0.15),
            site_m: town_m
                * sometimes(rng, 0.4, 0.01, 0.2)
                * sometimes(rng, 0.3, 3.0, 30.0).max(1.0),
            tick_s: visit_s * sometimes(rng, 0.12, 0.1, 10.0),
            own_clock_s: visit_s * sometimes(rng, 0.12, 0.03, 0.7),
            window: [0.0, if is_brief { rng.random_range(0.25..0.8) } else { 1.0 }],
            is_brief,
            echo_share: sometimes(rng, 0.15, 0.03, 0.5),
        }
    }

    pub fn see_both(
        sensors: &[Self; 2],
        ways: &[Way; 2],
        rng: &mut ChaCha8Rng,
    ) -> [Vec<Record>; 2] {
        let keenness = normal(rng, sensors[0].use_spread[0]);
        let mut seconds = [0, 1].map(|side| sensors[side].seconds(&ways[side], keenness, rng));
        // Some owners always post twice, and most never do.
        let echo_share = if rng.random_bool(0.4) { sensors[0].echo_share } else { 0.0 };
        let echoes = Vec::from_iter(
            seconds[0].iter().filter(|_| rng.random_bool(echo_share)).map(|s| s + 20.0),
        );
        seconds[1].extend(echoes);
        [0, 1].map(|side| {
            let late_s = normal(rng, sensors[side].own_clock_s);
            let record = |&second: &f64| sensors[side].record(&ways[side], second, late_s, rng);
            seconds[side].iter().map(record).collect()
        })
    }

    fn seconds(&self, way: &Way, keenness: f64, rng: &mut ChaCha8Rng) -> Vec<f64> {
        let expected = self.records * (keenness + normal(rng, self.use_spread[1])).exp();
        let count =
            (expected + normal(rng, expected.sqrt())).clamp(1.0, 8.0 * self.records) as usize;
        let (start_s, life_s) = (way.0[0].0, way.last().0 - way.0[0].0);
        let [from, to] = self.window;
        let from = from + f64::from(self.is_brief) * rng.random::<f64>() * (1.0 - to);
        let at = |share: f64| start_s + life_s * (from + share * (to - self.window[0]));
        let (phase, bursts): (f64, [f64; 40]) =
            (rng.random(), std::array::from_fn(|_| rng.random()));
        let second = |n: usize| match self.rhythm {
            Rhythm::Random => Some(at(rng.random())),
            Rhythm::Regular => Some(at((n as f64 + phase) / count as f64)),
            Rhythm::Bursts(bursts_each) => {
                let burst = bursts[(rng.random::<f64>() * bursts_each) as usize];
                Some(at(0.99 * burst + 0.01 * rng.random::<f64>()))
            }
            Rhythm::Stops | Rhythm::AtHome => (0..10).map(|_| at(rng.random())).find(|&second| {
                let place = way.place_at(second);
                match self.rhythm {
                    Rhythm::AtHome => place == way.0[0].1,
                    _ => place == way.place_at(second + 1.0),
                }
            }),
        };
        (0..count).filter_map(second).collect()
    }

    fn record(&self, way: &Way, second: f64, late_s: f64, rng: &mut ChaCha8Rng) -> Record {
        let error_m = self.error_m * normal(rng, self.error_spread).exp();
        let mut place = match (rng.random_bool(self.wild_share), rng.random_bool(0.5)) {
            (true, true) => way.0[rng.random_range(0..way.0.len())].1,
            (true, false) => near(way.place_at(second), 30.0 * (error_m + self.site_m), rng),
            _ => near(way.place_at(second), error_m, rng),
        };
        if self.site_m > 0.0 {
            place = place.map(|axis| (axis / self.site_m).round() * self.site_m);
        }
        let second = second + late_s;
        let second =
            if self.tick_s > 0.0 { second - second.rem_euclid(self.tick_s) } else { second };
        Record::new(
            time_at(second),
            position_near(CENTRE, place.map(|m| m.clamp(-FARTHEST_M, FARTHEST_M))),
        )
    }
}
