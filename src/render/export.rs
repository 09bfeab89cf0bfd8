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
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Part, Session};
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
    /// Refuses what the format cannot do.
    pub fn check(&self, parts: &[Part]) -> Result<()> {
        let refusal = match self.format {
            Format::Jsonl if self.redactor.is_anonymizing() => "be anonymized",
            Format::Jsonl if parts.iter().any(|part| part.range.is_some()) => "hold only a range",
            _ => return Ok(()),
        };
        Err(Error::invalid(
            format!("JSON lines carry the agent's files whole and exact, so they cannot {refusal}"),
            "choose markdown, text or html",
        ))
    }

    /// Writes ranges, or sessions with their sub-agents, as one document. `path` names the output
    /// in errors.
    pub fn write(
        &self,
        archive: &Archive,
        parts: &[Part],
        out: &mut dyn Write,
        path: &Path,
    ) -> Result<()> {
        self.check(parts)?;
        let source = archive.export_source()?;
        let load =
            |part: &Part, pictures| Page::load(&source, part, self.detail, pictures, self.redactor);
        let draw = match self.format {
            Format::Markdown => markdown::document,
            Format::Text => text::document,
            Format::Jsonl => return source.write_bundle(parts, out, path),
            #[cfg(feature = "cli")]
            Format::Html => {
                // A screenshot may show any name.
                let pictures = if self.redactor.is_anonymizing() {
                    Pictures::Described
                } else {
                    Pictures::Embedded
                };
                let mut pages = Vec::new();
                for part in parts {
                    pages.push(load(part, pictures)?);
                }
                return out.write_all(html::document(&pages).as_bytes()).at(path);
            }
        };
        for part in parts {
            let page = load(part, Pictures::Described)?;
            out.write_all(draw(&page).as_bytes()).at(path)?;
        }
        Ok(())
    }

    /// Writes one session into a folder as `<timestamp>-<slug>.<ext>`, and returns that name. An
    /// earlier export of the same session is replaced, and any other file is left alone.
    pub fn save_in(&self, archive: &Archive, session: &Session, folder: &Path) -> Result<String> {
        self.save_part_in(archive, &Part::whole(session.clone()), folder)
    }

    /// The same for a range, whose name also has its numbers.
    pub fn save_part_in(&self, archive: &Archive, part: &Part, folder: &Path) -> Result<String> {
        let name = self.file_name(part, folder);
        let path = folder.join(&name);
        files::write_with(&path, |out| {
            self.write(archive, std::slice::from_ref(part), out, &path)
        })?;
        Ok(name)
    }

    /// Writes each session as a file in a folder, and an index if they are several HTML pages.
    /// Returns the files' names.
    #[cfg(feature = "cli")]
    pub fn save_all_in(
        &self,
        archive: &Archive,
        parts: &[Part],
        folder: &Path,
    ) -> Result<Vec<String>> {
        const INDEX: &str = "index.html";

        files::create_dir(folder)?;
        let mut names = Vec::new();
        for part in parts {
            names.push(self.save_part_in(archive, part, folder)?);
        }
        if self.format == Format::Html && parts.len() > 1 {
            // If the pages had secrets masked, the index must not show them. It gets a redactor of
            // its own, or they would be counted twice.
            let redactor = match self.redactor.masked() {
                0 => Redactor::verbatim(),
                _ => Redactor::masking(),
            };
            let redactor = redactor.with_anonymizer_of(self.redactor);
            let mut entries = Vec::new();
            for (part, name) in parts.iter().zip(&names) {
                entries.push(IndexEntry {
                    session: redactor.session(&part.session),
                    file_name: name.clone(),
                });
            }
            files::write(&folder.join(INDEX), html::index(&entries))?;
            names.push(INDEX.into());
        }
        Ok(names)
    }

    fn file_name(&self, part: &Part, folder: &Path) -> String {
        let session = &part.session;
        // A file's name shows in many places, so it never holds a secret, whatever its content may.
        let redactor = Redactor::masking().with_anonymizer_of(self.redactor);
        let mut title = slug(&redactor.session(session).caption());
        if title.is_empty() {
            title = "session".into();
        }
        if let Some(range) = part.range {
            title += &format!("_{range}");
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
