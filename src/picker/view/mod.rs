//! Draws the state. Only the terminal's own colours are used, so it suits light and dark alike.

mod lists;
mod messages;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::finder::Projects;
use super::keys::legend;
use super::mode::Mode;
use super::state::State;
use crate::text::{clean, one_line};

pub fn draw(frame: &mut Frame, state: &mut State, is_styled: bool) {
    let keys = key_lines(&state.mode, frame.area().width.into());
    let heights = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(keys.len() as u16),
    ];
    let [top, body, status, bottom] = Layout::vertical(heights).areas(frame.area());
    draw_top_line(frame, top, state);
    draw_body(frame, body, state);
    frame.render_widget(Line::from(one_line(&state.status)).italic(), status);
    frame.render_widget(Paragraph::new(keys), bottom);
    if !is_styled {
        for cell in &mut frame.buffer_mut().content {
            cell.fg = Color::Reset;
        }
    }
}

/// Also tells the state how many rows a page has.
fn draw_body(frame: &mut Frame, area: Rect, state: &mut State) {
    let [list, below] = Layout::vertical([Constraint::Fill(3), Constraint::Fill(2)]).areas(area);
    state.page = list.height.max(1).into();
    match &mut state.mode {
        Mode::Reading(reader) => {
            state.page = area.height.saturating_sub(1).max(1).into();
            messages::draw_reader(frame, area, reader);
        }
        Mode::Prompts(prompts) => {
            lists::draw_prompts(frame, list, prompts);
            messages::draw_prompt(frame, below, prompts.selected());
        }
        Mode::List | Mode::Naming(_) | Mode::Deleting => {
            lists::draw_sessions(frame, list, state);
            if let Some(entry) = state.selected() {
                messages::draw_preview(frame, below, entry, &state.preview);
            }
        }
    }
}

fn draw_top_line(frame: &mut Frame, area: Rect, state: &State) {
    let title = state
        .selected()
        .map(|entry| one_line(&entry.session.caption()))
        .unwrap_or_default();
    match &state.mode {
        Mode::List => draw_input(frame, area, "> ", &state.request.query, state),
        Mode::Naming(name) => draw_input(frame, area, "Name: ", name, state),
        Mode::Deleting => frame.render_widget(format!("Delete \"{title}\"?").bold().red(), area),
        Mode::Reading(_) | Mode::Prompts(_) => frame.render_widget(title.bold().underlined(), area),
    }
}

/// What is being typed, with the size of the list to its right.
fn draw_input(frame: &mut Frame, area: Rect, label: &str, typed: &str, state: &State) {
    let facts = list_facts(state);
    let widths = [
        Constraint::Fill(1),
        Constraint::Length(facts.width() as u16),
    ];
    let [input, right] = Layout::horizontal(widths).areas(area);
    let line = Line::from(vec![label.cyan().bold(), clean(typed).into()]);
    // A line that is too long scrolls, so that its end stays in view.
    let end = u16::try_from(line.width()).unwrap_or(u16::MAX);
    let hidden = end.saturating_sub(input.width.saturating_sub(1));
    frame.render_widget(Paragraph::new(line).scroll((0, hidden)), input);
    frame.render_widget(facts.dim(), right);
    frame.set_cursor_position((input.x + (end - hidden), input.y));
}

fn list_facts(state: &State) -> String {
    let projects = match state.request.projects {
        Projects::This => "this project",
        Projects::All => "all projects",
    };
    let count = state.entries.len();
    match state.importing {
        Some(percent) => format!(" importing {percent}%  {count} in {projects}"),
        None => format!(" {count} in {projects}"),
    }
}

/// The legend, on as many lines as it needs.
fn key_lines(mode: &Mode, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::<Line>::new();
    for (key, meaning) in legend(mode) {
        let spans = [key.bold(), format!(" {meaning}  ").dim()];
        match lines.last_mut() {
            Some(line) if line.width() + key.width() + meaning.width() < width => {
                line.extend(spans);
            }
            _ => lines.push(Line::from_iter(spans)),
        }
    }
    lines
}
