//! Blame for lines and commits, in real repositories.

use chrono::{DateTime, Duration, Utc};

use crate::support::*;

const POOL: &str = "fn open() {\n    size = 4\n}\n";
const RETRY: &str = "fn retry() {\n    wait_longer_after_each_failed_attempt();\n}\n";
const CLOSE: &str = "fn close() {\n    drain_all_idle_connections_before_exit();\n}\n";

/// A repository whose first commit, with `pool.rs`, is older than every session.
fn shop_with(init_options: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.install_git();
    let identity = "[user]\nname = Dev\nemail = dev@example.com\n";
    write(&sandbox.home.join(".gitconfig"), identity);
    write(&sandbox.project.join("pool.rs"), POOL);
    git(&sandbox, &format!("init -q -b main {init_options}"));
    commit(&sandbox, "2024-12-01T00:00:00Z".parse().unwrap(), "Start");
    sandbox
}

fn shop() -> Sandbox {
    shop_with("")
}

/// Its arguments are split as a shell would. This machine's settings, such as for line ends, stay out.
fn git_command(sandbox: &Sandbox, arguments: &str) -> std::process::Command {
    let mut git = sandbox.program("git");
    git.env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(shlex::split(arguments).unwrap());
    git
}

fn git(sandbox: &Sandbox, arguments: &str) -> String {
    Ran::of(&mut git_command(sandbox, arguments), b"").ok()
}

/// Commits everything, and returns what git printed.
fn commit(sandbox: &Sandbox, time: DateTime<Utc>, subject: &str) -> String {
    let time = time.to_rfc3339();
    git(sandbox, "add -A");
    let mut commit = git_command(sandbox, &format!("commit -m '{subject}'"));
    commit
        .env("GIT_AUTHOR_DATE", &time)
        .env("GIT_COMMITTER_DATE", &time);
    Ran::of(&mut commit, b"").ok()
}

fn commit_by_hand(sandbox: &Sandbox, after: &Chat) {
    commit(sandbox, after.time + Duration::minutes(10), "By hand");
}

fn commit_by_agent(sandbox: &Sandbox, chat: Chat, subject: &str) -> Chat {
    let output = commit(sandbox, chat.time + Duration::seconds(1), subject);
    chat.shell_ok(&format!("git commit -am '{subject}'"), &output)
        .save()
}

/// Two prompts, which write lines 4-6 and 7-9 of `pool.rs`.
fn two_functions(sandbox: &Sandbox) -> Chat {
    Chat::new(sandbox, 1)
        .turn("Retry", "A backoff spares the server.")
        .edit("pool.rs", "4\n}\n", &format!("4\n}}\n{RETRY}"))
        .turn("Close", "Idle connections would leak.")
        .edit(
            "pool.rs",
            "attempt();\n}\n",
            &format!("attempt();\n}}\n{CLOSE}"),
        )
        .save()
}

/// Each answer's prompt and evidence.
#[track_caller]
fn blame(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let causes = sandbox.json(&[&["blame"], arguments].concat());
    let told =
        |cause: &Value| format!("{} by {}", text(&cause["prompt"]), text(&cause["evidence"]));
    causes.iter().map(told).collect()
}

#[track_caller]
fn assert_both_functions_are_traced(sandbox: &Sandbox, name: &str) {
    let causes = sandbox.json(&["blame", "-L", "1,99", "--", name]);
    let mut told: Vec<_> = causes
        .iter()
        .map(|cause| format!("{} {}", text(&cause["prompt"]), cause["lines"]))
        .collect();
    told.sort();
    assert_eq!(told, ["Close [7,8,9]", "Retry [4,5,6]"]);
}

#[test]
fn lines_lead_to_their_prompt_and_its_reasoning_before_and_after_a_commit_by_hand() {
    let sandbox = shop();
    let chat = two_functions(&sandbox);
    assert_both_functions_are_traced(&sandbox, "pool.rs");
    assert_eq!(
        sandbox.first_json(&["blame", "pool.rs:5"])["commit"],
        Value::Null
    );

    commit_by_hand(&sandbox, &chat);
    assert_both_functions_are_traced(&sandbox, "pool.rs");
    assert_eq!(blame(&sandbox, &["pool.rs:9"]), ["Close by lines"]);
    assert_eq!(blame(&sandbox, &["--commit", "HEAD"]).len(), 2);
    let cause = sandbox.first_json(&["blame", "pool.rs:4-5"]);
    assert_eq!(cause["commit"], git(&sandbox, "rev-parse HEAD").trim());
    has(
        &sandbox.ok(&["show", text(&cause["reasoning"])]),
        "A backoff spares the server.",
    );
    has(
        &sandbox.line(&["blame", "pool.rs:5"]),
        text(&cause["reasoning"]),
    );
    has(
        &sandbox.ok(&["blame", "pool.rs:5", "--diff"]),
        "+fn retry() {",
    );
    assert!(blame(&sandbox, &["pool.rs:5", "--agent", "codex"]).is_empty());
}

