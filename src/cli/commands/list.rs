use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::human;
use crate::cli::table::{Column, Table};
use crate::error::Result;
use crate::model::Session;
use crate::render::json;
use crate::store::Depth;

const ON_A_TERMINAL: usize = 20;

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
    /// List sub-agents' sessions too
    #[arg(long)]
    subagents: bool,
    #[command(flatten)]
    filters: Filters,
}

impl List {
    pub fn run(self, app: &App) -> Result<()> {
        let (home, filter) = (app.caught_up_archive()?.home(), self.filters.resolve(app)?);
        let depth = if self.subagents {
            Depth::WithSubagents
        } else {
            Depth::TopLevel
        };
        let is_for_eyes = app.console.is_terminal && !app.globals.json;
        let limit = self.limit.or(is_for_eyes.then_some(ON_A_TERMINAL));
        let sessions = home.store.read()?.sessions(&filter, depth, limit)?;
        if sessions.is_empty() && limit != Some(0) && !app.explain_if_empty()? {
            note("No session fits these filters.");
        }
        if app.globals.json {
            return app.console.json(sessions.iter().map(json::session));
        }
        let mut table = Table::of_sessions(&app.console, &sessions);
        let mut add = |column, cell: fn(&Session) -> String| {
            table.add_column(column, sessions.iter().map(cell))
        };
        if self.long {
            add(Column::Number("Evts"), |session| session.events.to_string());
            add(Column::Number("Time"), |session| {
                human::span(session.last_active().since(session.started()))
            });
            add(Column::Number("Tokens"), |session| {
                human::tokens(session.tokens().total())
            });
        }
        if !is_for_eyes || sessions.iter().any(|session| !marks(session).is_empty()) {
            add(Column::Text(""), marks);
        }
        app.console.page(&table.render())?;
        if is_for_eyes && limit == Some(sessions.len()) {
            let all = home.store.read()?.session_rows(&filter, depth)?.len();
            if all > sessions.len() {
                note(format!(
                    "{} more; --limit {all} shows all.",
                    all - sessions.len()
                ));
            }
        }
        Ok(())
    }
}

fn marks(session: &Session) -> String {
    let header = &session.header;
    let marks = [
        (header.pinned.value, '*'),
        (session.snapshots > 0, 'S'),
        (header.supervisor().is_some(), '>'),
    ];
    marks
        .iter()
        .filter_map(|(holds, mark)| holds.then_some(mark))
        .collect()
}
