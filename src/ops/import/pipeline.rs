//! Workers parse, hash, compress and analyze. One writer commits what they send, through a channel bounded in bytes.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use super::reading::{Outcome, Owner, Reading, Rules, Tools};
use super::{Progress, Report};
use crate::agents::{self, Dump, Files, Source};
use crate::bundle::originals::{self, Candidate};
use crate::error::{Error, Result};
use crate::home::LockedHome;
use crate::model::{MessageKey, Skipped};
use crate::store::{Change, Fingerprint, OpenChanges, SourceState};

const BATCH_BYTES: usize = 512 << 10;
const BATCHES_WAITING: usize = 32;
/// More would only wait for the writer.
const MOST_WORKERS: usize = 4;

pub struct Job {
    pub source: Source,
    pub is_foreign: bool,
    /// What to remember once it is read. A path that the user named is read every time.
    pub state: Option<SourceState>,
}

impl Job {
    pub fn named(source: Source, is_foreign: bool) -> Self {
        Self {
            source,
            is_foreign,
            state: None,
        }
    }
}

/// The state of a source, or of one session in a database, given what stands for its content.
pub fn state_of(rules: &Rules, source: &Source, name: &str, content: &[u8]) -> SourceState {
    let key = MessageKey::of(name).join(
        [
            source.agent.product().as_bytes(),
            source.root.as_os_str().as_encoded_bytes(),
        ]
        .concat(),
    );
    // A project that is no longer excluded must be read again.
    let mix = |hash: MessageKey, path: &std::path::PathBuf| {
        hash.join(path.as_os_str().as_encoded_bytes())
    };
    let fingerprint = rules.excluded.iter().fold(key.join(content), mix);
    SourceState {
        key: Fingerprint(key.0),
        fingerprint: Fingerprint(fingerprint.0),
        session: None,
        refused: false,
    }
}

enum Delivery {
    Changes {
        lane: usize,
        changes: Vec<Change>,
    },
    Done {
        bytes: u64,
        skipped: Skipped,
        failures: Vec<Error>,
    },
}

/// Returns whether a tombstone was lifted, after which its sources need another pass.
pub fn run(
    home: &LockedHome,
    rules: &Rules,
    mut jobs: Vec<Job>,
    progress: Progress,
    report: &mut Report,
) -> Result<bool> {
    // Oldest first, so that the index is roughly in the order of time and a parent comes before its forks.
    jobs.sort_by_key(|job| job.source.files.first().map(|file| file.modified));
    let (total, mut done) = (jobs.iter().map(|job| job.source.bytes()).sum(), 0);
    let mut writer = home.store.writer()?;
    while !jobs.is_empty() {
        // Workers compare with what is committed, so two copies of one file are read in separate rounds.
        let mut names = foldhash::HashSet::default();
        let round: Vec<_> = jobs
            .extract_if(.., |job| names.insert(job.source.name().to_owned()))
            .collect();
        let workers = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(MOST_WORKERS)
            .min(round.len());
        let queue = Mutex::new(round.into_iter());
        std::thread::scope(|scope| {
            let (sender, receiver) = sync_channel(BATCHES_WAITING);
            for lane in 0..workers {
                let (queue, tools) = (&queue, Tools::new(home.store.connection()?));
                let mut worker = Worker {
                    rules,
                    tools,
                    outbox: Outbox {
                        lane,
                        sender: sender.clone(),
                        changes: Vec::new(),
                        bytes: 0,
                    },
                };
                scope.spawn(move || {
                    while queue
                        .lock()
                        .ok()
                        .and_then(|mut queue| queue.next())
                        .is_some_and(|job| worker.work(job))
                    {}
                });
            }
            drop(sender);
            write(&mut writer, receiver, workers, report, |bytes| {
                done += bytes;
                progress(done, total);
            })
        })?;
        writer.commit()?;
    }
    writer.link_new_sessions(crate::Agent::fork_style)?;
    writer.commit()?;
    report.add(&mut writer.tally);
    Ok(writer.tally.lifted)
}

/// Takes the receiver, so that an error here also stops the workers.
fn write(
    writer: &mut crate::store::Writer,
    receiver: Receiver<Delivery>,
    workers: usize,
    report: &mut Report,
    mut advance: impl FnMut(u64),
) -> Result<()> {
    let mut lanes: Vec<OpenChanges> = std::iter::repeat_with(OpenChanges::default)
        .take(workers)
        .collect();
    for delivery in receiver {
        match delivery {
            Delivery::Changes { lane, changes } => {
                changes
                    .into_iter()
                    .try_for_each(|change| writer.apply(&mut lanes[lane], change))?;
                writer.commit_if_large()?;
            }
            Delivery::Done {
                bytes,
                skipped,
                failures,
            } => {
                report.skipped.add(&skipped);
                report.failures.extend(failures);
                advance(bytes);
            }
        }
    }
    Ok(())
}

