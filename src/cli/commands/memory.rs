//! `sessions memory`: lists, adds, shows and removes memories.

use std::path::PathBuf;

use crate::archive::memories::MemoryScope;
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{note, words_or_stdin};
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::render::human;
use crate::render::json;
use crate::text::shorten;

/// How much of each memory the list shows.
const PREVIEW_CHARS: usize = 100;

/// Keep notes that every new session is given
#[derive(clap::Args)]
#[command(
    after_help = "Memories are Markdown files in memories/, which you may also edit by hand.

Examples:
  sessions memory add --here 'Tests run with cargo nextest'
  sessions memory list"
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
    fn resolve(&self, app: &App) -> Result<MemoryScope> {
        let environment = &app.environment;
        match &self.project {
            Some(folder) => MemoryScope::project(environment, folder),
            None if self.here => MemoryScope::project(environment, &environment.cwd),
            None => Ok(MemoryScope::all_projects()),
        }
    }
}

impl Memory {
    pub fn run(self, app: &App) -> Result<()> {
        match self.action {
            None => list(app, &Scope::default()),
            Some(Action::List(scope)) => list(app, &scope),
            Some(Action::Add { text, name, scope }) => add(app, name.as_deref(), &text, &scope),
            Some(Action::Show { name }) => show(app, &name),
            Some(Action::Rm { name, consent }) => remove(app, &name, &consent),
        }
    }
}

fn list(app: &App, scope: &Scope) -> Result<()> {
    let scope = scope.resolve(app)?;
    let memories = app.archive()?.memories(&scope)?;
    if memories.is_empty() {
        note("There are no memories; `sessions memory add TEXT` makes one.");
    }
    if app.globals.json {
        return app.console.json(memories.iter().map(json::memory));
    }
    let columns = [Text("Name"), Number("Size"), Wide("For"), Wide("Text")];
    let mut table = Table::new(&app.console, columns);
    for memory in memories {
        let project = memory.project.unwrap_or_else(|| "all projects".into());
        let preview = shorten(&memory.text, PREVIEW_CHARS).into();
        table.row([memory.name, human::bytes(memory.bytes), project, preview]);
    }
    app.console.page(&table.render())
}

fn add(app: &App, name: Option<&str>, words: &[String], scope: &Scope) -> Result<()> {
    let archive = app.writable_archive()?;
    let scope = scope.resolve(app)?;
    let name = archive.remember(name, &words_or_stdin(words)?, &scope)?;
    if app.globals.json {
        show(app, &name)
    } else {
        app.console.line(name)
    }
}

pub fn show(app: &App, name: &str) -> Result<()> {
    let memory = app.archive()?.memory(name)?;
    if app.globals.json {
        app.console.json([json::memory(&memory)])
    } else {
        app.console.line(memory.text)
    }
}

fn remove(app: &App, name: &str, consent: &Consent) -> Result<()> {
    let archive = app.writable_archive()?;
    let plan = archive.plan_memory_removal(name)?;
    app.console.line(plan.path().display())?;
    if consent.is_given(app, "Remove this file for good?", Unattended::NeedsYes)? {
        archive.remove_memory(plan)?;
    }
    Ok(())
}
