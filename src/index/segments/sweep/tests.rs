use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::index::segments::{mutual_segments, points};
use crate::index::{Index, Population, Track};
use crate::trajectory::{Position, Record, Time, Trajectory};

struct Scrambled(u32);

impl Scale for Scrambled {
    const CELLS: usize = 1 << 13;

    #[inline(always)]
    fn cell(&self, segment: Segment) -> u32 {
        (segment.gap_s * 31 + (segment.distance_m + segment.slack_m) as u32) % 5000
    }

    fn horizon_s(&self) -> u32 {
        self.0
    }
}

/// Section IV-A as written: sort all the records together and look at neighbours.
fn plain_alignment(query: &[Point], candidate: &[Point]) -> Vec<(usize, usize)> {
    let side = |points: &[Point], side: u8| -> Vec<_> {
        points.iter().enumerate().map(|(n, point)| (point.second, side, n)).collect()
    };
    let mut aligned = [side(query, 0), side(candidate, 1)].concat();
    aligned.sort_unstable();
    let mutual = aligned.windows(2).filter(|pair| pair[0].1 != pair[1].1);
    mutual.map(|w| if w[0].1 == 0 { (w[0].2, w[1].2) } else { (w[1].2, w[0].2) }).collect()
}

fn check(trajectories: &[Trajectory], horizon_s: u32) {
    let queries = Index::from_iter(&trajectories[..2]);
    let queries: Vec<_> = queries.tracks().map(points).collect();
    let (old, new) = trajectories[1..].split_at(trajectories.len() / 2);
    let target = Population::from(Index::from_iter(old)).with_changes(new, &[]);
    let tables = [7, 11].map(|step| {
        Weights::new((0..Scrambled::CELLS).map(|cell| (cell * step % 201) as i16 - 100).collect())
    });
    let table = |query: usize, record: usize| &tables[(query + record) % 2];
    let scale = Scrambled(horizon_s);

    let plain = |n: usize, track: Track| -> i32 {
        let (query, candidate) = (&queries[n], points(track));
        let aligned = plain_alignment(query, &candidate);
        let quick = mutual_segments(query, &candidate).map(|m| (m.query, m.candidate));
        assert_eq!(quick.collect::<Vec<_>>(), aligned);
        (aligned.into_iter().map(|(q, c)| (q, query[q].segment_to(&candidate[c]))))
            .filter(|(_, segment)| segment.gap_s <= horizon_s)
            .map(|(q, segment)| i32::from(table(n, q).0[scale.cell(segment) as usize]))
            .sum()
    };
    let expected = [0, 1].map(|n| {
        Vec::from_iter((0..target.len()).map(|slot| plain(n, target.track(slot).unwrap())))
    });
    let queries = [&queries[0][..], &queries[1]];
    for level in [Level::new(), Level::baseline()] {
        let swept =
            target.by_slot(2, |shard| sweep_together(level, 3, &queries, shard, &scale, table));
        assert_eq!(swept, expected);
    }
}

fn trajectory(id: usize, rows: impl IntoIterator<Item = (i64, f64, Option<f64>)>) -> Trajectory {
    let record = |(second, east, accuracy): (i64, f64, Option<f64>)| {
        let position = Position::new(10.0 + east, 60.0 - east * east).unwrap();
        let record = Record::new(Time::from_unix_ms(second * 1000).unwrap(), position);
        accuracy.map_or(record, |metres| record.with_accuracy_m(metres).unwrap())
    };
    Trajectory::new(id.to_string(), rows.into_iter().map(record).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_sweep_equals_a_plain_alignment(
        rows in prop::collection::vec(
            prop::collection::vec((0..120i64, 0.0..0.2, prop::option::weighted(0.1, 0.0..500.0)), 1..30),
            2..30,
        ),
        horizon_s in prop_oneof![0..40u32, Just(u32::MAX)],
    ) {
        let trajectories: Vec<_> =
            rows.into_iter().enumerate().map(|(id, rows)| trajectory(id, rows)).collect();
        check(&trajectories, horizon_s);
    }
}

#[test]
fn threads_share_a_large_timeline_without_loss() {
    let rows = |id: usize| {
        (0..300).map(move |n| {
            (((id + 1) * (n * n + 7) % 90_001) as i64, (n * id % 97) as f64 / 500.0, None)
        })
    };
    let trajectories: Vec<_> = (0..1400).map(|id| trajectory(id, rows(id))).collect();
    check(&trajectories, u32::MAX);
}
