//! How many mutual segments two usage rates give, and how long they are: Wu et al., Section VI.
//!
//! Each service is used at random, as a Poisson process. X is the number of mutual segments in
//! the period, and Y the time gap of one.

use serde::{Deserialize, Serialize};
use statrs::function::factorial::ln_factorial;
use utoipa::ToSchema;

use crate::methods::InvalidSetting;
use crate::methods::settings::within;

const DAY_S: f64 = 86_400.0;
/// The distribution takes time in the square of the records expected in the period.
const MOST_RECORDS_FOR_DISTRIBUTION: f64 = 5000.0;
/// Counts less likely than this are not listed.
const NEGLIGIBLE: f64 = 1e-9;
const GAPS_S: [f64; 8] = [10.0, 60.0, 300.0, 900.0, 1800.0, 3600.0, 21_600.0, DAY_S];

/// How often one owner uses each of two services.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Usage {
    #[schema(minimum = 1e-6, maximum = 1e7, example = 2)]
    pub source_records_per_day: f64,
    #[schema(minimum = 1e-6, maximum = 1e7, example = 3)]
    pub target_records_per_day: f64,
    /// The period that both datasets cover. The default is 1.
    #[schema(minimum = 1e-6, maximum = 36_500, example = 1)]
    pub days: Option<f64>,
    /// The longest gap that still says something about the owner. The default is an hour, in
    /// which a city can be crossed.
    #[schema(minimum = 1, maximum = 1e8, example = 3600)]
    pub horizon_s: Option<f64>,
}

/// What aligning one owner's two trajectories would give.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Feasibility {
    /// E(X), the mean number of mutual segments in the period.
    pub expected_segments: f64,
    /// The paper's approximation, which is too high by less than 0.5.
    pub approximate_segments: f64,
    /// What E(X) cannot pass however often the busier service is used.
    pub segments_bound: f64,
    /// The mean number of mutual segments within the horizon: the evidence that time gives.
    pub expected_segments_within_horizon: f64,
    /// Null if more than 5,000 records are expected in the period.
    pub distribution: Option<Vec<SegmentCount>>,
    /// The mean of the gaps, which are exponential.
    pub mean_gap_s: f64,
    pub gaps: Vec<GapShare>,
}

/// The chance of so many mutual segments: the three curves of the paper's Figure 4.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SegmentCount {
    pub segments: u32,
    /// f_X.
    pub probability: f64,
    /// From the Poisson distribution with mean `expected_segments`.
    pub same_mean_poisson: f64,
    /// From the Poisson distribution with mean `approximate_segments`.
    pub approximate_poisson: f64,
}

/// One point of the distribution of gaps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct GapShare {
    pub gap_s: f64,
    /// The share of mutual segments that are no longer.
    pub share_within: f64,
    /// g_Y, per second.
    pub density: f64,
}

impl Usage {
    /// # Errors
    /// If a value is out of its range.
    pub fn feasibility(&self) -> Result<Feasibility, InvalidSetting> {
        within("source_records_per_day", Some(self.source_records_per_day), 1e-6, 1e7)?;
        within("target_records_per_day", Some(self.target_records_per_day), 1e-6, 1e7)?;
        within("days", self.days, 1e-6, 36_500.0)?;
        within("horizon_s", self.horizon_s, 1.0, 1e8)?;

        let rates = [self.source_records_per_day, self.target_records_per_day];
        let [p, q] = rates.map(|rate| rate * self.days.unwrap_or(1.0));
        let approximate = 2.0 * p * q / (p + q);
        let expected = approximate * (1.0 + (-(p + q)).exp_m1() / (p + q));
        let per_second = (rates[0] + rates[1]) / DAY_S;
        let share_within = |gap_s: f64| -(-per_second * gap_s).exp_m1();

        let distribution = (p + q <= MOST_RECORDS_FOR_DISTRIBUTION).then(|| {
            let counts =
                segment_chances(p, q).into_iter().zip(0..).map(|(probability, segments)| {
                    SegmentCount {
                        segments,
                        probability,
                        same_mean_poisson: poisson(expected, segments),
                        approximate_poisson: poisson(approximate, segments),
                    }
                });
            counts.filter(|c| c.probability.max(c.approximate_poisson) >= NEGLIGIBLE).collect()
        });
        let gap = |gap_s| GapShare {
            gap_s,
            share_within: share_within(gap_s),
            density: per_second * (-per_second * gap_s).exp(),
        };
        Ok(Feasibility {
            expected_segments: expected,
            approximate_segments: approximate,
            segments_bound: 2.0 * p.min(q),
            expected_segments_within_horizon: expected
                * share_within(self.horizon_s.unwrap_or(3600.0)),
            distribution,
            mean_gap_s: per_second.recip(),
            gaps: GAPS_S.map(gap).into(),
        })
    }
}

