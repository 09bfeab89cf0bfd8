//! `sessions fix`: where an error came up before, and what was done until its command passed.

use anstyle::AnsiColor;

use crate::archive::shell;
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console, ID, note, words_or_stdin};
use crate::cli::filters::Filters;
use crate::error::Result;
use crate::render::fix::{DIFF_INDENT, Extent, outcome, story};
use crate::render::json::shell::FixJson;
use crate::text::{Redactor, one_line};

/// Show what fixed an error last time
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo test 2>&1 | sessions fix
  sessions fix address already in use

Paths, line numbers, hashes and times need not be the same.
Exits with 1 if the error has not come up before.")]
pub struct Fix {
    /// The error's words [default: stdin, which may be a whole run's output]
    error: Vec<String>,
    /// Show every step, and each edit whole
    #[arg(long)]
    diff: bool,
    /// How many of the times that it came up
    #[arg(long, short = 'n', value_name = "N", default_value = "3")]
    limit: std::num::NonZeroUsize,
    #[command(flatten)]
    filters: Filters,
}

impl Fix {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let error = words_or_stdin(&self.error)?;
        let archive = app.caught_up_archive()?;
        let filter = self.filters.resolve(app)?;
        let mut fixes = archive.fixes(&error, &filter, self.limit.get())?;
        if let Some(caveat) = archive.shell_caveat(&filter)? {
            note(caveat);
        }
        if fixes.is_empty() {
            if !app.explain_if_empty()? {
                note("No command is known to have failed with this error.");
            }
            return Ok(Exit::NothingFound);
        }
        let console = &app.console;
        if app.globals.json {
            archive.add_costs(fixes.iter_mut().map(|fix| &mut fix.session))?;
            console.json(fixes.iter().map(FixJson::of))?;
        } else {
            let extent = if self.diff {
                Extent::Whole
            } else {
                Extent::Brief
            };
            let entries: Vec<_> = fixes
                .iter()
                .map(|fix| entry(console, fix, extent))
                .collect();
            console.page(&entries.join("\n"))?;
        }
        if !fixes.iter().any(|fix| fix.is_resolved) {
            note("Nothing is known to have fixed it.");
        }
        Ok(Exit::Done)
    }
}

fn entry(console: &Console, fix: &shell::Fix, extent: Extent) -> String {
    let reference = format!("{}:{}", fix.session.id().short(), fix.message);
    let mut text = format!(
        "{}  {}  {}  {}  {}\n",
        console.paint(ID, reference),
        fix.time.on_screen(),
        fix.session.agent(),
        one_line(fix.session.project_name()),
        console.paint(BOLD, outcome(fix))
    );
    for line in story(fix, extent, &Redactor::verbatim()) {
        let sign = line
            .strip_prefix(DIFF_INDENT)
            .and_then(|rest| rest.chars().next());
        text += &match sign {
            Some('+') => console.paint(AnsiColor::Green.on_default(), line),
            Some('-') => console.paint(AnsiColor::Red.on_default(), line),
            _ => line,
        };
        text.push('\n');
    }
    text
}
