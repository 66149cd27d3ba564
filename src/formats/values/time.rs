//! Times, from any usual spelling to an instant.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime, Offset, TimeZone};
use chrono_tz::{GapInfo, Tz};

use super::calendar::{self, DAY_MS, Date, digit_count, value};
use super::evidence::{EPOCH_UNITS, Evidence};
use super::number;
use crate::formats::error::{ErrorKind, FormatError, quoted};
use crate::formats::options::{DateOrder, ImportOptions, Side, TimeUnit};
use crate::trajectory::Time;

/// 1980 to 2099. In this span no count of one unit can be taken for a count of another.
const EPOCH_SECONDS: std::ops::Range<i64> = 315_532_800..4_102_444_800;
/// 1970-01-01 as a spreadsheet counts days.
const SPREADSHEET_EPOCH: f64 = 25_569.0;

const EXPECTED_TIME: &str =
    "expected a date and time such as 2024-03-14T23:56:41Z, or seconds since 1970";
const EXPECTED_UNIT: &str = "expected a time; state time_unit to say what this number counts";

#[derive(Debug, PartialEq)]
pub enum TimeError {
    Invalid(&'static str),
    NeedsZone,
}

impl From<&'static str> for TimeError {
    fn from(expected: &'static str) -> Self {
        Self::Invalid(expected)
    }
}

/// Where the date of a time of day comes from.
#[derive(Clone, Copy)]
pub enum Day<'a> {
    Unknown,
    Written(&'a str),
    Known(NaiveDate),
}

#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub time: Time,
    offset_s: i32,
}

impl Moment {
    /// The date on the clock that the time was written by.
    pub fn local_date(self) -> NaiveDate {
        DateTime::from(self.time.plus_ms(i64::from(self.offset_s) * 1000)).date_naive()
    }

    pub fn plus_ms(self, milliseconds: i64) -> Self {
        Self { time: self.time.plus_ms(milliseconds), ..self }
    }
}

#[derive(Clone, Copy)]
enum Zone {
    Fixed(i32),
    Named(Tz),
}

#[derive(Clone, Copy)]
pub struct TimeReader {
    zone: Option<Zone>,
    order: Option<DateOrder>,
    assumed_order: DateOrder,
    pub unit: Option<TimeUnit>,
    gap: Option<Side>,
    repeat: Option<Side>,
    shift_ms: i64,
}

impl TimeReader {
    /// Unless the options state an order, dates are read in `assumed_order`, and the
    /// [`Evidence`] shows afterwards whether that was right.
    pub fn new(options: &ImportOptions, assumed_order: DateOrder) -> Result<Self, FormatError> {
        Ok(Self {
            zone: options.zone.as_deref().map(zone).transpose()?,
            order: options.date_order,
            assumed_order,
            unit: options.time_unit,
            gap: options.dst_gap,
            repeat: options.dst_repeat,
            shift_ms: i64::from(options.shift_s.unwrap_or(0)) * 1000,
        })
    }

    #[inline(always)]
    pub fn read(&self, text: &str, day: Day, seen: &mut Evidence) -> Result<Moment, TimeError> {
        // The two commonest spellings in large files need few of the steps.
        if let Some((date, ms_of_day, offset_s)) = calendar::iso(text) {
            return self.local(unix_ms(date) + ms_of_day, offset_s);
        }
        if text.len() == 10
            && self.unit.is_none()
            && let (seconds, []) = number::leading_digits(0, text.as_bytes())
            && EPOCH_SECONDS.contains(&seconds)
        {
            seen.note_unit(0);
            return self.moment(seconds * 1000, 0);
        }
        self.any_spelling(text, day, seen)
    }

    fn any_spelling(&self, text: &str, day: Day, seen: &mut Evidence) -> Result<Moment, TimeError> {
        let (whole, rest) = text.split_at(digit_count(text));
        let fraction = match rest.strip_prefix(['.', ',']) {
            _ if whole.is_empty() => None,
            Some(fraction) => Some(fraction).filter(|digits| digit_count(digits) == digits.len()),
            None => Some(rest).filter(|rest| rest.is_empty()),
        };
        match fraction {
            Some(fraction) => self.number(text, whole, fraction, day, seen),
            None => self.written(text, day, seen),
        }
    }

