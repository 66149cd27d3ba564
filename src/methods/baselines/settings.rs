//! What a user may choose about the methods that learn nothing.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::methods::{InvalidSetting, MatchSettings};

/// Where a distance is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    /// The weighted cost of Martinez et al. over three planes of z-scores.
    Planes,
    /// Between positions, in metres, as in the comparison of Wu et al.
    Metres,
}

/// Whose mean and deviation turn time, longitude and latitude into z-scores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Normalisation {
    /// Those of all records of both datasets, when the model was trained.
    #[default]
    Pooled,
    /// Each trajectory's own, which compares shapes alone.
    PerTrajectory,
}

impl MatchSettings {
    pub(in crate::methods) fn validate_baselines(&self) -> Result<(), InvalidSetting> {
        let invalid = |name, found: &dyn std::fmt::Debug, expected: &str| {
            Err(InvalidSetting {
                name: String::from(name),
                found: format!("{found:?}"),
                expected: expected.into(),
            })
        };
        let not_negative = |value: &f64| (0.0..f64::INFINITY).contains(value);
        for (name, value) in [("threshold", self.threshold), ("window_s", self.window_s)] {
            if let Some(value) = value.filter(|value| !not_negative(value)) {
                return invalid(name, &value, "0 or more");
            }
        }
        if let Some(radius) = self.radius_m.filter(|&radius| !(radius > 0.0 && radius <= 2e7)) {
            return invalid("radius_m", &radius, "above 0 and up to 20000000");
        }
        let adds_up = |weights: &[f64; 3]| (weights.iter().sum::<f64>() - 1.0).abs() < 0.011;
        match self.weights {
            Some(weights) if !(weights.iter().all(not_negative) && adds_up(&weights)) => {
                invalid("weights", &weights, "three numbers of 0 or more that add up to 1")
            }
            _ => Ok(()),
        }
    }
}
