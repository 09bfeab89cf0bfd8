//! Which deleted sessions were erased, and how far that reaches.
//!
//! Each has a row in `meta` beside its tombstone, and both go together when it is lifted.

use super::{Db, Writer};
use crate::error::Result;
use crate::model::{Header, SessionId};

const KEY_PREFIX: &str = "erased:";

/// Where an erased session must be gone from. The wider reach is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Reach {
    /// This archive.
    Here,
    /// Also every remote that it syncs with, and their other machines.
    Everywhere,
}

fn key_of(id: SessionId) -> String {
    format!("{KEY_PREFIX}{id}")
}

impl Db {
    /// `None` for a session that was not erased, though it may have been deleted or pruned.
    pub fn erasure(&self, id: SessionId) -> Result<Option<Reach>> {
        let value = self.meta(&key_of(id))?;
        Ok(value.map(|reach| reach.parse().unwrap_or(Reach::Here)))
    }

    /// Whether this session, or the one that it worked for, was erased and not merely deleted.
    pub fn is_erased(&self, header: &Header) -> Result<bool> {
        for id in [header.id].into_iter().chain(header.supervisor()) {
            if self.erasure(id)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The sessions that were erased with exactly this reach, in the order of their ids.
    pub fn erased_sessions(&self, reach: Reach) -> Result<Vec<SessionId>> {
        let sql = "SELECT substr(key, length(?1) + 1) FROM meta
            WHERE key GLOB ?1 || '*' AND value = ?2 ORDER BY key";
        self.values(sql, (KEY_PREFIX, reach.to_string()))
    }
}

impl Writer {
    /// For a session that has a tombstone. An erasure's reach only ever widens.
    pub fn mark_erased(&mut self, id: SessionId, reach: Reach) -> Result<()> {
        if self.erasure(id)? < Some(reach) {
            self.set_meta(&key_of(id), &reach.to_string())?;
        }
        Ok(())
    }

    pub(super) fn copy_erasures(&mut self, from: &Db) -> Result<()> {
        for reach in [Reach::Here, Reach::Everywhere] {
            for id in from.erased_sessions(reach)? {
                self.mark_erased(id, reach)?;
            }
        }
        Ok(())
    }

    pub(super) fn forget_erasure(&mut self, id: SessionId) -> Result<()> {
        self.execute("DELETE FROM meta WHERE key = ?", [key_of(id)])?;
        Ok(())
    }
}
