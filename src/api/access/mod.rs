//! Who is calling, what they may do, and the record of what they did.

mod gate;
mod grant;
mod oidc;
mod permit;
mod replay;
mod route;
pub mod scope;

pub(super) use gate::{Gate, admit};
pub(super) use grant::check_grant;
pub use oidc::Oidc;
pub use permit::Permit;
pub(super) use replay::IDEMPOTENCY_KEY;
