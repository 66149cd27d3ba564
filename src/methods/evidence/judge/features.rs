//! The numbers that the judge's networks read. Every one means the same on any data.

use super::panel::{Finalist, KINDS, Panel, descending};
use super::yardstick::Yardstick;
use crate::methods::evidence::weights::scorer::MOST_FORECAST;

/// So many come from the panel alone. The rest are 0 without a yardstick.
pub const OWN_FEATURES: usize = 4 * KINDS + 30;
pub const FEATURES: usize = OWN_FEATURES + 5 * KINDS + 11;

/// [`FEATURES`] numbers for each finalist in turn.
pub fn features(panel: &Panel, yardstick: Option<&Yardstick>) -> Vec<f32> {
    let mut all = Vec::with_capacity(panel.finalists.len() * FEATURES);
    for (n, own) in panel.finalists.iter().enumerate() {
        let others = Vec::from_iter(panel.finalists[..n].iter().chain(&panel.finalists[n + 1..]));
        let standing = Standing::new(panel, own, others);
        standing.by_panel(&mut all);
        yardstick.into_iter().for_each(|known| standing.by_yardstick(known, &mut all));
        all.resize((n + 1) * FEATURES, 0.0);
    }
    all
}

/// One finalist beside the others.
struct Standing<'a> {
    panel: &'a Panel,
    own: &'a Finalist,
    others: Vec<&'a Finalist>,
    /// By each kind, the score of the fourth best other, and of the best rival.
    marks: [[f32; 2]; KINDS],
    /// How many of the query's records were forecast.
    asked: f32,
}

impl<'a> Standing<'a> {
    fn new(panel: &'a Panel, own: &'a Finalist, others: Vec<&'a Finalist>) -> Self {
        let marks = std::array::from_fn(|kind| {
            let crowd = descending(others.iter().map(|other| other.scores[kind]));
            let crowd = crowd.get(3).or(crowd.last()).copied().unwrap_or(0.0);
            let rivals = others.iter().filter(|other| !own.may_continue(other));
            [crowd, rivals.map(|other| other.scores[kind]).fold(crowd, f32::max)]
        });
        Self { panel, own, others, marks, asked: panel.query_records.min(MOST_FORECAST as f32) }
    }

    /// Over the mean of the others.
    fn excess(&self, value: fn(&Finalist) -> f32) -> f32 {
        let sum: f32 = self.others.iter().map(|other| value(other)).sum();
        value(self.own) - sum / self.others.len().max(1) as f32
    }

    fn by_panel(&self, all: &mut Vec<f32>) {
        let Self { panel, own, asked, .. } = *self;
        for (score, [crowd, rival]) in own.scores.into_iter().zip(self.marks) {
            all.extend([score, score - rival, score - crowd].map(squashed));
            all.push(2.0 * (score - rival) / (score.abs() + rival.abs() + 1.0));
        }
        let [_, new, plain, ..] = own.scores;
        let weights = [
            own.against,
            own.weaker_half,
            own.worst_run,
            8.0 * own.worst_run / (new.abs() + 4.0),
            own.plain_against,
            own.striking,
            own.places,
            own.record_counts,
            own.periods,
            own.moments,
            own.altitude,
            own.attributes,
            self.excess(|finalist| finalist.against),
            self.excess(|finalist| finalist.striking),
            self.excess(|finalist| finalist.places),
            self.excess(|finalist| finalist.record_counts),
            self.excess(|finalist| finalist.periods),
            self.excess(|finalist| finalist.moments),
            self.excess(|finalist| finalist.records.ln()),
            4.0 * new / own.forecast,
            plain / asked,
            own.own / asked,
            (plain - own.own) / asked,
        ];
        all.extend(weights.map(squashed));
        all.extend([own.dissent(), own.overlap(), self.excess(Finalist::overlap)]);
        all.push(own.is_complete.into());
        all.extend([panel.query_records, own.records, panel.candidates].map(magnitude));
    }

    fn by_yardstick(&self, known: &Yardstick, all: &mut Vec<f32>) {
        for (kind, score) in self.own.scores.into_iter().enumerate() {
            let [typical, low] = known.partner_rates[kind].map(|rate| rate * self.own.forecast);
            let usual = [known.runner_up[kind], typical, low];
            all.extend(usual.map(|usual| squashed(score) - squashed(usual)));
            all.push(squashed((score - self.marks[kind][1]) / (known.chance_lead[kind] + 0.1)));
            all.push(known.leading_share[kind]);
        }
        // What a partner would score, whichever candidate this is.
        let typical = known.partner_rates[0][0] * self.asked;
        all.extend([
            1.0,
            2.0 * (self.own.dissent() - known.partner_dissent),
            magnitude(known.partners),
            squashed(known.runner_up[0]),
            squashed(typical) - squashed(known.runner_up[0]),
        ]);
        all.extend(known.separation.map(|share| 3.0 * (share - 0.5)));
    }
}

/// Even near zero and logarithmic beyond. It is bounded, so that no data is far outside the range
/// that the judge was fitted on.
fn squashed(value: f32) -> f32 {
    value.clamp(-2000.0, 2000.0).asinh() / 2.0
}

fn magnitude(count: f32) -> f32 {
    count.min(10_000.0).ln() / 3.0 - 1.5
}
