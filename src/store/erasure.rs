//! Removing trajectories from every table that can name them.

use sqlx::PgConnection;

use super::audit::{self, Entry};
use super::datasets::{self, DatasetVersion};
use super::records::{self, Counts};
use super::{imports, linkages};
use crate::trajectory::Time;

/// Removals within one transaction. It must end with [`Erasure::finish`].
#[must_use]
pub struct Erasure<'a> {
    connection: &'a mut PgConnection,
    /// By dataset: the ids that the audit log must forget, or `None` for all.
    to_forget: Vec<(i64, Option<Vec<String>>)>,
}

impl<'a> Erasure<'a> {
    pub fn new(connection: &'a mut PgConnection) -> Self {
        Self { connection, to_forget: Vec::new() }
    }

    /// Erases the ids, and the fused trajectories that hold their records.
    pub async fn erase(
        &mut self,
        dataset_id: i64,
        ids: Vec<String>,
    ) -> sqlx::Result<(DatasetVersion, Counts)> {
        let mut pending = Vec::new();
        let outcome = self.erase_in_one(dataset_id, ids, &mut pending).await?;
        while let Some((fused_id, ids)) = pending.pop() {
            self.erase_in_one(fused_id, ids, &mut pending).await?;
        }
        Ok(outcome)
    }

    /// Removes the records before `cutoff`, here and in the datasets fused from this one. A
    /// trajectory that is left with none is erased. Returns what this dataset lost.
    pub async fn expire(&mut self, dataset_id: i64, cutoff: Time) -> sqlx::Result<Counts> {
        let mut removed = Counts::default();
        for id in self.lock_with_fused(dataset_id).await? {
            let (mut whole, mut partial) = (Vec::new(), Vec::new());
            for (trajectory, is_whole) in
                records::older_than(&mut *self.connection, id, cutoff).await?
            {
                if is_whole { &mut whole } else { &mut partial }.push(trajectory);
            }
            let mut lost = Counts::default();
            if !partial.is_empty() {
                datasets::next_version(self.connection, id).await?;
                lost.records = records::trim(self.connection, id, &partial, cutoff).await?;
            }
            if !whole.is_empty() {
                let (_, erased) = self.erase(id, whole).await?;
                lost = Counts { records: lost.records + erased.records, ..erased };
            }
            if id == dataset_id {
                removed = lost;
            }
        }
        Ok(removed)
    }

    /// Deletes the dataset and everything made from it.
    pub async fn delete_dataset(&mut self, dataset_id: i64) -> sqlx::Result<()> {
        let ids = self.lock_with_fused(dataset_id).await?;
        // Models, linkages, imports and reports follow by their foreign keys.
        for statement in [
            "DELETE FROM segments WHERE dataset_id = ANY($1)",
            "DELETE FROM datasets WHERE id = ANY($1)",
            "DELETE FROM jobs WHERE dataset_ids && $1",
        ] {
            sqlx::query(statement).bind(&ids).execute(&mut *self.connection).await?;
        }
        self.to_forget.extend(ids.into_iter().map(|id| (id, None)));
        Ok(())
    }

    /// Orphans the audit log's tokens, and lists them in the entry. From here to the commit every
    /// lookup waits, so write the entry and commit at once.
    pub async fn finish(self, entry: Entry) -> sqlx::Result<Entry> {
        Ok(entry.forgot(audit::forget(self.connection, &self.to_forget).await?))
    }

    async fn erase_in_one(
        &mut self,
        dataset_id: i64,
        ids: Vec<String>,
        fused: &mut Vec<(i64, Vec<String>)>,
    ) -> sqlx::Result<(DatasetVersion, Counts)> {
        let connection = &mut *self.connection;
        datasets::lock(connection, dataset_id).await?;
        let version = datasets::next_version(connection, dataset_id).await?;
        let removed = records::remove_trajectories(connection, dataset_id, &ids).await?;
        imports::erase_rejected_rows(&mut *connection, dataset_id, &ids).await?;
        sqlx::query(include_str!("erase_pairs.sql"))
            .bind(dataset_id)
            .bind(&ids)
            .execute(&mut *connection)
            .await?;
        fused.extend(linkages::erase(connection, dataset_id, &ids).await?);
        self.to_forget.push((dataset_id, Some(ids)));
        Ok((version, removed))
    }

    /// This dataset, then those fused from it, directly or not.
    async fn lock_with_fused(&mut self, dataset_id: i64) -> sqlx::Result<Vec<i64>> {
        let (mut pending, mut locked) = (vec![dataset_id], Vec::new());
        while let Some(id) = pending.pop() {
            if !locked.contains(&id) {
                datasets::lock(self.connection, id).await?;
                pending.extend(linkages::fused_from(&mut *self.connection, id).await?);
                locked.push(id);
            }
        }
        Ok(locked)
    }
}
