//! The meetings of one subject with any other trajectory.

use std::ops::Range;

use foldhash::HashSet;

use super::area::Bounds;
use super::nearest::Points;
use super::{ContactRule, Meeting, rows_between};
use crate::index::{Cancelled, Progress, Track};
use crate::trajectory::{EARTH_RADIUS_M, Time};

/// Shared records further apart than this, or than the rule's time, are separate meetings.
const MEETING_GAP_MS: i64 = 15 * 60 * 1000;
/// Few enough for the table of slices to stay in the processor's cache.
const MOST_SLICES: i64 = 1 << 14;
const ROWS_BETWEEN_CHECKS: usize = 4096;

/// Another's record that may have been with the subject.
struct Sighting<'a> {
    value: Option<&'a str>,
    time: Time,
    point_m: [f64; 3],
}

/// The subject's records, with time cut into equal slices that each know where a contact must be.
pub(super) struct Timeline<'a> {
    subject: Track<'a>,
    rule: &'a ContactRule,
    window_ms: i64,
    /// The span in which another's record can count.
    span: [Time; 2],
    slice_shift: u32,
    slice_bounds: Vec<Bounds>,
    /// The subject's rows within reach of each slice.
    slice_rows: Vec<Range<usize>>,
    points_m: Vec<[f64; 3]>,
    values: Vec<&'a str>,
    /// Those that are not empty.
    known_values: HashSet<&'a str>,
    longest_chord_m: f64,
}

impl<'a> Timeline<'a> {
    pub fn new(subject: Track<'a>, rule: &'a ContactRule) -> Option<Self> {
        let (rows, window_ms) =
            (rows_between(subject, rule.start, rule.end), i64::from(rule.within_s) * 1000);
        let times = &subject.times()[rows.clone()];
        let span = [times.first()?.plus_ms(-window_ms), times.last()?.plus_ms(window_ms)];
        // A slice is at least half a window long, so that a record reaches only a few.
        let length_ms = ((span[1].unix_ms() - span[0].unix_ms()) / MOST_SLICES).max(window_ms / 2);
        let slice_shift = (length_ms as u64 + 1).next_power_of_two().trailing_zeros();
        let slice = |time: Time| ((time.unix_ms() - span[0].unix_ms()) >> slice_shift) as usize;

        let mut slice_bounds = vec![Bounds::EMPTY; slice(span[1]) + 1];
        let mut slice_rows = vec![rows.end..rows.start; slice_bounds.len()];
        for (row, time) in rows.zip(times) {
            let position = subject.positions()[row];
            let reach =
                rule.within_m.map_or(Bounds::WORLD, |metres| Bounds::around(position, metres));
            for n in slice(time.plus_ms(-window_ms))..=slice(time.plus_ms(window_ms)) {
                slice_bounds[n] = slice_bounds[n].union(reach);
                slice_rows[n] = slice_rows[n].start.min(row)..row + 1;
            }
        }
        let values = values(subject, rule);
        Some(Self {
            subject,
            rule,
            window_ms,
            span,
            slice_shift,
            slice_bounds,
            slice_rows,
            points_m: subject.positions().iter().map(|position| position.cartesian_m()).collect(),
            known_values: values.iter().copied().filter(|value| !value.is_empty()).collect(),
            values,
            longest_chord_m: rule.within_m.map_or(f64::INFINITY, chord_m),
        })
    }

