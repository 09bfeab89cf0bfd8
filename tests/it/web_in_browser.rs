//! The web app as a person uses it, in Chromium. The steps are in `tests/data/browser`.

use std::net::TcpListener;

use crate::pages::hostile;
use crate::support::*;

fn play(sandbox: &Sandbox, script: &str, arguments: &[&str]) {
    assert_offline();
    let tools = provided("SESSIONS_TOOLS");
    let mut node = sandbox.program(tools.join("conda/bin/node"));
    node.arg(repository().join("tests/data/browser").join(script))
        .args(arguments)
        .env("NODE_PATH", tools.join("node_modules"))
        .env("PATH", "/usr/bin:/bin");
    Ran::of(&mut node, b"").ok();
}

/// 120 turns, with a word that only the folded output of a late command has.
fn long_chat(sandbox: &Sandbox) -> Chat {
    let mut chat = Chat::new(sandbox, 1).turn("Mend the lighthouse", "I will look.");
    for turn in 2..=120 {
        chat = chat.prompt(&format!("Step {turn} of the repair"));
        chat = match turn {
            3 | 110 => chat.shell_failing("make lamp", "the filament is broken"),
            _ => chat.shell_ok("make lamp", "built"),
        };
        chat = chat.reply(&format!("Done with **step {turn}**."));
    }
    chat
}

#[test]
#[ignore = "needs Chromium"]
fn one_finds_reads_and_goes_back() {
    let sandbox = Sandbox::new();
    long_chat(&sandbox).save();
    Chat::saved(&sandbox, 2, "Paint the harbour");
    play(&sandbox, "reading.cjs", &[&Served::start(&sandbox).address]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_running_session_grows_without_moving_the_page() {
    let sandbox = Sandbox::new();
    let chat = long_chat(&sandbox).save();
    let grown = chat
        .clone()
        .days_ago(0)
        .turn("And the foghorn", "It sounds.");
    let again = grown.clone().turn("And the stairs", "They hold.");
    let lines = again.lines[chat.lines.len()..].join("\n");
    let served = Served::start(&sandbox);
    let path = chat.path.to_str().unwrap();
    play(&sandbox, "following.cjs", &[&served.address, path, &lines]);
}

#[test]
#[ignore = "needs Chromium"]
fn what_one_does_on_a_page_reaches_the_archive() {
    let sandbox = Sandbox::new();
    let prompt = format!("Paint the harbour with {}", api_key());
    Chat::saved(&sandbox, 1, &prompt);
    let served = Served::start(&sandbox);
    play(&sandbox, "acting.cjs", &[&served.address, &api_key()]);

    let session = sandbox.show("harbour-paint");
    assert_eq!(session["pinned"], true);
    assert_eq!(session["tags"], json!(["blue"]));
    has_all(&sandbox.ok(&["notes"]), &["Two coats", "Start here"]);
}

#[test]
#[ignore = "needs Chromium"]
fn every_page_is_accessible_in_light_and_dark_and_on_a_phone() {
    let sandbox = Sandbox::with_samples();
    Chat::new(&sandbox, 1)
        .days_ago(0)
        .prompt("Write the lamp")
        .create("lamp.rs", "// Shines.\nfn main() { let watts = 40; }\n")
        .edit("lamp.rs", "40", "60")
        .shell_failing("cargo test", "it flickers")
        .compact("The lamp is written.")
        .reply("See [this](https://example.com):\n\n```rust\nlet a = \"b\"; // 1\n```")
        .save();
    sandbox.ok(&["note", "last:1", "The lamp's start"]);
    sandbox.ok(&["tag", "last", "light"]);
    let served = Served::start(&sandbox);
    let id = sandbox.show("last")["id"].clone();
    play(&sandbox, "accessible.cjs", &[&served.address, text(&id)]);
}

#[test]
#[ignore = "needs Chromium"]
fn transcript_text_stays_text_and_nothing_is_fetched() {
    let sandbox = Sandbox::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/x", listener.local_addr().unwrap());
    hostile(&sandbox, &url);
    sandbox.ok(&["note", "last:1", "<script>alert(1)</script>"]);
    play(&sandbox, "hostile.cjs", &[&Served::start(&sandbox).address]);
    listener.set_nonblocking(true).unwrap();
    let no_connection = listener.accept().unwrap_err();
    assert_eq!(no_connection.kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
#[ignore = "needs Chromium"]
fn an_export_filters_its_index_and_expands_its_pages() {
    let sandbox = Sandbox::new();
    long_chat(&sandbox).save();
    Chat::saved(&sandbox, 2, "Paint the harbour");
    sandbox.ok(&[
        "export", "--agent", "claude", "--format", "html", "-o", "pages/",
    ]);
    let index = format!("file://{}/pages/index.html", sandbox.project.display());
    play(&sandbox, "exported.cjs", &[&index]);
}
