//! Scores one pair in full.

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
use crate::link::Track;
use crate::trajectory::Position;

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
    pub mix: Features,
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
        self.mix = self.start_mix();
    }

    /// The mix before any learning.
    pub fn start_mix(&self) -> Features {
        if self.regime == Regime::Episodes { Features::EPISODE_MIX } else { Features::DEFAULT_MIX }
    }

    pub fn query(&self, track: Track) -> Query {
        self.partial_query(track, |_| true)
    }

    /// A query of the records whose places in the track are `wanted`.
    pub fn partial_query(&self, track: Track, wanted: impl Fn(usize) -> bool) -> Query {
        fn pick<T: Copy>(values: &[T], wanted: impl Fn(usize) -> bool) -> Vec<T> {
            (0..values.len()).filter(|&n| wanted(n)).map(|n| values[n]).collect()
        }
        let whole = Path::new(track, self.offset_s);
        let (points, positions) = (pick(&whole.points, &wanted), pick(track.positions(), &wanted));
        Query {
            places: if self.regime == Regime::Episodes {
                Places::default()
            } else {
                Places::new(&points, &positions, &self.density)
            },
            classes: self.crowding.classes(&positions, &self.density),
            attribute_values: self
                .attributes
                .iter()
                .map(|attribute| attribute.value(track))
                .collect(),
            path: Path { points, altitudes_m: pick(&whole.altitudes_m, &wanted) },
            positions,
            record_count: track.record_count(),
        }
    }

    pub fn score<'a>(&self, query: &Query, track: Track<'a>) -> Scored<'a> {
        let candidate = Path::new(track, 0);
        let attributes = self.attributes.iter().zip(&query.attribute_values);
        let mut features = Features {
            places: query.places.compare(&candidate.points),
            record_counts: record_counts(query.record_count, track.record_count()),
            level: [LEVEL_UNIT, query.positions.len() as f32],
            attributes: attributes
                .map(|(attribute, value)| attribute.weight(value.as_deref(), track))
                .sum(),
            ..Features::default()
        };
        for comparison in comparisons(&query.path, &candidate) {
            self.tables.add(&comparison, query.classes[comparison.mutual.query], &mut features);
        }
        Scored { track, features, score: features.score(&self.mix) }
    }
}
