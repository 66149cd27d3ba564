//! Corrects the offsets from linked pairs: the clock by minutes or seconds, its steps, and the map.

use rayon::prelude::*;

use super::{CLEARLY, Pair, advantage, better_by, fit};
use crate::index::segments::Point;
use crate::methods::Offsets;
use crate::methods::evidence::weights::clues::Witness;
use crate::methods::evidence::weights::forecast::{Forecaster, Subject};
use crate::methods::evidence::weights::path::{Path, evenly};
use crate::methods::evidence::weights::scorer::Scorer;
use crate::trajectory::{Record, Time};

const MOST_PAIRS: usize = 500;
/// About so many records are forecast in all.
const MOST_RECORDS: usize = 12_000;
/// Time zones differ by multiples of this.
const QUARTER_HOUR_S: i32 = 900;
const SUMMER_TIME_S: i32 = 3600;
/// Ten years of summer time.
const MOST_SUMMERS: usize = 10;
const MAP_STEPS_M: [f32; 12] =
    [2048.0, 1024.0, 1024.0, 512.0, 512.0, 256.0, 256.0, 128.0, 64.0, 32.0, 16.0, 8.0];
const AIRLINER_MPS: f32 = 250.0;

/// What is added to the source, beyond the offsets.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shift {
    pub seconds: i32,
    /// East and north.
    pub metres: [f32; 2],
}

/// Pairs that are ready to be tried at many shifts.
pub struct Fits<'a>(Vec<PairFit<'a>>);

struct PairFit<'a> {
    forecaster: &'a Forecaster,
    /// The records of the sparser side.
    subjects: Vec<Subject>,
    other: Vec<Point>,
    /// 1 if the subjects are the source's, and -1 if not.
    sign: i8,
}

impl<'a> Fits<'a> {
    pub fn new(scorer: &'a Scorer, offsets: &Offsets, pairs: &[Pair]) -> Self {
        let fit = |&(query, candidate): &Pair| {
            let query = Path::of_query(query, offsets);
            let candidate = Path::of_candidate(candidate, &query);
            let mut paths = [query, candidate];
            let side = usize::from(paths[1].len() < paths[0].len());
            let rows =
                Vec::from_iter(evenly(paths[side].len(), (MOST_RECORDS / pairs.len()).min(200)));
            let forecaster = &scorer.forecasters[side];
            PairFit {
                forecaster,
                subjects: forecaster.subjects(&paths[side], &rows, &scorer.density),
                other: std::mem::take(&mut paths[1 - side].points),
                sign: [1, -1][side],
            }
        };
        Self(pairs.par_iter().map(fit).collect())
    }

    /// For each pair and each of its records, the gain at each shift.
    fn by_record(&self, shifts: &[Shift]) -> Vec<Vec<Vec<f32>>> {
        let gains = |pair: &PairFit| {
            let moved = |point: &Point, shift: &Shift| {
                let metres = shift.metres.map(|metres| metres * f32::from(pair.sign));
                point.moved(shift.seconds * i32::from(pair.sign), metres)
            };
            let moved = |point: &Point| shifts.iter().map(|shift| moved(point, shift)).collect();
            pair.forecaster.gains_if_moved(&pair.subjects, &Witness::coarse(&pair.other), moved)
        };
        self.0.par_iter().map(gains).collect()
    }

    /// For each pair, its gain at each shift.
    pub fn by_pair(&self, shifts: &[Shift]) -> Vec<Vec<f32>> {
        let sums = |records: Vec<Vec<f32>>| {
            (0..shifts.len()).map(|shift| records.iter().map(|gains| gains[shift]).sum()).collect()
        };
        self.by_record(shifts).into_iter().map(sums).collect()
    }

    /// For each shift, how well each pair fits.
    fn at(&self, shifts: &[Shift]) -> Vec<Vec<f32>> {
        let pairs = self.by_pair(shifts);
        (0..shifts.len())
            .map(|shift| pairs.iter().map(|gains| fit(gains[shift])).collect())
            .collect()
    }

