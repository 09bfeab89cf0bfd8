//! `sessions search`: the sessions and memories that match, for a person, a pipe or a program.

use std::num::NonZeroUsize;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::archive::search::{
    Hit, Matches, MemoryHit, SearchBasis, SearchMode, SearchOptions, SearchResult, ToolGroup,
};
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console, DIM, ID, MATCH, note};
use crate::cli::excerpt::excerpt;
use crate::cli::filters::Filters;
use crate::cli::team_flags::TeamFilter;
use crate::cli::values::{positive, variant};
use crate::error::Result;
use crate::model::{Filter, Kind};
use crate::render::human;
use crate::render::json::results::{HitJson, ResultJson};
use crate::render::screen::{ago, fit, pieces, pieces_within};
use crate::text::{Redactor, one_line};

/// A project's name is cut to this many columns.
const PROJECT_WIDTH: usize = 18;
/// The columns that the spaces around the parts of a line take.
const SPACING: usize = 4;
/// A longer command is a script, of which only a snippet is shown.
const MOST_COMMAND_LINES: usize = 4;

/// Find sessions by words in them, or by what they were about
#[derive(clap::Args)]
#[command(
    after_help = "\"a phrase\", prefix* and a OR b work. Any other text is just words.

Examples:
  sessions search segfault connection pool
  sessions search when did we stop retrying uploads
  sessions search '\"borrow checker\"' --here --since 2w
  sessions search -F -- '--no-verify'"
)]
pub struct Search {
    /// What to look for
    #[arg(required = true)]
    query: Vec<String>,
    /// List every hit in this session
    #[arg(long)]
    session: Option<String>,
    /// How many sessions
    #[arg(long, short = 'n', value_name = "N", default_value = "20", value_parser = positive)]
    limit: NonZeroUsize,
    /// Only in: prompt, reply, thinking, tool_call, tool_result, summary, context, attachment,
    /// event, snapshot, title
    #[arg(long = "in", value_name = "KIND", value_delimiter = ',', value_parser = variant::<Kind>)]
    kinds: Vec<Kind>,
    /// Only in the calls and results of one kind of tool: shell, read, edit or search
    #[arg(long, value_name = "KIND", value_parser = variant::<ToolGroup>)]
    tool_kind: Option<ToolGroup>,
    /// Only in this tool's calls and results
    #[arg(long)]
    tool: Option<String>,
    /// Leave out sessions that hold this word
    #[arg(long = "not", value_name = "WORD")]
    without: Vec<String>,
    /// The order
    #[arg(long, default_value = "best", ignore_case = true)]
    sort: Sort,
    /// Show each hit whole, with N messages around it
    #[arg(long, short = 'C', value_name = "N")]
    context: Option<usize>,
    /// Every word must be in one message, and none is corrected
    #[arg(long)]
    exact: bool,
    /// Go by words alone, although a model is set up
    #[arg(long)]
    words: bool,
    /// Go by meaning too, whatever the query; see `setup meaning`
    #[arg(long, conflicts_with_all = ["words", "exact", "fixed_strings", "regex"])]
    meaning: bool,
    /// The query is a literal substring
    #[arg(long, short = 'F', conflicts_with = "regex")]
    fixed_strings: bool,
    /// The query is a regular expression
    #[arg(long)]
    regex: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    team: TeamFilter,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Sort {
    #[value(alias = "relevance")]
    Best,
    Recent,
}

/// A period chooses whole sessions, so under one each hit shows its own date.
#[derive(Clone, Copy)]
enum Dates {
    Shown,
    Hidden,
}

impl Dates {
    fn under(filter: &Filter) -> Self {
        if filter.has_period() {
            Self::Shown
        } else {
            Self::Hidden
        }
    }

