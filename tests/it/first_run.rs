//! What a newcomer is told.

use crate::support::*;

#[test]
fn the_first_run_says_what_it_found_and_when_the_agent_would_have_deleted_it() {
    for command in ["list", "import"] {
        let sandbox = Sandbox::new();
        // A run that finds nothing does not use up the welcome.
        lacks(&sandbox.run(&[command]).err, "Archived");
        Chat::new(&sandbox, 1)
            .days_ago(26)
            .turn("Old", "Yes")
            .save();
        Chat::new(&sandbox, 2).days_ago(1).turn("New", "Yes").save();
        let first = sandbox.run(&[command]);
        has_all(
            &first.err,
            &[
                "Archived 2 sessions in ~/.local/share/sessions/sessions.db",
                "Claude Code  2  deletes them after 30 days; the oldest had 4 days left",
                "`sessions setup`",
            ],
        );
        lacks(&first.ok(), "Archived");
        Chat::saved(&sandbox, 3, "Later");
        lacks(&sandbox.run(&[command]).err, "Archived");
    }
}

#[test]
fn the_first_run_goes_by_each_agents_own_setting() {
    let sandbox = Sandbox::with_samples();
    write(
        &sandbox.home.join(".claude/settings.json"),
        r#"{"cleanupPeriodDays": 7}"#,
    );
    write(
        &sandbox.home.join(".gemini/settings.json"),
        r#"{"general": {"sessionRetention": {"enabled": true, "maxAge": "2m"}}}"#,
    );
    Chat::new(&sandbox, 1).days_ago(8).turn("Old", "Yes").save();
    has_all(
        &sandbox.run(&["list"]).err,
        &[
            "Claude Code  11  deletes them after 7 days; the oldest is overdue",
            "Gemini CLI    4  deletes them after 60 days",
            "Codex         8  keeps them",
            "EdgeCrab      5  destroys older messages",
        ],
    );
}

#[test]
fn a_script_that_asks_for_json_or_silence_gets_no_welcome() {
    for arguments in [
        ["list", "--json"],
        ["import", "--json"],
        ["import", "--quiet"],
    ] {
        assert_eq!(Sandbox::with_samples().run(&arguments).err, "");
    }
}

#[test]
fn the_help_describes_six_commands_and_names_the_rest() {
    let sandbox = Sandbox::new();
    let described = |help: &str| -> Vec<String> {
        let commands = help.split("Options:").next().unwrap();
        let lines = commands.lines().filter_map(|line| line.strip_prefix("  "));
        let lines = lines.filter(|line| line.starts_with(char::is_lowercase));
        lines
            .map(|line| line.split(' ').next().unwrap().into())
            .collect()
    };
    let short = sandbox.ok(&["--help"]);
    assert_eq!(
        described(&short),
        ["search", "list", "load", "export", "prune", "backup"]
    );
    let all = described(&sandbox.ok(&["help"]));
    assert!(all.len() > 40);
    for name in all {
        assert!(short.split_whitespace().any(|word| word == name), "{name}");
    }
}

#[test]
fn an_export_that_is_named_as_the_database_is_not_repaired() {
    let sandbox = Sandbox::new();
    let export = read(&repository().join("tests/data/releases/1/export.jsonl"));
    write(&sandbox.project.join("last.jsonl"), &export);
    for command in [&["list"][..], &["check", "--repair"]] {
        sandbox
            .run(&[command, &["--db", "last.jsonl"]].concat())
            .fails("--from");
    }
    assert_eq!(read(&sandbox.project.join("last.jsonl")), export);
}

#[test]
fn a_flag_that_became_part_of_a_query_is_pointed_out() {
    let ran = Sandbox::with_samples().run(&["search", "-F", "--", "--no-verify", "--here"]);
    has(&ran.err, "--here was taken as a word");
}
