//! How much one trajectory helps to forecast where the other's records are.
//!
//! A forecast is a mixture: the population's habits with a weight of 1, and discs of many radii
//! around each clue, weighted by a [`Kernel`]. Within a disc the population's habits hold again,
//! so a disc that holds few people says much.
//!
//! A record's own past forecasts it too, and only the gain beyond that is new. A moored boat's
//! next fix is known from its last, so a neighbour adds nothing, and a hundredth visit to a home
//! adds little.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::clues::{Clues, Witness};
use super::density::Density;
use super::kernel::{Example, Forecast, Kernel, Lens, Rarity};
use super::path::Path;
use crate::index::segments::Point;

/// A record's gain is striking by as much as it exceeds this, which doubles the odds.
const ORDINARY_GAIN: f32 = std::f32::consts::LN_2;
/// A record that its own past makes a hundred times as likely counts for half in `timely`.
const ROUTINE_DISCOUNT: f32 = 0.15;

/// A record to be forecast.
#[derive(Clone)]
pub struct Subject {
    pub point: Point,
    pub rarity: Rarity,
    /// What its own earlier records say.
    own: Forecast,
}

/// Forecasts the records of one dataset.
#[derive(Clone, Serialize, Deserialize)]
pub struct Forecaster {
    /// For a trajectory's own earlier records.
    own: Kernel,
    /// For the other trajectory's records, beside the own ones.
    beside_own: Kernel,
    /// For the other trajectory's records alone.
    pub alone: Kernel,
    /// For its places alone, whenever it was there.
    places: Kernel,
}

/// Natural log likelihood ratios, summed over a trajectory's records.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Gains {
    /// Beyond what the trajectory's own past forecasts.
    pub new: f32,
    /// The part of `new` from the records that speak against one owner.
    pub against: f32,
    /// The part of `new` from the records that gain much, as a meeting or a new place does.
    pub striking: f32,
    /// Twice the part of `new` from the earlier or the later half, whichever is less.
    pub weaker_half: f32,
    /// The lowest sum of `new` over any run of records, as when companions part for a while.
    pub worst_run: f32,
    /// Beyond the population alone. It counts repeats again, but is less troubled by noise.
    pub plain: f32,
    /// The part of `plain` from the records that speak against one owner.
    pub plain_against: f32,
    /// As `plain`, from the other's places without their times.
    pub places: f32,
    /// What the times add to the places, with less weight on the places that are routine.
    pub timely: f32,
    /// What the trajectory's own past gains over the population, as a yardstick for `plain`.
    pub own: f32,
    /// How many records these sums are over.
    pub records: f32,
}

impl Gains {
    /// So far on the way to `other`, from 0 to 1.
    pub fn towards(self, other: Self, share: f32) -> Self {
        let mixed = |field: fn(&Self) -> f32| field(&self) + share * (field(&other) - field(&self));
        Self {
            new: mixed(|gains| gains.new),
            against: mixed(|gains| gains.against),
            striking: mixed(|gains| gains.striking),
            weaker_half: mixed(|gains| gains.weaker_half),
            worst_run: mixed(|gains| gains.worst_run),
            plain: mixed(|gains| gains.plain),
            plain_against: mixed(|gains| gains.plain_against),
            places: mixed(|gains| gains.places),
            timely: mixed(|gains| gains.timely),
            own: mixed(|gains| gains.own),
            records: mixed(|gains| gains.records),
        }
    }
}

impl Forecaster {
    /// For the source and the target, from some rows of some paths of each. It needs no pairs.
    pub fn learn(sides: [&[(&Path, Vec<usize>)]; 2], density: &Density) -> [Self; 2] {
        let own = sides.map(|side| {
            let examples = side.par_iter().flat_map_iter(|(path, rows)| {
                let (witness, mut clues) = (Witness::new(&path.points), Clues::new());
                rows.iter().map(move |&row| {
                    witness.recall(row, &mut clues);
                    Example::new(density.rarity(path.positions[row]), Forecast::default(), &clues)
                })
            });
            Kernel::vague().fitted(&examples.collect::<Vec<_>>())
        });
        let start = Kernel::between(own.each_ref());
        own.map(|own| Self {
            own,
            beside_own: start.clone(),
            alone: start.clone(),
            places: Kernel::timeless(),
        })
    }

