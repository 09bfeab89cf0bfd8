//! Cuts the history into launches, and a launch into what each party wrote.
//!
//! The person's lines begin with `#### `, and Aider's own with `> `. A reply has no mark, and may
//! have headings and quotations that look the same. What tells them apart is that Aider ends its
//! own entries with two spaces, and puts a blank line on both sides of a reply.

use chrono::NaiveDateTime;

pub const HEADING: &str = "# aider chat started at ";
const PERSON: &str = "####";
const AIDER: &str = ">";
const END: &str = "  ";
/// The report after a reply may take two lines, of which only the second ends with [`END`].
const REPORT: &str = "> Tokens: ";

pub struct Launch<'a> {
    /// In the time zone of that day's machine.
    pub started: NaiveDateTime,
    /// From its heading on.
    pub text: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    Person,
    Aider,
    Model,
}

pub struct Entry<'a> {
    pub speaker: Speaker,
    /// With their marks and line ends.
    pub lines: Vec<&'a str>,
}

pub fn launches(history: &str) -> Vec<Launch<'_>> {
    let mut headings = Vec::new();
    let mut offset = 0;
    for line in history.split_inclusive('\n') {
        if let Some(time) = line.strip_prefix(HEADING)
            && let Ok(started) = NaiveDateTime::parse_from_str(time.trim(), "%Y-%m-%d %H:%M:%S")
        {
            headings.push((offset, started));
        }
        offset += line.len();
    }
    let ends = headings.iter().skip(1).map(|(start, _)| *start);
    let bounds = headings.iter().zip(ends.chain([history.len()]));
    bounds
        .filter_map(|(&(start, started), end)| {
            let text = history.get(start..end)?;
            Some(Launch { started, text })
        })
        .collect()
}

fn is_ended(line: &str) -> bool {
    line.trim_end_matches(['\r', '\n']).ends_with(END)
}

fn without_mark<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    let rest = line.trim_end().strip_prefix(mark)?;
    rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))
}

fn marked_speaker(line: &str) -> Speaker {
    if without_mark(line, PERSON).is_some() {
        Speaker::Person
    } else if without_mark(line, AIDER).is_some() {
        Speaker::Aider
    } else {
        Speaker::Model
    }
}

impl<'a> Launch<'a> {
    pub fn heading(&self) -> &'a str {
        self.text.split_inclusive('\n').next().unwrap_or_default()
    }

    /// Without a last line that is still being written, or was cut. Aider ends every line.
    pub fn without_torn_line(&self) -> Self {
        let whole_lines = self.text.trim_end_matches(|c| c != '\n');
        // In a trimmed file, a torn line cannot be told from one that an editor left unended.
        let is_torn = !is_ended(self.text) && whole_lines.lines().any(is_ended);
        Self {
            text: if is_torn { whole_lines } else { self.text },
            ..*self
        }
    }

    /// Every line after the heading is in one of these.
    pub fn entries(&self) -> Vec<Entry<'a>> {
        // An editor may have trimmed the ends of all lines, and then only the marks are left.
        let is_trimmed = !self.text.lines().any(is_ended);
        let mut entries: Vec<Entry> = Vec::new();
        let mut previous = "";
        for line in self.text.split_inclusive('\n').skip(1) {
            let current = entries.last().map(|entry| entry.speaker);
            let is_unfinished =
                current == Some(Speaker::Aider) && !is_trimmed && !is_ended(previous);
            let may_end_reply = previous.trim().is_empty()
                && (is_trimmed || is_ended(line) || line.starts_with(REPORT));
            let has_begun = entries.len() > 1;
            let speaker = match current {
                _ if is_unfinished => Speaker::Aider,
                Some(Speaker::Model) if has_begun && !may_end_reply => Speaker::Model,
                _ => marked_speaker(line),
            };
            let goes_on = is_unfinished || (current == Some(speaker) && speaker != Speaker::Aider);
            match entries.last_mut() {
                Some(entry) if goes_on => entry.lines.push(line),
                _ => entries.push(Entry {
                    speaker,
                    lines: vec![line],
                }),
            }
            previous = line;
        }
        entries
    }
}

impl Entry<'_> {
    /// Without Aider's marks.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let unmarked = match self.speaker {
                Speaker::Person => without_mark(line, PERSON),
                Speaker::Aider if index == 0 => without_mark(line, AIDER),
                _ => None,
            };
            lines.push(unmarked.unwrap_or(line.trim_end_matches(['\r', '\n'])));
        }
        lines.join("\n").trim().into()
    }
}
