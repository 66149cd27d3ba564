//! Figures as the rows of a Markdown table.

use trajlink::methods::Figures;

pub const HEADER: &str = "| Pair | Top-1 | Expected | Among finalists | Match recall | Wrong matches \
    | Wrongly cleared | Rightly cleared | Calibration error | Absent, estimated |\n\
    |---|---|---|---|---|---|---|---|---|---|";

pub fn row(name: &str, figures: &Figures) -> String {
    let Figures { present, absent, right_matches, wrong_matches, .. } = *figures;
    let share = |part: usize, whole: usize| part as f64 / whole as f64;
    let [low, high] = figures.expected_top1;
    format!(
        "| `{name}` | {:.3} | {low:.2} to {high:.2} | {:.3} | {:.2} | {wrong_matches} of {} | {:.3} | {:.2} | {:.3} | {:.2}, {:.2} |",
        share(figures.first, present),
        share(figures.finalist, present),
        share(right_matches, present),
        right_matches + wrong_matches,
        share(figures.wrongly_cleared, present),
        share(figures.rightly_cleared, absent),
        figures.calibration_error,
        share(absent, present + absent),
        figures.estimated_absent_share,
    )
}
