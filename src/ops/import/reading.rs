//! Turns what a reader finds into changes, and decides what stays out: excluded projects and removed sessions.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::checkpoint::Check;
use super::renaming::restore_id;
use crate::agents::{self, Sink};
use crate::error::{Error, Result};
use crate::home::project::{Project, plain_remote};
use crate::home::{Environment, Home};
use crate::model::{
    Header, Message, MessageKey, ReaderVersion, SessionId, Skipped, Transcript, folder,
};
use crate::store::{
    Change, Claims, Db, Encoder, Fingerprint, Origin, Prepared, Pruned, Revival, Tombstone,
};

/// What holds for a whole run.
pub struct Rules {
    pub origin: Origin,
    /// A path that the user named brings removed sessions back.
    pub overrides_tombstones: bool,
    /// Each source's fingerprint when it was last read.
    pub seen: HashMap<Fingerprint, Fingerprint>,
    pub excluded: Vec<PathBuf>,
    pub user_home: Option<PathBuf>,
    pub claims: Claims,
    /// How a transcript with a checkpoint is known to have only grown.
    pub check: Check,
}

impl Rules {
    pub fn named(home: &Home, environment: &Environment) -> Self {
        Self {
            origin: Origin::Source,
            overrides_tombstones: true,
            seen: HashMap::default(),
            excluded: home.config.excluded_projects(environment),
            user_home: environment.user_home(),
            claims: Claims::default(),
            check: Check::Whole,
        }
    }
}

/// What a thread keeps from one source to the next.
pub struct Tools {
    pub db: Db,
    pub encoder: Encoder,
    projects: HashMap<String, Project>,
}

impl Tools {
    pub fn new(db: Db) -> Self {
        Self {
            db,
            encoder: Encoder::default(),
            projects: HashMap::default(),
        }
    }
}

enum State {
    /// `is_new` sessions are worth analyzing here, off the writer's thread. In others, most texts are held already.
    Merging {
        header: Box<Header>,
        is_new: bool,
    },
    /// It returns if the source shows that it has gone on.
    Pruned {
        pruned: Pruned,
        reader: ReaderVersion,
    },
    PassedOver,
}

/// Where the reading of a session begins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    FirstLine,
    Checkpoint,
}

/// Whose a source's files are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Nobody,
    Session(SessionId),
    Removed(SessionId),
    Excluded,
}

/// The reading of one source.
pub struct Reading<'a> {
    rules: &'a Rules,
    tools: &'a mut Tools,
    emit: &'a mut dyn FnMut(Change) -> Result<()>,
    root: Option<String>,
    is_foreign: bool,
    sessions: HashMap<SessionId, State>,
    /// The ids of the tombstones of the pruned sessions that were met.
    pruned: Vec<SessionId>,
    revival: Revival,
    pub outcome: Outcome,
}

pub struct Outcome {
    pub owner: Owner,
    pub has_lifted: bool,
    /// How many messages the reader gave for the sessions that came in.
    pub messages: u64,
    pub skipped: Skipped,
    pub refusals: Vec<Error>,
    /// A session did not come in, or was to be reopened and is not held.
    has_gap: bool,
}

impl Outcome {
    /// True when the archive has taken all that the files hold.
    pub fn is_whole(&self) -> bool {
        !self.has_gap && self.refusals.is_empty()
    }
}

impl<'a> Reading<'a> {
    pub fn new(
        rules: &'a Rules,
        tools: &'a mut Tools,
        root: Option<&Path>,
        is_foreign: bool,
        emit: &'a mut dyn FnMut(Change) -> Result<()>,
    ) -> Self {
        // Someone else's root says nothing about this machine.
        let root = if is_foreign {
            None
        } else {
            root.and_then(Path::to_str).map(Into::into)
        };
        let outcome = Outcome {
            owner: Owner::Nobody,
            has_lifted: false,
            messages: 0,
            skipped: Skipped::default(),
            refusals: Vec::new(),
            has_gap: false,
        };
        Self {
            rules,
            tools,
            emit,
            root,
            is_foreign,
            sessions: HashMap::default(),
            pruned: Vec::new(),
            revival: Revival::default(),
            outcome,
        }
    }

    /// Closes what a failed reader left open, so that what it did read has a head.
    pub fn finish(mut self) -> Result<Outcome> {
        for (_, state) in self.sessions.drain() {
            if let State::Merging { header, .. } = state {
                (self.emit)(Change::Close(header))?;
            }
        }
        // Our own originals hold nothing that came after a prune.
        if self.rules.origin != Origin::Reparse && self.revival.has_gone_on() {
            for id in self.pruned {
                (self.emit)(Change::Lift(id))?;
            }
            self.outcome.has_lifted = true;
        }
        Ok(self.outcome)
    }

