//! The note that a scrub is owed. It is written in the transaction that removes something for good,
//! so an interruption at any later moment leaves it for the next command to find.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Db, Writer};
use crate::error::Result;
use crate::model::SessionId;

const KEY: &str = "scrub_owed";

/// The steps of a scrub, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScrubStep {
    /// The trash, the pages and the copies that were made before migrations.
    #[default]
    Files,
    /// The index and the free pages.
    Database,
    /// The WAL, which a reader may hold for long.
    Wal,
}

/// What is still to be cleared.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct OwedScrub {
    pub next_step: ScrubStep,
    /// The sessions that must leave the trash.
    pub sessions: BTreeSet<SessionId>,
}

impl Db {
    /// A note that cannot be read still means that a whole scrub is owed.
    pub fn owed_scrub(&self) -> Result<Option<OwedScrub>> {
        let note = self.meta(KEY)?;
        Ok(note.map(|json| serde_json::from_str(&json).unwrap_or_default()))
    }
}

impl Writer {
    /// Notes that this transaction leaves bytes behind which must go, and that these sessions, if
    /// any, must leave the trash.
    pub fn owe_scrub(&mut self, sessions: &[SessionId]) -> Result<()> {
        self.begin()?;
        let mut owed = self.owed_scrub()?.unwrap_or_default();
        owed.next_step = ScrubStep::Files;
        owed.sessions.extend(sessions);
        self.save_owed_scrub(&owed)
    }

    /// Notes that the steps before this one are done.
    pub fn advance_scrub(&mut self, next_step: ScrubStep) -> Result<()> {
        self.save_owed_scrub(&OwedScrub {
            next_step,
            sessions: BTreeSet::new(),
        })
    }

    pub fn clear_owed_scrub(&mut self) -> Result<()> {
        self.begin()?;
        self.execute("DELETE FROM meta WHERE key = ?", [KEY])?;
        Ok(())
    }

    fn save_owed_scrub(&mut self, owed: &OwedScrub) -> Result<()> {
        self.set_meta(KEY, &serde_json::to_string(owed).unwrap_or_default())
    }
}
