//! A response that is written while it is sent.

use std::io::{self, Write};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use tokio::runtime::Handle;
use tokio::sync::mpsc;

/// How long a client may stop reading.
const IDLE_LIMIT: Duration = Duration::from_secs(60);

/// A file that `produce` writes while it is sent, on a thread that may block. If it fails the
/// connection is cut, so that a part is never taken for the whole.
pub fn download(
    media_type: &'static str,
    file_name: &str,
    produce: impl FnOnce(Output) -> anyhow::Result<()> + Send + 'static,
) -> Response {
    let (sender, mut chunks) = mpsc::channel(8);
    let producer = tokio::task::spawn_blocking(move || produce(Output(sender)));
    let sent = futures_util::stream::poll_fn(move |context| chunks.poll_recv(context));
    let end = futures_util::stream::once(async {
        let outcome = producer.await.map_err(anyhow::Error::from).flatten();
        outcome
            .map(|()| Bytes::new())
            .inspect_err(|error| tracing::error!(%error, "download failed"))
    });
    let body = futures_util::StreamExt::chain(futures_util::StreamExt::map(sent, Ok), end);
    let disposition = format!("attachment; filename=\"{file_name}\"");
    let headers = [(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)];
    (headers, Body::from_stream(body)).into_response()
}

/// The body of a response. Writing fails once the client has gone, or has stopped reading.
pub struct Output(mpsc::Sender<Bytes>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.send_timeout(Bytes::copy_from_slice(bytes), IDLE_LIMIT);
        Handle::current().block_on(sent).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
