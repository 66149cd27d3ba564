//! The weight of a segment by crowding, time gap and distance: how much likelier it is for one
//! owner than for two.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::index::motion::is_impossible;
use crate::index::segments::Segment;

/// Places are sorted into this many classes, from quiet to crowded.
pub(super) const CLASSES: usize = 8;
pub(super) const GAP_BINS: usize = 80;
pub(super) const DISTANCE_BINS: usize = 84;
pub(super) const CELLS: usize = GAP_BINS * DISTANCE_BINS;

/// How many segments of strangers it takes for a row to differ from the rows of other gaps.
const ROW_PRIOR_SEGMENTS: f32 = 200.0;
const BLUR_BINS: f32 = 1.5;
/// The share of one owner's segments that are wild. It bounds what one bad fix can cost.
const WILD_SHARE: f32 = 0.001;

/// Four bins to each doubling of seconds or metres, and linear below 10. The bin is the exponent
/// and first mantissa bit of a float, so no logarithm is taken.
#[inline(always)]
pub(super) fn bin(value: f32, bins: usize) -> u32 {
    let bits = (1.0 + value * value * 0.01).to_bits();
    ((bits >> 22) - (1.0f32.to_bits() >> 22)).min(bins as u32 - 1)
}

/// The least value of a bin.
pub(super) fn bin_start(bin: usize) -> f32 {
    (f32::from_bits(1.0f32.to_bits() + ((bin as u32) << 22)) - 1.0).sqrt() * 10.0
}

#[inline(always)]
pub(super) fn cell(segment: Segment) -> u32 {
    // Accuracy radii forgive distance, but vague records cannot claim to be very close either.
    let distance_m = (segment.distance_m - segment.slack_m * 0.5).max(segment.slack_m * 0.25);
    bin(segment.gap_s as f32, GAP_BINS) * DISTANCE_BINS as u32 + bin(distance_m, DISTANCE_BINS)
}

/// Segments counted by class and cell.
#[derive(Clone)]
pub(super) struct Counts(Vec<f32>);

impl Default for Counts {
    fn default() -> Self {
        Self(vec![0.0; CLASSES * CELLS])
    }
}

impl Counts {
    /// Counts the segments of several kinds that `segments` adds for each item, on all threads.
    pub fn gather<T: Sync, const KINDS: usize>(
        items: &[T],
        segments: impl Fn(&T, &mut [Self; KINDS]) + Sync,
    ) -> [Self; KINDS] {
        let count = |items: &[T]| {
            let mut counts = std::array::from_fn(|_| Self::default());
            items.iter().for_each(|item| segments(item, &mut counts));
            counts
        };
        // A fixed number of parts keeps the rounding of large counts the same on any machine.
        let parts: Vec<_> = items.par_chunks(items.len().div_ceil(16).max(1)).map(count).collect();
        std::array::from_fn(|kind| {
            parts.iter().fold(Self::default(), |sum, part| sum.plus(&part[kind]))
        })
    }

    #[inline]
    pub fn add(&mut self, class: u8, segment: Segment) {
        self.0[usize::from(class) * CELLS + cell(segment) as usize] += 1.0;
    }

    #[must_use]
    pub fn plus(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(count, more)| *count += more);
        self
    }

    /// Every class with the counts of all.
    fn pooled(&self) -> Self {
        let all: Vec<f32> =
            (0..CELLS).map(|cell| self.0[cell..].iter().step_by(CELLS).sum()).collect();
        Self(all.repeat(CLASSES))
    }

    /// Spread over neighbouring bins, so that sparse counts leave no holes.
    fn blurred(&self) -> Vec<f32> {
        let across_distance = blur(&self.0, 1, DISTANCE_BINS, BLUR_BINS);
        let across_gap = blur(&across_distance, DISTANCE_BINS, GAP_BINS, BLUR_BINS);
        blur(&across_gap, CELLS, CLASSES, 0.4)
    }
}

