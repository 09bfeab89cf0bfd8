//! Markdown that reads well in an editor, in a terminal viewer and on GitHub.
//!
//! A document is built as a list of paragraphs, which are then joined by empty lines.

use serde_json::json;

use super::block::{Block, Body, Note, Speaker, ToolUse, turns};
use super::form::{Form, Question, checked};
use super::page::{LoggedEvent, Page};
use super::prose::{code, contained, fenced, literal};
use crate::agents::todo::Task;

/// A longer note gets a code block of its own.
const LONGEST_INLINE_NOTE: usize = 200;

/// Output is folded if it has more lines than this, or more bytes.
const MOST_UNFOLDED_LINES: usize = 15;
const MOST_UNFOLDED_BYTES: usize = 1500;

pub fn document(page: &Page) -> String {
    let mut paragraphs = vec![
        front_matter(page),
        format!("# {}", literal(&page.session.caption())),
    ];
    push_page(page, &mut paragraphs);
    for subagent in &page.subagents {
        let id = subagent.session.id().short();
        let title = literal(&subagent.session.caption());
        paragraphs.push(format!("# Sub-agent {id}: {title}"));
        push_page(subagent, &mut paragraphs);
    }
    paragraphs.join("\n\n") + "\n\n"
}

/// The values are written as JSON, which is valid YAML whatever they hold.
fn front_matter(page: &Page) -> String {
    let session = &page.session;
    let tags = Vec::from_iter(session.tags());
    let fields = [
        ("id", json!(session.id())),
        ("title", json!(session.caption())),
        ("agent", json!(session.agent())),
        ("native_id", json!(session.native_id())),
        ("project", json!(session.project())),
        ("branch", json!(session.header.branch)),
        ("model", json!(session.model())),
        ("started", json!(session.started())),
        ("last_active", json!(session.last_active())),
        ("parent", json!(session.parent().map(|parent| parent.id()))),
        ("tags", json!((!tags.is_empty()).then_some(tags))),
        ("range", json!(page.range.map(|range| range.to_string()))),
    ];
    let mut out = String::from("---\n");
    for (name, value) in fields {
        if !value.is_null() {
            // A viewer that knows no front matter reads it as Markdown, with its links and HTML.
            let value = value
                .to_string()
                .replace('<', "\\u003c")
                .replace("](", "]\\u0028");
            out += &format!("{name}: {value}\n");
        }
    }
    out + "---"
}

fn push_page(page: &Page, paragraphs: &mut Vec<String>) {
    push_conversation(&page.blocks, paragraphs);
    if !page.events.is_empty() {
        let items: Vec<_> = page.events.iter().map(event_item).collect();
        paragraphs.push("# Events".into());
        paragraphs.push(items.join("\n"));
    }
    for branch in &page.abandoned {
        paragraphs.push("# Abandoned branch".into());
        paragraphs
            .push("*These turns were rewound, and are no part of the conversation above.*".into());
        push_conversation(branch, paragraphs);
    }
}

fn event_item(LoggedEvent { time, kind, text }: &LoggedEvent) -> String {
    format!("- {} {} {}", time.on_screen(), code(kind), literal(text))
}

fn push_conversation(blocks: &[Block], paragraphs: &mut Vec<String>) {
    for turn in turns(blocks) {
        paragraphs.push(match turn.speaker {
            Speaker::Assistant => format!("## {}", turn.speaker),
            speaker => format!("## {speaker} · {}", turn.first.time.on_screen()),
        });
        for block in turn.blocks {
            paragraphs.push(body(&block.body));
        }
    }
}

fn body(body: &Body) -> String {
    match body {
        Body::Prompt(text) | Body::Reply(text) => contained(text),
        Body::Thinking(text) => quoted("**Thinking**", text),
        Body::Summary(text) => quoted("**The conversation was compacted here. Summary:**", text),
        Body::Tool(tool) => tool_use(tool),
        Body::Form(form, output) => filled_form(form, output.as_deref()),
        Body::Note(label, text) => note(*label, text),
        Body::Attachment { description, .. } => note(Note::Attachment, description),
    }
}

fn quoted(label: &str, text: &str) -> String {
    // A tab is as wide as the distance to its stop, which the quote's mark would move.
    let text = format!("{label}\n\n{}", contained(&text.replace('\t', "    ")));
    let quote = |line| match line {
        "" => ">".to_owned(),
        line => format!("> {line}"),
    };
    text.lines().map(quote).collect::<Vec<_>>().join("\n")
}

fn note(label: Note, text: &str) -> String {
    match text.lines().count() {
        0 => format!("*{label}*"),
        1 if text.len() <= LONGEST_INLINE_NOTE => format!("*{label}:* {}", code(text)),
        _ if label == Note::Output => format!("*{label}:*\n\n{}", folded_if_long(text)),
        _ => format!("*{label}:*\n\n{}", fenced("", text)),
    }
}

fn tool_use(tool: &ToolUse) -> String {
    let mut heading = format!("**{}**", literal(&tool.name));
    if !tool.subject.is_empty() {
        heading += &format!(" {}", code(&tool.subject));
    }
    if tool.failed {
        heading += " (failed)";
    }
    let mut paragraphs = vec![heading];
    if let Some(input) = &tool.input {
        paragraphs.push(fenced(input.language, &input.text));
    }
    if let Some(output) = &tool.output
        && !output.is_empty()
    {
        paragraphs.push(folded_if_long(output));
    }
    paragraphs.join("\n\n")
}

/// A viewer that knows no HTML still shows all of it.
fn folded_if_long(output: &str) -> String {
    let block = fenced("text", output);
    let lines = output.lines().count();
    if lines <= MOST_UNFOLDED_LINES && output.len() <= MOST_UNFOLDED_BYTES {
        return block;
    }
    let noun = if lines == 1 { "long line" } else { "lines" };
    format!("<details>\n<summary>Output: {lines} {noun}</summary>\n\n{block}\n\n</details>")
}

fn filled_form(form: &Form, output: Option<&str>) -> String {
    let mut paragraphs = Vec::new();
    match form {
        Form::Tasks(tasks) => {
            let item = |task: &Task| format!("- {}", checked(task, &literal(&task.text)));
            paragraphs.push(format!("**{}**", form.title()));
            paragraphs.push(Vec::from_iter(tasks.iter().map(item)).join("\n"));
        }
        Form::Questions(questions) => {
            for Question { text, choices } in questions {
                let item = |choice: &String| format!("- {}", list_item(choice));
                paragraphs.push(format!("**Question:** {}", literal(text)));
                paragraphs.push(Vec::from_iter(choices.iter().map(item)).join("\n"));
            }
        }
    }
    paragraphs.extend(output.filter(|text| !text.is_empty()).map(folded_if_long));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

/// The start of an item is also the start of a block, where more characters have a meaning.
fn list_item(line: &str) -> String {
    let starts_block = line.starts_with(['#', '>', '-', '+']);
    let escape = if starts_block { "\\" } else { "" };
    format!("{escape}{}", literal(line))
}
