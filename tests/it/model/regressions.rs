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
