//! Finds what weakens a model, and says why.

use foldhash::HashSet;

use super::report::{ModelReport, Overlap, Warning, WarningCode};
use super::words::{count, duration};
use crate::index::grid;
use crate::index::sample::{Sample, share};
use crate::trajectory::Position;

/// Areas are compared in cells of 51 km.
const AREA_LEVEL: usize = 12;
/// Less overlap than this is a few stray records.
const LEAST_OVERLAP: f64 = 0.01;
/// Fewer own segments than this leave the tables almost as they start.
const FEWEST_SEGMENTS: usize = 200;
/// A smaller offset is ordinary latency.
const NOTABLE_OFFSET_S: u32 = 60;
const MOSTLY_ABSENT: f64 = 0.97;

pub(super) fn overlap([source, target]: &[Sample; 2], offset_s: i32) -> Overlap {
    Overlap {
        time_share: source.share_during(target, offset_s),
        area_share: area_share(source, target, Some),
    }
}

/// The share of the source's positions that, once `moved`, are near the target's.
fn area_share(source: &Sample, target: &Sample, moved: fn(Position) -> Option<Position>) -> f64 {
    let positions = |sample: &Sample| -> Vec<Position> {
        sample
            .tracks
            .iter()
            .flat_map(|track| track.positions().iter().step_by(4))
            .copied()
            .collect()
    };
    let visited: HashSet<_> =
        positions(target).into_iter().map(|at| grid::cell(at, AREA_LEVEL)).collect();
    let is_near =
        |at| grid::cells_around(at, AREA_LEVEL).iter().any(|(cell, _)| visited.contains(cell));
    share(positions(source).into_iter().map(|at| moved(at).is_some_and(is_near)))
}

/// What the warnings need beyond the report.
pub(super) struct Findings<'a> {
    pub samples: &'a [Sample<'a>; 2],
    pub offset_was_found: bool,
    pub contradicting_ids: usize,
    pub unknown_pairs: usize,
}

impl Findings<'_> {
    pub fn warnings(&self, report: &ModelReport) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let mut warn = |code, message: String| warnings.push(Warning { code, message });
        if let Some(overlap) = report.overlap {
            if let Some((code, message)) = self.area_fault(overlap) {
                warn(code, message.to_owned());
            } else if report.evidence.absent_share >= MOSTLY_ABSENT {
                warn(WarningCode::FewPartners, "Hardly any source trajectory has a likely partner in the target. Check that the datasets cover the same people or vehicles.".into());
            }
            let [source, target] = self.samples;
            let shared =
                overlap.time_share.max(target.share_during(source, -report.clock_offset_s));
            if shared < LEAST_OVERLAP {
                warn(WarningCode::NoSharedTime, "The datasets do not overlap in time, so only the places that owners keep visiting can link them. If one has wrong dates, set clock_offset_s.".into());
            }
        }
        let offset_s = report.clock_offset_s.unsigned_abs();
        if self.offset_was_found && offset_s >= NOTABLE_OFFSET_S {
            let hint = if offset_s.is_multiple_of(900) {
                " One dataset may have the wrong time zone."
            } else {
                ""
            };
            let apart = duration(offset_s.into());
            warn(
                WarningCode::ClockOffset,
                format!("The clocks look {apart} apart, and the model allows for that.{hint}"),
            );
        }
        let sides = ["source", "target"].into_iter().zip(self.samples);
        for (side, sample) in sides.skip(usize::from(report.overlap.is_none())) {
            let records: usize = sample.points.iter().map(Vec::len).sum();
            if records - sample.len() < FEWEST_SEGMENTS {
                let (records, ids) =
                    (count(records, "record", "records"), count(sample.len(), "id", "ids"));
                warn(
                    WarningCode::TooFewRecords,
                    format!(
                        "The {side} has too few records to learn how its owners move ({records} of {ids}), so answers rest on general rules."
                    ),
                );
            }
        }
        if self.contradicting_ids > 0 {
            let ids = count(self.contradicting_ids, "id", "ids");
            warn(
                WarningCode::ContradictingIds,
                format!(
                    "Training left out {ids} with records too far apart for one owner, as when two share an id. The model's contradictions list them."
                ),
            );
        }
        if self.unknown_pairs > 0 {
            let pairs = count(self.unknown_pairs, "known pair", "known pairs");
            warn(
                WarningCode::UnknownPairs,
                format!("Training left out {pairs} with an id that is not in its dataset."),
            );
        }
        warnings
    }

    fn area_fault(&self, overlap: Overlap) -> Option<(WarningCode, &'static str)> {
        let [source, target] = self.samples;
        let either_way =
            |moved| area_share(source, target, moved).max(area_share(target, source, moved));
        // A city's cards lie within a country's phones, whichever of the two is the source.
        if overlap.area_share >= LEAST_OVERLAP || either_way(Some) >= LEAST_OVERLAP {
            return None;
        }
        Some(if either_way(|at| Position::new(at.lat(), at.lon()).ok()) >= LEAST_OVERLAP {
            (
                WarningCode::SwappedCoordinates,
                "The datasets share an area only if latitude and longitude are swapped in one of them. Import that one again with its columns stated.",
            )
        } else {
            (
                WarningCode::NoSharedArea,
                "The datasets share no area, so there is nothing to learn and no trajectory can be matched.",
            )
        })
    }
}
