//! Finds a query's best candidates in two passes: all of them quickly, then the promising in full.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::regime::Regime;
use super::scorer::{LONG_CANDIDATE, Query, Scored, Scorer};
use super::screen::{CellScreen, CountScreen, SegmentScreen};
use crate::index::Shard;
use crate::index::segments::add_sums;
use crate::index::{Population, Track};

/// How many candidates compete for a query, unless more are to be listed.
pub(super) const SHORTLIST: usize = 40;
/// The second pass doubles its reach until the last three quarters of its candidates all trail
/// by this many natural logarithms. That finds 99% of the winners of an exhaustive search.
const SAFE_LEAD: f64 = 4.0;
/// It also stops after this share of the target's records, or this many if that is more, which
/// bounds the time of a query that nobody wins.
const DEEPEST_SHARE: usize = 64;
const DEEPEST_RECORDS: usize = 200_000;
/// So many of the candidates found that way join the shortlist. All of them would fill it with
/// look-alikes, whose number then makes every probability too low.
const LATE_PLACES: usize = 3;

/// How far the second pass looks.
#[derive(Clone, Copy)]
pub(super) struct Depth {
    /// Of the shortlist.
    pub length: usize,
    /// A better candidate is sought only if it could score more than this.
    pub least_score: f64,
}

impl Depth {
    /// For a ranking, whose first place matters however poor it is.
    pub fn listing(limit: usize) -> Self {
        Self { length: limit.max(SHORTLIST), least_score: f64::NEG_INFINITY }
    }

    pub fn above(least_score: f64) -> Self {
        Self { length: SHORTLIST, least_score }
    }
}

impl Scorer {
    /// Each query's best candidates, best first and with ties in id order. The queries share one
    /// pass over the target, so give at most [`Population::queries_per_pass`].
    pub fn shortlists<'a>(
        &self,
        queries: &[Query],
        target: &'a Population,
        depth: Depth,
    ) -> Vec<Vec<Scored<'a>>> {
        let screened = queries.par_iter().zip(self.first_pass(queries, target));
        screened.map(|(query, sums)| self.second_pass(query, &sums, target, depth)).collect()
    }

    /// As [`Scorer::shortlists`], for whole trajectories.
    pub fn shortlists_of<'a>(
        &self,
        queries: &[Track],
        target: &'a Population,
        depth: Depth,
    ) -> Vec<Vec<Scored<'a>>> {
        let queries: Vec<Query> = queries.par_iter().map(|&track| self.query(track)).collect();
        self.shortlists(&queries, target, depth)
    }

    /// The plain reference for the two passes: every candidate is scored in full.
    pub fn exhaustive_winner<'a>(&self, query: Track, target: &'a Population) -> Option<Track<'a>> {
        let query = self.query(query);
        let scored = target.tracks().into_par_iter().map(|track| self.score(&query, track));
        scored.min_by(better_first).map(|best| best.track)
    }

    /// For each query, the quick weight of each slot.
    fn first_pass(&self, queries: &[Query], target: &Population) -> Vec<Vec<i32>> {
        let screen =
            self.screen.get_or_init(|| SegmentScreen::new(&self.tables.mutual, self.horizon_s));
        if self.regime == Regime::Episodes {
            return target.by_slot(queries.len(), |shard| screen.sums(queries, shard));
        }
        let screens = |query: &Query| {
            let counts = CountScreen::new(query.record_count, self.mix_for(query.record_count));
            (CellScreen::new(&query.positions, &self.density), counts)
        };
        let screens: Vec<_> = queries.par_iter().map(screens).collect();
        let timeless = |shard: &Shard| -> Vec<Vec<i32>> {
            screens
                .par_iter()
                .map(|(cells, counts)| counts.added_to(cells.sums(shard), shard))
                .collect()
        };
        target.by_slot(queries.len(), |shard| {
            let (sums, more) = rayon::join(|| screen.sums(queries, shard), || timeless(shard));
            add_sums(sums, more)
        })
    }

    fn second_pass<'a>(
        &self,
        query: &Query,
        sums: &[i32],
        target: &'a Population,
        depth: Depth,
    ) -> Vec<Scored<'a>> {
        // An episode's candidates must have something in their favour.
        let least_sum = if self.regime == Regime::Episodes { 1 } else { i32::MIN };
        let most_records = (target.record_count() / DEEPEST_SHARE).max(DEEPEST_RECORDS);
        let best = |scored: &[Scored]| scored.iter().map(|s| s.score).fold(f64::MIN, f64::max);
        let (mut scored, mut reach) = (Vec::new(), depth.length);
        loop {
            let promising = target.best(sums, reach, least_sum);
            let fresh = promising[scored.len()..].par_iter().with_min_len(4);
            scored.par_extend(fresh.map(|&(track, _)| self.score(query, track)));
            let records: usize = promising.iter().map(|&(track, _)| cost_in_records(track)).sum();
            let lead = best(&scored).max(depth.least_score) - best(&scored[scored.len() / 4..]);
            if scored.len() < reach || lead > SAFE_LEAD || records > most_records {
                break;
            }
            reach *= 2;
        }
        let first_count = depth.length.min(scored.len());
        let (first, later) = scored.split_at_mut(first_count);
        if LATE_PLACES < later.len() {
            later.select_nth_unstable_by(LATE_PLACES, better_first);
        }
        let mut shortlist = [first, &later[..LATE_PLACES.min(later.len())]].concat();
        shortlist.sort_by(better_first);
        shortlist.truncate(depth.length);
        shortlist
    }
}

fn better_first(a: &Scored, b: &Scored) -> Ordering {
    b.score.total_cmp(&a.score).then_with(|| a.track.id().cmp(b.track.id()))
}

/// A pair takes about as long as reading 64 records, and then the candidate's.
fn cost_in_records(candidate: Track) -> usize {
    64 + candidate.record_count().min(LONG_CANDIDATE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::sample::Sample;
    use crate::index::{Index, UNWATCHED};
    use crate::methods::evidence::Training;
    use crate::simulate::{CitySettings, city};

    #[test]
    fn two_passes_find_the_winner_of_an_exhaustive_search() {
        let pair = city(&CitySettings { people: 3000, days: 2, ..CitySettings::default() });
        let target = Population::from(Index::from_iter(&pair.target));
        let source = Index::from_iter(&pair.source[..300]);
        let queries: Vec<Track> = source.tracks().collect();
        let training = Training {
            samples: &[queries.clone(), target.tracks()].map(Sample::draw),
            has_source: true,
            target: &target,
            known_pairs: &[],
            vmax_mps: 30.0,
            offset_s: Some(0),
            progress: UNWATCHED,
        };
        let scorer = training.run().unwrap().scorer;
        let winners = Vec::from_iter(
            queries.iter().map(|&q| scorer.exhaustive_winner(q, &target).unwrap().id()),
        );
        let missed = |depth| {
            let found = scorer.shortlists_of(&queries, &target, depth);
            found.iter().zip(&winners).filter(|&(found, &best)| found[0].track.id() != best).count()
        };
        assert!(missed(Depth::listing(1)) <= queries.len() / 100);
        assert!(missed(Depth::above(f64::INFINITY)) > queries.len() / 100);
    }
}
