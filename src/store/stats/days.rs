//! The rollup by time. It has a row for each day, so its size follows the calendar and not the
//! number of sessions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rollup::Direction;
use crate::error::Result;
use crate::model::Timestamp;
use crate::store::{Db, Writer};

const QUARTER_MILLIS: i64 = 15 * 60 * 1000;
const QUARTERS_PER_DAY: usize = 96;

/// A quarter of an hour, counted from 1970. Every time zone begins its days at the start of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Quarter(u32);

impl Quarter {
    pub fn of(time: Timestamp) -> Self {
        Self(u32::try_from(time.millis() / QUARTER_MILLIS).unwrap_or(u32::MAX))
    }

    fn in_day(day: u32, position: usize) -> Self {
        let first = day.saturating_mul(QUARTERS_PER_DAY as u32);
        Self(first.saturating_add(position as u32))
    }

    pub fn start(self) -> Timestamp {
        Timestamp::from_millis(i64::from(self.0) * QUARTER_MILLIS)
    }

    fn day(self) -> u32 {
        self.0 / QUARTERS_PER_DAY as u32
    }

    fn position_in_day(self) -> usize {
        self.0 as usize % QUARTERS_PER_DAY
    }
}

/// The number of messages in each quarter of a day.
type DayCounts = [u32; QUARTERS_PER_DAY];

fn decode(bytes: &[u8]) -> DayCounts {
    let mut counts = [0; QUARTERS_PER_DAY];
    let (words, _) = bytes.as_chunks();
    for (count, word) in counts.iter_mut().zip(words) {
        *count = u32::from_le_bytes(*word);
    }
    counts
}

impl Db {
    pub(super) fn rolled_up_activity(&self) -> Result<Vec<(Timestamp, u64)>> {
        let mut activity = Vec::new();
        let sql = "SELECT day, quarters FROM rollup_days ORDER BY day";
        self.each(sql, [], |row| {
            let (day, bytes): (u32, Vec<u8>) = row.try_into()?;
            for (position, messages) in decode(&bytes).into_iter().enumerate() {
                if messages > 0 {
                    activity.push((Quarter::in_day(day, position).start(), messages.into()));
                }
            }
            Ok(())
        })?;
        Ok(activity)
    }
}

impl Writer {
    pub(super) fn roll_activity(
        &mut self,
        activity: &BTreeMap<Quarter, u32>,
        direction: Direction,
    ) -> Result<()> {
        let activity = Vec::from_iter(activity);
        for of_one_day in activity.chunk_by(|(a, _), (b, _)| a.day() == b.day()) {
            let day = of_one_day[0].0.day();
            let sql = "SELECT quarters FROM rollup_days WHERE day = ?";
            let stored: Vec<u8> = self.value(sql, [day])?.unwrap_or_default();
            let mut counts = decode(&stored);
            for (quarter, messages) in of_one_day {
                let count = &mut counts[quarter.position_in_day()];
                *count = match direction {
                    Direction::Add => count.saturating_add(**messages),
                    Direction::Subtract => count.saturating_sub(**messages),
                };
            }
            self.save_day(day, counts)?;
        }
        Ok(())
    }

    fn save_day(&mut self, day: u32, counts: DayCounts) -> Result<()> {
        if counts == [0; QUARTERS_PER_DAY] {
            self.execute("DELETE FROM rollup_days WHERE day = ?", [day])?;
        } else {
            let words = counts.map(u32::to_le_bytes);
            let sql = "INSERT OR REPLACE INTO rollup_days VALUES (?, ?)";
            self.execute(sql, (day, words.as_flattened()))?;
        }
        Ok(())
    }
}
