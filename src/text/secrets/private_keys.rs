//! Private keys in PEM or PGP armour: whole, cut short, or with a number before each line.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::plausible::{is_placeholder, looks_random};
use super::secret::{Secret, compile};

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &str = "-----";
/// A run of base64 as long as this is a line of a key, and no word of a program.
const SHORTEST_LINE: usize = 32;

/// Lines of base64 with no letters between them, other than escapes and the armour's own fields.
static LINES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    compile(concat!(
        r"^(?:(?:\\[nrt]|[^A-Za-z]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)+?",
        r"[A-Za-z0-9+/]{16,}=*)+"
    ))
});

pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for (start, _) in text.match_indices(BEGIN) {
        let rest = &text[start + BEGIN.len()..];
        let block = rest.split_once(BEGIN).map_or(rest, |(block, _)| block);
        if let Some(length) = key_length(block) {
            found.push(Secret {
                kind: "private key",
                range: start..start + BEGIN.len() + length,
            });
        }
    }
    found
}

/// How much of `block`, which starts with the armour's label, is a private key.
fn key_length(block: &str) -> Option<usize> {
    let (label, body) = block.split_once(DASHES)?;
    if !is_private_label(label) {
        return None;
    }
    if let Some((inside, footer)) = body.split_once(END)
        && let Some((label, after)) = footer.split_once(DASHES)
        && is_private_label(label)
        && holds_key(inside)
    {
        return Some(block.len() - after.len());
    }
    let lines = LINES.as_ref()?.find(body.as_bytes())?;
    looks_random(body.get(lines.range())?).then_some(block.len() - body.len() + lines.end())
}

fn is_private_label(label: &str) -> bool {
    !label.contains(['\n', '"', '\''])
        && (label.ends_with("PRIVATE KEY") || label.ends_with("PRIVATE KEY BLOCK"))
}

/// False for the code between two constants that hold the armour's first and last lines.
fn holds_key(inside: &str) -> bool {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    let mut runs = inside.split(|c| !is_base64(c));
    if runs.any(|run| run.len() >= SHORTEST_LINE && looks_random(run)) {
        return true;
    }
    let unescaped = inside.replace("\\n", "\n");
    let lines = unescaped.trim();
    !lines.is_empty() && lines.chars().all(|c| is_base64(c) || c == '\n') && !is_placeholder(lines)
}
