//! Random histories on two machines, against a model in which a session is the set of its prompts
//! and summaries.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

/// By the agent's id.
type Sessions = BTreeMap<String, BTreeSet<String>>;

struct Machine {
    sandbox: Sandbox,
    chats: Vec<Chat>,
    /// What the agent's files hold.
    sources: Sessions,
    held: Sessions,
    tombstones: Sessions,
    trash: Vec<Sessions>,
}

fn merge(into: &mut Sessions, from: &Sessions) {
    for (id, prompts) in from {
        into.entry(id.clone()).or_default().extend(prompts.clone());
    }
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Start,
    Grow,
    Rewrite,
    Append,
    Fork,
    Compact,
    Prune,
    Undo,
    Sync,
}

const ACTIONS: [Action; 9] = [
    Action::Start,
    Action::Grow,
    Action::Rewrite,
    Action::Append,
    Action::Fork,
    Action::Compact,
    Action::Prune,
    Action::Undo,
    Action::Sync,
];

/// The sync folder, and what the model says that it holds.
struct Remote {
    address: String,
    held: Sessions,
}

impl Machine {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.ok(&["import"]);
        Self {
            sandbox,
            chats: Vec::new(),
            sources: Sessions::new(),
            held: Sessions::new(),
            tombstones: Sessions::new(),
            trash: Vec::new(),
        }
    }

    /// A pruned session comes back only with something new.
    fn receive(&mut self, offered: &Sessions) {
        self.tombstones.retain(|id, known| {
            offered
                .get(id)
                .is_none_or(|prompts| prompts.is_subset(known))
        });
        let mut welcome = offered.clone();
        welcome.retain(|id, _| !self.tombstones.contains_key(id));
        merge(&mut self.held, &welcome);
    }

    fn grow(&mut self, chat: Chat, word: &str) {
        let chat = chat.turn(word, "ok").save();
        let prompts = chat
            .text()
            .split('"')
            .filter(|part| part.starts_with("zq"))
            .map(Into::into)
            .collect();
        self.sources.insert(chat.id.clone(), prompts);
        self.chats.push(chat);
    }

    /// Cuts a transcript down to its first turn.
    fn rewrite(&mut self, index: usize) {
        let chat = &self.chats[index];
        write(&chat.path, chat.lines[..2].join("\n") + "\n");
        let prompts = self.sources.get_mut(&chat.id).unwrap();
        prompts.retain(|prompt| chat.lines[0].contains(prompt));
    }

    /// Runs a command that makes a session, and returns the agent's id of that.
    fn create(&self, arguments: &[&str]) -> String {
        let session = self.sandbox.show(&self.sandbox.line(arguments));
        text(&session["native_id"]).to_owned()
    }

    fn append(&mut self, random: &mut fastrand::Rng, word: String) {
        let recorded = random.choice(self.sandbox.ids(&["list", "--agent", "sessions"]));
        let id = recorded.unwrap_or_else(|| self.create(&["new"]));
        self.sandbox.ok(&["append", &id, &word]);
        self.held.entry(id).or_default().insert(word);
    }

    fn fork(&mut self, id: &str) {
        let fork = self.create(&["fork", id]);
        let summaries = self.sandbox.texts(id, "summary");
        let mut words = BTreeSet::from_iter(self.sandbox.texts(id, "prompt"));
        words.extend(summaries.clone());
        if self.sandbox.show(&fork)["agent"] == "claude" {
            // A transcript is written with the summary that is in force, not those that it
            // replaced.
            let context = self.sandbox.ok(&["load", id]);
            words.retain(|word| !summaries.contains(word) || context.contains(word));
            self.sources.insert(fork.clone(), words.clone());
        }
        self.held.insert(fork, words);
    }

    /// A summary is a message too, and may be what lifts a tombstone.
    fn compact(&mut self, id: String, word: String) {
        let printed = self
            .sandbox
            .ok(&["compact", &id, "--keep", "0", "--summary", &word]);
        if !printed.is_empty() {
            self.held.entry(id).or_default().insert(word);
        }
    }

    fn prune(&mut self, keep: u8) {
        let mut gone = Sessions::new();
        for id in self
            .sandbox
            .ids(&["prune", "--keep-last", &keep.to_string()])
        {
            let words = self.held.remove(&id).unwrap();
            gone.insert(id, words);
        }
        self.tombstones.extend(gone.clone());
        if !gone.is_empty() {
            self.trash.push(gone);
        }
    }

    fn undo(&mut self) {
        self.sandbox.ok(&["undo"]);
        let back = self.trash.pop().unwrap();
        self.tombstones.retain(|id, _| !back.contains_key(id));
        merge(&mut self.held, &back);
    }

    fn sync(&mut self, remote: &mut Remote) {
        self.sandbox.ok(&["sync", &remote.address]);
        self.receive(&remote.held);
        merge(&mut remote.held, &self.held);
    }

    /// Takes a random action. In place of one that has nothing to act on, it starts a session.
    fn step(&mut self, random: &mut fastrand::Rng, number: u32, remote: &mut Remote) -> Action {
        let word = format!("zq{}k", noise(number.into(), 1).trim());
        let chat = (!self.chats.is_empty()).then(|| random.usize(..self.chats.len()));
        let action = random.choice(ACTIONS).unwrap();
        let session = random.choice(self.held.keys()).cloned();
        let has_prompts = |id: &str| !self.sandbox.texts(id, "prompt").is_empty();
        match (action, chat, session) {
            (Action::Grow, Some(index), _) => {
                let chat = self.chats.remove(index);
                self.grow(chat, &word);
            }
            (Action::Rewrite, Some(index), _) => self.rewrite(index),
            (Action::Append, ..) => self.append(random, word),
            (Action::Fork, _, Some(id)) if has_prompts(&id) => self.fork(&id),
            (Action::Compact, _, Some(id)) => self.compact(id, word),
            (Action::Prune, ..) => self.prune(random.u8(..3)),
            (Action::Undo, ..) if !self.trash.is_empty() => self.undo(),
            (Action::Sync, ..) => self.sync(remote),
            _ => self.grow(Chat::new(&self.sandbox, number), &word),
        }
        self.sandbox.ok(&["import"]);
        self.receive(&self.sources.clone());
        action
    }

    /// What the archive holds, read through the index, which reaches every branch.
    fn observe(&self) -> Sessions {
        let mut sessions = Sessions::new();
        for id in self.sandbox.ids(&["list"]) {
            let search = ["search", "zq*", "--in", "prompt,summary", "--session", &id];
            let mut words = BTreeSet::new();
            for result in self.sandbox.json(&search) {
                for word in field(items(&result["hits"]), "snippet") {
                    assert!(words.insert(word.to_owned()), "a message is doubled");
                }
            }
            sessions.insert(id, words);
        }
        sessions
    }
}

