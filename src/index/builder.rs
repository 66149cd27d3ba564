//! Gathering trajectories into the columns of an index.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::io;

use foldhash::HashMap;

use super::Index;
use super::columns::AttributeColumn;
use super::storage::{ColumnWriter, Storage};
use crate::trajectory::{Position, Time, Trajectory};

/// Takes trajectories one at a time, in any order, so that a dataset is never held twice.
#[derive(Default)]
pub struct IndexBuilder {
    allowance_bytes: usize,
    ids: Vec<Box<str>>,
    row_ends: Vec<usize>,
    times: ColumnWriter<Time>,
    positions: ColumnWriter<Position>,
    altitudes_m: ColumnWriter<f32>,
    accuracies_m: ColumnWriter<f32>,
    attributes: BTreeMap<String, AttributeWriter>,
}

#[derive(Default)]
struct AttributeWriter {
    codes_by_value: HashMap<Box<str>, u32>,
    codes: ColumnWriter<u32>,
}

impl IndexBuilder {
    /// The index may take so much memory, and keeps the rest in temporary files.
    pub fn within(allowance_bytes: usize) -> Self {
        Self { allowance_bytes, ..Self::default() }
    }

    /// Adds a trajectory whose id is not yet in the index. One without records is left out.
    ///
    /// # Errors
    /// If a temporary file cannot be written.
    pub fn push(&mut self, trajectory: &Trajectory) -> io::Result<()> {
        let records = trajectory.records();
        if records.is_empty() {
            return Ok(());
        }
        // Optional columns first, since they are padded to the rows so far.
        let rows = &self.times;
        extend_optional(&mut self.altitudes_m, rows, records.iter().map(|r| r.altitude_m()))?;
        extend_optional(&mut self.accuracies_m, rows, records.iter().map(|r| r.accuracy_m()))?;
        for (name, values) in trajectory.attributes() {
            self.attributes.entry(name.clone()).or_default().extend(rows, values)?;
        }
        self.ids.push(trajectory.id().into());
        self.times.held.extend(records.iter().map(|record| record.time));
        self.positions.held.extend(records.iter().map(|record| record.position));
        self.row_ends.push(self.times.len());
        // The other half is room for the columns to grow, and later for the shards.
        if self.held_bytes() > self.allowance_bytes / 2 { self.spill() } else { Ok(()) }
    }

    /// # Errors
    /// If a temporary file cannot be written.
    pub fn finish(self) -> io::Result<Index> {
        let rows = &self.times;
        let ids_bytes: usize = self.ids.iter().map(|id| id.len() + Index::BYTES_PER_SLOT).sum();
        let mut storage = Storage::new(self.allowance_bytes.saturating_sub(ids_bytes));
        let mut optional = |mut column: ColumnWriter<f32>| {
            if column.len() > 0 {
                column.pad_to(rows, f32::NAN)?;
            }
            storage.keep(column)
        };
        let (altitudes_m, accuracies_m) =
            (optional(self.altitudes_m)?, optional(self.accuracies_m)?);
        let mut attributes = BTreeMap::new();
        for (name, writer) in self.attributes {
            attributes.insert(name, writer.finish(rows, &mut storage)?);
        }
        let mut slots_by_id: Vec<u32> = (0..self.ids.len() as u32).collect();
        slots_by_id.sort_by_key(|&slot| &self.ids[slot as usize]);
        Ok(Index {
            ids: self.ids,
            slots_by_id,
            row_ends: self.row_ends,
            times: storage.keep(self.times)?,
            positions: storage.keep(self.positions)?,
            altitudes_m,
            accuracies_m,
            attributes,
            allowance_bytes: self.allowance_bytes,
            storage,
            shards: Default::default(),
        })
    }

    fn held_bytes(&self) -> usize {
        let codes: usize = self.attributes.values().map(|writer| writer.codes.held.len()).sum();
        self.times.held.len() * size_of::<(Time, Position)>()
            + (self.altitudes_m.held.len() + self.accuracies_m.held.len()) * size_of::<f32>()
            + codes * size_of::<u32>()
    }

    fn spill(&mut self) -> io::Result<()> {
        self.times.spill()?;
        self.positions.spill()?;
        self.altitudes_m.spill()?;
        self.accuracies_m.spill()?;
        self.attributes.values_mut().try_for_each(|writer| writer.codes.spill())
    }
}

/// All in memory.
impl<T: Borrow<Trajectory>> FromIterator<T> for Index {
    fn from_iter<I: IntoIterator<Item = T>>(trajectories: I) -> Self {
        let mut builder = IndexBuilder::within(usize::MAX);
        let pushed = trajectories.into_iter().try_for_each(|next| builder.push(next.borrow()));
        pushed.and_then(|()| builder.finish()).expect("without a limit no file is written")
    }
}

impl AttributeWriter {
    fn extend(&mut self, rows: &ColumnWriter<Time>, values: &[String]) -> io::Result<()> {
        let known = &mut self.codes_by_value;
        self.codes.pad_to(rows, 0)?;
        self.codes.held.extend(values.iter().map(|value| match known.get(value.as_str()) {
            _ if value.is_empty() => 0,
            Some(&code) => code,
            None => {
                let code = known.len() as u32 + 1;
                known.insert(value.as_str().into(), code);
                code
            }
        }));
        Ok(())
    }

    fn finish(
        mut self,
        rows: &ColumnWriter<Time>,
        storage: &mut Storage,
    ) -> io::Result<AttributeColumn> {
        self.codes.pad_to(rows, 0)?;
        let mut values = vec![Box::default(); self.codes_by_value.len() + 1];
        self.codes_by_value.into_iter().for_each(|(value, code)| values[code as usize] = value);
        Ok(AttributeColumn { values, codes: storage.keep(self.codes)? })
    }
}

fn extend_optional(
    column: &mut ColumnWriter<f32>,
    rows: &ColumnWriter<Time>,
    values: impl Iterator<Item = Option<f32>> + Clone,
) -> io::Result<()> {
    if values.clone().any(|value| value.is_some()) {
        column.pad_to(rows, f32::NAN)?;
        column.held.extend(values.map(|value| value.unwrap_or(f32::NAN)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{AirspaceSettings, CitySettings, airspace, city};

    #[test]
    fn columns_that_only_some_have_come_back_whole_under_any_allowance() {
        let town = city(&CitySettings { people: 30, ..CitySettings::default() });
        let sky = airspace(&AirspaceSettings { flights: 5, ..AirspaceSettings::default() });
        let (early_cards, late_cards) = town.source.split_at(10);
        let trajectories =
            [early_cards, &sky.target, &town.target, late_cards, &sky.source].concat();
        for allowance_bytes in [0, 5000, 50_000, usize::MAX] {
            let mut builder = IndexBuilder::within(allowance_bytes);
            trajectories.iter().for_each(|trajectory| builder.push(trajectory).unwrap());
            let index = builder.finish().unwrap();
            assert_eq!(index.storage.uses_disk(), allowance_bytes < usize::MAX);
            let read = (0..index.len()).map(|slot| index.track(slot).to_trajectory());
            assert_eq!(Vec::from_iter(read), trajectories);
        }
    }
}
