//! A session that an agent rewrites at every turn, and that so has many generations.

use std::path::{Path, PathBuf};

use crate::support::*;

/// One session in an OpenCode database.
struct Rewritten<'a> {
    machine: &'a Sandbox,
    database: PathBuf,
    turns: u64,
}

impl<'a> Rewritten<'a> {
    fn new(machine: &'a Sandbox) -> Self {
        let database = machine.home.join(".local/share/opencode/opencode.db");
        write(&database, "");
        execute(
            &database,
            "CREATE TABLE session (id, directory, title, time_created, time_updated);
             CREATE TABLE message (id, session_id, time_updated, data);
             CREATE TABLE part (id, message_id, session_id, time_updated, data);
             INSERT INTO session VALUES ('ses_1', '/shop', 'walrus', 1790000000000, 1790000000000)",
        );
        Self {
            machine,
            database,
            turns: 0,
        }
    }

    /// Adds a prompt of some twenty kilobytes, and archives it.
    fn turn(&mut self) {
        self.turns += 1;
        let number = format!("{:04}", self.turns);
        let time = 1_790_000_000_000 + self.turns * 1000;
        let message = json!({ "role": "user", "time": { "created": time } });
        let part = json!({ "type": "text", "text": noise(self.turns, 2500).trim_end() });
        self.change(&format!(
            "INSERT INTO message VALUES ('msg_{number}', 'ses_1', {time}, '{message}');
             INSERT INTO part VALUES ('prt_{number}', 'msg_{number}', 'ses_1', {time}, '{part}')"
        ));
    }

    fn change(&self, sql: &str) {
        let sql = format!("{sql}; UPDATE session SET time_updated = time_updated + 1000");
        execute(&self.database, &sql);
        self.machine.ok(&["import"]);
    }
}

fn bytes_under(folder: &Path) -> usize {
    contents(folder).iter().map(|(_, bytes)| bytes.len()).sum()
}

fn generations(machine: &Sandbox) -> String {
    let sql = "SELECT group_concat(generation || ' ' || hex(hash), ',' ORDER BY generation)
               FROM originals";
    query(&machine.database(), sql)
}

#[test]
fn what_generations_share_is_written_once_and_all_of_them_come_back() {
    let one = Sandbox::new();
    let mut session = Rewritten::new(&one);
    for _ in 0..40 {
        session.turn();
        one.ok(&["sync", &one.path("rounds")]);
    }
    let all = generations(&one);
    assert_eq!(all.split(',').count(), 40);
    let stored: usize = query(&one.database(), "SELECT sum(length(data)) FROM blobs");
    // Whole generations would take more than ten times what is stored.
    let most = 4 * stored;

    one.ok(&["sync", &one.path("at-once")]);
    for remote in ["rounds", "at-once"] {
        assert!(bytes_under(&one.home.join(remote)) < most, "{remote}");
        let two = Sandbox::new();
        assert_eq!(two.first_json(&["sync", &one.path(remote)])["waiting"], 0);
        assert_eq!(generations(&two), all);
        two.assert_sound();
    }
    assert!(one.ok(&["export", "walrus", "--format", "jsonl"]).len() < most);
    one.ok(&["delete", "walrus"]);
    assert!(bytes_under(&one.archive().join("trash")) < most);
    one.ok(&["undo"]);
    assert_eq!(generations(&one), all);
    one.assert_sound();
}

#[test]
fn a_damaged_generation_in_an_export_does_not_cost_the_latest() {
    let one = Sandbox::new();
    let mut session = Rewritten::new(&one);
    for _ in 0..8 {
        session.turn();
    }
    let export = one.ok(&["export", "walrus", "--format", "jsonl"]);
    let mut lines: Vec<_> = export.lines().collect();
    let at_start = |line: &&str| line.starts_with(r#"{"type":"chunk","start":0,"#);
    let latest = lines.iter().rposition(at_start).unwrap();
    for line in &mut lines[..latest] {
        if at_start(line) {
            *line = "damaged";
        }
    }
    let two = Sandbox::new();
    write(&two.home.join("export.jsonl"), lines.join("\n"));
    has(
        &two.run(&["import", &two.path("export.jsonl")]).err,
        "damaged",
    );
    let largest = "SELECT hex(hash) FROM originals ORDER BY size DESC";
    assert_eq!(
        query::<String>(&two.database(), largest),
        query::<String>(&one.database(), largest)
    );
}

#[test]
fn reading_again_finds_a_text_that_a_later_generation_has_blanked() {
    let machine = Sandbox::new();
    let mut session = Rewritten::new(&machine);
    for _ in 0..5 {
        session.turn();
    }
    session.change(
        "UPDATE part SET data = json_set(data, '$.text', 'cleared'), time_updated = 1
         WHERE id = 'prt_0004'",
    );
    session.turn();
    machine.ok(&["import", "--reparse"]);
    let prompts: Vec<_> = (1..=6)
        .map(|turn| noise(turn, 2500).trim_end().to_owned())
        .collect();
    assert!(machine.texts("walrus", "prompt") == prompts);
}

#[test]
#[ignore = "needs the binary of release 1"]
fn release_1_reads_generations_that_build_on_each_other() {
    let binary = provided("SESSIONS_TOOLS").join("release-1/bin/sessions");
    let new = Sandbox::new();
    let mut session = Rewritten::new(&new);
    for turn in 0..12 {
        session.turn();
        if turn % 3 == 2 {
            new.ok(&["sync", &new.path("remote")]);
        }
    }
    let export = new.path("export.jsonl");
    write(
        export.as_ref(),
        new.ok(&["export", "walrus", "--format", "jsonl"]),
    );
    for arguments in [["sync", &new.path("remote")], ["import", &export]] {
        let old = Sandbox::new();
        let ran = Ran::of(old.program(&binary).args(arguments), b"");
        lacks(&ran.err, "warning");
        ran.ok();
        assert_eq!(generations(&old), generations(&new));
        Ran::of(old.program(&binary).args(["check", "--deep"]), b"").ok();
    }
}
