//! kill -9 at seeded moments: eight operations, 125 kills each in the long run.

use std::fmt::Debug;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Instant;

use crate::support::*;

/// Kills `command`, each time from the home as it is now. `after_kill` looks at what is left, and a
/// rerun must then give the same `outcome` as an undisturbed run.
pub fn survives<T: PartialEq + Debug>(
    sandbox: &Sandbox,
    command: &[&str],
    after_kill: impl Fn(),
    outcome: impl Fn() -> T,
) {
    let start = contents(&sandbox.home);
    let reset = || {
        std::fs::remove_dir_all(&sandbox.home).unwrap();
        std::fs::create_dir_all(&sandbox.project).unwrap();
        for (name, bytes) in &start {
            write(&sandbox.home.join(name), bytes);
        }
    };
    reset();
    let clock = Instant::now();
    sandbox.ok(command);
    let mut span = clock.elapsed();
    let expected = outcome();
    let mut random = fastrand::Rng::with_seed(9);
    let mut kills = 0;
    while kills < rounds(4, 125) {
        reset();
        let mut victim = Running::quietly(&mut sandbox.command(command));
        std::thread::sleep(span.mul_f64(random.f64()));
        victim.0.kill().unwrap();
        if victim.0.wait().unwrap().signal().is_none() {
            // It had finished, which is no kill.
            span = span.mul_f64(0.9);
            continue;
        }
        kills += 1;
        sandbox.assert_sound();
        after_kill();
        let rerun = sandbox.run(command);
        assert!(
            rerun.code == 0 || rerun.err.contains("nothing to undo"),
            "{rerun:?}"
        );
        assert!(outcome() == expected, "after kill {kills}: {rerun:?}");
        sandbox.assert_sound();
    }
}

fn with_history() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 1..=4 {
        let mut chat = Chat::new(&sandbox, number);
        for turn in 0..20 {
            let output = noise(turn + 100 * u64::from(number), 600);
            chat = chat.prompt("walrus").shell_ok("ls", &output);
        }
        chat.save();
    }
    sandbox
}

/// The archive is the only copy.
fn archived() -> Sandbox {
    let sandbox = with_history();
    sandbox.ok(&["import"]);
    std::fs::remove_dir_all(sandbox.home.join(".claude")).unwrap();
    sandbox
}

fn undo_all(sandbox: &Sandbox) {
    loop {
        let ran = sandbox.run(&["undo"]);
        if ran.code != 0 {
            ran.fails("nothing to undo");
            return;
        }
    }
}

#[test]
fn import() {
    let sandbox = with_history();
    survives(&sandbox, &["import"], || (), || sandbox.full_state());
}

#[test]
fn append() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("chat", &["acknowledged"]);
    let long = noise(1, 12_000);
    let prompts = || sandbox.texts(&id, "prompt");
    let whole_or_absent = || {
        let found = prompts();
        assert!(found == ["acknowledged"] || found == ["acknowledged", &long]);
    };
    // A rerun rightly adds a second copy of an append that was stored but not acknowledged.
    let outcome = || prompts()[..2].to_vec();
    survives(&sandbox, &["append", &id, &long], whole_or_absent, outcome);
}

#[test]
fn prune() {
    let sandbox = archived();
    let before = sandbox.full_state();
    let outcome = || {
        let pruned = sandbox.full_state();
        undo_all(&sandbox);
        assert!(sandbox.full_state() == before);
        pruned
    };
    survives(&sandbox, &["prune", "--keep-last", "1"], || (), outcome);
}

#[test]
fn undo() {
    let sandbox = archived();
    sandbox.ok(&["prune", "--keep-last", "1"]);
    survives(&sandbox, &["undo"], || (), || sandbox.full_state());
}

/// The number of sessions in each finished backup. An unfinished one has a hidden name.
fn sessions_in_backups(sandbox: &Sandbox, folder: &Path) -> Vec<usize> {
    let mut counts = Vec::new();
    for path in files_under(folder) {
        let name = path.strip_prefix(folder).unwrap().to_str().unwrap();
        if path.ends_with("sessions.db") && !name.starts_with('.') {
            counts.push(sandbox.ids(&["list", "--db", path.to_str().unwrap()]).len());
        }
    }
    counts
}

#[test]
fn backup() {
    let sandbox = archived();
    let folder = sandbox.home.join("backups");
    let command = ["backup", &sandbox.path("backups"), "--keep", "1"];
    sandbox.ok(&command);
    let counts = || sessions_in_backups(&sandbox, &folder);
    let one_is_whole = || assert!(matches!(counts()[..], [4] | [4, 4]));
    let outcome = || (counts(), entries(&folder).len());
    survives(&sandbox, &command, one_is_whole, outcome);
}

/// The copy before it, the new schema, and reading the sessions again.
#[test]
fn migration() {
    let sandbox = Sandbox::new();
    let release_1 = repository().join("tests/data/releases/1/home");
    copy_tree(&release_1, &sandbox.archive());
    let outcome = || (sandbox.full_state(), entries(&sandbox.archive()).len());
    survives(&sandbox, &["import"], || (), outcome);
}

#[test]
fn renewing_the_index() {
    let sandbox = archived();
    execute(
        &sandbox.database(),
        "UPDATE meta SET value = '0' WHERE key = 'analyzer'; DELETE FROM terms",
    );
    survives(
        &sandbox,
        &["list"],
        || (),
        || (sandbox.full_state(), sandbox.json(&["search", "walrus"])),
    );
}

#[test]
fn code_rewind() {
    let sandbox = Sandbox::new();
    for n in 0..20 {
        write(&sandbox.project.join(format!("{n}.rs")), "old");
    }
    let old = contents(&sandbox.project);
    let mut chat = Chat::new(&sandbox, 1).prompt("go");
    for n in 0..20 {
        chat = chat.edit(&format!("{n}.rs"), "old", "new");
    }
    let chat = chat.create("more", "x").save();
    let new = contents(&sandbox.project);
    let prompt = sandbox.reference(&chat.id, "go");
    let all_or_none = || {
        let found = contents(&sandbox.project);
        assert!(found == old || found == new);
    };
    survives(
        &sandbox,
        &["rewind", &prompt, "--scope", "code", "--yes"],
        all_or_none,
        || contents(&sandbox.project),
    );
}

#[test]
fn sync() {
    let sandbox = archived();
    let other = Sandbox::new();
    let remote = sandbox.path("remote");
    for number in 5..8 {
        Chat::saved(&other, number, &noise(number.into(), 9000));
    }
    other.ok(&["sync", &remote]);
    let outcome = || {
        let newcomer = Sandbox::new();
        newcomer.ok(&["sync", &remote]);
        newcomer.assert_sound();
        (sandbox.full_state(), newcomer.full_state())
    };
    survives(&sandbox, &["sync", &remote], || (), outcome);
}
