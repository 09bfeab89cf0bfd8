//! The ways to get the product without a checkout.
//!
//! All but `from_source` take their files from one run of `packaging/build`, whose folder is in
//! SESSIONS_PACKAGES.

mod formula;
mod from_source;
mod guide;
mod launcher;
mod packages;

use std::path::PathBuf;

use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CPU: &str = std::env::consts::ARCH;
const NPM_PLATFORM_PACKAGE: &str = if cfg!(target_arch = "aarch64") {
    "sessiondb-linux-arm64"
} else {
    "sessiondb-linux-x64"
};

fn built(name: &str) -> PathBuf {
    let path = provided("SESSIONS_PACKAGES").join(name);
    assert!(path.is_file(), "packaging/build has not made {name}");
    path
}

fn built_archive() -> PathBuf {
    built(&format!(
        "sessiondb-{VERSION}-{CPU}-unknown-linux-gnu.tar.gz"
    ))
}

fn tool(path: &str) -> PathBuf {
    provided("SESSIONS_TOOLS").join(path)
}

/// Each of these installs below `.local` in the sandbox's home, and returns the program.
fn install_archive(sandbox: &Sandbox) -> String {
    let unpack = format!(
        "mkdir -p ~/.local && tar xf '{}' -C ~/.local --strip-components 1",
        built_archive().display()
    );
    sandbox.shell(&unpack).ok();
    sandbox.path(".local/bin/sessions")
}

fn install_wheel(sandbox: &Sandbox) -> String {
    assert_offline();
    let wheel = built(&format!(
        "sessiondb-{VERSION}-py3-none-manylinux_2_28_{CPU}.whl"
    ));
    let mut pip = sandbox.program(tool("python/bin/pip"));
    pip.args(["install", "--no-index", "--prefix", &sandbox.path(".local")]);
    Ran::of(pip.arg(wheel), b"").ok();
    sandbox.path(".local/bin/sessions")
}

fn install_from_npm(sandbox: &Sandbox) -> String {
    install_npm_packages(sandbox, &["sessiondb", NPM_PLATFORM_PACKAGE])
}

fn install_npm_packages(sandbox: &Sandbox, packages: &[&str]) -> String {
    assert_offline();
    std::fs::create_dir_all(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(tool("conda/bin/node"), sandbox.path("bin/node")).unwrap();
    let mut npm = sandbox.program(tool("conda/bin/npm"));
    npm.args(["install", "--global", "--offline", "--ignore-scripts"]);
    npm.args(["--prefix", &sandbox.path(".local")]);
    for package in packages {
        npm.arg(built(&format!("{package}-{VERSION}.tgz")));
    }
    Ran::of(&mut npm, b"").ok();
    sandbox.path(".local/bin/sessions")
}

fn run(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> Ran {
    Ran::of(sandbox.program(program).args(arguments), b"")
}

#[track_caller]
fn assert_it_searches(sandbox: &Sandbox, program: &str) {
    Chat::saved(sandbox, 1, "The walrus holds the lock");
    let found = run(sandbox, program, &["search", "walrus"]).ok();
    has(&found, "The walrus holds the lock");
}
