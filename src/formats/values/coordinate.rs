//! Longitudes and latitudes: decimal, or in degrees, minutes and seconds.

use super::{is_missing, number};

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Lon,
    Lat,
}

/// The range is not checked here.
#[inline(always)]
pub fn degrees(text: &str, axis: Axis, per_degree: f64) -> Result<f64, &'static str> {
    match number::ungrouped(text) {
        Some(number) if per_degree == 1.0 => Ok(number),
        Some(number) => Ok(number / per_degree),
        None if is_missing(text) => Err("the row has no fix"),
        None => sexagesimal(text, axis).ok_or(match axis {
            Axis::Lon => "expected a longitude such as 103.9453 or 103°56'43\"E",
            Axis::Lat => "expected a latitude such as 1.3531 or 1°21'11\"N",
        }),
    }
}

/// Such as `1°21'11"N`, `S 33 52.1`, `1.35°` or, packed, `012111N`.
#[cold]
fn sexagesimal(text: &str, axis: Axis) -> Option<f64> {
    let (positive, negative, degree_digits) = match axis {
        Axis::Lon => ('E', 'W', 3),
        Axis::Lat => ('N', 'S', 2),
    };
    let without = |letter| text.strip_suffix(letter).or_else(|| text.strip_prefix(letter));
    let (sign, digits, has_letter) = match (without(positive), without(negative)) {
        (Some(digits), None) => (1.0, digits.trim(), true),
        (None, Some(digits)) => (-1.0, digits.trim(), true),
        _ => text.strip_prefix('-').map_or((1.0, text, false), |digits| (-1.0, digits, false)),
    };
    let whole = digits.bytes().take_while(u8::is_ascii_digit).count();
    let parts: Vec<&str> = match whole.checked_sub(degree_digits) {
        Some(2) if has_letter => vec![&digits[..whole - 2], &digits[whole - 2..]],
        Some(4) if has_letter => {
            vec![&digits[..whole - 4], &digits[whole - 4..whole - 2], &digits[whole - 2..]]
        }
        _ => digits.split(|c| "°º'\"′″’”: ".contains(c)).filter(|part| !part.is_empty()).collect(),
    };
    let (last, leading) = parts.split_last().filter(|_| parts.len() <= 3)?;
    let is_valid = leading.iter().all(|part| part.bytes().all(|byte| byte.is_ascii_digit()))
        && last.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',');
    let mut total = 0.0;
    for (part, per_degree) in parts.iter().zip([1.0, 60.0, 3600.0]) {
        total += number::ungrouped(part).filter(|&n| per_degree == 1.0 || n <= 60.0)? / per_degree;
    }
    is_valid.then_some(sign * total)
}

/// The two or three ordinates in one cell: `1.3,103.7`, `012111N 1035643E` or `POINT (103.7 1.3)`.
pub fn ordinates(text: &str) -> Option<[&str; 3]> {
    let inner = match text.split_once(['(', '[']) {
        Some((kind, _)) if !(kind.is_empty() || kind.to_uppercase().contains("POINT")) => {
            return None;
        }
        Some((_, inner)) => inner.strip_suffix([')', ']'])?,
        None => text,
    };
    // A comma parts them unless it may be a decimal mark.
    let mark = [";", ", ", " ", ","].into_iter().find(|&mark| inner.trim().contains(mark))?;
    let mut parts = inner.split(mark).map(str::trim).filter(|part| !part.is_empty());
    let found = [parts.next()?, parts.next()?, parts.next().unwrap_or("")];
    parts.next().is_none().then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_latitude() {
        for text in
            ["-33,855", "33°51'18\"S", "S 33 51.3", "335118S", "3351.3S", "-33:51:18", "33.855° S"]
        {
            let lat = degrees(text, Axis::Lat, 1.0).unwrap();
            assert!((lat + 33.855).abs() < 1e-9, "{text}: {lat}");
        }
    }

    #[test]
    fn doubtful_spellings_are_refused() {
        for text in ["103.7E", "33°61'N", "-33.8S", "1.2.3", "1.5 2.5", "inf", "N"] {
            assert!(degrees(text, Axis::Lat, 1.0).is_err(), "{text}");
        }
    }

    #[test]
    fn pairs_are_split() {
        assert_eq!(ordinates("1.3,103.7"), Some(["1.3", "103.7", ""]));
        assert_eq!(ordinates("1,3; 103,7"), Some(["1,3", "103,7", ""]));
        assert_eq!(ordinates("POINT Z (103.7 1.3 12)"), Some(["103.7", "1.3", "12"]));
        assert_eq!(ordinates("LINESTRING (1 2, 3 4)"), None);
        assert_eq!(ordinates("1,3,103,7"), None);
    }
}
