//! The redactions that an archive knows, and how they are applied to what comes in.

use std::sync::Arc;

use super::{Db, Prepared, Writer};
use crate::error::Result;
use crate::model::Header;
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
            self.execute(sql, (each.salt, each.length, each.hint, each.hash))?;
        }
        self.redactions = None;
        Ok(())
    }

    pub fn mark_redactions_applied(&mut self) -> Result<()> {
        self.begin()?;
        self.execute("UPDATE redactions SET applied = 1", [])?;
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

    pub(super) fn redact_header(&mut self, header: &mut Header) -> Result<()> {
        let redactions = self.current_redactions()?;
        let texts = [
            &mut header.title.value,
            &mut header.name.value,
            &mut header.cwd,
            &mut header.project,
            &mut header.remote,
            &mut header.branch,
            &mut header.model,
            &mut header.root,
        ];
        for text in texts.into_iter().flatten() {
            redactions.redact_text(text);
        }
        for folder in std::mem::take(&mut header.folders) {
            header.folders.insert(self.redacted(folder)?);
        }
        for (kind, count) in std::mem::take(&mut header.skipped.unknown) {
            header.skipped.unknown.insert(self.redacted(kind)?, count);
        }
        Ok(())
    }
}

impl Prepared {
    pub(super) fn redacted(mut self, redactions: &Redactions) -> Self {
        let message = &mut self.message;
        let labels = [&mut message.tool, &mut message.call_id, &mut message.model];
        let paths = message.changes.iter_mut().map(|change| &mut change.path);
        let models = message.requests.iter_mut().flat_map(|each| &mut each.model);
        for text in labels.into_iter().flatten().chain(paths).chain(models) {
            redactions.redact_text(text);
        }
        if redactions.redact_text(&mut message.text) {
            // Its hash and its terms were those of the old text.
            return Self::lazily(self.message);
        }
        self
    }
}
