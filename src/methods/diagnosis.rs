//! Finds what weakens a model, and says why.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::report::{Overlap, Warning, WarningCode};
use super::words::{count, distance, duration};
use super::{ModelSettings, Offsets};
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
/// A smaller one is as far as a till may be from its queue.
const NOTABLE_OFFSET_M: f64 = 100.0;
const MOSTLY_ABSENT: f64 = 0.97;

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

/// What training noticed about the datasets.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    /// `None` without a source.
    pub overlap: Option<Overlap>,
    pub area_fault: Option<AreaFault>,
    /// Each side with too little to learn from, and its numbers of records and ids.
    pub thin_sides: Vec<(String, usize, usize)>,
    pub clock_was_set: bool,
    pub map_was_set: bool,
    pub contradicting_ids: usize,
    pub known_pairs: usize,
    pub unknown_pairs: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum AreaFault {
    Apart,
    Swapped,
}

impl Findings {
    pub fn of(
        samples: &[Sample; 2],
        has_source: bool,
        settings: &ModelSettings,
        clock_offset_s: i32,
    ) -> Self {
        let [source, target] = samples;
        let overlap = has_source.then(|| Overlap {
            time_share: source.share_during(target, clock_offset_s),
            area_share: area_share(source, target, Some),
        });
        // A city's cards lie within a country's phones, whichever of the two is the source.
        let meet = |moved| {
            area_share(source, target, moved).max(area_share(target, source, moved))
                >= LEAST_OVERLAP
        };
        let are_apart = overlap.is_some_and(|o| o.area_share < LEAST_OVERLAP) && !meet(Some);
        let swapped = |at: Position| Position::new(at.lat(), at.lon()).ok();
        let sides = ["source", "target"].into_iter().zip(samples).skip(usize::from(!has_source));
        let sides =
            sides.map(|(side, s)| (side.into(), s.points.iter().map(Vec::len).sum(), s.len()));
        Self {
            overlap,
            area_fault: are_apart
                .then(|| if meet(swapped) { AreaFault::Swapped } else { AreaFault::Apart }),
            thin_sides: sides.filter(|(_, records, ids)| records - ids < FEWEST_SEGMENTS).collect(),
            clock_was_set: settings.clock_offset_s.is_some(),
            map_was_set: settings.position_offset_m.is_some(),
            ..Self::default()
        }
    }

    pub fn warnings(&self, evidence: &Evidence) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let mut warn = |code, message: String| warnings.push(Warning { code, message });
        match self.area_fault {
            Some(AreaFault::Swapped) => warn(WarningCode::SwappedCoordinates, "The datasets share an area only if latitude and longitude are swapped in one of them. Import that one again with its columns stated.".into()),
            Some(AreaFault::Apart) => warn(WarningCode::NoSharedArea, "The datasets share no area, so there is nothing to learn and no trajectory can be matched.".into()),
            None if evidence.absent_share >= MOSTLY_ABSENT => warn(WarningCode::FewPartners, "Hardly any source trajectory has a likely partner in the target. Check that the datasets cover the same people or vehicles.".into()),
            None => {}
        }
        if !evidence.shares_time {
            warn(WarningCode::NoSharedTime, "The datasets do not overlap in time, so only the places that owners keep visiting can link them. If one has wrong dates, set clock_offset_s.".into());
        }
        self.warn_of_offsets(evidence, &mut warn);
        for (side, records, ids) in &self.thin_sides {
            let (records, ids) = (count(*records, "record", "records"), count(*ids, "id", "ids"));
            warn(
                WarningCode::TooFewRecords,
                format!(
                    "The {side} has too few records to learn how its owners move ({records} of {ids}), so answers rest on general rules."
                ),
            );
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

    fn warn_of_offsets(&self, evidence: &Evidence, warn: &mut impl FnMut(WarningCode, String)) {
        let Offsets { clock_offset_s, clock_steps, position_offset } = &evidence.offsets;
        let apart_s = clock_offset_s.unsigned_abs();
        if let Some(doubt) = evidence.doubt {
            let other_s = doubt.other_offset_s;
            warn(
                WarningCode::OffsetInDoubt,
                format!(
                    "The clock offsets {clock_offset_s} s and {other_s} s fit nearly as well, and they link different pairs, as on a timetable that repeats. Nobody is named until you train again with clock_offset_s set."
                ),
            );
        } else if !self.clock_was_set && apart_s >= NOTABLE_OFFSET_S {
            let is_zone = apart_s.is_multiple_of(900);
            let hint = if is_zone { " One dataset may have the wrong time zone." } else { "" };
            let apart = duration(apart_s.into());
            warn(
                WarningCode::ClockOffset,
                format!("The clocks look {apart} apart, and the model allows for that.{hint}"),
            );
        }
        if let Some(step) = clock_steps.first() {
            let (steps, first) = (count(clock_steps.len(), "step", "steps"), step.from);
            warn(
                WarningCode::ClockStep,
                format!(
                    "One clock has {steps} of an hour, the first near {first}, as for summer time. The model allows for that, but not for later steps: import the dataset again with its time zone stated."
                ),
            );
        }
        let found = position_offset.filter(|_| !self.map_was_set);
        if let Some(offset) = found.filter(|offset| offset.length_m() >= NOTABLE_OFFSET_M) {
            let apart = distance(offset.length_m());
            warn(
                WarningCode::PositionOffset,
                format!(
                    "The maps look {apart} apart, and the model allows for that. One dataset may be in another coordinate system, such as GCJ-02, or its sensor may have a bias."
                ),
            );
        }
    }
}
