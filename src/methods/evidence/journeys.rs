//! The evidence of time and distance: five tables, and how they are learned.
//!
//! If the two trajectories have one owner, their records form one chain. Its mutual segments then
//! take the place of the own segments that they interrupt, so those count against the pair.

use serde::{Deserialize, Serialize};

use super::comparisons::{Comparison, Path, comparisons};
use super::features::{Features, band};
use super::table::{Counts, Table};

/// How many own segments it takes for a row to say more than "the journey must be possible".
const OWN_PRIOR_SEGMENTS: f32 = 20.0;
/// How many segments of linked pairs it takes to outweigh what own segments suggested.
const LINKED_PRIOR_SEGMENTS: f32 = 100.0;

/// A trajectory with the crowding class of each record.
pub(super) type Classed = (Path, Vec<u8>);
/// A query and a candidate.
pub(super) type Pair<'a> = (&'a Classed, &'a Path);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct JourneyTables {
    pub mutual: Table,
    // Gates and towers repeat positions exactly, so each dataset's own segments have a table.
    source_own: Table,
    target_own: Table,
    same_instant: Table,
    altitude: Table,
}

/// What is counted over a set of pairs.
pub(super) struct PairCounts {
    mutual: Counts,
    same_instant: Counts,
    altitude: Counts,
}

impl PairCounts {
    pub fn of(pairs: &[Pair]) -> Self {
        let [mutual, same_instant, altitude] =
            Counts::gather(pairs, |&((query, classes), candidate), [mutual, apart, above]| {
                for comparison in comparisons(query, candidate) {
                    let class = classes[comparison.mutual.query];
                    mutual.add(class, comparison.segment);
                    if let Some(instant) = comparison.same_instant {
                        apart.add(class, instant.apart);
                        instant.above.into_iter().for_each(|height| above.add(class, height));
                    }
                }
            });
        Self { mutual, same_instant, altitude }
    }
}

/// What one dataset shows by itself.
pub(super) struct OwnCounts {
    segments: Counts,
    strangers: Counts,
}

impl OwnCounts {
    pub fn of(trajectories: &[Classed], random_pairs: &[Pair]) -> Self {
        let [segments] = Counts::gather(trajectories, |(path, classes), [segments]| {
            for (pair, &class) in path.points.windows(2).zip(classes) {
                segments.add(class, pair[0].segment_to(&pair[1]));
            }
        });
        Self { segments, strangers: PairCounts::of(random_pairs).mutual }
    }
}

impl JourneyTables {
    /// Own segments stand in for the mutual segments of one owner, as in Wu et al.
    pub fn learn([source, target]: &[OwnCounts; 2], strangers: &PairCounts, vmax_mps: f32) -> Self {
        let possible = Table::possible(vmax_mps);
        let learn =
            |same: &Counts, strangers| possible.learned(same, strangers, OWN_PRIOR_SEGMENTS);
        Self {
            mutual: learn(&source.segments.clone().plus(&target.segments), &strangers.mutual),
            source_own: learn(&source.segments, &source.strangers),
            target_own: learn(&target.segments, &target.strangers),
            // How well two sensors agree on position and altitude, only linked pairs can show.
            same_instant: Table::neutral(),
            altitude: Table::neutral(),
        }
    }

    /// Takes in what pairs with one owner show of how the two datasets differ.
    pub fn update(&mut self, linked: &PairCounts, strangers: &PairCounts) {
        self.mutual = self.mutual.updated(&linked.mutual, &strangers.mutual, LINKED_PRIOR_SEGMENTS);
        self.same_instant = self.mutual.learned(
            &linked.same_instant,
            &strangers.same_instant,
            LINKED_PRIOR_SEGMENTS,
        );
        self.altitude = Table::neutral().learned(&linked.altitude, &strangers.altitude, 1.0);
    }

    /// Adds one comparison's evidence. `class` is that of its query record.
    #[inline]
    pub fn add(&self, comparison: &Comparison, class: u8, features: &mut Features) {
        let Comparison { mutual, segment, interrupted, same_instant } = *comparison;
        features.mutual[band(segment.gap_s)] += self.mutual.weight(class, segment);
        features.mutual_count[band(segment.gap_s)] += 1.0;
        if let Some(own) = interrupted {
            let (table, sums) = if mutual.query_first {
                (&self.source_own, &mut features.query_interrupted)
            } else {
                (&self.target_own, &mut features.candidate_interrupted)
            };
            sums[band(own.gap_s)] += table.weight(class, own);
        }
        if let Some(instant) = same_instant {
            features.same_instant += self.same_instant.weight(class, instant.apart);
            let altitude = instant.above.map_or(0.0, |height| self.altitude.weight(class, height));
            features.altitude_agrees += altitude.max(0.0);
            features.altitude_differs += altitude.min(0.0);
        }
    }
}
