use super::exported;
use super::views::{changes, failures, handed_over};
use crate::support::*;

const ID: &str = "c0550000-0000-4000-8000-000000000001";
const SUBAGENT: &str = "c0550000-0000-4000-8000-000000000002";
const OLD: &str = "c0550000-0000-4000-8000-000000000003";
const EDITOR: &str = ".config/Cursor";
const DATABASE: &str = ".config/Cursor/User/globalStorage/state.vscdb";
const PROMPT: &str = "Show the tide heights in metres";
const REPLIES: [&str; 2] = ["I will change the unit.", "Heights are in metres now."];

fn add_sample(sandbox: &Sandbox, folder: &str, to: &str) {
    let sample = repository().join("tests/data/agents").join(folder);
    copy_tree(&sample, &sandbox.home.join(to));
}

fn transcript(sandbox: &Sandbox) -> std::path::PathBuf {
    let folder = ".cursor/projects/home-dev-tide-tables/agent-transcripts";
    sandbox.home.join(format!("{folder}/{ID}/{ID}.jsonl"))
}

/// The active branch, without the numbers, which tell the order of arrival.
fn branch(sandbox: &Sandbox) -> Vec<Value> {
    let mut messages = sandbox.json(&["load", "--full", ID]);
    for message in &mut messages {
        message["number"].take();
    }
    messages
}

/// The editor, with its database open.
struct Editor(rusqlite::Connection);

impl Editor {
    fn open(sandbox: &Sandbox) -> Self {
        let connection = rusqlite::Connection::open(sandbox.home.join(DATABASE)).unwrap();
        connection
            .execute_batch("PRAGMA journal_mode = WAL")
            .unwrap();
        Self(connection)
    }

    fn put(&self, bubble: &str, second: u32, mut fields: Value) {
        fields["createdAt"] = json!(format!("2026-09-14T09:01:{second:02}Z"));
        let row = (format!("bubbleId:{ID}:{bubble}"), fields.to_string());
        self.0
            .execute("INSERT INTO cursorDiskKV VALUES (?, ?)", row)
            .unwrap();
    }

    fn set(&self, path: &str, value: Value) {
        let sql = "UPDATE cursorDiskKV SET value = json_set(value, ?, json(?)) WHERE key = ?";
        let values = (path, value.to_string(), format!("composerData:{ID}"));
        self.0.execute(sql, values).unwrap();
    }

    fn append(&self, bubble: &str, second: u32, fields: Value) {
        self.put(bubble, second, fields);
        self.set(
            "$.fullConversationHeadersOnly[#]",
            json!({ "bubbleId": bubble }),
        );
    }
}

#[test]
fn the_editors_conversations_are_read_on_every_system_without_its_secrets() {
    for folder in [
        EDITOR,
        "Library/Application Support/Cursor",
        "AppData/Roaming/Cursor",
    ] {
        let sandbox = Sandbox::new();
        add_sample(&sandbox, EDITOR, folder);
        assert_eq!(sandbox.ids(&["list"]), [ID, OLD]);
        sandbox.assert_archive_lacks("made-up-");
    }
}

#[test]
fn a_conversation_has_all_that_its_rows_tell() {
    let sandbox = Sandbox::with_agent_samples(&[EDITOR]);
    let session = sandbox.show(ID);
    assert_eq!(session["title"], "Metric tide heights");
    assert_eq!(session["cwd"], "/home/dev/tide-tables");
    assert_eq!(session["branch"], "metric");
    assert_eq!(session["model"], "composer-2");
    assert_eq!(session["tokens"]["input"], 900);
    assert_eq!(sandbox.texts(ID, "prompt"), [PROMPT]);
    assert_eq!(sandbox.texts(ID, "reply"), REPLIES);
    assert_eq!(
        failures(&sandbox, ID),
        ["The file is read-only", "1 failed"]
    );
    assert_eq!(
        changes(&sandbox),
        [
            "/home/dev/tide-tables/tides.py | modified",
            "/home/dev/tide-tables/UNITS.md | created"
        ]
    );
    let edit: Value = serde_json::from_str(&sandbox.texts(ID, "tool_call")[0]).unwrap();
    assert_eq!(edit["edits"][0]["new_string"], "import csv\nUNIT = \"m\"\n");
    assert_eq!(sandbox.show(SUBAGENT)["parent"], session["id"]);
    assert_eq!(sandbox.ids(&["list", "--subagents"]).len(), 3);
    assert_eq!(sandbox.show(OLD)["cwd"], "/home/dev/sea buoys");
    assert_eq!(sandbox.texts(OLD, "reply"), ["Its battery is flat."]);
    has_all(&handed_over(&sandbox, ID), &[PROMPT, "pytest"]);
    sandbox.assert_sound();
}

