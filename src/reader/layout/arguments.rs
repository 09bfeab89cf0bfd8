//! A call's arguments as names and values, without the quotes and escapes of their JSON.

use ratatui::style::{Style, Stylize};
use serde_json::{Map, Value};

use super::fold::within_limit;
use super::sheet::Sheet;
use crate::render::block::Code;
use crate::text::clean;

pub struct Arguments(Map<String, Value>);

impl Arguments {
    /// `None` for any input but a JSON object.
    pub fn of(input: &Code) -> Option<Self> {
        let json = (input.language == "json").then_some(&input.text)?;
        serde_json::from_str(json).ok().map(Self)
    }

    pub fn in_a_row(&self) -> String {
        let pair = |(name, value)| format!("{name}: {}", text_of(value));
        Vec::from_iter(self.0.iter().map(pair)).join(", ")
    }

    pub fn write(&self, sheet: &mut Sheet) {
        for (name, value) in &self.0 {
            let name = format!("{name}: ").cyan();
            let text = text_of(value);
            let text = within_limit(&text);
            if text.contains('\n') {
                sheet.write(&[name]);
                sheet.indent("  ".into());
                sheet.write_lines(&text, Style::new());
                sheet.outdent();
            } else {
                sheet.write_verbatim(&[name, text.into()]);
            }
        }
    }
}

fn text_of(value: &Value) -> String {
    match value {
        // While it was escaped, the filter could not see a terminal's controls in it.
        Value::String(text) => clean(text).into(),
        other => format!("{other:#}"),
    }
}
