//! Keys that their provider marks with a prefix.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::plausible::{is_placeholder, looks_random};
use super::secret::{Secret, compile};
use Alphabet::{Alphanumeric, Base64, Dotted, Hex, Padded, Upper, UrlSafe};

/// So many letters and digits in a row are not a word, however they look.
const LONGER_THAN_A_WORD: usize = 16;

#[derive(Clone, Copy)]
enum Alphabet {
    Hex,
    Upper,
    Alphanumeric,
    UrlSafe,
    Padded,
    Dotted,
    Base64,
}

impl Alphabet {
    fn has(self, c: char) -> bool {
        let punctuation = match self {
            Hex => return c.is_ascii_hexdigit(),
            Upper => return c.is_ascii_uppercase() || c.is_ascii_digit(),
            Alphanumeric => "",
            UrlSafe => "-_",
            Padded => "-_=",
            Dotted => "-_.",
            Base64 => "+/=",
        };
        c.is_ascii_alphanumeric() || punctuation.contains(c)
    }
}

struct Format {
    kind: &'static str,
    /// Separated by spaces.
    prefixes: &'static str,
    alphabet: Alphabet,
    /// The least length of what follows the prefix. Providers lengthen their keys without notice,
    /// so there is no greatest.
    shortest: usize,
}

const fn key(
    kind: &'static str,
    prefixes: &'static str,
    alphabet: Alphabet,
    shortest: usize,
) -> Format {
    Format {
        kind,
        prefixes,
        alphabet,
        shortest,
    }
}

/// A prefix must come before any other that it starts with.
#[rustfmt::skip]
const FORMATS: &[Format] = &[
    key("age key", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", Upper, 50),
    key("AWS key", "AKIA ASIA ABIA ACCA", Upper, 16),
    key("AWS key", "ABSK bedrock-api-key-", Base64, 100),
    key("GitHub token", "ghp_ gho_ ghu_ ghr_", Alphanumeric, 30),
    key("GitHub token", "ghs_", Dotted, 30),
    key("GitHub token", "github_pat_", UrlSafe, 22),
    key("GitLab token", "glpat- glrt- glrtr- gldt- glcbt- glptt- glft-", Dotted, 20),
    key("GitLab token", "glagent- gloas- glsoat- glimt- glffct-", Dotted, 20),
    key("Google key", "AIza", UrlSafe, 35),
    key("Google key", "GOCSPX-", UrlSafe, 24),
    key("Google key", "AQ. ya29. 1//0", Dotted, 30),
    key("Slack token", "xoxe.xoxb- xoxe.xoxp- xoxa- xoxb- xoxc- xoxe-", UrlSafe, 10),
    key("Slack token", "xoxp- xoxr- xoxs- xapp-", UrlSafe, 10),
    key("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_", Alphanumeric, 16),
    key("Stripe key", "whsec_", Base64, 20),
    // OpenAI, Anthropic, OpenRouter, DeepSeek and many more share the first of these.
    key("API key", "sk- xai- pplx- csk- nvapi- tvly-", UrlSafe, 20),
    key("API key", "gsk_ r8_ lin_api_ vck_ cfk_ AKCp", Alphanumeric, 24),
    key("API key", "pcsk_ lsv2_pt_ lsv2_sk_ sb_secret_ tskey- PMAK- xkeysib-", UrlSafe, 24),
    key("API key", "SG.", Dotted, 50),
    key("access token", "npm_ hf_ ntn_ cfat_ cfut_ cfast_ dp.pt.", Alphanumeric, 30),
    key("access token", "vcp_ vci_ vca_ vcr_", Alphanumeric, 20),
    key("access token", "dop_v1_ doo_v1_ dor_v1_ dapi sbp_ rubygems_ sntryu_ pul-", Hex, 32),
    key("access token", "shpat_ shpca_ shppa_ shpss_", Hex, 32),
    key("access token", "hvs. hvb. hvr. dckr_pat_ dckr_oat_ glsa_ figd_ nfp_", UrlSafe, 24),
    key("access token", "pypi-AgE pscale_tkn_ pscale_pw_ HRKU-", UrlSafe, 32),
    key("access token", "ATATT3", Padded, 100),
    key("access token", "ops_eyJ glc_eyJ", Base64, 40),
];

static PREFIXES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let prefixes = FORMATS.iter().flat_map(|format| format.prefixes.split(' '));
    compile(&prefixes.map(regex::escape).collect::<Vec<_>>().join("|"))
});

pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut read = 0;
    for prefix in PREFIXES
        .iter()
        .flat_map(|regex| regex.find_iter(text.as_bytes()))
    {
        if prefix.start() < read || !ends_word(&text[..prefix.start()]) {
            continue;
        }
        let Some(format) = format_of(&text[prefix.range()]) else {
            continue;
        };
        let rest = &text[prefix.end()..];
        let run = rest.split(|c| !format.alphabet.has(c)).next().unwrap_or("");
        if run.len() < format.shortest {
            continue;
        }
        read = prefix.end() + run.len();
        let body = run.trim_end_matches('.');
        let is_cut_from_word = rest[run.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
        if body.len() >= format.shortest && !is_cut_from_word && is_key(body) {
            found.push(Secret {
                kind: format.kind,
                range: prefix.start()..prefix.end() + body.len(),
            });
        }
    }
    found
}

fn format_of(prefix: &str) -> Option<&'static Format> {
    FORMATS
        .iter()
        .find(|format| format.prefixes.split(' ').any(|own| own == prefix))
}

/// Whether a new word can start after this text, which may end in an escape such as `\n` or `%3D`.
fn ends_word(text: &str) -> bool {
    match text.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'3', _] => true,
        [.., b'\\', b'u', _, _, _, _] | [.., b'[', _, b'm'] | [.., b'[' | b';', _, _, b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn is_key(body: &str) -> bool {
    let mut runs = body.split(|c: char| !c.is_ascii_alphanumeric());
    !is_placeholder(body) && (looks_random(body) || runs.any(|run| run.len() >= LONGER_THAN_A_WORD))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_prefix_is_hidden_by_another() {
        for format in FORMATS {
            for prefix in format.prefixes.split(' ') {
                let key = format!("{prefix}{}", "A1B2".repeat(format.shortest.div_ceil(4)));
                let expected = Secret {
                    kind: format.kind,
                    range: 1..1 + key.len(),
                };
                assert_eq!(find(&format!(" {key}. ")), [expected], "{prefix}");
            }
        }
    }
}
