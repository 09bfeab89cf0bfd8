//! Tells a secret from a placeholder, a reference, a path or a piece of code.

use super::value::{Quoting, Value};

/// How much a value must look like a secret, given what stands before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    /// Only a password can stand here, so an ordinary word is one.
    AnyPassword,
    /// A label or a variable could stand here too.
    Password,
    /// Made by a machine.
    Token,
    /// The name is also given to much that is not secret.
    LongToken,
}

const SHORTEST_PASSWORD: usize = 6;
const SHORTEST_TOKEN: usize = 8;
const SHORTEST_LONG_TOKEN: usize = 16;

/// A value with one of these among its words was made up for an example.
const PLACEHOLDER_WORDS: &str = "your yours here example sample placeholder redacted dummy fake \
    mock changeme change replace todo invalid wrong";
const PLACEHOLDER_PARTS: [&str; 9] = [
    "example",
    "xxxxx",
    "***",
    "...",
    "…",
    "••",
    "abcdefgh",
    "0000000000",
    "1234567890abcdef",
];
/// Words that describe a password, or that software ships with. Replacing one of them everywhere
/// would ruin ordinary text.
const STOCK_WORDS: &str = "password passwd pass pwd pw passphrase secret token key api my the a \
    new old current user username db test testing dev admin root guest postgres mysql redis \
    default none null undefined true false required optional string hidden prompt some super";
const FILE_ENDINGS: [&str; 11] = [
    ".pem", ".key", ".json", ".txt", ".yml", ".yaml", ".env", ".p12", ".pub", ".crt", ".md",
];
const TYPE_ENDINGS: [&str; 4] = ["Array", "String", "Str", "Buffer"];

/// Whether `word` is in a list that is separated by spaces, in any case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn is_plausible(value: &Value, expected: Expected) -> bool {
    let text = value.text;
    if text.len() < SHORTEST_PASSWORD
        || is_placeholder(text)
        || is_abbreviated(value)
        || is_reference(text)
        || is_location(text)
        || is_code(value)
    {
        return false;
    }
    if text.contains(char::is_whitespace) && expected != Expected::AnyPassword {
        return false;
    }
    match expected {
        Expected::AnyPassword => !is_stock(text),
        Expected::Password => !is_stock(text) && looks_like_password(value),
        Expected::Token => text.len() >= SHORTEST_TOKEN && looks_random(text),
        Expected::LongToken => {
            let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric());
            let has_long_run = runs.any(|run| run.len() >= SHORTEST_LONG_TOKEN);
            is_hex(text) || (has_long_run && looks_random(text))
        }
    }
}

pub fn is_placeholder(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    PLACEHOLDER_PARTS.iter().any(|part| lower.contains(part))
        || lower.starts_with("your")
        || words.any(|word| is_among(word, PLACEHOLDER_WORDS))
}

/// The first few characters of a value, followed by dots in place of the rest.
fn is_abbreviated(value: &Value) -> bool {
    value.text.len() < SHORTEST_LONG_TOKEN
        && (value.after.starts_with("...") || value.after.starts_with('…'))
}

/// Random text often changes between digits, small letters and capitals, and has few vowels.
pub fn looks_random(text: &str) -> bool {
    let bytes = text.as_bytes();
    let count = |test: fn(&u8) -> bool| bytes.iter().filter(|byte| test(byte)).count();
    let letters = count(u8::is_ascii_alphabetic);
    let digits = count(u8::is_ascii_digit);
    let vowels = count(|byte| b"aeiouyAEIOUY".contains(byte));
    let changes = bytes
        .windows(2)
        .filter(|pair| changes_class(pair[0], pair[1]))
        .count();
    let changes_often = changes >= 3 && changes * 4 >= letters + digits;
    let is_unpronounceable =
        letters >= SHORTEST_LONG_TOKEN && vowels * 4 < letters && !is_camel_case(text);
    let is_long_and_mixed = changes >= 6 && digits >= 3 && changes * 6 >= letters + digits;
    changes_often || is_unpronounceable || is_long_and_mixed || is_hex(text)
}

/// Whether there are capitals, and each of them starts a word.
fn is_camel_case(text: &str) -> bool {
    let is_capital = |c: char| c.is_ascii_uppercase();
    let mut after_capitals = text.split(is_capital).skip(1);
    text.contains(is_capital)
        && after_capitals.all(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()))
        && !text.contains(|c: char| c.is_ascii_digit())
}

