//! The parts of a run, which any worker may take.

use sqlx::{FromRow, PgExecutor};

use super::runs::Run;
use crate::analysis::linkage::{Part, ScoredPair};

#[derive(Debug, Clone, Copy, FromRow)]
pub struct LinkageTask {
    pub id: i64,
    #[sqlx(try_from = "i32")]
    number: u32,
    #[sqlx(try_from = "i32")]
    of: u32,
}

impl LinkageTask {
    pub fn part(self) -> Part {
        Part { number: self.number, of: self.of }
    }
}

/// Takes a task that nobody has, or whose worker has been silent for ten seconds. There is none
/// unless the run's job is running, on these versions of the datasets.
pub async fn take(
    db: impl PgExecutor<'_>,
    run_id: i64,
    [source_version, target_version]: [i64; 2],
) -> sqlx::Result<Option<LinkageTask>> {
    sqlx::query_as(
        "WITH free AS (
             SELECT t.id, (r.estimate ->> 'tasks')::integer AS of
             FROM linkage_tasks t JOIN linkage_runs r ON r.id = t.run_id JOIN jobs j ON j.id = r.job_id
             WHERE r.id = $1 AND r.source_version = $2 AND r.target_version = $3
               AND j.state = 'running' AND NOT t.done
               AND (t.heartbeat_at IS NULL OR t.heartbeat_at < now() - interval '10 s')
             ORDER BY t.number LIMIT 1 FOR UPDATE OF t SKIP LOCKED)
         UPDATE linkage_tasks t SET heartbeat_at = now() FROM free WHERE t.id = free.id
         RETURNING t.id, t.number, free.of",
    )
    .bind(run_id)
    .bind(source_version)
    .bind(target_version)
    .fetch_optional(db)
    .await
}

/// Says that the worker is alive. False if the task is no longer wanted.
pub async fn beat(db: impl PgExecutor<'_>, id: i64, progress: f64) -> sqlx::Result<bool> {
    let outcome = sqlx::query(
        "UPDATE linkage_tasks t SET heartbeat_at = now(), progress = $2
         FROM linkage_runs r JOIN jobs j ON j.id = r.job_id
         WHERE t.id = $1 AND NOT t.done AND r.id = t.run_id AND j.state IN ('queued', 'running')",
    )
    .bind(id)
    .bind(progress)
    .execute(db)
    .await?;
    Ok(outcome.rows_affected() == 1)
}

/// A task that is done twice gives the same pairs, so either result may stand.
pub async fn complete(db: impl PgExecutor<'_>, id: i64, pairs: &[ScoredPair]) -> sqlx::Result<()> {
    let places = |side: usize| pairs.iter().map(|pair| pair.ends[side] as i64).collect::<Vec<_>>();
    sqlx::query(
        "UPDATE linkage_tasks SET done = true, progress = 1, source_places = $2, target_places = $3,
                                  scores = $4, ln_odds = $5 WHERE id = $1",
    )
    .bind(id)
    .bind(places(0))
    .bind(places(1))
    .bind(pairs.iter().map(|pair| pair.score).collect::<Vec<_>>())
    .bind(pairs.iter().map(|pair| pair.ln_odds).collect::<Vec<_>>())
    .execute(db)
    .await
    .map(drop)
}

/// The share of the work that is done, and whether all of it is.
///
/// # Errors
/// `RowNotFound` if the run has no tasks any more.
pub async fn progress(db: impl PgExecutor<'_>, run_id: i64) -> sqlx::Result<(f64, bool)> {
    sqlx::query_as(
        "SELECT avg(progress), bool_and(done) FROM linkage_tasks WHERE run_id = $1 GROUP BY run_id",
    )
    .bind(run_id)
    .fetch_one(db)
    .await
}

/// The pairs of all tasks, once they are done. `None` if the run was planned anew meanwhile.
pub async fn scored_pairs(
    db: impl PgExecutor<'_>,
    run: &Run,
) -> sqlx::Result<Option<Vec<ScoredPair>>> {
    type Columns = (Vec<i64>, Vec<i64>, Vec<f64>, Vec<Option<f64>>);
    let tasks: Vec<Columns> = sqlx::query_as(
        "SELECT source_places, target_places, scores, ln_odds
         FROM linkage_tasks t JOIN linkage_runs r ON r.id = t.run_id
         WHERE r.id = $1 AND r.source_version = $2 AND r.target_version = $3 AND t.done",
    )
    .bind(run.id)
    .bind(run.source_version)
    .bind(run.target_version)
    .fetch_all(db)
    .await?;
    let is_whole = run.estimate.as_ref().is_some_and(|plan| plan.tasks as usize == tasks.len());
    let pairs = tasks.into_iter().flat_map(|(sources, targets, scores, ln_odds)| {
        (0..scores.len()).map(move |n| ScoredPair {
            ends: [sources[n] as usize, targets[n] as usize],
            score: scores[n],
            ln_odds: ln_odds[n],
        })
    });
    Ok(is_whole.then(|| pairs.collect()))
}

pub(super) async fn clear(db: impl PgExecutor<'_>, run_id: i64) -> sqlx::Result<()> {
    let clearing = sqlx::query("DELETE FROM linkage_tasks WHERE run_id = $1");
    clearing.bind(run_id).execute(db).await.map(drop)
}
