//! Gives keys to messages that have no ids, by aligning the agent's present list with what we hold.
//!
//! The agent's list is what a model sees: the head, a summary, then the tail. Ours has everything, in the order in
//! which it happened. A new message's key comes from its parent's and its own content, so every machine and every
//! later read arrives at the same one.

use crate::model::{Compaction, Kind, Message, MessageKey, Transcript};

/// A session's messages as they stand after each list that has been aligned.
pub struct History {
    messages: Vec<Message>,
    head: Option<MessageKey>,
}

impl History {
    pub fn new(held: Option<Transcript>) -> Self {
        let head = held
            .as_ref()
            .and_then(|held| held.session.header.head.value);
        Self {
            messages: held.map_or_else(Vec::new, |held| held.messages),
            head,
        }
    }

    pub fn head(&self) -> Option<MessageKey> {
        self.head
    }

    /// What the agent should have in its list, if that list ends with the same summaries as `list` does.
    fn view_for(&self, list: &[Message]) -> Vec<Message> {
        let branch = Transcript::path(&self.messages, self.head);
        let is_listed = |held: &&Message| {
            held.kind == Kind::Summary && list.iter().any(|m| m.signature() == held.signature())
        };
        let has_new_summary = list.iter().any(|m| {
            m.kind == Kind::Summary && branch.iter().all(|held| held.signature() != m.signature())
        });
        let after = branch
            .iter()
            .rposition(is_listed)
            .map_or(0, |position| position + 1);
        let later = branch[after..]
            .iter()
            .position(|held| held.kind == Kind::Summary)
            .filter(|_| !has_new_summary);
        Transcript::compacted(&branch[..later.map_or(branch.len(), |later| after + later)])
            .into_iter()
            .cloned()
            .collect()
    }

    /// Returns the list with keys and parents set, in our order.
    pub fn align(&mut self, list: Vec<Message>) -> Vec<Message> {
        let view = self.view_for(&list);
        let (mut aligned, mut rest, mut seen) = (Vec::new(), list.into_iter().peekable(), 0);
        let adopt = |message: Message, held: &Message| Message {
            key: held.key,
            parent: held.parent,
            compaction: held.compaction.clone(),
            ..message
        };
        // The common start. Injected rows come and go, and do not end it.
        while let (Some(message), Some(held)) = (rest.peek(), view.get(seen)) {
            if message.signature() == held.signature() {
                aligned.extend(rest.next().map(|message| adopt(message, held)));
                seen += 1;
            } else if held.kind == Kind::Context {
                seen += 1;
            } else if message.kind == Kind::Context
                && rest
                    .clone()
                    .find(|m| m.kind != Kind::Context)
                    .is_some_and(|m| m.signature() == held.signature())
            {
                rest.next();
            } else {
                break;
            }
        }
        let mut rest: Vec<Message> = rest.collect();
        let (unseen, summary) = (
            &view[seen..],
            rest.iter()
                .position(|message| message.kind == Kind::Summary),
        );
        // Where our branch stands after the matched messages: a summary may have come later than the tail it kept.
        let position = |key| self.messages.iter().position(|held| held.key == key);
        let mut tip = aligned
            .iter()
            .map(|message| message.key)
            .max_by_key(|key| position(*key));
        if !unseen.is_empty() && (summary.is_some() || aligned.is_empty()) {
            let start = summary.map_or(0, |position| position + 1);
            let (matched, kept) = overlap(unseen, &rest[start..]);
            let tail: Vec<_> = rest
                .drain(start..start + matched)
                .filter(|message| message.kind != Kind::Context)
                .collect();
            aligned.extend(
                tail.into_iter()
                    .zip(&kept)
                    .map(|(message, held)| adopt(message, held)),
            );
            if let Some(summary) = summary {
                let from = unseen.first().map(|held| held.key).filter(|_| summary == 0);
                rest[summary].compaction = Some(Compaction {
                    from,
                    until: kept.first().map(|held| held.key),
                    author: None,
                });
            }
            tip = view
                .iter()
                .map(|held| held.key)
                .max_by_key(|key| position(*key));
        }
        for mut message in rest {
            (message.parent, message.key) = (
                tip,
                tip.unwrap_or_default()
                    .join(message.signature().0.to_le_bytes()),
            );
            // A summary of messages that we never saw covers nothing that we hold.
            if let Some(compaction) = message
                .compaction
                .as_mut()
                .filter(|compaction| compaction.from.is_none())
            {
                *compaction = Compaction {
                    from: Some(message.key),
                    until: None,
                    author: None,
                };
            }
            tip = Some(message.key);
            if self.messages.iter().all(|held| held.key != message.key) {
                self.messages.push(message.clone());
            }
            aligned.push(message);
        }
        self.head = tip.or(self.head);
        aligned
    }
}

/// Finds the end of `held` at the start of `list`. Returns how much of `list` that is, and the held messages.
fn overlap<'a>(held: &'a [Message], list: &[Message]) -> (usize, Vec<&'a Message>) {
    let held: Vec<_> = held
        .iter()
        .filter(|message| !matches!(message.kind, Kind::Context | Kind::Summary))
        .collect();
    let spoken: Vec<_> = list
        .iter()
        .enumerate()
        .filter(|(_, message)| message.kind != Kind::Context)
        .collect();
    let pairs = |length: usize| held[held.len() - length..].iter().zip(&spoken);
    let lengths = (1..=held.len().min(spoken.len())).rev();
    let mut candidates = lengths.filter(|length| {
        pairs(*length).all(|(held, (_, new))| held.signature() == new.signature())
    });
    // "continue" twice is two messages. Times tell which is which, where the agent kept them.
    let same_time = candidates
        .clone()
        .find(|length| pairs(*length).all(|(held, (_, new))| held.time == new.time));
    let length = same_time.or_else(|| candidates.next()).unwrap_or(0);
    (
        length.checked_sub(1).map_or(0, |last| spoken[last].0 + 1),
        held[held.len() - length..].to_vec(),
    )
}
