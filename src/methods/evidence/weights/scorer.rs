//! Gathers the evidence about a pair, and adds it up.

use serde::{Deserialize, Serialize};

use super::activity::{RecordCounts, Timing};
use super::altitude::Altitude;
use super::attributes::Attribute;
use super::clues::Witness;
use super::density::Density;
use super::forecast::{Forecaster, Gains, Subject};
use super::path::{Path, evenly};
use crate::index::Track;
use crate::methods::Offsets;

/// The most records of one side that are forecast.
pub const MOST_FORECAST: usize = 200;
/// With so many times fewer records than the other side, the forecast of a side's own records counts
/// for this much more than half.
const MUCH_SPARSER: f32 = 4.0;
const SPARSER_TILT: f32 = 0.2;

/// Everything that a pair's evidence depends on, frozen when the model is trained.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scorer {
    /// The first pass ignores mutual segments that are longer.
    pub horizon_s: u32,
    pub density: Density,
    /// For the source's records, and the target's.
    pub forecasters: [Forecaster; 2],
    pub timing: Timing,
    pub record_counts: RecordCounts,
    pub altitude: Altitude,
    pub attributes: Vec<Attribute>,
}

/// A query, with all that does not depend on the candidate worked out.
pub struct Query {
    pub path: Path,
    pub subjects: Vec<Subject>,
    attribute_values: Vec<Option<String>>,
}

/// A candidate and its evidence, in natural logarithms.
#[derive(Clone, Copy)]
pub struct Scored<'a> {
    pub track: Track<'a>,
    /// How the candidate forecasts the query's records.
    pub forward: Gains,
    /// How the query forecasts the candidate's. It costs more, so most candidates go without.
    pub reverse: Option<Gains>,
    /// How much the reverse counts, from 0 to 1.
    reverse_share: f32,
    pub record_counts: f32,
    pub periods: f32,
    pub moments: f32,
    pub altitude: f32,
    pub attributes: f32,
    /// The sum of [`Scored::terms`].
    pub score: f32,
}

impl Scored<'_> {
    /// Both forecasts measure what the two have in common. That of the sparser side is sounder,
    /// since a few clues that forecast many records are counted again for each.
    pub fn movement(&self) -> Gains {
        self.forward.towards(self.reverse.unwrap_or(self.forward), self.reverse_share)
    }

    /// The evidence of times, places, activity, altitude and attributes. Records share their
    /// errors and their causes, so each kind counts for a part of what it claims.
    ///
    /// These shares only order the shortlist. They are rounded from a conditional logit over the
    /// benchmark pairs, and the judge weighs each kind again.
    pub fn terms(&self) -> [f32; 5] {
        let Gains { new, timely, .. } = self.movement();
        let damped = |weight: f32, scale: f32| scale * (weight / scale).asinh();
        // One late bus or one wrong clock contradicts many records at once.
        let new = if new > 0.0 { 0.55 * new } else { damped(0.55 * new, 1.5) };
        let [plain, places] =
            [self.forward.plain, self.forward.places].map(|g| 0.18 * damped(g, 40.0));
        let movement = new + plain + 0.12 * damped(timely, 20.0);
        let activity = 0.7 * self.record_counts + 0.2 * self.periods + 0.08 * self.moments;
        [movement - places, places, activity, self.altitude, self.attributes]
    }

    fn summed(self) -> Self {
        Self { score: self.terms().iter().sum(), ..self }
    }
}

impl Scorer {
    pub fn query(&self, track: Track, offsets: &Offsets) -> Query {
        let path = Path::of_query(track, offsets);
        let rows = Vec::from_iter(evenly(path.len(), MOST_FORECAST));
        Query {
            subjects: self.forecasters[0].subjects(&path, &rows, &self.density),
            attribute_values: self.attributes.iter().map(|used| used.value(track)).collect(),
            path,
        }
    }

    /// Scores candidates well enough to tell the promising ones.
    pub fn score<'a>(&self, query: &Query, tracks: &[Track<'a>]) -> Vec<Scored<'a>> {
        let paths = Vec::from_iter(tracks.iter().map(|&t| Path::of_candidate(t, &query.path)));
        let witnesses = Vec::from_iter(paths.iter().map(|path| Witness::new(&path.points)));
        let gains = self.forecasters[0].gains(&query.subjects, &witnesses);
        let scored = |((&track, path), forward): ((&Track<'a>, &Path), Gains)| {
            let sparser = (query.path.len() as f32 / track.record_count() as f32).log(MUCH_SPARSER);
            let reverse_share = 0.5 + SPARSER_TILT * sparser.clamp(-1.0, 1.0);
            let [periods, moments] = self.timing.weights(&query.path, path);
            let [agrees, differs] = self.altitude.weights(&query.path, path);
            let attributes = self.attributes.iter().zip(&query.attribute_values);
            Scored {
                track,
                forward,
                reverse: (sparser >= 1.0).then(|| self.reverse(query, path)),
                reverse_share,
                record_counts: self.record_counts.weight(query.path.len(), track.record_count()),
                periods,
                moments,
                // A difference must outweigh the ground track of an aircraft directly above.
                altitude: 0.1 * agrees + differs,
                attributes: attributes.map(|(used, own)| used.weight(own.as_deref(), track)).sum(),
                score: 0.0,
            }
            .summed()
        };
        tracks.iter().zip(&paths).zip(gains).map(scored).collect()
    }

    /// Adds the evidence that [`Scorer::score`] left out.
    pub fn complete<'a>(&self, query: &Query, scored: Scored<'a>) -> Scored<'a> {
        if scored.reverse.is_some() {
            return scored;
        }
        let reverse = self.reverse(query, &Path::of_candidate(scored.track, &query.path));
        Scored { reverse: Some(reverse), ..scored }.summed()
    }

    fn reverse(&self, query: &Query, candidate: &Path) -> Gains {
        let rows = candidate.rows_facing(&query.path, MOST_FORECAST);
        let subjects = self.forecasters[1].subjects(candidate, &rows, &self.density);
        self.forecasters[1].gains(&subjects, &[Witness::new(&query.path.points)])[0]
    }
}
