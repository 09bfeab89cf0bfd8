//! Writes conversations in the agents' formats. The same calls always give the same bytes.

use std::io::Write;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::home::Home;

/// The time of every conversation's start, in seconds since 1970.
const START: i64 = 1_750_000_000;
const VOCABULARY: u64 = 5000;

/// About `bytes` of made-up words.
pub fn prose(seed: usize, bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let mut text = String::with_capacity(bytes + 10);
    while text.len() < bytes {
        let mut word = fastrand::Rng::with_seed(random.u64(..VOCABULARY));
        for _ in 0..word.usize(3..10) {
            text.push(word.lowercase());
        }
        text.push(' ');
    }
    text
}

/// A Claude Code transcript.
#[derive(Clone)]
pub struct Transcript {
    number: usize,
    last_uuid: Option<String>,
    count: i64,
    /// The lines that are not saved yet.
    unsaved: String,
}

impl Transcript {
    pub fn new(number: usize) -> Self {
        Self {
            number,
            last_uuid: None,
            count: 0,
            unsaved: String::new(),
        }
    }

    pub fn id(&self) -> String {
        format!("{:08x}-0000-4000-8000-000000000000", self.number)
    }

    /// A later session that begins with the unsaved lines of this one, and does not name it.
    pub fn fork(&self, number: usize) -> Self {
        Self {
            number,
            count: self.count + number as i64,
            ..self.clone()
        }
    }

    fn add(&mut self, role: &str, content: Value) {
        self.count += 1;
        let uuid = format!("{:08x}-1111-4111-8111-{:012x}", self.number, self.count);
        let time = chrono::DateTime::from_timestamp(START + self.count, 0).unwrap();
        let mut line = json!({
            "type": role,
            "uuid": uuid,
            "parentUuid": self.last_uuid,
            "cwd": "/home/dev/project",
            "timestamp": time.to_rfc3339(),
            "message": { "role": role },
        });
        line["message"]["content"] = content;
        if role == "assistant" {
            line["message"]["id"] = format!("msg_{uuid}").into();
            line["message"]["usage"] = json!({ "input_tokens": 10, "output_tokens": 100 });
        }
        self.unsaved += &line.to_string();
        self.unsaved.push('\n');
        self.last_uuid = Some(uuid);
    }

    pub fn prompt(&mut self, text: String) {
        self.add("user", text.into());
    }

    /// Adds a prompt and a reply, which no other turn has.
    pub fn turn(&mut self) {
        let seed = (self.number << 24) + self.count as usize;
        self.prompt(prose(seed, 100));
        self.add("assistant", prose(seed + 1, 300).into());
    }

    pub fn tool(&mut self, name: &str, input: Value, output: String) {
        let id = format!("toolu_{}_{}", self.number, self.count);
        let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        self.add("assistant", json!([call]));
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output });
        self.add("user", Value::Array(vec![result]));
    }

    pub fn save(&mut self, home: &Home) {
        let path = home.path(&format!(
            ".claude/projects/-home-dev-project/{}.jsonl",
            self.id()
        ));
        let file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(path);
        file.unwrap()
            .write_all(std::mem::take(&mut self.unsaved).as_bytes())
            .unwrap();
    }
}

/// A Hermes database, which is filled in one transaction.
pub struct Hermes {
    connection: Connection,
    clock: i64,
}

impl Hermes {
    pub fn new(home: &Home) -> Self {
        let connection = Connection::open(home.path(".hermes/state.db")).unwrap();
        let schema = "CREATE TABLE schema_version (version);
            CREATE TABLE sessions (id PRIMARY KEY, parent_session_id, started_at);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp,
                active DEFAULT 1, compacted DEFAULT 0);
            CREATE INDEX messages_by_session ON messages (session_id);
            BEGIN";
        connection.execute_batch(schema).unwrap();
        Self {
            connection,
            clock: START,
        }
    }

    pub fn session(&self, id: &str) {
        let sql = "INSERT INTO sessions VALUES (?, NULL, ?)";
        self.connection.execute(sql, (id, self.clock)).unwrap();
    }

    fn message(&mut self, session: &str, role: &str, text: &str) {
        self.clock += 1;
        let sql = "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)";
        self.connection
            .execute(sql, (session, role, text, self.clock))
            .unwrap();
    }

    pub fn turn(&mut self, session: &str) {
        for role in ["user", "assistant"] {
            self.message(session, role, &prose(self.clock as usize, 100));
        }
    }

    /// Retires the session's last `rows` rows, and begins its list again with a summary.
    pub fn compact(&mut self, session: &str, rows: usize) {
        let sql =
            "UPDATE messages SET active = 0, compacted = 1 WHERE id > last_insert_rowid() - ?";
        self.connection.execute(sql, [rows]).unwrap();
        let summary = format!("[CONTEXT SUMMARY]: {}", prose(self.clock as usize, 300));
        self.message(session, "user", &summary);
    }

    pub fn save(self) {
        self.connection.execute_batch("COMMIT").unwrap();
    }
}

/// An OpenCode database with one session.
pub struct Opencode {
    connection: Connection,
    count: i64,
}

impl Opencode {
    pub const SESSION: &str = "ses_aaaaaaaaaaaaaaaaaaaaaaaaaa";

    pub fn new(home: &Home) -> Self {
        let connection = Connection::open(home.path(".local/share/opencode/opencode.db")).unwrap();
        let schema = "PRAGMA synchronous = OFF;
            CREATE TABLE session (id PRIMARY KEY, directory, title, time_created, time_updated);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated,
                data)";
        connection.execute_batch(schema).unwrap();
        let sql = "INSERT INTO session VALUES (?1, '/home/dev/project', 'Growing', ?2, ?2)";
        connection
            .execute(sql, (Self::SESSION, START * 1000))
            .unwrap();
        Self {
            connection,
            count: 0,
        }
    }

    pub fn message(&mut self, role: &str, bytes: usize) {
        self.count += 1;
        let time = (START + self.count) * 1000;
        let id = format!("msg_{:012}", self.count);
        let info = json!({ "role": role, "time": { "created": time, "completed": time } });
        let sql = "INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)";
        self.connection
            .execute(sql, (&id, Self::SESSION, time, info.to_string()))
            .unwrap();
        let part = json!({ "type": "text", "text": prose(self.count as usize, bytes) });
        let sql = "INSERT INTO part VALUES ('prt_' || ?1, ?1, ?2, ?3, ?3, ?4)";
        self.connection
            .execute(sql, (&id, Self::SESSION, time, part.to_string()))
            .unwrap();
        let sql = "UPDATE session SET time_updated = ?";
        self.connection.execute(sql, [time]).unwrap();
    }
}
