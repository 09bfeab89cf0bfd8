//! Taking conversations and code back.

use crate::support::*;

/// The second prompt and the third change `pool.rs` and create `new/queue.rs`.
fn session(sandbox: &Sandbox) -> (Chat, String) {
    write(&sandbox.project.join("pool.rs"), "size = 1\n");
    let chat = Chat::new(sandbox, 1)
        .prompt("first")
        .edit("pool.rs", "1", "2")
        .reply("one");
    let chat = chat
        .prompt("second")
        .edit("pool.rs", "2", "3")
        .create("new/queue.rs", "queue\n")
        .reply("two");
    let chat = chat
        .compact("So far.")
        .prompt("third")
        .edit("pool.rs", "3", "4")
        .reply("three")
        .save();
    let second = sandbox.reference(&chat.id, "second");
    (chat, second)
}

#[test]
fn the_conversation_goes_on_in_a_fork() {
    let sandbox = Sandbox::new();
    let (chat, second) = session(&sandbox);
    assert_eq!(
        field(&sandbox.json(&["rewind", &chat.id]), "text"),
        ["first", "second", "third"]
    );
    assert_eq!(
        sandbox.texts(&sandbox.line(&["rewind", &second]), "prompt"),
        ["first"]
    );
    assert_eq!(read(&chat.path), chat.text());
    assert_eq!(read(&sandbox.project.join("pool.rs")), "size = 4\n");
    sandbox
        .run(&["rewind", &sandbox.reference(&chat.id, "three")])
        .fails("not a prompt");
}

#[test]
fn a_recorded_session_moves_its_head_and_keeps_the_rest() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("chat", &["first", "one", "wrong turn", "two"]);
    assert_eq!(
        sandbox.line(&["rewind", &sandbox.reference(&id, "wrong")]),
        id
    );
    sandbox.ok(&["append", &id, "better"]);
    assert_eq!(sandbox.texts(&id, "prompt"), ["first", "better"]);
    assert_eq!(sandbox.ids(&["search", "wrong turn"]).len(), 1);
}

#[test]
fn the_summarize_scopes_cover_opposite_sides() {
    let sandbox = Sandbox::new();
    sandbox.install_either("gist", "echo GIST", "echo GIST");
    sandbox.configure("[summarizer]\ncommand = ['gist']");
    let chat = Chat::new(&sandbox, 1)
        .turn("first", "one")
        .turn("second", "two")
        .turn("third", "three")
        .save();
    let sides = [
        ("summarize", &["first", "one", "GIST"][..]),
        (
            "summarize-up-to",
            &["GIST", "second", "two", "third", "three"],
        ),
        (
            "summarize_up_to",
            &["GIST", "second", "two", "third", "three"],
        ),
    ];
    for (scope, expected) in sides {
        for id in [
            chat.id.clone(),
            sandbox.record(scope, &["first", "one", "second", "two", "third", "three"]),
        ] {
            let child = sandbox.line(&[
                "rewind",
                &sandbox.reference(&id, "second"),
                "--scope",
                scope,
            ]);
            let loaded = sandbox.json(&["load", &child]);
            let endings: Vec<_> = field(&loaded, "text")
                .iter()
                .map(|text| text.lines().last().unwrap())
                .collect();
            assert_eq!(endings, expected, "{scope} {id}");
        }
    }
}

#[test]
fn code_goes_back_without_git_and_undo_reverses_that() {
    let sandbox = Sandbox::new();
    let (chat, second) = session(&sandbox);
    chat.lose();
    let before = contents(&sandbox.project);
    let plan = sandbox.ok(&["rewind", &second, "--scope", "code", "--dry-run"]);
    assert_eq!(
        plan,
        format!(
            "delete   {0}/new/queue.rs\nrestore  {0}/pool.rs\n",
            sandbox.project.display()
        )
    );
    sandbox
        .run(&["rewind", &second, "--scope", "code"])
        .fails("--yes");
    assert_eq!(contents(&sandbox.project), before);
    let child = sandbox.line(&["rewind", &second, "--scope", "both", "--yes"]);
    assert_eq!(sandbox.texts(&child, "prompt"), ["first"]);
    assert_eq!(
        contents(&sandbox.project),
        [("pool.rs".into(), b"size = 2\n".into())]
    );
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(contents(&sandbox.project), before);
}

