//! The flags that choose sessions.

use std::path::PathBuf;

use super::app::App;
use super::values::variant;
use crate::error::Result;
use crate::model::{Agent, Filter, Moment};
use crate::search::lookup;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only these agents: claude, crabcode, codex, gemini, opencode, edgecrab, hermes, contxt, sessions
    #[arg(long, value_delimiter = ',', value_parser = variant::<Agent>)]
    agent: Vec<Agent>,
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
    /// Only sessions active since then: 90d, 2w, 2026-04-02, yesterday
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
        let place = match &self.project {
            Some(project) => lookup::project(&app.environment, project),
            None if self.here => lookup::here(&app.environment),
            None => Filter::default(),
        };
        let locate = |file: &PathBuf| {
            crate::ops::resume::blame::locate(
                &app.archive()?.home().store.read()?,
                &app.environment,
                file,
            )
        };
        Ok(Filter {
            agents: self.agent.clone(),
            branch: self.branch.clone(),
            model: self.model.clone(),
            since: self.since.map(|moment| moment.start),
            until: self.until.map(|moment| moment.end),
            file: self.file.as_ref().map(locate).transpose()?,
            ..place
        })
    }
}
