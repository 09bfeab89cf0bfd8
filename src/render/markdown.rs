//! Markdown that reads well in an editor, in a terminal viewer and on GitHub.

use serde_json::json;

use super::page::{Block, Body, Page, ToolUse, turns};
use super::prose::{code, contained, fenced, literal};

pub fn document(page: &Page) -> String {
    let (session, header) = (&page.session, &page.session.header);
    let fields = [
        ("id", json!(session.id())),
        ("title", json!(session.caption())),
        ("agent", json!(session.agent())),
        ("native_id", json!(session.native_id())),
        ("project", json!(header.project)),
        ("branch", json!(header.branch)),
        ("model", json!(header.model)),
        ("started", json!(session.started())),
        ("last_active", json!(session.last_active())),
        ("parent", json!(header.parent.map(|link| link.id))),
    ];
    // JSON values are valid YAML, whatever they hold.
    let front: String = fields
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| format!("{name}: {value}\n"))
        .collect();
    let mut parts = vec![
        format!("---\n{front}---"),
        format!("# {}", literal(&session.caption())),
    ];
    body(page, &mut parts);
    for subagent in &page.subagents {
        parts.push(format!(
            "# Sub-agent {}: {}",
            subagent.session.id().short(),
            literal(&subagent.session.caption())
        ));
        body(subagent, &mut parts);
    }
    parts.join("\n\n") + "\n\n"
}

fn body(page: &Page, parts: &mut Vec<String>) {
    conversation(&page.blocks, parts);
    if !page.events.is_empty() {
        let line = |(time, kind, text): &(crate::Timestamp, String, String)| {
            format!("- {} {} {}", time.on_screen(), code(kind), literal(text))
        };
        parts.extend([
            "# Events".into(),
            page.events.iter().map(line).collect::<Vec<_>>().join("\n"),
        ]);
    }
    for blocks in &page.abandoned {
        parts.extend([
            "# Abandoned branch".into(),
            "*These turns were rewound, and are no part of the conversation above.*".into(),
        ]);
        conversation(blocks, parts);
    }
}

fn conversation(blocks: &[Block], parts: &mut Vec<String>) {
    for (speaker, turn) in turns(blocks) {
        let time = turn
            .first()
            .filter(|_| speaker != "Assistant")
            .map(|first| format!(" · {}", first.time.on_screen()));
        parts.push(format!("## {speaker}{}", time.unwrap_or_default()));
        for block in turn {
            match &block.body {
                Body::Prompt(text) | Body::Reply(text) => parts.push(contained(text)),
                Body::Thinking(text) => parts.push(quoted("**Thinking**", text)),
                Body::Summary(text) => parts.push(quoted(
                    "**The conversation was compacted here. Summary:**",
                    text,
                )),
                Body::Tool(tool) => tool_use(tool, parts),
                Body::Note(label, text) => parts.push(note(label, text)),
                Body::Attachment(text, _) => parts.push(note("Attachment", text)),
            }
        }
    }
}

fn quoted(label: &str, text: &str) -> String {
    // A tab is as wide as the distance to its stop, which the quote's mark would move.
    let text = format!("{label}\n\n{}", contained(&text.replace('\t', "    ")));
    text.lines()
        .map(|line| {
            if line.is_empty() {
                ">".into()
            } else {
                format!("> {line}")
            }
        })
        .collect::<Vec<_>>()
        .join("\n")
}

fn note(label: &str, text: &str) -> String {
    match text.lines().count() {
        0 => format!("*{label}*"),
        1 if text.len() <= 200 => format!("*{label}:* {}", code(text)),
        _ => format!("*{label}:*\n\n{}", fenced("", text)),
    }
}

fn tool_use(tool: &ToolUse, parts: &mut Vec<String>) {
    let subject = if tool.subject.is_empty() {
        String::new()
    } else {
        format!(" {}", code(&tool.subject))
    };
    parts.push(format!(
        "**{}**{subject}{}",
        literal(&tool.name),
        if tool.failed { " (failed)" } else { "" }
    ));
    parts.extend(
        tool.input
            .iter()
            .map(|(language, text)| fenced(language, text)),
    );
    parts.extend(
        tool.output
            .iter()
            .filter(|text| !text.is_empty())
            .map(|text| fenced("text", text)),
    );
}
