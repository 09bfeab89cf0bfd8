//! The user's notes and bookmarks.

use maud::{Markup, html};

use super::filter_form::filter_form;
use super::pieces::{about, masked, problem};
use crate::archive::Archive;
use crate::archive::annotations::NotedSession;
use crate::error::Result;
use crate::model::{SessionId, UserNote};
use crate::text::Redactor;
use crate::web::address::{Address, TypedFilter, parse};

pub fn page(archive: &Archive, encoded: &str) -> Result<Markup> {
    let typed: TypedFilter = parse(encoded)?;
    let noted = typed.resolve(archive);
    let noted = noted.and_then(|filter| archive.notes(None, &filter));
    Ok(html! {
        div.page data-title="Notes" {
            h1.unseen { "Notes" }
            (filter_form(archive, &typed, html! {})?)
            div #content {
                @match noted {
                    Err(error) => (problem(&error)),
                    Ok(noted) if noted.is_empty() => p.empty {
                        "There is no note here. To write one, open a session and choose a message's number."
                    },
                    Ok(noted) => ul.sessions { @for one in &noted { li { (session_with_notes(one)) } } },
                }
            }
        }
    })
}

fn session_with_notes(noted: &NotedSession) -> Markup {
    let session = masked(&noted.session);
    html! {
        a.title href=(Address::of_session(session.id())) { (session.caption()) }
        (about(&session))
        @for note in &noted.notes { (link_to(note, session.id())) }
    }
}

fn link_to(note: &UserNote, session: SessionId) -> Markup {
    html! {
        a.hit href=(Address::of_session(session).and("at", note.message)) {
            span.kind { @match note.message { Some(number) => (number), None => "session" } }
            span { (Redactor::masking().filter(&note.text)) }
        }
    }
}
