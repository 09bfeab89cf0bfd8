//! The line that is being typed, and the legend of keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use crate::text::clean;

/// What is being typed, with the terminal's cursor after it.
pub fn draw_input(frame: &mut Frame, area: Rect, label: &str, typed: &str) {
    let line = Line::from(vec![label.cyan().bold(), clean(typed).into()]);
    // A line that is too long scrolls, so that its end stays in view.
    let end = u16::try_from(line.width()).unwrap_or(u16::MAX / 2);
    let hidden = end.saturating_sub(area.width.saturating_sub(1));
    frame.render_widget(Paragraph::new(line).scroll((0, hidden)), area);
    frame.set_cursor_position((area.x + (end - hidden), area.y));
}

/// Keys with their meanings, on as many lines as they need.
pub fn legend(keys: &[(&'static str, &'static str)], width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::<Line>::new();
    for (key, meaning) in keys {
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
