//! Starting the program through npm's launcher must be like starting it directly.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use super::*;

/// Has Node run this before the launcher.
fn preload(sandbox: &mut Sandbox, script: &str) {
    let path = sandbox.path("preload.cjs");
    write(path.as_ref(), script);
    sandbox.set("NODE_OPTIONS", format!("--require {path}"));
}

/// Once where the binary takes Node's place, and once where it is a child, as before Node 22.15.
fn with_each_node(test: impl Fn(&Sandbox, &str)) {
    for script in [
        "require('node:assert').ok(process.execve)",
        "delete process.execve",
    ] {
        println!("with: {script}");
        let mut sandbox = Sandbox::new();
        let launcher = install_from_npm(&sandbox);
        preload(&mut sandbox, script);
        test(&sandbox, &launcher);
    }
}

#[test]
#[ignore = "needs the packages and npm"]
fn arguments_input_and_exit_codes_pass_through() {
    with_each_node(|sandbox, launcher| {
        let name = r#"it's "two" $HOME * 数据库"#;
        let id = run(sandbox, launcher, &["new", name]).ok();
        let message = json!({ "role": "user", "content": "walrus ".repeat(50_000) });
        let mut append = sandbox.program(launcher);
        append.args(["append", id.trim()]);
        Ran::of(&mut append, format!("{message}\n").as_bytes()).ok();

        assert_eq!(sandbox.show(id.trim())["title"], name);
        let loaded = run(sandbox, launcher, &["--json", "load", "--full", id.trim()]);
        assert_eq!(loaded.err, "");
        let loaded: Value = serde_json::from_str(&loaded.ok()).unwrap();
        assert!(loaded["text"] == message["content"], "the text was changed");

        assert_eq!(run(sandbox, launcher, &["search", "narwhal"]).code, 1);
        run(sandbox, launcher, &["show", "narwhal"]).fails("no session matches");
    });
}

#[test]
#[ignore = "needs the packages and npm"]
fn a_signal_to_the_launcher_ends_the_server() {
    with_each_node(|sandbox, launcher| {
        for (name, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
            let mut command = sandbox.program(launcher);
            command.args(["serve", "--port", "0", "--no-open"]);
            command.stdin(Stdio::null()).stderr(Stdio::null());
            let mut server = Running(command.stdout(Stdio::piped()).spawn().unwrap());
            let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
            let address = lines.next().unwrap().unwrap();
            let host = address.split('/').nth(2).unwrap();
            TcpStream::connect(host).unwrap();

            let kill = format!("kill -{name} {}", server.0.id());
            sandbox.shell(&kill).ok();
            let status = eventually(|| server.0.try_wait().unwrap().ok_or(kill.clone()));
            assert_eq!(status.signal(), Some(number));
            assert!(TcpStream::connect(host).is_err(), "it outlived {name}");
        }
    });
}

#[test]
#[ignore = "needs the packages, npm and tmux"]
fn ctrl_c_ends_the_picker_and_the_server() {
    with_each_node(|sandbox, launcher| {
        Chat::saved(sandbox, 1, "walrus");
        let terminal = Terminal::running(sandbox, &format!("{launcher}; echo back$?"));
        terminal.shows(&["walrus", "Esc quit"], &[]);
        terminal.press(&["C-c"]);
        terminal.shows(&["back0"], &["Esc quit"]);

        terminal.enter(&format!("{launcher} serve --port 0 --no-open"));
        terminal.shows(&["#token="], &[]);
        terminal.press(&["C-c"]);
        terminal.enter("echo status$?");
        terminal.shows(&["status130"], &[]);
    });
}

#[test]
#[ignore = "needs the packages, npm and tmux"]
fn a_resumed_agent_gets_one_ctrl_c_once() {
    with_each_node(|sandbox, launcher| {
        Chat::saved(sandbox, 1, "walrus");
        let agent = r#"
            trap 'count=$((count + 1)); echo interrupted' INT
            trap 'echo "ended after $count"; exit 7' TERM
            echo waiting
            while :; do sleep 0.05; done"#;
        sandbox.install("claude", agent);
        let line = format!("/bin/sh -c 'echo $$ > pid; exec {launcher} resume last'");
        let terminal = Terminal::running(sandbox, &line);
        terminal.shows(&["waiting"], &[]);
        terminal.press(&["C-c"]);
        terminal.shows(&["interrupted"], &[]);
        // This goes through the launcher, so it comes after any Ctrl-C that was passed on.
        sandbox.shell("kill $(cat pid)").ok();
        terminal.enter("echo status$?");
        terminal.shows(&["ended after 1", "status7"], &[]);
    });
}

#[test]
#[ignore = "needs the packages and npm"]
fn it_says_why_there_is_no_binary() {
    let mut sandbox = Sandbox::new();
    let launcher = install_npm_packages(&sandbox, &["sessiondb"]);
    run(&sandbox, &launcher, &["list"]).fails(&format!("{NPM_PLATFORM_PACKAGE} is not installed"));

    preload(
        &mut sandbox,
        "Object.defineProperty(process, 'arch', { value: 'riscv64' })",
    );
    let refusal = run(&sandbox, &launcher, &["list"]).fails("no binary for linux-riscv64");
    has_all(&refusal.err, &["darwin-arm64", "cargo install"]);

    // As on Alpine, whose Node reports no glibc.
    preload(
        &mut sandbox,
        "process.report.getReport = () => ({ header: {} })",
    );
    run(&sandbox, &launcher, &["list"]).fails("a Linux without glibc");
}