/// Has both cases, with more capitals than a name in a program would have.
fn has_jumbled_case(text: &str) -> bool {
    let capitals = text.matches(|c: char| c.is_ascii_uppercase()).count();
    text.len() > SHORTEST_TOKEN
        && capitals * 3 >= text.len()
        && text.contains(|c: char| c.is_ascii_lowercase())
}

fn changes_class(first: u8, second: u8) -> bool {
    (first.is_ascii_lowercase() && second.is_ascii_uppercase())
        || (first.is_ascii_alphabetic() && second.is_ascii_digit())
        || (first.is_ascii_digit() && second.is_ascii_alphabetic())
}

/// Includes UUIDs, which some providers use as keys.
fn is_hex(text: &str) -> bool {
    text.len() >= SHORTEST_LONG_TOKEN
        && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
        && text.contains(|c: char| c.is_ascii_digit())
        && text.contains(|c: char| c.is_ascii_alphabetic())
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A variable of a shell or a template, which names the secret without holding it.
fn is_reference(text: &str) -> bool {
    if let Some(name) = text.strip_prefix(['$', '%', '@', ':', '&', '*']) {
        let name = name
            .trim_end_matches(['%', '@'])
            .replace([':', '.', '-', '/', '$'], "_");
        let is_in_one_case = name == name.to_uppercase() || name == name.to_lowercase();
        if is_identifier(&name) && (is_in_one_case || !looks_random(&name)) {
            return true;
        }
    }
    let is_enclosed = |open, close| text.starts_with(open) && text.ends_with(close);
    let has_field = text
        .split_once('{')
        .and_then(|(_, rest)| rest.split_once('}'));
    ["${", "$(", "{{", "#{", "%(", "<%"]
        .iter()
        .any(|start| text.contains(start))
        || is_enclosed('<', '>')
        || is_enclosed('[', ']')
        || is_enclosed('{', '}')
        || has_field.is_some_and(|(name, _)| is_identifier(name))
}

fn is_location(text: &str) -> bool {
    // Base64 can start with a slash too, but seldom with a word and another slash.
    let first_folder = text.strip_prefix('/').and_then(|rest| rest.split_once('/'));
    first_folder.is_some_and(|(name, _)| name.len() < SHORTEST_LONG_TOKEN && !looks_random(name))
        || ["./", "../", "~/", "arn:", "sha256:"]
            .iter()
            .any(|start| text.starts_with(start))
        || text.contains("://")
        || text.contains(":\\")
        || FILE_ENDINGS.iter().any(|ending| text.ends_with(ending))
}

fn is_code(value: &Value) -> bool {
    let text = value.text;
    let is_constant = text.contains('_') && is_identifier(text) && text == text.to_uppercase();
    if is_constant && !looks_random(text) {
        return true;
    }
    if value.quoting == Quoting::Quoted {
        // The quote closed one string of a program, and this is what joins it to the next.
        return text.starts_with([' ', ',', ')', ';']);
    }
    let mut members = text.trim_end_matches(['!', '?']).split(['.', '?', ':']);
    let is_name = |part: &str| {
        part.is_empty()
            || (is_identifier(part) && (part.len() < SHORTEST_TOKEN || !looks_random(part)))
    };
    value.after.starts_with(['(', '[', '{'])
        || (text.contains(['.', ':']) && members.all(is_name))
        || TYPE_ENDINGS.iter().any(|ending| text.ends_with(ending))
}

fn is_stock(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    let describes = |word: &str| word.is_empty() || is_among(word, STOCK_WORDS);
    let is_long_number = text.len() >= SHORTEST_TOKEN && text.chars().all(|c| c.is_ascii_digit());
    let is_described = ["mypassword", "mysecret", "mysecretpassword"].contains(&text);
    is_described || (words.all(describes) && !is_long_number)
}

fn looks_like_password(value: &Value) -> bool {
    let text = value.text;
    let has_letter = text.contains(char::is_alphabetic);
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    let has_symbol = text.contains(['!', '@', '#', '$', '%', '^', '&', '+']);
    let lower = text.to_ascii_lowercase();
    let names_itself = ["password", "passwd", "pwd", "hash"]
        .iter()
        .any(|word| lower.contains(word));
    if value.quoting == Quoting::Bare && is_identifier(text) && names_itself {
        return false;
    }
    let is_phrase = text.matches('-').count() >= 3 && !names_itself;
    let is_random = has_digit || (!names_itself && (looks_random(text) || has_jumbled_case(text)));
    has_letter && (is_random || has_symbol || is_phrase)
}
