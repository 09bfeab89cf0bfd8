//! New sessions made from part of another, in its own agent or a different one. The parent is
//! never changed.

use std::path::{Path, PathBuf};

pub use super::draft::branch_up_to;
use super::handoff::{self, Origin};
use super::restore::{self, Target};
use super::{draft, place};
use crate::agents::{self, Draft, Source, SourceFile};
use crate::error::{Error, Result};
use crate::home::{Environment, Home, LockedHome};
use crate::model::{
    Agent, Header, Link, Message, MessageKey, Relation, Session, SessionId, Timestamp, Tokens,
};
use crate::ops::context::record::{self, NewSession};
use crate::ops::context::snapshot::Snapshot;
use crate::ops::import::{self, StoredFiles};
use crate::store::Store;

const TITLE_SUFFIX: &str = " (fork)";

/// What all ways of forking share.
pub struct Forker<'a> {
    pub home: &'a Home,
    pub environment: &'a Environment,
    /// What holds the parent. For a teammate's session, that is not the home.
    pub source: &'a Store,
    pub parent: &'a Session,
    /// The folder that the user named.
    pub cwd: Option<&'a Path>,
}

/// A fork in an agent's own format, which is in neither the archive nor the agent's folder yet.
pub struct NativeFork {
    id: SessionId,
    source: Source,
    folder: PathBuf,
    title: Option<String>,
}

