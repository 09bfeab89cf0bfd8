//! The web app's server: whom it answers, and what its pages say.

use crate::erasing::{save_sub_agent, sub_agent_id};
use crate::support::*;

fn address_of_last(sandbox: &Sandbox) -> String {
    format!("/session/{}", text(&sandbox.show("last")["id"]))
}

#[test]
fn nothing_of_the_archive_is_given_without_the_token() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "A private matter");
    let served = Served::start(&sandbox);
    let session = address_of_last(&sandbox);
    let host = format!("Host: {}", served.host);
    let cookie = format!("Cookie: token={}", served.token);
    let earlier_start = format!("Authorization: Bearer {}", Served::start(&sandbox).token);

    for credentials in [
        "X-None: 1",
        "Authorization: Bearer ",
        &cookie,
        &earlier_start,
    ] {
        for request in ["GET /api/", &format!("GET /api{session}"), "POST /api/undo"] {
            let answer = served.send(request, &[&host, credentials], "");
            assert_eq!(answer.status, 401, "{request} with {credentials}");
            has(&answer.body, "sessions serve");
        }
    }
    let frame = served.send(&format!("GET {session}"), &[&host], "");
    assert_eq!(frame.status, 200);
    lacks_all(&frame.body, &["private matter", &served.token]);
    has_all(
        &frame.head,
        &["default-src 'none'", "img-src data:;", "no-referrer"],
    );
    let page = served.ask("GET", &session, "");
    has(&page.body, "A private matter");
    lacks_all(&(page.head + &page.body), &["set-cookie", &served.token]);
}

#[test]
fn another_site_is_refused_and_a_forwarded_port_is_not() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox);
    let token = format!("Authorization: Bearer {}", served.token);
    for (host, origin, status) in [
        ("localhost:9000", "http://localhost:9000", 200),
        ("[::1]:9000", "http://[::1]:9000", 200),
        ("localhost:9000", "http://localhost:9001", 403),
        ("localhost:9000", "null", 403),
        ("rebound.example:9000", "http://rebound.example:9000", 403),
        ("localhost.example", "http://localhost.example", 403),
    ] {
        let headers = [format!("Host: {host}"), format!("Origin: {origin}")];
        let answer = served.send("GET /api/", &[&headers[0], &headers[1], &token], "");
        assert_eq!(answer.status, status, "{headers:?}");
    }
    assert_eq!(served.send("GET /api/", &[&token], "").status, 403);
}

#[test]
fn what_is_too_large_or_malformed_is_refused_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "Still here");
    let served = Served::start(&sandbox);
    let session = address_of_last(&sandbox);
    let host = format!("Host: {}", served.host);

    // The body is never sent, so an answer shows that the server did not wait for it.
    let huge = served.send("POST /api/undo", &[&host, "Content-Length: 9000000000"], "");
    assert_eq!(huge.status, 413);
    let long_header = format!("X-Long: {}", "a".repeat(100_000));
    assert_eq!(served.send("GET /", &[&host, &long_header], "").status, 431);
    for (address, status) in [
        ("/session/nothing-like-it".into(), 404),
        ("/elsewhere".into(), 404),
        (format!("{session}?at=99"), 404),
        (format!("{session}?at=minus"), 400),
        ("/?page=99999999".into(), 400),
    ] {
        assert_eq!(served.ask("GET", &address, "").status, status, "{address}");
    }
    has(&served.page("/?since=someday"), "is not a time");
    has(&served.page("/"), "Still here");
}

