//! Restore, resume, fork and blame, with a script in the agent's place. `clients` has the real agents.

use crate::support::*;

/// It prints its folder, then its arguments, one a line.
fn install_agent(sandbox: &Sandbox, name: &str) {
    sandbox.install(name, r#"pwd; printf '%s\n' "$@""#);
}

fn three_turns(sandbox: &Sandbox) -> Chat {
    let chat = Chat::new(sandbox, 1)
        .turn("first apples", "one")
        .prompt("second bananas");
    let chat = chat
        .shell("ls fruit", "kiwi", false)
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
    [".claude", ".codex", ".gemini"]
        .iter()
        .for_each(|root| std::fs::remove_dir_all(sandbox.path(root)).unwrap());
    sandbox.ok(&[
        &["restore", "--into", &sandbox.path("into")],
        &field(&sessions, "id")[..],
    ]
    .concat());
    let restored = contents(&sandbox.home.join("into"));
    assert!(restored.iter().all(|file| before.contains(file)));
    let names = format!(
        "{:?}",
        restored.iter().map(|(name, _)| name).collect::<Vec<_>>()
    );
    [
        "tool-results/bv7mp4bix.txt",
        "agent-a5b589825a69fd94a.meta.json",
        "8ede2ec0826023ca@v3",
        ".jsonl.zst",
    ]
    .iter()
    .for_each(|name| has(&names, name));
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
        sandbox.ok(&["resume", &chat.id, "--", "$(touch x); *"]),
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
        assert_eq!(sandbox.ok(way), started, "{way:?}");
    }
    lacks(&sandbox.ok(&["-c", "--fork-session"]), &chat.id);
    has(
        &sandbox.line(&["resume", &chat.id, "--print"]),
        &format!("&& claude --resume {}", chat.id),
    );
    has(&sandbox.ok(&["resume"]), "## Goal\nfirst apples");
}

#[test]
fn a_moved_project_is_named_or_recognised_by_its_remote() {
    let mut sandbox = Sandbox::new();
    install_agent(&sandbox, "claude");
    let unversioned = Chat {
        cwd: sandbox.home.join("notes"),
        ..Chat::new(&sandbox, 2)
    }
    .turn("jot", "ok")
    .save();
    write(
        &sandbox.project.join(".git/config"),
        "[remote \"origin\"]\n\turl = git@example.com:acme/shop.git\n",
    );
    let (chat, moved) = (three_turns(&sandbox), sandbox.home.join("moved"));
    std::fs::rename(&sandbox.project, &moved).unwrap();
    sandbox.project = moved;
    assert!(
        sandbox
            .ok(&["resume", &chat.id])
            .starts_with(&sandbox.path("moved\n"))
    );
    sandbox.run(&["resume", &unversioned.id]).fails("--cwd");
    assert!(
        sandbox
            .ok(&["resume", &unversioned.id, "--cwd", "."])
            .starts_with(&sandbox.path("moved\n"))
    );
    assert!(
        sandbox
            .ok(&["resume", &unversioned.id])
            .starts_with(&sandbox.path("moved\n"))
    );
    assert_eq!(sandbox.ids(&["list"]).len(), 2);
}

#[test]
fn a_fork_works_at_any_message_and_leaves_its_parent_alone() {
    let sandbox = Sandbox::new();
    let chat = three_turns(&sandbox);
    chat.lose();
    let (parent, everything) = (
        sandbox.show(&chat.id),
        sandbox.json(&["load", "--full", &chat.id]),
    );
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
    for (session, target) in sandbox
        .json(&["list"])
        .iter()
        .filter(|it| it["messages"] != 0)
        .zip(targets)
    {
        let (id, prompts) = (text(&session["id"]), |id: &str| sandbox.texts(id, "prompt"));
        assert_eq!(
            prompts(&sandbox.line(&["fork", id, "--cwd", "."])),
            prompts(id),
            "{session}"
        );
        let made = sandbox
            .json(&[
                "resume",
                id,
                "--to",
                target,
                "--cwd",
                ".",
                "--print",
                "--fork-session",
            ])
            .remove(0);
        let child = sandbox.show(text(&made["id"]));
        assert_eq!(
            (&child["agent"], &child["parent"]),
            (&json!(target), &session["id"])
        );
        if let Some(last) = sandbox
            .json(&["load", id])
            .iter()
            .rfind(|message| message["kind"] == "prompt")
        {
            has(
                &sandbox.ok(&["load", text(&made["id"])]),
                text(&last["text"]).trim(),
            );
        }
    }
    sandbox.assert_sound();
}

#[test]
fn another_agent_gets_tools_as_text_within_the_budget() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).turn("the goal is apples", "ok");
    let chat = (0..30).fold(chat, |chat, seed| chat.turn("go on", &noise(seed, 200)));
    let chat = chat
        .prompt("finally")
        .shell("ls fruit", "kiwi", false)
        .reply("done")
        .save();
    let made = sandbox
        .json(&[
            "resume", &chat.id, "--to", "codex", "--budget", "2000", "--print",
        ])
        .remove(0);
    let (id, loaded) = (text(&made["id"]), sandbox.ok(&["load", text(&made["id"])]));
    ["the goal is apples", "ls fruit", "kiwi", "done"]
        .iter()
        .for_each(|part| has(&loaded, part));
    assert!(
        loaded.len() < 8000 && sandbox.texts(id, "tool_call").is_empty(),
        "{loaded}"
    );
    sandbox
        .run(&["resume", &chat.id, "--to", "hermes"])
        .fails("choose claude");
}

#[test]
fn someone_elses_session_resumes_only_as_text_in_a_named_folder() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    install_agent(&sandbox, "claude");
    let chat = three_turns(&other);
    sandbox.ok(&["import", chat.path.to_str().unwrap()]);
    sandbox.run(&["resume", &chat.id]).fails("--cwd");
    sandbox.run(&["restore", &chat.id]).fails("--into");
    sandbox
        .run(&[
            "rewind",
            &sandbox.reference(&chat.id, "second"),
            "--scope",
            "code",
            "--yes",
        ])
        .fails("elsewhere");
    let started = sandbox.ok(&["resume", &chat.id, "--cwd", "."]);
    assert!(
        sandbox
            .texts(started.lines().last().unwrap(), "tool_call")
            .is_empty()
    );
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
