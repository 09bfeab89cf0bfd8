//! Titles tell sessions apart, and lists hold only conversations.

use crate::support::*;

const LONG: &str = "Move the nightly export of invoices from the old billing host to the new \
    queue, and make sure that no invoice is sent twice while both are still running side by side";

#[test]
fn a_title_is_cut_at_a_word_and_far_later_than_fifty_characters() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, LONG);
    let session = sandbox.show("last");
    let kept = text(&session["title"]).strip_suffix('…').unwrap();
    assert!(kept.len() > 100, "{kept}");
    assert!(LONG.strip_prefix(kept).unwrap().starts_with(' '), "{kept}");
}

#[test]
fn a_title_improves_once_a_prompt_has_a_subject_and_an_offline_name_is_no_worse() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).turn("181", "Yes?").save();
    sandbox.ok(&["import"]);
    let plan = "Implement the following plan:\n\n# Plan: Split the importer\n\n## Context";
    chat.turn("do both please", "Yes?")
        .turn(plan, "Done.")
        .save();
    assert_eq!(sandbox.show("last")["title"], "Split the importer");
    sandbox.ok(&["rename", "last", "another name"]);
    assert_eq!(sandbox.line(&["rename", "last"]), "Split the importer");
}

#[test]
fn titles_that_older_rules_made_are_made_again() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("", &["hi", "Yes?", "cache the tax rates", "Done."]);
    sandbox.ok(&["import"]);
    let as_release_1 =
        "UPDATE sessions SET opening = 'hi'; DELETE FROM meta WHERE key = 'opening rules'";
    execute(&sandbox.database(), as_release_1);
    assert_eq!(sandbox.show(&id)["title"], "cache the tax rates");
}

fn empty_chat(sandbox: &Sandbox, number: u32) -> Chat {
    Chat::new(sandbox, number)
        .prompt("<command-name>/exit</command-name>")
        .save()
}

#[test]
fn an_empty_thread_is_kept_and_synced_but_listed_only_once_it_is_marked() {
    let sandbox = Sandbox::new();
    let real = Chat::saved(&sandbox, 1, "cache the tax rates");
    let empty = empty_chat(&sandbox, 2);
    let count_in_stats = || sandbox.first_json(&["stats"])["sessions"].clone();
    assert_eq!(sandbox.ids(&["list"]), [real.id.as_str()]);
    assert_eq!(count_in_stats(), 1);
    has(
        &sandbox.ok(&["export", "--all", "--format", "jsonl"]),
        &empty.id,
    );

    let remote = sandbox.path("remote");
    sandbox.ok(&["sync", &remote]);
    let other = Sandbox::new();
    other.ok(&["sync", &remote]);
    assert_eq!(other.ids(&["list", "--subagents"]).len(), 2);

    sandbox.ok(&["pin", &empty.id]);
    other.ok(&["rename", &empty.id, "mine"]);
    for machine in [&sandbox, &other] {
        assert_eq!(machine.ids(&["list"]), [empty.id.as_str(), &real.id]);
    }
    assert_eq!(count_in_stats(), 2);
}

#[test]
fn an_empty_thread_takes_no_place_among_the_last() {
    let sandbox = Sandbox::new();
    let old = Chat::saved(&sandbox, 1, "the old one");
    Chat::saved(&sandbox, 2, "the latest");
    empty_chat(&sandbox, 3);
    sandbox.ok(&["import"]);
    let going = sandbox.ids(&["prune", "--keep-last", "1", "--dry-run"]);
    assert_eq!(going, [old.id]);
}
