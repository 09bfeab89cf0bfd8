//! The shapes of input, each with the commands whose cost could grow faster than it does.

use serde_json::json;

use crate::home::{Cost, Home};
use crate::inputs::{Hermes, Opencode, Transcript, prose};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shape {
    OpencodeTurns,
    SyncRounds,
    HermesSessions,
    HermesMessages,
    Forks,
    Blame,
    LongFork,
    Hook,
    LongLine,
    LongPattern,
}

pub struct Plan {
    /// The smaller of the two sizes.
    pub size: usize,
    pub unit: &'static str,
    pub measure: fn(&Home, usize) -> Vec<Cost>,
}

impl Shape {
    pub fn plan(self) -> Plan {
        let plan = |size, unit, measure| Plan {
            size,
            unit,
            measure,
        };
        match self {
            Self::OpencodeTurns => plan(17, "OpenCode turns", opencode_turns),
            Self::SyncRounds => plan(100, "rounds of sync", sync_rounds),
            Self::HermesSessions => plan(2000, "Hermes sessions", hermes_sessions),
            Self::HermesMessages => plan(10_000, "messages in a Hermes session", hermes_messages),
            Self::Forks => plan(20, "forks of one session", forks),
            Self::Blame => plan(5000, "sessions", blame),
            Self::LongFork => plan(10_000, "messages in a session", long_fork),
            Self::Hook => plan(20, "MB in a transcript", hook),
            Self::LongLine => plan(25_600, "kB in one line", long_line),
            Self::LongPattern => plan(10_000, "characters in a pattern", long_pattern),
        }
    }
}

fn import(home: &Home) -> Cost {
    let cost = home.measure("`import`", &["import"]);
    cost.writing(&home.path("archive"))
}

/// Each turn is archived before the next, as a hook would do it.
fn opencode_turns(home: &Home, turns: usize) -> Vec<Cost> {
    let mut database = Opencode::new(home);
    for _ in 0..turns {
        database.message("user", 200);
        database.message("assistant", 20_000);
        home.run(&["import"]);
    }
    let remote = home.path("remote");
    let sync = home.measure("`sync`", &["sync", remote.to_str().unwrap()]);
    let delete = home.measure("`delete`", &["delete", Opencode::SESSION]);
    vec![
        sync.writing(&remote),
        delete.writing(&home.path("archive/trash")),
    ]
}

fn sync_rounds(home: &Home, rounds: usize) -> Vec<Cost> {
    let remote = home.path("remote");
    let sync = ["sync", remote.to_str().unwrap()];
    let mut transcript = Transcript::new(1);
    for round in 0..rounds {
        transcript.turn();
        transcript.tool("Bash", json!({ "command": "ls" }), prose(round, 2000));
        transcript.save(home);
        home.run(&sync);
    }
    let newcomer = Home::new(&home.binary);
    let cost = newcomer.measure("A new machine's `sync`", &sync);
    vec![cost.writing(&newcomer.path("archive"))]
}

fn hermes_sessions(home: &Home, sessions: usize) -> Vec<Cost> {
    let mut database = Hermes::new(home);
    for number in 0..sessions {
        let id = format!("s{number:06}");
        database.session(&id);
        database.turn(&id);
    }
    database.save();
    vec![import(home)]
}

fn hermes_messages(home: &Home, messages: usize) -> Vec<Cost> {
    const TURNS_PER_COMPACTION: usize = 100;
    let mut database = Hermes::new(home);
    database.session("long");
    for turn in 1..=messages / 2 {
        database.turn("long");
        if turn % TURNS_PER_COMPACTION == 0 {
            database.compact("long", 2 * TURNS_PER_COMPACTION + 1);
        }
    }
    database.save();
    let first = import(home);
    vec![
        first,
        home.measure("`import --reparse`", &["import", "--reparse"]),
    ]
}

