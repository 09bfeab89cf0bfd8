//! What a query finds, and in which order.

use crate::support::*;

fn with_prompts(prompts: &[&str]) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    let ids = (1..)
        .zip(prompts)
        .map(|(n, text)| Chat::new(&sandbox, n).turn("Go on.", text).save().id)
        .collect();
    (sandbox, ids)
}

#[test]
fn text_is_found_as_people_remember_it() {
    let cases: [(&str, &[&str]); 9] = [
        (
            "Call parseHttpResponse first",
            &[
                "parseHttpResponse",
                "parsehttpresponse",
                "http response",
                "PARSE_HTTP_RESPONSE",
            ],
        ),
        (
            "set max_idle_conns there",
            &["max_idle_conns", "idle conns", "maxIdleConns"],
        ),
        (
            "see src/billing/tax.rs:41",
            &["src/billing/tax.rs", "billing/tax.rs", "tax.rs"],
        ),
        ("pass --no-verify to it", &["--no-verify"]),
        (
            "error[E0502]: cannot borrow `*self`",
            &["error[E0502]: cannot borrow `*self`", "E0502"],
        ),
        (
            "请检查库存同步 注文履歴を 배송비는",
            &["库存", "履歴", "배송비"],
        ),
        ("le résumé de Zoë", &["resume", "zoe", "RÉSUMÉ"]),
        (
            "the workers were throttling",
            &["throttle worker", "throttled", "thrott*"],
        ),
        (
            "column is NOT NULL AND unique",
            &["NOT NULL", "AND unique", "\"not null\""],
        ),
    ];
    let (sandbox, ids) = with_prompts(&cases.map(|(text, _)| text));
    for ((_, queries), id) in cases.iter().zip(&ids) {
        for query in *queries {
            assert_eq!(
                sandbox.ids(&["search", "--", query]).first(),
                Some(id),
                "{query}"
            );
        }
    }
}

#[test]
fn c_plus_plus_is_not_c() {
    let (sandbox, ids) = with_prompts(&[
        "written in C++ today",
        "written in C today",
        "written in C# today",
    ]);
    for (query, id) in ["C++", "C", "c#"].iter().zip(ids) {
        assert_eq!(sandbox.ids(&["search", "--exact", query]), [id]);
    }
}

#[test]
fn only_a_word_that_is_in_no_session_is_corrected_and_it_says_so() {
    let (sandbox, ids) = with_prompts(&["kubernetes ingress", "the word form", "the word farm"]);
    let found = sandbox.json(&["search", "kuberntes"]);
    assert_eq!(field(&found, "native_id"), [&*ids[0]]);
    assert_eq!(field(&found, "match"), ["corrected"]);
    has(&sandbox.run(&["search", "kuberntes"]).err, "searched for");
    assert_eq!(sandbox.run(&["search", "--exact", "kuberntes"]).code, 1);
    assert_eq!(sandbox.ids(&["search", "form"]), [&*ids[1]]);
    let relaxed = sandbox.json(&["search", "kubernetes ingress farm"]);
    assert_eq!(relaxed[0]["native_id"], json!(ids[0]));
    assert_eq!(relaxed[0]["match"], "relaxed");
    has(
        &sandbox.run(&["search", "kubernetes ingress farm"]).err,
        "relaxed",
    );
    assert_eq!(sandbox.run(&["search", "zzqqxxjj"]).code, 1);
}

#[test]
fn operators_and_flags_narrow_the_results() {
    let (sandbox, ids) = with_prompts(&["red fox", "fox red", "blue whale => x9"]);
    let tool = Chat::new(&sandbox, 9)
        .prompt("Look.")
        .shell_ok("ls", "red panda")
        .save()
        .id;
    let found = |arguments: &[&str]| {
        let mut found = sandbox.ids(&[&["search"], arguments].concat());
        found.sort();
        found
    };
    assert_eq!(found(&["\"red fox\""]), ids[..1]);
    assert_eq!(found(&["fox OR whale"]), ids);
    assert_eq!(found(&["red", "--not", "fox"]), [&*tool]);
    assert_eq!(found(&["red", "--in", "reply"]), ids[..2]);
    assert_eq!(found(&["red", "--in", "tool-result,prompt"]), [&*tool]);
    assert_eq!(found(&["red", "--tool", "bash"]), [&*tool]);
    assert_eq!(found(&["-F", "ue wha"]), ids[2..]);
    assert_eq!(found(&["=>"]), ids[2..]);
    assert_eq!(found(&["--regex", r"x\d$"]), ids[2..]);
    assert_eq!(
        sandbox.ids(&["search", "red", "--sort", "recent", "--limit", "2"]),
        [&*tool, &ids[1]]
    );
    sandbox
        .run(&["search", "--regex", "("])
        .fails("the pattern cannot be used: unclosed group");
}

