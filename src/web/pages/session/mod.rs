//! One session: the conversation, between its outline and its facts.
//!
//! The page holds a stretch of steps. The script asks for the neighbouring stretches as they come
//! into view, and for the two panels once the conversation is on screen.

mod facts;
mod outline;
mod reading;
mod steps;
mod toolbar;

use maud::{Markup, html};
use serde::Deserialize;

use super::pieces::{about, masked};
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::model::{Part, Session};
use crate::render::html::blocks::is_safe_image;
use crate::render::{Detail, Export, Format};
use crate::text::Redactor;
use crate::web::address::{Address, parse};
use crate::web::reply::Reply;
use crate::web::site::Site;
use reading::{Query, Reading};

/// `part` is what follows the session's id in the address.
pub fn answer(site: &Site, session: &Session, part: &[&str], encoded: &str) -> Result<Reply> {
    let archive = &site.archive;
    let query: Query = parse(encoded)?;
    let read = || Reading::of(site, session.id(), &query);
    match part {
        [] => {
            let version = site.version_of(session.id())?;
            site.forget_thread();
            page(site, &read()?, &version).map(Reply::html)
        }
        ["earlier"] => steps::earlier(&read()?).map(Reply::html),
        ["later"] => steps::later(&read()?).map(Reply::html),
        ["step"] => steps::one(&read()?).map(Reply::html),
        ["outline"] => outline::panel(&read()?).map(Reply::html),
        ["hits"] => Ok(Reply::json(&read()?.hits()?)),
        ["heading"] => heading(archive, session).map(Reply::html),
        ["facts"] => facts::panel(site, session.id()).map(Reply::html),
        ["image"] => {
            let image = site.image(session.id(), query.at.unwrap_or_default())?;
            let image = image.filter(|url| is_safe_image(url));
            Ok(Reply::text(image.unwrap_or_default()))
        }
        ["export"] => export(archive, session, parse(encoded)?),
        _ => Err(Error::not_found("there is no such page", "")),
    }
}

fn page(site: &Site, reading: &Reading, version: &str) -> Result<Markup> {
    let session = &reading.thread.session;
    let id = session.id();
    Ok(html! {
        div.page.session data-title=(masked(session).caption()) data-session=(id)
            data-version=[(!session.is_from_team()).then_some(version)] data-program=(site.program)
            data-flags=[session.is_from_team().then_some(" --team")] {
            nav #outline aria-label="Prompts" {}
            div.conversation {
                header #heading { (heading(&site.archive, session)?) }
                (toolbar::toolbar(reading))
                @if !reading.thread.is_active {
                    p.remark {
                        "This branch was abandoned. "
                        a href=(Address::of_session(id)) { "Read the one that went on" }
                    }
                }
                div #steps { (steps::first_screen(reading)?) }
            }
            aside #facts aria-label="About this session" {}
        }
    })
}

fn heading(archive: &Archive, session: &Session) -> Result<Markup> {
    let parent = match session.header.parent {
        Some(link) => archive.find_if_there(&link.id.to_string())?,
        None => None,
    };
    let is_subagent = session.header.supervisor().is_some();
    let shown = masked(session);
    Ok(html! {
        @if let Some(parent) = parent {
            p.parent {
                @if is_subagent { "Sub-agent of " } @else { "Forked from " }
                a href=(Address::of_session(parent.id())) { (masked(&parent).caption()) }
            }
        }
        h1 { (shown.caption()) }
        (about(&shown))
    })
}

#[derive(Deserialize)]
struct ExportQuery {
    format: Download,
}

/// By the extension of its file.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Download {
    Md,
    Html,
    Jsonl,
}

fn export(archive: &Archive, session: &Session, query: ExportQuery) -> Result<Reply> {
    let export = Export {
        format: match query.format {
            Download::Md => Format::Markdown,
            Download::Html => Format::Html,
            Download::Jsonl => Format::Jsonl,
        },
        detail: Detail::Full,
        redactor: &Redactor::masking(),
    };
    let mut bytes = Vec::new();
    let parts = [Part::whole(session.clone())];
    export.write(archive, &parts, &mut bytes, "the download".as_ref())?;
    Ok(Reply::of_type("application/octet-stream", bytes))
}
