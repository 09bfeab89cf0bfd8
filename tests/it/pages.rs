//! HTML pages, as text and in a browser.

use std::net::TcpListener;

use crate::support::*;

/// A PNG of one pixel, in base64.
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ\
    AAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/// Markup in every place that a transcript has for text. Whatever runs or is fetched goes to `url`.
pub fn hostile(sandbox: &Sandbox, url: &str) -> Chat {
    let markup = format!(
        "</title></pre></details><script>document.body.remove()</script>\
         <img src=\"{url}\"> ![i]({url}) [l](javascript:alert(1))\n\n\
         <iframe src=\"{url}\"></iframe>\n\n\
         ```\"><img src={url}>\n<u>\n```"
    );
    let image = json!({
        "type": "image",
        "source": { "type": "base64", "media_type": "image/png", "data": PIXEL },
    });
    let pasted = json!({ "type": "user", "message": { "role": "user", "content": [image] } });
    Chat::new(sandbox, 1)
        .turn(&markup, &markup)
        .shell_failing(&markup, &markup)
        .tool(&markup, json!({ markup.clone(): markup }), "")
        .create("<i>.rs", &markup)
        .add(pasted)
        .compact(&markup)
        .turn("Show code", "**Bold**\n\n```rust\nfn main() {}\n```")
        .save()
}

#[test]
fn a_page_renders_markdown_and_keeps_transcript_text_as_text() {
    let sandbox = Sandbox::new();
    hostile(&sandbox, "http://127.0.0.1:9/x");
    let page = sandbox.ok(&["export", "last", "--format", "html"]);
    has_all(
        &page,
        &[
            "<nav",
            "<strong>Bold</strong>",
            "<details",
            "&lt;script&gt;",
            "prefers-color-scheme",
            "main</span>",
            "-1\">1</a>",
            "Expand all",
            PIXEL,
        ],
    );
    lacks_all(
        &page,
        &[
            "<script",
            "<iframe",
            "<i>",
            "<u>",
            "src=\"http",
            "href=\"javascript",
        ],
    );
}

#[test]
fn a_folder_of_pages_gets_an_index_and_open_starts_the_browser() {
    let mut sandbox = Sandbox::with_samples();
    sandbox.ok(&[
        "export", "--agent", "claude", "--format", "html", "-o", "pages/",
    ]);
    let pages = contents(&sandbox.project.join("pages"));
    let index = read(&sandbox.project.join("pages/index.html"));
    // An export also has the sessions without a conversation.
    let all = sandbox.json(&["list", "--agent", "claude", "--subagents"]);
    let top_level = all
        .iter()
        .filter(|session| session["relation"] != "subagent");
    assert_eq!(pages.len(), top_level.count() + 1);
    assert_eq!(index.matches(".html\"").count(), pages.len() - 1);
    sandbox.set(
        "BROWSER",
        sandbox.install_either(
            "browser",
            r#"cp "$1" ~/part; mv ~/part ~/opened"#,
            r#"copy %1 "%HOME%\part" & move "%HOME%\part" "%HOME%\opened" & exit"#,
        ),
    );
    sandbox.ok(&["open", "2222"]);
    let copy = sandbox.path("opened");
    let opened = eventually(|| std::fs::read_to_string(&copy).map_err(|cause| cause.to_string()));
    has(&opened, "<!DOCTYPE");
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_nothing_runs_and_nothing_is_fetched() {
    assert_offline();
    let sandbox = Sandbox::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    hostile(
        &sandbox,
        &format!("http://{}/x", listener.local_addr().unwrap()),
    );
    sandbox.ok(&["export", "last", "--format", "html", "-o", "page.html"]);
    let chromium = "timeout 120 chromium --headless --no-sandbox --disable-gpu --no-first-run \
        --disable-background-networking";
    let document = sandbox
        .shell(&format!("{chromium} --dump-dom page.html"))
        .ok();
    has(&document, "<strong>Bold</strong>");
    assert_eq!(document.matches("<img").count(), 1);
    let screenshot = |flag: &str| {
        sandbox
            .shell(&format!(
                "{chromium} {flag} --screenshot=shot.png page.html"
            ))
            .ok();
        std::fs::read(sandbox.project.join("shot.png")).unwrap()
    };
    assert!(screenshot("") != screenshot("--blink-settings=preferredColorScheme=0"));
    listener.set_nonblocking(true).unwrap();
    let no_connection = listener.accept().unwrap_err();
    assert_eq!(no_connection.kind(), std::io::ErrorKind::WouldBlock);
}
