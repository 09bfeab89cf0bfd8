//! Times as people type them.

use std::str::FromStr;

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime};

use super::Timestamp;

const FORMS: &str = "write a span such as 90d or 2w, a date such as 2026-04-02, or yesterday";

/// An instant, or a whole local day.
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
        let numbers: Vec<_> = text.split(['-', '/', '.']).collect();
        if span
            .strip_suffix('m')
            .is_some_and(|count| count.ends_with(|c: char| c.is_ascii_digit()))
        {
            return Err(format!(
                "{span} could be minutes or months: write {span}in or {span}onths"
            ));
        }
        if numbers.iter().all(|part| part.parse::<u64>().is_ok()) {
            return match numbers[..] {
                [count] if count.len() != 8 => Err(format!("{count} has no unit: {FORMS}")),
                [year, _, _] if year.len() != 4 => {
                    Err("day and month could be either way round: write YYYY-MM-DD".into())
                }
                _ => Self::date(&numbers.join("-"))
                    .ok_or_else(|| format!("there is no such date: {FORMS}")),
            };
        }
        let months = span
            .strip_suffix("mo")
            .map(|count| format!("{count}months"));
        if let Ok(span) = humantime::parse_duration(months.as_ref().unwrap_or(&span)) {
            return Ok(Self::instant(
                Timestamp::from_millis(now.timestamp_millis())
                    .before(span)
                    .utc(),
            ));
        }
        Self::written(&text, now).ok_or_else(|| FORMS.into())
    }

    fn written(text: &str, now: DateTime<Local>) -> Option<Self> {
        let local = |form| NaiveDateTime::parse_from_str(&text.replace('t', " "), form).ok();
        if let Some(time) = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"]
            .into_iter()
            .find_map(local)
        {
            return time.and_local_timezone(Local).earliest().map(Self::instant);
        }
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Some(Self::instant(time));
        }
        match text {
            "now" => Some(Self::instant(now)),
            "today" => Self::day(now.date_naive()),
            "yesterday" => Self::day(now.date_naive().pred_opt()?),
            _ => Self::date(&text.replace(',', "")),
        }
    }

    fn date(text: &str) -> Option<Self> {
        let forms = ["%Y-%m-%d", "%Y%m%d", "%d %B %Y", "%B %d %Y", "%d-%B-%Y"];
        Self::day(
            forms
                .iter()
                .find_map(|form| NaiveDate::parse_from_str(text, form).ok())?,
        )
    }

    fn day(date: NaiveDate) -> Option<Self> {
        // Where clocks go forward at midnight, the day starts at one.
        let start = |date: NaiveDate| {
            let at = |hour| {
                date.and_time(NaiveTime::from_hms_opt(hour, 0, 0)?)
                    .and_local_timezone(Local)
                    .earliest()
            };
            at(0)
                .or_else(|| at(1))
                .map(|time| Self::instant(time).start)
        };
        Some(Self {
            start: start(date)?,
            end: start(date.succ_opt()?)?,
        })
    }

    fn instant<Zone: chrono::TimeZone>(time: DateTime<Zone>) -> Self {
        let time = Timestamp::from_millis(time.timestamp_millis());
        Self {
            start: time,
            end: time,
        }
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeZone;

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
        ] {
            assert_eq!(parse(text), Ok(day), "{text}");
        }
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
