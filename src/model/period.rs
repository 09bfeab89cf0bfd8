//! The stretches of time that totals are limited to, and those that they are grouped by.

use chrono::{Datelike, Days, Months, NaiveDate, Weekday};

use super::{Filter, Timestamp};

/// From a moment up to, but not including, another. Either end may be open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Period {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

impl Period {
    pub const ALL: Self = Self {
        since: None,
        until: None,
    };

    pub fn of(filter: &Filter) -> Self {
        Self {
            since: filter.since,
            until: filter.until,
        }
    }

    pub fn start_millis(self) -> i64 {
        self.since.map_or(i64::MIN, Timestamp::millis)
    }

    pub fn end_millis(self) -> i64 {
        self.until.map_or(i64::MAX, Timestamp::millis)
    }

    pub fn contains(self, time: Timestamp) -> bool {
        (self.start_millis()..self.end_millis()).contains(&time.millis())
    }
}

/// A unit of the calendar. A week begins on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Interval {
    Day,
    Week,
    Month,
}

impl Interval {
    /// The first day of the one that holds `day`.
    pub fn start_of(self, day: NaiveDate) -> NaiveDate {
        let start = match self {
            Self::Day => Some(day),
            Self::Week => day.week(Weekday::Mon).checked_first_day(),
            Self::Month => day.with_day(1),
        };
        start.unwrap_or(day)
    }

    /// The first day of the one after that which begins at `start`.
    pub fn after(self, start: NaiveDate) -> Option<NaiveDate> {
        match self {
            Self::Day => start.succ_opt(),
            Self::Week => start.checked_add_days(Days::new(7)),
            Self::Month => start.checked_add_months(Months::new(1)),
        }
    }

    /// A month is written as `2026-04`, and a week as its first day.
    pub fn label(self, start: NaiveDate) -> String {
        match self {
            Self::Day | Self::Week => start.to_string(),
            Self::Month => start.format("%Y-%m").to_string(),
        }
    }
}
