//! The command line: parses arguments, runs one command, and turns its outcome into an exit code.

mod app;
mod commands;
mod consent;
mod console;
mod filters;
mod globals;
mod help;
mod human;
mod table;
mod values;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::FromArgMatches;

use crate::error::{At, Error, Result};
use crate::home::Environment;
use app::App;
use commands::{Command, Shortcuts};
use console::Console;
use globals::Globals;

/// Keep, search and resume every conversation with your coding agents
#[derive(clap::Parser)]
#[command(
    name = "sessions",
    bin_name = "sessions",
    version,
    max_term_width = 100
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    NothingFound = 1,
    Failed = 2,
    SourceUnread = 3,
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let exit = match help::command()
        .try_get_matches()
        .and_then(|matches| Cli::from_arg_matches(&matches))
    {
        Ok(cli) => run(cli).unwrap_or_else(|error| fail(&error)),
        Err(asked) if !asked.use_stderr() => asked
            .print()
            .at("stdout")
            .map_or_else(|e| fail(&e), |()| Exit::Done),
        // To an agent, exit code 2 from a hook means "stop".
        Err(mistake)
            if std::env::args_os()
                .nth(1)
                .is_some_and(|word| word == "hook") =>
        {
            console::warn(help::usage_error(&mistake));
            Exit::Done
        }
        Err(mistake) => fail(&help::usage_error(&mistake)),
    };
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> Result<Exit> {
    // A shell may sit in a folder that was deleted.
    let cwd = std::env::current_dir().unwrap_or_else(|_| std::path::MAIN_SEPARATOR_STR.into());
    let environment = Environment {
        cwd,
        variables: std::env::vars_os().collect(),
    };
    let app = App::new(
        Console::new(cli.globals.color, &environment),
        cli.globals,
        environment,
    );
    match cli.command {
        Some(_) if cli.shortcuts.is_used() => Err(Error::invalid(
            "-c, -r, --session and --fork-session go without a command",
            "put flags after it",
        )),
        Some(command) => command.run(&app),
        None => cli.shortcuts.run(&app).map(|()| Exit::Done),
    }
}

fn fail(error: &Error) -> Exit {
    if matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe) {
        return Exit::Done;
    }
    console::note(format!("sessions: {}", error.with_hint()));
    Exit::Failed
}
