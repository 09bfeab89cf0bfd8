//! Importing through the library, and looking after an archive that holds the unexpected.

use sessions::{Archive, ErrorKind, ImportAs};

use crate::support::*;

fn was_set_aside(sandbox: &Sandbox) -> bool {
    files_under(&sandbox.archive())
        .iter()
        .any(|path| path.to_string_lossy().contains(".damaged-"))
}

#[test]
fn the_library_imports_named_paths_and_reports_those_that_it_cannot_read() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).turn("walrus", "tusks").save();
    let notes = sandbox.home.join("notes.txt");
    write(&notes, "no transcript");
    let missing = sandbox.home.join("missing.jsonl");
    let archive = Archive::open(sandbox.archive()).unwrap();

    let own = archive
        .import([&notes, &chat.path, &missing], ImportAs::Own)
        .unwrap();
    assert_eq!(own.sessions, [archive.find(&chat.id).unwrap().id()]);
    assert_eq!(own.messages, 2);
    let kinds: Vec<_> = own.failures.iter().map(|error| error.kind()).collect();
    assert_eq!(kinds, [ErrorKind::Invalid, ErrorKind::NotFound]);
    has(own.failures[0].hint().unwrap(), "we read Claude Code, ");

    let again = archive.import([&chat.path], ImportAs::Own).unwrap();
    assert_eq!(again.sessions, []);

    let foreign = archive
        .import([&sandbox.home.join(".claude")], ImportAs::Foreign)
        .unwrap();
    assert_eq!(foreign.sessions.len(), 1);
    assert_eq!(
        sandbox.show(&foreign.sessions[0].to_string())["foreign"],
        true
    );
    assert_eq!(sandbox.show(&own.sessions[0].to_string())["foreign"], false);
}

#[test]
fn the_library_imports_exports_and_backups() {
    let sandbox = Sandbox::new();
    sandbox.record("chat", &["first", "second"]);
    let export = sandbox.path("export.jsonl");
    sandbox.ok(&["export", "--all", "--format", "jsonl", "-o", &export]);
    let backup = sandbox.line(&["backup", &sandbox.path("backups")]);
    for path in [export, backup] {
        let other = Sandbox::new();
        let archive = Archive::open(other.archive()).unwrap();
        let report = archive.import([&path], ImportAs::Own).unwrap();
        assert!(report.failures.is_empty(), "{report:?}");
        assert_eq!(other.state(), sandbox.state(), "{path}");
    }
}

#[test]
fn an_unknown_agent_is_listed_by_check_and_fails_no_upkeep() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).turn("walrus", "tusks").save();
    sandbox.ok(&["import"]);
    chat.lose();
    execute(
        &sandbox.database(),
        "UPDATE sessions SET agent = 'newcomer', revision = revision + 1;
        UPDATE roots SET agent = 'newcomer'",
    );
    let state = sandbox.state();

    let check = sandbox.json(&["check"]);
    let found = items(&check[0]["agents"]).last().unwrap();
    assert_eq!(found["agent"], "newcomer");
    assert_eq!(found["sessions"], 1);
    assert_eq!(found["roots"][0]["retention"], "not read by this release");
    has(
        &sandbox.ok(&["check", "--repair"]),
        "newcomer: 1 session\n  unknown to this release",
    );
    assert!(!was_set_aside(&sandbox));

    sandbox.ok(&["import"]);
    sandbox.ok(&["secrets"]);
    sandbox.ok(&["backup", &sandbox.path("backups")]);
    sandbox.ok(&["sync", &sandbox.path("remote")]);
    sandbox.ok(&["prune", "--keep-last", "0"]);
    sandbox.ok(&["undo"]);
    assert_eq!(sandbox.state(), state);
}

#[test]
fn a_repair_that_fails_without_damage_leaves_the_archive_in_place() {
    let sandbox = Sandbox::new();
    sandbox.record("chat", &["first"]);
    let state = sandbox.state();
    // The database is whole, but a statement of the repair now fails with an error of SQL.
    execute(
        &sandbox.database(),
        "CREATE TRIGGER overflow BEFORE UPDATE ON sessions
         BEGIN SELECT abs(-9223372036854775807 - 1); END",
    );
    sandbox
        .run(&["check", "--repair"])
        .fails("integer overflow");
    assert!(!was_set_aside(&sandbox));
    assert_eq!(sandbox.state(), state);
}

#[test]
fn a_session_in_the_trash_is_found_by_name_and_erased() {
    let sandbox = Sandbox::new();
    sandbox.record("chat", &["first"]);
    sandbox.ok(&["delete", "chat"]);
    sandbox.run(&["delete", "chat"]).fails("is in the trash");
    sandbox.ok(&["delete", "chat", "--permanent", "--yes"]);
    sandbox.run(&["undo"]).fails("nothing to undo");
}
