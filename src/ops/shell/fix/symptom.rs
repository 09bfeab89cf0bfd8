//! What identifies an error: its lines, without what changes from one run to the next.

use foldhash::HashSet;

use crate::ops::shell::outcome::{COMPLAINT, SUCCESS, VERDICT, bare, is_advice};
use crate::ops::shell::pattern::Pattern;
use crate::text::clean;

/// Only the first errors of a long run are looked for. The later ones mostly follow from them.
const MOST_LINES: usize = 24;
const MOST_BYTES_OF_A_LINE: usize = 600;
/// Where no line looks like an error, these last ones are taken for it.
const LAST_LINES: usize = 3;

/// Paths and places in files, ids, hashes, dates, and the name of a linter's rule at the end.
static VOLATILE: Pattern = Pattern::new(
    r#"(?x) [^\s'"`(]*[/\\][^\s'"`)]* | [^\s'"`(]+\.[a-z]+[:(][0-9]+
    | (?-u:\b) (?: [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | [a-f]+[0-9][0-9a-f]{5,}
        | [a-f]{5,}[0-9][0-9a-f]*
        | (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\ (?:[0-9]+\ )?)?
          (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\ +[0-9]+ ) (?-u:\b)
    | \ \([a-z]+\)$"#,
);

/// A line that may tell of an error, in output that is known to hold one.
static TROUBLE: Pattern = Pattern::new(
    r"(?x) ^[^\ :]+\.[a-z]+:[0-9]+(?::[0-9]+)?:\ | ^E\ \ + | ^[●✕✗×]\s
    | (?i-u:\b(?:error|failed|fatal|cannot|unable\ to|not\ found|no\ matches|denied|refused
        |rejected|invalid|unknown|unexpected|unrecognized|timed\ out)\b)",
);

/// A line that only sums up, and so is the same whatever went wrong.
static SUMMARY: Pattern = Pattern::new(
    r"(?x) task\ failed | could\ not\ compile | aborting\ due\ to | ^test\ result: | to\ rerun\ pass
    | ^make[^\ ]*:\ \*\*\* | ^Traceback | ^Automatic\ merge\ failed | ^For\ more\ information
    | A\ complete\ log | ^(?:=+\ |Tests?:?\ +|Found\ )?[0-9]+\ (?:failed|failing|error|issue)
    | ^(?:Exit\ [Cc]ode|exit\ status|Process\ exited) | ^\[terminal_result | ^Error\ Trace:",
);

/// Source code that a tool quotes beside its message, and a test that merely starts.
static QUOTED: Pattern =
    Pattern::new(r"^(?:[0-9]* *\||//|#|\$ |=== |if |return |func |fn |def |raise )|[{;]$");

/// A line of nothing but these words does not tell one error from another.
const COMMON_WORDS: &str = "assertion at be build code equal err error errors fail failed failure \
    false left main not npm panicked received right setup should test tests thread true unexpected";

/// One line of an error.
struct Line {
    words: Vec<String>,
    gist: String,
}

/// The error that was asked about.
pub struct Symptom {
    lines: Vec<Line>,
    /// Every word of those lines, with those of their paths.
    details: HashSet<String>,
}

/// Where some output shows the symptom.
pub struct Sighting {
    /// The first line that does, as it was printed.
    pub line: String,
    /// How many of the symptom's lines are there.
    pub lines: usize,
    /// How many of its words are, which is more where even the files are the same.
    pub details: usize,
}

impl Symptom {
    /// `text` is a few typed words, or all that a command printed.
    pub fn of(text: &str) -> Self {
        let text = clean(text);
        let mut all: Vec<_> = text.lines().map(trimmed).collect();
        let tells_of_success = all.iter().any(|line| SUCCESS.is_in(line));
        all.retain(|line| !line.is_empty() && !SUCCESS.is_in(line));
        let mut chosen = Vec::new();
        let mut previous = "";
        for &line in &all {
            // Rust gives the message of a panic on the line after its place.
            let is_panic_message = previous.contains(" panicked at ") && previous.ends_with(':');
            if (is_trouble(line) || is_panic_message) && is_specific(line) {
                chosen.push(line);
            }
            previous = line;
        }
        if chosen.is_empty() && tells_of_success {
            return Self::of_lines(&[]);
        }
        if chosen.is_empty() {
            chosen = all.clone();
            chosen.retain(|line| is_specific(line));
            chosen.drain(..chosen.len().saturating_sub(LAST_LINES));
        }
        // Words that were typed are looked for however little they say.
        if chosen.is_empty() && all.len() == 1 {
            chosen = all;
        }
        Self::of_lines(&chosen)
    }

    fn of_lines(chosen: &[&str]) -> Self {
        let mut lines: Vec<Line> = Vec::new();
        let mut details = HashSet::default();
        for text in chosen {
            let words = lasting_words(text);
            let gist = gist_of(&words);
            if lines.len() == MOST_LINES {
                break;
            }
            details.extend(split(text).map(String::from));
            if !words.is_empty() && lines.iter().all(|line| line.gist != gist) {
                lines.push(Line { words, gist });
            }
        }
        Self { lines, details }
    }

    /// The words of each line, to ask the index with.
    pub fn word_lists(&self) -> impl Iterator<Item = &[String]> {
        self.lines.iter().map(|line| line.words.as_slice())
    }

    pub fn seen_in(&self, output: &str) -> Option<Sighting> {
        let output = clean(output);
        let mut first = None;
        let mut seen = HashSet::default();
        let mut details = HashSet::default();
        for text in output.lines().map(trimmed) {
            let gist = gist_of(&lasting_words(text));
            for line in self.lines.iter().filter(|line| gist.contains(&line.gist)) {
                first.get_or_insert(text);
                seen.insert(&line.gist);
                details.extend(split(text).filter(|word| self.details.contains(*word)));
            }
        }
        Some(Sighting {
            line: first?.into(),
            lines: seen.len(),
            details: details.len(),
        })
    }
}

fn trimmed(line: &str) -> &str {
    bare(&line[..line.floor_char_boundary(MOST_BYTES_OF_A_LINE)])
}

pub fn is_trouble(line: &str) -> bool {
    let may_be = TROUBLE.is_in(line) && !QUOTED.is_in(line);
    (VERDICT.is_in(line) || COMPLAINT.is_in(line) || may_be) && !is_advice(line)
}

fn is_specific(line: &str) -> bool {
    let is_telling =
        |word: &String| !split(COMMON_WORDS).any(|common| word.eq_ignore_ascii_case(common));
    !SUMMARY.is_in(line) && lasting_words(line).iter().any(is_telling)
}

pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}

/// The words that are the same each time that the error comes up.
fn lasting_words(line: &str) -> Vec<String> {
    let blanked = VOLATILE.blank(line);
    let words = split(&blanked).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
    words.map(String::from).collect()
}

/// With a space at each end, so that one gist holds another only by whole words.
fn gist_of(words: &[String]) -> String {
    format!(" {} ", words.join(" ").to_lowercase())
}
