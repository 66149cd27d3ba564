//! The join on an attribute, which Martinez et al. use in place of the truth.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Span;
use super::graph::{SIDES, SOURCE, TARGET};
use crate::index::Track;

/// A value that more trajectories of one side have is a category or a placeholder, not a key.
const MOST_HOLDERS: usize = 100;

/// How the links compare with the pairs that have the same value of an attribute and overlap in
/// time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JoinAgreement {
    #[schema(example = "callsign")]
    pub attribute: String,
    /// The pairs of the join.
    pub pairs: u64,
    /// The share of the join's pairs that are links. Null if the join is empty.
    pub linked_share: Option<f64>,
    /// The share of the links that are pairs of the join. Null if there are no links.
    pub share_of_links: Option<f64>,
}

impl JoinAgreement {
    /// `links` are sorted.
    pub(super) fn new(attribute: &str, joined: &[[usize; 2]], links: &[[usize; 2]]) -> Self {
        let both = joined.iter().filter(|pair| links.binary_search(pair).is_ok()).count();
        Self {
            attribute: attribute.to_owned(),
            pairs: joined.len() as u64,
            linked_share: share(both, joined.len()),
            share_of_links: share(both, links.len()),
        }
    }
}

pub(super) fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The places of the pairs that have the same value and overlap in time.
pub(super) fn join(
    attribute: &str,
    tracks: &[Vec<Track>; 2],
    spans: &[Vec<Span>; 2],
) -> Vec<[usize; 2]> {
    let mut holders: BTreeMap<&str, [Vec<usize>; 2]> = BTreeMap::new();
    for side in SIDES {
        let values: Vec<_> = tracks[side].par_iter().map(|t| t.attribute(attribute)).collect();
        for (place, value) in values.into_iter().enumerate() {
            if let Some(value) = value {
                holders.entry(value).or_default()[side].push(place);
            }
        }
    }
    (holders.values().filter(|sides| sides.iter().all(|side| side.len() <= MOST_HOLDERS)))
        .flat_map(|[sources, targets]| {
            sources.iter().flat_map(move |&a| targets.iter().map(move |&b| [a, b]))
        })
        .filter(|&[a, b]| spans[SOURCE][a].overlaps(spans[TARGET][b]))
        .collect()
}
