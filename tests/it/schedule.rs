//! `setup` alone, the schedulers, and the path by which they start the program.

use std::path::{Path, PathBuf};

use crate::support::*;

const OWN_JOBS: &str = "MAILTO=\"\"\n# it's mine\n5 4 * * * /usr/bin/report import --quiet\n";

/// Stands in for cron's program, with the crontab in `~/crontab`.
fn install_cron(sandbox: &Sandbox) {
    let script = r#"case $1 in
        -l) cat ~/crontab 2>/dev/null || { echo "no crontab for dev" >&2; exit 1; } ;;
        -) cat > ~/crontab ;;
    esac"#;
    sandbox.install("crontab", script);
}

fn crontab(sandbox: &Sandbox) -> String {
    read(&sandbox.home.join("crontab"))
}

/// A copy of the program. A child makes it, as in [`Sandbox::install`].
fn copy_to(sandbox: &Sandbox, path: &str) -> String {
    let line = format!("mkdir -p \"$(dirname ~/{path})\" && cp \"$S\" ~/{path}");
    sandbox.shell(&line).ok();
    sandbox.path(path)
}

fn run(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> Ran {
    Ran::of(sandbox.program(program).args(arguments), b"")
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the scheduler here is not cron")]
fn setup_alone_shows_its_plan_then_wires_what_is_installed_and_takes_it_out_again() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "hello");
    sandbox.install("codex", "");
    install_cron(&sandbox);
    write(&sandbox.home.join("crontab"), OWN_JOBS);
    let before = contents(&sandbox.home);

    let plan = sandbox.ok(&["setup", "--dry-run"]);
    has_all(
        &plan,
        &[
            "~/.claude/settings.json",
            "~/.codex/config.toml",
            "add     17 * * * * ",
        ],
    );
    lacks_all(&plan, &["Gemini", "MAILTO"]);
    sandbox.run(&["setup"]).fails("--yes");
    assert!(contents(&sandbox.home) == before);

    has(&sandbox.run(&["setup", "--yes"]).err, "Archived 1 session");
    let scheduled = OWN_JOBS.to_owned() + &sandbox.ok(&["setup", "cron"]);
    assert_eq!(crontab(&sandbox), scheduled);
    let again = sandbox.ok(&["setup"]);
    assert_eq!(again.matches("already set up").count(), 2);
    assert_eq!(again.matches("stays ").count(), 2);

    sandbox.ok(&["setup", "--remove", "--yes"]);
    std::fs::remove_dir_all(sandbox.archive()).unwrap();
    assert!(contents(&sandbox.home) == before);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the scheduler here is not cron")]
fn the_users_own_jobs_keep_their_times_and_arguments_and_get_this_program() {
    let sandbox = Sandbox::new();
    install_cron(&sandbox);
    let jobs = |program: &str| {
        format!(
            "@daily nice {program} backup /mnt/b --keep 30\n\
             */5 * * * * {program} import --quiet >/dev/null 2>&1\n"
        )
    };
    let older = copy_to(&sandbox, "older/sessions");
    write(&sandbox.home.join("crontab"), jobs(&older));
    sandbox.ok(&["setup", "--yes"]);
    assert_eq!(crontab(&sandbox), jobs(env!("CARGO_BIN_EXE_sessions")));
    assert_eq!(
        sandbox
            .ok(&["setup", "--remove", "--yes"])
            .matches("stays ")
            .count(),
        2
    );
    assert_eq!(crontab(&sandbox), jobs(env!("CARGO_BIN_EXE_sessions")));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the scheduler here is not cron")]
fn jobs_for_other_archives_and_other_sources_are_not_ours() {
    let sandbox = Sandbox::new();
    install_cron(&sandbox);
    let above = "1 * * * * SESSIONS_HOME=/other /x/sessions import --quiet\n\
        2 * * * * /x/sessions import /mnt/laptop\n\
        3 * * * * /x/sessions backup /b --db /other/sessions.db\n";
    let below = "SESSIONS_HOME = \"/third\"\n4 * * * * /x/sessions import --quiet\n";
    write(&sandbox.home.join("crontab"), format!("{above}{below}"));
    sandbox.ok(&["setup", "--yes"]);
    let ours = sandbox.ok(&["setup", "cron"]);
    assert_eq!(crontab(&sandbox), format!("{above}{ours}{below}"));
    sandbox.ok(&["setup", "--remove", "--yes"]);
    assert_eq!(crontab(&sandbox), format!("{above}{below}"));
}

#[test]
fn a_plan_does_not_migrate_an_older_archive() {
    let sandbox = Sandbox::new();
    copy_tree(
        &repository().join("tests/data/releases/1/home"),
        &sandbox.archive(),
    );
    sandbox.ok(&["setup", "--dry-run"]);
    sandbox.ok(&["setup", "cron"]);
    assert_eq!(query::<u64>(&sandbox.database(), "PRAGMA user_version"), 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the scheduler here is not cron")]
fn what_cannot_be_read_is_left_alone_and_the_rest_is_set_up() {
    let sandbox = Sandbox::new();
    write(&sandbox.home.join(".claude/settings.json"), "{ broken");
    sandbox.install("codex", "");
    let locked = r#"[ $1 = - ] && touch ~/written; echo "permission denied" >&2; exit 1"#;
    sandbox.install("crontab", locked);
    let ran = sandbox.run(&["setup", "--yes"]).fails("2 steps failed");
    has_all(&ran.err, &["settings.json", "permission denied"]);
    assert!(sandbox.home.join(".codex/config.toml").exists());
    assert!(!sandbox.home.join("written").exists());
}

#[test]
fn settings_name_the_link_that_survives_an_upgrade() {
    let sandbox = Sandbox::new();
    let versioned = format!("Cellar/{}/sessions", env!("CARGO_PKG_VERSION"));
    let file = copy_to(&sandbox, &versioned);
    has(
        &run(&sandbox, &file, &["setup", "cron"]).err,
        "again after an upgrade",
    );
    // One link is only called, and the other is only on the PATH.
    for (folder, started) in [("opt", sandbox.path("opt/sessions")), ("bin", file.clone())] {
        sandbox
            .shell(&format!("mkdir ~/{folder}; ln -s {file} ~/{folder}"))
            .ok();
        let ran = run(
            &sandbox,
            &started,
            &["setup", "cron", "--scheduler", "cron"],
        );
        lacks(&ran.err, "warning");
        has(
            &ran.ok(),
            &format!("* {}/sessions import", sandbox.path(folder)),
        );
    }
}

#[test]
fn a_program_in_a_cache_sets_nothing_up_but_takes_things_out() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["setup", "claude"]);
    let before = contents(&sandbox.home.join(".claude"));
    let cached = copy_to(&sandbox, ".npm/_npx/5e1f/bin/sessions");
    for target in ["claude", "cron", "--yes"] {
        let ran = run(&sandbox, &cached, &["setup", target]).fails("may be cleared");
        assert_eq!(ran.out, "");
    }
    assert!(contents(&sandbox.home.join(".claude")) == before);
    run(&sandbox, &cached, &["setup", "claude", "--remove"]).ok();
    assert!(!sandbox.home.join(".claude/settings.json").exists());
}

/// Runs the script for a scheduler, whose own program only notes how it was called.
fn run_script(sandbox: &Sandbox, scheduler: &str, flags: &[&str]) {
    let arguments = [&["setup", "cron", "--scheduler", scheduler], flags].concat();
    let stand_ins = r#"launchctl() { echo "$@" >> ~/calls; }; systemctl() { launchctl "$@"; }"#;
    sandbox
        .shell(&format!("{stand_ins}\n{}", sandbox.ok(&arguments)))
        .assert_silent();
}

fn file_named(folder: &Path, task: &str, extension: &str) -> PathBuf {
    let mut files = entries(folder).into_iter();
    let names_task = |path: &Path| path.file_name().unwrap().to_str().unwrap().contains(task);
    files
        .find(|path| names_task(path) && has_extension(path, extension))
        .unwrap()
}

fn with_awkward_home() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("SESSIONS_HOME", "/R&D/<it's> \"100%\" $HOME");
    sandbox
}

#[test]
fn the_script_for_launchd_writes_its_jobs_and_removes_them() {
    let sandbox = with_awkward_home();
    run_script(&sandbox, "launchd", &["--backups", "/b&b"]);
    let folder = sandbox.home.join("Library/LaunchAgents");
    has_all(
        &read(&file_named(&folder, "backup", "plist")),
        &[
            "<string>backup</string><string>/b&amp;b</string>",
            "<key>Weekday</key><integer>1</integer>",
            "<string>/R&amp;D/&lt;it's&gt; &quot;100%&quot; $HOME</string>",
        ],
    );
    assert_eq!(
        read(&sandbox.home.join("calls"))
            .matches("bootstrap gui/")
            .count(),
        2
    );
    run_script(&sandbox, "launchd", &["--remove"]);
    assert!(entries(&folder).is_empty());
}

#[test]
fn the_script_for_systemd_writes_its_timers_and_removes_them() {
    let mut sandbox = with_awkward_home();
    run_script(&sandbox, "systemd", &[]);
    let folder = sandbox.home.join(".config/systemd/user");
    has_all(
        &read(&file_named(&folder, "import", "service")),
        &[
            r#"="SESSIONS_HOME=/R&D/<it's> \"100%%\" $HOME""#,
            r#"sessions" "import" "--quiet""#,
        ],
    );
    has(
        &read(&file_named(&folder, "backup", "timer")),
        "OnCalendar=Mon 12:43",
    );
    has(
        &read(&sandbox.home.join("calls")),
        "enable --now sessions-import-",
    );

    // The usual archive's timers stand beside these, and outlast them.
    let own_home = sandbox.variables.pop().unwrap();
    run_script(&sandbox, "systemd", &[]);
    sandbox.variables.push(own_home);
    run_script(&sandbox, "systemd", &["--remove"]);
    assert_eq!(entries(&folder).len(), 4);
    assert!(folder.join("sessions-import.timer").exists());
}

#[test]
fn a_scheduled_task_quotes_a_path_for_both_of_its_shells() {
    let sandbox = Sandbox::new();
    let script = sandbox.ok(&[
        "setup",
        "cron",
        "--scheduler",
        "windows",
        "--backups",
        "/it's $x",
    ]);
    assert_eq!(script.matches("Register-ScheduledTask").count(), 2);
    has(
        &script,
        r#" ''backup'' ''/it''''s $x'' ''--keep'' ''8'' ''--quiet''"')"#,
    );
}

#[test]
fn a_line_break_in_a_path_never_reaches_a_scheduler() {
    let arguments = ["setup", "cron", "--backups", "/b\n* * * * * reboot"];
    assert_eq!(Sandbox::new().run(&arguments).fails("line break").out, "");
}
