//! Histories that the real clients wrote, against the answers that were scripted for them.

use std::path::Path;

use crate::support::*;

fn expected(name: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(&read(
        &repository().join(format!("tests/data/expected-{name}.json")),
    ))
    .unwrap();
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

#[test]
fn claude_code_sessions_agree_with_their_scripts() {
    let (sandbox, expected) = (Sandbox::with_samples(), expected("claude"));
    assert_eq!(
        sandbox.ids(&["list", "--agent", "claude"]).len(),
        expected.len()
    );
    for wanted in &expected {
        let id = text(&wanted["id"]);
        let session = sandbox.show(id);
        assert!(
            wanted["title"].is_null() || session["title"] == wanted["title"],
            "{session}"
        );
        assert_eq!(
            (&session["cwd"], &session["compactions"]),
            (&wanted["cwd"], &wanted["compactions"]),
            "{id}"
        );
        assert_eq!(
            session["branch"].as_str(),
            wanted["git_branch"]
                .as_str()
                .filter(|name| !name.is_empty()),
            "{id}"
        );
        assert_eq!(
            sandbox.texts(id, "prompt"),
            texts(&wanted["user_prompts"]),
            "{id}"
        );
        assert_eq!(tools(&sandbox, id), texts(&wanted["tool_calls"]), "{id}");
        assert_eq!(parent(&sandbox, &session), wanted["parent_session"], "{id}");
        let calls = wanted["own_api_messages"].as_u64().unwrap();
        let tokens = json!({ "input": calls * 100, "output": calls * 50, "cache_read": calls * 300, "cache_write": calls * 20 });
        assert_eq!(session["tokens"], tokens, "{id}");
        let files = [
            items(&wanted["files_changed"]),
            items(&wanted["abandoned"]["files_changed"]),
        ]
        .concat();
        let mut files = field(&files, "path");
        files.sort();
        files.dedup();
        assert_eq!(texts(&session["files"]), files, "{id}");
        let markdown = sandbox.ok(&["export", id]);
        items(&wanted["subagents"])
            .iter()
            .for_each(|subagent| has(&markdown, text(&subagent["prompt"])));
        texts(&wanted["abandoned"]["user_prompts"])
            .iter()
            .for_each(|prompt| has(&markdown, prompt));
        if let Some(word) = wanted["only_in_spilled_output"].as_str() {
            assert_eq!(sandbox.ids(&["search", word]), [id]);
        }
    }
}

#[test]
fn other_agents_sessions_agree_with_their_scripts() {
    let (sandbox, expected) = (Sandbox::with_samples(), expected("others"));
    sandbox.ok(&["import", "--mine", &sandbox.path("billing")]);
    let listed = sandbox.json(&["list", "--subagents"]);
    assert_eq!(
        listed
            .iter()
            .filter(|session| session["agent"] != "claude")
            .count(),
        expected.len()
    );
    for wanted in &expected {
        let id = text(&wanted["id"]);
        let session = sandbox.show(id);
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
            wanted["cwd"].is_null()
                || wanted["agent"] == "contxt"
                || session["cwd"] == wanted["cwd"],
            "{session}"
        );
        let prompts = sandbox.texts(id, "prompt");
        if wanted["subagent_of"].is_null() {
            assert_eq!(
                prompts,
                [
                    texts(&wanted["inherited_prompts"]),
                    texts(&wanted["user_prompts"])
                ]
                .concat(),
                "{id}"
            );
            assert_eq!(parent(&sandbox, &session), wanted["forked_from"], "{id}");
        } else {
            has(&sandbox.ok(&["export", id]), text(&wanted["task"]));
            assert_eq!(parent(&sandbox, &session), wanted["subagent_of"], "{id}");
        }
        if items(&wanted["inherited_prompts"]).is_empty() {
            assert_eq!(tools(&sandbox, id), texts(&wanted["tool_calls"]), "{id}");
        }
        // A fork's count includes the summaries that it inherited.
        let own = "SELECT count(*) FROM messages JOIN sessions ON session = row WHERE kind = 'summary' AND NOT inherited";
        assert_eq!(
            wanted["compactions"],
            query::<u32>(
                &sandbox.database(),
                &format!("{own} AND native_id = '{id}'")
            )
        );
        assert!(
            !wanted["forked_from"].is_null() || session["compactions"] == wanted["compactions"],
            "{id}"
        );
        let names: Vec<_> = texts(&session["files"])
            .iter()
            .map(|path| {
                path.trim_start_matches(&format!("{}/", session["cwd"].as_str().unwrap_or("")))
            })
            .collect();
        // The script meant this session to edit a file, but OpenCode refused the edit.
        let was_refused = id == "ses_d51e93c72ffeuBFRHFP0cXBcEx";
        assert_eq!(
            names,
            if was_refused {
                Vec::new()
            } else {
                texts(&wanted["files_changed"])
            },
            "{id}"
        );
        assert_eq!(
            field(items(&session["event_log"]), "type"),
            texts(&wanted["events"]),
            "{id}"
        );
    }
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
    assert!(
        ["codex", "gemini", "opencode", "hermes", "edgecrab"]
            .iter()
            .all(|agent| agents.contains(agent)),
        "{agents:?}"
    );
}

