//! The public items, as an agent's author uses them.

use std::sync::{Arc, Mutex};

use sessions::{
    Archive, Error, ErrorKind, EventType, Filter, Kind, Message, NewSession, Options, SearchMode,
    SearchOptions,
};

use crate::support::*;

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[test]
fn threads_share_one_archive_with_the_command_line() {
    let sandbox = Sandbox::new();
    let archive = Archive::open(sandbox.archive()).unwrap();
    let id = archive.create(&NewSession::default()).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let archive = archive.clone();
            scope.spawn(move || {
                for n in 0..25 {
                    let prompt = Message::prompt(format!("walrus {thread} {n}"));
                    archive.append(id, prompt).unwrap();
                }
            });
        }
    });
    assert_eq!(archive.history(id).unwrap().len(), 200);
    let found = archive
        .search("walruses", &SearchOptions::default())
        .unwrap();
    assert_eq!(found[0].session.id(), id);
    archive
        .log_event(id, EventType::TaskCompleted, "counted them")
        .unwrap();
    has(&archive.snapshot(id).unwrap(), "- counted them");
    archive.end(id).unwrap();
    assert!(archive.list(&Filter::default()).unwrap()[0].is_ended());
    let missing = archive.find("nobody").unwrap_err();
    assert!(matches!(missing, Error::NotFound(_)));
    assert_eq!(missing.kind(), ErrorKind::NotFound);
    assert_eq!(sandbox.show(&id.to_string())["messages"], 200);
    sandbox.assert_sound();
}

#[test]
fn more_threads_may_search_than_the_pool_has_connections() {
    let sandbox = Sandbox::new();
    let archive = Archive::open(sandbox.archive()).unwrap();
    let id = archive.create(&NewSession::default()).unwrap();
    let prompts = (0..1100).map(|n| Message::prompt(format!("the walrus number {n}")));
    archive.append_all(id, prompts).unwrap();
    let start = std::sync::Barrier::new(96);
    let search = |mode| {
        let mut options = SearchOptions::default();
        options.mode = mode;
        start.wait();
        let found = archive.search("walrus number", &options).unwrap();
        assert_eq!(found[0].session.id(), id);
    };
    std::thread::scope(|scope| {
        for mode in [SearchMode::Smart, SearchMode::Literal].repeat(48) {
            scope.spawn(move || search(mode));
        }
    });
}

#[test]
fn an_append_with_a_key_can_be_repeated() {
    let sandbox = Sandbox::new();
    let archive = Archive::open(sandbox.archive()).unwrap();
    let id = archive.create(&NewSession::default()).unwrap();
    let keyed = || {
        archive
            .append(id, Message::prompt("continue").with_key("request-1"))
            .unwrap()
    };
    assert_eq!(keyed(), keyed());
    archive.append(id, Message::prompt("continue")).unwrap();
    assert_eq!(archive.history(id).unwrap().len(), 2);
}

#[test]
fn each_refusal_has_its_kind() {
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "one");
    Chat::saved(&sandbox, 2, "two");
    sandbox.ok(&["import"]);
    let archive = Archive::open(sandbox.archive()).unwrap();

    let common_prefix = &chat.id[..7];
    let several = archive.find(common_prefix).unwrap_err();
    assert_eq!(several.kind(), ErrorKind::Ambiguous, "{several}");

    let imported = archive.find(&chat.id).unwrap().id();
    let not_ours = archive
        .append(imported, Message::prompt("more"))
        .unwrap_err();
    assert_eq!(not_ours.kind(), ErrorKind::Conflict, "{not_ours}");

    let mut options = Options::default();
    options.max_context_tokens = Some(1000);
    options.compression_threshold = Some(2000);
    let contradictory = Archive::open_with(sandbox.archive(), options).unwrap_err();
    assert_eq!(contradictory.kind(), ErrorKind::Invalid, "{contradictory}");

    let broken = Sandbox::new();
    write(&broken.database(), noise(1, 1000));
    let damaged = Archive::open(broken.archive()).unwrap_err();
    assert_eq!(damaged.kind(), ErrorKind::Damaged, "{damaged}");
}

/// A short text, or now and then one that is over the context's limit all by itself.
fn random_text(random: &mut fastrand::Rng) -> String {
    let seed = random.u64(..);
    let is_huge = random.u8(..20) == 0;
    let words = if is_huge { 900 } else { random.usize(1..40) };
    noise(seed, words)
}

/// A prompt, two calls at once, their results, and mostly a reply.
fn random_turn(random: &mut fastrand::Rng, turn: u64) -> Vec<Message> {
    let calls = [format!("a{turn}"), format!("b{turn}")];
    let mut messages = vec![Message::prompt(random_text(random))];
    for call in &calls {
        messages.push(Message::tool_call("ls", call, "{}"));
    }
    for call in &calls {
        messages.push(Message::tool_result(call, random_text(random)));
    }
    if !turn.is_multiple_of(3) {
        messages.push(Message::reply(random_text(random)));
    }
    messages
}

fn count_tokens(message: &Message) -> usize {
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    tokenizer.encode_ordinary(&message.text).len()
}

fn call_ids(messages: &[Message], kind: Kind) -> Vec<&Option<String>> {
    let of_kind = messages.iter().filter(|message| message.kind == kind);
    of_kind.map(|message| &message.call_id).collect()
}

#[test]
fn the_context_always_fits_and_keeps_calls_with_their_results() {
    const LIMIT: usize = 1200;
    let sandbox = Sandbox::new();
    let inputs = Arc::new(Mutex::new(Vec::new()));
    sandbox.ok(&["memory", "add", "Prefer tabs"]);
    let mut options = Options::default();
    let seen = inputs.clone();
    options.max_context_tokens = Some(LIMIT);
    options.summarizer = Some(Arc::new(move |_: &str, conversation: &str| {
        let mut seen = seen.lock().unwrap();
        seen.push(conversation.to_owned());
        Ok::<_, Failure>(format!("gist {}.", seen.len()))
    }));
    let archive = Archive::open_with(sandbox.archive(), options).unwrap();
    let id = archive.create(&NewSession::default()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for turn in 0..rounds(40, 1000) {
        let messages = random_turn(&mut random, turn);
        let summaries = inputs.lock().unwrap().len();
        archive.append_all(id, messages).unwrap();
        assert_eq!(inputs.lock().unwrap().len(), summaries);

        let context = archive.context(id).unwrap();
        assert!(context.iter().map(count_tokens).sum::<usize>() <= LIMIT);
        has(&context[0].text, "Prefer tabs");
        assert_eq!(
            call_ids(&context, Kind::ToolCall),
            call_ids(&context, Kind::ToolResult)
        );
    }
    let inputs = inputs.lock().unwrap();
    assert!(inputs.len() > 5);
    for (n, input) in inputs.iter().enumerate().skip(1) {
        has(input, &format!("gist {n}."));
    }
    let prompts = archive
        .history(id)
        .unwrap()
        .iter()
        .filter(|message| message.kind == Kind::Prompt)
        .count();
    assert_eq!(prompts as u64, rounds(40, 1000));
}
