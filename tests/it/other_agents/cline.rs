use super::views::*;
use crate::support::*;

const ID: &str = "1798536560409_wnt7t";
const STEM: &str = ".cline/data/sessions/1798536560409_wnt7t/1798536560409_wnt7t";
const EXTENSION: &str = ".config/Code/User/globalStorage/saoudrizwan.claude-dev";
const TASK: &str = "1760000000000";

#[test]
fn a_session_and_its_subagent_are_read_without_the_login_beside_them() {
    let sandbox = Sandbox::with_agent_samples(&[".cline"]);
    for name in [
        ".cline/data/secrets.json",
        ".cline/data/settings/providers.json",
    ] {
        write(&sandbox.home.join(name), "planted-login");
    }
    assert_eq!(
        rows(
            &sandbox,
            "SELECT cwd, branch, relation FROM sessions ORDER BY native_id"
        ),
        [
            "/home/dev/lantern | main | null",
            "/home/dev/lantern | main | subagent"
        ]
    );
    assert_eq!(
        said(&sandbox, "prompt"),
        ["Make the lamp timer wait longer.", "Count the wicks."]
    );
    assert_eq!(
        commands(&sandbox),
        ["cat timer.py | 0", "ls missing.cfg | 1"]
    );
    assert_eq!(
        changes(&sandbox),
        [
            "/home/dev/lantern/timer.py | modified",
            "/home/dev/lantern/absent.py | created",
            "/home/dev/lantern/NOTES.md | created",
        ]
    );
    assert_eq!(usage(&sandbox), "8 | 8000 | 400 | 1600 | 0");
    sandbox.assert_archive_lacks("planted-login");
    has_all(
        &handed_over(&sandbox, ID),
        &["Make the lamp", "DELAY = 5", "thirty seconds"],
    );
}

#[test]
fn a_rewritten_session_doubles_nothing_and_a_compaction_hides_what_it_covers() {
    let sandbox = Sandbox::with_agent_samples(&[".cline"]);
    let before = message_count(&sandbox);
    rewrite(&sandbox, &format!("{STEM}.messages.json"), |log| {
        log["messages"][2]["id"] = "msg_4x5CscV9_again".into();
    });
    assert_eq!(message_count(&sandbox), before);

    let summary = json!({ "metadata": { "kind": "compaction_summary", "summary": "Slower." } });
    let view =
        json!({ "source_message_count": 14, "messages": [summary, { "id": "msg_n8IBO4Ja" }] });
    write(
        &sandbox.home.join(format!("{STEM}.compaction.json")),
        view.to_string(),
    );
    assert_eq!(
        field(&sandbox.json(&["load", ID]), "text"),
        ["Slower.", "The lamp now waits thirty seconds."]
    );

    rewrite(&sandbox, &format!("{STEM}.messages.json"), |log| {
        log["messages"].as_array_mut().unwrap().truncate(3);
    });
    assert_eq!(message_count(&sandbox), before + 1);
}

#[test]
fn a_lost_session_is_put_back_to_be_resumed() {
    let sandbox = Sandbox::with_agent_samples(&[".cline"]);
    let folder = sandbox.home.join(".cline");
    let originals = contents(&folder);
    sandbox.ok(&["import"]);
    std::fs::remove_dir_all(&folder).unwrap();
    let printed = sandbox.ok(&["resume", ID, "--print", "--cwd", &sandbox.path("shop")]);
    has(&printed, &format!("cline --id {ID}"));
    assert_eq!(contents(&folder), originals);
}

#[test]
fn a_task_with_calls_in_xml_is_read() {
    let sandbox = Sandbox::with_agent_samples(&[EXTENSION]);
    assert_eq!(
        rows(&sandbox, "SELECT agent, cwd, last_active FROM sessions"),
        ["cline | /home/dev/kiln (old) | 2025-10-09T08:53:25.000Z"]
    );
    assert_eq!(
        said(&sandbox, "prompt"),
        ["Slow the kiln down.", "Leave the glaze alone."]
    );
    assert_eq!(
        said(&sandbox, "reply"),
        ["I will read it.", "The kiln heats more slowly."]
    );
    assert_eq!(said(&sandbox, "thinking"), ["The rate is in fire.py."]);
    assert_eq!(said(&sandbox, "attachment"), ["image/png, 1 kB"]);
    assert_eq!(commands(&sandbox), ["make bisque | 1"]);
    assert_eq!(
        changes(&sandbox),
        ["/home/dev/kiln (old)/fire.py | modified"]
    );
    assert_eq!(usage(&sandbox), "5 | 500 | 50 | 250 | 0");
    has_all(
        &handed_over(&sandbox, TASK),
        &["Slow the kiln", r"-RATE = 9\n+RATE = 3"],
    );
}

#[test]
fn a_task_that_is_taken_back_keeps_both_branches() {
    let sandbox = Sandbox::with_agent_samples(&[EXTENSION]);
    let before = message_count(&sandbox);
    let history = format!("{EXTENSION}/tasks/{TASK}/api_conversation_history.json");
    rewrite(&sandbox, &history, |records| {
        let records = records.as_array_mut().unwrap();
        records.truncate(9);
        records.push(json!({ "role": "assistant", "content": "Another ending." }));
    });
    assert_eq!(message_count(&sandbox), before + 1);
    assert_eq!(
        sandbox.texts(TASK, "reply"),
        ["I will read it.", "Another ending."]
    );
}

#[test]
fn tasks_are_found_in_other_editors_and_on_other_systems() {
    for root in [
        "Library/Application Support/Cursor/User/globalStorage/saoudrizwan.claude-dev",
        "AppData/Roaming/Windsurf/User/globalStorage/saoudrizwan.claude-dev",
        ".cline/data",
    ] {
        let sandbox = Sandbox::new();
        let sample = repository().join("tests/data/agents").join(EXTENSION);
        copy_tree(&sample, &sandbox.home.join(root));
        assert_eq!(rows(&sandbox, "SELECT native_id FROM sessions"), [TASK]);
    }
}

#[test]
#[ignore = "needs other people's files"]
fn a_public_task_is_read() {
    let sandbox = Sandbox::with_public_sample("cline");
    assert_eq!(said(&sandbox, "prompt").len(), 2);
    assert_eq!(said(&sandbox, "tool_call").len(), 37);
    assert_eq!(said(&sandbox, "tool_result").len(), 36);
    assert_eq!(usage(&sandbox), "21 | 399 | 6469 | 1421489 | 0");
}
