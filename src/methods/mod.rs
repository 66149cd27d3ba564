//! The methods. They take trajectories and settings and return scores, with no database or
//! network in them.

mod diagnosis;
mod evidence;
mod method;
mod model;
mod offsets;
mod ranking;
mod report;
pub(crate) mod settings;
mod words;
mod wu;

pub mod baselines;

pub use evidence::{Cases, EvidenceReport, ExpectedAccuracy, Explanation, Figures, Judge};
pub use method::{MatchError, Matcher, Workload};
pub use model::{Model, StoredModelError, TrainError};
pub use offsets::{ClockStep, Offsets, PositionOffset};
pub use ranking::{Candidate, Contender, MAX_LIMIT, Method, Ranking, Reason, Verdict};
pub use report::{ModelReport, Warning, WarningCode};
pub use settings::{InvalidSetting, MatchSettings, ModelSettings};
pub use words::percent;
pub use wu::IncompatibilityRates;