    /// Of equal fits, the first wins.
    fn best(&self, shifts: &[Shift]) -> Shift {
        let totals = self.at(shifts).into_iter().map(|fits| fits.iter().sum::<f32>());
        let best = totals.enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1));
        shifts[best.map_or(0, |(place, _)| place)]
    }

    /// Climbs by ever smaller steps of the clock.
    fn best_clock(&self, mut best: Shift, first_step_s: i32) -> Shift {
        for step_s in (0..=first_step_s.ilog2()).map(|halvings| first_step_s >> halvings) {
            let steps = [0, -step_s, step_s];
            best = self.best(&steps.map(|step_s| Shift { seconds: best.seconds + step_s, ..best }));
        }
        best
    }

    /// The same for the map. For fast movers a shift along the track passes for one of the clock,
    /// so the two move together if the clock may.
    fn best_map(&self, mut best: Shift, moves_clock: bool) -> Shift {
        for step_m in MAP_STEPS_M {
            let step_s = if moves_clock { (step_m / AIRLINER_MPS) as i32 } else { 0 };
            let mut shifts = Vec::new();
            for later in [0, -1, 1].into_iter().take(if step_s > 0 { 3 } else { 1 }) {
                for [east, north] in
                    [0.0, -step_m, step_m].map(|e| [0.0, -step_m, step_m].map(|n| [e, n])).concat()
                {
                    let metres = [best.metres[0] + east, best.metres[1] + north];
                    shifts.push(Shift { seconds: best.seconds + later * step_s, metres });
                }
            }
            best = self.best(&shifts);
        }
        best
    }

    /// `bold` if it beats `plain` by so many standard errors.
    fn either(&self, plain: Shift, bold: Shift, errors: f32) -> Shift {
        let fits = self.at(&[plain, bold]);
        if better_by(errors, &fits[1], &fits[0]) { bold } else { plain }
    }

    /// The period of the target's clock in which the records gain most from a shift, if they
    /// clearly do. It reaches the first or last possible time unless the records say otherwise.
    fn period_of(&self, seconds: i32) -> Option<[Time; 2]> {
        let by_record = self.by_record(
            &[0, seconds, 2 * seconds].map(|seconds| Shift { seconds, ..Shift::default() }),
        );
        // A true step is a peak, and not the start of a slope.
        let gain = |gains: &[f32]| gains[1] - gains[0] - 0.25 * (gains[2] - gains[1]).max(0.0);
        let mut gains: Vec<(Time, usize, f32)> = Vec::new();
        for (pair, records) in by_record.iter().enumerate() {
            let times = self.0[pair].subjects.iter().map(|subject| subject.point.time());
            gains.extend(times.zip(records).map(|(time, gains)| (time, pair, gain(gains))));
        }
        gains.sort_by_key(|&(time, ..)| time);
        // The run with the highest sum, by Kadane's algorithm.
        let (mut best, mut start, mut sum) = ((0.0, 0..0), 0, 0.0);
        for (n, &(.., gain)) in gains.iter().enumerate() {
            (start, sum) = if sum > 0.0 { (start, sum + gain) } else { (n, gain) };
            if sum > best.0 {
                best = (sum, start..n + 1);
            }
        }
        let advantage = |gains: &[(Time, usize, f32)]| {
            let mut by_pair = vec![0.0; self.0.len()];
            gains.iter().for_each(|&(_, pair, gain)| by_pair[pair] += gain);
            advantage(&by_pair, &vec![0.0; self.0.len()])
        };
        let (before, within, after) =
            (&gains[..best.1.start], &gains[best.1.clone()], &gains[best.1.end..]);
        // The best of all runs is picked, so it needs more than the usual four standard errors.
        (advantage(within) > 5.0).then(|| {
            let from = if advantage(before) < -3.0 { within[0].0 } else { Time::MIN };
            [from, if advantage(after) < -3.0 { after[0].0 } else { Time::MAX }]
        })
    }
}

/// The offsets under which the pairs fit best.
pub fn refined(
    scorer: &Scorer,
    offsets: &Offsets,
    linked: &[Pair],
    finds_clock: bool,
    finds_map: bool,
) -> Offsets {
    let pairs = Vec::from_iter(evenly(linked.len(), MOST_PAIRS).map(|n| linked[n]));
    let fits = Fits::new(scorer, offsets, &pairs);
    let mut shift = Shift::default();
    if finds_clock {
        shift = fits.best_clock(shift, 512);
    }
    if finds_map {
        shift = fits.either(shift, fits.best_map(shift, finds_clock), CLEARLY);
    }
    if finds_clock {
        let zones = (f64::from(offsets.clock_offset_s) / f64::from(QUARTER_HOUR_S)).round() as i32;
        let to_zone = Shift { seconds: zones * QUARTER_HOUR_S - offsets.clock_offset_s, ..shift };
        let finest = if shift.metres == [0.0; 2] { shift } else { fits.best_clock(shift, 64) };
        // A whole time zone is likelier than any offset near it. But a few minutes too many do
        // little harm, so they need less proof than other offsets.
        shift = fits.either(to_zone, finest, CLEARLY / 2.0);
    }
    let mut offsets = offsets.later_by(shift.seconds).moved_by(shift.metres.map(f64::from));
    for _ in 0..if finds_clock { MOST_SUMMERS } else { 0 } {
        let Some(stepped) = stepped(scorer, &offsets, &pairs) else { break };
        offsets = stepped;
    }
    offsets
}

/// The offsets with one more period in which the clock is an hour ahead or behind.
fn stepped(scorer: &Scorer, offsets: &Offsets, pairs: &[Pair]) -> Option<Offsets> {
    let fits = Fits::new(scorer, offsets, pairs);
    let anywhere = pairs.first()?.0.positions()[0];
    [-SUMMER_TIME_S, SUMMER_TIME_S].into_iter().find_map(|seconds| {
        let [from, until] = fits.period_of(seconds)?.map(|time| match time {
            Time::MIN | Time::MAX => time,
            _ => offsets.undone(Record::new(time, anywhere)).time,
        });
        Some(offsets.later_during(from, until, seconds))
    })
}
