//! The model for search by meaning: fetching it, embedding with it, and what becomes of vectors.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::support::*;

const TOPICS: [&str; 2] = ["cat kitten", "car truck"];
const NETWORK: &str = "/acme/tiny/resolve/main/model.onnx";
const TOKENIZER: &str = "/acme/tiny/resolve/main/tokenizer.json";
const PINNED: &str = "/Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9";

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Lists the network as a large file and the tokenizer as a small one, as the hub does.
fn publish(hub: &MockHub, network: &[u8], tokenizer: &[u8]) {
    let blob = [format!("blob {}\0", tokenizer.len()).as_bytes(), tokenizer].concat();
    let large = json!({"oid": hex(&Sha256::digest(network))});
    let listing = json!([
        {"path": "model.onnx", "size": network.len(), "oid": "0", "lfs": large},
        {"path": "tokenizer.json", "size": tokenizer.len(), "oid": hex(&sha1::Sha1::digest(blob))},
    ]);
    hub.put(
        "/api/models/acme/tiny/tree/main?recursive=true",
        listing.to_string(),
    );
    hub.put(NETWORK, network);
    hub.put(TOKENIZER, tokenizer);
}

fn tiny_file(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    std::fs::read(sandbox.home.join("tiny-model").join(name)).unwrap()
}

/// The config names a model that the hub has, and that was not yet fetched.
fn with_hub() -> (Sandbox, MockHub) {
    let mut sandbox = Sandbox::new();
    let hub = MockHub::serving(&mut sandbox);
    sandbox.use_tiny_model(&TOPICS);
    let network = tiny_file(&sandbox, "model.onnx");
    publish(&hub, &network, &tiny_file(&sandbox, "tokenizer.json"));
    sandbox.configure("[meaning]\nmodel = 'acme/tiny'");
    (sandbox, hub)
}

fn model_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut files = files_under(&sandbox.archive().join("models"));
    files.retain(|file| !file.ends_with(".lock"));
    files
}

fn vectors(sandbox: &Sandbox) -> u32 {
    query(&sandbox.database(), "SELECT count(*) FROM vectors")
}

fn model_health(sandbox: &Sandbox) -> Value {
    sandbox.first_json(&["check"])["meaning"].take()
}

#[test]
fn nothing_is_fetched_unasked_and_the_plan_names_model_size_and_source() {
    let mut sandbox = Sandbox::with_samples();
    let hub = MockHub::serving(&mut sandbox);
    lacks(&sandbox.run(&["import"]).err, "model");
    sandbox.run(&["search", "why does it fail"]);
    assert_eq!(model_health(&sandbox), Value::Null);
    let plan = sandbox.ok(&["setup", "meaning", "--dry-run"]);
    has_all(
        &plan,
        &[
            "Model   Xenova/all-MiniLM-L6-v2",
            "Size    24 MB",
            "Source  http://127.0.0.1:",
        ],
    );
    assert!(hub.requests().is_empty());
    assert!(!sandbox.archive().join("models").exists());
}

#[test]
fn a_model_is_fetched_once_used_by_import_and_removed_with_its_vectors() {
    let (sandbox, hub) = with_hub();
    sandbox.record("pets", &["my cat", "a fine kitten"]);
    has(&sandbox.ok(&["setup", "meaning"]), "acme/tiny");
    let requests = hub.requests();
    has(&sandbox.run(&["setup", "meaning"]).err, "nothing to fetch");
    has(&sandbox.ok(&["check"]), "acme/tiny, 0 of 3 texts embedded");
    has(&sandbox.run(&["import"]).err, "Embedded 3 passages.");
    lacks(&sandbox.run(&["import"]).err, "Embedded");
    let expected = json!({"model": "acme/tiny", "fault": null, "texts": 3, "embedded": 3});
    assert_eq!(model_health(&sandbox), expected);
    assert_eq!(hub.requests(), requests);

    let own_model = sandbox.archive().join("models/mine/model.onnx");
    write(&own_model, "the user's own");
    sandbox.ok(&["setup", "meaning", "--remove", "--dry-run"]);
    assert_eq!(vectors(&sandbox), 3);
    sandbox.ok(&["setup", "meaning", "--remove"]);
    assert_eq!(model_files(&sandbox), [own_model]);
    sandbox.configure("");
    assert_eq!(model_health(&sandbox), Value::Null);
}

#[test]
fn what_does_not_match_its_hash_or_does_not_run_is_not_kept() {
    let (sandbox, hub) = with_hub();
    let refused = |message| {
        sandbox.run(&["setup", "meaning"]).fails(message);
        assert!(model_files(&sandbox).is_empty());
    };
    hub.put(TOKENIZER, "{}");
    refused("tokenizer.json: what arrived does not match its hash");
    hub.put(NETWORK, vec![0; 100_000]);
    refused("model.onnx: what arrived does not match its hash");
    publish(&hub, b"no network", &tiny_file(&sandbox, "tokenizer.json"));
    refused("its network does not run");
    hub.put("/api/models/acme/tiny/tree/main?recursive=true", "[]");
    refused("has no network in the ONNX format");
    sandbox.configure("[meaning]\nmodel = 'acme/unknown'");
    refused("404 Not Found");
    sandbox.configure("[meaning]\nmodel = 'acme/..'");
    refused("expected a hub's OWNER/NAME");
    sandbox.configure("");
    hub.put(
        &format!("{PINNED}/onnx/model_quantized.onnx"),
        tiny_file(&sandbox, "model.onnx"),
    );
    refused("model_quantized.onnx: what arrived does not match its hash");
}