#[test]
fn a_file_changed_outside_the_session_stops_everything_unless_forced() {
    let sandbox = Sandbox::new();
    let (_, second) = session(&sandbox);
    write(&sandbox.project.join("pool.rs"), "my own work\n");
    let before = contents(&sandbox.project);
    sandbox
        .rewind_code(&second)
        .fails("pool.rs was changed outside the session");
    assert_eq!(contents(&sandbox.project), before);
    sandbox.ok(&["rewind", &second, "--scope", "code", "--yes", "--force"]);
    write(&sandbox.project.join("pool.rs"), "later work\n");
    sandbox.run(&["undo"]).fails("has changed since the rewind");
    sandbox.ok(&["undo", "--force"]);
    assert_eq!(contents(&sandbox.project), before);
}

#[test]
fn a_file_that_cannot_be_rebuilt_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let path = sandbox.project.join("lost.rs");
    write(&path, "new\n");
    let overwrite = json!({ "file_path": path, "content": "new\n" });
    let chat = Chat::new(&sandbox, 1)
        .prompt("go")
        .tool("Write", overwrite, "updated")
        .save();
    sandbox
        .rewind_code(&sandbox.reference(&chat.id, "go"))
        .fails("lost.rs cannot be rebuilt exactly");
    assert_eq!(read(&path), "new\n");
}

#[test]
fn nothing_outside_the_project_or_inside_git_is_written() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.home.join("elsewhere")).unwrap();
    link_folder(
        &sandbox.home.join("elsewhere"),
        &sandbox.project.join("link"),
    );
    let names = [
        "../above",
        &sandbox.path("absolute"),
        "link/behind",
        ".git/hooks/pre-commit",
    ];
    let mut chat = Chat::new(&sandbox, 1).prompt("go");
    for name in names {
        chat = chat.create(name, "x");
    }
    let prompt = sandbox.reference(&chat.save().id, "go");
    let refusal = sandbox.rewind_code(&prompt).fails("nothing was changed");
    assert_eq!(refusal.err.matches("is outside the project").count(), 4);
    sandbox.ok(&["rewind", &prompt, "--scope", "code", "--yes", "--force"]);
    for name in &names {
        assert_eq!(read(&sandbox.project.join(name)), "x");
    }

    let at_home = Chat::new(&sandbox, 2)
        .in_folder(sandbox.home.clone())
        .prompt("go")
        .create("file", "x")
        .save();
    sandbox
        .rewind_code(&sandbox.reference(&at_home.id, "go"))
        .fails("too wide");
}

#[test]
fn edits_from_before_and_after_a_move_are_taken_back() {
    let sandbox = Sandbox::new();
    let (chat, second) = session(&sandbox);
    let moved = sandbox.home.join("moved");
    copy_tree(&sandbox.project, &moved);
    let resumed = sandbox.run(&["resume", &chat.id, "--cwd", "~/moved", "--print"]);
    has(&resumed.err, "Its folder is now");
    chat.in_folder(moved.clone())
        .prompt("fourth")
        .edit("pool.rs", "4", "5")
        .save();
    sandbox.ok(&["rewind", &second, "--scope", "code", "--yes"]);
    assert_eq!(read(&moved.join("pool.rs")), "size = 2\n");
    assert!(!moved.join("new/queue.rs").exists());
    assert_eq!(read(&sandbox.project.join("pool.rs")), "size = 4\n");
}

#[test]
fn the_edits_of_other_agents_are_taken_back_too() {
    let sandbox = Sandbox::with_samples();
    for agent in ["codex", "gemini", "opencode"] {
        let cause = sandbox
            .json(&["blame", "webhook.py", "--agent", agent])
            .pop()
            .unwrap();
        write(
            &sandbox.project.join("webhook.py"),
            "payload = request.get_data()\n",
        );
        let prompt = sandbox.reference(text(&cause["id"]), text(&cause["prompt"]));
        sandbox.ok(&[
            "rewind", &prompt, "--scope", "code", "--cwd", ".", "--yes", "--force",
        ]);
        has(
            &read(&sandbox.project.join("webhook.py")),
            "payload = request.json",
        );
    }
}
