//! What the name of a variable, a field, a flag or a header says about its value.

use super::plausible::{Expected, is_among};

/// Words that can follow the telling one without changing its meaning, as in `API_KEY_PROD`.
const QUALIFIERS: &str =
    "base data value prod production staging dev test live old new hex plain confirmation";
const SECRET_KEYS: &str = "api access secret private encryption signing master account app auth \
    client license subscription shared preshared service admin hmac jwt session role functions";
/// Keys and tokens that open nothing.
const PUBLIC: &str = "public pub publishable site cache idempotency primary foreign partition \
    sort storage object gpg host page next continuation cursor sync cancellation eos bos pad";
/// A name that ends in one of these is about a secret, as `TOKEN_URL` is.
const ABOUT_A_SECRET: &str = "id ids url uri path file dir name hash sha digest arn type prefix \
    version header env ref address pattern regex chars alphabet";

/// Whether the name is written as environment variables are.
pub fn is_upper_case(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

/// What a value of this name must look like to be a secret, or nothing if it never is one.
pub fn expected_of(name: &str) -> Option<Expected> {
    let mut words = words(name);
    while words.last().is_some_and(|word| is_among(word, QUALIFIERS)) {
        words.pop();
    }
    let last = words.pop()?;
    let before = words.last().map_or("", String::as_str);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| last.ends_with(ending));
    if ends_in(&["password", "passwd", "passphrase", "requirepass"]) {
        return Some(Expected::Password);
    }
    if is_among(before, PUBLIC) || is_among(&last, ABOUT_A_SECRET) {
        return None;
    }
    if is_among(&last, "pass pwd pw psk dbpass sshpass keypass") || last.ends_with("storepass") {
        return Some(Expected::Password);
    }
    if ends_in(&[
        "secret",
        "token",
        "apikey",
        "secretkey",
        "accesskey",
        "privatekey",
        "authkey",
    ]) || is_among(&last, "auth authorization credential credentials")
        || (last == "key" && is_among(before, SECRET_KEYS))
    {
        return Some(Expected::Token);
    }
    let has_telling_word = words
        .iter()
        .any(|word| is_among(word, "secret token password"));
    let is_qualified_key = last == "key" && !words.is_empty();
    (is_upper_case(name) && (has_telling_word || is_qualified_key)).then_some(Expected::LongToken)
}

/// The words of a name in any style, in small letters and without numbers.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if previous.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = c;
    }
    spaced.split_whitespace().map(String::from).collect()
}
