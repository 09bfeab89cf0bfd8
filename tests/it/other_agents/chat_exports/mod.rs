//! The data exports of ChatGPT and Claude.ai.

mod importing;
mod limits;
mod reading;

use std::io::{Cursor, Write};

use crate::support::*;

const LOAF: &str = "6950aaaa-0000-8000-8000-000000000001";
const BOAT: &str = "6950aaaa-0000-8000-8000-000000000002";
const TIDES: &str = "c1a0de00-0000-4000-8000-000000000001";

fn sample(agent: &str) -> Value {
    read_json(&repository().join(format!("tests/data/agents/{agent}-conversations.json")))
}

fn zipped(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Deflated);
    for (name, content) in entries {
        zip.start_file(*name, options).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn import_file(sandbox: &Sandbox, name: &str, bytes: impl AsRef<[u8]>) -> Ran {
    write(&sandbox.project.join(name), bytes);
    sandbox.run(&["import", "--mine", name])
}

/// Returns what the user is told.
#[track_caller]
fn import(sandbox: &Sandbox, conversations: &Value) -> String {
    let ran = import_file(sandbox, "conversations.json", conversations.to_string());
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.err
}

/// The active branch, each message as `kind: text`.
fn branch(sandbox: &Sandbox, session: &str) -> Vec<String> {
    let messages = sandbox.json(&["load", "--full", session]);
    let line = |message: &Value| format!("{}: {}", text(&message["kind"]), text(&message["text"]));
    messages.iter().map(line).collect()
}

fn count(sandbox: &Sandbox, table: &str) -> u32 {
    let sql = format!("SELECT count(*) FROM {table}");
    query(&sandbox.database(), &sql)
}
