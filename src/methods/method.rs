//! The one interface to every method.

use rayon::prelude::*;

use super::baselines::{BaselineError, Baselines, Prepared};
use super::evidence::Evidence;
use super::wu::{self, Classifier};
use super::{
    Contender, IncompatibilityRates, InvalidSetting, MatchSettings, Method, Model, Offsets,
    Ranking, Reason,
};
use crate::index::segments::Point;
use crate::index::{Cancelled, Population, Progress, Track};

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

/// What a [`Matcher`] should be ready for.
#[derive(Clone, Copy)]
pub enum Workload<'a, 'b> {
    /// These queries, within a few seconds.
    Request(&'b [Track<'a>]),
    /// Any number of queries, however long they take.
    Job,
}

/// One method with its settings, ready for queries to one target. The queries of a call share one
/// pass over it, so give at most [`Population::queries_per_pass`].
pub trait Matcher<'a>: Sync {
    fn rank(&self, queries: &[Track]) -> Vec<Ranking>;

    /// Each query's best candidates, for a caller that decides many queries together.
    ///
    /// # Errors
    /// If `progress` cancels.
    fn contenders(
        &self,
        queries: &[Track],
        progress: Progress,
    ) -> Result<Vec<Vec<Contender<'a>>>, Cancelled>;

    /// Whether contenders have odds.
    fn has_odds(&self) -> bool;

    /// The most that any probability for this query may be, whatever other queries claim.
    fn ceiling(&self, _query: Track) -> f64 {
        1.0
    }

    /// For the methods whose score is a cost.
    fn costs(&self) -> Option<&Prepared<'a>> {
        None
    }
}

impl Model {
    /// # Errors
    /// If a setting is out of range, or the method cannot be used on this target or workload.
    pub fn matcher<'a>(
        &'a self,
        target: &'a Population,
        settings: &MatchSettings,
        workload: Workload,
    ) -> Result<Box<dyn Matcher<'a> + 'a>, MatchError> {
        settings.validate()?;
        if self.parameters.findings.area_fault.is_some() {
            return Ok(Box::new(NoSharedArea));
        }
        let (parameters, limit) = (&self.parameters, settings.limit);
        let candidates = target.len().max(1) as f64;
        let classifying = |classifier| {
            let (rates, offsets) = (&parameters.incompatibility, &parameters.evidence.offsets);
            Box::new(Classifying { rates, classifier, offsets, target, limit })
        };
        Ok(match settings.method {
            Method::Evidence => Box::new(Weighing {
                evidence: &parameters.evidence,
                target,
                absent_share: settings.absent_share,
                limit,
            }),
            Method::NaiveBayes => classifying(Classifier::NaiveBayes {
                prior: settings.prior.unwrap_or(0.5 / candidates),
            }),
            Method::AlphaFilter => classifying(Classifier::AlphaFilter {
                alpha1: settings.alpha1.unwrap_or(0.01),
                alpha2: settings.alpha2.unwrap_or(1e-4 / candidates),
            }),
            Method::Hausdorff
            | Method::Dtw
            | Method::Lcss
            | Method::Edr
            | Method::P2t
            | Method::ExactKey
            | Method::JaroWinkler => {
                Box::new(Costing::new(&parameters.baselines, target, settings, workload)?)
            }
        })
    }
}

struct Weighing<'a> {
    evidence: &'a Evidence,
    target: &'a Population,
    absent_share: Option<f64>,
    limit: usize,
}

impl<'a> Matcher<'a> for Weighing<'a> {
    fn rank(&self, queries: &[Track]) -> Vec<Ranking> {
        self.evidence.answer(queries, self.target, self.absent_share, |answer| {
            Ranking::new(answer.reason, answer.candidates(self.limit))
        })
    }

    fn contenders(
        &self,
        queries: &[Track],
        progress: Progress,
    ) -> Result<Vec<Vec<Contender<'a>>>, Cancelled> {
        progress(0.0)?;
        Ok(self.evidence.answer(queries, self.target, self.absent_share, |a| a.contenders()))
    }

    fn has_odds(&self) -> bool {
        true
    }

    fn ceiling(&self, query: Track) -> f64 {
        self.evidence.ceiling(query)
    }
}

