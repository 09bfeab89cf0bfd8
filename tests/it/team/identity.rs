//! What the database itself lets a member do, whichever client they use.

use super::*;

const TABLES: [&str; 6] = [
    "session_rows",
    "message_rows",
    "term_rows",
    "change_rows",
    "request_rows",
    "withdrawals",
];

#[test]
#[ignore = "needs PostgreSQL"]
fn a_member_reads_all_rows_and_changes_only_their_own() {
    let team = Team::new();
    let ana = team.member("ana");
    team.member("bo");
    Chat::new(&ana, 1)
        .prompt("Write it")
        .create("a.txt", "a")
        .save();
    let withdrawn = Chat::saved(&ana, 2, "Never mind");
    publish(&ana);
    ana.ok(&["team", "withdraw", &withdrawn.id, "--yes"]);
    let rows = || {
        Vec::from_iter(TABLES.map(|table| team.postgres.value(&format!("TABLE sessions.{table}"))))
    };
    let before = rows();
    let as_bo = |sql: &str| team.postgres.psql("bo", sql);

    for table in TABLES {
        let count = as_bo(&format!("SELECT count(*) > 0 FROM sessions.{table}"));
        assert_eq!(count.ok(), "t\n", "{table}");
        as_bo(&format!(
            "DELETE FROM sessions.{table}; UPDATE sessions.{table} SET author = 'bo'"
        ))
        .ok();
        for (sql, refusal) in [
            (
                format!("INSERT INTO sessions.{table} TABLE sessions.{table}"),
                "row-level security",
            ),
            (
                format!("TRUNCATE sessions.{table} CASCADE"),
                "permission denied",
            ),
            (
                format!("ALTER TABLE sessions.{table} DISABLE ROW LEVEL SECURITY"),
                "must be owner",
            ),
        ] {
            has(&as_bo(&sql).err, refusal);
        }
    }
    for sql in [
        "DELETE FROM sessions.messages",
        "DELETE FROM sessions.versions",
        "SET ROLE ana",
    ] {
        has(&as_bo(sql).err, "permission denied");
    }
    let gift = team
        .postgres
        .psql("ana", "UPDATE sessions.withdrawals SET author = 'bo'");
    has(&gift.err, "row-level security");
    assert_eq!(rows(), before);

    let unguarded = "SELECT string_agg(relname, ',') FROM pg_class
        WHERE relnamespace = 'sessions'::regnamespace AND CASE relkind
            WHEN 'r' THEN NOT relforcerowsecurity
            WHEN 'v' THEN reloptions IS DISTINCT FROM '{security_invoker=true}' END";
    assert_eq!(team.postgres.value(unguarded), "versions");
    team.postgres.value("CREATE ROLE guest LOGIN");
    has(
        &team.postgres.psql("guest", "TABLE sessions.messages").err,
        "permission denied",
    );
    let guest = Sandbox::new().run(&["team", "join", &team.postgres.url("guest")]);
    guest.fails("needs the role sessions_member");
    ana.run(&["team", "init", &team.postgres.url("ana")])
        .fails("would own the tables");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_members_with_one_id_do_not_meet_and_a_forged_summary_changes_nothing() {
    let team = Team::new();
    let (ana, bo, cy) = (team.member("ana"), team.member("bo"), team.member("cy"));
    for (member, prompt) in [(&ana, "From the first"), (&bo, "From the second")] {
        Chat::saved(member, 1, prompt);
        publish(member);
    }
    let forge = "UPDATE sessions.session_rows
        SET summary = jsonb_set(summary::jsonb, '{header,author}', '\"ana\"')::json";
    team.postgres.psql("bo", forge).ok();
    assert_eq!(
        titles(&cy, &["list", "--author", "ANA"]),
        ["From the first"]
    );
    let of_bo = cy.first_json(&["list", "--author", "bo"]);
    assert_eq!(
        (&of_bo["author"], &of_bo["foreign"]),
        (&json!("bo"), &json!(true))
    );
    cy.run(&["team", "withdraw", text(&of_bo["id"]), "--yes"])
        .fails("only its author");

    team.postgres
        .psql("bo", "UPDATE sessions.session_rows SET summary = '7'")
        .ok();
    let listed = cy.run(&["list", "--team"]);
    has(&listed.err, "1 of the team's rows cannot be read");
    has(&listed.ok(), "From the first");
    assert_eq!(
        titles(&cy, &["search", "--team", "noted"]),
        ["From the first"]
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_members_own_rows_are_found_by_an_index() {
    let team = Team::new();
    team.member("ana");
    for table in TABLES {
        let sql = format!(
            "SET enable_seqscan = off;
            EXPLAIN DELETE FROM sessions.{table} WHERE author = session_user"
        );
        has(&team.postgres.psql("ana", &sql).ok(), "Index Cond: (");
    }
}
