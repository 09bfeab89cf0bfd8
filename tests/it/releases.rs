//! What each released format stored opens whole. The folders in `tests/data/releases` are never
//! changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::later_releases::{UNKNOWN_RECORD, import, later_export};
use crate::support::*;

fn releases() -> Vec<PathBuf> {
    let folders = std::fs::read_dir(repository().join("tests/data/releases")).unwrap();
    let releases: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    releases
}

/// Later releases may add fields, but the old ones keep their values.
#[track_caller]
fn assert_fields_kept(old: &Value, new: &Value) {
    for (field, value) in old.as_object().unwrap() {
        assert_eq!(&new[field], value, "{field} of {new}");
    }
}

/// Release 1 cut a title from a prompt at 50 characters. It must now go on from there.
fn with_whole_title(old: &Value, new: &Value) -> Value {
    let mut old = old.clone();
    if let Some(cut) = old["title"].as_str()
        && matches!(cut.chars().count(), 49 | 50)
    {
        assert!(text(&new["title"]).starts_with(cut), "{cut} became {new}");
        old["title"] = new["title"].clone();
    }
    old
}

/// Every message of an export, abandoned ones too, by its session's id and its key.
fn exported_messages(export: &str) -> BTreeMap<(String, String), Value> {
    let mut messages = BTreeMap::new();
    let mut session = String::new();
    for line in export.lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        if record["type"] == "session" {
            session = text(&record["id"]).into();
        } else if record["type"] == "message" {
            messages.insert((session.clone(), text(&record["key"]).into()), record);
        }
    }
    messages
}

fn assert_holds(sandbox: &Sandbox, release: &Path) {
    let expected: Vec<(Value, Vec<Value>)> =
        serde_json::from_str(&read(&release.join("state.json"))).unwrap();
    let found = sandbox.state();
    assert_eq!(found.len(), expected.len());
    for ((session, messages), (old_session, old_messages)) in found.iter().zip(&expected) {
        assert_fields_kept(&with_whole_title(old_session, session), session);
        assert_eq!(messages.len(), old_messages.len());
        for (old, new) in old_messages.iter().zip(messages) {
            assert_fields_kept(old, new);
        }
    }

    // The export also has each message's model and usage, and the abandoned branches.
    let export = sandbox.ok(&["export", "--all", "--format", "jsonl", "--no-import"]);
    let found = exported_messages(&export);
    for (key, old) in exported_messages(&read(&release.join("export.jsonl"))) {
        assert_fields_kept(&old, &found[&key]);
    }

    let results = sandbox.json(&["search", "segfault connection pool", "--exact"]);
    assert_eq!(field(&results, "title"), ["pool-crash"]);
    crate::stats::verified_stats(sandbox);
    sandbox.assert_sound();
}

#[test]
fn every_released_backup_export_and_remote_opens_whole() {
    let ways: [&[&str]; 4] = [
        &["import", "--mine", "home"],
        &["import", "--mine", "export.jsonl"],
        &["sync", "remote"],
        &["sync", "sealed"],
    ];
    for release in releases() {
        for way in ways {
            let sandbox = Sandbox::new();
            copy_tree(&release, &sandbox.project);
            if way[1] == "sealed" {
                sandbox.configure("[sync]\nkey_file = '~/shop/test-key.txt'");
            }
            sandbox.ok(way);
            assert_holds(&sandbox, &release);
        }
    }
}

#[test]
fn every_released_home_opens_whole_before_and_after_it_is_read_again() {
    for release in releases() {
        let sandbox = Sandbox::new();
        copy_tree(&release.join("home"), &sandbox.archive());
        assert_holds(&sandbox, &release);
        sandbox.ok(&["import"]);
        assert_holds(&sandbox, &release);
        let billed = "SELECT sum(input + output + cache_read + cache_write) FROM";
        assert_eq!(
            query::<u64>(&sandbox.database(), &format!("{billed} requests")),
            query::<u64>(&sandbox.database(), &format!("{billed} messages"))
        );
        // Release 1 noted no model for what Codex was billed.
        let codex_requests = "SELECT count(*), count(r.model) FROM requests r
            JOIN sessions s ON s.row = r.session WHERE s.agent = 'codex'";
        let all_have_a_model = format!(
            "WITH counts (requests, models) AS ({codex_requests})
            SELECT requests > 0 AND models = requests FROM counts"
        );
        assert!(query::<bool>(&sandbox.database(), &all_have_a_model));
        sandbox.ok(&["undo"]);
        assert_eq!(sandbox.texts("in-the-trash", "prompt"), ["Bring me back"]);
    }
}

