//! The model itself: what an archive or a remote should hold. Nothing here runs the product.

use std::collections::{BTreeMap, BTreeSet};

pub type Words = BTreeSet<String>;
/// By the agent's id.
pub type Sessions = BTreeMap<String, Words>;

pub fn merge(into: &mut Sessions, from: &Sessions) {
    for (id, words) in from {
        into.entry(id.clone()).or_default().extend(words.clone());
    }
}

/// Takes out the sessions that `erased` names by id, and the sub-agents that it names by word.
fn remove(sessions: &mut Sessions, erased: &Words) {
    sessions.retain(|id, _| !erased.contains(id));
    for words in sessions.values_mut() {
        words.retain(|word| !erased.contains(word));
    }
}

/// What travels by sync, and so all that a remote has.
#[derive(Clone, Default)]
pub struct Contents {
    pub held: Sessions,
    pub erased_everywhere: Words,
    /// Their messages remain, so they stay in `held`, but nobody can find them.
    pub redacted: Words,
}

#[derive(Clone, Default)]
pub struct Expected {
    pub contents: Contents,
    /// Here only, or everywhere.
    pub erased: Words,
    /// What each pruned session held.
    pub tombstones: Sessions,
    pub trash: Vec<Sessions>,
}

impl Expected {
    /// A pruned session comes back only with something new, and an erased one never.
    pub fn receive(&mut self, offered: &Sessions) {
        let mut welcome = offered.clone();
        remove(&mut welcome, &self.erased);
        self.tombstones
            .retain(|id, known| welcome.get(id).is_none_or(|words| words.is_subset(known)));
        welcome.retain(|id, _| !self.tombstones.contains_key(id));
        merge(&mut self.contents.held, &welcome);
    }

    /// From the trash or a backup, which bring a pruned session back as it is.
    pub fn bring_back(&mut self, sessions: &Sessions) {
        self.tombstones.retain(|id, _| !sessions.contains_key(id));
        self.receive(sessions);
    }

    pub fn prune(&mut self, ids: Vec<String>) {
        let mut gone = Sessions::new();
        for id in ids {
            let words = self.contents.held.remove(&id).unwrap();
            gone.insert(id, words);
        }
        self.tombstones.extend(gone.clone());
        if !gone.is_empty() {
            self.trash.push(gone);
        }
    }

    pub fn erase(&mut self, id_or_word: &str) {
        self.erased.insert(id_or_word.into());
        remove(&mut self.contents.held, &self.erased);
        remove(&mut self.tombstones, &self.erased);
        for operation in &mut self.trash {
            remove(operation, &self.erased);
        }
        self.trash.retain(|operation| !operation.is_empty());
    }

    pub fn sync(&mut self, remote: &mut Contents) {
        let ours = &mut self.contents;
        remote.redacted.extend(ours.redacted.clone());
        ours.redacted.clone_from(&remote.redacted);
        remote
            .erased_everywhere
            .extend(ours.erased_everywhere.clone());
        ours.erased_everywhere.clone_from(&remote.erased_everywhere);
        for erased in &remote.erased_everywhere {
            self.erase(erased);
        }
        remove(&mut remote.held, &remote.erased_everywhere);
        self.receive(&remote.held);
        merge(&mut remote.held, &self.contents.held);
    }

    /// All that is in the archive or in its trash.
    pub fn within_reach(&self) -> Sessions {
        let mut sessions = self.contents.held.clone();
        for operation in &self.trash {
            merge(&mut sessions, operation);
        }
        sessions
    }
}
