use super::{context, exported, input_by_model};
use crate::support::*;

const SESSION: &str = "5b1f0c52-7d3e-4a86-9c41-2e8f6a0d7b13";
const FORK: &str = "1fb08f05-5816-4d39-946f-90f02fc47dae";
const PROMPTS: [&str; 2] = [
    "Fix the rounding of the cart's total",
    "Delegate a look at what remains",
];

fn sample_name() -> String {
    format!(".qwen/projects/-home-dev-shop/chats/{SESSION}.jsonl")
}

fn line(kind: &str, parts: Value) -> Value {
    json!({ "type": kind, "message": { "parts": parts } })
}

fn said(kind: &str, text: &str) -> Value {
    line(kind, json!([{ "text": text }]))
}

fn system(subtype: &str, payload: Value) -> Value {
    json!({ "type": "system", "subtype": subtype, "systemPayload": payload })
}

fn with(mut line: Value, field: &str, value: impl Into<Value>) -> Value {
    line[field] = value.into();
    line
}

/// Saves the session `own`. A line's uuid is its index, and its parent the line before.
fn save(sandbox: &Sandbox, lines: &[Value]) {
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        let mut whole = json!({
            "uuid": index.to_string(),
            "parentUuid": index.checked_sub(1).map(|parent| parent.to_string()),
            "sessionId": "own",
            "timestamp": "2026-09-14T09:00:00Z",
            "cwd": sandbox.project,
        });
        for (field, value) in line.as_object().unwrap() {
            whole[field] = value.clone();
        }
        text += &format!("{whole}\n");
    }
    let path = sandbox.home.join(".qwen/projects/shop/chats/own.jsonl");
    write(&path, text);
}

/// A call, and its result with what the client displayed.
fn tool(name: &str, arguments: Value, output: &str, display: Value) -> [Value; 2] {
    let call = json!({ "id": name, "name": name, "args": arguments });
    let response = json!({ "id": name, "name": name, "response": { "output": output } });
    let result = line("tool_result", json!([{ "functionResponse": response }]));
    [
        line("assistant", json!([{ "functionCall": call }])),
        with(
            result,
            "toolCallResult",
            json!({ "resultDisplay": display }),
        ),
    ]
}

