//! `sessions show`: a session's facts, some of its messages, or a memory.

use crate::archive::memories;
use crate::archive::reading::Overview;
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console, DIM};
use crate::cli::excerpt::excerpt;
use crate::cli::team_flags::TeamFlag;
use crate::error::{Error, Result};
use crate::model::{Message, MessageRange, Part, Session, SessionId, Tokens, UserNote, tool};
use crate::render::json::{self, overview::OverviewJson};
use crate::render::screen::fit;
use crate::render::{Detail, Page, text};
use crate::render::{human, money};
use crate::text::{Redactor, clean, one_line};

/// Stands before each line of a section.
const INDENT: &str = "  ";

/// Show a session's facts, a message with its neighbours, or a range
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sessions show last\n  sessions show 3f2a91c0:42 -C 2\n  sessions show 3f2a91c0:40-80"
)]
pub struct Show {
    /// The session, and after a colon a message's number or a range
    #[arg(value_name = "SESSION[:N|:A-B]")]
    session: String,
    /// How many messages before and after
    #[arg(long, short = 'C', value_name = "N", default_value_t = 0)]
    context: usize,
    #[command(flatten)]
    team: TeamFlag,
}

impl Show {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = self.team.archive(app)?.holder_named(&self.session)?;
        if let Some(name) = self.session.strip_prefix(memories::ID_PREFIX) {
            return super::memory::show(app, name);
        }
        let Part { session, range } = archive.find_part(&self.session)?;
        if let Some(range) = range {
            return match range.single() {
                Some(number) => show_message(app, session.id(), number, self.context),
                None if self.context == 0 => show_range(app, &session, range),
                None => Err(Error::invalid(
                    "--context goes with one message",
                    "widen the range",
                )),
            };
        }
        let overview = archive.overview(session.id())?;
        if app.globals.json {
            app.console.json([OverviewJson::of(&overview)])
        } else {
            app.console.page(&overview_text(&app.console, &overview))
        }
    }
}

fn show_message(app: &App, id: SessionId, number: u32, radius: usize) -> Result<()> {
    if app.globals.json {
        let messages = app
            .archive()?
            .holder_of(id)?
            .messages_around(id, number, radius, radius)?;
        app.console.json(messages.iter().map(json::message))
    } else {
        app.console.page(&excerpt(app, id, number, radius)?)
    }
}

fn show_range(app: &App, session: &Session, range: MessageRange) -> Result<()> {
    let messages = app
        .archive()?
        .holder_of(session.id())?
        .messages_in(session.id(), range)?;
    if app.globals.json {
        return app.console.json(messages.iter().map(json::message));
    }
    let messages: Vec<_> = messages.iter().collect();
    let blocks = Page::excerpt(session, &messages, Detail::Full, &Redactor::verbatim());
    app.console
        .page(&text::blocks(&blocks, app.console.is_styled))
}

fn overview_text(console: &Console, overview: &Overview) -> String {
    let session = &overview.session;
    let mut out = console.paint(BOLD, one_line(&session.caption())) + "\n\n";
    for (name, value) in facts(session) {
        let name = console.paint(DIM, format!("{name:13}"));
        out += &format!("{name}{}\n", one_line(&value));
    }
    let fitted = |line: String| fit(&line, console.width - INDENT.len());
    let lineage = lineage(overview).into_iter().map(fitted);
    let compactions = overview.summaries.iter().map(compaction).map(fitted);
    let notes = overview.notes.iter().flat_map(note_lines);
    out += &section(console, "Notes", notes.collect());
    out += &section(console, "Lineage", lineage.collect());
    out += &section(console, "Files changed", changed_files(overview));
    out += &section(console, "Commits", commits(overview));
    out += &section(console, "Pull requests", pull_requests(overview));
    out += &section(console, "Compactions", compactions.collect());
    out += &section(
        console,
        "Events",
        overview.events.iter().map(event).collect(),
    );
    out
}

/// Empty where there are no lines.
fn section(console: &Console, title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut out = format!("\n{}\n", console.paint(BOLD, title));
    for line in lines {
        out += &format!("{INDENT}{line}\n");
    }
    out
}

