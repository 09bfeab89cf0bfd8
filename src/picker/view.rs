//! Draws the state. Only the terminal's own colours are used, so it suits light and dark alike.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Table, TableState};
use unicode_width::UnicodeWidthStr;

use super::finder::Entry;
use super::keys::legend;
use super::state::{Mode, State};
use crate::model::{Kind, Message};
use crate::render::screen::{ago, fit, pieces};
use crate::text::{clean, one_line, shorten};

pub fn draw(frame: &mut Frame, state: &mut State, is_styled: bool) {
    let keys = key_lines(&state.mode, frame.area().width.into());
    let heights = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(keys.len() as u16),
    ];
    let [top, body, status, bottom] = Layout::vertical(heights).areas(frame.area());
    top_line(frame, top, state);
    frame.render_widget(Line::from(one_line(&state.status)).italic(), status);
    frame.render_widget(Paragraph::new(keys), bottom);
    let [list, below] = Layout::vertical([Constraint::Fill(3), Constraint::Fill(2)]).areas(body);
    state.page = list.height.max(1).into();
    match &mut state.mode {
        Mode::Reading { messages, top } => {
            state.page = body.height.saturating_sub(1).max(1).into();
            frame.render_widget(Paragraph::new(reading(messages, top, body)), body);
        }
        Mode::Prompts {
            prompts, cursor, ..
        } => {
            let row = |prompt: &Message| {
                let text = fit(
                    &one_line(&shorten(&prompt.text, 400)),
                    usize::from(list.width).saturating_sub(20),
                );
                Row::new([
                    Span::from(prompt.number.to_string()).dim(),
                    text.into(),
                    ago(prompt.time).dim(),
                ])
            };
            table(
                frame,
                list,
                prompts,
                *cursor,
                &[5, list.width.saturating_sub(20), 10],
                row,
            );
            pane(
                frame,
                below,
                String::new(),
                prompts
                    .get(*cursor)
                    .map(|it| lines(it, below.width, 2000))
                    .unwrap_or_default(),
            );
        }
        _ => {
            sessions(frame, list, state);
            preview(frame, below, state);
        }
    }
    if !is_styled {
        frame
            .buffer_mut()
            .content
            .iter_mut()
            .for_each(|cell| cell.fg = Color::Reset);
    }
}

fn top_line(frame: &mut Frame, area: Rect, state: &State) {
    let title = state
        .selected()
        .map(|entry| one_line(&entry.session.caption()))
        .unwrap_or_default();
    let (label, typed) = match &state.mode {
        Mode::List => ("> ", &state.request.query),
        Mode::Naming(name) => ("Name: ", name),
        Mode::Deleting => {
            return frame.render_widget(format!("Delete \"{title}\"?").bold().red(), area);
        }
        Mode::Reading { .. } | Mode::Prompts { .. } => {
            return frame.render_widget(title.bold().underlined(), area);
        }
    };
    let scope = if state.request.is_everywhere {
        "all projects"
    } else {
        "this project"
    };
    let importing = state
        .importing
        .map(|percent| format!("importing {percent}%  "))
        .unwrap_or_default();
    let facts = format!(" {importing}{} in {scope}", state.entries.len());
    let [input, right] = Layout::horizontal([
        Constraint::Fill(1),
        Constraint::Length(facts.width() as u16),
    ])
    .areas(area);
    let line = Line::from(vec![label.cyan().bold(), clean(typed).into_owned().into()]);
    let end = line.width().min(u16::MAX.into()) as u16;
    let hidden = end.saturating_sub(input.width.saturating_sub(1));
    frame.render_widget(Paragraph::new(line).scroll((0, hidden)), input);
    frame.render_widget(facts.dim(), right);
    frame.set_cursor_position((input.x + end - hidden, input.y));
}

fn sessions(frame: &mut Frame, area: Rect, state: &State) {
    if state.entries.is_empty() && !state.is_waiting && state.importing.is_none() {
        let hint = if state.request.is_everywhere {
            ""
        } else {
            " Tab looks in all projects."
        };
        return frame.render_widget(format!("  No session.{hint}").dim(), area);
    }
    let (agent, project) = if area.width < 60 {
        (0, 0)
    } else {
        (8, if state.request.is_everywhere { 14 } else { 0 })
    };
    let title = area.width.saturating_sub(agent + project + 15);
    table(
        frame,
        area,
        &state.entries,
        state.cursor,
        &[title, agent, project, 10],
        |Entry { session, .. }| {
            let pin = if session.header.pinned.value {
                "* "
            } else {
                ""
            };
            Row::new([
                Span::from(fit(
                    &format!("{pin}{}", one_line(&session.caption())),
                    title.into(),
                )),
                session.agent().to_string().dim(),
                fit(&one_line(session.project_name()), project.into()).dim(),
                ago(session.last_active()).dim(),
            ])
        },
    );
}

