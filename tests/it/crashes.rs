//! kill -9 at seeded moments. The long run shares 10,000 kills among the operations.

use std::fmt::Debug;
use std::path::Path;
use std::time::Instant;

use rusqlite::types::Value as SqlValue;

use crate::erasing::{self, Family};
use crate::support::*;

const LONG_RUN_KILLS: u64 = 10_000;
/// The tests that call [`survives`]: those of this file, and the one for `redact`.
const OPERATIONS: u64 = 12;

/// The moment of a kill is drawn from a span, which shrinks when the command ends first and grows
/// a little otherwise. So it follows the machine's load, and keeps covering the command's end.
const SPAN_AFTER_MISS: f64 = 0.9;
const SPAN_AFTER_KILL: f64 = 1.01;

/// What a user can tell two archives apart by, without the row ids and the times of writing.
const CONTENT_QUERIES: [&str; 5] = [
    "SELECT id, agent, native_id, parent, relation, cwd, project, branch, model, started,
        last_active, head, title, name, pinned, ended, opening, messages, compactions, events,
        snapshots, input, output, cache_read, cache_write, owner
     FROM sessions WHERE listed ORDER BY id",
    "SELECT s.id, number, key, m.parent, kind, time, t.hash, tool, call_id, m.model, failed,
        inherited, partial, echo, m.input, m.output, m.cache_read, m.cache_write
     FROM messages m JOIN sessions s ON s.row = session JOIN texts t ON t.id = text
     WHERE number > 0 ORDER BY 1, 2",
    "SELECT s.id, summary, from_key, until_key, c.author
     FROM compactions c JOIN sessions s ON s.row = session ORDER BY 1, 2",
    "SELECT s.id, message, path, change
     FROM file_changes JOIN sessions s ON s.row = session ORDER BY 1, 2, 3",
    "SELECT s.id, path, generation, size, hash
     FROM originals JOIN sessions s ON s.row = session ORDER BY 1, 2, 3",
];

/// The archive's content, read without starting a process, so that a round stays cheap. Texts and
/// originals stand for themselves by their hashes, which `assert_sound` verifies.
pub fn stored(sandbox: &Sandbox) -> Vec<Vec<SqlValue>> {
    let connection = rusqlite::Connection::open(sandbox.database()).unwrap();
    let mut rows = Vec::new();
    for sql in CONTENT_QUERIES {
        let mut statement = connection.prepare(sql).unwrap();
        let columns = statement.column_count();
        let found = statement.query_map([], |row| (0..columns).map(|n| row.get(n)).collect());
        rows.extend(found.unwrap().map(Result::unwrap));
    }
    assert!(!rows.is_empty(), "an empty archive proves nothing");
    rows
}

/// On Unix a killed process has no exit code. Windows gives it 1, which no command here ends with.
fn was_killed(status: std::process::ExitStatus) -> bool {
    status.code() == cfg!(windows).then_some(1)
}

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
    while kills < rounds(4, LONG_RUN_KILLS.div_ceil(OPERATIONS)) {
        reset();
        let mut victim = Running::quietly(&mut sandbox.command(command));
        std::thread::sleep(span.mul_f64(random.f64()));
        victim.0.kill().unwrap();
        if !was_killed(victim.0.wait().unwrap()) {
            // It had finished, which is no kill.
            span = span.mul_f64(SPAN_AFTER_MISS);
            continue;
        }
        kills += 1;
        span = span.mul_f64(SPAN_AFTER_KILL);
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
        for turn in 0..10 {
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
    for _ in entries(&sandbox.archive().join("trash")) {
        sandbox.ok(&["undo"]);
    }
    assert!(entries(&sandbox.archive().join("trash")).is_empty());
}

#[test]
fn import() {
    let sandbox = with_history();
    survives(&sandbox, &["import"], || (), || stored(&sandbox));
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
    let before = stored(&sandbox);
    let outcome = || {
        let pruned = stored(&sandbox);
        undo_all(&sandbox);
        assert!(stored(&sandbox) == before);
        pruned
    };
    survives(&sandbox, &["prune", "--keep-last", "1"], || (), outcome);
}

#[test]
fn undo() {
    let sandbox = archived();
    sandbox.ok(&["prune", "--keep-last", "1"]);
    survives(&sandbox, &["undo"], || (), || stored(&sandbox));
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
    let outcome = || (stored(&sandbox), entries(&sandbox.archive()).len());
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
        || (stored(&sandbox), sandbox.json(&["search", "walrus"])),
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
        Chat::saved(&other, number, &noise(number.into(), 3000));
    }
    other.ok(&["sync", &remote]);
    let outcome = || {
        let newcomer = Sandbox::new();
        newcomer.ok(&["sync", &remote]);
        newcomer.assert_sound();
        (stored(&sandbox), stored(&newcomer))
    };
    survives(&sandbox, &["sync", &remote], || (), outcome);
}

/// Of a session in the archive, and of a sub-agent that is also in its supervisor's bundle.
#[test]
fn erasing() {
    let sandbox = archived();
    let family = Family::saved(&sandbox, 5);
    family.copy_to_trash(&sandbox);
    let other = Chat::saved(&sandbox, 6, erasing::SECRET);
    sandbox.ok(&["import"]);
    let sub_agent = &family.sub_agent_id;
    let command = ["delete", sub_agent, &other.id, "--permanent", "--yes"];
    // The check that follows each kill has finished whatever erasure had begun.
    let all_or_none = || {
        let count: u32 = query(&sandbox.database(), "SELECT count(*) FROM sessions");
        assert!(count == 7 || (count == 5 && erasing::traces(&sandbox.archive()).is_empty()));
    };
    let outcome = || {
        erasing::assert_no_trace(&sandbox.archive());
        stored(&sandbox)
    };
    survives(&sandbox, &command, all_or_none, outcome);
}

/// The sync that takes in another machine's erasure, and clears the remote of a copy sent again.
#[test]
fn erasing_by_sync() {
    let sandbox = archived();
    let other = Sandbox::new();
    let remote = sandbox.home.join("remote");
    let command = ["sync", &sandbox.path("remote")];
    let family = Family::saved(&other, 5);
    other.ok(&command);
    sandbox.ok(&command);
    let objects = contents(&remote);
    erasing::erase_everywhere(&other, &family.chat.id);
    other.ok(&command);
    for (name, bytes) in objects {
        write(&remote.join(name), bytes);
    }
    let outcome = || {
        erasing::assert_no_trace(&sandbox.home);
        stored(&sandbox)
    };
    survives(&sandbox, &command, || (), outcome);
}
