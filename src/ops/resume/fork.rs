//! New sessions made from part of another, in its own agent or a different one. The parent is never changed.

use std::path::{Path, PathBuf};

use super::restore::{self, Generation, Target};
use super::{draft, place};
use crate::agents::{self, Draft, Source, SourceFile};
use crate::error::{Error, Result};
use crate::home::project::Project;
use crate::home::{Environment, Home};
use crate::model::{
    Agent, Header, Kind, Link, Message, Relation, Session, SessionId, Timestamp, Tokens, Transcript,
};
use crate::ops::context::snapshot::Snapshot;
use crate::ops::context::{record, tokens, window};
use crate::ops::import::{self, StoredFiles};

/// What all ways of forking share.
pub struct Forker<'a> {
    pub home: &'a Home,
    pub environment: &'a Environment,
    pub parent: &'a Session,
    /// The folder that the user named.
    pub cwd: Option<&'a Path>,
}

/// The path to message `number`, which may be on an abandoned branch, or else the whole active branch.
pub fn branch_up_to(transcript: &Transcript, number: Option<u32>) -> Result<Vec<&Message>> {
    let Some(number) = number else {
        return Ok(transcript.branch());
    };
    let message = transcript.numbered(number)?;
    let mut branch = transcript.branch_through(message);
    let end = branch.iter().position(|held| held.key == message.key);
    let end = end.ok_or_else(|| {
        Error::invalid(
            format!("message {number} is no part of the conversation"),
            "choose a prompt or a reply",
        )
    })?;
    // A call keeps its result.
    let waiting: Vec<_> = branch[..=end]
        .iter()
        .rev()
        .take_while(|held| held.kind != Kind::Prompt)
        .filter_map(|held| held.call_id.as_ref())
        .collect();
    let results = branch[end + 1..]
        .iter()
        .take_while(|held| held.call_id.is_some())
        .collect::<Vec<_>>();
    let extra = results.iter().rposition(|held| {
        held.kind == Kind::ToolResult && held.call_id.iter().any(|id| waiting.contains(&id))
    });
    branch.truncate(end + 1 + extra.map_or(0, |last| last + 1));
    Ok(branch)
}

