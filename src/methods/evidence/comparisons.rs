//! What the alignment of two trajectories offers to compare.

use std::collections::BTreeSet;

use crate::index::Track;
use crate::index::segments::{Mutual, Point, Segment, mutual_segments, points_at};

/// A position between two records is interpolated only if they are at most this far apart.
const LONGEST_INTERPOLATION_S: u32 = 600;

/// The records of one side of a pair.
pub(super) struct Path {
    pub points: Vec<Point>,
    /// Empty, or NaN where a record has none.
    pub altitudes_m: Vec<f32>,
}

impl Path {
    pub fn new(track: Track, offset_s: i32) -> Self {
        Self::part(track, offset_s, 0..track.record_count())
    }

    /// The records at some places of the track.
    pub fn part(track: Track, offset_s: i32, places: impl Iterator<Item = usize> + Clone) -> Self {
        let altitudes_m = track.altitudes_m();
        Self {
            points: points_at(track, offset_s, places.clone()),
            altitudes_m: places.map_while(|n| altitudes_m.get(n).copied()).collect(),
        }
    }

    /// The candidate's records on either side of each of the query's. They give the same
    /// [`comparisons`] as all of them, but for the candidate's places.
    pub fn around(candidate: Track, query: &Self) -> Self {
        let times = candidate.times();
        let neighbours = query.points.iter().flat_map(|point| {
            let next = times.partition_point(|&time| Point::second_of(time) < point.second);
            next.saturating_sub(1)..times.len().min(next + 1)
        });
        Self::part(candidate, 0, BTreeSet::from_iter(neighbours).iter().copied())
    }
}

/// A mutual segment, and the own segment that it cuts into.
pub(super) struct Comparison {
    pub mutual: Mutual,
    pub segment: Segment,
    /// From the mutual segment's earlier record to the next of its own trajectory.
    pub interrupted: Option<Segment>,
    pub same_instant: Option<SameInstant>,
}

/// A record against the other trajectory's position at that instant. Each segment's gap is the
/// time between the two records that the position is interpolated from.
#[derive(Clone, Copy)]
pub(super) struct SameInstant {
    pub apart: Segment,
    /// With the difference in altitude as its distance.
    pub above: Option<Segment>,
}

pub(super) fn comparisons<'a>(
    query: &'a Path,
    candidate: &'a Path,
) -> impl Iterator<Item = Comparison> + 'a {
    mutual_segments(&query.points, &candidate.points).map(move |mutual| {
        let sides = ((query, mutual.query), (candidate, mutual.candidate));
        let ((earlier, from), (later, at)) =
            if mutual.query_first { sides } else { (sides.1, sides.0) };
        let start = &earlier.points[from];
        let interrupted = earlier.points.get(from + 1).map(|end| start.segment_to(end));
        Comparison {
            mutual,
            segment: start.segment_to(&later.points[at]),
            interrupted,
            same_instant: interrupted.and_then(|_| same_instant(earlier, from, later, at)),
        }
    })
}

/// Compares record `at` of `other` with the line between record `from` of `path` and the next.
#[inline]
fn same_instant(path: &Path, from: usize, other: &Path, at: usize) -> Option<SameInstant> {
    let (start, end, record) = (&path.points[from], &path.points[from + 1], &other.points[at]);
    let gap_s = end.second - start.second;
    if !(1..=LONGEST_INTERPOLATION_S).contains(&gap_s) {
        return None;
    }
    let along = (record.second - start.second) as f32 / gap_s as f32;
    let between = |start: f32, end: f32| start + (end - start) * along;
    let there = Point {
        second: record.second,
        at: [0, 1, 2].map(|axis| between(start.at[axis], end.at[axis])),
        radius_m: between(start.radius_m, end.radius_m),
    };
    let altitude = |path: &Path, n: usize| path.altitudes_m.get(n).copied().unwrap_or(f32::NAN);
    let height = between(altitude(path, from), altitude(path, from + 1)) - altitude(other, at);
    Some(SameInstant {
        apart: Segment { gap_s, ..there.segment_to(record) },
        above: (!height.is_nan()).then_some(Segment {
            gap_s,
            distance_m: height.abs(),
            slack_m: 0.0,
        }),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Index;
    use crate::simulate::{AirspaceSettings, airspace};

    #[test]
    fn the_records_around_the_query_compare_as_the_whole_candidate_does() {
        let pair = airspace(&AirspaceSettings { flights: 12, hours: 0.5, ..Default::default() });
        let tracks = Index::from_iter(&pair.target);
        let mut compared = 0;
        for (a, b) in tracks.tracks().flat_map(|a| tracks.tracks().map(move |b| (a, b))) {
            let query = Path::part(a, 0, (0..a.record_count()).filter(|n| n % 11 < 2));
            let described = |candidate: Path| -> Vec<_> {
                let describe = |c: Comparison| {
                    let instant = c.same_instant.map(|at| (at.apart, at.above));
                    (c.mutual.query, c.mutual.query_first, c.segment, c.interrupted, instant)
                };
                comparisons(&query, &candidate).map(describe).collect()
            };
            let whole = described(Path::new(b, 0));
            assert_eq!(described(Path::around(b, &query)), whole);
            compared += whole.len();
        }
        assert!(compared > 500, "{compared}");
    }
}
