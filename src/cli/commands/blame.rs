//! `sessions blame`: shows which sessions and prompts changed a file.

use std::path::PathBuf;

use anstyle::AnsiColor;

use crate::archive::blame::Cause;
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::console::{Console, ID, note};
use crate::cli::filters::Filters;
use crate::cli::table::Column::{Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::render;
use crate::render::json::blame::CauseJson;
use crate::text::{Redactor, one_line};

/// Show which sessions and prompts changed a file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions blame src/pool.rs --diff")]
pub struct Blame {
    /// The file, or the end of its path
    path: PathBuf,
    /// Show each edit
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    filters: Filters,
}

impl Blame {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let archive = app.caught_up_archive()?;
        let causes = archive.blame(&self.path, &self.filters.resolve(app)?)?;
        if causes.is_empty() {
            let path = self.path.display();
            note(format!("No session is known to have changed {path}."));
            return Ok(Exit::NothingFound);
        }
        let console = &app.console;
        if app.globals.json {
            let json = |cause| CauseJson::new(cause, self.diff.then(|| diff(cause)));
            console.json(causes.iter().map(json))?;
        } else if self.diff {
            console.page(&with_diffs(console, &causes))?;
        } else {
            console.page(&table(console, causes))?;
        }
        Ok(Exit::Done)
    }
}

fn diff(cause: &Cause) -> String {
    let cwd = cause.session.header.cwd.as_deref();
    render::diff(&cause.edits, cwd, &Redactor::verbatim())
}

fn with_diffs(console: &Console, causes: &[Cause]) -> String {
    let mut text = String::new();
    for cause in causes {
        let reference = format!("{}:{}", cause.session.id().short(), cause.message);
        text += &format!(
            "{}  {}  {}\n",
            console.paint(ID, reference),
            cause.time.on_screen(),
            one_line(&cause.prompt)
        );
        for line in diff(cause).lines() {
            text += &painted(console, line);
            text.push('\n');
        }
        text.push('\n');
    }
    text
}

fn painted(console: &Console, diff_line: &str) -> String {
    let colour = match diff_line.chars().next() {
        Some('+') => AnsiColor::Green,
        Some('-') => AnsiColor::Red,
        _ => return diff_line.into(),
    };
    console.paint(colour.on_default(), diff_line)
}

fn table(console: &Console, causes: Vec<Cause>) -> String {
    let columns = [
        Text("Where"),
        Text("When"),
        Text("Agent"),
        Text("Change"),
        Wide("Prompt"),
    ];
    let mut table = Table::new(console, columns);
    for cause in causes {
        table.row([
            format!("{}:{}", table.id(&cause.session), cause.message),
            table.time(cause.time),
            cause.session.agent().to_string(),
            cause.change.to_string(),
            cause.prompt,
        ]);
    }
    table.render()
}
