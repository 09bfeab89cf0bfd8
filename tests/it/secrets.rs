//! Finding secrets, and erasing a session for good.

use crate::support::*;

/// One word, which the analyzer leaves as it is.
const UNIQUE: &str = "zqxjkvbwpfmhgdtk";

/// The files that hold the word, as it stands or inside a zstd frame. The index drops the start that a term shares
/// with its neighbour, so only its end is looked for.
fn traces(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let holds = |bytes: &[u8]| memchr::memmem::find(bytes, &UNIQUE.as_bytes()[4..]).is_some();
    let in_frame = |frame: &[u8]| {
        let mut plain = Vec::new();
        let _ = zstd::stream::copy_decode(frame, &mut plain);
        holds(&plain)
    };
    let has_trace = |bytes: &[u8]| {
        holds(bytes)
            || memchr::memmem::find_iter(bytes, b"\x28\xb5\x2f\xfd")
                .any(|start| in_frame(&bytes[start..]))
    };
    contents(&sandbox.archive())
        .into_iter()
        .filter(|(_, bytes)| has_trace(bytes))
        .map(|(name, _)| name)
        .collect()
}

#[test]
fn secrets_are_listed_masked_with_their_places() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("hello", "hi")
        .prompt(&format!("use {}", api_key()));
    let chat = chat
        .shell(
            "cat .env",
            "DB=postgres://app:hunter2swordfish@db/shop",
            false,
        )
        .save();
    let (found, shown) = (sandbox.json(&["secrets"]), sandbox.ok(&["secrets"]));
    assert_eq!(field(&found, "in"), ["prompt", "tool_result"]);
    assert_eq!(
        format!("{}:{}", chat.id, found[0]["message"]),
        sandbox.reference(&chat.id, "use ")
    );
    [&api_key()[12..], "swordfish"]
        .iter()
        .for_each(|secret| lacks(&format!("{shown}{found:?}"), secret));
}

#[test]
fn a_permanent_delete_leaves_no_trace_in_the_home() {
    for is_in_trash in [false, true] {
        let sandbox = Sandbox::new();
        (2..6).for_each(|n| drop(Chat::saved(&sandbox, n, &noise(n.into(), 3000))));
        let chat = Chat::new(&sandbox, 1).prompt(UNIQUE).shell(
            UNIQUE,
            &format!("{UNIQUE} ").repeat(200),
            false,
        );
        let chat = chat.create(UNIQUE, UNIQUE).reply(UNIQUE).save();
        sandbox.ok(&["rename", &chat.id, UNIQUE]);
        sandbox.ok(&["event", "error_hit", UNIQUE, "--session", &chat.id]);
        sandbox.ok(&[
            "rewind",
            &sandbox.reference(&chat.id, UNIQUE),
            "--scope",
            "code",
            "--yes",
        ]);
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
        assert_eq!(traces(&sandbox), [""; 0].map(std::path::PathBuf::from));
        chat.turn("and", "more").save();
        sandbox.ok(&["sync", &sandbox.path("remote")]);
        assert_eq!(
            (sandbox.ids(&["list"]).len(), traces(&sandbox).len()),
            (4, 0)
        );
        sandbox.assert_sound();
    }
}
