use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::show::excerpt;
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console, DIM, ID, MATCH, note};
use crate::cli::filters::Filters;
use crate::cli::values::{positive, variant};
use crate::error::Result;
use crate::model::Kind;
use crate::ops::context::memory::{self, MemoryHit};
use crate::render::json;
use crate::render::screen::{ago, fit, pieces, pieces_within};
use crate::search::{self, Hit, SearchMode, SearchOptions, SearchResult};
use crate::store::Depth;
use crate::text::{Redactor, one_line};

/// Find sessions by any words in them
#[derive(clap::Args)]
#[command(
    after_help = "\"a phrase\", prefix* and a OR b work. Any other text is just words.

Examples:
  sessions search segfault connection pool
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
    limit: std::num::NonZeroUsize,
    /// Only in: prompt, reply, thinking, tool_call, tool_result, summary, context, attachment, event, snapshot, title
    #[arg(long = "in", value_name = "KIND", value_delimiter = ',', value_parser = variant::<Kind>)]
    kinds: Vec<Kind>,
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
    /// The query is a literal substring
    #[arg(long, short = 'F', conflicts_with = "regex")]
    fixed_strings: bool,
    /// The query is a regular expression
    #[arg(long)]
    regex: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Sort {
    #[value(alias = "relevance")]
    Best,
    Recent,
}

impl Search {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let (home, query, options) = (
            app.caught_up_archive()?.home(),
            self.query.join(" "),
            self.options(app)?,
        );
        let found = search::search(&home.store, &query, &options, &Redactor::verbatim())?;
        let memories = memory::search(&home.memories(), &query, &options, &Redactor::verbatim())?;
        if found.results.is_empty() && memories.is_empty() {
            if !app.explain_if_empty()? {
                let has_none = home
                    .store
                    .read()?
                    .sessions(&options.filter, Depth::TopLevel, Some(1))?
                    .is_empty();
                note(if has_none {
                    "No session fits these filters.".into()
                } else {
                    format!("Nothing matches {}.", one_line(&query))
                });
            }
            return Ok(Exit::NothingFound);
        }
        found.remarks().iter().for_each(note);
        if app.globals.json {
            let mut objects: Vec<_> = memories
                .iter()
                .map(json::results::ResultJson::of_memory)
                .collect();
            for result in &found.results {
                objects.push(self.object(app, result)?);
            }
            app.console.json(objects)?;
        } else {
            let mut entries: Vec<_> = memories
                .iter()
                .map(|hit| memory_entry(&app.console, hit))
                .collect();
            for result in &found.results {
                entries.push(self.entry(app, result)?);
            }
            app.console
                .page(&entries.join(if app.console.is_terminal { "\n" } else { "" }))?;
        }
        if found.has_more && app.console.is_terminal {
            note("\nMore sessions match; raise --limit, or add a word.");
        }
        Ok(Exit::Done)
    }

    fn options(&self, app: &App) -> Result<SearchOptions> {
        Ok(SearchOptions {
            filter: self.filters.resolve(app)?,
            session: self
                .session
                .as_ref()
                .map(|wanted| app.archive()?.find_loosely(wanted).map(|found| found.id()))
                .transpose()?,
            limit: self.limit.get(),
            kinds: self.kinds.clone(),
            mode: match self {
                Self { regex: true, .. } => SearchMode::Regex,
                Self {
                    fixed_strings: true,
                    ..
                } => SearchMode::Literal,
                Self { exact: true, .. } => SearchMode::Exact,
                _ => SearchMode::Smart,
            },
            tool: self.tool.clone(),
            without: self.without.clone(),
            by_recency: self.sort == Sort::Recent,
        })
    }

    fn object(&self, app: &App, result: &SearchResult) -> Result<json::results::ResultJson> {
        let mut hits = Vec::new();
        for hit in &result.hits {
            let context = match self.context {
                Some(radius) if hit.message > 0 => Some(app.archive()?.messages_around(
                    hit.holder(result),
                    hit.message,
                    radius,
                    radius,
                )?),
                _ => None,
            };
            hits.push(json::results::HitJson::of(hit, context.as_deref()));
        }
        Ok(json::results::ResultJson::of_session(result, hits))
    }

    fn entry(&self, app: &App, result: &SearchResult) -> Result<String> {
        let (console, session) = (&app.console, &result.session);
        let (title, project) = (
            one_line(&session.caption()),
            one_line(session.project_name()),
        );
        let reference = |hit: &Hit| hit.reference(result);
        if !console.is_terminal && self.context.is_none() {
            let quoted = |hit: &Hit| {
                format!(
                    "{}\t{}",
                    reference(hit),
                    highlighted(console, &hit.snippet, &hit.highlights)
                )
            };
            let time = session.last_active().on_screen();
            return Ok(match self.session {
                Some(_) => result.hits.iter().map(|hit| quoted(hit) + "\n").collect(),
                None => {
                    let hits: String = result
                        .hits
                        .iter()
                        .map(|hit| format!("\t{}", quoted(hit)))
                        .collect();
                    format!(
                        "{}\t{title}\t{}\t{project}\t{time}{hits}\n",
                        session.id(),
                        session.agent()
                    )
                }
            });
        }
        let facts = format!(
            "{}, {}, {}",
            session.agent(),
            fit(&project, 18),
            ago(session.last_active())
        );
        let mut entry = heading(console, &session.id().short(), &title, &facts);
        for hit in &result.hits {
            entry += &hit_line(
                console,
                &format!("{} {}", reference(hit), hit.kind),
                &hit.snippet,
                &hit.highlights,
            );
            if let Some(radius) = self.context.filter(|_| hit.message > 0) {
                let text = excerpt(app, hit.holder(result), hit.message, radius)?;
                entry.extend(
                    text.lines()
                        .map(|line| format!("    {line}").trim_end().to_owned() + "\n"),
                );
            }
        }
        Ok(entry)
    }
}

fn memory_entry(console: &Console, hit: &MemoryHit) -> String {
    let id = one_line(&hit.memory.id());
    if console.is_terminal {
        heading(console, &id, "", &ago(hit.memory.modified))
            + &hit_line(console, "memory", &hit.snippet, &hit.highlights)
    } else {
        format!(
            "{id}\t{}\n",
            highlighted(console, &hit.snippet, &hit.highlights)
        )
    }
}

fn heading(console: &Console, id: &str, title: &str, facts: &str) -> String {
    let title = fit(
        title,
        console.width.saturating_sub(id.width() + facts.width() + 4),
    );
    format!(
        "{}  {}  {}\n",
        console.paint(ID, id),
        console.paint(BOLD, title),
        console.paint(DIM, facts)
    )
}

fn hit_line(console: &Console, label: &str, snippet: &str, highlights: &[Range<usize>]) -> String {
    let shown = pieces_within(
        snippet,
        highlights,
        console.width.saturating_sub(label.width() + 4),
    );
    let text: String = shown
        .iter()
        .map(|(text, is_match)| paint(console, text, *is_match))
        .collect();
    format!("  {}  {text}\n", console.paint(DIM, label))
}

fn highlighted(console: &Console, snippet: &str, highlights: &[Range<usize>]) -> String {
    pieces(snippet, highlights)
        .iter()
        .map(|(text, is_match)| paint(console, text, *is_match))
        .collect()
}

fn paint(console: &Console, text: &str, is_match: bool) -> String {
    if is_match && !text.is_empty() {
        console.paint(MATCH, text)
    } else {
        text.into()
    }
}