/// The name and value of each fact that has something to say.
fn facts(session: &Session) -> Vec<(&'static str, String)> {
    let header = &session.header;
    let id = session.id().to_string();
    let mut facts = vec![
        ("ID", id.clone()),
        ("Agent", session.agent().product().into()),
    ];
    if session.native_id() != id {
        facts.push(("Agent's ID", session.native_id().into()));
    }
    if let Some(project) = session.project() {
        facts.push(("Project", project.into()));
    }
    if let Some(folder) = session.folder()
        && session.project() != Some(folder)
    {
        facts.push(("Folder", folder.into()));
    }
    if let Some(branch) = &header.branch {
        facts.push(("Branch", branch.clone()));
    }
    if let Some(model) = session.model() {
        facts.push(("Model", model.into()));
    }
    facts.extend(header.author.clone().map(|author| ("Author", author)));
    if let Some(machine) = session.machine() {
        facts.push(("Machine", machine.into()));
    }
    facts.push(("Started", session.started().on_screen()));
    facts.push(("Last active", session.last_active().on_screen()));
    facts.push(("Messages", session.messages.to_string()));
    if session.tokens().total() > 0 {
        facts.push(("Tokens", tokens(session.tokens())));
    }
    facts.extend(money::explained(&session.cost).map(|cost| ("Cost", cost)));
    let states = states(session);
    if !states.is_empty() {
        facts.push(("State", states.join(", ")));
    }
    let tags = Vec::from_iter(session.tags());
    if !tags.is_empty() {
        facts.push(("Tags", tags.join(", ")));
    }
    if !header.skipped.is_empty() {
        facts.push(("Not read", header.skipped.to_string()));
    }
    facts
}

fn tokens(tokens: Tokens) -> String {
    format!(
        "{} in, {} out, {} cache read, {} cache write",
        human::tokens(tokens.input),
        human::tokens(tokens.output),
        human::tokens(tokens.cache_read),
        human::tokens(tokens.cache_write)
    )
}

fn states(session: &Session) -> Vec<&'static str> {
    let mut states = Vec::new();
    if session.header.pinned.value {
        states.push("pinned");
    }
    if session.is_ended() {
        states.push("ended");
    }
    if session.is_foreign() {
        states.push("foreign");
    }
    states
}

fn lineage(overview: &Overview) -> Vec<String> {
    let line = |relation: String, relative: &Session| {
        let title = one_line(&relative.caption());
        format!("{relation:11} {}  {title}", relative.id().short())
    };
    let mut lines = Vec::new();
    if let Some(parent) = &overview.parent
        && let Some(link) = overview.session.header.parent
    {
        lines.push(line(format!("{} of", link.relation), parent));
    }
    for child in &overview.children {
        if let Some(link) = child.header.parent {
            lines.push(line(link.relation.to_string(), child));
        }
    }
    lines
}

fn changed_files(overview: &Overview) -> Vec<String> {
    let mut lines = Vec::new();
    for (path, number) in &overview.files {
        let path = one_line(tool::relative(path, overview.session.folder()));
        lines.push(format!("{path}  (:{number})"));
    }
    lines
}

fn commits(overview: &Overview) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, commit) in &overview.commits {
        let hash = commit.hash.as_deref().unwrap_or("-");
        let place = place(overview, *id, commit.message);
        lines.push(format!("{hash:7}  {}  ({place})", commit.subject));
    }
    lines
}

fn pull_requests(overview: &Overview) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, request) in &overview.pull_requests {
        let mut line = request.url.clone();
        if let Some(title) = &request.title {
            line += &format!("  {title}");
        }
        let place = place(overview, *id, request.message);
        lines.push(format!("{line}  ({place})"));
    }
    lines
}

/// A reference to a message, which names its session only if that is a sub-agent.
fn place(overview: &Overview, id: SessionId, message: u32) -> String {
    if id == overview.session.id() {
        format!(":{message}")
    } else {
        format!("{}:{message}", id.short())
    }
}

fn note_lines(note: &UserNote) -> Vec<String> {
    let text = match note.message {
        Some(number) => format!(":{number}  {}", note.text),
        None => note.text.clone(),
    };
    clean(&text).lines().map(String::from).collect()
}

fn compaction(summary: &Message) -> String {
    let time = summary.time.on_screen();
    format!("{time}  :{}  {}", summary.number, one_line(&summary.text))
}

fn event(event: &Message) -> String {
    let time = event.time.on_screen();
    let kind = event.tool.as_deref().unwrap_or_default();
    format!("{time}  {kind:14}  {}", one_line(&event.text))
}
