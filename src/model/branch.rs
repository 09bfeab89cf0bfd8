//! Order. It follows from parents and the head, never from times or numbers.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Kind, Message, MessageKey, Session};
use crate::error::{Error, Result};

/// A session with all its messages, in the order that they were stored.
#[derive(Clone, Debug)]
pub(crate) struct Transcript {
    pub session: Session,
    pub messages: Vec<Message>,
}

impl Transcript {
    pub fn numbered(&self, number: u32) -> Result<&Message> {
        self.messages
            .iter()
            .find(|message| message.number == number)
            .ok_or_else(|| {
                let problem = format!("{} has no message {number}", self.session.id().short());
                Error::not_found(problem, format!("its last is {}", self.messages.len()))
            })
    }

    /// The active branch, oldest first.
    pub fn branch(&self) -> Vec<&Message> {
        Self::path(&self.messages, self.session.header.head.value)
    }

    /// The path from the root to `tip`. A summary that nothing follows joins it right after its parent: that is how
    /// a compaction made here stays in force while the agent goes on from the same message.
    pub fn path(messages: &[Message], tip: Option<MessageKey>) -> Vec<&Message> {
        let mut unvisited: HashMap<_, _> = messages
            .iter()
            .map(|message| (message.key, message))
            .collect();
        let parents: HashSet<_> = messages
            .iter()
            .filter_map(|message| message.parent)
            .collect();
        let mut loose: HashMap<MessageKey, Vec<&Message>> = HashMap::new();
        for summary in messages
            .iter()
            .filter(|m| m.kind == Kind::Summary && !parents.contains(&m.key) && Some(m.key) != tip)
        {
            summary
                .parent
                .into_iter()
                .for_each(|parent| loose.entry(parent).or_default().push(summary));
        }
        let (mut path, mut next) = (Vec::new(), tip);
        while let Some(message) = next.and_then(|key| unvisited.remove(&key)) {
            let mut summaries = loose.remove(&message.key).unwrap_or_default();
            summaries.sort_by_key(|summary| (summary.time, summary.key));
            path.extend(summaries.into_iter().rev());
            path.push(message);
            next = message.parent;
        }
        path.reverse();
        path
    }

    /// The branch that holds a message: the active one if possible, else the one that ends after it.
    pub fn branch_through(&self, message: &Message) -> Vec<&Message> {
        let active = self.branch();
        if active.iter().any(|held| held.key == message.key) {
            return active;
        }
        let follow = |tip, next: &Message| {
            if next.parent == Some(tip) {
                next.key
            } else {
                tip
            }
        };
        Self::path(
            &self.messages,
            Some(self.messages.iter().fold(message.key, follow)),
        )
    }

    /// The messages that were rewound or otherwise left behind, in runs that each read as a conversation.
    pub fn abandoned(&self) -> Vec<Vec<&Message>> {
        let active: HashSet<_> = self.branch().iter().map(|message| message.key).collect();
        let mut runs: Vec<Vec<&Message>> = Vec::new();
        for message in self
            .messages
            .iter()
            .filter(|m| m.kind.is_in_tree() && !active.contains(&m.key))
        {
            match runs
                .iter_mut()
                .rev()
                .find(|run| run.last().map(|last| last.key) == message.parent)
            {
                Some(run) => run.push(message),
                None => runs.push(vec![message]),
            }
        }
        runs
    }

    /// The last message before the prompt that follows this one, or `None` in the last turn.
    pub fn end_of_turn(&self, prompt: u32) -> Option<u32> {
        let turn: Vec<_> = self
            .branch()
            .into_iter()
            .skip_while(|message| message.number != prompt)
            .collect();
        turn.windows(2)
            .find(|pair| pair[1].kind == Kind::Prompt)
            .map(|pair| pair[0].number)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Message> {
        self.messages
            .iter()
            .filter(move |message| message.kind == kind)
    }

    /// The event log, oldest first.
    pub fn events(&self) -> Vec<&Message> {
        let mut events: Vec<_> = self.of_kind(Kind::Event).collect();
        events.sort_by_key(|event| event.time);
        events
    }

    /// A branch with each summary in place of what it covers: what a model continues from.
    pub fn compacted<'a>(branch: &[&'a Message]) -> Vec<&'a Message> {
        let mut view: Vec<&Message> = Vec::new();
        for (index, &message) in branch.iter().enumerate() {
            let Some(compaction) = &message.compaction else {
                view.push(message);
                continue;
            };
            // A bound that an earlier summary hides brings back what that one covered from there on.
            let is_hidden = |key: &MessageKey| view.iter().all(|held| held.key != *key);
            let hidden = compaction
                .from
                .into_iter()
                .chain(compaction.until)
                .find(is_hidden);
            if let Some(bound) =
                hidden.and_then(|key| branch[..index].iter().position(|held| held.key == key))
            {
                view = if compaction.from.is_some() {
                    Self::compacted(&branch[..bound])
                } else {
                    Vec::new()
                };
                view.extend(
                    branch[bound..index]
                        .iter()
                        .filter(|held| held.compaction.is_none()),
                );
            }
            let position =
                |key: Option<MessageKey>| view.iter().position(|held| Some(held.key) == key);
            let covers_nothing = compaction.from == Some(message.key);
            let from = if covers_nothing {
                view.len()
            } else {
                position(compaction.from).unwrap_or(0)
            };
            let until = position(compaction.until).unwrap_or(view.len()).max(from);
            view.splice(from..until, [message]);
        }
        view
    }
}
