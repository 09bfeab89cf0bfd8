//! Keeps a session's id where a redaction would change it.
//!
//! A list of messages has no id but a hash of its first prompt. If that held a secret, the redacted
//! file reads as another session, so the archive notes which one is meant.

use super::redacted::RedactedFiles;
use super::stored::StoredFiles;
use crate::agents::{self, Files, Sink};
use crate::error::Result;
use crate::model::{Agent, Header, Message, SessionId};
use crate::store::{Db, Store, Writer};
use crate::text::Redactions;

/// The key of the note on an id that a reader gives. Its wording is stored format.
fn key_of(id: SessionId) -> String {
    format!("redacted id {}", id.with_foreign(false))
}

/// Gives a header, as its reader made it, the id under which its session is held.
pub(super) fn restore_id(db: &Db, header: &mut Header) -> Result<()> {
    if header.agent == Agent::Sessions
        && let Some(native_id) = db.meta(&key_of(header.id))?
    {
        header.id = SessionId::derive(header.agent, &native_id);
        header.native_id = native_id;
    }
    Ok(())
}

/// Comes before a session's originals are redacted, while they still give the old ids.
pub fn keep_ids_through_redaction(
    store: &Store,
    id: SessionId,
    redactions: &Redactions,
) -> Result<()> {
    let db = store.connection()?;
    let session = db.session(id)?;
    if session.agent() != Agent::Sessions {
        return Ok(());
    }
    let mut writer = store.writer()?;
    for files in StoredFiles::history(&db, &session)? {
        let redacted = RedactedFiles {
            files: &files,
            redactions,
        };
        for (mut old, new) in headers_in(&files).into_iter().zip(headers_in(&redacted)) {
            restore_id(&db, &mut old)?;
            note_id(&mut writer, &new, &old.native_id)?;
        }
    }
    writer.commit()
}

/// For originals that arrived redacted: the first session in them is the one that they belong to.
pub(super) fn keep_owners_id(writer: &mut Writer, owner: &Header, files: &dyn Files) -> Result<()> {
    if owner.agent == Agent::Sessions
        && !writer.redactions()?.is_empty()
        && let Some(first) = headers_in(files).first()
    {
        note_id(writer, first, &owner.native_id)?;
        writer.commit()?;
    }
    Ok(())
}

fn note_id(writer: &mut Writer, read: &Header, held_native_id: &str) -> Result<()> {
    if read.native_id == held_native_id {
        return Ok(());
    }
    writer.set_meta(&key_of(read.id), held_native_id)
}

fn headers_in(files: &dyn Files) -> Vec<Header> {
    let mut headers = Headers(Vec::new());
    if let Ok(reader) = agents::reader(Agent::Sessions) {
        // A file that fails here fails at the same place in every reading, which reports it.
        let _ = reader.read(Agent::Sessions, files, &mut headers);
    }
    headers.0
}

/// A sink that keeps only the headers.
struct Headers(Vec<Header>);

impl Sink for Headers {
    fn open(&mut self, header: &Header) -> Result<()> {
        self.0.push(header.clone());
        Ok(())
    }

    fn message(&mut self, _: SessionId, _: Message) -> Result<()> {
        Ok(())
    }

    fn close(&mut self, _: Header) -> Result<()> {
        Ok(())
    }
}
