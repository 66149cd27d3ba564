//! Labels for the mix, without any known pair.
//!
//! A query is split into its earlier and later half. Where one half has a clear winner, that winner
//! is the label for the other half. A half labelled with its own winner would only learn its bias,
//! and odd and even records would share their chance meetings.

use std::ops::Range;

use rayon::prelude::*;

use super::calibration::absent_score;
use super::features::Features;
use super::mix::{self, Example, ln_sum_exp};
use super::scorer::{Query, Scored, Scorer};
use super::shortlist::Depth;
use super::train::Training;
use crate::index::sample::quantile;
use crate::index::{Cancelled, Track};

const ROUNDS: usize = 2;
/// A winner is clear if it leads all the rest together by this many natural logarithms.
const CLEAR_LEAD: f32 = 2.0;
/// Where few are clear, this share of the clearest is taken all the same.
const LEAST_LABELLED_SHARE: f64 = 0.1;

struct Shortlist<'a> {
    ids: Vec<&'a str>,
    features: Vec<Features>,
}

impl<'a> Shortlist<'a> {
    fn each(scorer: &Scorer, queries: &[Query], training: &Training<'a>) -> Vec<Self> {
        let shortlist = |scored: Vec<Scored<'a>>| {
            let (ids, features) = scored.iter().map(|s| (s.track.id(), s.features)).unzip();
            Self { ids, features }
        };
        // Searching deeper would double the time of training, and fits hardly a better mix.
        let depth = Depth::above(f64::INFINITY);
        scorer.shortlists(queries, training.target, depth).into_iter().map(shortlist).collect()
    }

    fn labelled(&self, owner: &str) -> Option<Example<'_>> {
        Some((&self.features, self.ids.iter().position(|&id| id == owner)?))
    }

    /// The winner, and its lead over the rest and over absence. The rest are beaten only by
    /// evidence that the two halves do not have in common.
    fn winner(&self, mix: &Features, absent_score: f64) -> Option<(&'a str, f32)> {
        let own_evidence = Features { record_counts: [0.0; 3], attributes: 0.0, ..*mix };
        let scores = self.features.iter().map(|features| features.score(&own_evidence));
        let mut scores: Vec<(usize, f64)> = scores.enumerate().collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (&(winner, best), rest) = scores.split_first()?;
        let over_rest = best - ln_sum_exp(rest.iter().map(|other| other.1));
        let over_absence = self.features[winner].score(mix) - absent_score;
        Some((self.ids[winner], over_rest.min(over_absence) as f32))
    }
}

pub(super) fn fit_mix(
    training: &Training,
    scorer: &Scorer,
    span: Range<f64>,
) -> Result<Features, Cancelled> {
    let splittable: Vec<Track> =
        training.queries().iter().copied().filter(|t| t.record_count() >= 2).collect();
    let known = training.known_sample();
    let middle = span.start
        + (span.end - span.start) * known.len() as f64
            / (known.len() + 2 * splittable.len() + 1) as f64;
    let known = training.in_passes(known, span.start..middle, |pairs| {
        let queries: Vec<Query> = pairs.par_iter().map(|&(query, _)| scorer.query(query)).collect();
        let owners = pairs.iter().map(|(_, owner)| owner.id());
        Shortlist::each(scorer, &queries, training).into_iter().zip(owners).collect()
    })?;
    let halves = training.in_passes(&splittable, middle..span.end, |tracks| {
        let [earlier, later] = [0, 1].map(|half| {
            let query = |&track: &Track| {
                let bounds = [0, track.record_count().div_ceil(2), track.record_count()];
                scorer.partial_query(track, bounds[half]..bounds[half + 1])
            };
            Shortlist::each(scorer, &tracks.par_iter().map(query).collect::<Vec<_>>(), training)
        });
        earlier.into_iter().zip(later).collect()
    })?;

    let absent_score = absent_score(training.target.len());
    let mut mix = scorer.mix;
    for _ in 0..ROUNDS {
        let labels: Vec<(&Shortlist, (&str, f32))> = (halves.iter())
            .flat_map(|(earlier, later)| [(earlier, later), (later, earlier)])
            .filter_map(|(half, other)| Some((half, other.winner(&mix, absent_score)?)))
            .collect();
        let mut leads: Vec<f32> = labels.iter().map(|(_, (_, lead))| *lead).collect();
        let clear = quantile(&mut leads, 1.0 - LEAST_LABELLED_SHARE).unwrap_or(0.0).min(CLEAR_LEAD);
        let examples: Vec<Example> = (labels.iter().filter(|(_, (_, lead))| *lead >= clear))
            .filter_map(|(half, (owner, _))| half.labelled(owner))
            .chain(known.iter().filter_map(|(shortlist, owner)| shortlist.labelled(owner)))
            .collect();
        mix = mix::fit(&examples, absent_score, &mix);
    }
    Ok(mix)
}