struct Outbox {
    lane: usize,
    sender: SyncSender<Delivery>,
    changes: Vec<Change>,
    bytes: usize,
}

impl Outbox {
    fn push(&mut self, change: Change) -> Result<()> {
        self.bytes += change.bytes();
        self.changes.push(change);
        if self.bytes >= BATCH_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        let stopped = |_| Error::unavailable("the import stopped", "");
        self.sender
            .send(Delivery::Changes {
                lane: self.lane,
                changes: std::mem::take(&mut self.changes),
            })
            .map_err(stopped)?;
        // A batch that one large message has swollen takes as many places in the channel as it is worth.
        for _ in 1..(std::mem::take(&mut self.bytes) / BATCH_BYTES).min(2 * BATCHES_WAITING) {
            self.sender
                .send(Delivery::Changes {
                    lane: self.lane,
                    changes: Vec::new(),
                })
                .map_err(stopped)?;
        }
        Ok(())
    }
}

struct Worker<'a> {
    rules: &'a Rules,
    tools: Tools,
    outbox: Outbox,
}

impl Worker<'_> {
    /// Returns false once the writer has stopped.
    fn work(&mut self, mut job: Job) -> bool {
        let (bytes, path) = (job.source.bytes(), job.source.path(job.source.name()));
        let mut total = Outcome {
            owner: Owner::Nobody,
            has_lifted: false,
            skipped: Skipped::default(),
            refusals: Vec::new(),
        };
        let read = if job.source.is_database {
            self.database(&job, &mut total)
        } else {
            self.files(&mut job, &mut total)
        };
        let mut failures = total.refusals;
        failures.extend(read.err().map(|error| match error {
            Error::Io { .. } => error,
            Error::Refused { .. } if !job.source.is_database => error,
            _ => Error::invalid(format!("{}: {error}", path.display()), ""),
        }));
        self.outbox.flush().is_ok()
            && self
                .outbox
                .sender
                .send(Delivery::Done {
                    bytes,
                    skipped: total.skipped,
                    failures,
                })
                .is_ok()
    }

    fn database(&mut self, job: &Job, total: &mut Outcome) -> Result<()> {
        let (rules, source) = (self.rules, &job.source);
        let state =
            |name: &str, digest: crate::model::Digest| state_of(rules, source, name, &digest.0);
        let wants = |name: &str, digest| {
            let state = state(name, digest);
            rules.seen.get(&state.key) != Some(&state.fingerprint)
        };
        let mut take = |rows: Source, digest| {
            let state = job.state.as_ref().map(|_| state(rows.name(), digest));
            self.files(
                &mut Job {
                    source: rows,
                    is_foreign: job.is_foreign,
                    state,
                },
                total,
            )
        };
        agents::reader(source.agent)?.dump(
            source,
            &mut Dump {
                wants: &wants,
                take: &mut take,
            },
        )?;
        job.state
            .clone()
            .filter(|_| !total.has_lifted)
            .map_or(Ok(()), |state| self.outbox.push(Change::Source(state)))
    }

    fn files(&mut self, job: &mut Job, total: &mut Outcome) -> Result<()> {
        let format = agents::reader(job.source.agent)?;
        format.gather(&mut job.source)?;
        let (source, outbox) = (&job.source, &mut self.outbox);
        let mut emit = |change| outbox.push(change);
        let mut reading = Reading::new(
            self.rules,
            &mut self.tools,
            Some(&source.root),
            job.is_foreign,
            &mut emit,
        );
        let read = format.read(source.agent, source, &mut reading);
        let outcome = reading.finish()?;
        let refused = !outcome.refusals.is_empty() || matches!(read, Err(Error::Refused { .. }));
        total.has_lifted |= outcome.has_lifted;
        total.skipped.add(&outcome.skipped);
        total.refusals.extend(outcome.refusals);

        let mut is_whole = read.is_ok() || refused;
        if let Owner::Session(id) = outcome.owner {
            for file in &source.files {
                let (name, path, Tools { db, encoder, .. }) =
                    (file.name.as_str(), source.path(&file.name), &mut self.tools);
                let open = || source.open(name);
                let candidate = Candidate {
                    name,
                    is_transcript: file.is_transcript,
                    size: file.size,
                    path: &path,
                    open: &open,
                };
                if let Err(error) = originals::archive(
                    db,
                    id,
                    &db.generations(id, name)?,
                    &candidate,
                    encoder,
                    &mut emit,
                ) {
                    total.refusals.push(error);
                    is_whole = false;
                }
            }
        }
        if let Some(state) = job.state.clone().filter(|_| is_whole) {
            let session = match outcome.owner {
                Owner::Session(id) | Owner::Removed(id) => Some(id),
                Owner::Nobody | Owner::Excluded => None,
            };
            emit(Change::Source(SourceState {
                session,
                refused,
                ..state
            }))?;
        }
        read
    }
}
