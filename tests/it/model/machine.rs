//! One machine, and what its user and its agent do on an ordinary day.

use std::collections::BTreeMap;

use chrono::{Duration, Utc};

use super::World;
use super::expected::{Expected, Sessions, Words, merge};
use crate::erasing::{save_sub_agent, sub_agent_id};
use crate::support::*;

pub struct Machine {
    pub sandbox: Sandbox,
    pub expected: Expected,
    pub latest_backup: Option<Backup>,
    chats: BTreeMap<String, Chat>,
    /// What the agent's transcripts hold, and what those of its sub-agents do.
    pub transcripts: Sessions,
    pub delegated: Sessions,
}

pub struct Backup {
    pub path: String,
    pub held: Sessions,
}

fn words_in(transcript: &str) -> Words {
    let parts = transcript.split('"');
    let words = parts.filter(|part| part.starts_with("zq"));
    words.map(Into::into).collect()
}

impl Machine {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.ok(&["import"]);
        Self {
            sandbox,
            expected: Expected::default(),
            latest_backup: None,
            chats: BTreeMap::new(),
            transcripts: Sessions::new(),
            delegated: Sessions::new(),
        }
    }

    pub fn import(&mut self) {
        self.sandbox.ok(&["import"]);
        let mut sources = self.transcripts.clone();
        merge(&mut sources, &self.delegated);
        self.expected.receive(&sources);
    }

    pub fn held(&mut self) -> &mut Sessions {
        &mut self.expected.contents.held
    }

    pub fn any_chat(&self, world: &mut World) -> Option<Chat> {
        world.random.choice(self.chats.values()).cloned()
    }

    fn any_session(&mut self, world: &mut World) -> Option<String> {
        world.random.choice(self.held().keys()).cloned()
    }

    /// Writes a turn by a clock that is off by `skew`. Its ids are the step's, since the other
    /// machine may go on from the same message.
    pub fn add_turn(&mut self, mut chat: Chat, skew: Duration, world: &mut World) {
        // Each of the two records takes a second, and neither may lie ahead of a right clock.
        chat.time = Utc::now() - Duration::seconds(2) + skew;
        for (role, content) in [("user", &*world.word()), ("assistant", "ok")] {
            let uuid = format!("{:08}-3333-4333-8333-{:012}", world.number, role.len());
            let message = json!({ "role": role, "content": [{ "type": "text", "text": content }] });
            chat = chat.add(json!({ "type": role, "uuid": uuid, "message": message }));
            chat.tip = Some(uuid);
        }
        let chat = chat.save();
        let id = chat.id.clone();
        self.transcripts.insert(id.clone(), words_in(&chat.text()));
        world.chats.insert(id.clone(), chat.clone());
        self.chats.insert(id, chat);
    }

    pub fn start(&mut self, world: &mut World) {
        let chat = Chat::new(&self.sandbox, world.number);
        self.add_turn(chat, Duration::zero(), world);
    }

    pub fn grow(&mut self, world: &mut World) -> Option<()> {
        let chat = self.any_chat(world)?;
        self.add_turn_and_resume(chat, world);
        Some(())
    }

    /// Whatever any clock has said, resuming leaves the turn that was just typed in its file.
    pub fn add_turn_and_resume(&mut self, chat: Chat, world: &mut World) {
        let id = chat.id.clone();
        let path = chat.path.clone();
        self.add_turn(chat, Duration::zero(), world);
        if self.expected.erased.contains(&id) {
            return;
        }
        let live = read(&path);
        self.sandbox.ok(&["resume", &id, "--print"]);
        assert_eq!(read(&path), live);

        // The files of sub-agents that ran on the other machine have now been put here too.
        self.import();
        let mut restored = self.held()[&id].clone();
        restored.retain(|word| world.sub_agents.contains_key(word));
        self.delegated.entry(id).or_default().extend(restored);
    }

    /// The other machine's chat, once the user has copied its file to this one.
    pub fn copy_of(&self, chat: &Chat) -> Chat {
        let neighbour = Chat::new(&self.sandbox, 0).path;
        Chat {
            path: neighbour.with_file_name(chat.path.file_name().unwrap()),
            cwd: self.sandbox.project.clone(),
            ..chat.clone()
        }
    }

    /// Goes on with a chat of the other machine.
    pub fn take_over(&mut self, world: &mut World) -> Option<()> {
        let mut theirs: Vec<_> = world.chats.values().collect();
        theirs.retain(|chat| !self.chats.contains_key(&chat.id));
        let chat = self.copy_of(world.random.choice(theirs)?);
        self.add_turn(chat, Duration::zero(), world);
        Some(())
    }

    pub fn delegate(&mut self, world: &mut World) -> Option<()> {
        let mut chat = self.any_chat(world)?;
        // The record takes a second, and must not lie ahead of the steps that follow at once.
        chat.time -= Duration::seconds(1);
        let word = world.word();
        save_sub_agent(&chat, world.number, &word);
        if !self.expected.erased.contains(&chat.id) {
            let id = sub_agent_id(&self.sandbox, &word);
            world.sub_agents.insert(word.clone(), id);
        }
        self.delegated.entry(chat.id).or_default().insert(word);
        Some(())
    }

    /// Cuts a transcript down to its first turn.
    pub fn rewrite(&mut self, world: &mut World) -> Option<()> {
        let chat = self.any_chat(world)?;
        let start = chat.lines[..2].join("\n") + "\n";
        write(&chat.path, &start);
        self.transcripts.insert(chat.id, words_in(&start));
        Some(())
    }

    /// Runs a command that makes a session, and returns the agent's id of that.
    pub fn create(&self, arguments: &[&str]) -> String {
        let session = self.sandbox.show(&self.sandbox.line(arguments));
        text(&session["native_id"]).to_owned()
    }

    pub fn append(&mut self, world: &mut World) {
        let recorded = self.sandbox.ids(&["list", "--agent", "sessions"]);
        let recorded = world.random.choice(recorded);
        let id = recorded.unwrap_or_else(|| self.create(&["new"]));
        self.sandbox.ok(&["append", &id, &world.word()]);
        self.held().entry(id).or_default().insert(world.word());
    }

    pub fn fork(&mut self, world: &mut World) -> Option<()> {
        let id = &self.any_session(world)?;
        let mut words = Words::from_iter(self.sandbox.texts(id, "prompt"));
        if words.is_empty() {
            return None;
        }
        let fork = self.create(&["fork", id]);
        let summaries = self.sandbox.texts(id, "summary");
        words.extend(summaries.clone());
        words.retain(|word| word.starts_with("zq"));
        if self.sandbox.show(&fork)["agent"] == "claude" {
            // A transcript is written with the summary that is in force, not those that it
            // replaced.
            let context = self.sandbox.ok(&["load", id]);
            words.retain(|word| !summaries.contains(word) || context.contains(word));
            self.transcripts.insert(fork.clone(), words.clone());
        }
        self.held().insert(fork, words);
        Some(())
    }

    /// A summary is a message too, and may be what lifts a tombstone.
    pub fn compact(&mut self, world: &mut World) -> Option<()> {
        let id = self.any_session(world)?;
        let command = ["compact", &id, "--keep", "0", "--summary", &world.word()];
        if !self.sandbox.ok(&command).is_empty() {
            self.held().get_mut(&id)?.insert(world.word());
        }
        Some(())
    }

    pub fn prune(&mut self, world: &mut World) {
        let keep = world.random.u8(..4).to_string();
        let ids = self.sandbox.ids(&["prune", "--keep-last", &keep]);
        self.expected.prune(ids);
    }

    pub fn undo(&mut self) -> Option<()> {
        if self.expected.trash.is_empty() {
            let ids = self.sandbox.ids(&["prune", "--keep-last", "1"]);
            self.expected.prune(ids);
        }
        let back = self.expected.trash.pop()?;
        self.sandbox.ok(&["undo"]);
        self.expected.bring_back(&back);
        Some(())
    }

    pub fn sync(&mut self, world: &mut World) {
        self.sandbox.ok(&["sync", &world.address]);
        self.expected.sync(&mut world.remote);
    }

    pub fn erase(&mut self, world: &mut World) -> Option<()> {
        let id = world.random.choice(self.expected.within_reach())?.0;
        self.erase_as(&id, &id, world);
        Some(())
    }

    pub fn erase_sub_agent(&mut self, world: &mut World) -> Option<()> {
        let words = self.expected.within_reach().into_values().flatten();
        let words: Vec<_> = words.filter(|w| world.sub_agents.contains_key(w)).collect();
        let word = world.random.choice(words)?;
        self.erase_as(&world.sub_agents[&word].clone(), &word, world);
        Some(())
    }

    fn erase_as(&mut self, id: &str, name_in_model: &str, world: &mut World) {
        if world.random.bool() {
            let erased = &mut self.expected.contents.erased_everywhere;
            erased.insert(name_in_model.into());
        }
        self.run_erase(id, name_in_model);
        self.expected.erase(name_in_model);
    }

    /// Erases as widely as the model says.
    pub fn run_erase(&self, id: &str, name_in_model: &str) {
        let mut command = vec!["delete", id, "--permanent", "--yes"];
        let everywhere = &self.expected.contents.erased_everywhere;
        if everywhere.contains(name_in_model) {
            command.push("--everywhere");
        }
        self.sandbox.ok(&command);
    }

    pub fn redact(&mut self, world: &mut World) -> Option<()> {
        let words: Words = self.visible().into_values().flatten().collect();
        let word = world.random.choice(words)?;
        self.sandbox.feed(&["redact", "--yes"], &word).ok();
        self.expected.contents.redacted.insert(word);
        Some(())
    }

    /// What the model says that [`Self::observe`] finds.
    pub fn visible(&self) -> Sessions {
        let contents = &self.expected.contents;
        let mut sessions = contents.held.clone();
        for words in sessions.values_mut() {
            words.retain(|word| !contents.redacted.contains(word));
        }
        sessions
    }

    /// What the archive holds, read through the index, which reaches every branch.
    pub fn observe(&self) -> Sessions {
        let mut sessions = Sessions::new();
        for id in self.sandbox.ids(&["list"]) {
            let search = ["search", "zq*", "--in", "prompt,summary", "--session", &id];
            let mut words = Words::new();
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
