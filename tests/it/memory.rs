//! Memories, by command and by hand.

use crate::support::*;

#[test]
fn memories_are_files_that_may_be_edited_by_hand() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.line(&["memory", "add", "--name", "style", "Prefer small commits"]),
        "style"
    );
    write(
        &sandbox.archive().join("memories/By Hand.MD"),
        "\u{feff}The staging host is wombat.\r\n",
    );
    let listed = sandbox.json(&["memory", "list"]);
    assert_eq!(field(&listed, "name"), ["By Hand", "style"]);
    assert_eq!(listed[0]["bytes"], 32);
    has(&sandbox.ok(&["search", "wombat"]), "staging host");
    has(
        &sandbox.ok(&["load", &sandbox.record("chat", &["hi"])]),
        "Prefer small commits",
    );
    std::fs::remove_file(sandbox.archive().join("memories/By Hand.MD")).unwrap();
    assert_eq!(sandbox.run(&["search", "wombat"]).code, 1);
    sandbox.run(&["memory", "rm", "style"]).fails("--yes");
    sandbox.ok(&["memory", "rm", "style", "--yes"]);
    sandbox.run(&["memory", "show", "style"]).fails("style");
}

#[test]
fn a_projects_memory_stays_in_that_project() {
    let mut sandbox = Sandbox::new();
    sandbox.ok(&["memory", "add", "--here", "Run nextest"]);
    has(
        &sandbox.ok(&["load", &sandbox.record("here", &["hi"])]),
        "Run nextest",
    );
    sandbox.project = sandbox.home.join("other");
    std::fs::create_dir(&sandbox.project).unwrap();
    lacks(
        &sandbox.ok(&["load", &sandbox.record("there", &["hi"])]),
        "Run nextest",
    );
}

#[test]
fn a_name_is_never_a_path() {
    let sandbox = Sandbox::new();
    sandbox.run(&["memory", "add", "--name", "../../escape", "text"]);
    sandbox.configure("");
    sandbox
        .run(&["memory", "rm", "../config.toml", "--yes"])
        .fails("there is no memory");
    let memories = sandbox.archive().join("memories");
    for path in files_under(&sandbox.home) {
        if has_extension(&path, "md") {
            assert_eq!(path.parent().unwrap(), memories);
        }
    }
}
