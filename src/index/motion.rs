//! How fast the owners move, and which trajectories move faster than one owner could.

use super::sample::quantile;
use super::segments::{Point, Segment};

/// 120 km/h, the paper's value, for data that shows no journeys.
const DEFAULT_VMAX_MPS: f32 = 33.3;
/// A brisk run. Slower data would make every error of position an impossible journey.
const LOWEST_VMAX_MPS: f32 = 5.0;
/// Over less time, errors of position pass for speed.
const SHORTEST_JOURNEY_S: u32 = 120;
/// How far apart two fixes of one place may be, beyond their stated accuracy.
pub(crate) const POSITION_ERROR_M: f32 = 500.0;

/// Vmax: a quarter above the speed that 98% of the shortest journeys keep to. Long gaps are left
/// out because they hide the time spent standing still.
pub(crate) fn learn_vmax_mps<'a>(trajectories: impl Iterator<Item = &'a Vec<Point>>) -> f32 {
    let mut journeys: Vec<(u32, f32)> = Vec::new();
    for points in trajectories {
        let mut start = &points[0];
        let mut own = Vec::new();
        for point in points {
            let Segment { gap_s, distance_m, slack_m } = start.segment_to(point);
            if gap_s >= SHORTEST_JOURNEY_S {
                own.push((gap_s, (distance_m - slack_m).max(0.0) / gap_s as f32));
                start = point;
            }
        }
        // No one trajectory sets the limit, however long it is.
        journeys.extend(own.iter().step_by(own.len().div_ceil(200).max(1)));
    }
    journeys.retain(|&(_, speed)| speed > 0.0);
    journeys.sort_by_key(|&(gap_s, _)| gap_s);
    let Some(&(longest_s, _)) = journeys.get(journeys.len() / 8) else { return DEFAULT_VMAX_MPS };
    let short = journeys.iter().enumerate().take_while(|(n, j)| j.0 <= longest_s || *n < 100);
    let mut speeds: Vec<f32> = short.map(|(_, journey)| journey.1).collect();
    quantile(&mut speeds, 0.98)
        .map_or(DEFAULT_VMAX_MPS, |speed| (1.25 * speed).max(LOWEST_VMAX_MPS))
}

/// Whether no owner could have made this journey, even with generous errors.
pub(crate) fn is_impossible(segment: Segment, vmax_mps: f32) -> bool {
    !Segment { slack_m: segment.slack_m + POSITION_ERROR_M, ..segment }.is_compatible(vmax_mps)
}

/// Whether a trajectory looks like two movers under one id. One wild fix makes only two
/// impossible journeys, and is not enough.
pub(crate) fn contradicts_itself(points: &[Point], vmax_mps: f32) -> bool {
    let segments = || points.windows(2).map(|pair| pair[0].segment_to(&pair[1]));
    // Times that are cut to the hour or the day hide up to that much of each journey.
    let tick_s = segments().map(|segment| segment.gap_s).fold(0, greatest_common_divisor);
    let hidden_s = tick_s.checked_sub(1).unwrap_or(u32::MAX);
    let longest = |s: Segment| Segment { gap_s: s.gap_s.saturating_add(hidden_s), ..s };
    let impossible = segments().filter(|&s| is_impossible(longest(s), 2.0 * vmax_mps)).count();
    impossible >= 4 && impossible * 10 >= points.len()
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn purchases_with_only_a_date_are_not_two_movers() {
        let across_town = |second: fn(u32) -> u32| {
            let point =
                |n| Point { second: second(n), at: [(n % 2) as f32 * 9e3; 3], radius_m: 0.0 };
            contradicts_itself(&Vec::from_iter((0..12).map(point)), 30.0)
        };
        assert!(!across_town(|n| n / 4 * 86_400) && !across_town(|_| 0));
        assert!(across_town(|n| n / 4 * 86_400 + n) && across_town(|n| n / 2 * 60));
    }
}
