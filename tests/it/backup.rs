//! Backups, and getting sessions back from them.

use crate::support::*;

#[test]
fn a_backup_is_a_home_and_brings_back_what_was_pruned() {
    let mut sandbox = Sandbox::with_samples();
    sandbox.ok(&["memory", "add", "--name", "style", "short commits"]);
    // Only HOME is left, as under cron.
    sandbox.variables.truncate(1);
    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
    let state = sandbox.full_state();
    assert!(state.len() > 30);
    sandbox.ok(&["prune", "--keep-last", "0", "--permanent", "--yes"]);
    sandbox.ok(&["memory", "rm", "style", "--yes"]);
    sandbox.ok(&["import", &backup]);
    assert_eq!(sandbox.full_state(), state);
    assert_eq!(sandbox.line(&["memory", "show", "style"]), "short commits");
    lacks(&sandbox.ok(&["check"]), "never;");

    let mut other = Sandbox::new();
    other.ok(&["import", &backup]);
    assert_eq!(other.full_state(), state);
    other.set("SESSIONS_HOME", backup);
    assert_eq!(other.full_state(), state);
    other.assert_sound();
}

#[test]
fn rotation_touches_only_this_archives_backups() {
    let sandbox = Sandbox::new();
    let other = Sandbox::new();
    let folder = sandbox.path("backups");
    write(&sandbox.home.join("backups/notes.txt"), "mine");
    other.ok(&["new"]);
    sandbox.ok(&["new"]);
    let theirs = other.line(&["backup", &folder]);
    let mut ours = Vec::new();
    for _ in 0..4 {
        ours.push(sandbox.line(&["backup", &folder, "--keep", "2"]));
    }
    let are_kept: Vec<_> = ours
        .iter()
        .map(|path| std::fs::exists(path).unwrap())
        .collect();
    assert_eq!(are_kept, [false, false, true, true]);
    assert!(std::fs::exists(theirs).unwrap());
    assert!(sandbox.home.join("backups/notes.txt").exists());
    sandbox.run(&["backup", &folder, "--quiet"]).assert_silent();
}

#[test]
fn in_the_wrong_home_backup_and_prune_fail_and_create_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["backup", "out"]).fails("no archive");
    sandbox
        .run(&["prune", "--keep-last", "1"])
        .fails("no archive");
    assert!(contents(&sandbox.home).is_empty());
}
