//! Objects that are damaged on the remote.

use std::path::Path;

use crate::support::*;

fn flip_a_bit(object: &Path) {
    let mut bytes = std::fs::read(object).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    write(object, bytes);
}

fn truncate(object: &Path) {
    write(object, &std::fs::read(object).unwrap()[..20]);
}

fn remove(object: &Path) {
    std::fs::remove_file(object).unwrap();
}

/// Sends a session in three objects, each of which builds on the one before.
fn three_rounds(machine: &Sandbox, remote: &str) -> Chat {
    let mut chat = Chat::new(machine, 1);
    for seed in 0..3 {
        chat = chat.turn(&noise(seed, 200), "ok").save();
        machine.ok(&["sync", remote]);
    }
    chat
}

fn assert_whole(machine: &Sandbox, remote: &str, chat: &Chat) {
    assert_eq!(machine.first_json(&["sync", remote])["waiting"], 0);
    assert_eq!(machine.texts(&chat.id, "prompt").len(), 3);
    machine.ok(&["restore", &chat.id, "--into", &machine.path("into")]);
    assert_eq!(
        read(&files_under(&machine.home.join("into"))[0]),
        chat.text()
    );
}

#[test]
fn any_object_that_is_damaged_or_lost_is_sent_again() {
    for (harm, is_reported) in [
        (flip_a_bit as fn(&Path), true),
        (truncate, true),
        (remove, false),
    ] {
        for index in 0..3 {
            let one = Sandbox::new();
            let remote = one.path("remote");
            let chat = three_rounds(&one, &remote);
            harm(&files_under(remote.as_ref())[index]);
            let ran = one.run(&["sync", &remote]);
            assert_eq!(ran.err.contains("sent again: 1 object"), is_reported);
            ran.ok();
            assert_whole(&Sandbox::new(), &remote, &chat);
            assert_eq!(one.first_json(&["sync", &remote])["sent"], 0);
        }
    }
}

#[test]
fn a_machine_that_only_received_an_object_mends_it_when_another_reports_it() {
    let [one, two, three] = [(); 3].map(|()| Sandbox::new());
    let config = one.ok(&["sync", "--new-key", &one.path("key")]);
    for machine in [&one, &two, &three] {
        machine.configure(&config);
    }
    let remote = one.path("remote");
    let chat = three_rounds(&one, &remote);
    two.ok(&["sync", &remote]);
    flip_a_bit(&files_under(remote.as_ref())[0]);
    assert_eq!(three.first_json(&["sync", &remote])["waiting"], 3);
    let reports = one.home.join("remote/sessions-v2/damage");
    assert_eq!(files_under(&reports).len(), 1);
    has(&two.run(&["sync", &remote]).err, "sent again: 1 object");
    assert_eq!(files_under(&reports).len(), 0);
    assert_whole(&three, &remote, &chat);
}

#[test]
fn a_machine_without_the_content_leaves_the_damaged_object() {
    let one = Sandbox::new();
    let remote = one.path("remote");
    let chat = three_rounds(&one, &remote);
    one.ok(&["delete", &chat.id]);
    let object = &files_under(remote.as_ref())[0];
    flip_a_bit(object);
    assert_eq!(one.first_json(&["sync", &remote])["waiting"], 1);
    assert!(object.exists());
}

#[test]
fn a_rotten_memory_is_sent_again() {
    let one = Sandbox::new();
    let two = Sandbox::new();
    let remote = one.path("remote");
    one.ok(&["memory", "add", "--name", "style", "Prefer tabs"]);
    one.ok(&["sync", &remote]);
    flip_a_bit(&files_under(remote.as_ref())[0]);
    has(&one.run(&["sync", &remote]).err, "sent again: 1 object");
    assert_eq!(two.first_json(&["sync", &remote])["waiting"], 0);
    assert_eq!(two.line(&["memory", "show", "style"]), "Prefer tabs");
}
