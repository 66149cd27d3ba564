//! Circles and polygons on the sphere.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::RangeInclusive;

use crate::trajectory::{EARTH_RADIUS_M, Position};

const E7_PER_RADIAN: f64 = 1e7 * 180.0 / PI;
const FULL_TURN_E7: i64 = 3_600_000_000;
const STRETCH_EDGES: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPolygon {
    #[error("a polygon needs at least three corners")]
    TooFewCorners,
    #[error("a polygon may not go round a pole; use a circle")]
    AroundPole,
}

/// A part of the Earth's surface.
#[derive(Debug, Clone)]
pub struct Area {
    bounds: Bounds,
    shape: Shape,
}

#[derive(Debug, Clone)]
enum Shape {
    Circles(Vec<Circle>),
    Polygon(Vec<Stretch>),
}

/// Some edges in a row. A position meets only the few stretches that reach its latitude.
#[derive(Debug, Clone)]
struct Stretch {
    lats: RangeInclusive<i64>,
    /// Longitude and latitude in 1e-7 degrees. Longitudes run on past the antimeridian.
    corners: Vec<(i64, i64)>,
}

#[derive(Debug, Clone)]
struct Circle {
    centre: Position,
    radius_m: f64,
}

impl Area {
    /// Everything within `radius_m` of any of the centres.
    pub fn circles(centres: &[Position], radius_m: f64) -> Self {
        let boxes = centres.iter().map(|&centre| Bounds::around(centre, radius_m));
        let circles = centres.iter().map(|&centre| Circle { centre, radius_m });
        Self {
            bounds: boxes.fold(Bounds::EMPTY, Bounds::union),
            shape: Shape::Circles(circles.collect()),
        }
    }

    /// Edges are straight in longitude and latitude, as in GeoJSON, and each goes the shorter way
    /// round. A position on an edge is inside.
    ///
    /// # Errors
    /// If there are fewer than three corners, or the edges circle a pole.
    pub fn polygon(corners: &[Position]) -> Result<Self, InvalidPolygon> {
        if corners.len() < 3 {
            return Err(InvalidPolygon::TooFewCorners);
        }
        let mut ring: Vec<(i64, i64)> = Vec::new();
        for corner in corners.iter().chain(corners.first()) {
            let (lon, lat) = (i64::from(corner.e7().0), i64::from(corner.e7().1));
            let before = ring.last().map_or(lon, |&(lon, _)| lon);
            let step =
                (lon - before + FULL_TURN_E7 / 2).rem_euclid(FULL_TURN_E7) - FULL_TURN_E7 / 2;
            ring.push((before + step, lat));
        }
        if ring.first() != ring.last() {
            return Err(InvalidPolygon::AroundPole);
        }
        let boxes = ring.iter().map(|&(lon, lat)| Bounds::new([lon, lon], [lat, lat]));
        let stretches = (0..corners.len()).step_by(STRETCH_EDGES).map(|first| {
            let corners = ring[first..ring.len().min(first + STRETCH_EDGES + 1)].to_vec();
            let lats = || corners.iter().map(|&(_, lat)| lat);
            Stretch {
                lats: lats().fold(i64::MAX, i64::min)..=lats().fold(i64::MIN, i64::max),
                corners,
            }
        });
        let shape = Shape::Polygon(stretches.collect());
        Ok(Self { bounds: boxes.fold(Bounds::EMPTY, Bounds::union), shape })
    }

    #[inline]
    pub fn contains(&self, position: Position) -> bool {
        self.bounds.contains(position) && self.shape.contains(position)
    }
}

impl Shape {
    fn contains(&self, position: Position) -> bool {
        match self {
            Self::Circles(circles) => {
                circles.iter().any(|circle| circle.centre.distance_m(position) <= circle.radius_m)
            }
            Self::Polygon(ring) => {
                let (lon, lat) = (i64::from(position.e7().0), i64::from(position.e7().1));
                [0, FULL_TURN_E7, -FULL_TURN_E7].iter().any(|turn| encloses(ring, lon + turn, lat))
            }
        }
    }
}

/// The even-odd rule, in whole numbers so that no rounding decides.
fn encloses(ring: &[Stretch], x: i64, y: i64) -> bool {
    let mut inside = false;
    let near = ring.iter().filter(|stretch| stretch.lats.contains(&y));
    for &[(x0, y0), (x1, y1)] in near.flat_map(|stretch| stretch.corners.array_windows()) {
        if y < y0.min(y1) || y > y0.max(y1) {
            continue;
        }
        let side =
            i128::from(x1 - x0) * i128::from(y - y0) - i128::from(x - x0) * i128::from(y1 - y0);
        if side == 0 && (x0.min(x1)..=x0.max(x1)).contains(&x) {
            return true;
        }
        inside ^= (y0 > y) != (y1 > y) && (side > 0) == (y1 > y0);
    }
    inside
}

/// A box in 1e-7 degrees that holds at least some area. One that would cross the antimeridian or a
/// pole takes in every longitude.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds {
    west: i32,
    east: i32,
    south: i32,
    north: i32,
}

impl Bounds {
    pub const EMPTY: Self =
        Self { west: i32::MAX, east: i32::MIN, south: i32::MAX, north: i32::MIN };
    pub const WORLD: Self =
        Self { west: i32::MIN, east: i32::MAX, south: i32::MIN, north: i32::MAX };

    fn new(lons: [i64; 2], lats: [i64; 2]) -> Self {
        let [south, north] = lats.map(|lat| lat.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        if lons.iter().any(|lon| lon.abs() >= FULL_TURN_E7 / 2) {
            return Self { south, north, ..Self::WORLD };
        }
        Self { west: lons[0] as i32, east: lons[1] as i32, south, north }
    }

    pub fn around(centre: Position, radius_m: f64) -> Self {
        let (angle, lat) = (radius_m / EARTH_RADIUS_M, centre.lat().to_radians());
        let reaches_pole = lat.abs() + angle >= FRAC_PI_2;
        let lon_angle =
            if reaches_pole { 2.0 * PI } else { (angle.sin() / lat.cos()).min(1.0).asin() };
        let spread = |middle: i32, angle: f64| {
            [-1, 1].map(|sign| i64::from(middle) + sign * ((angle * E7_PER_RADIAN) as i64 + 2))
        };
        Self::new(spread(centre.e7().0, lon_angle), spread(centre.e7().1, angle))
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            west: self.west.min(other.west),
            east: self.east.max(other.east),
            south: self.south.min(other.south),
            north: self.north.max(other.north),
        }
    }

    /// Without branches, since each test alone is as likely to pass as not.
    #[inline]
    pub fn contains(&self, position: Position) -> bool {
        let (lon, lat) = position.e7();
        (lon >= self.west) & (lon <= self.east) & (lat >= self.south) & (lat <= self.north)
    }
}
