//! The public items, as an agent's author uses them.

use std::sync::{Arc, Mutex};

use sessions::{
    Archive, Error, EventType, Filter, Kind, Message, NewSession, Options, SearchMode,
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
            let append = move |n| {
                _ = archive
                    .append(id, Message::prompt(format!("walrus {thread} {n}")))
                    .unwrap()
            };
            scope.spawn(move || (0..25).for_each(append));
        }
    });
    assert_eq!(archive.history(id).unwrap().len(), 200);
    assert_eq!(
        archive
            .search("walruses", &SearchOptions::default())
            .unwrap()[0]
            .session
            .id(),
        id
    );
    archive
        .log_event(id, EventType::TaskCompleted, "counted them")
        .unwrap();
    has(&archive.snapshot(id).unwrap(), "- counted them");
    archive.end(id).unwrap();
    assert!(archive.list(&Filter::default()).unwrap()[0].is_ended());
    assert!(matches!(archive.find("nobody"), Err(Error::NotFound(_))));
    assert_eq!(sandbox.show(&id.to_string())["messages"], 200);
    sandbox.assert_sound();
}

#[test]
fn more_threads_may_search_than_the_pool_has_connections() {
    let sandbox = Sandbox::new();
    let archive = Archive::open(sandbox.archive()).unwrap();
    let id = archive.create(&NewSession::default()).unwrap();
    archive
        .append_all(
            id,
            (0..1100).map(|n| Message::prompt(format!("the walrus number {n}"))),
        )
        .unwrap();
    let start = std::sync::Barrier::new(96);
    let search = |mode| {
        let mut options = SearchOptions::default();
        options.mode = mode;
        start.wait();
        assert_eq!(
            archive.search("walrus number", &options).unwrap()[0]
                .session
                .id(),
            id
        );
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
fn the_context_always_fits_and_keeps_calls_with_their_results() {
    const LIMIT: usize = 1200;
    let (sandbox, inputs) = (Sandbox::new(), Arc::new(Mutex::new(Vec::new())));
    sandbox.ok(&["memory", "add", "Prefer tabs"]);
    let (mut options, seen) = (Options::default(), inputs.clone());
    options.max_context_tokens = Some(LIMIT);
    options.summarizer = Some(Arc::new(move |_: &str, conversation: &str| {
        let mut seen = seen.lock().unwrap();
        seen.push(conversation.to_owned());
        Ok::<_, Failure>(format!("gist {}.", seen.len()))
    }));
    let archive = Archive::open_with(sandbox.archive(), options).unwrap();
    let (id, mut random) = (
        archive.create(&NewSession::default()).unwrap(),
        fastrand::Rng::with_seed(1),
    );
    for turn in 0..rounds(40, 1000) {
        // Now and then a text that is over the limit all by itself.
        let mut words = || {
            noise(
                random.u64(..),
                if random.u8(..20) == 0 {
                    900
                } else {
                    random.usize(1..40)
                },
            )
        };
        let calls = [format!("a{turn}"), format!("b{turn}")];
        let mut messages = vec![Message::prompt(words())];
        messages.extend(
            calls
                .iter()
                .map(|call| Message::tool_call("ls", call, "{}")),
        );
        messages.extend(calls.iter().map(|call| Message::tool_result(call, words())));
        messages.extend((turn % 3 > 0).then(|| Message::reply(words())));
        let summaries = inputs.lock().unwrap().len();
        archive.append_all(id, messages).unwrap();
        assert_eq!(inputs.lock().unwrap().len(), summaries);

        let context = archive.context(id).unwrap();
        let tokens = |message: &Message| {
            tiktoken_rs::o200k_base_singleton()
                .encode_ordinary(&message.text)
                .len()
        };
        assert!(context.iter().map(tokens).sum::<usize>() <= LIMIT);
        has(&context[0].text, "Prefer tabs");
        let ids = |kind| {
            context
                .iter()
                .filter(|it| it.kind == kind)
                .map(|it| &it.call_id)
                .collect::<Vec<_>>()
        };
        assert_eq!(ids(Kind::ToolCall), ids(Kind::ToolResult));
    }
    let inputs = inputs.lock().unwrap();
    assert!(inputs.len() > 5);
    (1..inputs.len()).for_each(|n| has(&inputs[n], &format!("gist {n}.")));
    let prompts = archive
        .history(id)
        .unwrap()
        .iter()
        .filter(|message| message.kind == Kind::Prompt)
        .count();
    assert_eq!(prompts as u64, rounds(40, 1000));
}
