//! `resume --to`: what another agent is handed, and what gives way when the budget is small.

use crate::support::*;

/// The id of the new session.
fn hand_over(sandbox: &Sandbox, chat: &Chat, options: &[&str]) -> String {
    let command = ["resume", &chat.id, "--to", "codex", "--print"];
    let made = sandbox.first_json(&[&command, options].concat());
    text(&made["id"]).into()
}

/// All that the new agent reads, which must be within the budget.
#[track_caller]
fn told_within(sandbox: &Sandbox, chat: &Chat, budget: usize) -> String {
    let id = hand_over(sandbox, chat, &["--budget", &budget.to_string()]);
    let messages = sandbox.json(&["load", &id]);
    let texts = field(&messages, "text");
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    let cost = |text: &&str| 4 + tokenizer.encode_ordinary(text).len();
    let used: usize = texts.iter().map(cost).sum();
    assert!(used <= budget, "{used} tokens: {texts:?}");
    texts.join("\n")
}

#[test]
fn edits_are_diffs_and_commands_have_their_outcome() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .prompt("Add a pool")
        .create("pool.md", "```\nsize = 4\n")
        .edit("pool.md", "size = 4", "size = 8")
        .shell_failing("make test", "1 failed")
        .shell_ok("ls", "pool.md")
        .reply("Done.")
        .save();
    let id = hand_over(&sandbox, &chat, &[]);
    let expected = "[Wrote pool.md: ok]\n\n\
        ````diff\n+```\n+size = 4\n````\n\n\
        [Edited pool.md: ok]\n\n\
        ```diff\n-size = 4\n+size = 8\n```\n\n\
        [Ran `make test`: failed]\n\n```\n1 failed\n```\n\n\
        [Ran `ls`: ok]\n\n```\npool.md\n```\n\n\
        Done.";
    assert_eq!(sandbox.texts(&id, "reply"), [expected]);
    assert_eq!(sandbox.texts(&id, "prompt"), ["Add a pool"]);
    lacks(&sandbox.texts(&id, "summary")[0], "It ran in");
    sandbox
        .run(&["resume", &chat.id, "--to", "hermes"])
        .fails("choose claude");
}

#[test]
fn it_opens_with_origin_goal_and_folder_and_keeps_the_title() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("Build a connection pool", "Built.")
        .compact("A pool was built.")
        .turn("Now find out why the pool leaks under load", "Shall I?")
        .turn("yes", "Looking.")
        .save();
    let id = hand_over(&sandbox, &chat, &["--cwd", ".."]);
    let folders = format!(
        "It ran in {} and now goes on in {}.",
        sandbox.project.display(),
        sandbox.home.display()
    );
    has_all(
        text(&sandbox.first_json(&["load", &id])["text"]),
        &[
            "This conversation began in Claude Code",
            &folders,
            "Current goal: Now find out why the pool leaks under load\n",
            "First request: Build a connection pool\n",
            "A pool was built.",
        ],
    );
    assert_eq!(sandbox.show(&id)["title"], "Build a connection pool (fork)");
}

#[test]
fn output_gives_way_first_and_then_edits_and_commands() {
    let sandbox = Sandbox::new();
    let mut chat = Chat::new(&sandbox, 1);
    let mut dialogue = Vec::new();
    for turn in 0..8 {
        let prompt = format!("request {turn} {}", noise(turn, 5));
        let remark = format!("remark {turn}");
        let answer = format!("answer {turn}");
        chat = chat
            .turn(&prompt, &remark)
            .create(&format!("file{turn}"), &format!("content{turn}\n"))
            .shell_ok(&format!("make {turn}"), &"log line\n".repeat(2000))
            .reply(&answer);
        dialogue.extend([prompt, remark, answer]);
    }
    let chat = chat.save();
    let dialogue: Vec<_> = dialogue.iter().map(String::as_str).collect();

    let tight = told_within(&sandbox, &chat, 480);
    has_all(&tight, &dialogue);
    lacks_all(&tight, &["make 0", "log line"]);

    let wider = told_within(&sandbox, &chat, 1100);
    has_all(&wider, &dialogue);
    has_all(&wider, &["+content0", "[Ran `make 0`: ok]", "log line"]);
}

#[test]
fn a_dialogue_that_does_not_fit_keeps_its_start_and_its_end() {
    let sandbox = Sandbox::new();
    let mut chat = Chat::new(&sandbox, 1)
        .prompt("the goal is apples")
        .create("orchard.rs", "trees");
    for seed in 0..40 {
        chat = chat.turn("go on", &noise(seed, 200));
    }
    let pasted = format!("see this: {} so why does it fail?", noise(99, 3000));
    let chat = chat.turn(&pasted, "It is a race.").save();
    has_all(
        &told_within(&sandbox, &chat, 2000),
        &[
            "the goal is apples",
            "Changed orchard.rs",
            "[Turns left out here: ",
            "so why does it fail?",
            "It is a race.",
        ],
    );
    has(&told_within(&sandbox, &chat, 200), "began in Claude Code");
}

#[test]
fn dialogue_that_the_agent_compacted_comes_along_where_it_fits() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("Build a pool", &noise(1, 200))
        .prompt("never commit")
        .shell_ok("make old", "built")
        .reply("I will not.")
        .compact("A pool was built.")
        .turn("go on", "Going.")
        .save();
    let wide = told_within(&sandbox, &chat, 2000);
    has_all(
        &wide,
        &["A pool was built.", "never commit\nI will not.\ngo on"],
    );
    lacks(&wide, "make old");

    let tight = told_within(&sandbox, &chat, 400);
    has(&tight, "A pool was built.\ngo on\nGoing.");

    sandbox.ok(&["compact", &chat.id, "--keep", "1"]);
    lacks(
        &sandbox
            .texts(&hand_over(&sandbox, &chat, &[]), "prompt")
            .concat(),
        "never commit",
    );
}

#[test]
fn an_agents_summary_gives_way_to_the_shorter_dialogue_that_it_covers() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("never commit", "I will not.")
        .compact(&format!("Analysis: {}", noise(1, 400)))
        .turn("go on", "Going.")
        .save();
    let told = told_within(&sandbox, &chat, 400);
    has(&told, "never commit\nI will not.\ngo on\nGoing.");
    lacks(&told, "Analysis");
}
