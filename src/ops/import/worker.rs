//! One thread of an import: it reads a source, and sends the changes to the writer in batches.

mod export;

use std::cell::Cell;
use std::sync::mpsc::SyncSender;

use super::reading::{Owner, Rules, Tools};
use super::redacted::RedactedFiles;
use super::source_reading::{SourceRead, SourceReading};
use super::unread::{Measure, Unread};
use crate::agents::{self, Dump, Files, Source};
use crate::error::{Error, Result};
use crate::model::{Digest, MessageKey, Skipped};
use crate::store::{Change, Db, Fingerprint, SourceState};

const BATCH_BYTES: usize = 512 << 10;
/// The capacity of the channel to the writer.
pub const BATCHES_WAITING: usize = 32;

/// One source to read.
pub struct Job {
    pub source: Source,
    pub is_foreign: bool,
    /// What to remember once it is read. A path that the user named is read every time.
    pub state: Option<SourceState>,
    /// True for the last that its agent wrote to. Once it has written another that we understand,
    /// unknown records at the end of this one are no sign of a new format.
    pub is_latest: bool,
}

impl Job {
    pub fn named(source: Source, is_foreign: bool) -> Self {
        Self {
            source,
            is_foreign,
            state: None,
            is_latest: false,
        }
    }
}

/// The state of a source, or of one session in a database, given what stands for its content.
///
/// The key is stored, so a change to its recipe would have every source read again.
pub fn state_of(rules: &Rules, source: &Source, name: &str, content: &[u8]) -> SourceState {
    let product = source.agent.product().as_bytes();
    let root = source.root.as_os_str().as_encoded_bytes();
    let key = MessageKey::of(name).join([product, root].concat());
    let mut fingerprint = key.join(content);
    // A project that is no longer excluded must be read again.
    for path in &rules.excluded {
        fingerprint = fingerprint.join(path.as_os_str().as_encoded_bytes());
    }
    SourceState {
        key: Fingerprint(key.0),
        fingerprint: Fingerprint(fingerprint.0),
        session: None,
        refused: false,
    }
}

/// What a worker sends to the writer.
pub enum Delivery {
    Changes {
        worker: usize,
        changes: Vec<Change>,
    },
    /// A long job has read this many more of its bytes.
    Progress {
        bytes: u64,
    },
    /// A job has ended, well or not.
    Done {
        bytes: u64,
        skipped: Skipped,
        failures: Vec<Error>,
        unread: Option<Unread>,
        left_deleted: u64,
    },
}

/// What a job has met so far. A database adds to it for each of its sessions.
#[derive(Default)]
struct Findings {
    has_lifted_tombstone: bool,
    has_unread_news: bool,
    /// The bytes that have been delivered as progress.
    bytes_reported: u64,
    left_deleted: u64,
    skipped: Skipped,
    failures: Vec<Error>,
}

pub struct Worker<'a> {
    rules: &'a Rules,
    tools: Tools,
    outbox: Outbox,
}

impl<'a> Worker<'a> {
    pub fn new(number: usize, rules: &'a Rules, db: Db, sender: SyncSender<Delivery>) -> Self {
        Self {
            rules,
            tools: Tools::new(db),
            outbox: Outbox {
                worker: number,
                sender,
                changes: Vec::new(),
                bytes: 0,
            },
        }
    }

    /// Fails only once the writer has stopped. What is wrong with the source is delivered to it.
    pub fn work(&mut self, mut job: Job) -> Result<()> {
        // Counted before side files are gathered, as the total was.
        let bytes = job.source.bytes();
        let path = job.source.path(job.source.name());
        let mut findings = Findings::default();
        let read = if job.source.is_database {
            self.read_database(&job, &mut findings)
        } else if let Some(format) = agents::export_format(job.source.agent) {
            self.read_export(&job, format, &mut findings)
        } else {
            self.read_files(&mut job, &mut findings)
        };
        if let Err(error) = read {
            let names_its_file = match error {
                Error::Io { .. } => true,
                Error::Refused { .. } => !job.source.is_database,
                _ => false,
            };
            findings.failures.push(if names_its_file {
                error
            } else {
                Error::invalid(format!("{}: {error}", path.display()), "")
            });
        }
        self.outbox.flush()?;
        self.outbox.send(Delivery::Done {
            bytes: bytes.saturating_sub(findings.bytes_reported),
            left_deleted: findings.left_deleted,
            skipped: findings.skipped,
            failures: findings.failures,
            unread: findings.has_unread_news.then(|| Unread::of(&job.source)),
        })
    }

