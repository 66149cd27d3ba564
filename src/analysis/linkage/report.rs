//! A linkage in figures. It names no trajectory.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::graph::SIDES;
use super::join::{join, share};
use super::{JoinAgreement, Linker, Pair, Span};
use crate::methods::Offsets;
use crate::methods::baselines::{Blocking, Contest, CostBin, cost_histogram};

const BINS: usize = 40;

/// What a run found, before any later review.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LinkageReport {
    pub source: SideReport,
    pub target: SideReport,
    pub links: u64,
    /// The pairs left for review, ties included.
    pub doubtful: u64,
    pub tied: u64,
    /// The sum of the links' chances of being wrong. Null for a method without probabilities.
    pub expected_wrong_links: Option<f64>,
    /// The least probability of a link. Null for a method without probabilities.
    pub link_probability: Option<f64>,
    /// The highest cost of a link, given or fitted. Null if the method has no cost, or if its
    /// costs did not tell partners from strangers, in which case nothing is linked.
    pub threshold: Option<f64>,
    #[serde(flatten)]
    pub offsets: Offsets,
    /// The best and second-best scores of the source's trajectories.
    pub histogram: Vec<CostBin>,
    /// For a cost, the pairs within the window. Otherwise the pairs that were shortlisted. The
    /// known pairs are those of the join.
    pub blocking: Blocking,
    /// Null unless an attribute was named, or the datasets share exactly one.
    pub join: Option<JoinAgreement>,
}

/// How much of one dataset was linked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SideReport {
    pub trajectories: u64,
    pub matched: u64,
    pub matched_share: f64,
    /// The trajectories that are linked to several fragments.
    pub with_fragments: u64,
}

impl SideReport {
    fn new(trajectories: usize, mut linked: Vec<usize>) -> Self {
        linked.sort_unstable();
        let matched = || linked.chunk_by(|a, b| a == b);
        Self {
            trajectories: trajectories as u64,
            matched: matched().count() as u64,
            matched_share: share(matched().count(), trajectories).unwrap_or(0.0),
            with_fragments: matched().filter(|links| links.len() > 1).count() as u64,
        }
    }
}

impl Linker<'_> {
    /// `candidates` are the sorted places of all scored pairs.
    pub(super) fn report(
        &self,
        pairs: &[Pair],
        spans: &[Vec<Span>; 2],
        candidates: &[[usize; 2]],
        contests: &[Contest],
        threshold: Option<f64>,
    ) -> LinkageReport {
        let linked = || pairs.iter().filter(|pair| pair.linked);
        let links: Vec<[usize; 2]> = linked().map(|pair| pair.ends).collect();
        let [source, target] = SIDES
            .map(|s| SideReport::new(spans[s].len(), links.iter().map(|ends| ends[s]).collect()));
        let attribute = self.join_attribute();
        let joined = attribute.map_or(Vec::new(), |name| join(name, &self.tracks, spans));
        let doubts = linked().filter_map(|pair| Some(1.0 - pair.probability?));
        LinkageReport {
            source,
            target,
            links: links.len() as u64,
            doubtful: (pairs.len() - links.len()) as u64,
            tied: pairs.iter().filter(|pair| pair.tied).count() as u64,
            expected_wrong_links: self.has_odds().then(|| doubts.fold(0.0, |sum, more| sum + more)),
            link_probability: self.has_odds().then(|| self.settings.link_probability()),
            threshold,
            offsets: self.model.offsets().clone(),
            histogram: match self.matcher.costs() {
                Some(_) => cost_histogram(contests),
                None => signed_histogram(contests),
            },
            blocking: self.blocking(candidates, &joined),
            join: attribute.map(|name| JoinAgreement::new(name, &joined, &links)),
        }
    }

    fn join_attribute(&self) -> Option<&str> {
        let [source, target] = self.populations.map(|side| side.attribute_names());
        let shared: BTreeSet<&str> = &source & &target;
        let only = shared.first().copied().filter(|_| shared.len() == 1);
        self.settings.matching.attribute.as_deref().or(only)
    }

    fn blocking(&self, candidates: &[[usize; 2]], known: &[[usize; 2]]) -> Blocking {
        let [sources, targets] = &self.tracks;
        if let Some(costs) = self.matcher.costs() {
            let known: Vec<_> = known.iter().map(|&[a, b]| (sources[a], targets[b])).collect();
            return costs.blocking(sources, &known);
        }
        let kept = known.iter().filter(|pair| candidates.binary_search(pair).is_ok()).count();
        let compared = share(candidates.len(), sources.len() * targets.len());
        Blocking {
            window_s: None,
            pairs: candidates.len() as u64,
            reduction_ratio: 1.0 - compared.unwrap_or(0.0),
            pairs_completeness: share(kept, known.len()),
        }
    }
}

/// Bins that are even near zero and widen beyond, since match weights run into the thousands.
fn signed_histogram(contests: &[Contest]) -> Vec<CostBin> {
    let scores = || contests.iter().flat_map(|c| [Some(c.best), c.runner_up]).flatten();
    let (Some(low), Some(high)) = (scores().reduce(f64::min), scores().reduce(f64::max)) else {
        return Vec::new();
    };
    let count = if low < high { BINS } else { 1 };
    let edge = |n: usize| match n {
        0 => low,
        _ if n == count => high,
        _ => (low.asinh() + (high.asinh() - low.asinh()) * n as f64 / count as f64).sinh(),
    };
    let mut bins: Vec<CostBin> = (0..count)
        .map(|n| CostBin { from: edge(n), to: edge(n + 1), best: 0, runner_up: 0 })
        .collect();
    let place =
        |bins: &[CostBin], score| bins.partition_point(|bin| bin.to <= score).min(count - 1);
    for contest in contests {
        let best = place(&bins, contest.best);
        bins[best].best += 1;
        if let Some(second) = contest.runner_up.map(|score| place(&bins, score)) {
            bins[second].runner_up += 1;
        }
    }
    bins
}
