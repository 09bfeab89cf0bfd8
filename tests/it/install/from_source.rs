//! The ways to get the product without a checkout. Each builds all of it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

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
    arguments.extend(source);
    cargo(&sandbox.project, &arguments);
    Chat::saved(sandbox, 1, "walrus");
    let mut installed = sandbox.program(sandbox.path("bin/sessions"));
    installed.args(["search", "walrus"]);
    has(&Ran::of(&mut installed, b"").ok(), "walrus");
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

#[test]
#[ignore = "builds the library afresh"]
fn the_library_builds_without_the_front_ends() {
    let _lock = lock_build_folder();
    cargo(
        repository(),
        &["build", "--locked", "--no-default-features"],
    );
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
    for name in ["clap", "ratatui", "rmcp", "tokio", "syntect", "ureq"] {
        lacks(&tree, &format!("\n{name} "));
    }
}
