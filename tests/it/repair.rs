//! Damage, a full disk and a read-only one.

use crate::support::*;

fn filled() -> (Sandbox, Vec<Chat>) {
    let sandbox = Sandbox::new();
    let mut chats = Vec::new();
    for n in 1..=6 {
        let reply = noise(n.into(), 4000);
        chats.push(Chat::new(&sandbox, n).turn("walrus", &reply).save());
    }
    sandbox.ok(&["import"]);
    (sandbox, chats)
}

#[test]
fn what_is_derived_is_checked_and_rebuilt() {
    let harms = [
        "DELETE FROM terms WHERE rowid = 1",
        "INSERT INTO terms (rowid, document) VALUES (9999, 'stray')",
        "UPDATE terms_data SET block = zeroblob(length(block)) WHERE id > 10",
        "DROP TABLE terms",
        "DELETE FROM text_facts",
        "UPDATE sessions SET messages = 99",
    ];
    for harm in harms {
        let (sandbox, chats) = filled();
        for chat in &chats {
            chat.lose();
        }
        let state = sandbox.full_state();
        execute(&sandbox.database(), harm);
        let ran = sandbox.run(&["check"]);
        assert_eq!(ran.code, 2, "{harm}: {ran:?}");
        assert!(ran.err.contains("--repair"), "{harm}: {ran:?}");
        has(
            &sandbox.run(&["check", "--repair"]).err,
            "Rebuilt the index",
        );
        assert_eq!(sandbox.full_state(), state, "{harm}");
        assert_eq!(sandbox.ids(&["search", "walrus"]).len(), 6, "{harm}");
        sandbox.assert_sound();
    }
}

#[test]
fn only_a_deep_check_reads_the_originals() {
    let (sandbox, chats) = filled();
    execute(
        &sandbox.database(),
        "UPDATE blobs SET data = (SELECT data FROM blobs WHERE id = 2) WHERE id = 1",
    );
    for chat in &chats {
        chat.lose();
    }
    sandbox.ok(&["check"]);
    has(
        &sandbox.run(&["check", "--deep"]).fails("--repair").out,
        "does not match its hash",
    );
    let mut restored = 0;
    for chat in &chats {
        let ran = sandbox.run(&["restore", &chat.id]);
        if ran.code == 0 {
            restored += 1;
        } else {
            ran.fails("damaged");
        }
    }
    assert_eq!(restored, 5);
    assert_eq!(chats.iter().filter(|chat| chat.path.exists()).count(), 5);
}

/// Overwrites 32 KB of the database with noise: its header in round 0, and random pages later.
fn overwrite_pages(sandbox: &Sandbox, random: &mut fastrand::Rng, round: u64) {
    const PAGE_SIZE: u64 = 8192;
    let database = sandbox.database();
    let pages = database.metadata().unwrap().len() / PAGE_SIZE;
    let first = if round == 0 {
        0
    } else {
        random.u64(1..pages - 4)
    };
    overwrite(&database, first * PAGE_SIZE, noise(round, 4096).as_bytes());
}

#[test]
fn a_damaged_file_is_kept_aside_and_the_advice_brings_everything_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..rounds(6, 200) {
        let (sandbox, chats) = filled();
        sandbox.record("recorded", &["only here"]);
        let state = sandbox.full_state();
        let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
        for chat in &chats[..3] {
            chat.lose();
        }
        overwrite_pages(&sandbox, &mut random, round);
        for command in [
            &["list"][..],
            &["search", "walrus"],
            &["export", "--all"],
            &["stats"],
        ] {
            assert!(sandbox.run(command).code <= 2);
        }
        sandbox.run(&["check", "--deep"]).fails("--repair");
        let ran = sandbox.run(&["check", "--repair"]);
        let has_lost = ran.err.contains("This was lost");
        assert_eq!(ran.code, if has_lost { 3 } else { 0 }, "{ran:?}");
        if !ran.err.contains("Rebuilt the index") {
            has(
                &format!("{:?}", files_under(&sandbox.archive())),
                "sessions.db.damaged-",
            );
        }
        if has_lost {
            has(&ran.err, "sessions import --mine BACKUP");
            sandbox.ok(&["import", "--mine", &backup]);
        }
        assert_eq!(sandbox.full_state(), state, "round {round}");
        sandbox.assert_sound();
    }
}

