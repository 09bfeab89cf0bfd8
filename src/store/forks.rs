//! Finds the session that a fork was made from, and which of its messages are copies.
//!
//! Some agents name a fork's parent. For the others it is inferred from the messages they share.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::holders::Holders;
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

/// A session that may be a fork, or the parent of one.
struct Relative {
    order: CreationOrder,
    parent: Option<SessionId>,
    messages: Vec<MessageRow>,
}

impl Relative {
    /// The message by which [`Writer::sessions_sharing`] finds a session's possible parents.
    fn opening(&self) -> Option<(TextId, MessageKey, Timestamp)> {
        let opens = |message: &&MessageRow| {
            matches!(message.kind, Kind::Prompt | Kind::Summary | Kind::Reply)
        };
        let first = self.messages.iter().find(opens)?;
        Some((first.text, first.key, first.time))
    }
}

/// The sessions that a fork may have been made from, oldest first.
#[derive(Default)]
struct Elders {
    sessions: Vec<Relative>,
    /// The index of the oldest session that holds a message with this key and time.
    first_with_message: HashMap<(MessageKey, Timestamp), usize>,
    first_with_text: HashMap<TextId, usize>,
}

/// The session that a fork was made from.
struct Parent {
    id: SessionId,
    /// How many of the fork's first messages it has too.
    copied: usize,
}

impl Elders {
    fn push(&mut self, session: Relative) {
        let index = self.sessions.len();
        for message in &session.messages {
            let identity = (message.key, message.time);
            self.first_with_message.entry(identity).or_insert(index);
            self.first_with_text.entry(message.text).or_insert(index);
        }
        self.sessions.push(session);
    }

    /// The oldest session from which a message may have been copied.
    fn first_holder(&self, message: &MessageRow) -> Option<usize> {
        let exact = self.first_with_message.get(&(message.key, message.time));
        let by_text = match message.kind {
            Kind::Summary => self.first_with_text.get(&message.text),
            _ => None,
        };
        exact.into_iter().chain(by_text).min().copied()
    }

    /// The session from which most was copied, and of several such the oldest.
    fn best_parent(&self, fork: &Relative, style: ForkStyle) -> Option<Parent> {
        let as_parent = |elder: &Relative| {
            if elder.parent == Some(fork.order.id) {
                return None;
            }
            Some(Parent {
                id: elder.order.id,
                copied: count_copied(&fork.messages, &elder.messages, style),
            })
        };
        // No session has more of the fork's start than all have together. The oldest that holds
        // the end of that stretch nearly always has all of it, and then no other need be compared.
        let holders: Vec<_> = fork
            .messages
            .iter()
            .map_while(|message| self.first_holder(message))
            .collect();
        let likeliest = self.sessions.get(holders.last().copied().unwrap_or(0))?;
        match as_parent(likeliest) {
            Some(parent) if parent.copied == holders.len() => Some(parent),
            _ => {
                let parents = self.sessions.iter().filter_map(as_parent);
                parents.min_by_key(|parent| Reverse(parent.copied))
            }
        }
    }
}

impl Writer {
    pub(super) fn link_fork(
        &mut self,
        session: &Session,
        style: ForkStyle,
        holders: &mut Holders,
    ) -> Result<()> {
        match session.header.parent {
            Some(named) => self.link_to_named(session, named.id, style),
            None if style == ForkStyle::NamesParent => Ok(()),
            None => self.link_all_that_open_like(session, style, holders),
        }
    }

    fn link_to_named(&mut self, session: &Session, id: SessionId, style: ForkStyle) -> Result<()> {
        if self.find_session(id)?.is_none() {
            return Ok(());
        }
        let fork = self.relative(session, style)?;
        let mut copied = 0;
        if !has_marked_copies(&fork.messages) {
            let parent_messages = self.counted_messages(self.row_of(id)?)?;
            copied = count_copied(&fork.messages, &parent_messages, style);
        }
        self.link(&fork, &Parent { id, copied })
    }

    /// Sessions that open with the same message have the same possible parents. They are linked
    /// together, so that each is read once and not once for every other.
    fn link_all_that_open_like(
        &mut self,
        session: &Session,
        style: ForkStyle,
        holders: &mut Holders,
    ) -> Result<()> {
        let others = self.sessions_sharing(session, ForkPoints::FirstMessage, holders)?;
        if others.is_empty() {
            return Ok(());
        }
        let own = self.relative(session, style)?;
        let opening = own.opening();
        let mut relatives = vec![own];
        for id in others {
            relatives.push(self.relative(&self.session(id)?, style)?);
        }
        relatives.sort_by(|a, b| a.order.cmp(&b.order));

        let mut elders = Elders::default();
        for relative in relatives {
            if relative.parent.is_none()
                && relative.opening() == opening
                && let Some(parent) = elders.best_parent(&relative, style)
            {
                self.link(&relative, &parent)?;
            }
            elders.push(relative);
        }
        Ok(())
    }

    fn relative(&self, session: &Session, style: ForkStyle) -> Result<Relative> {
        let messages = self.counted_messages(self.row_of(session.id())?)?;
        Ok(Relative {
            order: CreationOrder::of(session, &messages, style),
            parent: session.header.parent.map(|link| link.id),
            messages,
        })
    }

    fn link(&mut self, fork: &Relative, parent: &Parent) -> Result<()> {
        let link = Link {
            id: parent.id,
            relation: Relation::Fork,
        };
        self.edit(fork.order.id, |header| header.parent = Some(link))?;
        if !has_marked_copies(&fork.messages)
            && let Some(last_copy) = fork.messages[..parent.copied].last()
        {
            let row = self.row_of(fork.order.id)?;
            let sql =
                "UPDATE messages SET inherited = 1 WHERE session = ? AND number BETWEEN 1 AND ?";
            self.execute(sql, (row, last_copy.number))?;
            self.mark_for_recount(row)?;
        }
        Ok(())
    }

    /// The other top-level sessions of the same agent that hold one of these messages of `session`.
    pub(super) fn sessions_sharing(
        &self,
        session: &Session,
        points: ForkPoints,
        holders: &mut Holders,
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
            SELECT text, key, time FROM starts";
        let row = self.row_of(session.id())?;
        let with_summaries = points == ForkPoints::FirstMessageOrSummary;
        let starts: Vec<(TextId, MessageKey, Timestamp)> =
            self.all(sql, (row, with_summaries), |row| Ok(row.try_into()?))?;
        let mut ids: Vec<SessionId> = Vec::new();
        for (text, key, time) in starts {
            let holders = holders.of(self, text)?.get(&(session.agent(), key, time));
            ids.extend(holders.into_iter().flatten());
        }
        ids.sort();
        ids.dedup();
        ids.retain(|id| *id != session.id());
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

/// A reader that marked what was inherited knew better than we can guess.
fn has_marked_copies(messages: &[MessageRow]) -> bool {
    messages.iter().any(|message| message.inherited)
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
