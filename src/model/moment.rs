//! Times as people type them.

use std::str::FromStr;
use std::time::Duration;

use chrono::{
    DateTime, Datelike, Days, Local, Months, NaiveDate, NaiveDateTime, TimeZone, Weekday,
};

use super::Timestamp;

const DATE_FORMATS: [&str; 5] = ["%Y-%m-%d", "%Y%m%d", "%d %B %Y", "%B %d %Y", "%d-%B-%Y"];
const LOCAL_TIME_FORMATS: [&str; 2] = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"];
const HINT: &str =
    "write a span such as 90d or 2w, a date such as 2026-04-02 or 2026-04, monday or yesterday";

/// An instant, or a whole local day or month.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, Local::now())
    }
}

impl Moment {
    fn parse(typed: &str, now: DateTime<Local>) -> Result<Self, String> {
        let text = typed.trim().to_lowercase();
        let span = text.trim_end_matches("ago").replace(' ', "");
        if has_ambiguous_unit(&span) {
            return Err(format!(
                "{span} could be minutes or months: write {span}in or {span}onths"
            ));
        }
        let parts: Vec<_> = text.split(['-', '/', '.']).collect();
        if parts.iter().all(|part| part.parse::<u64>().is_ok()) {
            return Self::from_numbers(&parts);
        }
        if let Some(span) = parse_span(&span) {
            let now = Timestamp::from_millis(now.timestamp_millis());
            return Ok(Self::instant(now.before(span).utc()));
        }
        Self::from_words_or_time(&text, now).ok_or_else(|| HINT.into())
    }

    /// A date of nothing but numbers, which must start with the year.
    fn from_numbers(numbers: &[&str]) -> Result<Self, String> {
        match numbers {
            [number] if number.len() != "YYYYMMDD".len() => {
                Err(format!("{number} has no unit: {HINT}"))
            }
            [year, _, _] if year.len() != "YYYY".len() => {
                Err("day and month could be either way round: write YYYY-MM-DD".into())
            }
            [year, month] if year.len() == "YYYY".len() => {
                Self::month(year, month).ok_or_else(|| format!("there is no such month: {HINT}"))
            }
            _ => Self::from_date(&numbers.join("-"))
                .ok_or_else(|| format!("there is no such date: {HINT}")),
        }
    }

    /// A date with a time, a word such as `today`, or a date with the month's name.
    fn from_words_or_time(text: &str, now: DateTime<Local>) -> Option<Self> {
        // The `T` between date and time is in lower case by now.
        let spaced = text.replace('t', " ");
        for format in LOCAL_TIME_FORMATS {
            if let Ok(time) = NaiveDateTime::parse_from_str(&spaced, format) {
                return time.and_local_timezone(Local).earliest().map(Self::instant);
            }
        }
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Some(Self::instant(time));
        }
        if let Ok(weekday) = text.parse::<Weekday>() {
            // The latest such day, which may be today.
            let days_ago = now.weekday().days_since(weekday);
            return Self::day(
                now.date_naive()
                    .checked_sub_days(Days::new(days_ago.into()))?,
            );
        }
        match text {
            "now" => Some(Self::instant(now)),
            "today" => Self::day(now.date_naive()),
            "yesterday" => Self::day(now.date_naive().pred_opt()?),
            _ => Self::from_date(&text.replace(',', "")),
        }
    }

    fn from_date(text: &str) -> Option<Self> {
        let date = DATE_FORMATS
            .iter()
            .find_map(|format| NaiveDate::parse_from_str(text, format).ok())?;
        Self::day(date)
    }

    fn day(date: NaiveDate) -> Option<Self> {
        Some(Self {
            start: start_of_day(date)?,
            end: start_of_day(date.succ_opt()?)?,
        })
    }

    fn month(year: &str, month: &str) -> Option<Self> {
        let first = NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, 1)?;
        Some(Self {
            start: start_of_day(first)?,
            end: start_of_day(first.checked_add_months(Months::new(1))?)?,
        })
    }

    fn instant<Zone: TimeZone>(time: DateTime<Zone>) -> Self {
        let time = Timestamp::from_millis(time.timestamp_millis());
        Self {
            start: time,
            end: time,
        }
    }
}

/// True for a span such as `3m`.
fn has_ambiguous_unit(span: &str) -> bool {
    span.strip_suffix('m')
        .is_some_and(|count| count.ends_with(|c: char| c.is_ascii_digit()))
}

/// Reads what `humantime` does, and `mo` for months.
fn parse_span(span: &str) -> Option<Duration> {
    match span.strip_suffix("mo") {
        Some(count) => humantime::parse_duration(&format!("{count}months")).ok(),
        None => humantime::parse_duration(span).ok(),
    }
}

/// Local midnight. Where clocks go forward at midnight, the day starts at one.
fn start_of_day(date: NaiveDate) -> Option<Timestamp> {
    let at_hour = |hour| {
        date.and_hms_opt(hour, 0, 0)?
            .and_local_timezone(Local)
            .earliest()
    };
    let start = at_hour(0).or_else(|| at_hour(1))?;
    Some(Timestamp::from_millis(start.timestamp_millis()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Moment, String> {
        Moment::parse(text, Local.with_ymd_and_hms(2026, 4, 3, 12, 0, 0).unwrap())
    }

    #[test]
    fn spellings_of_one_day_agree() {
        let day = parse("2026-04-02").unwrap();
        assert_eq!(
            day.start.local().format("%F %T").to_string(),
            "2026-04-02 00:00:00"
        );
        assert_eq!(
            day.end.local().format("%F %T").to_string(),
            "2026-04-03 00:00:00"
        );
        for text in [
            "2026/4/2",
            " 2026.04.02 ",
            "20260402",
            "2 April 2026",
            "Apr 2, 2026",
            "02-Apr-2026",
            "Yesterday",
            "Thursday",
            "thu",
        ] {
            assert_eq!(parse(text), Ok(day), "{text}");
        }
    }

    #[test]
    fn a_weekday_is_never_in_the_future() {
        assert_eq!(parse("friday"), parse("today"));
        assert_eq!(parse("saturday"), parse("2026-03-28"));
        assert_eq!(parse("monday"), parse("2026-03-30"));
    }

    #[test]
    fn spellings_of_one_span_agree() {
        for text in ["14D", "2 weeks", "2 weeks ago", "336h"] {
            assert_eq!(parse(text), parse("2w"), "{text}");
        }
        assert_eq!(parse("3mo").unwrap(), parse("3 months").unwrap());
        assert_eq!(
            parse("2026-04-02T10:00:00Z").unwrap().start.millis(),
            1_775_124_000_000
        );
        assert_eq!(parse("2026-04-03 12:00").unwrap(), parse("now").unwrap());
    }

    #[test]
    fn what_could_mean_two_things_is_refused_with_the_cause() {
        for (text, cause) in [
            ("3m", "minutes or months"),
            ("3M", "minutes or months"),
            ("90", "no unit"),
        ] {
            assert!(parse(text).unwrap_err().contains(cause), "{text}");
        }
        assert!(parse("04/02/2026").unwrap_err().contains("either way"));
        assert!(
            ["2026-02-30", "", "soon", "-3d"]
                .iter()
                .all(|text| parse(text).is_err())
        );
    }
}
