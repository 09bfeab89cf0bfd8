//! Several machines and one remote.

use crate::support::*;

fn sync(machine: &Sandbox, remote: &str) -> Value {
    machine.first_json(&["sync", remote])
}

fn share_a_key(machines: &[&Sandbox]) {
    let config = machines[0].ok(&["sync", "--new-key", &machines[0].path("key")]);
    for machine in machines {
        machine.configure(&config);
    }
}

/// Each gets all that the other has.
fn exchange(one: &Sandbox, two: &Sandbox, remote: &str) {
    for machine in [one, two, one] {
        sync(machine, remote);
    }
}

#[test]
fn machines_converge_in_any_order() {
    for order in [[0, 1, 2, 0, 1], [2, 1, 0, 2, 1], [1, 0, 2, 0, 1]] {
        let machines = [Sandbox::with_samples(), Sandbox::new(), Sandbox::new()];
        let remote = machines[0].path("remote");
        let chat = Chat::saved(&machines[1], 1, "from the laptop");
        machines[1].ok(&["rename", &chat.id, "travel"]);
        machines[2].ok(&["pin", &machines[2].record("desk", &["hello"])]);
        machines[2].ok(&["memory", "add", "--name", "style", "Prefer tabs"]);
        for index in order {
            sync(&machines[index], &remote);
        }
        let listed = |machine: &Sandbox| machine.json(&["list", "--subagents"]);
        for machine in &machines {
            assert_eq!(listed(machine), listed(&machines[0]));
            assert_eq!(machine.line(&["memory", "show", "style"]), "Prefer tabs");
            assert_eq!(
                sync(machine, &remote),
                json!({ "received": 0, "sent": 0, "bytes_sent": 0, "waiting": 0 })
            );
            machine.assert_sound();
        }
        for machine in &machines[1..] {
            assert_eq!(machine.full_state(), machines[0].full_state());
        }
        assert_eq!(
            machines[1].ok(&["export", "--all"]),
            machines[0].ok(&["export", "--all"])
        );
    }
}

#[test]
fn only_what_is_new_is_sent_and_it_resumes_on_the_other_machine() {
    let one = Sandbox::new();
    let two = Sandbox::new();
    let remote = one.path("remote");
    let chat = Chat::saved(&one, 1, &noise(1, 100_000));
    sync(&one, &remote);
    let before = contents(remote.as_ref());
    let chat = chat.turn("a little", "more").save();
    assert!(sync(&one, &remote)["bytes_sent"].as_u64().unwrap() < 5000);
    let after = contents(remote.as_ref());
    assert!(before.iter().all(|object| after.contains(object)));
    sync(&two, &remote);
    two.ok(&["resume", &chat.id, "--cwd", ".", "--print"]);
    assert!(read(&Chat::new(&two, 1).path).starts_with(&chat.text()));
}

#[test]
fn edits_on_two_machines_are_both_kept() {
    let one = Sandbox::new();
    let two = Sandbox::new();
    let remote = one.path("remote");
    let id = one.record("chat", &["start"]);
    one.ok(&["memory", "add", "--name", "style", "base"]);
    exchange(&one, &two, &remote);
    for (machine, word) in [(&one, "walrus"), (&two, "wombat")] {
        machine.ok(&["append", &id, word]);
        machine.ok(&["rename", &id, word]);
        machine.ok(&["memory", "add", "--name", "style", word]);
    }
    exchange(&one, &two, &remote);
    for machine in [&one, &two] {
        assert_eq!(machine.show(&id)["title"], "wombat");
        assert_eq!(machine.texts(&id, "prompt"), ["start", "wombat"]);
        has(
            &machine.ok(&["search", "walrus", "--in", "prompt"]),
            &id[..8],
        );
        assert_eq!(machine.json(&["memory", "list"]).len(), 2);
    }
    assert_eq!(one.full_state()[0].stored, two.full_state()[0].stored);
    assert_eq!(
        contents(&one.archive().join("memories")),
        contents(&two.archive().join("memories"))
    );
}

#[test]
fn a_prune_or_delete_stays_local_and_stays_done() {
    let one = Sandbox::new();
    let two = Sandbox::new();
    let remote = one.path("remote");
    let ids = ["deleted", "pruned"].map(|name| one.record(name, &[name]));
    exchange(&one, &two, &remote);
    one.ok(&["delete", "deleted"]);
    one.ok(&["prune", "--keep-last", "0"]);
    exchange(&one, &two, &remote);
    assert_eq!(one.ids(&["list"]).len(), 0);
    assert_eq!(two.ids(&["list"]).len(), 2);
    for id in &ids {
        two.ok(&["append", id, "more"]);
    }
    exchange(&one, &two, &remote);
    assert_eq!(field(&one.json(&["list"]), "title"), ["pruned"]);
    assert_eq!(one.texts("pruned", "prompt"), ["pruned", "more"]);
}

