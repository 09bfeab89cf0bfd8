use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::{Days, NaiveDate};
use serde_json::json;

use crate::cli::app::App;
use crate::cli::console::BOLD;
use crate::cli::filters::Filters;
use crate::cli::human::{self, count};
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::model::{Session, SessionId, Tokens};
use crate::store::Depth;

const MOST_ROWS: usize = 10;
const LARGEST: usize = 5;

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

#[derive(Clone, Copy, Default, serde::Serialize)]
struct Totals {
    sessions: u64,
    messages: u64,
    tokens: Tokens,
    bytes: u64,
}

impl Stats {
    pub fn run(self, app: &App) -> Result<()> {
        let (home, filter) = (app.caught_up_archive()?.home(), self.filters.resolve(app)?);
        let db = home.store.read()?;
        let sessions = db.sessions(&filter, Depth::WithSubagents, None)?;
        let sizes: HashMap<_, _> = db.sizes(&filter)?.into_iter().collect();
        let mut days = BTreeMap::<NaiveDate, u64>::new();
        for (time, messages) in db.activity(&filter)? {
            *days.entry(time.local().date_naive()).or_default() += messages;
        }
        drop(db);
        let by = |key: fn(&Session) -> Option<String>| totals_by(&sessions, &sizes, key);
        let total = by(|_| None).pop().unwrap_or_default().1;
        let groups = [
            ("Agent", by(|session| Some(session.agent().to_string()))),
            ("Project", by(|session| session.header.project.clone())),
            ("Model", by(|session| session.header.model.clone())),
        ];
        let (largest, file) = (largest(&sessions, &sizes), home.store.bytes()?);
        if app.globals.json {
            let mut object = json!(total);
            object["database_bytes"] = json!(file);
            for (name, rows) in &groups {
                object[format!("by_{}", name.to_lowercase())] =
                    rows.iter().map(|(key, of)| (key, json!(of))).collect();
            }
            object["activity"] = days
                .iter()
                .map(|(day, messages)| (day.to_string(), *messages))
                .collect();
            object["largest"] = largest
                .iter()
                .map(|(of, bytes)| json!({ "id": of.id(), "bytes": bytes }))
                .collect();
            return app.console.json([object]);
        }
        if sessions.is_empty() && app.explain_if_empty()? {
            return Ok(());
        }
        let mut parts = vec![format!(
            "{}, {}, {} tokens. The database takes {}.\n",
            count(total.sessions, "session"),
            count(total.messages, "message"),
            human::tokens(total.tokens.total()),
            human::bytes(file)
        )];
        parts.extend(
            groups
                .iter()
                .map(|(name, rows)| group_table(app, name, rows)),
        );
        parts.extend(chart(app, &days));
        let mut table = Table::new(
            &app.console,
            [
                Text("Largest"),
                Wide("Title"),
                Text("Active"),
                Number("Disk"),
            ],
        );
        for (session, bytes) in largest {
            table.row([
                session.id().short(),
                session.caption(),
                table.time(session.last_active()),
                human::bytes(bytes),
            ]);
        }
        parts.push(table.aligned());
        app.console.page(&parts.join("\n"))
    }
}

/// The largest on disk first. A sub-agent adds its work, but is no session of its own.
fn totals_by(
    sessions: &[Session],
    sizes: &HashMap<SessionId, u64>,
    key: fn(&Session) -> Option<String>,
) -> Vec<(String, Totals)> {
    let mut groups = BTreeMap::<String, Totals>::new();
    for session in sessions {
        let totals = groups
            .entry(key(session).unwrap_or("-".into()))
            .or_default();
        totals.sessions += u64::from(session.header.supervisor().is_none());
        totals.messages += session.messages;
        totals.tokens = totals.tokens.plus(session.tokens());
        totals.bytes += sizes.get(&session.id()).unwrap_or(&0);
    }
    let mut rows: Vec<_> = groups.into_iter().collect();
    rows.sort_by_key(|(_, totals)| Reverse(totals.bytes));
    rows
}

fn largest<'a>(
    sessions: &'a [Session],
    sizes: &HashMap<SessionId, u64>,
) -> Vec<(&'a Session, u64)> {
    let mut families = HashMap::<SessionId, u64>::new();
    for session in sessions {
        *families
            .entry(session.header.supervisor().unwrap_or(session.id()))
            .or_default() += sizes.get(&session.id()).unwrap_or(&0);
    }
    let mut largest: Vec<_> = sessions
        .iter()
        .filter_map(|one| Some((one, *families.get(&one.id())?)))
        .collect();
    largest.sort_by_key(|(_, bytes)| Reverse(*bytes));
    largest.truncate(LARGEST);
    largest
}

fn group_table(app: &App, name: &'static str, rows: &[(String, Totals)]) -> String {
    let columns = [
        Wide(name),
        Number("Sessions"),
        Number("Messages"),
        Number("Tokens"),
        Number("Disk"),
    ];
    let mut table = Table::new(&app.console, columns);
    for (key, totals) in rows.iter().take(MOST_ROWS) {
        let (tokens, bytes) = (
            human::tokens(totals.tokens.total()),
            human::bytes(totals.bytes),
        );
        let key = human::path(key.as_ref(), &app.environment);
        table.row([
            key,
            totals.sessions.to_string(),
            totals.messages.to_string(),
            tokens,
            bytes,
        ]);
    }
    let more = (rows.len() > MOST_ROWS).then(|| format!("and {} more\n", rows.len() - MOST_ROWS));
    table.aligned() + &more.unwrap_or_default()
}

/// One bar for each of a dozen equal stretches of days, at most.
fn chart(app: &App, days: &BTreeMap<NaiveDate, u64>) -> Option<String> {
    const BARS: u64 = 12;
    let (first, last) = (*days.first_key_value()?.0, *days.last_key_value()?.0);
    let offset = |day: NaiveDate| (day - first).num_days().unsigned_abs();
    let stretch = (offset(last) + 1).div_ceil(BARS);
    let mut bars = vec![0; (offset(last) / stretch + 1) as usize];
    days.iter()
        .for_each(|(day, messages)| bars[(offset(*day) / stretch) as usize] += messages);
    let (most, room) = (*bars.iter().max()?, app.console.width.min(80) as u64 - 22);
    let unit = if stretch == 1 {
        "day".into()
    } else {
        count(stretch, "day")
    };
    let mut out = app.console.paint(BOLD, format!("Messages per {unit}")) + "\n";
    for (index, messages) in (0..).zip(bars) {
        let bar = "█".repeat((messages * room).div_ceil(most.max(1)) as usize);
        out += format!(
            "{} {messages:>9}  {bar}",
            first.checked_add_days(Days::new(index * stretch))?
        )
        .trim_end();
        out.push('\n');
    }
    Some(out)
}
