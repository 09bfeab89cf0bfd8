//! Tags, notes and bookmarks.

use crate::support::*;

/// A session with a tag, a note, and a bookmark on its reply.
fn annotated(sandbox: &Sandbox) -> Chat {
    let chat = Chat::saved(sandbox, 1, "Fix the pool");
    sandbox.ok(&["tag", &chat.id, "Flaky"]);
    sandbox.ok(&["note", &chat.id, "awaits", "walrus"]);
    sandbox.ok(&["note", &sandbox.reference(&chat.id, "Noted."), "narwhal"]);
    chat
}

#[track_caller]
fn assert_annotated(sandbox: &Sandbox, id: &str) {
    let shown = sandbox.show(id);
    assert_eq!(shown["tags"], json!(["Flaky"]));
    assert_eq!(
        field(items(&shown["notes"]), "text"),
        ["awaits walrus", "narwhal"]
    );
    let bookmark = format!("{id}:{}", shown["notes"][1]["message"]);
    assert_eq!(sandbox.show(&bookmark)["text"], "Noted.");
    for word in ["flaky", "walrus", "narwhal"] {
        assert_eq!(sandbox.ids(&["search", word]), [id]);
    }
    sandbox.assert_sound();
}

/// What the objects below a folder of a remote hold.
fn unpacked(folder: &str) -> String {
    let mut all = Vec::new();
    for (_, bytes) in contents(folder.as_ref()) {
        all.extend(zstd::decode_all(&bytes[..]).unwrap());
    }
    String::from_utf8(all).unwrap()
}

#[test]
fn they_are_shown_searched_and_removed_and_are_no_activity() {
    let sandbox = Sandbox::new();
    let id = Chat::saved(&sandbox, 1, "Fix the pool").id;
    let before = sandbox.show(&id);
    sandbox.ok(&["tag", &id, "Flaky,flaky"]);
    sandbox.ok(&["note", &id, "an earlier thought"]);
    let replaced = sandbox.feed(&["note", &id], "awaits walrus\n");
    has(&replaced.err, "in place of: an earlier thought");
    let reply = format!("{id}:2");
    assert_eq!(
        sandbox.first_json(&["note", &reply, "narwhal"])["message"],
        2
    );

    assert_annotated(&sandbox, &id);
    for name in ["last_active", "messages", "events", "title"] {
        assert_eq!(sandbox.show(&id)[name], before[name]);
    }
    has_all(
        &sandbox.ok(&["show", &id]),
        &[
            "Tags         Flaky\n",
            "Notes\n  awaits walrus\n  :2  narwhal\n",
        ],
    );
    has(&sandbox.ok(&["notes"]), ":2\tnarwhal\tFix the pool\t");
    has_all(
        &sandbox.ok(&["search", "narwhal"]),
        &[":2", "Note: narwhal"],
    );

    sandbox
        .run(&["tag", &id, "--remove", "flaky", "other"])
        .fails("has no tag \"other\"");
    sandbox.ok(&["tag", &id, "--remove", "flaky"]);
    sandbox.ok(&["note", &id, "--remove"]);
    sandbox.ok(&["note", &reply, "--remove"]);
    assert_eq!(sandbox.show(&id), before);
    for word in ["flaky", "walrus", "narwhal", "earlier"] {
        assert!(sandbox.ids(&["search", word]).is_empty());
    }
    sandbox.assert_sound();
}

#[test]
fn bad_input_is_refused() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "Fix the pool");
    for tag in ["two words", "", "\u{1b}[31m", &"x".repeat(61)] {
        sandbox
            .run(&["tag", "last", "good", tag])
            .fails("a tag is one word");
    }
    assert_eq!(sandbox.ok(&["tag", "last"]), "");
    sandbox
        .run(&["note", "last", " "])
        .fails("the note is empty");
    sandbox
        .feed(&["note", "last"], &"x".repeat(10_001))
        .fails("at most 10000");
    sandbox
        .run(&["note", "last:9", "x"])
        .fails("has no message 9");
    sandbox
        .run(&["note", "last", "--remove"])
        .fails("no note there");
}

