//! Draws the two lists that have a cursor: sessions, and a session's prompts.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;
use ratatui::widgets::{Row, Table, TableState};

use crate::archive::search::Suggestion;
use crate::model::Message;
use crate::picker::finder::Projects;
use crate::picker::mode::PromptList;
use crate::picker::state::State;
use crate::render::screen::{ago, fit};
use crate::text::{one_line, shorten};

const AGE_WIDTH: u16 = 10;
const AGENT_WIDTH: u16 = 8;
const NUMBER_WIDTH: u16 = 5;
const PROJECT_WIDTH: u16 = 14;
/// The cursor's mark, and the gaps between columns.
const MARGINS: u16 = 5;
/// A narrower screen shows only the title and the age.
const WIDE_SCREEN: u16 = 60;
/// More than a row can show, so a long prompt is cut before it is measured.
const MOST_ROW_CHARS: usize = 400;

pub fn draw_sessions(frame: &mut Frame, area: Rect, state: &State) {
    let projects = match state.request.named_project() {
        Some(_) => Projects::All,
        None => state.request.projects,
    };
    if state.entries.is_empty() && state.is_complete() {
        let text = match projects {
            Projects::This => "  No session. Tab looks in all projects.",
            Projects::All => "  No session.",
        };
        frame.render_widget(text.dim(), area);
        return;
    }
    let is_wide = area.width >= WIDE_SCREEN;
    let agent_width = if is_wide { AGENT_WIDTH } else { 0 };
    let project_width = match projects {
        Projects::All if is_wide => PROJECT_WIDTH,
        _ => 0,
    };
    let other_widths = agent_width + project_width + AGE_WIDTH + MARGINS;
    let title_width = area.width.saturating_sub(other_widths);
    let row = |entry: &Suggestion| {
        let session = &entry.session;
        let mut title = one_line(&session.caption());
        if session.header.pinned.value {
            title.insert_str(0, "* ");
        }
        Row::new([
            Span::from(fit(&title, title_width.into())),
            session.agent().to_string().dim(),
            fit(&one_line(session.project_name()), project_width.into()).dim(),
            ago(session.last_active()).dim(),
        ])
    };
    let widths = [title_width, agent_width, project_width, AGE_WIDTH];
    draw_table(frame, area, &state.entries, state.cursor, &widths, row);
}

pub fn draw_prompts(frame: &mut Frame, area: Rect, list: &PromptList) {
    let other_widths = NUMBER_WIDTH + AGE_WIDTH + MARGINS;
    let text_width = area.width.saturating_sub(other_widths);
    let row = |prompt: &Message| {
        Row::new([
            prompt.number.to_string().dim(),
            Span::from(as_row(&prompt.text, text_width)),
            ago(prompt.time).dim(),
        ])
    };
    let widths = [NUMBER_WIDTH, text_width, AGE_WIDTH];
    draw_table(frame, area, &list.prompts, list.cursor, &widths, row);
}

/// As much of a text as fits on one row.
pub fn as_row(text: &str, width: u16) -> String {
    fit(&one_line(&shorten(text, MOST_ROW_CHARS)), width.into())
}

/// Builds only the page of rows that holds the cursor, however long the list.
fn draw_table<T>(
    frame: &mut Frame,
    area: Rect,
    items: &[T],
    cursor: usize,
    widths: &[u16],
    row: impl Fn(&T) -> Row<'static>,
) {
    let height = usize::from(area.height).max(1);
    let cursor_on_page = cursor % height;
    let page = items.iter().skip(cursor - cursor_on_page).take(height);
    let table = Table::new(page.map(row), widths.iter().copied())
        .highlight_symbol("› ")
        .row_highlight_style(Style::new().reversed().not_dim());
    let mut selection = TableState::new().with_selected(cursor_on_page);
    frame.render_stateful_widget(table, area, &mut selection);
}
