//! Brings conversations in: from the agents' folders, from paths that the user names, and from our own originals.

mod checkpoint;
mod copies;
mod missed;
mod named;
mod pipeline;
mod reading;
mod recognition;
mod redacted;
mod renaming;
mod reread;
mod scan;
mod source_reading;
mod stored;
mod unread;
mod worker;

pub use named::{Ownership, import_paths};
pub use renaming::keep_ids_through_redaction;
pub use reread::{refresh, reparse};
pub use scan::{Scan, import_agents, import_for_hook, known_roots};
pub use stored::StoredFiles;

use crate::agents::Source;
use crate::error::{Error, Result};
use crate::home::Environment;
use crate::home::LockedHome;
use crate::model::{SessionId, Skipped};
use crate::store::{Db, Tally};
use pipeline::Job;
use reading::Rules;
use unread::Unread;

/// What an import did.
#[derive(Default)]
pub struct Report {
    /// The sessions that are new or changed.
    pub sessions: foldhash::HashSet<SessionId>,
    pub messages: u64,
    /// The sessions that were read again from their originals.
    pub reread: foldhash::HashSet<SessionId>,
    /// The sessions that reading again has changed.
    pub mended: foldhash::HashSet<SessionId>,
    /// The sources that were found, changed or not.
    pub found: usize,
    /// Records that gave no message, in the sources that were read.
    pub skipped: Skipped,
    /// Sources that could not be read, or not whole.
    pub failures: Vec<Error>,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// How many conversations of a chat service's export stayed out, since they were deleted here.
    pub left_deleted: u64,
    /// True if a chat service's export was taken for someone else's.
    pub has_foreign_export: bool,
    /// Gathered while a scan runs, which ends by adding them to the failures.
    unread: Vec<Unread>,
}

impl Report {
    fn add(&mut self, tally: &mut Tally) {
        self.sessions.extend(tally.changed.drain());
        self.messages += std::mem::take(&mut tally.messages);
    }

    /// A parent may name a sub-agent of which nothing is left. Its row only waits for messages, and
    /// is no session to the user.
    fn leave_out_absent_subagents(&mut self, db: &Db) -> Result<()> {
        let ids: Vec<_> = self.sessions.union(&self.reread).copied().collect();
        for id in ids {
            if let Some(session) = db.find_session(id)?
                && session.messages == 0
                && session.header.supervisor().is_some()
            {
                self.sessions.remove(&id);
                self.reread.remove(&id);
                self.mended.remove(&id);
            }
        }
        Ok(())
    }
}

/// Told the bytes read so far, and how many there are.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

/// Imports a transcript that we wrote ourselves.
pub fn import_written(home: &LockedHome, environment: &Environment, source: Source) -> Result<()> {
    let mut report = Report::default();
    pipeline::run(
        home,
        &Rules::named(home, environment),
        vec![Job::named(source, false)],
        &|_, _| {},
        &mut report,
    )?;
    report.failures.pop().map_or(Ok(()), Err)
}
