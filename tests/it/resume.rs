//! Restore, resume, fork and blame, with a script in the agent's place. `clients` has the real
//! agents.

use crate::support::*;

/// It prints its folder, then its arguments, one a line.
fn install_agent(sandbox: &Sandbox, name: &str) {
    let batch = "cd\n:next\nif \"%~1\"==\"\" exit /b\necho %~1\nshift\ngoto next";
    sandbox.install_either(name, r#"pwd; printf '%s\n' "$@""#, batch);
}

/// What that agent prints. A batch file ends its lines with CRLF.
fn start(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.ok(arguments).replace("\r\n", "\n")
}

fn three_turns(sandbox: &Sandbox) -> Chat {
    let chat = Chat::new(sandbox, 1)
        .turn("first apples", "one")
        .prompt("second bananas");
    let chat = chat
        .shell_ok("ls fruit", "kiwi")
        .reply("two")
        .compact("We spoke of fruit.");
    let chat = chat.turn("third cherries", "three").save();
    sandbox.ok(&["import"]);
    chat
}

#[test]
fn restore_returns_every_file_of_the_samples_byte_for_byte() {
    let sandbox = Sandbox::with_samples();
    let sessions = sandbox.json(&[
        "list", "--agent", "claude", "--agent", "codex", "--agent", "gemini",
    ]);
    let before = contents(&sandbox.home);
    for root in [".claude", ".codex", ".gemini"] {
        std::fs::remove_dir_all(sandbox.path(root)).unwrap();
    }
    let restored = sandbox.restore_into("into", &sessions);
    assert!(restored.iter().all(|file| before.contains(file)));
    let names: Vec<_> = restored
        .iter()
        .map(|(name, _)| name.to_str().unwrap())
        .collect();
    has_all(
        &names.join("\n"),
        &[
            &native("tool-results/bv7mp4bix.txt"),
            "agent-a5b589825a69fd94a.meta.json",
            "8ede2ec0826023ca@v3",
            ".jsonl.zst",
        ],
    );
}

#[test]
fn restore_replaces_a_stub_but_never_what_the_archive_lacks() {
    let sandbox = Sandbox::new();
    let chat = three_turns(&sandbox);
    write(&chat.path, format!("{}\n", chat.lines[0]));
    sandbox.ok(&["restore", &chat.id]);
    assert!(read(&chat.path).starts_with(&chat.text()));
    write(&chat.path, "something else\n");
    sandbox
        .run(&["restore", "--no-import", &chat.id])
        .fails("what the archive lacks");
    assert_eq!(read(&chat.path), "something else\n");
}

#[test]
fn resume_restores_and_runs_the_agent_without_a_shell() {
    let sandbox = Sandbox::new();
    let chat = three_turns(&sandbox);
    chat.lose();
    sandbox
        .run(&["resume", &chat.id])
        .fails("`claude` is not on the PATH");
    install_agent(&sandbox, "claude");
    let started = format!("{}\n--resume\n{}\n", chat.cwd.display(), chat.id);
    assert_eq!(
        start(&sandbox, &["resume", &chat.id, "--", "$(touch x); *"]),
        format!("{started}$(touch x); *\n")
    );
    assert!(read(&chat.path).starts_with(&chat.text()));
    sandbox.ok(&["rename", &chat.id, "orchard"]);
    for way in [
        &["-c"][..],
        &["-C"],
        &["resume", "-c"],
        &["-r", "orchard"],
        &["--session", "orchard"],
        &["-r", "kiwi"],
    ] {
        assert_eq!(start(&sandbox, way), started, "{way:?}");
    }
    lacks(&sandbox.ok(&["-c", "--fork-session"]), &chat.id);
    let then = if cfg!(windows) { "Stop;" } else { "&&" };
    has(
        &sandbox.line(&["resume", &chat.id, "--print"]),
        &format!("{then} claude --resume {}", chat.id),
    );
    has(&sandbox.ok(&["resume"]), "## Goal\nfirst apples");
}

#[test]
fn a_moved_project_is_named_or_recognised_by_its_remote() {
    let mut sandbox = Sandbox::new();
    install_agent(&sandbox, "claude");
    let unversioned = Chat::new(&sandbox, 2)
        .in_folder(sandbox.home.join("notes"))
        .turn("jot", "ok")
        .save();
    write(
        &sandbox.project.join(".git/config"),
        "[remote \"origin\"]\n\turl = git@example.com:acme/shop.git\n",
    );
    let chat = three_turns(&sandbox);
    let moved = sandbox.home.join("moved");
    std::fs::rename(&sandbox.project, &moved).unwrap();
    sandbox.project = moved;
    let assert_starts_in_moved = |arguments: &[&str]| {
        let started = start(&sandbox, arguments);
        assert!(started.starts_with(&sandbox.path("moved\n")), "{started}");
    };
    assert_starts_in_moved(&["resume", &chat.id]);
    sandbox.run(&["resume", &unversioned.id]).fails("--cwd");
    assert_starts_in_moved(&["resume", &unversioned.id, "--cwd", "."]);
    assert_starts_in_moved(&["resume", &unversioned.id]);
    assert_eq!(sandbox.ids(&["list"]).len(), 2);
}

#[test]
fn a_fork_works_at_any_message_and_leaves_its_parent_alone() {
    let sandbox = Sandbox::new();
    let chat = three_turns(&sandbox);
    chat.lose();
    let parent = sandbox.show(&chat.id);
    let everything = sandbox.json(&["load", "--full", &chat.id]);
    for (index, message) in everything.iter().enumerate() {
        let fork = sandbox.line(&["fork", &format!("{}:{}", chat.id, message["number"])]);
        // A call brings its result along.
        let end = index + usize::from(message["kind"] == "tool_call");
        assert_eq!(
            field(&sandbox.json(&["load", "--full", &fork]), "text"),
            field(&everything[..=end], "text")
        );
        assert_eq!(sandbox.show(&fork)["parent"], parent["id"]);
        assert_eq!(sandbox.show(&fork)["tokens"]["input"], 0);
    }
    assert_eq!(sandbox.json(&["load", "--full", &chat.id]), everything);
    assert!(!chat.path.exists());
    assert_eq!(sandbox.ids(&["search", "apples"]).len(), 1);
    sandbox.assert_sound();
}

#[test]
fn every_sample_session_forks_and_goes_on_in_every_agent() {
    let sandbox = Sandbox::with_samples();
    let targets = ["claude", "crabcode", "codex", "gemini"].iter().cycle();
    let mut sessions = sandbox.json(&["list"]);
    sessions.retain(|session| session["messages"] != 0);
    for (session, target) in sessions.iter().zip(targets) {
        let id = text(&session["id"]);
        let prompts = |id: &str| sandbox.texts(id, "prompt");
        assert_eq!(
            prompts(&sandbox.line(&["fork", id, "--cwd", "."])),
            prompts(id),
            "{session}"
        );
        let made = sandbox.first_json(&[
            "resume",
            id,
            "--to",
            target,
            "--cwd",
            ".",
            "--print",
            "--fork-session",
        ]);
        let child = sandbox.show(text(&made["id"]));
        assert_eq!(child["agent"], json!(target));
        assert_eq!(child["parent"], session["id"]);
        let context = sandbox.json(&["load", id]);
        if let Some(last) = context.iter().rfind(|message| message["kind"] == "prompt") {
            has(
                &sandbox.ok(&["load", text(&made["id"])]),
                text(&last["text"]).trim(),
            );
        }
    }
    sandbox.assert_sound();
}

#[test]
fn someone_elses_session_resumes_only_as_text_in_a_named_folder() {
    let sandbox = Sandbox::new();
    let other = Sandbox::new();
    install_agent(&sandbox, "claude");
    let chat = three_turns(&other);
    sandbox.ok(&["import", chat.path.to_str().unwrap()]);
    sandbox.run(&["resume", &chat.id]).fails("--cwd");
    sandbox.run(&["restore", &chat.id]).fails("--into");
    sandbox
        .rewind_code(&sandbox.reference(&chat.id, "second"))
        .fails("elsewhere");
    let started = sandbox.ok(&["resume", &chat.id, "--cwd", "."]);
    let copy = started.lines().last().unwrap();
    assert!(sandbox.texts(copy, "tool_call").is_empty());
}

#[test]
fn blame_names_the_prompts_that_changed_a_file() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, 1)
        .prompt("add a pool")
        .create("src/pool.rs", "size = 4\n")
        .reply("ok")
        .save();
    let chat = Chat::new(&sandbox, 2)
        .turn("hello", "hi")
        .prompt("make it larger")
        .edit("src/pool.rs", "4", "8");
    chat.tool_with(
        "Edit",
        json!({ "file_path": "src/pool.rs" }),
        "no such text",
        true,
        Value::Null,
    )
    .save();
    assert_eq!(
        field(&sandbox.json(&["blame", "src/pool.rs"]), "prompt"),
        ["make it larger", "add a pool"]
    );
    has(&sandbox.ok(&["blame", "pool.rs", "--diff"]), "-4\n+8\n");
    assert_eq!(sandbox.run(&["blame", "ool.rs"]).code, 1);
}
