//! The structures that find candidates, for a run of an index's slots.

use std::io;
use std::ops::Range;

use super::storage::Storage;
use super::visitors::Visitors;
use super::{Index, Timeline, VISITOR_LEVELS};

/// So few that one sum for each stays in a core's own cache, and that a place fits 16 bits.
const MOST_TRAJECTORIES: usize = 1 << 16;
/// Bounds the scratch space of building one shard.
const MOST_RECORDS: usize = 8_000_000;
/// A shard takes at most this part of the index's allowance, unless that needs more shards than
/// the system allows mappings for.
const SHARDS_PER_ALLOWANCE: usize = 8;
const MOST_SMALL_SHARDS: usize = 512;

/// Trajectories are named by their place in the shard.
pub(crate) struct Shard {
    pub record_counts: Vec<u32>,
    pub timeline: Timeline,
    /// For each of [`VISITOR_LEVELS`].
    pub visitors: Vec<Visitors>,
    pub(super) storage: Storage,
}

impl Shard {
    /// Shards for all of an index's slots, in order. The first take what memory is left.
    pub(super) fn all(index: &Index) -> io::Result<Vec<Self>> {
        let most_records = (index.allowance_bytes / SHARDS_PER_ALLOWANCE / Index::BYTES_PER_RECORD)
            .max(index.record_count() / MOST_SMALL_SHARDS)
            .min(MOST_RECORDS);
        let mut shards: Vec<Self> = Vec::new();
        let mut first = 0;
        while first < index.len() {
            let fits =
                |&slot: &usize| index.rows(slot).end - index.rows(first).start <= most_records;
            let count =
                (first..index.len()).take(MOST_TRAJECTORIES).take_while(fits).count().max(1);
            let free_bytes = shards.last().map_or(&index.storage, |last| &last.storage).free_bytes;
            shards.push(Self::new(index, first..first + count, Storage::new(free_bytes))?);
            index.storage.release();
            first += count;
        }
        Ok(shards)
    }

    fn new(index: &Index, slots: Range<usize>, mut storage: Storage) -> io::Result<Self> {
        let visitors = |&level| Visitors::new(index, slots.clone(), level, &mut storage);
        Ok(Self {
            record_counts: slots.clone().map(|slot| index.rows(slot).len() as u32).collect(),
            visitors: VISITOR_LEVELS.iter().map(visitors).collect::<Result<_, _>>()?,
            timeline: Timeline::new(index, slots, &mut storage)?,
            storage,
        })
    }

    /// The number of trajectories.
    pub fn len(&self) -> usize {
        self.record_counts.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Population;
    use crate::trajectory::{Position, Record, Time, Trajectory};

    #[test]
    fn slots_run_on_across_shards_and_the_overlay() {
        let trajectory = |number: usize| {
            let record = |n: usize| {
                Record::new(
                    Time::from_unix_ms(n as i64 * 1000).unwrap(),
                    Position::new(1.0, 1.0).unwrap(),
                )
            };
            Trajectory::new(number.to_string(), (0..=number % 3).map(record).collect())
        };
        let base: Index = (0..MOST_TRAJECTORIES + 10).map(trajectory).collect();
        assert_eq!(base.shards().unwrap().len(), 2);
        let population = Population::from(base).with_changes(&[trajectory(900_002)], &[]);

        let in_timeline = population.by_slot(1, |shard| {
            let mut rows = vec![0; shard.len()];
            shard.timeline.places.iter().for_each(|&place| rows[usize::from(place)] += 1);
            vec![rows]
        });
        let tracks = (0..population.len()).map(|slot| population.track(slot).unwrap());
        assert!(tracks.map(|track| track.record_count() as i32).eq(in_timeline.concat()));
    }
}
