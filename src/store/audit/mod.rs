//! The audit log. It holds no trajectory ids or positions, only tokens that erasure can orphan.

mod chain;
mod entry;
mod read;
mod subjects;
mod verify;

pub use chain::{Checkpoint, extend_chain};
pub use entry::{Actor, Entry, append};
pub use read::{AuditEntry, Filter, export, list};
pub use subjects::{forget, tokens_of};
pub use verify::{Verification, verify};
