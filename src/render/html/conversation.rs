//! Turns and their blocks as HTML. What is long or seldom read is folded away.

use maud::{Markup, html};

use super::code::Highlighter;
use super::prose::prose;
use crate::render::block::{Block, Body, Code, Note, ToolUse, turns};
use crate::render::page::Page;
use crate::text::{one_line, shorten};

/// The kinds of image that cannot hold a script.
const SAFE_IMAGES: [&str; 4] = ["png", "jpeg", "gif", "webp"];
const LONGEST_UNFOLDED_NOTE: usize = 200;
const MOST_UNFOLDED_DIFF_LINES: usize = 40;
/// A command is cut to this length where it stands for its call.
const COMMAND_CHARS: usize = 100;

pub fn anchor(page: &Page, block: &Block) -> String {
    format!("m{}-{}", page.session.id().short(), block.number)
}

pub fn conversation(page: &Page, blocks: &[Block], highlighter: &Highlighter) -> Markup {
    html! {
        @for turn in turns(blocks) {
            section class=(turn.speaker.to_string().to_lowercase()) id=(anchor(page, turn.first)) {
                h2 { (turn.speaker) time { (turn.first.time.on_screen()) } }
                @for block in turn.blocks { (body(&block.body, highlighter)) }
            }
        }
    }
}

fn body(body: &Body, highlighter: &Highlighter) -> Markup {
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

fn is_safe_image(url: &str) -> bool {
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
    let is_short_diff = tool.input.as_ref().is_some_and(|input| {
        input.language == Code::DIFF && input.text.lines().count() <= MOST_UNFOLDED_DIFF_LINES
    });
    let subject = match &tool.input {
        Some(input) if input.language == Code::SHELL && tool.subject.is_empty() => {
            shorten(&one_line(&input.text), COMMAND_CHARS).into()
        }
        _ => tool.subject.clone(),
    };
    let output = tool.output.as_deref().unwrap_or_default();
    html! {
        details.tool.failed[tool.failed] open[is_short_diff] {
            summary {
                b { (tool.name) } " " span { (subject) }
                @if tool.failed { " " em { "failed" } }
            }
            @if let Some(input) = &tool.input { (highlighter.code(input.language, &input.text)) }
            @if !output.is_empty() { pre.output { (output) } }
        }
    }
}
