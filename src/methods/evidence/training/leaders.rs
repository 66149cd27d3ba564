//! The pairs to learn from, chosen by their lead and not by their score. Where two sensors differ,
//! true pairs score low, but they still beat their rivals.
//!
//! The third candidate is a stranger, even where the second is a companion, so its lead over the
//! fourth shows what leads come by chance.
//! That estimates how many of the pairs above any lead are false, as decoys do in proteomics
//! (Elias and Gygi, 2007).

use super::{Panel, Survey};

/// The share of false pairs that is put up with, since the hard true ones teach the most.
const FALSE_SHARE: f32 = 0.3;
/// So many are taken in any case, or half of the queries if that is fewer.
const FEWEST: usize = 20;

/// The places of the leading pairs in a survey. A candidate is only in its best one.
pub(super) fn of(survey: &Survey) -> Vec<usize> {
    let lead = |(n, panel): (usize, &Panel)| {
        let scores = Vec::from_iter(panel.finalists.iter().map(|finalist| finalist.scores[0]));
        // Among strangers alone, the k-th leads the next by a k-th of what the first does.
        let k = scores.len().min(4).checked_sub(1).filter(|&k| k > 0)?;
        let decoy = if k > 1 { k as f32 * (scores[k - 1] - scores[k]) } else { 0.0 };
        Some(((n, scores[0] - scores[1]), decoy))
    };
    let (mut leads, mut decoys): (Vec<(usize, f32)>, Vec<f32>) =
        survey.panels.iter().enumerate().filter_map(lead).unzip();
    leads.sort_by(|a, b| b.1.total_cmp(&a.1));
    decoys.sort_by(|a, b| b.total_cmp(a));
    let is_mostly_true = |&count: &usize| {
        let by_chance = decoys.partition_point(|&decoy| decoy >= leads[count - 1].1);
        by_chance as f32 <= FALSE_SHARE * count as f32
    };
    let count = (1..=leads.len()).rfind(is_mostly_true).unwrap_or(0);
    let leading = leads[..count.max(FEWEST.min(leads.len() / 2))].iter().map(|&(n, _)| n);
    let mut taken = foldhash::HashSet::default();
    leading.filter(|&n| taken.insert(survey.firsts[n].1.id())).collect()
}
