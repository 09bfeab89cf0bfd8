//! The ways in which one secret comes to be written in transcripts.

use std::collections::BTreeSet;

/// A transcript holds a tool's output as JSON, which may hold a JSON file in turn.
const DEEPEST_NESTING: usize = 3;

/// The characters that JSON writers escape although they need not, besides those beyond ASCII:
/// none, and then those of PHP, Go, Gson and .NET.
const OPTIONAL_ESCAPES: [&str; 5] = ["", "/", "<>&", "<>&='", "<>&'+`\""];
/// The punctuation that URL encoders leave as it is.
const KEPT_IN_URLS: [&str; 3] = ["-._~", "-._~/", "-._~!*'()"];

#[derive(Clone, Copy)]
enum Hex {
    Lower,
    Upper,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BeyondAscii {
    Kept,
    Escaped,
}

pub fn of(secret: &str) -> BTreeSet<String> {
    let with_line_feeds = secret.replace("\r\n", "\n");
    let with_carriage_returns = with_line_feeds.replace('\n', "\r\n");
    let mut forms = BTreeSet::new();
    for plain in [secret, &with_line_feeds, &with_carriage_returns] {
        forms.insert(plain.to_owned());
        for hex in [Hex::Lower, Hex::Upper] {
            for kept in KEPT_IN_URLS {
                let encoded = url_encoded(plain, kept, hex);
                forms.insert(encoded.replace("%20", "+"));
                forms.insert(encoded);
            }
            for optional in OPTIONAL_ESCAPES {
                for beyond_ascii in [BeyondAscii::Kept, BeyondAscii::Escaped] {
                    let mut form = json_escaped(plain, optional, beyond_ascii, hex);
                    for _ in 0..DEEPEST_NESTING {
                        let deeper = json_escaped(&form, "", BeyondAscii::Kept, Hex::Lower);
                        forms.insert(std::mem::replace(&mut form, deeper));
                    }
                }
            }
        }
    }
    forms
}

fn json_escaped(text: &str, optional: &str, beyond_ascii: BeyondAscii, hex: Hex) -> String {
    let mut out = String::new();
    for character in text.chars() {
        let is_escaped_by_choice = optional.contains(character)
            || (!character.is_ascii() && beyond_ascii == BeyondAscii::Escaped);
        match character {
            '/' if is_escaped_by_choice => out += "\\/",
            '"' if !is_escaped_by_choice => out += "\\\"",
            '\\' => out += "\\\\",
            '\n' => out += "\\n",
            '\r' => out += "\\r",
            '\t' => out += "\\t",
            _ if is_escaped_by_choice || character < ' ' => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    out += &match hex {
                        Hex::Lower => format!("\\u{unit:04x}"),
                        Hex::Upper => format!("\\u{unit:04X}"),
                    };
                }
            }
            _ => out.push(character),
        }
    }
    out
}

fn url_encoded(text: &str, kept: &str, hex: Hex) -> String {
    let mut out = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) {
            out.push(char::from(byte));
        } else {
            out += &match hex {
                Hex::Lower => format!("%{byte:02x}"),
                Hex::Upper => format!("%{byte:02X}"),
            };
        }
    }
    out
}