fn forks(home: &Home, forks: usize) -> Vec<Cost> {
    const SHARED_TURNS: usize = 250;
    let mut parent = Transcript::new(0);
    for _ in 0..SHARED_TURNS {
        parent.turn();
    }
    for number in 1..=forks {
        let mut fork = parent.fork(number);
        fork.turn();
        fork.save(home);
    }
    parent.save(home);
    vec![import(home)]
}

/// Every session changes one file that all share, and one of its own.
fn blame(home: &Home, sessions: usize) -> Vec<Cost> {
    for number in 0..sessions {
        let mut transcript = Transcript::new(number);
        transcript.prompt(prose(number, 100));
        for name in ["shared.rs".into(), format!("own{number}.rs")] {
            let input = json!({ "file_path": name, "old_string": "a", "new_string": "b" });
            transcript.tool("Edit", input, "Done.".into());
        }
        transcript.save(home);
    }
    home.run(&["import"]);
    vec![
        home.measure(
            "`blame`, a file of one",
            &["blame", "--no-import", "own0.rs"],
        ),
        home.measure(
            "`blame`, a file of all",
            &["blame", "--no-import", "shared.rs"],
        ),
    ]
}

fn long_fork(home: &Home, messages: usize) -> Vec<Cost> {
    let mut transcript = Transcript::new(1);
    for _ in 0..messages.div_ceil(2) {
        transcript.turn();
    }
    transcript.save(home);
    home.run(&["import"]);
    vec![home.measure("`fork`", &["fork", "--no-import", &transcript.id()])]
}

/// A long session gains one turn at a time. Each figure is that of the median of several turns.
fn hook(home: &Home, megabytes: usize) -> Vec<Cost> {
    const TURNS_PER_MEGABYTE: usize = 40;
    const RUNS: usize = 11;
    let mut transcript = Transcript::new(1);
    let mut seed = 0;
    let mut add_turn = |transcript: &mut Transcript| {
        transcript.turn();
        for _ in 0..4 {
            seed += 1;
            let input = json!({ "command": prose(seed, 40) });
            transcript.tool("Bash", input, prose(seed, 5400));
        }
        transcript.save(home);
    };
    for _ in 0..megabytes * TURNS_PER_MEGABYTE {
        add_turn(&mut transcript);
    }
    home.run(&["import"]);
    let call = json!({ "hook_event_name": "Stop", "session_id": transcript.id() });
    let mut median = |measure: &dyn Fn() -> Cost| {
        let mut costs = Vec::new();
        for _ in 0..RUNS {
            add_turn(&mut transcript);
            costs.push(measure());
        }
        costs.sort_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds));
        costs.swap_remove(RUNS / 2)
    };
    vec![
        median(&|| home.measure_fed("`hook`", &["hook"], &call.to_string())),
        median(&|| home.measure("`list`, catching up", &["list"])),
    ]
}

fn long_line(home: &Home, kilobytes: usize) -> Vec<Cost> {
    let mut transcript = Transcript::new(1);
    transcript.turn();
    transcript.tool(
        "Bash",
        json!({ "command": "cat log" }),
        prose(1, kilobytes * 1000),
    );
    transcript.turn();
    transcript.save(home);
    vec![import(home)]
}

/// The text nearly matches at every place, which is the worst case for a search.
fn long_pattern(home: &Home, characters: usize) -> Vec<Cost> {
    const NOTHING_FOUND: i32 = 1;
    const REFUSED: i32 = 2;
    let mut transcript = Transcript::new(1);
    transcript.prompt("a ".repeat(5 * characters));
    transcript.save(home);
    home.run(&["import"]);
    let pattern = "a ".repeat(characters / 2) + "b";
    let search = |mode| ["search", "--no-import", mode, &pattern];
    vec![
        home.measure_ending("`search -F`", &search("-F"), &[NOTHING_FOUND]),
        home.measure_ending(
            "`search --regex`, answered or refused",
            &search("--regex"),
            &[NOTHING_FOUND, REFUSED],
        ),
    ]
}
