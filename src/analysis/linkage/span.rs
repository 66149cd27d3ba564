//! When a trajectory was seen, and which trajectories can be fragments of one partner.

use crate::index::Track;
use crate::methods::Offsets;

/// From a trajectory's first record to its last, in Unix milliseconds on the target's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start_ms: i64,
    pub end_ms: i64,
}

impl Span {
    const ALWAYS: Self = Self { start_ms: i64::MIN, end_ms: i64::MAX };

    pub(super) fn of(track: Track, offsets: &Offsets) -> Self {
        let [start_ms, end_ms] =
            [track.start(), track.end()].map(|time| offsets.time(time).unix_ms());
        // A clock that steps back can put the last record before the first.
        Self { start_ms: start_ms.min(end_ms), end_ms: start_ms.max(end_ms) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start_ms <= other.end_ms && other.start_ms <= self.end_ms
    }

    /// The time during which a link to `partner` rules out any other link of this trajectory.
    ///
    /// A fragment must have been seen together with the whole. Otherwise anyone who frequents the
    /// same places in another week would pass for one.
    pub fn claimed_by(self, partner: Self) -> Self {
        if self.overlaps(partner) { partner } else { Self::ALWAYS }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { start_ms: self.start_ms.min(other.start_ms), end_ms: self.end_ms.max(other.end_ms) }
    }
}