#[test]
fn format_2_keeps_its_notes_redactions_erasures_and_vectors() {
    let release = repository().join("tests/data/releases/2");
    for way in [&["import", "--mine", "home"][..], &["sync", "remote"]] {
        let sandbox = Sandbox::new();
        copy_tree(&release, &sandbox.project);
        sandbox.ok(way);
        assert_eq!(
            field(&sandbox.json(&["notes"]), "text"),
            ["Waiting for the upstream fix", "The lock is taken twice"]
        );
        let secret = "hunter2-of-the-fixture";
        Chat::saved(&sandbox, 1, &format!("Here is {secret} again"));
        // This is the one that was erased everywhere.
        Chat::saved(&sandbox, 9, "Erase me");
        let listed = sandbox.ok(&["list"]);
        has(&listed, "Here is ");
        lacks_all(&listed, &[secret, "Erase me"]);
    }

    let sandbox = Sandbox::new();
    copy_tree(&release.join("home"), &sandbox.archive());
    sandbox.ok(&["list"]);
    assert_eq!(
        query::<u64>(&sandbox.database(), "SELECT count(*) FROM vectors"),
        69
    );
}

#[test]
fn a_migration_leaves_a_private_copy_in_the_old_format() {
    let sandbox = Sandbox::new();
    copy_tree(
        &repository().join("tests/data/releases/1/home"),
        &sandbox.archive(),
    );
    let count = "SELECT count(*) FROM messages";
    let messages: u64 = query(&sandbox.database(), count);
    has(
        &sandbox.run(&["list"]).err,
        "kept as ~/.local/share/sessions/sessions.db.before-v2",
    );
    lacks(&sandbox.run(&["list"]).err, "Upgraded");
    has(&sandbox.ok(&["check"]), "sessions.db.before-v2");
    let copy = sandbox.archive().join("sessions.db.before-v2");
    #[cfg(unix)]
    assert_private(&copy);
    assert_eq!(query::<u64>(&copy, "PRAGMA user_version"), 1);
    assert_eq!(query::<u64>(&copy, count), messages);
}

#[test]
#[ignore = "needs the binary of release 1"]
fn release_1_goes_on_syncing_through_a_shared_remote() {
    let binary = provided("SESSIONS_TOOLS").join("release-1/bin/sessions");
    let old = Sandbox::new();
    let new = Sandbox::with_samples();
    let remote = new.path("remote");
    let run_old = |arguments: &[&str]| Ran::of(old.program(&binary).args(arguments), b"");
    let sync_both = || {
        new.ok(&["sync", &remote]);
        let ran = run_old(&["sync", &remote]);
        lacks(&ran.err, "warning");
        ran.ok();
        new.ok(&["sync", &remote]);
    };
    import(&new, &later_export("newcomer", "walrus"));
    import(&new, &later_export("sessions", "narwhal"));
    let chat = Chat::saved(&old, 1, "manatee");
    sync_both();

    // The old machine has all but the agent that it does not know.
    let listed = run_old(&["list", "--subagents"]).ok();
    assert_eq!(
        listed.lines().count(),
        new.json(&["list", "--subagents"]).len() - 1
    );
    has(&listed, "narwhal");
    lacks(&listed, "walrus");

    run_old(&["rename", "narwhal", "renamed-there"]).ok();
    let chat = chat.turn("dugong", "Also a sea cow.").save();
    sync_both();
    assert_eq!(new.texts(&chat.id, "prompt"), ["manatee", "dugong"]);
    has(
        &new.ok(&["export", "renamed-there", "--format", "jsonl"]),
        UNKNOWN_RECORD,
    );
    run_old(&["check", "--deep"]).ok();

    sync_both();
    let objects = files_under(remote.as_ref());
    sync_both();
    assert_eq!(
        files_under(remote.as_ref()),
        objects,
        "the two never come to rest"
    );
}
