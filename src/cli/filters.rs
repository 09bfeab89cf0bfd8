//! The flags that choose sessions.

use std::path::PathBuf;

use super::app::App;
use super::groups::see_help;
use super::values::agent_names;
use crate::archive::Archive;
use crate::error::{Error, Result, choose_from};
use crate::model::{Agent, Filter, Moment};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    // These stay text until the archive is open, since it may hold an agent that we do not know.
    #[arg(long, value_delimiter = ',', help = agent_help())]
    agent: Vec<String>,
    /// Only this project
    #[arg(long, value_name = "PATH|NAME", conflicts_with = "here")]
    project: Option<PathBuf>,
    /// Only the project of the current folder
    #[arg(long)]
    here: bool,
    /// Only this git branch
    #[arg(long)]
    branch: Option<String>,
    /// Only models whose name holds this
    #[arg(long)]
    model: Option<String>,
    /// Only sessions that came from this machine
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Only sessions with this tag, or with all of several
    #[arg(long, value_delimiter = ',')]
    tag: Vec<String>,
    /// Only pinned sessions
    #[arg(long)]
    pinned: bool,
    /// Only sessions active since then: 90d, 2w, 2026-04-02, 2026-04, monday, today
    #[arg(long, value_name = "TIME")]
    since: Option<Moment>,
    /// Only sessions begun by then; a date includes its whole day
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
    /// Only sessions that changed this file
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

impl Filters {
    pub fn resolve(&self, app: &App) -> Result<Filter> {
        let archive = app.archive()?;
        let mut filter = match &self.project {
            Some(project) => archive.filter_for_project(project)?,
            None if self.here => archive.filter_here()?,
            None => Filter::default(),
        };
        for name in &self.agent {
            filter.agents.push(find_agent(archive, name)?);
        }
        filter.branch = self.branch.clone();
        filter.model = self.model.clone();
        filter.machine = self.machine.clone();
        filter.tags = self.tag.clone();
        filter.only_pinned = self.pinned;
        filter.since = self.since.map(|moment| moment.start);
        filter.until = self.until.map(|moment| moment.end);
        if let Some(file) = &self.file {
            filter.file = Some(archive.file_for_filter(file)?);
        }
        Ok(filter)
    }
}

fn agent_help() -> String {
    format!("Only these agents: {}", agent_names().join(", "))
}

/// A wrong name is refused in the words that any other flag's wrong value gets.
fn find_agent(archive: &Archive, name: &str) -> Result<Agent> {
    archive.find_agent(name.trim())?.ok_or_else(|| {
        let choices = choose_from(&agent_names());
        Error::invalid(
            format!("invalid value '{name}' for '--agent <AGENT>': {choices}"),
            see_help(),
        )
    })
}
