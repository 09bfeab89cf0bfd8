//! The active branch, kept up to date as the head moves.
//!
//! A long session has a list for each compaction and each rewind, and walking the whole branch for
//! each would take quadratic time. Here a move costs only the messages that leave or join the branch.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::tree::{Tree, is_summary};
use crate::model::{Message, MessageKey, Transcript};

#[derive(Default)]
pub struct Branch {
    /// In the order of [`Transcript::path`], with the summaries that join from the side.
    keys: Vec<MessageKey>,
    /// The indexes in `keys` of the head and the messages above it.
    ancestors: HashMap<MessageKey, usize>,
    /// The index and the signature of each summary, in their order.
    summaries: Vec<(usize, MessageKey)>,
    /// The indexes of the summaries that have a signature, in their order.
    indexes_by_signature: HashMap<MessageKey, Vec<usize>>,
    /// What a model sees of the first so many messages, for each number that was asked for.
    views: BTreeMap<usize, Vec<MessageKey>>,
}

impl Branch {
    /// Whatever the tree has gained since the last move must be `head` or lie above it.
    pub fn move_to(&mut self, tree: &Tree, head: Option<MessageKey>) {
        let mut joining = Vec::new();
        // Damaged parents may form a circle.
        let mut visited = HashSet::default();
        let mut kept = 0;
        let mut next = head;
        while let Some(message) = next.and_then(|key| tree.get(key))
            && visited.insert(message.key)
        {
            joining.push(message);
            // This one leaves and joins again, since the summaries beside it may have changed.
            if let Some(index) = self.ancestors.get(&message.key) {
                kept = *index;
                break;
            }
            next = message.parent;
        }
        self.truncate(kept);
        for message in joining.into_iter().rev() {
            self.ancestors.insert(message.key, self.keys.len());
            self.push(message);
            for summary in tree.leaf_summaries(message.key) {
                if Some(summary.key) != head {
                    self.push(summary);
                }
            }
        }
    }

    fn push(&mut self, message: &Message) {
        let index = self.keys.len();
        self.keys.push(message.key);
        if is_summary(message) {
            let signature = message.signature();
            self.summaries.push((index, signature));
            let indexes = self.indexes_by_signature.entry(signature).or_default();
            indexes.push(index);
        }
    }

    fn truncate(&mut self, length: usize) {
        for key in self.keys.drain(length..) {
            self.ancestors.remove(&key);
        }
        while let Some((_, signature)) = self.summaries.pop_if(|(index, _)| *index >= length) {
            let indexes = self.indexes_by_signature.entry(signature).or_default();
            indexes.pop();
        }
        self.views.split_off(&(length + 1));
    }

    /// How much of the branch an agent's list can reflect. If it has no summary that is new to us,
    /// it may be older than what we hold, and then our later summaries do not apply.
    pub fn length_for(&self, list: &[Message]) -> usize {
        let mut after_listed = 0;
        for summary in list.iter().filter(|message| is_summary(message)) {
            let indexes = self.indexes_by_signature.get(&summary.signature());
            let Some(last) = indexes.and_then(|indexes| indexes.last()) else {
                return self.keys.len();
            };
            after_listed = after_listed.max(last + 1);
        }
        let earlier = self
            .summaries
            .partition_point(|(index, _)| *index < after_listed);
        let next_summary = self.summaries.get(earlier);
        next_summary.map_or(self.keys.len(), |(index, _)| *index)
    }

    /// What a model sees of the first `length` messages.
    pub fn view<'a>(&mut self, tree: &'a Tree, length: usize) -> Vec<&'a Message> {
        let (start, earlier_view) = match self.views.range(..=length).next_back() {
            Some((start, keys)) => (*start, tree.get_all(keys)),
            None => (0, Vec::new()),
        };
        let added = tree.get_all(&self.keys[start..length]);
        let view = Transcript::compacted_further(earlier_view, &added)
            .unwrap_or_else(|| Transcript::compacted(&tree.get_all(&self.keys[..length])));
        let keys = view.iter().map(|message| message.key).collect();
        self.views.insert(length, keys);
        view
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::model::{Compaction, Kind, Timestamp};

    /// One of two texts, so that signatures repeat.
    fn summary(text: bool) -> Message {
        Message::new(Kind::Summary, Timestamp::default(), text.to_string())
    }

    /// The view, worked out from the root.
    fn plain_view(held: &[Message], head: Option<MessageKey>, list: &[Message]) -> Vec<MessageKey> {
        let mut path = Transcript::path(held, head);
        let last_of = |listed: &Message| {
            path.iter()
                .rposition(|held| held.signature() == listed.signature())
        };
        if let Some(indexes) = list.iter().map(last_of).collect::<Option<Vec<_>>>() {
            let after = indexes.iter().max().map_or(0, |last| last + 1);
            let distance = path[after..].iter().position(|held| is_summary(held));
            path.truncate(distance.map_or(path.len(), |distance| after + distance));
        }
        let view = Transcript::compacted(&path);
        view.iter().map(|message| message.key).collect()
    }

    /// Where the head goes, the messages that are added there, and the summaries that are listed.
    /// An added summary has a text and two bounds.
    type Step = (Option<Index>, Vec<Option<(bool, Index, Index)>>, Vec<bool>);

    fn steps() -> impl Strategy<Value = Vec<Step>> {
        let added = prop::collection::vec(any::<Option<(bool, Index, Index)>>(), 0..4);
        let listed = prop::collection::vec(any::<bool>(), 0..3);
        prop::collection::vec((any::<Option<Index>>(), added, listed), 0..16)
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn it_shows_what_a_walk_from_the_root_shows(steps in steps()) {
            let mut held: Vec<Message> = Vec::new();
            let mut tree = Tree::default();
            let mut branch = Branch::default();
            let mut head = None;
            let pick = |held: &[Message], index: Index| {
                held.get(index.index(held.len() + 1)).map(|message| message.key)
            };
            for (jump, added, listed) in steps {
                head = jump.map_or(head, |index| pick(&held, index));
                for new in added {
                    let mut message = Message::prompt("Go on");
                    if let Some((text, from, until)) = new {
                        message = summary(text);
                        message.compaction = Some(Compaction {
                            from: pick(&held, from),
                            until: pick(&held, until),
                            author: None,
                        });
                    }
                    message.key = MessageKey::of(&held.len().to_string());
                    message.parent = head.replace(message.key);
                    tree.add(message.clone());
                    held.push(message);
                }
                let list: Vec<_> = listed.into_iter().map(summary).collect();
                branch.move_to(&tree, head);
                let view = branch.view(&tree, branch.length_for(&list));
                let keys: Vec<_> = view.iter().map(|message| message.key).collect();
                prop_assert_eq!(keys, plain_view(&held, head, &list));
            }
        }
    }
}
