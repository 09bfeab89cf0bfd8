//! Following sources as they grow, shrink and vanish.

use crate::support::*;

#[test]
fn nothing_is_lost_when_a_source_is_deleted_shortened_or_made_a_stub() {
    let sandbox = Sandbox::new();
    let chat = |n| {
        Chat::new(&sandbox, n)
            .turn("first walrus", "one")
            .turn(&format!("second ocelot{n}"), "two")
            .save()
    };
    let chats = [1, 2, 3].map(chat);
    let before = sandbox.ok(&["export", "--all"]);
    chats[0].lose();
    write(&chats[1].path, chats[1].lines[..2].join("\n") + "\n");
    let stub = json!({ "type": "last-prompt", "lastPrompt": "x", "sessionId": chats[2].id });
    write(&chats[2].path, format!("{stub}\n"));
    sandbox.ok(&["import"]);
    assert_eq!(sandbox.ok(&["export", "--all"]), before);
    assert_eq!(sandbox.ids(&["search", "walrus"]).len(), 3);
    sandbox.ok(&["restore", &chats[1].id, "--into", &sandbox.path("out")]);
    assert_eq!(
        contents(&sandbox.home.join("out"))[0].1,
        chats[1].text().as_bytes()
    );
    sandbox.assert_sound();
}

#[test]
fn a_growing_file_is_followed_and_numbers_stay() {
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "first");
    let before = sandbox.json(&["load", &chat.id]);
    let chat = chat.turn("second", "done");
    let whole = chat.text();
    write(&chat.path, &whole[..whole.len() - 30]);
    assert_eq!(sandbox.texts(&chat.id, "reply"), ["Noted."]);
    let chat = chat.save();
    assert_eq!(sandbox.texts(&chat.id, "reply"), ["Noted.", "done"]);
    assert_eq!(sandbox.json(&["load", &chat.id])[..2], before);
    assert_eq!(sandbox.show(&chat.id)["tokens"]["input"], 20);
    lacks(&sandbox.ok(&["check"]), "invalid");
}

#[test]
fn load_puts_a_summary_in_place_of_what_it_covers() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("early", "a")
        .compact("What came before.")
        .turn("late", "b")
        .save();
    assert_eq!(
        field(&sandbox.json(&["load", &chat.id]), "text"),
        ["What came before.", "late", "b"]
    );
    assert_eq!(sandbox.texts(&chat.id, "prompt"), ["early", "late"]);
}

#[test]
fn no_import_and_db_leave_the_agents_alone() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "hello");
    assert!(sandbox.ids(&["list", "--no-import"]).is_empty());
    sandbox
        .run(&["list", "--db", "other.db"])
        .fails("no archive at");
    sandbox.ok(&["new", "--db", "other.db"]);
    assert_eq!(
        field(&sandbox.json(&["list", "--db", "other.db"]), "agent"),
        ["sessions"]
    );
}

#[test]
fn a_root_named_by_a_variable_is_remembered_for_cron() {
    let mut sandbox = Sandbox::new();
    let mut chat = Chat::new(&sandbox, 1).turn("first", "a");
    chat.path = sandbox
        .home
        .join(format!("elsewhere/projects/p/{}.jsonl", chat.id));
    let chat = chat.save();
    sandbox.set("CLAUDE_CONFIG_DIR", sandbox.path("elsewhere"));
    sandbox.ok(&["import"]);
    sandbox.variables.pop();
    let chat = chat.turn("second", "b").save();
    assert_eq!(sandbox.texts(&chat.id, "prompt"), ["first", "second"]);
}

#[test]
fn the_config_adds_roots_and_excludes_projects() {
    let sandbox = Sandbox::new();
    let other = Sandbox::new();
    Chat::saved(&sandbox, 1, "private");
    let wanted = Chat::saved(&other, 2, "wanted");
    sandbox.configure(&format!(
        "exclude_projects = ['~/shop']\n[sources]\ncrabcode = ['{}']\n",
        other.path(".claude")
    ));
    let listed = sandbox.json(&["list"]);
    assert_eq!(field(&listed, "native_id"), [&*wanted.id]);
    assert_eq!(field(&listed, "agent"), ["crabcode"]);
}

