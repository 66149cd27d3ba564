//! What a running job can use.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use sqlx::{PgConnection, PgPool, PgTransaction};

use super::JobError;
use crate::catalog::{self, Catalog};
use crate::index::{Cancelled, Progress};
use crate::store::datasets::{self, Dataset};
use crate::store::jobs::{self, JobState, Run};

pub struct JobContext {
    pub pool: PgPool,
    pub catalog: Catalog,
    pub(super) run: Run,
    /// The job's datasets when this run began.
    datasets: Vec<Dataset>,
    status: Arc<Status>,
}

#[derive(Default)]
struct Status {
    /// The bits of an `f64` from 0 to 1, which order as the numbers do.
    progress: AtomicU64,
    stopped: AtomicBool,
    publishing: AtomicBool,
}

impl Status {
    fn advance(&self, progress: f64) {
        if progress > 0.0 {
            self.progress.fetch_max(progress.min(1.0).to_bits(), Relaxed);
        }
    }
}

impl JobContext {
    pub(super) async fn new(pool: PgPool, catalog: Catalog, run: Run) -> sqlx::Result<Self> {
        let datasets =
            datasets::hold_off_erasure(&mut *pool.acquire().await?, &run.dataset_ids).await?;
        Ok(Self { pool, catalog, run, datasets, status: Arc::default() })
    }

    /// Runs `work` on the batch threads. Its progress from 0 to 1 fills `share` of the job's.
    pub async fn compute<T: Send + 'static>(
        &self,
        share: Range<f64>,
        work: impl FnOnce(Progress) -> T + Send + 'static,
    ) -> T {
        let status = Arc::clone(&self.status);
        catalog::batch(move || {
            work(&|done| {
                status.advance(share.start + done.min(1.0) * (share.end - share.start));
                if status.stopped.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
            })
        })
        .await
    }

    /// Reports the share of the whole job that is done. Progress never goes back.
    pub fn advance(&self, progress: f64) {
        self.status.advance(progress);
    }

    /// The transaction in which to store the result. Committing it makes the job succeed.
    ///
    /// # Errors
    /// If the job was cancelled or taken over, or the result may name erased trajectories.
    pub async fn publish(&self) -> Result<PgTransaction<'static>, JobError> {
        let mut transaction = self.pool.begin().await?;
        let now = datasets::hold_off_erasure(&mut transaction, &self.run.dataset_ids).await?;
        self.succeed_in(&mut transaction).await?;
        if now.iter().zip(&self.datasets).any(|(now, then)| now.erased_version > then.version) {
            return Err(JobError::Outdated);
        }
        Ok(transaction)
    }

    /// Makes the job succeed when the connection's transaction commits.
    ///
    /// # Errors
    /// If the job was cancelled or taken over.
    pub(super) async fn succeed_in(&self, connection: &mut PgConnection) -> Result<(), JobError> {
        self.status.publishing.store(true, Relaxed);
        let is_ours = jobs::update(connection, &self.run, JobState::Succeeded, 1.0, None).await?;
        is_ours.then_some(()).ok_or(Cancelled.into())
    }

    pub(super) fn progress(&self) -> f64 {
        f64::from_bits(self.status.progress.load(Relaxed))
    }

    pub(super) fn is_publishing(&self) -> bool {
        self.status.publishing.load(Relaxed)
    }
}

impl Drop for JobContext {
    fn drop(&mut self) {
        self.status.stopped.store(true, Relaxed);
    }
}
