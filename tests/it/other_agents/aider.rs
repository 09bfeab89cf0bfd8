//! Aider.

use super::views::{changed_files, claimant, handed_over, tokens};
use crate::support::*;

const HISTORY: &str = ".aider.chat.history.md";
const PROMPTS: [&str; 3] = [
    "Fix the trait bounds\nin lib.rs",
    "What is left?",
    "Now rename the struct",
];

fn sample() -> String {
    read(
        &repository()
            .join("tests/data/agents/aider-project")
            .join(HISTORY),
    )
}

fn with_history(history: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox.project.join(HISTORY), history);
    sandbox
}

/// Our id of the earliest launch.
fn first(sandbox: &Sandbox) -> String {
    text(&sandbox.json(&["list"]).last().unwrap()["id"]).into()
}

fn trimmed(history: &str) -> String {
    history
        .lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

#[test]
#[cfg_attr(windows, ignore = "Windows takes no time zone from TZ")]
fn each_launch_is_a_session_however_the_file_was_saved() {
    for history in [
        sample(),
        format!("\u{feff}{}", sample().replace('\n', "\r\n")),
    ] {
        let mut sandbox = with_history(&history);
        sandbox.set("TZ", "JST-9");
        assert_eq!(changed_files(&sandbox), ["lib.rs"]);
        assert_eq!(sandbox.ids(&["list"]).len(), 2);
        let id = first(&sandbox);
        let session = sandbox.show(&id);
        assert_eq!(session["cwd"], sandbox.path("shop"));
        assert_eq!(session["model"], "openai/qwen3-coder");
        assert_eq!(session["started"], "2026-12-29T00:29:24.000Z");
        assert_eq!(tokens(&session), [3600, 240, 0]);
        assert_eq!(sandbox.texts(&id, "prompt"), PROMPTS);

        let replies = sandbox.texts(&id, "reply");
        assert_eq!(replies.len(), 3);
        has(
            &replies[0],
            "missing.\n\n> a quoted remark\n\n#### A heading\n\nlib.rs",
        );
        has(&super::context(&sandbox), "SearchReplaceNoExactMatch");
        let edit = json!({
            "old_string": "fn largest<T>(xs: &[T]) {}\n",
            "new_string": "fn largest<T: PartialOrd>(xs: &[T]) {}\n",
        });
        let call = json!({ "file_path": "lib.rs", "edits": [edit] });
        assert_eq!(sandbox.texts(&id, "tool_call"), [call.to_string()]);
        assert_eq!(claimant(&sandbox.project.join(HISTORY)), "aider");
        has(&handed_over(&sandbox, &id), "Now rename the struct");
    }
}

#[test]
fn a_whole_file_reasoning_and_cached_tokens_are_read() {
    let sandbox = with_history(
        "# aider chat started at 2026-01-01 10:00:00\n\n> Main model: big with whole edit format  \n\n\
        #### Write it  \n\n<thinking-content-ab>\nHmm.\n</thinking-content-ab>\n\na.py\n```\nx = 1\n```\n\n\
        > Tokens: 12k sent, 1.5k cache write, 8.0k cache hit, 80 received.\nCost: $0.01 message.  \n\
        > Applied edit to a.py  \n",
    );
    assert_eq!(tokens(&sandbox.show("last")), [2500, 80, 8000]);
    assert_eq!(sandbox.show("last")["model"], "big");
    assert_eq!(sandbox.texts("last", "reply"), ["a.py\n```\nx = 1\n```"]);
    assert_eq!(
        sandbox.texts("last", "tool_call"),
        [r#"{"file_path":"a.py","content":"x = 1\n"}"#]
    );
}

#[test]
fn no_key_among_the_options_reaches_the_archive() {
    let history = sample()
        + "\n# aider chat started at 2026-12-29 09:29:40\n\n\
        > aider -m two\nlines --api-key=a=planted-1 --api-k b=planted-2 --set-env C=x planted-3 \
        --deepseek-api-key planted-4 --model kept-model  \n\n#### /settings  \n\
        > Command Line Args:   --api-key d=planted-5\nEnvironment Variables:\n  \
        AIDER_API_KEY:     e=planted-6\nConfig File (.aider.conf.yml):\n  api-key: ['f=planted-7']\n\n\
        Option settings:\n  - api_key: ['d=planted-5', 'e=planted-6']\n  - set_env: ['C=planted-8']  \n";
    for history in [trimmed(&history), history] {
        let sandbox = with_history(&history);
        let export = sandbox.ok(&["export", "--all", "--format", "jsonl"]);
        has(&export, "--model kept-model");
        lacks(&export, "planted");
        sandbox.assert_archive_lacks("planted");
    }
}

#[test]
fn a_file_that_grows_or_is_cut_loses_and_doubles_nothing() {
    let whole = sample();
    let sandbox = with_history("");
    let path = sandbox.project.join(HISTORY);
    for mark in [
        "#### Fix",
        "trait bounds",
        "The bound",
        "is missing",
        "=======",
        "kens: 1.2k",
        "> Applied",
        "edit to lib.rs",
        "missing.rs",
        "output to the chat?",
        "> Added 1 line",
        "> Only 3",
    ] {
        write(&path, &whole[..whole.find(mark).unwrap()]);
        sandbox.ok(&["import"]);
    }
    write(&path, &whole);
    sandbox.ok(&["import"]);
    write(&path, &whole[whole.rfind("# aider chat").unwrap()..]);
    let fresh = with_history(&whole);
    assert_eq!(super::reading(&sandbox), super::reading(&fresh));
}

#[test]
fn erasing_one_launch_leaves_none_of_it_and_all_of_the_other() {
    let sandbox = with_history(&sample());
    sandbox.ok(&["delete", &first(&sandbox), "--permanent", "--yes"]);
    write(
        &sandbox.project.join(HISTORY),
        sample() + "\n#### One more  \n",
    );
    assert_eq!(sandbox.ids(&["list"]).len(), 1);
    assert_eq!(
        sandbox.texts("last", "prompt"),
        ["What is left?", "One more"]
    );
    sandbox.assert_archive_lacks("a quoted remark");
}

#[test]
#[ignore = "needs SESSIONS_SHARED"]
fn someone_elses_history_is_read() {
    let sandbox = Sandbox::with_public_sample("aider");
    sandbox.ok(&["import", "../project"]);
    assert_eq!(tokens(&sandbox.first_json(&["list"])), [2358, 312, 0]);
    let replies = sandbox.texts(&first(&sandbox), "reply");
    assert_eq!(replies, ["turn-one", "turn-two", "turn-three"]);
}
