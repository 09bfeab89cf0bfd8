//! Bookkeeping: facts about the archive, the agents' roots, and how far imports and syncs have got.

use std::path::PathBuf;

use foldhash::HashMap;

use super::frames::decompress;
use super::{Db, Fingerprint, Writer};
use crate::error::Result;
use crate::model::{Agent, SessionId};

#[derive(Clone, Debug)]
pub struct SourceState {
    /// Of the source's name, so that no path outlives a deleted session.
    pub key: Fingerprint,
    pub fingerprint: Fingerprint,
    pub session: Option<SessionId>,
    pub refused: bool,
}

impl Db {
    pub fn meta(&self, key: &str) -> Result<Option<String>> {
        self.value("SELECT value FROM meta WHERE key = ?", [key])
    }

    pub fn uuid(&self) -> Result<String> {
        Ok(self.meta("uuid")?.unwrap_or_default())
    }

    pub fn roots(&self) -> Result<Vec<(Agent, PathBuf)>> {
        self.all("SELECT agent, path FROM roots", [], |row| {
            Ok((row.get(0)?, row.get::<_, String>(1)?.into()))
        })
    }

    /// Each source's fingerprint when it was last read.
    pub fn sources(&self, with_refused: bool) -> Result<HashMap<Fingerprint, Fingerprint>> {
        let sql = "SELECT key, fingerprint FROM sources WHERE ? OR NOT refused";
        Ok(self
            .all(sql, [with_refused], |row| Ok(row.try_into()?))?
            .into_iter()
            .collect())
    }

    pub fn has_source(&self, key: Fingerprint) -> Result<bool> {
        let sql = "SELECT 1 FROM sources WHERE key = ?";
        Ok(self.value::<bool>(sql, [key])?.is_some())
    }

    pub fn sync_state(&self, remote: &str, name: &str) -> Result<Option<Vec<u8>>> {
        let state: Option<Vec<u8>> = self.value(
            "SELECT state FROM sync_state WHERE remote = ? AND name = ?",
            (remote, name),
        )?;
        state.as_deref().map(decompress).transpose()
    }
}

impl Writer {
    pub fn set_meta(&mut self, key: &str, value: &str) -> Result<()> {
        self.begin()?;
        self.execute(
            "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2",
            (key, value),
        )
        .map(drop)
    }

    pub fn remember_root(&mut self, agent: Agent, path: &str) -> Result<()> {
        self.begin()?;
        self.execute(
            "INSERT INTO roots VALUES (?, ?) ON CONFLICT DO NOTHING",
            (agent, path),
        )
        .map(drop)
    }

    /// Saves nothing for a session whose tombstone was lifted while its source was being passed over.
    pub(super) fn save_source(&mut self, state: &SourceState) -> Result<()> {
        // Not one `INSERT … SELECT`: that opens a savepoint, at which FTS5 writes out all that it has buffered.
        let known =
            "SELECT 1 FROM sessions WHERE id = ?1 UNION ALL SELECT 1 FROM tombstones WHERE id = ?1";
        if state.session.is_some() && self.value::<bool>(known, [state.session])?.is_none() {
            return Ok(());
        }
        let sql = "INSERT INTO sources VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET fingerprint = ?2, session = ?3, refused = ?4";
        self.execute(
            sql,
            (state.key, state.fingerprint, state.session, state.refused),
        )
        .map(drop)
    }

    pub fn save_sync_state(&mut self, remote: &str, name: &str, state: &[u8]) -> Result<()> {
        self.begin()?;
        let state = self.encoder.compress(state)?;
        let sql = "INSERT INTO sync_state VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET state = ?3";
        self.execute(sql, (remote, name, state)).map(drop)
    }
}
