//! The one filter for credentials.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::clean;
use crate::model::Session;

/// Names and patterns, the most specific first. Where a pattern has groups, the one that matched is the secret.
const RULES: &[(&str, &str)] = &[
    (
        "private key",
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\x00-\xff]*?-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)",
    ),
    ("age key", r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{50,}"),
    ("AWS key", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    (
        "GitHub token",
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    ),
    ("GitLab token", r"glpat-[\w-]{20,}"),
    ("Google key", r"AIza[\w-]{35}|ya29\.[\w-]{30,}"),
    (
        "Slack token",
        r"xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    ),
    (
        "Stripe key",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{20,}",
    ),
    ("API key", r"(?:\b|\\[nt])(sk-[\w-]{20,})"),
    (
        "access token",
        r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,}|SG\.[\w-]{20,}\.[\w-]{30,}",
    ),
    ("JSON web token", r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    ("password in URL", r#"://[^\s:/@"'<>]*:([^\s/"'<>]+)@"#),
    (
        "authorization",
        r#"[Bb]earer +([\w.~+/=-]{20,})|[Aa]uthorization[\\"']*: *[\\"']*Basic +([A-Za-z0-9+/=]{12,})"#,
    ),
    (
        ASSIGNED,
        r#"(?i)(?:password|passwd|secret|token|(?:api|access|private|secret)[_-]?key)[\\"']*[ \t]*[:=][ \t]*[\\"']*([^\s\\"'`,;()\[\]{}<>]{8,})"#,
    ),
];

const ASSIGNED: &str = "credential";

static COMPILED: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let compile = |pattern| RegexBuilder::new(pattern).unicode(false).build().ok();
    RULES
        .iter()
        .filter_map(|(name, pattern)| Some((*name, compile(pattern)?)))
        .collect()
});

#[derive(Debug, PartialEq, Eq)]
pub struct Secret {
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// Where the credentials in `text` are, in order and without overlaps.
pub fn find_secrets(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for (kind, pattern) in COMPILED
        .iter()
        .filter(|(_, pattern)| pattern.is_match(text.as_bytes()))
    {
        for groups in pattern.captures_iter(text.as_bytes()) {
            let Some(secret) = groups.iter().flatten().last() else {
                continue;
            };
            let range =
                text.floor_char_boundary(secret.start())..text.ceil_char_boundary(secret.end());
            if is_plausible(kind, &text[range.clone()]) {
                found.push(Secret { kind, range });
            }
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        kept.range.end = if overlaps {
            kept.range.end.max(next.range.end)
        } else {
            kept.range.end
        };
        overlaps
    });
    found
}

/// Tells a value from the name of a variable that holds one.
fn is_plausible(kind: &str, value: &str) -> bool {
    let is_generated = value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic());
    !value.starts_with(['$', '%', '*', '[', '{']) && (kind != ASSIGNED || is_generated)
}

/// The filter that text passes on its way out: it removes terminal controls, and masks and counts secrets.
#[derive(Default)]
pub struct Redactor {
    keeps_secrets: bool,
    masked: Cell<usize>,
}

impl Redactor {
    pub fn masking() -> Self {
        Self::default()
    }

    /// Removes terminal controls only.
    pub fn verbatim() -> Self {
        Self {
            keeps_secrets: true,
            ..Self::default()
        }
    }

    pub fn masked(&self) -> usize {
        self.masked.get()
    }

    /// A session's titles and folders, each on one line.
    pub fn session(&self, session: &Session) -> Session {
        session.filtered(|text| super::one_line(&self.filter(text)))
    }

    pub fn filter<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = clean(text);
        let secrets = if self.keeps_secrets {
            Vec::new()
        } else {
            find_secrets(&text)
        };
        if secrets.is_empty() {
            return text;
        }
        self.masked.set(self.masked.get() + secrets.len());
        let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
        for secret in secrets {
            out.extend([
                &text[copied..secret.range.start],
                "[REDACTED ",
                secret.kind,
                "]",
            ]);
            copied = secret.range.end;
        }
        (out + &text[copied..]).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_masks_its_sample() {
        let filler = |length| "A1b2C3d4E5".repeat(9)[..length].to_owned();
        let key = |body: &str| format!("-----BEGIN RSA PRIVATE KEY-----\n{body}");
        let samples = [
            (
                "private key",
                "",
                key("MIIE\n-----END RSA PRIVATE KEY-----"),
                "",
            ),
            ("private key", "", key(&filler(64)), ""),
            (
                "age key",
                "",
                format!("AGE-SECRET-KEY-1{}", filler(58).to_uppercase()),
                "",
            ),
            (
                "AWS key",
                "",
                format!("AKIA{}", filler(16).to_uppercase()),
                "",
            ),
            (
                "GitHub token",
                "GH_TOKEN=",
                format!("ghp_{}", filler(36)),
                "",
            ),
            ("GitLab token", "", format!("glpat-{}", filler(20)), ""),
            ("Google key", "", format!("AIza{}", filler(35)), ""),
            ("Slack token", "", format!("xoxb-{}", filler(24)), ""),
            ("Stripe key", "", format!("sk_live_{}", filler(24)), ""),
            ("API key", "\\n", format!("sk-ant-api03-{}", filler(40)), ""),
            ("access token", "", format!("hf_{}", filler(34)), ""),
            (
                "JSON web token",
                "",
                format!("eyJ{0}.eyJ{0}.{0}", filler(12)),
                "",
            ),
            (
                "password in URL",
                "postgres://app:",
                "p@ssword".into(),
                "@db/shop",
            ),
            ("authorization", "Authorization: Bearer ", filler(32), ""),
            ("credential", "AWS_SECRET_ACCESS_KEY = \"", filler(40), "\""),
        ];
        for (kind, before, secret, after) in &samples {
            let text = format!("see {before}{secret}{after} now");
            assert_eq!(
                Redactor::masking().filter(&text),
                format!("see {before}[REDACTED {kind}]{after} now")
            );
        }
        assert!(
            RULES
                .iter()
                .all(|(kind, _)| samples.iter().any(|sample| sample.0 == *kind))
        );
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let code = "token = self.next_token()\npassword: $DB_PASSWORD1\nthe task-runner-for-nightly-builds\nhttp://h:80/a@b";
        assert_eq!(find_secrets(code), []);
    }

    #[test]
    fn an_escape_inside_a_secret_does_not_hide_it() {
        let text = format!("ghp_\x1b[1m{}", "a1".repeat(18));
        assert_eq!(Redactor::masking().filter(&text), "[REDACTED GitHub token]");
    }
}
