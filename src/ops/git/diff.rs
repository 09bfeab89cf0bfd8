//! Reads the patches that git prints.

use crate::model::ChangeKind;

/// A line that was added or removed, or one near it.
pub struct DiffLine {
    /// Its number in the file as it became. For a removed line, that of the next one.
    pub number: u32,
    pub text: String,
    pub is_changed: bool,
}

/// The hunks of one file, joined.
pub struct FileDiff {
    /// The path from the top of the checkout.
    pub name: String,
    /// The name that it had, if it was renamed.
    pub former_name: Option<String>,
    pub change: ChangeKind,
    pub before: Vec<DiffLine>,
    pub after: Vec<DiffLine>,
}

impl FileDiff {
    /// A file of which every line is new.
    pub fn of_new_file(name: &str, content: &str) -> Self {
        let added = |(number, text): (u32, &str)| DiffLine {
            number,
            text: text.into(),
            is_changed: true,
        };
        Self {
            name: name.into(),
            former_name: None,
            change: ChangeKind::Created,
            before: Vec::new(),
            after: (1..).zip(content.lines()).map(added).collect(),
        }
    }
}

/// Files without changed lines, such as binary ones, are left out.
pub fn parse(patch: &str) -> Vec<FileDiff> {
    // Every line of a hunk starts with a mark, so a file's content cannot pass for this heading.
    patch.split("\ndiff --git ").filter_map(file).collect()
}

fn file(section: &str) -> Option<FileDiff> {
    let mut lines = section.split('\n');
    let old = lines.find_map(|line| line.strip_prefix("--- "))?;
    let new = lines.next()?.strip_prefix("+++ ")?;
    let (name, former_name, change) = match (name_in(old, "a/"), name_in(new, "b/")) {
        (None, new) => (new?, None, ChangeKind::Created),
        (Some(old), None) => (old, None, ChangeKind::Deleted),
        (Some(old), Some(new)) if old == new => (new, None, ChangeKind::Modified),
        (old, Some(new)) => (new, old, ChangeKind::Modified),
    };

    let mut before = Vec::new();
    let mut after = Vec::new();
    let mut number = 0;
    for line in lines {
        // With `diff.suppressBlankEmpty`, an empty line that stays has no mark.
        let (mark, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        let diff_line = || DiffLine {
            number,
            text: text.into(),
            is_changed: mark != " ",
        };
        if matches!(mark, "-" | " ") {
            before.push(diff_line());
        }
        if matches!(mark, "+" | " ") {
            after.push(diff_line());
            number = number.saturating_add(1);
        }
        if mark == "@" {
            number = first_number(line)?;
        }
    }
    Some(FileDiff {
        name,
        former_name,
        change,
        before,
        after,
    })
}

/// The 7 of `@@ -5,2 +7,3 @@`.
fn first_number(heading: &str) -> Option<u32> {
    let (_, after) = heading.split_once('+')?;
    after.split([',', ' ']).next()?.parse().ok()
}

/// `None` for `/dev/null`. Git ends a name that has a space with a tab.
fn name_in(written: &str, prefix: &str) -> Option<String> {
    let path = unquote(written.trim_end_matches('\t'));
    path.strip_prefix(prefix).map(String::from)
}

/// Git writes a path with unusual characters as a string of C.
pub fn unquote(written: &str) -> String {
    let inside = written.strip_prefix('"');
    let Some(inside) = inside.and_then(|rest| rest.strip_suffix('"')) else {
        return written.into();
    };
    let mut path = Vec::new();
    let mut bytes = inside.bytes();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            path.push(byte);
            continue;
        }
        path.push(match bytes.next() {
            Some(first @ b'0'..=b'3') => {
                let digits = bytes.by_ref().take(2);
                digits.fold(first - b'0', |value, digit| value * 8 + (digit & 7))
            }
            Some(b'a') => 0x07,
            Some(b'b') => 0x08,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'v') => 0x0b,
            Some(b'f') => 0x0c,
            Some(b'r') => b'\r',
            other => other.unwrap_or(byte),
        });
    }
    String::from_utf8_lossy(&path).into()
}
