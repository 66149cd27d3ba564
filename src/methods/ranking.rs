//! What a match asks and answers, whatever the method.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The most candidates that one query can list.
pub const MAX_LIMIT: usize = 100;
/// The least probability at which a candidate is called a match.
pub(super) const MATCH_PROBABILITY: f64 = 0.99;

/// How candidates are scored.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Match weights from time, distance, shared places and attributes, with calibrated
    /// probabilities.
    #[default]
    Evidence,
    /// Naive Bayes matching of Wu et al.
    NaiveBayes,
    /// (α1, α2)-filtering of Wu et al.
    AlphaFilter,
    /// The cost of Martinez et al. with the Hausdorff distance.
    Hausdorff,
    /// Dynamic time warping.
    Dtw,
    /// Longest common subsequence.
    Lcss,
    /// Edit distance on real sequences.
    Edr,
    /// Mean distance from each query record to the candidate.
    P2t,
    /// Equal values of an attribute.
    ExactKey,
    /// Jaro-Winkler similarity of an attribute.
    JaroWinkler,
}

/// What the ranking as a whole says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The first candidate is the owner.
    Match,
    /// The owner may be among the candidates, but none stands out enough to be named.
    Ambiguous,
    /// The owner is probably not in the target.
    NoMatch,
    /// The query says too little to decide.
    InsufficientEvidence,
    /// The source has no trajectory with this id.
    UnknownId,
}

/// A trajectory of the target that may have the query's owner.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    #[schema(example = "p-0417")]
    pub id: String,
    /// For `evidence`, the match weight in bits. For the classifiers of Wu et al., their
    /// Equation 2. For the other methods a cost, of which less is better.
    #[schema(example = 23.1)]
    pub score: f64,
    /// The chance that this is the owner. Null for a method that has none.
    #[schema(example = 0.998)]
    pub probability: Option<f64>,
    /// Whether the method's classifier or threshold accepts the pair. `evidence` has neither.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<bool>,
}

/// The answer to one query.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ranking {
    pub verdict: Verdict,
    /// Best first, with ties in id order.
    pub candidates: Vec<Candidate>,
}

impl Ranking {
    /// A verdict with no candidates, for when nothing at all can be said.
    pub fn empty(verdict: Verdict) -> Self {
        Self { verdict, candidates: Vec::new() }
    }
}

/// A candidate with its odds, before it competes with the others.
#[derive(Clone, Copy)]
pub struct Contender<'a> {
    pub track: crate::index::Track<'a>,
    pub weight_bits: f64,
    /// The natural logarithm of the odds that this is the owner, against the owner being absent.
    pub ln_odds: f64,
}
