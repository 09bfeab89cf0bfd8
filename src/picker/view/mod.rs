//! Draws the state.

mod lists;
mod messages;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::finder::Projects;
use super::keys;
use super::mode::Mode;
use super::state::State;
use crate::terminal;
use crate::text::one_line;

const HINT: &str = "words, agent:NAME, project:NAME, tag:NAME";

pub fn draw(frame: &mut Frame, state: &mut State) {
    let keys = terminal::legend(keys::legend(&state.mode), frame.area().width.into());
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
}

/// Also tells the state how many rows a page has.
fn draw_body(frame: &mut Frame, area: Rect, state: &mut State) {
    let [list, below] = Layout::vertical([Constraint::Fill(3), Constraint::Fill(2)]).areas(area);
    state.page = list.height.max(1).into();
    match &state.mode {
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
        Mode::Prompts(_) => frame.render_widget(title.bold().underlined(), area),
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
    terminal::draw_input(frame, input, label, typed);
    frame.render_widget(facts.dim(), right);
    let is_blank = matches!(state.mode, Mode::List) && typed.is_empty();
    if is_blank && usize::from(input.width) > label.width() + HINT.width() {
        frame.render_widget(Line::from(vec![label.cyan().bold(), HINT.dim()]), input);
    }
}

fn list_facts(state: &State) -> String {
    let projects = match (state.request.named_project(), state.request.projects) {
        (Some(_), _) => "that project",
        (None, Projects::This) => "this project",
        (None, Projects::All) => "all projects",
    };
    let count = state.entries.len();
    match state.importing {
        Some(percent) => format!(" importing {percent}%  {count} in {projects}"),
        None => format!(" {count} in {projects}"),
    }
}
