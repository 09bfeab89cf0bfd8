//! Which removed sessions were private. Their forks hold their messages, and a team's server may
//! still have them, so that must outlive their tags. Each has a row in `meta`.

use foldhash::{HashMap, HashSet};

use super::{Db, Writer};
use crate::error::Result;
use crate::model::{Session, SessionId, Timestamp};

const KEY_PREFIX: &str = "private:";

impl Db {
    /// With the time at which each was made private. One that has come back goes by its tags again.
    pub fn removed_private_sessions(&self) -> Result<HashMap<SessionId, Timestamp>> {
        let sql = "SELECT substr(key, length(?1) + 1) AS removed, CAST(value AS INTEGER) FROM meta
            WHERE key GLOB ?1 || '*' AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = removed)";
        let all = self.all(sql, [KEY_PREFIX], |row| Ok(row.try_into()?))?;
        Ok(all.into_iter().collect())
    }

    /// Since when a session, or one that it came from, has been private.
    fn private_since(&self, session: &Session) -> Result<Option<Timestamp>> {
        let mut seen = HashSet::default();
        let mut header = session.header.clone();
        loop {
            if let Some(privacy) = header.annotations.privacy().filter(|state| state.value) {
                return Ok(Some(privacy.at));
            }
            let Some(parent) = header.parent.filter(|link| seen.insert(link.id)) else {
                return Ok(None);
            };
            let Some(held) = self.find_session(parent.id)? else {
                let millis = self.meta(&format!("{KEY_PREFIX}{}", parent.id))?;
                return Ok(millis
                    .and_then(|text| text.parse().ok())
                    .map(Timestamp::from_millis));
            };
            header = held.header;
        }
    }
}

impl Writer {
    /// For a session that is about to be removed.
    pub(super) fn note_privacy(&mut self, session: &Session) -> Result<()> {
        let key = format!("{KEY_PREFIX}{}", session.id());
        match self.private_since(session)? {
            Some(since) => self.set_meta(&key, &since.millis().to_string()),
            None => self
                .execute("DELETE FROM meta WHERE key = ?", [key])
                .map(drop),
        }
    }
}
