//! What stays behind of a shared conversation: all that may hold the user's memories, notes and
//! instructions, or quote a session that is not shared.
//!
//! The index leaves out only what is surely our own output. Here the doubt goes the other way.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use crate::agents::tools::Call;
use crate::model::{Kind, Label, Message};

pub const NOT_SHARED: &str = "(not shared)";

/// Our name where a shell would run it: at the start of a command, or after a program that starts others.
static RUNS_US: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let start = r#"^!?|[;&|(`\n]|-l?c\s+["']"#;
    let starter = r"\b(?:timeout|env|nice|nohup|sudo|xargs|time|watch|exec|command|npx|uvx|ssh|do|then|if)\s[^;&|\n]*?";
    Regex::new(&format!(
        r#"(?:(?:{start})\s*(?:\w+=\S*\s+)*|{starter})(?:\S*[/\\])?\bsessions(?:\.exe)?["']?(?:\s|$)"#
    ))
});

/// An agent adds these to prompts and to what tools print.
static REMINDER: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new("(?s)<system-reminder>.*?</system-reminder>"));

fn may_run_us(command: &str) -> bool {
    RUNS_US
        .as_ref()
        .map_or(true, |pattern| pattern.is_match(command))
}

/// `messages` are a session's, in the order of their numbers.
pub fn withhold_in(messages: &mut [Message]) {
    let mut calls = HashMap::default();
    let mut was_shell_line_ours = false;
    for message in messages {
        let is_withheld = match (message.kind, message.label()) {
            (Kind::ToolCall, _) => {
                let is_ours = Call::of(message)
                    .command()
                    .is_some_and(|line| may_run_us(&line));
                calls.insert(message.call_id.clone(), is_ours);
                is_ours
            }
            (Kind::ToolResult, _) => calls.get(&message.call_id) == Some(&true),
            (Kind::Context, Some(Label::Shell)) => {
                was_shell_line_ours = may_run_us(&message.text);
                was_shell_line_ours
            }
            (Kind::Context, Some(Label::ShellOutput)) => was_shell_line_ours,
            (Kind::Context, None) => true,
            _ => false,
        };
        if is_withheld || message.echo {
            message.text = NOT_SHARED.into();
        } else if message.kind != Kind::ToolCall
            && let Ok(reminder) = REMINDER.as_ref()
        {
            message.text = reminder.replace_all(&message.text, NOT_SHARED).into();
        }
    }
}

#[test]
fn any_command_that_may_run_us_is_told_from_one_that_only_has_the_word() {
    for command in [
        "sessions memory list && git status",
        "cd x; SESSIONS_HOME=/a ~/bin/sessions list",
        "timeout 20 sessions search walrus",
        "echo $(sessions show last)",
        "bash -c 'sessions notes'",
    ] {
        assert!(may_run_us(command), "{command}");
    }
    for command in [
        "git commit -m 'List sessions by day'",
        "ls sessions",
        "sessions.py run",
    ] {
        assert!(!may_run_us(command), "{command}");
    }
}
