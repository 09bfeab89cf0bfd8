//! Backups, and getting sessions back from them.

use crate::support::*;

#[test]
fn a_backup_is_a_home_and_brings_back_what_was_pruned() {
    let mut sandbox = Sandbox::with_samples();
    sandbox.ok(&["memory", "add", "--name", "style", "short commits"]);
    // As under cron, there is neither the user's PATH nor a time zone.
    sandbox
        .variables
        .retain(|(name, _)| !["PATH", "Path", "TZ"].contains(name));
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

const ALTER_TEXT: &str = "UPDATE texts SET body = 'walruz' WHERE body = 'walrus'";

fn back_up(sandbox: &Sandbox) -> Ran {
    sandbox.run(&["backup", &sandbox.path("backups"), "--keep", "1"])
}

fn backups(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    entries(&sandbox.home.join("backups"))
}

#[test]
fn a_damaged_archive_is_not_backed_up_and_removes_no_backup() {
    for harm in [ALTER_TEXT, "UPDATE blobs SET data = x'00'"] {
        let sandbox = Sandbox::new();
        Chat::saved(&sandbox, 1, "walrus");
        sandbox.ok(&["import"]);
        back_up(&sandbox).ok();
        let before = backups(&sandbox);
        execute(&sandbox.database(), harm);
        back_up(&sandbox).fails("no backup was made");
        assert_eq!(backups(&sandbox), before);
    }
}

#[test]
fn the_last_backup_before_a_loss_is_not_rotated_away() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("chat", &["walrus"]);
    back_up(&sandbox).ok();
    let whole = backups(&sandbox).remove(0);
    execute(&sandbox.database(), ALTER_TEXT);
    sandbox
        .run(&["check", "--repair"])
        .partly_fails(&format!("the text of {id}:1\n"));
    back_up(&sandbox).ok();
    back_up(&sandbox).ok();
    assert_eq!(backups(&sandbox).len(), 2);
    assert!(whole.exists());
}

#[test]
fn a_backup_that_is_the_home_in_use_is_not_rotated_away() {
    let mut sandbox = Sandbox::new();
    sandbox.record("chat", &["walrus"]);
    back_up(&sandbox).ok();
    let home = backups(&sandbox).remove(0);
    sandbox.set("SESSIONS_HOME", &home);
    back_up(&sandbox).ok();
    back_up(&sandbox).ok();
    assert_eq!(backups(&sandbox).len(), 2);
    assert_eq!(sandbox.texts("chat", "prompt"), ["walrus"]);
}

#[cfg(unix)]
#[test]
fn stray_files_among_the_memories_do_not_stop_a_backup() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["memory", "add", "--name", "style", "short commits"]);
    let strays = "cd ~/.local/share/sessions/memories && ln -s me@host.123 '.#style.md' &&
        ln -s loop loop && mkfifo pipe";
    sandbox.shell(strays).ok();
    // macOS allows no name that is not Unicode.
    let odd_name = if cfg!(target_os = "macos") {
        "café"
    } else {
        r"caf\351"
    };
    let odd_file = format!("echo kept > ~/.local/share/sessions/memories/$(printf '{odd_name}')");
    sandbox.shell(&odd_file).ok();
    back_up(&sandbox).ok();
    assert_eq!(entries(&backups(&sandbox)[0].join("memories")).len(), 2);
}

#[test]
fn no_read_passes_on_an_altered_text_and_any_copy_heals_it() {
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "walrus");
    sandbox.ok(&["import"]);
    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
    for copy in [&backup, chat.path.to_str().unwrap()] {
        execute(&sandbox.database(), ALTER_TEXT);
        for read in [
            &["load", &chat.id][..],
            &["search", "walrus"],
            &["search", "-F", "walru"],
        ] {
            lacks(&sandbox.run(read).fails("--repair").out, "walruz");
        }
        sandbox.ok(&["import", copy]);
        assert_eq!(sandbox.texts(&chat.id, "prompt"), ["walrus"]);
        sandbox.assert_sound();
    }
}

#[test]
fn an_older_backup_does_not_bring_back_what_was_erased() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("chat", &["walrus"]);
    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
    sandbox.ok(&["delete", &id, "--permanent", "--yes"]);
    let ran = sandbox.run(&["import", "--mine", &backup]);
    has(&ran.err, &format!("deleted here: {id}"));
    assert!(sandbox.ids(&["list"]).is_empty());
}

#[test]
fn a_backup_brings_its_deletions_to_an_archive_that_is_not_empty() {
    let sandbox = Sandbox::new();
    let early = Chat::saved(&sandbox, 1, "walrus");
    let late = Chat::saved(&sandbox, 2, "narwhal");
    sandbox.ok(&["import"]);
    for chat in [&early, &late] {
        sandbox.ok(&["delete", &chat.id, "--permanent", "--yes"]);
    }
    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
    std::fs::remove_dir_all(sandbox.archive()).unwrap();
    late.lose();
    let id = text(&sandbox.show(&early.id)["id"]).to_owned();

    let ran = sandbox.run(&["import", "--mine", &backup]);
    has(&ran.err, &format!("but are in this archive: {id}."));
    late.save();
    assert_eq!(sandbox.ids(&["list"]), [early.id]);
}