#[test]
fn from_keeps_nothing_and_changes_nothing() {
    let (sandbox, source) = (Sandbox::new(), Sandbox::with_samples());
    let before = contents(&source.home);
    has(
        &sandbox.ok(&["search", "connection pool", "--from", &source.path("")]),
        "segfault",
    );
    sandbox
        .run(&["pin", "last", "--from", &source.path("")])
        .fails("keeps nothing");
    assert!(contents(&source.home) == before && contents(&sandbox.home).is_empty());
}

#[test]
fn inputs_that_broke_other_tools_hold() {
    let cases: Vec<_> = std::fs::read_dir(repository().join("tests/data/cases"))
        .unwrap()
        .collect();
    assert_eq!(cases.len(), 10);
    cases
        .into_iter()
        .for_each(|case| check_case(&case.unwrap().path()));
}

fn check_case(folder: &Path) {
    let case: Value = serde_json::from_str(&read(&folder.join("case.json"))).unwrap();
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
    texts(&case["export_contains"])
        .iter()
        .for_each(|part| has(&markdown, part));
    texts(&case["export_once"])
        .iter()
        .for_each(|part| assert_eq!(markdown.matches(part).count(), 1, "{part}\n{markdown}"));
    if folder.ends_with("split-assistant-message") {
        let tokens = &sandbox.show("last")["tokens"];
        assert_eq!(
            (&tokens["input"], &tokens["output"]),
            (&json!(2100), &json!(100))
        );
    }
}

#[test]
#[ignore = "reads other people's transcripts from SESSIONS_SHARED"]
fn public_transcripts_import_with_no_record_lost() {
    let sets: Vec<_> = std::fs::read_dir(provided("SESSIONS_SHARED").join("samples/public"))
        .unwrap()
        .collect();
    assert!(!sets.is_empty());
    for set in sets {
        let home = set.unwrap().path().join("home");
        let sandbox = Sandbox::with_home(&home);
        let report = sandbox.json(&["import"]).remove(0);
        assert_eq!(
            (&report["invalid"], &report["unknown"]),
            (&json!(0), &json!({})),
            "{home:?}"
        );
        sandbox.assert_sound();
        let (sessions, restored) = (sandbox.json(&["list"]), sandbox.path("restored"));
        sandbox.ok(&[
            &["restore", "--into", &restored],
            &field(&sessions, "id")[..],
        ]
        .concat());
        let kept = contents(restored.as_ref());
        for (name, bytes) in contents(&home)
            .iter()
            .filter(|(name, _)| name.extension().is_some_and(|it| it == "jsonl"))
        {
            // A file with no message, or a warm-up whose parent is gone, is no session to name. It is kept too.
            let text = String::from_utf8_lossy(bytes);
            let is_nameless = !text.contains("\"message\":") || text.contains("\"Warmup\"");
            let stored = format!(
                "SELECT size FROM originals WHERE '.claude/' || path = '{}'",
                name.display()
            );
            let is_kept = || {
                bytes.is_empty()
                    || (is_nameless && query::<usize>(&sandbox.database(), &stored) == bytes.len())
            };
            assert!(
                kept.iter().any(|(_, held)| held == bytes) || is_kept(),
                "{name:?} did not come back"
            );
        }
        let everything = sandbox.ok(&["export", "--all", "--format", "text", "--no-redact"]);
        let files = contents(&home)
            .into_iter()
            .flat_map(|(_, bytes)| String::from_utf8(bytes));
        let talks = files.filter(|file| {
            !file
                .lines()
                .next()
                .is_some_and(|first| first.contains("\"Warmup\""))
        });
        for record in talks.flat_map(|file| {
            file.lines()
                .flat_map(serde_json::from_str::<Value>)
                .collect::<Vec<_>>()
        }) {
            let replies = items(&record["message"]["content"])
                .iter()
                .filter(|_| record["type"] == "assistant");
            for line in replies.filter_map(|block| block["text"].as_str()?.lines().next()) {
                has(&everything, line.trim());
            }
        }
    }
}
