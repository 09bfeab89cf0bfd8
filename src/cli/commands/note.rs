//! `sessions note` and `notes`: what the user writes on a session, or on a message as a bookmark.

use crate::archive::annotations::NotedSession;
use crate::cli::app::App;
use crate::cli::console::{note, words_or_stdin};
use crate::cli::filters::Filters;
use crate::cli::table::{Column, Table};
use crate::error::Result;
use crate::model::Filter;
use crate::render::json::notes::NoteJson;

/// Write a note on a session, or bookmark a message
#[derive(clap::Args)]
#[command(
    after_help = "A session has one note, and so has each message. A new one replaces it.

Examples:
  sessions note last Waiting for the upstream fix
  sessions note 3f2a91c0:42 The query that found it
  sessions note 3f2a91c0:42 --remove"
)]
pub struct Note {
    /// The session, and after a colon the message's number
    #[arg(value_name = "SESSION[:N]")]
    session: String,
    /// The note [default: stdin]
    text: Vec<String>,
    /// Take the note away
    #[arg(long, conflicts_with = "text")]
    remove: bool,
}

/// List notes and bookmarks
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sessions notes --here\n  sessions notes last")]
pub struct Notes {
    /// Only those of this session
    session: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

impl Note {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        let (session, message) = archive.find_reference(&self.session)?;
        let id = session.id();
        let place = reference(id.short(), message);
        // The earlier text is shown, since nothing else can bring it back.
        if self.remove {
            let earlier = archive.remove_note(id, message)?;
            note(format!("Removed the note on {place}: {earlier}"));
            return Ok(());
        }
        match archive.set_note(id, message, &words_or_stdin(&self.text)?)? {
            Some(earlier) => note(format!("Noted on {place}, in place of: {earlier}")),
            None => note(format!("Noted on {place}  {}", session.caption())),
        }
        if !app.globals.json {
            return Ok(());
        }
        let mut noted = archive.notes(Some(id), &Filter::default())?;
        noted.retain(|noted| noted.session.id() == id);
        for noted in &mut noted {
            noted.notes.retain(|note| note.message == message);
        }
        print_json(app, &noted)
    }
}

impl Notes {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_archive()?;
        let only = match &self.session {
            Some(wanted) => Some(archive.find_loosely(wanted)?.id()),
            None => None,
        };
        let noted = archive.notes(only, &self.filters.resolve(app)?)?;
        if app.globals.json {
            return print_json(app, &noted);
        }
        if noted.is_empty() {
            note("No notes. `sessions note SESSION TEXT` writes one.");
            return Ok(());
        }
        app.console.page(&table(app, &noted).render())
    }
}

fn reference(id: String, message: Option<u32>) -> String {
    match message {
        Some(number) => format!("{id}:{number}"),
        None => id,
    }
}

fn print_json(app: &App, noted: &[NotedSession]) -> Result<()> {
    for NotedSession { session, notes } in noted {
        let objects = notes.iter().map(|note| NoteJson::of(session, note));
        app.console.json(objects)?;
    }
    Ok(())
}

fn table<'a>(app: &'a App, noted: &[NotedSession]) -> Table<'a> {
    let columns = [
        Column::Text("ID"),
        Column::Wide("Note"),
        Column::Wide("Title"),
        Column::Text("Written"),
    ];
    let mut table = Table::new(&app.console, columns);
    for NotedSession { session, notes } in noted {
        for note in notes {
            table.row([
                reference(table.id(session), note.message),
                note.text.clone(),
                session.caption(),
                table.time(note.time),
            ]);
        }
    }
    table
}
