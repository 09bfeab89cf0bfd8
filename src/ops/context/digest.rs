//! Summaries without a model: excerpts, chosen by rule.

use super::tokens;
use crate::model::{Kind, Message};
use crate::text::{Redactor, one_line, shorten};

const HEADING: &str = "Offline digest of earlier messages (excerpts; no model was used):";
/// Whatever the budget, there is room for about the heading, at four bytes a token.
const MIN_TOKENS: usize = tokens::PER_MESSAGE + HEADING.len() / 4;
/// The room for the line that stands for those left out.
const ELLIPSIS_TOKENS: usize = 4;
const LINE_CHARS: usize = 240;
const EARLIER_SUMMARY_CHARS: usize = 2000;
/// Masking is slow, so only the start of a text gets it. That start is much longer than the
/// excerpt, so that a secret which begins in the excerpt is seen whole.
const MASKED_BYTES_PER_CHAR: usize = 20;

fn excerpt(text: &str, max_chars: usize) -> String {
    let start = &text[..text.floor_char_boundary(MASKED_BYTES_PER_CHAR * max_chars)];
    let masked = Redactor::masking().filter(start);
    shorten(&one_line(&masked), max_chars).into()
}

/// One line for each prompt, each turn's last reply and each changed file, within `budget` tokens.
pub fn summary(messages: &[Message], budget: usize) -> String {
    let mut lines = lines_for(messages);
    // No token is shorter than a byte, so a short digest needs no tokenizer.
    if with_heading(&lines).len() > budget {
        drop_middle(&mut lines, budget);
    }
    tokens::cut(&with_heading(&lines), budget.max(MIN_TOKENS))
}

fn lines_for(messages: &[Message]) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let text = &message.text;
        match message.kind {
            Kind::Summary => lines.extend(lines_of_earlier_summary(text)),
            Kind::Prompt => lines.push(format!("- User: {}", excerpt(text, LINE_CHARS))),
            Kind::Reply if !reply_comes_next(&messages[index + 1..]) => {
                lines.push(format!("- Agent: {}", excerpt(text, LINE_CHARS)));
            }
            _ => {}
        }
        for change in &message.changes {
            let path = excerpt(&change.path, LINE_CHARS);
            let line = format!("- File {}: {path}", change.change);
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines
}

/// An earlier digest is carried on line by line. Any other summary becomes one line.
fn lines_of_earlier_summary(text: &str) -> Vec<String> {
    let Some(digest) = text.strip_prefix(HEADING) else {
        let start = excerpt(text, EARLIER_SUMMARY_CHARS);
        return vec![format!("- Earlier: {start}")];
    };
    let items = digest.lines().filter(|line| line.starts_with("- "));
    items.map(String::from).collect()
}

fn reply_comes_next(later: &[Message]) -> bool {
    let next = later.iter().find(|message| message.kind.is_dialogue());
    next.is_some_and(|message| message.kind == Kind::Reply)
}

fn with_heading(lines: &[String]) -> String {
    let mut text = HEADING.to_owned();
    for line in lines {
        text.push('\n');
        text += line;
    }
    text
}

/// Keeps the first line, which holds the goal, and as many of the last as fit.
fn drop_middle(lines: &mut Vec<String>, budget: usize) {
    if lines.len() <= 1 {
        return;
    }
    let mut used = tokens::count(&with_heading(&lines[..1])) + ELLIPSIS_TOKENS;
    for index in (1..lines.len()).rev() {
        // The line break is a token too.
        used += tokens::count(&lines[index]) + 1;
        if used > budget {
            lines.splice(1..=index, ["…".to_owned()]);
            return;
        }
    }
}
