//! Which code answers which address under `/api`.

use hyper::Method;
use serde::{Deserialize, Serialize};

use super::actions;
use super::address::parse;
use super::pages::{file, find, journal, notes, session, usage};
use super::reply::Reply;
use super::site::Site;
use crate::error::{Error, Result};
use crate::model::SessionId;
use crate::text::Redactor;

pub fn answer(site: &Site, method: &Method, path: &str, query: &str, form: &[u8]) -> Result<Reply> {
    site.watcher.note_interest();
    let archive = &site.archive;
    let segments: Vec<_> = path.split('/').collect();
    match (method, &segments[..]) {
        (&Method::GET, [""]) => find::page(site, query).map(Reply::html),
        (&Method::GET, ["usage"]) => usage::page(archive, query).map(Reply::html),
        (&Method::GET, ["journal"]) => journal::page(archive, query).map(Reply::html),
        (&Method::GET, ["file"]) => file::page(archive, query).map(Reply::html),
        (&Method::GET, ["notes"]) => notes::page(archive, query).map(Reply::html),
        (&Method::GET, ["pulse"]) => pulse(site, query),
        (&Method::GET, ["session", name, part @ ..]) => {
            let borrowed = site.borrowed(name, part.is_empty())?;
            let site = borrowed.as_deref().unwrap_or(site);
            session::answer(site, &site.archive.find(name)?, part, query)
        }
        (&Method::POST, ["session", name]) => {
            actions::change(archive, archive.find(name)?, parse(form)?)
        }
        (&Method::POST, ["undo"]) => actions::undo(archive, &parse(form)?),
        _ => Err(Error::not_found("there is no such page", "")),
    }
}

#[derive(Deserialize)]
struct PulseQuery {
    session: Option<SessionId>,
}

/// What an open page asks for twice a second, to learn whether it is behind.
#[derive(Serialize)]
struct Pulse {
    notice: Option<String>,
    /// Changes when the session that was asked about does, or else the top of the list.
    version: String,
}

fn pulse(site: &Site, query: &str) -> Result<Reply> {
    let version = match parse::<PulseQuery>(query)?.session {
        Some(id) => site.version_of(id)?,
        None => site.version_of_list()?,
    };
    let notice = site.watcher.notice();
    Ok(Reply::json(&Pulse {
        notice: notice.map(|notice| Redactor::masking().filter(&notice).into()),
        version,
    }))
}