    /// Takes in how the two sensors differ, from records and the other path of their owner.
    #[must_use]
    pub fn updated(&self, linked: &[(Vec<Subject>, &Path)]) -> Self {
        let examples = linked.par_iter().flat_map_iter(|(subjects, other)| {
            let (witness, mut clues) = (Witness::new(&other.points), Clues::new());
            subjects.iter().map(move |subject| {
                witness.testify(&subject.point, &mut clues);
                let timed = Example::new(subject.rarity, subject.own, &clues);
                clues.forget_time();
                (timed, Example::new(subject.rarity, Forecast::default(), &clues))
            })
        });
        let (mut timed, timeless): (Vec<Example>, Vec<Example>) = examples.unzip();
        let beside_own = self.beside_own.fitted(&timed);
        timed.iter_mut().for_each(|example| example.known = Forecast::default());
        Self {
            own: self.own.clone(),
            beside_own,
            alone: self.alone.fitted(&timed),
            places: self.places.fitted(&timeless),
        }
    }

    /// Some rows of a path, ready to be forecast.
    pub fn subjects(&self, path: &Path, rows: &[usize], density: &Density) -> Vec<Subject> {
        let (witness, mut clues, mut lens) =
            (Witness::new(&path.points), Clues::new(), Lens::new());
        let mut subjects = Vec::with_capacity(rows.len());
        dispatch!(Level::new(), _simd => for &row in rows {
            let rarity = density.rarity(path.positions[row]);
            lens.focus(&self.own, &rarity);
            witness.recall(row, &mut clues);
            let own = lens.forecast(clues.columns());
            subjects.push(Subject { point: path.points[row], rarity, own });
        });
        subjects
    }

    /// What each witness gains on the subjects. Several share the work on each subject.
    pub fn gains(&self, subjects: &[Subject], witnesses: &[Witness]) -> Vec<Gains> {
        let mut all = vec![Gains::default(); witnesses.len()];
        let (mut clues, mut beside_own, mut alone) = (Clues::new(), Lens::new(), Lens::new());
        let (mut places, mut runs) = (Lens::new(), vec![0.0f32; witnesses.len()]);
        dispatch!(Level::new(), _simd => for (n, Subject { point, rarity, own }) in subjects.iter().enumerate() {
            beside_own.focus(&self.beside_own, rarity);
            alone.focus(&self.alone, rarity);
            places.focus(&self.places, rarity);
            let novelty = (1.0 + own.support).powf(-ROUTINE_DISCOUNT);
            let ln_own = own.ratio().ln();
            for ((gains, run), witness) in all.iter_mut().zip(&mut runs).zip(witnesses) {
                witness.testify(point, &mut clues);
                let new = own.plus(beside_own.forecast(clues.columns())).ratio().ln() - ln_own;
                let plain = alone.forecast(clues.columns()).ratio().ln();
                clues.forget_time();
                let timeless = places.forecast(clues.columns()).ratio().ln();
                gains.places += timeless;
                gains.timely += (plain - timeless) * novelty;
                gains.new += new;
                gains.against += new.min(0.0);
                gains.striking += (new - ORDINARY_GAIN).max(0.0);
                gains.weaker_half += if 2 * n < subjects.len() { new } else { 0.0 };
                *run = (*run + new).min(0.0);
                gains.worst_run = gains.worst_run.min(*run);
                gains.plain += plain;
                gains.plain_against += plain.min(0.0);
                gains.own += ln_own;
                gains.records += 1.0;
            }
        });
        for gains in &mut all {
            gains.weaker_half = 2.0 * gains.weaker_half.min(gains.new - gains.weaker_half);
        }
        all
    }

    /// For each subject, its plain gain at each of the points that `moved` gives in its place.
    pub fn gains_if_moved(
        &self,
        subjects: &[Subject],
        witness: &Witness,
        moved: impl Fn(&Point) -> Vec<Point>,
    ) -> Vec<Vec<f32>> {
        let (mut all, mut clues, mut lens) = (Vec::new(), Clues::new(), Lens::new());
        dispatch!(Level::new(), _simd => for subject in subjects {
            lens.focus(&self.alone, &subject.rarity);
            let mut gains = Vec::new();
            for point in moved(&subject.point) {
                witness.testify(&point, &mut clues);
                gains.push(lens.forecast(clues.columns()).ratio().ln());
            }
            all.push(gains);
        });
        all
    }
}
