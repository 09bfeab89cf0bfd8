//! Exports that are damaged, or past a limit.

use super::*;

#[test]
fn a_bad_item_or_a_cut_costs_only_itself() {
    let chatgpt = sample("chatgpt");
    let (loaf, boat) = (chatgpt[0].to_string(), chatgpt[1].to_string());
    for (json, said) in [
        (
            format!("[{{oops}}, null, {loaf}]"),
            "item 1 and 1 more were left out",
        ),
        (format!("[{loaf}, {}", &boat[..200]), "cut short"),
    ] {
        let sandbox = Sandbox::new();
        import_file(&sandbox, "conversations.json", json).partly_fails(said);
        assert_eq!(sandbox.ids(&["list"]), [LOAF]);
    }
}

#[test]
fn a_conversation_past_the_limit_is_refused_and_the_next_is_read() {
    let sandbox = Sandbox::new();
    let huge = format!(
        r#"{{"id":"x","mapping":{{}},"title":"{}"}}"#,
        "x".repeat(64 << 20)
    );
    let json = format!("[{huge},{}]", sample("chatgpt")[1]);
    import_file(&sandbox, "conversations.json", json).partly_fails("more than 64 MB");
    assert_eq!(sandbox.ids(&["list"]), [BOAT]);
}

#[test]
fn a_zip_that_cannot_be_taken_says_why() {
    let list = sample("chatgpt").to_string();
    let sound = zipped(&[("conversations.json", &list)]);
    let bomb = zipped(&[("conversations.json", &(list + &" ".repeat(16 << 20)))]);
    // A bomb that gives its size as 100 bytes, in the list of entries at the file's end.
    let mut liar = bomb.clone();
    let entry = liar.windows(4).rposition(|at| at == b"PK\x01\x02").unwrap();
    liar[entry + 24..entry + 28].copy_from_slice(&100_u32.to_le_bytes());
    for (bytes, said) in [
        (
            zipped(&[("notes.txt", "Hello")]),
            "holds no conversations.json",
        ),
        (
            zipped(&[("conversations.json", "[]")]),
            "holds no conversation in",
        ),
        (sound[..sound.len() / 2].to_vec(), "damaged or cut short"),
        (bomb, "limit of 200 times"),
        (liar, "larger than its declared"),
        (with_empty_entries(100_001, 6), "limit of 100000 entries"),
        (with_empty_entries(600, 60_000), "limit of 32 MB"),
    ] {
        let sandbox = Sandbox::new();
        let ran = import_file(&sandbox, "export.zip", bytes).partly_fails(said);
        has(&ran.err, "export.zip");
        assert_eq!(count(&sandbox, "sessions"), 0);
    }
}

fn with_empty_entries(entries: usize, name_length: usize) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let padding = "x".repeat(name_length);
    for number in 0..entries {
        zip.start_file(format!("{padding}{number}"), options)
            .unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_damaged_export_in_a_named_folder_is_reported() {
    let list = sample("chatgpt").to_string();
    let sound = zipped(&[("conversations.json", &list)]);
    for (name, bytes, said) in [
        ("export.zip", &sound[..200], "damaged or cut short"),
        (
            "conversations.json",
            &list.as_bytes()[..200],
            "not valid JSON",
        ),
        ("conversations-001.json", &[][..], "it is empty"),
    ] {
        let sandbox = Sandbox::new();
        write(&sandbox.project.join(name), bytes);
        write(&sandbox.project.join("sound.zip"), &sound);
        let ran = sandbox.run(&["import", "--mine", "."]).partly_fails(said);
        has(&ran.err, name);
        assert_eq!(sandbox.ids(&["list"]), [BOAT, LOAF]);
    }
}
