//! The first page: the latest sessions, or those that match what is in the search box.

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::filter_form::{choice, filter_form, team_fields};
use super::pieces::{self, about, highlighted, line, masked, pager};
use crate::archive::Archive;
use crate::archive::search::{Hit, MatchKind, SearchBasis, SearchOptions, SearchResult, ToolGroup};
use crate::archive::sessions::Depth;
use crate::error::Result;
use crate::model::{Filter, Kind, Session};
use crate::render::human::{self, count};
use crate::text::{Redactor, is_stop_word};
use crate::web::address::{Address, Paging, TypedFilter, parse};
use crate::web::site::Site;

const SESSIONS_PER_PAGE: usize = 50;
const RESULTS_PER_PAGE: usize = 20;
const NAME_CHARS: usize = 100;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Query {
    q: String,
    within: Option<Within>,
    /// The script asks for the quick answer by words first, and for the better one in a pause.
    #[serde(skip_serializing)]
    words: bool,
}

#[derive(Clone, Copy, Deserialize, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Within {
    Prompts,
    Dialogue,
    Commands,
    Edits,
}

pub fn page(site: &Site, encoded: &str) -> Result<Markup> {
    let query: Query = parse(encoded)?;
    let typed: TypedFilter = parse(encoded)?;
    let archive = &typed.widen(&site.archive)?;
    let paging: Paging = parse(encoded)?;
    let is_search = !query.q.trim().is_empty();
    let version = (!is_search).then(|| site.version_of_list()).transpose()?;
    let address = || Address::of("/").with(&query).with(&typed);

    let content = typed.resolve(archive).and_then(|filter| {
        let (content, has_more) = if is_search {
            results(archive, &query, filter, paging)?
        } else {
            latest(site, archive, &filter, paging)?
        };
        Ok(html! { (content) (pager(paging, has_more, address)) })
    });
    let places = <Within as strum::VariantArray>::VARIANTS.iter();
    let places = places.map(|place| (place.to_string(), format!("In {place}")));
    let chosen = query.within.map(|place| place.to_string());
    let within = html! {
        @if is_search { (choice("within", "Anywhere", &chosen.unwrap_or_default(), places)) }
        (team_fields(archive, &typed)?)
    };
    Ok(html! {
        div.page.list data-title=(if is_search { query.q.as_str() } else { "Sessions" })
            data-version=[version] data-can-improve[is_search && query.words && archive.has_model() && !archive.includes_team()] {
            h1.unseen { "Sessions" }
            (filter_form(archive, &typed, within)?)
            (pieces::content(archive, content))
        }
    })
}

/// A page of the list, and whether another follows.
fn latest(
    site: &Site,
    archive: &Archive,
    filter: &Filter,
    paging: Paging,
) -> Result<(Markup, bool)> {
    let skipped = paging.skipped(SESSIONS_PER_PAGE);
    let limit = skipped + SESSIONS_PER_PAGE;
    let total = archive.count_sessions(filter, Depth::Conversations)?;
    if total == 0 {
        return Ok((nothing_listed(site, archive)?, false));
    }
    let sessions = archive.list_up_to(filter, Depth::Conversations, Some(limit))?;
    let sessions: Vec<_> = sessions.iter().skip(skipped).map(masked).collect();
    let day_of = |session: &Session| session.last_active().local().date_naive();
    let markup = html! {
        p.count role="status" { (count(total, "session")) }
        @for of_day in sessions.chunk_by(|a, b| day_of(a) == day_of(b)) {
            h2.day { (day_of(&of_day[0]).format("%A, %Y-%m-%d")) }
            ul.sessions {
                @for session in of_day {
                    li {
                        a.title href=(Address::of_session(session.id())) { (session.caption()) }
                        (about(session))
                    }
                }
            }
        }
    };
    Ok((markup, total > limit))
}

