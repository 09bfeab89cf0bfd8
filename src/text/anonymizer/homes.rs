//! Home folders as Linux, macOS and Windows spell them, and as agents name folders after them.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::{Captures, Match, Regex};

use super::spans::{NAME, USER, any_of, compile, ends_word, replace, starts_word};
use crate::error::Result;

const HOME: &str = "~";
/// A slash or a backslash: plain, escaped to any depth, or as in a URL.
const SEPARATOR: &str = r"(?:\\+u00(?i:2f|5c)|\\*/|\\+|%(?i:2f|5c))";
/// What stands before a slash where a path goes on from something else, as in `../home/page`.
const INSIDE_A_PATH: [char; 8] = ['.', '_', '~', '@', '*', ')', ']', '}'];

/// Finds home folders by their shape.
pub struct HomeFinder {
    /// Its group `name` or `spaced` is the owner.
    pattern: Regex,
    /// What follows a real home, and not a route such as `/home/settings`.
    content: Regex,
}

pub struct Owner<'a> {
    pub text: &'a str,
    pub is_certain: bool,
}

impl HomeFinder {
    pub fn new() -> Result<Self> {
        let s = SEPARATOR;
        let windows = format!("(?i:[a-z](?::|%3a){s}(?:users|documents and settings))");
        // A drive's letter follows a forward slash, or the escape `\n` would be taken for one.
        let drive = r"(?:\\*/|%(?i:2f))[a-z]";
        let mount = format!("(?:{s}(?:mnt|cygdrive))?{drive}|{s}System{s}Volumes{s}Data");
        let mac = format!("(?:{mount})?{s}Users");
        let linux = format!("(?:{s}(?:var|usr|export))?{s}home");
        let spaced = format!(r"(?<spaced>{NAME}(?:(?: |%20)\p{{Lu}}[\w.'-]*){{1,2}}){s}");
        let usual = "Documents|Desktop|Downloads|Library|AppData";
        Ok(Self {
            pattern: compile(&format!(
                "(?:{windows}|{mac}|{linux}){s}(?:{spaced}|(?<name>{NAME}))"
            ))?,
            content: compile(&format!(r"^{s}(?:\.\w|{usual}|[\w.-]+{s}[\w.])"))?,
        })
    }

    pub fn owners<'a>(&self, text: &'a str) -> Vec<Owner<'a>> {
        let mut owners = Vec::new();
        for found in self.pattern.captures_iter(text) {
            if let Some((folder, name)) = folder_and_name(&found)
                && starts_path(&text[..folder.start])
            {
                owners.push(Owner {
                    text: name.as_str(),
                    is_certain: self.content.is_match(&text[folder.end..]),
                });
            }
        }
        owners
    }
}

fn folder_and_name<'a>(found: &Captures<'a>) -> Option<(Range<usize>, Match<'a>)> {
    let name = found.name("spaced").or(found.name("name"))?;
    Some((found.get(0)?.start()..name.end(), name))
}

/// True when an absolute path may begin after `before`, which may be a compiler's flag.
fn starts_path(before: &str) -> bool {
    let follows_flag = matches!(before.as_bytes(), [.., b' ', b'-', _]);
    follows_flag || (starts_word(before) && !before.ends_with(INSIDE_A_PATH))
}

pub struct Homes {
    finder: HomeFinder,
    /// In lower case.
    owners: BTreeSet<String>,
    /// The homes that were named outright, whatever their shape.
    named: Regex,
    /// A known home in a folder's name, such as `-Users-jo-shop`.
    known_dashed: Regex,
    /// The same for anybody, whose name is taken to end at the next dash.
    dashed: Regex,
}

impl Homes {
    pub fn new(
        finder: HomeFinder,
        folders: &BTreeSet<String>,
        owners: &BTreeSet<String>,
    ) -> Result<Self> {
        let in_any_spelling = |folder: &String| {
            let components: Vec<_> = folder.split(['/', '\\']).map(regex::escape).collect();
            components.join(SEPARATOR)
        };
        let above = "(?:(?-u:\\b)[A-Za-z]-|-mnt-[a-z]|-var)?-(?:Users|home)-";
        let dashed_owners = any_of(owners.iter().map(|owner| dashed(owner)));
        let dashed_folders = any_of(folders.iter().map(|folder| dashed(folder)));
        Ok(Self {
            finder,
            owners: owners.iter().map(|owner| owner.to_lowercase()).collect(),
            named: compile(&any_of(folders.iter().map(in_any_spelling)))?,
            known_dashed: compile(&format!("{dashed_folders}|{above}{dashed_owners}"))?,
            dashed: compile(&format!("{above}[A-Za-z0-9]+"))?,
        })
    }

    pub fn replace(&self, text: &str) -> String {
        let text = self.replace_named(text);
        let text = self.replace_by_shape(&text);
        let text = replace_dashed(&text, &self.known_dashed);
        replace_dashed(&text, &self.dashed)
    }

    fn replace_named(&self, text: &str) -> String {
        replace(text, &self.named, |found| {
            let folder = found.get(0)?.range();
            // `/home/jo` is not the start of `/home/jo.smith`.
            let after = &text[folder.end..];
            let after = after.strip_prefix(['.', '-', '_']).unwrap_or(after);
            (starts_path(&text[..folder.start]) && ends_word(after)).then_some((folder, HOME))
        })
    }

    fn replace_by_shape(&self, text: &str) -> String {
        replace(text, &self.finder.pattern, |found| {
            let (folder, name) = folder_and_name(found)?;
            if starts_path(&text[..folder.start]) {
                return Some((folder, HOME));
            }
            // Inside a longer path, such as a backup's, only a name that we know tells a home.
            let is_known = self.owners.contains(&name.as_str().to_lowercase());
            is_known.then_some((name.range(), USER))
        })
    }
}

/// As Claude Code names a project's folder.
fn dashed(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

fn replace_dashed(text: &str, pattern: &Regex) -> String {
    replace(text, pattern, |found| {
        let found = found.get(0)?;
        let before = &text[..found.start()];
        // `my-home-page`, `--home-dir` and `tar -root` are no folders. A capital makes it clear.
        let is_alone = starts_word(before) && !before.ends_with(['-', ' ']);
        let is_clear = found.as_str().contains("-Users-")
            || (starts_word(before)
                && !before.ends_with('-')
                && text[found.end()..].starts_with('-'));
        let is_home = (is_alone || is_clear) && ends_word(&text[found.end()..]);
        is_home.then_some((found.range(), HOME))
    })
}
