//! Prune, delete and undo.

use crate::support::*;

/// Imports one session for each age in days. Their prompts are `topic1`, `topic2` and so on.
fn aged(sandbox: &Sandbox, ages: &[i64]) -> Vec<Chat> {
    let mut chats = Vec::new();
    for (number, age) in (1..).zip(ages) {
        let chat = Chat::new(sandbox, number).days_ago(*age);
        let reply = noise(number.into(), 20_000);
        chats.push(chat.turn(&format!("topic{number}"), &reply).save());
    }
    sandbox.ok(&["import"]);
    chats
}

#[test]
fn a_session_stays_if_any_rule_or_a_pin_keeps_it() {
    let sandbox = Sandbox::new();
    let chats = aged(&sandbox, &[1, 100, 200, 300]);
    sandbox.ok(&["pin", &chats[3].id]);
    let going = |rules: &[&str]| sandbox.ids(&[&["prune", "--dry-run"], rules].concat());
    assert_eq!(
        going(&["--older-than", "90d"]),
        [&*chats[1].id, &chats[2].id]
    );
    assert_eq!(
        going(&["--older-than", "90d", "--keep-last", "2"]),
        [&*chats[2].id]
    );
    assert!(going(&["--older-than", "250d", "--keep-last", "1"]).is_empty());
    sandbox
        .run(&["prune", "--older-than", "2999-01-01"])
        .fails("future");
    sandbox
        .run(&["prune", "--keep-last", "0", "--permanent"])
        .fails("--yes");
    assert_eq!(sandbox.ids(&["list"]).len(), 4);
}

#[test]
fn pruning_shrinks_the_file_spares_the_sources_and_can_be_undone() {
    let sandbox = Sandbox::new();
    let chats = aged(&sandbox, &[1, 100, 200, 300]);
    let state = sandbox.full_state();
    let sources = contents(&sandbox.home.join(".claude"));
    let size = || sandbox.database().metadata().unwrap().len();
    let before = size();
    sandbox.ok(&["prune", "--older-than", "90d"]);
    assert!(size() < before / 2, "{} of {before}", size());
    assert!(contents(&sandbox.home.join(".claude")) == sources);
    chats[1].clone().save();
    sandbox.ok(&["import"]);
    assert_eq!(sandbox.ids(&["list"]), [&*chats[0].id]);
    assert_eq!(sandbox.run(&["search", "--exact", "topic2"]).code, 1);
    sandbox.assert_sound();
    assert_eq!(
        items(&sandbox.json(&["undo", "--list"])[0]["sessions"]).len(),
        3
    );
    for chat in &chats {
        chat.lose();
    }
    sandbox.ok(&["undo"]);
    assert_eq!(sandbox.full_state(), state);
    sandbox.run(&["undo"]).fails("nothing to undo");
    sandbox.assert_sound();
}

#[test]
fn a_new_message_brings_back_a_pruned_session_but_not_a_deleted_one() {
    let sandbox = Sandbox::new();
    let chats = aged(&sandbox, &[100, 1]);
    sandbox.ok(&["prune", "--older-than", "90d"]);
    sandbox.ok(&["delete", &chats[1].id]);
    for chat in &chats {
        chat.clone().days_ago(0).turn("again", "yes").save();
    }
    assert_eq!(sandbox.ids(&["list"]), [&*chats[0].id]);
    assert_eq!(sandbox.texts(&chats[0].id, "prompt"), ["topic1", "again"]);
    sandbox.ok(&["undo"]);
    assert_eq!(sandbox.texts(&chats[1].id, "prompt"), ["topic2", "again"]);
}

#[test]
fn export_to_comes_first_and_its_failure_removes_nothing() {
    let sandbox = Sandbox::new();
    aged(&sandbox, &[100]);
    let state = sandbox.full_state();
    write(&sandbox.project.join("blocked"), "");
    sandbox
        .run(&["prune", "--keep-last", "0", "--export-to", "blocked"])
        .fails("blocked");
    assert_eq!(sandbox.full_state(), state);
    sandbox.ok(&[
        "prune",
        "--keep-last",
        "0",
        "--export-to",
        "out",
        "--permanent",
        "--yes",
    ]);
    assert_eq!(contents(&sandbox.project.join("out")).len(), 2);
    sandbox.ok(&["import", "--mine", "out"]);
    assert_eq!(sandbox.full_state(), state);
}

#[test]
fn sub_agents_go_with_their_session_and_forks_stay_whole() {
    let sandbox = Sandbox::with_samples();
    let fork = sandbox.json(&["load", "--full", "01a2ae16-eb69"]);
    sandbox.ok(&["delete", "01a2ae16-dd78", "22222222"]);
    assert_eq!(sandbox.json(&["load", "--full", "01a2ae16-eb69"]), fork);
    let search = sandbox.run(&["search", "--exact", "hard-coded timeout"]);
    assert_eq!(search.code, 1);
    sandbox.assert_sound();
}
