//! How strangers and partners score on one pair of datasets, measured without labels.

use serde::{Deserialize, Serialize};

use super::panel::{Finalist, KINDS, Panel};
use crate::index::sample::quantile;

/// Each array has a value for each way of ranking.
#[derive(Clone, Serialize, Deserialize)]
pub struct Yardstick {
    /// A high score for a runner-up, who is a known stranger.
    pub runner_up: [f32; KINDS],
    /// A wide lead of a runner-up over the third.
    pub chance_lead: [f32; KINDS],
    /// The share of the queries whose first candidate leads by twice that.
    pub leading_share: [f32; KINDS],
    /// What the pairs that lead gain for each record, typically and at the low end.
    pub partner_rates: [[f32; 2]; KINDS],
    /// The share of their evidence that speaks against them.
    pub partner_dissent: f32,
    /// How many they are.
    pub partners: f32,
    /// See [`separation`].
    pub separation: [f32; 6],
}

impl Yardstick {
    /// From a sample of queries, and the places of those whose first candidate leads. `None` if
    /// there are too few.
    pub fn measure(panels: &[Panel], leading: &[usize]) -> Option<Self> {
        const FEWEST_PARTNERS: usize = 4;
        let of = |share: f64, values: &mut dyn Iterator<Item = f32>| {
            quantile(&mut Vec::from_iter(values), share).unwrap_or(0.0)
        };
        let leads = |kind| panels.iter().filter_map(move |panel| panel.leads(kind));
        let partners = || leading.iter().map(|&n| &panels[n].finalists[0]);
        let chance_lead = std::array::from_fn(|kind| of(0.9, &mut leads(kind).map(|l| l[2])));
        let leading_share = |kind: usize| {
            let count = leads(kind).filter(|leads| leads[1] > 2.0 * chance_lead[kind]).count();
            count as f32 / panels.len() as f32
        };
        let rates = |kind: usize| {
            [0.5, 0.1].map(|share| of(share, &mut partners().map(|p| p.scores[kind] / p.forecast)))
        };
        (leading.len() >= FEWEST_PARTNERS).then(|| Self {
            runner_up: std::array::from_fn(|kind| of(0.9, &mut leads(kind).map(|l| l[0] - l[1]))),
            chance_lead,
            leading_share: std::array::from_fn(leading_share),
            partner_rates: std::array::from_fn(rates),
            partner_dissent: of(0.5, &mut partners().map(Finalist::dissent)),
            separation: separation(panels),
            partners: leading.len() as f32,
        })
    }
}

/// How the first candidates that beat chance thin out as more is asked of them, by lead and by
/// score. Where partners stand far above strangers, few are hidden among them.
fn separation(panels: &[Panel]) -> [f32; 6] {
    let leads = Vec::from_iter(panels.iter().filter_map(|panel| panel.leads(0)));
    let high = |value: fn(&[f32; 3]) -> f32| {
        quantile(&mut Vec::from_iter(leads.iter().map(value)), 0.9).unwrap_or(0.0).max(0.1)
    };
    let (chance_lead, runner_up) = (high(|leads| leads[2]), high(|leads| leads[0] - leads[1]));
    let thinning = |which: usize, least: f32, factors: [f32; 4]| {
        let counts =
            factors.map(|by| leads.iter().filter(|l| l[which] > by * least).count() as f32);
        [1, 2, 3].map(|n| (counts[n] + 1.0) / (counts[n - 1] + 2.0))
    };
    let [a, b, c] = thinning(1, chance_lead, [1.5, 3.0, 6.0, 12.0]);
    let [d, e, f] = thinning(0, runner_up, [1.0, 1.4, 2.0, 3.0]);
    [a, b, c, d, e, f]
}
