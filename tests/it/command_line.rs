//! What holds for every command: exit codes, pipes, names for sessions, and the shape of JSON.

use crate::support::*;

#[test]
fn a_mistake_gets_one_line_with_what_to_try() {
    let sandbox = Sandbox::new();
    for (arguments, said) in [
        (&["list", "--since", "3m"][..], "minutes or months"),
        (&["list", "--agent", "nonesuch"], "choose from claude"),
        (&["list", "--limti", "3"], "--limit"),
        (&["serch", "x"], "search"),
        (&["search"], "sessions search --help"),
        (&["show", "nothing"], "sessions list"),
        (&["export"], "--all"),
        (&["prune"], "--older-than"),
        (&["backup", "x", "--keep", "0"], "--keep"),
        (&["event", "nap", "x"], "decision_made"),
    ] {
        let ran = sandbox.run(arguments).fails(said);
        assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
        assert!(ran.out.is_empty(), "{ran:?}");
    }
}

#[test]
fn a_first_run_says_where_it_looked() {
    let ran = Sandbox::new().run(&[]);
    assert_eq!(ran.code, 0);
    assert_eq!(&*ran.out, "");
    for part in ["~/.claude", "~/.codex", "sessions import PATH"] {
        has(&ran.err, &native(part));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn pipes_work_and_a_closed_one_is_quiet() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "other");
    Chat::new(&sandbox, 2)
        .turn("auth\ttokens\nexpire", &noise(1, 50_000))
        .save();
    let pipeline = "$S list | grep auth | awk '{print $1}' | xargs $S export";
    has(&sandbox.shell(pipeline).ok(), "expire");
    assert_eq!(sandbox.ok(&["list"]).lines().count(), 2);
    for command in ["export last", "load last", "export --format jsonl last"] {
        let ran = sandbox.shell(&format!("($S {command}; echo $? >&2) | head -c 1"));
        assert_eq!(ran.err, "0\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_finds_no_room_is_a_failure() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "hello");
    sandbox
        .shell("$S list > /dev/full")
        .fails("No space left on device");
}

#[test]
fn a_session_goes_by_id_name_prefix_last_or_title() {
    let sandbox = Sandbox::new();
    let chats = [
        Chat::saved(&sandbox, 1, "Refactor the login form"),
        Chat::saved(&sandbox, 2, "Refactor billing"),
    ];
    let id = text(&sandbox.show(&chats[0].id)["id"]).to_owned();
    for wanted in [
        &*id,
        &id[..6],
        &id.to_uppercase(),
        "00000001",
        "login",
        "refctor login",
    ] {
        assert_eq!(sandbox.show(wanted)["id"], id, "{wanted}");
    }
    assert_eq!(sandbox.show("last")["native_id"], chats[1].id);
    sandbox
        .run(&["show", "refactor"])
        .fails("several")
        .fails(&id);
    for loose in ["last", "login"] {
        sandbox.run(&["delete", loose]).fails("exact name");
    }
    sandbox.ok(&["rename", &id, "issue:7"]);
    assert_eq!(sandbox.show("issue:7")["title"], "issue:7");
    assert_eq!(sandbox.ids(&["search", "issue"]), [&*chats[0].id]);
    sandbox.ok(&["rename", &id, ""]);
    assert_eq!(sandbox.show(&id)["title"], "Refactor the login form");
    sandbox.run(&["show", &format!("{id}:99")]).fails("99");
}

/// `names` are separated by spaces.
#[track_caller]
fn assert_has_fields(object: &Value, names: &str) {
    for name in names.split(' ') {
        assert!(object.get(name).is_some(), "{name}");
    }
}

#[test]
fn json_has_the_promised_fields() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "hello");

    let result = sandbox.first_json(&["search", "hello"]);
    for session in [&sandbox.json(&["list"])[0], &sandbox.show("last"), &result] {
        assert_has_fields(session, "id native_id agent title project cwd branch model");
        assert_has_fields(session, "messages compactions events parent pinned");
        assert_has_fields(&session["tokens"], "input output cache_read cache_write");
        let started = chrono::DateTime::parse_from_rfc3339(text(&session["started"])).unwrap();
        assert_eq!(started.timestamp(), 1_735_693_201);
        assert!(text(&session["last_active"]) > text(&session["started"]));
    }
    assert_eq!(result["match"], "exact");
    assert_has_fields(&result["hits"][0], "message kind time snippet subagent");
    assert_has_fields(
        &sandbox.json(&["load", "last"])[0],
        "number kind time text tool",
    );
}

