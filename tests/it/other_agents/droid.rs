use super::views::*;
use crate::support::*;

const FIRST: &str = "83befc9c-3edd-421e-a056-f5ab743a4963";
const FORK: &str = "a9c9f82b-99d3-4ed8-8b70-6115cd462006";

fn transcript(sandbox: &Sandbox, id: &str) -> std::path::PathBuf {
    let name = format!(".factory/sessions/-home-dev-lantern/{id}.jsonl");
    sandbox.home.join(name)
}

#[test]
fn a_session_and_its_fork_are_read_without_the_login_beside_them() {
    let sandbox = Sandbox::with_agent_samples(&[".factory"]);
    for name in [".factory/auth.json", ".factory/settings.json"] {
        write(&sandbox.home.join(name), "planted-login");
    }
    assert_eq!(
        rows(
            &sandbox,
            "SELECT cwd, branch, relation FROM sessions ORDER BY native_id"
        ),
        [
            "/home/dev/lantern | main | null",
            "/home/dev/lantern | main | fork"
        ]
    );
    assert_eq!(
        said(&sandbox, "prompt"),
        ["Change the lamp colour.", "Try green instead."]
    );
    assert_eq!(commands(&sandbox), ["ls missing.cfg | 1"]);
    assert_eq!(
        changes(&sandbox),
        [
            "/home/dev/lantern/colour.py | modified",
            "/home/dev/lantern/COLOURS.md | modified"
        ]
    );
    assert_eq!(
        sandbox.show(FIRST)["tokens"],
        json!({ "input": 7000, "output": 560, "cache_read": 1400, "cache_write": 0 })
    );
    sandbox.assert_archive_lacks("planted-login");
    has_all(
        &handed_over(&sandbox, FORK),
        &["Change the lamp", "Green would work"],
    );
}

#[test]
fn a_summary_covers_up_to_its_anchor_and_a_torn_line_costs_itself() {
    let sandbox = Sandbox::with_agent_samples(&[".factory"]);
    let path = transcript(&sandbox, FORK);
    let summary = json!({
        "type": "compaction_state", "id": "c", "summaryText": "It is amber.",
        "anchorMessage": { "id": "f6de20f0-2109-4834-89a2-65b3d1733dbd" },
    });
    let prompt = json!({
        "type": "message", "id": "p", "parentId": "c753fb72-e812-489e-b996-43a641764732",
        "message": { "role": "user", "content": "<system-reminder>Late.</system-reminder>Red?" },
    });
    write(
        &path,
        format!("{}{summary}\n{{\"type\":\"mes\n{prompt}\n", read(&path)),
    );
    let mut seen = sandbox.json(&["load", FORK]);
    seen.retain(|message| message["kind"] != "context");
    assert_eq!(
        field(&seen, "text"),
        [
            "It is amber.",
            "Try green instead.",
            "Green would work too.",
            "Red?"
        ]
    );
}

#[test]
fn a_lost_session_is_put_back_to_be_resumed() {
    let sandbox = Sandbox::with_agent_samples(&[".factory"]);
    let path = transcript(&sandbox, FIRST);
    let original = read(&path);
    sandbox.ok(&["import"]);
    std::fs::remove_dir_all(sandbox.home.join(".factory")).unwrap();
    let printed = sandbox.ok(&["resume", FIRST, "--print", "--cwd", &sandbox.path("shop")]);
    has(&printed, &format!("droid --resume {FIRST}"));
    assert_eq!(read(&path), original);
    assert!(path.with_extension("settings.json").is_file());
}

#[test]
#[ignore = "needs other people's files"]
fn a_public_session_is_read() {
    let sandbox = Sandbox::with_public_sample("droid");
    assert_eq!(said(&sandbox, "prompt").len(), 1);
    assert_eq!(said(&sandbox, "tool_result").len(), 5);
    assert_eq!(changes(&sandbox).len(), 1);
    assert_eq!(sandbox.show("last")["tokens"]["cache_read"], 42496);
}
