//! `sessions list`: sessions as a table, or as lines for a pipe.

use crate::archive::ordering::{Order, SortKey};
use crate::archive::sessions::Depth;
use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::table::{Column, Table};
use crate::cli::team_flags::TeamFilter;
use crate::error::Result;
use crate::model::Session;
use crate::render::json::SessionJson;
use crate::render::{human, money};

const LIMIT_ON_A_TERMINAL: usize = 20;

/// List sessions, the most recently active first
#[derive(clap::Args, Default)]
#[command(after_help = "Marks: * pinned, S has a snapshot, > sub-agent.

Examples:
  sessions list --here --since 2w
  sessions list --sort cost -n 5
  sessions list | grep auth | awk '{print $1}' | xargs sessions export")]
pub struct List {
    /// How many [default: 20 on a terminal, all in a pipe]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// The latest or greatest first; titles from A to Z
    #[arg(long, value_name = "KEY", default_value = "active")]
    sort: SortKey,
    /// Turn the order round
    #[arg(long)]
    reverse: bool,
    /// Add events, duration, tokens, and cost at list prices
    #[arg(long, short)]
    long: bool,
    /// List sub-agents' sessions too, and the agents' empty and helper threads
    #[arg(long)]
    subagents: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    team: TeamFilter,
}

impl List {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = self.team.archive(app)?;
        let filter = self.team.narrow(app, self.filters.resolve(app)?)?;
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
        let order = Order {
            key: self.sort,
            is_reversed: self.reverse,
        };
        let mut sessions = archive.list_in_order(&filter, depth, order, limit)?;
        // Sorting by cost has worked it out already.
        if (self.long || app.globals.json) && self.sort != SortKey::Cost {
            archive.add_costs(&mut sessions)?;
        }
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
        // A script gets the same columns whatever the sessions and their order are. A person is
        // spared the empty ones, and sees what the list is sorted by.
        let is_piped = !app.console.is_terminal;
        let shows = |key| self.long || (self.sort == key && !is_piped);
        let has_events = sessions.iter().any(|session| session.events > 0);
        if self.long && (has_events || is_piped) {
            table.add_column(Column::Number("Evts"), sessions.iter().map(events));
        }
        if shows(SortKey::Duration) {
            table.add_column(Column::Number("Time"), sessions.iter().map(duration));
        }
        if shows(SortKey::Tokens) {
            table.add_column(Column::Number("Tokens"), sessions.iter().map(tokens));
        }
        let costs = sessions.iter().map(|session| &session.cost);
        if shows(SortKey::Cost) && !is_piped {
            table.add_column(Column::Number("Cost"), costs.clone().map(money::rounded));
        }
        let has_marks = sessions.iter().any(|session| !marks(session).is_empty());
        if has_marks || is_piped {
            table.add_column(Column::Text(""), sessions.iter().map(marks));
        }
        // In a pipe the cost comes last, because scripts count on the place of the marks.
        if self.long && is_piped {
            table.add_column(Column::Number("Cost"), costs.map(money::plain));
        }
        if sessions
            .iter()
            .any(|session| session.header.author.is_some())
        {
            let author = |session: &Session| session.header.author.clone().unwrap_or_default();
            table.add_column(Column::Text("Author"), sessions.iter().map(author));
        }
        table
    }
}

fn events(session: &Session) -> String {
    session.events.to_string()
}

fn duration(session: &Session) -> String {
    human::span(session.duration())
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
