//! Histories that the real clients wrote, against the answers that were scripted for them.

use std::path::Path;

use crate::support::*;

fn expected(name: &str) -> Vec<Value> {
    let all = read_json(&repository().join(format!("tests/data/expected-{name}.json")));
    items(&all["sessions"]).to_vec()
}

fn texts(list: &Value) -> Vec<&str> {
    items(list).iter().map(text).collect()
}

fn tools(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let messages = sandbox.json(&["load", "--full", id]);
    messages
        .iter()
        .filter(|message| message["kind"] == "tool_call")
        .map(|call| text(&call["tool"]).into())
        .collect()
}

fn parent(sandbox: &Sandbox, session: &Value) -> Value {
    session["parent"]
        .as_str()
        .map_or(Value::Null, |id| sandbox.show(id)["native_id"].clone())
}

#[test]
fn the_first_search_needs_no_other_step() {
    let found = Sandbox::with_samples().ids(&["search", "segfault connection pool"]);
    assert_eq!(found[0], "22222222-2222-4222-8222-222222222222");
}

/// The mock model reported the same usage for every request.
fn scripted_tokens(wanted: &Value) -> Value {
    let calls = wanted["own_api_messages"].as_u64().unwrap();
    json!({
        "input": calls * 100,
        "output": calls * 50,
        "cache_read": calls * 300,
        "cache_write": calls * 20,
    })
}

/// The files that were changed on any branch.
fn scripted_files(wanted: &Value) -> Vec<&str> {
    let mut files = field(items(&wanted["files_changed"]), "path");
    files.extend(field(items(&wanted["abandoned"]["files_changed"]), "path"));
    files.sort();
    files.dedup();
    files
}

#[test]
fn claude_code_sessions_agree_with_their_scripts() {
    let sandbox = Sandbox::with_samples();
    let expected = expected("claude");
    let empty_sessions = 2;
    assert_eq!(
        sandbox.ids(&["list", "--agent", "claude"]).len(),
        expected.len() - empty_sessions
    );
    for wanted in &expected {
        let id = text(&wanted["id"]);
        let session = sandbox.show(id);
        if !wanted["title"].is_null() {
            assert_eq!(session["title"], wanted["title"], "{id}");
        }
        assert_eq!(session["cwd"], wanted["cwd"], "{id}");
        assert_eq!(session["compactions"], wanted["compactions"], "{id}");
        let branch = wanted["git_branch"]
            .as_str()
            .filter(|name| !name.is_empty());
        assert_eq!(session["branch"].as_str(), branch, "{id}");
        assert_eq!(
            sandbox.texts(id, "prompt"),
            texts(&wanted["user_prompts"]),
            "{id}"
        );
        assert_eq!(tools(&sandbox, id), texts(&wanted["tool_calls"]), "{id}");
        assert_eq!(parent(&sandbox, &session), wanted["parent_session"], "{id}");
        assert_eq!(session["tokens"], scripted_tokens(wanted), "{id}");
        assert_eq!(texts(&session["files"]), scripted_files(wanted), "{id}");
        let markdown = sandbox.ok(&["export", id]);
        for subagent in items(&wanted["subagents"]) {
            has(&markdown, text(&subagent["prompt"]));
        }
        has_all(&markdown, &texts(&wanted["abandoned"]["user_prompts"]));
        if let Some(word) = wanted["only_in_spilled_output"].as_str() {
            assert_eq!(sandbox.ids(&["search", word]), [id]);
        }
    }
}

#[test]
fn other_agents_sessions_agree_with_their_scripts() {
    let sandbox = Sandbox::with_samples();
    let expected = expected("others");
    sandbox.ok(&["import", "--mine", &sandbox.path("billing")]);
    let mut listed = sandbox.json(&["list", "--subagents"]);
    listed.retain(|session| session["agent"] != "claude");
    assert_eq!(listed.len(), expected.len());
    for wanted in &expected {
        let session = sandbox.show(text(&wanted["id"]));
        check_facts(&session, wanted);
        check_conversation(&sandbox, &session, wanted);
        check_compactions(&sandbox, &session, wanted);
        check_files_and_events(&session, wanted);
    }
}