    /// Nothing, or the date and a space.
    fn of(self, hit: &Hit) -> String {
        match self {
            Self::Shown => format!("{} ", hit.time.local().date_naive()),
            Self::Hidden => String::new(),
        }
    }
}

impl Search {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let archive = self.team.archive(app)?;
        let query = self.query.join(" ");
        let options = self.options(app)?;
        let mut matches = archive.search_with_memories(&query, &options, &Redactor::verbatim())?;
        if matches.is_empty() {
            if let Some(remark) = matches.sessions.fallback_remark() {
                note(remark);
            }
            explain_no_match(app, &query, &options.filter)?;
            if let Some(flag) = self
                .query
                .iter()
                .skip(1)
                .find(|word| word.starts_with("--"))
            {
                let flag = one_line(flag);
                note(format!(
                    "{flag} was taken as a word. A flag goes before the `--`."
                ));
            }
            return Ok(Exit::NothingFound);
        }
        for remark in matches.sessions.remarks() {
            note(remark);
        }
        if app.globals.json {
            let results = matches.sessions.results.iter_mut();
            archive.add_costs(results.map(|result| &mut result.session))?;
            self.print_json(app, &matches)?;
        } else {
            self.print_text(app, &matches, Dates::under(&options.filter))?;
        }
        if matches.sessions.has_more && app.console.is_terminal {
            note("\nMore sessions match; raise --limit, or add a word.");
        }
        Ok(Exit::Done)
    }

    fn options(&self, app: &App) -> Result<SearchOptions> {
        let mut options = SearchOptions {
            filter: self.team.narrow(app, self.filters.resolve(app)?)?,
            limit: self.limit.get(),
            kinds: self.kinds.clone(),
            mode: self.mode(),
            basis: self.basis(),
            tool: self.tool.clone(),
            tool_kind: self.tool_kind,
            without: self.without.clone(),
            by_recency: self.sort == Sort::Recent,
            ..SearchOptions::default()
        };
        if let Some(wanted) = &self.session {
            options.session = Some(
                app.archive()?
                    .holder_named(wanted)?
                    .find_loosely(wanted)?
                    .id(),
            );
        }
        Ok(options)
    }

    fn mode(&self) -> SearchMode {
        if self.regex {
            SearchMode::Regex
        } else if self.fixed_strings {
            SearchMode::Literal
        } else if self.exact {
            SearchMode::Exact
        } else {
            SearchMode::Smart
        }
    }

    fn basis(&self) -> SearchBasis {
        if self.meaning {
            SearchBasis::Meaning
        } else if self.words {
            SearchBasis::Words
        } else {
            SearchBasis::Auto
        }
    }

    /// How many messages to show around a hit. One in the title has no neighbours.
    fn radius(&self, hit: &Hit) -> Option<usize> {
        if hit.message == 0 { None } else { self.context }
    }

    fn print_json(&self, app: &App, matches: &Matches) -> Result<()> {
        let archive = app.archive()?;
        let mut objects: Vec<_> = matches.memories.iter().map(ResultJson::of_memory).collect();
        for result in &matches.sessions.results {
            let mut hits = Vec::new();
            for hit in &result.hits {
                let around = |radius| {
                    let id = hit.holder(result);
                    archive
                        .holder_of(id)?
                        .messages_around(id, hit.message, radius, radius)
                };
                let context = self.radius(hit).map(around).transpose()?;
                hits.push(HitJson::of(hit, context.as_deref()));
            }
            objects.push(ResultJson::of_session(result, hits));
        }
        app.console.json(objects)
    }

    fn print_text(&self, app: &App, matches: &Matches, dates: Dates) -> Result<()> {
        let console = &app.console;
        let mut entries = Vec::new();
        for hit in &matches.memories {
            entries.push(memory_entry(console, hit));
        }
        for result in &matches.sessions.results {
            entries.push(if console.is_terminal || self.context.is_some() {
                self.entry_for_a_person(app, result, dates)?
            } else if self.session.is_some() {
                hit_fields(console, result, dates)
                    .into_iter()
                    .map(|line| line + "\n")
                    .collect()
            } else {
                session_line(console, result, dates)
            });
        }
        let separator = if console.is_terminal { "\n" } else { "" };
        console.page(&entries.join(separator))
    }

