//! Removes secrets from the home, and keeps the sessions that held them.
//!
//! The redactions are committed first, and from then on apply to all that comes in. They count as
//! unapplied until what was held has been rewritten, so any later command finishes that after a
//! kill. Redactions that arrive by sync or with a backup take the same path.

pub mod bundles;
mod home_files;
mod secret;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

pub use home_files::redact_memories;
pub use secret::SecretValue;

use crate::error::{At, Error, Result};
use crate::home::{Home, LockedHome};
use crate::model::{Session, SessionId};
use crate::ops::import;
use crate::ops::retention::{erase, scrub};
use crate::store::{Db, Exposure};
use crate::text::Redactions;

/// What a redaction would change. It does not hold the secrets.
pub struct Plan {
    redactions: Redactions,
    /// With their titles redacted, so that they can be shown.
    pub sessions: Vec<Session>,
    /// The memories and the files of the trash that hold a secret.
    pub files: Vec<PathBuf>,
}

pub fn plan(home: &Home, secrets: &[SecretValue]) -> Result<Plan> {
    let db = home.store.read()?;
    let values = secrets.iter().map(SecretValue::as_str);
    let redactions = db.redactions()?.for_secrets(values);
    if let Some(id) = db.session_named_by(&redactions)? {
        return Err(Error::conflict(
            format!("a value is part of the id or of a file's name of session {id}"),
            "those cannot change; `sessions delete --permanent` erases the session",
        ));
    }
    let exposure = db.exposure(&redactions)?;
    refuse_to_break_json(&db, &exposure, &redactions)?;
    let mut sessions = Vec::new();
    for id in exposure.sessions {
        sessions.push(fit_to_show(&db.session(id)?, &redactions));
    }
    Ok(Plan {
        sessions,
        files: home_files::holding(home, &redactions)?,
        redactions,
    })
}

/// A marker can stand only inside a string. In place of a number, or across a quotation mark, it
/// would leave a transcript that no agent can read.
fn refuse_to_break_json(db: &Db, exposure: &Exposure, redactions: &Redactions) -> Result<()> {
    let is_json = |line: &[u8]| serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok();
    for (id, original) in &exposure.originals {
        if !original.is_transcript {
            continue;
        }
        for line in BufReader::new(db.open_original(original)).split(b'\n') {
            let line = line.at(&original.path)?;
            let mut redacted = line.clone();
            if redactions.redact(&mut redacted) && !is_json(&redacted) && is_json(&line) {
                return Err(Error::conflict(
                    format!("a value is part of the structure of session {id}'s transcript"),
                    "give the secret alone; `sessions delete --permanent` erases the session",
                ));
            }
        }
    }
    Ok(())
}

fn fit_to_show(session: &Session, redactions: &Redactions) -> Session {
    let mut shown = session.clone();
    redactions.redact_header(&mut shown.header);
    if let Some(opening) = &mut shown.opening {
        redactions.redact_text(opening);
    }
    shown
}

/// Returns the copies that it could not reach, in words.
pub fn apply(home: &LockedHome, plan: &Plan) -> Result<Vec<String>> {
    let mut writer = home.store.writer()?;
    writer.make_durable()?;
    writer.add_redactions(&plan.redactions)?;
    // Also for secrets that were redacted before: a memory may have been edited by hand since.
    writer.mark_redactions_unapplied()?;
    writer.commit()?;
    finish(home)
}

/// Applies the redactions that are still unapplied, if there are any. Returns the copies that it
/// could not reach, in words.
pub fn finish(home: &LockedHome) -> Result<Vec<String>> {
    let db = home.store.connection()?;
    if !db.has_unapplied_redactions()? {
        return Ok(Vec::new());
    }
    // What was erased must have left the trash before its files are written anew.
    let mut survivors = scrub::clear_files(home)?;
    let redactions = db.redactions()?;
    let exposure = db.exposure(&redactions)?;
    survivors.extend(agents_copies(&db, &exposure)?);
    if exposure.damaged > 0 {
        survivors.push(format!(
            "{} damaged texts or originals, which `sessions check --repair` deals with",
            exposure.damaged
        ));
    }

    let owners: BTreeSet<SessionId> = exposure.originals.iter().map(|(id, _)| *id).collect();
    for id in owners {
        import::keep_ids_through_redaction(&home.store, id, &redactions)?;
    }
    home.store.redact_held(&exposure)?;
    survivors.extend(home_files::redact_trash(home, &redactions)?);
    redact_memories(home, &redactions)?;

    home.store.write(|writer| {
        writer.mark_redactions_applied()?;
        writer.owe_scrub(&[])
    })?;
    survivors.extend(scrub::finish(home)?);
    Ok(survivors)
}

/// The agents' own files from which a secret was read, in words.
fn agents_copies(db: &Db, exposure: &Exposure) -> Result<BTreeSet<String>> {
    let mut copies = BTreeSet::new();
    for (id, original) in &exposure.originals {
        let session = db.session(*id)?;
        if let Some(path) = erase::agent_file(&session, original) {
            let product = session.agent().product();
            copies.insert(format!("{product}'s own file: {}", path.display()));
        }
    }
    Ok(copies)
}
