//! Tags, notes and bookmarks. They change a session's header, and so are no activity.

use foldhash::HashSet;

use super::Archive;
use crate::error::{Error, Result};
use crate::model::{Annotations, Filter, Session, SessionId, Timestamp, UserNote};
use crate::store::Depth;
use crate::text::{clean, is_unsafe};

const MAX_TAG_CHARS: usize = 60;
const MAX_NOTE_CHARS: usize = 10_000;

/// A session's notes, of which there is at least one.
pub(crate) struct NotedSession {
    pub session: Session,
    pub notes: Vec<UserNote>,
}

impl Archive {
    /// Returns the session as it is now.
    pub(crate) fn add_tags(&self, id: SessionId, tags: &[String]) -> Result<Session> {
        tags.iter().try_for_each(|tag| check_tag(tag))?;
        self.annotate(id, |annotations| {
            for tag in tags {
                annotations.add_tag(tag, Timestamp::now());
            }
            Ok(())
        })?;
        self.session_by_id(id)
    }

    /// Removes none unless the session has them all. Returns the session as it is now.
    pub(crate) fn remove_tags(&self, id: SessionId, tags: &[String]) -> Result<Session> {
        self.annotate(id, |annotations| {
            if let Some(missing) = tags.iter().find(|tag| !annotations.has_tag(tag)) {
                let id = id.short();
                return Err(Error::not_found(
                    format!("{id} has no tag \"{missing}\""),
                    format!("`sessions tag {id}` lists its tags"),
                ));
            }
            for tag in tags {
                annotations.remove_tag(tag, Timestamp::now());
            }
            Ok(())
        })?;
        self.session_by_id(id)
    }

    /// Sets the note on a session, or on one of its messages. Returns the text that it replaced.
    pub(crate) fn set_note(
        &self,
        id: SessionId,
        message: Option<u32>,
        text: &str,
    ) -> Result<Option<String>> {
        self.change_note(id, message, Some(checked_note(text)?))
    }

    /// Returns the note's text.
    pub(crate) fn remove_note(&self, id: SessionId, message: Option<u32>) -> Result<String> {
        self.change_note(id, message, None)?.ok_or_else(|| {
            let hint = format!("`sessions notes {}` lists its notes", id.short());
            Error::not_found("there is no note there", hint)
        })
    }

    /// The notes of one session and its sub-agents, or of all, as far as the filter allows. The
    /// session with the latest note comes first.
    pub(crate) fn notes(
        &self,
        only: Option<SessionId>,
        filter: &Filter,
    ) -> Result<Vec<NotedSession>> {
        let db = self.home.store.read()?;
        let mut rows = db.sessions_with_notes()?;
        if *filter != Filter::default() {
            let allowed = HashSet::from_iter(db.session_rows(filter, Depth::WithSubagents)?);
            rows.retain(|row| allowed.contains(row));
        }
        let mut noted = Vec::new();
        for row in rows {
            let session = db.session_at(row)?;
            if only.is_none() || only == Some(session.id()) || only == session.owner {
                let notes = db.notes(row)?;
                noted.push(NotedSession { session, notes });
            }
        }
        Ok(noted)
    }

    /// The notes of one session alone.
    pub(crate) fn notes_of(&self, id: SessionId) -> Result<Vec<UserNote>> {
        let db = self.home.store.read()?;
        db.notes(db.row_of(id)?)
    }

    fn change_note(
        &self,
        id: SessionId,
        message: Option<u32>,
        text: Option<String>,
    ) -> Result<Option<String>> {
        let key = match message {
            Some(number) => self.home.store.read()?.outline(id)?.numbered(number)?.key,
            None => Annotations::WHOLE_SESSION,
        };
        self.annotate(id, |annotations| {
            Ok(annotations.set_note(key, text, Timestamp::now()))
        })
    }

    fn annotate<T>(
        &self,
        id: SessionId,
        change: impl FnOnce(&mut Annotations) -> Result<T>,
    ) -> Result<T> {
        self.home.store.write(|writer| {
            let mut annotations = writer.session(id)?.header.annotations;
            let outcome = change(&mut annotations)?;
            writer.edit(id, |header| header.annotations = annotations)?;
            Ok(outcome)
        })
    }
}

fn check_tag(tag: &str) -> Result<()> {
    let is_one_word = !tag.contains(|c: char| c.is_whitespace() || is_unsafe(c));
    if is_one_word && (1..=MAX_TAG_CHARS).contains(&tag.chars().count()) {
        return Ok(());
    }
    Err(Error::invalid(
        format!("a tag is one word of at most {MAX_TAG_CHARS} characters"),
        "`sessions note` keeps a longer text",
    ))
}

/// The note as it is stored.
fn checked_note(text: &str) -> Result<String> {
    let text = clean(text).trim().to_owned();
    if text.is_empty() {
        return Err(Error::invalid(
            "the note is empty",
            "--remove takes a note away",
        ));
    }
    if text.chars().count() > MAX_NOTE_CHARS {
        return Err(Error::invalid(
            format!("a note has at most {MAX_NOTE_CHARS} characters"),
            "`sessions memory add` keeps a longer text",
        ));
    }
    Ok(text)
}
