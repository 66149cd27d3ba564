//! Who was with a given trajectory.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::timeline::Timeline;
use crate::index::{Cancelled, Population, Progress, Track};
use crate::trajectory::Time;

const MEETINGS_LISTED: usize = 100;

/// When two records count as together. Every part that is given must hold.
#[derive(Debug, Clone)]
pub struct ContactRule {
    pub within_s: u32,
    pub within_m: Option<f64>,
    /// Both have the same value of this attribute, such as the vehicle.
    pub attribute: Option<String>,
    /// Only the subject's records from `start` to `end` inclusive count.
    pub start: Time,
    pub end: Time,
}

/// A trajectory that was with the subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Contact {
    #[schema(example = "3071")]
    pub id: String,
    /// How many of the subject's records this trajectory was present at.
    #[schema(example = 4)]
    pub shared_records: usize,
    /// The length of all meetings together.
    #[schema(example = 1260.0)]
    pub duration_s: f64,
    #[schema(example = 1)]
    pub meeting_count: usize,
    /// The first 100, in time order.
    pub meetings: Vec<Meeting>,
}

/// An unbroken run of the subject's records at which a contact was present.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Meeting {
    pub start: Time,
    pub end: Time,
    /// Where the subject was at the start, in degrees east.
    #[schema(example = 103.85)]
    pub lon: f64,
    /// In degrees north.
    #[schema(example = 1.29)]
    pub lat: f64,
    /// The least distance between two of the records.
    #[schema(example = 12.0)]
    pub closest_m: f64,
    /// The shared value of the attribute, if one was asked for.
    #[schema(example = "bus-012-03")]
    pub value: Option<String>,
}

impl Contact {
    fn new(id: &str, shared_records: usize, meetings: &[Meeting]) -> Self {
        let length_ms = |meeting: &Meeting| meeting.end.unix_ms() - meeting.start.unix_ms();
        Self {
            id: id.to_owned(),
            shared_records,
            duration_s: meetings.iter().map(length_ms).sum::<i64>() as f64 / 1000.0,
            meeting_count: meetings.len(),
            meetings: meetings.iter().take(MEETINGS_LISTED).cloned().collect(),
        }
    }

    fn rank(&self) -> impl Ord {
        (Reverse((self.shared_records, (self.duration_s * 1000.0).round() as i64)), &self.id)
    }
}

/// How many contacts there are, and the first `limit`: most shared records first, then longest
/// together, then by id. The others are not kept, since at a station there may be millions.
///
/// # Errors
/// If `progress` cancels.
pub fn first_contacts(
    population: &Population,
    subject: Track,
    rule: &ContactRule,
    limit: usize,
    progress: Progress,
) -> Result<(usize, Vec<Contact>), Cancelled> {
    let Some(timeline) = Timeline::new(subject, rule) else { return Ok((0, Vec::new())) };
    let keep_first = |contacts: &mut Vec<Contact>| {
        contacts.sort_by(|a, b| a.rank().cmp(&b.rank()));
        contacts.truncate(limit);
    };
    let found_with = |other: Track| {
        progress(0.0)?;
        let (shared, meetings) = timeline.meetings(other, progress)?;
        let contact = (shared > 0).then(|| Contact::new(other.id(), shared, &meetings));
        Ok((shared.min(1), Vec::from_iter(contact)))
    };
    let others = population.tracks().into_par_iter().filter(|other| other.id() != subject.id());
    let (total, mut contacts) = others.map(found_with).try_reduce(
        Default::default,
        |(total, mut all), (count, more)| {
            all.extend(more);
            if all.len() / 2 > limit {
                keep_first(&mut all);
            }
            Ok((total + count, all))
        },
    )?;
    keep_first(&mut contacts);
    Ok((total, contacts))
}