impl Forker<'_> {
    /// A session of the same agent that holds `branch`. For an agent that we cannot write for, it is recorded here.
    pub fn fork(&self, branch: &[&Message]) -> Result<Session> {
        let agent = self.parent.agent();
        if !agents::restorer(agent).can_write() {
            return self.recorded(branch);
        }
        let (hidden, shown) = draft::split(branch);
        let prepare = |messages: &[Message]| {
            if self.parent.is_foreign() {
                draft::join_replies(draft::as_text(messages))
            } else {
                draft::native(messages)
            }
        };
        self.write(agent, prepare(&hidden), prepare(&shown))
    }

    /// A session of another agent that holds as much of `branch` as fits in `budget` tokens.
    pub fn convert(&self, branch: &[&Message], agent: Agent, budget: usize) -> Result<Session> {
        let mut messages = draft::as_text(&draft::split(branch).1);
        if tokens::exceed(&messages, budget) {
            // What does not fit is stood in for, so that the goal is never lost.
            let snapshot = Snapshot::of(&self.home.store.read()?, self.parent.id())?;
            let earlier = messages
                .first()
                .filter(|first| first.kind == Kind::Summary)
                .map_or("", |summary| &summary.text);
            let text = format!(
                "This conversation began in {}. Its earlier messages are left out.\n\n{snapshot}\n{earlier}",
                self.parent.agent().product()
            );
            messages.splice(
                ..usize::from(!earlier.is_empty()),
                [Message::new(Kind::Summary, self.parent.started(), text)],
            );
            messages = window::fit(messages, budget);
        }
        if let Some(first) = messages.first().filter(|first| first.kind == Kind::Reply) {
            messages.insert(
                0,
                Message::new(
                    Kind::Prompt,
                    first.time,
                    format!("This work began in {}.", self.parent.agent().product()),
                ),
            );
        }
        self.write(agent, Vec::new(), draft::join_replies(messages))
    }

    fn title(&self) -> Option<String> {
        let header = &self.parent.header;
        let title = header
            .name
            .value
            .as_deref()
            .or(header.title.value.as_deref())?;
        Some(format!("{} (fork)", title.trim_end_matches(" (fork)")))
    }

    /// Where the project is missing, a fork still belongs to it. Resuming will ask for the folder.
    fn folder(&self) -> Result<PathBuf> {
        let found = place::folder(self.home, self.environment, self.parent, self.cwd);
        match self
            .parent
            .header
            .cwd
            .as_ref()
            .filter(|_| self.cwd.is_none() && !self.parent.is_foreign())
        {
            Some(cwd) if found.is_err() => Ok(cwd.into()),
            _ => found,
        }
    }

    fn link(&self, header: &mut Header, cwd: &Path) {
        header.parent = Some(Link {
            id: self.parent.id(),
            relation: Relation::Fork,
        });
        // Someone else's folders say nothing about our disk.
        let own = Some(&self.parent.header).filter(|_| !self.parent.is_foreign());
        if self.parent.header.cwd.as_deref().map(Path::new) == Some(cwd) {
            let Header {
                cwd,
                project,
                remote,
                branch,
                ..
            } = self.parent.header.clone();
            (header.cwd, header.project, header.remote, header.branch) =
                (cwd, project, remote, branch);
        } else {
            header.cwd = own.and_then(|parent| parent.cwd.clone());
            relocate(header, cwd, self.environment);
        }
        header
            .folders
            .extend(own.into_iter().flat_map(|parent| parent.folders.clone()));
        header.title.set(
            self.title().or(header.title.value.clone()),
            Timestamp::now(),
        );
        header.span(Timestamp::now());
    }

    fn recorded(&self, branch: &[&Message]) -> Result<Session> {
        let (mut header, cwd) = (record::header(&Default::default()), self.folder()?);
        header.model.clone_from(&self.parent.header.model);
        self.link(&mut header, &cwd);
        let (id, mut messages) = (header.id, Vec::<Message>::new());
        let originals = branch
            .iter()
            .map(|message| (*message).clone())
            .collect::<Vec<_>>();
        for mut message in if self.parent.is_foreign() {
            draft::as_text(&originals)
        } else {
            originals
        } {
            if self.parent.is_foreign() || message.key == Default::default() {
                message.key = crate::model::MessageKey::random();
            }
            messages.push(Message {
                parent: messages.last().map(|last| last.key),
                inherited: true,
                usage: Tokens::default(),
                ..message
            });
        }
        header
            .head
            .set(messages.last().map(|last| last.key), Timestamp::now());
        self.home.store.write(|writer| {
            writer
                .merge(header, messages)
                .and_then(|()| writer.session(id))
        })
    }

    /// Archives the new transcript first and then restores it, so that it takes the same path as any other.
    fn write(
        &self,
        agent: Agent,
        compacted: Vec<Message>,
        messages: Vec<Message>,
    ) -> Result<Session> {
        let (home, environment, format, folder) = (
            self.home,
            self.environment,
            agents::restorer(agent),
            self.folder()?,
        );
        if messages.is_empty() {
            return Err(Error::invalid(
                "there is no conversation up to that point",
                "start a new session in the agent",
            ));
        }
        let (db, cwd, is_same) = (
            home.store.connection()?,
            folder.to_string_lossy().into_owned(),
            agent == self.parent.agent(),
        );
        let provider = if is_same && format.has_database() {
            StoredFiles::findings(&db, self.parent)?.evidence.provider
        } else {
            String::new()
        };
        let model = self.parent.header.model.clone().filter(|_| is_same);
        let draft = Draft {
            cwd: cwd.clone(),
            title: self.title(),
            model,
            provider,
            compacted,
            messages,
        };
        let (written, root) = (
            format.write(&draft).ok_or_else(|| unwritable(agent))?,
            place::root(home, environment, agent, self.parent)?.path,
        );
        let name = format
            .destination(&root, &written.name, Some(&cwd))
            .unwrap_or(written.name);
        let companion = format
            .companion(&name, &cwd)
            .map(|(name, text)| SourceFile::in_memory(name, false, text));
        let files = [SourceFile::in_memory(name, true, written.text)]
            .into_iter()
            .chain(companion)
            .collect();

        let id = SessionId::derive(agent, &written.native_id);
        let home = &home.lock()?;
        import::import_written(home, environment, Source::new(agent, &root, files))?;
        let fork = home.store.write(|writer| {
            writer.edit(id, |header| self.link(header, &folder))?;
            writer.link_new_sessions(crate::Agent::fork_style)?;
            writer.session(id)
        })?;
        restore::plan(
            home,
            environment,
            &fork,
            Target {
                into: None,
                cwd: Some(&cwd),
                generation: Generation::Current,
            },
        )?
        .carry_out(home)?;
        Ok(fork)
    }
}

pub fn unwritable(agent: Agent) -> Error {
    let problem = format!("a session cannot be written for {}", agent.product());
    Error::invalid(
        problem,
        "choose claude, crabcode, codex, gemini or opencode",
    )
}

/// Moves a session to another folder, and so perhaps to another project.
pub fn relocate(header: &mut Header, cwd: &Path, environment: &Environment) {
    let project = Project::of(cwd, environment.user_home().as_deref());
    let cwd = cwd.to_string_lossy().into_owned();
    header
        .folders
        .extend(header.cwd.replace(cwd.clone()).into_iter().chain([cwd]));
    header.project = Some(project.root.to_string_lossy().into());
    header.remote = project.remote.or(header.remote.take());
}