    /// At how many of the subject's records `other` was present, and the meetings in time order.
    pub fn meetings(
        &self,
        other: Track,
        progress: Progress,
    ) -> Result<(usize, Vec<Meeting>), Cancelled> {
        let (mut shared_records, mut meetings) = (0, Vec::<Meeting>::new());
        let (sightings, rows) = self.sightings(other);
        let points = Points::new(sightings.iter().map(|sighting| sighting.point_m).collect());
        let gap_ms = self.window_ms.max(MEETING_GAP_MS);
        for row in rows.into_iter().flatten() {
            if row % ROWS_BETWEEN_CHECKS == 0 {
                progress(0.0)?;
            }
            let (time, value) = (self.subject.times()[row], self.values.get(row).copied());
            let [earliest, latest] =
                [-self.window_ms, self.window_ms].map(|ms| (value, time.plus_ms(ms)));
            let in_time = sightings.partition_point(|seen| (seen.value, seen.time) < earliest)
                ..sightings.partition_point(|seen| (seen.value, seen.time) <= latest);
            let going_on = (meetings.last_mut())
                .filter(|last| time <= last.end.plus_ms(gap_ms) && last.value.as_deref() == value);
            // Only a distance that rounds to less can change a meeting.
            let to_beat_m =
                going_on.as_ref().map_or(f64::INFINITY, |last| chord_m(last.closest_m - 0.5));
            let nearest =
                points.nearest_m(in_time, self.points_m[row], self.longest_chord_m, to_beat_m);
            let Some(closest_m) = nearest.map(|chord_m| arc_m(chord_m).round()) else { continue };
            shared_records += 1;
            if let Some(last) = going_on {
                (last.end, last.closest_m) = (time, last.closest_m.min(closest_m));
            } else {
                let (position, value) = (self.subject.positions()[row], value.map(str::to_owned));
                let (lon, lat) = (position.lon(), position.lat());
                meetings.push(Meeting { start: time, end: time, lon, lat, closest_m, value });
            }
        }
        Ok((shared_records, meetings))
    }

    /// The records of `other` that are not plainly too far, by value and then time, and the
    /// subject's rows that are near any of them in time, in order.
    fn sightings<'o>(&self, other: Track<'o>) -> (Vec<Sighting<'o>>, Vec<Range<usize>>) {
        let rows = rows_between(other, self.span[0], self.span[1]);
        let (times, positions) = (&other.times()[rows.clone()], &other.positions()[rows.clone()]);
        let other_values = std::cell::LazyCell::new(|| values(other, self.rule));
        let (mut sightings, mut own_rows) = (Vec::new(), Vec::<Range<usize>>::new());
        for (n, (&time, &position)) in times.iter().zip(positions).enumerate() {
            let slice = ((time.unix_ms() - self.span[0].unix_ms()) >> self.slice_shift) as usize;
            if !self.slice_bounds[slice].contains(position) {
                continue;
            }
            let reach = self.slice_rows[slice].clone();
            let own_times = &self.subject.times()[reach.clone()];
            let near = reach.start
                + own_times.partition_point(|&own| own < time.plus_ms(-self.window_ms))
                ..reach.start
                    + own_times.partition_point(|&own| own <= time.plus_ms(self.window_ms));
            let value = other_values.get(rows.start + n).copied();
            if near.is_empty() || value.is_some_and(|value| !self.known_values.contains(value)) {
                continue;
            }
            sightings.push(Sighting { value, time, point_m: position.cartesian_m() });
            match own_rows.last_mut() {
                Some(last) if near.start <= last.end => last.end = near.end,
                _ => own_rows.push(near),
            }
        }
        sightings.sort_by_key(|sighting| sighting.value);
        (sightings, own_rows)
    }
}

/// The rule's attribute for each record, or nothing if it has none.
fn values<'a>(track: Track<'a>, rule: &ContactRule) -> Vec<&'a str> {
    rule.attribute.iter().flat_map(|name| track.attribute_values(name)).collect()
}

fn chord_m(arc_m: f64) -> f64 {
    2.0 * EARTH_RADIUS_M * (arc_m / (2.0 * EARTH_RADIUS_M)).sin()
}

fn arc_m(chord_m: f64) -> f64 {
    2.0 * EARTH_RADIUS_M * (chord_m / (2.0 * EARTH_RADIUS_M)).min(1.0).asin()
}
