//! A scratch home, in which programs run with no variable but those given here.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{
    Value, contents, copy_tree, field, has, json, native, provided, repository, text, write,
};

/// Without these, a program on Windows finds no sockets, no temporary folder and no other program.
const NEEDED_ON_WINDOWS: [&str; 6] = [
    "SystemRoot",
    "ComSpec",
    "PATHEXT",
    "TEMP",
    "TMP",
    "COMPUTERNAME",
];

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
        Self {
            code: output.status.code().unwrap_or(-1),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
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
        self.exits_with(2, message)
    }

    /// Exit code 3, for a run that went on past a bad input, with this in the message.
    #[track_caller]
    pub fn partly_fails(self, message: &str) -> Self {
        self.exits_with(3, message)
    }

    /// Exit code 0, and not a word on either stream.
    #[track_caller]
    pub fn assert_silent(self) {
        assert_eq!(self.err, "");
        assert_eq!(self.ok(), "");
    }

    #[track_caller]
    fn exits_with(self, code: i32, message: &str) -> Self {
        assert!(!message.trim().is_empty(), "say which refusal is expected");
        assert_eq!(self.code, code, "{self:?}");
        has(&self.err, message);
        self
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(folder.path()).unwrap().join("home");
        let project = home.join("shop");
        std::fs::create_dir_all(&project).unwrap();
        let mut variables = vec![("HOME", home.clone().into()), ("TZ", "UTC".into())];
        if cfg!(windows) {
            variables.push(("USERPROFILE", home.clone().into()));
            // That is how Windows spells it.
            variables.push(("Path", home.join("bin").into()));
            for name in NEEDED_ON_WINDOWS {
                variables.extend(std::env::var_os(name).map(|value| (name, value)));
            }
        } else {
            variables.push(("PATH", home.join("bin").into()));
        }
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

    /// With these folders of `tests/data/agents`, which stands for a home folder too.
    pub fn with_agent_samples(folders: &[&str]) -> Self {
        let sandbox = Self::new();
        for folder in folders {
            let sample = repository().join("tests/data/agents").join(folder);
            assert!(sample.is_dir(), "there is no sample {folder}");
            copy_tree(&sample, &sandbox.home.join(folder));
        }
        sandbox
    }

    /// With other people's files of one agent, which only an ignored test may read.
    pub fn with_public_sample(name: &str) -> Self {
        let samples = provided("SESSIONS_SHARED").join("samples/public-more");
        assert!(samples.join(name).is_dir(), "there is no sample {name}");
        Self::with_home(&samples.join(name).join("home"))
    }

    /// Fails if any file of the archive has this text, or any original that is compressed in there.
    #[track_caller]
    pub fn assert_archive_lacks(&self, secret: &str) {
        let holds = |bytes: &[u8]| {
            bytes
                .windows(secret.len())
                .any(|part| part == secret.as_bytes())
        };
        for (name, bytes) in contents(&self.archive()) {
            assert!(!holds(&bytes), "{} has it", name.display());
        }
        let database = rusqlite::Connection::open(self.database()).unwrap();
        let mut chunks = database.prepare("SELECT * FROM blobs").unwrap();
        let last = chunks.column_count() - 1;
        let chunks = chunks
            .query_map([], |row| row.get::<_, Vec<u8>>(last))
            .unwrap();
        let chunks: Vec<_> = chunks
            .map(|chunk| zstd::decode_all(&chunk.unwrap()[..]).unwrap())
            .collect();
        assert!(!chunks.is_empty(), "nothing was archived");
        assert!(!holds(&chunks.concat()), "an original has it");
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, value.into()));
    }

    pub fn archive(&self) -> PathBuf {
        self.home.join(native(".local/share/sessions"))
    }

    pub fn database(&self) -> PathBuf {
        self.archive().join("sessions.db")
    }

    /// A path in the home, as an argument.
    pub fn path(&self, below: &str) -> String {
        self.home.join(native(below)).to_str().unwrap().into()
    }

    pub fn configure(&self, config: &str) {
        write(&self.archive().join("config.toml"), config);
    }

    /// Puts a shell script on the PATH.
    pub fn install(&self, name: &str, script: &str) -> String {
        let path = self.home.join("bin").join(name);
        std::fs::create_dir_all(self.home.join("bin")).unwrap();
        // A child writes it, because a file that this process holds open while another test forks
        // cannot be run.
        let program = format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n");
        Ran::of(Command::new("tee").arg(&path), program.as_bytes()).ok();
        Ran::of(Command::new("chmod").arg("755").arg(&path), b"").ok();
        path.to_str().unwrap().into()
    }

    /// Puts a shell script on the PATH, or on Windows a batch file, as npm does.
    pub fn install_either(&self, name: &str, script: &str, batch: &str) -> String {
        if !cfg!(windows) {
            return self.install(name, script);
        }
        let path = self.path(&format!("bin/{name}.cmd"));
        write(
            path.as_ref(),
            format!("@echo off\n{batch}\n").replace('\n', "\r\n"),
        );
        path
    }

    /// Puts this machine's git on the PATH.
    pub fn install_git(&mut self) {
        let git = which::which("git").expect("this test needs git");
        if cfg!(windows) {
            let folders = [self.home.join("bin"), git.parent().unwrap().into()];
            self.set("Path", std::env::join_paths(folders).unwrap());
        } else {
            self.install("git", &format!("exec '{}' \"$@\"", git.display()));
        }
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
        shell.args(["-c", line]);
        shell.env("PATH", "/usr/bin:/bin");
        shell.env("S", env!("CARGO_BIN_EXE_sessions"));
        Ran::of(&mut shell, b"")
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

    /// The first object that a command prints.
    #[track_caller]
    pub fn first_json(&self, arguments: &[&str]) -> Value {
        let mut objects = self.json(arguments);
        assert!(!objects.is_empty(), "{arguments:?} printed nothing");
        objects.remove(0)
    }

    #[track_caller]
    pub fn show(&self, session: &str) -> Value {
        self.first_json(&["show", session])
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
        let found = messages
            .iter()
            .find(|message| text(&message["text"]).contains(words));
        format!("{session}:{}", found.unwrap()["number"])
    }

    /// Records a session of alternating prompts and replies.
    pub fn record(&self, name: &str, messages: &[&str]) -> String {
        let id = self.line(&["new", name]);
        let roles = ["user", "assistant"].iter().cycle();
        let mut lines = String::new();
        for (content, role) in messages.iter().zip(roles) {
            let message = json!({ "role": role, "content": content });
            lines += &format!("{message}\n");
        }
        self.feed(&["append", &id], &lines).ok();
        id
    }

    /// Takes the project's files back to a prompt, without a question.
    pub fn rewind_code(&self, prompt: &str) -> Ran {
        self.run(&["rewind", prompt, "--scope", "code", "--yes"])
    }

    /// Restores listed sessions into a folder of the home, and returns what that then holds.
    #[track_caller]
    pub fn restore_into(&self, folder: &str, sessions: &[Value]) -> Vec<(PathBuf, Vec<u8>)> {
        let folder = self.path(folder);
        let mut arguments = vec!["restore", "--into", &folder];
        arguments.extend(field(sessions, "id"));
        self.ok(&arguments);
        contents(folder.as_ref())
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        self.ok(&["check", "--deep", "--no-import"]);
    }
}
