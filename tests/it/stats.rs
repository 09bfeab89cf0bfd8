//! `stats` answers from stored sums, which must follow every change, and counts only its period.

use chrono::{DateTime, Utc};

use crate::erasing::save_sub_agent;
use crate::redact::{assert_gone, redact};
use crate::support::*;

const OUTDATED: &str = "SELECT count(*) FROM sessions WHERE listed AND rolled_up IS NOT revision";

fn without_file_size(mut stats: Value) -> Value {
    stats["database_bytes"].take();
    stats
}

/// What `stats` says, once a copy of the archive without its stored sums has said the same.
#[track_caller]
pub fn verified_stats(sandbox: &Sandbox) -> Value {
    let quick = without_file_size(sandbox.first_json(&["stats", "--no-import"]));
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.db");
    let copy_name = copy.to_str().unwrap();
    execute(&sandbox.database(), &format!("VACUUM INTO '{copy_name}'"));
    execute(
        &copy,
        "DELETE FROM rollup_sessions; DELETE FROM rollup_groups; DELETE FROM rollup_days;
        DELETE FROM rollup_families; UPDATE sessions SET rolled_up = NULL",
    );
    let from_scratch = sandbox.first_json(&["stats", "--db", copy_name]);
    assert_eq!(quick, without_file_size(from_scratch));
    quick
}

/// A turn whose prompt is at `time`, and whose reply comes a second later.
fn turn_at(mut chat: Chat, time: &str, model: &str, input: u64) -> Chat {
    chat.time = time.parse::<DateTime<Utc>>().unwrap() - chrono::Duration::seconds(1);
    let message = json!({
        "id": format!("msg_{}_{time}", chat.id),
        "model": model,
        "content": "Done.",
        "usage": { "input_tokens": input },
    });
    chat.prompt(&format!("Go on at {time}"))
        .add(json!({ "type": "assistant", "message": message }))
}

fn save_turns(sandbox: &Sandbox, number: u32, times: &[&str]) -> Chat {
    let mut chat = Chat::new(sandbox, number);
    for time in times {
        chat = turn_at(chat, time, "small", 1);
    }
    chat.save()
}

/// The lines of the chart, without their bars.
fn chart(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let out = sandbox.ok(&[&["stats"], arguments].concat());
    let lines = out.lines().skip_while(|l| !l.starts_with("Messages per"));
    let words = |line: &str| Vec::from_iter(line.replace('█', "").split_whitespace()).join(" ");
    lines.take_while(|l| !l.is_empty()).map(words).collect()
}

#[test]
fn a_period_counts_only_what_happened_in_it_under_each_request_s_model() {
    let sandbox = Sandbox::new();
    let mut chat = Chat::new(&sandbox, 1);
    chat = turn_at(chat, "2025-03-01T10:00:00Z", "small", 1);
    chat = turn_at(chat, "2025-03-05T10:02:00Z", "middle", 20);
    chat = turn_at(chat, "2025-03-05T10:07:00Z", "middle", 300);
    turn_at(chat, "2025-03-09T10:00:00Z", "large", 4000).save();
    // This one spans the fifth, and was idle then.
    let idle = ["2025-03-02T10:00:00Z", "2025-03-08T10:00:00Z"];
    save_turns(&sandbox, 2, &idle);

    let day = sandbox.first_json(&["stats", "--since", "2025-03-05", "--until", "2025-03-05"]);
    assert_eq!(day["sessions"], 1);
    assert_eq!(day["messages"], 4);
    assert_eq!(day["tokens"]["input"], 320);
    assert_eq!(day["activity"], json!({ "2025-03-05": 4 }));
    assert_eq!(day["by_model"].as_object().unwrap().len(), 1);
    assert_eq!(day["by_model"]["middle"]["sessions"], 1);
    assert_eq!(items(&day["largest"]).len(), 1);

    let later = sandbox.first_json(&["stats", "--since", "2025-03-05T10:05:00Z"]);
    assert_eq!(later["sessions"], 2);
    assert_eq!(later["messages"], 6);
    for (model, input) in [("small", 1), ("middle", 300), ("large", 4000)] {
        assert_eq!(later["by_model"][model]["tokens"]["input"], input);
    }

    let always = sandbox.first_json(&["stats", "--since", "2000-01-01"]);
    assert_eq!(without_file_size(always), verified_stats(&sandbox));
}

