//! `sessions commands`: the agents' shell history.

use crate::archive::shell::{HistoryRequest, PastRun};
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::console::{Console, DIM, note};
use crate::cli::filters::Filters;
use crate::error::Result;
use crate::render::json::shell::RunJson;
use crate::render::screen::ago;
use crate::text::{clean, one_line};

const LIMIT_ON_A_TERMINAL: usize = 20;

/// List the shell commands that agents ran, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions commands docker run --unique
  sessions commands --failed --here --since today

--since and --until count only what was run in the period.")]
pub struct Commands {
    /// Only commands with all of these words, or their starts
    words: Vec<String>,
    /// Only those that failed, by their exit code or by what they printed
    #[arg(long)]
    failed: bool,
    /// Only the latest run of each command
    #[arg(long)]
    unique: bool,
    /// How many [default: 20 on a terminal, all in a pipe]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: Filters,
}

impl Commands {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let archive = app.caught_up_archive()?;
        let console = &app.console;
        let is_for_a_person = console.is_terminal && !app.globals.json;
        let request = HistoryRequest {
            filter: self.filters.resolve(app)?,
            words: self.words,
            only_failed: self.failed,
            only_latest: self.unique,
            limit: self
                .limit
                .or(is_for_a_person.then_some(LIMIT_ON_A_TERMINAL)),
        };
        let runs = archive.shell_history(&request)?;
        if let Some(caveat) = archive.shell_caveat(&request.filter)? {
            note(caveat);
        }
        if runs.is_empty() && self.limit != Some(0) {
            if !app.explain_if_empty()? {
                note("No command fits.");
            }
            return Ok(Exit::NothingFound);
        }
        if app.globals.json {
            console.json(runs.iter().map(RunJson::of))?;
        } else {
            let text: String = runs.iter().map(|past| entry(console, past)).collect();
            console.page(&text)?;
        }
        if self.limit.is_none() && request.limit == Some(runs.len()) {
            note("These are the newest; --limit N shows more.");
        }
        Ok(Exit::Done)
    }
}

/// The command whole, to be pasted. On a terminal, a comment above it says where it comes from.
fn entry(console: &Console, past: &PastRun) -> String {
    let run = &past.run;
    let command = clean(run.command.trim());
    if !console.is_terminal {
        return format!("{command}\n");
    }
    let mut comment = format!(
        "# {}:{}  {}",
        past.session.short(),
        run.message,
        ago(run.time)
    );
    if let Some(cwd) = &run.cwd {
        comment += &format!("  {}", one_line(cwd));
    }
    if run.failed == Some(true) {
        comment += "  failed";
    }
    format!("{}\n{command}\n", console.paint(DIM, comment))
}
