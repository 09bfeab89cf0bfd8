//! What the person said with a refusal, or in answer to a question, is a prompt for every agent.

use crate::support::*;

const REFUSED: &str = "The user doesn't want to proceed with this tool use. The tool use was \
    rejected. To tell you how to proceed, the user said:\n";
const ANSWER: &str = "> Which store?\n\nSQLite";

fn refused(chat: Chat, tool: &str, input: Value, words: &str) -> Chat {
    let failed = true;
    let output = format!("{REFUSED}{words}");
    chat.tool_with(tool, input, &output, failed, Value::Null)
}

fn questions() -> Value {
    json!({ "questions": [
        { "id": "store", "question": "Which store?" },
        { "id": "size", "question": "How \"big\"?" },
    ] })
}

fn chat_with_refusals(sandbox: &Sandbox) -> Chat {
    let chat = Chat::new(sandbox, 1).prompt("Clean up the carts");
    let plan = json!({ "plan": "# Drop the carts" });
    let chat = refused(chat, "ExitPlanMode", plan, "back up first");
    let command = json!({ "command": "dropdb carts" });
    refused(chat, "Bash", command, "only mark them")
        .shell_ok("cat notes.txt", &format!("{REFUSED}a quotation"))
        .reply("Marked.")
        .save()
}

#[test]
fn a_refusal_is_dialogue_and_no_blocker_and_no_point_to_rewind_to() {
    let sandbox = Sandbox::new();
    let id = chat_with_refusals(&sandbox).id;
    assert_eq!(
        sandbox.texts(&id, "prompt"),
        ["Clean up the carts", "back up first", "only mark them"]
    );
    assert_eq!(sandbox.texts(&id, "tool_result").len(), 3);

    let brief = sandbox.ok(&["export", &id, "--brief"]);
    has_all(
        &brief,
        &[
            "Drop the carts",
            "back up first",
            "Declined",
            "dropdb carts",
            "only mark them",
        ],
    );
    lacks_all(&brief, &["notes.txt", "want to proceed"]);

    let snapshot = sandbox.ok(&["snapshot", &id]);
    has_all(
        &snapshot,
        &["## Blockers\n(none)", "Decided: only mark them"],
    );

    let points = sandbox.ok(&["rewind", &id]);
    has(&points, "Clean up the carts");
    lacks(&points, "only mark them");
    let messages = sandbox.json(&["load", "--full", &id]);
    let decision = messages
        .iter()
        .find(|message| message["text"] == "back up first");
    let reference = format!("{id}:{}", decision.unwrap()["number"]);
    sandbox
        .run(&["rewind", &reference])
        .fails("in the middle of a turn");
}

#[test]
fn a_fork_has_each_decision_once() {
    let sandbox = Sandbox::new();
    let id = chat_with_refusals(&sandbox).id;
    let fork = sandbox.first_json(&["fork", &id]);
    assert_eq!(
        sandbox.texts(text(&fork["id"]), "prompt"),
        sandbox.texts(&id, "prompt")
    );
}

#[test]
fn claude_codes_answers_are_read_in_each_of_their_forms() {
    let sandbox = Sandbox::new();
    let ask = |chat: Chat, output: &str| chat.tool("AskUserQuestion", questions(), output);
    let mut chat = Chat::new(&sandbox, 1).prompt("Plan it");
    chat = ask(
        chat,
        "User has answered your questions: \"Which store?\"=\"SQLite\", \
         \"How \"big\"?\"=\"say \"1\", \"2\"\". You can now continue with the user's answers in mind.",
    );
    chat = ask(
        chat,
        "Your questions have been answered: \"Which store?\"=\"Files\" selected preview:\na/b \
         notes: flat ones, \"How \"big\"?\"=(no option selected). \
         You can now continue with these answers in mind.",
    );
    chat = ask(chat, "The user did not answer the questions.");
    let clarification = "The user wants to clarify these questions.\n    Questions asked:\n\
        - \"Which store?\"\n  Answer: SQLite\n- \"How \"big\"?\"\n  (No answer provided)";
    let id = refused(chat, "AskUserQuestion", questions(), clarification)
        .save()
        .id;
    assert_eq!(
        sandbox.texts(&id, "prompt")[1..],
        [
            &format!("{ANSWER}\n\n> How \"big\"?\n\nsay \"1\", \"2\""),
            "> Which store?\n\nFiles\nflat ones",
            ANSWER
        ]
    );
}

