//! Pushes that are repeated, run side by side, or cut off.

use std::io::Write;
use std::process::Stdio;

use super::*;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_push_sends_only_what_is_new_and_two_machines_keep_both_branches() {
    let team = Team::new();
    let (laptop, desk) = (team.member("ana"), team.machine_of("ana"));
    let on_laptop = Chat::saved(&laptop, 1, "Start");
    let mut on_desk = Chat::saved(&desk, 1, "Start");
    assert_eq!(publish(&laptop)["messages"], 2);
    assert_eq!(push(&laptop)["sessions"], 0);
    assert_eq!(publish(&desk)["messages"], 0);

    on_laptop.turn("Left", "Went left.").save();
    // A blank line gives the desk's next records other ids.
    on_desk.lines.extend([String::new(), String::new()]);
    on_desk.turn("Right", "Went right.").save();
    for machine in [&laptop, &desk] {
        assert_eq!(push(machine)["messages"], 2);
    }
    assert_eq!(push(&laptop)["sessions"], 0);
    laptop.ok(&["rename", "last", "two-ways"]);
    push(&laptop);
    assert_eq!(
        team.postgres.value("SELECT title FROM sessions.sessions"),
        "two-ways"
    );
    assert_eq!(
        team.texts("ana"),
        "Start,Noted.,Left,Went left.,Right,Went right."
    );
    assert_eq!(
        team.postgres
            .value("SELECT messages FROM sessions.sessions"),
        "6"
    );
    assert_eq!(
        team.postgres
            .value("SELECT sum(output) FROM sessions.requests"),
        "15"
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn members_and_machines_push_at_once() {
    let team = Team::new();
    let machines = [
        team.member("ana"),
        team.machine_of("ana"),
        team.member("bo"),
        team.member("cy"),
    ];
    for machine in &machines {
        for number in 1..=12 {
            Chat::saved(machine, number, &format!("Task {number}"));
        }
        machine.ok(&["team", "share", ".", "--yes"]);
    }
    std::thread::scope(|scope| {
        for machine in &machines {
            scope.spawn(|| push(machine));
        }
    });
    let counts = "SELECT author, count(DISTINCT session), count(*) FROM sessions.messages GROUP BY 1 ORDER BY 1";
    assert_eq!(team.postgres.value(counts), "ana|12|24\nbo|12|24\ncy|12|24");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_kill_or_a_stopped_server_in_the_middle_of_a_session_loses_and_doubles_nothing() {
    let mut team = Team::new();
    let ana = team.member("ana");
    let mut chat = Chat::saved(&ana, 1, "First");
    publish(&ana);
    let mut expected = String::from("First,Noted.");

    for stops_server in [false, true] {
        chat = chat.turn("More", "Yes.").save();
        // Requests are written last, so this holds a push after it has written its messages.
        let mut psql = team.postgres.psql_command("team", "postgres");
        psql.stdin(Stdio::piped()).stderr(Stdio::null());
        let mut blocker = Running(psql.spawn().unwrap());
        let lock = "BEGIN; LOCK sessions.request_rows IN SHARE MODE;\n";
        blocker
            .0
            .stdin
            .as_mut()
            .unwrap()
            .write_all(lock.as_bytes())
            .unwrap();
        let wait_for_lock = |granted: bool| {
            let sql = format!(
                "SELECT count(*) FROM pg_locks WHERE relation = 'sessions.request_rows'::regclass
                AND granted = {granted} AND mode IN ('ShareLock', 'RowExclusiveLock')"
            );
            eventually(|| {
                Some(())
                    .filter(|()| team.postgres.value(&sql) == "1")
                    .ok_or(sql.clone())
            });
        };
        wait_for_lock(true);
        let mut pushing = Running::quietly(&mut ana.command(&["team", "push"]));
        wait_for_lock(false);
        if stops_server {
            team.postgres.stop();
            assert_eq!(pushing.0.wait().unwrap().code(), Some(2));
            team.postgres.run();
        }
        drop((pushing, blocker));

        assert_eq!(team.texts("ana"), expected);
        assert_eq!(push(&ana)["messages"], 2);
        expected += ",More,Yes.";
        assert_eq!(team.texts("ana"), expected);
    }
}
