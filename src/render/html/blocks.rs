//! One block of a conversation as HTML. What is long or seldom read is folded away.

use maud::{Markup, html};

use super::code::Highlighter;
use super::prose::prose;
use crate::render::block::{Body, Code, Note, ToolUse};
use crate::text::{one_line, shorten};

/// The kinds of image that cannot hold a script.
const SAFE_IMAGES: [&str; 4] = ["png", "jpeg", "gif", "webp"];
const LONGEST_UNFOLDED_NOTE: usize = 200;
const MOST_UNFOLDED_DIFF_LINES: usize = 40;
/// A command is cut to this length in its folded row.
const COMMAND_CHARS: usize = 200;

pub fn body(body: &Body, highlighter: &Highlighter) -> Markup {
    match body {
        Body::Prompt(text) | Body::Reply(text) => prose(text, highlighter),
        Body::Thinking(text) => html! {
            details.thinking {
                summary { "Thinking" }
                div { (prose(text, highlighter)) }
            }
        },
        Body::Summary(text) => html! {
            details {
                summary { "The conversation was compacted here" }
                div { (prose(text, highlighter)) }
            }
        },
        Body::Tool(tool) => tool_use(tool, highlighter),
        Body::Form(form, output) => html! {
            details.tool open {
                summary { b { (form.title()) } }
                pre { (form.plain()) }
                @if let Some(output) = output { pre.output { (output) } }
            }
        },
        Body::Attachment { description, url } => match url {
            Some(url) if is_safe_image(url) => html! { img src=(url) alt=(description); },
            _ => note(Note::Attachment, description),
        },
        Body::Note(label, text) => note(*label, text),
    }
}

pub fn is_safe_image(url: &str) -> bool {
    SAFE_IMAGES
        .iter()
        .any(|kind| url.starts_with(&format!("data:image/{kind};base64,")))
}

fn note(label: Note, text: &str) -> Markup {
    html! {
        @if text.contains('\n') || text.len() > LONGEST_UNFOLDED_NOTE {
            details { summary { (label) } pre { (text) } }
        } @else {
            p.note {
                (label)
                @if !text.is_empty() { " " code { (text) } }
            }
        }
    }
}

fn tool_use(tool: &ToolUse, highlighter: &Highlighter) -> Markup {
    let input_in = |language| {
        let input = tool.input.as_ref()?;
        (input.language == language).then_some(input.text.as_str())
    };
    let command = input_in(Code::SHELL);
    let diff = input_in(Code::DIFF);
    let is_short_diff = diff.is_some_and(|diff| diff.lines().count() <= MOST_UNFOLDED_DIFF_LINES);
    let output = tool.output.as_deref().unwrap_or_default();
    // A tool only confirms an edit that went well, which would stand in the way of the diff.
    let is_confirmation = diff.is_some() && !tool.failed;
    html! {
        details.tool.failed[tool.failed] open[is_short_diff] {
            summary {
                b { (tool.name) } " "
                @if tool.failed { em { "failed" } " " }
                @match command {
                    Some(command) => span { (shorten(&one_line(command), COMMAND_CHARS)) },
                    None => span { (tool.subject) },
                }
                @if let Some(diff) = diff { " " (size_of_diff(diff)) }
            }
            @if command.is_some() && !tool.subject.is_empty() { p.note { (tool.subject) } }
            @if let Some(input) = &tool.input { (highlighter.tool_input(input)) }
            @if !output.is_empty() && is_confirmation {
                details { summary { "Result" } pre.output { (output) } }
            } @else if !output.is_empty() {
                pre.output { (output) }
            }
        }
    }
}

pub fn size_of_diff(diff: &str) -> Markup {
    let count = |sign: char, heading: &str| {
        let changed = diff.lines().filter(|line| line.starts_with(sign));
        changed.filter(|line| !line.starts_with(heading)).count()
    };
    html! {
        small { ins { "+" (count('+', "+++ ")) } " " del { "−" (count('-', "--- ")) } }
    }
}
