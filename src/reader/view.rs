//! Draws the reader: a title, the text with a gutter for the cursor, and a line for keys and news.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::action::{Mode, Question};
use super::keys::HELP;
use super::layout::{Fold, Sheet};
use super::state::Reader;
use crate::render::screen::fit;
use crate::terminal::{draw_input, legend};
use crate::text::one_line;

/// The cursor's two columns on the left, and one that stays free on the right.
const GUTTERS: usize = 3;
/// Longer lines are hard to read.
const WIDEST_TEXT: usize = 120;
/// The title keeps this many columns before any go to the session's facts.
const NARROWEST_TITLE: usize = 30;

pub fn draw(frame: &mut Frame, reader: &mut Reader) {
    let line = Constraint::Length(1);
    let heights = [line, line, Constraint::Fill(1), line];
    let [title, rule, body, bottom] = Layout::vertical(heights).areas(frame.area());
    let width = usize::from(body.width).saturating_sub(GUTTERS);
    let height = body.height.into();
    reader.pane.resize(width.min(WIDEST_TEXT), height);

    draw_title(frame, title, reader);
    draw_rule(frame, rule, reader);
    match reader.mode {
        Mode::Help(top) => draw_help(frame, body, top),
        _ => draw_text(frame, body, reader),
    }
    draw_bottom_line(frame, bottom, reader);
}

fn draw_title(frame: &mut Frame, area: Rect, reader: &Reader) {
    let session = &reader.pane.document.thread().session;
    let width = usize::from(area.width);
    let id = session.id().short();
    let facts = [&session.agent().to_string(), session.project_name(), &id];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    let mut facts = format!("  {}", one_line(&facts.join(" · "))).dim();
    if facts.width() + NARROWEST_TITLE > width {
        facts = Span::default();
    }
    let title = fit(&one_line(&session.caption()), width - facts.width());
    frame.render_widget(Line::from(facts).right_aligned(), area);
    frame.render_widget(title.bold(), area);
}

/// A line that carries what sets this view apart from the whole session.
fn draw_rule(frame: &mut Frame, area: Rect, reader: &Reader) {
    let document = &reader.pane.document;
    let thread = document.thread();
    let mut states = Vec::new();
    if thread.session.header.supervisor().is_some() {
        states.push("sub-agent".magenta());
    }
    if !thread.is_active {
        states.push("abandoned branch".magenta());
    }
    if let Some(range) = document.range {
        states.push(format!("messages {range}").yellow());
    }
    if document.look().is_dialogue_only {
        states.push("dialogue only".yellow());
    }
    if reader.is_following {
        states.push("following".green());
    }
    if reader.has_unseen {
        states.push("new below".green().bold());
    }
    let mut line = Line::default();
    for state in states {
        line.extend(["─ ".dim(), state, " ".into()]);
    }
    line.push_span("─".repeat(area.width.into()).dim());
    frame.render_widget(line, area);
}

fn draw_text(frame: &mut Frame, area: Rect, reader: &mut Reader) {
    let cursor = reader.pane.cursor();
    let mut rows = Vec::new();
    for (place, mut row) in reader.pane.visible() {
        let gutter = if place == cursor { "› " } else { "  " };
        row.spans.insert(0, gutter.yellow().bold());
        rows.push(row);
    }
    frame.render_widget(Paragraph::new(rows), area);
}

fn draw_help(frame: &mut Frame, area: Rect, top: usize) {
    let mut sheet = Sheet::new(area.width.into(), None);
    for (keys, meaning) in &HELP[top..] {
        sheet.hang(format!("  {keys:9}").cyan().bold());
        sheet.write(&[Span::from(*meaning)]);
        sheet.outdent();
    }
    frame.render_widget(Paragraph::new(sheet.into_rows()), area);
}

fn draw_bottom_line(frame: &mut Frame, area: Rect, reader: &mut Reader) {
    let line = match &reader.mode {
        Mode::Typing(question, text) => return draw_input(frame, area, label(*question), text),
        Mode::Confirming(question, _) => {
            let question = fit(question, usize::from(area.width).saturating_sub(4));
            Line::from(vec![question.bold(), " y/n".cyan().bold()])
        }
        Mode::Help(_) => first_line(&[("Esc", "back"), ("↑↓", "scroll")], area),
        Mode::Reading => return draw_status(frame, area, reader),
    };
    frame.render_widget(line, area);
}

fn label(question: Question) -> &'static str {
    match question {
        Question::Search => "/",
        Question::Number => "Go to message: ",
        Question::Bookmark => "Note: ",
    }
}

/// The latest news or else the likeliest keys, and on the right, where the cursor is.
fn draw_status(frame: &mut Frame, area: Rect, reader: &mut Reader) {
    let place = place(reader).dim();
    let status = Line::from(one_line(&reader.status));
    let widths = [
        Constraint::Fill(1),
        Constraint::Length(place.width() as u16),
    ];
    let [left, right] = Layout::horizontal(widths).areas(area);
    if status.width() > left.width.into() {
        // Unlike a line, a bare string is drawn even into an area that has no rows.
        let cut = Line::from(fit(&status.to_string(), area.width.into()));
        return frame.render_widget(cut, area);
    }
    if reader.status.is_empty() {
        frame.render_widget(first_line(&likeliest_keys(reader), left), left);
    } else {
        frame.render_widget(status, left);
    }
    frame.render_widget(place, right);
}

fn place(reader: &mut Reader) -> String {
    let Some(number) = reader.pane.number() else {
        return String::new();
    };
    if reader.pane.is_at_end() {
        return format!(" :{number}  end");
    }
    let percent = reader.pane.cursor().index * 100 / reader.pane.document.items().len();
    format!(" :{number}  {percent}%")
}

fn likeliest_keys(reader: &mut Reader) -> Vec<(&'static str, &'static str)> {
    let pane = &mut reader.pane;
    let mut keys = vec![("?", "help")];
    if !reader.trail.is_empty() {
        keys.push(("Esc", "back"));
    }
    let is_on_turnoff = pane.item().is_some_and(|item| item.turnoff.is_some());
    match pane.document.laid(pane.cursor().index).fold {
        Some(Fold::Closed) => keys.push(("Enter", "open")),
        Some(Fold::Open) => keys.push(("Enter", "close")),
        None if is_on_turnoff => keys.push(("Enter", "go in")),
        None => {}
    }
    if pane.document.look().sought.is_some() {
        keys.push(("n N", "matches"));
    } else {
        keys.push(("/", "search"));
    }
    keys.extend([("] [", "prompts"), ("d", "dialogue"), ("q", "close")]);
    keys
}

/// As many keys as fit.
fn first_line(keys: &[(&'static str, &'static str)], area: Rect) -> Line<'static> {
    let lines = legend(keys, area.width.into());
    lines.into_iter().next().unwrap_or_default()
}
