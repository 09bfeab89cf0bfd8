//! Adds summaries. The messages that they cover stay in the archive.

use super::summarizer::SummaryWriter;
use super::{events, memory, record, tokens, window};
use crate::error::Result;
use crate::home::Home;
use crate::model::{Compaction, Kind, Message, MessageKey, Session, SessionId, Timestamp};

/// What to compact. Start from `CompactOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompactOptions {
    /// How many of the latest messages to leave as they are: 10 unless set. A tool call stays with its result.
    pub keep: Option<usize>,
    /// The summary itself, in place of the summarizer's.
    pub summary: Option<String>,
}

const KEPT: usize = 10;

/// The most tokens that a summary may take.
pub fn summary_budget(home: &Home) -> usize {
    home.config.threshold() / 4
}

/// Returns the summary, or `None` when there is nothing old enough to cover.
pub fn compact(
    home: &Home,
    summary_writer: &SummaryWriter,
    id: SessionId,
    options: &CompactOptions,
) -> Result<Option<Message>> {
    let (session, view) = window::view(&home.store.read()?, id)?;
    let counted: Vec<_> = (0..view.len())
        .filter(|index| view[*index].kind.is_counted())
        .chain([view.len()])
        .collect();
    let keep = options.keep.unwrap_or(KEPT.min(counted.len() / 2));
    let wanted = counted[(counted.len() - 1).saturating_sub(keep)];
    let cut = window::seams(&view)
        .into_iter()
        .rfind(|seam| *seam <= wanted)
        .unwrap_or(0);
    cover(
        home,
        summary_writer,
        &session,
        &view,
        cut,
        options.summary.as_deref(),
    )
}

/// Summarizes `view[..cut]`.
fn cover(
    home: &Home,
    summary_writer: &SummaryWriter,
    session: &Session,
    view: &[Message],
    cut: usize,
    given: Option<&str>,
) -> Result<Option<Message>> {
    let covered = &view[..cut];
    if !covered.iter().any(|message| {
        message.kind.is_counted() && (message.kind != Kind::Summary || given.is_some())
    }) {
        return Ok(None);
    }
    let (text, author) = match given {
        Some(text) if text.trim().is_empty() => {
            return Err(crate::Error::invalid("the summary is empty", ""));
        }
        Some(text) => (text.into(), "user"),
        None => (
            summary_writer.summary(covered, summary_budget(home))?,
            summary_writer.author.as_str(),
        ),
    };
    let compaction = Compaction {
        from: None,
        until: view.get(cut).map(|kept| kept.key),
        author: Some(author.into()),
    };
    store_summary(
        home,
        session.id(),
        session.header.head.value,
        text,
        compaction,
    )
    .map(Some)
}

/// The summary hangs below `head`, the message that was last when it was begun, so appends meanwhile are not covered.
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

/// Memories, summary and recent messages, within the limit. A recorded session is compacted first if it is due.
pub fn context(
    home: &Home,
    summary_writer: &SummaryWriter,
    id: SessionId,
    limit: usize,
) -> Result<Vec<Message>> {
    let (session, mut view) = window::view(&home.store.read()?, id)?;
    let is_recorded = record::is_recorded(&session);
    let mut preamble = Vec::new();
    if is_recorded {
        let memories = memory::briefing(&home.memories(), memory::Audience::of(&session))?;
        preamble.extend(memories.map(|text| Message::new(Kind::Context, session.started(), text)));
    }
    let threshold = home.config.threshold();
    let preamble_within = |limit: usize| {
        if tokens::exceed(&preamble, limit / 4) {
            window::squeeze(preamble.clone(), limit / 4)
        } else {
            preamble.clone()
        }
    };
    if is_recorded
        && !home.store.is_read_only()
        && tokens::exceed(
            &[preamble_within(threshold), view.clone()].concat(),
            threshold,
        )
    {
        // With the summary and the memories this leaves room, so that the next append does not compact again.
        let cut = window::recent_start(&view, threshold / 3);
        if cover(home, summary_writer, &session, &view, cut, None)?.is_some() {
            view = window::view(&home.store.read()?, id)?.1;
        }
    }
    let mut context = [preamble.clone(), view.clone()].concat();
    if tokens::exceed(&context, limit) {
        context = preamble_within(limit);
        context.extend(window::fit(
            view,
            limit - context.iter().map(tokens::of).sum::<usize>(),
        ));
    }
    Ok(context)
}