fn write_lines(sandbox: &Sandbox, name: &str, records: impl IntoIterator<Item = Value>) {
    let lines: String = records
        .into_iter()
        .map(|record| format!("{record}\n"))
        .collect();
    write(&sandbox.home.join(name), lines);
}

#[test]
fn codex_has_its_answers_read_and_a_declined_command_resolves_nothing() {
    const ID: &str = "01a2ae17-cb8b-7092-9d14-18ecc5e4a6b7";
    let sandbox = Sandbox::new();
    let record = |kind: &str, payload: Value| json!({ "timestamp": "2025-01-01T00:00:00Z", "type": kind, "payload": payload });
    let prompt = json!([{ "type": "input_text", "text": "Plan it" }]);
    let mut records = vec![
        record("session_meta", json!({ "id": ID, "cwd": sandbox.project })),
        record(
            "response_item",
            json!({ "type": "message", "role": "user", "content": prompt }),
        ),
    ];
    let answers =
        json!({ "answers": { "store": { "answers": ["SQLite", "user_note: in WAL mode"] } } });
    let make = json!({ "cmd": "make" });
    let calls = [
        ("request_user_input", questions(), answers.to_string()),
        (
            "exec_command",
            make.clone(),
            "Exit code: 2\nerror: no rule".into(),
        ),
        ("exec_command", make, "exec command rejected by user".into()),
    ];
    for (index, (name, arguments, output)) in calls.into_iter().enumerate() {
        let id = format!("call_{index}");
        let arguments = arguments.to_string();
        let call =
            json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments });
        let result = json!({ "type": "function_call_output", "call_id": id, "output": output });
        records.extend([call, result].map(|item| record("response_item", item)));
    }
    let name = format!(".codex/sessions/2025/01/01/rollout-2025-01-01T00-00-00-{ID}.jsonl");
    write_lines(&sandbox, &name, records);
    assert_eq!(
        sandbox.texts(ID, "prompt"),
        ["Plan it", &format!("{ANSWER}\nin WAL mode")]
    );
    has(
        &sandbox.ok(&["snapshot", ID]),
        "`make` failed: error: no rule",
    );
}

