//! A file's history: each prompt that changed it, with its edits.

use std::path::PathBuf;

use maud::{Markup, html};
use serde::Deserialize;

use super::filter_form::{filter_form, team_fields};
use super::pieces::{self, line, masked, pager, request, time};
use crate::archive::Archive;
use crate::archive::blame::{Cause, Target};
use crate::error::Result;
use crate::model::tool;
use crate::render;
use crate::render::block::Code;
use crate::render::html::blocks::size_of_diff;
use crate::render::html::code::Highlighter;
use crate::render::human::count;
use crate::text::Redactor;
use crate::web::address::{Address, Paging, TypedFilter, parse};

const PROMPTS_PER_PAGE: usize = 25;
const PROMPT_CHARS: usize = 160;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    path: String,
}

pub fn page(archive: &Archive, encoded: &str) -> Result<Markup> {
    let path = parse::<Query>(encoded)?.path;
    let typed: TypedFilter = parse(encoded)?;
    let archive = &typed.widen(archive)?;
    let content = history(archive, path.trim(), &typed, parse(encoded)?);
    let field = html! {
        input.wide name="path" value=(path) aria-label="File" placeholder="A file, or the end of its path";
        (team_fields(archive, &typed)?)
    };
    Ok(html! {
        div.page data-title=(if path.is_empty() { "Files" } else { tool::file_name(&path) }) {
            h1.unseen { "A file's history" }
            (filter_form(archive, &typed, field)?)
            (pieces::content(archive, content))
        }
    })
}

fn history(archive: &Archive, path: &str, typed: &TypedFilter, paging: Paging) -> Result<Markup> {
    if path.is_empty() {
        return Ok(html! {
            p.empty { "Name a file, such as " code { "src/pool.rs" } ", to see each prompt that changed it." }
        });
    }
    let filter = typed.resolve(archive)?;
    let causes = archive.blame(&Target::File(PathBuf::from(path)), &filter)?;
    let skipped = paging.skipped(PROMPTS_PER_PAGE);
    let has_more = causes.len() > skipped + PROMPTS_PER_PAGE;
    Ok(html! {
        @if causes.is_empty() {
            p.empty role="status" {
                "No session is known to have changed " code { (path) } ". "
                (archive.blame_caveat(&filter)?.unwrap_or_default())
            }
        } @else {
            p.count role="status" { (count(causes.len(), "prompt")) " changed it" }
            ul.sessions {
                @for cause in causes.iter().skip(skipped).take(PROMPTS_PER_PAGE) { li { (change(cause)) } }
            }
            (pager(paging, has_more, || Address::of_file(path).with(typed)))
        }
    })
}

fn change(cause: &Cause) -> Markup {
    let session = masked(&cause.session);
    let folder = cause.session.folder();
    let diff = render::diff(&cause.edits, folder, &Redactor::masking());
    let name = line(tool::relative(&cause.path, folder), usize::MAX);
    let prompt = request(&cause.prompt, PROMPT_CHARS);
    html! {
        a.title href=(Address::of_message(session.id(), cause.message)) {
            @if prompt.is_empty() { "(no prompt)" } @else { (prompt) }
        }
        div.about {
            (time(cause.time))
            @if let Some(author) = &session.header.author { b { (author) } }
            span { (session.agent().product()) }
            span { (session.caption()) }
        }
        div.step {
            details {
                summary { b { (cause.change) } span { (name) } (size_of_diff(&diff)) }
                (Highlighter::hurried().code(Code::DIFF, &diff))
            }
        }
    }
}