#[test]
fn what_a_person_wrote_gets_no_answer() {
    let sandbox = shop();
    let chat = two_functions(&sandbox);
    let path = sandbox.project.join("pool.rs");
    write(&path, read(&path) + "fn mine() {\n    typed();\n}\n");
    commit_by_hand(&sandbox, &chat);
    write(&path, read(&path) + "fn more() {\n    typed_later();\n}\n");
    commit(&sandbox, chat.time + Duration::hours(1), "More");
    for asked in [
        "pool.rs:2",
        "pool.rs:10-15",
        "--commit=HEAD",
        "--commit=HEAD~2",
    ] {
        let ran = sandbox.run(&["blame", asked]);
        assert_eq!((ran.code, ran.out.as_str()), (1, ""), "{asked}");
        has(&ran.err, "No session is known");
    }
}

#[test]
fn a_line_belongs_to_the_last_prompt_that_changed_it() {
    let sandbox = shop();
    let chat = Chat::new(&sandbox, 1)
        .prompt("Eight")
        .edit("pool.rs", "4", "8")
        .save();
    assert_eq!(blame(&sandbox, &["pool.rs:2"]), ["Eight by lines"]);
    let chat = chat.prompt("Nine").edit("pool.rs", "8", "9");
    let chat = chat.prompt("Back").edit("pool.rs", "9", "8");
    let rewritten = POOL.replace('4', "8") + RETRY;
    chat.prompt("Rewrite").create("pool.rs", &rewritten).save();
    assert_eq!(blame(&sandbox, &["pool.rs:2"]), ["Back by lines"]);
    assert_eq!(blame(&sandbox, &["pool.rs:5"]), ["Rewrite by lines"]);
}

#[test]
fn a_commit_that_a_session_made_is_known_after_a_rebase_even_without_edits() {
    let sandbox = shop();
    write(&sandbox.project.join("made.rs"), RETRY);
    let chat = Chat::new(&sandbox, 1)
        .prompt("Generate")
        .shell_ok("make", "");
    commit_by_agent(&sandbox, chat, "Add generated code");
    let log = git(&sandbox, "log --oneline");
    Chat::new(&sandbox, 2)
        .prompt("Look")
        .shell_ok("git log --oneline", &log)
        .save();
    assert_eq!(
        blame(&sandbox, &["--commit", "HEAD"]),
        ["Generate by commit"]
    );

    git(&sandbox, "rebase -q --force-rebase HEAD~");
    assert_ne!(git(&sandbox, "log --oneline"), log);
    assert_eq!(
        blame(&sandbox, &["--commit", "HEAD"]),
        ["Generate by commit"]
    );
    assert_eq!(blame(&sandbox, &["made.rs:2"]), ["Generate by commit"]);

    // Who only rewrites a commit is named for it, but for none of its lines.
    let output = git(&sandbox, "commit --amend -m Reworded");
    Chat::new(&sandbox, 3)
        .prompt("Reword")
        .shell_ok("git commit --amend -m Reworded", &output)
        .save();
    assert_eq!(blame(&sandbox, &["--commit", "HEAD"]), ["Reword by commit"]);
    assert!(blame(&sandbox, &["made.rs:2"]).is_empty());
}

#[test]
fn a_printed_hash_is_enough_whatever_the_clocks_say() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let sandbox = shop_with(format);
        let chat = two_functions(&sandbox);
        let output = commit(&sandbox, Utc::now(), "Retry and close");
        chat.prompt("Commit")
            .shell_ok("git commit -aF note", &output)
            .save();
        let told = blame(&sandbox, &["--commit", "HEAD"]);
        assert_eq!(told.len(), 3);
        assert_eq!(told[2], "Commit by commit");
        assert_eq!(blame(&sandbox, &["pool.rs:8"]), ["Close by commit"]);
    }
}

#[test]
fn a_squash_much_later_names_every_session_with_the_largest_first() {
    let sandbox = shop();
    commit_by_agent(&sandbox, two_functions(&sandbox), "Retry and close");
    let chat = Chat::new(&sandbox, 2)
        .prompt("Eight")
        .edit("pool.rs", "4", "8");
    commit_by_agent(&sandbox, chat, "Grow");
    git(&sandbox, "reset -q --soft HEAD~2");
    commit(&sandbox, Utc::now(), "Squashed");
    let told = blame(&sandbox, &["--commit", "HEAD"]);
    assert_eq!(told.len(), 3);
    assert_eq!(told[2], "Eight by lines");
    assert_eq!(blame(&sandbox, &["pool.rs:5"]), ["Retry by lines"]);
}

