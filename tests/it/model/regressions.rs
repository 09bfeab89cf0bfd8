//! The shortest histories for faults that the seeds reach only by chance.

use super::machine::Machine;
use crate::support::*;

#[test]
fn resuming_keeps_the_latest_branch_beside_a_longer_one_from_another_folder() {
    let here = Sandbox::new();
    let there = Machine::new();
    let remote = here.path("remote");
    let base = Chat::new(&here, 1).days_ago(3).turn("base", "Noted.");
    let theirs = there.copy_of(&base).days_ago(2);
    theirs
        .turn("a walrus", "Noted.")
        .turn("a narwhal", "Noted.")
        .save();
    there.sandbox.ok(&["sync", &remote]);
    here.ok(&["sync", &remote]);

    let message = json!({ "role": "user", "content": "the latest" });
    let uuid = "00000001-3333-4333-8333-000000000000";
    let record = json!({ "type": "user", "uuid": uuid, "message": message });
    let ours = base.days_ago(1).add(record).save();
    here.ok(&["resume", &ours.id, "--print"]);
    assert_eq!(read(&ours.path), ours.text());
}

#[test]
fn an_erasure_for_everywhere_survives_a_lost_home_that_is_used_before_it_is_restored() {
    let sandbox = Sandbox::new();
    let remote = sandbox.path("remote");
    let kept = Chat::saved(&sandbox, 1, "walrus");
    let erased = Chat::saved(&sandbox, 2, "narwhal");
    sandbox.ok(&["sync", &remote]);
    sandbox.ok(&["delete", &erased.id, "--permanent", "--everywhere", "--yes"]);
    erased.lose();
    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);

    std::fs::remove_dir_all(sandbox.archive()).unwrap();
    sandbox.ok(&["list"]);
    sandbox.ok(&["import", "--mine", &backup]);
    sandbox.ok(&["sync", &remote]);

    let newcomer = Sandbox::new();
    newcomer.ok(&["sync", &remote]);
    assert_eq!(newcomer.ids(&["list"]), [kept.id]);
}

#[test]
fn resuming_keeps_a_file_that_has_gone_back_to_its_first_branch() {
    let sandbox = Sandbox::new();
    let base = Chat::new(&sandbox, 1).days_ago(4).turn("base", "Noted.");
    let first = base.clone().days_ago(3).turn("a walrus", "Noted.").save();
    sandbox.ok(&["import"]);
    let message = json!({ "role": "user", "content": noise(1, 400) });
    let uuid = "00000001-3333-4333-8333-000000000000";
    let longer = json!({ "type": "user", "uuid": uuid, "message": message });
    base.days_ago(2).add(longer).save();
    sandbox.ok(&["import"]);

    let latest = first.days_ago(1).turn("the latest", "Noted.").save();
    sandbox.ok(&["resume", &latest.id, "--print"]);
    assert_eq!(read(&latest.path), latest.text());
}

#[test]
fn a_pruned_session_with_a_redaction_returns_with_a_turn_from_a_slow_clock() {
    let sandbox = Sandbox::new();
    let secret = "zqxwombatnarwhal";
    let chat = Chat::new(&sandbox, 1).days_ago(1).turn(secret, "Noted.");
    let chat = chat.save();
    sandbox.ok(&["import"]);
    sandbox.feed(&["redact", "--yes"], secret).ok();
    sandbox.ok(&["prune", "--keep-last", "0", "--yes"]);
    sandbox.ok(&["import"]);
    assert!(sandbox.ids(&["list"]).is_empty());

    let chat = chat.days_ago(2).turn("a walrus", "Noted.").save();
    assert_eq!(sandbox.ids(&["search", "walrus"]), [chat.id]);
}
