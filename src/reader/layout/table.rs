//! A Markdown table, fitted to the width.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::sheet::{Row, Sheet};

const DIVIDER: &str = " │ ";
const DIVIDER_WIDTH: usize = 3;
/// A table that would need narrower columns is shown as a list.
const NARROWEST_COLUMN: usize = 8;

pub type Cell<'a> = Vec<Span<'a>>;

/// The first of `lines` is the heading.
pub fn write(sheet: &mut Sheet, lines: &[Vec<Cell>]) {
    let Some((heading, body)) = lines.split_first() else {
        return;
    };
    let Some(widths) = column_widths(lines, heading.len(), sheet.room()) else {
        return write_as_list(sheet, heading, body);
    };
    write_line(sheet, heading, &widths);
    let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
    sheet.push([rules.join("─┼─").dim()]);
    for cells in body {
        write_line(sheet, cells, &widths);
    }
}

/// The widest columns give way first. `None` if that is not enough.
fn column_widths(lines: &[Vec<Cell>], columns: usize, room: usize) -> Option<Vec<usize>> {
    let room = room.checked_sub(columns.saturating_sub(1) * DIVIDER_WIDTH)?;
    let mut widths = vec![1; columns];
    for cells in lines {
        for (width, cell) in widths.iter_mut().zip(cells) {
            let wanted: usize = cell.iter().map(Span::width).sum();
            *width = wanted.min(room).max(*width);
        }
    }
    while widths.iter().sum::<usize>() > room {
        let widest = widths.iter_mut().max()?;
        if *widest <= NARROWEST_COLUMN {
            return None;
        }
        *widest -= 1;
    }
    Some(widths)
}

fn write_line(sheet: &mut Sheet, cells: &[Cell], widths: &[usize]) {
    let mut columns: Vec<Vec<Row>> = Vec::new();
    for (cell, width) in cells.iter().zip(widths) {
        let mut column = sheet.with_width(*width);
        column.write(cell);
        columns.push(column.into_rows());
    }
    for index in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
        let mut spans = Vec::new();
        for (column, width) in columns.iter().zip(widths) {
            let piece = column.get(index).cloned().unwrap_or_default();
            let padding = " ".repeat(width.saturating_sub(piece.width()));
            spans.extend(piece);
            spans.extend([padding.into(), DIVIDER.dim()]);
        }
        spans.pop();
        sheet.push(spans);
    }
}

fn write_as_list(sheet: &mut Sheet, heading: &[Cell], body: &[Vec<Cell>]) {
    if body.is_empty() {
        heading.iter().for_each(|name| sheet.write(name));
    }
    for cells in body {
        sheet.hang("• ".dim());
        for (name, cell) in heading.iter().zip(cells) {
            sheet.write(&[&name[..], &[": ".into()], cell].concat());
        }
        sheet.outdent();
    }
}
