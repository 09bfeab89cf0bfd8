//! Each request to a model counts once, under its own model, whichever sessions hold it.

use sessions::{Archive, Filter, UsageBy};

use crate::stats::verified_stats;
use crate::support::*;

/// The input tokens by `list`, which `stats` and the library must agree with.
#[track_caller]
fn total_input(sandbox: &Sandbox) -> u64 {
    let sessions = sandbox.json(&["list", "--subagents"]);
    let input = |session: &Value| session["tokens"]["input"].as_u64().unwrap();
    let total: u64 = sessions.iter().map(input).sum();
    assert_eq!(verified_stats(sandbox)["tokens"]["input"], total);
    let archive = Archive::open(sandbox.archive()).unwrap();
    let usage = archive.usage(&Filter::default(), UsageBy::Day).unwrap();
    let by_library: u64 = usage.iter().map(|day| day.tokens.input).sum();
    assert_eq!(by_library, total);
    sandbox.assert_sound();
    total
}

/// Another session that begins with the lines of `original`.
fn replaying(original: &Chat, new: Chat) -> Chat {
    let moved = |line: &String| line.replace(&original.id, &new.id);
    Chat {
        lines: original.lines.iter().map(moved).collect(),
        tip: original.tip.clone(),
        ..new
    }
}

fn subagent_file(parent: &Chat, id: &str) -> std::path::PathBuf {
    let folder = parent.path.with_extension("");
    folder.join(format!("subagents/agent-{id}.jsonl"))
}

#[test]
fn a_replayed_request_counts_once_in_any_order_and_after_its_first_holder_is_gone() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let sandbox = Sandbox::new();
        let parent = Chat::new(&sandbox, 1).turn("Port the build", "Started.");
        let fork = replaying(&parent, Chat::new(&sandbox, 2)).turn("Use meson", "Done.");
        let mut aside = parent.clone().turn("What is ninja?", "A tool.");
        aside.path = subagent_file(&parent, "aside_question-1");
        let chats = [parent, fork, aside];
        for index in order {
            chats[index].clone().save();
            sandbox.ok(&["import"]);
        }
        let [parent, fork, _] = &chats;
        assert_eq!(total_input(&sandbox), 30);
        assert_eq!(sandbox.show(&fork.id)["tokens"]["input"], 10);

        sandbox.ok(&["delete", "--yes", &parent.id]);
        assert_eq!(total_input(&sandbox), 20);
        sandbox.ok(&["undo"]);
        assert_eq!(total_input(&sandbox), 30);
        assert_eq!(sandbox.show(&fork.id)["tokens"]["input"], 10);
    }
}

#[test]
fn an_advisor_counts_under_its_own_model_and_long_cache_writes_are_told_apart() {
    let sandbox = Sandbox::new();
    let usage = json!({
        "input_tokens": 30,
        "cache_creation_input_tokens": 500,
        "cache_creation": { "ephemeral_1h_input_tokens": 400 },
        "iterations": [
            { "type": "message", "input_tokens": 30 },
            { "type": "advisor_message", "input_tokens": 9000, "model": "large" },
        ],
    });
    let line = |text: &str| {
        let message = json!({ "id": "msg_1", "model": "small", "content": text, "usage": usage });
        json!({ "type": "assistant", "message": message })
    };
    let chat = Chat::new(&sandbox, 1).prompt("Is it sound?");
    chat.add(line("Let me ask.")).add(line("It is.")).save();
    assert_eq!(total_input(&sandbox), 9030);
    let by_model = &sandbox.first_json(&["stats"])["by_model"];
    assert_eq!(by_model["small"]["tokens"]["input"], 30);
    assert_eq!(by_model["large"]["tokens"]["input"], 9000);
    let long = "SELECT sum(cache_write_long) FROM requests";
    assert_eq!(query::<u64>(&sandbox.database(), long), 400);
}

/// A session, and the transcript of a sub-agent whose progress it reports. The reports leave out
/// the sub-agent's text, and with it the line that its first request is billed on.
fn with_subagent(sandbox: &Sandbox) -> (Chat, Chat) {
    let reply = |block: Value| {
        let usage = json!({ "input_tokens": 100 });
        let message =
            json!({ "id": "msg_s", "model": "small", "content": [block], "usage": usage });
        json!({ "type": "assistant", "message": message })
    };
    let call = json!({ "type": "tool_use", "id": "t1", "name": "Grep", "input": {} });
    let result = json!({ "type": "tool_result", "tool_use_id": "t1", "content": "a narwhal" });
    let mut own = Chat::new(sandbox, 2)
        .prompt("Find the whale")
        .add(reply(json!({ "type": "text", "text": "Looking." })))
        .add(reply(call))
        .add(json!({ "type": "user", "message": { "content": [result] } }))
        .reply("Found.");
    let mut parent = Chat::new(sandbox, 1).turn("Look around", "Asking a helper.");
    own.path = subagent_file(&parent, "a1");
    for index in [0, 2, 3] {
        let line: Value = serde_json::from_str(&own.lines[index]).unwrap();
        let data = json!({ "type": "agent_progress", "agentId": "a1", "message": line });
        parent = parent.add(json!({ "type": "progress", "data": data }));
    }
    (parent, own)
}

#[test]
fn an_import_says_why_its_total_is_less_than_what_it_imported() {
    let sandbox = Sandbox::new();
    with_subagent(&sandbox).0.save();
    let total = "The archive holds 1 session, not counting sub-agents and empty or helper threads.";
    let said = sandbox.run(&["import"]).err;
    has(&said, &format!("into 2 sessions. {total}\n"));
    let said = sandbox.run(&["import", "--reparse"]).err;
    has_all(&said, &["Read 2 sessions again", total]);

    Chat::saved(&sandbox, 3, "Work alone");
    let said = sandbox.run(&["import"]).err;
    has(&said, "into 1 session. The archive holds 2 sessions.\n");
}

#[test]
fn a_subagent_whose_file_is_gone_is_read_from_its_parents_progress() {
    let sandbox = Sandbox::new();
    let (parent, _) = with_subagent(&sandbox);
    let parent = parent.save();
    assert_eq!(total_input(&sandbox), 110);
    assert_eq!(sandbox.json(&["search", "--exact", "narwhal"]).len(), 1);
    assert_eq!(sandbox.texts("a1", "prompt"), ["Find the whale"]);
    assert_eq!(sandbox.texts(&parent.id, "prompt"), ["Look around"]);
    assert_eq!(sandbox.json(&["list"]).len(), 1);
}

#[test]
fn progress_and_the_subagents_own_file_make_one_session_in_either_order() {
    for order in [[0, 1], [1, 0]] {
        let sandbox = Sandbox::new();
        let chats: [Chat; 2] = with_subagent(&sandbox).into();
        for index in order {
            chats[index].clone().save();
            sandbox.ok(&["import"]);
        }
        for import in [&["import"][..], &["import", "--reparse"]] {
            sandbox.ok(import);
            assert_eq!(total_input(&sandbox), 120);
            assert_eq!(sandbox.json(&["list", "--subagents"]).len(), 2);
            assert_eq!(
                field(&sandbox.json(&["load", "--full", "a1"]), "kind"),
                ["prompt", "reply", "tool_call", "tool_result", "reply"]
            );
        }
    }
}
