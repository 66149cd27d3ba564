//! A shortlist without its ids: all that the judge knows of one query.

use serde::{Deserialize, Serialize};

use crate::index::segments::Point;
use crate::methods::evidence::weights::scorer::{Query, Scored};

/// How many of a shortlist's candidates are judged.
const FINALISTS: usize = 8;
/// The ways of ranking that the judge compares: see [`Finalist::scores`].
pub const KINDS: usize = 5;

#[derive(Clone, Serialize, Deserialize)]
pub struct Panel {
    pub query_records: f32,
    /// The target's size.
    pub candidates: f32,
    pub finalists: Vec<Finalist>,
}

/// A candidate's evidence, named as in [`Scored`] and its gains.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Finalist {
    /// The whole score, the new, plain and timely gains, and the new gain of the reverse forecast.
    pub scores: [f32; KINDS],
    pub striking: f32,
    pub places: f32,
    /// Whether the reverse forecast was made.
    pub is_complete: bool,
    pub against: f32,
    pub weaker_half: f32,
    pub worst_run: f32,
    pub plain_against: f32,
    pub own: f32,
    /// How many records were forecast.
    pub forecast: f32,
    pub record_counts: f32,
    pub periods: f32,
    pub moments: f32,
    pub altitude: f32,
    pub attributes: f32,
    pub records: f32,
    /// Its first and last time, where the query's are 0 and 1.
    span: [f32; 2],
}

impl Panel {
    pub fn new(query: &Query, shortlist: &[Scored], candidates: usize) -> Self {
        let points = &query.path.points;
        let (start, end) = (points[0].second, points[points.len() - 1].second);
        let during = |time| {
            let second = Point::second_of(time);
            (f64::from(second) - f64::from(start)) as f32 / (end - start).max(1) as f32
        };
        let finalist = |scored: &Scored| {
            let movement = scored.movement();
            Finalist {
                scores: [
                    scored.score,
                    movement.new,
                    scored.forward.plain,
                    movement.timely,
                    scored.reverse.unwrap_or(scored.forward).new,
                ],
                striking: movement.striking,
                places: scored.forward.places,
                is_complete: scored.reverse.is_some(),
                against: movement.against,
                worst_run: movement.worst_run,
                weaker_half: movement.weaker_half,
                plain_against: scored.forward.plain_against,
                own: scored.forward.own,
                forecast: movement.records,
                record_counts: scored.record_counts,
                periods: scored.periods,
                moments: scored.moments,
                altitude: scored.altitude,
                attributes: scored.attributes,
                records: scored.track.record_count() as f32,
                span: [scored.track.start(), scored.track.end()].map(during),
            }
        };
        Self {
            query_records: points.len() as f32,
            candidates: candidates as f32,
            finalists: shortlist.iter().take(FINALISTS).map(finalist).collect(),
        }
    }

    /// The most that the times of any finalist's records add to their places, and gain in all.
    pub fn best_timely(&self) -> f32 {
        self.finalists
            .iter()
            .map(|finalist| finalist.scores[3].min(finalist.scores[2]))
            .fold(0.0, f32::max)
    }

    /// By one kind: the best score, its lead over the second, and the second's over the third.
    pub fn leads(&self, kind: usize) -> Option<[f32; 3]> {
        let scores = descending(self.finalists.iter().map(|finalist| finalist.scores[kind]));
        let [first, second, third] = *scores.first_chunk()?;
        Some([first, first - second, second - third])
    }
}

impl Finalist {
    /// The share of the new gains that speaks against it.
    pub fn dissent(&self) -> f32 {
        -self.against / (self.scores[1] - 2.0 * self.against + 1.0)
    }

    /// The share of the query's time that the candidate spans.
    pub fn overlap(&self) -> f32 {
        (self.span[1].min(1.0) - self.span[0].max(0.0)).max(0.0)
    }

    /// Whether the two could be one owner's ids, each for a part of the query's time.
    pub fn may_continue(&self, other: &Self) -> bool {
        let apart = self.span[1] < other.span[0] || other.span[1] < self.span[0];
        apart && self.overlap() > 0.0 && other.overlap() > 0.0
    }
}

pub fn descending(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(|a, b| b.total_cmp(a));
    values
}
