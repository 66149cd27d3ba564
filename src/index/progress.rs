//! How long work reports its progress and learns that it should stop.

/// The work was told to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

/// Called between batches, from any thread, with the share done from 0 to 1.
pub type Progress<'a> = &'a (dyn Fn(f64) -> Result<(), Cancelled> + Sync);

/// For work that nobody watches.
pub const UNWATCHED: Progress<'static> = &|_| Ok(());
