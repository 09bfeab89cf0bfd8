//! `sessions stats`: totals, a chart of activity, and the largest sessions.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use crate::archive::stats::{self, Group, SizedSession};
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console};
use crate::cli::filters::Filters;
use crate::cli::human::{self, count};
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::render::json::stats::StatsJson;

const MOST_GROUPS: usize = 10;
const MOST_BARS: usize = 12;
const WIDEST_CHART: usize = 80;
/// The columns that a bar's date and number take.
const BAR_LABEL_WIDTH: usize = 22;

/// Show totals, activity and the largest sessions
#[derive(clap::Args)]
#[command(
    after_help = "Disk is a session's compressed originals and texts, without the index.

Example:\n  sessions stats --since 30d"
)]
pub struct Stats {
    #[command(flatten)]
    filters: Filters,
}

impl Stats {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_archive()?;
        let stats = archive.stats(&self.filters.resolve(app)?)?;
        if app.globals.json {
            return app.console.json([StatsJson::of(&stats)]);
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
        if let Some(chart) = chart(&app.console, &stats.activity) {
            parts.push(chart);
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

/// A bar for each of some equal stretches of days. `None` if there was no activity.
fn chart(console: &Console, activity: &BTreeMap<NaiveDate, u64>) -> Option<String> {
    let first_day = *activity.keys().next()?;
    let last_day = *activity.keys().next_back()?;
    let days_after_first = |day: NaiveDate| (day - first_day).num_days().unsigned_abs() as usize;
    let days = days_after_first(last_day) + 1;
    let days_per_bar = days.div_ceil(MOST_BARS);
    let mut bars = vec![0; days.div_ceil(days_per_bar)];
    for (day, messages) in activity {
        bars[days_after_first(*day) / days_per_bar] += messages;
    }

    let title = match days_per_bar {
        1 => "Messages per day".into(),
        days => format!("Messages per {}", count(days, "day")),
    };
    let mut out = console.paint(BOLD, title) + "\n";
    let most = bars.iter().copied().fold(1, u64::max);
    let room = console.width.min(WIDEST_CHART) - BAR_LABEL_WIDTH;
    let starts = first_day.iter_days().step_by(days_per_bar);
    for (messages, start) in bars.into_iter().zip(starts) {
        let length = (messages * room as u64).div_ceil(most);
        let bar = "█".repeat(length as usize);
        out += format!("{start} {messages:>9}  {bar}").trim_end();
        out.push('\n');
    }
    Some(out)
}
