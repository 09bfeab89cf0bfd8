//! Plain text, for a terminal, a pipe or a model.

use anstyle::{AnsiColor, Style};

use super::page::{Block, Body, Page};

pub fn document(page: &Page) -> String {
    let facts: String = page
        .facts()
        .iter()
        .map(|(name, value)| format!("{name}: {value}\n"))
        .collect();
    let mut out = format!(
        "id: {}\ntitle: {}\n{facts}\n{}",
        page.session.id(),
        page.session.caption(),
        blocks(&page.blocks, false)
    );
    if !page.events.is_empty() {
        out += "=== Events\n\n";
        out.extend(
            page.events
                .iter()
                .map(|(time, kind, text)| format!("{}  {kind}  {text}\n", time.on_screen())),
        );
        out.push('\n');
    }
    out.extend(
        page.abandoned
            .iter()
            .map(|run| format!("=== Abandoned branch\n\n{}", blocks(run, false))),
    );
    out.extend(
        page.subagents
            .iter()
            .map(|subagent| format!("=== Sub-agent\n\n{}", document(subagent))),
    );
    out
}

/// Each block under a line that has its number.
pub fn blocks(blocks: &[Block], is_styled: bool) -> String {
    let mut out = String::new();
    for block in blocks {
        let (colour, label, text) = match &block.body {
            Body::Prompt(text) => (
                Some(AnsiColor::Green),
                format!("User, {}", block.time.on_screen()),
                text.clone(),
            ),
            Body::Reply(text) => (Some(AnsiColor::Blue), "Assistant".into(), text.clone()),
            Body::Thinking(text) => (None, "Thinking".into(), text.clone()),
            Body::Summary(text) => (
                Some(AnsiColor::Magenta),
                "Summary of earlier messages".into(),
                text.clone(),
            ),
            Body::Note(label, text) => (None, (*label).into(), text.clone()),
            Body::Attachment(text, _) => (None, "Attachment".into(), text.clone()),
            Body::Tool(tool) => {
                let label = format!("{} {}", tool.name, tool.subject)
                    .trim_end()
                    .to_owned()
                    + if tool.failed { " (failed)" } else { "" };
                let input = tool.input.iter().map(|(language, text)| {
                    format!("{}{text}", if *language == "sh" { "$ " } else { "" })
                });
                let output = tool
                    .output
                    .iter()
                    .flat_map(|text| text.lines())
                    .map(|line| format!("  {line}").trim_end().to_owned());
                (
                    Some(AnsiColor::Cyan),
                    label,
                    input.chain(output).collect::<Vec<_>>().join("\n"),
                )
            }
        };
        let style = if is_styled {
            Style::new().bold().fg_color(colour.map(Into::into))
        } else {
            Style::new()
        };
        let number = if block.number == 0 {
            String::new()
        } else {
            format!("[{}] ", block.number)
        };
        out += format!("{style}{number}{label}{style:#}\n{text}").trim_end();
        out += "\n\n";
    }
    out
}