#[test]
fn an_altered_text_is_never_passed_on_and_a_backup_completes_it() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("chat", &["first", "second", "third"]);
    let state = sandbox.full_state();
    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
    execute(
        &sandbox.database(),
        "UPDATE texts SET body = 'garbage' WHERE body = 'second'",
    );
    sandbox
        .run(&["export", &id, "--format", "jsonl"])
        .fails("--repair");
    sandbox
        .run(&["check", "--repair"])
        .partly_fails(&format!("the text of {id}:2\n"));
    assert_eq!(
        field(&sandbox.json(&["load", &id]), "text"),
        ["first", "[This text was lost to damage.]", "third"]
    );
    sandbox.ok(&["import", "--mine", &backup]);
    assert_eq!(sandbox.full_state(), state);
}

#[cfg(unix)]
#[test]
fn writes_that_are_cut_short_lose_nothing() {
    let (sandbox, _) = filled();
    let state = sandbox.full_state();
    Chat::saved(&sandbox, 9, &noise(9, 100_000));
    for (command, cause) in [
        ("import", "the disk may be full"),
        ("backup backups", "the disk may be full"),
        ("prune --keep-last 1", "the disk may be full"),
        ("export --all --format jsonl -o out.jsonl", "File too large"),
    ] {
        let ran = sandbox
            .shell(&format!("trap '' XFSZ; ulimit -f 100; $S {command}"))
            .fails(cause);
        assert!(ran.err.lines().count() <= 2, "{command}: {ran:?}");
        assert_eq!(sandbox.full_state(), state);
    }
    assert_eq!(sandbox.ids(&["list"]).len(), 7);
    sandbox.assert_sound();
}

/// Runs a script that may mount things, in a namespace of its own. `$A` is the archive's folder.
fn with_mounts(sandbox: &Sandbox, script: &str) -> Ran {
    write(
        &sandbox.home.join("script"),
        format!("set -e; A={}\n{script}", sandbox.archive().display()),
    );
    sandbox.shell("unshare -rm sh ~/script")
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_disk_is_named_and_reading_goes_on() {
    let (sandbox, _) = filled();
    Chat::saved(&sandbox, 9, &noise(9, 400_000));
    let script = "cp -r $A ~/copy; mount -t tmpfs -o size=2m none $A; cp -r ~/copy/. $A
        $S import || echo failed $?; $S search walrus | grep -c :1
        cat /dev/zero > $A/filler 2>/dev/null || $S search walrus | grep -c :1
        mount -o remount,size=64m $A; $S check --deep > /dev/null; $S list | wc -l";
    let ran = with_mounts(&sandbox, script);
    has(&ran.err, "full");
    assert_eq!(ran.ok(), "failed 2\n6\n6\n7\n");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_read_only_archive_is_read_and_refuses_writes() {
    let (sandbox, _) = filled();
    Chat::saved(&sandbox, 9, "new");
    let script = "mount --bind $A $A; mount -o remount,ro,bind $A
        $S search walrus | grep -c :1
        $S export last > /dev/null
        $S check --deep > /dev/null
        $S backup ~/copy -q
        for command in import 'pin last' 'prune --keep-last 1' new; do
            $S $command > /dev/null || echo $?
        done";
    let ran = with_mounts(&sandbox, script);
    assert!(ran.err.matches("read-only").count() >= 4, "{ran:?}");
    assert_eq!(ran.ok(), "6\n2\n2\n2\n2\n");
}
