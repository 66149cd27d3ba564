//! How well each method does where the right answers are known: Wu et al., Section VII.
//!
//! The answers come from the user, or from a [`Split`] of one dataset. An [`Evaluation`] holds
//! figures only, and no ids.

mod measures;
mod plan;
mod split;

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use measures::{Calibration, CalibrationBin, CurvePoint, Cut, TopK, VerdictCounts};
pub use plan::Plan;
pub use split::{Side, Split};

use self::measures::Outcome;
use crate::index::sample::seeded_rng;
use crate::index::{Cancelled, Population, Progress, Track};
use crate::methods::{MAX_LIMIT, MatchError, MatchSettings, Method, Model, TrainError, Workload};

/// The settings at which the two classifiers' curves are drawn, from strict to loose.
const PRIORS: [f64; 6] = [1e-5, 1e-4, 0.001, 0.005, 0.05, 0.4];
const ALPHAS: [(f64, f64); 6] =
    [(0.1, 1e-5), (0.05, 1e-4), (0.05, 0.001), (0.01, 0.01), (0.001, 0.08), (0.001, 0.2)];

/// The target ids of each source id's owner. An empty list says that the owner is absent.
pub type KnownAnswers = BTreeMap<String, Vec<String>>;

/// Why there are no figures.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum EvaluationError {
    #[error("no query has a partner in the target, so there is nothing to measure")]
    NoPartners,
    #[error(transparent)]
    Match(#[from] MatchError),
    #[error(transparent)]
    Train(#[from] TrainError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// The figures of several methods on the same queries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = EvaluationFigures)]
pub struct Evaluation {
    pub queries: usize,
    pub queries_with_partner: usize,
    /// Source ids that were passed over because they, or all their partners, are not in the data.
    pub unknown_ids: usize,
    /// The trajectories of the target.
    pub candidates: usize,
    /// The mean over the whole source.
    pub records_per_query: f64,
    pub records_per_candidate: f64,
    pub methods: Vec<MethodFigures>,
}

/// The figures of one method.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MethodFigures {
    pub method: Method,
    pub top_k: Vec<TopK>,
    pub verdicts: VerdictCounts,
    /// The share of `match` verdicts that are right. Null if there are none.
    pub precision: Option<f64>,
    /// Its 95% interval.
    #[schema(min_items = 2, max_items = 2)]
    pub precision_interval: Option<[f64; 2]>,
    /// The share of the queries with a partner that got a right `match`.
    pub recall: f64,
    /// Its 95% interval.
    #[schema(min_items = 2, max_items = 2)]
    pub recall_interval: Option<[f64; 2]>,
    /// From the strictest cut to the loosest.
    pub curve: Vec<CurvePoint>,
    /// Null for a method without probabilities.
    pub calibration: Option<Calibration>,
}

/// A model, its datasets and a sample of queries whose answers are known.
struct Trial<'a> {
    model: &'a Model,
    source: &'a Population,
    target: &'a Population,
    queries: Vec<(Track<'a>, &'a [String])>,
    unknown_ids: usize,
}

impl<'a> Trial<'a> {
    /// Draws up to `queries` of the answers, the same ones each time.
    fn new(
        model: &'a Model,
        [source, target]: [&'a Population; 2],
        answers: &'a KnownAnswers,
        queries: usize,
    ) -> Self {
        let usable: Vec<_> = (answers.iter())
            .filter(|(_, ids)| ids.is_empty() || ids.iter().any(|id| target.find(id).is_some()))
            .filter_map(|(id, partners)| Some((source.find(id)?, partners.as_slice())))
            .collect();
        let queries = usable.sample(&mut seeded_rng(), queries).copied().collect();
        Self { model, source, target, queries, unknown_ids: answers.len() - usable.len() }
    }

    /// Runs each of the `methods` on every query. Their `limit` is ignored.
    fn evaluate(
        &self,
        methods: &[MatchSettings],
        progress: Progress,
    ) -> Result<Evaluation, EvaluationError> {
        let partnered = self.queries.iter().filter(|(_, partners)| !partners.is_empty()).count();
        if partnered == 0 {
            return Err(EvaluationError::NoPartners);
        }
        let figures = methods.iter().enumerate().map(|(n, settings)| {
            let progress = |done: f64| progress((n as f64 + done) / methods.len() as f64);
            self.figures(settings, partnered, &progress)
        });
        let mean_records = |side: &Population| side.record_count() as f64 / side.len() as f64;
        Ok(Evaluation {
            queries: self.queries.len(),
            queries_with_partner: partnered,
            unknown_ids: self.unknown_ids,
            candidates: self.target.len(),
            records_per_query: mean_records(self.source),
            records_per_candidate: mean_records(self.target),
            methods: figures.collect::<Result<_, _>>()?,
        })
    }

    fn figures(
        &self,
        settings: &MatchSettings,
        partnered: usize,
        progress: Progress,
    ) -> Result<MethodFigures, EvaluationError> {
        let reruns: Vec<Cut> = match settings.method {
            Method::NaiveBayes => PRIORS.map(|prior| Cut::Prior { prior }).into(),
            Method::AlphaFilter => {
                ALPHAS.map(|(alpha1, alpha2)| Cut::Alphas { alpha1, alpha2 }).into()
            }
            _ => Vec::new(),
        };
        let run = |n: usize, settings: &MatchSettings| {
            self.outcomes(settings, &|done| progress((n as f64 + done) / (reruns.len() + 1) as f64))
        };
        let point =
            |outcomes: &[Outcome], cut| measures::curve_point(outcomes, cut, self.target.len());
        let outcomes = run(0, settings)?;
        let mut curve = Vec::new();
        for (n, &cut) in reruns.iter().enumerate() {
            let mut settings = settings.clone();
            if let Cut::Alphas { alpha1, alpha2 } = cut {
                (settings.alpha1, settings.alpha2) = (Some(alpha1), Some(alpha2));
            } else if let Cut::Prior { prior } = cut {
                settings.prior = Some(prior);
            }
            curve.push(point(&run(n + 1, &settings)?, cut));
        }
        if reruns.is_empty() {
            curve.extend(
                measures::score_cuts(&outcomes).into_iter().map(|cut| point(&outcomes, cut)),
            );
        }

        let verdicts = measures::verdict_counts(&outcomes);
        let (right, named) =
            (verdicts.right_match as f64, verdicts.right_match + verdicts.wrong_match);
        Ok(MethodFigures {
            method: settings.method,
            top_k: measures::top_k(&outcomes),
            verdicts,
            precision: (named > 0).then(|| right / named as f64),
            precision_interval: measures::interval(right / named as f64, named),
            recall: right / partnered as f64,
            recall_interval: measures::interval(right / partnered as f64, partnered),
            curve,
            calibration: measures::calibration(&outcomes),
        })
    }

    fn outcomes(
        &self,
        settings: &MatchSettings,
        progress: Progress,
    ) -> Result<Vec<Outcome<'a>>, EvaluationError> {
        let settings = MatchSettings { limit: MAX_LIMIT, ..settings.clone() };
        let matcher = self.model.matcher(self.target, &settings, Workload::Job)?;
        let mut outcomes = Vec::new();
        for pass in self.queries.chunks(self.target.queries_per_pass()) {
            progress(outcomes.len() as f64 / self.queries.len() as f64)?;
            let queries: Vec<Track> = pass.iter().map(|&(query, _)| query).collect();
            let ranked = matcher.rank(&queries).into_iter().zip(pass);
            outcomes.extend(ranked.map(|(ranking, &(_, partners))| Outcome { ranking, partners }));
        }
        Ok(outcomes)
    }
}
