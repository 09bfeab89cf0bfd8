//! Finds credentials in text: by a provider's prefix, by the name that they are given, or by their
//! place in a URL, a header or a command.
//!
//! A range covers the secret and nothing around it, because a redaction replaces that value
//! wherever else it stands. The text may be JSON, in which quotes and line ends are escaped. Every
//! search is linear, and the larger patterns are compiled only when a text calls for them.

mod assignments;
mod forms;
#[cfg(test)]
mod labelled;
mod names;
mod plausible;
mod private_keys;
mod providers;
mod secret;
mod value;

pub use secret::Secret;

/// Where the credentials in `text` are, in order and without overlaps.
pub fn find_secrets(text: &str) -> Vec<Secret> {
    // The most specific come first: of two secrets that start together, the earlier names both.
    let mut found = private_keys::find(text);
    found.extend(providers::find(text));
    found.extend(forms::find(text));
    found.extend(assignments::find(text));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Redactor;

    #[test]
    fn the_marker_names_the_kind() {
        let filler = |length| "A1b2C3d4E5".repeat(9)[..length].to_owned();
        let key = |body: &str| format!("-----BEGIN RSA {} KEY-----\n{body}", "PRIVATE");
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
