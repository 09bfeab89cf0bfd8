//! What was done in a period.

use chrono::Days;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Moment, Timestamp};
use crate::ops::journal;
pub(crate) use crate::ops::journal::{Entry, Work};

const DAYS: u64 = 7;

impl Archive {
    /// An entry for each local day and project, oldest first.
    pub(crate) fn journal(&self, filter: &Filter) -> Result<Vec<Entry>> {
        journal::journal(&self.home.store.read()?, filter)
    }
}

/// The start of the seven local days that end with `until`, or with today.
pub(crate) fn start_of_week_before(until: Option<Timestamp>) -> Option<Timestamp> {
    let last = until.map_or_else(Timestamp::now, |until| {
        Timestamp::from_millis(until.millis() - 1)
    });
    let first_day = last
        .local()
        .date_naive()
        .checked_sub_days(Days::new(DAYS - 1))?;
    Some(first_day.to_string().parse::<Moment>().ok()?.start)
}
