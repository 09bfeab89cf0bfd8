//! Paths and arguments as tools wrote them, perhaps on another system.

use std::borrow::Cow;

use serde_json::Value;

use super::folder;

/// The strings and numbers in a JSON value, a line each.
pub(crate) fn values_of(value: &Value) -> String {
    let mut out = String::new();
    push_values(value, &mut out);
    out
}

fn push_values(value: &Value, out: &mut String) {
    match value {
        Value::String(text) => out.extend([text, "\n"]),
        Value::Number(number) => out.extend([&number.to_string(), "\n"]),
        Value::Array(items) => {
            for item in items {
                push_values(item, out);
            }
        }
        Value::Object(fields) => {
            for field in fields.values() {
                push_values(field, out);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// The arguments of a call as they are searched: decoded values, without the JSON around them.
pub(crate) fn argument_values(arguments: &str) -> Cow<'_, str> {
    match serde_json::from_str(arguments) {
        Ok(json) => values_of(&json).into(),
        Err(_) => arguments.into(),
    }
}

/// The last part of a path that may have been written on another system.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\'])
        .find(|part| !part.is_empty())
        .unwrap_or(path)
}

/// `path` as seen from `cwd`. Both may have been written on another system, so this is text, not
/// `Path`.
pub(crate) fn absolute(path: &str, cwd: Option<&str>) -> String {
    let has_drive_letter = path.get(1..2) == Some(":");
    let is_absolute = has_drive_letter || path.starts_with(['/', '\\']);
    match cwd {
        Some(cwd) if !is_absolute => {
            let folder = cwd.trim_end_matches('/');
            let below = path.trim_start_matches("./");
            format!("{folder}/{below}")
        }
        _ => path.into(),
    }
}

/// Whether `path`, as seen from `cwd`, is the file at `whole`, in any of Windows' spellings.
pub(crate) fn leads_to(path: &str, cwd: Option<&str>, whole: &str) -> bool {
    folder::normal(&absolute(path, cwd)) == folder::normal(whole)
}

/// `path` without `folder`, where it lies inside it.
pub(crate) fn relative<'a>(path: &'a str, folder: Option<&str>) -> &'a str {
    folder
        .and_then(|folder| path.strip_prefix(folder)?.strip_prefix(['/', '\\']))
        .unwrap_or(path)
}

#[test]
fn a_relative_path_leads_to_its_file_on_windows_too() {
    assert!(leads_to("src/a.rs", Some(r"c:\shop"), r"C:\shop\src\a.rs"));
    assert!(leads_to("./a.rs", Some("/shop/"), "/shop/a.rs"));
    assert!(!leads_to("a.rs", Some("/d/Shop"), "/d/shop/a.rs"));
}
