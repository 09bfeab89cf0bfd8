//! Code and diffs, in colour.

use std::sync::LazyLock;

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::sheet::Sheet;
use crate::render::block::Code;

// Highlighting is slow, so code beyond these sizes is shown plain.
const BYTES_PER_BLOCK: usize = 8000;
const BYTES_PER_LINE: usize = 400;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

/// The first of these that fits a scope gives its style.
static STYLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    let styles = [
        ("comment", Style::new().dim()),
        ("string", Style::new().green()),
        ("constant", Style::new().yellow()),
        ("keyword.operator", Style::new()),
        ("keyword", Style::new().magenta()),
        ("storage", Style::new().magenta()),
        ("entity.name", Style::new().blue()),
        ("support", Style::new().cyan()),
    ];
    let parsed = |(name, style)| Some((Scope::new(name).ok()?, style));
    styles.into_iter().filter_map(parsed).collect()
});

pub fn write(sheet: &mut Sheet, language: &str, text: &str) {
    if language == Code::DIFF {
        return write_diff(sheet, text);
    }
    match highlighted(language, text) {
        Some(lines) => lines.iter().for_each(|line| sheet.write_verbatim(line)),
        None => sheet.write_lines(text, Style::new()),
    }
}

fn highlighted<'a>(language: &str, text: &'a str) -> Option<Vec<Vec<Span<'a>>>> {
    let is_too_large =
        text.len() > BYTES_PER_BLOCK || text.lines().any(|line| line.len() > BYTES_PER_LINE);
    if is_too_large || language.is_empty() {
        return None;
    }
    // These have no syntax of their own, and JavaScript's is close enough.
    let language = match language {
        "ts" | "tsx" | "jsx" | "typescript" => "js",
        other => other,
    };
    let mut parser = ParseState::new(SYNTAXES.find_syntax_by_token(language)?);
    let mut scopes = ScopeStack::new();
    let mut lines = Vec::new();
    for line in text.lines() {
        let mut spans = Vec::new();
        let mut done = 0;
        for (offset, change) in parser.parse_line(&format!("{line}\n"), &SYNTAXES).ok()? {
            let end = offset.min(line.len());
            spans.push(Span::styled(line.get(done..end)?, style_of(&scopes)));
            scopes.apply(&change).ok()?;
            done = end;
        }
        spans.push(Span::styled(line.get(done..)?, style_of(&scopes)));
        lines.push(spans);
    }
    Some(lines)
}

fn style_of(scopes: &ScopeStack) -> Style {
    let style = |scope: &Scope| STYLES.iter().find(|(known, _)| known.is_prefix_of(*scope));
    let innermost = scopes.as_slice().iter().rev().find_map(style);
    innermost.map(|(_, style)| *style).unwrap_or_default()
}

/// A line of a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The names of the file, or the start of a hunk.
    Heading,
    Added,
    Removed,
    Kept,
}

/// A file's heading is a pair of lines, which tells it from a removed `-- comment`.
pub fn changes(diff: &str) -> Vec<(Change, &str)> {
    let mut changes: Vec<(Change, &str)> = Vec::new();
    for line in diff.lines() {
        let change = match changes.last_mut() {
            Some((before, old)) if line.starts_with("+++ ") && old.starts_with("--- ") => {
                *before = Change::Heading;
                Change::Heading
            }
            _ if line.starts_with("@@") => Change::Heading,
            _ if line.starts_with('+') => Change::Added,
            _ if line.starts_with('-') => Change::Removed,
            _ => Change::Kept,
        };
        changes.push((change, line));
    }
    changes
}

fn write_diff(sheet: &mut Sheet, diff: &str) {
    for (change, line) in changes(diff) {
        let (sign, style) = match change {
            Change::Heading => {
                sheet.write(&[line.cyan()]);
                continue;
            }
            Change::Added => ('+', Style::new().green()),
            Change::Removed => ('-', Style::new().red()),
            Change::Kept => (' ', Style::new().dim()),
        };
        sheet.hang(Span::styled(format!("{sign} "), style));
        sheet.write_verbatim(&[Span::styled(line.strip_prefix(sign).unwrap_or(line), style)]);
        sheet.outdent();
    }
}
