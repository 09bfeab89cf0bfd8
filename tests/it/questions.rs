//! Queries in a person's own words, and what a result shows of why it matched.

use crate::support::*;

fn first_hit(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.first_json(&["search", "--", query])["hits"][0].clone()
}

#[test]
fn words_that_stand_together_beat_words_that_are_scattered() {
    let sandbox = Sandbox::new();
    let filler = |seed| noise(seed, 150);
    let together = format!(
        "{}\n\nThe invoice job ran twice because its lock had expired.\n\n{}",
        filler(1),
        filler(2)
    );
    let scattered = format!(
        "invoice {} job {} twice {} lock",
        noise(3, 90),
        noise(4, 90),
        noise(5, 90)
    );
    let wanted = Chat::new(&sandbox, 1).turn("Go on.", &together).save();
    Chat::new(&sandbox, 2).turn("Go on.", &scattered).save();

    let query = "why did the invoice job run twice with that lock";
    assert_eq!(sandbox.ids(&["search", query])[0], wanted.id);
    has(
        text(&first_hit(&sandbox, query)["snippet"]),
        "invoice job ran twice",
    );
}

#[test]
fn a_reply_is_also_about_the_prompt_that_it_answers() {
    let sandbox = Sandbox::new();
    let wanted = Chat::new(&sandbox, 1)
        .turn(
            "Why is the thumbnail blurry?",
            "The scaler rounds its width.",
        )
        .turn("And the fonts?", "They are cached.")
        .save();
    Chat::new(&sandbox, 2)
        .turn("Why is the thumbnail blurry?", "They are cached.")
        .turn("And the fonts?", "The scaler rounds its height.")
        .save();
    let query = "when a blurry thumbnail came from the scaler rounding";
    assert_eq!(sandbox.ids(&["search", query])[0], wanted.id);
}

#[test]
fn a_command_is_shown_whole_and_as_it_was_typed() {
    let sandbox = Sandbox::new();
    let command = format!(r#"ffmpeg -i "a b.mov" {} -vf 'scale=\640'"#, noise(1, 40));
    let script = "for f in *.png; do\n  optipng \"$f\"\ndone";
    Chat::new(&sandbox, 1)
        .prompt("Shrink them.")
        .shell_ok(&command, "")
        .shell_ok(script, "")
        .save();
    has(&sandbox.ok(&["search", "ffmpeg"]), &command);
    assert_eq!(first_hit(&sandbox, "optipng")["command"], script);
    has(
        &sandbox.ok(&["search", "optipng", "-C", "0"]),
        &format!("\n{script}\n"),
    );
}

#[test]
fn a_kind_of_tool_is_found_whatever_each_agent_calls_it() {
    let sandbox = Sandbox::with_samples();
    let results = sandbox.json(&["search", "git status", "--tool-kind", "shell"]);
    let agents = field(&results, "agent");
    for agent in ["codex", "gemini", "opencode"] {
        assert!(agents.contains(&agent), "{agent} is not in {agents:?}");
    }
    let in_edits = [
        "search",
        "--exact",
        "git status short",
        "--tool-kind",
        "edit",
    ];
    assert_eq!(sandbox.run(&in_edits).code, 1);
}

#[test]
fn a_commit_is_found_by_any_prefix_or_extension_of_its_hash() {
    let sandbox = Sandbox::new();
    let hashes = [
        "3f9a2c1e5b7d4098a6c2e1f0b9d8c7a6e5f4d3c2",
        "12345678a0b1c2d3e4f5a6b7c8d9e0f1a2b3c4d5",
        "deadbeefed0c2d3e4f5a6b7c8d9e0f1a2b3c4d5e",
    ];
    for (n, hash) in (1..).zip(hashes) {
        let long = Chat::saved(&sandbox, n, &format!("commit {hash}"));
        for length in [7, 8, 12, 39, 40] {
            assert_eq!(sandbox.ids(&["search", &hash[..length]]), [&*long.id]);
        }
        assert_eq!(sandbox.run(&["search", &hash[..6]]).code, 1, "{hash}");

        let short = Chat::saved(&sandbox, n + 10, &format!("[main {}] Fix", &hash[..7]));
        for typed in [&hash[..10], hash, &hash.to_uppercase()] {
            let mut found = sandbox.ids(&["search", typed]);
            found.sort();
            assert_eq!(found, [&*long.id, &short.id], "{typed}");
        }
    }
}

#[test]
fn only_a_plausible_slip_is_corrected() {
    let sandbox = Sandbox::new();
    Chat::saved(
        &sandbox,
        1,
        "help rust docker redis migration separate commit bra invocation",
    );
    for other_word in [
        "helm", "ruby", "rest", "locker", "redux", "dockerd", "bread", "invoice",
    ] {
        let ran = sandbox.run(&["search", other_word]);
        assert_eq!(ran.code, 1, "{other_word}: {}", ran.err);
    }
    for slip in ["hlep", "comit", "migraton", "seperate", "dockwr", "rediss"] {
        assert_eq!(
            sandbox.first_json(&["search", slip])["match"],
            "corrected",
            "{slip}"
        );
    }
}

#[test]
fn a_question_that_nothing_fits_gets_a_few_results_marked_as_weak() {
    let sandbox = Sandbox::new();
    for n in 1..=12 {
        Chat::saved(&sandbox, n, &format!("fix the test of parser number {n}"));
    }
    let absent = "how did we fix the helm chart for the kubernetes ingress";
    let results = sandbox.json(&["search", absent]);
    assert_eq!(results.len(), 5);
    assert!(results.iter().all(|result| result["weak"] == true));
    has(
        &sandbox.run(&["search", absent]).err,
        "No session fits this well",
    );

    let results = sandbox.json(&["search", "when did we fix a parser test"]);
    assert_eq!(results.len(), 12);
    assert!(results.iter().all(|result| result["weak"] == false));
}

#[test]
fn hits_from_the_period_come_first_and_show_their_dates() {
    let sandbox = Sandbox::new();
    let in_march = |mut chat: Chat| {
        chat.time = "2025-03-10T12:00:00Z".parse().unwrap();
        chat
    };
    let early_only = Chat::new(&sandbox, 1).turn("heron", "heron heron");
    let early_only = in_march(early_only).turn("other things", "Done.").save();
    let both = Chat::new(&sandbox, 2).turn("a heron", "Noted.");
    let later_prompt = format!("{} heron", noise(1, 30));
    let both = in_march(both).turn(&later_prompt, "Noted.").save();

    let search = ["search", "heron", "--since", "2025-03-01"];
    assert_eq!(sandbox.ids(&search), [&*both.id, &early_only.id]);
    let hits = &sandbox.first_json(&search)["hits"];
    assert!(text(&hits[0]["time"]).starts_with("2025-03-10"));
    has_all(
        &sandbox.ok(&search),
        &["\t2025-03-10 …", "\t2025-01-01 a heron"],
    );
}