#[test]
fn tags_and_pins_filter() {
    let sandbox = Sandbox::new();
    let first = annotated(&sandbox).id;
    let second = Chat::saved(&sandbox, 2, "Drain the pool").id;
    sandbox.ok(&["tag", &second, "flaky", "db"]);
    sandbox.ok(&["pin", &first]);
    for command in [&["list"][..], &["search", "pool"]] {
        let ids = |flags: &[&str]| sandbox.ids(&[command, flags].concat());
        assert_eq!(ids(&["--tag", "FLAKY"]).len(), 2);
        assert_eq!(ids(&["--tag", "flaky", "--tag", "db"]), [second.as_str()]);
        assert_eq!(ids(&["--pinned"]), [first.as_str()]);
        assert!(ids(&["--pinned", "--tag", "db"]).is_empty());
    }
    assert_eq!(sandbox.json(&["notes", "--pinned"]).len(), 2);
    assert!(sandbox.json(&["notes", "--tag", "db"]).is_empty());
    assert!(sandbox.json(&["notes", &second]).is_empty());
    lacks(&sandbox.ok(&["export", "--tag", "db"]), "Fix the pool");
}

#[test]
fn they_survive_growth_rereading_repair_pruning_a_backup_and_an_export() {
    let sandbox = Sandbox::new();
    let id = annotated(&sandbox).turn("Go on", "Done.").save().id;
    assert_annotated(&sandbox, &id);
    execute(
        &sandbox.database(),
        "UPDATE sessions SET reader = 0; UPDATE messages SET reader = 0",
    );
    sandbox.ok(&["import"]);
    sandbox.ok(&["check", "--repair"]);
    assert_annotated(&sandbox, &id);
    sandbox.ok(&["prune", "--older-than", "0s", "--yes"]);
    assert!(sandbox.json(&["notes"]).is_empty());
    sandbox.ok(&["undo"]);
    assert_annotated(&sandbox, &id);

    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
    let export = sandbox.path("all.jsonl");
    sandbox.ok(&["export", "--all", "-o", &export]);
    for copy in [&backup, &export] {
        let other = Sandbox::new();
        other.ok(&["import", "--mine", copy]);
        assert_annotated(&other, &id);
        // An old copy brings back nothing that was removed.
        other.ok(&["tag", &id, "flaky", "--remove"]);
        other.ok(&["note", &id, "--remove"]);
        other.ok(&["import", "--mine", copy]);
        assert_eq!(other.ok(&["tag", &id]), "");
        assert_eq!(field(&other.json(&["notes"]), "text"), ["narwhal"]);
    }
}

#[test]
fn machines_agree_on_each_and_come_to_rest() {
    let laptop = Sandbox::new();
    let desk = Sandbox::new();
    let remote = laptop.path("remote");
    let sync_both = || {
        for machine in [&laptop, &desk, &laptop, &desk] {
            machine.ok(&["sync", &remote]);
        }
    };
    let id = annotated(&laptop).id;
    sync_both();
    assert_annotated(&desk, &id);

    laptop.ok(&["tag", &id, "db"]);
    laptop.ok(&["note", &id, "first"]);
    desk.ok(&["tag", &id, "flaky", "--remove"]);
    desk.ok(&["note", &id, "second"]);
    sync_both();
    for machine in [&laptop, &desk] {
        assert_eq!(machine.ok(&["tag", &id]), "db\n");
        assert_eq!(
            field(&machine.json(&["notes"]), "text"),
            ["second", "narwhal"]
        );
    }
    let objects = files_under(remote.as_ref());
    sync_both();
    assert_eq!(files_under(remote.as_ref()), objects);
    lacks_all(
        &unpacked(&format!("{remote}/sessions-v1")),
        &["annotations", "narwhal"],
    );
}

