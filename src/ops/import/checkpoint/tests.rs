//! An archive that goes on from checkpoints is compared with one that reads every file whole.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::agents::{Links, Walk};
use crate::bundle;
use crate::home::{Environment, Home};
use crate::model::{Agent, Filter};
use crate::ops::import::{Scan, import_agents};
use crate::platform::Platform;
use crate::store::{Depth, Texts};

const NAME: &str = "projects/shop/00000001-0000-4000-8000-000000000000.jsonl";
const HOOK: Scan = Scan::Only(Agent::Claude, ".jsonl");

/// Two archives of one user's files.
struct Pair {
    folder: tempfile::TempDir,
    resuming: Home,
    rereading: Home,
    /// How many readings went on from a checkpoint and took part of the file on trust.
    short_cuts: u32,
}

impl Pair {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            resuming: Home::open(&folder.path().join("resuming")).unwrap(),
            rereading: Home::open(&folder.path().join("rereading")).unwrap(),
            folder,
            short_cuts: 0,
        }
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.folder.path().join(".claude").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn import(&mut self, scan: Scan) {
        let mut environment = Environment::default();
        let user_home = self.folder.path().into();
        let name = Platform::CURRENT.home_variable();
        environment.variables.insert(name.into(), user_home);
        let forget = "DELETE FROM checkpoints";
        connect(&self.rereading).execute(forget, []).unwrap();
        for home in [&self.resuming, &self.rereading] {
            import_agents(&home.lock().unwrap(), &environment, scan, &|_, _| {}).unwrap();
        }
        let unchecked = |home| {
            let sql = "SELECT count(*) FROM sources WHERE refused";
            connect(home).query_row(sql, [], |row| row.get::<_, u32>(0))
        };
        self.short_cuts += unchecked(&self.resuming).unwrap() - unchecked(&self.rereading).unwrap();
    }

    /// Lets a file grow in steps, most of which end with a line, and compares the results.
    fn grow(&mut self, name: &str, bytes: &[u8], random: &mut Rng) {
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', bytes).map(|at| at + 1).collect();
        let mut sizes = vec![random.usize(..=bytes.len()), bytes.len()];
        sizes.extend(random.choose_multiple(line_ends.iter().copied(), line_ends.len() / 6 + 1));
        sizes.sort_unstable();
        for size in sizes {
            self.write(name, &bytes[..size]);
            self.import(random.choice([HOOK, Scan::CatchUp]).unwrap());
            self.assert_equal(&format!("{name} at byte {size}"));
        }
    }

    fn assert_equal(&self, context: &str) {
        let resumed = content(&self.resuming);
        let reread = content(&self.rereading);
        for (resumed, reread) in resumed.iter().zip(&reread) {
            assert_eq!(resumed, reread, "{context}");
        }
        assert_eq!(resumed.len(), reread.len(), "{context}");
    }
}

fn connect(home: &Home) -> rusqlite::Connection {
    rusqlite::Connection::open(home.store.path()).unwrap()
}

/// Every session with its totals, its lossless form, and the measures of what was understood.
fn content(home: &Home) -> Vec<String> {
    let db = home.store.read().unwrap();
    let all = db.sessions(&Filter::default(), Depth::Everything, None);
    let mut sessions = all.unwrap();
    sessions.sort_by_key(|session| session.id());
    let mut lines = Vec::new();
    for session in sessions {
        lines.push(format!("{session:?}"));
        bundle::session(&db, session.id(), Texts::Verified, None, &mut |record| {
            lines.push(serde_json::to_string(&record).unwrap());
            Ok(())
        })
        .unwrap();
    }
    let sources = db.sources(true).unwrap();
    let mut sources: Vec<_> = sources.iter().map(|each| format!("{each:?}")).collect();
    sources.sort();
    lines.extend(sources);
    lines
}

