//! Searches that go by meaning as well as by words.

use crate::support::*;

const QUESTION: &str = "when the kitten was on the roof";

/// A session about a cat and a later one about a car, which have the same words of the question.
fn cat_and_car() -> (Sandbox, Chat, Chat) {
    let sandbox = Sandbox::new();
    sandbox.use_tiny_model(&["cat kitten", "car truck", "panic crash"]);
    let cat = Chat::saved(&sandbox, 1, "a cat sat on a roof");
    let car = Chat::saved(&sandbox, 2, "a car sat on a roof");
    (sandbox, cat, car)
}

#[test]
fn meaning_decides_at_once_where_the_words_do_not() {
    let (sandbox, cat, car) = cat_and_car();
    assert_eq!(sandbox.ids(&["search", "--words", QUESTION])[0], car.id);
    let first = sandbox.first_json(&["search", QUESTION]);
    assert_eq!(first["native_id"], json!(cat.id));
    assert_eq!(first["match"], "meaning");
    assert_eq!(first["weak"], false);

    let archive = sessions::Archive::open(sandbox.archive()).unwrap();
    let results = archive.search(QUESTION, &Default::default()).unwrap();
    assert_eq!(results[0].session.native_id(), cat.id);
    assert_eq!(results[0].fit, sessions::MatchKind::Meaning);
}

#[test]
fn with_vectors_a_session_is_found_that_has_none_of_the_words() {
    let (sandbox, cat, _) = cat_and_car();
    assert_eq!(sandbox.run(&["search", "kitten"]).code, 1);
    sandbox.ok(&["import"]);
    let first = sandbox.first_json(&["search", "kitten"]);
    assert_eq!(first["native_id"], json!(cat.id));
    assert_eq!(first["hits"][0]["snippet"], "a cat sat on a roof");

    let narrowed: [&[&str]; 5] = [
        &["--words"],
        &["--agent", "codex"],
        &["--not", "cat"],
        &["--in", "tool_result"],
        &["--exact"],
    ];
    for flags in narrowed {
        let ran = sandbox.run(&[&["search", "kitten"], flags].concat());
        assert_eq!(ran.code, 1, "{flags:?}: {}", ran.out);
    }
}

#[test]
fn identifiers_errors_and_quoted_phrases_go_by_words_alone() {
    let (sandbox, _, _) = cat_and_car();
    let failed = Chat::new(&sandbox, 3)
        .prompt("Run it.")
        .shell_failing(
            "make",
            "crash in /srv/old/pool.c:41: cannot take the lock while it is held",
        )
        .save();
    Chat::saved(
        &sandbox,
        4,
        "that panic, when a held lock cannot be taken in the pool",
    );
    sandbox.ok(&["import"]);

    let error = "crash in /home/new/pool.c:77: cannot take the lock while it is held";
    let first = sandbox.first_json(&["search", error]);
    assert_eq!(first["native_id"], json!(failed.id));
    assert_eq!(first["weak"], false);
    for query in [
        error,
        "\"kitten\"",
        "\"a car\" kitten",
        "kitten_truck",
        "car roof",
    ] {
        let by_words = sandbox.run(&["search", "--json", "--words", query]).out;
        assert_eq!(
            sandbox.run(&["search", "--json", query]).out,
            by_words,
            "{query}"
        );
    }
    let insisted = sandbox.ids(&["search", "--meaning", "\"a car\" kitten"]);
    assert_eq!(insisted.len(), 1);
}

#[test]
fn a_damaged_or_missing_model_falls_back_to_words_and_says_so() {
    let (sandbox, _, car) = cat_and_car();
    sandbox.configure("[meaning]\nmodel = './gone'");
    assert_eq!(sandbox.ids(&["search", QUESTION])[0], car.id);
    for query in [QUESTION, "kitten"] {
        has(
            &sandbox.run(&["search", query]).err,
            "Searched by words alone",
        );
    }
    sandbox
        .run(&["search", "--meaning", QUESTION])
        .fails("cannot be used");

    sandbox.configure("");
    sandbox
        .run(&["search", "--meaning", QUESTION])
        .fails("needs a model");
}

#[test]
#[ignore = "needs the model in SESSIONS_TOOLS"]
fn the_real_model_finds_the_gist_and_knows_what_is_absent() {
    let sandbox = Sandbox::with_samples();
    sandbox.use_real_model();
    sandbox.ok(&["import"]);
    let questions = [
        ("validating Stripe callbacks", "webhook"),
        ("sqlite journal getting huge", "WAL growth"),
    ];
    for (question, subject) in questions {
        has(
            text(&sandbox.first_json(&["search", question])["title"]),
            subject,
        );
        let by_words = sandbox.first_json(&["search", "--words", question]);
        lacks(text(&by_words["title"]), subject);
    }
    let absent = sandbox.json(&[
        "search",
        "how did we fix the layout of the iOS settings screen",
    ]);
    assert!(absent.iter().all(|result| result["weak"] == true));
}