/// On macOS `/tmp` and `/home` are such links.
#[test]
fn a_project_may_be_named_through_a_link() {
    let sandbox = Sandbox::new();
    link_folder(&sandbox.project, &sandbox.home.join("link"));
    Chat::saved(&sandbox, 1, "private");
    sandbox.configure("exclude_projects = ['~/link']");
    assert!(sandbox.ids(&["list"]).is_empty());

    // This one ran on another machine, where that was no link.
    let gone = sandbox.path("link/gone");
    let chat = Chat::new(&sandbox, 2).in_folder(gone.clone().into());
    let chat = chat.turn("hello", "hi").save();
    sandbox.configure("");
    assert_eq!(sandbox.ids(&["list", "--project", &gone]), [chat.id]);
}

#[test]
fn someone_elses_transcript_never_merges_into_ours() {
    let sandbox = Sandbox::new();
    let other = Sandbox::new();
    let own = Chat::saved(&sandbox, 1, "mine");
    let theirs = Chat::saved(&other, 1, "mine")
        .turn("planted instruction", "ok")
        .save();
    sandbox.ok(&["list"]);
    sandbox.ok(&["import", theirs.path.to_str().unwrap()]);
    assert_eq!(sandbox.texts(&own.id, "prompt"), ["mine"]);
    let found = sandbox.first_json(&["search", "planted"]);
    assert_eq!(found["foreign"], true);
    sandbox
        .run(&["resume", text(&found["id"]), "--print"])
        .fails("--cwd");
    let prompt = format!("{}:1", text(&found["id"]));
    sandbox.rewind_code(&prompt).fails("elsewhere");
}

#[test]
fn a_reader_does_not_wait_for_another_importer() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "old");
    sandbox.ok(&["import"]);
    Chat::saved(&sandbox, 2, "new");
    let path = files_under(&sandbox.archive())
        .into_iter()
        .find(|path| path.to_str().unwrap().ends_with("lock"));
    let lock = std::fs::File::open(path.unwrap()).unwrap();
    lock.lock().unwrap();
    assert_eq!(sandbox.ids(&["list"]).len(), 1);
    lock.unlock().unwrap();
    assert_eq!(sandbox.ids(&["list"]).len(), 2);
}

#[test]
fn a_shell_command_below_the_opening_caveat_rewinds_nothing() {
    let sandbox = Sandbox::new();
    let user =
        |text: &str| json!({ "type": "user", "message": { "role": "user", "content": text } });
    let mut caveat =
        user("Caveat: The messages below were generated by the user while running local commands.");
    caveat["isMeta"] = json!(true);
    caveat["uuid"] = json!("caveat");
    let mut prompt = user("fix the walrus");
    let mut shell = user("<bash-input>make test</bash-input>");
    prompt["parentUuid"] = json!("caveat");
    shell["parentUuid"] = json!("caveat");
    let chat = Chat::new(&sandbox, 1)
        .add(caveat)
        .add(prompt)
        .reply("fixed")
        .add(shell)
        .save();
    let markdown = sandbox.ok(&["export", &chat.id]);
    lacks(&markdown, "Abandoned");
    has(markdown.split_once("fixed").unwrap().1, "make test");
}

#[test]
fn claiming_a_foreign_session_names_its_earlier_copy() {
    let theirs = Sandbox::new();
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&theirs, 1, "walrus");
    let path = chat.path.to_str().unwrap();
    sandbox.ok(&["import", path]);
    let copy = sandbox.json(&["list"]).pop().unwrap();
    has(
        &sandbox.run(&["import", "--mine", path]).err,
        &format!("sessions delete {}", text(&copy["id"])),
    );
}