/// Builds only the page of rows that holds the cursor, however long the list.
fn table<T>(
    frame: &mut Frame,
    area: Rect,
    items: &[T],
    cursor: usize,
    widths: &[u16],
    row: impl Fn(&T) -> Row<'static>,
) {
    let height = usize::from(area.height).max(1);
    let rows = items
        .iter()
        .skip(cursor / height * height)
        .take(height)
        .map(row);
    let table = Table::new(rows, widths.iter().copied()).highlight_symbol("› ");
    let table = table.row_highlight_style(ratatui::style::Style::new().reversed().not_dim());
    frame.render_stateful_widget(
        table,
        area,
        &mut TableState::new().with_selected(cursor % height),
    );
}

fn preview(frame: &mut Frame, area: Rect, state: &State) {
    let Some(Entry { session, hit }) = state.selected() else {
        return;
    };
    let mut facts = vec![
        session.id().short(),
        format!("{} messages", session.messages),
    ];
    facts.extend(
        [
            &session.header.branch,
            &session.header.model,
            &session.header.project,
        ]
        .into_iter()
        .flatten()
        .cloned(),
    );
    let mut text = Vec::new();
    for message in &state.preview {
        match hit {
            Some(hit) if hit.message == message.number => {
                let piece = |(text, is_match): (&str, bool)| {
                    if is_match {
                        text.to_owned().red().bold()
                    } else {
                        text.to_owned().into()
                    }
                };
                text.extend([
                    label(message),
                    pieces(&hit.snippet, &hit.highlights)
                        .into_iter()
                        .map(piece)
                        .collect(),
                ]);
            }
            Some(_) => text.extend([
                label(message),
                fit(&one_line(&shorten(&message.text, 400)), area.width.into()).into(),
            ]),
            None => text.extend(lines(message, area.width, 2000)),
        }
    }
    pane(
        frame,
        area,
        format!(" {} ", one_line(&facts.join(" · "))),
        text,
    );
}

fn pane(frame: &mut Frame, area: Rect, title: String, text: Vec<Line>) {
    let border = Block::new()
        .borders(Borders::TOP)
        .border_style(ratatui::style::Style::new().dim())
        .title(title);
    frame.render_widget(
        Paragraph::new(text)
            .wrap(ratatui::widgets::Wrap { trim: false })
            .block(border),
        area,
    );
}

fn label(message: &Message) -> Line<'static> {
    let (name, colour) = match message.kind {
        Kind::Prompt => ("User".into(), Color::Green),
        Kind::Reply => ("Assistant".into(), Color::Blue),
        kind => (
            format!(
                "{} {}",
                kind.to_string().replace('_', " "),
                message.tool.as_deref().unwrap_or_default()
            ),
            Color::Cyan,
        ),
    };
    Line::from(format!("[{}] {}", message.number, one_line(&name)))
        .bold()
        .fg(colour)
}

/// A message under its label, wrapped, up to `most` bytes of it.
fn lines(message: &Message, width: u16, most: usize) -> Vec<Line<'static>> {
    let text = clean(&message.text[..message.text.floor_char_boundary(most)]).replace('\t', "    ");
    let wrapped = textwrap::wrap(text.trim_end(), usize::from(width).max(1));
    let rest =
        (message.text.len() > most).then(|| Line::from("… `sessions show` has the rest").dim());
    let body = wrapped
        .into_iter()
        .map(|line| Line::from(line.into_owned()));
    [label(message)]
        .into_iter()
        .chain(body)
        .chain(rest)
        .chain([Line::default()])
        .collect()
}

/// Wraps only the messages that are in view, and moves `top` on to the message that its line has run into.
fn reading(messages: &[Message], top: &mut (usize, isize), area: Rect) -> Vec<Line<'static>> {
    let lines_of = |message: &Message| {
        lines(
            message,
            area.width,
            if message.kind.is_dialogue() {
                100_000
            } else {
                2000
            },
        )
    };
    while let Some(message) = messages.get(top.0) {
        let height = lines_of(message).len() as isize;
        if top.1 < 0 && top.0 > 0 {
            *top = (
                top.0 - 1,
                top.1 + lines_of(&messages[top.0 - 1]).len() as isize,
            );
        } else if top.1 >= height && top.0 + 1 < messages.len() {
            *top = (top.0 + 1, top.1 - height);
        } else {
            top.1 = top.1.clamp(0, height - 1);
            break;
        }
    }
    messages
        .iter()
        .skip(top.0)
        .flat_map(lines_of)
        .skip(top.1.max(0) as usize)
        .take(area.height.into())
        .collect()
}

fn key_lines(mode: &Mode, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::<Line>::new();
    for (key, meaning) in legend(mode) {
        let spans = [key.bold(), format!(" {meaning}  ").dim()];
        match lines
            .last_mut()
            .filter(|line| line.width() + key.width() + meaning.width() < width)
        {
            Some(line) => line.extend(spans),
            None => lines.push(Line::from_iter(spans)),
        }
    }
    lines
}
