//! Finds a query's best candidates in three passes: all of them quickly, the promising ones by
//! their forecast of the query, and the best of those in full.

pub mod screen;

use std::cmp::Ordering;

use rayon::prelude::*;

use super::weights::path::LONG_CANDIDATE;
use super::weights::scorer::{Query, Scored, Scorer};
use crate::index::{Population, Track};
use crate::methods::Offsets;

/// How many candidates the second pass starts with.
const PROMISING: usize = 12;
/// The second pass doubles its reach until the later three quarters of its candidates all trail
/// by this many natural logarithms.
const SAFE_LEAD: f32 = 6.0;
/// It also stops after this share of the target's records, or this many if that is more, which
/// bounds the time of a query that nobody wins.
const DEEPEST_SHARE: usize = 512;
const DEEPEST_RECORDS: usize = 24_000;
const SHALLOWEST_REACH: usize = 96;
/// The third pass takes at most so many candidates, and none that trails by more than this.
const MOST_COMPLETED: usize = 16;
const HOPELESS_LEAD: f32 = 7.0;

/// How hard a search looks.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Far enough to find a clear winner, which is all that training learns from.
    Glance,
    Full,
}

/// A query after the first pass.
pub struct Search<'a, 'b> {
    scorer: &'b Scorer,
    pub target: &'a Population,
    pub query: Query,
    /// The quick weight of each slot of the target.
    sums: Vec<i32>,
}

impl<'a, 'b> Search<'a, 'b> {
    /// The queries share one pass over the target, so give at most
    /// [`Population::queries_per_pass`].
    pub fn each(
        scorer: &'b Scorer,
        queries: &[Track],
        offsets: &Offsets,
        target: &'a Population,
    ) -> Vec<Self> {
        let queries: Vec<Query> = queries.par_iter().map(|&q| scorer.query(q, offsets)).collect();
        let sums = screen::screen(scorer, &queries, target);
        let search = |(query, sums)| Self { scorer, target, query, sums };
        queries.into_iter().zip(sums).map(search).collect()
    }

    /// The best of the first pass.
    pub fn promising(&self, count: usize) -> Vec<Track<'a>> {
        self.target.best(&self.sums, count)
    }

    /// The candidates that were scored, best first and with ties in id order. The search goes as
    /// if the target lacked the ids in `without`.
    pub fn shortlist(&self, depth: Depth, without: &[String]) -> Vec<Scored<'a>> {
        self.third_pass(self.second_pass(depth, without))
    }

    fn second_pass(&self, depth: Depth, without: &[String]) -> Vec<Scored<'a>> {
        let most_records = (self.target.record_count() / DEEPEST_SHARE).max(DEEPEST_RECORDS);
        let (mut scored, mut reach) = (Vec::new(), PROMISING);
        loop {
            let mut promising = self.promising(reach + without.len());
            promising.retain(|track| without.iter().all(|id| id != track.id()));
            promising.truncate(reach);
            // Candidates share the work on each query record, but two threads should share them.
            let fresh = promising[scored.len()..].par_chunks(PROMISING.min(reach / 2));
            scored.par_extend(fresh.flat_map_iter(|tracks| self.scorer.score(&self.query, tracks)));
            let records: usize = promising.iter().map(|&track| cost_in_records(track)).sum();
            let is_deep = match depth {
                Depth::Glance => reach > PROMISING,
                Depth::Full => reach >= SHALLOWEST_REACH && records > most_records,
            };
            if is_deep
                || scored.len() < reach
                || best(&scored) - best(&scored[reach / 4..]) > SAFE_LEAD
            {
                break;
            }
            reach *= 2;
        }
        scored.sort_by(better_first);
        scored
    }

    fn third_pass(&self, mut scored: Vec<Scored<'a>>) -> Vec<Scored<'a>> {
        let (mut done, mut leader) = (0, f32::MIN);
        loop {
            let hopeful = scored[done..].partition_point(|s| s.score > leader - HOPELESS_LEAD);
            let fresh = hopeful.min((2 * done).max(1)).min(MOST_COMPLETED - done);
            if fresh == 0 {
                break;
            }
            let fresh = &mut scored[done..done + fresh];
            // The rest have no reverse forecast yet, so a leader gets no credit for its own.
            let before = best(fresh);
            fresh.par_iter_mut().for_each(|s| *s = self.scorer.complete(&self.query, *s));
            (done, leader) = (done + fresh.len(), leader.max(best(fresh).min(before)));
        }
        scored.sort_by(better_first);
        scored
    }

    /// The plain reference for the three passes: every candidate is scored in full.
    pub fn exhaustive(&self) -> Vec<Scored<'a>> {
        let (scorer, tracks) = (self.scorer, self.target.tracks());
        let scored = tracks.par_chunks(PROMISING).flat_map_iter(|t| scorer.score(&self.query, t));
        let mut scored: Vec<Scored> = scored.map(|s| scorer.complete(&self.query, s)).collect();
        scored.sort_by(better_first);
        scored
    }
}

fn best(scored: &[Scored]) -> f32 {
    scored.iter().map(|candidate| candidate.score).fold(f32::MIN, f32::max)
}

fn better_first(a: &Scored, b: &Scored) -> Ordering {
    b.score.total_cmp(&a.score).then_with(|| a.track.id().cmp(b.track.id()))
}

/// A pair takes about as long as reading 64 records, and then the candidate's.
fn cost_in_records(candidate: Track) -> usize {
    64 + candidate.record_count().min(LONG_CANDIDATE)
}
