//! The lines that the guide gives for installing, run as a user would type them.

use super::*;

/// The first command in each row of the guide's table.
fn install_lines() -> Vec<String> {
    let guide = read(&repository().join("docs/guide/start.md"));
    let table = guide
        .lines()
        .skip_while(|line| *line != "| With | Run in OUT |")
        .take_while(|line| line.starts_with('|'));
    let commands = table.filter_map(|row| row.split('`').nth(1));
    commands.map(String::from).collect()
}

#[test]
#[ignore = "needs the packages, pip and npm"]
fn each_line_of_the_guide_installs_the_program() {
    assert_offline();
    let lines = install_lines();
    assert_eq!(lines.len(), 3, "{lines:?}");
    let folders = [
        tool("python/bin"),
        tool("conda/bin"),
        "/usr/bin".into(),
        "/bin".into(),
    ];
    let path = std::env::join_paths(folders).unwrap();
    for line in lines {
        let sandbox = Sandbox::new();
        let prefix = sandbox.path(".local");
        let mut shell = sandbox.program("/bin/sh");
        shell
            .args(["-c", &line])
            .current_dir(provided("SESSIONS_PACKAGES"))
            .env("PATH", &path)
            .env("PIP_PREFIX", &prefix)
            .env("npm_config_prefix", &prefix);
        Ran::of(&mut shell, b"").ok();

        let mut version = sandbox.program(sandbox.path(".local/bin/sessions"));
        let version = Ran::of(version.env("PATH", &path).arg("--version"), b"").ok();
        assert_eq!(version, format!("sessions {VERSION}\n"), "{line}");
    }
}
