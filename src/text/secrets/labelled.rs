//! Checks the search against a model-labelled set of secrets and look-alikes.
//!
//! Each line of a batch is a case, with its secrets between `«` and `»`. `‹a32›` stands for 32
//! random characters, so that no file holds anything shaped like a key. `⏎` is a line end.

use proptest::prelude::*;

use super::find_secrets;

const BATCHES: [&str; 2] = [
    include_str!("labelled/first.txt"),
    include_str!("labelled/second.txt"),
];

fn random(description: &str, rng: &mut fastrand::Rng) -> String {
    let (alphabet, length) = description.split_at(1);
    let pick = |_| match alphabet {
        "a" => rng.alphanumeric(),
        "h" => rng.digit(16),
        "d" => rng.digit(10),
        "U" => rng.digit(36).to_ascii_uppercase(),
        _ => panic!("no alphabet {alphabet}"),
    };
    (0..length.parse::<usize>().unwrap()).map(pick).collect()
}

fn expand(line: &str) -> String {
    let mut rng = fastrand::Rng::with_seed(line.bytes().map(u64::from).sum());
    let mut case = String::new();
    for (index, part) in line.split(['‹', '›']).enumerate() {
        match index % 2 {
            0 => case += part,
            _ => case += &random(part, &mut rng),
        }
    }
    case.replace('⏎', "\n")
}

/// The case with the marks where the search puts them.
fn as_found(case: &str) -> String {
    let mut text = case.replace(['«', '»'], "");
    for secret in find_secrets(&text).iter().rev() {
        text.insert(secret.range.end, '»');
        text.insert(secret.range.start, '«');
    }
    text
}

#[test]
fn exactly_the_secrets_are_found_in_plain_text_and_in_json() {
    let mut wrong = Vec::new();
    for line in BATCHES.iter().flat_map(|batch| batch.lines()) {
        let plain = expand(line);
        let json = serde_json::json!({ "command": format!("cd app\n{plain}\nls") }).to_string();
        for case in [plain, json] {
            let found = as_found(&case);
            if found != case {
                wrong.push(format!("expected {case:?}\n   found {found:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn ranges_are_ordered_and_fall_between_characters(
        text in r#"(password|--token|KEY|sk-|curl -u |mysql -p|://|[:=@"'\\ \n<(&]|é|数|a1B2c3D4){0,16}"#
    ) {
        let mut end = 0;
        for secret in find_secrets(&text) {
            prop_assert!(end <= secret.range.start && !secret.range.is_empty());
            prop_assert!(text.get(secret.range.clone()).is_some());
            end = secret.range.end;
        }
    }
}
