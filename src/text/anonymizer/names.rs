//! User names outside home folders.

use std::collections::BTreeSet;

use regex::Regex;

use super::ordinary::is_ordinary;
use super::spans::{NAME, USER, any_of, compile, ends_word, replace, starts_word};
use crate::error::Result;

/// Where a word can only be a user's name. `NAME` marks its place.
const PLACES: [&str; 8] = [
    // An address, or a shell's prompt.
    r"(?:\\[nrt])?NAME@[A-Za-z]",
    r"~NAME",
    r#"(?i:user(?:_?name)?|logname|login|owner|author)\\?"?(?:=|: ?| = )\\?["']?NAME"#,
    r"(?:[ug]id|groups)=[0-9]+\(NAME\)",
    // The owner in the output of `ls -l`, and then the group, which often has the same name.
    r"[-dl][-rwxsStT]{9}[@+.]? +[0-9]+ +NAME",
    r"[-dl][-rwxsStT]{9}[@+.]? +[0-9]+ +\S+ +NAME",
    r"(?:origin/|heads/|github\.com[/:]|gitlab\.com[/:])NAME/",
    // The output of `whoami`.
    r"^NAME\s*$",
];

pub struct Names {
    /// In lower case.
    mentioned: BTreeSet<String>,
    places: Vec<Regex>,
    /// The names that mean nothing else, wherever they stand.
    distinctive: Regex,
    /// The sessions' branches that begin with a name, as in `mark/retry`.
    branches: Regex,
}

impl Names {
    pub fn new(
        mentioned: &BTreeSet<String>,
        certain: &BTreeSet<String>,
        branches: &BTreeSet<String>,
    ) -> Result<Self> {
        let mut mentioned: BTreeSet<_> = mentioned.iter().map(|name| name.to_lowercase()).collect();
        // These name nobody, and say something about the system.
        mentioned.retain(|name| name != "user" && name != "root");
        let distinctive = certain.iter().filter(|name| !is_ordinary(name));
        let distinctive = any_of(distinctive.map(|name| in_any_spelling(name)));
        let is_personal = |branch: &&String| {
            let prefix = branch.split_once('/').map(|(prefix, _)| prefix);
            prefix.is_some_and(|prefix| mentioned.contains(&prefix.to_lowercase()))
        };
        let branches = branches.iter().filter(is_personal);
        let branches = any_of(branches.map(|branch| regex::escape(branch)));
        let mut places = Vec::new();
        for place in PLACES {
            places.push(compile(&place.replace("NAME", &format!("({NAME})")))?);
        }
        Ok(Self {
            mentioned,
            places,
            distinctive: compile(&format!("(?i){distinctive}"))?,
            branches: compile(&branches)?,
        })
    }

    pub fn replace(&self, text: &str) -> String {
        let mut text = replace(text, &self.branches, |found| {
            let branch = found.get(0)?;
            let name = branch.start()..branch.start() + branch.as_str().find('/')?;
            starts_word(&text[..name.start]).then_some((name, USER))
        });
        for place in &self.places {
            text = replace(&text, place, |found| {
                let name = found.get(1)?;
                let is_known = self.mentioned.contains(&name.as_str().to_lowercase());
                is_known.then_some((name.range(), USER))
            });
        }
        replace(&text, &self.distinctive, |found| {
            let name = found.get(0)?.range();
            let is_whole = starts_word(&text[..name.start]) && ends_word(&text[name.end..]);
            is_whole.then_some((name, USER))
        })
    }
}

/// A pattern by which `jo.smith` is also `jo-smith` and `Jo Smith`.
fn in_any_spelling(name: &str) -> String {
    let name = name.replace("%20", " ");
    let words: Vec<_> = name
        .split([' ', '.', '_', '-'])
        .map(regex::escape)
        .collect();
    words.join("(?:[ ._-]|%20)")
}
