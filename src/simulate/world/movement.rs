//! How a world's owners move. Places are in metres east and north of its centre.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;

use super::{sometimes, spread};
use crate::simulate::commuter::{DAY_S, HOUR_S};
use crate::simulate::normal;
use crate::simulate::way::Way;

type Place = [f64; 2];

pub struct Movement {
    /// The size of a town, against which a sensor's errors are drawn.
    pub town_m: f64,
    /// How long a stay and the journey to it take.
    pub visit_s: f64,
    pub kind: Kind,
}

pub enum Kind {
    Visits(Visits),
    Timetable(Timetable),
}

/// Owners leave home for places that others visit too. With other numbers they are taxis, students
/// on a campus, seals at their haul-outs, boats in a harbour, or people who check in across a
/// country.
pub struct Visits {
    period_s: f64,
    towns: Vec<Vec<Place>>,
    town_choice: WeightedIndex<f64>,
    place_choice: WeightedIndex<f64>,
    /// How far an owner's own spot is from a place's centre, as a mooring is from the pier's.
    spot_m: f64,
    /// The share of owners whose home is a place of all, such as a depot or a hall of residence.
    shared_home_share: f64,
    /// The share who never leave it.
    parked_share: f64,
    /// The chances that the next visit is to home, to a favourite, and to another town.
    homing: f64,
    loyalty: f64,
    travelling: f64,
    /// The share of the time that is spent on the move.
    moving_share: f64,
    /// How long an id is in use, as a share of the period.
    lifetime: f64,
    /// Whether everyone is at home by night.
    sleeps: bool,
    /// The share who lead another life on each service, as after moving house.
    moved_share: f64,
}

/// Vehicles follow each other along a few routes. The target sees the plan, or another sensor sees
/// the same vehicle.
pub struct Timetable {
    routes: Vec<Vec<Place>>,
    headway_s: f64,
    late_s: f64,
}

impl Movement {
    pub fn draw(owners: usize, rng: &mut ChaCha8Rng) -> Self {
        let town_m = spread(rng, 500.0, 40_000.0);
        if rng.random_bool(0.15) {
            let visit_s = spread(rng, 200.0, 900.0);
            let count = (owners / rng.random_range(8..60)).max(2);
            let route = |_| {
                let (mut at, heading) =
                    (near([0.0; 2], 0.2 * town_m, rng), near([0.0; 2], 0.2 * town_m, rng));
                let corner = |_| {
                    at = near([at[0] + heading[0], at[1] + heading[1]], 0.15 * town_m, rng);
                    at
                };
                Vec::from_iter((0..6).map(corner))
            };
            let routes = (0..count).map(route).collect();
            let headway_s = [600.0, 900.0, 1200.0, 1800.0][rng.random_range(0..4)];
            let late_s = headway_s * sometimes(rng, 0.85, 0.04, 0.3);
            return Self {
                town_m,
                visit_s,
                kind: Kind::Timetable(Timetable { routes, headway_s, late_s }),
            };
        }
        let towns = sometimes(rng, 0.35, 2.0, 150.0).max(1.0);
        Self::of_visits(town_m, towns, 0.0, rng)
    }

    /// People all over a continent, who now and then go to another town.
    pub fn of_travellers(rng: &mut ChaCha8Rng) -> Self {
        let (towns, moved_share) = (spread(rng, 100.0, 2000.0), rng.random_range(0.05..0.4));
        Self::of_visits(spread(rng, 5000.0, 20_000.0), towns, moved_share, rng)
    }

    fn of_visits(town_m: f64, towns: f64, moved_share: f64, rng: &mut ChaCha8Rng) -> Self {
        let visit_s = spread(rng, 1200.0, 3.0 * DAY_S);
        let places = spread(rng, 3.0, 600.0).min(50_000.0 / towns);
        let country_m = (town_m * towns.sqrt() * spread(rng, 3.0, 15.0)).min(900_000.0);
        let town = |_| {
            let centre = near([0.0; 2], country_m, rng);
            Vec::from_iter(
                (0..places as usize).map(|_| near(centre, town_m * rng.random::<f64>(), rng)),
            )
        };
        let visits = Visits {
            towns: (0..towns as usize).map(town).collect(),
            period_s: visit_s * spread(rng, 2.0, 300.0),
            town_choice: zipf(towns as usize, rng.random_range(0.5..1.5)),
            place_choice: zipf(places as usize, rng.random_range(0.0..1.4)),
            spot_m: town_m * sometimes(rng, 0.7, 0.002, 0.1),
            shared_home_share: rng.random_range(-0.5..1.5f64).clamp(0.0, 1.0),
            parked_share: sometimes(rng, 0.35, 0.05, 0.85),
            homing: rng.random_range(0.02..0.7),
            loyalty: rng.random_range(0.0..0.95),
            travelling: spread(rng, 0.01, 0.3),
            moving_share: spread(rng, 0.01, 0.9),
            lifetime: if rng.random_bool(0.3) { spread(rng, 0.08, 0.7) } else { 1.0 },
            sleeps: visit_s < 6.0 * HOUR_S && rng.random_bool(0.6),
            moved_share,
        };
        Self { town_m, visit_s, kind: Kind::Visits(visits) }
    }

