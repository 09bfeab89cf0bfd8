//! The top-level help, and mistakes in the arguments as one line.

use clap::CommandFactory;
use clap::error::{ContextKind, ErrorKind};

use super::Cli;
use super::groups::{GROUPS, Group, is_command, see_help};
use crate::error::Error;
use crate::platform::{Platform, Syntax};

const CLOSING: &str = "Examples:
  sessions                          Pick a session
  sessions search connection pool   Find one by its words
  sessions -c                       Go on with the latest in this project
  sessions setup                    Keep archiving, and wire up your agents

A SESSION is an id, the start of one, or a name; `last` and part of a title
work where nothing is removed. `sessions COMMAND --help` says more.";

/// How much the top-level help says of the commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// The first group is described, and the others are named.
    Short,
    Full,
}

/// The whole command line. Its help lists the commands in groups, which clap cannot do by itself.
pub fn command(listing: Listing) -> clap::Command {
    let command = Cli::command();
    let heading = *command.get_styles().get_header();
    let (described, named) = match listing {
        Listing::Short => GROUPS.split_at(1),
        Listing::Full => GROUPS.split_at(GROUPS.len()),
    };
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n\
         {}{}{heading}Options:{heading:#}\n{{options}}{{after-help}}",
        described_commands(&command, described),
        named_commands(&command, named)
    );
    command.after_help(CLOSING).help_template(template)
}

fn described_commands(command: &clap::Command, groups: &[Group]) -> String {
    let heading = command.get_styles().get_header();
    let literal = command.get_styles().get_literal();
    let mut out = String::new();
    for group in groups {
        out += &format!("{heading}{}:{heading:#}\n", group.title);
        for name in group.commands {
            let subcommand = command.find_subcommand(name);
            if let Some(about) = subcommand.and_then(clap::Command::get_about) {
                out += &format!("  {literal}{name:12}{literal:#} {about}\n");
            }
        }
        out.push('\n');
    }
    out
}

fn named_commands(command: &clap::Command, groups: &[Group]) -> String {
    const NAMES_IN_A_LINE: usize = 8;
    if groups.is_empty() {
        return String::new();
    }
    let heading = command.get_styles().get_header();
    let mut out = format!("{heading}More, which `sessions help` describes:{heading:#}\n");
    for group in groups {
        let mut title = group.title;
        for names in group.commands.chunks(NAMES_IN_A_LINE) {
            out += &format!("  {title:20} {}\n", names.join(" "));
            title = "";
        }
    }
    out + "\n"
}

/// clap's message without its usage, and with its first tip as the hint.
pub fn usage_error(mistake: &clap::Error) -> Error {
    let mistyped = mistyped_command();
    let message = mistyped.as_ref().unwrap_or(mistake).render().to_string();
    let mut problem = Vec::new();
    let mut tips = Vec::new();
    for line in message.lines().map(str::trim) {
        if line.starts_with("Usage:") || line.starts_with("For more information") {
            break;
        }
        if let Some(tip) = line.strip_prefix("tip: ") {
            tips.push(tip.to_owned());
        } else if !line.is_empty() {
            problem.push(line);
        }
    }
    let tip = tips.into_iter().next();
    let hint = match (tip, mistyped.as_ref().and_then(search_instead)) {
        (Some(tip), Some(search)) => format!("{tip}; or {search}"),
        (tip, search) => tip.or(search).unwrap_or_else(see_help),
    };
    Error::invalid(problem.join(" ").trim_start_matches("error: "), hint)
}

/// Offers to search for the words that stand where a command should. `None` below a command.
fn search_instead(mistake: &clap::Error) -> Option<String> {
    let first = mistake.get(ContextKind::InvalidSubcommand)?.to_string();
    let arguments: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let start = arguments.iter().position(|word| *word == first)?;
    let (before, words) = arguments.split_at(start);
    if before.iter().any(|word| is_command(word)) {
        return None;
    }
    let syntax = Syntax::of(Platform::CURRENT, |name| std::env::var_os(name).is_some());
    let words = Vec::from_iter(words.iter().map(|word| syntax.word(word))).join(" ");
    Some(format!("to look for it, run `sessions search {words}`"))
}

/// clap suggests a command for a mistyped one only where no positional argument could be meant, so
/// this parses the arguments again without ours.
fn mistyped_command() -> Option<clap::Error> {
    command(Listing::Short)
        .mut_arg("arguments", |arguments| {
            arguments.last(false).long("arguments")
        })
        .try_get_matches()
        .err()
        .filter(|mistake| mistake.kind() == ErrorKind::InvalidSubcommand)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group_and_has_a_plain_line_and_an_example() {
        let command = command(Listing::Full);
        command.clone().debug_assert();
        for each in command.get_subcommands() {
            let name = each.get_name();
            let groups = GROUPS.iter().filter(|group| group.commands.contains(&name));
            assert_eq!(groups.count(), 1, "{name}");
            assert!(each.get_about().unwrap().to_string().len() <= 65, "{name}");
            let examples = each.get_after_help().unwrap().to_string();
            assert!(examples.contains(&format!("sessions {name}")), "{name}");
        }
    }
}
