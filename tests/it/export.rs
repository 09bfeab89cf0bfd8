//! Markdown, text and JSON lines.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::support::*;

#[test]
fn markdown_has_front_matter_turns_diffs_and_marked_compactions() {
    let sandbox = Sandbox::new();
    write(&sandbox.project.join("a.rs"), "let size = 1;\n");
    let chat = Chat::new(&sandbox, 1)
        .prompt("Grow: it")
        .edit("a.rs", "size = 1", "size = 2")
        .reply("Grown.");
    chat.compact("It was grown.")
        .turn("Thanks", "Welcome.")
        .save();
    let markdown = sandbox.ok(&["export", "last"]);
    assert!(markdown.starts_with("---\nid: "), "{markdown}");
    has_all(
        &markdown,
        &[
            "\n## User",
            "\n## Assistant",
            "```diff\n",
            "-size = 1\n+size = 2",
            "It was grown.",
        ],
    );
    let brief = sandbox.ok(&["export", "last", "--brief"]);
    has(&brief, "Grown.");
    lacks(&brief, "size = 2");
}

#[test]
fn no_content_breaks_out_of_its_place_in_markdown() {
    for evil in [
        "```\nopen",
        "````\n```\n# x",
        "~~~\nopen",
        "<!-- open",
        "<details><script>alert(1)</script>",
        "<pre>\nopen",
    ] {
        let sandbox = Sandbox::new();
        Chat::new(&sandbox, 1)
            .prompt(evil)
            .shell_ok(evil, evil)
            .reply(evil)
            .turn("next", "The last word.")
            .save();
        let markdown = sandbox.ok(&["export", "last"]);
        let mut is_code = false;
        let mut is_seen = false;
        let options = pulldown_cmark::Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        for event in Parser::new_ext(&markdown, options) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_code = true,
                Event::End(TagEnd::CodeBlock) => is_code = false,
                Event::Text(text) if &*text == "The last word." => is_seen = !is_code,
                Event::Html(html) | Event::InlineHtml(html) => {
                    assert!(
                        !html.contains("script") && !html.contains("open"),
                        "{markdown}"
                    )
                }
                _ => {}
            }
        }
        assert!(is_seen, "{markdown}");
    }
}

#[test]
fn json_lines_carry_everything_to_another_archive() {
    let source = Sandbox::with_samples();
    let target = Sandbox::new();
    source.ok(&["rename", "22222222", "kept name"]);
    source.ok(&["pin", "22222222"]);
    source.ok(&[
        "event",
        "decision_made",
        "use a mutex",
        "--session",
        "22222222",
    ]);
    source.record("recorded", &["a", "b"]);
    source.ok(&["export", "--all", "-o", &target.path("all.jsonl")]);
    target.ok(&["import", "--mine", &target.path("all.jsonl")]);
    assert_eq!(target.full_state(), source.full_state());
    let sessions = [source.show("22222222")];
    let restored = source.restore_into("out", &sessions);
    assert!(target.restore_into("out", &sessions) == restored);
    assert!(restored.len() > 5);
    target.assert_sound();
}

#[test]
fn a_cut_export_is_named_and_a_whole_one_completes_it() {
    let source = Sandbox::new();
    let target = Sandbox::new();
    Chat::new(&source, 1).turn("hello", &noise(1, 500)).save();
    let whole = source.ok(&["export", "last", "--format", "jsonl"]);
    write(
        &target.project.join("cut.jsonl"),
        &whole[..whole.len() * 2 / 3],
    );
    target
        .run(&["import", "cut.jsonl"])
        .partly_fails("cut.jsonl");
    write(&target.project.join("whole.jsonl"), &whole);
    target.ok(&["import", "whole.jsonl"]);
    assert_eq!(target.texts("last", "reply"), source.texts("last", "reply"));
    target.assert_sound();
}

#[test]
fn a_folder_gets_one_file_a_session_whatever_the_titles() {
    let sandbox = Sandbox::new();
    for (number, id) in [(1, "?"), (2, "!")] {
        let chat = Chat::new(&sandbox, number);
        let message = json!({ "content": format!("../../Same: title{id}") });
        chat.add(
            json!({ "type": "user", "timestamp": "2025-03-04T05:06:07Z", "message": message }),
        )
        .save();
    }
    for _ in 0..2 {
        sandbox.ok(&["export", "--all", "-o", "out/"]);
    }
    let files = contents(&sandbox.project.join("out"));
    assert_eq!(files.len(), 2);
    assert!(
        files
            .iter()
            .any(|(name, _)| name.as_os_str() == "2025-03-04-050607-same-title.md"),
        "{:?}",
        files[0].0
    );
    sandbox
        .run(&["export", "last", "-o", sandbox.database().to_str().unwrap()])
        .fails("archive itself");
}

#[test]
fn load_gives_messages_that_an_api_accepts() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, 1)
        .turn("old", &noise(1, 500))
        .prompt("list")
        .shell_ok("ls", "a.txt")
        .reply("One file.")
        .save();
    let openai = sandbox.first_json(&["load", "last", "--format", "openai", "--budget", "200"]);
    assert_eq!(
        field(items(&openai), "role"),
        ["user", "assistant", "tool", "assistant"]
    );
    assert_eq!(openai[1]["tool_calls"][0]["id"], openai[2]["tool_call_id"]);
    let anthropic = sandbox.first_json(&["load", "last", "--format", "anthropic"]);
    assert_eq!(
        field(items(&anthropic), "role"),
        [
            "user",
            "assistant",
            "user",
            "assistant",
            "user",
            "assistant"
        ]
    );
}
