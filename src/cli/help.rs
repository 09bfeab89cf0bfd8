//! The top-level help, and mistakes in the arguments as one line.

use std::fmt::Write;

use clap::CommandFactory;
use clap::error::ErrorKind;

use super::Cli;
use crate::error::Error;

pub const GROUPS: [(&str, &[&str]); 6] = [
    (
        "Every day",
        &["search", "list", "load", "export", "prune", "backup"],
    ),
    ("Read", &["show", "open", "blame", "stats", "secrets"]),
    ("Put back to work", &["resume", "restore", "fork", "rewind"]),
    (
        "Keep",
        &[
            "import", "rename", "pin", "unpin", "delete", "undo", "check", "sync",
        ],
    ),
    (
        "Record and remember",
        &[
            "new", "append", "end", "current", "compact", "event", "snapshot", "memory",
        ],
    ),
    ("Connect", &["setup", "mcp", "hook", "completions", "man"]),
];

const CLOSING: &str = "Examples:
  sessions                          Pick a session
  sessions search connection pool   Find one by its words
  sessions -c                       Go on with the latest in this project

A SESSION is an id, the start of one, or a name; `last` and part of a title
work where nothing is removed. `sessions COMMAND --help` says more.";

pub fn command() -> clap::Command {
    let command = Cli::command();
    let (heading, literal) = (
        *command.get_styles().get_header(),
        *command.get_styles().get_literal(),
    );
    let mut groups = String::new();
    for (title, names) in GROUPS {
        let _ = writeln!(groups, "{heading}{title}:{heading:#}");
        for (name, about) in names
            .iter()
            .filter_map(|name| Some((name, command.find_subcommand(name)?.get_about()?)))
        {
            let _ = writeln!(groups, "  {literal}{name:12}{literal:#} {about}");
        }
        groups.push('\n');
    }
    command.after_help(CLOSING).help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

pub fn usage_error(mistake: &clap::Error) -> Error {
    // clap suggests a command for a mistyped one only where no positional argument could be meant.
    let without_positional = command().mut_arg("arguments", |arguments| {
        arguments.last(false).long("arguments")
    });
    let of_command = without_positional
        .try_get_matches()
        .err()
        .filter(|it| it.kind() == ErrorKind::InvalidSubcommand);
    let text = of_command.as_ref().unwrap_or(mistake).render().to_string();
    let lines: Vec<_> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let end = lines
        .iter()
        .position(|line| line.starts_with("Usage:") || line.starts_with("For more information"));
    let (tips, problem): (Vec<&str>, Vec<&str>) = lines[..end.unwrap_or(lines.len())]
        .iter()
        .partition(|line| line.starts_with("tip: "));
    let is_command = |word: &String| {
        GROUPS
            .iter()
            .any(|(_, names)| names.contains(&word.as_str()))
    };
    let command = std::env::args_os()
        .filter_map(|word| word.into_string().ok())
        .find(is_command);
    let hint = match tips.first() {
        Some(tip) => tip.trim_start_matches("tip: ").into(),
        None => format!(
            "see `sessions {}--help`",
            command.map(|name| name + " ").unwrap_or_default()
        ),
    };
    Error::invalid(problem.join(" ").trim_start_matches("error: "), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group_and_has_a_plain_line_and_an_example() {
        let command = command();
        command.clone().debug_assert();
        for each in command.get_subcommands() {
            let name = each.get_name();
            assert_eq!(
                GROUPS
                    .iter()
                    .filter(|(_, names)| names.contains(&name))
                    .count(),
                1,
                "{name}"
            );
            assert!(each.get_about().unwrap().to_string().len() <= 65, "{name}");
            assert!(
                each.get_after_help()
                    .unwrap()
                    .to_string()
                    .contains(&format!("sessions {name}")),
                "{name}"
            );
        }
    }
}
