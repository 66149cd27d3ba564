//! Records in the form that scoring wants: whole seconds and Cartesian metres.

use crate::index::Track;
use crate::trajectory::{EARTH_RADIUS_M, Position, Time};

/// Added to Unix seconds, so that no clock offset takes an early time below zero.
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

    pub fn second_of(time: Time) -> u32 {
        (time.unix_ms() / 1000 + EPOCH_MARGIN_S) as u32
    }

    #[must_use]
    pub fn shifted(self, seconds: i32) -> Self {
        Self { second: self.second.wrapping_add_signed(seconds), ..self }
    }

    #[inline(always)]
    pub fn squared_distance(&self, other: &Self) -> f32 {
        let [x, y, z] = [0, 1, 2].map(|axis| self.at[axis] - other.at[axis]);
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
#[inline]
fn cartesian_m(position: Position) -> [f32; 3] {
    // Taylor series, which converge quickly for half of an angle.
    let sin_cos = |degrees: f64| {
        let half = degrees.to_radians() / 2.0;
        let term = |sum: f64, n: u8| 1.0 - sum * half * half * (1.0 / f64::from(n * (n + 1)));
        let sin = half * [14, 12, 10, 8, 6, 4, 2].into_iter().fold(1.0, term);
        let cos = [13, 11, 9, 7, 5, 3, 1].into_iter().fold(1.0, term);
        (2.0 * sin * cos, cos * cos - sin * sin)
    };
    let ((sin_lon, cos_lon), (sin_lat, cos_lat)) =
        (sin_cos(position.lon()), sin_cos(position.lat()));
    [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat].map(|axis| (axis * EARTH_RADIUS_M) as f32)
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

/// A track's records, with `offset_s` added to their times.
pub(crate) fn points(track: Track, offset_s: i32) -> Vec<Point> {
    points_at(track, offset_s, 0..track.record_count())
}

/// As [`points`], for the records at some places of the track.
pub(crate) fn points_at(
    track: Track,
    offset_s: i32,
    places: impl Iterator<Item = usize>,
) -> Vec<Point> {
    let (times, positions, accuracies) = (track.times(), track.positions(), track.accuracies_m());
    let point = |n: usize| Point::new(times[n], positions[n], accuracies.get(n).copied());
    places.map(|n| point(n).shifted(offset_s)).collect()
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