#[test]
fn someone_elses_stay_on_their_copy() {
    let theirs = Sandbox::new();
    let ours = Sandbox::new();
    let chat = annotated(&theirs);
    write(&Chat::new(&ours, 1).path, chat.text());
    let before = ours.show(&chat.id);
    let export = theirs.path("all.jsonl");
    theirs.ok(&["export", "--all", "-o", &export]);
    ours.ok(&["import", &export]);
    ours.ok(&["import", &theirs.line(&["backup", &theirs.path("backups")])]);
    assert_eq!(ours.show(&chat.id), before);
    let tagged = ours.json(&["list", "--tag", "flaky"]);
    assert_eq!(tagged.len(), 1);
    assert_eq!(tagged[0]["foreign"], true);
}

#[test]
fn redacting_and_erasing_reach_them() {
    let sandbox = Sandbox::new();
    let remote = sandbox.path("remote");
    let is_held = |word: &str| {
        let mut files = contents(&sandbox.archive()).into_iter();
        files.any(|(_, bytes)| String::from_utf8_lossy(&bytes).contains(word))
    };
    let secret = "Hunter2-Hunter2-Hunter2";
    let id = annotated(&sandbox).id;
    sandbox.ok(&["tag", &id, secret]);
    sandbox.ok(&["note", &id, "the password is", secret]);
    sandbox.ok(&["note", &format!("{id}:1"), &api_key()]);
    assert_eq!(sandbox.json(&["secrets"]).len(), 1);
    let export = sandbox.path("old.jsonl");
    sandbox.ok(&["export", "--all", "-o", &export]);
    sandbox.ok(&["sync", &remote]);
    assert!(is_held(secret));

    sandbox.feed(&["redact", "--yes"], secret).ok();
    sandbox.ok(&["import", "--mine", &export]);
    sandbox.ok(&["sync", &remote]);
    has(&sandbox.ok(&["notes"]), "the password is [REDACTED*");
    assert_eq!(items(&sandbox.show(&id)["tags"]).len(), 2);
    assert!(!is_held(secret));
    lacks(&unpacked(&remote), secret);
    has(&unpacked(&remote), "narwhal");
    sandbox.assert_sound();

    sandbox.ok(&["delete", "--permanent", "--yes", &id]);
    assert!(!is_held("narwhal") && !is_held("Flaky"));
}

#[test]
#[ignore = "needs the binary of release 1"]
fn release_1_reads_the_remote_and_the_export_of_an_annotated_session() {
    let binary = provided("SESSIONS_TOOLS").join("release-1/bin/sessions");
    let new = Sandbox::new();
    let id = annotated(&new).id;
    let remote = new.path("remote");
    let export = new.path("all.jsonl");
    new.ok(&["sync", &remote]);
    new.ok(&["export", "--all", "-o", &export]);
    for way in [&["sync", &remote][..], &["import", "--mine", &export]] {
        let old = Sandbox::new();
        for arguments in [way, &["rename", &id, "renamed"], &["sync", &remote]] {
            let ran = Ran::of(old.program(&binary).args(arguments), b"");
            lacks(&ran.err, "warning");
            ran.ok();
        }
        new.ok(&["sync", &remote]);
        assert_eq!(new.show(&id)["title"], "renamed");
        assert_annotated(&new, &id);
    }
}

#[test]
fn a_hit_in_a_tag_shows_no_note_and_a_note_takes_no_range() {
    let sandbox = Sandbox::new();
    let chat = annotated(&sandbox);
    let hits = &sandbox.first_json(&["search", "flaky"])["hits"];
    assert_eq!(hits[0]["snippet"], "Tags: Flaky");
    let range = format!("{}:1-2", chat.id);
    sandbox
        .run(&["note", &range, "both"])
        .fails("takes no range");
}