#[test]
fn a_damaged_model_is_told_of_and_fetched_again() {
    let (sandbox, _hub) = with_hub();
    sandbox.record("pets", &["my cat"]);
    has(
        &sandbox.run(&["import"]).err,
        "it is missing; `sessions setup meaning`",
    );
    sandbox.ok(&["setup", "meaning"]);
    // This one would run, and give other vectors.
    sandbox.use_tiny_model(&["cat truck", "car kitten"]);
    sandbox.configure("[meaning]\nmodel = 'acme/tiny'");
    let tokenizer = sandbox.archive().join("models/acme--tiny/tokenizer.json");
    write(&tokenizer, tiny_file(&sandbox, "tokenizer.json"));

    let import = sandbox.run(&["import"]);
    has(
        &import.err,
        "warning: the model acme/tiny cannot be used: its files are damaged",
    );
    import.ok();
    has(text(&model_health(&sandbox)["fault"]), "damaged");
    sandbox.ok(&["setup", "meaning"]);
    has(&sandbox.run(&["import"]).err, "Embedded 2 passages.");
}

#[test]
fn a_folder_needs_no_hub_and_is_never_removed() {
    let sandbox = Sandbox::new();
    sandbox.use_tiny_model(&TOPICS);
    sandbox.configure("[meaning]\nmodel = '~/tiny-model'");
    has(&sandbox.run(&["setup", "meaning"]).err, "nothing to fetch");
    sandbox.ok(&["setup", "meaning", "--remove"]);
    std::fs::remove_file(sandbox.home.join("tiny-model/tokenizer.json")).unwrap();
    sandbox
        .run(&["setup", "meaning"])
        .fails("has no tokenizer.json");
}

#[test]
fn only_one_import_embeds_and_catching_up_never_does() {
    let sandbox = Sandbox::with_samples();
    sandbox.use_tiny_model(&TOPICS);
    sandbox.ok(&["list"]);
    sandbox.ok(&["check"]);
    let lock = std::fs::File::create(sandbox.archive().join("sessions.db.embedding.lock")).unwrap();
    lock.lock().unwrap();
    has(&sandbox.run(&["import"]).err, "Another import is embedding");
    assert_eq!(vectors(&sandbox), 0);

    lock.unlock().unwrap();
    let import_lock = std::fs::File::create(sandbox.archive().join("sessions.db.lock")).unwrap();
    import_lock.lock().unwrap();
    let archive = sessions::Archive::open(sandbox.archive()).unwrap();
    let embedded = archive.embed().unwrap();
    assert!(embedded > 0);
    assert_eq!(embedded, vectors(&sandbox) as usize);
}

#[test]
fn vectors_go_with_their_text() {
    let sandbox = Sandbox::new();
    sandbox.use_tiny_model(&TOPICS);
    let key = api_key();
    let first = sandbox.record("first", &["my cat", "shared"]);
    let second = sandbox.record("second", &["my car", "shared"]);
    sandbox.record("third", &["my truck", &format!("use {key}")]);
    sandbox.ok(&["import"]);
    assert_eq!(vectors(&sandbox), 8);
    sandbox.ok(&["delete", &first, "--yes"]);
    assert_eq!(vectors(&sandbox), 6);
    sandbox.ok(&["delete", &second, "--permanent", "--yes"]);
    assert_eq!(vectors(&sandbox), 3);
    sandbox.feed(&["redact", "--yes"], &key).ok();
    assert_eq!(vectors(&sandbox), 2);
    sandbox.assert_sound();
}

#[test]
fn a_backup_has_the_vectors_and_says_that_it_lacks_the_model() {
    let (sandbox, _hub) = with_hub();
    sandbox.record("pets", &["my cat"]);
    sandbox.ok(&["setup", "meaning"]);
    sandbox.ok(&["import"]);
    sandbox.configure("");
    sandbox.ok(&["backup", &sandbox.path("backups")]);
    let backup = entries(&sandbox.home.join("backups")).pop().unwrap();
    assert!(!backup.join("models").exists());
    let check = sandbox.ok(&["check", "--db", backup.to_str().unwrap()]);
    has(&check, "it is missing; `sessions setup meaning` fetches it");
}

#[test]
#[ignore = "needs the real model"]
fn the_default_model_matches_its_pins_and_embeds_the_samples() {
    let mut sandbox = Sandbox::with_samples();
    let hub = MockHub::serving(&mut sandbox);
    for (name, bytes) in contents(&real_model()) {
        hub.put(&format!("{PINNED}/{}", name.display()), bytes);
    }
    sandbox.ok(&["setup", "meaning"]);
    has(&sandbox.run(&["import"]).err, "Embedded");
    // The same files give the same vectors, wherever they lie.
    sandbox.use_real_model();
    let health = model_health(&sandbox);
    assert_eq!(health["embedded"], health["texts"]);
    assert!(health["texts"].as_u64().unwrap() > 0);
}
