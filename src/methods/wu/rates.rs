//! The rejection and acceptance models (Algorithms 1 and 2).

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::index::sample::{Sample, quantile};
use crate::index::segments::{Scale, Segment, mutual_segments};

/// The most time units that a horizon may span.
pub(crate) const MOST_TIME_UNITS: u32 = 4000;

/// The chance that a mutual segment is incompatible, by its length in whole time units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct IncompatibilityRates {
    /// A segment that needs a higher speed is incompatible.
    pub vmax_mps: f32,
    pub time_unit_s: u32,
    /// For one owner: the paper's rejection model. Longer segments are ignored.
    pub rejection: Vec<f64>,
    /// For two owners: the paper's acceptance model.
    pub acceptance: Vec<f64>,
}

impl IncompatibilityRates {
    /// Without `horizon_s`, the horizon is the time that it takes to cross the area at Vmax.
    pub(crate) fn learn(
        samples: &[&Sample],
        vmax_mps: f32,
        time_unit_s: u32,
        horizon_s: Option<u32>,
    ) -> Self {
        let pairs: Vec<_> = (samples.iter())
            .flat_map(|&sample| {
                let points =
                    |(a, b): (usize, usize)| (&sample.points[a][..], &sample.points[b][..]);
                sample.random_pairs(sample).into_iter().map(points)
            })
            .collect();
        let horizon_s = horizon_s.unwrap_or_else(|| {
            let mut apart: Vec<f32> =
                pairs.iter().map(|(a, b)| a[0].segment_to(&b[b.len() / 2]).distance_m).collect();
            (quantile(&mut apart, 0.99).unwrap_or(0.0) / vmax_mps) as u32
        });
        let units = horizon_s.div_ceil(time_unit_s).clamp(1, MOST_TIME_UNITS) as usize + 1;
        let unlearned = vec![0.0; units];
        let mut rates =
            Self { vmax_mps, time_unit_s, rejection: unlearned.clone(), acceptance: unlearned };

        let own = samples
            .par_iter()
            .flat_map(|sample| &sample.points)
            .map(|points| points.windows(2).map(|pair| pair[0].segment_to(&pair[1])));
        let mutual = pairs.par_iter().map(|&(a, b)| mutual_segments(a, b).map(|m| m.segment(a, b)));
        (rates.rejection, rates.acceptance) = (rates.tally(own), rates.tally(mutual));
        rates
    }

    /// The incompatible share of each length, drawn toward that of the lengths nearby so that it
    /// is never 0 or 1, nor undefined.
    fn tally<I: Iterator<Item = Segment>>(
        &self,
        groups: impl ParallelIterator<Item = I>,
    ) -> Vec<f64> {
        let units = self.rejection.len();
        let empty = || vec![0u64; 2 * units];
        let counts = groups
            .fold(empty, |mut counts, segments| {
                let within = segments.filter(|segment| segment.gap_s <= self.horizon_s());
                within.for_each(|segment| counts[self.cell(segment) as usize] += 1);
                counts
            })
            .reduce(empty, |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
        let smoothed = |cells: &[u64], prior: f64, weight: f64| {
            let incompatible: u64 = cells.iter().skip(1).step_by(2).sum();
            (incompatible as f64 + weight * prior) / (cells.iter().sum::<u64>() as f64 + weight)
        };
        let overall = smoothed(&counts, 0.5, 1.0);
        (0..units)
            .map(|unit| {
                let nearby = &counts[2 * (unit / 2)..2 * units.min(2 * unit + 2)];
                smoothed(&counts[2 * unit..][..2], smoothed(nearby, overall, 2.0), 10.0)
            })
            .collect()
    }
}

/// A cell is twice the length in time units, plus one if the segment is incompatible.
impl Scale for IncompatibilityRates {
    const CELLS: usize = 1 << 13;

    #[inline(always)]
    fn cell(&self, segment: Segment) -> u32 {
        // Adding 2^23 leaves the nearest integer in the mantissa. The quarter second rounds ties up.
        let units = (segment.gap_s as f32 + 0.25) / self.time_unit_s as f32 + 8_388_608.0;
        (units.to_bits() & 0xfff) * 2 + u32::from(!segment.is_compatible(self.vmax_mps))
    }

    fn horizon_s(&self) -> u32 {
        (self.rejection.len() as u32 - 1) * self.time_unit_s + (self.time_unit_s - 1) / 2
    }
}
