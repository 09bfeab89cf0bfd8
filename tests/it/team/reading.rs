//! Finding, reading and going on from a teammate's sessions.

use super::*;

/// The samples' sessions, pushed by `ana`.
fn with_samples(team: &Team) -> Sandbox {
    let ana = team.member("ana");
    copy_tree(&repository().join("samples/home"), &ana.home);
    let sessions = ana.json(&["list"]);
    let projects = sessions
        .iter()
        .filter_map(|session| session["project"].as_str());
    for project in std::collections::BTreeSet::from_iter(projects) {
        ana.ok(&["team", "share", project, "--yes"]);
    }
    push(&ana);
    ana
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_member_with_nothing_local_finds_and_reads_what_the_author_does() {
    let team = Team::new();
    let (ana, bo) = (with_samples(&team), team.member("bo"));
    for query in [
        "segfault pool",
        "segfualt",
        "\"pthread mutex\"",
        "pool_rel*",
        "why does the pool crash under load",
    ] {
        let [theirs, ours] =
            [&ana, &bo].map(|member| member.first_json(&["search", "--team", query]));
        for name in ["native_id", "author", "match", "cost", "messages"] {
            assert_eq!(ours[name], theirs[name], "{query}: {name}");
        }
        assert_eq!(
            ours["hits"][0]["snippet"], theirs["hits"][0]["snippet"],
            "{query}"
        );
    }
    for filter in [
        ["--agent", "codex"],
        ["--project", "connpool"],
        ["--file", "pool.c"],
        ["--branch", "fix/pool-crash"],
    ] {
        let sorted = |member: &Sandbox| {
            let mut ids = member.ids(&["list", "--team", filter[0], filter[1]]);
            ids.sort();
            ids
        };
        assert!(!sorted(&bo).is_empty());
        assert_eq!(sorted(&bo), sorted(&ana), "{filter:?}");
    }
    let usage = [
        "usage",
        "--team",
        "--by",
        "model",
        "--agent",
        "claude,codex,hermes",
    ];
    assert_eq!(bo.ok(&usage), ana.ok(&usage));
    assert_eq!(
        bo.first_json(&["usage", "--team", "--by", "author"])["key"],
        "ana"
    );
    let views = "SELECT sum(r.output) FROM sessions.requests r JOIN sessions.sessions s ON s.id = r.session WHERE agent = 'claude'";
    let of_claude = ana.first_json(&["usage", "--by", "agent", "--agent", "claude"]);
    assert_eq!(team.postgres.value(views), of_claude["output"].to_string());

    let found = bo.first_json(&[
        "search",
        "--team",
        "--in",
        "prompt",
        "pthread mutex instead",
    ]);
    let id = text(&found["id"]);
    let reference = format!("{}:{}", &id[..8], found["hits"][0]["message"]);
    has(
        &bo.ok(&["show", "--team", &reference]),
        "Use a pthread mutex instead.",
    );
    has_all(
        &bo.ok(&["show", "--team", "connection pool segfault"]),
        &["Author       ana", "pool.c"],
    );
    has(
        &bo.ok(&["search", "--team", "--session", id, "mutex", "-C", "1"]),
        "pthread",
    );
    let export = |member: &Sandbox, id: &str| {
        let page = member.ok(&["export", "--team", "--brief", id]);
        page.split_once("\n# ").unwrap().1.to_owned()
    };
    assert_eq!(export(&bo, id), export(&ana, text(&found["native_id"])));
    has(
        &bo.run(&["search", "--team", "-F", "pool"]).err,
        "by words only",
    );
    assert!(bo.json(&["list"]).is_empty(), "nothing is kept");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn blame_and_here_know_a_project_by_its_remote_and_a_teammates_session_goes_on() {
    const LINE: &str =
        "const RETRY_LIMIT_FOR_UPLOADS: usize = 7; // agreed with the storage team\n";
    let team = Team::new();
    let (ana, bo) = (team.member("ana"), team.member("bo"));
    Chat::new(&ana, 1)
        .days_ago(1)
        .turn("Look around", "I have.")
        .shell_ok("ls", "nothing")
        .prompt("Limit the retries")
        .reply("Seven will do.")
        .create("retry.rs", LINE)
        .save();
    publish(&ana);
    Chat::saved(&bo, 2, "My own work");
    write(&bo.project.join("retry.rs"), LINE);
    bo.shell("git add . && git -c user.name=bo -c user.email=bo@example.com commit -qm Retry")
        .ok();

    assert_eq!(
        field(&bo.json(&["list", "--team", "--here"]), "author"),
        ["ana", "bo"]
    );
    assert_eq!(titles(&bo, &["list", "--author", "bo"]), ["My own work"]);
    assert!(bo.json(&["blame", "retry.rs:1"]).is_empty());
    for target in ["retry.rs", "retry.rs:1", "--commit=HEAD"] {
        let cause = bo.first_json(&["blame", "--team", target]);
        let facts = [&cause["author"], &cause["prompt"], &cause["message"]];
        assert_eq!(
            facts,
            [&json!("ana"), &json!("Limit the retries"), &json!(5)],
            "{target}"
        );
    }

    let id = bo.first_json(&["list", "--author", "ana"])["id"].clone();
    bo.run(&[
        "rewind",
        &format!("{}:5", text(&id)),
        "--scope",
        "code",
        "--yes",
    ])
    .fails("no session matches");
    bo.ok(&["resume", "--team", text(&id), "--to", "codex", "--print"]);
    let continued = bo.first_json(&["list", "--agent", "codex"]);
    assert_eq!(continued["cwd"], json!(bo.project));
    has(&bo.ok(&["load", text(&continued["id"])]), "Seven will do.");
    assert_eq!(bo.json(&["list"]).len(), 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_web_app_and_the_mcp_tools_have_the_team_too() {
    let mut team = Team::new();
    let (ana, bo) = (team.member("ana"), team.member("bo"));
    Chat::new(&ana, 1)
        .turn("Where is the walrus", "On the <b>ice</b>.")
        .save();
    publish(&ana);
    let id = text(&bo.first_json(&["list", "--team"])["id"]).to_owned();

    let call = |number: u32, name: &str, arguments: Value| json!({ "jsonrpc": "2.0", "id": number, "method": "tools/call", "params": { "name": name, "arguments": arguments } });
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let requests = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        call(2, "search", json!({ "query": "walrus", "team": true })),
        call(3, "read", json!({ "session": format!("{}:2", &id[..8]) })),
    ];
    let answers = bo.feed(
        &["mcp"],
        &requests.map(|request| format!("{request}\n")).concat(),
    );
    has_all(&answers.ok(), &["ana with claude", "> On the <b>ice</b>."]);

    let served = Served::start(&bo);
    lacks(&served.page("/?q=walrus"), &id);
    has_all(&served.page("/?q=walrus&team=true"), &[&id, "<b>ana</b>"]);
    has(&served.page("/usage?by=author&team=true"), "only=ana");
    has(&served.page(&format!("/session/{id}")), "&lt;b&gt;ice");
    let facts = served.page(&format!("/session/{id}/facts"));
    has(&facts, &format!("resume {id} --team"));
    lacks(&facts, "Delete");
    team.postgres.stop();
    has(&served.page("/?team=true"), "sessions are left out");
}
