//! How linkable one dataset is, for its holder to know before sharing it.
//!
//! Some records of a sample of owners are withheld, and stand for what an adversary saw of them
//! elsewhere. The rest is released, blurred in some way, and `evidence` looks for each owner in it.
//! [`RiskFigures`] are shares only.

mod attack;
mod coarsening;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use coarsening::Coarsening;

use self::attack::Attack;
use crate::index::{Population, Progress};
use crate::methods::settings::within;
use crate::methods::{InvalidSetting, TrainError};

const MOST_RELEASES: f64 = 20.0;
const MOST_STEPS: f64 = 20.0;
/// Shares of fewer owners would describe individuals.
const LEAST_OWNERS: usize = 10;

/// What a risk report tries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RiskSettings {
    /// The numbers of records, from 1 to 1,000, that the adversary has of an owner.
    #[schema(min_items = 1, max_items = 20, example = json!([1, 2, 4, 8, 16, 32]))]
    pub outside_records: Vec<u32>,
    /// The ways of releasing the dataset. By default: as it is; times to 15 minutes and to 2
    /// hours; places to 1 km and to 5 km; daily ids; and the coarsest of each together.
    #[schema(min_items = 1, max_items = 20)]
    pub releases: Vec<Coarsening>,
    /// How many owners the adversary looks for.
    #[schema(minimum = 20, maximum = 5000, default = 300)]
    pub sample: u32,
}

impl Default for RiskSettings {
    fn default() -> Self {
        let releases = [
            (None, None, None),
            (Some(900), None, None),
            (Some(7200), None, None),
            (None, Some(1000), None),
            (None, Some(5000), None),
            (None, None, Some(86_400)),
            (Some(7200), Some(5000), Some(86_400)),
        ];
        let release = |(time_step_s, cell_m, id_lifetime_s)| Coarsening {
            time_step_s,
            cell_m,
            id_lifetime_s,
        };
        Self {
            outside_records: vec![1, 2, 4, 8, 16, 32],
            releases: releases.map(release).into(),
            sample: 300,
        }
    }
}

/// How many owners can be found in each release of a dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RiskFigures {
    pub trajectories: usize,
    /// The owners that the shares are of.
    pub sample: usize,
    pub releases: Vec<ReleaseRisk>,
}

/// The risk of one way to release the dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReleaseRisk {
    pub coarsening: Coarsening,
    /// How many ids the release has.
    pub ids: usize,
    pub exposures: Vec<Exposure>,
}

/// What an adversary achieves with so many records of each owner.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Exposure {
    pub outside_records: u32,
    /// Lower than `outside_records` where owners have few, since at most half are withheld.
    pub mean_outside_records: f64,
    /// The share of owners who are re-identified: an id of theirs ranks first.
    pub ranked_first: f64,
    /// The share with an id among the first ten.
    pub among_first_ten: f64,
    /// The share who rank first with the verdict `match`, so that the adversary is sure.
    pub named: f64,
    /// The mean share of an owner's records that the id ranked first gives away.
    pub records_revealed: f64,
    /// The share who are singled out if the adversary's records are themselves in the release.
    pub unique: f64,
}

impl RiskSettings {
    /// # Errors
    /// If a setting is out of its range.
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        let steps = self.outside_records.len() as f64;
        within("the length of outside_records", Some(steps), 1.0, MOST_STEPS)?;
        within("the length of releases", Some(self.releases.len() as f64), 1.0, MOST_RELEASES)?;
        within("sample", Some(self.sample), 20.0, 5000.0)?;
        for &count in &self.outside_records {
            within("outside_records", Some(count), 1.0, 1000.0)?;
        }
        self.releases.iter().try_for_each(Coarsening::validate)
    }

    /// # Errors
    /// If a setting is out of range, the dataset is too small to attack, or `progress` cancels.
    pub fn assess(
        &self,
        dataset: &Population,
        progress: Progress,
    ) -> Result<RiskFigures, TrainError> {
        self.validate()?;
        let attack = Attack::new(dataset, self);
        if attack.sought_count() < LEAST_OWNERS {
            return Err(TrainError::NothingToLearn(format!(
                "a risk report needs {LEAST_OWNERS} trajectories with two or more records"
            )));
        }
        let releases = self.releases.iter().enumerate().map(|(n, &release)| {
            attack
                .against(release, &|done| progress((n as f64 + done) / self.releases.len() as f64))
        });
        let releases = releases.collect::<Result<_, _>>()?;
        Ok(RiskFigures { trajectories: dataset.len(), sample: attack.sought_count(), releases })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::{Index, UNWATCHED};
    use crate::simulate::{CitySettings, city};
    use crate::trajectory::Trajectory;

    fn phones() -> Vec<Trajectory> {
        city(&CitySettings { people: 200, ..CitySettings::default() }).target
    }

    fn assess(
        trajectories: &[Trajectory],
        releases: &[Coarsening],
    ) -> Result<RiskFigures, TrainError> {
        let settings =
            RiskSettings { outside_records: vec![1, 8], releases: releases.into(), sample: 60 };
        settings.assess(&Index::from_iter(trajectories).into(), UNWATCHED)
    }

    #[test]
    fn risk_grows_with_outside_records_and_falls_with_coarsening() {
        let as_it_is = Coarsening::default();
        let blurred = Coarsening { cell_m: Some(20_000), time_step_s: Some(21_600), ..as_it_is };
        let daily = Coarsening { id_lifetime_s: Some(86_400), ..as_it_is };
        let report = assess(&phones(), &[as_it_is, blurred, daily]).unwrap();
        let [exact, blurred, daily] = [0, 1, 2].map(|n| &report.releases[n].exposures);

        assert!(exact[1].ranked_first > 0.8 && exact[0].ranked_first < exact[1].ranked_first - 0.2);
        assert_eq!((exact[0].unique, exact[1].records_revealed), (1.0, exact[1].ranked_first));
        assert!(blurred[1].ranked_first < exact[1].ranked_first / 2.0 && blurred[0].unique < 0.1);
        assert!(daily[1].ranked_first > 0.5 && daily[1].records_revealed < 0.3);
        assert!(report.releases[2].ids > 5 * report.trajectories);
    }

    #[test]
    fn owners_with_a_twin_are_never_unique() {
        let twins = phones().into_iter().take(30).flat_map(|phone| {
            [Trajectory::new(format!("twin of {}", phone.id()), phone.records().into()), phone]
        });
        let report = assess(&twins.collect::<Vec<_>>(), &[Coarsening::default()]).unwrap();
        assert!(report.releases[0].exposures.iter().all(|exposure| exposure.unique == 0.0));
    }

    #[test]
    fn a_handful_of_trajectories_is_refused() {
        let error = assess(&phones()[..5], &[Coarsening::default()]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "a risk report needs 10 trajectories with two or more records"
        );
    }
}
