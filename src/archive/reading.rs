//! A session's messages and facts.

use std::collections::BTreeMap;

use super::Archive;
use crate::error::Result;
use crate::model::{Kind, Message, MessageRange, Session, SessionId, UserNote};
use crate::ops::context::window;
pub(crate) use crate::ops::shell::commits::Commit;
pub(crate) use crate::ops::shell::pull_requests::PullRequest;
use crate::ops::shell::{commits, pull_requests};
use crate::ops::usage;

/// What there is to know about a session, short of its conversation.
pub(crate) struct Overview {
    pub session: Session,
    /// `None` also where the parent is not in the archive.
    pub parent: Option<Session>,
    /// Its forks and sub-agents.
    pub children: Vec<Session>,
    /// Each changed file with the number of the last message that changed it.
    pub files: BTreeMap<String, u32>,
    /// Its own and its sub-agents', oldest first, each with the session that made it.
    pub commits: Vec<(SessionId, Commit)>,
    pub pull_requests: Vec<(SessionId, PullRequest)>,
    pub summaries: Vec<Message>,
    pub events: Vec<Message>,
    pub notes: Vec<UserNote>,
}

impl Archive {
    pub(crate) fn overview(&self, id: SessionId) -> Result<Overview> {
        let db = self.home.store.read()?;
        let mut commits = Vec::new();
        let mut pull_requests = Vec::new();
        for member in db.family(id)?.iter().map(Session::id) {
            let made = commits::of_session(&db, member)?;
            commits.extend(made.into_iter().map(|commit| (member, commit)));
            let opened = pull_requests::of_session(&db, member)?;
            pull_requests.extend(opened.into_iter().map(|request| (member, request)));
        }
        commits.sort_by_key(|(_, commit)| commit.time);
        pull_requests.sort_by_key(|(_, request)| request.time);
        // This comes last, so that memory holds one outline of a long session at a time.
        let mut outline = db.outline(id)?;
        outline.session.cost = usage::cost_of(&db, &self.home.config.prices, &outline.session)?;
        let parent = match outline.session.header.parent {
            Some(link) => db.find_session(link.id)?,
            None => None,
        };
        let summaries: Vec<_> = outline.of_kind(Kind::Summary).collect();
        Ok(Overview {
            commits,
            pull_requests,
            parent,
            children: db.children(id)?,
            files: db.changed_files(id)?,
            summaries: db.fill(id, &summaries)?,
            events: db.fill(id, &outline.events())?,
            notes: db.notes(db.row_of(id)?)?,
            session: outline.session,
        })
    }

    /// A message with its neighbours on its branch. Injected context is left out, unless it is the
    /// message that was asked for.
    pub(crate) fn messages_around(
        &self,
        id: SessionId,
        number: u32,
        before: usize,
        after: usize,
    ) -> Result<Vec<Message>> {
        let db = self.home.store.read()?;
        db.around(id, number, before, after, |kind| kind != Kind::Context)
    }

    /// The messages of a range. Injected context is left out, unless it tells what the person did.
    pub(crate) fn messages_in(&self, id: SessionId, range: MessageRange) -> Result<Vec<Message>> {
        let db = self.home.store.read()?;
        let outline = db.outline(id)?;
        let mut messages = range.select(&outline)?;
        messages.retain(|message| message.kind != Kind::Context || message.label().is_some());
        db.fill(id, &messages)
    }

    /// A message with the prompts, replies and summaries around it.
    pub(crate) fn dialogue_around(
        &self,
        id: SessionId,
        number: u32,
        before: usize,
        after: usize,
    ) -> Result<Vec<Message>> {
        let db = self.home.store.read()?;
        db.around(id, number, before, after, Kind::is_dialogue)
    }

    /// The prompts on the active branch.
    pub(crate) fn prompts(&self, id: SessionId) -> Result<Vec<Message>> {
        self.home.store.read()?.prompts(id)
    }

    /// Every message of the active branch, oldest first, with nothing replaced by a summary.
    pub(crate) fn active_branch(&self, id: SessionId) -> Result<Vec<Message>> {
        let transcript = self.home.store.read()?.transcript(id)?;
        Ok(transcript.branch().into_iter().cloned().collect())
    }

    /// The number of the first message on the active branch that the agent did not inject.
    pub(crate) fn first_message_number(&self, id: SessionId) -> Result<Option<u32>> {
        let outline = self.home.store.read()?.outline(id)?;
        let branch = outline.branch();
        let first = branch.iter().find(|message| message.kind != Kind::Context);
        Ok(first.map(|message| message.number))
    }

    /// The last message before the prompt that follows this one, or `None` in the last turn.
    pub(crate) fn end_of_turn(&self, id: SessionId, prompt: u32) -> Result<Option<u32>> {
        Ok(self.home.store.read()?.outline(id)?.end_of_turn(prompt))
    }
}

/// The messages with every tool call followed by its result, as a model's API demands.
/// Calls at the end that await their results are left out, unless `keeps_pending`.
pub(crate) fn with_calls_paired(messages: &[Message], keeps_pending: bool) -> Vec<&Message> {
    window::paired(messages, keeps_pending)
}
