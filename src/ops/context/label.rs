//! Names and pins. Each carries its time, so that machines agree on the latest.

use crate::error::{Error, Result};
use crate::model::ellipsis::cut_at_word;
use crate::model::{Session, SessionId, Timestamp};
use crate::store::Store;
use crate::text::{Redactor, one_line};

const MAX_NAME_CHARS: usize = 200;

/// The name as it is stored, or `None` for a blank one.
pub fn checked_name(name: &str) -> Result<Option<String>> {
    let name = one_line(name);
    if name.is_empty() {
        return Ok(None);
    }
    if name.chars().count() > MAX_NAME_CHARS {
        return Err(Error::invalid(
            format!("a name has at most {MAX_NAME_CHARS} characters"),
            "",
        ));
    }
    if name.eq_ignore_ascii_case("last") {
        return Err(Error::invalid(
            "`last` stands for the latest session",
            "choose another name",
        ));
    }
    Ok(Some(name))
}

/// A blank name takes the name away.
pub fn rename(store: &Store, id: SessionId, name: &str) -> Result<Session> {
    let name = checked_name(name)?;
    store.write(|writer| {
        writer.edit(id, |header| header.name.set(name, Timestamp::now()))?;
        writer.session(id)
    })
}

/// The title that a session would have without its name, with secrets masked and fit to be a name.
pub fn title_without_name(mut session: Session) -> String {
    session.header.name.value = None;
    let title = Redactor::masking().session(&session).title();
    cut_at_word(&one_line(&title.unwrap_or_default()), Session::TITLE_CHARS)
}

pub fn pin(store: &Store, id: SessionId, is_pinned: bool) -> Result<Session> {
    store.write(|writer| {
        writer.edit(id, |header| header.pinned.set(is_pinned, Timestamp::now()))?;
        writer.session(id)
    })
}
