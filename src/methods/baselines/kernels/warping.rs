//! Exact dynamic time warping.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{LANES, View, squared_distances};

/// The least sum of plain (not squared) distances over an alignment of the two sequences.
///
/// With a `band`, point `i` pairs only with points up to that many places from `i`, beyond the
/// difference in length, so an alignment always exists. If the sum is above `cutoff`, some value
/// above `cutoff` is returned early.
pub fn dtw<const D: usize>(a: View<D>, b: View<D>, band: Option<u32>, cutoff: f64) -> f64 {
    let (rows, columns) = if a.len <= b.len { (a, b) } else { (b, a) };
    let band = band.map_or(rows.len, |band| rows.len.min(band as usize));
    dispatch!(Level::new(), simd => wavefront(simd, rows, columns, band, cutoff))
}

/// Fills the table eight rows at a time. Each row runs one column behind the row above, so a
/// vector is a piece of an anti-diagonal and its neighbours are still in registers. The last lane
/// holds the top row.
#[inline(always)]
fn wavefront<S: Simd, const D: usize>(
    simd: S,
    rows: View<D>,
    columns: View<D>,
    band: usize,
    cutoff: f64,
) -> f64 {
    let infinite = f64x8::splat(simd, f64::INFINITY);
    let surplus = columns.len - rows.len;
    let half_width = band as f64 + surplus as f64 / 2.0;
    // The row above the stripe, with column `j` at `LANES + j`.
    let mut above = vec![f64::INFINITY; columns.len + 2 * LANES];
    let mut sums = infinite;

    for top in (0..rows.len).step_by(LANES) {
        let height = LANES.min(rows.len - top);
        let mut points = rows.before(simd, top + LANES);
        for axis in &mut points {
            *axis = axis.reverse();
        }
        let first = top.saturating_sub(band);
        let end = columns.len.min(top + height + surplus + band) + height - 1;
        let top_off_centre = first as f64 - top as f64 - surplus as f64 / 2.0;
        let mut off_centre =
            f64x8::from_fn(simd, |lane| top_off_centre - 2.0 * (LANES - 1 - lane) as f64);
        let corner = if top == 0 { 0.0 } else { above[LANES + first - 1] };
        let mut diagonal = infinite.slide::<1>(corner);
        let mut least = infinite;
        sums = infinite;

        for step in first..end {
            let distances = squared_distances(points, columns.before(simd, step + 1)).sqrt();
            let costs = off_centre.abs().simd_le(half_width).select(distances, infinite);
            let up = sums.slide::<1>(above[LANES + step]);
            sums = costs + sums.min(diagonal).min(up);
            diagonal = up;
            above[step + 1] = sums[0];
            least = least.min(sums);
            off_centre += 1.0;
        }
        if least[LANES - height] > cutoff {
            return least[LANES - height];
        }
    }
    sums[rows.len.next_multiple_of(LANES) - rows.len]
}
