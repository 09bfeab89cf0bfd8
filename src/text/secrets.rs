//! Finds credentials in text by their shape.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

struct Rule {
    /// What the user is told that the secret is.
    kind: &'static str,
    /// Where it has groups, the one that matched is the secret. Otherwise the whole match is.
    pattern: &'static str,
}

/// The kind of a value that is known only by the name it is assigned to, as in `password = …`.
const ASSIGNED: &str = "credential";

/// The most specific come first: of two secrets that start together, the earlier rule names both.
const RULES: &[Rule] = &[
    Rule {
        kind: "private key",
        pattern: concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----",
            r"(?:[\x00-\xff]*?-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----",
            r"|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)"
        ),
    },
    Rule {
        kind: "age key",
        pattern: r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{50,}",
    },
    Rule {
        kind: "AWS key",
        pattern: r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    },
    Rule {
        kind: "GitHub token",
        pattern: r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    },
    Rule {
        kind: "GitLab token",
        pattern: r"glpat-[\w-]{20,}",
    },
    Rule {
        kind: "Google key",
        pattern: r"AIza[\w-]{35}|ya29\.[\w-]{30,}",
    },
    Rule {
        kind: "Slack token",
        pattern: r"xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    },
    Rule {
        kind: "Stripe key",
        pattern: r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{20,}",
    },
    Rule {
        kind: "API key",
        pattern: r"(?:\b|\\[nt])(sk-[\w-]{20,})",
    },
    Rule {
        kind: "access token",
        pattern: concat!(
            r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}",
            r"|hf_[A-Za-z0-9]{30,}|SG\.[\w-]{20,}\.[\w-]{30,}"
        ),
    },
    Rule {
        kind: "JSON web token",
        pattern: r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    },
    Rule {
        kind: "password in URL",
        pattern: r#"://[^\s:/@"'<>]*:([^\s/"'<>]+)@"#,
    },
    Rule {
        kind: "authorization",
        pattern: concat!(
            r#"[Bb]earer +([\w.~+/=-]{20,})"#,
            r#"|[Aa]uthorization[\\"']*: *[\\"']*Basic +([A-Za-z0-9+/=]{12,})"#
        ),
    },
    Rule {
        kind: ASSIGNED,
        pattern: concat!(
            r#"(?i)(?:password|passwd|secret|token|(?:api|access|private|secret)[_-]?key)"#,
            r#"[\\"']*[ \t]*[:=][ \t]*[\\"']*"#,
            r#"([^\s\\"'`,;()\[\]{}<>]{8,})"#
        ),
    },
];

struct CompiledRule {
    kind: &'static str,
    regex: Regex,
}

/// No rule is dropped here unnoticed: a test has a sample that each must mask.
static COMPILED: LazyLock<Vec<CompiledRule>> =
    LazyLock::new(|| RULES.iter().filter_map(Rule::compile).collect());

impl Rule {
    fn compile(&self) -> Option<CompiledRule> {
        let regex = RegexBuilder::new(self.pattern)
            .unicode(false)
            .build()
            .ok()?;
        Some(CompiledRule {
            kind: self.kind,
            regex,
        })
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Secret {
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// Where the credentials in `text` are, in order and without overlaps.
pub fn find_secrets(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for CompiledRule { kind, regex } in COMPILED.iter() {
        // Most texts have no secret, and this test is cheaper than a search for groups.
        if !regex.is_match(text.as_bytes()) {
            continue;
        }
        for groups in regex.captures_iter(text.as_bytes()) {
            let Some(secret) = groups.iter().flatten().last() else {
                continue;
            };
            let start = text.floor_char_boundary(secret.start());
            let end = text.ceil_char_boundary(secret.end());
            if is_plausible(kind, &text[start..end]) {
                found.push(Secret {
                    kind,
                    range: start..end,
                });
            }
        }
    }
    merge_overlapping(found)
}

fn merge_overlapping(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.range.start);
    let mut merged: Vec<Secret> = Vec::new();
    for secret in secrets {
        match merged.last_mut() {
            Some(last) if secret.range.start < last.range.end => {
                last.range.end = last.range.end.max(secret.range.end);
            }
            _ => merged.push(secret),
        }
    }
    merged
}

/// Tells a value from a placeholder, or from the name of a variable that holds one.
fn is_plausible(kind: &str, value: &str) -> bool {
    if value.starts_with(['$', '%', '*', '[', '{']) {
        return false;
    }
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_letter = value.contains(|c: char| c.is_ascii_alphabetic());
    kind != ASSIGNED || (has_digit && has_letter)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Redactor;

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
        for rule in RULES {
            let has_sample = samples.iter().any(|(kind, ..)| *kind == rule.kind);
            assert!(has_sample, "{}", rule.kind);
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let code = "token = self.next_token()\npassword: $DB_PASSWORD1\n\
            the task-runner-for-nightly-builds\nhttp://h:80/a@b";
        assert_eq!(find_secrets(code), []);
    }

    #[test]
    fn an_escape_inside_a_secret_does_not_hide_it() {
        let text = format!("ghp_\x1b[1m{}", "a1".repeat(18));
        assert_eq!(Redactor::masking().filter(&text), "[REDACTED GitHub token]");
    }
}
