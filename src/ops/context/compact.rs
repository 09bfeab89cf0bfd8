//! Adds summaries, and builds a model's context from them. The messages that a summary covers stay
//! in the archive.

use super::memory::{self, Audience};
use super::summarizer::SummaryWriter;
use super::{events, record, tokens, window};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{Compaction, Kind, Message, MessageKey, Session, SessionId, Timestamp};

/// What to compact. Start from `CompactOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompactOptions {
    /// How many of the latest messages to leave as they are: 10 unless set. A tool call stays with
    /// its result.
    pub keep: Option<usize>,
    /// The summary itself, in place of the summarizer's.
    pub summary: Option<String>,
}

const DEFAULT_KEEP: usize = 10;

// After an automatic compaction the summary and the memories take at most a quarter of the
// threshold each, and the recent messages a third. That leaves room, so that the next append does
// not compact again.
const SUMMARY_DIVISOR: usize = 4;
const MEMORIES_DIVISOR: usize = 4;
const RECENT_DIVISOR: usize = 3;

/// The most tokens that a summary may take.
pub fn summary_budget(home: &Home) -> usize {
    home.config.threshold() / SUMMARY_DIVISOR
}

/// Returns the summary, or `None` when there is nothing old enough to cover.
pub fn compact(
    home: &Home,
    summary_writer: &SummaryWriter,
    id: SessionId,
    options: &CompactOptions,
) -> Result<Option<Message>> {
    let (session, view) = window::view(&home.store.read()?, id)?;
    let cut = cut_keeping(&view, options.keep);
    let given = options.summary.as_deref();
    summarize_before(home, summary_writer, &session, &view, cut, given)
}

/// The latest cut that leaves `keep` messages. By default a short session keeps about half.
fn cut_keeping(view: &[Message], keep: Option<usize>) -> usize {
    let counted: Vec<usize> = (0..view.len())
        .filter(|index| view[*index].kind.is_counted())
        .collect();
    let keep = keep.unwrap_or(DEFAULT_KEEP.min(counted.len().div_ceil(2)));
    let first_kept = counted.get(counted.len().saturating_sub(keep));
    let wanted = first_kept.copied().unwrap_or(view.len());
    window::seams(view)
        .into_iter()
        .rfind(|seam| *seam <= wanted)
        .unwrap_or(0)
}

/// Stores a summary of `view[..cut]`: the given text, else the summarizer's.
fn summarize_before(
    home: &Home,
    summary_writer: &SummaryWriter,
    session: &Session,
    view: &[Message],
    cut: usize,
    given: Option<&str>,
) -> Result<Option<Message>> {
    let covered = &view[..cut];
    // The user may replace a lone summary, but summarizing it again would gain nothing.
    let is_worth_covering = |message: &Message| {
        message.kind.is_counted() && (message.kind != Kind::Summary || given.is_some())
    };
    if !covered.iter().any(is_worth_covering) {
        return Ok(None);
    }
    let text = match given {
        Some(text) if text.trim().is_empty() => {
            return Err(Error::invalid("the summary is empty", ""));
        }
        Some(text) => text.to_owned(),
        None => summary_writer.summary(covered, summary_budget(home))?,
    };
    let author = match given {
        Some(_) => "user",
        None => &summary_writer.author,
    };
    let compaction = Compaction {
        from: None,
        until: view.get(cut).map(|first_kept| first_kept.key),
        author: Some(author.into()),
    };
    let head = session.header.head.value;
    store_summary(home, session.id(), head, text, compaction).map(Some)
}

/// The summary hangs below `head`, the message that was last when it was begun, so that it does
/// not cover what was appended meanwhile.
pub fn store_summary(
    home: &Home,
    id: SessionId,
    head: Option<MessageKey>,
    text: String,
    compaction: Compaction,
) -> Result<Message> {
    let summary = Message {
        parent: head,
        compaction: Some(compaction),
        ..Message::new(Kind::Summary, Timestamp::now(), text)
    };
    home.store.write(|writer| {
        let summary = record::add_aside(writer, id, summary)?;
        events::store_snapshot(writer, id)?;
        Ok(summary)
    })
}

/// Memories, summary and recent messages, within `limit` tokens. A recorded session is compacted
/// first if that is due.
pub fn context(
    home: &Home,
    summary_writer: &SummaryWriter,
    id: SessionId,
    limit: usize,
) -> Result<Vec<Message>> {
    let (session, mut view) = window::view(&home.store.read()?, id)?;
    if !record::is_recorded(&session) {
        return Ok(window::fit(view, limit));
    }
    let memories = memories_for(home, &session)?;
    let threshold = home.config.threshold();
    if !home.store.is_read_only() && is_due(&memories, &view, threshold) {
        let cut = window::recent_start(&view, threshold / RECENT_DIVISOR);
        if summarize_before(home, summary_writer, &session, &view, cut, None)?.is_some() {
            view = window::view(&home.store.read()?, id)?.1;
        }
    }

    let whole = [memories.as_slice(), &view].concat();
    if !tokens::exceed(&whole, limit) {
        return Ok(whole);
    }
    let mut context = memories_within_share(&memories, limit);
    let left = limit.saturating_sub(tokens::total(&context));
    context.extend(window::fit(view, left));
    Ok(context)
}

/// One message that holds all the session's memories, or none.
fn memories_for(home: &Home, session: &Session) -> Result<Vec<Message>> {
    match memory::briefing(&home.memories(), Audience::of(session))? {
        Some(text) => Ok(vec![Message::new(Kind::Context, session.started(), text)]),
        None => Ok(Vec::new()),
    }
}

fn memories_within_share(memories: &[Message], limit: usize) -> Vec<Message> {
    let share = limit / MEMORIES_DIVISOR;
    if tokens::exceed(memories, share) {
        window::squeeze(memories.to_vec(), share)
    } else {
        memories.to_vec()
    }
}

fn is_due(memories: &[Message], view: &[Message], threshold: usize) -> bool {
    let mut context = memories_within_share(memories, threshold);
    context.extend_from_slice(view);
    tokens::exceed(&context, threshold)
}