    fn begin(&mut self, header: &Header, start: Start) -> Result<()> {
        let readers_id = header.id;
        let header = self.localise(header.clone())?;
        let (state, owner) = self.admit(header, start)?;
        if self.outcome.owner == Owner::Nobody {
            self.outcome.owner = owner;
        }
        self.outcome.has_gap |= match state {
            State::Merging { is_new, .. } => is_new && start == Start::Checkpoint,
            State::Pruned { .. } | State::PassedOver => true,
        };
        self.sessions.insert(readers_id, state);
        Ok(())
    }

    /// Decides whether a session comes in, and if so begins its merge.
    fn admit(&mut self, header: Box<Header>, start: Start) -> Result<(State, Owner)> {
        if header.is_in_any(&self.rules.excluded) {
            return Ok((State::PassedOver, Owner::Excluded));
        }
        match self.tools.db.tombstone_covering(&header)? {
            None => {}
            Some(_) if self.rules.overrides_tombstones => (self.emit)(Change::Lift(header.id))?,
            Some((id, Tombstone::Deleted)) => return Ok((State::PassedOver, Owner::Removed(id))),
            Some((id, Tombstone::Pruned(pruned))) => {
                self.pruned.push(id);
                let reader = header.reader;
                return Ok((State::Pruned { pruned, reader }, Owner::Removed(id)));
            }
        }
        (self.emit)(match start {
            Start::FirstLine => Change::Open(header.clone(), self.rules.origin),
            Start::Checkpoint => Change::Reopen(header.clone()),
        })?;
        let id = header.id;
        let is_new = self.tools.db.find_session(id)?.is_none();
        Ok((State::Merging { header, is_new }, Owner::Session(id)))
    }

    /// Adds what this machine knows. Someone else's paths say nothing about our disk.
    fn localise(&mut self, mut header: Header) -> Result<Box<Header>> {
        restore_id(&self.tools.db, &mut header)?;
        header.set_foreign(self.is_foreign);
        header.reader = agents::reader_version(header.agent);
        header.root.clone_from(&self.root);
        header.remote = header.remote.as_deref().map(plain_remote);
        header.project = header.cwd.as_deref().map(folder::likely_project);
        if !self.is_foreign
            && let Some(cwd) = header.cwd.clone()
        {
            let find = |cwd: &String| Project::of(Path::new(cwd), self.rules.user_home.as_deref());
            let project = self.tools.projects.entry(cwd).or_insert_with_key(find);
            header.project = Some(folder::normal(&project.root.to_string_lossy()));
            header.remote = header.remote.take().or_else(|| project.remote.clone());
        }
        Ok(Box::new(header))
    }
}

impl Sink for Reading<'_> {
    fn open(&mut self, header: &Header) -> Result<()> {
        self.begin(header, Start::FirstLine)
    }

    fn reopen(&mut self, header: &Header, repeated: &[Message]) -> Result<()> {
        let counted = repeated.iter().filter(|message| message.kind.is_counted());
        self.outcome.messages = self.outcome.messages.saturating_sub(counted.count() as u64);
        self.begin(header, Start::Checkpoint)
    }

    fn message(&mut self, session: SessionId, mut message: Message) -> Result<()> {
        match self.sessions.get_mut(&session) {
            Some(State::Merging { header, is_new }) => {
                message.reader = header.reader;
                self.outcome.messages += u64::from(message.kind.is_counted());
                if message.kind.is_in_tree() {
                    header.head.value = Some(message.key);
                }
                let prepared = if *is_new {
                    self.tools.encoder.prepare(message, &self.rules.claims)?
                } else {
                    Prepared::lazily(message)
                };
                (self.emit)(Change::Message(header.id, prepared))
            }
            Some(State::Pruned { pruned, reader }) => {
                message.reader = *reader;
                self.revival.observe(pruned, &message);
                Ok(())
            }
            Some(State::PassedOver) | None => Ok(()),
        }
    }

    fn close(&mut self, header: Header) -> Result<()> {
        let Some(State::Merging { .. }) = self.sessions.remove(&header.id) else {
            return Ok(());
        };
        self.outcome.skipped.add(&header.skipped);
        let header = self.localise(header)?;
        (self.emit)(Change::Close(header))
    }

    fn title_hint(&mut self, folder: &str, key: MessageKey, title: &str) -> Result<()> {
        (self.emit)(Change::TitleHint {
            folder: folder.into(),
            key,
            title: title.into(),
            is_foreign: self.is_foreign,
        })
    }

    fn held(&mut self, session: SessionId) -> Result<Option<Transcript>> {
        let id = session.with_foreign(self.is_foreign);
        if self.tools.db.find_session(id)?.is_none() {
            return Ok(None);
        }
        self.tools.db.transcript(id).map(Some)
    }

    fn refuse(&mut self, path: PathBuf, reason: String) {
        self.outcome.refusals.push(Error::invalid(
            format!("{}: {reason}", path.display()),
            "the rest of it was read",
        ));
    }
}
