//! Clocks that are wrong, on this machine or on another.

use chrono::{Duration, Utc};

use crate::support::*;

const CENTURY_IN_DAYS: i64 = 36_500;
/// The last moment that a time can name, so that nothing can be dated after it.
const END_OF_TIME: i64 = 253_402_300_799_999;
const YEAR_2200: i64 = 7_258_118_400_000;

fn minutes_ahead(chat: Chat, minutes: i64) -> Chat {
    let time = Utc::now() + Duration::minutes(minutes);
    Chat { time, ..chat }
}

/// A session of 90 days ago, whose last reply is dated a century ahead.
fn old_with_stray_time(sandbox: &Sandbox) -> Chat {
    let old = Chat::new(sandbox, 1).days_ago(90).prompt("pool work");
    old.days_ago(-CENTURY_IN_DAYS).reply("Noted.").save()
}

fn yesterdays(sandbox: &Sandbox) -> Chat {
    let chat = Chat::new(sandbox, 2).days_ago(1);
    chat.turn("pool work", "Noted.").save()
}

fn sync_in_turn(machines: &[&Sandbox], remote: &str) {
    for machine in machines {
        machine.ok(&["sync", remote]);
    }
}

/// The same transcript, as another machine's agent holds it.
fn on_machine(sandbox: &Sandbox, chat: &Chat) -> Chat {
    let path = Chat::new(sandbox, 1).path;
    Chat {
        path,
        ..chat.clone()
    }
}

/// Makes the records that follow differ in their ids from those that another copy adds.
fn diverging(mut chat: Chat) -> Chat {
    chat.lines.extend(vec![String::new(); 100]);
    chat
}

#[test]
fn a_time_in_the_future_does_not_make_a_session_the_latest() {
    let sandbox = Sandbox::new();
    let old = old_with_stray_time(&sandbox);
    let new = yesterdays(&sandbox);
    let ahead = minutes_ahead(Chat::new(&sandbox, 3), 60);
    let ahead = ahead.turn("all ahead", "Noted.").save();

    let order = [new.id.as_str(), &old.id, &ahead.id];
    assert_eq!(sandbox.ids(&["list"]), order);
    assert_eq!(sandbox.ids(&["list", "--limit", "2"]), order[..2]);
    assert_eq!(
        sandbox.ids(&["list", "--since", "7d"]),
        [new.id.as_str(), &ahead.id]
    );
    assert_eq!(sandbox.show("last")["native_id"], new.id);
    has(&sandbox.ok(&["resume", "-c", "--print"]), &new.id);
    sandbox.ok(&["event", "decision_made", "for the current session"]);
    assert_eq!(sandbox.show(&new.id)["events"], 1);
    let shown = sandbox.show(&old.id);
    assert_eq!(shown["last_active"], shown["started"]);
}

#[test]
fn a_prune_goes_by_credible_times_and_spares_what_has_none() {
    for rule in [["--keep-last", "1"], ["--older-than", "30d"]] {
        let sandbox = Sandbox::new();
        old_with_stray_time(&sandbox);
        let new = yesterdays(&sandbox);
        let taken_up = Chat::new(&sandbox, 3).days_ago(80).prompt("long ago");
        let taken_up = minutes_ahead(taken_up, 60).reply("Just now.").save();
        let undated = Chat::new(&sandbox, 4).days_ago(-CENTURY_IN_DAYS);
        let undated = undated.turn("all ahead", "Noted.").save();

        sandbox.ok(&["import"]);
        sandbox.ok(&["prune", rule[0], rule[1], "--yes"]);
        let left = sandbox.ids(&["list"]);
        assert_eq!(left, [new.id, taken_up.id, undated.id], "{rule:?}");
    }
}

