//! A note on a session, or on one of its messages.

use serde::Serialize;

use crate::model::{Session, SessionId, Timestamp, UserNote};

#[derive(Serialize)]
pub struct NoteJson {
    id: SessionId,
    title: Option<String>,
    message: Option<u32>,
    text: String,
    time: Timestamp,
}

impl NoteJson {
    pub fn of(session: &Session, note: &UserNote) -> Self {
        Self {
            id: session.id(),
            title: session.title(),
            message: note.message,
            text: note.text.clone(),
            time: note.time,
        }
    }
}
