use std::path::PathBuf;

use anstyle::AnsiColor;
use serde_json::json;

use crate::archive::blame::Cause;
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::console::{ID, note};
use crate::cli::filters::Filters;
use crate::cli::table::Column::{Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::render::{self, json};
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
        let console = &app.console;
        let causes = archive.blame(&self.path, &self.filters.resolve(app)?)?;
        if causes.is_empty() {
            note(format!(
                "No session is known to have changed {}.",
                self.path.display()
            ));
            return Ok(Exit::NothingFound);
        }
        let diff = |cause: &Cause| {
            render::diff(
                &cause.edits,
                cause.session.header.cwd.as_deref(),
                &Redactor::verbatim(),
            )
        };
        if app.globals.json {
            console.json(causes.iter().map(|cause| {
                let mut object = json::session(&cause.session);
                (object["message"], object["time"]) = (json!(cause.message), json!(cause.time));
                (object["prompt"], object["path"]) = (json!(cause.prompt), json!(cause.path));
                (object["change"], object["diff"]) =
                    (json!(cause.change), json!(self.diff.then(|| diff(cause))));
                object
            }))?;
        } else if self.diff {
            let entry = |cause: &Cause| {
                let reference = console.paint(
                    ID,
                    format!("{}:{}", cause.session.id().short(), cause.message),
                );
                let lines: String = diff(cause)
                    .lines()
                    .map(|line| diff_line(app, line))
                    .collect();
                format!(
                    "{reference}  {}  {}\n{lines}\n",
                    cause.time.on_screen(),
                    one_line(&cause.prompt)
                )
            };
            console.page(&causes.iter().map(entry).collect::<String>())?;
        } else {
            let mut table = Table::new(
                console,
                [
                    Text("Where"),
                    Text("When"),
                    Text("Agent"),
                    Text("Change"),
                    Wide("Prompt"),
                ],
            );
            for Cause {
                session,
                message,
                time,
                change,
                prompt,
                ..
            } in causes
            {
                let reference = format!("{}:{message}", table.id(&session));
                table.row([
                    reference,
                    table.time(time),
                    session.agent().to_string(),
                    change.to_string(),
                    prompt,
                ]);
            }
            console.page(&table.render())?;
        }
        Ok(Exit::Done)
    }
}

fn diff_line(app: &App, line: &str) -> String {
    let colour = match line.chars().next() {
        Some('+') => AnsiColor::Green,
        Some('-') => AnsiColor::Red,
        _ => return format!("{line}\n"),
    };
    app.console.paint(colour.on_default(), line) + "\n"
}
