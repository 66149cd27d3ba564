//! Removing the records that are older than their dataset's retention period.

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};

use super::{EnqueueError, JobContext, JobError, Registry, Task};
use crate::store::audit::{self, Actor, Entry};
use crate::store::datasets::{self, Dataset};
use crate::store::erasure::Erasure;
use crate::trajectory::Time;

pub(super) fn register(registry: Registry) -> Registry {
    registry.with::<Retention>()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Retention {
    dataset_id: i64,
}

pub async fn enqueue(
    pool: &PgPool,
    connection: &mut PgConnection,
    dataset: &Dataset,
) -> Result<(), EnqueueError> {
    let (task, resource) =
        (Retention { dataset_id: dataset.id }, format!("/v1/datasets/{}", dataset.name));
    super::enqueue(pool, connection, task, &resource, &[dataset.id]).await.map(drop)
}

impl Task for Retention {
    const KIND: &'static str = "retention";

    async fn run(self, context: &JobContext) -> Result<(), JobError> {
        let mut transaction = context.pool.begin().await?;
        // Under the lock, so that a period that was lengthened meanwhile is the one that counts.
        let Some(days) = datasets::lock(&mut transaction, self.dataset_id).await?.retention_days
        else {
            return Ok(());
        };
        let cutoff = Time::try_from(Utc::now() - TimeDelta::days(days.into())).unwrap_or(Time::MIN);
        let mut erasure = Erasure::new(&mut transaction);
        let removed = erasure.expire(self.dataset_id, cutoff).await?;
        let entry = Entry::default().purpose("retention").detail("before", cutoff);
        let entry = erasure.finish(entry.detail("removed", removed)).await?;
        context.succeed_in(&mut transaction).await?;
        let entry =
            entry.dataset(&datasets::get(&mut *transaction, self.dataset_id).await?.current());
        audit::append(&mut *transaction, &Actor::nameless("server"), "enforce_retention", &entry)
            .await?;
        Ok(transaction.commit().await?)
    }
}
