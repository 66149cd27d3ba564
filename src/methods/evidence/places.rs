//! Shared places: the only evidence when the datasets share no time.
//!
//! Around each of the query's visits lie nested circles, each twice as wide as the last. Of a
//! person's visits within one circle, what share falls in the next smaller? Without the candidate,
//! the forecast comes from the population and the query's other visits; with it, the candidate's
//! visits count too. The evidence is the log ratio of the two forecasts. This is a Pólya tree whose
//! cells are centred on the visit, so no border of a grid separates two neighbours.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};

use super::density::{Density, LEVELS};
use crate::index::grid;
use crate::index::segments::Point;
use crate::trajectory::Position;

/// How many visits the population's forecast is worth: from creatures of habit to rovers. The mix
/// learns which suits each level.
pub(super) const OPENNESSES: [f32; 3] = [1.5, 8.0, 48.0];
/// Records this close in place and time are one visit.
const VISIT_M: f32 = 100.0;
const VISIT_S: u32 = 6 * 3600;
/// Longer trajectories are thinned evenly, which bounds the cost of a pair.
const MOST_VISITS: usize = 320;
const LANES: usize = 16;

type Lanes = [f32; LANES];
pub(super) type PlaceEvidence = [[f32; LEVELS]; OPENNESSES.len()];

/// The places of the records that begin a visit.
fn visits(points: &[Point]) -> Vec<usize> {
    let mut visits: Vec<usize> = (0..points.len()).collect();
    visits.dedup_by(|later, first| {
        let (later, first) = (&points[*later], &points[*first]);
        later.second - first.second < VISIT_S && later.squared_distance(first) < VISIT_M * VISIT_M
    });
    let kept = visits.len().min(MOST_VISITS);
    (0..kept).map(|n| visits[n * visits.len() / kept]).collect()
}

/// A query's visits, sixteen at a time.
#[derive(Default)]
pub(super) struct Places(Vec<Group>);

#[derive(Default)]
struct Group {
    axes: [Lanes; 3],
    /// 1 for a visit and 0 for padding.
    present: Lanes,
    population_shares: [Lanes; LEVELS],
    /// Half the query's other visits within each circle and in all, as on average half come first.
    own: [Lanes; LEVELS + 1],
}

impl Places {
    pub fn new(points: &[Point], positions: &[Position], density: &Density) -> Self {
        let visits = visits(points);
        let spots: Vec<[f32; 3]> = visits.iter().map(|&n| points[n].at).collect();
        let group = |visits: &[usize]| {
            let mut group = Group::default();
            for lane in 0..LANES {
                let n = visits[lane.min(visits.len() - 1)];
                (0..3).for_each(|axis| group.axes[axis][lane] = points[n].at[axis]);
                group.present[lane] = f32::from(lane < visits.len());
                let shares = if lane < visits.len() {
                    density.shares_around(positions[n])
                } else {
                    [1.0; LEVELS]
                };
                (0..LEVELS).for_each(|level| group.population_shares[level][lane] = shares[level]);
            }
            group.own = dispatch!(Level::new(), simd => group.count(simd, &spots).map(|all| ((all - 1.0) * 0.5).to_array()));
            group
        };
        Self(visits.chunks(LANES).map(group).collect())
    }

    pub fn compare(&self, candidate: &[Point]) -> PlaceEvidence {
        self.compare_at(Level::new(), candidate)
    }

    fn compare_at(&self, level: Level, candidate: &[Point]) -> PlaceEvidence {
        if self.0.is_empty() {
            return PlaceEvidence::default();
        }
        let spots: Vec<[f32; 3]> = visits(candidate).into_iter().map(|n| candidate[n].at).collect();
        dispatch!(level, simd => self.evidence(simd, &spots))
    }

