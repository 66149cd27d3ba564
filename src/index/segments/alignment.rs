//! The alignment of two trajectories.

use super::{Point, Segment};

/// A mutual segment, by the places of its two records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mutual {
    pub query: usize,
    pub candidate: usize,
    /// Whether the query's record is the earlier one.
    pub query_first: bool,
}

impl Mutual {
    #[inline]
    pub fn segment(self, query: &[Point], candidate: &[Point]) -> Segment {
        query[self.query].segment_to(&candidate[self.candidate])
    }
}

/// The mutual segments in time order. Within one second the query's records come first.
///
/// Runs of one side are skipped by search, so a short trajectory against a long one is cheap.
pub(crate) fn mutual_segments<'a>(
    query: &'a [Point],
    candidate: &'a [Point],
) -> impl Iterator<Item = Mutual> + 'a {
    let (mut next_query, mut next_candidate) = (0, 0);
    std::iter::from_fn(move || {
        let (q, c) = (query.get(next_query)?, candidate.get(next_candidate)?);
        Some(if q.second <= c.second {
            next_query += run_length(&query[next_query..], |point| point.second <= c.second);
            Mutual { query: next_query - 1, candidate: next_candidate, query_first: true }
        } else {
            next_candidate +=
                run_length(&candidate[next_candidate..], |point| point.second < q.second);
            Mutual { query: next_query, candidate: next_candidate - 1, query_first: false }
        })
    })
}

#[inline]
fn run_length(points: &[Point], within: impl Fn(&Point) -> bool) -> usize {
    // Most runs are short, and counting a few has no branch to mispredict.
    const GLANCE: usize = 4;
    match points.iter().take(GLANCE).filter(|point| within(point)).count() {
        GLANCE => points.partition_point(within),
        short => short,
    }
}