fn check_facts(session: &Value, wanted: &Value) {
    assert_eq!(session["agent"], wanted["agent"]);
    assert!(
        wanted["title"].is_null() || session["title"] == wanted["title"],
        "{session}"
    );
    assert!(
        wanted["git_branch"].is_null() || session["branch"] == wanted["git_branch"],
        "{session}"
    );
    assert!(
        wanted["cwd"].is_null() || wanted["agent"] == "contxt" || session["cwd"] == wanted["cwd"],
        "{session}"
    );
}

fn check_conversation(sandbox: &Sandbox, session: &Value, wanted: &Value) {
    let id = text(&wanted["id"]);
    if wanted["subagent_of"].is_null() {
        let mut prompts = texts(&wanted["inherited_prompts"]);
        prompts.extend(texts(&wanted["user_prompts"]));
        assert_eq!(sandbox.texts(id, "prompt"), prompts, "{id}");
        assert_eq!(parent(sandbox, session), wanted["forked_from"], "{id}");
    } else {
        has(&sandbox.ok(&["export", id]), text(&wanted["task"]));
        assert_eq!(parent(sandbox, session), wanted["subagent_of"], "{id}");
    }
    if items(&wanted["inherited_prompts"]).is_empty() {
        assert_eq!(tools(sandbox, id), texts(&wanted["tool_calls"]), "{id}");
    }
}

fn check_compactions(sandbox: &Sandbox, session: &Value, wanted: &Value) {
    let id = text(&wanted["id"]);
    // A fork's count includes the summaries that it inherited.
    let own = format!(
        "SELECT count(*) FROM messages JOIN sessions ON session = row
         WHERE kind = 'summary' AND NOT inherited AND native_id = '{id}'"
    );
    assert_eq!(
        wanted["compactions"],
        query::<u32>(&sandbox.database(), &own)
    );
    assert!(
        !wanted["forked_from"].is_null() || session["compactions"] == wanted["compactions"],
        "{id}"
    );
}

fn check_files_and_events(session: &Value, wanted: &Value) {
    let id = text(&wanted["id"]);
    let folder = format!("{}/", session["cwd"].as_str().unwrap_or(""));
    let names: Vec<_> = texts(&session["files"])
        .iter()
        .map(|path| path.trim_start_matches(&folder))
        .collect();
    // The script meant this session to edit a file, but OpenCode refused the edit.
    let was_refused = id == "ses_d51e93c72ffeuBFRHFP0cXBcEx";
    if was_refused {
        assert!(names.is_empty(), "{id}: {names:?}");
    } else {
        assert_eq!(names, texts(&wanted["files_changed"]), "{id}");
    }
    assert_eq!(
        field(items(&session["event_log"]), "type"),
        texts(&wanted["events"]),
        "{id}"
    );
}

#[test]
fn importing_again_changes_nothing_and_the_sources_are_untouched() {
    let sandbox = Sandbox::with_samples();
    assert_eq!(sandbox.json(&["import"])[0]["unknown"], json!({}));
    let state = sandbox.full_state();
    assert_eq!(sandbox.json(&["import"])[0]["sessions"], 0);
    for (name, bytes) in contents(&repository().join("samples/home")) {
        assert!(
            std::fs::read(sandbox.home.join(&name)).unwrap() == bytes,
            "{name:?}"
        );
        // A new time, so that each is read again.
        write(&sandbox.home.join(name), bytes);
    }
    assert_eq!(sandbox.json(&["import"])[0]["messages"], 0);
    assert_eq!(sandbox.full_state(), state);
    sandbox.ok(&["import", "--reparse"]);
    assert_eq!(sandbox.full_state(), state);
    sandbox.assert_sound();
}

#[test]
fn one_search_spans_the_agents() {
    let found = Sandbox::with_samples().json(&["search", "trait bounds"]);
    let agents = field(&found, "agent");
    for agent in ["codex", "gemini", "opencode", "hermes", "edgecrab"] {
        assert!(agents.contains(&agent), "{agents:?}");
    }
}

