//! Turns a ranked session's best texts into the messages that hold them, with their snippets.

use super::corpus::Corpus;
use super::pattern::Pattern;
use super::results::Hit;
use super::scope::Scope;
use super::words::candidate::{BestText, Candidate};
use crate::agents::tools::{Call, ToolGroup};
use crate::error::Result;
use crate::model::{Header, Kind, Message, UserNote};
use crate::store::{Holder, SessionRow, TextId};
use crate::text::Redactor;

/// Fetches at once what a page shows of the team's sessions.
pub fn prepare(corpus: &Corpus, page: &[Candidate]) -> Result<()> {
    let best = || page.iter().flat_map(|candidate| &candidate.best);
    let texts = Vec::from_iter(best().map(|best| best.text));
    let tops = page.iter().map(|candidate| candidate.top_level);
    corpus.will_read(
        &texts,
        &Vec::from_iter(tops.chain(best().map(|best| best.session))),
    )
}

/// Best first, or in the order of the messages when one session is searched.
pub fn of(
    scope: &Scope,
    candidate: &Candidate,
    pattern: &Pattern,
    redactor: &Redactor,
) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    for best in &candidate.best {
        let mut text = scope.corpus.searchable_text(best.text)?;
        let mut holders = holders_to_show(scope, best)?;
        let mut passage = best.passage;
        // Tags and notes are indexed with the title, but a bookmark should lead to its message.
        if let [holder] = &mut holders[..]
            && holder.kind == Kind::Title
        {
            passage = None;
            if let Some(note) = matching_note(scope.corpus, best.session, &text, pattern)? {
                holder.number = note.message.unwrap_or_default();
                text = format!("Note: {}", note.text);
            } else {
                text = titles_and_tags(&scope.corpus.session_at(best.session)?.header);
            }
        }
        let command = match holders.first() {
            Some(holder) => matching_command(scope.corpus, best.text, holder, pattern)?,
            None => None,
        };
        let command = command.map(|command| redactor.filter(&command).into_owned());
        let (snippet, highlights) = match &command {
            Some(command) => pattern.snippet_of_command(command),
            None => pattern.snippet_of_passage(&redactor.filter(&text), passage),
        };
        let subagent = if best.session == candidate.top_level {
            None
        } else {
            Some(scope.corpus.session_at(best.session)?.id())
        };
        for holder in holders {
            hits.push(Hit {
                message: holder.number,
                kind: holder.kind,
                time: holder.time,
                snippet: snippet.clone(),
                highlights: highlights.clone(),
                subagent,
                command: command.clone(),
            });
        }
    }
    if scope.is_one_session() {
        hits.sort_by_key(|hit| (hit.subagent, hit.message));
    }
    Ok(hits)
}

fn titles_and_tags(header: &Header) -> String {
    let tags = Vec::from_iter(header.annotations.current_tags()).join(", ");
    let tags = (!tags.is_empty()).then(|| format!("Tags: {tags}"));
    let parts = [&header.name.value, &header.title.value, &tags];
    Vec::from_iter(parts.into_iter().flatten().map(String::as_str)).join("\n")
}

/// The note with the most matches, unless the title and the tags in `labels` have more.
fn matching_note(
    corpus: &Corpus,
    session: SessionRow,
    labels: &str,
    pattern: &Pattern,
) -> Result<Option<UserNote>> {
    let matches = |text: &str| {
        pattern
            .marks(text)
            .iter()
            .filter(|mark| !mark.is_stop_word)
            .count()
    };
    let notes = corpus.notes(session)?;
    let in_notes: usize = notes.iter().map(|note| matches(&note.text)).sum();
    let best = notes.into_iter().max_by_key(|note| matches(&note.text));
    Ok(best.filter(|note| matches(&note.text) >= matches(labels).saturating_sub(in_notes).max(1)))
}

/// The shell command of a call, if that is what matched, and not the description beside it.
fn matching_command(
    corpus: &Corpus,
    text: TextId,
    holder: &Holder,
    pattern: &Pattern,
) -> Result<Option<String>> {
    let Some(tool) = holder
        .tool
        .as_deref()
        .filter(|_| holder.kind == Kind::ToolCall)
    else {
        return Ok(None);
    };
    if ToolGroup::of_tool(tool) != Some(ToolGroup::Shell) {
        return Ok(None);
    }
    let call = Message::call(holder.time, tool, "", corpus.text(text)?);
    let command = Call::of(&call)
        .command()
        .map(|command| command.trim().to_owned());
    Ok(command.filter(|command| !pattern.marks(command).iter().all(|mark| mark.is_stop_word)))
}

/// The first message that holds the text, or all of them when one session is searched.
fn holders_to_show(scope: &Scope, best: &BestText) -> Result<Vec<Holder>> {
    let mut holders = scope.corpus.holders_in(best.text, best.session)?;
    holders.retain(|holder| scope.admits(holder));
    // A title that repeats a prompt says nothing more, and opens no message.
    if holders.iter().any(|holder| holder.kind != Kind::Title) {
        holders.retain(|holder| holder.kind != Kind::Title);
    }
    if !scope.is_one_session() {
        holders.sort_by_key(|holder| !scope.is_in_period(holder.time));
        holders.truncate(1);
    }
    Ok(holders)
}
