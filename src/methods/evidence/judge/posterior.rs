//! From the judge's likelihood ratios and a prior to probabilities, by Bayes' rule.

/// The networks' outputs are in these many natural logarithms, so that their weights stay small.
pub(super) const OUTPUT_SCALE: f32 = 4.0;
/// Beyond this, the fit has seen too few errors to tell one ratio from another.
const MOST_LN_RATIO: f64 = 30.0;

/// How much likelier a shortlist is with the owner in the target than with the owner absent.
#[derive(Clone)]
pub struct Likelihoods {
    /// For each finalist, the natural logarithm of the part in which it is the owner.
    pub finalists: Vec<f64>,
    /// The same for the part in which the owner is another candidate.
    pub unlisted: f64,
}

/// The chances of who the owner is. They add up to 1.
pub struct Posterior {
    pub finalists: Vec<f64>,
    pub unlisted: f64,
    pub absent: f64,
}

impl Likelihoods {
    /// `outputs` has two numbers for each finalist. The first is its log likelihood ratio, which
    /// counts for one candidate's share of the target. The second, of the first finalist, is for
    /// all who are not listed.
    pub(super) fn of(outputs: &[f32], candidates: f32) -> Self {
        let ln_ratio = |output: f32| f64::from(output * OUTPUT_SCALE);
        let finalists = outputs.iter().step_by(2).map(|&output| {
            let ln_ratio = ln_ratio(output) - f64::from(candidates).ln();
            MOST_LN_RATIO * (ln_ratio / MOST_LN_RATIO).asinh()
        });
        let finalists = Vec::from_iter(finalists);
        let has_more = finalists.len() < candidates as usize;
        Self {
            finalists,
            unlisted: if has_more { ln_ratio(outputs[1]) } else { f64::NEG_INFINITY },
        }
    }

    /// For the owner being anywhere in the target.
    pub fn presence(&self) -> f64 {
        self.finalists.iter().chain([&self.unlisted]).map(|ln_ratio| ln_ratio.exp()).sum()
    }

    pub fn posterior(&self, absent_share: f64) -> Posterior {
        let present = 1.0 - absent_share;
        let total = absent_share + present * self.presence();
        let chance = |ln_ratio: &f64| present * ln_ratio.exp() / total;
        Posterior {
            finalists: self.finalists.iter().map(chance).collect(),
            unlisted: chance(&self.unlisted),
            absent: absent_share / total,
        }
    }
}

impl Posterior {
    /// The finalists' probabilities, from the highest down.
    pub fn descending(&self) -> Vec<f64> {
        let mut probabilities = self.finalists.clone();
        probabilities.sort_unstable_by(|a, b| b.total_cmp(a));
        probabilities
    }
}

/// The share of absent owners that makes a sample of queries likeliest, by expectation
/// maximisation. One imagined query of each kind keeps a small sample from claiming all or none.
pub fn absent_share(sample: &[Likelihoods]) -> f64 {
    const LEAST: f64 = 0.02;
    let presences = Vec::from_iter(sample.iter().map(Likelihoods::presence));
    let step = |share: f64, _| {
        let absent = presences.iter().map(|presence| share / (share + (1.0 - share) * presence));
        (absent.sum::<f64>() + 1.0) / (sample.len() + 2) as f64
    };
    (0..200).fold(0.5, step).max(LEAST)
}
