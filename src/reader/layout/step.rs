//! How each kind of step looks, and each place where the reader can turn off.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::fold::{Fold, within_limit};
use super::sheet::Sheet;
use super::{markdown, tool};
use crate::archive::thread::Destination;
use crate::render::block::{Block, Body, Note};
use crate::render::stretch::Shown;
use crate::text::{one_line, shorten};

/// A longer prompt, such as a pasted log, shows only its start until it is opened.
const LONG_PROMPT_ROWS: usize = 30;
const ROWS_OF_CLOSED_PROMPT: usize = 12;
/// More than a row can show.
const MOST_ROW_CHARS: usize = 400;

/// Returns how the step is folded, if it can be. `asked` overrides what is usual for it.
pub fn write_step(sheet: &mut Sheet, shown: &Shown, asked: Option<Fold>) -> Option<Fold> {
    let fold = asked.unwrap_or(Fold::Closed);
    match &shown.block.body {
        Body::Prompt(text) => write_prompt(sheet, &shown.block, text, fold),
        Body::Reply(text) => {
            sheet.hang("● ".blue());
            markdown::write(sheet, &within_limit(text));
            sheet.outdent();
            None
        }
        Body::Tool(call) => Some(tool::write(sheet, call, asked)),
        Body::Thinking(text) => write_prose(sheet, "Thinking".dim().italic(), text, fold),
        Body::Summary(text) => {
            let title = match shown.hidden.len() {
                0 | 1 => "Compacted".into(),
                steps => format!("Compacted {steps} steps"),
            };
            write_prose(sheet, title.magenta().bold(), text, fold)
        }
        Body::Form(form, output) => {
            let text = form.plain();
            // An agent repeats its whole list with every change, so a list is one row at first.
            if let Some(progress) = form.progress().filter(|_| fold == Fold::Closed) {
                let row = [fold.mark(), form.title().cyan(), start_of(&progress).into()];
                sheet.write_cut(&row, Vec::new());
                return Some(fold);
            }
            let fold = asked.unwrap_or(Fold::Open);
            // An answer follows as a prompt, so the result is there only for those who ask.
            let text = match output {
                Some(output) if asked == Some(Fold::Open) => format!("{text}\n\n{output}"),
                _ => text,
            };
            write_plain(sheet, form.title().cyan(), &text, fold)
        }
        Body::Note(note, text) => write_plain(sheet, title_of(*note), text, fold),
        Body::Attachment { description, .. } => {
            write_plain(sheet, title_of(Note::Attachment), description, fold)
        }
    }
}

fn write_prompt(sheet: &mut Sheet, block: &Block, text: &str, fold: Fold) -> Option<Fold> {
    let facts = format!("  {}  :{}", block.time.on_screen(), block.number);
    sheet.indent("┃ ".green());
    sheet.write_cut(&["User".green().bold(), facts.dim()], Vec::new());
    let mut whole = sheet.with_width(sheet.room());
    markdown::write(&mut whole, &within_limit(text));
    let mut rows = whole.into_rows();
    let is_long = rows.len() > LONG_PROMPT_ROWS;
    if is_long && fold == Fold::Closed {
        let more = format!("{} more lines", rows.len() - ROWS_OF_CLOSED_PROMPT);
        rows.truncate(ROWS_OF_CLOSED_PROMPT);
        rows.push(vec![fold.mark(), more.dim()].into());
    }
    for row in rows {
        sheet.push(row);
    }
    sheet.outdent();
    is_long.then_some(fold)
}

fn title_of(note: Note) -> Span<'static> {
    let title = note.to_string();
    match note {
        Note::Command | Note::ShellCommand => title.green().bold(),
        Note::Interrupted | Note::Declined | Note::Error => title.red(),
        Note::Event => title.yellow(),
        Note::Output | Note::Snapshot | Note::Context | Note::Attachment => title.dim(),
    }
}

fn write_prose(sheet: &mut Sheet, title: Span, text: &str, fold: Fold) -> Option<Fold> {
    if fold == Fold::Closed {
        let start = start_of(text).replace("**", "");
        sheet.write_cut(&[fold.mark(), title, start.dim()], Vec::new());
    } else {
        sheet.write_cut(&[fold.mark(), title], Vec::new());
        sheet.indent("  │ ".dim());
        markdown::write(sheet, &within_limit(text));
        sheet.outdent();
    }
    Some(fold)
}

/// A text that fits beside its title has nothing to fold.
fn write_plain(sheet: &mut Sheet, title: Span, text: &str, fold: Fold) -> Option<Fold> {
    let start = Span::from(start_of(text));
    let width = fold.mark().width() + title.width() + start.width();
    if !text.contains('\n') && text.len() <= MOST_ROW_CHARS && width <= sheet.room() {
        sheet.write(&["· ".dim(), title, start]);
        return None;
    }
    if fold == Fold::Closed {
        sheet.write_cut(&[fold.mark(), title, start], Vec::new());
    } else {
        sheet.write_cut(&[fold.mark(), title], Vec::new());
        sheet.indent("  │ ".dim());
        sheet.write_lines(&within_limit(text), Style::new());
        sheet.outdent();
    }
    Some(fold)
}

fn start_of(text: &str) -> String {
    format!(" {}", one_line(&shorten(text, MOST_ROW_CHARS)))
}

pub fn write_turnoff(sheet: &mut Sheet, to: &Destination) {
    let (title, session) = match to {
        Destination::Subagent(session) => ("Sub-agent", Some(session)),
        Destination::Fork(session) => ("Fork", Some(session)),
        Destination::Branch { is_active, .. } if *is_active => ("The active branch", None),
        Destination::Branch { .. } => ("An abandoned branch", None),
    };
    let mut row = vec![format!("↳ {title} ").magenta()];
    let mut ending = Vec::new();
    if let Some(session) = session {
        row.push(one_line(&session.caption()).into());
        ending.push(format!("  {} messages", session.messages).dim());
    }
    sheet.write_cut(&row, ending);
}

pub fn write_bookmark(sheet: &mut Sheet, note: &str) {
    sheet.hang("★ ".yellow());
    sheet.write_lines(note, Style::new().yellow());
    sheet.outdent();
}
