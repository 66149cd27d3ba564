//! Checks that many requests share: names and ranges.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ApiResult;
use crate::methods::InvalidSetting;

/// 1 to 100 ASCII letters, digits, `.`, `_` and `-`, starting with a letter or a digit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, pattern = "^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$", example = "cards")]
pub struct Name(String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_valid = name.len() <= 100
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|next| next.is_ascii_alphanumeric() || "._-".contains(next));
        is_valid.then_some(Self(name)).ok_or(
            "a name has 1 to 100 letters, digits, '.', '_' and '-', and starts with a letter or digit",
        )
    }
}

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The value, or a refusal that names the field and its range.
pub fn within<T: PartialOrd + Display>(
    field: &str,
    value: T,
    range: RangeInclusive<T>,
) -> ApiResult<T> {
    Ok(InvalidSetting::unless_within(field, value, range)?)
}
