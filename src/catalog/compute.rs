//! The threads that score, apart from those that serve requests.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::ThreadPoolBuilder;
use tokio::sync::{Semaphore, oneshot};

use crate::index::{Cancelled, Progress};

/// The most requests that may be scoring or waiting to.
const INTERACTIVE_QUEUE: usize = 256;

static INTERACTIVE_PLACES: Semaphore = Semaphore::const_new(INTERACTIVE_QUEUE);

#[derive(Debug, thiserror::Error)]
#[error("too many requests are waiting to be scored")]
pub struct Busy;

/// Runs a request's work on rayon's global pool. The [`Progress`] that it is given reports
/// cancellation once the caller has stopped waiting, as when the client disconnects.
pub async fn interactive<T: Send + 'static>(
    work: impl FnOnce(Progress) -> T + Send + 'static,
) -> Result<T, Busy> {
    let place = INTERACTIVE_PLACES.try_acquire().map_err(|_| Busy)?;
    let abandoned = SetOnDrop::default();
    let flag = Arc::clone(&abandoned.0);
    let (task, outcome) = relay(move || {
        let _place = place;
        work(&|_| if flag.load(Relaxed) { Err(Cancelled) } else { Ok(()) })
    });
    rayon::spawn(task);
    Ok(outcome.await)
}

/// Runs long work on a pool of its own, with a thread for every core that gives way to those of
/// requests. In a shared pool, a thread that waits would start the next job on top of this one.
pub async fn batch<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (task, outcome) = relay(work);
    let pool = ThreadPoolBuilder::new()
        .thread_name(|n| format!("batch-{n}"))
        .start_handler(|_| lower_thread_priority())
        .build()
        .expect("the system can start threads");
    pool.spawn(task);
    outcome.await
}

/// Runs work that waits or is not parallel on a thread of its own.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (task, outcome) = relay(work);
    tokio::task::spawn_blocking(task);
    outcome.await
}

/// Carries a result or a panic from a pool to the task that waits. Rayon itself would abort.
fn relay<T: Send>(
    work: impl FnOnce() -> T + Send,
) -> (impl FnOnce() + Send, impl Future<Output = T>) {
    let (sender, receiver) = oneshot::channel();
    let task = move || drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
    let outcome = async {
        let result = receiver.await.expect("a pool runs every task");
        result.unwrap_or_else(|panic| resume_unwind(panic))
    };
    (task, outcome)
}

#[derive(Default)]
struct SetOnDrop(Arc<AtomicBool>);

impl Drop for SetOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Only Linux keeps a priority for each thread. Elsewhere this would slow the whole process.
fn lower_thread_priority() {
    if cfg!(target_os = "linux") {
        rustix::process::nice(5).ok();
    }
}
