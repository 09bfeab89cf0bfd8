//! Rows that fit a terminal, or go to a pipe as tab-separated lines.

use comfy_table::{CellAlignment, presets};
use unicode_width::UnicodeWidthStr;

use super::console::{BOLD, Console};
use crate::model::Session;
use crate::render::screen::{ago, fit};
use crate::text::one_line;

const GAP: u16 = 2;
const NARROWEST: usize = 8;

#[derive(Clone, Copy)]
pub enum Column {
    Text(&'static str),
    Number(&'static str),
    /// Gives way when the terminal is narrow.
    Wide(&'static str),
}

pub struct Table<'a> {
    console: &'a Console,
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
}

impl<'a> Table<'a> {
    pub fn new(console: &'a Console, columns: impl Into<Vec<Column>>) -> Self {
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

    pub fn time(&self, time: crate::model::Timestamp) -> String {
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

    pub fn add_column(&mut self, column: Column, cells: impl IntoIterator<Item = String>) {
        self.columns.push(column);
        self.rows
            .iter_mut()
            .zip(cells)
            .for_each(|(row, cell)| row.push(one_line(&cell)));
    }

    pub fn render(&self) -> String {
        if self.console.is_terminal {
            self.aligned()
        } else {
            self.rows.iter().map(|r| r.join("\t") + "\n").collect()
        }
    }

    /// With its heading, even in a pipe.
    pub fn aligned(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let names = self
            .columns
            .iter()
            .map(|(Column::Text(name) | Column::Number(name) | Column::Wide(name))| *name);
        let widths = self.widths(names.clone());
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(names);
        for row in &self.rows {
            table.add_row(
                row.iter()
                    .zip(&widths)
                    .map(|(cell, width)| fit(cell, *width)),
            );
        }
        for (drawn, column) in table.column_iter_mut().zip(&self.columns) {
            drawn.set_padding((0, GAP));
            if matches!(column, Column::Number(_)) {
                drawn.set_cell_alignment(CellAlignment::Right);
            }
        }
        let style = |index| {
            if index == 0 {
                BOLD
            } else {
                anstyle::Style::new()
            }
        };
        table
            .lines()
            .enumerate()
            .map(|(index, line)| self.console.paint(style(index), line.trim_end()) + "\n")
            .collect()
    }

    fn widths(&self, names: impl Iterator<Item = &'static str>) -> Vec<usize> {
        let widest = |index: usize| {
            self.rows
                .iter()
                .filter_map(|row| Some(row.get(index)?.width()))
                .max()
        };
        let mut widths: Vec<_> = names
            .enumerate()
            .map(|(i, name)| widest(i).unwrap_or(0).max(name.len()))
            .collect();
        let room = self
            .console
            .width
            .saturating_sub(usize::from(GAP) * (widths.len() - 1));
        let wide: Vec<_> = (0..widths.len())
            .filter(|index| matches!(self.columns[*index], Column::Wide(_)))
            .collect();
        wide.iter()
            .for_each(|index| widths[*index] = widths[*index].min(room));
        while widths.iter().sum::<usize>() > room {
            // The first wide column says most, so it keeps twice the share of the others.
            let share =
                |index: &usize| widths[*index] * if Some(index) == wide.first() { 1 } else { 2 };
            let Some(index) = wide
                .iter()
                .copied()
                .filter(|index| widths[*index] > NARROWEST)
                .max_by_key(share)
            else {
                break;
            };
            widths[index] -= 1;
        }
        widths
    }
}
