//! Seeded samples of a population, the same whatever the row order or thread count.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::Track;
use super::segments::{Point, points};
use crate::trajectory::Time;

/// Learning rates and tables from more records than this gains nothing measurable.
const MOST_RECORDS: usize = 1_500_000;
/// Unless its trajectories are long: tables need many owners, as well as many records.
const FEWEST_TRACKS: usize = 300;
/// A trajectory is outsized with this many times the records that nine in ten keep to.
const OUTSIZED: f32 = 20.0;
/// Random pairs stand in for the paper's all pairs.
const MOST_PAIRS: usize = 60_000;
const MOST_PAIRED_RECORDS: usize = 12_000_000;

pub(crate) fn seeded_rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(2016)
}

/// Trajectories drawn from one dataset, in random order, ready for scoring.
pub(crate) struct Sample<'a> {
    pub tracks: Vec<Track<'a>>,
    pub points: Vec<Vec<Point>>,
}

impl<'a> Sample<'a> {
    /// `tracks` are in id order.
    pub fn draw(mut tracks: Vec<Track<'a>>) -> Self {
        tracks.shuffle(&mut seeded_rng());
        let mut lengths: Vec<f32> = tracks.iter().map(|t| t.record_count() as f32).collect();
        let longest = (OUTSIZED * quantile(&mut lengths, 0.9).unwrap_or(0.0)) as usize;
        drop_outsized(&mut tracks, longest);
        let mut records = 0;
        let enough = tracks.iter().position(|track| {
            records += track.record_count();
            records > MOST_RECORDS
        });
        tracks.truncate(enough.unwrap_or(usize::MAX).max(FEWEST_TRACKS));
        let points = tracks.par_iter().map(|&track| points(track)).collect();
        Self { tracks, points }
    }

    pub fn len(&self) -> usize {
        self.tracks.len()
    }

    /// Drops the unwanted trajectories, unless that leaves none, and says how many there are.
    pub fn leave_out(&mut self, unwanted: impl Fn(&[Point]) -> bool) -> usize {
        let unwanted: Vec<bool> = self.points.iter().map(|points| unwanted(points)).collect();
        if unwanted.contains(&false) {
            let (mut tracks, mut points) = (unwanted.iter(), unwanted.iter());
            self.tracks.retain(|_| tracks.next() == Some(&false));
            self.points.retain(|_| points.next() == Some(&false));
        }
        unwanted.into_iter().filter(|&unwanted| unwanted).count()
    }

    /// The larger share of either's records that falls within the other's time span, once
    /// `offset_s` is added to this one's.
    pub fn shared_time(&self, other: &Self, offset_s: i32) -> f64 {
        self.share_during(other, offset_s).max(other.share_during(self, -offset_s))
    }

    /// The share of the records that fall within the other's time span, once `offset_s` is added.
    pub fn share_during(&self, other: &Self, offset_s: i32) -> f64 {
        let start = other.tracks.iter().map(|track| track.start()).min().unwrap_or(Time::MAX);
        let end = other.tracks.iter().map(|track| track.end()).max().unwrap_or(Time::MIN);
        let times = self.tracks.iter().flat_map(|track| track.times());
        share(times.map(|time| (start..=end).contains(&time.plus_ms(i64::from(offset_s) * 1000))))
    }

    /// Places of pairs with one trajectory from each sample, and never one with itself.
    pub fn random_pairs(&self, other: &Self) -> Vec<(usize, usize)> {
        let mut rng = seeded_rng();
        let mut records = 0;
        (0..MOST_PAIRS.min(4 * self.len() * other.len()))
            .map(|_| (rng.random_range(0..self.len()), rng.random_range(0..other.len())))
            .filter(|&(a, b)| !std::ptr::eq(self.tracks[a].times(), other.tracks[b].times()))
            .take_while(|&(a, b)| {
                let within = records < MOST_PAIRED_RECORDS;
                records += 2 * self.points[a].len().min(other.points[b].len());
                within
            })
            .collect()
    }
}

/// A few outsized trajectories teach how evidence grows with length. But with a third of the records
/// they outvote the rest, as a vehicle that reports every second does among fare cards.
fn drop_outsized(tracks: &mut Vec<Track>, longest: usize) {
    let counts = tracks.iter().map(|track| track.record_count());
    if 3 * counts.clone().filter(|&count| count > longest).sum::<usize>() > counts.sum() {
        tracks.retain(|track| track.record_count() <= longest);
    }
}

/// The value below which `share` of the values lie.
pub(crate) fn quantile(values: &mut [f32], share: f64) -> Option<f32> {
    let rank = ((values.len().checked_sub(1)?) as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// The share of the cases that are true.
pub(crate) fn share(cases: impl Iterator<Item = bool>) -> f64 {
    let (hits, all) = cases.fold((0, 0), |(hits, all), hit| (hits + usize::from(hit), all + 1));
    hits as f64 / all.max(1) as f64
}
