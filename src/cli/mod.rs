//! The command line: parses arguments, runs one command, and turns its outcome into an exit code.

mod app;
mod commands;
mod consent;
mod console;
mod excerpt;
mod filters;
mod globals;
mod groups;
mod help;
mod pager;
mod table;
mod team_flags;
mod values;
mod welcome;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::FromArgMatches;

use crate::archive::Environment;
use crate::error::{At, Error, Result};
use crate::platform::Platform;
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
    /// What Linux and macOS give the main thread. Windows gives it an eighth of that.
    const STACK_BYTES: usize = 8 << 20;

    if Platform::CURRENT == Platform::Windows {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        if let Ok(thread) = builder.spawn(parse_and_run) {
            let outcome = thread.join();
            return outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    }
    parse_and_run()
}

fn parse_and_run() -> ExitCode {
    let outcome = match parse() {
        Ok(cli) => run(cli),
        Err(stop) => answer_without_running(&stop),
    };
    let exit = outcome.unwrap_or_else(|error| fail(&error));
    ExitCode::from(exit as u8)
}

fn parse() -> Result<Cli, clap::Error> {
    let listing = match std::env::args_os().nth(1) {
        Some(word) if word == "help" => help::Listing::Full,
        _ => help::Listing::Short,
    };
    Cli::from_arg_matches(&help::command(listing).try_get_matches()?)
}

/// clap stops with an error both for a mistake and for `--help` or `--version`.
fn answer_without_running(stop: &clap::Error) -> Result<Exit> {
    if !stop.use_stderr() {
        stop.print().at("stdout")?;
        return Ok(Exit::Done);
    }
    let mistake = help::usage_error(stop);
    // To an agent, exit code 2 from a hook means "stop".
    let is_hook = std::env::args_os()
        .nth(1)
        .is_some_and(|word| word == "hook");
    if is_hook {
        console::warn(mistake);
        return Ok(Exit::Done);
    }
    Err(mistake)
}

fn run(cli: Cli) -> Result<Exit> {
    let environment = Environment {
        // A shell may sit in a folder that was deleted.
        cwd: std::env::current_dir().unwrap_or_else(|_| std::path::MAIN_SEPARATOR_STR.into()),
        variables: std::env::vars_os().collect(),
    };
    let console = Console::new(cli.globals.color, &environment);
    let app = App::new(console, cli.globals, environment);
    match cli.command {
        Some(_) if cli.shortcuts.is_used() => Err(Error::invalid(
            "-c, -r, --session and --fork-session go without a command",
            "put flags after it",
        )),
        Some(command) => {
            let outcome = command.run(&app);
            app.warn_of_team();
            outcome
        }
        None => cli.shortcuts.run(&app).map(|()| Exit::Done),
    }
}

fn fail(error: &Error) -> Exit {
    // A reader such as `head` closes the pipe once it has enough, which is no failure.
    if matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe) {
        return Exit::Done;
    }
    console::note(format!("sessions: {}", error.with_hint()));
    Exit::Failed
}