#[test]
fn from_keeps_nothing_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let source = Sandbox::with_samples();
    let before = contents(&source.home);
    has(
        &sandbox.ok(&["search", "connection pool", "--from", &source.path("")]),
        "segfault",
    );
    sandbox
        .run(&["pin", "last", "--from", &source.path("")])
        .fails("keeps nothing");
    assert!(contents(&source.home) == before);
    assert!(contents(&sandbox.home).is_empty());
}

#[test]
fn inputs_that_broke_other_tools_hold() {
    let cases = entries(&repository().join("tests/data/cases"));
    assert_eq!(cases.len(), 10);
    for case in cases {
        check_case(&case);
    }
}

fn check_case(folder: &Path) {
    let case = read_json(&folder.join("case.json"));
    let sandbox = Sandbox::with_home(&folder.join("home"));
    assert_eq!(case["sessions"], sandbox.ids(&["list"]).len(), "{folder:?}");
    for (queries, code) in [("finds", 0), ("misses", 1)] {
        for query in texts(&case[queries]) {
            assert_eq!(
                sandbox.run(&["search", "--exact", "--", query]).code,
                code,
                "{folder:?}: {query}"
            );
        }
    }
    let markdown = sandbox.ok(&["export", "--all"]);
    has_all(&markdown, &texts(&case["export_contains"]));
    for part in texts(&case["export_once"]) {
        assert_eq!(markdown.matches(part).count(), 1, "{part}\n{markdown}");
    }
    if folder.ends_with("split-assistant-message") {
        let tokens = &sandbox.show("last")["tokens"];
        assert_eq!(tokens["input"], 2100);
        assert_eq!(tokens["output"], 100);
    }
}

#[test]
#[ignore = "reads other people's transcripts from SESSIONS_SHARED"]
fn public_transcripts_import_with_no_record_lost() {
    let sets = entries(&provided("SESSIONS_SHARED").join("samples/public"));
    assert!(!sets.is_empty());
    for set in sets {
        let home = set.join("home");
        let sandbox = Sandbox::with_home(&home);
        let report = sandbox.first_json(&["import"]);
        assert_eq!(report["invalid"], 0, "{home:?}");
        assert_eq!(report["unknown"], json!({}), "{home:?}");
        sandbox.assert_sound();
        assert_every_transcript_is_kept(&sandbox, &home);
        assert_every_reply_is_exported(&sandbox, &home);
    }
}

fn assert_every_transcript_is_kept(sandbox: &Sandbox, home: &Path) {
    // A plain `list` leaves out a thread that has only a built-in command.
    let sessions = sandbox.json(&["sql", "SELECT id FROM sessions WHERE id = top_level"]);
    let restored = sandbox.restore_into("restored", &sessions);
    for (name, bytes) in contents(home) {
        let came_back = restored.iter().any(|(_, held)| *held == bytes);
        if came_back || bytes.is_empty() || !has_extension(&name, "jsonl") {
            continue;
        }
        // A file with no message, or a warm-up whose parent is gone, is no session to name. It is
        // kept too.
        let text = String::from_utf8_lossy(&bytes);
        let is_nameless = !text.contains("\"message\":") || text.contains("\"Warmup\"");
        assert!(is_nameless, "{name:?} did not come back");
        let size = format!(
            "SELECT size FROM originals WHERE '.claude/' || path = '{}'",
            name.display()
        );
        assert_eq!(
            query::<usize>(&sandbox.database(), &size),
            bytes.len(),
            "{name:?}"
        );
    }
}

fn assert_every_reply_is_exported(sandbox: &Sandbox, home: &Path) {
    let everything = sandbox.ok(&["export", "--all", "--format", "text", "--no-redact"]);
    for (_, bytes) in contents(home) {
        let Ok(file) = String::from_utf8(bytes) else {
            continue;
        };
        let first_line = file.lines().next().unwrap_or_default();
        if first_line.contains("\"Warmup\"") {
            continue;
        }
        for record in file.lines().flat_map(serde_json::from_str::<Value>) {
            if record["type"] != "assistant" {
                continue;
            }
            let blocks = items(&record["message"]["content"]).iter();
            for line in blocks.filter_map(|block| block["text"].as_str()?.lines().next()) {
                has(&everything, line.trim());
            }
        }
    }
}