    pub fn allows_companions(&self) -> bool {
        matches!(&self.kind, Kind::Visits(visits) if visits.lifetime == 1.0)
    }

    /// An owner's way as the source would see it, and as the target would.
    pub fn ways(&self, owner: usize, rng: &mut ChaCha8Rng) -> [Way; 2] {
        match &self.kind {
            Kind::Visits(visits) => {
                let way = visits.way(self, rng);
                [
                    if rng.random_bool(visits.moved_share) {
                        visits.way(self, rng)
                    } else {
                        way.clone()
                    },
                    way,
                ]
            }
            Kind::Timetable(timetable) => timetable.ways(owner, self.visit_s, rng),
        }
    }
}

impl Visits {
    fn way(&self, Movement { town_m, visit_s, .. }: &Movement, rng: &mut ChaCha8Rng) -> Way {
        let own_town = rng.sample(&self.town_choice);
        let anywhere = |rng: &mut ChaCha8Rng, travelling: f64| {
            let town =
                if rng.random_bool(travelling) { rng.sample(&self.town_choice) } else { own_town };
            near(self.towns[town][rng.sample(&self.place_choice)], self.spot_m, rng)
        };
        let apart_m = if rng.random_bool(self.shared_home_share) { 0.0 } else { 0.5 * town_m };
        let home = near(anywhere(rng, 0.0), apart_m, rng);
        let favourites = [(); 5].map(|()| anywhere(rng, self.travelling));
        let homing = if rng.random_bool(self.parked_share) { 1.0 } else { self.homing };

        let life_s = self.period_s * self.lifetime;
        let start_s = rng.random::<f64>() * (self.period_s - life_s);
        // The first visit only puts the owner somewhere on their rounds.
        let (mut way, mut now_s) = (Way(vec![(start_s - visit_s, home)]), start_s - visit_s);
        while now_s < start_s + life_s {
            let is_night = self.sleeps && now_s.rem_euclid(DAY_S) > 16.0 * HOUR_S;
            let to = match rng.random::<[f64; 3]>() {
                [lot, ..] if is_night || lot < homing => home,
                [_, lot, which] if lot < self.loyalty => favourites[(5.0 * which * which) as usize],
                _ => anywhere(rng, self.travelling),
            };
            let from = way.last().1;
            let towns_apart = (from[0] - to[0]).hypot(from[1] - to[1]) / town_m;
            let journey_s = 1.0 + visit_s * self.moving_share * towns_apart.powf(0.7);
            let stay_s = visit_s * (1.0 - self.moving_share) * normal(rng, 0.8).exp();
            // Round a corner, as on roads.
            let legs =
                [(0.5 * journey_s, [to[0], from[1]]), (journey_s, to), (journey_s + stay_s, to)];
            way.0.extend(legs.map(|(after_s, place)| (now_s + after_s, place)));
            now_s = way.last().0;
        }
        let ends = [start_s, start_s + life_s].map(|second| (second, way.place_at(second)));
        way.0.retain(|&(second, _)| ends[0].0 < second && second < ends[1].0);
        Way([&ends[..1], &way.0, &ends[1..]].concat())
    }
}

impl Timetable {
    fn ways(&self, owner: usize, leg_s: f64, rng: &mut ChaCha8Rng) -> [Way; 2] {
        let (line, run) = (owner % (2 * self.routes.len()), owner / (2 * self.routes.len()));
        let mut route = self.routes[line / 2].clone();
        if line % 2 == 1 {
            route.reverse();
        }
        // Timetables nearly repeat, but not quite.
        let leaves_s =
            (run as f64 + (0.37 * line as f64).fract() + normal(rng, 0.05)) * self.headway_s;
        let plan =
            Way((0..).zip(route).map(|(n, at)| (leaves_s + f64::from(n) * leg_s, at)).collect());
        let mut late_s = self.late_s * (normal(rng, 0.9).exp() - 0.7);
        let late = plan.0.iter().map(|&(second, at)| {
            late_s += normal(rng, 0.3 * self.late_s).max(-0.8 * leg_s);
            (second + late_s, at)
        });
        let mut run = Way(late.collect());
        // It waits at the first stop, and is seen there.
        run.0.insert(0, (run.0[0].0 - 1.0 - self.late_s * spread(rng, 0.3, 5.0), run.0[0].1));
        [run, plan]
    }
}

pub fn near(place: Place, deviation_m: f64, rng: &mut ChaCha8Rng) -> Place {
    place.map(|axis| axis + normal(rng, deviation_m))
}

/// The n-th is chosen in proportion to n to the minus `exponent`.
fn zipf(count: usize, exponent: f64) -> WeightedIndex<f64> {
    WeightedIndex::new((1..=count).map(|n| (n as f64).powf(-exponent)))
        .expect("there is at least one")
}
