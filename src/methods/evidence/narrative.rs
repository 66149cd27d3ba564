//! An explanation in plain sentences.

use super::explain::{Explanation, Journey, Part, PartKind};
use crate::methods::Verdict;
use crate::methods::words::{count, distance, duration, percent};

/// Evidence weaker than this is not worth a sentence.
const NOTABLE_BITS: f64 = 2.0;

pub(super) fn sentences(explanation: &Explanation) -> Vec<String> {
    let evidence = || explanation.parts.iter().filter(|part| part.kind != PartKind::Prior);
    let by_weight = |a: &&Part, b: &&Part| a.weight_bits.total_cmp(&b.weight_bits);
    let strongest = evidence().max_by(by_weight).filter(|part| part.weight_bits >= NOTABLE_BITS);
    let weakest = evidence().min_by(by_weight).filter(|part| part.weight_bits <= -NOTABLE_BITS);
    let sentences = [
        Some(conclusion(explanation)),
        standing(explanation),
        strongest.map(|part| format!("The strongest evidence for one owner is {}.", subject(part))),
        weakest.map(|part| format!("The strongest evidence against is {}.", subject(part))),
        (explanation.meetings.first())
            .map(|meeting| format!("The most telling meeting was {}.", describe(meeting))),
        Some(journeys(explanation)),
        (explanation.clock_offset_s != 0).then(|| {
            let direction = if explanation.clock_offset_s > 0 { "forward" } else { "back" };
            let by = duration(explanation.clock_offset_s.unsigned_abs().into());
            format!(
                "The query's times were moved {direction} by {by} to agree with the target's clock."
            )
        }),
    ];
    sentences.into_iter().flatten().collect()
}

fn conclusion(explanation: &Explanation) -> String {
    let finding = match (explanation.verdict, explanation.rank == Some(1)) {
        (Verdict::Match, true) => "The two trajectories very probably have the same owner",
        (Verdict::Match, false) => "Another candidate very probably has the query's owner",
        (Verdict::Ambiguous, _) => "No candidate stands out enough to be named as the owner",
        (Verdict::NoMatch, _) => "The query's owner is probably not in the target dataset",
        _ => "The query says too little to name an owner",
    };
    format!(
        "{finding}; the probability for this candidate is {}.",
        percent(explanation.probability)
    )
}

fn standing(explanation: &Explanation) -> Option<String> {
    let lead = explanation.lead_bits?;
    Some(match explanation.rank {
        Some(1) => format!(
            "It ranks first, {lead:.1} bits ahead of the runner-up; each bit doubles the odds."
        ),
        Some(rank) => format!("It ranks number {rank}, {:.1} bits behind the first.", lead.abs()),
        None => "It is not on the query's shortlist.".to_owned(),
    })
}

fn subject(part: &Part) -> String {
    let subject = match part.kind {
        PartKind::Prior => "the number of candidates",
        PartKind::TimeAndDistance => "the times and distances between their records",
        PartKind::SharedPlaces => "the places that they visit",
        PartKind::Activity => "when and how often they are active",
        PartKind::SameInstant => "their positions at the same instants",
        PartKind::Altitude => "their altitudes",
        PartKind::Attributes => "their attributes",
    };
    format!("{subject} ({:+.1} bits)", part.weight_bits)
}

fn journeys(explanation: &Explanation) -> String {
    let all = count(explanation.segment_count, "journey", "journeys");
    match explanation.impossible_journeys.first() {
        None => format!(
            "Merged, the two trajectories imply {all} between them, and none is impossible."
        ),
        Some(worst) => format!(
            "Merged, the two trajectories imply {all} between them, {} of them too fast for one owner; the fastest was {}.",
            explanation.impossible_count,
            describe(worst),
        ),
    }
}

fn describe(journey: &Journey) -> String {
    let Journey { from, gap_s, distance_m, .. } = journey;
    format!(
        "at {} near latitude {:.4}, longitude {:.4}: two records {} and {} apart",
        from.time,
        from.lat,
        from.lon,
        distance(*distance_m),
        duration(*gap_s),
    )
}
