//! The archive, the wheel and the npm packages, each installed into a scratch home.

use std::path::Path;

use super::*;

#[track_caller]
fn assert_manual_is_installed(sandbox: &Sandbox) {
    let shared = |path: &str| read(&sandbox.home.join(".local/share").join(path));
    has(&shared("man/man1/sessions.1"), VERSION);
    has(&shared("man/man1/sessions-search.1"), ".SH OPTIONS");
    has(&shared("bash-completion/completions/sessions"), "complete ");
    has(&shared("zsh/site-functions/_sessions"), "#compdef sessions");
    has(
        &shared("fish/vendor_completions.d/sessions.fish"),
        "complete -c sessions",
    );
    assert!(
        !sandbox.archive().exists(),
        "a package must keep out of the folder of the user's archive"
    );
}

#[track_caller]
fn assert_licences_are_in(folder: &Path) {
    has(&read(&folder.join("LICENSE-MIT")), "MIT License");
    has(&read(&folder.join("LICENSE-APACHE")), "Apache License");
    has(&read(&folder.join("RUST-NOTICES.html")), "Standard Library");
    let notices = read(&folder.join("THIRD-PARTY-NOTICES.txt"));
    // A crate, the C library inside another, and one that was published without its licence.
    has_all(&notices, &["\nclap ", "Meta Platforms", "\ntiktoken-rs "]);
    // These serve only the tests, the compiler, or another system.
    lacks_all(&notices, &["\nproptest ", "\ncc ", "\nwindows-sys "]);
}

/// Runs the line for importing as cron would, with neither Node nor the prefix on the PATH.
#[track_caller]
fn assert_cron_imports(sandbox: &Sandbox, program: &str) {
    let crontab = run(sandbox, program, &["setup", "cron"]).ok();
    let line = crontab.lines().find(|line| line.contains(" import"));
    let command = line.unwrap().splitn(6, ' ').last().unwrap();
    let named = Path::new(command.split(' ').next().unwrap());
    assert!(named.starts_with(sandbox.path(".local")), "{command}");
    assert!(named.is_file(), "{command}");
    // It would be gone after an upgrade.
    lacks(command, VERSION);

    Chat::saved(sandbox, 2, "The narwhal came by cron");
    let mut cron = sandbox.program("/bin/sh");
    cron.env("PATH", "/nowhere").args(["-c", command]);
    Ran::of(&mut cron, b"").ok();
    let found = run(sandbox, program, &["search", "narwhal", "--no-import"]);
    has(&found.ok(), "The narwhal came by cron");
}

#[test]
#[ignore = "needs the packages"]
fn the_archive_unpacks_into_a_prefix() {
    let sandbox = Sandbox::new();
    let program = install_archive(&sandbox);
    assert_manual_is_installed(&sandbox);
    assert_licences_are_in(&sandbox.home.join(".local/share/doc/sessiondb"));
    let version = run(&sandbox, &program, &["--version"]).ok();
    assert_eq!(version, format!("sessions {VERSION}\n"));
    assert_it_searches(&sandbox, &program);
    assert_cron_imports(&sandbox, &program);
}

#[test]
#[ignore = "needs the packages and pip"]
fn the_wheel_installs() {
    let sandbox = Sandbox::new();
    let program = install_wheel(&sandbox);
    assert_manual_is_installed(&sandbox);
    let libraries = files_under(&sandbox.home.join(".local/lib"));
    let licence = libraries.iter().find(|path| path.ends_with("LICENSE-MIT"));
    assert_licences_are_in(licence.unwrap().parent().unwrap());
    assert_it_searches(&sandbox, &program);
    assert_cron_imports(&sandbox, &program);
}

#[test]
#[ignore = "needs the packages and npm"]
fn the_npm_packages_install_without_a_script() {
    let sandbox = Sandbox::new();
    let program = install_from_npm(&sandbox);
    let modules = sandbox.home.join(".local/lib/node_modules");
    assert_licences_are_in(&modules.join(NPM_PLATFORM_PACKAGE));
    let launcher = read_json(&modules.join("sessiondb/package.json"));
    let platform = read_json(&modules.join(NPM_PLATFORM_PACKAGE).join("package.json"));
    assert_eq!(
        launcher["optionalDependencies"][NPM_PLATFORM_PACKAGE],
        platform["version"]
    );
    assert!(launcher["scripts"].is_null() && platform["scripts"].is_null());
    assert_it_searches(&sandbox, &program);
    assert_cron_imports(&sandbox, &program);
}

#[test]
#[ignore = "needs the packages and readelf"]
fn the_binary_asks_for_nothing_beyond_glibc_2_28() {
    let sandbox = Sandbox::new();
    let program = install_archive(&sandbox);
    let needs = sandbox.shell(&format!("readelf --version-info '{program}'"));
    let needs = needs.ok();
    let mut newest = Vec::new();
    for rest in needs.split("Name: ").skip(1) {
        let name = rest.split_whitespace().next().unwrap();
        let version = name.strip_prefix("GLIBC_").expect(name);
        let numbers = version.split('.').map(|part| part.parse().expect(name));
        newest = newest.max(numbers.collect::<Vec<u32>>());
    }
    assert!(!newest.is_empty(), "{needs}");
    assert!(newest <= vec![2, 28], "it needs glibc {newest:?}");
}

#[test]
#[ignore = "needs the packages and glibc 2.28"]
fn the_binary_runs_on_glibc_2_28() {
    let sandbox = Sandbox::new();
    let program = install_archive(&sandbox);
    let glibc = tool(&format!("packaging/{CPU}-conda-linux-gnu/sysroot/lib64"));
    let glibc = glibc.to_str().unwrap();
    let loader = format!("'{glibc}/ld-2.28.so' --inhibit-cache --library-path '{glibc}'");

    let libraries = sandbox.shell(&format!("{loader} --list '{program}'")).ok();
    has(&libraries, &format!("libc.so.6 => {glibc}/"));
    for library in libraries.lines().filter(|line| line.contains("=>")) {
        has(library, &format!("=> {glibc}/"));
    }
    let on_old_glibc = sandbox.install("old", &format!(r#"exec {loader} '{program}' "$@""#));
    assert_it_searches(&sandbox, &on_old_glibc);
}

#[test]
#[ignore = "needs the packages, Python and npm"]
fn the_workflows_smoke_test_passes() {
    assert_offline();
    let sandbox = Sandbox::new();
    // It asks rustc which system this is. Rustup's stand-in for that would need the real HOME.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let path = [toolchain, &tool("conda/bin"), Path::new("/usr/bin")];
    let mut script = sandbox.program(repository().join("packaging/smoke-test"));
    script.env("PATH", std::env::join_paths(path).unwrap());
    let report = Ran::of(script.arg(provided("SESSIONS_PACKAGES")), b"").ok();
    assert_eq!(report, "archive: ok\nwheel: ok\nnpm: ok\n");
}