/// A Gaussian blur along the axis whose `length` cells are `stride` apart.
fn blur(cells: &[f32], stride: usize, length: usize, sigma: f32) -> Vec<f32> {
    let reach = (3.0 * sigma).ceil() as usize;
    let kernel: Vec<f32> = (0..=reach).map(|n| (-0.5 * (n as f32 / sigma).powi(2)).exp()).collect();
    let mut blurred = vec![0.0; cells.len()];
    for (n, &count) in cells.iter().enumerate().filter(|(_, count)| **count > 0.0) {
        let at = n / stride % length;
        let span = at.saturating_sub(reach)..length.min(at + reach + 1);
        let total: f32 = span.clone().map(|to| kernel[to.abs_diff(at)]).sum();
        for to in span {
            blurred[n - at * stride + to * stride] += count * kernel[to.abs_diff(at)] / total;
        }
    }
    blurred
}

/// Natural log likelihood ratios in hundredths, by class and cell.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Table(Vec<i16>);

impl Table {
    /// No evidence either way.
    pub fn neutral() -> Self {
        Self(vec![0; CLASSES * CELLS])
    }

    /// All that is known without data: a journey must be possible.
    pub fn possible(vmax_mps: f32) -> Self {
        let weight = |cell: usize| {
            let gap_s = bin_start(cell / DISTANCE_BINS + 1) as u32;
            let journey =
                Segment { gap_s, distance_m: bin_start(cell % DISTANCE_BINS), slack_m: 0.0 };
            hundredths(if is_impossible(journey, vmax_mps) { 0.0 } else { 1.0 })
        };
        Self((0..CELLS).map(weight).collect::<Vec<_>>().repeat(CLASSES))
    }

    /// As [`Table::updated`], first from all classes together, so that a class with few segments
    /// borrows from the others.
    pub fn learned(&self, same: &Counts, strangers: &Counts, prior_segments: f32) -> Self {
        let pooled = self.updated(&same.pooled(), &strangers.pooled(), prior_segments);
        pooled.updated(same, strangers, prior_segments)
    }

    /// The weights given segments of one owner and of strangers. In each row, this table counts
    /// for as much as `prior_segments` of one owner's.
    pub fn updated(&self, same: &Counts, strangers: &Counts, prior_segments: f32) -> Self {
        let (same, strangers) = (same.blurred(), strangers.blurred());
        let mut weights = Vec::with_capacity(same.len());
        for (class, class_strangers) in strangers.chunks(CELLS).enumerate() {
            let any_gap = shares(|bin| {
                class_strangers[bin..].iter().step_by(DISTANCE_BINS).sum::<f32>() + 0.05
            });
            for row in (class * CELLS..(class + 1) * CELLS).step_by(DISTANCE_BINS) {
                let (same, strangers) = (&same[row..][..DISTANCE_BINS], &strangers[row..]);
                let seen: f32 = same.iter().sum();
                // One segment like the owner's keeps the ratio finite where no stranger was seen.
                let chance = shares(|bin| {
                    strangers[bin] + ROW_PRIOR_SEGMENTS * any_gap[bin] + same[bin] / (seen + 1.0)
                });
                let prior = shares(|bin| chance[bin] * self.cell_weight(0, row + bin).exp());
                let owner = shares(|bin| same[bin] + prior_segments * prior[bin]);
                weights.extend((0..DISTANCE_BINS).map(|bin| hundredths(owner[bin] / chance[bin])));
            }
        }
        Self(weights)
    }

    #[inline]
    pub fn cell_weight(&self, class: u8, cell: usize) -> f32 {
        f32::from(self.0[usize::from(class) * CELLS + cell]) * 0.01
    }

    #[inline]
    pub fn weight(&self, class: u8, segment: Segment) -> f32 {
        self.cell_weight(class, cell(segment) as usize)
    }
}

fn hundredths(ratio: f32) -> i16 {
    (100.0 * ratio.max(WILD_SHARE).ln()).round() as i16
}

fn shares(amount: impl Fn(usize) -> f32) -> [f32; DISTANCE_BINS] {
    let amounts: [f32; DISTANCE_BINS] = std::array::from_fn(amount);
    let total: f32 = amounts.iter().sum();
    amounts.map(|amount| amount / total)
}