#[test]
fn no_escape_sequence_in_a_transcript_reaches_the_terminal() {
    let sandbox = Sandbox::new();
    let evil = "stoat \x1b]0;x\x07\x1b[2J\u{9b}1m\u{202e}\rover";
    let mut chat = Chat::new(&sandbox, 1)
        .turn(evil, evil)
        .shell_failing(evil, evil)
        .create_elsewhere("a\x1b[2Jb", evil);
    chat.cwd = chat.cwd.join("\x1b[2J");
    chat.prompt("more").add(json!({ "type": evil })).save();
    sandbox.ok(&["event", "error_hit", evil, "--session", "last"]);
    sandbox.ok(&["memory", "add", evil]);
    let commands = [
        "list",
        "list --json",
        "search stoat",
        "search stoat -C 1",
        "show last",
        "show last:1",
        "load last",
        "load last --json",
        "export last",
        "export last -f text",
        "snapshot last",
        "stats",
        "check",
        "rewind last",
        "memory list",
        "prune --keep-last 0 --dry-run",
    ];
    for command in commands {
        let ran = sandbox.run(&command.split(' ').collect::<Vec<_>>());
        assert_eq!(ran.code, 0, "{command}");
        assert!(
            !(ran.out + &ran.err).contains(['\x1b', '\x07', '\u{9b}', '\u{202e}', '\r']),
            "{command}"
        );
    }
}

#[test]
fn the_home_is_private_and_can_be_moved() {
    let mut sandbox = Sandbox::new();
    sandbox.ok(&["memory", "add", "a note"]);
    #[cfg(unix)]
    for path in files_under(&sandbox.archive())
        .iter()
        .chain([&sandbox.archive()])
    {
        assert_private(path);
    }
    for (variable, database) in [
        ("XDG_DATA_HOME", "XDG_DATA_HOME/sessions/sessions.db"),
        ("SESSIONS_HOME", "SESSIONS_HOME/sessions.db"),
    ] {
        sandbox.set(variable, sandbox.path(variable));
        sandbox.ok(&["new"]);
        assert!(sandbox.home.join(database).exists());
    }
}

#[test]
fn stats_add_up() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "small");
    let large = Chat::new(&sandbox, 30)
        .turn("large", &noise(1, 5000))
        .turn("more", "ok")
        .save();
    let stats = sandbox.first_json(&["stats"]);
    assert_eq!(stats["sessions"], 2);
    assert_eq!(stats["messages"], 6);
    assert_eq!(stats["by_model"]["test-model"]["tokens"]["input"], 30);
    assert_eq!(
        stats["activity"],
        json!({ "2025-01-01": 2, "2025-01-02": 4 })
    );
    assert_eq!(stats["largest"][0]["id"], sandbox.show(&large.id)["id"]);
    for line in sandbox.ok(&["stats"]).lines() {
        assert!(line.chars().count() <= 80, "{line}");
    }
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        has(&sandbox.ok(&["completions", shell]), "older-than");
    }
    has(&sandbox.ok(&["man"]), ".TH sessions");
    sandbox.ok(&["man", "-o", "man1"]);
    has(
        &read(&sandbox.project.join("man1/sessions-prune.1")),
        "keep\\-last",
    );
}

#[test]
fn slips_are_answered_with_their_cause() {
    let sandbox = Sandbox::new();
    let id = Chat::saved(&sandbox, 1, "walrus").id;
    for (arguments, message) in [
        (&["rename", &id, "Last"][..], "stands for the latest"),
        (&["load", &format!("{id}:1")], "leave out the number"),
        (&["export", &id, "-o", "all.json"], ".jsonl"),
        (&["search", "walrus", "-n", "0"], "from 1 up"),
        (&["backup", "copies", "--keep", "0"], "from 1 up"),
    ] {
        sandbox.run(arguments).fails(message);
    }
    let ran = sandbox.run(&["search", "walrus", "--project", "nowhere"]);
    has(&ran.err, "No session fits these filters");
    for (config, message) in [
        ("[sources]\ncluade = []", "choose from claude"),
        ("[summarizer]\nmodel = 'x'", "url"),
    ] {
        sandbox.configure(config);
        sandbox.run(&["list"]).fails(message);
    }
}

#[test]
fn words_that_are_no_command_suggest_a_search() {
    let sandbox = Sandbox::new();
    let words = sandbox.run(&["flaky", "pool test"]);
    words.fails("`sessions search flaky 'pool test'`");
    let mistyped = sandbox.run(&["usag"]).fails("'usage'");
    has(&mistyped.err, "`sessions search usag`");
    let below_a_command = sandbox.run(&["memory", "flaky"]).fails("flaky");
    lacks(&below_a_command.err, "sessions search");
}
