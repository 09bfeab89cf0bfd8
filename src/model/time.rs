//! Times as they are stored and exchanged.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Local, NaiveDateTime, SecondsFormat, Utc};

/// A moment in UTC, to the millisecond. Written in RFC 3339.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

super::serde_as_text!(Timestamp);

impl Timestamp {
    /// The end of the year 9999, the last that RFC 3339 can write.
    const LAST: i64 = 253_402_300_799_999;

    /// How far clocks that are taken to be right may differ.
    pub(crate) const CLOCK_TOLERANCE_MILLIS: i64 = 5 * 60 * 1000;

    /// The most that a wrong time zone can put a clock ahead.
    const ZONE_ERROR_MILLIS: i64 = 26 * 3600 * 1000;

    /// The present moment.
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// From milliseconds since 1970. Values outside the years 1970 to 9999 are clamped.
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Self::LAST))
    }

    /// Milliseconds since 1970.
    pub fn millis(self) -> i64 {
        self.0
    }

    /// From a number that counts seconds or milliseconds. No conversation is old enough to make
    /// that ambiguous.
    pub(crate) fn from_epoch(number: f64) -> Self {
        /// In 1973 as milliseconds, and after the year 5000 as seconds.
        const LEAST_MILLIS: f64 = 1e11;
        let millis = if number < LEAST_MILLIS {
            number * 1000.0
        } else {
            number
        };
        Self::from_millis(millis as i64)
    }

    pub(crate) fn before(self, span: Duration) -> Self {
        let millis = i64::try_from(span.as_millis()).unwrap_or(i64::MAX);
        Self::from_millis(self.0.saturating_sub(millis))
    }

    /// Zero if `earlier` is in fact later.
    pub(crate) fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0 - earlier.0).unwrap_or(0))
    }

    /// The latest time that a right clock can have given by now.
    pub(crate) fn horizon() -> Self {
        Self::from_millis(Self::now().0 + Self::CLOCK_TOLERANCE_MILLIS)
    }

    /// True for a time from a clock that is ahead.
    pub(crate) fn is_in_future(self) -> bool {
        self > Self::horizon()
    }

    /// True for a time so far ahead that it says nothing of when something happened.
    pub(crate) fn is_in_far_future(self) -> bool {
        self.0 > Self::now().0 + Self::ZONE_ERROR_MILLIS
    }

    /// One millisecond later.
    pub(crate) fn next(self) -> Self {
        Self::from_millis(self.0 + 1)
    }

    pub(crate) fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    pub(crate) fn local(self) -> DateTime<Local> {
        self.utc().into()
    }

    /// The local date and time to the minute, as people read it.
    pub(crate) fn on_screen(self) -> String {
        self.local().format("%Y-%m-%d %H:%M").to_string()
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let since_1970 = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Self::from_millis(i64::try_from(since_1970.as_millis()).unwrap_or(i64::MAX))
    }
}

impl From<Timestamp> for SystemTime {
    fn from(time: Timestamp) -> Self {
        time.utc().into()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// Reads RFC 3339, with a space allowed for the `T`. A time without a zone is in UTC.
impl FromStr for Timestamp {
    type Err = Box<dyn std::error::Error + Send + Sync>;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        // `parse` is the more lenient, and also takes a zone such as `+0200` or `UTC`.
        let with_zone = DateTime::parse_from_rfc3339(text).or_else(|_| text.parse());
        let time = match with_zone {
            Ok(time) => time.to_utc(),
            Err(_) => text
                .replacen(' ', "T", 1)
                .parse::<NaiveDateTime>()?
                .and_utc(),
        };
        Ok(Self::from_millis(time.timestamp_millis()))
    }
}
