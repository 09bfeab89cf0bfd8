//! Broken lines, broken files, and input at and past the limits.

use std::io::Write;

use crate::support::*;

#[test]
fn a_bad_line_costs_only_itself_and_stays_in_the_original() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .turn("one", "a")
        .turn("two", "b")
        .turn("three", "c");
    let [first, a, two, b, three, c] = &chat.lines[..] else {
        panic!("three turns are six lines")
    };
    let cut_short = &a[..40];
    let mut bytes = Vec::new();
    writeln!(bytes, "{first}\n{a}").unwrap();
    // A record of an unknown type, and JSON that is no record.
    writeln!(bytes, "{}\n[1]", json!({ "type": "hologram" })).unwrap();
    // Half a record before a whole one, and two records on one line.
    writeln!(bytes, "{cut_short}{two}\n{b}{three}").unwrap();
    bytes.extend(b"\xff\xfe\0\0\n");
    writeln!(bytes, "{c}").unwrap();
    write(&chat.path, &bytes);
    let report = sandbox.first_json(&["import"]);
    assert_eq!(report["invalid"], 3);
    assert_eq!(report["unknown"], json!({ "hologram": 1 }));
    assert_eq!(
        field(&sandbox.json(&["load", &chat.id]), "text"),
        ["one", "a", "two", "b", "three", "c"]
    );
    has(&sandbox.ok(&["check"]), "1 of unknown type hologram");
    chat.lose();
    sandbox.ok(&["restore", &chat.id]);
    assert_eq!(std::fs::read(&chat.path).unwrap(), bytes);
}

#[test]
fn a_transcript_as_an_editor_saves_it_reads_the_same() {
    let transcript = Chat::new(&Sandbox::new(), 1).turn("café", "数据库").text();
    let with_bom = format!("\u{feff}{transcript}");
    let utf16 = with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_crlf = transcript.replace('\n', "\r\n");
    let with_blank_lines = format!("\n{}", transcript.replace('\n', "\n \n"));
    let without_last_newline = transcript.trim_end();
    let variants: [Vec<u8>; 5] = [
        with_bom.into(),
        with_crlf.into(),
        with_blank_lines.into(),
        without_last_newline.into(),
        utf16,
    ];
    for variant in variants {
        let sandbox = Sandbox::new();
        let chat = Chat::new(&sandbox, 1);
        write(&chat.path, variant);
        assert_eq!(sandbox.json(&["import"])[0]["invalid"], 0);
        assert_eq!(
            field(&sandbox.json(&["load", &chat.id]), "text"),
            ["café", "数据库"]
        );
    }
}

#[test]
fn an_unreadable_file_is_named_and_the_rest_go_on() {
    let sandbox = Sandbox::new();
    Chat::saved(&sandbox, 1, "fine");
    write(
        &sandbox.home.join(".hermes/state.db"),
        "this is no database, though it is long enough to be taken for one",
    );
    for command in ["import", "check"] {
        sandbox.run(&[command]).partly_fails("state.db");
    }
    assert_eq!(sandbox.ids(&["list"]).len(), 1);
}

