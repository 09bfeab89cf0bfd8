//! Finds the session that a fork was made from, and which of its messages are copies.
//!
//! Some agents name a fork's parent. For the others it is inferred from the messages they share.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::{SessionRow, TextId, Writer};
use crate::error::Result;
use crate::model::{ForkStyle, Kind, Link, MessageKey, Relation, Session, SessionId, Timestamp};

/// The messages of a session with which another one may begin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ForkPoints {
    FirstMessage,
    /// A fork that is made after a compaction begins with the summary.
    FirstMessageOrSummary,
}

/// What is needed of a message to tell whether another is a copy of it.
#[derive(Clone, Copy)]
struct MessageRow {
    number: u32,
    key: MessageKey,
    time: Timestamp,
    text: TextId,
    kind: Kind,
    inherited: bool,
}

/// Orders sessions that begin alike, so that a parent comes before its forks. The fields are
/// compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CreationOrder {
    /// Where an agent's ids count down, they say which session was made first.
    descending_id: Option<Reverse<String>>,
    /// Otherwise the parent is the one that went on first, or not at all.
    message_times: Vec<Timestamp>,
    id: SessionId,
}

impl CreationOrder {
    fn of(session: &Session, messages: &[MessageRow], style: ForkStyle) -> Self {
        let descending_id = match style {
            ForkStyle::KeepsKeysWithDescendingIds => Some(Reverse(session.native_id().to_owned())),
            _ => None,
        };
        Self {
            descending_id,
            message_times: messages.iter().map(|message| message.time).collect(),
            id: session.id(),
        }
    }
}

/// A session that a fork may have been made from.
struct Candidate {
    /// How many of the fork's first messages it has too.
    copied: usize,
    order: CreationOrder,
}

impl Writer {
    pub(super) fn link_fork(&mut self, session: &Session, style: ForkStyle) -> Result<()> {
        let candidates = self.possible_parents(session, style)?;
        if candidates.is_empty() {
            return Ok(());
        }
        let row = self.row_of(session.id())?;
        let messages = self.counted_messages(row)?;
        let Some(parent) = self.best_parent(session, &messages, &candidates, style)? else {
            return Ok(());
        };
        let link = Link {
            id: parent.order.id,
            relation: Relation::Fork,
        };
        self.edit(session.id(), |header| header.parent = Some(link))?;

        // A reader that marked what was inherited knew better than we can guess.
        let is_marked = messages.iter().any(|message| message.inherited);
        if !is_marked && let Some(last_copy) = messages[..parent.copied].last() {
            let sql =
                "UPDATE messages SET inherited = 1 WHERE session = ? AND number BETWEEN 1 AND ?";
            self.execute(sql, (row, last_copy.number))?;
            self.mark_for_recount(row)?;
        }
        Ok(())
    }

    fn possible_parents(&self, session: &Session, style: ForkStyle) -> Result<Vec<SessionId>> {
        match session.header.parent {
            Some(named) => {
                let parent = self.find_session(named.id)?;
                Ok(parent.iter().map(Session::id).collect())
            }
            None if style == ForkStyle::NamesParent => Ok(Vec::new()),
            None => self.sessions_sharing(session, ForkPoints::FirstMessage),
        }
    }

    /// The candidate from which most was copied, and of several such the oldest.
    fn best_parent(
        &self,
        fork: &Session,
        fork_messages: &[MessageRow],
        candidates: &[SessionId],
        style: ForkStyle,
    ) -> Result<Option<Candidate>> {
        let is_named = fork.header.parent.is_some();
        let fork_order = CreationOrder::of(fork, fork_messages, style);
        let mut eligible = Vec::new();
        for &id in candidates {
            let other = self.session(id)?;
            let messages = self.counted_messages(self.row_of(id)?)?;
            let order = CreationOrder::of(&other, &messages, style);
            let is_child_of_fork = other.header.parent.is_some_and(|link| link.id == fork.id());
            if is_named || (order < fork_order && !is_child_of_fork) {
                let copied = count_copied(fork_messages, &messages, style);
                eligible.push(Candidate { copied, order });
            }
        }
        let most_copied_then_oldest = |a: &Candidate, b: &Candidate| {
            b.copied.cmp(&a.copied).then_with(|| a.order.cmp(&b.order))
        };
        Ok(eligible.into_iter().min_by(most_copied_then_oldest))
    }

    /// The other top-level sessions of the same agent that hold one of these messages of `session`.
    pub(super) fn sessions_sharing(
        &self,
        session: &Session,
        points: ForkPoints,
    ) -> Result<Vec<SessionId>> {
        let sql = "
            WITH first AS (
                SELECT * FROM messages
                WHERE session = ?1 AND number > 0 AND kind IN ('prompt', 'summary', 'reply')
                ORDER BY number LIMIT 1),
            starts AS (
                SELECT text, key, time FROM first
                UNION ALL
                SELECT m.text, m.key, m.time FROM compactions c
                CROSS JOIN messages m ON m.session = c.session AND m.key = c.summary
                WHERE c.session = ?1 AND ?2)
            SELECT DISTINCT s.id FROM starts
            CROSS JOIN messages m INDEXED BY messages_by_text
                ON m.text = starts.text AND m.key = starts.key AND m.time = starts.time
            CROSS JOIN sessions s ON s.row = m.session
            WHERE s.row <> ?1 AND s.agent = ?3 AND s.relation IS NOT 'subagent'";
        let row = self.row_of(session.id())?;
        let with_summaries = points == ForkPoints::FirstMessageOrSummary;
        let mut ids: Vec<SessionId> = self.values(sql, (row, with_summaries, session.agent()))?;
        // The user's own sessions and foreign ones are never linked to each other.
        ids.retain(|id| id.is_foreign() == session.is_foreign());
        Ok(ids)
    }

    fn counted_messages(&self, session: SessionRow) -> Result<Vec<MessageRow>> {
        let sql = "SELECT number, key, time, text, kind, inherited FROM messages
                   WHERE session = ? AND number > 0";
        let mut messages = self.all(sql, [session], |row| {
            Ok(MessageRow {
                number: row.get(0)?,
                key: row.get(1)?,
                time: row.get(2)?,
                text: row.get(3)?,
                kind: row.get(4)?,
                inherited: row.get(5)?,
            })
        })?;
        messages.retain(|message| message.kind.is_counted());
        Ok(messages)
    }
}

/// How many of a fork's first messages are copies of its parent's. Some agents keep keys and times
/// in a copy, and others only the text.
fn count_copied(fork: &[MessageRow], parent: &[MessageRow], style: ForkStyle) -> usize {
    let mut keys_and_times = HashSet::default();
    // Each occurrence of a text in the parent accounts for one copy.
    let mut unmatched_texts: HashMap<TextId, u32> = HashMap::default();
    for message in parent {
        keys_and_times.insert((message.key, message.time));
        *unmatched_texts.entry(message.text).or_default() += 1;
    }
    let is_exact_copy =
        |message: &MessageRow| keys_and_times.contains(&(message.key, message.time));
    let keeps_keys = style != ForkStyle::NamesParent && fork.iter().any(is_exact_copy);

    for (index, message) in fork.iter().enumerate() {
        if is_exact_copy(message) {
            continue;
        }
        let may_match_by_text = !keeps_keys || message.kind == Kind::Summary;
        match unmatched_texts.get_mut(&message.text) {
            Some(count) if may_match_by_text && *count > 0 => *count -= 1,
            _ => return index,
        }
    }
    fork.len()
}