#[test]
fn a_transcript_alone_is_a_session_that_keeps_what_is_rewritten() {
    let sandbox = Sandbox::with_agent_samples(&[".cursor"]);
    assert_eq!(sandbox.show(ID)["cwd"], "/home/dev/tide-tables");
    assert_eq!(sandbox.texts(ID, "prompt"), [PROMPT]);
    assert_eq!(sandbox.texts(ID, "reply"), REPLIES);
    has(
        &changes(&sandbox).concat(),
        "/home/dev/tide-tables/tides.py | modified",
    );
    let count = sandbox.show(ID)["messages"].as_u64().unwrap();

    let path = transcript(&sandbox);
    let rewritten = read(&path).replace(REPLIES[1], "All metric.");
    write(
        &path,
        format!("\u{feff}{}", rewritten.replace('\n', "\r\n")),
    );
    assert_eq!(sandbox.texts(ID, "reply"), [REPLIES[0], "All metric."]);
    write(&path, rewritten.lines().next().unwrap());
    sandbox.ok(&["import", "--reparse"]);
    assert_eq!(sandbox.show(ID)["messages"], count + 1);
    has_all(&handed_over(&sandbox, ID), &[PROMPT, "All metric."]);
}

#[test]
fn a_conversation_in_both_stores_is_the_editors_whichever_is_met_first() {
    let alone = Sandbox::with_agent_samples(&[EDITOR]);
    let assert_is_editors = |sandbox: &Sandbox| {
        assert_eq!(branch(sandbox), branch(&alone));
        assert_eq!(changes(sandbox), changes(&alone));
        for fact in ["messages", "title", "tokens", "started"] {
            assert_eq!(sandbox.show(ID)[fact], alone.show(ID)[fact], "{fact}");
        }
        sandbox.assert_sound();
    };
    for order in [[EDITOR, ".cursor"], [".cursor", EDITOR]] {
        let sandbox = Sandbox::new();
        for folder in order {
            add_sample(&sandbox, folder, folder);
            sandbox.ok(&["import"]);
        }
        assert_is_editors(&sandbox);
        sandbox.ok(&["import", "--reparse"]);
        assert_is_editors(&sandbox);
    }
    assert_is_editors(&Sandbox::with_agent_samples(&[EDITOR, ".cursor"]));

    // Over SSH, the transcript lies on another machine than the editor.
    let host = Sandbox::with_agent_samples(&[".cursor"]);
    let laptop = Sandbox::with_agent_samples(&[EDITOR]);
    let remote = host.path("remote");
    for machine in [&host, &laptop, &host] {
        machine.ok(&["sync", &remote]);
    }
    assert_is_editors(&host);
    assert_is_editors(&laptop);
}

#[test]
fn a_transcript_that_is_ahead_of_the_editor_goes_on_from_it() {
    let sandbox = Sandbox::with_agent_samples(&[EDITOR, ".cursor"]);
    let query = "<attached_files>wind.py</attached_files><user_query>And the wind</user_query>";
    let line = json!({ "role": "user", "message": { "content": [{ "text": query }] } });
    let path = transcript(&sandbox);
    write(&path, format!("{}{line}\n", read(&path)));
    assert_eq!(sandbox.texts(ID, "prompt"), [PROMPT, "And the wind"]);
    let editor = Editor::open(&sandbox);
    editor.append("p", 0, json!({ "type": 1, "text": "And the wind" }));
    editor.append("r", 1, json!({ "type": 2, "text": "In knots." }));
    assert_eq!(sandbox.texts(ID, "reply")[2], "In knots.");
    assert_eq!(sandbox.show(ID)["messages"], 16);
}