    /// Reads each session whose rows have changed, as if those rows were a file.
    fn read_database(&mut self, job: &Job, findings: &mut Findings) -> Result<()> {
        let rules = self.rules;
        let state_of_rows =
            |name: &str, digest: Digest| state_of(rules, &job.source, name, &digest.0);
        let all_sessions = Cell::new(0_u64);
        let has_changed = |name: &str, digest: Digest| {
            let hash = MessageKey::of(name).join(digest.0);
            all_sessions.set(all_sessions.get().wrapping_add(hash.0));
            let state = state_of_rows(name, digest);
            rules.seen.get(&state.key) != Some(&state.fingerprint)
        };
        let mut read_rows = |rows: Source, digest| {
            let mut session_job = Job::named(rows, job.is_foreign);
            if job.state.is_some() {
                session_job.state = Some(state_of_rows(session_job.source.name(), digest));
                session_job.is_latest = job.is_latest;
            }
            self.read_files(&mut session_job, findings)
        };
        let mut dump = Dump {
            wants: &has_changed,
            take: &mut read_rows,
        };
        // The agent may write meanwhile. Comparing the count from before with one that was saved
        // from after never takes that for rows that the reader has missed.
        let reader = agents::reader(job.source.agent)?;
        let rows_before = reader.count_history(&job.source)?;
        reader.dump(&job.source, &mut dump)?;
        // After a lifted tombstone the database must be opened again, so it is not marked as read.
        let Some(state) = job
            .state
            .as_ref()
            .filter(|_| !findings.has_lifted_tombstone)
        else {
            return Ok(());
        };
        let before = Measure::of_database(all_sessions.get(), rows_before);
        if before.is_all_unread() || before.has_grown_unread(rules, state) {
            findings.has_unread_news = true;
        } else {
            let after =
                Measure::of_database(all_sessions.get(), reader.count_history(&job.source)?);
            self.outbox.push(Change::Source(after.state(state, None)))?;
        }
        self.outbox.push(Change::Source(SourceState {
            refused: findings.has_unread_news,
            ..state.clone()
        }))
    }

    /// Sends the messages, then the originals, and last the note that the source was read.
    fn read_files(&mut self, job: &mut Job, findings: &mut Findings) -> Result<()> {
        let reader = agents::reader(job.source.agent)?;
        reader.gather(&mut job.source)?;
        let source = &job.source;
        let files = RedactedFiles {
            files: source,
            redactions: &self.tools.db.redactions()?,
        };
        let done = SourceReading {
            rules: self.rules,
            tools: &mut self.tools,
            source,
            is_foreign: job.is_foreign,
            key: job.state.as_ref().map(|state| state.key),
            files: &files,
            emit: &mut |change| self.outbox.push(change),
        }
        .run()?;
        let SourceRead { outcome, read, .. } = done;
        let refused = !outcome.refusals.is_empty() || matches!(read, Err(Error::Refused { .. }));
        // A refusal would only come again, but after any other failure the next scan tries anew.
        let is_finished = (read.is_ok() || refused) && done.failures.is_empty();
        findings.has_lifted_tombstone |= outcome.has_lifted;
        findings.skipped.add(&outcome.skipped);
        findings.failures.extend(outcome.refusals);
        findings.failures.extend(done.failures);

        if is_finished && let Some(state) = &job.state {
            let session = match outcome.owner {
                Owner::Session(id) | Owner::Removed(id) => Some(id),
                Owner::Nobody | Owner::Excluded => None,
            };
            let measure = Measure::of_transcript(outcome.messages, &outcome.skipped);
            let is_unread = !refused
                && (measure.is_all_unread()
                    || (job.is_latest && measure.has_grown_unread(self.rules, state)));
            if is_unread {
                findings.has_unread_news = true;
            } else {
                self.outbox
                    .push(Change::Source(measure.state(state, session)))?;
            }
            self.outbox.push(Change::Source(SourceState {
                session,
                // An explicit import reads such a source again, and then checks all of it.
                refused: refused || is_unread || !done.is_certain,
                ..state.clone()
            }))?;
            if let Some(saved) = done
                .checkpoint
                .and_then(|next| next.saved(state.key, source))
            {
                self.outbox.push(Change::Checkpoint(saved))?;
            }
        }
        read
    }
}

/// Collects a worker's changes into batches.
struct Outbox {
    worker: usize,
    sender: SyncSender<Delivery>,
    changes: Vec<Change>,
    bytes: usize,
}

impl Outbox {
    fn push(&mut self, change: Change) -> Result<()> {
        self.bytes += change.bytes();
        self.changes.push(change);
        if self.bytes >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let changes = std::mem::take(&mut self.changes);
        let bytes = std::mem::take(&mut self.bytes);
        self.send_changes(changes)?;
        // The channel counts batches, so one that a large message has swollen is followed by empty
        // ones until it takes as many places as its bytes are worth.
        let places = (bytes / BATCH_BYTES).min(2 * BATCHES_WAITING);
        for _ in 1..places {
            self.send_changes(Vec::new())?;
        }
        Ok(())
    }

    fn send_changes(&self, changes: Vec<Change>) -> Result<()> {
        self.send(Delivery::Changes {
            worker: self.worker,
            changes,
        })
    }

    fn send(&self, delivery: Delivery) -> Result<()> {
        self.sender
            .send(delivery)
            .map_err(|_| Error::unavailable("the import stopped", ""))
    }
}
