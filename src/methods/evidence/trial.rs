//! Shortlists beside their right answers: what the judge is fitted to, and how well it does.

use rayon::prelude::*;

use super::answer::reason;
use super::judge::fitting::{Case, Cases};
use super::judge::{Judge, Panel, absent_share};
use super::search::{Depth, Search};
use super::{Evidence, ExpectedAccuracy};
use crate::index::{Population, Track};
use crate::methods::Reason;

/// How a judge does on the cases of one pair of datasets. `docs/accuracy.md` defines the figures.
#[derive(Debug, Clone, Default)]
pub struct Figures {
    pub present: usize,
    pub absent: usize,
    pub first: usize,
    /// The present owners who are among the finalists.
    pub finalist: usize,
    pub right_matches: usize,
    pub wrong_matches: usize,
    pub rightly_cleared: usize,
    pub wrongly_cleared: usize,
    pub calibration_error: f64,
    pub estimated_absent_share: f64,
    pub expected_top1: [f64; 2],
}

impl Evidence {
    pub fn cases(&self, queries: &[(Track, &[String])], target: &Population) -> Cases {
        let mut cases = Vec::new();
        for pass in queries.chunks(target.queries_per_pass()) {
            let tracks = Vec::from_iter(pass.iter().map(|&(query, _)| query));
            let searches = Search::each(&self.scorer, &tracks, &self.offsets, target);
            cases.par_extend(searches.into_par_iter().zip(pass).map(|(search, &(_, partners))| {
                let panel = |shortlist: &[_]| Panel::new(&search.query, shortlist, target.len());
                let shortlist = search.shortlist(Depth::Full, &[]);
                let present = panel(&shortlist);
                let is_partner =
                    |&n: &usize| partners.iter().any(|id| id == shortlist[n].track.id());
                Case {
                    partners: (0..present.finalists.len()).filter(is_partner).collect(),
                    panel: present,
                    if_absent: (!partners.is_empty())
                        .then(|| panel(&search.shortlist(Depth::Full, partners))),
                }
            }));
        }
        Cases::new(self.yardstick.clone(), cases)
    }
}

impl Judge {
    /// Answers the cases as a model would, with the absent share estimated from them.
    pub fn figures(&self, Cases { yardstick, cases, .. }: &Cases) -> Figures {
        let weigh = |case: &Case| self.weigh(&case.panel, yardstick.as_ref());
        let likelihoods: Vec<_> = cases.par_iter().map(weigh).collect();
        let share = absent_share(&likelihoods);
        let posteriors = Vec::from_iter(likelihoods.iter().map(|ratios| ratios.posterior(share)));
        let mut figures = Figures {
            estimated_absent_share: share,
            expected_top1: ExpectedAccuracy::of(&posteriors, 1.0).top1_interval,
            ..Figures::default()
        };
        let mut surpluses = [0.0; 10];
        for ((case, likelihoods), posterior) in cases.iter().zip(&likelihoods).zip(&posteriors) {
            let ranked = posterior.finalists.iter().enumerate().rev();
            let Some((first, &probability)) = ranked.max_by(|a, b| a.1.total_cmp(b.1)) else {
                continue;
            };
            let (is_present, is_right) = (case.if_absent.is_some(), case.partners.contains(&first));
            *if is_present { &mut figures.present } else { &mut figures.absent } += 1;
            figures.first += usize::from(is_right);
            figures.finalist += usize::from(!case.partners.is_empty());
            match reason(likelihoods, posterior) {
                None if is_right => figures.right_matches += 1,
                None => figures.wrong_matches += 1,
                Some(Reason::OwnerAbsent) if is_present => figures.wrongly_cleared += 1,
                Some(Reason::OwnerAbsent) => figures.rightly_cleared += 1,
                Some(_) => {}
            }
            surpluses[((probability * 10.0) as usize).min(9)] += probability - f64::from(is_right);
        }
        let gaps: f64 = surpluses.iter().map(|surplus| surplus.abs()).sum();
        Figures { calibration_error: gaps / cases.len() as f64, ..figures }
    }
}

#[cfg(test)]
mod tests {
    use crate::index::{Index, UNWATCHED};
    use crate::methods::{Judge, Model, ModelSettings};
    use crate::simulate::{CitySettings, city};

    #[test]
    fn a_judge_that_is_fitted_to_one_town_serves_another() {
        let [fitted_to, unseen] = [1, 2].map(|seed| {
            let pair = city(&CitySettings { people: 400, seed, ..CitySettings::default() });
            let [source, target] =
                [pair.source, pair.target].map(|side| Index::from_iter(side).into());
            let model =
                Model::train(Some(&source), &target, &ModelSettings::default(), &[], UNWATCHED);
            let queries = source.tracks().into_iter().map(|query| {
                let pair = pair.truth.iter().find(|(card, _)| card == query.id());
                (query, pair.map_or(&[][..], |(_, phone)| std::slice::from_ref(phone)))
            });
            model.unwrap().cases(&Vec::from_iter(queries), &target)
        });
        let figures = Judge::fit(&[(&fitted_to, 1.0)], 150).figures(&unseen);
        assert!(10 * figures.first > 9 * figures.present, "{figures:?}");
        assert!(figures.calibration_error < 0.06 && figures.right_matches > 0, "{figures:?}");
    }
}