#[test]
fn a_rename_is_followed_whether_or_not_git_saw_the_old_name() {
    let sandbox = shop();
    let chat = two_functions(&sandbox);
    let chat = chat
        .prompt("Draft")
        .create(
            "draft.rs",
            "const DRAFTED_BY_AN_AGENT_UNDER_ANOTHER_NAME;\n",
        )
        .save();
    std::fs::rename(sandbox.path("shop/draft.rs"), sandbox.path("shop/final.rs")).unwrap();
    assert_eq!(blame(&sandbox, &["final.rs:1"]), ["Draft by lines"]);
    commit_by_hand(&sandbox, &chat);
    assert_eq!(blame(&sandbox, &["final.rs:1"]), ["Draft by lines"]);
    git(&sandbox, "mv pool.rs links.rs");
    assert_both_functions_are_traced(&sandbox, "links.rs");
    commit(&sandbox, Utc::now(), "Rename");
    assert_both_functions_are_traced(&sandbox, "links.rs");
    assert!(blame(&sandbox, &["--commit", "HEAD"]).is_empty());
}

#[test]
fn a_clone_has_the_history_and_another_project_has_not() {
    let mut sandbox = shop();
    let chat = two_functions(&sandbox);
    commit_by_hand(&sandbox, &chat);
    git(&sandbox, "clone -q . ../clone");
    git(&sandbox, "clone -q ../clone ../second");
    git(&sandbox, "init -q ../other");
    std::fs::copy(sandbox.path("shop/pool.rs"), sandbox.path("other/pool.rs")).unwrap();

    sandbox.project = sandbox.home.join("other");
    commit_by_hand(&sandbox, &chat);
    assert!(blame(&sandbox, &["pool.rs:5"]).is_empty());
    assert!(blame(&sandbox, &["--commit", "HEAD"]).is_empty());
    for clone in ["clone", "second"] {
        sandbox.project = sandbox.home.join(clone);
        assert_both_functions_are_traced(&sandbox, "pool.rs");
    }
    std::fs::remove_dir_all(sandbox.home.join("shop")).unwrap();
    assert_both_functions_are_traced(&sandbox, "pool.rs");
}

#[test]
fn neither_odd_names_nor_the_users_git_config_get_in_the_way() {
    let mut sandbox = shop();
    let names = ["-L \"ü\"\t$(x) *.rs", "a b/c:12"];
    let content = format!("-- a/x\n++ b/x\n\ndiff --git a b\n{RETRY}");
    let mut chat = two_functions(&sandbox).prompt("Odd");
    for name in names {
        chat = chat.create(name, &content);
    }
    commit_by_hand(&sandbox, &chat.save());
    let config = "[diff]\nnoprefix = true\nmnemonicPrefix = true\nexternal = false\ncontext = 0\n\
        suppressBlankEmpty = true\nrenames = false\n[diff \"x\"]\ntextconv = false\n\
        [color]\nui = always\n[log]\nshowSignature = true\n[i18n]\nlogOutputEncoding = UTF-16\n\
        [blame]\nignoreRevsFile = missing\nblankBoundary = true\ncoloring = highlightRecent\n";
    write(&sandbox.home.join(".gitconfig"), config);
    write(&sandbox.project.join(".gitattributes"), "* diff=x\n");
    sandbox.set("GIT_DIFF_OPTS", "-u0");
    sandbox.set("GIT_GLOB_PATHSPECS", "1");

    assert_both_functions_are_traced(&sandbox, "pool.rs");
    for name in names {
        assert_eq!(
            blame(&sandbox, &["--", &format!("{name}:6")]),
            ["Odd by lines"]
        );
    }
    assert_eq!(
        sandbox.first_json(&["blame", "--commit", "HEAD"])["matched"],
        12
    );
    assert_eq!(
        sandbox.first_json(&["blame", names[1]]).get("evidence"),
        None
    );
}

#[test]
fn the_edits_of_other_agents_are_matched_too() {
    for agent in ["codex", "gemini", "opencode"] {
        let sandbox = shop();
        copy_tree(&repository().join("samples/home"), &sandbox.home);
        // The samples all make the same edit, so only one may stay.
        let mut others = sandbox.json(&["list"]);
        others.retain(|session| session["agent"] != agent);
        let delete = [vec!["delete", "--yes"], field(&others, "id")].concat();
        sandbox.ok(&delete);

        let path = sandbox.project.join("webhook.py");
        write(&path, "payload = request.json\n");
        commit(&sandbox, "2024-12-02T00:00:00Z".parse().unwrap(), "Hook");
        write(&path, "payload = request.get_data()\n");
        assert_eq!(
            sandbox.first_json(&["blame", "webhook.py:1"])["agent"],
            agent
        );
    }
}

