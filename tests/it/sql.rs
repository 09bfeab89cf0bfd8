//! `sessions sql`: the views, and that nothing it is given writes.

use crate::support::*;

fn with_work() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .prompt("Mend the pool")
        .shell_failing("make test", &(noise(1, 400) + "pool is empty"))
        .create("pool.c", "a")
        .shell_ok("git commit -m 'Mend it'", "[main 1a2b3c4] Mend it")
        .reply("Done,\tand\n\x1b[31mred")
        .save();
    let id = text(&sandbox.show(&chat.id)["id"]).to_owned();
    (sandbox, id)
}

#[test]
fn the_views_keep_their_columns() {
    let views = [
        (
            "sessions",
            "id native_id agent title project cwd branch model machine started last_active parent relation top_level messages pinned is_foreign is_listed",
        ),
        (
            "messages",
            "session number kind time tool call_id model failed inherited text",
        ),
        (
            "requests",
            "session time model input output cache_read cache_write cost",
        ),
        ("commands", "session message time command cwd failed"),
        ("commits", "session message time hash subject"),
        ("file_changes", "session message time path change"),
    ];
    let (sandbox, _) = with_work();
    let documented = read(&repository().join("docs/scripting.md"));
    for (view, columns) in views {
        let described = sandbox.json(&["sql", &format!("PRAGMA table_info({view})")]);
        assert_eq!(field(&described, "name").join(" "), columns);
        has(&documented, &format!("`{}`", columns.replace(' ', "`, `")));
        assert_ne!(
            sandbox.line(&[
                "sql",
                &format!("select COUNT(*) from {}", view.to_uppercase())
            ]),
            "0",
            "{view}"
        );
    }
}

#[test]
fn every_text_is_readable_and_the_views_join() {
    let (sandbox, id) = with_work();
    let sql = "SELECT s.title, c.command, c.time = m.time AS same_time, r.text LIKE '%pool is empty' AS readable
        FROM commands c JOIN sessions s ON s.id = c.session
        JOIN messages m ON m.session = c.session AND m.number = c.message
        JOIN messages r ON r.session = m.session AND r.call_id = m.call_id AND r.kind = 'tool_result'
        WHERE c.failed;";
    let wanted =
        json!({ "title": "Mend the pool", "command": "make test", "same_time": 1, "readable": 1 });
    assert_eq!(sandbox.json(&["sql", sql]), [wanted]);

    let commit = sandbox.feed(
        &["sql"],
        "\u{feff}SELECT session, hash, subject\r\nFROM commits;\r\n-- all\r\n",
    );
    assert_eq!(commit.ok(), format!("{id}\t1a2b3c4\tMend it\n"));
    let reply = sandbox.ok(&[
        "sql",
        "SELECT NULL, text FROM messages WHERE kind = 'reply'",
    ]);
    assert!(
        reply.starts_with("\tDone, and ") && !reply.contains('\x1b'),
        "{reply:?}"
    );
    let odd = sandbox.first_json(&[
        "sql",
        "SELECT 1 AS n, x'0aff' AS n, value FROM json_each('[2.5]')",
    ]);
    assert_eq!(odd, json!({ "n": 1, "n:2": "0aff", "value": 2.5 }));
}

#[test]
fn requests_add_up_to_the_usage() {
    let sandbox = Sandbox::with_samples();
    let sql = "SELECT agent, sum(output) AS output, total(cost) AS cost
        FROM requests JOIN sessions ON id = session GROUP BY 1 ORDER BY 1";
    let rows = sandbox.json(&["sql", sql]);
    assert!(rows.len() > 3);
    let usage = sandbox.json(&["usage", "--by", "agent"]);
    for row in rows {
        let group = usage
            .iter()
            .find(|group| group["key"] == row["agent"])
            .unwrap();
        assert_eq!(row["output"], group["output"]);
        let difference = row["cost"].as_f64().unwrap() - group["cost"].as_f64().unwrap_or(0.0);
        assert!(difference.abs() < 1e-6, "{row} {group}");
    }
}

#[test]
fn nothing_that_it_is_given_writes() {
    let (sandbox, _) = with_work();
    // SQLite may leave an empty log and its index behind when a process ends, which store nothing.
    let stored = || {
        let mut files = contents(&sandbox.home);
        files.retain(|(name, bytes)| !bytes.is_empty() && !has_extension(name, "db-shm"));
        files
    };
    let before = stored();
    let other = sandbox.path("other.db");
    let writes = [
        &format!("ATTACH '{other}' AS other"),
        &format!("VACUUM INTO '{other}'"),
        &format!("SELECT 1; VACUUM main INTO '{other}'"),
        "VACUUM",
        "DELETE FROM main.messages",
        "DELETE FROM messages",
        "WITH x AS (SELECT 1) UPDATE main.sessions SET name = 'x' RETURNING id",
        "DROP TABLE main.texts",
        "CREATE TEMP TABLE t (x)",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA user_version = 9",
        "SELECT * FROM pragma_optimize",
        "COMMIT",
        "SELECT load_extension('x')",
    ];
    for sql in writes {
        let ran = sandbox.run(&["sql", "--no-import", sql]);
        assert_eq!(ran.code, 2, "{sql}: {ran:?}");
        lacks(&ran.err, "check");
    }
    assert!(stored() == before);
    assert!(!std::path::Path::new(&other).exists());
    sandbox.run(&["sql", writes[0]]).fails("only reads");
    sandbox.run(&["sql", writes[1]]).fails("only reads");
    sandbox
        .run(&["sql", "SELECT nothing_here FROM sessions"])
        .fails("no such column");
    sandbox.run(&["sql", "SELECT ?"]).fails("no parameters");
    sandbox.run(&["sql", " -- "]).fails("no query");
}
