//! What a later release has written is kept and passed on, and an index is shared with it in peace.

use crate::support::*;

pub const UNKNOWN_RECORD: &str = r#"{"type":"applause","volume":11}"#;

/// An export of one session of `agent`, with a record of a type that this build does not know.
pub fn later_export(agent: &str, prompt: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.record(prompt, &[prompt, "Noted."]);
    let export = sandbox.ok(&["export", "--all", "--format", "jsonl"]);
    let end = r#"{"type":"end"}"#;
    export
        .replace(r#""agent":"sessions""#, &format!(r#""agent":"{agent}""#))
        .replace(end, &format!("{UNKNOWN_RECORD}\n{end}"))
}

pub fn import(sandbox: &Sandbox, export: &str) {
    write(&sandbox.home.join("later.jsonl"), export);
    sandbox.ok(&["import", "--mine", &sandbox.path("later.jsonl")]);
}

#[track_caller]
fn assert_whole(sandbox: &Sandbox) {
    assert_eq!(field(&sandbox.json(&["list"]), "agent"), ["newcomer"]);
    assert_eq!(
        field(&sandbox.json(&["search", "walrus"]), "agent"),
        ["newcomer"]
    );
    let export = sandbox.ok(&["export", "--all", "--format", "jsonl"]);
    assert_eq!(export.matches(UNKNOWN_RECORD).count(), 1);
}

#[test]
fn an_unknown_agent_and_an_unknown_record_pass_through_every_way_of_keeping() {
    let sandbox = Sandbox::new();
    let export = later_export("newcomer", "walrus");
    import(&sandbox, &export);
    import(&sandbox, &export);
    assert_whole(&sandbox);
    assert_eq!(sandbox.json(&["list", "--agent", "newcomer"]).len(), 1);

    sandbox.ok(&["delete", "walrus"]);
    sandbox.ok(&["undo"]);
    assert_whole(&sandbox);

    let restored = Sandbox::new();
    restored.ok(&[
        "import",
        &sandbox.line(&["backup", &sandbox.path("backups")]),
    ]);
    assert_whole(&restored);

    let other = Sandbox::new();
    sandbox.ok(&["sync", &sandbox.path("remote")]);
    other.ok(&["sync", &sandbox.path("remote")]);
    assert_whole(&other);
    assert!(files_under(&sandbox.home.join("remote/sessions-v1")).is_empty());
    assert_eq!(other.json(&["sync", &sandbox.path("remote")])[0]["sent"], 0);
}

#[test]
fn an_unknown_agent_is_no_damage() {
    let sandbox = Sandbox::new();
    import(&sandbox, &later_export("newcomer", "walrus"));
    execute(
        &sandbox.database(),
        "INSERT INTO roots VALUES ('newcomer', '/')",
    );
    has(&sandbox.ok(&["check", "--repair"]), "newcomer: 1 session");
    sandbox.ok(&["import", "--reparse"]);
    assert_whole(&sandbox);
    let names = format!("{:?}", files_under(&sandbox.archive()));
    lacks(&names, "damaged");
}

#[test]
fn a_broken_record_of_a_known_type_is_still_damage() {
    let sandbox = Sandbox::new();
    let export =
        later_export("newcomer", "walrus").replace(UNKNOWN_RECORD, r#"{"type":"message"}"#);
    write(&sandbox.home.join("broken.jsonl"), export);
    let ran = sandbox.run(&["import", "--mine", &sandbox.path("broken.jsonl")]);
    assert_eq!(ran.code, 3);
    has(&ran.err, "line 5 is damaged");
}

#[test]
fn two_versions_do_not_take_turns_rebuilding_the_index() {
    let sandbox = Sandbox::new();
    let database = sandbox.database();
    let analyzer = || query::<String>(&database, "SELECT value FROM meta WHERE key = 'analyzer'");
    let is_found = |word| !sandbox.json(&["search", "--exact", word]).is_empty();
    sandbox.record("first", &["walrus"]);
    let ours = analyzer();

    // As the older of two versions, we leave the index alone: terms that it lacks stay missing.
    execute(
        &database,
        "UPDATE meta SET value = '9999' WHERE key = 'analyzer'; DELETE FROM terms",
    );
    sandbox.record("second", &["narwhal"]);
    assert!(is_found("narwhal"));
    assert!(!is_found("walrus"));
    assert_eq!(analyzer(), "9999");

    // As the newer, we index again what the older one added, and nothing else.
    execute(
        &database,
        &format!("UPDATE meta SET value = '{ours}' WHERE key = 'analyzer'; DELETE FROM terms"),
    );
    assert!(is_found("narwhal"));
    assert!(!is_found("walrus"));
}
