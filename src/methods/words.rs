//! Quantities as people say them.

pub(super) fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

pub(super) fn distance(metres: f64) -> String {
    if metres < 999.5 { format!("{metres:.0} m") } else { format!("{:.1} km", metres / 1000.0) }
}

pub(super) fn duration(seconds: f64) -> String {
    let (amount, unit) = match seconds {
        ..119.5 => (seconds.round(), "second"),
        ..3570.0 => ((seconds / 60.0).round(), "minute"),
        ..172_800.0 => ((seconds / 360.0).round() / 10.0, "hour"),
        _ => ((seconds / 8640.0).round() / 10.0, "day"),
    };
    format!("{amount} {unit}{}", if amount == 1.0 { "" } else { "s" })
}

/// Rounded down, so that nothing below a `match` shows as 99%. Never 0% or 100%, which no evidence
/// can give.
pub fn percent(probability: f64) -> String {
    match probability {
        ..0.001 => "below 0.1%".to_owned(),
        ..0.999 => format!("{:.1}%", (probability * 1000.0).floor() / 10.0),
        _ => "above 99.9%".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_take_the_unit_that_suits_them() {
        let durations = [1.0, 412.0, 3600.0, 19_800.0, 260_000.0].map(duration);
        assert_eq!(durations, ["1 second", "7 minutes", "1 hour", "5.5 hours", "3 days"]);
        assert_eq!([999.6, 42.0].map(distance), ["1.0 km", "42 m"]);
        assert_eq!([0.0, 0.98999, 1.0].map(percent), ["below 0.1%", "98.9%", "above 99.9%"]);
    }
}
