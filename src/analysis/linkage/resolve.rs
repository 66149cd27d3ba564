//! From competing odds to one consistent choice of pairs, with the chance of each.
//!
//! Belief propagation finds the fragments. A trajectory with several is then cut into one seat for
//! each, and the seats are assigned optimally. Propagation alone is far too sure where two pairs
//! could swap partners, as companions can, so no pair is believed beyond its margin there.

use rayon::prelude::*;

use super::assignment::{Assignment, Edge};
use super::competition::compete;
use super::graph::{Graph, SIDES, SOURCE, TARGET};
use super::margins::Margins;
use super::{Span, logistic};

/// Gains are whole numbers of these parts of a natural logarithm.
const PARTS: f64 = (1 << 24) as f64;
/// A wider margin than this leaves no doubt worth measuring.
const WIDE_MARGIN: f64 = 14.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Resolved {
    pub probability: f64,
    /// Whether the optimal assignment has the pair.
    pub chosen: bool,
    /// Whether the assignment is as good with the pair as without it.
    pub tied: bool,
}

pub(super) fn resolve(graph: &Graph) -> Vec<Resolved> {
    let beliefs = compete(graph);
    let seats = SIDES.map(|side| seats(graph, side, &beliefs.ln_odds));
    let gain = |n: usize| ((graph.pairings[n].ln_odds + beliefs.ln_scarcity) * PARTS).ceil() as i64;
    let (seated, edges): (Vec<usize>, Vec<Edge>) = (0..graph.pairings.len())
        .filter_map(|n| {
            Some((n, Edge { row: seats[SOURCE][n]?, column: seats[TARGET][n]?, gain: gain(n) }))
        })
        .filter(|(_, edge)| edge.gain > 0)
        .unzip();
    let assignment = Assignment::solve(&edges);
    let margins = Margins::new(&assignment);
    let margins: Vec<_> = (assignment.chosen().into_par_iter())
        .map(|edge| (seated[edge], margins.of(edge, (WIDE_MARGIN * PARTS) as i64)))
        .collect();

    let unchosen =
        |&ln_odds| Resolved { probability: logistic(ln_odds), chosen: false, tied: false };
    let mut resolved: Vec<Resolved> = beliefs.ln_odds.iter().map(unchosen).collect();
    for (n, (margin, instead)) in margins {
        let (belief, ln_margin) = (beliefs.ln_odds[n], margin as f64 / PARTS);
        let tempered = if ln_margin < WIDE_MARGIN { belief.min(ln_margin) } else { belief };
        resolved[n] = Resolved { probability: logistic(tempered), chosen: true, tied: margin == 0 };
        if let Some(other) = instead.map(|edge| &mut resolved[seated[edge]]) {
            other.probability = other.probability.max(logistic(tempered) * (-ln_margin).exp());
        }
        if margin == 0 {
            graph.rivals(n).filter(|&o| gain(o) == gain(n)).for_each(|o| resolved[o].tied = true);
        }
    }
    for pair in resolved.iter_mut().filter(|pair| !pair.chosen) {
        pair.probability = pair.probability.min(0.5);
    }
    resolved
}

/// The seat that each pairing asks for on one side. A trajectory's time is cut midway between its
/// likely partners, and a pairing that crosses a cut has no seat.
fn seats(graph: &Graph, side: usize, ln_odds: &[f64]) -> Vec<Option<usize>> {
    let mut seats = vec![None; graph.pairings.len()];
    let mut first_seat = 0;
    for list in &graph.pairings_at[side] {
        let likely = list.iter().filter(|&&n| ln_odds[n] > 0.0);
        let mut claims: Vec<Span> = likely.map(|&n| graph.claim(n, side)).collect();
        claims.sort_unstable();
        claims.dedup_by(|later, earlier| later.overlaps(*earlier));
        let cuts: Vec<i64> =
            claims.windows(2).map(|pair| pair[0].end_ms.midpoint(pair[1].start_ms)).collect();
        for &n in list {
            let Span { start_ms, end_ms } = graph.claim(n, side);
            let [from, to] = [start_ms, end_ms].map(|ms| cuts.partition_point(|&cut| cut < ms));
            seats[n] = (from == to).then_some(first_seat + from);
        }
        first_seat += cuts.len() + 1;
    }
    seats
}
