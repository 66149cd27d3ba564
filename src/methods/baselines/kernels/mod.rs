//! Distances between two sequences of points, eight pairs of points at a time.
//!
//! The instruction set is chosen at run time. Nothing is fused or reordered, so every machine
//! gives the same bits.

mod edits;
mod nearest;
mod warping;

#[cfg(test)]
mod tests;

use fearless_simd::{f64x8, prelude::*};

pub use edits::{edr, lcss};
pub use nearest::{hausdorff, p2t};
pub use warping::dtw;

const LANES: usize = 8;
/// The coordinate of padding: never the nearest point, and its square is still finite.
const FAR: f64 = 1e150;

/// Points in three dimensions, by axis, with a vector of padding around each axis.
pub struct Points {
    values: Vec<f64>,
    len: usize,
}

impl Points {
    /// # Panics
    /// If there are no points.
    pub fn new(points: impl ExactSizeIterator<Item = [f64; 3]>) -> Self {
        let len = points.len();
        assert!(len > 0);
        let mut values = vec![FAR; 3 * (LANES + len) + LANES];
        for (n, point) in points.enumerate() {
            for (axis, value) in point.into_iter().enumerate() {
                values[axis * (LANES + len) + LANES + n] = value;
            }
        }
        Self { values, len }
    }

    /// The points as seen along some of their axes.
    pub fn view<const D: usize>(&self, axes: [usize; D]) -> View<'_, D> {
        let padded =
            axes.map(|axis| &self.values[axis * (LANES + self.len)..][..self.len + 2 * LANES]);
        View { padded, len: self.len }
    }
}

/// At least one point in `D` dimensions.
#[derive(Clone, Copy)]
pub struct View<'a, const D: usize> {
    padded: [&'a [f64]; D],
    len: usize,
}

impl<const D: usize> View<'_, D> {
    #[inline(always)]
    pub fn point(&self, n: usize) -> [f64; D] {
        let mut point = [0.0; D];
        for (value, axis) in point.iter_mut().zip(self.padded) {
            *value = axis[LANES + n];
        }
        point
    }

    /// Eight points, the last of which is point `end - 1`.
    #[inline(always)]
    fn before<S: Simd>(&self, simd: S, end: usize) -> Lanes<S, D> {
        let mut lanes = [f64x8::splat(simd, 0.0); D];
        for (lane, axis) in lanes.iter_mut().zip(self.padded) {
            *lane = f64x8::from_slice(simd, &axis[end..end + LANES]);
        }
        lanes
    }

    #[inline(always)]
    fn chunk<S: Simd>(&self, simd: S, chunk: usize) -> Lanes<S, D> {
        self.before(simd, (chunk + 1) * LANES)
    }

    fn chunks(&self) -> usize {
        self.len.div_ceil(LANES)
    }
}

/// Eight points.
type Lanes<S, const D: usize> = [f64x8<S>; D];

#[inline(always)]
fn repeated<S: Simd, const D: usize>(simd: S, point: [f64; D]) -> Lanes<S, D> {
    let mut lanes = [f64x8::splat(simd, 0.0); D];
    for (lane, value) in lanes.iter_mut().zip(point) {
        *lane = f64x8::splat(simd, value);
    }
    lanes
}

#[inline(always)]
fn minus<S: Simd, const D: usize>(mut a: Lanes<S, D>, b: Lanes<S, D>) -> Lanes<S, D> {
    for axis in 0..D {
        a[axis] -= b[axis];
    }
    a
}

#[inline(always)]
fn dot<S: Simd, const D: usize>(a: Lanes<S, D>, b: Lanes<S, D>) -> f64x8<S> {
    let mut sum = a[0] * b[0];
    for axis in 1..D {
        sum += a[axis] * b[axis];
    }
    sum
}

#[inline(always)]
fn squared_distances<S: Simd, const D: usize>(a: Lanes<S, D>, b: Lanes<S, D>) -> f64x8<S> {
    let apart = minus(a, b);
    dot(apart, apart)
}
