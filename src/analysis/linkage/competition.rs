//! The odds of each pair once all pairs compete, by belief propagation.
//!
//! A set of links is possible if no trajectory has two partners at one time. Its weight is the
//! product of the links' odds, times a small prior for each partner beyond a trajectory's first.
//! Each trajectory in turn tells each of its pairs how much the others leave for it.

use rayon::prelude::*;

use super::contest::Contest;
use super::graph::{Graph, SIDES, SOURCE, TARGET};
use super::logistic;

const SWEEPS: usize = 20;
/// The priors are estimated from the links once the first sweeps have settled the clear cases.
const FIRST_ESTIMATE: usize = 3;
/// A further partner is expected for at least this share of the linked trajectories.
const RARE_FRAGMENTS: f64 = 0.02;
/// Imagined trajectories with one partner, so that a lone fragment cannot vouch for itself.
const IMAGINED_WHOLES: f64 = 50.0;
/// However few targets seem to be left, a pair gains no more from that than with this share.
const LEAST_UNMATCHED_SHARE: f64 = 0.2;

pub(super) struct Beliefs {
    /// For each pairing, the natural logarithm of the odds that it is a link.
    pub ln_odds: Vec<f64>,
    /// What was added to the log odds of every pair. Those assume that the owner may be any
    /// target, but only the targets that nobody else has taken are left.
    pub ln_scarcity: f64,
}

pub(super) fn compete(graph: &Graph) -> Beliefs {
    let contests = SIDES.map(|side| {
        let lists = graph.pairings_at[side].par_iter().filter(|list| !list.is_empty());
        lists.map(|list| Contest::new(list, |n| graph.claim(n, side))).collect::<Vec<_>>()
    });
    let mut messages = SIDES.map(|_| vec![0.0; graph.pairings.len()]);
    let mut ln_fragment = SIDES.map(|_| RARE_FRAGMENTS.ln());
    let mut beliefs = Beliefs { ln_odds: Vec::new(), ln_scarcity: 0.0 };
    for sweep in 0..SWEEPS {
        if sweep >= FIRST_ESTIMATE {
            let counts = SIDES.map(|side| Counts::expected(graph, side, &beliefs.ln_odds));
            let unmatched = counts.each_ref().map(Counts::unmatched_share);
            beliefs.ln_scarcity = -unmatched[TARGET].ln();
            // A pair's odds grow as fewer stay unmatched, which says nothing of further partners.
            ln_fragment = SIDES.map(|s| (counts[s].further_share() * unmatched[s]).ln());
        }
        let alone = |n: usize| graph.pairings[n].ln_odds + beliefs.ln_scarcity;
        for side in SIDES {
            let offered = |n: usize| alone(n) + messages[1 - side][n];
            let replies: Vec<Vec<f64>> =
                contests[side].par_iter().map(|c| c.replies(offered, ln_fragment[side])).collect();
            for (contest, replies) in contests[side].iter().zip(replies) {
                contest.by_end.iter().zip(replies).for_each(|(&n, r)| messages[side][n] = r);
            }
        }
        beliefs.ln_odds = (0..graph.pairings.len())
            .map(|n| alone(n) + messages[SOURCE][n] + messages[TARGET][n])
            .collect();
    }
    beliefs
}

/// How many trajectories of one side are expected to have a partner, and how many further partners.
struct Counts {
    trajectories: f64,
    matched: f64,
    further: f64,
}

impl Counts {
    fn expected(graph: &Graph, side: usize, ln_odds: &[f64]) -> Self {
        let lists = &graph.pairings_at[side];
        let mut counts = Self { trajectories: lists.len() as f64, matched: 0.0, further: 0.0 };
        for list in lists {
            let partners: f64 = list.iter().map(|&n| logistic(ln_odds[n])).sum();
            counts.matched += partners.min(1.0);
            counts.further += (partners - 1.0).max(0.0);
        }
        counts
    }

    fn unmatched_share(&self) -> f64 {
        (1.0 - self.matched / (self.trajectories + 1.0)).max(LEAST_UNMATCHED_SHARE)
    }

    fn further_share(&self) -> f64 {
        (self.further / (self.matched + IMAGINED_WHOLES)).clamp(RARE_FRAGMENTS, 1.0)
    }
}