#[test]
fn a_file_that_is_no_transcript_is_refused_by_name() {
    let sandbox = Sandbox::new();
    write(&sandbox.project.join("package.json"), r#"{"name":"shop"}"#);
    let ran = sandbox
        .run(&["import", "package.json", "missing.jsonl"])
        .partly_fails("package.json");
    has_all(&ran.err, &["missing.jsonl", "OpenAI"]);
}

#[test]
fn a_bad_config_gets_one_line_that_names_the_key() {
    let sandbox = Sandbox::new();
    for (config, named) in [
        ("max_context_tokens = 'many'", "line 1"),
        ("max_contxt_tokens = 5", "max_contxt_tokens"),
        (
            "max_context_tokens = 1000\ncompression_threshold = 2000",
            "compression_threshold",
        ),
        ("[sources]\nnonesuch = ['/x']", "nonesuch"),
        (
            "[sources]\nexclude_projects = ['acme']",
            "exclude_projects stands in a [section]; move it to the top",
        ),
        (
            "[prices.house]\ninput = 1\noutput = 1\nmachine = 'laptop'",
            "machine stands in a [section]",
        ),
    ] {
        sandbox.configure(config);
        let ran = sandbox.run(&["list"]).fails("config.toml").fails(named);
        assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
    }
    sandbox.configure("\u{feff}\r\nmax_context_tokens = 5000\r\n");
    sandbox.ok(&["list"]);
}

#[test]
fn absurd_nesting_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let nested = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    write(
        &sandbox.project.join("deep.json"),
        format!(r#"[{{"role":"user","content":{nested}}}]"#),
    );
    sandbox
        .run(&["import", "deep.json"])
        .partly_fails("deep.json");
}

#[test]
fn a_compressed_file_that_expands_without_end_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let frame = zstd::encode_all(&vec![b'\n'; 1 << 24][..], 1).unwrap();
    let name = "rollout-2026-01-01T00-00-00-01a05c4d-d5c0-7a03-a25c-05caa5f51e8e.jsonl.zst";
    write(
        &sandbox.home.join(".codex/sessions/2026/01/01").join(name),
        frame.repeat(4096),
    );
    sandbox.run(&["import"]).partly_fails(name);
}

#[test]
#[ignore = "large: run it on a release build"]
fn a_50_mb_line_imports_whole_and_a_line_over_256_mb_is_refused() {
    let sandbox = Sandbox::new();
    let long = Chat::new(&sandbox, 1)
        .prompt("dump")
        .shell_ok("cat log", &(noise(1, 50_000).repeat(125) + "capybara"))
        .save();
    let absurd = Chat::saved(&sandbox, 2, &"x ".repeat(135_000_000));
    sandbox.run(&["import"]).partly_fails(&absurd.id);
    has(
        text(&sandbox.json(&["search", "capybara"])[0]["hits"][0]["snippet"]),
        "capybara",
    );
    assert_eq!(sandbox.texts(&long.id, "tool_result")[0].len(), 50_000_008);
}

#[test]
#[ignore = "large: run it on a release build"]
fn a_2_gb_transcript_imports_within_a_fixed_allowance_of_memory() {
    let sandbox = Sandbox::new();
    let mut chat = Chat::saved(&sandbox, 1, "start");
    let filler = noise(1, 2500);
    let mut file = std::io::BufWriter::new(
        std::fs::File::options()
            .append(true)
            .open(&chat.path)
            .unwrap(),
    );
    for step in 0..100_000 {
        chat = chat.shell_ok("make", &format!("{filler} step{step}"));
        // The lines are emptied but stay, because the next ids depend on their number.
        let first_new = chat.lines.len() - 2;
        for line in &mut chat.lines[first_new..] {
            writeln!(file, "{}", std::mem::take(line)).unwrap();
        }
    }
    file.flush().unwrap();
    assert!(chat.path.metadata().unwrap().len() > 2_000_000_000);
    sandbox.shell("ulimit -d 600000 && $S import").ok();
    assert_eq!(sandbox.ids(&["search", "--exact", "step99999"]), [chat.id]);
}

#[test]
fn broken_json_is_named_with_its_place() {
    let sandbox = Sandbox::new();
    let message = r#"{"role":"user","content":"walrus"}"#;
    for (content, cause) in [
        (
            format!("[{},]", message.replace(',', ",\n")),
            "not valid JSON (expected value at line 2",
        ),
        ("".into(), "empty"),
    ] {
        write(&sandbox.project.join("chat.json"), content);
        sandbox.run(&["import", "chat.json"]).partly_fails(cause);
    }
    write(
        &sandbox.project.join("chat.jsonl"),
        format!("{message}\n{message},\n"),
    );
    has(
        &sandbox.run(&["list", "--from", "chat.jsonl"]).err,
        "1 line could not be read",
    );
}
