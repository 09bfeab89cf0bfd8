//! Lenient access to JSON whose shape is not promised.

use std::path::Path;

use serde_json::Value;

use crate::files;
use crate::model::{Kind, Message, Timestamp};

pub trait Lenient {
    /// The string, or an empty one.
    fn text(&self) -> &str;
    /// The string, unless it is blank.
    fn filled(&self) -> Option<String>;
    fn items(&self) -> &[Value];
    fn count(&self) -> u64;
    /// RFC 3339, or seconds or milliseconds since 1970.
    fn time(&self) -> Option<Timestamp>;
    /// The value of a string that holds JSON, and any other value as it is.
    fn unpacked(&self) -> Value;
    /// A string as it stands, and anything else as JSON.
    fn verbatim(&self) -> String;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn filled(&self) -> Option<String> {
        Some(self.text())
            .filter(|text| !text.trim().is_empty())
            .map(Into::into)
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or(0)
    }

    fn time(&self) -> Option<Timestamp> {
        match self.as_f64().or_else(|| self.text().parse().ok()) {
            Some(number) => Some(Timestamp::from_epoch(number)),
            None => self.text().parse().ok(),
        }
    }

    fn unpacked(&self) -> Value {
        match self {
            Value::String(json) => serde_json::from_str(json).unwrap_or(Value::Null),
            other => other.clone(),
        }
    }

    fn verbatim(&self) -> String {
        match self {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        }
    }
}

/// The value in one of an agent's small files, or null where there is none to be read.
pub fn json_file(path: &Path) -> Value {
    let text = files::read_text(path).ok().flatten().unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// The text of a string or of a list of parts.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => {
            let texts: Vec<_> = parts
                .iter()
                .filter_map(|part| part.as_str().or(part["text"].as_str()))
                .collect();
            texts.join("\n")
        }
        other => other.verbatim(),
    }
}

/// An attachment from a URL. Inline data stays in the original, and is put in the message only
/// on request.
pub fn attachment(time: Timestamp, url: &str, with_data: bool) -> Message {
    let text = match url
        .strip_prefix("data:")
        .and_then(|rest| rest.split_once(";base64,"))
    {
        Some((media_type, data)) if !with_data => {
            format!("{media_type}, {} kB", (data.len() * 3 / 4).div_ceil(1000))
        }
        _ => url.into(),
    };
    Message::new(Kind::Attachment, time, text)
}

pub fn data_url(media_type: &str, base64: &str) -> String {
    format!("data:{media_type};base64,{base64}")
}

/// Values as JSON lines.
pub fn to_lines(values: impl IntoIterator<Item = Value>) -> String {
    let mut text = String::new();
    for value in values {
        push_line(&mut text, &value);
    }
    text
}

/// Adds one JSON line. A value takes many times the memory of its text, so a writer of many does
/// this with each as soon as it is complete.
pub fn push_line(text: &mut String, value: &Value) {
    text.push_str(&value.to_string());
    text.push('\n');
}