    fn entry_for_a_person(&self, app: &App, result: &SearchResult, dates: Dates) -> Result<String> {
        let console = &app.console;
        let session = &result.session;
        let title = one_line(&session.caption());
        let facts = format!(
            "{}, {}, {}",
            human::maker(session),
            fit(&one_line(session.project_name()), PROJECT_WIDTH),
            ago(session.last_active())
        );
        let mut entry = heading(console, &session.id().short(), &title, &facts);
        for hit in &result.hits {
            let label = format!("{} {}{}", hit.reference(result), dates.of(hit), hit.kind);
            entry += &match &hit.command {
                Some(command) if command.lines().count() <= MOST_COMMAND_LINES => {
                    command_lines(console, &label, hit, command)
                }
                _ => hit_line(console, &label, &hit.snippet, &hit.highlights),
            };
            if let Some(radius) = self.radius(hit) {
                for line in excerpt(app, hit.holder(result), hit.message, radius)?.lines() {
                    entry += format!("    {line}").trim_end();
                    entry.push('\n');
                }
            }
        }
        Ok(entry)
    }
}

fn explain_no_match(app: &App, query: &str, filter: &Filter) -> Result<()> {
    if app.explain_if_empty()? {
        return Ok(());
    }
    if app.archive()?.has_sessions(filter)? {
        note(format!("Nothing matches {}.", one_line(query)));
    } else {
        note("No session fits these filters.");
    }
    Ok(())
}

/// A session and its hits as one line of tab-separated fields.
fn session_line(console: &Console, result: &SearchResult, dates: Dates) -> String {
    let session = &result.session;
    let mut fields = vec![
        session.id().to_string(),
        one_line(&session.caption()),
        session.agent().to_string(),
        one_line(session.project_name()),
        session.last_active().on_screen(),
    ];
    fields.extend(hit_fields(console, result, dates));
    fields.join("\t") + "\n"
}

/// For each hit, its reference and its snippet with a tab between them.
fn hit_fields(console: &Console, result: &SearchResult, dates: Dates) -> Vec<String> {
    let fields = |hit: &Hit| {
        let snippet = highlighted(console, pieces(&hit.snippet, &hit.highlights));
        format!("{}\t{}{snippet}", hit.reference(result), dates.of(hit))
    };
    result.hits.iter().map(fields).collect()
}

fn memory_entry(console: &Console, hit: &MemoryHit) -> String {
    let id = one_line(&hit.memory.id());
    if console.is_terminal {
        heading(console, &id, "", &ago(hit.memory.modified))
            + &hit_line(console, "memory", &hit.snippet, &hit.highlights)
    } else {
        let snippet = highlighted(console, pieces(&hit.snippet, &hit.highlights));
        format!("{id}\t{snippet}\n")
    }
}

fn heading(console: &Console, id: &str, title: &str, facts: &str) -> String {
    let room = console
        .width
        .saturating_sub(id.width() + facts.width() + SPACING);
    format!(
        "{}  {}  {}\n",
        console.paint(ID, id),
        console.paint(BOLD, fit(title, room)),
        console.paint(DIM, facts)
    )
}

fn hit_line(console: &Console, label: &str, snippet: &str, highlights: &[Range<usize>]) -> String {
    let room = console.width.saturating_sub(label.width() + SPACING);
    let snippet = highlighted(console, pieces_within(snippet, highlights, room));
    format!("  {}  {snippet}\n", console.paint(DIM, label))
}

/// A command is not cut, and one of several lines is not indented, so that it can be pasted.
fn command_lines(console: &Console, label: &str, hit: &Hit, command: &str) -> String {
    let label = console.paint(DIM, label);
    if hit.snippet == command {
        let command = highlighted(console, pieces(command, &hit.highlights));
        format!("  {label}  {command}\n")
    } else {
        format!("  {label}\n{command}\n")
    }
}

fn highlighted(console: &Console, pieces: Vec<(impl AsRef<str>, bool)>) -> String {
    let mut out = String::new();
    for (text, is_match) in pieces {
        let text = text.as_ref();
        if is_match && !text.is_empty() {
            out += &console.paint(MATCH, text);
        } else {
            out += text;
        }
    }
    out
}
