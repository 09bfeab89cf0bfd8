//! A scratch home, in which programs run with no variable but those given here.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Value, copy_tree, has, repository, text, write};

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    /// The working folder.
    pub project: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            code: output.status.code().unwrap_or(-1),
            out,
            err,
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}\n{}", self.err, self.out);
        self.out
    }

    /// Exit code 2, with this in the message.
    #[track_caller]
    pub fn fails(self, message: &str) -> Self {
        assert_eq!(self.code, 2, "{self:?}");
        has(&self.err, message);
        self
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().join("home");
        let project = home.join("shop");
        std::fs::create_dir_all(&project).unwrap();
        let variables = vec![
            ("HOME", home.clone().into()),
            ("PATH", home.join("bin").into()),
            ("TZ", "UTC".into()),
        ];
        Self {
            _folder: folder,
            home,
            project,
            variables,
        }
    }

    pub fn with_home(source: &Path) -> Self {
        let sandbox = Self::new();
        copy_tree(source, &sandbox.home);
        sandbox
    }

    pub fn with_samples() -> Self {
        Self::with_home(&repository().join("samples/home"))
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, value.into()));
    }

    pub fn archive(&self) -> PathBuf {
        self.home.join(".local/share/sessions")
    }

    pub fn database(&self) -> PathBuf {
        self.archive().join("sessions.db")
    }

    /// A path in the home, as an argument.
    pub fn path(&self, below: &str) -> String {
        self.home.join(below).to_str().unwrap().into()
    }

    pub fn configure(&self, config: &str) {
        write(&self.archive().join("config.toml"), config);
    }

    /// Puts a shell script on the PATH.
    pub fn install(&self, name: &str, script: &str) -> String {
        let path = self.home.join("bin").join(name);
        // Written by a child: a file that this process holds open while another test forks cannot be run.
        std::fs::create_dir_all(self.home.join("bin")).unwrap();
        Ran::of(
            Command::new("tee").arg(&path),
            format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n").as_bytes(),
        )
        .ok();
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        path.to_str().unwrap().into()
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.variables.iter().cloned())
            .current_dir(&self.project);
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_sessions"));
        command.args(arguments);
        command
    }

    /// Runs a shell line, in which `$S` is the binary.
    pub fn shell(&self, line: &str) -> Ran {
        let mut shell = self.program("/bin/sh");
        Ran::of(
            shell
                .args(["-c", line])
                .env("PATH", "/usr/bin:/bin")
                .env("S", env!("CARGO_BIN_EXE_sessions")),
            b"",
        )
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.feed(arguments, "")
    }

    pub fn feed(&self, arguments: &[&str], input: &str) -> Ran {
        Ran::of(&mut self.command(arguments), input.as_bytes())
    }

    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).ok()
    }

    /// The one line that a command prints.
    #[track_caller]
    pub fn line(&self, arguments: &[&str]) -> String {
        let out = self.ok(arguments);
        assert_eq!(out.lines().count(), 1, "{out}");
        out.trim_end().into()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Vec<Value> {
        let ran = self.run(&[&["--json"], arguments].concat());
        assert!(
            ran.code == 0 || (ran.code == 1 && ran.out.is_empty()),
            "{arguments:?}: {ran:?}"
        );
        ran.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn show(&self, session: &str) -> Value {
        self.json(&["show", session]).remove(0)
    }

    /// The agents' ids of the sessions that `list` or `search` prints, in order.
    #[track_caller]
    pub fn ids(&self, arguments: &[&str]) -> Vec<String> {
        self.json(arguments)
            .iter()
            .map(|session| text(&session["native_id"]).into())
            .collect()
    }

    /// The texts of one kind on the whole active branch.
    #[track_caller]
    pub fn texts(&self, session: &str, kind: &str) -> Vec<String> {
        let messages = self.json(&["load", "--full", session]);
        messages
            .iter()
            .filter(|message| message["kind"] == kind)
            .map(|message| text(&message["text"]).into())
            .collect()
    }

    /// `SESSION:N` of the first message that holds this.
    #[track_caller]
    pub fn reference(&self, session: &str, words: &str) -> String {
        let messages = self.json(&["load", "--full", session]);
        format!(
            "{session}:{}",
            messages
                .iter()
                .find(|message| text(&message["text"]).contains(words))
                .unwrap()["number"]
        )
    }

    /// Records a session of alternating prompts and replies.
    pub fn record(&self, name: &str, messages: &[&str]) -> String {
        let id = self.line(&["new", name]);
        let roles = ["user", "assistant"].iter().cycle();
        let line =
            |(content, role)| super::json!({ "role": role, "content": content }).to_string() + "\n";
        self.feed(
            &["append", &id],
            &messages.iter().zip(roles).map(line).collect::<String>(),
        )
        .ok();
        id
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        self.ok(&["check", "--deep", "--no-import"]);
    }
}
