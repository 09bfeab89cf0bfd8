//! Reads archived sessions again from their originals, so that a mended reader mends them too.
//!
//! Each session is a step of its own, which a kill leaves to be done again. What the user added to
//! a session stays, and so do the numbers of its messages.

use std::time::Instant;

use super::reading::{Reading, Rules, Tools};
use super::renaming::keep_owners_id;
use super::stored::StoredFiles;
use super::{Progress, Report};
use crate::agents;
use crate::error::{Error, Result};
use crate::home::{Environment, LockedHome};
use crate::model::{Agent, Filter, Session, SessionId};
use crate::store::{Change, Db, Depth, OpenChanges, Origin, Writer};

/// Reads every session again, whichever reader read it last.
pub fn reparse(home: &LockedHome, environment: &Environment, progress: Progress) -> Result<Report> {
    let all = home
        .store
        .connection()?
        .sessions(&Filter::default(), Depth::Everything, None)?;
    let readable = all
        .iter()
        .filter(|session| agents::descriptor(session.agent()).is_some());
    let ids: Vec<_> = readable.map(Session::id).collect();
    let mut report = Report::default();
    reread(home, environment, &ids, None, progress, &mut report)?;
    Ok(report)
}

/// Brings what is derived up to this release: the sessions that an older reader read, newest first,
/// and then the index. What the deadline leaves undone is noted in the report.
pub fn refresh(
    home: &LockedHome,
    environment: &Environment,
    deadline: Option<Instant>,
    progress: Progress,
    report: &mut Report,
) -> Result<()> {
    home.store.update_openings()?;
    let ids = outdated(&home.store.connection()?)?;
    let mut own = Report::default();
    let left = reread(home, environment, &ids, deadline, progress, &mut own)?;
    report.failures.append(&mut own.failures);
    report.reread.extend(own.reread);
    report.mended.extend(own.mended);
    if left > 0 {
        report.notes.push(format!(
            "Older sessions are still being brought up to date ({left} to go); \
             `sessions import` finishes that."
        ));
    } else if !home.store.update_index(deadline)? {
        report
            .notes
            .push("The index is still being renewed; `sessions import` finishes that.".into());
    }
    Ok(())
}

/// Newest first.
fn outdated(db: &Db) -> Result<Vec<SessionId>> {
    let mut sessions = Vec::new();
    for agent in agents::all().map(|descriptor| descriptor.agent) {
        sessions.extend(db.sessions_read_before(agent, agents::reader_version(agent))?);
    }
    sessions.sort();
    Ok(sessions.into_iter().rev().map(|(_, id)| id).collect())
}

/// Returns how many sessions the deadline left unread.
fn reread(
    home: &LockedHome,
    environment: &Environment,
    ids: &[SessionId],
    deadline: Option<Instant>,
    progress: Progress,
    report: &mut Report,
) -> Result<usize> {
    if ids.is_empty() {
        return Ok(0);
    }
    let mut rereader = Rereader {
        // An excluded project adds no sessions, but those that are held are mended like any other.
        rules: Rules {
            origin: Origin::Reparse,
            overrides_tombstones: false,
            excluded: Vec::new(),
            ..Rules::named(home, environment)
        },
        tools: Tools::new(home.store.connection()?),
        writer: home.store.writer()?,
        report,
    };
    let db = home.store.connection()?;
    let bytes = home.store.bytes()?;
    let mut done = 0;
    for id in ids {
        if done > 0 && deadline.is_some_and(|deadline| Instant::now() > deadline) {
            break;
        }
        rereader.session(&db, &db.session(*id)?)?;
        done += 1;
        progress(bytes / ids.len() as u64 * done as u64, bytes);
    }
    let Rereader {
        mut writer, report, ..
    } = rereader;
    writer.link_new_sessions(Agent::fork_style)?;
    writer.commit()?;
    report.mended.extend(&writer.tally.changed);
    report.add(&mut writer.tally);
    report.leave_out_absent_subagents(&writer)?;
    Ok(ids.len() - done)
}

fn has_originals(db: &Db, id: SessionId) -> Result<bool> {
    Ok(db.find_session(id)?.is_some() && !db.originals(id)?.is_empty())
}

struct Rereader<'a> {
    rules: Rules,
    tools: Tools,
    writer: Writer,
    report: &'a mut Report,
}

impl Rereader<'_> {
    fn session(&mut self, db: &Db, session: &Session) -> Result<()> {
        // Its files may also hold sub-agents, most of which have no originals of their own.
        let mut read = foldhash::HashSet::from_iter([session.id()]);
        for files in StoredFiles::history(db, session)? {
            keep_owners_id(&mut self.writer, &session.header, &files)?;
            for id in self.generation(session, &files)? {
                // One that does have its own has yet to be read from them.
                if id != session.id() && !has_originals(db, id)? {
                    read.insert(id);
                }
            }
            // A reader may ask what the archive holds, and sees only what is committed.
            self.writer.commit()?;
        }
        // Also after a failure, which would only come again at every start. It has been reported.
        for id in read {
            self.writer
                .mark_as_read_by(id, agents::reader_version(session.agent()))?;
        }
        self.writer.commit()
    }

    /// Returns the sessions that the files hold.
    fn generation(&mut self, session: &Session, files: &StoredFiles) -> Result<Vec<SessionId>> {
        let mut open = OpenChanges::default();
        let mut found = Vec::new();
        let mut emit = |change| {
            if let Change::Close(header) = &change {
                found.push(header.id);
            }
            self.writer.apply(&mut open, change)?;
            self.writer.commit_if_large()
        };
        let mut reading = Reading::new(
            &self.rules,
            &mut self.tools,
            None,
            session.is_foreign(),
            &mut emit,
        );
        match files.read(&mut reading) {
            Ok(()) => {}
            Err(error @ Error::Database(_)) => return Err(error),
            Err(error) => self.report.failures.push(error),
        }
        self.report.skipped.add(&reading.finish()?.skipped);
        self.report.found += 1;
        self.report.reread.extend(&found);
        Ok(found)
    }
}
