//! Reads a chat service's export, one conversation at a time.

use super::{Delivery, Findings, Job, Worker};
use crate::agents::{self, ExportFormat, Exported};
use crate::error::Result;
use crate::model::Header;
use crate::store::Tombstone;

/// Progress takes a place in the channel to the writer, so it is not sent for every conversation.
const PROGRESS_STEP_BYTES: u64 = 1 << 20;

impl Worker<'_> {
    pub(super) fn read_export(
        &mut self,
        job: &Job,
        format: &ExportFormat,
        findings: &mut Findings,
    ) -> Result<()> {
        let mut unreported = 0;
        let failures = agents::split_export(&job.source, format, &mut |conversation| {
            unreported += conversation.packed_bytes;
            if unreported >= PROGRESS_STEP_BYTES {
                let bytes = std::mem::take(&mut unreported);
                findings.bytes_reported += bytes;
                self.outbox.send(Delivery::Progress { bytes })?;
            }
            if self.was_deleted(&conversation, job)? {
                findings.left_deleted += 1;
                return Ok(());
            }
            let mut own_job = Job::named(conversation.source, job.is_foreign);
            self.read_files(&mut own_job, findings)
        })?;
        findings.failures.extend(failures);
        Ok(())
    }

    /// Every export holds the whole account, so to name one is not to ask for a conversation that
    /// was deleted here. Nor may the user's own come back as a foreign copy.
    fn was_deleted(&self, conversation: &Exported, job: &Job) -> Result<bool> {
        let is_deleted = |header: &Header| -> Result<bool> {
            let tombstone = self.tools.db.tombstone_covering(header)?;
            Ok(matches!(tombstone, Some((_, Tombstone::Deleted))))
        };
        let mut header = Header::new(job.source.agent, &conversation.native_id);
        if is_deleted(&header)? {
            return Ok(true);
        }
        header.set_foreign(true);
        Ok(job.is_foreign && is_deleted(&header)?)
    }
}
