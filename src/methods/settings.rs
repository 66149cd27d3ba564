//! What a user may set when training and when matching. Everything has a default.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::baselines::{Normalisation, Space};
use super::wu::MOST_TIME_UNITS;
use super::{MAX_LIMIT, Method};

/// A setting outside its range.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name} is {found}; expected {expected}")]
pub struct InvalidSetting {
    pub name: String,
    pub found: String,
    pub expected: String,
}

impl InvalidSetting {
    /// The value, or an error such as "limit is 0; expected 1 to 1000".
    pub fn unless_within<T: PartialOrd + Display>(
        name: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<T, Self> {
        if range.contains(&value) {
            return Ok(value);
        }
        let expected = format!("{} to {}", range.start(), range.end());
        Err(Self { name: name.to_owned(), found: value.to_string(), expected })
    }
}

/// Settings for training. Those left out are learned from the data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// The highest speed at which an owner travels.
    #[schema(minimum = 1, maximum = 50_000, example = 120)]
    pub vmax_kmh: Option<f64>,
    /// The step by which `naive_bayes` and `alpha_filter` group time gaps. The default is 60.
    #[schema(minimum = 1, maximum = 86_400)]
    pub time_unit_s: Option<u32>,
    /// `naive_bayes` and `alpha_filter` ignore longer time gaps. At most 4,000 time units.
    #[schema(minimum = 1)]
    pub horizon_s: Option<u32>,
    /// What to add to a source time to get the target's clock.
    #[schema(minimum = -2_000_000_000, maximum = 2_000_000_000)]
    pub clock_offset_s: Option<i32>,
    /// The metres east and north to add to a source position to get the target's map.
    #[schema(example = json!([-530, -150]), min_items = 2, max_items = 2)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position_offset_m: Option<[f64; 2]>,
}

impl ModelSettings {
    /// # Errors
    /// If a setting is out of its range.
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        within("vmax_kmh", self.vmax_kmh, 1.0, 50_000.0)?;
        within("time_unit_s", self.time_unit_s, 1.0, 86_400.0)?;
        let longest = f64::from(self.time_unit_s()) * f64::from(MOST_TIME_UNITS);
        within("horizon_s", self.horizon_s, 1.0, longest)?;
        for metres in self.position_offset_m.into_iter().flatten() {
            within("position_offset_m", Some(metres), -100_000.0, 100_000.0)?;
        }
        within("clock_offset_s", self.clock_offset_s, -2e9, 2e9)
    }

    pub(super) fn time_unit_s(&self) -> u32 {
        self.time_unit_s.unwrap_or(60)
    }
}

/// Settings for a match. A method ignores those of the others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MatchSettings {
    pub method: Method,
    /// How many candidates to list.
    #[schema(minimum = 1, maximum = 100, default = 10)]
    pub limit: usize,
    /// For `evidence`, the chance that a query's owner is not in the target, before any evidence.
    /// The default is the model's estimate for an id of its source, and 0.5 for submitted records.
    #[schema(minimum = 0.001, maximum = 0.999_999)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent_share: Option<f64>,
    /// `alpha_filter` rejects a pair that one owner would produce with a lower chance. The default
    /// is 0.01.
    #[schema(minimum = 0, maximum = 1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha1: Option<f64>,
    /// `alpha_filter` accepts a pair that two owners would produce with a lower chance. The
    /// default is 0.0001 divided by the number of candidates.
    #[schema(minimum = 0, maximum = 1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha2: Option<f64>,
    /// For `naive_bayes`, the chance that any one pair has one owner. The default is 0.5 divided
    /// by the number of candidates.
    #[schema(minimum = 1e-15, maximum = 0.999)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prior: Option<f64>,
    /// What `exact_key` and `jaro_winkler` compare. By default the only attribute that both
    /// datasets have.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "callsign")]
    pub attribute: Option<String>,
    /// The highest cost that is accepted. By default it is fitted from the costs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, example = 0.085)]
    pub threshold: Option<f64>,
    /// Only trajectories that start within this many seconds of each other are compared. For the
    /// cost over three planes and for `jaro_winkler` the default is two hours, or the median
    /// duration of a trajectory if that is longer. Otherwise all are compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, example = 7200)]
    pub window_s: Option<f64>,
    /// Where `hausdorff` and `dtw` measure. The default is `planes`, except for `dtw` on sparse
    /// data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub space: Option<Space>,
    /// The weights of the planes longitude-latitude, time-latitude and time-longitude. They add
    /// up to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = json!([0.7, 0.15, 0.15]), min_items = 3, max_items = 3)]
    pub weights: Option<[f64; 3]>,
    /// How the planes are scaled. The default is `pooled`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub normalisation: Option<Normalisation>,
    /// How many records `dtw` may stray from the diagonal, beyond the difference in length. By
    /// default any number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub band: Option<u32>,
    /// `lcss` and `edr` take records closer than this as alike. The default is a tenth of the
    /// median trajectory's radius of gyration.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(exclusive_minimum = 0, example = 500)]
    pub radius_m: Option<f64>,
}

impl Default for MatchSettings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            limit: 10,
            absent_share: None,
            alpha1: None,
            alpha2: None,
            prior: None,
            attribute: None,
            threshold: None,
            window_s: None,
            space: None,
            weights: None,
            normalisation: None,
            band: None,
            radius_m: None,
        }
    }
}

impl MatchSettings {
    /// For records from outside the source, whose absent share says nothing of them.
    #[must_use]
    pub fn for_submitted(&self) -> Self {
        Self { absent_share: self.absent_share.or(Some(0.5)), ..self.clone() }
    }

    /// # Errors
    /// If a setting is out of its range.
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        within("limit", Some(self.limit as f64), 1.0, MAX_LIMIT as f64)?;
        within("absent_share", self.absent_share, 0.001, 0.999_999)?;
        within("alpha1", self.alpha1, 0.0, 1.0)?;
        within("alpha2", self.alpha2, 0.0, 1.0)?;
        within("prior", self.prior, 1e-15, 0.999)?;
        self.validate_baselines()
    }
}

/// Checks a setting, if it is given.
pub(crate) fn within(
    name: &str,
    value: Option<impl Into<f64>>,
    least: f64,
    most: f64,
) -> Result<(), InvalidSetting> {
    value.map_or(Ok(()), |value| {
        InvalidSetting::unless_within(name, value.into(), least..=most).map(drop)
    })
}
