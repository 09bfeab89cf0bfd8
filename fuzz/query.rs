//! Only a blank query makes a search fail.
#![no_main]

use std::sync::LazyLock;

use sessions::{Archive, Message, NewSession, SearchOptions};

static ARCHIVE: LazyLock<Archive> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join(format!("sessions-fuzz-{}", std::process::id()));
    let archive = Archive::open(folder).unwrap();
    let texts = [
        "a NOT b OR \"c\" C++ C# loadUserConfig src/pool.rs --dry-run",
        "数据库 のバグ 한국어 café İß ﬁ \u{1b}[1mx",
    ];
    archive
        .append_all(
            archive.create(&NewSession::default()).unwrap(),
            texts.map(Message::prompt),
        )
        .unwrap();
    archive
});

libfuzzer_sys::fuzz_target!(|query: &str| {
    let found = ARCHIVE.search(query, &SearchOptions::default());
    assert_eq!(found.is_err(), query.trim().is_empty(), "{found:?}");
});
