//! Secrets that are known by their place in a URL, a header, a command or a file, or by a shape
//! that is more than a prefix.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::plausible::{Expected, is_placeholder, is_plausible};
use super::secret::{CREDENTIAL, Secret, compile};
use super::value::{Quoting, Value};
use Expected::{AnyPassword, LongToken, Password, Token};
use Place::{After, Group, Whole};

#[derive(Clone, Copy)]
enum Place {
    /// The match is the secret.
    Whole,
    /// The group that took part in the match is the secret.
    Group(Expected),
    /// The secret starts where the match ends.
    After(Expected),
}

struct Form {
    kind: &'static str,
    /// The pattern is neither compiled nor run for a text that has none of these.
    clues: &'static [&'static str],
    pattern: &'static str,
    place: Place,
}

/// What `…` stands for in a pattern: more arguments of the same command, on continued lines too.
const ARGUMENTS: &str = r"(?:[^\n|;&\\]|&\w|\\[^n]|\\\\\\n)*?";

const FORMS: &[Form] = &[
    Form {
        kind: "JSON web token",
        clues: &[".eyJ"],
        pattern: r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
        place: Whole,
    },
    Form {
        kind: "Slack token",
        clues: &["hooks.slack.com/"],
        pattern: r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}",
        place: Whole,
    },
    Form {
        kind: "access token",
        clues: &["/api/webhooks/"],
        pattern: r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]+)",
        place: Group(LongToken),
    },
    Form {
        // A Telegram bot's token.
        kind: "access token",
        clues: &[":AA"],
        pattern: r"\d{8,10}:AA[\w-]{32,}",
        place: Whole,
    },
    Form {
        kind: "Azure key",
        clues: &["Q~"],
        pattern: r"[\w.~-]{3}\dQ~[\w.~-]{31,34}",
        place: Whole,
    },
    Form {
        // A password with a slash is told from a port and a path by how it starts.
        kind: "password in URL",
        clues: &["://"],
        pattern: concat!(
            r#"://[^\s:/@"'<>\\\[]*:"#,
            r#"(?:([^\s/"'`<>\\]+)|(\d*[A-Za-z+][^\s@:"'`<>\\]*[^\s@:/"'`<>\\]))@"#
        ),
        place: Group(AnyPassword),
    },
    Form {
        kind: "access token",
        clues: &["://"],
        pattern: r"://([\w-]+)(?::x-oauth-basic|:)?@",
        place: Group(LongToken),
    },
    Form {
        kind: CREDENTIAL,
        clues: &["key=", "sig=", "Signature="],
        pattern: r"(?:[?&]|&amp;)(?:key|sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=.-]+)",
        place: Group(LongToken),
    },
    Form {
        kind: "authorization",
        clues: &["earer ", "uthorization", "AUTHORIZATION"],
        pattern: concat!(
            r#"(?:[Bb]earer|(?i:authorization[\\"'\]]* *[:=,] *[\\"'`]*"#,
            r"(?:basic|token|bot|key|api-?key|oauth|ssws))) +([\w.~+/:-]*[\w~+/-]=*)"
        ),
        place: Group(Token),
    },
    Form {
        kind: "cookie",
        clues: &["ookie"],
        pattern: r"(?i:sess(?:ion)?(?:_?id)?|\bsid)=([\w%+/=.:-]+)",
        place: Group(LongToken),
    },
    Form {
        kind: CREDENTIAL,
        clues: &["curl "],
        pattern: concat!(
            r#"curl…[ \t](?:-[A-Za-z]*[uU] *|--(?:proxy-)?user[ =])(?:"#,
            r#"'[^\s:']*:([^\n']+)'|\\*"[^\s:"]*:([^\n"\\]+)|[^\s:"']*:([^\s"'`\\;|)]+))"#
        ),
        place: Group(AnyPassword),
    },
    Form {
        kind: CREDENTIAL,
        clues: &["mysql", "mariadb"],
        pattern: r"(?:mysql(?:dump|admin|sh)?|mariadb(?:-dump)?)(?: …)? -p",
        place: After(Password),
    },
    Form {
        kind: CREDENTIAL,
        clues: &["sshpass "],
        pattern: r"sshpass -p *",
        place: After(Password),
    },
    // Each flag has a pattern of its own. In a shared one, a command that lacks its flag would be
    // read to the end of the line again for every match of another.
    Form {
        kind: CREDENTIAL,
        clues: &[" login ", "mongo"],
        pattern: r"(?:(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore))… -p +",
        place: After(Password),
    },
    Form {
        kind: CREDENTIAL,
        clues: &["redis-cli "],
        pattern: r"redis-cli… -a +",
        place: After(Password),
    },
    Form {
        kind: CREDENTIAL,
        clues: &["sqlcmd "],
        pattern: r"sqlcmd… -P +",
        place: After(Password),
    },
    Form {
        // A user and a password as two arguments in a program.
        kind: CREDENTIAL,
        clues: &["auth=(", "auth = (", "BasicAuth(", "basic_auth("],
        pattern: r#"[Aa]uth(?: ?= ?)?\([\w.@"'\\-]+, *"#,
        place: After(Password),
    },
    Form {
        // A `.pgpass` file.
        kind: CREDENTIAL,
        clues: &[":5432:"],
        pattern: r"[\w*]:5432:[A-Za-z_*][\w-]*:[A-Za-z_*][\w-]*:",
        place: After(Password),
    },
    Form {
        // In a sentence, only a value that looks random can be told from the next word.
        kind: CREDENTIAL,
        clues: &["assword is ", "token is ", "API key is ", "api key is "],
        pattern: r"(?:[Pp]assword|token|(?:API|api) key) is ",
        place: After(Token),
    },
    Form {
        // A `.netrc` file.
        kind: CREDENTIAL,
        clues: &["machine "],
        pattern: r"login +[^\s\\]+(?:[\s\d]|\\[nt]|→)+password +",
        place: After(Password),
    },
    Form {
        kind: CREDENTIAL,
        clues: &["IDENTIFIED ", "identified by", "PASSWORD '", "password '"],
        pattern: r"(?i:identified (?:with \w+ )?by|(?:with|login|encrypted) password) '([^\n']+)'",
        place: Group(AnyPassword),
    },
];

