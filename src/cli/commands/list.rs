//! `sessions list`: sessions as a table, or as lines for a pipe.

use crate::archive::sessions::Depth;
use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::human;
use crate::cli::table::{Column, Table};
use crate::error::Result;
use crate::model::Session;
use crate::render::json::SessionJson;

const LIMIT_ON_A_TERMINAL: usize = 20;

/// List sessions, the most recently active first
#[derive(clap::Args, Default)]
#[command(after_help = "Marks: * pinned, S has a snapshot, > sub-agent.

Examples:
  sessions list --here --since 2w
  sessions list | grep auth | awk '{print $1}' | xargs sessions export")]
pub struct List {
    /// How many [default: 20 on a terminal, all in a pipe]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Add events, duration and tokens
    #[arg(long, short)]
    long: bool,
    /// List sub-agents' sessions too, and the agents' empty and helper threads
    #[arg(long)]
    subagents: bool,
    #[command(flatten)]
    filters: Filters,
}

impl List {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_archive()?;
        let filter = self.filters.resolve(app)?;
        let depth = if self.subagents {
            Depth::WithSubagents
        } else {
            Depth::Conversations
        };
        let is_for_a_person = app.console.is_terminal && !app.globals.json;
        let limit = match self.limit {
            None if is_for_a_person => Some(LIMIT_ON_A_TERMINAL),
            limit => limit,
        };
        let sessions = archive.list_up_to(&filter, depth, limit)?;
        if sessions.is_empty() && limit != Some(0) && !app.explain_if_empty()? {
            note("No session fits these filters.");
        }
        if app.globals.json {
            return app.console.json(sessions.iter().map(SessionJson::of));
        }
        app.console.page(&self.table(app, &sessions).render())?;
        if is_for_a_person && limit == Some(sessions.len()) {
            let all = archive.count_sessions(&filter, depth)?;
            if all > sessions.len() {
                let more = all - sessions.len();
                note(format!("{more} more; --limit {all} shows all."));
            }
        }
        Ok(())
    }

    fn table<'a>(&self, app: &'a App, sessions: &[Session]) -> Table<'a> {
        let mut table = Table::of_sessions(&app.console, sessions);
        if self.long {
            table.add_column(Column::Number("Evts"), sessions.iter().map(events));
            table.add_column(Column::Number("Time"), sessions.iter().map(duration));
            table.add_column(Column::Number("Tokens"), sessions.iter().map(tokens));
        }
        // A script gets the same columns whatever the sessions are.
        let has_marks = sessions.iter().any(|session| !marks(session).is_empty());
        if has_marks || !app.console.is_terminal {
            table.add_column(Column::Text(""), sessions.iter().map(marks));
        }
        table
    }
}

fn events(session: &Session) -> String {
    session.events.to_string()
}

fn duration(session: &Session) -> String {
    human::span(session.last_active().since(session.started()))
}

fn tokens(session: &Session) -> String {
    human::tokens(session.tokens().total())
}

fn marks(session: &Session) -> String {
    let mut marks = String::new();
    if session.header.pinned.value {
        marks.push('*');
    }
    if session.snapshots > 0 {
        marks.push('S');
    }
    if session.header.supervisor().is_some() {
        marks.push('>');
    }
    marks
}