#[cfg(unix)]
#[test]
fn the_browser_gets_a_private_file_and_not_the_token() {
    let mut sandbox = Sandbox::new();
    let browser = sandbox.install("browser", r#"echo "$@" > ~/part; mv ~/part ~/arguments"#);
    sandbox.set("BROWSER", browser);
    let served = Served::start_with(&sandbox, &[]);
    let noted = sandbox.home.join("arguments");
    let arguments = eventually(|| std::fs::read_to_string(&noted).map_err(|why| why.to_string()));
    lacks(&arguments, &served.token);
    let file = std::path::Path::new(arguments.trim_end());
    has(&read(file), &served.address);
    assert_private(file);
}

#[test]
fn secrets_are_masked_on_every_page_until_one_message_is_revealed() {
    let sandbox = Sandbox::new();
    let key = api_key();
    Chat::new(&sandbox, 1)
        .turn(&format!("Deploy with {key}"), &format!("Using {key}"))
        .shell_ok(&format!("git commit -m 'Add {key}'"), &key)
        .create("deploy.sh", &key)
        .save();
    sandbox.ok(&["note", "last:1", &format!("rotate {key}")]);
    let served = Served::start(&sandbox);
    let session = address_of_last(&sandbox);
    let parts = [
        "",
        "?reveal=true",
        "/outline",
        "/heading",
        "/facts",
        "/export?format=md",
        "/export?format=html",
    ];
    let pages = [
        "/",
        "/?q=deploy",
        "/usage",
        "/journal",
        "/notes",
        "/file?path=deploy.sh",
    ];
    let parts = parts.map(|part| format!("{session}{part}"));
    for address in parts.iter().map(String::as_str).chain(pages) {
        let page = served.page(address);
        has(&page.to_lowercase(), "deploy");
        lacks(&page, &key[14..30]);
    }
    has(&served.page(&session), "Show what is masked");
    let revealed = served.page(&format!("{session}/step?at=2&reveal=true"));
    assert_eq!(revealed.matches(&key).count(), 1);
}

#[test]
fn a_long_session_comes_in_stretches_that_leave_nothing_out() {
    let sandbox = Sandbox::new();
    let turns = (1..=150).fold(Chat::new(&sandbox, 1), |chat, turn| {
        chat.turn(&format!("Question {turn}"), &format!("Answer {turn}"))
    });
    turns.save();
    let served = Served::start(&sandbox);
    let session = address_of_last(&sandbox);
    let numbers_after = |name: &str, html: &str| -> Vec<u32> {
        let pattern = regex::Regex::new(&format!(r#"{name}="m?(\d+)""#)).unwrap();
        let found = pattern.captures_iter(html);
        found.map(|number| number[1].parse().unwrap()).collect()
    };

    let first = served.page(&format!("{session}?at=150"));
    let mut seen = numbers_after(" id", &first);
    assert!(seen.contains(&150) && seen.len() < 100, "{seen:?}");
    for side in ["earlier", "later"] {
        let mut stretch = first.clone();
        while let [near] = numbers_after(&format!("data-{side}"), &stretch)[..] {
            stretch = served.page(&format!("{session}/{side}?near={near}"));
            seen.extend(numbers_after(" id", &stretch));
        }
    }
    seen.sort_unstable();
    seen.dedup();
    assert_eq!(seen, Vec::from_iter(1..=300));
    let hits = served.page(&format!("{session}/hits?find=answer+15"));
    assert_eq!(hits, "[30,300]");
}

#[test]
fn what_lies_beside_the_conversation_is_a_link_away() {
    let sandbox = Sandbox::new();
    let start = Chat::new(&sandbox, 1).turn("Plan it", "Planned.");
    let mut chat = start.clone().turn("Try the cache", "That failed.");
    chat.tip = start.tip;
    chat.turn("Try the index", "That worked.")
        .compact("We chose the index.")
        .turn("Go on", "Done.")
        .save();
    let session = address_of_last(&sandbox);
    let fork = sandbox.first_json(&["fork", "last:2"]);
    let served = Served::start(&sandbox);

    let page = served.page(&session);
    lacks(&page, "That failed.");
    has_all(
        &page,
        &[
            "Abandoned branch",
            &format!("{session}?at=3"),
            &format!("/session/{}", text(&fork["id"])),
            "messages 1 to 6",
        ],
    );
    let abandoned = served.page(&format!("{session}?at=3"));
    has_all(&abandoned, &["That failed.", "This branch was abandoned."]);
    lacks(&abandoned, "That worked.");
}

#[test]
fn a_sub_agents_task_is_not_shown_as_the_users() {
    let sandbox = Sandbox::new();
    let parent = Chat::saved(&sandbox, 1, "Look around");
    save_sub_agent(&parent, 2, "Find the narwhal");
    let sub_agent = sub_agent_id(&sandbox, "Find the narwhal");
    let served = Served::start(&sandbox);
    has(&served.page(&address_of_last(&sandbox)), "<h2>You ");
    let page = served.page(&format!("/session/{sub_agent}"));
    has(&page, "<h2>Parent agent ");
    lacks(&page, "<h2>You ");
}

#[test]
fn a_hit_has_its_keywords_marked_in_its_message() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "To feed the walrus, edit the toml");
    let served = Served::start(&sandbox);
    has(&served.page("/?q=to+the+walrus"), "mark=walrus\"");
    has(&served.page("/?q=the"), "mark=the\"");
}

#[test]
fn usage_adds_up_to_the_command_and_each_group_leads_to_its_sessions() {
    let sandbox = Sandbox::with_samples();
    let served = Served::start(&sandbox);
    let by_agent = sandbox.json(&["usage", "--by", "agent"]);
    let dollars: f64 = by_agent.iter().filter_map(|row| row["cost"].as_f64()).sum();
    let page = served.page("/usage?by=agent");
    has(&page, &format!("${dollars:.2}"));
    has(&page, "/usage?by=agent&amp;only=codex");

    let narrowed = served.page("/usage?by=agent&only=codex");
    let of_codex = sandbox.json(&["usage", "--by", "session", "--agent", "codex"]);
    assert_eq!(narrowed.matches("/session/").count(), of_codex.len());
    has_all(&narrowed, &field(&of_codex, "key"));
}

#[test]
fn an_empty_archive_says_where_it_looked_and_a_taken_port_is_named() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox);
    has_all(&served.page("/"), &["no sessions yet", ".claude"]);
    let (_, port) = served.host.split_once(':').unwrap();
    let second = sandbox.run(&["serve", "--no-open", "--port", port]);
    second.fails("cannot listen on that port");
}

#[test]
fn a_deletion_is_undone_and_a_change_needs_a_post() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "Keep me");
    let served = Served::start(&sandbox);
    let session = address_of_last(&sandbox);
    served.page(&format!("{session}?verb=delete"));
    has(&served.page("/"), "Keep me");

    let deleted = served.change(&session, "verb=delete");
    assert!(sandbox.json(&["list"]).is_empty());
    let operation = format!("operation={}", text(&deleted["undo"]));
    assert_eq!(served.change("/undo", &operation)["go"], session);
    has(&served.page("/"), "Keep me");
    sandbox.assert_sound();
}
