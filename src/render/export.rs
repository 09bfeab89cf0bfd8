//! Whole sessions as documents, written to a stream or into a folder.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use super::block::Detail;
#[cfg(feature = "cli")]
use super::html::{self, IndexEntry};
use super::page::{Page, Pictures};
use super::{markdown, text};
use crate::archive::Archive;
use crate::error::{At, Result};
use crate::files;
use crate::model::Session;
use crate::text::{Redactor, slug};

/// Every format names its session's id within this many bytes, before any other id.
const ID_WITHIN_BYTES: u64 = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    #[cfg_attr(feature = "cli", value(alias = "md"))]
    Markdown,
    #[cfg_attr(feature = "cli", value(alias = "txt"))]
    Text,
    #[cfg(feature = "cli")]
    Html,
    Jsonl,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Text => "txt",
            #[cfg(feature = "cli")]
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
        archive: &Archive,
        sessions: &[Session],
        out: &mut dyn Write,
        path: &Path,
    ) -> Result<()> {
        let source = archive.export_source()?;
        let load = |session: &Session, pictures| {
            Page::load(&source, session.id(), self.detail, pictures, self.redactor)
        };
        let draw = match self.format {
            Format::Markdown => markdown::document,
            Format::Text => text::document,
            Format::Jsonl => return source.write_bundle(sessions, out, path),
            #[cfg(feature = "cli")]
            Format::Html => {
                let mut pages = Vec::new();
                for session in sessions {
                    pages.push(load(session, Pictures::Embedded)?);
                }
                return out.write_all(html::document(&pages).as_bytes()).at(path);
            }
        };
        for session in sessions {
            let page = load(session, Pictures::Described)?;
            out.write_all(draw(&page).as_bytes()).at(path)?;
        }
        Ok(())
    }

    /// Writes one session into a folder as `<timestamp>-<slug>.<ext>`, and returns that name. An
    /// earlier export of the same session is replaced, and any other file is left alone.
    pub fn save_in(&self, archive: &Archive, session: &Session, folder: &Path) -> Result<String> {
        let name = self.file_name(session, folder);
        let path = folder.join(&name);
        files::write_with(&path, |out| {
            self.write(archive, std::slice::from_ref(session), out, &path)
        })?;
        Ok(name)
    }

    /// Writes each session as a file in a folder, and an index if they are several HTML pages.
    /// Returns the files' names.
    #[cfg(feature = "cli")]
    pub fn save_all_in(
        &self,
        archive: &Archive,
        sessions: &[Session],
        folder: &Path,
    ) -> Result<Vec<String>> {
        const INDEX: &str = "index.html";

        files::create_dir(folder)?;
        let mut names = Vec::new();
        for session in sessions {
            names.push(self.save_in(archive, session, folder)?);
        }
        if self.format == Format::Html && sessions.len() > 1 {
            // If the pages had secrets masked, the index must not show them. It gets a redactor of
            // its own, or they would be counted twice.
            let redactor = match self.redactor.masked() {
                0 => Redactor::verbatim(),
                _ => Redactor::masking(),
            };
            let mut entries = Vec::new();
            for (session, name) in sessions.iter().zip(&names) {
                entries.push(IndexEntry {
                    session: redactor.session(session),
                    file_name: name.clone(),
                });
            }
            files::write(&folder.join(INDEX), html::index(&entries))?;
            names.push(INDEX.into());
        }
        Ok(names)
    }

    fn file_name(&self, session: &Session, folder: &Path) -> String {
        // A file's name shows in many places, so it never holds a secret, whatever its content may.
        let mut title = slug(&Redactor::masking().session(session).caption());
        if title.is_empty() {
            title = "session".into();
        }
        let started = session.started().local().format("%Y-%m-%d-%H%M%S");
        let extension = self.format.extension();
        let name = format!("{started}-{title}.{extension}");
        match File::open(folder.join(&name)) {
            Ok(file) if !is_export_of(&file, session) => {
                format!("{started}-{title}-{}.{extension}", session.id())
            }
            _ => name,
        }
    }
}

fn is_export_of(file: &File, session: &Session) -> bool {
    let id = session.id().to_string();
    files::text_of(file.take(ID_WITHIN_BYTES)).is_ok_and(|start| start.contains(&id))
}
