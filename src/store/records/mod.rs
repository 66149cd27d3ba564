//! Records, packed into one segment for each trajectory and import.
//!
//! Duplicates are merged within an import on write and across imports on read, so that undoing one
//! import takes nothing from another.

mod append;
mod read;
mod remove;
mod segment;
mod summary;

pub use append::{Appended, SegmentSink, append, undo_append};
pub use read::{Selection, attribute_names, for_each, ids, ids_since, read, stored_count};
pub use remove::{older_than, remove_trajectories, trim};
pub use summary::Counts;
