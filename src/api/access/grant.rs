//! What a key, a role or a request may state.

use crate::api::http::within;
use crate::api::{ApiResult, Code, Name};
use crate::store::keys::{Grant, Scope};

const MAX_PURPOSE_CHARS: usize = 1000;

pub fn check_grant(grant: &Grant) -> ApiResult<()> {
    if grant.scopes.contains(&Scope::Admin) && grant.datasets.is_some() {
        let detail = "the scope admin cannot be limited to datasets, since it can make any key";
        return Err(Code::InvalidRequest.because(detail));
    }
    for name in grant.datasets.iter().flatten() {
        let invalid = |cause| Code::InvalidRequest.because(format!("datasets: {cause}"));
        Name::try_from(name.clone()).map_err(invalid)?;
    }
    grant.purpose.as_deref().map(check_purpose).transpose()?;
    within("requests_per_minute", grant.requests_per_minute.unwrap_or(1), 1..=i32::MAX)?;
    within("daily_id_quota", grant.daily_id_quota.unwrap_or(1), 1..=1 << 53).map(drop)
}

pub fn check_purpose(purpose: &str) -> ApiResult<()> {
    // Postgres cannot store it, so a refusal under this purpose would leave no entry.
    if purpose.contains('\0') {
        return Err(Code::InvalidRequest.because("purpose may not contain NUL"));
    }
    within("the length of purpose", purpose.trim().chars().count(), 1..=MAX_PURPOSE_CHARS).map(drop)
}
