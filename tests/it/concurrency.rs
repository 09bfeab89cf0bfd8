//! Many processes at once, from the very first start: 16, or in the long run 64 that write and 8
//! that search.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::support::*;

/// Above the number of any worker, which is that of an importer's chat.
const FIRST_STALE_CHAT: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Append,
    Import,
    Search,
    Prune,
    Backup,
}

/// What each worker does, by its number.
fn roles() -> Vec<Role> {
    let counts = [
        (Role::Append, rounds(5, 32)),
        (Role::Import, rounds(4, 20)),
        (Role::Search, rounds(3, 8)),
        (Role::Prune, rounds(2, 8)),
        (Role::Backup, rounds(2, 4)),
    ];
    let mut roles = Vec::new();
    for (role, count) in counts {
        roles.extend(vec![role; count as usize]);
    }
    roles
}

fn workers_that(wanted: Role) -> Vec<u32> {
    let workers = (0..).zip(roles()).filter(|(_, role)| *role == wanted);
    workers.map(|(worker, _)| worker).collect()
}

struct Workload {
    sandbox: Sandbox,
    /// The one session that all appenders write to.
    shared: String,
    rounds: u64,
    largest_wal: AtomicU64,
}

fn in_parallel(work: impl Fn(u32, Role) + Sync) {
    let work = &work;
    std::thread::scope(|scope| {
        for (worker, role) in (0..).zip(roles()) {
            scope.spawn(move || work(worker, role));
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

    fn work(&self, worker: u32, role: Role) {
        let mut chat = Chat::new(&self.sandbox, worker).days_ago(1);
        for round in 0..self.rounds {
            let words = prompt(worker, round);
            let serial = u64::from(worker) * self.rounds + round;
            match role {
                Role::Append => self.run(&["append", &self.shared, &words]),
                Role::Import => {
                    chat = chat.turn(&words, &noise(serial, 2000)).save();
                    self.run(&["import"]);
                }
                Role::Search => self.run(&["search", "walrus"]),
                Role::Prune => {
                    Chat::saved(&self.sandbox, (FIRST_STALE_CHAT + serial) as u32, "stale");
                    self.run(&["prune", "--older-than", "30d"]);
                }
                Role::Backup => self.run(&["backup", &self.sandbox.path("backups"), "--keep", "2"]),
            }
        }
    }
}

#[test]
fn many_processes_share_an_archive() {
    let sandbox = Sandbox::new();
    in_parallel(|_, _| {
        sandbox.ok(&["import"]);
    });
    let workload = Workload {
        shared: sandbox.record("shared", &["start"]),
        sandbox,
        rounds: rounds(6, 40),
        largest_wal: AtomicU64::new(0),
    };
    in_parallel(|worker, role| workload.work(worker, role));

    let Workload {
        sandbox,
        shared,
        rounds,
        largest_wal,
    } = workload;
    let mut appended = sandbox.texts(&shared, "prompt");
    appended.sort();
    let appenders = workers_that(Role::Append).len() as u64;
    assert_eq!(appended.len() as u64, 1 + appenders * rounds);
    assert!(appended.windows(2).all(|pair| pair[0] != pair[1]));
    let importers = workers_that(Role::Import);
    for &worker in &importers {
        let expected: Vec<_> = (0..rounds).map(|round| prompt(worker, round)).collect();
        let id = Chat::new(&sandbox, worker).id;
        assert_eq!(sandbox.texts(&id, "prompt"), expected);
    }
    assert_eq!(sandbox.ids(&["list"]).len(), 1 + importers.len());
    let largest_wal = largest_wal.into_inner();
    println!("The largest WAL had {largest_wal} bytes.");
    assert!(largest_wal < 64 << 20);
    sandbox.assert_sound();

    let mut databases = files_under(&sandbox.home.join("backups"));
    databases.retain(|path| path.ends_with("sessions.db"));
    assert_eq!(databases.len(), 2);
    for path in databases {
        sandbox.ok(&["check", "--deep", "--db", path.to_str().unwrap()]);
    }
}

#[test]
fn a_command_that_runs_alone_leaves_no_wal() {
    let sandbox = Sandbox::new();
    sandbox.record("alone", &["start"]);
    for _ in 0..10 {
        for command in [&["list"][..], &["sql", "DELETE FROM sessions"]] {
            sandbox.run(command);
            assert!(!sandbox.archive().join("sessions.db-wal").exists());
        }
    }
}

#[test]
fn an_import_empties_a_wal_that_has_grown_large() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import"]);
    // While this is open, no command is the last to close the database, which would empty the WAL.
    let other = rusqlite::Connection::open(sandbox.database()).unwrap();
    let grow = "CREATE TABLE ballast AS SELECT zeroblob(20000000)";
    other.execute_batch(grow).unwrap();
    let wal = sandbox.archive().join("sessions.db-wal");
    assert!(wal.metadata().unwrap().len() > 20_000_000);
    sandbox.ok(&["import"]);
    assert!(wal.metadata().unwrap().len() < 1_000_000);
}

#[test]
fn appends_outlast_a_reader_and_then_empty_the_wal() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("shared", &["start"]);
    let wal = sandbox.archive().join("sessions.db-wal");
    let wal_bytes = || wal.metadata().unwrap().len();
    let other = rusqlite::Connection::open(sandbox.database()).unwrap();
    let reader = rusqlite::Connection::open(sandbox.database()).unwrap();
    // Without checkpoints of its own, this connection only ever makes the WAL longer.
    other
        .execute_batch("PRAGMA wal_autocheckpoint = 0; CREATE TABLE ballast (bytes)")
        .unwrap();
    let grow_to_just_below = |mark: u64| {
        while wal_bytes() < mark - 1_000_000 {
            let sql = "INSERT INTO ballast VALUES (zeroblob(800000))";
            other.execute_batch(sql).unwrap();
        }
        while wal_bytes() < mark - 30_000 {
            other
                .execute_batch("INSERT INTO ballast VALUES (0)")
                .unwrap();
        }
        assert!(wal_bytes() < mark);
    };

    reader
        .execute_batch("BEGIN; SELECT * FROM ballast")
        .unwrap();
    grow_to_just_below(20 << 20);
    sandbox.ok(&["append", &id, "during", "--no-import"]);
    assert!(wal_bytes() > 20 << 20);

    reader.execute_batch("COMMIT").unwrap();
    grow_to_just_below(24 << 20);
    sandbox.ok(&["append", &id, "after", "--no-import"]);
    assert!(wal_bytes() < 1_000_000);
    assert_eq!(sandbox.texts(&id, "prompt"), ["start", "during", "after"]);
}
