//! Scores one pair in full.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::attributes::Attribute;
use super::comparisons::{Path, comparisons};
use super::crowding::Crowding;
use super::density::Density;
use super::features::{Features, record_counts};
use super::journeys::JourneyTables;
use super::places::Places;
use super::regime::Regime;
use super::screen::SegmentScreen;
use crate::index::Track;
use crate::index::segments::points_at;
use crate::trajectory::Position;

/// Of a candidate with more records, a pair reads only those that it needs.
pub(super) const LONG_CANDIDATE: usize = 4096;
/// Large, so that the pull toward the default mix hardly holds the level back.
const LEVEL_UNIT: f32 = 5.0;

/// Everything that a match weight depends on, frozen when the model is trained.
#[derive(Serialize, Deserialize)]
pub(super) struct Scorer {
    pub offset_s: i32,
    /// The first pass ignores mutual segments that are longer.
    pub horizon_s: u32,
    pub regime: Regime,
    pub density: Density,
    pub crowding: Crowding,
    pub tables: JourneyTables,
    pub attributes: Vec<Attribute>,
    #[serde(deserialize_with = "super::mix::checked")]
    pub mix: Features,
    /// The most records of a query for which the fitted mix holds, if it was fitted.
    pub longest_query: Option<usize>,
    /// Follows from the tables.
    #[serde(skip)]
    pub screen: OnceLock<SegmentScreen>,
}

/// A query, with all that does not depend on the candidate worked out.
pub(super) struct Query {
    pub path: Path,
    pub classes: Vec<u8>,
    pub attribute_values: Vec<Option<String>>,
    pub positions: Vec<Position>,
    /// Of the whole trajectory, even if the query is part of it.
    pub record_count: usize,
    places: Places,
}

/// A candidate that was scored in full.
#[derive(Clone, Copy)]
pub(super) struct Scored<'a> {
    pub track: Track<'a>,
    pub features: Features,
    /// A natural log likelihood ratio, up to a constant of the query.
    pub score: f64,
}

impl Scorer {
    pub fn set_regime(&mut self, regime: Regime) {
        self.regime = regime;
        self.mix = *self.start_mix();
    }

    /// The mix before any learning.
    pub fn start_mix(&self) -> &'static Features {
        if self.regime == Regime::Episodes {
            &Features::EPISODE_MIX
        } else {
            &Features::DEFAULT_MIX
        }
    }

    /// A fitted mix has terms for the number of records, which run wild for an outsized query.
    pub fn mix_for(&self, record_count: usize) -> &Features {
        let is_outsized = self.longest_query.is_some_and(|longest| record_count > longest);
        if is_outsized { self.start_mix() } else { &self.mix }
    }

    pub fn query(&self, track: Track) -> Query {
        self.partial_query(track, 0..track.record_count())
    }

    /// A query of the records at some places of the track.
    pub fn partial_query(&self, track: Track, places: Range<usize>) -> Query {
        let positions = track.positions()[places.clone()].to_vec();
        let path = Path::part(track, self.offset_s, places);
        Query {
            places: if self.regime == Regime::Episodes {
                Places::default()
            } else {
                Places::new(&path.points, &positions, &self.density)
            },
            classes: self.crowding.classes(&positions, &self.density),
            attribute_values: self
                .attributes
                .iter()
                .map(|attribute| attribute.value(track))
                .collect(),
            path,
            positions,
            record_count: track.record_count(),
        }
    }

    pub fn score<'a>(&self, query: &Query, track: Track<'a>) -> Scored<'a> {
        let count = track.record_count();
        let candidate = if count > LONG_CANDIDATE.max(4 * query.path.points.len()) {
            Path::around(track, &query.path)
        } else {
            Path::new(track, 0)
        };
        let places = if count > LONG_CANDIDATE {
            let evenly = (0..count).step_by(count.div_ceil(LONG_CANDIDATE));
            query.places.compare(&points_at(track, 0, evenly))
        } else {
            query.places.compare(&candidate.points)
        };
        let attributes = self.attributes.iter().zip(&query.attribute_values);
        let mut features = Features {
            places,
            record_counts: record_counts(query.record_count, count),
            level: [LEVEL_UNIT, query.positions.len() as f32],
            attributes: attributes
                .map(|(attribute, value)| attribute.weight(value.as_deref(), track))
                .sum(),
            ..Features::default()
        };
        for comparison in comparisons(&query.path, &candidate) {
            self.tables.add(&comparison, query.classes[comparison.mutual.query], &mut features);
        }
        Scored { track, features, score: features.score(self.mix_for(query.record_count)) }
    }
}
