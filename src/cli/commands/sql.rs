//! `sessions sql`: the rows of a query, as a table, as lines for a pipe, or as JSON.

use serde_json::{Map, Value};

use crate::archive::sql::UserQuery;
use crate::cli::app::App;
use crate::cli::console::{Console, note, words_or_stdin};
use crate::cli::table::{Column, Table};
use crate::error::Result;
use crate::text::one_line;

/// Ask anything else in read-only SQL
#[derive(clap::Args)]
#[command(
    after_help = "Views: sessions, messages, requests, commands, commits, file_changes.

Examples:
  sessions sql 'SELECT tool, count(*) FROM messages WHERE failed GROUP BY 1'
  sessions sql 'PRAGMA table_info(commands)'
  sessions sql < query.sql"
)]
pub struct Sql {
    /// One statement in SQLite's dialect [default: stdin]
    query: Vec<String>,
}

impl Sql {
    pub fn run(self, app: &App) -> Result<()> {
        let sql = words_or_stdin(&self.query)?;
        let query = app.caught_up_archive()?.prepare_sql(&sql)?;
        let console = &app.console;
        // A pipe gets each row as it comes, since a query may ask for every text.
        if app.globals.json {
            query.each_row(|row| console.json([object_of(&query.columns, row)]))
        } else if console.is_terminal {
            print_table(console, &query)
        } else {
            query.each_row(|row| {
                let cells: Vec<_> = row.into_iter().map(cell_of).collect();
                console.print(&(cells.join("\t") + "\n"))
            })
        }
    }
}

fn print_table(console: &Console, query: &UserQuery) -> Result<()> {
    let names: Vec<_> = query.columns.iter().map(|name| one_line(name)).collect();
    let mut rows = Vec::new();
    query.each_row(|row| {
        rows.push(row);
        Ok(())
    })?;
    if rows.is_empty() {
        note("The query gave no rows.");
    }
    let mut columns = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let has_text = rows.iter().any(|row| row[index].is_string());
        columns.push(if has_text {
            Column::Wide(name)
        } else {
            Column::Number(name)
        });
    }
    let mut table = Table::new(console, columns);
    for row in rows {
        table.row(row.into_iter().map(cell_of));
    }
    console.page(&table.render())
}

fn cell_of(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(&text),
        number => number.to_string(),
    }
}

/// A column whose name is taken gets its position after the name, as in `time:4`.
fn object_of(columns: &[String], row: Vec<Value>) -> Map<String, Value> {
    let mut object = Map::new();
    for (index, (name, value)) in columns.iter().zip(row).enumerate() {
        if object.contains_key(name) {
            object.insert(format!("{name}:{}", index + 1), value);
        } else {
            object.insert(name.clone(), value);
        }
    }
    object
}
