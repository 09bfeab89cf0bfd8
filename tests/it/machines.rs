//! Which machine a session came from.

use crate::support::*;

fn machine(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!("machine = '{name}'"));
    sandbox
}

#[test]
fn a_session_keeps_its_machine_wherever_it_goes_on() {
    let laptop = machine("laptop");
    let desk = machine("desk");
    let remote = laptop.path("remote");
    let chat = Chat::saved(&laptop, 1, "Fix the pool");
    laptop.record("notes", &["on the laptop"]);
    let own = Chat::saved(&desk, 2, "On the desk");
    laptop.ok(&["sync", &remote]);
    desk.ok(&["sync", &remote]);

    let path = Chat::new(&desk, 1).path;
    let chat = Chat { path, ..chat }.turn("Go on", "Noted.").save();
    desk.ok(&["sync", &remote]);
    laptop.ok(&["sync", &remote]);
    for sandbox in [&laptop, &desk] {
        has(&sandbox.ok(&["show", &chat.id]), "Machine      laptop");
        assert_eq!(sandbox.show(&chat.id)["messages"], 4);
        assert_eq!(sandbox.show("notes")["machine"], "laptop");
        assert_eq!(
            sandbox.ids(&["list", "--machine", "Desk"]),
            [own.id.as_str()]
        );
        assert_eq!(
            sandbox
                .ids(&["search", "pool", "--machine", "laptop"])
                .len(),
            1
        );
        assert!(
            sandbox
                .run(&["search", "pool", "--json", "--machine", "desk"])
                .out
                .is_empty()
        );
    }
}

#[test]
fn machines_that_read_the_same_file_settle_on_one_name() {
    for names in [["desk", "laptop"], ["laptop", "desk"]] {
        let [first, second] = names.map(machine);
        let remote = first.path("remote");
        let chat = Chat::saved(&first, 1, "Fix the pool");
        write(&Chat::new(&second, 1).path, chat.text());
        for sandbox in [&first, &second, &first] {
            sandbox.ok(&["sync", &remote]);
        }
        assert_eq!(first.show(&chat.id)["machine"], "desk");
        assert_eq!(second.show(&chat.id)["machine"], "desk");
    }
}

#[test]
fn what_came_from_elsewhere_without_a_machine_is_given_none() {
    let release = repository().join("tests/data/releases/1");
    let ways: [&[&str]; 3] = [
        &["import", "--mine", "home"],
        &["import", "--mine", "export.jsonl"],
        &["sync", "remote"],
    ];
    for way in ways {
        let sandbox = machine("desk");
        copy_tree(&release, &sandbox.project);
        sandbox.ok(way);
        let other = Sandbox::new();
        let foreign = Chat::saved(&other, 1, "Someone else's");
        sandbox.ok(&["import", foreign.path.to_str().unwrap()]);
        let sessions = sandbox.json(&["list", "--subagents"]);
        assert!(sessions.len() > 1);
        for session in sessions {
            assert_eq!(session.get("machine"), Some(&Value::Null), "{session}");
        }
    }
}

#[test]
fn a_machine_goes_by_its_host_name_unless_it_is_given_one() {
    let sandbox = Sandbox::new();
    let host = if cfg!(windows) {
        std::env::var("COMPUTERNAME").unwrap()
    } else {
        Ran::of(std::process::Command::new("uname").arg("-n"), b"").ok()
    };
    let id = sandbox.record("notes", &["base"]);
    assert_eq!(
        sandbox.show(&id)["machine"].as_str(),
        host.trim().split('.').next()
    );
    sandbox.configure("machine = ''");
    sandbox.run(&["list"]).fails("machine must be a name");
}
