//! Paths and arguments as tools wrote them, perhaps on another system.

use std::borrow::Cow;

use serde_json::Value;

/// The strings and numbers in a JSON value, a line each.
pub(crate) fn values_of(value: &Value) -> String {
    fn collect(value: &Value, out: &mut String) {
        match value {
            Value::String(text) => out.extend([text, "\n"]),
            Value::Number(number) => out.extend([&number.to_string(), "\n"]),
            Value::Array(items) => items.iter().for_each(|item| collect(item, out)),
            Value::Object(fields) => fields.values().for_each(|item| collect(item, out)),
            Value::Null | Value::Bool(_) => {}
        }
    }
    let mut out = String::new();
    collect(value, &mut out);
    out
}

/// The arguments of a call as they are searched: decoded values, without the JSON around them.
pub(crate) fn argument_values(arguments: &str) -> Cow<'_, str> {
    serde_json::from_str(arguments)
        .map_or(arguments.into(), |arguments| values_of(&arguments).into())
}

/// The last part of a path that may have been written on another system.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\'])
        .find(|part| !part.is_empty())
        .unwrap_or(path)
}

/// `path` as seen from `cwd`. Both may have been written on another system, so this is text, not `Path`.
pub(crate) fn absolute(path: &str, cwd: Option<&str>) -> String {
    let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
    match cwd.filter(|_| !is_absolute) {
        Some(cwd) => format!(
            "{}/{}",
            cwd.trim_end_matches('/'),
            path.trim_start_matches("./")
        ),
        None => path.into(),
    }
}

/// `path` without `folder`, where it lies inside it.
pub(crate) fn relative<'a>(path: &'a str, folder: Option<&str>) -> &'a str {
    folder
        .and_then(|folder| path.strip_prefix(folder)?.strip_prefix(['/', '\\']))
        .unwrap_or(path)
}
