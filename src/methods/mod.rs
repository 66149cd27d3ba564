//! The methods. They take trajectories and settings and return scores, with no database or
//! network in them.

mod diagnosis;
mod evidence;
mod model;
mod ranking;
mod report;
pub(crate) mod settings;
mod words;
mod wu;

pub mod baselines;

pub use evidence::{EvidenceReport, ExpectedAccuracy, Explanation};
pub use model::{MatchError, Model, TrainError};
pub use ranking::{Candidate, Contender, MAX_LIMIT, Method, Ranking, Verdict};
pub use report::{ModelReport, Warning, WarningCode};
pub use settings::{InvalidSetting, MatchSettings, ModelSettings};
pub use wu::IncompatibilityRates;
