//! Why a pair scores as it does.

use std::f64::consts::LN_2;
use std::slice;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::comparisons::{Comparison, Path, comparisons};
use super::features::Features;
use super::shortlist::Depth;
use super::{Evidence, narrative};
use crate::index::motion::is_impossible;
use crate::index::{Population, Track};
use crate::methods::Verdict;
use crate::trajectory::{Record, Time};

/// How many meetings, and how many impossible journeys, are listed.
const LISTED: usize = 10;
/// A segment that says less is no meeting worth the name.
const LEAST_MEETING_BITS: f64 = 0.3;

/// Why a pair scores as it does. Every time is on the target's clock.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    /// The match weight in bits, as in a match. The parts add up to it.
    pub score: f64,
    /// The chance that this candidate is the owner.
    pub probability: f64,
    /// The verdict on the query, which is about the candidate that ranks first.
    pub verdict: Verdict,
    /// The candidate's place from 1, or null if it is not on the query's shortlist.
    pub rank: Option<usize>,
    /// The score less that of the best other candidate, or null if there is no other.
    pub lead_bits: Option<f64>,
    pub parts: Vec<Part>,
    /// The mutual segments that speak most for one owner, strongest first.
    pub meetings: Vec<Journey>,
    /// The mutual segments that no one owner could have travelled, fastest first.
    pub impossible_journeys: Vec<Journey>,
    /// How many impossible journeys there are, listed or not.
    pub impossible_count: usize,
    /// How many mutual segments there are.
    pub segment_count: usize,
    /// What was added to the query's times.
    pub clock_offset_s: i32,
    /// Plain sentences for a report.
    pub summary: Vec<String>,
    /// Both trajectories in time order.
    pub merged: Vec<Sighting>,
}

/// One term of a match weight.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Part {
    pub kind: PartKind,
    /// Above zero it speaks for one owner, below zero against. Each bit doubles the odds.
    pub weight_bits: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    /// The odds before the evidence, which are the same for all of a query's candidates.
    Prior,
    /// The gaps and distances between the two trajectories' records, given how crowded each
    /// place is.
    TimeAndDistance,
    /// Places that both visit, at any time.
    SharedPlaces,
    /// How many records each has, and whether the two are active at the same times.
    Activity,
    /// How near the two are at the same instant.
    SameInstant,
    Altitude,
    Attributes,
}

/// A mutual segment: two records next to each other in time, one from each trajectory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Journey {
    pub from: Sighting,
    pub to: Sighting,
    pub gap_s: f64,
    pub distance_m: f64,
    /// Null if the two records have the same time.
    pub speed_kmh: Option<f64>,
    /// What this segment adds to the part `time_and_distance`.
    pub weight_bits: f64,
}

/// A record and the trajectory that it comes from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sighting {
    pub source: Origin,
    pub time: Time,
    pub lon: f64,
    pub lat: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub altitude_m: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy_m: Option<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Query,
    Candidate,
}

impl Evidence {
    pub fn explain(
        &self,
        query: Track,
        candidate: Track,
        target: &Population,
        vmax_mps: f32,
    ) -> Explanation {
        let prepared = self.scorer.query(query);
        let mut shortlist =
            self.scorer.shortlists(slice::from_ref(&prepared), target, Depth::listing(1)).remove(0);
        let verdict = self.verdict(query, &shortlist, &self.posterior(query, &shortlist));
        let scored = self.scorer.score(&prepared, candidate);
        let listed = shortlist.iter().position(|other| other.track.id() == candidate.id());
        let place = listed.unwrap_or_else(|| {
            let place = shortlist.partition_point(|other| other.score >= scored.score);
            shortlist.insert(place, scored);
            place
        });
        let best_other = shortlist.get(usize::from(place == 0));

        let mix = self.scorer.mix_for(query.record_count());
        let pair = Pair { query, candidate, offset_s: self.offset_s() };
        let (mut meetings, mut impossible_journeys, mut segment_count) =
            (Vec::new(), Vec::new(), 0);
        for comparison in comparisons(&prepared.path, &Path::new(candidate, 0)) {
            let mut alone = Features::default();
            self.scorer.tables.add(
                &comparison,
                prepared.classes[comparison.mutual.query],
                &mut alone,
            );
            let journey = pair.journey(&comparison, bits(&alone.weighted(mix).mutual));
            segment_count += 1;
            if is_impossible(comparison.segment, vmax_mps) {
                impossible_journeys.push(journey);
            } else if journey.weight_bits >= LEAST_MEETING_BITS {
                meetings.push(journey);
            }
        }
        let impossible_count = impossible_journeys.len();
        let mut explanation = Explanation {
            score: self.weight_bits(&scored),
            probability: self.posterior(query, &shortlist).probabilities[place],
            verdict,
            rank: listed.map(|place| place + 1),
            lead_bits: best_other.map(|other| (scored.score - other.score) / LN_2),
            parts: self.parts(scored.features.weighted(mix)),
            meetings: highest(meetings, |journey| journey.weight_bits),
            impossible_journeys: highest(impossible_journeys, |j| j.distance_m / j.gap_s.max(1.0)),
            impossible_count,
            segment_count,
            clock_offset_s: pair.offset_s,
            summary: Vec::new(),
            merged: pair.merged(),
        };
        explanation.summary = narrative::sentences(&explanation);
        explanation
    }