static COMPILED: [OnceLock<Option<Regex>>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];

pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for (form, compiled) in FORMS.iter().zip(&COMPILED) {
        let has_clue = |clue: &&str| memmem::find(text.as_bytes(), clue.as_bytes()).is_some();
        if form.clues.iter().any(has_clue)
            && let Some(regex) =
                compiled.get_or_init(|| compile(&form.pattern.replace('…', ARGUMENTS)))
        {
            for range in ranges(text, regex, form.place) {
                found.push(Secret {
                    kind: form.kind,
                    range,
                });
            }
        }
    }
    found
}

fn ranges(text: &str, regex: &Regex, place: Place) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut read = 0;
    for groups in regex.captures_iter(text.as_bytes()) {
        let Some(matched) = groups.iter().flatten().last() else {
            continue;
        };
        if matched.end() < read {
            continue;
        }
        let value = match place {
            After(_) => Value::read(text, matched.end()),
            Whole | Group(_) => delimited(text, matched.range()),
        };
        read = value.range().end;
        let is_secret = match place {
            Whole => !is_placeholder(value.text),
            Group(expected) | After(expected) => is_plausible(&value, expected),
        };
        if is_secret {
            ranges.push(value.range());
        }
    }
    ranges
}

/// A value whose ends a pattern has found, which is as good as quoted.
fn delimited(text: &str, range: Range<usize>) -> Value<'_> {
    let start = text.floor_char_boundary(range.start);
    let end = text.ceil_char_boundary(range.end);
    Value {
        text: &text[start..end],
        start,
        quoting: Quoting::Quoted,
        after: &text[end..],
    }
}
