//! Sixteen processes at once, from the very first start.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::support::*;

const WORKERS: u32 = 16;
// What each worker does, by its number. Those that are in no range make backups.
const APPENDERS: Range<u32> = 0..5;
const IMPORTERS: Range<u32> = 5..9;
const SEARCHERS: Range<u32> = 9..12;
const PRUNERS: Range<u32> = 12..14;

struct Workload {
    sandbox: Sandbox,
    /// The one session that all appenders write to.
    shared: String,
    rounds: u64,
    largest_wal: AtomicU64,
}

fn in_parallel(work: impl Fn(u32) + Sync) {
    let work = &work;
    std::thread::scope(|scope| {
        for worker in 0..WORKERS {
            scope.spawn(move || work(worker));
        }
    });
}

fn prompt(worker: u32, round: u64) -> String {
    format!("walrus {worker} {round}")
}

impl Workload {
    fn run(&self, arguments: &[&str]) {
        let ran = self.sandbox.run(arguments);
        assert!(ran.code <= 1, "{arguments:?}: {ran:?}");
        assert!(!ran.err.contains("locked"), "{arguments:?}: {ran:?}");
        if let Ok(wal) = self.sandbox.archive().join("sessions.db-wal").metadata() {
            self.largest_wal.fetch_max(wal.len(), Ordering::Relaxed);
        }
    }

    fn work(&self, worker: u32) {
        let mut chat = Chat::new(&self.sandbox, worker).days_ago(1);
        for round in 0..self.rounds {
            let words = prompt(worker, round);
            if APPENDERS.contains(&worker) {
                self.run(&["append", &self.shared, &words]);
            } else if IMPORTERS.contains(&worker) {
                let seed = round * u64::from(WORKERS) + u64::from(worker);
                chat = chat.turn(&words, &noise(seed, 2000)).save();
                self.run(&["import"]);
            } else if SEARCHERS.contains(&worker) {
                self.run(&["search", "walrus"]);
            } else if PRUNERS.contains(&worker) {
                Chat::saved(&self.sandbox, 1000 * worker + round as u32 % 1000, "stale");
                self.run(&["prune", "--older-than", "30d"]);
            } else {
                self.run(&["backup", &self.sandbox.path("backups"), "--keep", "2"]);
            }
        }
    }
}

#[test]
fn sixteen_processes_share_an_archive() {
    let sandbox = Sandbox::new();
    in_parallel(|_| {
        sandbox.ok(&["import"]);
    });
    let workload = Workload {
        shared: sandbox.record("shared", &["start"]),
        sandbox,
        rounds: rounds(6, 150),
        largest_wal: AtomicU64::new(0),
    };
    in_parallel(|worker| workload.work(worker));

    let Workload {
        sandbox,
        shared,
        rounds,
        largest_wal,
    } = workload;
    let mut appended = sandbox.texts(&shared, "prompt");
    appended.sort();
    assert_eq!(appended.len() as u64, 1 + APPENDERS.len() as u64 * rounds);
    assert!(appended.windows(2).all(|pair| pair[0] != pair[1]));
    for worker in IMPORTERS {
        let expected: Vec<_> = (0..rounds).map(|round| prompt(worker, round)).collect();
        let id = Chat::new(&sandbox, worker).id;
        assert_eq!(sandbox.texts(&id, "prompt"), expected);
    }
    assert_eq!(sandbox.ids(&["list"]).len(), 5);
    assert!(largest_wal.into_inner() < 64 << 20);
    sandbox.assert_sound();

    let mut databases = files_under(&sandbox.home.join("backups"));
    databases.retain(|path| path.ends_with("sessions.db"));
    assert_eq!(databases.len(), 2);
    for path in databases {
        sandbox.ok(&["check", "--deep", "--db", path.to_str().unwrap()]);
    }
}