#[test]
fn dialogue_outranks_a_dump_and_recency_breaks_ties() {
    let (sandbox, ids) = with_prompts(&["the mutex is held", "the mutex is held"]);
    let dump = Chat::new(&sandbox, 9)
        .prompt("Look.")
        .shell_ok("cat", &(noise(1, 500) + "mutex"))
        .save();
    assert_eq!(
        sandbox.ids(&["search", "mutex"]),
        [&*ids[1], &ids[0], &dump.id]
    );
}

#[test]
fn an_old_best_match_is_not_lost_among_many_newer_ones() {
    let sandbox = Sandbox::new();
    let best = Chat::saved(&sandbox, 1, "cache eviction");
    for n in 2..120 {
        let mut chat = Chat::new(&sandbox, n).prompt("Look.");
        for call in 0..20 {
            let filler = noise(u64::from(n) * 50 + call, 30);
            chat = chat.shell_ok("cat", &format!("cache {filler} eviction"));
        }
        chat.save();
    }
    assert_eq!(sandbox.ids(&["search", "cache eviction"])[0], best.id);
}

#[test]
fn a_hit_has_a_reference_that_show_opens() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("a heron here", "before")
        .turn("second heron", "after")
        .save();
    let listed = sandbox.ok(&["search", "heron", "--session", &chat.id]);
    let references: Vec<_> = listed
        .lines()
        .map(|line| line.split('\t').next().unwrap())
        .collect();
    assert_eq!(references.len(), 2, "{listed}");
    assert_eq!(
        field(&sandbox.json(&["show", references[1], "-C", "1"]), "text"),
        ["before", "second heron", "after"]
    );
    has(&sandbox.ok(&["search", "second", "-C", "1"]), "after");
    has(
        &sandbox.ok(&["search", "second", "--color", "always"]),
        "\x1b[31msecond\x1b[0m",
    );
}

#[test]
fn a_search_does_not_find_earlier_searches() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).prompt("Look it up.");
    let chat = chat.tool(
        "mcp__sessions__search",
        json!({ "query": "gannet" }),
        "a gannet",
    );
    let chat = chat.shell_ok("sessions search gannet", "a gannet").save();
    assert_eq!(sandbox.run(&["search", "gannet"]).code, 1);
    has(&sandbox.ok(&["export", &chat.id]), "a gannet");
}

#[test]
fn filters_select_the_same_sessions_in_every_command() {
    let sandbox = Sandbox::with_samples();
    let wanted = ["22222222-2222-4222-8222-222222222222"];
    let filters = [
        "--agent",
        "Claude",
        "--project",
        "connpool",
        "--branch",
        "fix/pool-crash",
        "--file",
        "spinlock.h",
    ];
    assert_eq!(sandbox.ids(&[&["list"], &filters[..]].concat()), wanted);
    assert_eq!(
        sandbox.ids(&[&["search", "pool"], &filters[..]].concat()),
        wanted
    );
    assert_eq!(
        sandbox.ids(&[&["prune", "--keep-last", "0", "--dry-run"], &filters[..]].concat()),
        wanted
    );
    assert_eq!(
        sandbox.json(&[&["stats"], &filters[..]].concat())[0]["sessions"],
        1
    );
    let count = |filters: &[&str]| sandbox.ids(&[&["list"], filters].concat()).len();
    assert_eq!(
        count(&["--since", "2026-08-06", "--until", "2026-08-06"]),
        1
    );
    assert_eq!(count(&["--project", "/home/dev/connpool/"]), 3);
    assert_eq!(count(&["--model", "no-such-model"]), 0);
    let own = Chat::saved(&sandbox, 1, "here");
    assert_eq!(sandbox.ids(&["list", "--here"]), [&*own.id]);
    assert_eq!(
        sandbox.ids(&["list", "--project", ".", "--model", "TEST"]),
        [own.id]
    );
}

#[test]
#[ignore = "reads the LoCoMo data and its scorer from SESSIONS_SHARED"]
fn plain_questions_rank_the_right_session_first() {
    let sandbox = Sandbox::new();
    let shared = provided("SESSIONS_SHARED");
    let report = sandbox
        .shell(&format!(
            "{0}/tools/recall $S {0}/samples/locomo/*.json",
            shared.display()
        ))
        .ok();
    let shares: Value = serde_json::from_str(&report).unwrap();
    assert!(shares["first"].as_f64() >= Some(72.0), "{report}");
    assert!(shares["top5"].as_f64() >= Some(91.0), "{report}");
}

#[test]
fn a_title_that_repeats_a_prompt_leads_to_the_prompt() {
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "count the walruses");
    sandbox.ok(&["rename", &chat.id, "count the walruses"]);
    let result = sandbox.first_json(&["search", "walrus"]);
    assert_eq!(field(items(&result["hits"]), "kind"), ["prompt"]);
}
