//! Sixteen processes at once, from the very first start.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::support::*;

#[test]
fn sixteen_processes_share_an_archive() {
    let (sandbox, rounds, largest_wal) = (Sandbox::new(), rounds(6, 150), AtomicU64::new(0));
    std::thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(|| sandbox.ok(&["import"])))));
    let shared = sandbox.record("shared", &["start"]);
    let run = |arguments: &[&str]| {
        let ran = sandbox.run(arguments);
        assert!(
            ran.code <= 1 && !ran.err.contains("locked"),
            "{arguments:?}: {ran:?}"
        );
        let wal = sandbox
            .archive()
            .join("sessions.db-wal")
            .metadata()
            .map_or(0, |wal| wal.len());
        largest_wal.fetch_max(wal, Ordering::Relaxed);
    };
    let work = |worker: u32| {
        let mut chat = Chat::new(&sandbox, worker).days_ago(1);
        for round in 0..rounds {
            let words = format!("walrus {worker} {round}");
            match worker {
                0..5 => run(&["append", &shared, &words]),
                5..9 => {
                    chat = chat
                        .turn(&words, &noise(round * 16 + u64::from(worker), 2000))
                        .save();
                    run(&["import"]);
                }
                9..12 => run(&["search", "walrus"]),
                12..14 => {
                    Chat::saved(&sandbox, 1000 * worker + round as u32 % 1000, "stale");
                    run(&["prune", "--older-than", "30d"]);
                }
                _ => run(&["backup", &sandbox.path("backups"), "--keep", "2"]),
            }
        }
    };
    std::thread::scope(|scope| (0..16).for_each(|worker| drop(scope.spawn(move || work(worker)))));

    let mut appended = sandbox.texts(&shared, "prompt");
    appended.sort();
    assert!(
        appended.len() as u64 == 1 + 5 * rounds
            && appended.windows(2).all(|pair| pair[0] != pair[1])
    );
    for worker in 5..9 {
        let expected: Vec<_> = (0..rounds)
            .map(|round| format!("walrus {worker} {round}"))
            .collect();
        assert_eq!(
            sandbox.texts(&Chat::new(&sandbox, worker).id, "prompt"),
            expected
        );
    }
    assert_eq!(sandbox.ids(&["list"]).len(), 5);
    assert!(largest_wal.into_inner() < 64 << 20);
    sandbox.assert_sound();
    let backups = files_under(&sandbox.home.join("backups"));
    let databases = backups.iter().filter(|path| path.ends_with("sessions.db"));
    let checked: Vec<_> = databases
        .map(|path| sandbox.ok(&["check", "--deep", "--db", path.to_str().unwrap()]))
        .collect();
    assert_eq!(checked.len(), 2);
}
