//! The Homebrew formula, read by Ruby with a stand-in for Homebrew.

use super::*;

const URL: &str = "https://example.com/owner/sessions";

fn write_formula(sandbox: &Sandbox) -> Ran {
    let mut script = sandbox.program(tool("python/bin/python"));
    script.arg(repository().join("packaging/formula"));
    Ran::of(script.args([".", "--repository", URL]), b"")
}

#[test]
#[ignore = "needs the packages and Ruby"]
fn each_system_gets_its_own_archive_and_the_files_are_where_it_looks() {
    let sandbox = Sandbox::new();
    let mut downloads = json!({});
    for (system, target) in [
        ("macos intel", "x86_64-apple-darwin"),
        ("macos arm", "aarch64-apple-darwin"),
        ("linux intel", "x86_64-unknown-linux-gnu"),
        ("linux arm", "aarch64-unknown-linux-gnu"),
    ] {
        let name = format!("sessiondb-{VERSION}-{target}.tar.gz");
        let refusal = write_formula(&sandbox).err;
        has(&refusal, &format!("{name} is missing"));
        write(&sandbox.project.join(&name), target);
        let checksum = sandbox.shell(&format!("sha256sum {name}")).ok();
        downloads[system] = json!({
            "url": format!("{URL}/releases/download/v{VERSION}/{name}"),
            "sha256": checksum.split(' ').next(),
        });
    }
    let formula = sandbox.home.join("sessiondb.rb");
    write(&formula, write_formula(&sandbox).ok());

    install_archive(&sandbox);
    let mut ruby = sandbox.program(tool("packaging/bin/ruby"));
    ruby.arg(repository().join("tests/it/install/homebrew.rb"));
    ruby.arg(formula).current_dir(sandbox.path(".local"));
    let seen: Value = serde_json::from_str(&Ran::of(&mut ruby, b"").ok()).unwrap();
    assert_eq!(seen["downloads"], downloads);
    assert_eq!(seen["homepage"], URL);
    assert_eq!(seen["license"], json!({ "any_of": ["MIT", "Apache-2.0"] }));
    let installed = &seen["installed"];
    assert_eq!(installed["bin"], json!(["sessions"]));
    assert_eq!(installed["zsh_completion"], json!(["_sessions"]));
    assert!(items(&installed["man1"]).contains(&json!("sessions-search.1")));
    assert!(items(&installed["doc"]).contains(&json!("THIRD-PARTY-NOTICES.txt")));
    assert_eq!(seen["tested"], format!("sessions {VERSION}\n"));
}
