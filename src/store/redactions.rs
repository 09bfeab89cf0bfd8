//! The redactions that an archive knows, and how they are applied to what comes in.

use std::sync::Arc;

use super::{Db, Prepared, Writer};
use crate::error::Result;
use crate::text::{Redaction, Redactions};

impl Db {
    pub fn redactions(&self) -> Result<Redactions> {
        let sql = "SELECT salt, length, hint, hash FROM redactions";
        let all = self.all(sql, [], |row| {
            Ok(Redaction {
                salt: row.get(0)?,
                length: row.get(1)?,
                hint: row.get(2)?,
                hash: row.get(3)?,
            })
        })?;
        Ok(all.into_iter().collect())
    }

    /// True when a redaction has not yet been applied to all that was held when it came.
    pub fn has_unapplied_redactions(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM redactions WHERE NOT applied";
        Ok(self.value::<bool>(sql, [])?.is_some())
    }
}

impl Writer {
    /// They apply at once to what comes in. What is held already is left to the caller.
    pub fn add_redactions(&mut self, redactions: &Redactions) -> Result<()> {
        self.begin()?;
        let sql = "INSERT INTO redactions VALUES (?, ?, ?, ?, 0) ON CONFLICT DO NOTHING";
        for each in redactions.iter() {
            if self.execute(sql, (each.salt, each.length, each.hint, each.hash))? > 0 {
                self.forget_checkpoints()?;
            }
        }
        self.redactions = None;
        Ok(())
    }

    pub fn mark_redactions_applied(&mut self) -> Result<()> {
        self.begin()?;
        self.execute("UPDATE redactions SET applied = 1", [])?;
        Ok(())
    }

    pub fn mark_redactions_unapplied(&mut self) -> Result<()> {
        self.begin()?;
        self.execute("UPDATE redactions SET applied = 0", [])?;
        Ok(())
    }

    /// Read once in each transaction, since another process may add some between two.
    pub fn current_redactions(&mut self) -> Result<Arc<Redactions>> {
        let redactions = match self.redactions.take() {
            Some(known) => known,
            None => Arc::new(self.db.redactions()?),
        };
        Ok(Arc::clone(self.redactions.insert(redactions)))
    }

    pub(super) fn redacted(&mut self, mut text: String) -> Result<String> {
        self.current_redactions()?.redact_text(&mut text);
        Ok(text)
    }
}

impl Prepared {
    pub(super) fn redacted(mut self, redactions: &Redactions) -> Self {
        if redactions.redact_message(&mut self.message) {
            // Its hash and its terms were those of the old text.
            return Self::lazily(self.message);
        }
        self
    }
}
