//! Finding secrets, and erasing a session for good.

use crate::support::*;

/// One word, which the analyzer leaves as it is.
const UNIQUE: &str = "zqxjkvbwpfmhgdtk";

/// What every zstd frame starts with.
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// The files that hold the word, as it stands or inside a zstd frame. The index drops the start
/// that a term shares with its neighbour, so only its end is looked for.
fn traces(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let mut names = Vec::new();
    for (name, bytes) in contents(&sandbox.archive()) {
        let mut frames = memchr::memmem::find_iter(&bytes, ZSTD_MAGIC);
        if holds_word(&bytes) || frames.any(|start| frame_holds_word(&bytes[start..])) {
            names.push(name);
        }
    }
    names
}

fn holds_word(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, &UNIQUE.as_bytes()[4..]).is_some()
}

fn frame_holds_word(frame: &[u8]) -> bool {
    let mut plain = Vec::new();
    // Decoding fails at whatever follows the frame, and what came before that still counts.
    let _ = zstd::stream::copy_decode(frame, &mut plain);
    holds_word(&plain)
}

#[test]
fn secrets_are_listed_masked_with_their_places() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("hello", "hi")
        .prompt(&format!("use {}", api_key()));
    let chat = chat
        .shell_ok("cat .env", "DB=postgres://app:hunter2swordfish@db/shop")
        .save();
    let found = sandbox.json(&["secrets"]);
    let shown = sandbox.ok(&["secrets"]);
    assert_eq!(field(&found, "in"), ["prompt", "tool_result"]);
    assert_eq!(
        format!("{}:{}", chat.id, found[0]["message"]),
        sandbox.reference(&chat.id, "use ")
    );
    for secret in [&api_key()[12..], "swordfish"] {
        lacks(&format!("{shown}{found:?}"), secret);
    }
}

#[test]
fn a_permanent_delete_leaves_no_trace_in_the_home() {
    for is_in_trash in [false, true] {
        let sandbox = Sandbox::new();
        for n in 2..6 {
            Chat::saved(&sandbox, n, &noise(n.into(), 3000));
        }
        let chat = Chat::new(&sandbox, 1)
            .prompt(UNIQUE)
            .shell_ok(UNIQUE, &format!("{UNIQUE} ").repeat(200));
        let chat = chat.create(UNIQUE, UNIQUE).reply(UNIQUE).save();
        sandbox.ok(&["rename", &chat.id, UNIQUE]);
        sandbox.ok(&["event", "error_hit", UNIQUE, "--session", &chat.id]);
        sandbox
            .rewind_code(&sandbox.reference(&chat.id, UNIQUE))
            .ok();
        sandbox.ok(&["sync", &sandbox.path("remote")]);
        sandbox.run(&["open", &chat.id]);
        std::fs::copy(
            sandbox.database(),
            sandbox.archive().join("sessions.db.before-v2"),
        )
        .unwrap();
        // An idle connection keeps the WAL from going away.
        let _idle = sessions::Archive::open(sandbox.archive()).unwrap();
        let id = text(&sandbox.show(&chat.id)["id"]).to_owned();
        if is_in_trash {
            sandbox.ok(&["delete", &id]);
        }
        assert!(traces(&sandbox).len() >= 3);
        let ran = sandbox.run(&["delete", &id, "--permanent", "--yes"]);
        has(&ran.err, "backups, exports and sync remotes");
        assert!(is_in_trash || ran.err.contains(".claude"), "{ran:?}");
        assert_eq!(traces(&sandbox), Vec::<std::path::PathBuf>::new());
        chat.turn("and", "more").save();
        sandbox.ok(&["sync", &sandbox.path("remote")]);
        assert_eq!(sandbox.ids(&["list"]).len(), 4);
        assert_eq!(traces(&sandbox).len(), 0);
        sandbox.assert_sound();
    }
}

#[test]
fn a_markdown_export_has_no_link_that_runs_code() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("hello", "see [this](JavaScript:alert(1))")
        .save();
    sandbox.ok(&["rename", &chat.id, "[title](javascript:x)"]);
    let exported = sandbox.ok(&["export", &chat.id]);
    has(&exported, "see [this]\n");
    for event in pulldown_cmark::Parser::new(&exported) {
        lacks(&format!("{event:?}"), "dest_url");
    }
}
