//! A trained model, and the one interface to every method.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::baselines::{BaselineError, Baselines, Prepared};
use super::diagnosis::{self, Findings};
use super::evidence::{Evidence, Training};
use super::wu::{self, Classifier};
use super::{
    Contender, Explanation, IncompatibilityRates, InvalidSetting, MatchSettings, Method,
    ModelReport, ModelSettings, Ranking, Verdict, WarningCode,
};
use crate::index::motion::{contradicts_itself, learn_vmax_mps};
use crate::index::sample::Sample;
use crate::index::segments::points;
use crate::index::{Cancelled, Population, Progress, Track};

const KMH_PER_MPS: f64 = 3.6;

/// Why no model could be trained.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum TrainError {
    #[error(transparent)]
    InvalidSetting(#[from] InvalidSetting),
    /// The datasets offer nothing to learn from. The text says why.
    #[error("{0}")]
    NothingToLearn(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Why a query was not answered.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum MatchError {
    #[error(transparent)]
    InvalidSetting(#[from] InvalidSetting),
    /// The method cannot answer this query. The text says why, and what to do.
    #[error("{0}")]
    Refused(String),
}

impl From<BaselineError> for MatchError {
    fn from(error: BaselineError) -> Self {
        match error {
            BaselineError::InvalidSetting(setting) => Self::InvalidSetting(setting),
            refusal => Self::Refused(refusal.to_string()),
        }
    }
}

/// Everything learned from a source and a target. It holds no trajectory ids, and stays valid
/// when the datasets grow.
#[derive(Serialize, Deserialize)]
pub struct Model {
    report: ModelReport,
    evidence: Evidence,
}

impl Model {
    /// Learns without labels. `known_pairs` are source and target ids with one owner. Without a
    /// `source`, the model serves submitted trajectories.
    ///
    /// # Errors
    /// If a setting is out of range, there is nothing to learn from, or `progress` cancels.
    pub fn train(
        source: Option<&Population>,
        target: &Population,
        settings: &ModelSettings,
        known_pairs: &[(String, String)],
        progress: Progress,
    ) -> Result<Self, TrainError> {
        settings.validate()?;
        let sides = [("source", source.unwrap_or(target)), ("target", target)];
        if let Some((side, _)) = sides.iter().rfind(|(_, population)| population.is_empty()) {
            return Err(TrainError::NothingToLearn(format!(
                "the {side} has no records; import some first"
            )));
        }
        let mut samples = sides.map(|(_, population)| Sample::draw(population.tracks()));
        let vmax_mps = settings.vmax_kmh.map_or_else(
            || learn_vmax_mps(samples.iter().flat_map(|sample| &sample.points)),
            |kmh| (kmh / KMH_PER_MPS) as f32,
        );
        let left_out = samples
            .each_mut()
            .map(|sample| sample.leave_out(|points| contradicts_itself(points, vmax_mps)));
        let known: Vec<(Track, Track)> = (known_pairs.iter())
            .filter_map(|(query, owner)| source?.find(query).zip(target.find(owner)))
            .collect();
        let (unit_s, horizon_s) = (settings.time_unit_s(), settings.horizon_s);
        let incompatibility =
            IncompatibilityRates::learn(&samples.each_ref(), vmax_mps, unit_s, horizon_s);
        // Built once here, and not by each thread that finds them missing.
        target.shards();
        progress(0.05)?;

        let evidence = Training {
            samples: &samples,
            has_source: source.is_some(),
            target,
            known_pairs: &known,
            vmax_mps,
            offset_s: settings.clock_offset_s,
            progress: &|share| progress(0.05 + 0.9 * share),
        }
        .run()?;
        let clock_offset_s = evidence.offset_s();
        let mut report = ModelReport {
            warnings: Vec::new(),
            vmax_kmh: settings.vmax_kmh.unwrap_or(f64::from(vmax_mps) * KMH_PER_MPS),
            clock_offset_s,
            overlap: source.map(|_| diagnosis::overlap(&samples, clock_offset_s)),
            known_pairs: known.len(),
            evidence: evidence.report(),
            incompatibility,
            baselines: Baselines::fit(source, target, i64::from(clock_offset_s) * 1000),
        };
        let findings = Findings {
            samples: &samples,
            offset_was_found: settings.clock_offset_s.is_none(),
            contradicting_ids: left_out[usize::from(source.is_none())..].iter().sum(),
            unknown_pairs: known_pairs.len() - known.len(),
        };
        report.warnings = findings.warnings(&report);
        Ok(Self { report, evidence })
    }

    pub fn report(&self) -> &ModelReport {
        &self.report
    }

    /// Ranks the target's trajectories for a query from the source.
    ///
    /// # Errors
    /// As [`Model::rank_each`].
    pub fn rank(
        &self,
        query: Track,
        target: &Population,
        settings: &MatchSettings,
    ) -> Result<Ranking, MatchError> {
        Ok(self.rank_each(&[query], target, settings)?.remove(0))
    }

    /// A ranking for each query. They share one pass over the target, so give at most
    /// [`Population::queries_per_pass`].
    ///
    /// # Errors
    /// If a setting is out of range, or the method refuses a query.
    pub fn rank_each(
        &self,
        queries: &[Track],
        target: &Population,
        settings: &MatchSettings,
    ) -> Result<Vec<Ranking>, MatchError> {
        settings.validate()?;
        if self.learned_nothing() || queries.is_empty() {
            return Ok(vec![Ranking::empty(Verdict::InsufficientEvidence); queries.len()]);
        }
        let candidates = target.len().max(1) as f64;
        let classify = |classifier| {
            let shifted = |&query: &Track| points(query, self.report.clock_offset_s);
            let queries: Vec<_> = queries.iter().map(shifted).collect();
            wu::rank(&self.report.incompatibility, classifier, &queries, target, settings.limit)
        };
        Ok(match settings.method {
            Method::Evidence => self.evidence.rank(queries, target, settings.limit),
            Method::NaiveBayes => classify(Classifier::NaiveBayes {
                prior: settings.prior.unwrap_or(0.5 / candidates),
            }),
            Method::AlphaFilter => classify(Classifier::AlphaFilter {
                alpha1: settings.alpha1.unwrap_or(0.01),
                alpha2: settings.alpha2.unwrap_or(1e-4 / candidates),
            }),
            _ => self.report.baselines.rank(queries, target, settings)?,
        })
    }

    /// Makes the target ready for many queries. The methods that learn nothing then answer from
    /// what this returns.
    ///
    /// # Errors
    /// If a setting is out of range, or the method cannot be used on this target.
    pub fn prepare<'a>(
        &self,
        target: &'a Population,
        settings: &MatchSettings,
    ) -> Result<Option<Prepared<'a>>, MatchError> {
        if matches!(settings.method, Method::Evidence | Method::NaiveBayes | Method::AlphaFilter) {
            target.shards();
            return Ok(None);
        }
        Ok(Some(self.report.baselines.prepare(target, settings)?))
    }

    /// Each query's best candidates by `evidence`, best first, for a caller that decides many
    /// queries together. They share a pass, as in [`Model::rank_each`].
    pub fn contenders<'a>(
        &self,
        queries: &[Track],
        target: &'a Population,
    ) -> Vec<Vec<Contender<'a>>> {
        if self.learned_nothing() {
            return vec![Vec::new(); queries.len()];
        }
        self.evidence.contenders(queries, target)
    }

    /// Who would rank first by `evidence` if every candidate were scored in full. It is slow, and
    /// shows what the search misses.
    pub fn exhaustive_winner<'a>(&self, query: Track, target: &'a Population) -> Option<Track<'a>> {
        self.evidence.exhaustive_winner(query, target)
    }

    /// Why `evidence` scores a query and any trajectory of the target as it does.
    ///
    /// # Errors
    /// If the model had nothing to learn from.
    pub fn explain(
        &self,
        query: Track,
        candidate: Track,
        target: &Population,
    ) -> Result<Explanation, MatchError> {
        if self.learned_nothing() {
            return Err(MatchError::Refused(
                "the model had nothing to learn from; read its warnings".into(),
            ));
        }
        Ok(self.evidence.explain(query, candidate, target, self.report.incompatibility.vmax_mps))
    }

    fn learned_nothing(&self) -> bool {
        let fatal = [WarningCode::NoSharedArea, WarningCode::SwappedCoordinates];
        self.report.warnings.iter().any(|warning| fatal.contains(&warning.code))
    }

    /// The ids that move as no one owner could, in order. Training leaves such ids out.
    pub fn contradicting_ids<'a>(&self, population: &'a Population) -> Vec<&'a str> {
        let vmax_mps = self.report.incompatibility.vmax_mps;
        let tracks = population.tracks().into_par_iter();
        tracks.filter(|&t| contradicts_itself(&points(t, 0), vmax_mps)).map(Track::id).collect()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a model has only text keys")
    }

    /// # Errors
    /// If the bytes are not what [`Model::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice(bytes)
    }
}

#[cfg(test)]
mod tests;