#[test]
fn gemini_has_its_answers_and_its_feedback_on_a_plan_read() {
    const ID: &str = "a7b1ae1e-6cc2-42e0-8f9e-0bd7b295995b";
    const TIME: &str = "2025-01-01T00:00:00Z";
    let sandbox = Sandbox::new();
    let call = |name: &str, arguments: Value, status: &str, response: Value| {
        let result = json!([{ "functionResponse": { "id": name, "response": response } }]);
        let call = json!({ "id": name, "name": name, "args": arguments, "status": status, "result": result });
        json!({ "id": name, "timestamp": TIME, "type": "gemini", "content": "", "toolCalls": [call] })
    };
    let answers = json!({ "output": r#"{"answers":{"0":"SQLite"}}"# });
    let feedback = json!({ "output": "Plan rejected. User feedback: shorter\n\nThe plan is stored at: /p.md" });
    let denial = json!({ "error": "[Operation Cancelled] Reason: User denied execution." });
    let records = [
        json!({ "sessionId": ID, "projectHash": "0", "startTime": TIME }),
        json!({ "id": "1", "timestamp": TIME, "type": "user", "content": "Plan it" }),
        call("ask_user", questions(), "success", answers),
        call("exit_plan_mode", json!({}), "success", feedback),
        call(
            "run_shell_command",
            json!({ "command": "make" }),
            "cancelled",
            denial,
        ),
    ];
    write_lines(
        &sandbox,
        ".gemini/tmp/shop/chats/session-2025-01-01T00-00-a7b1ae1e.jsonl",
        records,
    );
    assert_eq!(sandbox.texts(ID, "prompt"), ["Plan it", ANSWER, "shorter"]);
    has(&sandbox.ok(&["snapshot", ID]), "## Blockers\n(none)");
}

#[test]
fn opencode_has_its_answers_and_its_feedback_read() {
    let sandbox = Sandbox::new();
    let store = |name: &str, record: Value| {
        let name = format!(".local/share/opencode/storage/{name}.json");
        write_lines(&sandbox, &name, [record]);
    };
    let time = json!({ "created": 1_750_000_000_000_u64, "completed": 1_750_000_000_000_u64 });
    store(
        "session/global/ses_1",
        json!({ "id": "ses_1", "directory": sandbox.project, "time": time }),
    );
    store(
        "message/ses_1/msg_1",
        json!({ "id": "msg_1", "sessionID": "ses_1", "role": "assistant", "time": time }),
    );
    let answers = "User has answered your questions: \"Which store?\"=\"SQLite\", \
        \"How \"big\"?\"=\"Unanswered\". You can now continue with the user's answers in mind.";
    let feedback = "The user rejected permission to use this specific tool call \
        with the following feedback: use just";
    let calls = [
        (
            "prt_1",
            "question",
            json!({ "status": "completed", "input": questions(), "output": answers }),
        ),
        (
            "prt_2",
            "bash",
            json!({ "status": "error", "input": { "command": "make" }, "error": feedback }),
        ),
    ];
    for (id, tool, state) in calls {
        let part = json!({ "id": id, "messageID": "msg_1", "type": "tool", "tool": tool, "callID": id, "state": state });
        store(&format!("part/msg_1/{id}"), part);
    }
    assert_eq!(sandbox.texts("ses_1", "prompt"), [ANSWER, "use just"]);
    has(&sandbox.ok(&["snapshot", "ses_1"]), "## Blockers\n(none)");
}

#[test]
fn hermes_goes_on_after_an_answer_without_repeating_anything() {
    let sandbox = Sandbox::new();
    let database = sandbox.home.join(".hermes/state.db");
    write(&database, "");
    let arguments = json!({ "question": "Which store?" }).to_string();
    let calls = json!([{ "id": "c1", "function": { "name": "clarify", "arguments": arguments } }]);
    let answer = json!({ "question": "Which store?", "user_response": "SQLite" });
    let sql = format!(
        "CREATE TABLE schema_version (version);
         CREATE TABLE sessions (id, started_at);
         CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls,
             tool_call_id, timestamp, active DEFAULT 1, compacted DEFAULT 0);
         INSERT INTO sessions VALUES ('asking', 1750000000);
         INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id, timestamp) VALUES
             ('asking', 'user', 'Plan it', NULL, NULL, 1750000001),
             ('asking', 'assistant', '', '{calls}', NULL, 1750000002),
             ('asking', 'tool', '{answer}', NULL, 'c1', 1750000003)"
    );
    execute(&database, &sql);
    assert_eq!(sandbox.texts("asking", "prompt"), ["Plan it", ANSWER]);
    for step in 4..6 {
        let sql = format!(
            "INSERT INTO messages (session_id, role, content, timestamp)
             VALUES ('asking', 'assistant', 'Step {step}', 1750000000 + {step})"
        );
        execute(&database, &sql);
        assert_eq!(sandbox.texts("asking", "prompt"), ["Plan it", ANSWER]);
        assert_eq!(sandbox.json(&["load", "--full", "asking"]).len(), step + 1);
        assert_eq!(sandbox.show("asking")["messages"], step + 1);
    }
}

#[test]
fn a_decision_does_not_title_its_session() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).prompt("ok");
    let command = json!({ "command": "make" });
    refused(
        chat,
        "Bash",
        command,
        "rebase from the release branch first",
    )
    .turn("Make the invoice total round half up", "Done.")
    .save();
    assert_eq!(
        sandbox.show("last")["title"],
        "Make the invoice total round half up"
    );
}
