//! Redactions between machines, and on the remote that they share.

use std::path::Path;

use crate::redact::{CORE, MARKER, SECRET, assert_gone, files_with, leaky_chat, redact, rows};
use crate::support::*;

#[track_caller]
fn assert_gone_from(remote: &str) {
    assert_eq!(files_with(Path::new(remote), CORE), [""; 0]);
}

#[test]
fn a_redaction_reaches_the_remote_and_the_other_machines() {
    let first = Sandbox::new();
    let second = Sandbox::new();
    let remote = first.path("remote");
    let chat = leaky_chat(&second, 1);
    let memory = "memories/keys.md";
    write(&second.archive().join(memory), format!("Use {SECRET}."));
    second.ok(&["sync", &remote]);
    first.ok(&["sync", &remote]);
    assert_eq!(files_with(remote.as_ref(), CORE).len(), 2);

    // This tail builds on the secret, and only the remote has this other session.
    let chat = chat.turn("narwhal", "Yes.").save();
    let unseen = leaky_chat(&second, 2);
    second.ok(&["sync", &remote]);
    redact(&first, SECRET);
    assert_eq!(first.first_json(&["sync", &remote])["waiting"], 0);
    assert_gone_from(&remote);
    assert_gone(&first, CORE);

    let joining = Sandbox::new();
    joining.ok(&["sync", &remote]);
    assert_eq!(joining.texts(&chat.id, "prompt")[1], "narwhal");
    has(&joining.texts(&unseen.id, "prompt")[0], MARKER);
    has(&read(&joining.archive().join(memory)), MARKER);

    chat.turn(&format!("again {SECRET}"), "Yes.").save();
    let machines = [&second, &first, &joining];
    for machine in machines {
        assert_eq!(machine.first_json(&["sync", &remote])["waiting"], 0);
        assert_gone(machine, CORE);
        assert_gone_from(&remote);
        assert_eq!(rows(machine, "originals"), 2);
        assert_eq!(rows(machine, "messages"), rows(&second, "messages"));
        assert_eq!(entries(&machine.archive().join("memories")).len(), 1);
    }
    let objects = files_under(remote.as_ref());
    for machine in machines {
        machine.ok(&["sync", &remote]);
    }
    assert_eq!(files_under(remote.as_ref()), objects);
}

#[test]
fn a_session_that_was_deleted_here_is_redacted_on_the_remote_and_stays_there() {
    let sandbox = Sandbox::new();
    let remote = sandbox.path("remote");
    let chat = leaky_chat(&sandbox, 1);
    sandbox.ok(&["sync", &remote]);
    sandbox.ok(&["delete", &chat.id]);
    redact(&sandbox, SECRET);
    sandbox.ok(&["sync", &remote]);
    assert_gone_from(&remote);
    assert_eq!(sandbox.json(&["list"]).len(), 0);

    let joining = Sandbox::new();
    joining.ok(&["sync", &remote]);
    has(&joining.texts(&chat.id, "prompt")[0], MARKER);
}

#[test]
#[ignore = "needs the binary of release 1"]
fn what_release_1_sends_again_is_scrubbed_again() {
    let binary = provided("SESSIONS_TOOLS").join("release-1/bin/sessions");
    let old = Sandbox::new();
    let new = Sandbox::new();
    let remote = new.path("remote");
    let run_old = |arguments: &[&str]| Ran::of(old.program(&binary).args(arguments), b"").ok();
    let mut chat = leaky_chat(&old, 1);
    write(&old.archive().join("memories/keys.md"), SECRET);
    run_old(&["sync", &remote]);
    new.ok(&["sync", &remote]);
    redact(&new, SECRET);
    new.ok(&["sync", &remote]);

    let mut objects = Vec::new();
    for round in 1..=3 {
        chat = chat.turn(&format!("round {round}"), "Yes.").save();
        run_old(&["sync", &remote]);
        assert_ne!(files_with(remote.as_ref(), CORE), [""; 0]);
        assert_eq!(new.first_json(&["sync", &remote])["waiting"], 0);
        assert_gone_from(&remote);
        assert_gone(&new, CORE);
        assert_eq!(new.texts(&chat.id, "prompt").len(), round + 1);
        assert_eq!(rows(&new, "originals"), 1);
        objects.push(files_under(remote.as_ref()).len());
    }
    assert_eq!(objects[1], objects[2], "the remote grows with each round");
    run_old(&["check", "--deep"]);
}
