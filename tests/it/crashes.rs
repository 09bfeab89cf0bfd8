//! kill -9 at seeded moments: eight operations, 125 kills each in the long run.

use std::fmt::Debug;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use crate::support::*;

/// Kills `command`, each time from the home as it is now. `after_kill` looks at what is left, and a rerun must then
/// give the same `outcome` as an undisturbed run.
fn survives<T: PartialEq + Debug>(
    sandbox: &Sandbox,
    command: &[&str],
    after_kill: impl Fn(),
    outcome: impl Fn() -> T,
) {
    let start = contents(&sandbox.home);
    let reset = || {
        std::fs::remove_dir_all(&sandbox.home).unwrap();
        std::fs::create_dir_all(&sandbox.project).unwrap();
        start
            .iter()
            .for_each(|(name, bytes)| write(&sandbox.home.join(name), bytes));
    };
    reset();
    let clock = Instant::now();
    sandbox.ok(command);
    let (mut span, expected, mut random, mut kills) =
        (clock.elapsed(), outcome(), fastrand::Rng::with_seed(9), 0);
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
        let turn = |chat: Chat, n| {
            chat.prompt("walrus")
                .shell("ls", &noise(n + 100 * u64::from(number), 600), false)
        };
        (0..20).fold(Chat::new(&sandbox, number), turn).save();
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
    while sandbox.run(&["undo"]).code == 0 {}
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
        assert!(
            ["acknowledged", &long]
                .starts_with(&prompts().iter().map(|it| &**it).collect::<Vec<_>>())
        )
    };
    // A rerun rightly adds a second copy of an append that was stored but not acknowledged.
    survives(&sandbox, &["append", &id, &long], whole_or_absent, || {
        prompts()[..2].to_vec()
    });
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

#[test]
fn backup() {
    let sandbox = archived();
    let (folder, command) = (
        sandbox.home.join("backups"),
        ["backup", &sandbox.path("backups"), "--keep", "1"],
    );
    sandbox.ok(&command);
    let sessions_in_each = || {
        let is_finished = |path: &std::path::PathBuf| {
            !path
                .strip_prefix(&folder)
                .unwrap()
                .to_str()
                .unwrap()
                .starts_with('.')
        };
        let databases = files_under(&folder)
            .into_iter()
            .filter(|path| path.ends_with("sessions.db"))
            .filter(is_finished);
        databases
            .map(|path| sandbox.ids(&["list", "--db", path.to_str().unwrap()]).len())
            .collect::<Vec<_>>()
    };
    let one_is_whole = || assert!(matches!(sessions_in_each()[..], [4] | [4, 4]));
    survives(&sandbox, &command, one_is_whole, || {
        (
            sessions_in_each(),
            std::fs::read_dir(&folder).unwrap().count(),
        )
    });
}

/// The schema is created under the kills of `import`. This is the other kind: an index of another analyzer.
#[test]
fn migration() {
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
    (0..20).for_each(|n| write(&sandbox.project.join(format!("{n}.rs")), "old"));
    let (old, chat) = (
        contents(&sandbox.project),
        Chat::new(&sandbox, 1).prompt("go"),
    );
    let chat = (0..20)
        .fold(chat, |chat, n| chat.edit(&format!("{n}.rs"), "old", "new"))
        .create("more", "x")
        .save();
    let (new, prompt) = (
        contents(&sandbox.project),
        sandbox.reference(&chat.id, "go"),
    );
    let all_or_none = || assert!([&old, &new].contains(&&contents(&sandbox.project)));
    survives(
        &sandbox,
        &["rewind", &prompt, "--scope", "code", "--yes"],
        all_or_none,
        || contents(&sandbox.project),
    );
}

#[test]
fn sync() {
    let (sandbox, other) = (archived(), Sandbox::new());
    let remote = sandbox.path("remote");
    (5..8).for_each(|number| drop(Chat::saved(&other, number, &noise(number.into(), 9000))));
    other.ok(&["sync", &remote]);
    let outcome = || {
        let newcomer = Sandbox::new();
        newcomer.ok(&["sync", &remote]);
        newcomer.assert_sound();
        (sandbox.full_state(), newcomer.full_state())
    };
    survives(&sandbox, &["sync", &remote], || (), outcome);
}