#[test]
fn a_session_counts_in_a_period_in_which_only_its_sub_agent_worked() {
    let sandbox = Sandbox::new();
    let chat = save_turns(&sandbox, 1, &["2024-06-01T10:00:00Z"]);
    let mut later = chat.clone();
    later.time = "2025-01-01T10:00:00Z".parse().unwrap();
    save_sub_agent(&later, 2, "Look around");
    let stats = sandbox.first_json(&["stats", "--since", "2024-12-01"]);
    assert_eq!(stats["sessions"], 1);
    assert_eq!(stats["by_model"]["small"]["messages"], 0);
    assert_eq!(stats["largest"], verified_stats(&sandbox)["largest"]);
}

#[test]
#[cfg_attr(windows, ignore = "Windows takes no time zone from TZ")]
fn days_are_those_of_the_zone_that_asks() {
    let mut sandbox = Sandbox::new();
    let times = [
        "2025-11-01T18:14:00Z",
        "2025-11-01T18:15:00Z",
        "2025-11-02T04:00:00Z",
        "2025-11-03T04:59:00Z",
        "2025-11-03T05:00:00Z",
    ];
    save_turns(&sandbox, 1, &times);
    // Nepal is 5:45 ahead, and in New York the second of November has 25 hours.
    for (zone, expected) in [
        ("UTC", [4, 2, 4]),
        ("NPT-5:45", [2, 4, 4]),
        ("EST5EDT,M3.2.0,M11.1.0", [4, 4, 2]),
    ] {
        sandbox.set("TZ", zone);
        let [first, second, third] = expected;
        assert_eq!(
            sandbox.first_json(&["stats"])["activity"],
            json!({ "2025-11-01": first, "2025-11-02": second, "2025-11-03": third }),
            "{zone}"
        );
    }
}

#[test]
fn the_chart_goes_by_day_week_or_month() {
    let sandbox = Sandbox::new();
    let times = [
        "2024-01-15T10:00:00Z",
        "2025-01-20T10:00:00Z",
        "2025-03-02T10:00:00Z",
        "2025-03-03T10:00:00Z",
        "2025-03-05T10:00:00Z",
    ];
    save_turns(&sandbox, 1, &times);
    assert_eq!(
        chart(&sandbox, &[]).join(", "),
        "Messages per month, 2024-01 2, …, 2025-01 2, 2025-02 0, 2025-03 6"
    );
    assert_eq!(
        chart(&sandbox, &["--since", "2025-01-01"]).join(", "),
        "Messages per week, 2025-01-20 2, …, 2025-02-24 2, 2025-03-03 4"
    );
    assert_eq!(
        chart(&sandbox, &["--since", "2025-03-01"]).join(", "),
        "Messages per day, 2025-03-02 2, 2025-03-03 2, 2025-03-04 0, 2025-03-05 2"
    );
    assert_eq!(
        chart(&sandbox, &["--since", "2025-03-01", "--by", "month"]),
        ["Messages per month", "2025-03 6"]
    );
    assert_eq!(
        sandbox.first_json(&["stats", "--by", "month"])["activity"],
        json!({ "2024-01": 2, "2025-01": 2, "2025-03": 6 })
    );
}