#[test]
fn objects_that_have_half_arrived_wait() {
    let one = Sandbox::new();
    let two = Sandbox::new();
    let remote = one.path("remote");
    let mut chat = Chat::new(&one, 1);
    for seed in 0..4 {
        chat = chat.turn(&noise(seed, 500), "ok").save();
        sync(&one, &remote);
    }
    let objects = files_under(remote.as_ref());
    let whole: Vec<_> = objects
        .iter()
        .map(|path| std::fs::read(path).unwrap())
        .collect();
    write(&objects[0], &whole[0][..100]);
    write(&objects[1], vec![0; whole[1].len()]);
    std::fs::rename(&objects[2], objects[2].with_extension("tmp")).unwrap();
    for index in [2, 1, 0] {
        assert_ne!(sync(&two, &remote)["waiting"], 0);
        two.assert_sound();
        write(&objects[index], &whole[index]);
    }
    assert_eq!(sync(&two, &remote)["waiting"], 0);
    assert_eq!(two.texts(&chat.id, "prompt"), one.texts(&chat.id, "prompt"));
    two.ok(&["restore", &chat.id, "--into", &two.path("into")]);
    assert_eq!(read(&files_under(&two.home.join("into"))[0]), chat.text());
}

#[test]
fn a_key_encrypts_and_the_wrong_key_sends_nothing() {
    let one = Sandbox::new();
    let two = Sandbox::new();
    let stranger = Sandbox::new();
    share_a_key(&[&one, &two]);
    let remote = one.path("remote");
    let chat = Chat::saved(&one, 1, "walrus");
    sync(&one, &remote);
    let objects = contents(remote.as_ref());
    assert_eq!(objects.len(), 1);
    assert!(objects[0].1.starts_with(b"age-encryption.org/v1"));
    Chat::saved(&stranger, 2, "other");
    stranger.run(&["sync", &remote]).fails("is encrypted");
    share_a_key(&[&stranger]);
    stranger.run(&["sync", &remote]).fails("same key");
    assert!(contents(remote.as_ref()) == objects);
    sync(&two, &remote);
    assert_eq!(two.ids(&["list"]), [chat.id]);
}

/// Starts an S3 server, and makes the bucket `shop` in it.
fn start_bucket(server: &Sandbox) -> Running {
    let credentials = [json!({ "accessKey": "dummy", "secretKey": "dummy-secret" })];
    let identity = json!({
        "name": "test",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    });
    write(
        &server.project.join("s3.json"),
        json!({ "identities": [identity] }).to_string(),
    );
    let mut weed = server.program(provided("SESSIONS_TOOLS").join("conda/bin/weed"));
    // The network is this test run's own, so the default ports are free.
    weed.args([
        "server",
        "-dir=.",
        "-ip=127.0.0.1",
        "-master.volumeSizeLimitMB=64",
        "-s3",
        "-s3.config=s3.json",
    ]);
    let weed = Running::quietly(&mut weed);
    let create = "curl -sSf -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u dummy:dummy-secret \
        http://127.0.0.1:8333/shop";
    eventually(|| {
        let ran = server.shell(create);
        if ran.code == 0 { Ok(()) } else { Err(ran.err) }
    });
    weed
}

#[test]
#[ignore = "needs SeaweedFS in SESSIONS_TOOLS"]
fn a_bucket_serves_as_the_remote() {
    assert_offline();
    let mut one = Sandbox::new();
    let mut two = Sandbox::new();
    let server = Sandbox::new();
    let _bucket = start_bucket(&server);
    for machine in [&mut one, &mut two] {
        machine.set("AWS_ENDPOINT_URL", "http://127.0.0.1:8333");
        machine.set("AWS_ACCESS_KEY_ID", "dummy");
        machine.set("AWS_SECRET_ACCESS_KEY", "dummy-secret");
    }
    // Large enough for an upload in parts.
    let mut large = Chat::new(&one, 1);
    for seed in 0..40 {
        large = large.turn("go", &noise(seed, 60_000));
    }
    let large = large.save();
    two.record("small", &["hello"]);
    one.run(&["sync", "s3://shop/plain"]).fails("--plaintext");
    two.ok(&["sync", "s3://shop/plain", "--plaintext"]);
    two.ok(&["sync"]);
    share_a_key(&[&one, &two]);
    let report = sync(&one, "s3://shop/sealed");
    assert!(report["bytes_sent"].as_u64().unwrap() > 16 << 20);
    sync(&two, "s3://shop/sealed");
    sync(&one, "s3://shop/sealed");
    assert!(one.full_state() == two.full_state());
    assert_eq!(one.full_state().len(), 2);
    two.ok(&["resume", &large.id, "--cwd", ".", "--print"]);

    // An object that was cut short on the server is sent again, and then deleted.
    let curl = "curl -sSf --aws-sigv4 aws:amz:us-east-1:s3 -u dummy:dummy-secret";
    let listing = || {
        let url = "http://127.0.0.1:8333/shop?list-type=2&prefix=sealed";
        server.shell(&format!("{curl} '{url}'")).ok()
    };
    let before = listing();
    let session = one.show(&large.id);
    let start = before.find(&format!("sealed/sessions-v1/{}/", text(&session["id"])));
    let (key, _) = before[start.unwrap()..].split_once('<').unwrap();
    let cut_short = format!("{curl} -X PUT http://127.0.0.1:8333/shop/{key}");
    server.shell(&cut_short).ok();
    has(&one.run(&["sync"]).err, "sent again: 1 object");
    lacks(&listing(), key);
    let report = sync(&two, "s3://shop/sealed");
    assert_eq!(report["waiting"], 0);

    let odd = "s3://shop/a b+c/é%20?#";
    assert_eq!(sync(&two, odd)["sent"], 2);
    assert_eq!(sync(&two, odd)["sent"], 0);

    two.set("AWS_SECRET_ACCESS_KEY", "wrong");
    two.run(&["sync", "s3://shop/sealed"]).fails("credentials");
}
