//! A tool's call: one row that says what it did, and below that, its input and its output.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::arguments::Arguments;
use super::code::{self, Change};
use super::fold::{Fold, within_limit};
use super::sheet::Sheet;
use crate::render::block::{Code, ToolUse};
use crate::text::{one_line, shorten};

/// A diff of up to this many lines is shown without being asked for.
const SHORT_DIFF_LINES: usize = 16;
/// More than a row can show, so a long command is cut before it is measured.
const MOST_ROW_CHARS: usize = 400;

pub fn write(sheet: &mut Sheet, tool: &ToolUse, asked: Option<Fold>) -> Fold {
    let diff = input_in(tool, Code::DIFF);
    let is_short_diff = diff.is_some_and(|diff| diff.lines().count() <= SHORT_DIFF_LINES);
    let fold = match asked {
        Some(fold) => fold,
        None if is_short_diff && !tool.failed => Fold::Open,
        None => Fold::Closed,
    };
    let name = if tool.failed {
        tool.name.as_str().red().bold()
    } else {
        tool.name.as_str().cyan()
    };
    let row = [fold.mark(), name, subject(tool).into()];
    sheet.write_cut(&row, outcome(tool));
    if fold == Fold::Closed {
        return fold;
    }

    sheet.indent("  │ ".dim());
    if let Some(input) = &tool.input {
        write_input(sheet, input, &tool.subject);
    }
    // The result of an edit only says that it was made.
    let is_telling = diff.is_none() || tool.failed || asked.is_some();
    if let Some(output) = tool.output.as_ref().filter(|_| is_telling) {
        sheet.write_lines(&within_limit(output), Style::new().dim());
    }
    sheet.outdent();
    fold
}

fn input_in<'a>(tool: &'a ToolUse, language: &str) -> Option<&'a str> {
    let input = tool.input.as_ref()?;
    (input.language == language).then_some(&input.text)
}

/// What follows the tool's name: the command rather than its description, and the arguments where
/// nothing names the call.
fn subject(tool: &ToolUse) -> String {
    let text = match &tool.input {
        Some(input) if input.language == Code::SHELL || tool.subject.is_empty() => {
            Arguments::of(input).map_or_else(|| input.text.clone(), |all| all.in_a_row())
        }
        _ => tool.subject.clone(),
    };
    match one_line(&shorten(&text, MOST_ROW_CHARS)) {
        row if row.is_empty() => row,
        row => format!(" {row}"),
    }
}

fn outcome(tool: &ToolUse) -> Vec<Span<'static>> {
    if tool.failed {
        return vec!["  ✗ failed".red().bold()];
    }
    if let Some(diff) = input_in(tool, Code::DIFF) {
        let changes = code::changes(diff);
        let count = |wanted| changes.iter().filter(|line| line.0 == wanted).count();
        return vec![
            format!("  +{}", count(Change::Added)).green(),
            format!(" -{}", count(Change::Removed)).red(),
        ];
    }
    match tool.output.as_ref().map(|output| output.lines().count()) {
        None => vec!["  no result".dim()],
        Some(0 | 1) => Vec::new(),
        Some(lines) => vec![format!("  {lines} lines").dim()],
    }
}

fn write_input(sheet: &mut Sheet, input: &Code, subject: &str) {
    if let Some(arguments) = Arguments::of(input) {
        return arguments.write(sheet);
    }
    let text = within_limit(&input.text);
    match input.language {
        Code::SHELL => {
            sheet.hang("$ ".bold());
            sheet.write_lines(&text, Style::new());
            sheet.outdent();
        }
        Code::DIFF => code::write(sheet, Code::DIFF, without_heading(&text, subject)),
        language => code::write(sheet, language, &text),
    }
}

/// The call's own row has named the file already.
fn without_heading<'a>(diff: &'a str, file: &str) -> &'a str {
    let mut parts = diff.splitn(3, '\n').skip(1);
    match (parts.next(), parts.next()) {
        (Some(new), Some(rest)) if new.strip_prefix("+++ ") == Some(file) => rest,
        _ => diff,
    }
}
