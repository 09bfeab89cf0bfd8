//! Keeps the stored sums in step with the sessions, and verifies them.

use std::time::{Duration, Instant};

use super::Overview;
use super::rollup::Direction;
use super::session::SessionSums;
use crate::error::Result;
use crate::model::Period;
use crate::store::patience::with_patience;
use crate::store::{Db, SessionRow, Store, TextId, Writer};

/// The condition of the index `sessions_to_roll_up`.
const IS_OUTDATED: &str = "listed AND rolled_up IS NOT revision";

/// How long the write lock is held at a time, and a gap in which a waiting writer will take it.
const STEP: Duration = Duration::from_millis(100);
const GAP: Duration = Duration::from_millis(3);

impl Store {
    /// Rolls up the sessions that have changed, as far as that can be done without waiting.
    ///
    /// It only saves later work. So an archive that is busy, read-only, full or damaged is left as
    /// it is, and the next request that matters reports any trouble.
    pub fn roll_up(&self) {
        if !self.is_read_only() {
            let _ = self.try_to_roll_up();
        }
    }

    fn try_to_roll_up(&self) -> Result<()> {
        if self.connection()?.is_rolled_up()? {
            return Ok(());
        }
        let mut writer = self.writer()?;
        // Sessions are taken in the order of their rows, so one that keeps changing is taken once.
        let mut done = SessionRow(0);
        loop {
            with_patience(Duration::ZERO, || writer.begin())?;
            let start = Instant::now();
            while start.elapsed() < STEP {
                let Some(row) = writer.next_outdated(done)? else {
                    return writer.commit();
                };
                writer.roll_up_session(row)?;
                done = row;
            }
            writer.commit()?;
            std::thread::sleep(GAP);
        }
    }
}

impl Db {
    pub(super) fn is_rolled_up(&self) -> Result<bool> {
        Ok(self.next_outdated(SessionRow(0))?.is_none())
    }

    fn next_outdated(&self, after: SessionRow) -> Result<Option<SessionRow>> {
        let sql = format!(
            "SELECT row FROM sessions INDEXED BY sessions_to_roll_up
            WHERE {IS_OUTDATED} AND row > ? ORDER BY row LIMIT 1"
        );
        self.value(&sql, [after])
    }

    /// A session's stored sums, unless it has changed since or they cannot be read.
    pub(super) fn current_sums(&self, row: SessionRow) -> Result<Option<SessionSums>> {
        let sql = "SELECT r.sums FROM sessions s JOIN rollup_sessions r ON r.session = s.row
            WHERE s.row = ? AND s.rolled_up = s.revision";
        let json: Option<String> = self.value(sql, [row])?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// How many sessions have stored sums that pass for current, and are wrong or missing.
    pub(in crate::store) fn wrongly_summed_sessions(&self) -> Result<u64> {
        let mut wrong = 0;
        for row in self.values("SELECT row FROM sessions WHERE rolled_up = revision", [])? {
            let Some(stored) = self.current_sums(row)? else {
                wrong += 1;
                continue;
            };
            // Bytes are not compared, since a shared text may be stored anew for another session.
            let session = self.session_at(row)?;
            if stored != self.sum_session(row, &session, Period::ALL, stored.bytes)? {
                wrong += 1;
            }
        }
        Ok(wrong)
    }

    /// Whether the rollup is the sum of what is stored for each session.
    pub(in crate::store) fn rollup_adds_up(&self) -> Result<bool> {
        let stored = self.all("SELECT sums FROM rollup_sessions", [], |row| {
            Ok(serde_json::from_str(&row.get::<_, String>(0)?).ok())
        })?;
        let Some(stored) = stored.into_iter().collect::<Option<Vec<SessionSums>>>() else {
            return Ok(false);
        };
        Ok(Overview::of(stored.iter()) == self.rolled_up_overview()?)
    }
}

impl Writer {
    fn roll_up_session(&mut self, row: SessionRow) -> Result<()> {
        self.remove_from_rollup(row)?;
        let session = self.session_at(row)?;
        let sums = self.sum_session(row, &session, Period::ALL, self.session_bytes(row)?)?;
        self.roll(&sums, Direction::Add)?;

        let json = serde_json::to_string(&sums).unwrap_or_default();
        let place = &sums.place;
        let sql = "INSERT INTO rollup_sessions VALUES (?, ?, ?, ?, ?)";
        self.execute(sql, (row, &place.project, &place.remote, sums.latest, json))?;
        let sql = "UPDATE sessions SET rolled_up = revision WHERE row = ?";
        self.execute(sql, [row])?;
        Ok(())
    }

    /// Takes a session's sums out, with every name that only it had brought.
    pub(in crate::store) fn remove_from_rollup(&mut self, row: SessionRow) -> Result<()> {
        let sql = "SELECT CAST(sums AS BLOB) FROM rollup_sessions WHERE session = ?";
        let Some(json) = self.value::<Vec<u8>>(sql, [row])? else {
            return Ok(());
        };
        self.execute("DELETE FROM rollup_sessions WHERE session = ?", [row])?;
        match serde_json::from_slice(&json) {
            Ok(sums) => self.roll(&sums, Direction::Subtract),
            // What it had added is not known any more, so the rollup starts again.
            Err(_) => self.clear_rollup(),
        }
    }

    /// For a text that now takes another number of bytes, though its sessions have not changed.
    pub(in crate::store) fn outdate_sums_of_holders(&mut self, text: TextId) -> Result<()> {
        let sql = "UPDATE sessions SET rolled_up = NULL
            WHERE rolled_up NOT NULL AND row IN (SELECT session FROM messages WHERE text = ?)";
        self.execute(sql, [text])?;
        Ok(())
    }

    /// Leaves every session to be rolled up again.
    pub(in crate::store) fn clear_rollup(&mut self) -> Result<()> {
        Ok(self.db.0.execute_batch(
            "DELETE FROM rollup_sessions;
            DELETE FROM rollup_groups;
            DELETE FROM rollup_days;
            DELETE FROM rollup_families;
            UPDATE sessions SET rolled_up = NULL WHERE rolled_up NOT NULL",
        )?)
    }
}
