//! Puts a transcript's text into a Markdown document without letting it change anything around it.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

fn longest_backticks(text: &str) -> usize {
    if text.contains('`') {
        text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
    } else {
        0
    }
}

/// A code block whose fence is longer than any inside it.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// One line as inline code.
pub fn code(line: &str) -> String {
    let ticks = "`".repeat(longest_backticks(line) + 1);
    if ticks.len() == 1 {
        format!("`{line}`")
    } else {
        format!("{ticks} {line} {ticks}")
    }
}

/// One line that shows as it stands.
pub fn literal(line: &str) -> String {
    let mut out = String::new();
    for (at, c) in line.char_indices() {
        let is_inside_word = c == '_'
            && line[..at].ends_with(char::is_alphanumeric)
            && line[at + 1..].starts_with(char::is_alphanumeric);
        out.extend(
            ("\\`*_[<&~|".contains(c) && !is_inside_word)
                .then_some('\\')
                .into_iter()
                .chain([c]),
        );
    }
    out
}

/// Markdown with its fences closed, its headings below ours, and its HTML and images turned into text.
pub fn contained(text: &str) -> String {
    let mut text = text.to_owned();
    // Escaping a block of HTML lets its inside be read as Markdown, which may hold more.
    for pass in 0..4 {
        let insertions = insertions(&text, pass == 0);
        if insertions.is_empty() {
            return text;
        }
        let (mut out, mut copied) = (String::with_capacity(text.len() + 16), 0);
        for (at, insertion) in insertions {
            out.extend([&text[copied..at.max(copied)], &insertion]);
            copied = at.max(copied);
        }
        text = out + &text[copied..];
    }
    fenced("", &text)
}

fn insertions(text: &str, lowers_headings: bool) -> Vec<(usize, String)> {
    // What follows a fence that was left open is inside it.
    let probe = format!("{text}\n\nend");
    let (mut found, mut fence) = (Vec::new(), None);
    let parser = Parser::new_ext(&probe, EXTENSIONS);
    // A definition would turn the same words into a link in every other message.
    found.extend(
        parser
            .reference_definitions()
            .iter()
            .map(|(_, definition)| (definition.span.start, "\\".to_owned())),
    );
    for (event, range) in parser.into_offset_iter() {
        let source = text
            .get(range.start..range.end.min(text.len()))
            .unwrap_or_default();
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                let is_escaped = |at: usize| {
                    source[..at]
                        .bytes()
                        .rev()
                        .take_while(|byte| *byte == b'\\')
                        .count()
                        % 2
                        == 1
                };
                found.extend(
                    source
                        .match_indices('<')
                        .filter(|(at, _)| !is_escaped(*at))
                        .map(|(at, _)| (range.start + at, "\\".into())),
                );
            }
            Event::Start(Tag::Image { .. }) => found.push((range.start, "\\".into())),
            Event::Start(Tag::Heading { level, .. })
                if lowers_headings && source.starts_with('#') && level as usize <= 4 =>
            {
                found.push((range.start, "##".into()));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                fence = Some(
                    source
                        .trim_start()
                        .chars()
                        .take_while(|c| matches!(c, '`' | '~'))
                        .collect::<String>(),
                );
            }
            Event::End(TagEnd::CodeBlock) if range.end == probe.len() => {
                found.extend(fence.take().map(|fence| (text.len(), format!("\n{fence}"))))
            }
            _ => {}
        }
    }
    found.sort_by_key(|(at, _)| *at);
    found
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
