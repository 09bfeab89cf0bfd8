//! Both versions of the real OpenCode against a mock model. What counts is what the model is sent.

use crate::support::*;

const V1: &str = "node_modules/.bin/opencode";
const V2: &str = "opencode-2/node_modules/.bin/opencode";

struct Bench {
    sandbox: Sandbox,
    _mock: Mock,
}

impl Bench {
    fn new(client: &str) -> Self {
        assert_offline();
        let mut sandbox = Sandbox::new();
        let mock = Mock::openai_and_gemini(&sandbox);

        let name = ".config/opencode/opencode.json";
        let settings = read(&repository().join("tests/data/client-settings").join(name));
        write(
            &sandbox.home.join(name),
            settings.replace("MOCK_URL", &mock.url),
        );
        for name in [
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_AUTOUPDATE",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS",
            "OPENCODE_DISABLE_LSP_DOWNLOAD",
        ] {
            sandbox.set(name, "1");
        }
        let bench = Self {
            sandbox,
            _mock: mock,
        };
        // Version 2 starts a server in the background, and each test needs its own.
        bench.install(V2);
        bench.client(
            &["service", "set", "port", &free_address().port().to_string()],
            "",
        );
        bench.install(client);
        bench
    }

    /// The script only switches the client to its mode without a terminal.
    fn install(&self, client: &str) {
        let program = provided("SESSIONS_TOOLS").join(client);
        let script = format!(
            r#"[ "$1" = --session ] && set -- run "$@"; exec {} "$@""#,
            program.display()
        );
        self.sandbox.install("opencode", &script);
    }

    #[track_caller]
    fn client(&self, arguments: &[&str], input: &str) {
        let mut command = self.sandbox.program(self.sandbox.path("bin/opencode"));
        Ran::of(command.args(arguments), input.as_bytes()).ok();
    }

    /// Returns the client's id of the new session.
    fn start(&self, prompt: &str) -> String {
        self.client(&["run"], prompt);
        self.sandbox.ids(&["list"]).remove(0)
    }

    /// The last request that the model got with this prompt and with tools.
    fn request(&self, prompt: &str) -> String {
        let log = read(&self.sandbox.home.join("requests"));
        let is_wanted = |line: &&str| line.contains(prompt) && line.contains("\"tools\": [{");
        log.lines().rfind(is_wanted).expect(prompt).into()
    }

    #[track_caller]
    fn resume(&self, arguments: &[&str], prompt: &str) -> String {
        self.sandbox
            .feed(&[&["resume"], arguments].concat(), prompt)
            .ok();
        self.request(prompt)
    }

    fn stop_server(&self) {
        let mut command = self.sandbox.program(provided("SESSIONS_TOOLS").join(V2));
        Ran::of(command.args(["service", "stop"]), b"");
    }

    fn lose_everything(&self) {
        self.sandbox.ok(&["import"]);
        self.stop_server();
        std::fs::remove_dir_all(self.sandbox.home.join(".local/share/opencode")).unwrap();
    }

    fn stored(&self, kind: &str) -> i64 {
        self.sandbox.ok(&["import"]);
        let sql = format!("SELECT count(*) FROM messages WHERE kind = '{kind}'");
        query(&self.sandbox.database(), &sql)
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.stop_server();
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn a_session_outlives_an_upgrade_a_loss_and_a_downgrade() {
    let bench = Bench::new(V1);
    let id = bench.start("first-apples: the flaky migration");
    bench.install(V2);
    has(&bench.resume(&[&id], "second-bananas"), "first-apples");
    bench.lose_everything();
    let history = ["first-apples", "CREATE INDEX orders_day", "second-bananas"];
    has_all(
        &bench.resume(&[&id], "third-cherries: the trait bounds"),
        &history,
    );
    bench.lose_everything();
    bench.install(V1);
    let request = bench.resume(&[&id], "fourth-dates");
    has_all(&request, &history);
    has_all(&request, &["third-cherries", "File not found"]);
    assert_eq!(bench.sandbox.texts(&id, "prompt").len(), 4);
    assert_eq!(bench.stored("prompt"), 4);
    assert_eq!(bench.stored("tool_call"), 5);
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn version_2_takes_back_a_compacted_session_and_a_fork_of_it() {
    let bench = Bench::new(V2);
    let id = bench.start("first-apples: Delegate it");
    bench.resume(&[&id], "second-bananas: the flaky migration");
    bench.client(
        &[
            "api",
            "post",
            &format!("/api/session/{id}/compact"),
            "--data",
            "{}",
        ],
        "",
    );
    eventually(|| {
        bench
            .sandbox
            .texts(&id, "summary")
            .pop()
            .ok_or("no summary".into())
    });
    bench.lose_everything();
    let view = ["## Objective", "second-bananas"];
    let request = bench.resume(&[&id], "third-cherries");
    has_all(&request, &view);
    lacks(&request, "first-apples");
    assert_eq!((bench.stored("prompt"), bench.stored("summary")), (4, 1));

    let fork = bench.sandbox.line(&["fork", &id]);
    let request = bench.resume(&[&fork], "fourth-dates");
    has_all(&request, &view);
    has_all(&request, &["CREATE INDEX orders_day", "third-cherries"]);
    lacks(&request, "first-apples");
    assert_eq!((bench.stored("prompt"), bench.stored("summary")), (8, 2));
    assert_eq!(
        bench.sandbox.first_json(&["import", "--reparse"])["unknown"],
        json!({})
    );
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn version_2_goes_on_in_a_moved_folder() {
    let mut bench = Bench::new(V2);
    let id = bench.start("first-apples");
    let moved = bench.sandbox.home.join("moved");
    std::fs::rename(&bench.sandbox.project, &moved).unwrap();
    bench.sandbox.project = moved.clone();
    let request = bench.resume(&[&id, "--cwd", "."], "second: the flaky migration");
    has(&request, "first-apples");
    assert!(moved.join("migrations/0003_orders.sql").exists());
    assert_eq!(bench.stored("prompt"), 2);
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn both_versions_go_on_from_another_agent_with_the_users_model() {
    for client in [V1, V2] {
        let bench = Bench::new(client);
        let chat = Chat::saved(&bench.sandbox, 1, "first-apples");
        let request = bench.resume(&[&chat.id, "--to", "opencode"], "second-bananas");
        has_all(&request, &["first-apples", "Noted.", "qwen3-coder"]);
    }
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn after_setup_version_2_gets_the_tools_and_memories_and_is_archived() {
    let bench = Bench::new(V2);
    bench.sandbox.ok(&["memory", "add", "Prefer-quinces"]);
    bench.sandbox.ok(&["setup", "opencode"]);
    bench.client(&["run"], "first-apples");
    has(&bench.request("first-apples"), "Prefer-quinces");
    let id = eventually(|| {
        let mut found = bench
            .sandbox
            .ids(&["search", "--no-import", "OK", "--in", "reply"]);
        found.pop().ok_or("the hook has archived nothing".into())
    });
    has(&bench.resume(&[&id], "second-bananas"), "session_resume");
}
