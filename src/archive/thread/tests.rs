//! Threads of small trees of messages, in a real archive.

use serde_json::json;

use super::{Destination, Thread};
use crate::archive::Archive;
use crate::model::{
    Agent, Compaction, Header, Kind, Label, Link, Message, MessageKey, MessageRange, Relation,
    SessionId, Timestamp,
};

struct Fixture {
    archive: Archive,
    header: Header,
    /// The number of the latest message, which is also its key and its time in seconds.
    count: u32,
    _folder: tempfile::TempDir,
}

fn second(count: u32) -> Timestamp {
    Timestamp::from_millis(1_700_000_000_000 + i64::from(count) * 1000)
}

fn key(number: u32) -> MessageKey {
    MessageKey::of(&number.to_string())
}

fn call(id: &str) -> Message {
    Message::tool_call("Bash", id, json!({ "command": "ls" }).to_string())
}

fn result(id: &str) -> Message {
    Message::tool_result(id, "done")
}

fn turn() -> [Message; 2] {
    [Message::prompt("Why?"), Message::reply("Because.")]
}

fn injected() -> Message {
    Message::of_kind(Kind::Context, "A reminder")
}

impl Fixture {
    fn of(messages: impl IntoIterator<Item = Message>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut fixture = Self {
            archive: Archive::open(&folder).unwrap(),
            header: Header::new(Agent::Sessions, "parent"),
            count: 0,
            _folder: folder,
        };
        fixture.add(messages);
        fixture
    }

    /// Goes on from the head.
    fn add(&mut self, messages: impl IntoIterator<Item = Message>) {
        for mut message in messages {
            self.count += 1;
            message.key = key(self.count);
            message.time = second(self.count);
            if message.kind.is_in_tree() {
                message.parent = self.header.head.value;
                self.header.head.set(Some(message.key), message.time);
            }
            self.header.span(message.time);
            self.store(self.header.clone(), message);
        }
    }

    fn rewind_to(&mut self, number: u32) {
        self.header.head.value = Some(key(number));
    }

    fn add_child(&self, name: &str, relation: Relation, started: Timestamp) {
        let mut header = Header::new(Agent::Sessions, name);
        let id = self.id();
        header.parent = Some(Link { id, relation });
        header.span(started);
        let prompt = Message::new(Kind::Prompt, started, name).with_key(name);
        header.head.set(Some(prompt.key), started);
        self.store(header, prompt);
    }

    fn store(&self, header: Header, message: Message) {
        let store = &self.archive.home.store;
        let merged = store.write(|writer| writer.merge(header, [message]).map(drop));
        merged.unwrap();
    }

    fn id(&self) -> SessionId {
        self.header.id
    }

    fn thread(&self, through: Option<u32>) -> Thread {
        self.archive.thread(self.id(), through).unwrap()
    }

    /// The numbers of the steps that hold a text.
    fn found(&self, text: &str) -> Vec<u32> {
        let thread = self.thread(None);
        let positions = self.archive.find_in(&thread, text).unwrap();
        Vec::from_iter(positions.iter().map(|at| thread.steps[*at].number))
    }
}

/// Each step's number, with `+` and its result's, and the turnoffs after it in brackets.
fn outline(thread: &Thread) -> String {
    let mut words = Vec::new();
    for (position, step) in thread.steps.iter().enumerate() {
        words.push(match step.result {
            Some(result) => format!("{}+{result}", step.number),
            None => step.number.to_string(),
        });
        for turnoff in thread.turnoffs_after(position) {
            words.push(match &turnoff.to {
                Destination::Subagent(session) => format!("(sub-agent {})", session.caption()),
                Destination::Fork(session) => format!("(fork {})", session.caption()),
                Destination::Branch { first, is_active } if *is_active => {
                    format!("(active {first})")
                }
                Destination::Branch { first, .. } => format!("(abandoned {first})"),
            });
        }
    }
    words.join(" ")
}

#[test]
fn a_result_joins_its_call_in_any_order_and_one_without_a_call_stands_alone() {
    let calls = [call("a"), call("b"), result("b"), result("a")];
    let mut fixture = Fixture::of(calls);
    fixture.add([result("lost"), call("a")]);
    let thread = fixture.thread(None);
    assert_eq!(outline(&thread), "1+4 2+3 5 6");
    assert_eq!(thread.position_of(4), Some(0));
    assert!(thread.steps[3].awaits_result());

    let archive = &fixture.archive;
    let messages = archive.messages_of(fixture.id(), &thread.steps[..2]);
    let numbers = Vec::from_iter(messages.unwrap().iter().map(|message| message.number));
    assert_eq!(numbers, [1, 4, 2, 3]);
}

#[test]
fn context_and_snapshots_show_only_when_asked_for_and_events_always() {
    let fixture = Fixture::of([
        Message::prompt("Go"),
        injected(),
        Message::event("decision_made", second(0), "Use a pool"),
        Message::of_kind(Kind::Snapshot, "Where we are"),
        Message::labelled(Label::Command, second(0), "/clear"),
    ]);
    assert_eq!(outline(&fixture.thread(None)), "1 3 5");
    assert_eq!(outline(&fixture.thread(Some(2))), "1 2 3 5");
    assert_eq!(outline(&fixture.thread(Some(4))), "1 3 4 5");
    assert!(fixture.archive.thread(fixture.id(), Some(6)).is_err());
}

