//! What was done, by day and project, a week at a time.

use chrono::{Days, NaiveDate};
use maud::{Markup, html};

use super::filter_form::filter_form;
use super::pieces::{line, masked, problem};
use crate::archive::Archive;
use crate::archive::journal::{Entry, Work, start_of_week_before};
use crate::archive::sessions::Depth;
use crate::error::Result;
use crate::model::{Filter, Timestamp, tool};
use crate::render::human::count;
use crate::render::journal::requests;
use crate::text::Redactor;
use crate::web::address::{Address, TypedFilter, parse};

const MOST_REQUESTS: usize = 6;
const LINE_CHARS: usize = 140;
const WEEK: Days = Days::new(7);
const DAY: Days = Days::new(1);

pub fn page(archive: &Archive, encoded: &str) -> Result<Markup> {
    let typed: TypedFilter = parse(encoded)?;
    Ok(html! {
        div.page data-title="Journal" {
            h1.unseen { "Journal" }
            (filter_form(archive, &typed, html! {})?)
            div #content { (period(archive, &typed).unwrap_or_else(|error| problem(&error))) }
        }
    })
}

fn period(archive: &Archive, typed: &TypedFilter) -> Result<Markup> {
    let mut filter = typed.resolve(archive)?;
    let end = match filter.until {
        Some(until) => until,
        None => end_of_latest_work(archive, &filter)?,
    };
    filter.since = filter.since.or_else(|| start_of_week_before(Some(end)));
    let day_of = |time: Timestamp| time.local().date_naive();
    let first = day_of(filter.since.unwrap_or_default());
    let last = day_of(Timestamp::from_millis(end.millis() - 1)).max(first);
    let week = |first: Option<NaiveDate>, last: Option<NaiveDate>| {
        Some(Address::of("/journal").with(&typed.between(first?, last?)))
    };
    let earlier = week(first.checked_sub_days(WEEK), first.checked_sub_days(DAY));
    let later = week(last.checked_add_days(DAY), last.checked_add_days(WEEK));
    let later = later.filter(|_| last < day_of(Timestamp::now()));

    let entries = archive.journal(&filter)?;
    Ok(html! {
        nav.pager aria-label="Weeks" {
            @if let Some(earlier) = earlier { a href=(earlier) { "← Earlier" } }
            span { (first) " to " (last) }
            @if let Some(later) = later { a href=(later) { "Later →" } }
        }
        @if entries.is_empty() { p.empty role="status" { "Nothing was done in this period." } }
        @for of_day in entries.chunk_by(|a, b| a.day == b.day).rev() {
            h2.day { (of_day[0].day.format("%A, %Y-%m-%d")) }
            ul.sessions {
                @for entry in of_day {
                    @for work in &entry.sessions { li { (item(entry, work)) } }
                }
            }
        }
    })
}

/// After a holiday the last seven days would be an empty page.
fn end_of_latest_work(archive: &Archive, filter: &Filter) -> Result<Timestamp> {
    let latest = archive.list_up_to(filter, Depth::Conversations, Some(1))?;
    let last_active = latest.first().map(|session| session.last_active().next());
    Ok(last_active.unwrap_or_else(Timestamp::now))
}

fn item(entry: &Entry, work: &Work) -> Markup {
    let session = masked(&work.session);
    let title = session.caption();
    let requests = requests(work, &title, &Redactor::masking());
    let first_prompt = work.prompts.first().map(|prompt| prompt.number);
    html! {
        a.title href=(Address::of_session(session.id()).and("at", first_prompt)) { (title) }
        div.about {
            @if let Some(project) = &entry.project { span { (line(tool::file_name(project), LINE_CHARS)) } }
            span { (session.agent().product()) }
            @if !work.prompts.is_empty() { span { (count(work.prompts.len(), "prompt")) } }
        }
        @for (number, request) in requests.iter().take(MOST_REQUESTS) {
            a.hit href=(Address::of_message(session.id(), *number)) {
                span.kind { "asked" } span { (line(request, LINE_CHARS)) }
            }
        }
        // Of a commit and its amendments, the last one stands.
        @for commit in work.commits.chunk_by(|a, b| a.subject == b.subject).filter_map(<[_]>::last) {
            div.hit {
                span.kind { "committed" }
                span {
                    @if let Some(hash) = &commit.hash { code { (hash) } " " }
                    (line(&commit.subject, LINE_CHARS))
                }
            }
        }
        @if !work.files.is_empty() {
            div.hit {
                span.kind { "changed" }
                span.files {
                    @for path in work.files.iter().map(|path| line(path, usize::MAX)) {
                        a href=(Address::of_file(&path)) title=(path) { (tool::file_name(&path)) } " "
                    }
                }
            }
        }
    }
}
