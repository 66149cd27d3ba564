//! The bounded queue of files that wait to be read, for imports, conversions and site tables.

use std::fs::File;
use std::sync::{Arc, Weak};

use axum::body::Body;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::api::{ApiError, ApiResult, AppState, Code, Upload};
use crate::formats::FormatError;

/// Reading a file takes every core and a few hundred megabytes, so further files wait their turn.
static READERS: Semaphore = Semaphore::const_new(4);

/// Each file that is being sent, waiting or being read takes disk, so more than these are refused.
static PLACES: Semaphore = Semaphore::const_new(64);

/// A file whose turn has come. The turn lasts until this is dropped.
pub struct Turn {
    pub upload: Upload,
    reader: Arc<SemaphorePermit<'static>>,
    _place: SemaphorePermit<'static>,
}

impl Turn {
    /// Receives the file, and waits.
    pub async fn take(state: &AppState, body: Body) -> ApiResult<Self> {
        let refusal = |_| Code::Overloaded.because("too many files are waiting").retry_after_s(30);
        let _place = PLACES.try_acquire().map_err(refusal)?;
        let upload = Upload::receive(state, body).await?;
        let reader = Arc::new(READERS.acquire().await.map_err(ApiError::internal)?);
        Ok(Self { upload, reader, _place })
    }

    /// Runs `read` on a thread that may block. Its second argument dangles once nobody waits.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&File, Weak<()>) -> Result<T, FormatError> + Send + 'static,
    ) -> ApiResult<T> {
        let waiting = Arc::new(());
        let (file, wanted) = (self.upload.file.clone(), Arc::downgrade(&waiting));
        // The thread shares the turn, since it takes a moment to notice that the client has left.
        let reader = self.reader.clone();
        let reading = tokio::task::spawn_blocking(move || (read(&file, wanted), reader));
        Ok(reading.await?.0?)
    }
}
