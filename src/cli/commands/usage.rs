//! `sessions usage`: tokens and their cost, by period, project, model and more.

use std::cmp::Ordering;

use unicode_width::UnicodeWidthStr;

use crate::archive::usage::{Sum, UsageBy, UsageReport};
use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::cli::team_flags::TeamFilter;
use crate::error::Result;
use crate::render::json::usage::UsageJson;
use crate::render::{human, money};

/// The key of the group that has no project, branch or model.
const NO_KEY: &str = "-";
/// The columns that the numbers and the gaps between them take.
const NUMBERS_WIDTH: usize = 49;
const SHORTEST_CHART: usize = 5;
const LONGEST_CHART: usize = 40;

/// Show tokens and what they cost
#[derive(clap::Args)]
#[command(
    after_help = "With --since, --until or --model, only the requests that fit count. Days are local.
Costs are list prices in US dollars, not what a subscription charges. [prices] in config.toml
sets others. A + follows a cost that lacks a model without a price.
In a pipe: key, input, output, cache read, cache write, cost, models without a price.

Examples:
  sessions usage --since monday
  sessions usage --by project --since 2026-11 --until 2026-11"
)]
pub struct Usage {
    /// Group requests by this
    #[arg(long, value_name = "GROUP", default_value = "day")]
    by: Grouping,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    team: TeamFilter,
}

#[derive(Clone, Copy, clap::ValueEnum, strum::IntoStaticStr)]
enum Grouping {
    Day,
    Week,
    Month,
    Project,
    Model,
    Agent,
    Session,
    Branch,
    Author,
}

impl From<Grouping> for UsageBy {
    fn from(grouping: Grouping) -> Self {
        match grouping {
            Grouping::Day => Self::Day,
            Grouping::Week => Self::Week,
            Grouping::Month => Self::Month,
            Grouping::Project => Self::Project,
            Grouping::Model => Self::Model,
            Grouping::Agent => Self::Agent,
            Grouping::Session => Self::Session,
            Grouping::Branch => Self::Branch,
            Grouping::Author => Self::Author,
        }
    }
}

/// A group's key and its sum.
type Row<'a> = (Option<&'a str>, &'a Sum);

impl Usage {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = self.team.archive(app)?;
        let report = archive.usage_report(
            &self.team.narrow(app, self.filters.resolve(app)?)?,
            self.by.into(),
        )?;
        let rows = self.rows(&report);
        if rows.is_empty() {
            if !app.explain_if_empty()? {
                note("No tokens fit these filters.");
            }
        } else if app.globals.json {
            let objects = rows.iter().map(|(key, sum)| UsageJson::new(*key, sum));
            app.console.json(objects)?;
        } else if app.console.is_terminal {
            app.console.page(&self.chart(app, &rows, &report.total)?)?;
        } else {
            app.console.print(&lines(&rows))?;
        }
        money::usage_remarks(&report).iter().for_each(note);
        Ok(())
    }

    /// Periods in the order of time, and other groups with the dearest first.
    fn rows<'a>(&self, report: &'a UsageReport) -> Vec<Row<'a>> {
        let groups = report.groups.iter();
        let mut rows: Vec<_> = groups.map(|(key, sum)| (key.as_deref(), sum)).collect();
        if !matches!(self.by, Grouping::Day | Grouping::Week | Grouping::Month) {
            rows.sort_by(|(_, a), (_, b)| by_size(b, a));
        }
        rows
    }

    /// A table with a bar in each row: of its cost, or of its tokens if nothing has a cost.
    fn chart(&self, app: &App, rows: &[Row], total: &Sum) -> Result<String> {
        let has_cost = total.cost.dollars().is_some_and(|dollars| dollars > 0.0);
        let size = |sum: &Sum| {
            if has_cost {
                sum.cost.dollars().unwrap_or_default()
            } else {
                sum.tokens.total() as f64
            }
        };
        let largest = rows.iter().map(|(_, sum)| size(sum)).fold(0.0, f64::max);
        let labels = rows.iter().map(|(key, _)| self.label(app, *key));
        let labels = labels.collect::<Result<Vec<_>>>()?;
        let label_width = labels.iter().map(|label| label.width()).max();
        let taken = NUMBERS_WIDTH + label_width.unwrap_or_default();
        let room = app.console.width.saturating_sub(taken);
        let room = room.clamp(SHORTEST_CHART, LONGEST_CHART);

        let columns = [
            Wide(self.by.into()),
            Number("Input"),
            Number("Output"),
            Number("Cache rd"),
            Number("Cache wr"),
            Number("Cost"),
            Text(""),
        ];
        let mut table = Table::new(&app.console, columns);
        for (label, (_, sum)) in labels.into_iter().zip(rows) {
            table.row(cells(label, sum, bar(size(sum) / largest, room)));
        }
        if rows.len() > 1 {
            table.row(cells("Total".into(), total, String::new()));
        }
        Ok(table.aligned())
    }

    fn label(&self, app: &App, key: Option<&str>) -> Result<String> {
        let Some(key) = key else {
            return Ok(NO_KEY.into());
        };
        Ok(match self.by {
            Grouping::Project => {
                let room = app
                    .console
                    .width
                    .saturating_sub(NUMBERS_WIDTH + SHORTEST_CHART);
                end_of_path(&human::path(key.as_ref(), &app.environment), room)
            }
            Grouping::Session => match key.parse().map(|id| app.archive()?.session_by_id(id)) {
                Ok(Ok(session)) => format!("{} {}", session.id().short(), session.caption()),
                _ => key.into(),
            },
            _ => key.into(),
        })
    }
}

/// Projects differ at the end of their paths, so it is the first folders that give way.
fn end_of_path(path: &str, room: usize) -> String {
    let mut shown = path.to_owned();
    for (start, _) in path.match_indices(['/', '\\']) {
        if shown.width() > room {
            shown = format!("…{}", &path[start..]);
        }
    }
    shown
}

fn by_size(a: &Sum, b: &Sum) -> Ordering {
    let by_tokens = a.tokens.total().cmp(&b.tokens.total());
    a.cost.compare(&b.cost).then(by_tokens)
}

fn cells(label: String, sum: &Sum, bar: String) -> [String; 7] {
    [
        label,
        human::tokens(sum.tokens.input),
        human::tokens(sum.tokens.output),
        human::tokens(sum.tokens.cache_read),
        human::tokens(sum.tokens.cache_write),
        money::rounded(&sum.cost),
        bar,
    ]
}

/// Fills this share of `room` columns, to an eighth of one.
fn bar(share: f64, room: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share * (room * PARTS.len()) as f64).ceil() as usize;
    "█".repeat(eighths / PARTS.len()) + PARTS[eighths % PARTS.len()]
}

/// Exact numbers between tabs, and no total, so that a script can add them up.
fn lines(rows: &[Row]) -> String {
    let mut out = String::new();
    for (key, sum) in rows {
        let fields = [
            key.unwrap_or(NO_KEY).to_owned(),
            sum.tokens.input.to_string(),
            sum.tokens.output.to_string(),
            sum.tokens.cache_read.to_string(),
            sum.tokens.cache_write.to_string(),
            money::plain(&sum.cost),
            money::unpriced_models(&sum.cost, ","),
        ];
        out += &fields.map(|field| crate::text::one_line(&field)).join("\t");
        out.push('\n');
    }
    out
}