#[test]
fn a_plan_and_a_call_that_the_person_answered_are_dialogue() {
    let fixture = Fixture::of([
        Message::prompt("Go"),
        call("a"),
        result("a"),
        Message::tool_call("ExitPlanMode", "plan", r#"{"plan":"Wait"}"#),
        call("b"),
        result("b"),
        Message::decision(second(0), "Not that"),
        call("c"),
    ]);
    let thread = fixture.thread(None);
    let dialogue = thread.steps.iter().filter(|step| step.is_dialogue);
    let numbers = Vec::from_iter(dialogue.map(|step| step.number));
    assert_eq!(numbers, [1, 4, 5, 7]);
    let turns = thread.steps.iter().filter(|step| step.starts_turn);
    assert_eq!(turns.count(), 1);
}

#[test]
fn each_branch_leads_to_the_other_from_where_they_part() {
    let mut fixture = Fixture::of([turn(), turn()].concat());
    fixture.rewind_to(2);
    // A branch of nothing but injected context is no turnoff.
    fixture.add([injected()]);
    fixture.rewind_to(2);
    fixture.add(turn());

    let active = fixture.thread(Some(1));
    assert!(active.is_active);
    assert_eq!(outline(&active), "1 2 (abandoned 3) 6 7");
    let abandoned = fixture.thread(Some(3));
    assert!(!abandoned.is_active);
    assert_eq!(outline(&abandoned), "1 2 (active 6) 3 4");
}

#[test]
fn a_sub_agent_follows_the_step_that_started_it_and_a_fork_the_end() {
    let fixture = Fixture::of([turn(), turn()].concat());
    fixture.add_child("early", Relation::Subagent, second(0));
    fixture.add_child("copy", Relation::Fork, second(1));
    fixture.add_child("helper", Relation::Subagent, second(3));
    assert_eq!(
        outline(&fixture.thread(None)),
        "1 (sub-agent early) 2 3 (sub-agent helper) 4 (fork copy)"
    );
}

#[test]
fn a_summary_hides_the_steps_that_it_covers() {
    let mut partial = Message::of_kind(Kind::Summary, "The middle");
    partial.compaction = Some(Compaction {
        from: Some(key(2)),
        until: Some(key(4)),
        author: None,
    });
    let mut fixture = Fixture::of([turn(), turn()].concat());
    fixture.add([partial, Message::of_kind(Kind::Summary, "All of it")]);
    let thread = fixture.thread(None);
    let archive = &fixture.archive;
    let last_three = archive.messages_of(fixture.id(), &thread.steps[3..]);
    let hidden = Vec::from_iter(last_three.unwrap().iter().map(|one| thread.hidden_by(one)));
    assert_eq!(hidden, [0..0, 1..3, 0..5]);
}

#[test]
fn a_text_is_found_as_it_reads_and_only_on_the_branch() {
    let mut fixture = Fixture::of([
        Message::prompt("Which command?"),
        Message::tool_call(
            "Bash",
            "a",
            r#"{"command":"echo \"caf\u00e9\" C:\\tmp\nls"}"#,
        ),
        Message::tool_result("a", "CAFÉ a.*("),
        Message::tool_call("exec", "b", "not JSON {"),
        Message::reply("A walrus"),
    ]);
    fixture.rewind_to(4);
    fixture.add([injected()]);
    let searches: [(&str, &[u32]); 10] = [
        ("café", &[2]),
        (r#""café" c:\tmp"#, &[2]),
        ("a.*(", &[2]),
        ("command", &[1]),
        ("bash", &[2]),
        ("nls", &[]),
        ("json {", &[4]),
        ("c", &[1, 2, 4]),
        ("walrus", &[]),
        ("reminder", &[]),
    ];
    for (text, numbers) in searches {
        assert_eq!(fixture.found(text), numbers, "{text}");
    }
}

#[test]
fn a_range_ends_at_messages_that_have_a_step() {
    let mut fixture = Fixture::of([injected(), Message::prompt("Go")]);
    fixture.add([call("a"), call("b"), result("b"), result("a"), injected()]);
    fixture.add(turn());
    fixture.rewind_to(7);
    fixture.add(turn());
    let ranges = [
        ("1-7", "2-4", true),
        ("2-9", "2-9", false),
        ("7-", "10-", true),
        ("3-99", "3-11", true),
        ("5-10", "3-10", true),
        ("5-6", "3-4", true),
    ];
    for (asked, shown, is_active) in ranges {
        let range = MessageRange::parse(asked).unwrap();
        let (thread, range) = fixture.archive.thread_within(fixture.id(), range).unwrap();
        assert_eq!(range.to_string(), shown, "{asked}");
        assert_eq!(thread.is_active, is_active, "{asked}");
    }
}

#[test]
fn the_revision_changes_with_the_session() {
    let mut fixture = Fixture::of(turn());
    let before = fixture.thread(None).revision;
    let revision = |fixture: &Fixture| fixture.archive.revision(fixture.id()).unwrap().unwrap();
    assert_eq!(revision(&fixture), before);
    fixture.add(turn());
    assert_ne!(revision(&fixture), before);
}
