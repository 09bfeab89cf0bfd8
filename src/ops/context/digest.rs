//! Summaries and names without a model: excerpts, chosen by rule.

use super::tokens;
use crate::model::{Kind, Message};
use crate::text::{Redactor, is_stop_word, one_line, shorten};

const HEADING: &str = "Offline digest of earlier messages (excerpts; no model was used):";

fn excerpt(text: &str, limit: usize) -> String {
    let start = &text[..text.floor_char_boundary(20 * limit)];
    shorten(&one_line(&Redactor::masking().filter(start)), limit).into()
}

/// One line for each prompt, each turn's last reply and each changed file. The middle goes first when it is too long.
pub fn summary(messages: &[Message], budget: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let ends_turn = || {
            messages[index + 1..]
                .iter()
                .find(|later| later.kind.is_dialogue())
                .is_none_or(|next| next.kind != Kind::Reply)
        };
        match (message.kind, message.text.strip_prefix(HEADING)) {
            (Kind::Summary, Some(earlier)) => lines.extend(
                earlier
                    .lines()
                    .filter(|line| line.starts_with("- "))
                    .map(Into::into),
            ),
            (Kind::Summary, None) => {
                lines.push(format!("- Earlier: {}", excerpt(&message.text, 2000)))
            }
            (Kind::Prompt, _) => lines.push(format!("- User: {}", excerpt(&message.text, 240))),
            (Kind::Reply, _) if ends_turn() => {
                lines.push(format!("- Agent: {}", excerpt(&message.text, 240)))
            }
            _ => {}
        }
        for line in message
            .changes
            .iter()
            .map(|change| format!("- File {}: {}", change.change, excerpt(&change.path, 240)))
        {
            lines.extend((!lines.contains(&line)).then_some(line));
        }
    }
    let whole = |lines: &[String]| {
        [HEADING.to_owned()]
            .iter()
            .chain(lines)
            .cloned()
            .collect::<Vec<_>>()
            .join("\n")
    };
    if whole(&lines).len() > budget && lines.len() > 1 {
        let mut left = budget.saturating_sub(tokens::count(&whole(&lines[..1])) + 4);
        let fits = |line: &&String| {
            left.checked_sub(tokens::count(line) + 1)
                .map(|rest| left = rest)
                .is_some()
        };
        let dropped = lines.len() - lines[1..].iter().rev().take_while(fits).count();
        lines.splice(1..dropped, (dropped > 1).then(|| "…".into()));
    }
    tokens::cut(
        &whole(&lines),
        budget.max(tokens::PER_MESSAGE + HEADING.len() / 4),
    )
}

/// The telling words of the first prompt's first sentence.
pub fn name(messages: &[Message]) -> String {
    const WORDS: usize = 6;
    let first = messages
        .iter()
        .find(|message| message.kind == Kind::Prompt)
        .or(messages.iter().find(|message| message.kind.is_dialogue()));
    let text = excerpt(first.map_or("", |message| &message.text), 400);
    let sentence = text.split_inclusive(' ').scan(false, |ended, word| {
        (!std::mem::replace(ended, word.ends_with(". ") || word.ends_with("? "))).then_some(word)
    });
    let words: Vec<_> = sentence
        .map(|word| word.trim_matches(|c: char| c.is_whitespace() || ",.:;?!".contains(c)))
        .collect();
    let is_telling = |word: &&str| {
        !word.is_empty()
            && !is_stop_word(&word.to_lowercase())
            && !word.eq_ignore_ascii_case("please")
    };
    let telling: Vec<_> = words
        .iter()
        .copied()
        .filter(is_telling)
        .take(WORDS)
        .collect();
    shorten(
        &if telling.is_empty() {
            text.clone()
        } else {
            telling.join(" ")
        },
        50,
    )
    .into()
}
