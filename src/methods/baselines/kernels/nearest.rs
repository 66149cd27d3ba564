//! Distances that take each point to the nearest part of the other sequence.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{LANES, View, dot, minus, repeated, squared_distances};

/// The Hausdorff distance as SciPy has it: from vertex to vertex, the larger of both directions.
///
/// If it is above `cutoff`, some value above `cutoff` is returned early.
pub fn hausdorff<const D: usize>(a: View<D>, b: View<D>, cutoff: f64) -> f64 {
    dispatch!(Level::new(), simd => {
        let one_way = farthest_squared(simd, a, b, 0.0, cutoff);
        farthest_squared(simd, b, a, one_way, cutoff).sqrt()
    })
}

/// A point is dropped at the first neighbour within the largest distance so far (Taha and Hanbury
/// 2015). The search starts where the last one ended, which on a track is nearly always right.
#[inline(always)]
fn farthest_squared<S: Simd, const D: usize>(
    simd: S,
    from: View<D>,
    to: View<D>,
    mut farthest: f64,
    cutoff: f64,
) -> f64 {
    let mut chunk = 0;
    // The ends come first, since they are most often the farthest.
    'points: for n in std::iter::once(from.len - 1).chain(0..from.len - 1) {
        let point = repeated(simd, from.point(n));
        let mut nearest = f64x8::splat(simd, f64::INFINITY);
        for _ in 0..to.chunks() {
            let squared = squared_distances(point, to.chunk(simd, chunk));
            if squared.simd_le(farthest).any_true() {
                continue 'points;
            }
            nearest = nearest.min(squared);
            chunk = if chunk + 1 == to.chunks() { 0 } else { chunk + 1 };
        }
        farthest = nearest.reduce_min();
        if farthest.sqrt() > cutoff {
            break;
        }
    }
    farthest
}

/// The mean distance from the points of `query` to the line through the points of `candidate`.
///
/// If it is above `cutoff`, some value above `cutoff` is returned early.
pub fn p2t<const D: usize>(query: View<D>, candidate: View<D>, cutoff: f64) -> f64 {
    dispatch!(Level::new(), simd => mean_to_line(simd, query, candidate, cutoff))
}

#[inline(always)]
fn mean_to_line<S: Simd, const D: usize>(
    simd: S,
    query: View<D>,
    line: View<D>,
    cutoff: f64,
) -> f64 {
    let segment = |n: usize| {
        let (start, end) = (line.point(n), line.point((n + 1).min(line.len - 1)));
        let step: [f64; D] = std::array::from_fn(|axis| end[axis] - start[axis]);
        let squared: f64 = step.iter().map(|along| along * along).sum();
        (start, step, if squared > 0.0 { squared.recip() } else { 0.0 })
    };
    let segments: Vec<_> = (0..(line.len - 1).max(1)).map(segment).collect();

    let mut sum = 0.0;
    for chunk in 0..query.chunks() {
        let points = query.chunk(simd, chunk);
        let mut nearest = f64x8::splat(simd, f64::INFINITY);
        for &(start, step, per_squared_length) in &segments {
            let (offset, mut step) = (minus(points, repeated(simd, start)), repeated(simd, step));
            let share = (dot(offset, step) * per_squared_length).max(0.0).min(1.0);
            for along in &mut step {
                *along *= share;
            }
            nearest = nearest.min(squared_distances(offset, step));
        }
        sum += nearest.sqrt().iter().take(query.len - chunk * LANES).sum::<f64>();
        if sum / query.len as f64 > cutoff {
            break;
        }
    }
    sum / query.len as f64
}
