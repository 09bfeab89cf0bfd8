//! `commands` and `fix`.

use crate::support::*;

const BORROW: &str = "   Compiling pool v0.1.0 (/home/a/pool)
error[E0502]: cannot borrow `idle` as mutable
  --> src/pool.rs:41:9
error: could not compile `pool` (lib) due to 1 previous error";

fn chat(sandbox: &Sandbox, number: u32) -> Chat {
    Chat::new(sandbox, number).prompt("Make it work")
}

/// Each step's command, or `edit`.
fn steps(fix: &Value) -> Vec<&str> {
    let steps = items(&fix["steps"]).iter();
    steps
        .map(|step| step["command"].as_str().unwrap_or("edit"))
        .collect()
}

#[test]
fn commands_come_newest_first_and_only_from_the_period() {
    let sandbox = Sandbox::new();
    chat(&sandbox, 1)
        .days_ago(30)
        .shell_ok("docker run old", "")
        .days_ago(1)
        .shell_ok("cargo test | tail", BORROW)
        .shell_ok("cat build.log", BORROW)
        .shell_failing(
            "rm -r src",
            "The user doesn't want to proceed with this tool use",
        )
        .shell_failing(
            "make",
            "<tool_use_error>Sibling tool call errored</tool_use_error>",
        )
        .shell_ok("cargo test | tail", "test result: ok. 3 passed; 0 failed")
        .shell_ok(
            "docker run new",
            "Command running in background with ID: b1",
        )
        .save();
    let listed = |arguments: &[&str]| sandbox.ok(&[&["commands"], arguments].concat());
    assert_eq!(
        listed(&["--unique"]),
        "docker run new\ncargo test | tail\ncat build.log\ndocker run old\n"
    );
    assert_eq!(listed(&["DOCK", "run"]), "docker run new\ndocker run old\n");
    assert_eq!(listed(&["docker", "--since", "7d"]), "docker run new\n");
    assert_eq!(listed(&["--until", "7d"]), "docker run old\n");
    assert_eq!(listed(&["--failed"]), "cargo test | tail\n");
    let newest = sandbox.json(&["commands", "-n", "2"]);
    let outcomes: Vec<_> = newest.iter().map(|run| run["failed"].as_bool()).collect();
    assert_eq!(outcomes, [None, Some(false)]);
    assert_eq!(sandbox.run(&["commands", "kubectl"]).code, 1);
}

#[test]
fn every_agent_with_a_shell_is_read_and_the_others_are_named() {
    let sandbox = Sandbox::with_samples();
    for agent in [
        "claude", "codex", "gemini", "opencode", "hermes", "edgecrab",
    ] {
        assert!(
            !sandbox.json(&["commands", "--agent", agent]).is_empty(),
            "{agent}"
        );
    }
    for agent in ["codex", "opencode", "edgecrab"] {
        let error = "ls: cannot access 'a/b.sql': No such file or directory";
        let fix = sandbox.first_json(&["fix", error, "--agent", agent]);
        assert_eq!(fix["command"], "ls migrations/0003_orders.sql");
    }
    sandbox.ok(&["import", &sandbox.path("billing")]);
    has(
        &sandbox.run(&["commands"]).err,
        "No shell commands are recorded by: ",
    );
}

#[test]
fn a_piped_run_finds_its_cure_whatever_its_paths_and_colours() {
    let sandbox = Sandbox::new();
    chat(&sandbox, 1)
        .create("pool.rs", "idle.push(c)")
        .shell_ok("cd pool && cargo test 2>&1 | tail -20", BORROW)
        .shell_ok("grep -n idle src/pool.rs", "41: idle.push(c)")
        .edit("pool.rs", "idle.push(c)", "spare.push(c)")
        .shell_ok("cargo test unrelated", "test result: ok. 1 passed")
        .shell_ok("RUST_LOG=1 cargo test -q", "test result: ok. 9 passed")
        .create("later.rs", "a")
        .save();
    let run = "   Compiling other v2.0.0 (/srv/other)\nwarning: unused import\n\
        \x1b[1;31merror[E0502]\x1b[0m: cannot borrow `idle` as mutable\n  --> lib/x.rs:7:1\n\
        error: could not compile `pool` (lib) due to 2 previous errors\n";
    let answer = sandbox.feed(&["fix"], run).ok();
    has_all(
        &answer,
        &[
            "fixed in 3 steps",
            "-idle.push(c)\n",
            "+spare.push(c)\n",
            "cargo test -q  (passed)",
        ],
    );
    lacks_all(&answer, &["grep", "later.rs"]);

    // The summary is the same as before, but the error is not.
    let unknown = sandbox.feed(&["fix"], &run.replace("cannot borrow", "cannot move"));
    assert_eq!((unknown.code, unknown.out.as_str()), (1, ""));
    sandbox.feed(&["fix"], " \n").fails("no error was given");
}

