//! Unix's pipes and devices, where a file is expected.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::support::*;

/// Fails where the command would wait for ever. What it prints on stdout is dropped.
fn run_without_hanging(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    let log = PathBuf::from(sandbox.path("stderr"));
    let mut command = sandbox.command(arguments);
    command.stdin(Stdio::null()).stdout(Stdio::null());
    command.stderr(std::fs::File::create(&log).unwrap());
    let mut running = Running(command.spawn().unwrap());
    let status = running.0.wait_timeout(Duration::from_secs(90)).unwrap();
    Ran {
        code: status.expect("it hangs").code().unwrap(),
        out: String::new(),
        err: read(&log),
    }
}

fn replace_with_pipe(path: &Path) {
    write(path, "");
    std::fs::remove_file(path).unwrap();
    Ran::of(Command::new("mkfifo").arg(path), b"").ok();
}

/// The samples' files, those beside their databases, and those that an agent may have besides.
fn agents_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut paths = files_under(&sandbox.home);
    let optional = [
        ".codex/session_index.jsonl",
        ".codex/state_5.sqlite",
        ".gemini/projects.json",
    ];
    paths.extend(optional.map(|name| sandbox.home.join(name)));
    for database in paths.clone() {
        if has_extension(&database, "db") {
            for suffix in ["-wal", "-shm", "-journal"] {
                paths.push(format!("{}{suffix}", database.display()).into());
            }
        }
    }
    paths
}

#[test]
fn no_import_waits_on_a_pipe_in_place_of_an_agents_file() {
    let samples = Sandbox::with_samples();
    for path in agents_files(&samples) {
        let name = path.strip_prefix(&samples.home).unwrap();
        let sandbox = Sandbox::with_samples();
        let path = sandbox.home.join(name);
        if let Some(database) = path.to_str().unwrap().strip_suffix("-journal") {
            // With a WAL beside it, SQLite looks for a journal.
            write(format!("{database}-wal").as_ref(), [0; 64]);
        }
        replace_with_pipe(&path);
        let ran = run_without_hanging(&sandbox, &["import"]);
        assert!(matches!(ran.code, 0 | 3), "{name:?}: {ran:?}");
    }
}

#[test]
fn a_pipe_or_a_device_in_place_of_settings_is_refused() {
    let sandbox = Sandbox::new();
    replace_with_pipe(&sandbox.home.join(".codex/config.toml"));
    std::os::unix::fs::symlink("/dev/null", sandbox.home.join(".claude.json")).unwrap();
    for agent in ["codex", "claude"] {
        let ran = run_without_hanging(&sandbox, &["setup", agent, "--dry-run"]);
        ran.fails("not a regular file");
    }
}

#[test]
fn our_own_config_may_be_a_link_to_the_null_device() {
    let sandbox = Sandbox::with_samples();
    let expected = sandbox.ok(&["list"]);
    std::os::unix::fs::symlink("/dev/null", sandbox.archive().join("config.toml")).unwrap();
    assert_eq!(sandbox.ok(&["list"]), expected);
}
