//! Small pieces that several pages show.

use std::ops::Range;

use maud::{Markup, html};

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::model::ellipsis::cut_at_word;
use crate::model::{Session, Timestamp};
use crate::render::human::count;
use crate::text::{Redactor, one_line, request_in};
use crate::web::address::{Address, Paging};
use crate::web::reply::as_sentence;

/// A text on one line, with its secrets masked before the cut, which could leave part of one.
pub fn line(text: &str, chars: usize) -> String {
    cut_at_word(&one_line(&Redactor::masking().filter(text)), chars)
}

/// A prompt on one line, without the boilerplate that some begin with.
pub fn request(prompt: &str, chars: usize) -> String {
    let prompt = Redactor::masking().filter(prompt);
    line(request_in(&prompt).as_deref().unwrap_or(&prompt), chars)
}

pub fn masked(session: &Session) -> Session {
    Redactor::masking().session(session)
}

pub fn time(time: Timestamp) -> Markup {
    html! { time { (time.on_screen()) } }
}

/// What stands under a session's title. Its texts must be masked already.
pub fn about(session: &Session) -> Markup {
    html! {
        div.about {
            @if session.is_live() { span.live { "Live" } }
            @if session.header.pinned.value { span.pinned { "Pinned" } }
            @if let Some(author) = &session.header.author { b { (author) } }
            @if session.project().is_some() { span { (session.project_name()) } }
            @if let Some(branch) = &session.header.branch { span { (branch) } }
            span { (session.agent().product()) }
            span { (count(session.message_count(), "message")) }
            (time(session.last_active()))
            @for tag in session.tags() { span.tag { (tag) } }
        }
    }
}

pub fn highlighted(text: &str, highlights: &[Range<usize>]) -> Markup {
    let mut parts = Vec::new();
    let mut end = 0;
    for range in highlights {
        if let (Some(plain), Some(marked)) = (text.get(end..range.start), text.get(range.clone())) {
            parts.push((plain, marked));
            end = range.end;
        }
    }
    html! {
        @for (plain, marked) in parts { (plain) mark { (marked) } }
        (text.get(end..).unwrap_or_default())
    }
}

/// `address` gives the list's own, without a page.
pub fn pager(paging: Paging, has_more: bool, address: impl Fn() -> Address) -> Markup {
    let number = paging.number();
    html! {
        @if number > 1 || has_more {
            nav.pager aria-label="Pages" {
                @if number > 1 { a href=(address().and("page", number - 1)) { "← Previous" } }
                span { "Page " (number) }
                @if has_more { a href=(address().and("page", number + 1)) { "Next →" } }
            }
        }
    }
}

/// A page's content, or why there is none, after what it lacks of the team's sessions.
pub fn content(archive: &Archive, content: Result<Markup>) -> Markup {
    html! {
        div #content {
            @for warning in archive.take_team_warnings() {
                p.problem role="alert" { (as_sentence(&line(&warning, usize::MAX))) }
            }
            (content.unwrap_or_else(|error| problem(&error)))
        }
    }
}

/// What went wrong with a part of a page whose form stays, so that it can be corrected.
pub fn problem(error: &Error) -> Markup {
    html! {
        p.problem role="alert" { (as_sentence(&Redactor::masking().filter(&error.with_hint()))) }
    }
}
