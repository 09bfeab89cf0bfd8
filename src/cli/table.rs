//! Rows that fit a terminal, or go to a pipe as tab-separated lines.

use comfy_table::{CellAlignment, presets};
use unicode_width::UnicodeWidthStr;

use super::console::{BOLD, Console};
use crate::model::{Session, Timestamp};
use crate::render::screen::{ago, fit};
use crate::text::one_line;

/// The spaces between two columns.
const GAP: u16 = 2;
/// A wide column gives way until it is this narrow.
const NARROWEST: usize = 8;

#[derive(Clone, Copy)]
pub enum Column<'a> {
    Text(&'a str),
    Number(&'a str),
    /// Gives way when the terminal is narrow.
    Wide(&'a str),
}

impl<'a> Column<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Text(name) | Self::Number(name) | Self::Wide(name) => name,
        }
    }
}

pub struct Table<'a> {
    console: &'a Console,
    columns: Vec<Column<'a>>,
    rows: Vec<Vec<String>>,
}

impl<'a> Table<'a> {
    pub fn new(console: &'a Console, columns: impl Into<Vec<Column<'a>>>) -> Self {
        Self {
            console,
            columns: columns.into(),
            rows: Vec::new(),
        }
    }

    /// Sessions as `list` and every plan show them.
    pub fn of_sessions(console: &'a Console, sessions: &[Session]) -> Self {
        use Column::{Number, Text, Wide};
        let columns = [
            Text("ID"),
            Wide("Title"),
            Text("Agent"),
            Wide("Project"),
            Number("Msgs"),
            Text("Active"),
        ];
        let mut table = Self::new(console, columns);
        for session in sessions {
            table.row([
                table.id(session),
                session.caption(),
                session.agent().to_string(),
                session.project_name().into(),
                session.messages.to_string(),
                table.time(session.last_active()),
            ]);
        }
        table
    }

    /// A script gets the whole id, which stays unique as the archive grows.
    pub fn id(&self, session: &Session) -> String {
        if self.console.is_terminal {
            session.id().short()
        } else {
            session.id().to_string()
        }
    }

    pub fn time(&self, time: Timestamp) -> String {
        if self.console.is_terminal {
            ago(time)
        } else {
            time.on_screen()
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows
            .push(cells.into_iter().map(|cell| one_line(&cell)).collect());
    }

    pub fn add_column(&mut self, column: Column<'a>, cells: impl IntoIterator<Item = String>) {
        self.columns.push(column);
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.push(one_line(&cell));
        }
    }

    /// Aligned on a terminal. In a pipe, separated by tabs and without a heading.
    pub fn render(&self) -> String {
        if self.console.is_terminal {
            self.aligned()
        } else {
            self.rows.iter().map(|row| row.join("\t") + "\n").collect()
        }
    }

    /// With its heading, even in a pipe.
    pub fn aligned(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let widths = self.fitted_widths();
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(self.columns.iter().map(|column| column.name()));
        for row in &self.rows {
            let cells = row.iter().zip(&widths);
            table.add_row(cells.map(|(cell, width)| fit(cell, *width)));
        }
        for (drawn, column) in table.column_iter_mut().zip(&self.columns) {
            drawn.set_padding((0, GAP));
            if matches!(column, Column::Number(_)) {
                drawn.set_cell_alignment(CellAlignment::Right);
            }
        }
        let mut lines = table.lines();
        let heading = lines.next().unwrap_or_default();
        let mut out = self.console.paint(BOLD, heading.trim_end()) + "\n";
        for line in lines {
            out += line.trim_end();
            out.push('\n');
        }
        out
    }

    /// The width that each column would need to show everything.
    fn natural_widths(&self) -> Vec<usize> {
        let mut widths: Vec<_> = self
            .columns
            .iter()
            .map(|column| column.name().width())
            .collect();
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().max(*width);
            }
        }
        widths
    }

    /// The same, with the wide columns narrowed until the table fits or none can give way.
    fn fitted_widths(&self) -> Vec<usize> {
        let mut widths = self.natural_widths();
        let gaps = usize::from(GAP) * widths.len().saturating_sub(1);
        let room = self.console.width.saturating_sub(gaps);
        let wide: Vec<_> = (0..widths.len())
            .filter(|&index| matches!(self.columns[index], Column::Wide(_)))
            .collect();
        for &index in &wide {
            widths[index] = widths[index].min(room);
        }
        // The first wide column says most, so it keeps twice the width of the others.
        let weight = |index| if wide.first() == Some(&index) { 1 } else { 2 };
        while widths.iter().sum::<usize>() > room {
            let widest = wide
                .iter()
                .copied()
                .filter(|&index| widths[index] > NARROWEST)
                .max_by_key(|&index| widths[index] * weight(index));
            match widest {
                Some(index) => widths[index] -= 1,
                None => break,
            }
        }
        widths
    }
}