#[test]
fn bubbles_that_are_rewritten_in_place_are_noticed() {
    let sandbox = Sandbox::with_agent_samples(&[EDITOR]);
    let editor = Editor::open(&sandbox);
    let running = json!({ "name": "run_terminal_cmd", "toolCallId": "t", "status": "loading" });
    let mut bubble = json!({ "type": 2, "text": "Once", "toolFormerData": running });
    editor.append("x", 0, bubble.clone());
    assert_eq!(sandbox.show(ID)["messages"], 16);

    bubble["text"] = json!("Once more");
    bubble["toolFormerData"]["status"] = json!("completed");
    bubble["toolFormerData"]["rawArgs"] = json!(r#"{"command":"rm -r data"}"#);
    bubble["toolFormerData"]["result"] = json!(r#"{"rejected":true,"output":"\ud83d"}"#);
    editor.put("x", 0, bubble);
    has(&sandbox.texts(ID, "tool_call")[5], "rm -r data");
    has(&failures(&sandbox, ID)[2], "rejected");
    assert_eq!(sandbox.texts(ID, "reply")[2], "Once more");
    assert_eq!(sandbox.show(ID)["messages"], 17);

    // This keeps the row's place and its length.
    let sql = "UPDATE cursorDiskKV SET value = replace(value, 'Once more', 'Narwhals!')";
    editor.0.execute(sql, []).unwrap();
    assert_eq!(sandbox.ids(&["search", "narwhals"]), [ID]);
}

#[test]
fn a_prompt_that_is_sent_again_starts_a_branch() {
    for sees_first_attempt in [true, false] {
        let sandbox = Sandbox::with_agent_samples(&[EDITOR, ".cursor"]);
        if sees_first_attempt {
            sandbox.ok(&["import"]);
        }
        let editor = Editor::open(&sandbox);
        editor.set("$.fullConversationHeadersOnly", json!([]));
        editor.append("p", 0, json!({ "type": 1, "text": PROMPT }));
        editor.append("r", 1, json!({ "type": 2, "text": "They are already." }));
        assert_eq!(sandbox.texts(ID, "reply"), ["They are already."]);
        assert_eq!(sandbox.show(ID)["messages"], 16);
        let sql = "DELETE FROM cursorDiskKV WHERE key GLOB 'bubbleId:*:b?'";
        editor.0.execute(sql, []).unwrap();
        sandbox.ok(&["import", "--reparse"]);
        assert_eq!(sandbox.texts(ID, "reply"), ["They are already."]);
        assert_eq!(sandbox.show(ID)["messages"], 16);
    }
}

#[test]
fn a_summary_is_read_and_a_bad_row_costs_that_row() {
    let sandbox = Sandbox::with_agent_samples(&[EDITOR]);
    let editor = Editor::open(&sandbox);
    let summary = json!({ "summary": "Now metric.", "truncationLastBubbleIdInclusive": "b9" });
    editor.append("odd", 0, json!({ "type": 7 }));
    editor.append(
        "p",
        1,
        json!({ "type": 1, "text": "Next", "conversationSummary": summary }),
    );
    let sql = format!(
        r#"INSERT INTO cursorDiskKV VALUES ('bubbleId:{ID}:b2', '{{"blobEncryptionKey": "made-up-')"#
    );
    editor.0.execute(&sql, []).unwrap();
    assert_eq!(
        field(&sandbox.json(&["load", ID]), "text"),
        ["Now metric.", "Next"]
    );
    let sessions = json!(exported(&sandbox, "session")).to_string();
    has(&sessions, r#"{"invalid":1,"unknown":{"bubble 7":1}}"#);
    sandbox.assert_archive_lacks("made-up-");
}

#[test]
fn setup_registers_the_server_beside_the_users_own() {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join(".cursor/mcp.json");
    let own = "{\n  \"mcpServers\": {\n    \"mine\": {}\n  }\n}\n";
    write(&path, own);
    sandbox.ok(&["setup", "cursor"]);
    assert_eq!(
        read_json(&path)["mcpServers"]["sessions"]["args"],
        json!(["mcp"])
    );
    sandbox.ok(&["setup", "cursor", "--remove"]);
    assert_eq!(read(&path), own);
}

#[test]
#[ignore = "needs SESSIONS_SHARED"]
fn other_peoples_files_are_read() {
    let sandbox = Sandbox::with_public_sample("cursor");
    let in_editor = "ad9f62d0-57b4-42f4-9310-b6fd3213af85";
    let in_transcript = "00000000-0000-4000-8000-000000000001";
    for (id, folder, replies, calls) in [
        (in_editor, "/cursortest2", 10, 10),
        (in_transcript, "/testing-gitflows-git-ai", 3, 10),
    ] {
        assert!(text(&sandbox.show(id)["cwd"]).ends_with(folder));
        assert_eq!(sandbox.texts(id, "prompt").len(), 1);
        assert_eq!(sandbox.texts(id, "reply").len(), replies);
        assert_eq!(sandbox.texts(id, "tool_call").len(), calls);
    }
    assert_eq!(failures(&sandbox, in_editor).len(), 1);
    assert_eq!(changes(&sandbox).concat().matches("created").count(), 2);
    assert_eq!(sandbox.ids(&["list", "--subagents"]).len(), 2);
    sandbox.assert_sound();
}