/// f_X for `p` and `q` expected records. The paper's sum over run lengths takes cubic time and
/// overflows, so records are added one at a time instead.
fn segment_chances(p: f64, q: f64) -> Vec<f64> {
    let most_records = (p + q + 8.0 * (p + q).sqrt() + 16.0) as usize;
    let shares = [p / (p + q), q / (p + q)];
    let mut chances = vec![0.0; most_records];
    chances[0] = poisson(p + q, 0);
    // By segments so far, the chance that the latest record is from each service.
    let mut ending = vec![[0.0; 2]; most_records + 1];
    ending[0] = shares;
    for records in 1..=most_records {
        let weight = poisson(p + q, records as u32);
        for segments in (0..records).rev() {
            let [from_p, from_q] = ending[segments];
            chances[segments] += weight * (from_p + from_q);
            ending[segments + 1][0] += from_q * shares[0];
            ending[segments + 1][1] += from_p * shares[1];
            ending[segments] = [from_p * shares[0], from_q * shares[1]];
        }
    }
    chances
}

fn poisson(mean: f64, count: u32) -> f64 {
    let mean = mean.max(f64::MIN_POSITIVE);
    (f64::from(count) * mean.ln() - mean - ln_factorial(count.into())).exp()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use statrs::function::factorial::binomial;

    use super::*;
    use crate::index::sample::seeded_rng;

    fn feasibility(source: f64, target: f64, days: f64) -> Feasibility {
        let (source_records_per_day, target_records_per_day) = (source, target);
        let days = Some(days);
        Usage { source_records_per_day, target_records_per_day, days, horizon_s: None }
            .feasibility()
            .unwrap()
    }

    #[test]
    fn the_distribution_equals_the_papers_formula() {
        let m = |x: u64, k: u64, extra: u64, p: f64, q: f64| {
            let (runs_p, runs_q, rest) = (x / 2 + 1, x.div_ceil(2), k - x - 1 - extra);
            binomial(extra + runs_p - 1, extra)
                * binomial(rest + runs_q - 1, rest)
                * p.powf((extra + runs_p) as f64)
                * q.powf((rest + runs_q) as f64)
                / (p + q).powf(k as f64)
        };
        let mu =
            |x, k| (0..k - x).map(|e| m(x, k, e, 2.0, 3.0) + m(x, k, e, 3.0, 2.0)).sum::<f64>();
        let f = |x| (x + 1..50).map(|k| mu(x, k) * poisson(5.0, k as u32)).sum::<f64>();

        let found = feasibility(2.0, 3.0, 1.0).distribution.unwrap();
        let none = (-2f64).exp() + (-3f64).exp() - (-5f64).exp();
        assert!((found[0].probability - none).abs() < 1e-12);
        assert!((1..10).all(|x| (found[x].probability - f(x as u64)).abs() < 1e-12));
    }

    #[test]
    fn counts_and_gaps_agree_with_simulation() {
        const OWNERS: usize = 20_000;
        let mut rng = seeded_rng();
        let (mut counts, mut short) = ([0.0; 100], 0.0);
        for _ in 0..OWNERS {
            let mut records = Vec::new();
            for (service, per_day) in [(0, 1.5), (1, 6.0)] {
                let mut day = 0.0;
                while day < 4.0 {
                    day += rng.sample::<f64, _>(rand_distr::Exp1) / per_day;
                    records.extend((day < 4.0).then_some((day, service)));
                }
            }
            records.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mutual = || records.windows(2).filter(|two| two[0].1 != two[1].1);
            counts[mutual().count()] += 1.0 / OWNERS as f64;
            short += mutual().filter(|two| two[1].0 - two[0].0 <= 1.0 / 24.0).count() as f64;
        }
        let found = feasibility(1.5, 6.0, 4.0);
        for count in found.distribution.unwrap() {
            assert!((count.probability - counts[count.segments as usize]).abs() < 0.007);
        }
        let mean: f64 = counts.iter().enumerate().map(|(x, share)| x as f64 * share).sum();
        assert!((found.expected_segments - mean).abs() < 0.08);
        // The paper's gaps ignore the ends of the period, which cut off long ones.
        assert!(
            (found.expected_segments_within_horizon / (short / OWNERS as f64) - 1.0).abs() < 0.05
        );
    }

    #[test]
    fn extreme_rates_keep_a_whole_distribution_with_the_stated_mean() {
        for (source, target) in [(1e-6, 1e-6), (0.01, 900.0), (700.0, 800.0)] {
            let found = feasibility(source, target, 1.0);
            let counts = found.distribution.unwrap();
            let total: f64 = counts.iter().map(|c| c.probability).sum();
            let mean: f64 = counts.iter().map(|c| c.probability * f64::from(c.segments)).sum();
            assert!((total - 1.0).abs() < 1e-6 && (mean - found.expected_segments).abs() < 1e-4);
            assert!((0.0..0.5001).contains(&(found.approximate_segments - mean)));
            assert!(mean <= found.segments_bound);
        }
        assert_eq!(feasibility(86_400.0, 8640.0, 1.0).distribution, None);
    }
}
