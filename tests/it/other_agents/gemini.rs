use super::{context, helpers, input_by_model};
use crate::support::*;

fn save(sandbox: &Sandbox, root: &str, kind: &str, messages: &[Value]) {
    let time = "2026-09-14T09:00:00Z";
    let header = json!({ "sessionId": kind, "projectHash": "0", "startTime": time, "kind": kind });
    let mut text = format!("{header}\n");
    for (index, message) in messages.iter().enumerate() {
        let mut message = message.clone();
        message["id"] = json!(format!("{kind}-{index}"));
        message["timestamp"] = json!(time);
        text += &format!("{message}\n");
    }
    let project = sandbox.home.join(root).join("tmp/shop");
    write(&project.join(".project_root"), sandbox.path("shop"));
    write(&project.join(format!("chats/session-{kind}.jsonl")), text);
}

fn user(text: &str) -> Value {
    json!({ "type": "user", "content": [{ "text": text }] })
}

fn shown_as(shown: &str, text: &str) -> Value {
    let mut message = user(text);
    message["displayContent"] = json!([{ "text": shown }]);
    message
}

fn answer(text: &str, model: &str, input: u64) -> Value {
    let tokens = json!({ "input": input, "cached": 10, "tool": 1 });
    json!({ "type": "gemini", "content": text, "model": model, "tokens": tokens })
}

pub fn save_wrapped_prompts(sandbox: &Sandbox) {
    let shell = "I ran the following shell command:\n```sh\nls\n```\n\n\
                 This produced the following result:\n```\nmanatee.py\n```";
    let messages = [
        user("Here is the user's editor context as a JSON object. This is for your information."),
        user("one"),
        answer("I have read it.", "pro", 100),
        shown_as("one", "System: Please continue."),
        answer("", "flash", 20),
        shown_as("one", "Please continue."),
        user("System: Potential loop detected. Details: none."),
        user("Please continue."),
        user("User steering update:\n<user_input>\ntwo\n</user_input>\nRe-evaluate the plan."),
        user(shell),
        shown_as("/init", "Write a GEMINI.md"),
        shown_as("/notes three", "Group the narwhals of: three"),
    ];
    save(sandbox, ".gemini", "main", &messages);
}

#[test]
fn only_the_typed_words_are_a_prompt() {
    let sandbox = Sandbox::new();
    save_wrapped_prompts(&sandbox);
    assert_eq!(
        sandbox.texts("last", "prompt"),
        ["one", "Please continue.", "two", "/notes three"]
    );
    let context = context(&sandbox);
    has_all(
        &context,
        &["System: Please", "manatee.py", "/init", "narwhals"],
    );
}

#[test]
fn a_blank_answer_is_billed_once() {
    let sandbox = Sandbox::new();
    let mut messages = vec![user("one"), answer("", "flash", 20), answer("", "pro", 100)];
    save(&sandbox, ".gemini", "main", &messages);
    sandbox.ok(&["import"]);
    messages[2]["toolCalls"] = json!([{ "id": "1", "name": "glob", "args": {} }]);
    save(&sandbox, ".gemini", "main", &messages);
    assert_eq!(input_by_model(&sandbox), "flash 11, pro 91");
}

#[test]
fn a_sub_agent_that_names_no_parent_is_a_helper() {
    let sandbox = Sandbox::new();
    save(&sandbox, ".gemini", "main", &[user("one")]);
    save(&sandbox, ".gemini", "subagent", &[user("two")]);
    assert_eq!(helpers(&sandbox), "subagent");
}

#[test]
fn a_sandboxed_chat_is_found_and_goes_on_in_the_sandbox() {
    let sandbox = Sandbox::new();
    save(
        &sandbox,
        ".cache/.gemini",
        "main",
        &[user("the walrus lock")],
    );
    assert_eq!(sandbox.ids(&["search", "walrus"]), ["main"]);
    let elsewhere = Sandbox::new();
    elsewhere.ok(&["import", &sandbox.path("")]);
    assert_eq!(elsewhere.ids(&["list"]), ["main"]);
    sandbox.install_either(
        "gemini",
        "echo \"$GEMINI_SANDBOX,$GEMINI_CLI_HOME,$*\"",
        "echo %GEMINI_SANDBOX%,%GEMINI_CLI_HOME%,%*",
    );
    assert_eq!(
        sandbox.line(&["resume", "last"]),
        "sandbox-exec,,--resume main"
    );
}

#[test]
fn a_prompt_that_begins_like_a_command_is_written_so_that_it_is_sent() {
    let sandbox = Sandbox::new();
    let prompts = ["/srv/walrus.py crashes", "? why"];
    let messages = [
        user(prompts[0]),
        answer("Yes.", "pro", 10),
        user(prompts[1]),
    ];
    save(&sandbox, ".gemini", "main", &messages);
    let fork = sandbox.line(&["fork", "last"]);
    assert_eq!(sandbox.texts(&fork, "prompt"), prompts);
    assert_eq!(context(&sandbox), "");
    let chats = files_under(&sandbox.home.join(".gemini/tmp/shop/chats"));
    let written = read(
        chats
            .iter()
            .find(|chat| !chat.ends_with("session-main.jsonl"))
            .unwrap(),
    );
    lacks_all(&written, &[r#""content":"/"#, r#""content":"?"#]);
}
