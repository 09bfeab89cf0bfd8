//! `cargo install`, from a git URL and from the crate's package.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::assert_it_searches;
use crate::support::*;

/// Shared by these tests, so that the dependencies are built once.
fn build_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("install")
}

fn cargo(folder: &Path, arguments: &[&str]) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", build_folder());
    Ran::of(cargo.args(arguments), b"").ok()
}

/// Held while a test uses [`build_folder`].
fn lock_build_folder() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

fn install_and_search(sandbox: &Sandbox, source: &[&str]) {
    let _lock = lock_build_folder();
    // Cargo would take an earlier build of ours for this source's, and install that.
    cargo(repository(), &["clean", "--package", "sessiondb"]);
    let root = sandbox.path("");
    let mut arguments = vec!["install", "--locked", "--debug", "--root", &root];
    // One small search is all that runs, and optimising the dependencies would take minutes.
    arguments.extend(["--config", r#"profile.dev.package."*".opt-level=0"#]);
    arguments.extend(source);
    cargo(&sandbox.project, &arguments);
    assert_it_searches(sandbox, &sandbox.path("bin/sessions"));
}

#[test]
#[ignore = "builds the last commit afresh"]
fn it_installs_from_a_git_url() {
    let url = format!("file://{}", repository().display());
    install_and_search(&Sandbox::new(), &["--git", &url, "sessiondb"]);
}

#[test]
#[ignore = "builds the package afresh"]
fn it_installs_from_the_package() {
    let sandbox = Sandbox::new();
    let name = concat!("sessiondb-", env!("CARGO_PKG_VERSION"));
    cargo(
        repository(),
        &["package", "--locked", "--no-verify", "--allow-dirty"],
    );
    sandbox
        .shell(&format!(
            "tar xf '{}/package/{name}.crate'",
            build_folder().display()
        ))
        .ok();
    install_and_search(&sandbox, &["--path", name]);
}

/// That it compiles so is for clippy to show, in `.ci/run`.
#[test]
#[ignore = "may fetch crates"]
fn the_library_needs_none_of_the_front_ends_crates() {
    let tree = cargo(
        repository(),
        &[
            "tree",
            "--locked",
            "--no-default-features",
            "--edges",
            "normal",
            "--prefix",
            "none",
        ],
    );
    has(&tree, "\nrusqlite ");
    for name in ["clap", "ratatui", "rmcp", "tokio", "syntect", "ureq"] {
        lacks(&tree, &format!("\n{name} "));
    }
}