/// Once both have synced, a session that both hold has the same messages on every branch.
fn assert_convergence(one: &Sandbox, two: &Sandbox, address: &str, seed: u64) {
    for machine in [one, two, one] {
        machine.ok(&["sync", address]);
    }
    let theirs = two.full_state();
    for ours in one.full_state() {
        let is_same = |other: &&SessionState| other.session["id"] == ours.session["id"];
        if let Some(other) = theirs.iter().find(is_same) {
            assert_eq!(ours.stored, other.stored, "seed {seed}");
        }
    }
}

#[test]
fn any_history_leaves_what_the_model_says() {
    for seed in 0..rounds(3, 60) {
        let mut machines = [Machine::new(), Machine::new()];
        let mut remote = Remote {
            address: machines[0].sandbox.path("remote"),
            held: Sessions::new(),
        };
        let mut random = fastrand::Rng::with_seed(seed);
        let mut story = Vec::new();
        for number in 0..40 {
            let which = random.usize(..2);
            let machine = &mut machines[which];
            let action = machine.step(&mut random, number, &mut remote);
            story.push((which, action));
            assert_eq!(machine.observe(), machine.held, "seed {seed}: {story:?}");
        }
        let [one, two] = &machines;
        assert_convergence(&one.sandbox, &two.sandbox, &remote.address, seed);
        for machine in &machines {
            machine.sandbox.assert_sound();
        }
    }
}
