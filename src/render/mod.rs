//! Sessions as Markdown, text, HTML, JSON and model messages.
//!
//! The three formats for people are drawn from one [`Page`], whose text has already passed the filter.

pub mod chat;
pub mod html;
pub mod json;
mod markdown;
mod page;
mod prose;
pub mod screen;
pub mod text;

use std::io::Write;
use std::path::Path;

pub use page::{Detail, Page, diff};

use crate::bundle;
use crate::error::{At, Result};
use crate::model::Session;
use crate::store::Db;
use crate::text::{Redactor, slug};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "txt")]
    Text,
    Html,
    Jsonl,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Text => "txt",
            Self::Html => "html",
            Self::Jsonl => "jsonl",
        }
    }
}

/// How sessions are exported.
pub struct Export<'a> {
    pub format: Format,
    pub detail: Detail,
    /// Not applied to JSON lines, which stay exact.
    pub redactor: &'a Redactor,
}

impl Export<'_> {
    /// Writes sessions, with their sub-agents, as one document. `path` names the output in errors.
    pub fn write(
        &self,
        db: &Db,
        sessions: &[Session],
        out: &mut dyn Write,
        path: &Path,
    ) -> Result<()> {
        let mut pages = sessions.iter().map(|session| {
            Page::load(
                db,
                session,
                self.detail,
                self.format == Format::Html,
                self.redactor,
            )
        });
        match self.format {
            Format::Jsonl => bundle::write_to(out, path, |emit| {
                sessions
                    .iter()
                    .try_for_each(|session| bundle::family(db, session.id(), emit))
            }),
            Format::Html => out
                .write_all(html::document(&pages.collect::<Result<Vec<_>>>()?).as_bytes())
                .at(path),
            Format::Markdown => pages.try_for_each(|page| {
                out.write_all(markdown::document(&page?).as_bytes())
                    .at(path)
            }),
            Format::Text => {
                pages.try_for_each(|page| out.write_all(text::document(&page?).as_bytes()).at(path))
            }
        }
    }

    /// Writes one session as `<timestamp>-<slug>.<ext>`, and returns that name. An earlier export of the same session
    /// is replaced, and any other file is left alone.
    pub fn write_into(&self, db: &Db, session: &Session, folder: &Path) -> Result<String> {
        let title = Some(slug(&Redactor::masking().session(session).caption()))
            .filter(|slug| !slug.is_empty());
        let stem = format!(
            "{}-{}",
            session.started().local().format("%Y-%m-%d-%H%M%S"),
            title.as_deref().unwrap_or("session")
        );
        let mut name = format!("{stem}.{}", self.format.extension());
        if std::fs::File::open(folder.join(&name)).is_ok_and(|file| !is_export_of(file, session)) {
            name = format!("{stem}-{}.{}", session.id(), self.format.extension());
        }
        let path = folder.join(&name);
        crate::files::write_with(&path, |out| {
            self.write(db, std::slice::from_ref(session), out, &path)
        })?;
        Ok(name)
    }
}

/// Every format names its session's id within its first line or two, before any other id.
fn is_export_of(file: std::fs::File, session: &Session) -> bool {
    let id = session.id().to_string();
    crate::files::text_of(std::io::Read::take(file, 120)).is_ok_and(|start| start.contains(&id))
}
