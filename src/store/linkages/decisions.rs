//! Reviewers' decisions.

use sqlx::{PgConnection, PgExecutor};

use super::runs::Run;
use crate::analysis::linkage::Decision;

pub async fn all(db: impl PgExecutor<'_>, linkage_id: i64) -> sqlx::Result<Vec<Decision>> {
    let reading = sqlx::query_as(
        "SELECT source_id, target_id, confirmed FROM linkage_decisions WHERE linkage_id = $1",
    );
    let decision = |(source_id, target_id, confirmed)| Decision { source_id, target_id, confirmed };
    Ok(reading.bind(linkage_id).fetch_all(db).await?.into_iter().map(decision).collect())
}

/// Source and target ids, in order. `None` if no linkage of these datasets has the name.
pub async fn confirmed_pairs(
    db: impl PgExecutor<'_>,
    name: &str,
    source_dataset_id: i64,
    target_dataset_id: i64,
) -> sqlx::Result<Option<Vec<(String, String)>>> {
    let rows: Vec<(Option<String>, Option<String>)> = sqlx::query_as(
        "SELECT d.source_id, d.target_id
         FROM linkages l LEFT JOIN linkage_decisions d ON d.linkage_id = l.id AND d.confirmed
         WHERE l.name = $1 AND l.source_id = $2 AND l.target_id = $3 ORDER BY 1, 2",
    )
    .bind(name)
    .bind(source_dataset_id)
    .bind(target_dataset_id)
    .fetch_all(db)
    .await?;
    Ok((!rows.is_empty()).then(|| rows.into_iter().filter_map(|(a, b)| a.zip(b)).collect()))
}

/// Stores a decision on two trajectories of the run, in place of any earlier one. False if the run
/// lacks either. [`apply`] then makes it count.
pub async fn record(
    db: impl PgExecutor<'_>,
    run: &Run,
    decision: &Decision,
    note: &str,
    decided_by: &str,
) -> sqlx::Result<bool> {
    let outcome = sqlx::query(
        "INSERT INTO linkage_decisions (linkage_id, source_id, target_id, confirmed, note, decided_by)
         SELECT $2, $3, $4, $5, $6, $7 FROM linkage_members s, linkage_members t
         WHERE (s.run_id, s.side, s.trajectory_id) = ($1, 'source', $3)
           AND (t.run_id, t.side, t.trajectory_id) = ($1, 'target', $4)
         ON CONFLICT ON CONSTRAINT linkage_decisions_pkey
         DO UPDATE SET confirmed = $5, note = $6, decided_by = $7, decided_at = now()",
    )
    .bind(run.id)
    .bind(run.linkage_id)
    .bind(&decision.source_id)
    .bind(&decision.target_id)
    .bind(decision.confirmed)
    .bind(note)
    .bind(decided_by)
    .execute(db)
    .await?;
    Ok(outcome.rows_affected() == 1)
}

/// Copies the linkage's decisions to the run's pairs, adding the pairs that it lacks with the
/// claims of [`Span::claimed_by`](crate::analysis::linkage::Span::claimed_by). Hold the linkage's lock.
pub async fn apply(connection: &mut PgConnection, run: &Run) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO linkage_pairs AS p (run_id, source_place, target_place, source_id, target_id,
                                         source_claim, target_claim, confirmed)
         SELECT $1, s.place, t.place, d.source_id, d.target_id,
                CASE WHEN s.span && t.span THEN t.span ELSE '(,)' END,
                CASE WHEN s.span && t.span THEN s.span ELSE '(,)' END, d.confirmed
         FROM linkage_decisions d
         JOIN linkage_members s ON (s.run_id, s.side, s.trajectory_id) = ($1, 'source', d.source_id)
         JOIN linkage_members t ON (t.run_id, t.side, t.trajectory_id) = ($1, 'target', d.target_id)
         WHERE d.linkage_id = $2
         ON CONFLICT ON CONSTRAINT linkage_pairs_pkey DO UPDATE SET confirmed = excluded.confirmed
             WHERE p.confirmed IS DISTINCT FROM excluded.confirmed",
    )
    .bind(run.id)
    .bind(run.linkage_id)
    .execute(connection)
    .await
    .map(drop)
}

/// The confirmed pairs that another confirmed pair rules out.
pub async fn contested(db: impl PgExecutor<'_>, run: &Run) -> sqlx::Result<Vec<(String, String)>> {
    sqlx::query_as(
        "SELECT source_id, target_id FROM linkage_outcomes
         WHERE run_id = $1 AND confirmed AND contested",
    )
    .bind(run.id)
    .fetch_all(db)
    .await
}
