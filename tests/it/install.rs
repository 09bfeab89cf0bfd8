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
    Ran::of(
        cargo
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", build_folder())
            .args(arguments),
        b"",
    )
    .ok()
}

/// Held while a test uses [`build_folder`].
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn install_and_search(sandbox: &Sandbox, source: &[&str]) {
    let _turn = turn();
    // Cargo would take an earlier build of ours for this source's, and install that.
    cargo(repository(), &["clean", "--package", "sessiondb"]);
    cargo(
        &sandbox.project,
        &[
            &[
                "install",
                "--locked",
                "--debug",
                "--root",
                &sandbox.path(""),
            ],
            source,
        ]
        .concat(),
    );
    Chat::saved(sandbox, 1, "walrus");
    has(
        &Ran::of(
            sandbox
                .program(sandbox.path("bin/sessions"))
                .args(["search", "walrus"]),
            b"",
        )
        .ok(),
        "walrus",
    );
}

#[test]
#[ignore = "builds the last commit afresh"]
fn it_installs_from_a_git_url() {
    install_and_search(
        &Sandbox::new(),
        &[
            "--git",
            &format!("file://{}", repository().display()),
            "sessiondb",
        ],
    );
}

#[test]
#[ignore = "builds the package afresh"]
fn it_installs_from_the_package() {
    let (sandbox, name) = (
        Sandbox::new(),
        concat!("sessiondb-", env!("CARGO_PKG_VERSION")),
    );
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
    let _turn = turn();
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
    ["clap", "ratatui", "rmcp", "tokio", "syntect", "ureq"]
        .iter()
        .for_each(|name| lacks(&tree, &format!("\n{name} ")));
}
