//! An explanation in plain sentences.

use super::{Explanation, Journey, Part, PartKind};
use crate::methods::words::{count, distance, duration, percent};

/// Evidence weaker than this is not worth a sentence.
const NOTABLE_BITS: f64 = 2.0;

pub(super) fn sentences(explanation: &Explanation) -> Vec<String> {
    let evidence = || explanation.parts.iter().filter_map(|part| Some((subject(part)?, part)));
    let by_weight = |a: &(_, &Part), b: &(_, &Part)| a.1.weight_bits.total_cmp(&b.1.weight_bits);
    let strongest = evidence().max_by(by_weight).filter(|(_, p)| p.weight_bits >= NOTABLE_BITS);
    let weakest = evidence().min_by(by_weight).filter(|(_, p)| p.weight_bits <= -NOTABLE_BITS);
    let look_alikes = (explanation.parts.iter())
        .find(|part| part.kind == PartKind::LookAlikes && part.weight_bits <= -NOTABLE_BITS);
    let sentences = [
        Some(conclusion(explanation)),
        standing(explanation),
        strongest.map(|(subject, _)| format!("The strongest evidence for one owner is {subject}.")),
        weakest.map(|(subject, _)| format!("The strongest evidence against is {subject}.")),
        look_alikes.map(|part| {
            let bits = -part.weight_bits;
            format!(
                "Strangers in these datasets can look alike too, which takes {bits:.1} bits off."
            )
        }),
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
        explanation.clock_steps.first().map(|step| {
            let (from, by_s) = (step.from, step.clock_offset_s);
            format!(
                "One clock steps at {from}, so later times of the query were moved by {by_s} s."
            )
        }),
        explanation.position_offset.map(|offset| {
            let by = distance(offset.length_m());
            format!("The query's positions were moved by {by} to agree with the target's map.")
        }),
    ];
    sentences.into_iter().flatten().collect()
}

fn conclusion(explanation: &Explanation) -> String {
    let finding = match (explanation.reason, explanation.rank) {
        (None, Some(1)) => "The two trajectories very probably have the same owner",
        (None, _) => "Another candidate very probably has the query's owner",
        (Some(reason), _) => reason.in_words(),
    };
    format!(
        "{finding}; the probability for this candidate is {}.",
        percent(explanation.probability)
    )
}

fn standing(explanation: &Explanation) -> Option<String> {
    let lead = explanation.lead_bits?;
    Some(match explanation.rank {
        Some(1) => format!("It ranks first, and is {} as likely as the runner-up.", times(lead)),
        Some(rank) => format!("It ranks number {rank}; the first is {} as likely.", times(-lead)),
        None => "It is not among the query's first 100 candidates.".to_owned(),
    })
}

fn times(bits: f64) -> String {
    match bits.exp2() {
        ratio @ ..9.95 => format!("{ratio:.1} times"),
        ratio @ ..1000.0 => format!("{ratio:.0} times"),
        _ => "over 1,000 times".to_owned(),
    }
}

/// `None` for a part that is not evidence about the pair itself.
fn subject(part: &Part) -> Option<String> {
    let subject = match part.kind {
        PartKind::TimeAndDistance => "the times and distances between their records",
        PartKind::SharedPlaces => "the places that they visit",
        PartKind::Activity => "when and how often they are active",
        PartKind::Altitude => "their altitudes",
        PartKind::Attributes => "their attributes",
        PartKind::Prior | PartKind::LookAlikes | PartKind::Rivals | PartKind::Doubt => return None,
    };
    Some(format!("{subject} ({:+.1} bits)", part.weight_bits))
}

fn journeys(explanation: &Explanation) -> String {
    let all = count(explanation.segment_count, "journey", "journeys");
    let (vmax_kmh, tolerance) = (explanation.vmax_kmh, distance(explanation.tolerance_m));
    let opening = format!(
        "Merged, the two trajectories imply {all} between them. At {vmax_kmh:.0} km/h, with {tolerance} allowed for error,"
    );
    match explanation.impossible_journeys.first() {
        None => format!("{opening} none speaks against one owner by its speed."),
        Some(worst) => format!(
            "{opening} {} too fast for one owner; the fastest was {}.",
            count(explanation.impossible_count, "is", "are"),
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