#[test]
fn numbers_hashes_and_times_do_not_matter() {
    let sandbox = Sandbox::new();
    let then = "Mon Mar 2 10:00:01 error: object a1b2c3d4e5 in /a/b.pack is corrupt after 1.2s";
    let now = "Fri Dec 18 23:59:00 error: object 9f8e7d6c5b in C:\\x\\y.pack is corrupt after 30s";
    chat(&sandbox, 1).shell_failing("git gc", then).save();
    assert_eq!(sandbox.first_json(&["fix", now])["error"], then);
}

#[test]
fn only_a_try_at_the_same_thing_resolves_a_failure() {
    let lint = "[fmt] $ gofmt\n[lint] $ lint\na.go:1:2: undefined: pool\n[lint] ERROR task failed";
    let test = "--- FAIL: TestPool (0.01s)\nFAIL";
    let conflict = "CONFLICT (content): Merge conflict in a.go";
    let chain = "mise run fmt && mise run lint && mise run test";
    for (failing, error, other, passing) in [
        (chain, lint, "mise run fmt", "mise run lint | tail"),
        (
            "go test ./a -run TestPool",
            test,
            "go test ./a -run TestB",
            "go test ./...",
        ),
        (
            "go test ./...",
            test,
            "go build ./...",
            "go test -v -run TestPool",
        ),
        (
            "python -m pytest",
            "KeyError: 'pool'",
            "pytest --version",
            "uv run pytest -q",
        ),
        (
            "git diff a/b.go a/c.go",
            "fatal: ambiguous argument",
            "git add a/b.go a/c.go",
            "git diff -- a/b.go",
        ),
        (
            "git merge main",
            conflict,
            "git add a.go",
            "git commit --no-edit",
        ),
        (
            "python a.py",
            "sh: python: command not found",
            "which python",
            "python3 a.py",
        ),
    ] {
        let sandbox = Sandbox::new();
        let chat = chat(&sandbox, 1).shell_failing(failing, error);
        let chat = chat.shell_ok(other, "").save();
        let ran = sandbox.feed(&["fix"], error);
        has(&ran.err, "Nothing is known to have fixed it.");
        has(&ran.ok(), "not fixed");

        chat.shell_ok(passing, "").save();
        let fix =
            serde_json::from_str::<Value>(&sandbox.feed(&["fix", "--json"], error).ok()).unwrap();
        assert_eq!(fix["resolved"], true, "{failing}");
        assert_eq!(steps(&fix).last(), Some(&passing));
    }
}

#[test]
fn a_cure_comes_before_a_newer_failure_and_a_quoted_error_is_none() {
    let sandbox = Sandbox::new();
    let error = "Error: address already in use";
    chat(&sandbox, 1)
        .days_ago(9)
        .shell_failing("npm start", error)
        .shell_failing("npm start", error)
        .shell_ok("docker stop web", "")
        .shell_ok("npm run start", "")
        .save();
    chat(&sandbox, 2)
        .days_ago(2)
        .shell_failing("npm start", error)
        .save();
    chat(&sandbox, 3)
        .days_ago(1)
        .shell_ok("git log", error)
        .save();
    let fixes = sandbox.json(&["fix", "already", "in", "use"]);
    assert_eq!(fixes.len(), 2);
    assert_eq!(
        steps(&fixes[0]),
        ["npm start", "docker stop web", "npm run start"]
    );
    assert_eq!(fixes[1]["resolved"], false);
    assert_eq!(sandbox.json(&["fix", error, "--since", "5d"]).len(), 1);
}

#[test]
fn lines_that_any_run_prints_identify_no_error() {
    let sandbox = Sandbox::new();
    let panic = |message: &str| {
        format!(
            "running 2 tests\nthread 'main' panicked at a.rs:1:2:\n{message}\nassertion `left == right` failed"
        )
    };
    chat(&sandbox, 1)
        .shell_failing("cargo test", &panic("the pool is empty"))
        .save();
    assert_eq!(sandbox.feed(&["fix"], &panic("the pool is empty")).code, 0);
    assert_eq!(sandbox.feed(&["fix"], &panic("the disk is full")).code, 1);
    let passing = "running 2 tests\ntest result: ok. 2 passed; 0 failed";
    assert_eq!(sandbox.feed(&["fix"], passing).code, 1);
}
