//! Reading request bodies, within limits of size and idle time.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::http::{HeaderMap, header};
use futures_util::StreamExt;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;

use super::{ApiError, ApiResult, Code};
use crate::api::AppState;

pub const UPLOAD_LIMIT_BYTES: u64 = 16 << 30;
/// Room for a trajectory of a million records.
pub const JSON_LIMIT_BYTES: u64 = 128 << 20;
const IDLE_LIMIT: Duration = Duration::from_secs(60);
const HASH_STEP_BYTES: usize = 8 << 20;
/// Small enough to stay in the processor's cache.
const HASH_READ_BYTES: usize = 128 << 10;

/// A request body in a temporary file, which has no name and so cannot be left behind.
pub struct Upload {
    pub file: Arc<File>,
    pub size_bytes: u64,
}

impl Upload {
    pub async fn receive(state: &AppState, body: Body) -> ApiResult<Self> {
        let mut chunks = Chunks::new(body, UPLOAD_LIMIT_BYTES);
        let mut file = tempfile::tempfile_in(&state.spool_dir)?;
        let (sender, mut receiver) = mpsc::channel::<Bytes>(16);
        let writer = tokio::task::spawn_blocking(move || {
            while let Some(chunk) = receiver.blocking_recv() {
                file.write_all(&chunk)?;
            }
            let size_bytes = file.stream_position()?;
            Ok(Self { file: Arc::new(file), size_bytes })
        });
        while let Some(chunk) = chunks.next().await? {
            if sender.send(chunk).await.is_err() {
                break;
            }
        }
        drop(sender);
        writer.await?
    }

    /// In hexadecimal. Hashing is slower than a fast network, so it is left for the caller to do
    /// beside other work. It goes in steps, and so stops when the request does.
    pub async fn sha256(&self) -> ApiResult<String> {
        let (mut hasher, size_bytes) = (Sha256::new(), self.size_bytes);
        for start in (0..size_bytes).step_by(HASH_STEP_BYTES) {
            let file = self.file.clone();
            let step = move || {
                let mut buffer = vec![0; HASH_READ_BYTES];
                let end = size_bytes.min(start + HASH_STEP_BYTES as u64);
                for offset in (start..end).step_by(HASH_READ_BYTES) {
                    let part = &mut buffer[..HASH_READ_BYTES.min((end - offset) as usize)];
                    file.read_exact_at(part, offset)?;
                    hasher.update(part);
                }
                io::Result::Ok(hasher)
            };
            hasher = tokio::task::spawn_blocking(step).await??;
        }
        Ok(hex::encode(hasher.finalize()))
    }
}

pub struct Chunks {
    stream: BodyDataStream,
    received_bytes: u64,
    limit_bytes: u64,
}

impl Chunks {
    pub fn new(body: Body, limit_bytes: u64) -> Self {
        Self { stream: body.into_data_stream(), received_bytes: 0, limit_bytes }
    }

    pub async fn next(&mut self) -> ApiResult<Option<Bytes>> {
        let next = tokio::time::timeout(IDLE_LIMIT, self.stream.next()).await.map_err(|_| {
            Code::RequestTimeout.because(format!("nothing arrived for {} s", IDLE_LIMIT.as_secs()))
        })?;
        let chunk =
            next.transpose().map_err(|_| Code::MalformedRequest.because("the body ended early"))?;
        self.received_bytes += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        if self.received_bytes > self.limit_bytes {
            return Err(too_large(self.limit_bytes));
        }
        Ok(chunk)
    }
}

/// Refuses a body that says it is too large, before any of it is read.
pub fn check_announced_length(headers: &HeaderMap, is_upload: bool) -> ApiResult<()> {
    let limit_bytes = if is_upload { UPLOAD_LIMIT_BYTES } else { JSON_LIMIT_BYTES };
    let announced =
        headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if announced > Some(limit_bytes) { Err(too_large(limit_bytes)) } else { Ok(()) }
}

fn too_large(limit_bytes: u64) -> ApiError {
    Code::TooLarge.because(format!("the body is larger than {} MiB", limit_bytes >> 20))
}
