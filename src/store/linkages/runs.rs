//! The versions of a linkage.

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection, PgExecutor};
use uuid::Uuid;

use crate::analysis::linkage::{Estimate, LinkageReport, LinkageSettings};
use crate::store::models::{ModelVersion, TrainedModel};

#[derive(Debug, Clone, FromRow)]
pub struct Run {
    pub id: i64,
    pub linkage_id: i64,
    pub version: i32,
    pub model_id: i64,
    #[sqlx(json)]
    pub model: ModelVersion,
    pub purpose: String,
    #[sqlx(json)]
    pub settings: LinkageSettings,
    pub job_id: Uuid,
    pub created_at: DateTime<Utc>,
    pub source_version: Option<i64>,
    pub target_version: Option<i64>,
    #[sqlx(json(nullable))]
    pub estimate: Option<Estimate>,
    #[sqlx(json(nullable))]
    pub report: Option<LinkageReport>,
    pub finished_at: Option<DateTime<Utc>>,
}

impl Run {
    /// The versions of the source and the target, once the work is planned.
    pub fn dataset_versions(&self) -> Option<[i64; 2]> {
        Some([self.source_version?, self.target_version?])
    }
}

/// Adds a run in place of any unfinished one, and returns its row. Give it its job in the same
/// transaction. `None` if the name links other datasets than the model's.
pub async fn create(
    connection: &mut PgConnection,
    name: &str,
    model: &TrainedModel,
    purpose: &str,
    settings: &LinkageSettings,
) -> sqlx::Result<Option<i64>> {
    let next = sqlx::query_as(
        "INSERT INTO linkages AS l (name, source_id, target_id) VALUES ($1, $2, $3)
         ON CONFLICT (name) DO UPDATE SET last_version = l.last_version + 1
             WHERE l.source_id = $2 AND l.target_id = $3
         RETURNING id, last_version",
    )
    .bind(name)
    .bind(model.source.as_ref().map(|source| source.id))
    .bind(model.target.id);
    let Some((linkage_id, version)): Option<(i64, i32)> =
        next.fetch_optional(&mut *connection).await?
    else {
        return Ok(None);
    };
    sqlx::query_scalar(
        "WITH superseded AS (DELETE FROM linkage_runs WHERE linkage_id = $1 AND finished_at IS NULL)
         INSERT INTO linkage_runs (linkage_id, version, model_id, model, purpose, settings)
         VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
    )
    .bind(linkage_id)
    .bind(version)
    .bind(model.id)
    .bind(Json(&model.version))
    .bind(purpose)
    .bind(Json(settings))
    .fetch_optional(connection)
    .await
}

pub async fn set_job(db: impl PgExecutor<'_>, id: i64, job_id: Uuid) -> sqlx::Result<()> {
    let setting = sqlx::query("UPDATE linkage_runs SET job_id = $2 WHERE id = $1");
    setting.bind(id).bind(job_id).execute(db).await.map(drop)
}

/// # Errors
/// `RowNotFound` if the run was deleted or superseded.
pub async fn get(db: impl PgExecutor<'_>, id: i64) -> sqlx::Result<Run> {
    sqlx::query_as("SELECT * FROM linkage_runs WHERE id = $1").bind(id).fetch_one(db).await
}

/// The finished run, and the later one that has not finished.
pub async fn of(db: impl PgExecutor<'_>, linkage_id: i64) -> sqlx::Result<[Option<Run>; 2]> {
    let reading = sqlx::query_as("SELECT * FROM linkage_runs WHERE linkage_id = $1");
    let mut runs = [None, None];
    for run in reading.bind(linkage_id).fetch_all(db).await? as Vec<Run> {
        let place = usize::from(run.finished_at.is_none());
        runs[place] = Some(run);
    }
    Ok(runs)
}

/// Pins the dataset versions, and makes the tasks in place of any earlier ones.
pub async fn plan(
    connection: &mut PgConnection,
    id: i64,
    [source_version, target_version]: [i64; 2],
    estimate: &Estimate,
) -> sqlx::Result<Run> {
    let run = sqlx::query_as(
        "UPDATE linkage_runs SET source_version = $2, target_version = $3, estimate = $4::json
         WHERE id = $1 AND finished_at IS NULL RETURNING *",
    )
    .bind(id)
    .bind(source_version)
    .bind(target_version)
    .bind(Json(estimate))
    .fetch_one(&mut *connection)
    .await?;
    super::tasks::clear(&mut *connection, id).await?;
    sqlx::query("INSERT INTO linkage_tasks (run_id, number) SELECT $1, generate_series(0, $2 - 1)")
        .bind(id)
        .bind(estimate.tasks as i32)
        .execute(connection)
        .await?;
    Ok(run)
}

/// Makes the run the one that serves.
pub(super) async fn finish(
    connection: &mut PgConnection,
    run: &Run,
    report: &LinkageReport,
) -> sqlx::Result<()> {
    super::tasks::clear(&mut *connection, run.id).await?;
    sqlx::query(
        "WITH earlier AS (DELETE FROM linkage_runs WHERE linkage_id = $2 AND id < $1)
         UPDATE linkage_runs SET report = $3::json, finished_at = clock_timestamp()
         WHERE id = $1 RETURNING id",
    )
    .bind(run.id)
    .bind(run.linkage_id)
    .bind(Json(report))
    .fetch_one(connection)
    .await
    .map(drop)
}
