//! Agents that give their messages no ids, whose files read differently once a secret is a marker.

use std::time::{Duration, SystemTime};

use super::views::{changes, rows, usage};
use crate::support::*;

/// Redacts each secret in turn, and has the agent write its files again after each.
#[track_caller]
fn assert_nothing_doubles(sandbox: &Sandbox, folder: &str, secrets: &[&str]) {
    let shape = || {
        let sql = "SELECT number, kind, tool, failed FROM messages ORDER BY session, number";
        (rows(sandbox, sql), changes(sandbox), usage(sandbox))
    };
    let before = shape();
    let mut written = SystemTime::now();
    for secret in secrets {
        let texts = || rows(sandbox, "SELECT text FROM messages").concat();
        has(&texts(), secret);
        sandbox.feed(&["redact", "--yes"], secret).ok();
        written += Duration::from_secs(1);
        for path in files_under(&sandbox.home.join(folder)) {
            let file = std::fs::File::options().write(true).open(path).unwrap();
            file.set_modified(written).unwrap();
        }
        assert_eq!(shape(), before, "{secret}");
        sandbox.ok(&["import", "--reparse"]);
        assert_eq!(shape(), before, "{secret}");
        lacks(&texts(), secret);
    }
    sandbox.assert_sound();
}

#[test]
fn a_session_of_continue_stays_as_it_is() {
    let sandbox = Sandbox::with_agent_samples(&[".continue"]);
    let secrets = ["ls missing.rs", "Fix the trait bounds"];
    assert_nothing_doubles(&sandbox, ".continue", &secrets);
}

#[test]
fn a_transcript_of_cursor_stays_as_it_is() {
    let sandbox = Sandbox::with_agent_samples(&[".cursor"]);
    let secrets = ["change the unit", "Show the tide heights"];
    assert_nothing_doubles(&sandbox, ".cursor", &secrets);
}

#[test]
fn a_task_of_cline_stays_as_it_is() {
    let folder = ".config/Code/User/globalStorage/saoudrizwan.claude-dev";
    let sandbox = Sandbox::with_agent_samples(&[folder]);
    let secrets = ["I will read it", "The rate is in", "Slow the kiln"];
    assert_nothing_doubles(&sandbox, folder, &secrets);
}

#[test]
fn a_launch_of_aider_stays_as_it_is() {
    let sandbox = Sandbox::new();
    let sample = repository().join("tests/data/agents/aider-project");
    copy_tree(&sample, &sandbox.project);
    let secrets = ["T: PartialOrd", "Fix the trait bounds"];
    assert_nothing_doubles(&sandbox, "shop", &secrets);
}
