//! `sessions journal`.

use crate::support::*;

fn at(mut chat: Chat, time: &str) -> Chat {
    chat.time = time.parse().unwrap();
    chat
}

fn two_days(sandbox: &Sandbox) -> Chat {
    let chat = at(Chat::new(sandbox, 1), "2025-03-10T12:00:00Z")
        .prompt("Find why the connection pool leaks")
        .create("pool.c", "a")
        .turn("yes", "Done.");
    at(chat, "2025-03-11T23:30:00Z")
        .prompt(&format!(
            "Rotate <b>the</b> billing key {} today",
            api_key()
        ))
        .create("src/keys.c", "a")
        .shell_ok(
            "git commit -am 'Rotate the key'",
            "[main 0000abc] Rotate the key",
        )
        .shell_ok(
            "git commit --amend --no-edit",
            "[main 1a2b3c4] Rotate the key",
        )
        .save()
}

#[test]
fn the_page_goes_by_day_and_project_and_masks_secrets() {
    let sandbox = Sandbox::new();
    let shown = sandbox.show(&two_days(&sandbox).id);
    let id = &text(&shown["id"])[..8];
    let project = sandbox.project.file_name().unwrap().display();
    let page = sandbox.ok(&["journal", "--since", "2025-03-01"]);
    let first_day = format!(
        "## Monday, 2025-03-10\n\n### {project}\n\n\
         - **Find why the connection pool leaks** ({id})\n  - Changed `pool.c`\n\n## Tuesday"
    );
    assert!(page.starts_with(&first_day), "{page}");
    has_all(
        &page,
        &[
            "  - Asked: Rotate ",
            "  - Committed 1a2b3c4: Rotate the key\n  - Changed `keys.c`\n",
        ],
    );
    lacks_all(&page, &[&api_key()[..20], " <b>", "0000abc"]);
}

#[test]
#[cfg_attr(windows, ignore = "Windows takes no time zone from TZ")]
fn only_what_happened_in_the_period_counts_and_only_once() {
    let mut sandbox = Sandbox::new();
    let chat = two_days(&sandbox);
    sandbox.ok(&["fork", &chat.id]);
    let days = sandbox.json(&["journal", "--since", "2025-03-11", "--until", "2025-03-11"]);
    assert_eq!(field(&days, "day"), ["2025-03-11"]);
    assert_eq!(items(&days[0]["sessions"]).len(), 1);
    assert_eq!(items(&days[0]["prompts"]).len(), 1);
    assert_eq!(days[0]["files"], json!(["src/keys.c"]));
    assert_eq!(
        field(items(&days[0]["commits"]), "hash"),
        ["0000abc", "1a2b3c4"]
    );

    sandbox.set("TZ", "JST-9");
    let days = sandbox.json(&["journal", "--until", "2025-03-16"]);
    assert_eq!(field(&days, "day"), ["2025-03-10", "2025-03-12"]);
    assert_eq!(sandbox.json(&["journal", "--until", "2025-03-17"]).len(), 1);
}

#[test]
fn it_is_of_the_last_seven_days_unless_told() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, 1)
        .days_ago(8)
        .turn("Mend the old parser", "Done.")
        .save();
    has(
        &sandbox.run(&["journal"]).err,
        "Nothing was done in this period",
    );
    Chat::new(&sandbox, 2)
        .days_ago(5)
        .turn("Mend the new lexer", "Done.")
        .save();
    let page = sandbox.ok(&["journal"]);
    has(&page, "new lexer");
    lacks(&page, "old parser");
}
