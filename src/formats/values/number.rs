//! Numbers as programs and spreadsheets write them.

/// A finite number written with a point, or with a comma in its place.
#[inline(always)]
pub fn ungrouped(text: &str) -> Option<f64> {
    short_decimal(text).or_else(|| any_spelling(text))
}

/// Such as `-116.35203`. Up to 15 digits and their power of ten are exact as floats, so one
/// division rounds as a full parser does.
#[inline(always)]
fn short_decimal(text: &str) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let (sign, digits) = match text.as_bytes() {
        [b'-', digits @ ..] => (-1.0, digits),
        digits => (1.0, digits),
    };
    if digits.len() > 15 || !digits.first()?.is_ascii_digit() {
        return None;
    }
    let (whole, rest) = leading_digits(0, digits);
    let fraction = match rest {
        [] => rest,
        [b'.', fraction @ ..] => fraction,
        _ => return None,
    };
    let (number, rest) = leading_digits(whole, fraction);
    rest.is_empty().then(|| sign * number as f64 / POWERS[fraction.len()])
}

/// `number` with the digits at the start of `bytes` written after it, and the bytes that are left.
/// It is meaningless past 18 digits.
#[inline(always)]
pub fn leading_digits(mut number: i64, mut bytes: &[u8]) -> (i64, &[u8]) {
    while let [digit @ b'0'..=b'9', rest @ ..] = bytes {
        (number, bytes) = (number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), rest);
    }
    (number, bytes)
}

fn any_spelling(text: &str) -> Option<f64> {
    let number = fast_float2::parse(text).ok().or_else(|| respelled(text));
    number.filter(|number: &f64| number.is_finite())
}

#[cold]
fn respelled(text: &str) -> Option<f64> {
    fast_float2::parse(text.replace(',', ".").replace('\u{2212}', "-")).ok()
}

/// A finite number whose thousands may be set apart. `1,250` and `1.250` are read by
/// `decimal_comma`, which tells how the coordinates of the same row are written.
#[inline]
pub fn grouped(text: &str, decimal_comma: bool) -> Option<f64> {
    let plain = if decimal_comma { None } else { fast_float2::parse(text).ok() };
    match plain {
        Some(number) => Some(number).filter(|number: &f64| number.is_finite()),
        None => ungrouped(without_groups(text, decimal_comma).as_deref().unwrap_or(text)),
    }
}

/// The number without its thousands marks, if it has them in the right places.
pub fn without_groups(text: &str, decimal_comma: bool) -> Option<String> {
    let (point, mark) = if decimal_comma { (',', '.') } else { ('.', ',') };
    let is_mark = |c: char| c == mark || c == '\'' || c == '’' || c.is_whitespace();
    let whole = text.split(point).next()?.trim_start_matches('-');
    let mut groups = whole.split(is_mark);
    let first = groups.next()?;
    let is_grouped = (1..=3).contains(&first.len())
        && first.len() < whole.len()
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3);
    is_grouped.then(|| text.replace(is_mark, ""))
}

/// A typed cell as text. A number too long to have kept its digits is written as a spreadsheet
/// would, so that it is caught if it is used as an id.
pub fn float_text(value: f64) -> String {
    if value.abs() >= 1e15 { format!("{value:E}").replace('E', "E+") } else { value.to_string() }
}

/// Whether the text is a long number that a spreadsheet has rounded, such as `8.00912E+15`.
#[inline]
pub fn is_rounded(text: &str) -> bool {
    let [b'1'..=b'9', fraction @ .., b'E' | b'e', b'+', b'1'..=b'9', b'0'..=b'9'] = text.as_bytes()
    else {
        return false;
    };
    matches!(fraction, [] | [b'.' | b',', ..]) && fraction.iter().skip(1).all(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn thousands_marks_follow_the_decimal_mark() {
        assert_eq!(grouped("1,250", false), Some(1250.0));
        assert_eq!(grouped("1,250", true), Some(1.25));
        assert_eq!(grouped("1.250", true), Some(1250.0));
        assert_eq!(grouped("1.250", false), Some(1.25));
        assert_eq!(grouped("10 973,5", true), Some(10_973.5));
        assert_eq!(grouped("12,5", false), Some(12.5));
        assert_eq!(grouped("inf", false), None);
    }

    #[test]
    fn short_decimals_agree_with_the_standard_parser() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(3);
        let mut read = 0;
        for _ in 0..100_000 {
            let length = rng.random_range(0..18);
            let mut character = || char::from(*b"01234567890123456789.-".choose(&mut rng).unwrap());
            let text: String = (0..length).map(|_| character()).collect();
            if let Some(number) = short_decimal(&text) {
                assert_eq!(number.to_bits(), text.parse::<f64>().unwrap().to_bits(), "{text}");
                read += 1;
            }
        }
        assert!(read > 40_000, "{read}");
    }

    #[test]
    fn only_scientific_notation_counts_as_rounded() {
        assert!(
            ["8.00912E+15", "8,00912E+15", "1e+16", &float_text(8.1e15)].map(is_rounded)
                == [true; 4]
        );
        assert!(["4e1234", "1E15", "8009120000000001", "A-E+15"].map(is_rounded) == [false; 4]);
    }
}
