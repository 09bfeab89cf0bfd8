//! Where credentials appear in the archive.

use crate::error::Result;
use crate::model::{Filter, Kind, Session};
use crate::store::{Db, Depth, Texts};
use crate::text::{Redactor, clean, find_secrets};

/// How much of a secret's start is shown.
const SHOWN_CHARACTERS: usize = 4;
/// Of a shorter secret, even that much would give too much away.
const SHORTEST_SHOWN: usize = 6 * SHOWN_CHARACTERS;
/// Stands for the number of a message where a secret is in a name or a title.
pub const IN_TITLE: u32 = 0;

/// One secret in one place.
pub struct Finding {
    pub session: Session,
    /// The number of the message, or [`IN_TITLE`].
    pub message: u32,
    pub place: Kind,
    pub kind: &'static str,
    /// Enough to tell one key from another, and too little to use.
    pub masked: String,
    /// The secret itself, which is never shown.
    pub value: String,
}

impl Finding {
    /// The session's title, which may itself hold a secret.
    pub fn masked_title(&self) -> String {
        Redactor::masking().session(&self.session).caption()
    }
}

pub fn find(db: &Db, filter: &Filter) -> Result<Vec<Finding>> {
    find_in_sessions(db, db.sessions(filter, Depth::WithSubagents, None)?)
}

/// The first finding of each value, with how many there are of it.
pub fn distinct(findings: Vec<Finding>) -> Vec<(Finding, usize)> {
    let mut positions = foldhash::HashMap::default();
    let mut distinct = Vec::new();
    for finding in findings {
        let position = *positions
            .entry(finding.value.clone())
            .or_insert(distinct.len());
        if position == distinct.len() {
            distinct.push((finding, 0));
        }
        distinct[position].1 += 1;
    }
    distinct
}

pub fn find_in_sessions(db: &Db, sessions: Vec<Session>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for session in sessions {
        let titles = [&session.header.name.value, &session.header.title.value];
        for title in titles.into_iter().flatten() {
            findings.extend(find_in(&session, IN_TITLE, Kind::Title, title));
        }
        for text in session
            .tags()
            .chain(session.header.annotations.current_notes())
        {
            findings.extend(find_in(&session, IN_TITLE, Kind::Title, text));
        }
        db.each_message(session.id(), Texts::Verified, |message| {
            findings.extend(find_in(
                &session,
                message.number,
                message.kind,
                &message.text,
            ));
            Ok(())
        })?;
    }
    Ok(findings)
}

fn find_in(session: &Session, message: u32, place: Kind, text: &str) -> Vec<Finding> {
    let text = clean(text);
    let mut secrets = find_secrets(&text);
    secrets.dedup_by_key(|secret| (secret.kind, &text[secret.range.clone()]));
    secrets
        .into_iter()
        .map(|secret| Finding {
            session: session.clone(),
            message,
            place,
            kind: secret.kind,
            masked: mask(&text[secret.range.clone()]),
            value: as_typed(&text[secret.range], place),
        })
        .collect()
}

/// A tool call's text is JSON, in which a secret has its escapes.
fn as_typed(written: &str, place: Kind) -> String {
    if place == Kind::ToolCall
        && let Ok(unescaped) = serde_json::from_str(&format!("\"{written}\""))
    {
        return unescaped;
    }
    written.into()
}

fn mask(secret: &str) -> String {
    let mut start = String::new();
    if secret.len() >= SHORTEST_SHOWN {
        start.extend(secret.chars().take(SHOWN_CHARACTERS).filter(|c| *c != '-'));
    }
    format!("{start}******** ({} characters)", secret.chars().count())
}
