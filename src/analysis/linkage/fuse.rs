//! Linked trajectories merged into one, on the target's clock and map.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{SIDES, SOURCE, TARGET};
use crate::index::{Population, Track};
use crate::methods::Offsets;
use crate::trajectory::{Record, Trajectory};

/// The attribute that names the dataset from which a fused record came.
pub const ORIGIN_DATASET: &str = "origin_dataset";
/// The attribute that names the trajectory from which a fused record came.
pub const ORIGIN_ID: &str = "origin_id";

/// The source ids and the target ids of one owner.
pub type Group = [Vec<String>; 2];

/// Two datasets, source first, and how to bring them together.
pub struct Fusion<'a> {
    pub names: [&'a str; 2],
    pub populations: [&'a Population; 2],
    pub offsets: &'a Offsets,
}

impl Fusion<'_> {
    /// Gathers the trajectories that links connect, directly or through a shared partner. Groups
    /// are in the order of their first source id.
    pub fn groups(links: &[(String, String)]) -> Vec<Group> {
        let mut partners: [BTreeMap<&str, Vec<&str>>; 2] = Default::default();
        for (source, target) in links {
            partners[SOURCE].entry(source).or_default().push(target);
            partners[TARGET].entry(target).or_default().push(source);
        }
        let mut groups = Vec::new();
        while let Some((&first, _)) = partners[SOURCE].first_key_value() {
            let (mut group, mut waiting) = (Group::default(), vec![(SOURCE, first)]);
            while let Some((side, id)) = waiting.pop() {
                if let Some(others) = partners[side].remove(id) {
                    group[side].push(id.to_owned());
                    waiting.extend(others.into_iter().map(|other| (1 - side, other)));
                }
            }
            groups.push(group);
        }
        groups
    }

    /// All records of a group under one id, each with its origin. A record that was fused before
    /// keeps its first origin, and one that both sides have takes the target's. `None` if the
    /// datasets no longer have any of the ids.
    pub fn fuse(&self, id: &str, group: &Group) -> Option<Trajectory> {
        let mut records = Vec::new();
        let mut attributes =
            self.attribute_names().map(|name| (name, Vec::new())).collect::<BTreeMap<_, _>>();
        let mut seen = foldhash::HashSet::default();
        for side in SIDES.into_iter().rev() {
            for track in self.tracks(group, side) {
                let first = records.len();
                records.extend(self.aligned(side, track));
                let repeated: Vec<bool> =
                    records[first..].iter().map(|r| !seen.insert(r.key())).collect();
                for (&name, column) in &mut attributes {
                    let origin = match name {
                        ORIGIN_DATASET => Some(self.names[side]),
                        ORIGIN_ID => Some(track.id()),
                        _ => None,
                    };
                    let values = track.attribute_values(name).zip(&repeated);
                    column.extend(values.map(|(value, &repeated)| match origin {
                        // Duplicates merge column by column, which could mix two origins.
                        Some(_) if repeated => String::new(),
                        Some(origin) if value.is_empty() => origin.to_owned(),
                        _ => value.to_owned(),
                    }));
                }
            }
        }
        let attributes = attributes.into_iter().map(|(name, column)| (name.to_owned(), column));
        (!records.is_empty())
            .then(|| Trajectory::with_attributes(id, records, attributes.collect()))
    }

    /// How many records a group has, counting those that both sides have twice.
    pub fn record_count(&self, group: &Group) -> usize {
        SIDES.into_iter().flat_map(|side| self.tracks(group, side)).map(Track::record_count).sum()
    }

    /// The attributes that a fused record may have, in order.
    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        let mut names = BTreeSet::from([ORIGIN_DATASET, ORIGIN_ID]);
        self.populations.iter().for_each(|side| names.extend(side.attribute_names()));
        names.into_iter()
    }

    fn tracks(&self, group: &Group, side: usize) -> impl Iterator<Item = Track<'_>> {
        group[side].iter().filter_map(move |id| self.populations[side].find(id))
    }

    fn aligned(&self, side: usize, track: Track) -> impl Iterator<Item = Record> {
        let records = (0..track.record_count()).map(move |n| track.record(n));
        records.map(move |record| if side == SOURCE { self.offsets.record(record) } else { record })
    }
}
