//! When and where some records are.

use crate::trajectory::Record;

pub(super) const FULL_CIRCLE_E7: i64 = 3_600_000_000;

/// The least and the greatest of each. Angles are in 1e-7 degrees.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    pub times_ms: [i64; 2],
    pub lats: [i64; 2],
    pub lons: [i64; 2],
    /// Counted east from 0 to 360, which bounds data around the antimeridian tightly.
    pub lons_360: [i64; 2],
}

impl Extent {
    /// `None` without records.
    pub fn of(records: &[Record]) -> Option<Self> {
        let of_one = |record: &Record| {
            let (lon, lat) = (i64::from(record.position.e7().0), i64::from(record.position.e7().1));
            let lon_360 = if lon < 0 { lon + FULL_CIRCLE_E7 } else { lon };
            let times_ms = [record.time.unix_ms(); 2];
            Self { times_ms, lats: [lat; 2], lons: [lon; 2], lons_360: [lon_360; 2] }
        };
        records.iter().map(of_one).reduce(Self::union)
    }

    /// Of the records of both.
    pub fn joined(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.into_iter().chain(other).reduce(Self::union)
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        let both = |a: [i64; 2], b: [i64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        Self {
            times_ms: both(self.times_ms, other.times_ms),
            lats: both(self.lats, other.lats),
            lons: both(self.lons, other.lons),
            lons_360: both(self.lons_360, other.lons_360),
        }
    }

    /// South, north, west and east, and then west and east counted to 360.
    pub fn degrees(self) -> [f64; 6] {
        let angles = [self.lats, self.lons, self.lons_360];
        std::array::from_fn(|n| angles.as_flattened()[n] as f64 / 1e7)
    }
}
