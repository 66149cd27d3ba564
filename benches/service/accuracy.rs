//! Scores single matches against the truth, and against an exhaustive search.

use std::fmt;

use trajlink::api::matches::Matches;
use trajlink::index::{Index, Population, UNWATCHED};
use trajlink::methods::{Model, ModelSettings, Verdict};

use crate::pair::Pair;

#[derive(Default)]
pub struct Accuracy {
    partnered: f64,
    first: f64,
    among_ten: f64,
    matches: f64,
    right_matches: f64,
    forecasts: f64,
    /// Stated probability less outcome, summed in ten bins of equal width.
    surpluses: [f64; 10],
}

impl Accuracy {
    pub fn add(&mut self, owners: &[String], answer: &Matches) {
        let ranking = &answer.results[0].ranking;
        let place = ranking.candidates.iter().position(|candidate| owners.contains(&candidate.id));
        let (right, claimed) = (place == Some(0), ranking.verdict == Verdict::Match);
        self.partnered += f64::from(!owners.is_empty());
        self.first += f64::from(right);
        self.among_ten += f64::from(place.is_some());
        self.matches += f64::from(claimed);
        self.right_matches += f64::from(claimed && right);
        if let Some(probability) = ranking.candidates.first().and_then(|best| best.probability) {
            self.forecasts += 1.0;
            self.surpluses[((probability * 10.0) as usize).min(9)] +=
                probability - f64::from(right);
        }
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "top-1 {:.3}, top-10 {:.3}, match precision {:.3}, match recall {:.3}, calibration error {:.3}",
            self.first / self.partnered,
            self.among_ten / self.partnered,
            self.right_matches / self.matches,
            self.right_matches / self.partnered,
            self.surpluses.iter().map(|surplus| surplus.abs()).sum::<f64>() / self.forecasts,
        )
    }
}

/// The share of the served first candidates that also win when every candidate is scored in full.
/// Training here gives the server's model, since it depends on the data alone.
pub fn share_exact(pair: &Pair, firsts: &[Option<String>]) -> anyhow::Result<f64> {
    let [source, target] =
        [&pair.source, &pair.target].map(|side| Population::from(Index::from_iter(side)));
    let model = Model::train(Some(&source), &target, &ModelSettings::default(), &[], UNWATCHED)?;
    let exact = source.tracks().into_iter().zip(firsts).filter(|&(query, first)| {
        model.exhaustive_winner(query, &target).map(|winner| winner.id()) == first.as_deref()
    });
    Ok(exact.count() as f64 / firsts.len() as f64)
}
