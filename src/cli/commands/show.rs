use std::collections::BTreeMap;

use serde_json::json;

use crate::cli::app::App;
use crate::cli::console::{BOLD, DIM};
use crate::cli::human;
use crate::error::Result;
use crate::model::{Kind, Message, Session, SessionId, Transcript, tool};
use crate::ops::context::memory;
use crate::render::screen::fit;
use crate::render::{Detail, Page, json, text};
use crate::text::{Redactor, one_line};

/// Show a session's facts, or one message with its neighbours
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sessions show last\n  sessions show 3f2a91c0:42 -C 2")]
pub struct Show {
    /// The session, and after a colon the message's number
    #[arg(value_name = "SESSION[:N]")]
    session: String,
    /// How many messages before and after
    #[arg(long, short = 'C', value_name = "N", default_value_t = 0)]
    context: usize,
}

impl Show {
    pub fn run(self, app: &App) -> Result<()> {
        let home = app.caught_up_archive()?.home();
        if let Some(name) = self.session.strip_prefix(memory::ID_PREFIX) {
            return super::memory::show(app, name);
        }
        match app.archive()?.find_reference(&self.session)? {
            (session, Some(number)) if app.globals.json => {
                let around =
                    home.store
                        .read()?
                        .around(session.id(), number, self.context, self.context)?;
                app.console.json(around.iter().map(json::message))
            }
            (session, Some(number)) => {
                app.console
                    .page(&excerpt(app, session.id(), number, self.context)?)
            }
            (session, None) => {
                let overview = Overview::load(app, session.id())?;
                if app.globals.json {
                    app.console.json([overview.json()])
                } else {
                    app.console.page(&overview.text(app))
                }
            }
        }
    }
}

pub fn excerpt(app: &App, id: SessionId, number: u32, radius: usize) -> Result<String> {
    let db = app.archive()?.home().store.read()?;
    let around = db.around(id, number, radius, radius)?;
    let around: Vec<_> = around.iter().collect();
    let blocks = Page::excerpt(
        &db.session(id)?,
        &around,
        Detail::WithContext,
        &Redactor::verbatim(),
    );
    Ok(text::blocks(&blocks, app.console.is_styled))
}

struct Overview {
    session: Session,
    /// Each with how it is related.
    relatives: Vec<(String, Session)>,
    /// With the last message that changed each.
    files: BTreeMap<String, u32>,
    summaries: Vec<Message>,
    events: Vec<Message>,
}

impl Overview {
    fn load(app: &App, id: SessionId) -> Result<Self> {
        let db = app.archive()?.home().store.read()?;
        let outline: Transcript = db.outline(id)?;
        let mut relatives = Vec::new();
        if let Some(link) = outline.session.header.parent {
            relatives.extend(
                db.find_session(link.id)?
                    .map(|parent| (format!("{} of", link.relation), parent)),
            );
        }
        let children = db.children(id)?.into_iter();
        relatives.extend(
            children.filter_map(|child| Some((child.header.parent?.relation.to_string(), child))),
        );
        Ok(Self {
            relatives,
            files: db.changed_files(id)?,
            summaries: db.fill(id, &outline.of_kind(Kind::Summary).collect::<Vec<_>>())?,
            events: db.fill(id, &outline.events())?,
            session: outline.session,
        })
    }

    fn json(&self) -> serde_json::Value {
        let mut object = json::session(&self.session);
        let is_child = |other: &&Session| {
            other
                .header
                .parent
                .is_some_and(|link| link.id == self.session.id())
        };
        let children = self
            .relatives
            .iter()
            .map(|(_, other)| other)
            .filter(is_child);
        object["children"] = children.map(|child| json!(child.id())).collect();
        object["files"] = self.files.keys().cloned().collect();
        let event =
            |event: &Message| json!({ "time": event.time, "type": event.tool, "text": event.text });
        object["event_log"] = self.events.iter().map(event).collect();
        object
    }

    fn text(&self, app: &App) -> String {
        let (console, session) = (&app.console, &self.session);
        let mut out = console.paint(BOLD, one_line(&session.caption())) + "\n\n";
        for (name, value) in self.facts() {
            out += &format!(
                "{}{}\n",
                console.paint(DIM, format!("{name:13}")),
                one_line(&value)
            );
        }
        let mut section = |title: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                out += &format!("\n{}\n", console.paint(BOLD, title));
                out.extend(lines.iter().map(|line| format!("  {line}\n")));
            }
        };
        let brief = |line: String| fit(&line, console.width - 2);
        let relative = |(relation, other): &(String, Session)| {
            brief(format!(
                "{relation:11} {}  {}",
                other.id().short(),
                one_line(&other.caption())
            ))
        };
        section("Lineage", self.relatives.iter().map(relative).collect());
        let cwd = session.header.cwd.as_deref();
        let file = |(path, number): (&String, &u32)| {
            format!("{}  (:{number})", one_line(tool::relative(path, cwd)))
        };
        section("Files changed", self.files.iter().map(file).collect());
        let summary = |summary: &Message| {
            brief(format!(
                "{}  :{}  {}",
                summary.time.on_screen(),
                summary.number,
                one_line(&summary.text)
            ))
        };
        section("Compactions", self.summaries.iter().map(summary).collect());
        let event = |event: &Message| {
            format!(
                "{}  {:14}  {}",
                event.time.on_screen(),
                event.tool.as_deref().unwrap_or_default(),
                one_line(&event.text)
            )
        };
        section("Events", self.events.iter().map(event).collect());
        out
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let (session, header, tokens) =
            (&self.session, &self.session.header, self.session.tokens());
        let [input, output, read, written] = [
            tokens.input,
            tokens.output,
            tokens.cache_read,
            tokens.cache_write,
        ]
        .map(human::tokens);
        let states = [
            (header.pinned.value, "pinned"),
            (session.is_ended(), "ended"),
            (session.is_foreign(), "foreign"),
        ];
        let states: Vec<_> = states
            .iter()
            .filter_map(|(holds, state)| holds.then_some(*state))
            .collect();
        let facts = [
            ("ID", Some(session.id().to_string())),
            ("Agent", Some(session.agent().product().into())),
            (
                "Agent's ID",
                Some(session.native_id().into()).filter(|id| *id != session.id().to_string()),
            ),
            ("Project", header.project.clone()),
            (
                "Folder",
                header.cwd.clone().filter(|_| header.cwd != header.project),
            ),
            ("Branch", header.branch.clone()),
            ("Model", header.model.clone()),
            ("Started", Some(session.started().on_screen())),
            ("Last active", Some(session.last_active().on_screen())),
            ("Messages", Some(session.messages.to_string())),
            (
                "Tokens",
                (tokens.total() > 0).then(|| {
                    format!("{input} in, {output} out, {read} cache read, {written} cache write")
                }),
            ),
            ("State", (!states.is_empty()).then(|| states.join(", "))),
            (
                "Not read",
                (!header.skipped.is_empty()).then(|| header.skipped.to_string()),
            ),
        ];
        facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }
}
