//! Instants, to the millisecond.

use std::fmt;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use super::InvalidValue;

/// An instant from 1970 to 2099, in milliseconds. It is written as RFC 3339 in UTC.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[serde(try_from = "DateTime<Utc>", into = "DateTime<Utc>")]
#[schema(value_type = String, format = DateTime, example = "2026-10-05T06:35:00Z")]
#[repr(transparent)]
pub struct Time(i64);

impl Time {
    pub const MIN: Self = Self(0);
    /// The end of 2099. The limit lets the index count seconds in 32 bits.
    pub const MAX: Self = Self(4_102_444_800_000 - 1);

    /// # Errors
    /// If the instant is before 1970 or after 2099.
    #[inline]
    pub fn from_unix_ms(milliseconds: i64) -> Result<Self, InvalidValue> {
        if (Self::MIN.0..=Self::MAX.0).contains(&milliseconds) {
            return Ok(Self(milliseconds));
        }
        let found = DateTime::from_timestamp_millis(milliseconds)
            .map_or_else(|| milliseconds.to_string(), rfc3339);
        Err(InvalidValue::new("time", found, "a time from 1970 to 2099"))
    }

    #[inline]
    pub fn unix_ms(self) -> i64 {
        self.0
    }

    /// Negative if `earlier` is in fact later.
    #[inline]
    pub fn seconds_since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0) as f64 / 1000.0
    }

    /// Stops at [`Time::MIN`] and [`Time::MAX`].
    #[inline]
    #[must_use]
    pub fn plus_ms(self, milliseconds: i64) -> Self {
        Self(self.0.saturating_add(milliseconds).clamp(Self::MIN.0, Self::MAX.0))
    }
}

impl TryFrom<DateTime<Utc>> for Time {
    type Error = InvalidValue;

    fn try_from(instant: DateTime<Utc>) -> Result<Self, InvalidValue> {
        Self::from_unix_ms(instant.timestamp_millis())
    }
}

impl From<Time> for DateTime<Utc> {
    fn from(time: Time) -> Self {
        Self::from_timestamp_millis(time.0).expect("every Time is within chrono's range")
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&rfc3339((*self).into()))
    }
}

fn rfc3339(instant: DateTime<Utc>) -> String {
    instant.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_with_a_zone_reads_back_in_utc() {
        let time: Time = serde_json::from_str(r#""2026-10-05T14:35:00.250+08:00""#).unwrap();
        assert_eq!(serde_json::to_string(&time).unwrap(), r#""2026-10-05T06:35:00.250Z""#);
    }

    #[test]
    fn a_time_out_of_range_is_named() {
        let error = Time::from_unix_ms(-1000).unwrap_err();
        assert_eq!(
            error.to_string(),
            "time is 1969-12-31T23:59:59Z; expected a time from 1970 to 2099"
        );
        assert_eq!(Time::MAX.to_string(), "2099-12-31T23:59:59.999Z");
    }
}
