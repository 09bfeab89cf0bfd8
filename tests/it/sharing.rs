//! Ranges, anonymous exports, and how Markdown shows what tools did.

use crate::support::*;

fn three_turns(sandbox: &Sandbox) -> String {
    let turns = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"];
    sandbox.record("talk", &turns)
}

#[test]
fn a_range_is_shown_exported_and_opened_on_its_own() {
    let mut sandbox = Sandbox::new();
    let id = three_turns(&sandbox);
    sandbox.ok(&["event", "decision_made", "golf", "--session", &id]);
    let browser = sandbox.install_either("browser", "true", "exit");
    sandbox.set("BROWSER", browser);
    let page = sandbox.line(&["open", "talk:3-4"]);
    for document in [
        read(page.as_ref()),
        sandbox.ok(&["show", "talk:3-4"]),
        sandbox.ok(&["export", "talk:3-4"]),
        sandbox.ok(&["export", "talk:3-4", "--format", "text", "--brief"]),
    ] {
        has_all(&document, &["charlie", "delta"]);
        lacks_all(&document, &["bravo", "echo", "golf"]);
    }
    for (range, expected) in [
        ("5-", &["echo", "foxtrot"][..]),
        ("5-7", &["echo", "foxtrot"]),
        ("5-99", &["echo", "foxtrot"]),
        ("-2", &["alpha", "bravo"]),
        ("0-1", &["alpha"]),
        ("2-2", &["bravo"]),
    ] {
        let messages = sandbox.json(&["show", &format!("talk:{range}")]);
        assert_eq!(field(&messages, "text"), expected);
    }
    sandbox.ok(&["export", "talk", "talk:1-2", "talk:3", "-o", "out/"]);
    assert_eq!(contents(&sandbox.project.join("out")).len(), 3);
    sandbox
        .run(&["export", "talk:4-3"])
        .fails("holds no message");
    sandbox
        .run(&["show", "talk:20-30"])
        .fails("has no message 20");
    sandbox
        .run(&["export", "talk:3-4", "-o", "x.jsonl"])
        .fails("cannot hold only a range");
    sandbox.ok(&["rename", "talk", "psalm:3-4"]);
    has(&sandbox.ok(&["export", "psalm:3-4"]), "foxtrot");
}

/// Checks what each line of a reply becomes, in a session that ran in `cwd`.
#[track_caller]
fn assert_anonymized(cwd: &str, lines: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    let (given, expected): (Vec<_>, Vec<_>) = lines.iter().copied().unzip();
    let chat = Chat::new(&sandbox, 1).in_folder(cwd.into());
    chat.turn("Look", &given.join("\n")).save();
    let document = sandbox.ok(&["export", "last", "--anonymize", "--format", "text"]);
    let (_, reply) = document.split_once("] Assistant\n").unwrap();
    assert_eq!(Vec::from_iter(reply.trim().lines()), expected);
}

