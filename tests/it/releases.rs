//! What each released format stored opens whole. The folders in `tests/data/releases` are never changed.

use std::path::Path;

use crate::support::*;

/// Later releases may add fields, but these keep their values.
fn assert_holds(sandbox: &Sandbox, release: &Path) {
    let expected: Vec<(Value, Vec<Value>)> =
        serde_json::from_str(&read(&release.join("state.json"))).unwrap();
    let (found, is_kept) = (sandbox.state(), |old: &Value, new: &Value| {
        old.as_object()
            .unwrap()
            .iter()
            .for_each(|(field, value)| assert_eq!(&new[field], value, "{field} of {new}"));
    });
    assert_eq!(found.len(), expected.len());
    for ((session, messages), (old_session, old_messages)) in found.iter().zip(&expected) {
        is_kept(old_session, session);
        assert_eq!(messages.len(), old_messages.len());
        old_messages
            .iter()
            .zip(messages)
            .for_each(|(old, new)| is_kept(old, new));
    }
    assert_eq!(
        field(
            &sandbox.json(&["search", "segfault connection pool", "--exact"]),
            "title"
        ),
        ["pool-crash"]
    );
    sandbox.assert_sound();
}

#[test]
fn every_released_format_opens_whole() {
    let releases: Vec<_> = std::fs::read_dir(repository().join("tests/data/releases"))
        .unwrap()
        .collect();
    assert!(!releases.is_empty());
    for release in releases.into_iter().map(|entry| entry.unwrap().path()) {
        let ways: [&[&str]; 4] = [
            &["import", "--mine", "home"],
            &["import", "--mine", "export.jsonl"],
            &["sync", "remote"],
            &["sync", "sealed"],
        ];
        for way in ways {
            let sandbox = Sandbox::new();
            copy_tree(&release, &sandbox.project);
            if way[1] == "sealed" {
                sandbox.configure("[sync]\nkey_file = '~/shop/test-key.txt'");
            }
            sandbox.ok(way);
            assert_holds(&sandbox, &release);
        }
        let sandbox = Sandbox::new();
        copy_tree(&release.join("home"), &sandbox.archive());
        assert_holds(&sandbox, &release);
        sandbox.ok(&["undo"]);
        assert_eq!(sandbox.texts("in-the-trash", "prompt"), ["Bring me back"]);
    }
}