    /// Kinds of evidence that the pair does not offer are left out.
    fn parts(&self, weighted: Features) -> Vec<Part> {
        let Features {
            mutual,
            mutual_count,
            query_interrupted,
            candidate_interrupted,
            places,
            record_counts,
            level,
            same_instant,
            altitude_agrees,
            altitude_differs,
            attributes,
        } = weighted;
        let parts = [
            (PartKind::Prior, bits(&level) - self.calibration.absent_score() / LN_2),
            (
                PartKind::TimeAndDistance,
                bits([mutual, query_interrupted, candidate_interrupted].as_flattened()),
            ),
            (PartKind::SharedPlaces, bits(places.as_flattened())),
            (PartKind::Activity, bits(&mutual_count) + bits(&record_counts)),
            (PartKind::SameInstant, bits(&[same_instant])),
            (PartKind::Altitude, bits(&[altitude_agrees, altitude_differs])),
            (PartKind::Attributes, bits(&[attributes])),
        ];
        let offered =
            parts.into_iter().filter(|&(kind, bits)| kind == PartKind::Prior || bits != 0.0);
        offered.map(|(kind, weight_bits)| Part { kind, weight_bits }).collect()
    }
}

struct Pair<'a> {
    query: Track<'a>,
    candidate: Track<'a>,
    offset_s: i32,
}

impl Pair<'_> {
    fn record(&self, origin: Origin, n: usize) -> Record {
        match origin {
            Origin::Candidate => self.candidate.record(n),
            Origin::Query => {
                let mut record = self.query.record(n);
                record.time = record.time.plus_ms(i64::from(self.offset_s) * 1000);
                record
            }
        }
    }

    fn journey(&self, comparison: &Comparison, weight_bits: f64) -> Journey {
        let mutual = comparison.mutual;
        let mut ends = [(Origin::Query, mutual.query), (Origin::Candidate, mutual.candidate)]
            .map(|(origin, n)| (origin, self.record(origin, n)));
        ends.sort_by_key(|(_, record)| record.time);
        let [(_, from), (_, to)] = ends;
        let (gap_s, distance_m) =
            (to.time.seconds_since(from.time), from.position.distance_m(to.position));
        let [from, to] = ends.map(|(origin, record)| Sighting::new(origin, record));
        let speed_kmh = (gap_s > 0.0).then(|| distance_m / gap_s * 3.6);
        Journey { from, to, gap_s, distance_m, speed_kmh, weight_bits }
    }

    fn merged(&self) -> Vec<Sighting> {
        let side = |origin, track: Track| {
            (0..track.record_count()).map(move |n| Sighting::new(origin, self.record(origin, n)))
        };
        let mut merged: Vec<Sighting> = side(Origin::Query, self.query)
            .chain(side(Origin::Candidate, self.candidate))
            .collect();
        merged.sort_by_key(|sighting| sighting.time);
        merged
    }
}

impl Sighting {
    fn new(source: Origin, record: Record) -> Self {
        Self {
            source,
            time: record.time,
            lon: record.position.lon(),
            lat: record.position.lat(),
            altitude_m: record.altitude_m(),
            accuracy_m: record.accuracy_m(),
        }
    }
}

fn bits(natural_logs: &[f32]) -> f64 {
    natural_logs.iter().map(|&value| f64::from(value)).sum::<f64>() / LN_2
}

fn highest(mut journeys: Vec<Journey>, key: impl Fn(&Journey) -> f64) -> Vec<Journey> {
    journeys.sort_by(|a, b| key(b).total_cmp(&key(a)));
    journeys.truncate(LISTED);
    journeys
}
