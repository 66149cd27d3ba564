//! Makes a scorer: first from each dataset by itself, and then from linked pairs.

use rayon::prelude::*;

use super::{Pair, Training};
use crate::index::sample::{Sample, quantile};
use crate::methods::Offsets;
use crate::methods::evidence::weights::activity::{RecordCounts, Timing};
use crate::methods::evidence::weights::altitude::Altitude;
use crate::methods::evidence::weights::attributes::Attribute;
use crate::methods::evidence::weights::density::Density;
use crate::methods::evidence::weights::forecast::Forecaster;
use crate::methods::evidence::weights::path::{Path, evenly};
use crate::methods::evidence::weights::scorer::{MOST_FORECAST, Scorer};
use crate::trajectory::Position;

/// A kernel is fitted to about so many records, from at most so many trajectories.
const KERNEL_RECORDS: usize = 10_000;
const KERNEL_TRACKS: usize = 1000;
const STRANGER_PAIRS: usize = 3000;

impl Training<'_> {
    /// It knows how owners move, but not how the two sensors differ.
    pub(super) fn untaught(&self, offsets: &Offsets) -> Scorer {
        let [source, target] = self.samples.each_ref().map(|sample| &sample.tracks);
        let moved = |at: &Position| offsets.position_offset.map_or(*at, |by| by.added_to(*at));
        let counted = source.iter().filter(|_| self.source_size.is_some());
        let counted: Vec<Vec<_>> =
            counted.map(|t| t.positions().iter().map(moved).collect()).collect();
        let counted = counted.iter().map(Vec::as_slice).chain(target.iter().map(|t| t.positions()));
        let density = Density::count(&Vec::from_iter(counted));

        let sides: [Vec<Path>; 2] = [
            source.par_iter().take(KERNEL_TRACKS).map(|&t| Path::of_query(t, offsets)).collect(),
            target.par_iter().take(KERNEL_TRACKS).map(|&t| Path::whole(t)).collect(),
        ];
        let [source, target] = sides.each_ref().map(|paths| {
            let rows = |path: &Path| evenly(path.len(), KERNEL_RECORDS / paths.len()).collect();
            Vec::from_iter(paths.iter().map(|path| (path, rows(path))))
        });
        Scorer {
            horizon_s: horizon_s(self.samples),
            forecasters: Forecaster::learn([&source, &target], &density),
            density,
            timing: Timing::neutral(),
            record_counts: RecordCounts::neutral(),
            altitude: Altitude::neutral(),
            attributes: Vec::new(),
        }
    }

    pub(super) fn taught(&self, untaught: &Scorer, offsets: &Offsets, linked: &[Pair]) -> Scorer {
        if linked.is_empty() {
            return untaught.clone();
        }
        let paths = |&(query, candidate): &Pair| {
            let query = Path::of_query(query, offsets);
            let candidate = Path::of_candidate(candidate, &query);
            [query, candidate]
        };
        let paths: Vec<[Path; 2]> = linked.par_iter().map(paths).collect();
        let pairs = Vec::from_iter(paths.iter().map(|pair| pair.each_ref()));
        // Each query with the partners of the next few.
        let shifts = 1..pairs.len().min(2 + STRANGER_PAIRS / pairs.len());
        let strangers = shifts.flat_map(|shift| {
            let others = pairs.iter().cycle().skip(shift);
            pairs.iter().zip(others).map(|(pair, other)| [pair[0], other[1]])
        });
        let strangers = Vec::from_iter(strangers);

        let forecaster = |side: usize| {
            let forecaster = &untaught.forecasters[side];
            let examples = pairs.par_iter().map(|pair| {
                let (own, other) = (pair[side], pair[1 - side]);
                let rows = own.rows_facing(other, MOST_FORECAST);
                let kept = evenly(rows.len(), (KERNEL_RECORDS / pairs.len()).max(4));
                let rows = Vec::from_iter(kept.map(|n| rows[n]));
                (forecaster.subjects(own, &rows, &untaught.density), other)
            });
            forecaster.updated(&examples.collect::<Vec<_>>())
        };
        let target = &self.samples[1].tracks;
        let counts = linked.iter().map(|(a, b)| [a.record_count(), b.record_count()]);
        let usual_counts = Vec::from_iter(target.iter().map(|track| track.record_count()));
        let names = self.target.attribute_names().into_iter();
        Scorer {
            horizon_s: untaught.horizon_s,
            density: untaught.density.clone(),
            forecasters: [0, 1].map(forecaster),
            timing: Timing::learn(&pairs, &strangers),
            record_counts: RecordCounts::learn(&Vec::from_iter(counts), &usual_counts),
            altitude: Altitude::learn(&pairs, &strangers),
            attributes: names.filter_map(|name| Attribute::learn(name, linked, target)).collect(),
        }
    }
}

/// Twice the sparser side's median gap, so that most records have a neighbour within it.
fn horizon_s(samples: &[Sample; 2]) -> u32 {
    let median_gap_s = |sample: &Sample| {
        let gaps = sample.points.iter().flat_map(|points| {
            let rows = evenly(points.len() - 1, MOST_FORECAST);
            rows.map(|row| (points[row + 1].second - points[row].second) as f32)
        });
        quantile(&mut Vec::from_iter(gaps), 0.5).unwrap_or(f32::MAX)
    };
    let gap_s = median_gap_s(&samples[0]).max(median_gap_s(&samples[1]));
    (2.0 * gap_s).clamp(900.0, 3.0 * 3600.0) as u32
}
