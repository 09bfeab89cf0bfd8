//! The real agents against mock models. What counts is what the model is sent.

use std::net::{TcpListener, TcpStream};

use crate::support::*;

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

struct Bench {
    sandbox: Sandbox,
    _mocks: [Running; 2],
}

fn mock(sandbox: &Sandbox, program: &str, rest: &[&str]) -> (Running, String) {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let mut python = sandbox.program("/usr/bin/python3");
    python.arg(
        provided("SESSIONS_SHARED")
            .join("tools/clients")
            .join(program),
    );
    let mock = Running::quietly(
        python
            .args([&address.port().to_string(), &sandbox.path("requests")])
            .args(rest),
    );
    eventually(|| TcpStream::connect(address).map_err(|cause| cause.to_string()));
    (mock, format!("http://{address}"))
}

impl Bench {
    fn new() -> Self {
        assert_offline();
        let mut sandbox = Sandbox::new();
        let search = json!({ "tool": "mcp__sessions__search", "input": { "query": "walrus" } });
        let edit = json!({ "tool": "Write", "input": { "file_path": sandbox.project.join("new.txt"), "content": "x" } });
        let rules = json!([{ "when": "Look it up", "steps": [[search]] }, { "when": "Write it", "steps": [[edit]] }]);
        write(&sandbox.home.join("rules"), rules.to_string());
        let (anthropic, anthropic_url) = mock(
            &sandbox,
            "claude/mock_anthropic.py",
            &[&sandbox.path("rules")],
        );
        let (others, url) = mock(&sandbox, "others/mock_llm.py", &[]);
        let variables = [
            ("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin"))),
            ("ANTHROPIC_BASE_URL", anthropic_url),
            ("GOOGLE_GEMINI_BASE_URL", url.clone()),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true".into()),
        ];
        variables
            .into_iter()
            .for_each(|(name, value)| sandbox.set(name, value));
        ["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"]
            .into_iter()
            .for_each(|name| sandbox.set(name, "dummy-key"));
        for name in [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_AUTOUPDATE",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS",
            "OPENCODE_DISABLE_LSP_DOWNLOAD",
        ] {
            sandbox.set(name, "1");
        }
        for (name, bytes) in contents(&repository().join("tests/data/client-settings")) {
            write(
                &sandbox.home.join(name),
                String::from_utf8(bytes).unwrap().replace("MOCK_URL", &url),
            );
        }
        // Each stands in the PATH as its agent, and only switches that to its mode without a terminal.
        let tools = provided("SESSIONS_TOOLS").display().to_string();
        let shims = [
            (
                "claude",
                r#"exec $BIN/claude -p --allowedTools=mcp__sessions,Write "$@""#,
            ),
            (
                "codex",
                r#"exec $BIN/codex exec --skip-git-repo-check --dangerously-bypass-hook-trust "$@""#,
            ),
            ("gemini", r#"exec $BIN/gemini --yolo "$@""#),
            (
                "opencode",
                r#"[ "$1" = import ] || set -- run "$@"; exec $BIN/opencode "$@""#,
            ),
        ];
        for (name, line) in shims {
            sandbox.install(
                name,
                &format!("PATH={tools}/conda/bin:$PATH; BIN={tools}/node_modules/.bin\n{line}"),
            );
        }
        Self {
            sandbox,
            _mocks: [anthropic, others],
        }
    }

    /// The last request that the model got with this prompt and with tools.
    fn request(&self, prompt: &str) -> String {
        let log = read(&self.sandbox.home.join("requests"));
        log.lines()
            .rfind(|line| line.contains(prompt) && line.contains("\"tools\": [{"))
            .expect(prompt)
            .into()
    }

    /// Starts a session in the agent itself, and returns our id of it.
    fn start(&self, agent: &str, prompt: &str) -> String {
        Ran::of(
            &mut self
                .sandbox
                .program(self.sandbox.path(&format!("bin/{agent}"))),
            prompt.as_bytes(),
        )
        .ok();
        text(&self.sandbox.json(&["list", "--agent", agent])[0]["id"]).into()
    }

    #[track_caller]
    fn resume(&self, arguments: &[&str], prompt: &str) -> String {
        self.sandbox
            .feed(&[&["resume"], arguments].concat(), prompt)
            .ok();
        self.request(prompt)
    }

    fn lose_everything(&self) {
        let homes =
            ".claude/projects .codex/sessions .codex/*.sqlite* .gemini/tmp .local/share/opencode";
        self.sandbox
            .shell(&format!("$S import && cd && rm -rf {homes}"))
            .ok();
    }
}

