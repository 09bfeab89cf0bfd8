//! One real agent against the mock model. What counts is what the model is sent.

use super::*;

pub struct RealClient {
    pub sandbox: Sandbox,
    /// The mock's OpenAI-compatible address, with `/v1`.
    pub url: String,
    program: String,
    _mock: Mock,
}

impl RealClient {
    /// `line` stands in the PATH as `executable`. It starts the client from `$BIN` in its mode without
    /// a terminal, and gives it the prompt on stdin.
    pub fn new(executable: &str, line: &str) -> Self {
        assert_offline();
        let mut sandbox = Sandbox::new();
        let mock = Mock::openai_and_gemini(&sandbox);
        sandbox.set("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin")));
        let tools = provided("SESSIONS_TOOLS").display().to_string();
        let paths = format!("PATH={tools}/conda/bin:$PATH; BIN={tools}/node_modules/.bin");
        Self {
            program: sandbox.install(executable, &format!("{paths}\n{line}")),
            url: format!("{}/v1", mock.url),
            sandbox,
            _mock: mock,
        }
    }

    /// Starts a session in the client itself, and returns our id of it.
    #[track_caller]
    pub fn start(&self, prompt: &str) -> String {
        Ran::of(&mut self.sandbox.program(&self.program), prompt.as_bytes()).ok();
        text(&self.sandbox.show("last")["id"]).into()
    }

    /// Runs `sessions resume`, and returns what the model was then sent.
    #[track_caller]
    pub fn resume(&self, arguments: &[&str], prompt: &str) -> String {
        let arguments = [&["resume"], arguments].concat();
        self.sandbox.feed(&arguments, prompt).ok();
        self.request(prompt)
    }

    /// The first request that the model got with this prompt and with tools. Some clients follow
    /// it with one about something else.
    #[track_caller]
    pub fn request(&self, prompt: &str) -> String {
        let log = read(&self.sandbox.home.join("requests"));
        let is_wanted = |line: &&str| line.contains(prompt) && line.contains("\"tools\": [{");
        log.lines().find(is_wanted).expect(prompt).into()
    }

    /// Archives what there is, and then removes a folder of the home as a clean-up would.
    pub fn lose(&self, folder: &str) {
        self.sandbox.ok(&["import"]);
        std::fs::remove_dir_all(self.sandbox.home.join(folder)).unwrap();
    }
}

#[track_caller]
pub fn in_order(request: &str, present: &[&str], absent: &[&str]) {
    let places: Vec<_> = present.iter().map(|part| request.find(part)).collect();
    assert!(
        places.iter().all(Option::is_some),
        "{present:?} are at {places:?}"
    );
    assert!(places.is_sorted(), "{present:?} are at {places:?}");
    for part in absent {
        assert!(!request.contains(part), "{part} was sent");
    }
}