#[test]
fn only_what_changed_is_summed_again_and_a_busy_archive_is_not_waited_for() {
    let sandbox = Sandbox::new();
    let database = sandbox.database();
    let chat = Chat::saved(&sandbox, 1, "first");
    Chat::saved(&sandbox, 2, "second");
    sandbox.ok(&["import"]);
    assert_eq!(query::<u32>(&database, OUTDATED), 0);
    chat.turn("more", "ok").save();
    sandbox.ok(&["list"]);
    assert_eq!(query::<u32>(&database, OUTDATED), 1);

    let writer = rusqlite::Connection::open(&database).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let while_busy = sandbox.first_json(&["stats", "--no-import"]);
    assert_eq!(while_busy["messages"], 6);
    drop(writer);
    assert_eq!(query::<u32>(&database, OUTDATED), 1);

    assert_eq!(verified_stats(&sandbox), without_file_size(while_busy));
    assert_eq!(query::<u32>(&database, OUTDATED), 0);
}

#[test]
fn no_name_stays_in_the_sums_after_an_erasure_or_a_redaction() {
    let sandbox = Sandbox::new();
    let save_in = |number, name: &str| {
        let chat = Chat::new(&sandbox, number).in_folder(sandbox.home.join(name));
        turn_at(chat, "2025-03-01T10:00:00Z", &format!("{name}-model"), 1).save()
    };
    let erased = save_in(1, "takeover-of-initech");
    let redacted = save_in(2, "client-wombat-holdings");
    sandbox.ok(&["import"]);
    // Its stored sums are out of date when it goes.
    let erased = erased.turn("more", "ok").save();
    sandbox.ok(&["list"]);
    erased.lose();
    redacted.lose();

    sandbox.ok(&["delete", &erased.id, "--permanent", "--yes"]);
    assert_gone(&sandbox, "takeover-of-initech");
    assert_eq!(verified_stats(&sandbox)["sessions"], 1);
    redact(&sandbox, "client-wombat-holdings");
    assert_gone(&sandbox, "client-wombat-holdings");
    assert_eq!(verified_stats(&sandbox)["sessions"], 1);
}

#[test]
fn a_session_s_bytes_follow_a_shared_text_out_of_a_removed_session_s_pack() {
    let sandbox = Sandbox::new();
    let shared = noise(1, 300);
    let first = Chat::new(&sandbox, 1).prompt("first");
    let first = first.shell_ok("make", &shared);
    let first = first.shell_ok("make test", &noise(2, 300)).save();
    sandbox.ok(&["import"]);
    let second = Chat::new(&sandbox, 2).prompt("second");
    second.shell_ok("make", &shared).save();
    sandbox.ok(&["import"]);
    sandbox.ok(&["delete", &first.id, "--yes"]);
    assert_eq!(verified_stats(&sandbox)["sessions"], 1);
}

#[test]
fn sums_that_cannot_be_read_are_made_again() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "first");
    let chat = Chat::saved(&sandbox, 2, "second");
    sandbox.ok(&["import"]);
    execute(&sandbox.database(), "UPDATE rollup_sessions SET sums = '{'");
    chat.turn("more", "ok").save();
    assert_eq!(sandbox.first_json(&["stats"])["messages"], 6);
    assert_eq!(verified_stats(&sandbox)["messages"], 6);
    sandbox.assert_sound();
}

#[test]
fn wrong_sums_are_found_and_rebuilt() {
    for harm in [
        "DELETE FROM rollup_sessions",
        "UPDATE rollup_sessions SET sums = json_set(sums, '$.messages', 99)",
        "UPDATE rollup_groups SET input = 99",
        "UPDATE rollup_days SET quarters = x'01'",
        "DELETE FROM rollup_families",
    ] {
        let sandbox = Sandbox::new();
        Chat::saved(&sandbox, 1, "first");
        sandbox.ok(&["import"]);
        let before = verified_stats(&sandbox);
        execute(&sandbox.database(), harm);
        sandbox.run(&["check"]).fails("--repair");
        sandbox.ok(&["check", "--repair"]);
        assert_eq!(verified_stats(&sandbox), before, "{harm}");
    }
}
