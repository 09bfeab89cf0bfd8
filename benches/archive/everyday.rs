//! Listing, exporting, catching up and recording.

use std::io::Write;
use std::time::Instant;

use serde_json::{Value, json};
use sessions::{Archive, Message, NewSession};

use crate::bench::{Bench, RUNS};
use crate::timing::{print_median, time};

const APPEND_RUNS: usize = 1001;

impl Bench {
    pub fn everyday(&self) {
        self.measure("`list`, every session", &["list", "--no-import"]);
        self.measure("`list -n 20`", &["list", "--no-import", "-n", "20"]);
        self.measure("`stats`", &["stats", "--no-import"]);
        self.measure("Catching up: nothing changed", &["import", "--quiet"]);
        let largest = self.corpus.largest_transcript();
        let id = largest.file_stem().unwrap().to_str().unwrap();
        self.measure(
            "`export` of the largest session",
            &["export", "--no-import", id],
        );
    }

    /// Adds a prompt to the largest transcript before each import, and takes them all away at the end.
    pub fn catch_up_with_one_line(&self) {
        let transcript = &self.corpus.largest_transcript();
        let text = std::fs::read_to_string(transcript).unwrap();
        let last_line = text.lines().next_back().unwrap();
        let mut record: Value = serde_json::from_str(last_line).unwrap();
        record["type"] = json!("user");
        record["message"] = json!({ "role": "user", "content": "go on" });

        let mut file = std::fs::File::options()
            .append(true)
            .open(transcript)
            .unwrap();
        let what = "Catching up: one line added to the largest file";
        print_median(what, RUNS, || {
            record["parentUuid"] = record["uuid"].clone();
            record["uuid"] = json!(uuid::Uuid::new_v4().to_string());
            writeln!(file, "{record}").unwrap();
            time(&mut self.command(&["import", "--quiet"]))
        });
        file.set_len(text.len() as u64).unwrap();
    }

    pub fn append(&self) {
        let archive = Archive::open(self.home.path()).unwrap();
        let session = archive.create(&NewSession::default()).unwrap();
        let mut messages = (0..).map(|number| {
            Message::prompt(format!("Message {number} is about the connection pool."))
        });
        archive
            .append_all(session, messages.by_ref().take(100_000))
            .unwrap();
        let what = "`Archive::append` to a session of 100,000 messages";
        print_median(what, APPEND_RUNS, || {
            let started = Instant::now();
            archive.append(session, messages.next().unwrap()).unwrap();
            started.elapsed()
        });
    }
}
