//! Plain text, for a terminal, a pipe or a model.

use anstyle::{AnsiColor, Style};

use super::block::{Block, Body, Code, Note, ToolUse};
use super::page::{LoggedEvent, Page};

pub fn document(page: &Page) -> String {
    let session = &page.session;
    let mut out = format!("id: {}\ntitle: {}\n", session.id(), session.caption());
    for (name, value) in page.facts() {
        out += &format!("{name}: {value}\n");
    }
    out.push('\n');
    out += &plain_blocks(&page.blocks);
    if !page.events.is_empty() {
        out += "=== Events\n\n";
        for LoggedEvent { time, kind, text } in &page.events {
            out += &format!("{}  {kind}  {text}\n", time.on_screen());
        }
        out.push('\n');
    }
    for branch in &page.abandoned {
        out += "=== Abandoned branch\n\n";
        out += &plain_blocks(branch);
    }
    for subagent in &page.subagents {
        out += "=== Sub-agent\n\n";
        out += &document(subagent);
    }
    out
}

/// Each block under a line that has its number.
pub fn blocks(blocks: &[Block], is_styled: bool) -> String {
    if !is_styled {
        return plain_blocks(blocks);
    }
    let styled = |each: &Block| block(each, heading_style(&each.body));
    blocks.iter().map(styled).collect()
}

fn plain_blocks(blocks: &[Block]) -> String {
    let plain = |each| block(each, Style::new());
    blocks.iter().map(plain).collect()
}

fn block(block: &Block, style: Style) -> String {
    let heading = match block.number {
        0 => label(block),
        number => format!("[{number}] {}", label(block)),
    };
    let whole = format!("{style}{heading}{style:#}\n{}", content(&block.body));
    format!("{}\n\n", whole.trim_end())
}

fn heading_style(body: &Body) -> Style {
    let style = match body {
        Body::Prompt(_) => AnsiColor::Green.on_default(),
        Body::Reply(_) => AnsiColor::Blue.on_default(),
        Body::Summary(_) => AnsiColor::Magenta.on_default(),
        Body::Tool(_) | Body::Form(..) => AnsiColor::Cyan.on_default(),
        Body::Thinking(_) | Body::Note(..) | Body::Attachment { .. } => Style::new(),
    };
    style.bold()
}

fn label(block: &Block) -> String {
    match &block.body {
        Body::Prompt(_) => format!("User, {}", block.time.on_screen()),
        Body::Reply(_) => "Assistant".into(),
        Body::Thinking(_) => "Thinking".into(),
        Body::Summary(_) => "Summary of earlier messages".into(),
        Body::Form(form, _) => form.title().into(),
        Body::Note(note, _) => note.to_string(),
        Body::Attachment { .. } => Note::Attachment.to_string(),
        Body::Tool(tool) => {
            let call = format!("{} {}", tool.name, tool.subject);
            let outcome = if tool.failed { " (failed)" } else { "" };
            format!("{}{outcome}", call.trim_end())
        }
    }
}

fn content(body: &Body) -> String {
    match body {
        Body::Prompt(text)
        | Body::Reply(text)
        | Body::Thinking(text)
        | Body::Summary(text)
        | Body::Note(_, text) => text.clone(),
        Body::Attachment { description, .. } => description.clone(),
        Body::Tool(tool) => input_and_output(tool),
        Body::Form(form, None) => form.plain(),
        Body::Form(form, Some(output)) => format!("{}\n\n{output}", form.plain()),
    }
}

fn input_and_output(tool: &ToolUse) -> String {
    let mut lines = Vec::new();
    match &tool.input {
        Some(input) if input.language == Code::SHELL => lines.push(format!("$ {}", input.text)),
        Some(input) => lines.push(input.text.clone()),
        None => {}
    }
    for line in tool.output.as_deref().unwrap_or_default().lines() {
        lines.push(format!("  {line}").trim_end().into());
    }
    lines.join("\n")
}