#[test]
fn homes_go_in_every_spelling() {
    assert_anonymized(
        "/home/jo.smith/shop",
        &[
            ("cd /home/jo.smith/shop.", "cd ~/shop."),
            ("in /home/jo.smith.", "in ~."),
            ("/Users/okafor/code/a.rs", "~/code/a.rs"),
            (r"C:\Users\Jane Doe\a.rs", r"~\a.rs"),
            (r#""c:\\users\\kwame\\a.rs""#, r#""~\\a.rs""#),
            (r#""x\n\/home\/kwame\/a""#, r#""x\n~\/a""#),
            (r"done\n/Users/ngozi/code/a", r"done\n~/code/a"),
            ("/mnt/c/Users/kwame/a", "~/a"),
            ("f=%2FUsers%2Fokafor%2Fa", "f=~%2Fa"),
            ("cc -I/home/lin/include", "cc -I~/include"),
            ("projects/-home-jo-smith-shop/a", "projects/~-shop/a"),
            ("projects/C--Users-Jane-Doe-shop", "projects/~-shop"),
            ("projects/-Users-stranger-shop", "projects/~-shop"),
            ("/backup/home/lin/a", "/backup/home/USER/a"),
            (
                "Jo Smith, okafor/fix, OKAFOR_KEY",
                "USER, USER/fix, USER_KEY",
            ),
            ("请看/home/lin/a", "请看~/a"),
        ],
    );
}

#[test]
fn ordinary_words_stay() {
    let untouched = [
        "Mark the test, and mark it as a bookmark.",
        "src/home/index.ts ../home/page https://shop.example/home/about",
        "GET /api/users/42 --home-dir my-home-page",
        "The settings are in /etc, and okaforite is no name.",
    ];
    let mut lines = Vec::from(untouched.map(|line| (line, line)));
    lines.extend([
        ("/home/settings /Users/okafor/.zshrc", "~ ~/.zshrc"),
        ("/home/test/a/b test@example.com", "~/a/b test@example.com"),
        ("mark@laptop USER=mark ~mark", "USER@laptop USER=USER ~USER"),
        ("-rw-r--r-- 1 mark mark 12 a", "-rw-r--r-- 1 USER USER 12 a"),
    ]);
    assert_anonymized("/home/mark/shop", &lines);
}

#[test]
fn no_format_or_file_name_keeps_a_name() {
    let sandbox = Sandbox::new();
    let home = sandbox.home.to_str().unwrap();
    for number in [1, 2] {
        Chat::new(&sandbox, number)
            .in_folder("/Users/okafor/shop".into())
            .prompt("Ask okafor")
            .tool(
                "Write",
                json!({ "file_path": "/Users/okafor/a", "content": "okafor" }),
                "Done",
            )
            .shell_ok("whoami", &format!("okafor\n{home}/bin"))
            .save();
    }
    sandbox.ok(&["tag", "last", "okafor"]);
    for format in ["markdown", "text", "html"] {
        let ran = sandbox.run(&["export", "--all", "--anonymize", "-f", format, "-o", "out/"]);
        has(&ran.err, "Real names");
        ran.ok();
    }
    let files = contents(&sandbox.project.join("out"));
    assert_eq!(files.len(), 7);
    for (name, bytes) in files {
        let all = format!("{name:?} {}", String::from_utf8_lossy(&bytes));
        lacks_all(&all, &["okafor", home]);
    }
    let lossless = ["export", "last", "--anonymize", "-f", "jsonl"];
    assert_eq!(sandbox.run(&lossless).fails("cannot be anonymized").out, "");
}

#[test]
fn markdown_folds_long_output_and_shows_lists_and_questions() {
    let sandbox = Sandbox::new();
    let todos = json!({ "todos": [
        { "content": "Read <b>it</b>", "status": "completed" },
        { "content": "Mend it", "status": "in_progress" },
    ] });
    let questions = json!({ "questions": [{
        "question": "Which pool?",
        "options": [{ "label": "Small", "description": "four" }, { "label": "# Large" }],
    }] });
    Chat::new(&sandbox, 1)
        .prompt("Go")
        .shell_ok("ls", "short")
        .shell_ok("cat a", &"</details>\n".repeat(30))
        .tool("TodoWrite", todos, "Todos have been modified")
        .tool(
            "TaskCreate",
            json!({ "subject": "Ship" }),
            "Task #7 created",
        )
        .tool(
            "TaskUpdate",
            json!({ "taskId": "7", "status": "completed" }),
            "Updated",
        )
        .tool("AskUserQuestion", questions, "No answer came")
        .save();
    let markdown = sandbox.ok(&["export", "last"]);
    has_all(
        &markdown,
        &[
            "```\n\n```text\nshort\n```",
            "<details>\n<summary>Output: 30 lines</summary>\n\n```text\n</details>\n",
            "**To-do list**\n\n- [x] Read \\<b>it\\</b>\n- [ ] Mend it (in progress)\n",
            "- [ ] Ship\n",
            "- [x] Ship\n",
            "**Question:** Which pool?\n\n- Small: four\n- \\# Large\n\n```text\nNo answer came",
        ],
    );
    lacks_all(&markdown, &["\"todos\"", "modified"]);
}
