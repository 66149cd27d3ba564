//! Where one person goes: to work, on errands and home again, by bus or otherwise.
//!
//! A bus line runs each way along every row and column of gates, to a timetable, so that people
//! who ride together are on one vehicle.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::grid::{Cell, Grid, Place};
use super::normal;
use super::way::Way;

pub(super) const HOUR_S: f64 = 3600.0;
pub(super) const DAY_S: f64 = 24.0 * HOUR_S;
const HEADWAY_S: f64 = 600.0;
const STOP_TO_STOP_S: f64 = 75.0;
const WALK_S: f64 = 240.0;
/// A bus comes round again after this many departures.
const BUSES_PER_LINE: i64 = 12;

/// A bus boarded, or left at the end of a journey.
pub(super) struct Tap {
    pub second: f64,
    pub gate: Cell,
    pub line: usize,
    pub bus: i64,
}

/// One person's true movements.
pub(super) struct Commuter {
    pub way: Way,
    pub taps: Vec<Tap>,
}

impl Commuter {
    pub fn new(gates: &Grid, days: u32, rng: &mut ChaCha8Rng) -> Self {
        let home = near([0.0; 2], 0.45, rng);
        let work = near([0.0; 2], 0.25, rng);
        let haunts = [near(home, 0.12, rng), near(work, 0.12, rng), near([0.0; 2], 0.35, rng)];
        let has_job = rng.random_bool(0.8);
        let usual_start_s = 8.0 * HOUR_S + normal(rng, 0.8 * HOUR_S);
        let bus_share = rng.random_range(0.2..0.95);

        let mut commuter = Self { way: Way(vec![(0.0, home)]), taps: Vec::new() };
        for day in 0..days {
            let works = has_job && day % 7 < 5 && rng.random_bool(0.9);
            let mut stays = Vec::new();
            if works {
                stays.push((work, 8.5 * HOUR_S + normal(rng, 0.6 * HOUR_S)));
            }
            if rng.random_bool(if works { 0.3 } else { 0.7 }) {
                let somewhere_new = near([0.0; 2], 0.4, rng);
                let errand = haunts.get(rng.random_range(0..4)).unwrap_or(&somewhere_new);
                stays.push((*errand, rng.random_range(0.4..2.5) * HOUR_S));
            }
            stays.push((home, 0.0));

            let start_s = match works {
                true => usual_start_s + normal(rng, 900.0),
                false => rng.random_range(9.0..17.0) * HOUR_S,
            };
            let mut leaves_s = f64::from(day) * DAY_S + start_s;
            for (place, stay_s) in stays {
                let by_bus = rng.random_bool(bus_share);
                leaves_s = commuter.travel(gates, leaves_s, place, by_bus) + stay_s;
            }
        }
        commuter
    }

    /// Returns the time of arrival.
    fn travel(&mut self, gates: &Grid, leaves_s: f64, to: Place, by_bus: bool) -> f64 {
        let (arrived_s, from) = self.way.last();
        let mut now_s = leaves_s.max(arrived_s);
        self.way.0.push((now_s, from));
        now_s += WALK_S;
        let (first, last) = (gates.cell_of(from), gates.cell_of(to));
        if by_bus && first != last {
            now_s = self.ride(gates, now_s, first, last);
        } else {
            now_s += STOP_TO_STOP_S
                * (first[0].abs_diff(last[0]) as f64).hypot(first[1].abs_diff(last[1]) as f64);
        }
        self.way.0.push((now_s + WALK_S, to));
        now_s + WALK_S
    }

    /// Along the row and then along the column, tapping on each bus and off the last.
    fn ride(&mut self, gates: &Grid, mut now_s: f64, mut gate: Cell, last: Cell) -> f64 {
        for axis in 0..2 {
            if gate[axis] == last[axis] {
                continue;
            }
            let outbound = gate[axis] < last[axis];
            let line = 2 * (axis * gates.side() + gate[1 - axis]) + usize::from(outbound);
            let stops_passed = if outbound { gate[axis] } else { gates.side() - gate[axis] };
            let first_bus_s = stops_passed as f64 * STOP_TO_STOP_S + (line * 137 % 600) as f64;
            let departure = ((now_s - first_bus_s) / HEADWAY_S).ceil();
            let bus = (departure as i64).rem_euclid(BUSES_PER_LINE);
            let boards_s = first_bus_s + departure * HEADWAY_S;
            let stop = gates.site(gate).place;
            self.way.0.extend([(now_s, stop), (boards_s, stop)]);
            self.taps.push(Tap { second: boards_s, gate, line, bus });

            now_s = boards_s + gate[axis].abs_diff(last[axis]) as f64 * STOP_TO_STOP_S;
            gate[axis] = last[axis];
            if gate == last {
                self.way.0.push((now_s, gates.site(gate).place));
                self.taps.push(Tap { second: now_s, gate, line, bus });
            }
        }
        now_s
    }
}

fn near(place: Place, spread: f64, rng: &mut ChaCha8Rng) -> Place {
    place.map(|axis| (axis + normal(rng, spread)).clamp(-1.0, 1.0))
}
