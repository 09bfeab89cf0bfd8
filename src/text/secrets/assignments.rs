//! Values that are known by their name: variables, fields, flags, headers and elements.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{expected_of, is_upper_case};
use super::plausible::{Expected, is_plausible};
use super::secret::{CREDENTIAL, Secret, compile};
use super::value::{Quoting, Value, quote_length};

/// A value that is no secret is searched for names in turn, unless it is longer than this. The
/// limit keeps `key=key=key=…` linear.
const LONGEST_SEARCHED_AGAIN: usize = 128;
/// The longest come first.
const OPERATORS: [&str; 8] = [":=", "=>", "?=", "||", "??", ":-", "=", ":"];
/// Commands after which only a space stands between a name and its value.
const SETTERS: [&str; 8] = [
    "set ", "set -x ", "set -gx ", "set -Ux ", "setx ", "setenv ", "ENV ", "#define ",
];

static KEYWORDS: LazyLock<Option<Regex>> =
    LazyLock::new(|| compile("(?i)pass|pw|psk|secret|token|key|auth|credential"));

/// The rest of an entry whose name and value are fields of their own, as in Kubernetes and
/// Terraform.
static VALUE_FIELD: LazyLock<Option<Regex>> =
    LazyLock::new(|| compile(r#"^(?:[\s,{"'\\\d]|\\n|→)+(?:[Vv]alue|default)[\\"']* *[:=] *"#));

pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut read = 0;
    for keyword in KEYWORDS
        .iter()
        .flat_map(|regex| regex.find_iter(text.as_bytes()))
    {
        if keyword.start() < read {
            continue;
        }
        let name = name_around(text, read, keyword.start());
        read = name.end;
        let Some((value, expected)) = assigned_value(text, name) else {
            continue;
        };
        if is_plausible(&value, expected) {
            read = value.range().end;
            found.push(Secret {
                kind: CREDENTIAL,
                range: value.range(),
            });
        } else if value.quoting == Quoting::Bare && value.text.len() > LONGEST_SEARCHED_AGAIN {
            read = value.range().end;
        }
    }
    found
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn name_around(text: &str, earliest: usize, keyword: usize) -> Range<usize> {
    let mut start = earliest + text[earliest..keyword].trim_end_matches(is_in_name).len();
    if start < keyword && text[..start].ends_with('\\') {
        // The first letter belongs to an escape such as `\n`.
        start += 1;
    }
    start..text.len() - text[keyword..].trim_start_matches(is_in_name).len()
}

fn assigned_value(text: &str, name: Range<usize>) -> Option<(Value<'_>, Expected)> {
    let before = &text[..name.start];
    let after = &text[name.end..];
    let name = &text[name];
    // Test runners print `PASS:` before the name of a test.
    let is_test_result = name == "PASS" && !after.starts_with('=');
    // The password after such a user name ends at the host, which the form for URLs knows.
    let is_user_in_url = before.ends_with("://");
    if is_test_result || is_user_in_url {
        return None;
    }
    let mut expected = expected_of(name)?;
    let rest = after_operator(after)
        .or_else(|| after_separator(before, name, after))
        .or_else(|| after_value_field(after))?;
    let value = Value::read(text, text.len() - without_string_prefix(rest).len());

    let is_environment_variable = is_upper_case(name) && after.len() == rest.len() + 1;
    if is_environment_variable && after.starts_with('=') {
        if expected == Expected::Password {
            expected = Expected::AnyPassword;
        } else if expected == Expected::Token {
            // People choose these themselves as often as they generate them.
            expected = Expected::Password;
        }
    } else if name.ends_with("passphrase") && value.quoting == Quoting::Quoted {
        expected = Expected::AnyPassword;
    }
    Some((value, expected))
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

/// What follows `=`, `:` and their kin. The name may be quoted, indexed, bold or given a type.
fn after_operator(after_name: &str) -> Option<&str> {
    let rest = after_name[quote_length(after_name)..].trim_start_matches([']', '*']);
    let rest = skip_blanks(rest);
    if rest.starts_with("==") || rest.starts_with("::") {
        return None;
    }
    let value = OPERATORS
        .iter()
        .find_map(|operator| rest.strip_prefix(operator))?;
    let value = skip_blanks(value.strip_prefix("** ").unwrap_or(value));
    if rest.starts_with(':') {
        return Some(after_type(value).unwrap_or(value));
    }
    Some(value)
}

fn after_type(text: &str) -> Option<&str> {
    let text = text.strip_prefix("&'static ").unwrap_or(text);
    let is_in_type = |c: char| c.is_ascii_alphabetic() || "&[]<>?".contains(c);
    text.trim_start_matches(is_in_type).strip_prefix(" = ")
}

/// What follows the name in the forms that have no operator.
fn after_separator<'a>(before: &str, name: &str, after: &'a str) -> Option<&'a str> {
    if before.ends_with('<') {
        return after.strip_prefix('>');
    }
    let quote = quote_length(after);
    if quote > 0 {
        // Two arguments of a call or two of a command, as in `setenv("TOKEN", "…")`.
        let opening = before.trim_end_matches(['"', '\'', '\\']);
        let next = skip_blanks(after[quote..].strip_prefix(',')?);
        let is_pair = opening.ends_with('(') || name.starts_with("--");
        return (is_pair && quote_length(next) > 0).then_some(next);
    }
    let rest = skip_blanks(after);
    if rest.len() == after.len() {
        return after
            .strip_prefix('(')
            .filter(|argument| quote_length(argument) > 0);
    }
    let is_setting = SETTERS.iter().any(|command| before.ends_with(command));
    if is_setting && let Some(body) = rest.strip_prefix("--body ").or(rest.strip_prefix("-b ")) {
        // As in `gh secret set`.
        return Some(body);
    }
    let takes_word = name.starts_with('-') || is_setting || name == "requirepass";
    (takes_word && !rest.starts_with('-')).then_some(rest)
}

fn after_value_field(after_name: &str) -> Option<&str> {
    // Most names are followed by nothing of the kind, and need no pattern compiled.
    let near = &after_name[..after_name.floor_char_boundary(LONGEST_SEARCHED_AGAIN)];
    if !near.contains("alue") && !near.contains("default") {
        return None;
    }
    after_name.get(VALUE_FIELD.as_ref()?.find(near.as_bytes())?.end()..)
}

/// Skips the letter that marks a string as bytes or as raw.
fn without_string_prefix(text: &str) -> &str {
    text.strip_prefix(['b', 'r'])
        .filter(|rest| quote_length(rest) > 0)
        .unwrap_or(text)
}