#[track_caller]
fn in_order(request: &str, present: &[&str], absent: &[&str]) {
    let places: Vec<_> = present.iter().map(|part| request.find(part)).collect();
    assert!(
        places.iter().all(Option::is_some) && places.is_sorted(),
        "{present:?} are at {places:?}"
    );
    absent
        .iter()
        .for_each(|part| assert!(!request.contains(part), "{part} was sent"));
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_deleted_session_resumes_in_every_agent() {
    for agent in AGENTS {
        let bench = Bench::new();
        let id = bench.start(agent, "first-apples");
        bench.lose_everything();
        in_order(
            &bench.resume(&[&id], "second-bananas"),
            &["first-apples", "OK.", "second-bananas"],
            &[],
        );
        assert_eq!(
            bench.sandbox.texts(&id, "prompt"),
            ["first-apples", "second-bananas"],
            "{agent}"
        );
        assert_eq!(
            bench.sandbox.json(&["import", "--reparse"])[0]["unknown"],
            json!({})
        );
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_fork_in_the_middle_holds_only_what_came_before() {
    for agent in AGENTS {
        let bench = Bench::new();
        let id = bench.start(agent, "Write it: the flaky migration");
        bench.resume(&[&id], "second-bananas");
        let before = bench
            .sandbox
            .json(&["load", &id])
            .into_iter()
            .take_while(|it| it["text"] != "second-bananas");
        let fork = bench.sandbox.line(&[
            "fork",
            &format!("{id}:{}", before.last().unwrap()["number"]),
        ]);
        let written = if agent == "claude" {
            "new.txt"
        } else {
            "CREATE INDEX orders_day"
        };
        let request = bench.resume(&[&fork], "third-cherries");
        in_order(
            &request,
            &["the flaky migration", written, "third-cherries"],
            &["second-bananas"],
        );
        assert_eq!(bench.sandbox.texts(&fork, "prompt").len(), 2, "{agent}");
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_rewind_goes_back_past_a_compaction_with_its_code() {
    let bench = Bench::new();
    let id = bench.start("claude", "first-apples");
    bench.resume(&[&id], "Write it: second-bananas");
    bench.sandbox.feed(&["resume", &id], "/compact").ok();
    in_order(
        &bench.resume(&[&id], "third-cherries"),
        &["third-cherries"],
        &["first-apples"],
    );
    assert!(
        bench.sandbox.show(&id)["compactions"] == 1
            && bench.sandbox.project.join("new.txt").exists()
    );
    bench.lose_everything();
    let child = bench.sandbox.line(&[
        "rewind",
        &bench.sandbox.reference(&id, "second"),
        "--scope",
        "both",
        "--yes",
    ]);
    in_order(
        &bench.resume(&[&child], "fourth-dates"),
        &["first-apples", "fourth-dates"],
        &["bananas", "cherries"],
    );
    assert!(!bench.sandbox.project.join("new.txt").exists());
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_session_goes_on_in_a_moved_folder() {
    for agent in AGENTS {
        let mut bench = Bench::new();
        let (id, moved) = (
            bench.start(agent, "first-apples"),
            bench.sandbox.home.join("moved"),
        );
        std::fs::rename(&bench.sandbox.project, &moved).unwrap();
        bench.sandbox.project = moved;
        in_order(
            &bench.resume(&[&id, "--cwd", "."], "second-bananas"),
            &["first-apples", "second-bananas"],
            &[],
        );
        let request = bench.resume(&[&id], "third: the flaky migration");
        in_order(&request, &["first-apples", "second-bananas", "third:"], &[]);
        assert!(
            request.contains(&bench.sandbox.path("moved")),
            "{agent} is in the old folder"
        );
        assert!(
            !bench.sandbox.home.join("shop").exists(),
            "{agent} wrote to the old folder"
        );
        assert_eq!(bench.sandbox.texts(&id, "prompt").len(), 3, "{agent}");
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_session_goes_from_agent_to_agent_and_back() {
    let bench = Bench::new();
    bench.start("claude", "Write it: first-apples");
    let mut history = vec!["first-apples", "File created successfully"];
    for (agent, prompt) in [
        ("codex", "in-codex"),
        ("claude", "back-in-claude"),
        ("gemini", "in-gemini"),
    ] {
        history.push(prompt);
        in_order(
            &bench.resume(&["last", "--to", agent], prompt),
            &history,
            &[],
        );
        assert_eq!(bench.sandbox.show("last")["agent"], agent);
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn after_setup_claude_searches_old_sessions_and_survives_a_compaction() {
    let bench = Bench::new();
    bench
        .sandbox
        .record("old", &["the walrus lock was the cause"]);
    bench.sandbox.ok(&["setup", "claude"]);
    let id = bench.start("claude", "Look it up, for the orchard");
    in_order(
        &bench.request("Look it up"),
        &["mcp__sessions__search", "the walrus lock was the cause"],
        &[],
    );
    bench.sandbox.feed(&["resume", &id], "/compact").ok();
    in_order(
        &bench.resume(&[&id], "go-on"),
        &["## Goal\\nLook it up, for the orchard"],
        &[],
    );
    assert_eq!(bench.sandbox.ids(&["search", "walrus lock"]).len(), 1);
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn after_setup_every_agent_gets_the_tools_and_memories_and_is_archived() {
    for agent in AGENTS {
        let bench = Bench::new();
        bench.sandbox.ok(&["memory", "add", "Prefer-quinces"]);
        bench.sandbox.ok(&["setup", agent]);
        Ran::of(
            &mut bench
                .sandbox
                .program(bench.sandbox.path(&format!("bin/{agent}"))),
            b"first-apples",
        )
        .ok();
        let request = bench.request("first-apples");
        // Codex names only the server until the model looks for its tools.
        let tool = if agent == "codex" {
            "mcp__sessions"
        } else {
            "session_resume"
        };
        assert!(
            request.contains("Prefer-quinces") && request.contains(tool),
            "{agent}"
        );
        assert_eq!(
            bench
                .sandbox
                .ids(&["search", "--no-import", "first-apples"])
                .len(),
            1,
            "{agent}"
        );
        assert_eq!(
            bench.sandbox.texts("last", "prompt"),
            ["first-apples"],
            "{agent}"
        );
    }
}