fn nothing_listed(site: &Site, archive: &Archive) -> Result<Markup> {
    Ok(html! {
        div.empty role="status" {
            @if site.watcher.is_importing() {
                p { "Reading your agents' history. Sessions appear here as they come in." }
            } @else if archive.is_empty()? {
                p { "There are no sessions yet. Talk to one of your agents, or run " code { "sessions import PATH" } "." }
                @if archive.imports_by_itself() {
                    p { "Looked in:" }
                    ul {
                        @for (agent, folder) in archive.folders_worth_naming()? {
                            li { (agent.product()) ": " code { (human::path(&folder, archive.environment())) } }
                        }
                    }
                }
            } @else {
                p { "No session fits these filters. " a href="/" { "Show all" } }
            }
        }
    })
}

/// A page of results, and whether another follows.
fn results(
    archive: &Archive,
    query: &Query,
    filter: Filter,
    paging: Paging,
) -> Result<(Markup, bool)> {
    let skipped = paging.skipped(RESULTS_PER_PAGE);
    let is_narrowed = filter != Filter::default() || query.within.is_some();
    let mut options = SearchOptions {
        filter,
        limit: skipped + RESULTS_PER_PAGE,
        ..SearchOptions::default()
    };
    if query.words {
        options.basis = SearchBasis::Words;
    }
    match query.within {
        Some(Within::Prompts) => options.kinds = vec![Kind::Prompt],
        Some(Within::Dialogue) => options.kinds = vec![Kind::Prompt, Kind::Reply, Kind::Summary],
        Some(Within::Commands) => options.tool_kind = Some(ToolGroup::Shell),
        Some(Within::Edits) => options.tool_kind = Some(ToolGroup::Edit),
        None => {}
    }
    let matches = archive.search_while_typing(&query.q, &options, &Redactor::masking())?;
    let found = &matches.sessions;
    let markup = html! {
        div role="status" {
            @for remark in found.remarks() { p.remark { (remark) } }
            @if matches.is_empty() {
                p.empty {
                    "Nothing matches"
                    @if is_narrowed {
                        " with these filters. "
                        a href=(Address::of("/").and("q", &query.q)) { "Search everything" }
                    } @else { "." }
                }
            }
        }
        ul.sessions {
            @for hit in matches.memories.iter().filter(|_| skipped == 0) {
                li {
                    span.title { "Memory: " (line(&hit.memory.name, NAME_CHARS)) }
                    div.hit { (highlighted(&hit.snippet, &hit.highlights)) }
                }
            }
            @for result in found.results.iter().skip(skipped) { li { (session_with_hits(result)) } }
        }
    };
    Ok((markup, found.has_more))
}

fn session_with_hits(result: &SearchResult) -> Markup {
    let session = masked(&result.session);
    let best = result.hits.iter().find(|hit| hit.message > 0);
    let target = best.map_or(Address::of_session(session.id()), |hit| {
        address_of(hit, result)
    });
    html! {
        a.title href=(target) { (session.caption()) }
        @if result.fit == MatchKind::Meaning { " " span.tag { "by meaning" } }
        (about(&session))
        @for hit in &result.hits {
            a.hit href=(address_of(hit, result)) {
                span.kind { (label_of(hit)) }
                span { (highlighted(&hit.snippet, &hit.highlights)) }
            }
        }
    }
}

/// The hit's message, with the words that matched marked in it.
fn address_of(hit: &Hit, result: &SearchResult) -> Address {
    if hit.message == 0 {
        return Address::of_session(hit.holder(result));
    }
    let marked = hit.highlights.iter().cloned();
    let mut words: Vec<_> = marked.filter_map(|range| hit.snippet.get(range)).collect();
    // The page marks these letters wherever they stand, so `to` would light up half of a message.
    let is_keyword = |word: &&str| !is_stop_word(&word.to_lowercase());
    if words.iter().any(is_keyword) {
        words.retain(is_keyword);
    }
    words.sort_unstable();
    words.dedup();
    Address::of_message(hit.holder(result), hit.message).and("mark", words.join(" "))
}

fn label_of(hit: &Hit) -> &'static str {
    match hit.kind {
        _ if hit.subagent.is_some() => "sub-agent",
        Kind::ToolCall if hit.command.is_some() => "command",
        Kind::ToolCall => "call",
        Kind::ToolResult => "output",
        other => other.into(),
    }
}
