//! The default method: a match weight in parts that add up, and a calibrated probability.
//!
//! It keeps the alignment and the training without labels of Wu et al., but weighs each mutual
//! segment by its gap and distance, and adds shared places, altitude and attributes.
//! [`train`] learns a [`Scorer`] and a [`Calibration`]; the first turns a pair into
//! [`features`] and a score, the second turns a shortlist's scores into probabilities.

mod attributes;
mod calibration;
mod clock;
mod comparisons;
mod crowding;
mod density;
mod explain;
mod features;
mod halves;
mod journeys;
mod mix;
mod narrative;
mod places;
mod regime;
mod report;
mod scorer;
mod screen;
mod shortlist;
mod table;
mod train;

use std::f64::consts::LN_2;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::calibration::ExpectedAccuracy;
use self::calibration::{Calibration, Posterior, Scores};
pub use self::explain::Explanation;
use self::regime::Regime;
pub use self::report::EvidenceReport;
use self::scorer::{Scored, Scorer};
use self::shortlist::Depth;
pub(super) use self::train::Training;
use super::{Candidate, Contender, Ranking, Verdict};
use crate::index::{Population, Track};

/// One record is a place and a time, which any number of people may share.
const FEWEST_RECORDS: usize = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Evidence {
    scorer: Scorer,
    calibration: Calibration,
}

impl Evidence {
    pub fn offset_s(&self) -> i32 {
        self.scorer.offset_s
    }

    pub fn rank(&self, queries: &[Track], target: &Population, limit: usize) -> Vec<Ranking> {
        let ranking = |(&query, shortlist): (&Track, Vec<Scored>)| {
            let posterior = self.posterior(query, &shortlist);
            let candidate = |(scored, &probability): (&Scored, &f64)| Candidate {
                id: scored.track.id().to_owned(),
                score: self.weight_bits(scored),
                probability: Some(probability),
                accepted: None,
            };
            let candidates = shortlist.iter().zip(&posterior.probabilities).map(candidate);
            Ranking {
                verdict: self.verdict(query, &shortlist, &posterior),
                candidates: candidates.take(limit).collect(),
            }
        };
        let shortlists = self.scorer.shortlists_of(queries, target, Depth::listing(limit));
        queries.iter().zip(shortlists).map(ranking).collect()
    }

    pub fn contenders<'a>(
        &self,
        queries: &[Track],
        target: &'a Population,
    ) -> Vec<Vec<Contender<'a>>> {
        let contender = |(scored, ln_odds): (&Scored<'a>, f64)| Contender {
            track: scored.track,
            weight_bits: self.weight_bits(scored),
            ln_odds,
        };
        let contenders = |(&query, shortlist): (&Track, Vec<Scored<'a>>)| {
            shortlist.iter().zip(self.posterior(query, &shortlist).ln_odds).map(contender).collect()
        };
        let depth = Depth::above(self.calibration.absent_score());
        let shortlists = self.scorer.shortlists_of(queries, target, depth);
        queries.par_iter().zip(shortlists).map(contenders).collect()
    }

    pub fn exhaustive_winner<'a>(&self, query: Track, target: &'a Population) -> Option<Track<'a>> {
        self.scorer.exhaustive_winner(query, target)
    }

    fn verdict(&self, query: Track, shortlist: &[Scored], posterior: &Posterior) -> Verdict {
        let interleaves = |scored: &Scored| scored.features.mutual_count.iter().sum::<f32>() > 1.0;
        // The mix expects an owner's records to interleave, which says nothing of another month.
        let out_of_time =
            self.scorer.regime == Regime::Scattered && !shortlist.iter().any(interleaves);
        match posterior.verdict() {
            _ if query.record_count() < FEWEST_RECORDS => Verdict::InsufficientEvidence,
            Verdict::NoMatch if out_of_time => Verdict::InsufficientEvidence,
            verdict => verdict,
        }
    }

    /// The match weight: log2 odds, with the prior of one candidate among all.
    fn weight_bits(&self, scored: &Scored) -> f64 {
        (scored.score - self.calibration.absent_score()) / LN_2
    }

    fn posterior(&self, query: Track, shortlist: &[Scored]) -> Posterior {
        let posterior = self.calibration.posterior(&Scores::of(&self.scorer, query, shortlist));
        // Nothing learned from longer trajectories can make one record better than a toss-up.
        if query.record_count() < FEWEST_RECORDS { posterior.at_most_even() } else { posterior }
    }
}
