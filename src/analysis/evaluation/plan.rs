//! What an evaluation is asked to do.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Evaluation, EvaluationError, KnownAnswers, Split, Trial};
use crate::index::{Population, Progress};
use crate::methods::settings::within;
use crate::methods::{InvalidSetting, MatchSettings, Model, ModelSettings};

const MOST_METHODS: f64 = 20.0;
const MOST_QUERIES: f64 = 100_000.0;

/// The settings of an evaluation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = EvaluationPlan)]
pub struct Plan {
    pub methods: Vec<MatchSettings>,
    pub queries: u32,
    /// Null if known pairs were given.
    pub split: Option<Split>,
}

impl Plan {
    /// # Errors
    /// If a setting is out of its range.
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        within("the length of methods", Some(self.methods.len() as f64), 1.0, MOST_METHODS)?;
        within("queries", Some(self.queries), 1.0, MOST_QUERIES)?;
        self.methods.iter().try_for_each(MatchSettings::validate)?;
        self.split.iter().try_for_each(Split::validate)
    }

    /// Measures a model on its own source and target.
    ///
    /// # Errors
    /// If no query has a partner, a method refuses its settings, or `progress` cancels.
    pub fn on_known_answers(
        &self,
        model: &Model,
        sides: [&Population; 2],
        answers: &KnownAnswers,
        progress: Progress,
    ) -> Result<Evaluation, EvaluationError> {
        Trial::new(model, sides, answers, self.queries as usize).evaluate(&self.methods, progress)
    }

    /// Splits the dataset, trains on the halves without the answers, and measures that model.
    ///
    /// # Errors
    /// As [`Plan::on_known_answers`], and if the halves offer nothing to learn from.
    pub fn on_split(
        &self,
        split: &Split,
        dataset: &Population,
        settings: &ModelSettings,
        progress: Progress,
    ) -> Result<Evaluation, EvaluationError> {
        let halves = split.apply(dataset, &|done| progress(0.1 * done))?;
        let (source, target) = (&halves.source, &halves.target);
        // Both halves keep one clock and one map.
        let settings = ModelSettings {
            clock_offset_s: Some(0),
            position_offset_m: Some([0.0; 2]),
            ..settings.clone()
        };
        let training = |done| progress(0.1 + 0.3 * done);
        let model = Model::train(Some(source), target, &settings, &[], &training)?;
        let measuring = |done| progress(0.4 + 0.6 * done);
        self.on_known_answers(&model, [source, target], &halves.answers, &measuring)
    }
}
