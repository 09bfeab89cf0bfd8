//! `sessions stats`: totals, a chart of activity, and the largest sessions.

use crate::archive::stats::{self, Group, SizedSession};
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console};
use crate::cli::filters::Filters;
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::model::Interval;
use crate::render::human::{self, count};
use crate::render::json::stats::StatsJson;

const MOST_GROUPS: usize = 10;
/// The longest histories, in days, that are charted by day and by week.
const MOST_DAYS_BY_DAY: i64 = 31;
const MOST_DAYS_BY_WEEK: i64 = 26 * 7;
/// A longer run of empty bars is left out.
const MOST_EMPTY_BARS: usize = 3;
const WIDEST_CHART: usize = 80;
/// The columns that a bar's date and number take.
const BAR_LABEL_WIDTH: usize = 22;

/// Show totals, activity and the largest sessions
#[derive(clap::Args)]
#[command(
    after_help = "With --since or --until, only the messages and tokens of that period count.
Disk is a whole session's compressed originals and texts, without the index.

Examples:
  sessions stats --since 30d
  sessions stats --here --by week"
)]
pub struct Stats {
    /// Chart activity by this [default: what fits; day in JSON]
    #[arg(long, value_name = "UNIT")]
    by: Option<Interval>,
    #[command(flatten)]
    filters: Filters,
}

impl Stats {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_archive()?;
        let stats = archive.stats(&self.filters.resolve(app)?)?;
        if app.globals.json {
            let interval = self.by.unwrap_or(Interval::Day);
            return app.console.json([StatsJson::of(&stats, interval)]);
        }
        if stats.by_agent.is_empty() && app.explain_if_empty()? {
            return Ok(());
        }
        let mut parts = vec![
            summary(&stats),
            group_table(app, "Agent", &stats.by_agent),
            group_table(app, "Project", &stats.by_project),
            group_table(app, "Model", &stats.by_model),
        ];
        if let Some(fitting) = fitting_interval(&stats) {
            parts.push(chart(&app.console, &stats, self.by.unwrap_or(fitting)));
        }
        parts.push(largest_table(&app.console, &stats.largest));
        app.console.page(&parts.join("\n"))
    }
}

fn summary(stats: &stats::Stats) -> String {
    format!(
        "{}, {}, {} tokens. The database takes {}.\n",
        count(stats.total.sessions, "session"),
        count(stats.total.messages, "message"),
        human::tokens(stats.total.tokens.total()),
        human::bytes(stats.database_bytes)
    )
}

fn group_table(app: &App, heading: &'static str, groups: &[Group]) -> String {
    let columns = [
        Wide(heading),
        Number("Sessions"),
        Number("Messages"),
        Number("Tokens"),
        Number("Disk"),
    ];
    let mut table = Table::new(&app.console, columns);
    for Group { name, totals } in groups.iter().take(MOST_GROUPS) {
        table.row([
            human::path(name.as_ref(), &app.environment),
            totals.sessions.to_string(),
            totals.messages.to_string(),
            human::tokens(totals.tokens.total()),
            human::bytes(totals.bytes),
        ]);
    }
    let mut out = table.aligned();
    if groups.len() > MOST_GROUPS {
        out += &format!("and {} more\n", groups.len() - MOST_GROUPS);
    }
    out
}

fn largest_table(console: &Console, largest: &[SizedSession]) -> String {
    let columns = [
        Text("Largest"),
        Wide("Title"),
        Text("Active"),
        Number("Disk"),
    ];
    let mut table = Table::new(console, columns);
    for SizedSession { session, bytes } in largest {
        table.row([
            session.id().short(),
            session.caption(),
            table.time(session.last_active()),
            human::bytes(*bytes),
        ]);
    }
    table.aligned()
}

/// `None` if there was no activity.
fn fitting_interval(stats: &stats::Stats) -> Option<Interval> {
    let first_day = *stats.activity.keys().next()?;
    let last_day = *stats.activity.keys().next_back()?;
    let days = (last_day - first_day).num_days() + 1;
    Some(if days <= MOST_DAYS_BY_DAY {
        Interval::Day
    } else if days <= MOST_DAYS_BY_WEEK {
        Interval::Week
    } else {
        Interval::Month
    })
}

/// A bar for each day, week or month, from the first that has messages to the last.
fn chart(console: &Console, stats: &stats::Stats, interval: Interval) -> String {
    let activity = stats.activity_by(interval);
    let most = activity.values().copied().fold(1, u64::max);
    let room = console.width.min(WIDEST_CHART) - BAR_LABEL_WIDTH;
    let line = |start, messages: u64| {
        let length = (messages * room as u64).div_ceil(most);
        let bar = "█".repeat(length as usize);
        let line = format!("{:10} {messages:>9}  {bar}", interval.label(start));
        line.trim_end().to_owned()
    };

    let mut lines = vec![console.paint(BOLD, format!("Messages per {interval}"))];
    let mut expected = None;
    for (&start, &messages) in &activity {
        let empty: Vec<_> = std::iter::successors(expected, |&empty| interval.after(empty))
            .take_while(|&empty| empty < start)
            .take(MOST_EMPTY_BARS + 1)
            .collect();
        if empty.len() > MOST_EMPTY_BARS {
            lines.push("…".into());
        } else {
            lines.extend(empty.into_iter().map(|empty| line(empty, 0)));
        }
        lines.push(line(start, messages));
        expected = interval.after(start);
    }
    lines.join("\n") + "\n"
}
