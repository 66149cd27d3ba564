//! Ways to blur a dataset before sharing it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::methods::InvalidSetting;
use crate::methods::settings::within;
use crate::trajectory::{EARTH_RADIUS_M, Position, Record, Time, Trajectory};

/// One way to release a dataset. With nothing set, it is released as it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Coarsening {
    /// Each time becomes the middle of a step this long.
    #[schema(minimum = 1, maximum = 31_622_400, example = 3600)]
    pub time_step_s: Option<u32>,
    /// Each position becomes the centre of a square this wide.
    #[schema(minimum = 1, maximum = 1_000_000, example = 1000)]
    pub cell_m: Option<u32>,
    /// Every owner gets a new id this often, counted from midnight UTC on 1 January 1970.
    #[schema(minimum = 600, maximum = 31_622_400, example = 86_400)]
    pub id_lifetime_s: Option<u32>,
}

impl Coarsening {
    pub(super) fn validate(&self) -> Result<(), InvalidSetting> {
        within("time_step_s", self.time_step_s, 1.0, 31_622_400.0)?;
        within("cell_m", self.cell_m, 1.0, 1e6)?;
        within("id_lifetime_s", self.id_lifetime_s, 600.0, 31_622_400.0)
    }

    pub(super) fn blur(&self, record: &Record) -> Record {
        let time = self.time_step_s.map_or(record.time, |step_s| {
            let step_ms = i64::from(step_s) * 1000;
            Time::MIN.plus_ms(record.time.unix_ms() / step_ms * step_ms + step_ms / 2)
        });
        let Some(cell_m) = self.cell_m.map(f64::from) else {
            let mut blurred = *record;
            blurred.time = time;
            return blurred;
        };
        let centre = |degrees: f64, step: f64| ((degrees / step).floor() + 0.5) * step;
        let step = (cell_m / EARTH_RADIUS_M).to_degrees();
        let lat = centre(record.position.lat(), step).clamp(-90.0, 90.0);
        let lon = centre(record.position.lon(), step / lat.to_radians().cos()).clamp(-180.0, 180.0);
        let radius_m = f64::from(record.accuracy_m().unwrap_or(0.0)).max(cell_m / 2f64.sqrt());
        Position::new(lon, lat)
            .and_then(|position| Record::new(time, position).with_accuracy_m(radius_m))
            .expect("the centre is clamped, and a validated cell is no wider than a radius may be")
    }

    /// What is released of one owner's records, which are in time order: a trajectory for each
    /// lifetime of an id. [`owner_of`] reads the owner back from its id.
    pub(super) fn release(&self, owner: usize, records: &[Record]) -> Vec<Trajectory> {
        let period = |record: &Record| {
            self.id_lifetime_s.map_or(0, |s| record.time.unix_ms() / (i64::from(s) * 1000))
        };
        let release = |records: &[Record]| {
            let blurred = records.iter().map(|record| self.blur(record)).collect();
            Trajectory::new(format!("{owner}/{}", period(&records[0])), blurred)
        };
        records.chunk_by(|a, b| period(a) == period(b)).map(release).collect()
    }
}

pub(super) fn owner_of(released_id: &str) -> Option<usize> {
    released_id.split_once('/')?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(second: i64, lon: f64, lat: f64) -> Record {
        Record::new(Time::MIN.plus_ms(second * 1000), Position::new(lon, lat).unwrap())
    }

    #[test]
    fn blurring_moves_a_record_no_farther_than_half_a_step() {
        let coarsening =
            Coarsening { time_step_s: Some(600), cell_m: Some(1000), id_lifetime_s: None };
        for (lon, lat) in [(103.85, 1.29), (18.95, 69.65), (-180.0, -45.0), (12.0, 90.0)] {
            let (exact, blurred) = (record(601, lon, lat), coarsening.blur(&record(601, lon, lat)));
            assert_eq!(blurred.time.unix_ms(), 900_000);
            assert!(exact.position.distance_m(blurred.position) <= 708.0, "{lon}, {lat}");
            assert_eq!(coarsening.blur(&blurred), blurred);
        }
    }

    #[test]
    fn each_lifetime_gets_its_own_id() {
        let daily = Coarsening { id_lifetime_s: Some(86_400), ..Coarsening::default() };
        let released =
            daily.release(7, &[0, 86_399, 86_400].map(|second| record(second, 1.0, 2.0)));
        assert_eq!(released.iter().map(|t| t.records().len()).collect::<Vec<_>>(), [2, 1]);
        assert!(released.iter().all(|trajectory| owner_of(trajectory.id()) == Some(7)));
    }
}
