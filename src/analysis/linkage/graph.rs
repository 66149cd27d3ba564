//! The candidate pairs as a graph between the two sides.

use super::Span;

pub(super) const SOURCE: usize = 0;
pub(super) const TARGET: usize = 1;
pub(super) const SIDES: [usize; 2] = [SOURCE, TARGET];

/// A pair that may be linked.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pairing {
    /// The places of the two trajectories, each in its side's id order.
    pub ends: [usize; 2],
    /// The natural logarithm of the odds of the link, were there no rivals.
    pub ln_odds: f64,
}

pub(super) struct Graph<'a> {
    pub spans: &'a [Vec<Span>; 2],
    pub pairings: Vec<Pairing>,
    /// For each side and trajectory, the places of its pairings.
    pub pairings_at: [Vec<Vec<usize>>; 2],
}

impl<'a> Graph<'a> {
    pub fn new(spans: &'a [Vec<Span>; 2], pairings: Vec<Pairing>) -> Self {
        let pairings_at = SIDES.map(|side| {
            let mut lists = vec![Vec::new(); spans[side].len()];
            pairings.iter().enumerate().for_each(|(n, pairing)| lists[pairing.ends[side]].push(n));
            lists
        });
        Self { spans, pairings, pairings_at }
    }

    /// The time that a pairing takes up of its trajectory on `side`.
    pub fn claim(&self, pairing: usize, side: usize) -> Span {
        let span = |side: usize| self.spans[side][self.pairings[pairing].ends[side]];
        span(side).claimed_by(span(1 - side))
    }

    /// The other pairings that cannot be links if this one is.
    pub fn rivals(&self, pairing: usize) -> impl Iterator<Item = usize> {
        SIDES.into_iter().flat_map(move |side| {
            let claim = self.claim(pairing, side);
            let neighbours =
                self.pairings_at[side][self.pairings[pairing].ends[side]].iter().copied();
            neighbours
                .filter(move |&other| other != pairing && self.claim(other, side).overlaps(claim))
        })
    }
}
