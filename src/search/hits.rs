//! Turns a ranked session's best texts into the messages that hold them, with their snippets.

use super::pattern::Pattern;
use super::results::Hit;
use super::scope::Scope;
use super::words::candidate::{BestText, Candidate};
use crate::error::Result;
use crate::model::Kind;
use crate::store::Holder;
use crate::text::Redactor;

/// Best first, or in the order of the messages when one session is searched.
pub fn of(
    scope: &Scope,
    candidate: &Candidate,
    pattern: &Pattern,
    redactor: &Redactor,
) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    for best in &candidate.best {
        let text = scope.db.searchable_text(best.text)?;
        let (snippet, highlights) = pattern.snippet(&redactor.filter(&text));
        let subagent = if best.session == candidate.top_level {
            None
        } else {
            Some(scope.db.session_at(best.session)?.id())
        };
        for holder in holders_to_show(scope, best)? {
            hits.push(Hit {
                message: holder.number,
                kind: holder.kind,
                time: holder.time,
                snippet: snippet.clone(),
                highlights: highlights.clone(),
                subagent,
            });
        }
    }
    if scope.is_one_session() {
        hits.sort_by_key(|hit| (hit.subagent, hit.message));
    }
    Ok(hits)
}

/// The first message that holds the text, or all of them when one session is searched.
fn holders_to_show(scope: &Scope, best: &BestText) -> Result<Vec<Holder>> {
    let mut holders = scope.db.holders_in(best.text, best.session)?;
    holders.retain(|holder| scope.admits(holder));
    // A title that repeats a prompt says nothing more, and opens no message.
    if holders.iter().any(|holder| holder.kind != Kind::Title) {
        holders.retain(|holder| holder.kind != Kind::Title);
    }
    if !scope.is_one_session() {
        holders.truncate(1);
    }
    Ok(holders)
}