#[test]
fn turns_typed_after_a_sync_hold_against_a_clock_that_is_ahead() {
    // In the second case, the time that was ahead has passed before the new turn is imported.
    for lead in [60, -10] {
        let ahead = Sandbox::new();
        let right = Sandbox::new();
        let remote = ahead.path("remote");
        let base = Chat::new(&right, 1).days_ago(1).turn("base", "Noted.");
        let theirs = minutes_ahead(on_machine(&ahead, &base), lead);
        let theirs = theirs.turn("on the first", "Noted.").save();
        let ours = minutes_ahead(diverging(base), -40);
        let ours = ours.turn("on the second", "Noted.").save();
        sync_in_turn(&[&ahead, &right, &ahead, &right], &remote);
        has(&right.ok(&["load", &ours.id]), "on the first");

        let ours = ours.turn("the second goes on", "Noted.").save();
        right.ok(&["resume", &ours.id, "--print"]);
        assert_eq!(read(&ours.path), ours.text());
        sync_in_turn(&[&right, &ahead], &remote);
        // Reading the other branch again does not make it the newer.
        theirs.save();
        ahead.ok(&["import", "--reparse"]);
        sync_in_turn(&[&ahead, &right], &remote);
        for machine in [&ahead, &right] {
            has(&machine.ok(&["load", &ours.id]), "the second goes on");
        }
    }
}

#[test]
fn a_first_turn_of_our_own_beats_a_head_in_the_future() {
    let ahead = Sandbox::new();
    let right = Sandbox::new();
    let base = Chat::new(&right, 1).days_ago(1);
    let base = base.turn("base", "Noted.").save();
    let theirs = minutes_ahead(on_machine(&ahead, &base), 60);
    theirs.turn("on the first", "Noted.").save();
    sync_in_turn(&[&ahead, &right], &ahead.path("remote"));

    let ours = minutes_ahead(diverging(base), 0);
    let ours = ours.turn("on the second", "Noted.").save();
    right.ok(&["resume", &ours.id, "--print"]);
    assert_eq!(read(&ours.path), ours.text());
    has(&right.ok(&["load", &ours.id]), "on the second");
}

#[test]
fn what_was_set_in_the_far_future_loses_to_later_changes() {
    for time in [YEAR_2200, END_OF_TIME] {
        let wrong = Sandbox::new();
        let right = Sandbox::new();
        let remote = wrong.path("remote");
        let id = wrong.record("first", &["base"]);
        sync_in_turn(&[&wrong, &right], &remote);
        wrong.ok(&["rename", &id, "wrong"]);
        wrong.ok(&["pin", &id]);
        wrong.ok(&["append", &id, "--role", "user", "on the wrong one"]);
        let sql =
            format!("UPDATE sessions SET name_at = {time}, pinned_at = {time}, head_at = {time}");
        execute(&wrong.database(), &sql);

        // These are made without having seen the others.
        right.ok(&["rename", &id, "right"]);
        right.ok(&["pin", &id]);
        right.ok(&["unpin", &id]);
        right.ok(&["append", &id, "--role", "user", "on the right one"]);
        sync_in_turn(&[&wrong, &right, &wrong], &remote);
        assert_eq!(wrong.state().len(), 1);
        for machine in [&wrong, &right] {
            assert_eq!(machine.show(&id)["title"], "right");
            assert_eq!(machine.show(&id)["pinned"], false);
            assert_eq!(machine.texts(&id, "prompt"), ["base", "on the right one"]);
        }

        for turn in ["third", "fourth", "fifth"] {
            wrong.ok(&["append", &id, "--role", "user", turn]);
            sync_in_turn(&[&wrong, &right], &remote);
            assert_eq!(right.texts(&id, "prompt").last().unwrap(), turn);
        }
    }
}

#[test]
fn a_name_from_the_far_future_arrives_and_can_be_changed() {
    let wrong = Sandbox::new();
    let right = Sandbox::new();
    let remote = wrong.path("remote");
    let id = wrong.record("wrong", &["base"]);
    let sql = format!("UPDATE sessions SET name_at = {END_OF_TIME}");
    execute(&wrong.database(), &sql);
    sync_in_turn(&[&wrong, &right], &remote);
    assert_eq!(right.show(&id)["title"], "wrong");
    right.ok(&["rename", &id, "right"]);
    sync_in_turn(&[&right, &wrong], &remote);
    assert_eq!(wrong.show(&id)["title"], "right");
}

#[test]
fn a_time_in_the_future_gives_no_lead_in_a_search() {
    let sandbox = Sandbox::new();
    let old = old_with_stray_time(&sandbox);
    let new = yesterdays(&sandbox);
    assert_eq!(sandbox.ids(&["search", "pool"]), [new.id, old.id]);
}
