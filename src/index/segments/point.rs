//! Records in the form that scoring wants: whole seconds and Cartesian metres.

use fearless_simd::{Level, dispatch};

use crate::index::Track;
use crate::trajectory::{EARTH_RADIUS_M, Position, Record, Time};

/// Added to Unix seconds, so that no time is zero.
const EPOCH_MARGIN_S: i64 = 1 << 24;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Point {
    /// Never 0 or `u32::MAX`, which the timeline keeps for "no such record".
    pub second: u32,
    /// Metres from the centre of the Earth, good to half a metre.
    pub at: [f32; 3],
    /// The accuracy radius, or 0.
    pub radius_m: f32,
}

impl Point {
    #[inline]
    pub fn new(time: Time, position: Position, accuracy_m: Option<f32>) -> Self {
        Self {
            second: Self::second_of(time),
            at: cartesian_m(position),
            // `max` turns the index's NaN for "not given" into 0.
            radius_m: accuracy_m.unwrap_or(0.0).max(0.0),
        }
    }

    pub fn of(record: &Record) -> Self {
        Self::new(record.time, record.position, record.accuracy_m())
    }

    pub fn second_of(time: Time) -> u32 {
        (time.unix_ms() / 1000 + EPOCH_MARGIN_S) as u32
    }

    pub fn time(&self) -> Time {
        Time::MIN.plus_ms((i64::from(self.second) - EPOCH_MARGIN_S) * 1000)
    }

    /// So much later, and so many metres east and north.
    pub fn moved(&self, seconds: i32, [east_m, north_m]: [f32; 2]) -> Self {
        let [x, y, z] = self.at.map(|axis| axis / EARTH_RADIUS_M as f32);
        let from_axis = (x * x + y * y).sqrt().max(f32::EPSILON);
        let (east, north) = (east_m / from_axis, north_m / from_axis);
        let by = [-y * east - z * x * north, x * east - z * y * north, from_axis * north_m];
        Self {
            second: self.second.saturating_add_signed(seconds),
            at: [0, 1, 2].map(|axis| self.at[axis] + by[axis]),
            radius_m: self.radius_m,
        }
    }

    /// Where one who goes evenly from here to a later point is at a second between them.
    #[inline(always)]
    pub fn towards(&self, end: &Self, second: u32) -> Self {
        let along = (second - self.second) as f32 / (end.second - self.second) as f32;
        let between = |start: f32, end: f32| start + (end - start) * along;
        Self {
            second,
            at: [0, 1, 2].map(|axis| between(self.at[axis], end.at[axis])),
            radius_m: between(self.radius_m, end.radius_m),
        }
    }

    #[inline(always)]
    pub fn squared_distance(&self, other: &Self) -> f32 {
        let (x, y, z) =
            (self.at[0] - other.at[0], self.at[1] - other.at[1], self.at[2] - other.at[2]);
        x * x + y * y + z * z
    }

    #[inline(always)]
    pub fn segment_to(&self, other: &Self) -> Segment {
        Segment {
            gap_s: self.second.abs_diff(other.second),
            distance_m: self.squared_distance(other).sqrt(),
            slack_m: self.radius_m + other.radius_m,
        }
    }
}

/// [`Position::cartesian_m`] to a centimetre. The library's sine took a third of a pair's time.
#[inline(always)]
fn cartesian_m(position: Position) -> [f32; 3] {
    let ((sin_lon, cos_lon), (sin_lat, cos_lat)) =
        (sin_cos(position.lon()), sin_cos(position.lat()));
    let from_axis_m = cos_lat * EARTH_RADIUS_M;
    [
        (from_axis_m * cos_lon) as f32,
        (from_axis_m * sin_lon) as f32,
        (sin_lat * EARTH_RADIUS_M) as f32,
    ]
}

/// By Taylor series, which converge quickly for half of an angle.
#[inline(always)]
fn sin_cos(degrees: f64) -> (f64, f64) {
    let half = degrees.to_radians() / 2.0;
    let (mut sin, mut cos) = (1.0, 1.0);
    for n in [14.0, 12.0, 10.0, 8.0, 6.0, 4.0, 2.0] {
        sin = 1.0 - sin * (half * half * (1.0 / (n * (n + 1.0))));
        cos = 1.0 - cos * (half * half * (1.0 / (n * (n - 1.0))));
    }
    sin *= half;
    (2.0 * sin * cos, cos * cos - sin * sin)
}

/// What lies between two records.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Segment {
    pub gap_s: u32,
    /// The chord, which is within 0.1% of the great circle up to 1,000 km.
    pub distance_m: f32,
    /// The two accuracy radii together.
    pub slack_m: f32,
}

impl Segment {
    /// Whether one owner could have made both records (Wu et al., Definition 3).
    #[inline(always)]
    pub fn is_compatible(self, vmax_mps: f32) -> bool {
        self.distance_m - self.slack_m <= vmax_mps * self.gap_s as f32
    }
}

pub(crate) fn points(track: Track) -> Vec<Point> {
    let point = |&time| Point { second: Point::second_of(time), at: [0.0; 3], radius_m: 0.0 };
    let mut points = Vec::from_iter(track.times().iter().map(point));
    // A loop of its own, which runs in vector instructions.
    dispatch!(Level::new(), _simd => for (point, &position) in points.iter_mut().zip(track.positions()) {
        point.at = cartesian_m(position);
    });
    for (point, accuracy_m) in points.iter_mut().zip(track.accuracies_m()) {
        point.radius_m = accuracy_m.max(0.0);
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agrees_with_the_library_all_over_the_sphere() {
        let degrees = |most: i32| (-100..=100).map(move |n| f64::from(n * most) / 100.0);
        for (lon, lat) in degrees(180).flat_map(|lon| degrees(90).map(move |lat| (lon, lat))) {
            let position = Position::new(lon, lat).unwrap();
            for (quick, exact) in cartesian_m(position).into_iter().zip(position.cartesian_m()) {
                // A float of this size is rounded by up to a quarter of a metre.
                assert!((f64::from(quick) - exact).abs() < 0.26, "{position:?}");
            }
        }
    }
}