    #[inline(always)]
    fn evidence<S: Simd>(&self, simd: S, spots: &[[f32; 3]]) -> PlaceEvidence {
        let mut sums = [[f32x16::splat(simd, 0.0); LEVELS]; OPENNESSES.len()];
        for group in &self.0 {
            let counts = group.count(simd, spots);
            let present = f32x16::load_array(simd, group.present);
            for level in 0..LEVELS {
                let share = f32x16::load_array(simd, group.population_shares[level]);
                let own_inside = f32x16::load_array(simd, group.own[level]);
                let own_outside = f32x16::load_array(simd, group.own[level + 1]);
                for (sums, openness) in sums.iter_mut().zip(OPENNESSES) {
                    let (inside, outside) = (share * openness + own_inside, own_outside + openness);
                    let ratio = (inside + counts[level]) * outside
                        / (inside * (outside + counts[level + 1]));
                    sums[level] += ln(ratio) * present;
                }
            }
        }
        // Adding lane by lane gives the same sum at every vector width.
        sums.map(|sums| sums.map(|sum| sum.to_array().iter().sum()))
    }
}

impl Group {
    /// How many spots lie in each circle, and how many there are in all.
    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, spots: &[[f32; 3]]) -> [f32x16<S>; LEVELS + 1] {
        let (x, y, z) = (self.axes[0], self.axes[1], self.axes[2]);
        let (x, y, z) =
            (f32x16::load_array(simd, x), f32x16::load_array(simd, y), f32x16::load_array(simd, z));
        let mut counts = [f32x16::splat(simd, 0.0); LEVELS + 1];
        for spot in spots {
            let (dx, dy, dz) = (x - spot[0], y - spot[1], z - spot[2]);
            let squared = dx * dx + dy * dy + dz * dz;
            for (level, count) in counts[..LEVELS].iter_mut().enumerate() {
                *count = squared.simd_lt(squared_radius(level)).select(*count + 1.0, *count);
            }
        }
        counts[LEVELS] = f32x16::splat(simd, spots.len() as f32);
        counts
    }
}

/// Of the circle that is as large as a cell of the level.
#[inline(always)]
fn squared_radius(level: usize) -> f32 {
    let side = grid::side_m(level);
    (side * side / std::f64::consts::PI) as f32
}

/// The natural logarithm to 0.001: the float's exponent, and a cubic in its mantissa.
#[inline(always)]
fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: u32x16<S> = x.to_bits();
    let exponent: f32x16<S> = (bits >> 23).cast_signed().to_float();
    let t = f32x16::from_bits(bits & 0x7f_ffff | 0x3f80_0000) - 1.0;
    (exponent - 127.0 + t * ((t * 0.156_386 - 0.577_251) * t + 1.420_865)) * std::f32::consts::LN_2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Index;
    use crate::index::segments::points;
    use crate::simulate::{CitySettings, city};

    #[test]
    fn the_vector_path_equals_the_formula_at_every_width() {
        let pair = city(&CitySettings { people: 80, ..CitySettings::default() });
        let index = Index::from_iter(&pair.target);
        let tracks: Vec<_> = index.tracks().collect();
        let density = Density::count(&tracks);
        for pair in tracks.windows(2).take(10) {
            let (query, candidate) = (points(pair[0], 0), points(pair[1], 0));
            let places = Places::new(&query, pair[0].positions(), &density);
            let found = places.compare(&candidate);
            assert_eq!(found, places.compare_at(Level::baseline(), &candidate));

            let within = |n: usize, others: &[Point], level: usize| {
                let inside =
                    |&m: &usize| query[n].squared_distance(&others[m]) < squared_radius(level);
                visits(others).iter().filter(|m| level == LEVELS || inside(m)).count() as f32
            };
            for (found, openness) in found.iter().zip(OPENNESSES) {
                for (level, found) in found.iter().enumerate() {
                    let log_ratio = |n: usize| {
                        let share = density.shares_around(pair[0].positions()[n])[level];
                        let own = |level| (within(n, &query, level) - 1.0) / 2.0;
                        let (inside, all) =
                            (openness * share + own(level), openness + own(level + 1));
                        let with = (inside + within(n, &candidate, level))
                            / (all + within(n, &candidate, level + 1));
                        (with / (inside / all)).ln()
                    };
                    let expected: f32 = visits(&query).into_iter().map(log_ratio).sum();
                    assert!((found - expected).abs() < 0.001 * query.len() as f32);
                }
            }
        }
    }
}
