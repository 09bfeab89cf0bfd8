//! Turns the records of any table back into its rows.

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::pages::{Keys, Record};
use crate::error::Result;

pub struct Table {
    name: String,
    pub keys: Keys,
    /// In the order of a record, which begins with the primary key if there are no row ids.
    columns: Vec<Column>,
}

struct Column {
    name: String,
    declared_type: String,
    /// A record that was written before the column was added ends without it.
    may_be_absent: bool,
    /// Its place in the primary key, from 1, or 0.
    key_position: u32,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Table {
    pub fn describe(connection: &Connection, name: &str) -> Result<Self> {
        let sql = "SELECT wr FROM pragma_table_list(?)";
        let is_without_row_ids: bool = connection.query_row(sql, [name], |row| row.get(0))?;
        let sql = "SELECT name, type, NOT \"notnull\" OR dflt_value NOT NULL, pk
                   FROM pragma_table_info(?)";
        let mut statement = connection.prepare(sql)?;
        let columns = statement.query_map([name], |row| {
            Ok(Column {
                name: row.get(0)?,
                declared_type: row.get(1)?,
                may_be_absent: row.get(2)?,
                key_position: row.get(3)?,
            })
        })?;
        let mut table = Self {
            name: name.into(),
            keys: Keys::RowIds,
            columns: columns.collect::<Result<_, _>>()?,
        };
        if is_without_row_ids {
            table.keys = Keys::Records;
            let key_first = |column: &Column| (column.key_position == 0, column.key_position);
            table.columns.sort_by_key(key_first);
        }
        Ok(table)
    }

    /// The column that stands for the row id, and is null in the record.
    fn row_id_column(&self) -> Option<usize> {
        if self.columns.iter().any(|column| column.key_position > 1) {
            return None;
        }
        let is_integer_key =
            |column: &Column| column.key_position == 1 && column.declared_type == "INTEGER";
        self.columns.iter().position(is_integer_key)
    }

    /// `None` for a record that cannot be one of this table's.
    pub fn row_of(&self, record: Record) -> Option<Vec<Value>> {
        let mut values = record.values;
        if let Some((id, position)) = record.row_id.zip(self.row_id_column()) {
            *values.get_mut(position)? = Value::Integer(id);
        }
        let (present, absent) = self.columns.split_at_checked(values.len())?;
        let mut pairs = present.iter().zip(&values);
        let fits = !present.is_empty()
            && pairs.all(|(column, value)| column.takes(value))
            && absent.iter().all(|column| column.may_be_absent);
        fits.then_some(values)
    }

    /// False if the record does not fit the table, or breaks one of its constraints.
    pub fn insert(&self, connection: &Connection, record: Record) -> Result<bool> {
        let Some(values) = self.row_of(record) else {
            return Ok(false);
        };
        let columns = self.columns.iter().take(values.len());
        let names: Vec<_> = columns.map(|column| quoted(&column.name)).collect();
        let sql = format!(
            "INSERT OR IGNORE INTO {} ({}) VALUES ({})",
            quoted(&self.name),
            names.join(", "),
            vec!["?"; values.len()].join(", ")
        );
        let mut statement = connection.prepare_cached(&sql)?;
        Ok(statement.execute(params_from_iter(values))? == 1)
    }
}

impl Column {
    fn takes(&self, value: &Value) -> bool {
        match self.declared_type.as_str() {
            "INTEGER" => matches!(value, Value::Null | Value::Integer(_)),
            "TEXT" => matches!(value, Value::Null | Value::Text(_)),
            "BLOB" => matches!(value, Value::Null | Value::Blob(_)),
            _ => true,
        }
    }
}
