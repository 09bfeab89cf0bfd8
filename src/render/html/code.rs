//! Code blocks and diffs, in colour.

use std::cell::Cell;
use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};
use syntect::html::{ClassStyle, ClassedHTMLGenerator};
use syntect::parsing::SyntaxSet;

use crate::render::block::Code;

// Highlighting is slow, so code beyond these sizes is shown plain.
const BYTES_PER_PAGE: usize = 200_000;
const BYTES_PER_SCREEN: usize = 12_000;
const BYTES_PER_BLOCK: usize = 20_000;
const BYTES_PER_LINE: usize = 999;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

/// Highlights the code of one page.
pub struct Highlighter {
    bytes_left: Cell<usize>,
    colours_tool_input: bool,
}

impl Highlighter {
    pub fn new() -> Self {
        Self {
            bytes_left: Cell::new(BYTES_PER_PAGE),
            colours_tool_input: true,
        }
    }

    /// For what somebody is waiting to see. It spends no time on what is folded away.
    pub fn hurried() -> Self {
        Self {
            bytes_left: Cell::new(BYTES_PER_SCREEN),
            colours_tool_input: false,
        }
    }

    pub fn tool_input(&self, input: &Code) -> Markup {
        if self.colours_tool_input || input.language == Code::DIFF {
            self.code(input.language, &input.text)
        } else {
            self.code("", &input.text)
        }
    }

    pub fn code(&self, language: &str, text: &str) -> Markup {
        if language == Code::DIFF {
            return diff(text);
        }
        match self.highlight(language, text) {
            Some(highlighted) => html! { pre { code { (PreEscaped(highlighted)) } } },
            None => html! { pre { code { (text) } } },
        }
    }

    fn highlight(&self, language: &str, text: &str) -> Option<String> {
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
        let syntax = SYNTAXES.find_syntax_by_token(language)?;
        let bytes_left = self.bytes_left.get().checked_sub(text.len())?;
        self.bytes_left.set(bytes_left);

        let classes = ClassStyle::SpacedPrefixed { prefix: "x-" };
        let mut generator = ClassedHTMLGenerator::new_with_class_style(syntax, &SYNTAXES, classes);
        for line in text.lines() {
            generator
                .parse_html_for_line_which_includes_newline(&format!("{line}\n"))
                .ok()?;
        }
        Some(generator.finalize())
    }
}

fn diff(text: &str) -> Markup {
    html! {
        pre.diff {
            @for line in text.lines() {
                span class=(diff_class(line)) { (line) "\n" }
            }
        }
    }
}

fn diff_class(line: &str) -> &'static str {
    if line.starts_with("+++ ") || line.starts_with("--- ") || line.starts_with("@@") {
        "file"
    } else if line.starts_with('+') {
        "added"
    } else if line.starts_with('-') {
        "removed"
    } else {
        "same"
    }
}