/// The Claude Code transcripts among the samples, each with its name below the root.
fn samples() -> Vec<(PathBuf, String)> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let cases = fs::read_dir(repository.join("tests/data/cases")).unwrap();
    let mut homes: Vec<_> = cases
        .map(|case| case.unwrap().path().join("home"))
        .collect();
    homes.push(repository.join("samples/home"));
    homes.sort();
    let mut samples = Vec::new();
    for root in homes.iter().map(|home| home.join(".claude")) {
        for file in Walk::new(&root).files_below("projects", Links::Skip, 4) {
            if file.name.ends_with(".jsonl") {
                samples.push((root.join(&file.name), file.name));
            }
        }
    }
    samples
}

/// A transcript whose lines often refer far back, which the samples' seldom do.
fn tangled(random: &mut Rng, lines: usize) -> Vec<u8> {
    let mut text = String::new();
    for number in 1..=lines {
        let mut earlier = || match random.u8(..12) {
            0 => random.usize(..number),
            _ => number - 1,
        };
        let parent = earlier();
        let other = earlier();
        let time = format!("2025-01-01T00:{:02}:{:02}Z", number / 60, number % 60);
        let words = format!("words {number} {}", "and more ".repeat(random.usize(..60)));
        let user = |content: Value| json!({ "type": "user", "message": { "content": content } });
        let assistant = |block: Value| {
            let usage = json!({ "input_tokens": 1, "output_tokens": number });
            let id = format!("m{}", other / 2);
            let message = json!({ "id": id, "content": [block], "usage": usage });
            json!({ "type": "assistant", "message": message })
        };
        let reply = assistant(json!({ "type": "text", "text": words }));
        let mut line = match random.u8(..16) {
            0..=2 => user(json!(words)),
            3..=5 => reply,
            6 | 7 => assistant(json!({
                "type": "tool_use", "id": format!("c{number}"), "name": "Task",
                "input": { "description": words },
            })),
            8 | 9 => user(json!([
                { "type": "tool_result", "tool_use_id": format!("c{other}"), "content": words },
            ])),
            10 | 11 => {
                let mut inner = reply;
                inner["uuid"] = json!(format!("inner{number}"));
                let data = json!({ "agentId": format!("a{}", other / 20), "message": inner });
                json!({ "type": "progress", "parentToolUseID": format!("c{other}"), "data": data })
            }
            12 if random.bool() => {
                json!({ "type": "queue-operation", "operation": "enqueue", "content": words })
            }
            12 => json!({ "type": "queue-operation", "operation": "remove" }),
            13 => json!({ "type": "last-prompt", "leafUuid": format!("u{other}") }),
            14 => json!({ "type": "summary", "leafUuid": format!("u{other}"), "summary": words }),
            _ => json!({ "type": "never-seen" }),
        };
        let is_repeated = random.u8(..30) == 0;
        line["uuid"] = json!(format!("u{}", if is_repeated { other } else { number }));
        line["parentUuid"] = json!(format!("u{parent}"));
        line["timestamp"] = json!(time);
        line["cwd"] = json!("/home/dev/shop");
        text += &format!("{line}\n");
    }
    text.into_bytes()
}

/// A plain conversation of some thirty blocks, and its next turn.
fn plain() -> (Vec<u8>, Vec<u8>) {
    let line = |number: usize| {
        let message = json!({ "content": format!("prompt {number:03} {}", "word ".repeat(60)) });
        let uuid = format!("u{number}");
        let line = json!({ "type": "user", "uuid": uuid, "cwd": "/shop", "message": message });
        format!("{line}\n").into_bytes()
    };
    ((0..80).flat_map(line).collect(), line(80))
}

#[test]
fn the_samples_give_the_same_archive_wherever_they_are_split() {
    let mut random = Rng::with_seed(1);
    let mut short_cuts = 0;
    for (path, name) in samples() {
        let mut pair = Pair::new();
        pair.grow(&name, &fs::read(path).unwrap(), &mut random);
        short_cuts += pair.short_cuts;
    }
    assert!(short_cuts > 10, "only {short_cuts} short cuts were taken");
}

