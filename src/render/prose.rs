//! Puts a transcript's text into a Markdown document without letting it change anything around it.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

pub const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// The characters that start something in a line of Markdown.
const MARKUP: &str = "\\`*_[<&~|";
/// Following a link with one of these runs code, or opens a document that the link itself holds.
const SCRIPT_SCHEMES: [&str; 5] = ["javascript", "vbscript", "livescript", "data", "blob"];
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

/// Markdown with its fences closed, its headings below ours, its HTML and images turned into
/// text, and no link that runs code.
pub fn contained(text: &str) -> String {
    let mut text = text.to_owned();
    let mut headings = Headings::Lower;
    // Escaping a block of HTML lets its inside be read as Markdown, which may hold more.
    for _ in 0..MOST_PASSES {
        let edits = edits(&text, headings);
        if edits.is_empty() {
            return text;
        }
        text = apply(&text, &edits);
        headings = Headings::Keep;
    }
    fenced("", &text)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Headings {
    Lower,
    Keep,
}

struct Edit {
    replaced: Range<usize>,
    text: String,
}

impl Edit {
    fn insert(at: usize, text: &str) -> Self {
        Self {
            replaced: at..at,
            text: text.into(),
        }
    }

    fn backslash(at: usize) -> Self {
        Self::insert(at, "\\")
    }

    fn remove(replaced: Range<usize>) -> Self {
        Self {
            replaced,
            text: String::new(),
        }
    }
}

fn apply(text: &str, edits: &[Edit]) -> String {
    let mut out = String::new();
    let mut copied = 0;
    for edit in edits {
        // An edit inside text that has been removed has nothing left to change.
        if let Some(kept) = text.get(copied..edit.replaced.start) {
            out += kept;
            out += &edit.text;
            copied = edit.replaced.end;
        }
    }
    out + &text[copied..]
}

/// What the text needs in order to be contained, in the order of the text.
fn edits(text: &str, headings: Headings) -> Vec<Edit> {
    // A fence was left open if a paragraph that is added after the text ends up inside it.
    let probe = format!("{text}\n\nend");
    let parser = Parser::new_ext(&probe, EXTENSIONS);
    let mut edits = Vec::new();
    // A definition would turn the same words into a link in every other message.
    for (_, definition) in parser.reference_definitions().iter() {
        edits.push(Edit::backslash(definition.span.start));
    }
    let mut last_fence = None;
    // For each link that is open, whether its destination is to be removed.
    let mut open_links = Vec::new();
    let mut label_end = 0;
    for (event, range) in parser.into_offset_iter() {
        let source = text
            .get(range.start..range.end.min(text.len()))
            .unwrap_or_default();
        let read = match event {
            Event::Start(_) => range.start,
            _ => range.end,
        };
        match event {
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                // A link by reference needs nothing here, because its definition is escaped.
                let is_script = runs_code(&dest_url);
                if is_script && link_type == LinkType::Autolink {
                    edits.push(Edit::backslash(range.start));
                }
                open_links.push(is_script && link_type == LinkType::Inline);
            }
            Event::End(TagEnd::Link) => {
                let loses_destination = open_links.pop() == Some(true);
                if loses_destination {
                    edits.push(without_destination(text, range, label_end));
                }
            }
            Event::Html(_) | Event::InlineHtml(_) => {
                for (at, _) in source.match_indices('<') {
                    if !ends_in_escape(&source[..at]) {
                        edits.push(Edit::backslash(range.start + at));
                    }
                }
            }
            Event::Start(Tag::Image { .. }) => edits.push(Edit::backslash(range.start)),
            Event::Start(Tag::Heading { level, .. })
                if headings == Headings::Lower
                    && source.starts_with('#')
                    && level <= HeadingLevel::H4 =>
            {
                edits.push(Edit::insert(range.start, "##"));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                last_fence = Some(opening_fence(source));
            }
            Event::End(TagEnd::CodeBlock) if range.end == probe.len() => {
                if let Some(fence) = last_fence.take() {
                    edits.push(Edit::insert(text.len(), &format!("\n{fence}")));
                }
            }
            _ => {}
        }
        label_end = read;
    }
    edits.sort_by_key(|edit| edit.replaced.start);
    edits
}

/// The parser has decoded entities and escapes. Browsers also ignore case, spaces and controls.
fn runs_code(destination: &str) -> bool {
    let Some((scheme, _)) = destination.split_once(':') else {
        return false;
    };
    let visible = scheme.replace(|c: char| c.is_whitespace() || c.is_control(), "");
    // A lax viewer may leave an unfinished entity for the browser to decode.
    visible.contains("&#") || SCRIPT_SCHEMES.contains(&visible.to_lowercase().as_str())
}

/// Leaves `[label]` of an inline link.
fn without_destination(text: &str, link: Range<usize>, label_end: usize) -> Edit {
    match text
        .get(label_end..link.end)
        .and_then(|rest| rest.find("]("))
    {
        Some(bracket) => Edit::remove(label_end + bracket + 1..link.end),
        None => Edit::backslash(link.start),
    }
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

    #[test]
    fn links_that_run_code_lose_their_destination() {
        for (text, expected) in [
            ("a [b *c*](javascript:alert(1)) d", "a [b *c*] d"),
            ("[](JaVaScRiPt:x \"title\")", "[]"),
            ("[`](`](< java\tscript:x>)", "[`](`]"),
            ("[a](&#106;ava&Tab;script&colon;x)", "[a]"),
            ("[a](&#106avascript:x)", "[a]"),
            ("[a](\n  vbscript\\:x)", "[a]"),
            ("[a](data:text/html,x)(javascript:y)", "[a]"),
            ("![a](javascript:x)", "\\![a]"),
            ("<javascript:x>", "\\<javascript:x>"),
            ("[a]\n\n[a]: javascript:x", "[a]\n\n\\[a]: javascript:x"),
        ] {
            assert_eq!(contained(text), expected);
        }
        let harmless = "[a](https://h/javascript:x) [b](main.rs:12) `[c](javascript:x)`";
        assert_eq!(contained(harmless), harmless);
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn no_script_link_is_left(text in r"(\[|\]|\(|\)|<|>|!|\\|`|\n|> |\[a\]|\[a\]: |\]\(|javascript:x|\(javascript:x\)){0,14}") {
            let document = contained(&text);
            for event in Parser::new_ext(&document, EXTENSIONS) {
                if let Event::Start(Tag::Link { dest_url, .. }) = event {
                    prop_assert!(!dest_url.starts_with("javascript:"), "{document:?}");
                }
            }
        }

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
