//! What `load --format` prints and what a fork holds must be lists that the models' APIs take.

use std::collections::BTreeSet;

use crate::support::*;

fn call(chat: Chat, id: &str, name: &str) -> Chat {
    let block = json!({ "type": "tool_use", "id": id, "name": name, "input": {} });
    chat.add(json!({ "type": "assistant", "message": { "role": "assistant", "content": [block] } }))
}

fn failure(chat: Chat, id: &str, output: &str) -> Chat {
    let block =
        json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": true });
    chat.add(json!({ "type": "user", "message": { "role": "user", "content": [block] } }))
}

/// Two calls at once, with what the person said to the first between their results.
fn with_prompt_between_results(sandbox: &Sandbox) -> Chat {
    let chat = Chat::new(sandbox, 1).prompt("tidy up");
    let chat = call(call(chat, "one", "Remove"), "two", "List");
    let chat = failure(chat, "one", "first output").prompt("keep that file");
    failure(chat, "two", "").reply("Kept.").save()
}

fn is_plain(word: &str, longest: usize) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    (1..=longest).contains(&word.len()) && word.chars().all(is_allowed)
}

/// Checks Anthropic's rules for a run of blocks with their roles, and returns the calls' ids.
#[track_caller]
fn assert_anthropic_takes(messages: &[Value]) -> Vec<String> {
    let mut ids = Vec::new();
    let mut waiting = BTreeSet::new();
    for message in messages {
        if let Some(prompt) = message["content"].as_str() {
            assert!(waiting.is_empty(), "{prompt} comes before a result");
        }
        for block in items(&message["content"]) {
            if block["type"] == "tool_use" {
                let id = text(&block["id"]).to_owned();
                assert!(is_plain(&id, 40) && !ids.contains(&id), "{block}");
                assert!(is_plain(text(&block["name"]), 64), "{block}");
                waiting.insert(id.clone());
                ids.push(id);
            } else if block["type"] == "tool_result" {
                assert!(waiting.remove(text(&block["tool_use_id"])), "{block}");
                assert!(block["is_error"] == false || block["content"] != "");
            } else {
                assert!(waiting.is_empty(), "{block} comes before a result");
            }
        }
    }
    assert!(waiting.is_empty(), "{waiting:?} have no result");
    ids
}

/// Checks both formats, and returns the calls' ids.
#[track_caller]
fn assert_loads(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let anthropic = sandbox.first_json(&["load", id, "--format", "anthropic"]);
    let ids = assert_anthropic_takes(items(&anthropic));

    let openai = sandbox.first_json(&["load", id, "--format", "openai"]);
    let mut waiting = Vec::new();
    let mut answered = Vec::new();
    for message in items(&openai) {
        if message["role"] == "tool" {
            assert_eq!(message["tool_call_id"], waiting.remove(0));
            answered.push(text(&message["tool_call_id"]));
        } else {
            assert!(waiting.is_empty(), "{message} comes before a result");
            waiting = field(items(&message["tool_calls"]), "id");
        }
    }
    assert!(waiting.is_empty());
    assert_eq!(answered, ids);
    ids
}

#[test]
fn ids_and_names_that_an_api_would_refuse_are_replaced() {
    let sandbox = Sandbox::new();
    let long = "x".repeat(70);
    let mut chat = Chat::new(&sandbox, 1).prompt("go");
    for id in ["fine", "functions.shell:0", "fine", &long, "call_2"] {
        chat = failure(call(chat, id, &format!("server.{long}")), id, "");
    }
    let chat = call(chat.reply("Done. \n"), "unanswered", "List").save();
    let ids = assert_loads(&sandbox, &chat.id);
    assert_eq!(ids, ["fine", "call_2", "call_3", "call_4", "call_5"]);
    let loaded = sandbox.ok(&["load", &chat.id, "--format", "anthropic"]);
    has(&loaded, r#""text":"Done."}"#);
}

#[test]
fn a_prompt_between_two_results_follows_them_when_loaded() {
    let sandbox = Sandbox::new();
    let chat = with_prompt_between_results(&sandbox);
    assert_eq!(assert_loads(&sandbox, &chat.id), ["one", "two"]);
    let openai = sandbox.first_json(&["load", &chat.id, "--format", "openai"]);
    assert_eq!(openai[4]["content"], "keep that file");
}

#[test]
fn a_fork_at_any_message_around_such_a_prompt_keeps_its_calls_with_their_results() {
    let sandbox = Sandbox::new();
    let chat = with_prompt_between_results(&sandbox);
    let messages = sandbox.json(&["load", "--full", &chat.id]);
    for (message, calls) in messages.iter().zip([0, 1, 2, 2, 2, 2, 2]) {
        let fork = sandbox.line(&["fork", &format!("{}:{}", chat.id, message["number"])]);
        let name = format!("{}.jsonl", text(&sandbox.show(&fork)["native_id"]));
        let written: Vec<_> = read(&chat.path.with_file_name(name))
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["message"].take())
            .collect();
        assert_eq!(assert_anthropic_takes(&written).len(), calls, "{message}");
    }
}

#[test]
fn another_agent_is_told_of_both_calls_and_then_of_such_a_prompt() {
    let sandbox = Sandbox::new();
    let chat = with_prompt_between_results(&sandbox);
    for agent in ["codex", "gemini", "crabcode"] {
        let made = sandbox.first_json(&["resume", &chat.id, "--to", agent, "--print"]);
        let id = text(&made["id"]);
        assert!(assert_loads(&sandbox, id).is_empty());
        assert_eq!(sandbox.texts(id, "prompt"), ["tidy up", "keep that file"]);
        let told = "[Called Remove(): failed]\n\n```\nfirst output\n```\n\n[Called List(): failed]";
        has(&sandbox.texts(id, "reply").concat(), told);
    }
}
