//! What leaves an archive, and how it is taken back.

use super::*;

#[test]
#[ignore = "needs PostgreSQL"]
fn only_a_shared_project_leaves_and_only_after_its_plan_is_agreed() {
    let team = Team::new();
    let ana = team.member("ana");
    Chat::new(&ana, 1)
        .turn(&format!("Deploy with {}", api_key()), "Done.")
        .save();
    let diary = ana.home.join("diary");
    std::fs::create_dir(&diary).unwrap();
    Chat::new(&ana, 2)
        .in_folder(diary)
        .turn("Dear diary", "Yes?")
        .save();
    assert_eq!(push(&ana)["sessions"], 0);

    let plan = ana.run(&["team", "share", "."]).fails("add --yes");
    has(&plan.out, "Deploy with");
    has_all(
        &plan.err,
        &[
            "1 session of example.com/acme/shop",
            "secrets masked in 2 places",
        ],
    );
    assert_eq!(push(&ana)["sessions"], 0);

    assert_eq!(publish(&ana)["messages"], 2);
    let dump = team.postgres.dump();
    has(&dump, "Deploy with [REDACTED");
    lacks_all(
        &dump.to_lowercase(),
        &["diary", &api_key()[14..30].to_lowercase()],
    );
    has(
        &ana.ok(&["team", "status"]),
        "example.com/acme/shop: 1 shared, 0 to push",
    );
    has(&ana.ok(&["setup", "cron"]), "team push --quiet");

    ana.ok(&["team", "share", "shop", "--remove", "--yes"]);
    assert_eq!(push(&ana)["sessions"], 0);
    lacks(&team.postgres.dump(), "Deploy");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn notes_memories_instructions_and_quoted_history_stay() {
    let team = Team::new();
    let ana = team.member("ana");
    let reminder = "<system-reminder>Her instructions mention a pangolin</system-reminder>";
    Chat::new(&ana, 1)
        .prompt(reminder)
        .prompt("Look it up")
        .tool(
            "mcp__sessions__search",
            json!({ "query": "x" }),
            "another session's okapi",
        )
        .tool(
            "mcp__sessions__remember",
            json!({ "text": "her ibex" }),
            "Saved.",
        )
        .shell_ok("timeout 9 sessions notes && git status", "her axolotl")
        .shell_ok("ls", "a.txt\n<system-reminder>her tapir</system-reminder>")
        .reply("Found.")
        .save();
    ana.ok(&["note", "last", "a private narwhal"]);
    ana.ok(&["memory", "add", "a remembered quokka"]);
    ana.ok(&["snapshot", "last"]);
    publish(&ana);
    let dump = team.postgres.dump();
    has(&dump, "Look it up");
    lacks_all(
        &dump,
        &[
            "pangolin", "axolotl", "tapir", "okapi", "ibex", "narwhal", "quokka", ".claude",
        ],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_private_tag_keeps_back_a_session_and_its_forks_and_exclusion_wins() {
    let team = Team::new();
    let ana = team.member("ana");
    let chat = Chat::saved(&ana, 1, "My salary");
    ana.ok(&["fork", &chat.id]);
    Chat::saved(&ana, 2, "The pool");
    assert_eq!(publish(&ana)["sessions"], 3);

    ana.ok(&["tag", &chat.id, "Private"]);
    assert_eq!(push(&ana)["removed"], 2);
    assert_eq!(team.texts("ana"), "The pool,Noted.");
    ana.ok(&["tag", &chat.id, "private", "--remove"]);
    assert_eq!(push(&ana)["sessions"], 2);

    Chat::saved(&ana, 3, "A client's work");
    ana.ok(&["import"]);
    ana.configure("exclude_projects = ['shop']");
    assert_eq!(push(&ana)["sessions"], 0);
    has(
        &ana.run(&["team", "share", ".", "--dry-run"]).err,
        "exclude_projects keeps back 4",
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_withdrawal_and_an_erasure_hold_against_the_members_other_machine() {
    let team = Team::new();
    let (laptop, desk) = (team.member("ana"), team.machine_of("ana"));
    for machine in [&laptop, &desk] {
        Chat::saved(machine, 1, "A walrus");
        Chat::saved(machine, 2, "A marmot");
    }
    publish(&laptop);
    let [walrus, marmot] = [1, 2].map(|number| Chat::new(&laptop, number).id);
    laptop
        .run(&["team", "withdraw", &walrus])
        .fails("add --yes");
    laptop.ok(&["team", "withdraw", &walrus, "--yes"]);
    let erased = laptop.run(&["delete", &marmot, "--permanent", "--yes"]);
    has(&erased.err, "Removed 1 session from the team's server");

    assert_eq!(publish(&desk)["sessions"], 0);
    lacks_all(&team.postgres.dump(), &["walrus", "marmot"]);
    assert_eq!(titles(&laptop, &["list"]), ["A walrus"]);
    laptop.ok(&["team", "withdraw", &walrus, "--undo"]);
    push(&desk);
    assert_eq!(team.texts("ana"), "A walrus,Noted.");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_redaction_reaches_a_pruned_session_and_no_other_machine_undoes_it() {
    const SECRET: &str = "zebrafinch7kumquat";
    let mut team = Team::new();
    let (laptop, desk) = (team.member("ana"), team.machine_of("ana"));
    let prompt = format!("Log in with {SECRET} please");
    for machine in [&laptop, &desk] {
        Chat::saved(machine, 1, &prompt);
    }
    Chat::saved(&laptop, 2, "Something later");
    publish(&laptop);
    has(&team.postgres.dump(), SECRET);
    laptop.ok(&["prune", "--keep-last", "1", "--yes"]);

    team.postgres.stop();
    let redacted = laptop.feed(&["redact", "--yes"], SECRET);
    has(&redacted.err, "stays on the team's server until");
    team.postgres.run();
    assert_eq!(push(&laptop)["redacted"], 1);
    lacks(&team.postgres.dump(), "zebrafinch");

    publish(&desk);
    lacks(&team.postgres.dump(), "zebrafinch");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn privacy_outlives_a_deletion_and_an_earlier_untagging_elsewhere() {
    let team = Team::new();
    let (laptop, desk) = (team.member("ana"), team.machine_of("ana"));
    let id = Chat::saved(&desk, 1, "My salary").id;
    desk.ok(&["tag", &id, "private"]);
    desk.ok(&["tag", &id, "private", "--remove"]);
    assert_eq!(publish(&desk)["sessions"], 1);

    Chat::saved(&laptop, 1, "My salary");
    laptop.ok(&["fork", &id]);
    laptop.ok(&["tag", &id, "private"]);
    laptop.ok(&["delete", &id]);
    assert_eq!(publish(&laptop)["removed"], 1);
    assert_eq!(push(&desk)["sessions"], 0);
    lacks(&team.postgres.dump(), "salary");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_secret_that_was_partly_masked_is_redacted_at_once() {
    const SECRET: &str = "postgres://deploy:Xk29fLq7Zr4w@vault.internal/prod";
    let team = Team::new();
    let ana = team.member("ana");
    Chat::saved(&ana, 1, &format!("Connect to {SECRET} now"));
    publish(&ana);
    has(&team.postgres.dump(), "vault.internal");
    ana.feed(&["redact", "--yes"], SECRET).ok();
    lacks(&team.postgres.dump(), "vault");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_fork_is_found_once_its_parent_is_withdrawn_and_all_can_be_taken_back_after_joining_anew() {
    let team = Team::new();
    let (ana, bo) = (team.member("ana"), team.member("bo"));
    let parent = Chat::saved(&ana, 1, "The walrus").id;
    let fork = ana.line(&["fork", &parent]);
    publish(&ana);
    let among_team = bo.first_json(&["search", "--team", "noted"])["id"].clone();
    ana.ok(&["team", "withdraw", text(&among_team), "--yes"]);
    push(&ana);
    let native_id = ana.show(&fork)["native_id"].clone();
    assert_eq!(bo.ids(&["search", "--team", "noted"]), [text(&native_id)]);
    ana.ok(&["team", "withdraw", text(&among_team), "--undo"]);

    ana.ok(&[
        "team",
        "join",
        &format!("{}?sslmode=disable", team.postgres.url("ana")),
    ]);
    ana.ok(&["team", "share", ".", "--remove", "--yes"]);
    assert_eq!(team.texts("ana"), "");
}