#[test]
fn a_sub_agents_lines_lead_to_what_the_person_asked() {
    let sandbox = shop();
    let parent = Chat::saved(&sandbox, 1, "Make it robust");
    let mut helper = Chat::new(&sandbox, 2).turn("Add a retry", "I will back off.");
    helper.path = parent
        .path
        .with_extension("")
        .join("subagents/agent-a1.jsonl");
    helper.create("retry.rs", RETRY).save();
    let cause = sandbox.first_json(&["blame", "retry.rs:2"]);
    assert_eq!(cause["prompt"], "Make it robust");
    has(
        &sandbox.ok(&["show", text(&cause["reasoning"])]),
        "I will back off.",
    );
}

#[test]
fn lines_outside_a_repository_need_no_git() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, 1)
        .prompt("Retry")
        .create("retry.rs", RETRY)
        .save();
    assert_eq!(blame(&sandbox, &["retry.rs:2"]), ["Retry by lines"]);
}

#[test]
fn bad_requests_are_refused_in_words() {
    let sandbox = shop();
    for revision in [
        "--output=made",
        "$(touch made)",
        "HEAD:pool.rs",
        "^HEAD",
        "HEAD..HEAD",
        "",
    ] {
        let ran = sandbox.run(&["blame", &format!("--commit={revision}")]);
        ran.fails("names no commit");
    }
    assert!(!sandbox.project.join("made").exists());
    sandbox.run(&["blame", "pool.rs:4"]).fails("has no line 4");
    sandbox.run(&["blame", "pool.rs:0"]).fails("from 1 up");
    sandbox
        .run(&["blame", "pool.rs", "-L", "3,2"])
        .fails("from 1 up");
    sandbox.run(&["blame", "gone.rs:1"]).fails("gone.rs");
    std::fs::remove_file(sandbox.home.join("bin/git")).unwrap();
    sandbox.run(&["blame", "pool.rs:1"]).fails("needs git");
    Sandbox::new()
        .run(&["blame", "--commit", "HEAD"])
        .fails("no git repository");
}

#[test]
fn an_agent_asks_the_same_through_mcp() {
    let sandbox = shop();
    commit_by_agent(&sandbox, two_functions(&sandbox), "Retry and close");
    let mut client = crate::mcp::Client::start(&sandbox);
    let answer = client.call("blame", json!({ "path": "pool.rs:7-8" }));
    has_all(
        &answer,
        &[
            "> Close",
            "made the commit",
            "For the reasoning, read",
            "Lines: 7-8",
        ],
    );
    lacks(&answer, "Retry");
    has_all(
        &client.call("blame", json!({ "commit": "HEAD" })),
        &["> Close", "> Retry"],
    );
}

#[test]
fn no_answer_names_the_agents_that_record_no_edits() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["import", &sandbox.path("billing")]);
    let ran = sandbox.run(&["blame", "never-edited.c"]);
    assert_eq!(ran.code, 1);
    has(&ran.err, "No edits are recorded by: Contxt");
    lacks(
        &sandbox
            .run(&["blame", "never-edited.c", "--agent", "claude"])
            .err,
        "recorded by",
    );
}

#[test]
fn an_edit_that_moved_a_line_does_not_answer_for_a_copy_of_it() {
    let sandbox = shop();
    let log = "log_the_error_with_its_whole_context(error);\n";
    write(
        &sandbox.project.join("pool.rs"),
        format!("{log}{RETRY}{CLOSE}"),
    );
    commit(&sandbox, "2024-12-02T00:00:00Z".parse().unwrap(), "Log");
    let rewritten = RETRY.replace("wait_longer", "give_up_sooner");
    let chat = Chat::new(&sandbox, 1).prompt("Log last").edit(
        "pool.rs",
        &format!("{log}{RETRY}{CLOSE}"),
        &format!("{rewritten}{CLOSE}{log}"),
    );
    let chat = chat.save();
    commit_by_hand(&sandbox, &chat);
    assert_eq!(
        blame(&sandbox, &["--commit", "HEAD"]),
        ["Log last by lines"]
    );

    let path = sandbox.project.join("pool.rs");
    write(&path, format!("fn by_hand() {{\n{log}}}\n{}", read(&path)));
    commit(
        &sandbox,
        chat.time + Duration::minutes(30),
        "Copy it by hand",
    );
    assert_eq!(sandbox.run(&["blame", "--commit", "HEAD"]).code, 1);
}
