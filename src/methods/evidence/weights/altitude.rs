//! The evidence of altitude, which parts aircraft that fly one above the other.

use serde::{Deserialize, Serialize};

use super::activity::ln_ratios;
use super::blur::blur;
use super::path::{Path, evenly};

/// Differences are binned by factors of √2, from 4 m to 8 km.
const BINS: usize = 24;
/// An altitude between two records is interpolated only if they are at most this far apart.
const LONGEST_INTERPOLATION_S: u32 = 600;
const MOST_RECORDS: usize = 100;

/// Natural log likelihood ratios by the difference in altitude at one instant.
#[derive(Clone, Serialize, Deserialize)]
pub struct Altitude(Vec<f32>);

fn bins<'a>(query: &'a Path, candidate: &'a Path) -> impl Iterator<Item = usize> + 'a {
    let both = if candidate.altitudes_m.is_empty() { 0 } else { query.altitudes_m.len() };
    evenly(both, MOST_RECORDS).filter_map(|row| {
        let second = query.points[row].second;
        let last =
            candidate.points.partition_point(|point| point.second < second).checked_sub(1)?;
        let [start, end] = candidate.points[last..].first_chunk()?.map(|point| point.second);
        let [from_m, to_m] = *candidate.altitudes_m[last..].first_chunk()?;
        let there_m = from_m + (to_m - from_m) * (second - start) as f32 / (end - start) as f32;
        let apart_m = there_m - query.altitudes_m[row];
        let bin = ((apart_m / 4.0).powi(2) + 1.0).log2() as usize;
        (end - start <= LONGEST_INTERPOLATION_S && !apart_m.is_nan()).then_some(bin.min(BINS - 1))
    })
}

impl Altitude {
    pub fn neutral() -> Self {
        Self(vec![0.0; BINS])
    }

    pub fn learn(linked: &[[&Path; 2]], strangers: &[[&Path; 2]]) -> Self {
        let [linked, strangers] = [linked, strangers].map(|pairs| {
            let mut counts = vec![0.0; BINS];
            let bins = pairs.iter().flat_map(|[query, candidate]| bins(query, candidate));
            bins.for_each(|bin| counts[bin] += 1.0);
            blur(&counts, 1, BINS, 0.5)
        });
        Self(ln_ratios(&linked, &strangers))
    }

    /// The sums over the records that speak for one owner, and against.
    pub fn weights(&self, query: &Path, candidate: &Path) -> [f32; 2] {
        let weights = bins(query, candidate).map(|bin| self.0[bin]);
        weights.fold([0.0; 2], |[agree, differ], w| [agree + w.max(0.0), differ + w.min(0.0)])
    }
}