impl Forker<'_> {
    /// A session of the parent's agent that holds `branch`.
    pub fn copy(&self, branch: &[&Message]) -> Result<NativeFork> {
        let split = draft::split(branch);
        let agent = self.parent.agent();
        let title = self.title();
        if self.parent.is_foreign() {
            let hidden = self.as_text(&split.hidden);
            let shown = self.as_text(&split.shown);
            return self.in_format_of(
                agent,
                title,
                hidden.iter().collect(),
                shown.iter().collect(),
            );
        }
        let hidden = draft::native(&split.hidden);
        self.in_format_of(agent, title, hidden, draft::native(&split.shown))
    }

    /// A session of another agent that holds as much of `branch` as fits in `budget` tokens.
    pub fn convert(&self, branch: &[&Message], agent: Agent, budget: usize) -> Result<NativeFork> {
        let origin = Origin {
            session: self.parent,
            folder: &self.folder()?,
            snapshot: Snapshot::of(&self.source.read()?, self.parent.id())?,
        };
        let messages = handoff::within(branch, &origin, budget);
        // Even a title that comes from a prompt is passed on, since that prompt may not be.
        let title = fork_title(self.parent.title());
        self.in_format_of(agent, title, Vec::new(), messages.iter().collect())
    }

    fn as_text(&self, messages: &[&Message]) -> Vec<Message> {
        handoff::as_text(messages, self.parent.header.cwd.as_deref())
    }

    fn in_format_of(
        &self,
        agent: Agent,
        title: Option<String>,
        compacted: Vec<&Message>,
        messages: Vec<&Message>,
    ) -> Result<NativeFork> {
        let folder = self.folder()?;
        if messages.is_empty() {
            return Err(Error::invalid(
                "there is no conversation up to that point",
                "start a new session in the agent",
            ));
        }
        let restorer = agents::restorer(agent);
        let mut draft = Draft {
            cwd: folder.to_string_lossy().into_owned(),
            title,
            model: None,
            provider: String::new(),
            compacted,
            messages,
        };
        if agent == self.parent.agent() {
            draft.model.clone_from(&self.parent.header.model);
            if restorer.records_provider() {
                let db = self.source.connection()?;
                draft.provider = StoredFiles::findings(&db, self.parent)?.evidence.provider;
            }
        }
        let written = restorer.write(&draft).ok_or_else(|| unwritable(agent))?;
        let root = place::root(self.home, self.environment, agent, self.parent)?.path;
        let name = restorer
            .destination(&root, &written.name, Some(&draft.cwd))
            .unwrap_or(written.name);
        let mut files = vec![SourceFile::in_memory(name.clone(), true, written.text)];
        if let Some((name, text)) = restorer.companion(&name, &draft.cwd) {
            files.push(SourceFile::in_memory(name, false, text));
        }
        Ok(NativeFork {
            id: SessionId::derive(agent, &written.native_id),
            source: Source::new(agent, &root, files),
            folder,
            title: draft.title,
        })
    }

    /// Archives the new transcript first and then restores it, so that it takes the same path as
    /// any other.
    pub fn install(&self, home: &LockedHome, fork: NativeFork) -> Result<Session> {
        import::import_written(home, self.environment, fork.source)?;
        let session = home.store.write(|writer| {
            writer.edit(fork.id, |header| {
                self.link(header, &fork.folder, fork.title.clone())
            })?;
            writer.link_new_sessions(Agent::fork_style)?;
            writer.session(fork.id)
        })?;
        let cwd = fork.folder.to_string_lossy();
        let target = Target::for_running_in(Some(&cwd));
        restore::plan(home, self.environment, &session, target)?.apply(home)?;
        Ok(session)
    }

    /// A recorded session that holds `branch`, for an agent that we cannot write for.
    pub fn record(&self, branch: &[&Message]) -> Result<Session> {
        let mut header = record::header(&NewSession::default());
        header.model.clone_from(&self.parent.header.model);
        self.link(&mut header, &self.folder()?, self.title());

        let mut messages = if self.parent.is_foreign() {
            self.as_text(branch)
        } else {
            branch.iter().copied().cloned().collect()
        };
        let mut last_key = None;
        for message in &mut messages {
            if self.parent.is_foreign() || message.key == MessageKey::default() {
                message.key = MessageKey::random();
            }
            message.parent = last_key;
            message.inherited = true;
            message.usage = Tokens::default();
            last_key = Some(message.key);
        }
        header.head.set(last_key, Timestamp::now());
        let id = header.id;
        self.home.store.write(|writer| {
            writer.merge(header, messages)?;
            writer.session(id)
        })
    }

    fn title(&self) -> Option<String> {
        let header = &self.parent.header;
        fork_title(header.name.value.clone().or(header.title.value.clone()))
    }

    /// Where the project is missing, a fork still belongs to it. Resuming will ask for the folder.
    fn folder(&self) -> Result<PathBuf> {
        let found = place::folder(self.home, self.environment, self.parent, self.cwd);
        let may_keep_folder = self.cwd.is_none() && !self.parent.is_foreign();
        match &self.parent.header.cwd {
            Some(cwd) if found.is_err() && may_keep_folder => Ok(cwd.into()),
            _ => found,
        }
    }

    /// Makes `header` that of a fork of the parent, which runs in `cwd`.
    fn link(&self, header: &mut Header, cwd: &Path, title: Option<String>) {
        let parent = &self.parent.header;
        header.parent = Some(Link {
            id: parent.id,
            relation: Relation::Fork,
        });
        // Someone else's folders say nothing about our disk.
        let is_own = !self.parent.is_foreign();
        if parent.cwd.as_deref().map(Path::new) == Some(cwd) {
            header.cwd.clone_from(&parent.cwd);
            header.project.clone_from(&parent.project);
            header.remote.clone_from(&parent.remote);
            header.branch.clone_from(&parent.branch);
        } else {
            header.cwd = if is_own { parent.cwd.clone() } else { None };
            place::relocate(header, cwd, self.environment);
        }
        if is_own {
            header.folders.extend(parent.folders.clone());
        }
        let title = title.or(header.title.value.clone());
        header.title.set(title, Timestamp::now());
        header.span(Timestamp::now());
    }
}

fn fork_title(parents: Option<String>) -> Option<String> {
    Some(parents?.trim_end_matches(TITLE_SUFFIX).to_owned() + TITLE_SUFFIX)
}

/// The refusal for an agent whose format we only read.
pub fn unwritable(agent: Agent) -> Error {
    Error::invalid(
        format!("a session cannot be written for {}", agent.product()),
        format!("choose {}", writable_agents()),
    )
}

/// The names of the agents that a session can be written for, as in "a, b or c".
pub fn writable_agents() -> String {
    let names: Vec<_> = agents::writable().map(|agent| agent.to_string()).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
