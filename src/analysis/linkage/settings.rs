//! What a user may set about a linkage.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::methods::settings::within;
use crate::methods::{MatchError, MatchSettings};

/// The method with its own settings, and where links end and doubt begins.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LinkageSettings {
    pub matching: MatchSettings,
    pub link_probability: Option<f64>,
    pub review_probability: Option<f64>,
}

impl LinkageSettings {
    /// # Errors
    /// If a setting is out of its range.
    pub fn validate(&self) -> Result<(), MatchError> {
        self.matching.validate()?;
        within("link_probability", self.link_probability, 0.5, 1.0)?;
        Ok(within("review_probability", self.review_probability, 0.01, self.link_probability())?)
    }

    pub(super) fn link_probability(&self) -> f64 {
        self.link_probability.unwrap_or(0.9)
    }

    pub(super) fn review_probability(&self) -> f64 {
        self.review_probability.unwrap_or(0.2)
    }
}
