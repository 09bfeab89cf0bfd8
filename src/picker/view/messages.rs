//! Draws messages: the preview below a list, and the reader.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};

use super::lists::as_row;
use crate::archive::search::{Hit, Suggestion};
use crate::model::{Kind, Message, Session};
use crate::picker::mode::Reader;
use crate::render::screen::pieces;
use crate::text::{clean, one_line};

/// How much of a message is shown in a preview, and of a tool's message in the reader.
const BRIEF_BYTES: usize = 2000;
/// How much of a prompt or reply the reader shows.
const FULL_BYTES: usize = 100_000;

pub fn draw_preview(frame: &mut Frame, area: Rect, entry: &Suggestion, messages: &[Message]) {
    let mut text = Vec::new();
    for message in messages {
        let Some(hit) = &entry.hit else {
            text.extend(wrapped(message, area.width, BRIEF_BYTES));
            continue;
        };
        text.push(label(message));
        if hit.message == message.number {
            text.push(highlighted(hit));
        } else {
            text.push(as_row(&message.text, area.width).into());
        }
    }
    draw_pane(frame, area, facts(&entry.session), text);
}

pub fn draw_prompt(frame: &mut Frame, area: Rect, prompt: Option<&Message>) {
    let text = prompt.map(|prompt| wrapped(prompt, area.width, BRIEF_BYTES));
    draw_pane(frame, area, String::new(), text.unwrap_or_default());
}

fn draw_pane(frame: &mut Frame, area: Rect, title: String, text: Vec<Line>) {
    let border = Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(title);
    let pane = Paragraph::new(text)
        .wrap(Wrap { trim: false })
        .block(border);
    frame.render_widget(pane, area);
}

fn facts(session: &Session) -> String {
    let header = &session.header;
    let mut facts = vec![
        session.id().short(),
        format!("{} messages", session.messages),
    ];
    facts.extend(header.branch.clone());
    facts.extend(header.model.clone());
    facts.extend(header.project.clone());
    format!(" {} ", one_line(&facts.join(" · ")))
}

fn highlighted(hit: &Hit) -> Line<'static> {
    let mut line = Line::default();
    for (text, is_match) in pieces(&hit.snippet, &hit.highlights) {
        if is_match {
            line.push_span(text.to_owned().red().bold());
        } else {
            line.push_span(text.to_owned());
        }
    }
    line
}

/// Wraps only the messages that are in view.
pub fn draw_reader(frame: &mut Frame, area: Rect, reader: &mut Reader) {
    carry_over_scrolling(reader, area.width);
    let lines: Vec<_> = reader
        .messages
        .iter()
        .skip(reader.top_message)
        .flat_map(|message| for_reading(message, area.width))
        .skip(reader.top_line.max(0) as usize)
        .take(area.height.into())
        .collect();
    frame.render_widget(Paragraph::new(lines), area);
}

/// Moves the top of the screen on to the message that its line has run into.
fn carry_over_scrolling(reader: &mut Reader, width: u16) {
    let height_of = |message| for_reading(message, width).len() as isize;
    while let Some(message) = reader.messages.get(reader.top_message) {
        let height = height_of(message);
        let is_last = reader.top_message + 1 == reader.messages.len();
        if reader.top_line < 0 && reader.top_message > 0 {
            reader.top_message -= 1;
            reader.top_line += height_of(&reader.messages[reader.top_message]);
        } else if reader.top_line >= height && !is_last {
            reader.top_message += 1;
            reader.top_line -= height;
        } else {
            reader.top_line = reader.top_line.clamp(0, height - 1);
            break;
        }
    }
}

fn for_reading(message: &Message, width: u16) -> Vec<Line<'static>> {
    if message.kind.is_dialogue() {
        wrapped(message, width, FULL_BYTES)
    } else {
        wrapped(message, width, BRIEF_BYTES)
    }
}

/// The start of a message under its label, with an empty line after it.
fn wrapped(message: &Message, width: u16, most_bytes: usize) -> Vec<Line<'static>> {
    let start = &message.text[..message.text.floor_char_boundary(most_bytes)];
    let text = clean(start).replace('\t', "    ");
    let mut lines = vec![label(message)];
    for line in textwrap::wrap(text.trim_end(), usize::from(width).max(1)) {
        lines.push(Line::from(line.into_owned()));
    }
    if message.text.len() > most_bytes {
        lines.push(Line::from("… `sessions show` has the rest").dim());
    }
    lines.push(Line::default());
    lines
}

fn label(message: &Message) -> Line<'static> {
    let (name, colour) = match message.kind {
        Kind::Prompt => ("User".into(), Color::Green),
        Kind::Reply => ("Assistant".into(), Color::Blue),
        kind => {
            let kind = kind.to_string().replace('_', " ");
            let tool = message.tool.as_deref().unwrap_or_default();
            (format!("{kind} {tool}"), Color::Cyan)
        }
    };
    Line::from(format!("[{}] {}", message.number, one_line(&name)))
        .bold()
        .fg(colour)
}
