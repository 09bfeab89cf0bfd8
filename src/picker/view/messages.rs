//! Draws the preview below a list.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::lists::as_row;
use crate::archive::search::{Hit, Suggestion};
use crate::model::{Message, Session};
use crate::picker::preview::Preview;
use crate::reader::markdown_rows;
use crate::render::screen::{fit, pieces_within};
use crate::text::{clean, one_line};

/// How much of a message is shown in a preview.
const BRIEF_BYTES: usize = 2000;
/// The columns of the mark before a row.
const MARK_WIDTH: u16 = 2;

/// The hit, the latest prompts, and as much of the last reply as there is room for.
pub fn draw_preview(frame: &mut Frame, area: Rect, entry: &Suggestion, preview: &Preview) {
    let width = area.width.saturating_sub(MARK_WIDTH);
    let mut text = Vec::new();
    if let Some(hit) = &entry.hit {
        text.extend([heading_of(hit), highlighted(hit, width)]);
    }
    if !preview.prompts.is_empty() {
        text.push("Latest prompts".dim().into());
    }
    for prompt in &preview.prompts {
        text.push(vec!["┃ ".green(), as_row(&prompt.text, width).into()].into());
    }
    let reply = preview.reply.iter().flat_map(|reply| brief(reply, width));
    for (index, mut row) in reply.filter(|row| row.width() > 0).enumerate() {
        let mark = if index == 0 { "● " } else { "  " };
        row.spans.insert(0, mark.blue());
        text.push(row);
    }
    draw_pane(frame, area, facts(&entry.session, area.width), text);
}

pub fn draw_prompt(frame: &mut Frame, area: Rect, prompt: Option<&Message>) {
    let text = prompt.map(|prompt| brief(prompt, area.width));
    draw_pane(frame, area, String::new(), text.unwrap_or_default());
}

fn draw_pane(frame: &mut Frame, area: Rect, title: String, text: Vec<Line>) {
    let border = Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(title);
    frame.render_widget(Paragraph::new(text).block(border), area);
}

/// They leave some of the border in view on both sides.
fn facts(session: &Session, width: u16) -> String {
    let header = &session.header;
    let mut facts = vec![
        session.id().short(),
        format!("{} messages", session.messages),
    ];
    facts.extend(session.tags().map(|tag| format!("tag:{tag}")));
    facts.extend(header.branch.clone());
    facts.extend(header.model.clone());
    facts.extend(header.project.clone());
    let room = usize::from(width).saturating_sub("──  ──".width());
    format!("── {} ", fit(&one_line(&facts.join(" · ")), room))
}

fn heading_of(hit: &Hit) -> Line<'static> {
    let whose = match hit.subagent {
        Some(_) => "a sub-agent's ",
        None => "",
    };
    let kind = hit.kind.to_string().replace('_', " ");
    let heading = format!("Found in {whose}{kind} :{}", hit.message);
    heading.dim().into()
}

fn highlighted(hit: &Hit, width: u16) -> Line<'static> {
    let mut line = Line::from("  ");
    for (text, is_match) in pieces_within(&hit.snippet, &hit.highlights, width.into()) {
        if is_match {
            line.push_span(text.red().bold());
        } else {
            line.push_span(Span::from(text));
        }
    }
    line
}

/// The start of a message.
fn brief(message: &Message, width: u16) -> Vec<Line<'static>> {
    let start = &message.text[..message.text.floor_char_boundary(BRIEF_BYTES)];
    markdown_rows(&clean(start), width.into())
}
