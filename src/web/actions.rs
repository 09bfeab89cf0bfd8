//! What a page can change: names, pins, tags and notes, and deleting with its undo.

use serde::{Deserialize, Serialize};

use super::address::Address;
use super::reply::Reply;
use crate::archive::Archive;
use crate::archive::removal::{DeletionPlan, KEPT_DAYS, WhenBusy};
use crate::archive::undo::{Contents, LaterChanges};
use crate::error::{Error, Result};
use crate::model::Session;

#[derive(Clone, Copy, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    Rename,
    Pin,
    Unpin,
    Tag,
    Untag,
    Note,
    Delete,
}

#[derive(Deserialize)]
pub struct Change {
    verb: Verb,
    #[serde(default)]
    text: String,
    /// The message that a note is on.
    at: Option<u32>,
}

#[derive(Deserialize)]
pub struct Undo {
    operation: String,
}

#[derive(Default, Serialize)]
struct Outcome {
    said: String,
    /// The page to show next, if not the same one.
    go: Option<String>,
    /// The operation in the trash that takes it back.
    undo: Option<String>,
}

pub fn change(archive: &Archive, session: Session, change: Change) -> Result<Reply> {
    if archive.is_throwaway() {
        return Err(Error::invalid(
            "with --from nothing is kept, so this would be lost",
            "`sessions import PATH` keeps it",
        ));
    }
    let id = session.id();
    let text = change.text.trim();
    let tags = || {
        let words = text.split(|c: char| c == ',' || c.is_whitespace());
        Vec::from_iter(words.filter(|tag| !tag.is_empty()).map(String::from))
    };
    let said = match change.verb {
        Verb::Rename => archive.rename(id, text).map(|_| "Renamed."),
        Verb::Pin => archive.pin(id).map(|_| "Pinned, so it is never pruned."),
        Verb::Unpin => archive.unpin(id).map(|_| "Unpinned."),
        Verb::Tag => archive.add_tags(id, &tags()).map(|_| "Tagged."),
        Verb::Untag => archive
            .remove_tags(id, &[text.into()])
            .map(|_| "Tag removed."),
        Verb::Note if text.is_empty() => {
            archive.remove_note(id, change.at).map(|_| "Note removed.")
        }
        Verb::Note => archive.set_note(id, change.at, text).map(|_| "Note saved."),
        Verb::Delete => return delete(archive, session),
    };
    Ok(Reply::json(&Outcome {
        said: said?.into(),
        ..Outcome::default()
    }))
}

fn delete(archive: &Archive, session: Session) -> Result<Reply> {
    let removed = archive.delete(&DeletionPlan::to_trash(session), WhenBusy::Wait)?;
    Ok(Reply::json(&Outcome {
        said: format!("Deleted. It stays in the trash for {KEPT_DAYS} days."),
        go: Some("/".into()),
        undo: removed.operation.map(|operation| operation.id().into()),
    }))
}

pub fn undo(archive: &Archive, undo: &Undo) -> Result<Reply> {
    let plan = archive.plan_undo(Some(&undo.operation))?;
    if let Contents::Files(_) = plan.contents {
        return Err(Error::invalid(
            "this would change a project's files, which a page never does",
            "run `sessions undo`",
        ));
    }
    archive.undo(&plan, LaterChanges::Keep)?;
    let session = plan.sessions.first();
    Ok(Reply::json(&Outcome {
        said: "It is back.".into(),
        go: session.map(|id| Address::of_session(*id).to_string()),
        undo: None,
    }))
}
