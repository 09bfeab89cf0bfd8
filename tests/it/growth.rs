//! Inputs of awkward shapes give the right answers. `benches/growth` measures what they cost.

use serde_json::json;

use crate::support::{Chat, Sandbox, execute, has, query, write};

#[test]
fn a_literal_of_any_length_is_found_by_all_of_it() {
    let sandbox = Sandbox::new();
    let long = "Ünï ΟΔΟΣ ".repeat(3000);
    Chat::saved(&sandbox, 1, &format!("\u{212a}elvin, then {long}end"));
    Chat::saved(&sandbox, 2, &format!("{long}other"));
    let count = |literal: &str| {
        sandbox
            .run(&["search", "--json", "-F", literal])
            .out
            .lines()
            .count()
    };

    assert_eq!(count(&long), 2);
    assert_eq!(count(&format!("{long}end")), 1);
    assert_eq!(count(&format!("{long}END")), 0);
    // Without a capital, case does not count.
    let lower = long.to_lowercase();
    assert_eq!(count(&format!("{lower}end")), 1);
    assert_eq!(count(&format!("{lower}neither")), 0);
    has(
        &sandbox.ok(&["search", "-F", &format!("then {lower}")]),
        "then Ünï",
    );
}

#[test]
fn a_regular_expression_is_refused_beyond_its_limit() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, &"a".repeat(5000));
    assert_eq!(
        sandbox
            .json(&["search", "--regex", &"a".repeat(4096)])
            .len(),
        1
    );
    let too_long = sandbox.run(&["search", "--regex", &"a".repeat(4097)]);
    too_long.fails("the limit of 4096 characters");
}

/// A transcript that does not name its parent. Each letter is a message, which has the same uuid
/// and time wherever it occurs, and later letters have later times.
fn save_letters(sandbox: &Sandbox, number: u32, letters: &str) -> String {
    let mut chat = Chat::new(sandbox, number);
    let mut parent = None;
    for letter in letters.chars() {
        chat = chat.add(json!({
            "type": "user",
            "uuid": letter,
            "parentUuid": parent.replace(letter),
            "timestamp": 1_750_000_000 + u32::from(letter),
            "message": { "role": "user", "content": format!("Message {letter}") },
        }));
    }
    chat.save().id
}

#[test]
fn each_of_many_forks_is_linked_to_the_oldest_session_that_has_most_of_it() {
    let sandbox = Sandbox::new();
    let parents = [
        ("abcd", None),
        ("abef", Some(0)),
        ("abeg", Some(1)),
        ("abegh", Some(2)),
        ("abci", Some(0)),
        ("an", Some(0)),
        // No one session has all of this, and three have its first three messages.
        ("abei", Some(1)),
        ("ano", Some(5)),
        ("amd", Some(0)),
    ];
    let mut ids = Vec::new();
    for (number, (letters, _)) in (1..).zip(parents) {
        ids.push(save_letters(&sandbox, number, letters));
    }
    sandbox.ok(&["import"]);
    for (id, (letters, parent)) in ids.iter().zip(parents) {
        let sql = format!(
            "SELECT p.native_id FROM sessions s LEFT JOIN sessions p ON p.id = s.parent
             WHERE s.native_id = '{id}'"
        );
        let found: Option<String> = query(&sandbox.database(), &sql);
        assert_eq!(found.as_ref(), parent.map(|index| &ids[index]), "{letters}");
    }
}

#[test]
fn blame_gives_each_prompt_once_for_each_file_however_many_edits_follow_it() {
    let sandbox = Sandbox::new();
    let mut chat = Chat::new(&sandbox, 1);
    write(&sandbox.project.join("a/mod.rs"), "x");
    write(&sandbox.project.join("b/mod.rs"), "x");
    for prompt in ["First", "Second"] {
        chat = chat.prompt(prompt);
        for _ in 0..20 {
            chat = chat.edit("a/mod.rs", "x", "xy").edit("b/mod.rs", "x", "xy");
        }
    }
    chat.save();
    let causes = sandbox.json(&["blame", "mod.rs"]);
    let prompts: Vec<_> = causes.iter().map(|cause| &cause["prompt"]).collect();
    assert_eq!(prompts, ["Second", "Second", "First", "First"]);
}

#[test]
fn a_hermes_session_that_is_compacted_again_and_again_holds_each_message_once() {
    let sandbox = Sandbox::new();
    let database = sandbox.home.join(".hermes/state.db");
    write(&database, "");
    execute(
        &database,
        "CREATE TABLE schema_version (version);
         CREATE TABLE sessions (id, started_at);
         CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp,
             active DEFAULT 1, compacted DEFAULT 0);
         INSERT INTO sessions VALUES ('long', 1750000000)",
    );
    let say = |text: &str, second: u32| {
        let sql = format!(
            "INSERT INTO messages (session_id, role, content, timestamp)
             VALUES ('long', 'user', '{text}', 1750000000 + {second})"
        );
        execute(&database, &sql);
    };
    say("Opening", 0);
    let mut prompts = vec!["Opening".to_owned()];
    for round in 1..=12 {
        let step = format!("Step {round}");
        say(&step, 10 * round);
        say("continue", 10 * round + 1);
        prompts.extend([step, "continue".into()]);
        // The list begins again with its opening, a summary, and the tail that is kept.
        execute(&database, "UPDATE messages SET active = 0, compacted = 1");
        say("Opening", 0);
        say(&format!("[CONTEXT SUMMARY]: Round {round}"), 10 * round + 2);
        say("continue", 10 * round + 1);
        if round % 6 == 0 {
            sandbox.ok(&["import"]);
            assert_eq!(sandbox.texts("long", "prompt"), prompts);
            assert_eq!(sandbox.texts("long", "summary").len(), round as usize);
        }
    }
}
