//! The models that an earlier release stored in another format.

use sqlx::{FromRow, PgExecutor};

use crate::methods::{Model, ModelSettings};

/// A serving version that must be trained again.
#[derive(FromRow)]
pub struct Outdated {
    pub id: i64,
    pub name: String,
    pub source_id: Option<i64>,
    pub target_id: i64,
    #[sqlx(json)]
    pub settings: ModelSettings,
}

/// Takes one whose training is not queued yet. The caller queues it in the same transaction.
pub async fn claim_outdated(db: impl PgExecutor<'_>) -> sqlx::Result<Option<Outdated>> {
    sqlx::query_as(
        "UPDATE models SET queued_format = $1, report = NULL
         WHERE id = (SELECT id FROM models m
                     WHERE format < $1 AND queued_format < $1
                       AND version = (SELECT max(version) FROM models
                                      WHERE name = m.name AND trained_at IS NOT NULL)
                     ORDER BY id DESC LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
         RETURNING id, name, source_id, target_id, settings",
    )
    .bind(Model::FORMAT)
    .fetch_optional(db)
    .await
}
