//! Who said what.

use super::super::{context, exported};
use super::*;

fn dialogue(sandbox: &Sandbox, session: &str) -> Vec<String> {
    let mut lines = branch(sandbox, session);
    lines.retain(|line| !line.starts_with("context"));
    lines
}

fn assert_calls_are_answered(sandbox: &Sandbox) {
    let mut messages = exported(sandbox, "message");
    messages.retain(|message| message["call_id"].is_string());
    assert_eq!(field(&messages, "kind"), ["tool_call", "tool_result"]);
    assert_eq!(messages[0]["call_id"], messages[1]["call_id"]);
}

#[test]
fn chatgpt_is_read_along_the_branch_that_the_person_left_it_on() {
    let sandbox = Sandbox::new();
    let said = import(&sandbox, &sample("chatgpt"));
    has(&said, "Imported 12 messages into 2 sessions");
    lacks(&said, "Not understood");
    assert_eq!(
        dialogue(&sandbox, LOAF),
        [
            "prompt: How wet is this dough?",
            "attachment: recipe.png",
            "thinking: Reading the card\nWater over flour.",
            "tool_call: 400 / 500",
            "tool_result: 0.8",
            "reply: It is at 80%. ([Bakers](https://example.com/rye))",
            "prompt: And with spelt?",
            "reply: Use less water.",
        ]
    );
    assert_eq!(context(&sandbox), "I bake at home.\nUse grams.");
    assert_calls_are_answered(&sandbox);
    let session = sandbox.show(LOAF);
    assert_eq!(session["agent"], "chatgpt");
    assert_eq!(session["title"], "Rye loaf sums");
    assert_eq!(session["model"], "gpt-5");
    assert_eq!(sandbox.ids(&["search", "einkorn"]), [LOAF]);
}

#[test]
fn claude_ai_is_read_by_its_blocks() {
    let sandbox = Sandbox::new();
    lacks(&import(&sandbox, &sample("claude-ai")), "Not understood");
    assert_eq!(count(&sandbox, "sessions"), 1);
    assert_eq!(
        dialogue(&sandbox, TIDES),
        [
            "prompt: When is low tide?",
            "attachment: tides.csv",
            "attachment: harbour.jpg",
            "thinking: Sort by height.",
            r#"tool_call: {"command":"sort tides.tsv"}"#,
            "tool_result: No such file",
            "reply: Low tide is at 06:12.",
            "prompt: Is it safe to wade?",
            "thinking: It is shallow.",
            "reply: Yes, for an hour.",
        ]
    );
    assert_eq!(context(&sandbox), "06:12,0.4m");
    assert_calls_are_answered(&sandbox);
    let failed: u32 = query(&sandbox.database(), "SELECT sum(failed) FROM messages");
    assert_eq!(failed, 1);
    assert_eq!(sandbox.show(TIDES)["title"], "Tide table");
}

#[test]
fn one_saved_conversation_follows_its_parents_even_in_a_circle() {
    let message = |id: &str, parent: &str, sender: &str| json!({ "uuid": id, "parent_message_uuid": parent, "sender": sender, "text": id });
    for first_parent in ["00000000-0000-4000-8000-000000000000", "second"] {
        let sandbox = Sandbox::new();
        let messages = [
            message("ask", first_parent, "human"),
            message("first", "ask", "assistant"),
            message("second", "ask", "assistant"),
        ];
        let conversation = json!({
            "uuid": TIDES, "chat_messages": messages, "current_leaf_message_uuid": "first",
        });
        has(&import(&sandbox, &conversation), "3 messages");
        assert_eq!(branch(&sandbox, TIDES), ["prompt: ask", "reply: first"]);
    }
}

#[test]
fn what_is_not_understood_is_counted_and_costs_only_itself() {
    let sandbox = Sandbox::new();
    let mut chatgpt = sample("chatgpt");
    chatgpt[0]["mapping"]["n3"]["message"]["content"]["content_type"] = json!("hologram");
    chatgpt[0]["mapping"]["n4"]["message"] = json!(7);
    has(
        &import(&sandbox, &chatgpt),
        "1 invalid, 1 of unknown type hologram",
    );
    assert_eq!(dialogue(&sandbox, LOAF).len(), 7);

    let mut claude = sample("claude-ai");
    claude[0]["chat_messages"][1]["content"][0]["type"] = json!("aroma");
    has(&import(&sandbox, &claude), "1 of unknown type aroma");
    assert_eq!(dialogue(&sandbox, TIDES).len(), 9);
}

#[test]
fn each_goes_on_in_another_agent() {
    for (agent, id, last_reply) in [
        ("chatgpt", LOAF, "Use less water."),
        ("claude-ai", TIDES, "Yes, for an hour."),
    ] {
        let sandbox = Sandbox::new();
        import(&sandbox, &sample(agent));
        let made = sandbox.first_json(&["resume", id, "--to", "claude", "--print"]);
        let made = text(&made["id"]);
        assert_eq!(sandbox.texts(made, "prompt"), sandbox.texts(id, "prompt"));
        has(&sandbox.texts(made, "reply").join("\n"), last_reply);
    }
}

#[test]
#[ignore = "reads other people's files"]
fn real_exports_are_read() {
    let sandbox = Sandbox::with_public_sample("chatgpt");
    let report = sandbox.first_json(&["import", &sandbox.path("Downloads")]);
    assert_eq!(report["unknown"], json!({}));
    assert_eq!(report["messages"], 21);
    let linear = dialogue(&sandbox, "6857150a-cd20-800f-a5f7-d2404f94b935");
    assert_eq!(linear.len(), 10);
    let branched = dialogue(&sandbox, "d5dc5307-6807-41a0-8b04-4acee626eeb7");
    assert_eq!(branched.len(), 6);

    let sandbox = Sandbox::with_public_sample("claude-ai");
    let report = sandbox.first_json(&["import", &sandbox.path("Downloads")]);
    assert_eq!(report["unknown"], json!({}));
    assert_eq!(count(&sandbox, "sessions"), 1);
    let only = dialogue(&sandbox, "76a904ac-7838-4a01-9e91-020411c40566");
    assert_eq!(only.len(), 10);
}
