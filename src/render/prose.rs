//! Puts a transcript's text into a Markdown document without letting it change anything around it.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

pub const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// The characters that start something in a line of Markdown.
const MARKUP: &str = "\\`*_[<&~|";
const SHORTEST_FENCE: usize = 3;
/// Text that still needs escaping after this many passes is put into a code block instead.
const MOST_PASSES: usize = 4;

fn longest_backticks(text: &str) -> usize {
    // Most text has none, and looking for one is much faster than splitting.
    if !text.contains('`') {
        return 0;
    }
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A code block whose fence is longer than any inside it.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(SHORTEST_FENCE.max(longest_backticks(text) + 1));
    format!("{fence}{language}\n{text}\n{fence}")
}

/// One line as inline code.
pub fn code(line: &str) -> String {
    match longest_backticks(line) {
        0 => format!("`{line}`"),
        longest => {
            let ticks = "`".repeat(longest + 1);
            format!("{ticks} {line} {ticks}")
        }
    }
}

/// One line that shows as it stands.
pub fn literal(line: &str) -> String {
    let mut out = String::new();
    for (at, c) in line.char_indices() {
        let is_underscore_in_word = c == '_'
            && line[..at].ends_with(char::is_alphanumeric)
            && line[at + 1..].starts_with(char::is_alphanumeric);
        if MARKUP.contains(c) && !is_underscore_in_word {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// Markdown with its fences closed, its headings below ours, and its HTML and images turned into
/// text.
pub fn contained(text: &str) -> String {
    let mut text = text.to_owned();
    let mut headings = Headings::Lower;
    // Escaping a block of HTML lets its inside be read as Markdown, which may hold more.
    for _ in 0..MOST_PASSES {
        let insertions = insertions(&text, headings);
        if insertions.is_empty() {
            return text;
        }
        text = insert(&text, &insertions);
        headings = Headings::Keep;
    }
    fenced("", &text)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Headings {
    Lower,
    Keep,
}

struct Insertion {
    at: usize,
    text: String,
}

impl Insertion {
    fn backslash(at: usize) -> Self {
        let text = "\\".into();
        Self { at, text }
    }
}

fn insert(text: &str, insertions: &[Insertion]) -> String {
    let mut out = String::new();
    let mut copied = 0;
    for insertion in insertions {
        out += &text[copied..insertion.at];
        out += &insertion.text;
        copied = insertion.at;
    }
    out + &text[copied..]
}

/// What the text needs in order to be contained, in the order of the text.
fn insertions(text: &str, headings: Headings) -> Vec<Insertion> {
    // A fence was left open if a paragraph that is added after the text ends up inside it.
    let probe = format!("{text}\n\nend");
    let parser = Parser::new_ext(&probe, EXTENSIONS);
    let mut insertions = Vec::new();
    // A definition would turn the same words into a link in every other message.
    for (_, definition) in parser.reference_definitions().iter() {
        insertions.push(Insertion::backslash(definition.span.start));
    }
    let mut last_fence = None;
    for (event, range) in parser.into_offset_iter() {
        let source = text
            .get(range.start..range.end.min(text.len()))
            .unwrap_or_default();
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                for (at, _) in source.match_indices('<') {
                    if !ends_in_escape(&source[..at]) {
                        insertions.push(Insertion::backslash(range.start + at));
                    }
                }
            }
            Event::Start(Tag::Image { .. }) => insertions.push(Insertion::backslash(range.start)),
            Event::Start(Tag::Heading { level, .. })
                if headings == Headings::Lower
                    && source.starts_with('#')
                    && level <= HeadingLevel::H4 =>
            {
                insertions.push(Insertion {
                    at: range.start,
                    text: "##".into(),
                });
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                last_fence = Some(opening_fence(source));
            }
            Event::End(TagEnd::CodeBlock) if range.end == probe.len() => {
                if let Some(fence) = last_fence.take() {
                    insertions.push(Insertion {
                        at: text.len(),
                        text: format!("\n{fence}"),
                    });
                }
            }
            _ => {}
        }
    }
    insertions.sort_by_key(|insertion| insertion.at);
    insertions
}

/// Whether the next character is escaped, which it is after an odd number of backslashes.
fn ends_in_escape(text: &str) -> bool {
    let backslashes = text.len() - text.trim_end_matches('\\').len();
    backslashes % 2 == 1
}

fn opening_fence(code_block: &str) -> String {
    let characters = code_block.trim_start().chars();
    characters.take_while(|c| matches!(c, '`' | '~')).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_keeps_its_formatting_and_loses_its_reach() {
        for (text, expected) in [
            ("**bold** `Vec<T>`", "**bold** `Vec<T>`"),
            (
                "a Vec<T> and ![x](http://x)",
                "a Vec\\<T> and \\![x](http://x)",
            ),
            (
                "# Plan\n````rust\nfn f() {",
                "### Plan\n````rust\nfn f() {\n````",
            ),
            ("<!-- never closed", "\\<!-- never closed"),
        ] {
            assert_eq!(contained(text), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn what_follows_is_never_swallowed(text in r"(```|~~~|<div>|<!--|<pre>|\n|\n\n|- |> |    |a|`|\\|!\[a\]\(b\)|\[a\]: b|# ){0,12}") {
            let document = format!("{}\n\n## Next", contained(&text));
            let events: Vec<_> = Parser::new_ext(&document, EXTENSIONS).collect();
            prop_assert!(matches!(events.last(), Some(Event::End(TagEnd::Heading(_)))), "{document:?}");
            let is_live = |event: &Event| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }));
            prop_assert!(!events.iter().any(is_live), "{document:?}");
        }
    }
}
