//! The nearest of a run of points, without measuring to each.

use std::ops::Range;

const LEAF_POINTS: usize = 16;

/// The least and the greatest corner.
type Cuboid = [[f64; 3]; 2];

const EMPTY: Cuboid = [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];

/// Points under a binary tree of boxes. Neighbours in time are mostly neighbours in space, so the
/// points keep their order, and a window of time is a range of them.
pub(super) struct Points {
    points_m: Vec<[f64; 3]>,
    /// The root is at 1, and the halves of `n` are at `2n` and `2n + 1`.
    boxes: Vec<Cuboid>,
}

struct Search {
    range: Range<usize>,
    from_m: [f64; 3],
    reach_m: f64,
    to_beat_m: f64,
    found_m: Option<f64>,
}

impl Points {
    pub fn new(points_m: Vec<[f64; 3]>) -> Self {
        let leaves = points_m.len().div_ceil(LEAF_POINTS).next_power_of_two();
        let mut boxes = vec![EMPTY; 2 * leaves];
        for (leaf, points) in boxes[leaves..].iter_mut().zip(points_m.chunks(LEAF_POINTS)) {
            *leaf = points.iter().map(|&point| [point; 2]).fold(EMPTY, union);
        }
        (1..leaves).rev().for_each(|n| boxes[n] = union(boxes[2 * n], boxes[2 * n + 1]));
        Self { points_m, boxes }
    }

    /// The distance to the nearest point of `range`, if it is within `reach_m`. If it is not less
    /// than `to_beat_m`, the distance to any point within reach may be given instead.
    pub fn nearest_m(
        &self,
        range: Range<usize>,
        from_m: [f64; 3],
        reach_m: f64,
        to_beat_m: f64,
    ) -> Option<f64> {
        let mut search = Search { range, from_m, reach_m, to_beat_m, found_m: None };
        self.visit(1, 0..self.boxes.len() / 2 * LEAF_POINTS, &mut search);
        search.found_m
    }

    fn visit(&self, node: usize, covered: Range<usize>, search: &mut Search) {
        let wanted = covered.start.max(search.range.start)..covered.end.min(search.range.end);
        if wanted.is_empty() || !search.wants(distance_m(search.from_m, self.boxes[node])) {
            return;
        }
        if wanted.len() <= LEAF_POINTS {
            for &point in &self.points_m[wanted] {
                let metres = distance_m(search.from_m, [point; 2]);
                if search.wants(metres) {
                    search.found_m = Some(metres);
                }
            }
            return;
        }
        let middle = covered.start.midpoint(covered.end);
        let mut halves = [(2 * node, covered.start..middle), (2 * node + 1, middle..covered.end)];
        let [first_m, second_m] =
            [0, 1].map(|half| distance_m(search.from_m, self.boxes[2 * node + half]));
        if second_m < first_m {
            halves.reverse();
        }
        halves.into_iter().for_each(|(half, covered)| self.visit(half, covered, search));
    }
}

impl Search {
    fn wants(&self, metres: f64) -> bool {
        self.found_m.map_or(metres <= self.reach_m, |found| metres < found.min(self.to_beat_m))
    }
}

fn union([a_low, a_high]: Cuboid, [b_low, b_high]: Cuboid) -> Cuboid {
    let axes = [0, 1, 2];
    [axes.map(|n| a_low[n].min(b_low[n])), axes.map(|n| a_high[n].max(b_high[n]))]
}

fn distance_m(point: [f64; 3], [low, high]: Cuboid) -> f64 {
    let outside = |n: usize| (low[n] - point[n]).max(point[n] - high[n]).max(0.0);
    (0..3).map(|axis| outside(axis).powi(2)).sum::<f64>().sqrt()
}