    #[inline]
    fn number(
        &self,
        text: &str,
        whole: &str,
        fraction: &str,
        day: Day,
        seen: &mut Evidence,
    ) -> Result<Moment, TimeError> {
        let count = value(whole);
        let ms = if fraction.is_empty() { 0 } else { calendar::thousandths(fraction) };
        let fits = |&(_, per_second, _): &(_, i64, _)| {
            (EPOCH_SECONDS.start * per_second..EPOCH_SECONDS.end * per_second).contains(&count)
        };
        let unit = match (self.unit, EPOCH_UNITS.iter().position(fits)) {
            (Some(unit), _) => unit,
            (None, Some(index)) => {
                seen.note_unit(index);
                EPOCH_UNITS[index].0
            }
            (None, None) if matches!(whole.len(), 12 | 14) => return self.written(text, day, seen),
            (None, None) if whole.len() == 6 && !matches!(day, Day::Unknown) => TimeUnit::Hhmmss,
            (None, None) => return Err(EXPECTED_UNIT.into()),
        };
        let unix_ms = match unit {
            TimeUnit::S => count.saturating_mul(1000).saturating_add(ms),
            TimeUnit::Ms => count,
            TimeUnit::Us => count / 1000,
            TimeUnit::Ns => count / 1_000_000,
            TimeUnit::SpreadsheetDays => {
                let days =
                    number::ungrouped(text).filter(|&days| days < 1e6).ok_or(EXPECTED_TIME)?;
                return self
                    .local(((days - SPREADSHEET_EPOCH) * DAY_MS as f64).round() as i64, None);
            }
            TimeUnit::SecondsOfDay if count < 366 * 86_400 => {
                return self.local(self.midnight(day, seen)? + count * 1000 + ms, None);
            }
            TimeUnit::Hhmmss if count < 240_000 && count % 10_000 < 6000 && count % 100 < 60 => {
                let seconds = count / 10_000 * 3600 + count / 100 % 100 * 60 + count % 100;
                return self.local(self.midnight(day, seen)? + seconds * 1000 + ms, None);
            }
            TimeUnit::SecondsOfDay | TimeUnit::Hhmmss => {
                return Err("expected a time of day".into());
            }
        };
        // A stated unit must not turn a count of another unit into January 1970.
        if self.unit.is_some() && unit != TimeUnit::S && unix_ms < EPOCH_SECONDS.end * 10 {
            return Err("in the stated time_unit, this is in 1970 or 1971".into());
        }
        self.moment(unix_ms, 0)
    }

    fn written(&self, text: &str, day: Day, seen: &mut Evidence) -> Result<Moment, TimeError> {
        let Some(clock) = calendar::clock(text) else {
            return match respelled_count(text) {
                Some(count) => self.read(&count, day, seen),
                None if calendar::date([text, ""]).is_some() => Err("it has no time of day".into()),
                None => Err(EXPECTED_TIME.into()),
            };
        };
        // Timetables write the small hours of a service day as 24:00 and on.
        let (midnight, latest) = match clock.has_date() {
            true => (unix_ms(self.date(clock.date, seen)?), DAY_MS),
            false => (self.midnight(day, seen)?, 2 * DAY_MS),
        };
        if clock.ms_of_day > latest {
            return Err(EXPECTED_TIME.into());
        }
        self.local(midnight + clock.ms_of_day, clock.offset_s)
    }

