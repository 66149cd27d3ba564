//! Tails of the number of successes in independent trials with differing chances.
//!
//! The paper's Equation 1 loses all its digits at about 20 trials, so this is a convolution.

/// The chances of at most `k` successes and of more. Each is summed directly, because one minus
/// the other would bottom out at 1e-16.
pub(super) fn tails(chances: impl Iterator<Item = f64>, k: usize) -> (f64, f64) {
    let mut exactly = vec![0.0; k + 1];
    exactly[0] = 1.0;
    let mut more = 0.0;
    for (trial, chance) in chances.enumerate() {
        more += exactly[k] * chance;
        for count in (1..=k.min(trial + 1)).rev() {
            exactly[count] = exactly[count] * (1.0 - chance) + exactly[count - 1] * chance;
        }
        exactly[0] *= 1.0 - chance;
    }
    (exactly.iter().sum(), more)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Binomial, DiscreteCDF};

    use super::*;

    #[test]
    fn equal_chances_give_the_binomial_far_into_the_tail() {
        let binomial = Binomial::new(0.02, 200).unwrap();
        for k in [0, 3, 20, 90] {
            let (at_most, more) = tails(std::iter::repeat_n(0.02, 200), k);
            assert!((at_most / binomial.cdf(k as u64) - 1.0).abs() < 1e-9, "k = {k}");
            assert!((more / binomial.sf(k as u64) - 1.0).abs() < 1e-9, "k = {k}");
        }
    }

    #[test]
    fn differing_chances_agree_with_listing_every_outcome() {
        let chances = [0.1, 0.5, 0.93, 0.02, 0.3, 0.77];
        let chance_of = |outcome: u32| -> f64 {
            let trial = |(n, &chance): (usize, &f64)| {
                if outcome >> n & 1 == 1 { chance } else { 1.0 - chance }
            };
            chances.iter().enumerate().map(trial).product()
        };
        for k in 0..=6 {
            let expected: f64 = (0..64u32).filter(|o| o.count_ones() <= k).map(chance_of).sum();
            let (at_most, more) = tails(chances.into_iter(), k as usize);
            assert!((at_most - expected).abs() < 1e-12 && (more - (1.0 - expected)).abs() < 1e-12);
        }
    }
}
