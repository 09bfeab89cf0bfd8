//! Random histories on two machines, against a model in which a session is the set of its prompts and summaries.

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
    from.iter()
        .for_each(|(id, prompts)| into.entry(id.clone()).or_default().extend(prompts.clone()));
}

impl Machine {
    fn new() -> Self {
        let (sandbox, (chats, sources, held, tombstones, trash)) =
            (Sandbox::new(), Default::default());
        sandbox.ok(&["import"]);
        Self {
            sandbox,
            chats,
            sources,
            held,
            tombstones,
            trash,
        }
    }

    /// A pruned session comes back only with something new.
    fn receive(&mut self, offered: &Sessions) {
        self.tombstones.retain(|id, known| {
            offered
                .get(id)
                .is_none_or(|prompts| prompts.is_subset(known))
        });
        let welcome = offered
            .iter()
            .filter(|(id, _)| !self.tombstones.contains_key(*id));
        merge(
            &mut self.held,
            &welcome
                .map(|(id, prompts)| (id.clone(), prompts.clone()))
                .collect(),
        );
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

    fn step(
        &mut self,
        random: &mut fastrand::Rng,
        number: u32,
        remote: &mut Sessions,
        address: &str,
    ) -> &'static str {
        let (word, sandbox) = (
            format!("zq{}k", noise(number.into(), 1).trim()),
            &self.sandbox,
        );
        let native_id = |id: &str| text(&sandbox.show(id)["native_id"]).to_owned();
        let chat = (!self.chats.is_empty()).then(|| random.usize(..self.chats.len()));
        let action = random.choice([
            "start", "grow", "rewrite", "append", "fork", "compact", "prune", "undo", "sync",
        ]);
        match (
            action.unwrap(),
            chat,
            random.choice(self.held.keys()).cloned(),
        ) {
            ("grow", Some(index), _) => {
                let chat = self.chats.remove(index);
                self.grow(chat, &word);
            }
            ("rewrite", Some(index), _) => {
                let chat = &self.chats[index];
                write(&chat.path, chat.lines[..2].join("\n") + "\n");
                self.sources
                    .get_mut(&chat.id)
                    .unwrap()
                    .retain(|prompt| chat.lines[0].contains(prompt));
            }
            ("append", ..) => {
                let recorded = random.choice(sandbox.ids(&["list", "--agent", "sessions"]));
                let id = recorded.unwrap_or_else(|| native_id(&sandbox.line(&["new"])));
                sandbox.ok(&["append", &id, &word]);
                self.held.entry(id).or_default().insert(word);
            }
            ("fork", _, Some(id)) if !sandbox.texts(&id, "prompt").is_empty() => {
                let fork = native_id(&sandbox.line(&["fork", &id]));
                let mut prompts =
                    [sandbox.texts(&id, "prompt"), sandbox.texts(&id, "summary")].concat();
                if sandbox.show(&fork)["agent"] == "claude" {
                    // A transcript is written with the summary that is in force, not those that it replaced.
                    let (summaries, context) =
                        (sandbox.texts(&id, "summary"), sandbox.ok(&["load", &id]));
                    prompts.retain(|word| !summaries.contains(word) || context.contains(word));
                    self.sources
                        .insert(fork.clone(), prompts.iter().cloned().collect());
                }
                self.held.insert(fork, prompts.into_iter().collect());
            }
            ("compact", _, Some(id)) => {
                // A summary is a message too, and may be what lifts a tombstone.
                if !sandbox
                    .ok(&["compact", &id, "--keep", "0", "--summary", &word])
                    .is_empty()
                {
                    self.held.entry(id).or_default().insert(word);
                }
            }
            ("prune", ..) => {
                let going = sandbox.ids(&["prune", "--keep-last", &random.u8(..3).to_string()]);
                let gone: Sessions = going
                    .iter()
                    .map(|id| self.held.remove_entry(id).unwrap())
                    .collect();
                self.tombstones.extend(gone.clone());
                self.trash.extend((!gone.is_empty()).then_some(gone));
            }
            ("undo", ..) if !self.trash.is_empty() => {
                sandbox.ok(&["undo"]);
                let back = self.trash.pop().unwrap();
                self.tombstones.retain(|id, _| !back.contains_key(id));
                merge(&mut self.held, &back);
            }
            ("sync", ..) => {
                sandbox.ok(&["sync", address]);
                self.receive(remote);
                merge(remote, &self.held);
            }
            _ => self.grow(Chat::new(sandbox, number), &word),
        }
        self.sandbox.ok(&["import"]);
        self.receive(&self.sources.clone());
        action.unwrap()
    }

    /// Through the index, which reaches every branch.
    fn observe(&self) -> Sessions {
        let words_of = |id: String| {
            let found =
                self.sandbox
                    .json(&["search", "zq*", "--in", "prompt,summary", "--session", &id]);
            let hits: Vec<_> = found
                .iter()
                .flat_map(|session| field(items(&session["hits"]), "snippet"))
                .collect();
            let words: BTreeSet<_> = hits.iter().map(|word| word.to_string()).collect();
            assert_eq!(words.len(), hits.len(), "a message is doubled");
            (id, words)
        };
        self.sandbox
            .ids(&["list"])
            .into_iter()
            .map(words_of)
            .collect()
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
        let (mut machines, mut remote) = ([Machine::new(), Machine::new()], Sessions::new());
        let (mut random, address, mut story) = (
            fastrand::Rng::with_seed(seed),
            machines[0].sandbox.path("remote"),
            vec![],
        );
        for number in 0..40 {
            let which = random.usize(..2);
            story.push((
                which,
                machines[which].step(&mut random, number, &mut remote, &address),
            ));
            assert_eq!(
                machines[which].observe(),
                machines[which].held,
                "seed {seed}: {story:?}"
            );
        }
        assert_convergence(&machines[0].sandbox, &machines[1].sandbox, &address, seed);
        machines
            .iter()
            .for_each(|machine| machine.sandbox.assert_sound());
    }
}
