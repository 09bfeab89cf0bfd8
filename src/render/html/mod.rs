//! Conversations as HTML: the blocks that the web app also shows, and whole pages for export.
//!
//! An exported page is self-contained, and its policy forbids it to fetch anything. A page of
//! sessions has no script. The index has one, which filters its rows.

pub mod blocks;
pub mod code;
mod conversation;
mod prose;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::block::Body;
use super::page::Page;
use crate::model::Session;
use crate::text::{one_line, shorten};
use code::Highlighter;
use conversation::{anchor, conversation};

/// The colours, and the style of what [`blocks`] writes.
pub const BLOCK_STYLE: &str = include_str!("blocks.css");
const INDEX_SCRIPT: &str = include_str!("index.js");

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; \
                      base-uri 'none'; form-action 'none'";
/// A prompt is cut to this length in the table of contents.
const PROMPT_CHARS: usize = 90;

/// A page that an index links to.
pub struct IndexEntry {
    pub session: Session,
    pub file_name: String,
}

pub fn document(pages: &[Page]) -> String {
    let highlighter = Highlighter::new();
    let body = html! {
        nav aria-label="Prompts" {
            @for page in pages { (contents(page)) }
        }
        main {
            label.expand { input type="checkbox"; " Expand all" }
            @for page in pages { (session(page, &highlighter)) }
        }
    };
    match pages {
        [Page { session, .. }] => {
            frame(&session.id().to_string(), &session.caption(), POLICY, body)
        }
        _ => frame("", "Sessions", POLICY, body),
    }
}

pub fn index(entries: &[IndexEntry]) -> String {
    let body = html! {
        main.wide {
            h1 { "Sessions" }
            p {
                input #filter type="search" placeholder="Filter" aria-label="Filter the sessions";
                " " span #count role="status" {}
            }
            table {
                tr {
                    @for heading in ["Title", "Agent", "Project", "Messages", "Last active"] {
                        th { (heading) }
                    }
                }
                @for IndexEntry { session, file_name } in entries {
                    tr.session {
                        td { a href={ "./" (file_name) } { (session.caption()) } }
                        td { (session.agent()) }
                        td { (session.project_name()) }
                        td { (session.messages) }
                        td.time { (session.last_active().on_screen()) }
                    }
                }
            }
        }
        script { (PreEscaped(INDEX_SCRIPT)) }
    };
    let hash = BASE64_STANDARD.encode(Sha256::digest(INDEX_SCRIPT));
    let policy = format!("{POLICY}; script-src 'sha256-{hash}'");
    frame("index", "Sessions", &policy, body)
}

/// The id comes early, because a later export looks for it there before it replaces the file.
fn frame(id: &str, title: &str, policy: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" data-session=(id) {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(BLOCK_STYLE)) (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) }
        }
    };
    page.into_string() + "\n"
}

/// Links to a session and to each of its prompts.
fn contents(page: &Page) -> Markup {
    html! {
        a.top href={ "#s" (page.session.id()) } { (page.session.caption()) }
        ol {
            @for block in &page.blocks {
                @if let Body::Prompt(text) = &block.body {
                    li {
                        a href={ "#" (anchor(page, block)) } {
                            (shorten(&one_line(text), PROMPT_CHARS))
                        }
                    }
                }
            }
        }
    }
}

fn session(page: &Page, highlighter: &Highlighter) -> Markup {
    html! {
        header id={ "s" (page.session.id()) } {
            h1 { (page.session.caption()) }
            dl {
                @for (name, value) in page.facts() {
                    div { dt { (name) } dd { (value) } }
                }
            }
        }
        (conversation(page, &page.blocks, highlighter))
        @if !page.events.is_empty() { (events(page)) }
        @for branch in &page.abandoned {
            details.aside {
                summary { "Abandoned branch" }
                (conversation(page, branch, highlighter))
            }
        }
        @for subagent in &page.subagents {
            details.aside {
                summary { "Sub-agent: " (subagent.session.caption()) }
                (conversation(subagent, &subagent.blocks, highlighter))
            }
        }
    }
}

fn events(page: &Page) -> Markup {
    html! {
        h2 { "Events" }
        table {
            @for event in &page.events {
                tr {
                    td.time { (event.time.on_screen()) }
                    td { code { (event.kind) } }
                    td { (event.text) }
                }
            }
        }
    }
}
