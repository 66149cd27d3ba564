//! The queue that delivers jobs to workers, which is `graphile_worker`'s.

use graphile_worker::WorkerUtils;
use sqlx::{PgExecutor, PgPool};

pub fn tables(pool: &PgPool) -> WorkerUtils {
    WorkerUtils::new(pool.clone(), "graphile_worker")
}

/// Makes every delivery that failed due again within five seconds.
///
/// The queue would wait e^n seconds after the nth failure and give up at the 25th, and has no
/// setting for the wait. But a delivery fails only when Postgres or its worker went away, and
/// `jobs` keeps its own count of that.
pub async fn shorten_backoff(db: impl PgExecutor<'_>) -> sqlx::Result<()> {
    sqlx::query(
        "SELECT FROM graphile_worker.reschedule_jobs(
             ARRAY(SELECT id FROM graphile_worker.jobs
                   WHERE locked_at IS NULL AND attempts > 0 AND attempts < max_attempts
                     AND run_at > now() + interval '5 s'),
             run_at => now() + interval '5 s', attempts => 1)",
    )
    .execute(db)
    .await
    .map(drop)
}