#[test]
fn a_session_its_sub_agent_and_its_fork_are_read_and_no_login_is() {
    let sandbox = Sandbox::with_agent_samples(&[".qwen"]);
    for name in [".qwen/oauth_creds.json", ".qwen/settings.json"] {
        write(&sandbox.home.join(name), r#"{"key": "planted-login"}"#);
    }
    assert_eq!(sandbox.first_json(&["import"])["unknown"], json!({}));
    sandbox.assert_archive_lacks("planted-login");

    let session = sandbox.show(SESSION);
    assert_eq!(session["cwd"], "/home/dev/shop");
    assert_eq!(session["model"], "qwen3-coder");
    assert_eq!(sandbox.texts(SESSION, "prompt"), PROMPTS);
    // Eight answers and two requests for the summary, without the sub-agent's.
    assert_eq!(
        session["tokens"],
        json!({ "input": 10_000, "output": 800, "cache_read": 2000, "cache_write": 0 })
    );
    let mut results = exported(&sandbox, "message");
    results.retain(|message| message["changes"].is_array() && message["inherited"] != true);
    assert_eq!(field(&results, "tool"), ["edit", "write_file"]);
    let commands = sandbox.json(&["commands"]);
    assert_eq!(field(&commands, "command"), ["ls prices.csv"]);
    assert_eq!(commands[0]["failed"], true);
    assert_eq!(
        field(&sandbox.json(&["load", SESSION]), "text"),
        ["Summary: the requested fix is in place; the changelog entry is still to do."]
    );

    let subagent = sandbox.show("general-purpose-call_cc3fdd7a8d1e45ea");
    assert_eq!(subagent["parent"], session["id"]);
    assert_eq!(subagent["relation"], "subagent");
    assert_eq!(subagent["title"], "Find TODOs");
    let fork = sandbox.show(FORK);
    assert_eq!(fork["parent"], session["id"]);
    // Its one answer, and a request about the client's memory.
    assert_eq!(fork["tokens"]["input"], 2000);
    assert_eq!(input_by_model(&sandbox), "qwen3-coder 13000");

    sandbox.ok(&["resume", FORK, "--to", "claude", "--cwd", ".", "--print"]);
    let handed_over = read(&files_under(&sandbox.home.join(".claude"))[0]);
    in_order(&handed_over, &[PROMPTS[0], "comparator closure"], &[]);
}

#[test]
fn a_file_that_is_resaved_torn_or_shortened_loses_and_doubles_nothing() {
    let sandbox = Sandbox::with_agent_samples(&[".qwen"]);
    let before = sandbox.show(SESSION);
    let path = sandbox.home.join(sample_name());
    let whole = read(&path);
    let end: String = whole.split_inclusive('\n').skip(8).collect();
    let resaved = format!("\u{feff}{}", whole.replace('\n', "\r\n\r\n"));
    for text in [resaved, whole.replacen("\"functionCall\"", "\"", 1), end] {
        write(&path, text);
        let after = sandbox.show(SESSION);
        assert_eq!(after["messages"], before["messages"]);
        assert_eq!(after["tokens"], before["tokens"]);
        assert_eq!(sandbox.texts(SESSION, "prompt"), PROMPTS);
    }
    sandbox.assert_sound();
}

#[test]
fn named_files_are_not_taken_for_claude_codes_nor_the_other_way() {
    let source = Sandbox::with_agent_samples(&[".qwen"]);
    let loose = source.path("loose.jsonl");
    write(loose.as_ref(), read(&source.home.join(sample_name())));
    Chat::saved(&source, 1, "hello");
    let ways = [
        (loose, vec!["qwen"]),
        (source.path(".qwen"), vec!["qwen", "qwen"]),
        (source.path(".qwen/projects"), vec!["qwen", "qwen"]),
        (source.path(".claude/projects"), vec!["claude"]),
    ];
    for (path, agents) in ways {
        let sandbox = Sandbox::new();
        sandbox.ok(&["import", &path]);
        assert_eq!(field(&sandbox.json(&["list"]), "agent"), agents, "{path}");
    }
}

#[test]
fn the_runtime_folder_has_the_chats_but_not_the_settings() {
    let mut sandbox = Sandbox::with_agent_samples(&[".qwen"]);
    std::fs::rename(sandbox.path(".qwen"), sandbox.path("runtime")).unwrap();
    sandbox.set("QWEN_RUNTIME_DIR", sandbox.path("runtime"));
    sandbox.set("QWEN_HOME", sandbox.path("own"));
    assert_eq!(sandbox.ids(&["list"]), [FORK, SESSION]);
    sandbox.ok(&["setup", "qwen"]);
    assert!(sandbox.home.join("own/settings.json").exists());
}

#[test]
fn only_the_typed_words_are_a_prompt() {
    let sandbox = Sandbox::new();
    let command = |typed: &str, is_sent: bool| {
        let payload = json!({ "phase": "invocation", "rawCommand": typed, "sentToModel": is_sent });
        system("slash_command", payload)
    };
    let with_file = json!([
        { "text": "<system-reminder>manatee</system-reminder>" },
        { "text": "one @a.py" },
        { "text": "\n--- Content from referenced files ---" },
        { "text": "walrus = 1" },
        { "inlineData": { "mimeType": "image/png", "data": "AAAA" } },
    ]);
    let mid_turn = said(
        "user",
        "\n[User message received during tool execution]: four",
    );
    let question = json!({ "questions": [{ "header": "Store", "question": "Which?" }] });
    let answer = "User has provided the following answers:\n\n**Store**: SQLite";
    let [call, result] = tool("ask_user_question", question, answer, Value::Null);
    let lines = [
        with(line("user", with_file), "gitBranch", "cents"),
        command("/stats", false),
        said("user", "two"),
        command("/notes three", true),
        said("user", "Group the narwhals of: three"),
        with(mid_turn, "subtype", "mid_turn_user_message"),
        with(said("user", "A task ended."), "subtype", "notification"),
        call,
        result,
        system("custom_title", json!({ "customTitle": "Sea life" })),
        system("novelty", json!({})),
    ];
    save(&sandbox, &lines);
    let report = sandbox.first_json(&["import"]);
    assert_eq!(report["unknown"], json!({ "system/novelty": 1 }));
    assert_eq!(
        sandbox.texts("own", "prompt"),
        [
            "one @a.py",
            "two",
            "/notes three",
            "four",
            "> Which?\n\nSQLite"
        ]
    );
    has_all(
        &context(&sandbox),
        &["manatee", "walrus", "/stats", "narwhals", "A task ended."],
    );
    has(
        &field(&exported(&sandbox, "message"), "text").join("\n"),
        "image/png, 1 kB",
    );
    assert_eq!(sandbox.show("own")["title"], "Sea life");
    assert_eq!(sandbox.show("own")["branch"], "cents");
}

#[test]
fn a_rewind_leaves_a_branch_and_a_compression_without_a_summary_hides_nothing() {
    let sandbox = Sandbox::new();
    let usage = json!({ "promptTokenCount": 9, "candidatesTokenCount": 2, "totalTokenCount": 14 });
    let history = json!([{ "role": "user", "parts": [{ "text": "one" }] }]);
    let lines = [
        said("user", "one"),
        with(said("assistant", "Yes."), "usageMetadata", usage),
        said("user", "abandoned"),
        with(system("rewind", json!({})), "parentUuid", "1"),
        said("user", "two"),
        system("chat_compression", json!({ "compressedHistory": history })),
        with(system("ui_telemetry", json!({})), "parentUuid", "0"),
    ];
    save(&sandbox, &lines);
    assert_eq!(
        field(&sandbox.json(&["load", "own"]), "text"),
        ["one", "Yes.", "two"]
    );
    assert_eq!(sandbox.ids(&["search", "abandoned"]), ["own"]);
    assert_eq!(sandbox.show("own")["tokens"]["output"], 5);
}

#[test]
fn code_is_rewound_to_what_the_client_recorded_unless_it_cut_that_short() {
    for (is_cut, expected) in [(false, "old"), (true, "new")] {
        let sandbox = Sandbox::new();
        let path = sandbox.project.join("a.txt");
        write(&path, "new");
        let arguments = json!({ "file_path": path, "content": "new" });
        let display = json!({ "originalContent": "old", "originalContentTruncated": is_cut });
        let [call, result] = tool("write_file", arguments, "Successfully overwrote", display);
        save(&sandbox, &[said("user", "Replace it"), call, result]);
        sandbox.rewind_code(&sandbox.reference("own", "Replace it"));
        assert_eq!(read(&path), expected);
    }
}

fn client() -> RealClient {
    let mut client = RealClient::new("qwen", r#"exec $BIN/qwen --auth-type openai --yolo "$@""#);
    client.sandbox.set("OPENAI_BASE_URL", &client.url);
    client.sandbox.set("OPENAI_API_KEY", "dummy-key");
    client.sandbox.set("OPENAI_MODEL", "qwen3-coder");
    client
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn the_client_resumes_a_lost_session_in_a_moved_folder_a_fork_and_a_hand_off() {
    let mut client = client();
    let id = client.start("Mend the flaky migration");
    client.lose(".qwen/projects");
    let moved = client.sandbox.home.join("moved");
    std::fs::rename(&client.sandbox.project, &moved).unwrap();
    client.sandbox.project = moved;
    let sandbox = &client.sandbox;
    in_order(
        &client.resume(&[&id, "--cwd", "."], "second-bananas"),
        &["flaky migration", "CREATE INDEX", "second-bananas"],
        &[],
    );
    assert_eq!(sandbox.texts(&id, "prompt").len(), 2);

    let fork = sandbox.line(&["fork", &sandbox.reference(&id, "order-dependent")]);
    in_order(
        &client.resume(&[&fork], "third-cherries"),
        &[
            "flaky migration",
            "CREATE INDEX",
            "order-dependent",
            "third-cherries",
        ],
        &["second-bananas"],
    );

    sandbox.ok(&["compact", &id, "--keep", "2", "--summary", "the-gist"]);
    in_order(
        &client.resume(&[&id, "--fork-session"], "fourth-dates"),
        &["the-gist", "second-bananas", "fourth-dates"],
        &["flaky migration"],
    );

    let chat = Chat::new(sandbox, 1).turn("in-claude", "Indeed.").save();
    let request = client.resume(&[&chat.id, "--to", "qwen"], "fifth-elders");
    in_order(&request, &["in-claude", "Indeed.", "fifth-elders"], &[]);
    let report = sandbox.first_json(&["import", "--reparse"]);
    assert_eq!(report["unknown"], json!({}));
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn after_setup_the_client_gets_our_tools_and_memories_and_is_archived() {
    let client = client();
    let sandbox = &client.sandbox;
    sandbox.ok(&["memory", "add", "Prefer-quinces"]);
    sandbox.ok(&["setup", "qwen"]);
    Ran::of(
        &mut sandbox.program(sandbox.path("bin/qwen")),
        b"first-apples",
    )
    .ok();
    has_all(
        &client.request("first-apples"),
        &["Prefer-quinces", "\"name\": \"mcp__sessions__search\""],
    );
    assert_eq!(sandbox.ids(&["search", "--no-import", "apples"]).len(), 1);
    assert_eq!(sandbox.texts("last", "prompt"), ["first-apples"]);
}
