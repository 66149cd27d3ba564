//! What a linkage takes from reviewers, and what it answers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{LinkageReport, Span};

/// A person's ruling on a pair. It holds whatever the scores say.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub source_id: String,
    pub target_id: String,
    pub confirmed: bool,
}

/// Two linked datasets.
#[derive(Debug, Clone, PartialEq)]
pub struct Linkage {
    /// Links and doubtful pairs, by source id and then target id.
    pub pairs: Vec<Pair>,
    /// Every trajectory of the source, and of the target, in id order.
    pub members: [Vec<Member>; 2],
    pub report: LinkageReport,
}

/// A link, or a doubtful pair for a person to review.
#[derive(Debug, Clone, PartialEq)]
pub struct Pair {
    /// The places of the source and the target trajectory among the members.
    pub ends: [usize; 2],
    pub linked: bool,
    /// Whether another pair would serve exactly as well. A tie is never a link.
    pub tied: bool,
    /// `None` for a confirmed pair that the method did not propose.
    pub score: Option<f64>,
    pub probability: Option<f64>,
    /// The time that the pair takes up of the source trajectory, and of the target one.
    pub claims: [Span; 2],
}

/// A trajectory that took part.
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub id: String,
    pub span: Span,
    /// Why it is unmatched if it is in no pair at all.
    pub reason: Reason,
}

/// Why a trajectory has no link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// A pair with it is in the review list.
    Doubtful,
    /// A pair with it is in the review list, because another is exactly as good.
    Tied,
    /// A reviewer rejected its pair.
    Rejected,
    /// A trajectory that it would have been linked to has a better partner.
    Taken,
    /// It has a single record.
    TooFewRecords,
    /// It lies wholly before or after the other dataset.
    NoTimeOverlap,
    /// Nothing on the other side resembles it enough.
    NoCandidate,
}
