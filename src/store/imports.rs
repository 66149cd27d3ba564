//! Receipts, rejected rows and remembered mappings.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection, PgExecutor};
use utoipa::ToSchema;

use super::audit::Actor;
use super::datasets::DatasetVersion;
use crate::formats::{Counts, Preset, RejectedRow};

/// What was read from a file. It names no trajectory and no position.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportSummary)]
pub struct Summary {
    /// Of the file as it was sent, in hexadecimal.
    #[schema(example = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08")]
    pub sha256: String,
    #[schema(example = 24_117_248)]
    pub size_bytes: u64,
    pub records: Counts,
    /// The number of ids in the file.
    #[schema(example = 9925)]
    pub trajectories: u64,
    /// The options that the file was read with, whether stated, remembered or recognised.
    #[schema(value_type = Object, example = json!({"id": "card", "zone": "Asia/Singapore"}))]
    pub mapping: Map<String, Value>,
    /// The version of the dataset's site table, if it placed the records.
    pub sites_version: Option<i32>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, FromRow)]
pub struct Import {
    pub version: i64,
    pub actor: String,
    pub actor_name: String,
    #[sqlx(json)]
    pub summary: Summary,
    pub created_at: DateTime<Utc>,
    pub undone_at: Option<DateTime<Utc>>,
}

pub async fn create(
    connection: &mut PgConnection,
    dataset: &DatasetVersion,
    actor: &Actor,
    summary: &Summary,
    remembered: Option<&Preset>,
    rejected: &[RejectedRow],
) -> sqlx::Result<Import> {
    let import = sqlx::query_as(
        "INSERT INTO imports (dataset_id, version, actor, actor_name, summary, remembered)
         VALUES ($1, $2, $3, $4, $5, $6) RETURNING *",
    )
    .bind(dataset.id)
    .bind(dataset.version)
    .bind(&actor.id)
    .bind(&actor.name)
    .bind(Json(summary))
    .bind(remembered.map(Json))
    .fetch_one(&mut *connection)
    .await?;
    sqlx::query(
        r#"INSERT INTO rejected_rows
           SELECT $1, $2, ordinality, file, line, id, field, cause, "row"
           FROM ROWS FROM (json_to_recordset($3::json)
               AS (file text, line bigint, id text, field text, cause text, "row" text))
           WITH ORDINALITY"#,
    )
    .bind(dataset.id)
    .bind(dataset.version)
    .bind(Json(rejected))
    .execute(connection)
    .await?;
    Ok(import)
}

pub async fn find(
    db: impl PgExecutor<'_>,
    dataset_id: i64,
    version: i64,
) -> sqlx::Result<Option<Import>> {
    sqlx::query_as("SELECT * FROM imports WHERE dataset_id = $1 AND version = $2")
        .bind(dataset_id)
        .bind(version)
        .fetch_optional(db)
        .await
}

/// Newest first.
pub async fn list(
    db: impl PgExecutor<'_>,
    dataset_id: i64,
    before: Option<i64>,
    limit: i64,
) -> sqlx::Result<Vec<Import>> {
    sqlx::query_as(
        "SELECT * FROM imports WHERE dataset_id = $1 AND ($2::bigint IS NULL OR version < $2)
         ORDER BY version DESC LIMIT $3",
    )
    .bind(dataset_id)
    .bind(before)
    .bind(limit)
    .fetch_all(db)
    .await
}

/// Marks the receipt and deletes the rejected rows. `None` if the import was undone already.
pub async fn mark_undone(
    db: impl PgExecutor<'_>,
    dataset_id: i64,
    version: i64,
) -> sqlx::Result<Option<Import>> {
    sqlx::query_as(
        "WITH removed AS (DELETE FROM rejected_rows WHERE dataset_id = $1 AND version = $2)
         UPDATE imports SET undone_at = now(), remembered = NULL
         WHERE dataset_id = $1 AND version = $2 AND undone_at IS NULL RETURNING *",
    )
    .bind(dataset_id)
    .bind(version)
    .fetch_optional(db)
    .await
}

/// From the last import that stated any options and has not been undone.
pub async fn remembered(db: impl PgExecutor<'_>, dataset_id: i64) -> sqlx::Result<Option<Preset>> {
    let found: Option<Json<Preset>> = sqlx::query_scalar(
        "SELECT remembered FROM imports WHERE dataset_id = $1 AND remembered IS NOT NULL
         ORDER BY version DESC LIMIT 1",
    )
    .bind(dataset_id)
    .fetch_optional(db)
    .await?;
    Ok(found.map(|preset| preset.0))
}

/// In the order of the file.
pub async fn rejected_rows(
    db: impl PgExecutor<'_>,
    dataset_id: i64,
    version: i64,
) -> sqlx::Result<Vec<RejectedRow>> {
    let rows = sqlx::query_as(
        "SELECT file, line, trajectory_id, field, cause, excerpt FROM rejected_rows
         WHERE dataset_id = $1 AND version = $2 ORDER BY place",
    )
    .bind(dataset_id)
    .bind(version)
    .fetch_all(db)
    .await?;
    let rejected = |(file, line, id, field, cause, row): (_, i64, _, _, _, _)| RejectedRow {
        file,
        line: line.cast_unsigned(),
        id,
        field,
        cause,
        row,
    };
    Ok(rows.into_iter().map(rejected).collect())
}

/// Deletes the rejected rows of these ids, and any too damaged to have an id that mention one.
pub async fn erase_rejected_rows(
    db: impl PgExecutor<'_>,
    dataset_id: i64,
    ids: &[String],
) -> sqlx::Result<()> {
    sqlx::query(
        "DELETE FROM rejected_rows WHERE dataset_id = $1 AND (trajectory_id = ANY($2)
             OR trajectory_id IS NULL AND EXISTS (
                 SELECT FROM unnest($2::text[]) id WHERE strpos(excerpt, id) > 0))",
    )
    .bind(dataset_id)
    .bind(ids)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the rejected rows of imports that are older than their dataset's retention period. A
/// rejected row may have no valid time of its own to go by.
pub async fn expire_rejected_rows(db: impl PgExecutor<'_>) -> sqlx::Result<()> {
    sqlx::query(
        "DELETE FROM rejected_rows r USING imports i JOIN datasets d ON d.id = i.dataset_id
         WHERE (r.dataset_id, r.version) = (i.dataset_id, i.version)
           AND i.created_at < now() - d.retention_days * interval '1 day'",
    )
    .execute(db)
    .await?;
    Ok(())
}
