//! Distances that count edits, where two points less than a radius apart are alike.
//!
//! A column of the table is held as differences, 64 rows to a word.

use fearless_simd::{Level, dispatch, prelude::*};

use super::{LANES, View, repeated, squared_distances};

const WORD: usize = 64;

/// One less the length of the longest common subsequence over that of the shorter sequence
/// (Vlachos et al. 2002), by the recurrence of Hyyrö 2004.
pub fn lcss<const D: usize>(a: View<D>, b: View<D>, radius: f64) -> f64 {
    let mut carries = vec![false; b.len];
    let mut common = 0;
    for_each_word(a, b, radius, |_, likenesses| {
        let mut unmatched = u64::MAX;
        for (&alike, carry) in likenesses.iter().zip(&mut carries) {
            let sum;
            (sum, *carry) = unmatched.carrying_add(unmatched & alike, *carry);
            unmatched = sum | (unmatched & !alike);
        }
        common += unmatched.count_zeros();
    });
    1.0 - f64::from(common) / a.len.min(b.len) as f64
}

/// The insertions, deletions and replacements that turn one sequence into the other, over the
/// length of the longer (Chen et al. 2005), by the recurrence of Myers 1999. Skipping the start of
/// either costs as any other deletion does.
pub fn edr<const D: usize>(a: View<D>, b: View<D>, radius: f64) -> f64 {
    // Whether the row above the word rises or falls at each column.
    let mut slopes = vec![(1u64, 0u64); b.len];
    for_each_word(a, b, radius, |height, likenesses| {
        let (mut rises_down, mut falls_down) = (u64::MAX, 0);
        for (&alike, slope) in likenesses.iter().zip(&mut slopes) {
            let (rises_above, falls_above) = *slope;
            let level_down = alike | falls_down;
            let alike = alike | falls_above;
            let level_across = ((alike & rises_down).wrapping_add(rises_down) ^ rises_down) | alike;
            let rises = falls_down | !(level_across | rises_down);
            let falls = rises_down & level_across;
            *slope = (rises >> (height - 1) & 1, falls >> (height - 1) & 1);
            let (rises, falls) = (rises << 1 | rises_above, falls << 1 | falls_above);
            (rises_down, falls_down) = (falls | !(level_down | rises), rises & level_down);
        }
    });
    let edits = slopes.iter().fold(a.len as u64, |sum, (rises, falls)| sum + rises - falls);
    edits as f64 / a.len.max(b.len) as f64
}

/// Calls `visit` for each run of up to 64 points of `a`, with their number and, for each point of
/// `b`, a bit for each of them that it is like.
fn for_each_word<const D: usize>(
    a: View<D>,
    b: View<D>,
    radius: f64,
    mut visit: impl FnMut(usize, &[u64]),
) {
    let mut likenesses = vec![0; b.len];
    for top in (0..a.len).step_by(WORD) {
        dispatch!(Level::new(), simd => compare(simd, a, top, b, radius, &mut likenesses));
        visit(WORD.min(a.len - top), &likenesses);
    }
}

#[inline(always)]
fn compare<S: Simd, const D: usize>(
    simd: S,
    a: View<D>,
    top: usize,
    b: View<D>,
    radius: f64,
    likenesses: &mut [u64],
) {
    likenesses.fill(0);
    for chunk in top / LANES..a.chunks().min((top + WORD) / LANES) {
        let points = a.chunk(simd, chunk);
        for (n, alike) in likenesses.iter_mut().enumerate() {
            let squared = squared_distances(points, repeated(simd, b.point(n)));
            *alike |= squared.simd_lt(radius * radius).to_bitmask() << (chunk * LANES - top);
        }
    }
}