    fn midnight(&self, day: Day, seen: &mut Evidence) -> Result<i64, &'static str> {
        match day {
            Day::Unknown => Err("it has no date; state date, as a column or as 2024-03-14"),
            Day::Known(date) => Ok(unix_ms(date)),
            Day::Written(text) => {
                self.day(text, seen).map(unix_ms).map_err(|_| "the date beside it is not valid")
            }
        }
    }

    /// A date alone. A time of day after it, as spreadsheets add, is left aside.
    pub fn day(&self, text: &str, seen: &mut Evidence) -> Result<NaiveDate, &'static str> {
        self.date(calendar::clock(text).map_or([text, ""], |clock| clock.date), seen)
    }

    fn date(&self, pieces: [&str; 2], seen: &mut Evidence) -> Result<NaiveDate, &'static str> {
        match calendar::date(pieces).ok_or(EXPECTED_TIME)? {
            Date::Plain(date) => Ok(date),
            Date::Ordered(readings) => {
                if self.order.is_none() {
                    seen.note_date(pieces, readings);
                }
                let order = self.order.unwrap_or(self.assumed_order);
                readings[order as usize].ok_or("it is not a date in the column's date_order")
            }
        }
    }

    fn local(&self, local_ms: i64, offset_s: Option<i32>) -> Result<Moment, TimeError> {
        let offset_s = match (offset_s, self.zone) {
            (Some(seconds), _) | (None, Some(Zone::Fixed(seconds))) => seconds,
            (None, Some(Zone::Named(zone))) => self.offset_in(zone, local_ms)?.local_minus_utc(),
            (None, None) => return Err(TimeError::NeedsZone),
        };
        self.moment(local_ms - i64::from(offset_s) * 1000, offset_s)
    }

    fn offset_in(&self, zone: Tz, local_ms: i64) -> Result<FixedOffset, &'static str> {
        use chrono::LocalResult::{Ambiguous, None, Single};
        let local = DateTime::from_timestamp_millis(local_ms).ok_or(EXPECTED_TIME)?.naive_utc();
        match zone.offset_from_local_datetime(&local) {
            Single(offset) => Ok(offset.fix()),
            Ambiguous(earlier, later) => match self.repeat.ok_or(
                "it is ambiguous: the clocks went back, so it happened twice; \
                 state dst_repeat=earlier or later",
            )? {
                Side::Earlier => Ok(earlier.fix()),
                Side::Later => Ok(later.fix()),
            },
            None => {
                let side = self.gap.ok_or(
                    "it never happened: the clocks went forward; state dst_gap=earlier or later",
                )?;
                let gap = GapInfo::new(&local, &zone).ok_or(EXPECTED_TIME)?;
                match side {
                    Side::Earlier => gap.end.map(|end| end.offset().fix()),
                    Side::Later => gap.begin.map(|(_, offset)| offset.fix()),
                }
                .ok_or(EXPECTED_TIME)
            }
        }
    }

    #[inline]
    fn moment(&self, unix_ms: i64, offset_s: i32) -> Result<Moment, TimeError> {
        match Time::from_unix_ms(unix_ms.saturating_add(self.shift_ms)) {
            Ok(time) => Ok(Moment { time, offset_s }),
            Err(_) => Err("expected a time from 1970 to 2099".into()),
        }
    }
}

/// Whether the text can only be a time of day.
pub fn lacks_date(text: &str) -> bool {
    let is_short_number = || number::ungrouped(text).is_some_and(|number| number < 1e6);
    calendar::clock(text).map_or_else(is_short_number, |clock| !clock.has_date())
}

/// The plain digits of `1,710,460,601` or `1.710460601e9`. Not of `1.71046E+09`, which is rounded.
fn respelled_count(text: &str) -> Option<String> {
    let plain = match text.split_once(['e', 'E']) {
        Some((digits, _)) if digits.len() >= 9 => number::ungrouped(text)?.to_string(),
        Some(_) => return None,
        None => {
            number::without_groups(text, false).or_else(|| number::without_groups(text, true))?
        }
    };
    (digit_count(&plain) >= 9).then_some(plain)
}

fn unix_ms(date: NaiveDate) -> i64 {
    date.and_time(NaiveTime::MIN).and_utc().timestamp_millis()
}

fn zone(text: &str) -> Result<Zone, FormatError> {
    // A plus sign that was not escaped in a URL arrives as a space.
    if let Some((seconds, "")) = calendar::offset(&text.replace(' ', "+")) {
        return Ok(Zone::Fixed(seconds));
    }
    let named = chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(text));
    named.map(|&zone| Zone::Named(zone)).ok_or_else(|| {
        ErrorKind::InvalidOption.because(format!(
            "zone is {}; expected a name such as Asia/Singapore, UTC, or an offset such as -05:00",
            quoted(text)
        ))
    })
}