struct Classifying<'a> {
    rates: &'a IncompatibilityRates,
    classifier: Classifier,
    offsets: &'a Offsets,
    target: &'a Population,
    limit: usize,
}

impl<'a> Matcher<'a> for Classifying<'a> {
    fn rank(&self, queries: &[Track]) -> Vec<Ranking> {
        let points = |&query: &Track| self.offsets.records(query).iter().map(Point::of).collect();
        let queries: Vec<Vec<Point>> = queries.iter().map(points).collect();
        wu::rank(self.rates, self.classifier, &queries, self.target, self.limit)
    }

    fn contenders(
        &self,
        queries: &[Track],
        progress: Progress,
    ) -> Result<Vec<Vec<Contender<'a>>>, Cancelled> {
        progress(0.0)?;
        let accepted = |ranking: Ranking| {
            let accepted = ranking.candidates.into_iter().filter(|c| c.accepted == Some(true));
            let contenders = accepted.filter_map(|found| {
                let ln_odds = found.probability.map(|p| (p / (1.0 - p).max(f64::EPSILON)).ln());
                Some(Contender { track: self.target.find(&found.id)?, score: found.score, ln_odds })
            });
            contenders.collect()
        };
        Ok(self.rank(queries).into_iter().map(accepted).collect())
    }

    fn has_odds(&self) -> bool {
        matches!(self.classifier, Classifier::NaiveBayes { .. })
    }
}

struct Costing<'a> {
    prepared: Prepared<'a>,
    limit: usize,
}

impl<'a> Costing<'a> {
    fn new(
        baselines: &Baselines,
        target: &'a Population,
        settings: &MatchSettings,
        workload: Workload,
    ) -> Result<Self, BaselineError> {
        let prepared = match workload {
            Workload::Request(queries) => baselines.prepare_for(queries, target, settings)?,
            Workload::Job => baselines.prepare(target, settings)?,
        };
        Ok(Self { prepared, limit: settings.limit })
    }
}

impl<'a> Matcher<'a> for Costing<'a> {
    fn rank(&self, queries: &[Track]) -> Vec<Ranking> {
        queries.par_iter().map(|&query| self.prepared.rank(query, self.limit)).collect()
    }

    fn contenders(
        &self,
        queries: &[Track],
        progress: Progress,
    ) -> Result<Vec<Vec<Contender<'a>>>, Cancelled> {
        // One cost can take minutes, so each query looks for a cancellation.
        let contenders = |&query: &Track| {
            progress(0.0)?;
            // A threshold is fitted to the best two of each query.
            let nearest = self.prepared.nearest(query, self.limit.max(2)).into_iter();
            Ok(nearest
                .map(|n| Contender { track: n.track, score: n.cost, ln_odds: None })
                .collect())
        };
        queries.par_iter().map(contenders).collect()
    }

    fn has_odds(&self) -> bool {
        false
    }

    fn costs(&self) -> Option<&Prepared<'a>> {
        Some(&self.prepared)
    }
}

/// Stands in for every method of a model that had nothing to learn from.
struct NoSharedArea;

impl<'a> Matcher<'a> for NoSharedArea {
    fn rank(&self, queries: &[Track]) -> Vec<Ranking> {
        vec![Ranking::empty(Reason::OutsideArea); queries.len()]
    }

    fn contenders(
        &self,
        queries: &[Track],
        _: Progress,
    ) -> Result<Vec<Vec<Contender<'a>>>, Cancelled> {
        Ok(vec![Vec::new(); queries.len()])
    }

    fn has_odds(&self) -> bool {
        true
    }
}
