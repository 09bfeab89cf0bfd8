use std::path::PathBuf;

use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{note, words_or_stdin};
use crate::cli::human;
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::home::project::Project;
use crate::ops::context::memory::{self, Audience};
use crate::render::json;

/// Keep notes that every new session is given
#[derive(clap::Args)]
#[command(
    after_help = "Memories are Markdown files in memories/, which you may also edit by hand.

Examples:\n  sessions memory add --here 'Tests run with cargo nextest'\n  sessions memory list"
)]
pub struct Memory {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the memories with their sizes
    #[command(alias = "ls", after_help = "Example:\n  sessions memory list --here")]
    List(Scope),
    /// Add a memory, and print its name
    #[command(after_help = "Example:\n  sessions memory add --name style 'Prefer small commits'")]
    Add {
        /// What to remember [default: stdin]
        text: Vec<String>,
        /// The file's name; text for a name that exists is added to it [default: the first words]
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// Print a memory
    #[command(after_help = "Example:\n  sessions memory show style")]
    Show {
        /// Its name
        name: String,
    },
    /// Remove a memory's file for good
    #[command(alias = "remove", after_help = "Example:\n  sessions memory rm style")]
    Rm {
        /// Its name
        name: String,
        #[command(flatten)]
        consent: Consent,
    },
}

#[derive(clap::Args, Default)]
struct Scope {
    /// For the project in this folder
    #[arg(long, value_name = "PATH", conflicts_with = "here")]
    project: Option<PathBuf>,
    /// For the project of the current folder
    #[arg(long)]
    here: bool,
}

impl Scope {
    fn audience(&self, app: &App) -> Result<Option<Audience>> {
        let environment = &app.environment;
        let Some(given) = self
            .project
            .as_ref()
            .or(self.here.then_some(&environment.cwd))
        else {
            return Ok(None);
        };
        let folder = environment.resolve(given);
        if !folder.is_dir() {
            return Err(crate::Error::not_found(
                format!("{} is no folder", given.display()),
                "give the project's path",
            ));
        }
        Ok(Some(Audience::in_project(&Project::of(
            &folder,
            environment.user_home().as_deref(),
        ))))
    }
}

impl Memory {
    pub fn run(self, app: &App) -> Result<()> {
        match self.action.unwrap_or(Action::List(Scope::default())) {
            Action::List(scope) => list(app, scope.audience(app)?),
            Action::Show { name } => show(app, &name),
            Action::Add { text, name, scope } => {
                let (folder, audience) = (
                    app.writable_archive()?.home().memories(),
                    scope.audience(app)?,
                );
                let project = audience.as_ref().and_then(Audience::label);
                let name = memory::add(&folder, name.as_deref(), &words_or_stdin(&text)?, project)?;
                if app.globals.json {
                    show(app, &name)
                } else {
                    app.console.line(name)
                }
            }
            Action::Rm { name, consent } => {
                let memory = memory::find(&app.writable_archive()?.home().memories(), &name)?;
                app.console.line(memory.path.display())?;
                let is_given =
                    consent.is_given(app, "Remove this file for good?", Unattended::NeedsYes)?;
                if is_given {
                    crate::files::remove(&memory.path)
                } else {
                    Ok(())
                }
            }
        }
    }
}

pub fn show(app: &App, name: &str) -> Result<()> {
    let memory = memory::find(&app.archive()?.home().memories(), name)?;
    if app.globals.json {
        app.console.json([json::memory(&memory)])
    } else {
        app.console.line(memory.text)
    }
}

fn list(app: &App, audience: Option<Audience>) -> Result<()> {
    let mut memories = memory::list(&app.archive()?.home().memories())?;
    memories.retain(|memory| {
        audience
            .as_ref()
            .is_none_or(|audience| audience.gets(memory))
    });
    if memories.is_empty() {
        note("There are no memories; `sessions memory add TEXT` makes one.");
    }
    if app.globals.json {
        return app.console.json(memories.iter().map(json::memory));
    }
    let mut table = Table::new(
        &app.console,
        [Text("Name"), Number("Size"), Wide("For"), Wide("Text")],
    );
    for memory in memories {
        let (project, text) = (
            memory.project.unwrap_or("all projects".into()),
            crate::text::shorten(&memory.text, 100).into(),
        );
        table.row([memory.name, human::bytes(memory.bytes), project, text]);
    }
    app.console.page(&table.render())
}