#[test]
fn so_do_lines_that_refer_to_what_a_checkpoint_has_forgotten() {
    let mut short_cuts = 0;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let mut pair = Pair::new();
        pair.grow(NAME, &tangled(&mut random, 120), &mut random);
        short_cuts += pair.short_cuts;
    }
    assert!(short_cuts > 10, "only {short_cuts} short cuts were taken");
}

#[test]
fn a_file_that_was_rewritten_is_read_whole() {
    let (start, turn) = plain();
    let text = String::from_utf8(start.clone()).unwrap();
    for (scan, old, new) in [
        (HOOK, "prompt 040", "another prompt"),
        (HOOK, "prompt 000", "PROMPT 000"),
        (HOOK, "prompt 079", "PROMPT 079"),
        (Scan::CatchUp, "prompt 040", "PROMPT 040"),
    ] {
        let mut pair = Pair::new();
        pair.write(NAME, &start);
        pair.import(scan);
        pair.write(NAME, &[text.replace(old, new).as_bytes(), &turn].concat());
        pair.import(scan);
        pair.assert_equal(new);
    }
}

#[test]
fn what_a_hooks_samples_miss_is_found_by_the_next_import() {
    let (start, turn) = plain();
    let text = String::from_utf8(start.clone()).unwrap();
    let mut short_cuts = 0;
    for number in [20, 30, 40, 50] {
        let mut pair = Pair::new();
        pair.write(NAME, &start);
        pair.import(Scan::CatchUp);
        let changed = text.replace(&format!("prompt 0{number}"), "PROMPT 000");
        let changed = [changed.as_bytes(), &turn].concat();
        pair.write(NAME, &changed);
        pair.import(HOOK);
        short_cuts += pair.short_cuts;
        pair.import(Scan::Thorough);
        let db = pair.resuming.store.read().unwrap();
        let sessions = db.sessions(&Filter::default(), Depth::Everything, None);
        let originals = db.originals(sessions.unwrap()[0].id()).unwrap();
        assert_eq!(originals[1].hash, crate::model::Digest::of(&changed));
    }
    assert!(short_cuts > 0);
}

#[test]
fn a_damaged_checkpoint_only_costs_time() {
    let (start, turn) = plain();
    for damage in [
        "state = CAST(replace(state, 'prompt 079', 'prompt 079, and more') AS BLOB)",
        "state = substr(state, 1, 100)",
        "state = 7",
        "reader = 0",
    ] {
        let mut pair = Pair::new();
        pair.write(NAME, &start);
        pair.import(Scan::CatchUp);
        let sql = format!("UPDATE checkpoints SET {damage}");
        assert_eq!(connect(&pair.resuming).execute(&sql, []).unwrap(), 1);
        pair.write(NAME, &[start.as_slice(), &turn].concat());
        pair.import(HOOK);
        assert_eq!(pair.short_cuts, 0);
        pair.assert_equal(damage);
    }
}

#[test]
fn an_output_that_is_saved_later_completes_its_preview() {
    let (start, turn) = plain();
    let output = NAME.replace(".jsonl", "/tool-results/1.txt");
    let preview = format!("<persisted-output>\nSaved to: /home/{output}");
    let result = json!({ "type": "tool_result", "tool_use_id": "c", "content": preview });
    let line = json!({ "type": "user", "uuid": "r", "message": { "content": [result] } });
    let start = [format!("{line}\n").as_bytes(), &start].concat();
    let mut pair = Pair::new();
    pair.write(NAME, &start);
    pair.import(Scan::CatchUp);
    pair.write(&output, b"all of the output");
    pair.write(NAME, &[start, turn].concat());
    pair.import(HOOK);
    pair.assert_equal("");
    assert!(
        content(&pair.resuming)
            .concat()
            .contains("all of the output")
    );
}
