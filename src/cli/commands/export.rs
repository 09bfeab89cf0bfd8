use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::cli::app::{App, note_masked};
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::human::count;
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Filter, Session};
use crate::render::{self, Detail, Format, html};
use crate::store::Depth;
use crate::text::Redactor;

/// Write sessions as Markdown, text, HTML or JSON lines
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions export last > notes.md
  sessions export --here --format html -o pages/
  sessions export --all --format jsonl -o everything.jsonl")]
pub struct Export {
    /// Ids, names, parts of titles, or `last`
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,
    /// Every session that the filters allow
    #[arg(long, conflicts_with = "sessions")]
    all: bool,
    /// jsonl is lossless, and `import` reads it back [default: by the file's extension, else markdown]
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
    #[command(flatten)]
    filters: Filters,
}

impl Export {
    pub fn run(self, app: &App) -> Result<()> {
        let home = app.caught_up_archive()?.home();
        let sessions = self.selection(app)?;
        let output = self
            .output
            .as_deref()
            .filter(|path| *path != Path::new("-"));
        if self.format.is_none()
            && !app.globals.json
            && output
                .and_then(Path::extension)
                .is_some_and(|it| it.eq_ignore_ascii_case("json"))
        {
            return Err(Error::invalid(
                "an export is JSON lines, not one JSON value",
                "end its name in .jsonl, or give --format",
            ));
        }
        let by_extension = || clap::ValueEnum::from_str(output?.extension()?.to_str()?, true).ok();
        let format = self
            .format
            .or_else(by_extension)
            .unwrap_or(if app.globals.json {
                Format::Jsonl
            } else {
                Format::Markdown
            });
        let redactor = if self.no_redact {
            Redactor::verbatim()
        } else {
            Redactor::masking()
        };
        let detail = if self.brief {
            Detail::Dialogue
        } else {
            Detail::Full
        };
        let export = render::Export {
            format,
            detail,
            redactor: &redactor,
        };
        let write =
            |out: &mut dyn Write, name: &Path| export.write(app.archive()?, &sessions, out, name);
        match output {
            None if app.console.is_terminal => {
                let mut bytes = Vec::new();
                write(&mut bytes, Path::new("stdout"))?;
                app.console
                    .page(&crate::text::clean(&String::from_utf8_lossy(&bytes)))?;
            }
            None => {
                let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
                write(&mut out, Path::new("stdout"))?;
                out.flush().at("stdout")?;
            }
            Some(folder)
                if folder.is_dir()
                    || folder.to_string_lossy().ends_with(std::path::is_separator) =>
            {
                into_folder(app, &export, &sessions, folder)?;
            }
            // A device or a pipe cannot be replaced.
            Some(path) if path.exists() && !path.is_file() => {
                write(&mut std::fs::File::create(path).at(path)?, path)?
            }
            Some(path) => {
                let path = &files::real_path(&app.environment.cwd.join(path));
                if path
                    .to_string_lossy()
                    .starts_with(&*files::real_path(home.store.path()).to_string_lossy())
                {
                    return Err(Error::invalid(
                        format!("{} is the archive itself", path.display()),
                        "name another file",
                    ));
                }
                files::write_with(path, |out| write(out, path))?;
                note(format!(
                    "Wrote {} to {}.",
                    count(sessions.len(), "session"),
                    path.display()
                ));
            }
        }
        note_masked(redactor.masked(), "; --no-redact keeps them");
        Ok(())
    }

    fn selection(&self, app: &App) -> Result<Vec<Session>> {
        let filter = self.filters.resolve(app)?;
        if self.sessions.is_empty() && !self.all && filter == Filter::default() {
            return Err(Error::invalid(
                "no session was named",
                "give a SESSION such as `last`, a filter, or --all",
            ));
        }
        let mut sessions = self
            .sessions
            .iter()
            .map(|wanted| app.archive()?.find_loosely(wanted))
            .collect::<Result<Vec<_>>>()?;
        if sessions.is_empty() {
            sessions =
                app.archive()?
                    .home()
                    .store
                    .read()?
                    .sessions(&filter, Depth::TopLevel, None)?;
        } else if filter != Filter::default() {
            let allowed = app.archive()?.home().store.read()?.sessions(
                &filter,
                Depth::WithSubagents,
                None,
            )?;
            sessions.retain(|session| allowed.iter().any(|other| other.id() == session.id()));
        }
        if sessions.is_empty() {
            return Err(Error::not_found(
                "there is no session to export",
                "`sessions list` takes the same filters",
            ));
        }
        Ok(sessions)
    }
}

fn into_folder(
    app: &App,
    export: &render::Export,
    sessions: &[Session],
    folder: &Path,
) -> Result<()> {
    files::create_dir(folder)?;
    let mut entries = Vec::new();
    for session in sessions {
        let name = export.write_into(&app.archive()?.home().store.read()?, session, folder)?;
        let shown = if export.redactor.masked() > 0 {
            Redactor::masking().session(session)
        } else {
            session.clone()
        };
        entries.push((shown, name));
    }
    let mut names: Vec<_> = entries.iter().map(|(_, name)| name.as_str()).collect();
    if export.format == Format::Html && sessions.len() > 1 {
        files::write(&folder.join("index.html"), html::index(&entries))?;
        names.push("index.html");
    }
    names
        .iter()
        .try_for_each(|name| app.console.line(folder.join(name).display()))
}
