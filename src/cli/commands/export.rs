//! `sessions export`: sessions as documents, to stdout, a file or a folder.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::archive::Archive;
use crate::cli::app::{App, note_masked};
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::team_flags::TeamFilter;
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Filter, Part};
use crate::render::human::count;
use crate::render::{self, Detail, Format};
use crate::text::{Redactor, clean};

const NOT_ANONYMIZED: &str = "Home folders and user names were taken out. Real names, addresses, \
    hosts and the names of projects were not, so read it before you share it.";
const STDOUT_BUFFER_BYTES: usize = 64 * 1024;

/// Write sessions as Markdown, text, HTML or JSON lines
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions export last > notes.md
  sessions export 3f2a91c0:40-80 --anonymize -o part.md
  sessions export --here --format html -o pages/
  sessions export --all --format jsonl -o everything.jsonl")]
pub struct Export {
    /// Ids, names, parts of titles, or `last`; with :A-B, only those messages
    #[arg(value_name = "SESSION[:A-B]")]
    sessions: Vec<String>,
    /// Every session that the filters allow
    #[arg(long, conflicts_with = "sessions")]
    all: bool,
    /// jsonl is lossless, and `import` reads it back [default: by the file's extension, else
    /// markdown]
    #[arg(long, short, ignore_case = true)]
    format: Option<Format>,
    /// A file, or a folder (DIR/) for one file a session [default: stdout]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Only the dialogue, without tools and thinking
    #[arg(long)]
    brief: bool,
    /// Do not mask secrets
    #[arg(long)]
    no_redact: bool,
    /// Take out home folders, user names and images. Real names, addresses, hosts and the names
    /// of projects stay
    #[arg(long)]
    anonymize: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    team: TeamFilter,
}

impl Export {
    pub fn run(self, app: &App) -> Result<()> {
        let (archive, parts) = self.selection(app)?;
        let archive = &archive;
        let mut redactor = if self.no_redact {
            Redactor::verbatim()
        } else {
            Redactor::masking()
        };
        if self.anonymize {
            redactor = redactor.with_anonymizer(archive.anonymizer_for(&parts)?);
        }
        let export = render::Export {
            format: self.format(app)?,
            detail: if self.brief {
                Detail::Dialogue
            } else {
                Detail::Full
            },
            redactor: &redactor,
        };
        export.check(&parts)?;
        match self.output() {
            None => to_stdout(app, archive, &export, &parts)?,
            Some(folder) if is_folder(folder) => {
                for name in export.save_all_in(archive, &parts, folder)? {
                    app.console.line(folder.join(name).display())?;
                }
            }
            Some(path) => to_file(archive, &export, &parts, path)?,
        }
        note_masked(redactor.masked(), "; --no-redact keeps them");
        if self.anonymize {
            note(NOT_ANONYMIZED);
        }
        Ok(())
    }

    /// What is exported, and the archive that holds it.
    fn selection(&self, app: &App) -> Result<(Archive, Vec<Part>)> {
        let archive = self.team.archive(app)?;
        let filter = self.team.narrow(app, self.filters.resolve(app)?)?;
        if self.sessions.is_empty() && !self.all && filter == Filter::default() {
            return Err(Error::invalid(
                "no session was named",
                "give a SESSION such as `last`, a filter, or --all",
            ));
        }
        let (holder, names) = archive.holder_for_export(&self.sessions, &filter)?;
        let parts = holder.select_for_export(&names, &filter)?;
        Ok((holder, parts))
    }

    /// `None` for stdout, which `-` also names.
    fn output(&self) -> Option<&Path> {
        let output = self.output.as_deref();
        output.filter(|path| *path != Path::new("-"))
    }

    /// `--format` wins over the file's extension, and that over `--json`.
    fn format(&self, app: &App) -> Result<Format> {
        if let Some(format) = self.format {
            return Ok(format);
        }
        let extension = self.output().and_then(Path::extension).unwrap_or_default();
        let ignore_case = true;
        if let Ok(format) = Format::from_str(&extension.to_string_lossy(), ignore_case) {
            return Ok(format);
        }
        if app.globals.json {
            return Ok(Format::Jsonl);
        }
        if extension.eq_ignore_ascii_case("json") {
            return Err(Error::invalid(
                "an export is JSON lines, not one JSON value",
                "end its name in .jsonl, or give --format",
            ));
        }
        Ok(Format::Markdown)
    }
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

fn to_stdout(app: &App, archive: &Archive, export: &render::Export, parts: &[Part]) -> Result<()> {
    let name = Path::new("stdout");
    if app.console.is_terminal {
        let mut bytes = Vec::new();
        export.write(archive, parts, &mut bytes, name)?;
        return app.console.page(&clean(&String::from_utf8_lossy(&bytes)));
    }
    let mut out = BufWriter::with_capacity(STDOUT_BUFFER_BYTES, std::io::stdout().lock());
    export.write(archive, parts, &mut out, name)?;
    out.flush().at(name)
}

fn to_file(archive: &Archive, export: &render::Export, parts: &[Part], path: &Path) -> Result<()> {
    // A device or a pipe cannot be replaced, only written to.
    if path.exists() && !path.is_file() {
        let mut device = File::create(path).at(path)?;
        return export.write(archive, parts, &mut device, path);
    }
    let path = archive.export_destination(path)?;
    files::write_with(&path, |out| export.write(archive, parts, out, &path))?;
    let written = count(parts.len(), "session");
    note(format!("Wrote {written} to {}.", path.display()));
    Ok(())
}
