//! The real agents against mock models. What counts is what the model is sent.

use crate::support::*;

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

struct Bench {
    sandbox: Sandbox,
    _mocks: [Mock; 2],
}

/// Starts the mock of Anthropic's API, with the tool calls that two prompts lead to.
fn mock_anthropic(sandbox: &Sandbox) -> Mock {
    let search = json!({ "tool": "mcp__sessions__search", "input": { "query": "walrus" } });
    let file = json!({ "file_path": sandbox.project.join("new.txt"), "content": "x" });
    let edit = json!({ "tool": "Write", "input": file });
    let rules = json!([
        { "when": "Look it up", "steps": [[search]] },
        { "when": "Write it", "steps": [[edit]] },
    ]);
    Mock::anthropic(sandbox, &rules)
}

/// Points every agent at its mock, with a dummy key, and turns off their other traffic.
fn configure_agents(sandbox: &mut Sandbox, anthropic_url: &str, url: &str) {
    sandbox.set("ANTHROPIC_BASE_URL", anthropic_url);
    sandbox.set("GOOGLE_GEMINI_BASE_URL", url);
    sandbox.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    for name in ["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "CODEX_API_KEY"] {
        sandbox.set(name, "dummy-key");
    }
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
        let settings = String::from_utf8(bytes).unwrap();
        write(&sandbox.home.join(name), settings.replace("MOCK_URL", url));
    }
}

/// Each script stands in the PATH as its agent, and only switches that to its mode without a
/// terminal.
fn install_agents(sandbox: &mut Sandbox) {
    sandbox.set("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin")));
    let tools = provided("SESSIONS_TOOLS").display().to_string();
    let paths = format!("PATH={tools}/conda/bin:$PATH; BIN={tools}/node_modules/.bin");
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
            r#"case $1 in import|debug|--version) ;; *) set -- run "$@" ;; esac; exec $BIN/opencode "$@""#,
        ),
    ];
    for (name, line) in shims {
        sandbox.install(name, &format!("{paths}\n{line}"));
    }
}

impl Bench {
    fn new() -> Self {
        assert_offline();
        let mut sandbox = Sandbox::new();
        let anthropic = mock_anthropic(&sandbox);
        let others = Mock::openai_and_gemini(&sandbox);
        configure_agents(&mut sandbox, &anthropic.url, &others.url);
        install_agents(&mut sandbox);
        Self {
            sandbox,
            _mocks: [anthropic, others],
        }
    }

    /// Gives the agent itself one prompt, in a new session.
    fn run_agent(&self, agent: &str, prompt: &str) {
        let program = self.sandbox.path(&format!("bin/{agent}"));
        Ran::of(&mut self.sandbox.program(program), prompt.as_bytes()).ok();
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
        self.run_agent(agent, prompt);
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
        let messages = bench.sandbox.json(&["load", &id]);
        let second = messages
            .iter()
            .position(|message| message["text"] == "second-bananas")
            .unwrap();
        let place = format!("{id}:{}", messages[second - 1]["number"]);
        let fork = bench.sandbox.line(&["fork", &place]);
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
    assert_eq!(bench.sandbox.show(&id)["compactions"], 1);
    assert!(bench.sandbox.project.join("new.txt").exists());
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
        let id = bench.start(agent, "first-apples");
        let moved = bench.sandbox.home.join("moved");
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
    let mut history = vec!["first-apples", "new.txt: ok]"];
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
        bench.run_agent(agent, "first-apples");
        let request = bench.request("first-apples");
        // Codex names only the server until the model looks for its tools.
        let tool = if agent == "codex" {
            "mcp__sessions"
        } else {
            "session_resume"
        };
        assert!(request.contains("Prefer-quinces"), "{agent}");
        assert!(request.contains(tool), "{agent}");
        let found = bench
            .sandbox
            .ids(&["search", "--no-import", "first-apples"]);
        assert_eq!(found.len(), 1, "{agent}");
        assert_eq!(
            bench.sandbox.texts("last", "prompt"),
            ["first-apples"],
            "{agent}"
        );
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_redacted_session_resumes_without_its_secret() {
    for agent in AGENTS {
        let bench = Bench::new();
        let secret = api_key();
        let id = bench.start(agent, &format!("first-apples {secret}"));
        bench.sandbox.feed(&["redact", "--yes"], &secret).ok();
        bench.lose_everything();
        in_order(
            &bench.resume(&[&id], "second-bananas"),
            &["first-apples [REDACTED**", "OK.", "second-bananas"],
            &[&secret],
        );
        let prompts = bench.sandbox.texts(&id, "prompt");
        assert_eq!(prompts.len(), 2, "{agent}: {prompts:?}");
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn the_goal_outlives_a_compaction_that_openai_encrypts() {
    let bench = Bench::new();
    let id = bench.start("codex", "first-apples");
    let config = bench.sandbox.home.join(".codex/config.toml");
    let usual = read(&config);
    write(
        &config,
        format!("model_auto_compact_token_limit = 1000\n{usual}"),
    );
    has(&bench.resume(&[&id], "second-bananas"), "encrypted_content");
    write(&config, usual);

    assert_eq!(bench.sandbox.texts(&id, "summary"), [""]);
    // The compaction is a request too, although the client's running total leaves it out.
    assert_eq!(bench.sandbox.show(&id)["tokens"]["output"], 3 * 80);
    assert_eq!(
        bench.sandbox.json(&["import", "--reparse"])[0]["unknown"],
        json!({})
    );
    let fork = bench.sandbox.line(&["fork", &id]);
    let ways: [(&[&str], &str); 3] = [
        (&[&fork], "in-the-fork"),
        (&[&id, "--to", "claude"], "in-claude"),
        (&[&id, "--to", "gemini"], "in-gemini"),
    ];
    for (arguments, prompt) in ways {
        let history = ["first-apples", "second-bananas", prompt];
        in_order(&bench.resume(arguments, prompt), &history, &[]);
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_fork_after_a_readable_summary_begins_with_it() {
    for agent in ["claude", "codex", "gemini"] {
        let bench = Bench::new();
        let id = bench.start(agent, "first-apples");
        bench.resume(&[&id], "second-bananas");
        let summary = "orchard-summary";
        bench
            .sandbox
            .ok(&["compact", &id, "--keep", "2", "--summary", summary]);
        let fork = bench.sandbox.line(&["fork", &id]);
        in_order(
            &bench.resume(&[&fork], "third-cherries"),
            &[summary, "second-bananas", "third-cherries"],
            &["first-apples"],
        );
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn gemini_is_sent_a_prompt_that_begins_like_a_command() {
    let bench = Bench::new();
    let prompts = ["/srv/app/walrus.py crashes", "? and why"];
    let chat = Chat::new(&bench.sandbox, 1)
        .turn(prompts[0], "It does.")
        .turn(prompts[1], "A lock.")
        .save();
    let request = bench.resume(&[&chat.id, "--to", "gemini"], "go-on");
    in_order(&request, &[prompts[0], prompts[1], "go-on"], &[]);
}
