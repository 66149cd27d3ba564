//! Removing records for good.

use std::collections::HashSet;

use sqlx::{PgConnection, PgExecutor, Row};

use super::summary::{self, Counts};
use super::{Selection, for_each, segment};
use crate::trajectory::{Time, Trajectory};

/// How many trajectories are held in memory while their old records are cut off.
const TRIM_BATCH: usize = 500;

/// Removes whole trajectories, as part of the version that the caller has started.
pub async fn remove_trajectories(
    connection: &mut PgConnection,
    dataset_id: i64,
    ids: &[String],
) -> sqlx::Result<Counts> {
    let mut removed = Counts::default();
    for_each(connection, dataset_id, Selection::Ids(ids), |trajectory| {
        removed.trajectories += 1;
        removed.records += trajectory.records().len() as i64;
        Ok::<_, sqlx::Error>(())
    })
    .await?;
    sqlx::query(
        "WITH removed AS (DELETE FROM segments WHERE dataset_id = $1 AND trajectory_id = ANY($2))
         UPDATE datasets SET erased_version = version WHERE id = $1",
    )
    .bind(dataset_id)
    .bind(ids)
    .execute(&mut *connection)
    .await?;
    summary::shrink(connection, dataset_id, removed).await?;
    Ok(removed)
}

/// The ids with records before `cutoff`, each with whether it has no later one.
pub async fn older_than(
    db: impl PgExecutor<'_>,
    dataset_id: i64,
    cutoff: Time,
) -> sqlx::Result<Vec<(String, bool)>> {
    sqlx::query_as(
        "SELECT trajectory_id, max(end_ms) < $2 FROM segments WHERE dataset_id = $1
         GROUP BY trajectory_id HAVING min(start_ms) < $2",
    )
    .bind(dataset_id)
    .bind(cutoff.unix_ms())
    .fetch_all(db)
    .await
}

/// Removes the records before `cutoff` from trajectories that have later ones too, as part of the
/// version that the caller has started. Returns how many.
pub async fn trim(
    connection: &mut PgConnection,
    dataset_id: i64,
    ids: &[String],
    cutoff: Time,
) -> sqlx::Result<i64> {
    let mut records = 0;
    for batch in ids.chunks(TRIM_BATCH) {
        let rows = sqlx::query(
            "DELETE FROM segments WHERE dataset_id = $1 AND trajectory_id = ANY($2) AND start_ms < $3
             RETURNING *",
        )
        .bind(dataset_id)
        .bind(batch)
        .bind(cutoff.unix_ms())
        .fetch_all(&mut *connection)
        .await?;
        let (mut expired, mut packed) = (HashSet::new(), segment::COPY_HEADER.to_vec());
        for row in &rows {
            let (part, id): (_, &str) = (segment::unpack(row)?, row.try_get("trajectory_id")?);
            let old = part.records().partition_point(|record| record.time < cutoff);
            expired.extend(part.records()[..old].iter().map(|record| (id, record.key())));
            segment::pack(
                &mut packed,
                dataset_id,
                row.try_get("version")?,
                &without_first(&part, old),
            );
        }
        records += expired.len() as i64;
        packed.extend(segment::COPY_TRAILER);
        let mut copy = connection.copy_in_raw(segment::COPY_STATEMENT).await?;
        copy.send(packed).await?;
        copy.finish().await?;
    }
    sqlx::query("UPDATE datasets SET trimmed_version = version WHERE id = $1")
        .bind(dataset_id)
        .execute(&mut *connection)
        .await?;
    summary::shrink(connection, dataset_id, Counts { trajectories: 0, records }).await?;
    Ok(records)
}

fn without_first(trajectory: &Trajectory, count: usize) -> Trajectory {
    let attributes = trajectory.attributes().iter();
    let attributes = attributes.map(|(name, values)| (name.clone(), values[count..].to_vec()));
    Trajectory::with_attributes(
        trajectory.id(),
        trajectory.records()[count..].to_vec(),
        attributes.collect(),
    )
}
