use std::cell::RefCell;

use super::batch::{Batch, CutText};
use super::*;
use crate::embedding::tiny_model::write_tiny_model;
use crate::store::{Coverage, PassageId, TextId};
use crate::{Archive, Message, NewSession, Timestamp};

struct Fixture {
    archive: Archive,
    home: Home,
    embedder: Embedder,
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_tiny_model(&folder.path().join("tiny"), &["cat kitten", "car truck"]);
        let config = "[meaning]\nmodel = './tiny'";
        files::write(&folder.path().join("config.toml"), config).unwrap();
        let home = Home::open(folder.path()).unwrap();
        Self {
            archive: Archive::open(&folder).unwrap(),
            embedder: embedder_of(&home),
            home,
            folder,
        }
    }

    fn add(&self, message: Message) -> TextId {
        let session = self.archive.create(&NewSession::default()).unwrap();
        let text = message.text.clone();
        self.archive.append(session, message).unwrap();
        let db = self.home.store.read().unwrap();
        let mut found = None;
        let all = TextId(0)..=db.last_text().unwrap();
        db.scan_texts(all, |id, stored| {
            found = found.or((stored == text).then_some(id))
        })
        .unwrap();
        found.unwrap()
    }

    fn say(&self, text: &str) -> TextId {
        self.add(Message::reply(text))
    }

    fn work_off(&self) -> usize {
        let store = &self.home.store;
        self.embedder.work_off(store, &|_, _| {}).unwrap()
    }

    /// In hundredths.
    fn similarities(&self, query: &str, passages: &[PassageId], most: usize) -> Vec<Option<i32>> {
        let store = &self.home.store;
        let query = self.embedder.embed_query(query).unwrap();
        let db = store.read().unwrap();
        let found = self
            .embedder
            .similarities(store, &db, &query, passages, most);
        let hundredths = |similarity: f32| (similarity * 100.0).round() as i32;
        let found = found.unwrap().into_iter();
        found.map(|similarity| similarity.map(hundredths)).collect()
    }

    fn nearest(&self, query: &str, count: usize, left_out: &[TextId]) -> Vec<TextId> {
        let store = &self.home.store;
        let query = self.embedder.embed_query(query).unwrap();
        let db = store.read().unwrap();
        let keep = |text| Ok(!left_out.contains(&text));
        let found = self.embedder.nearest(store, &db, &query, count, keep);
        let found = found.unwrap().into_iter();
        found.map(|neighbour| neighbour.passage.text).collect()
    }

    fn coverage(&self) -> Coverage {
        let db = self.home.store.read().unwrap();
        self.embedder.coverage(&db).unwrap()
    }
}

fn embedder_of(home: &Home) -> Embedder {
    match Meaning::new(home, &Environment::default()).state() {
        ModelState::Ready(embedder) => embedder,
        ModelState::Unusable(error) => panic!("{error}"),
        ModelState::NotSetUp => panic!("no model is set up"),
    }
}

fn passage(text: TextId, index: usize) -> PassageId {
    PassageId { text, index }
}

#[test]
fn the_nearest_passages_come_first_of_those_that_are_kept() {
    let fixture = Fixture::new();
    // Each has more of the other topic than the one before.
    let texts: Vec<_> = (0..12)
        .map(|cars| fixture.say(&format!("cat cat cat {}", "car ".repeat(cars))))
        .collect();
    assert_eq!(fixture.nearest("kitten", 3, &[]), []);
    fixture.work_off();
    assert_eq!(fixture.nearest("kitten", 3, &[]), texts[..3]);
    assert_eq!(fixture.nearest("kitten", 2, &texts[..9]), texts[9..11]);
    assert_eq!(fixture.nearest("kitten", usize::MAX, &[]), texts);
    assert_eq!(fixture.nearest("kitten", 0, &[]), []);
}

#[test]
fn a_search_embeds_within_its_budget_and_the_backlog_is_the_rest() {
    let fixture = Fixture::new();
    let text = fixture.say(&["cat ".repeat(175), "car ".repeat(175), "cat car".into()].concat());
    let wanted = [9, 2, 0, 1].map(|index| passage(text, index));
    let expected = [None, Some(71), Some(100), None];
    assert_eq!(fixture.similarities("kitten", &wanted, 2), expected);
    assert_eq!(fixture.similarities("kitten", &wanted, 0), expected);
    assert_eq!(fixture.coverage().embedded, 0);

    assert_eq!(fixture.work_off(), 1);
    assert_eq!(fixture.similarities("truck", &wanted, 0)[3], Some(100));
    assert_eq!(fixture.coverage().embedded, 1);
    assert_eq!(fixture.work_off(), 0);
}

#[test]
fn only_the_start_of_a_long_text_is_embedded() {
    let fixture = Fixture::new();
    fixture.say(&"cat ".repeat(10_000));
    assert_eq!(fixture.work_off(), batch::EMBEDDED_BYTES.div_ceil(700));
    assert_eq!(fixture.coverage().embedded, 1);
}

#[test]
fn the_backlog_starts_with_what_was_said_last_and_stores_as_it_goes() {
    let fixture = Fixture::new();
    let say_at = |day: i64| {
        let mut message = Message::reply(format!("{day} {}", "cat ".repeat(4000)));
        message.time = Timestamp::from_millis(day * 86_400_000);
        fixture.add(message)
    };
    let cores = std::thread::available_parallelism().unwrap().get() as i64;
    let newest = say_at(9000);
    let oldest = say_at(1);
    for day in 0..3 * cores {
        say_at(2 + day);
    }
    let seen = RefCell::new(Vec::new());
    let look = |_, _| {
        let wanted = [passage(newest, 0), passage(oldest, 0)];
        seen.borrow_mut()
            .push(fixture.similarities("cat", &wanted, 0));
    };
    fixture
        .embedder
        .work_off(&fixture.home.store, &look)
        .unwrap();
    let seen = seen.into_inner();
    assert_eq!(seen[0], [Some(100), None]);
    assert_eq!(seen[seen.len() - 1], [Some(100), Some(100)]);
}

#[test]
fn a_busy_archive_is_searched_at_once_and_keeps_no_vector() {
    let fixture = Fixture::new();
    let wanted = [passage(fixture.say("cat"), 0)];
    let during_a_write = fixture
        .home
        .store
        .write(|_| Ok(fixture.similarities("kitten", &wanted, 1)));
    assert_eq!(during_a_write.unwrap(), [Some(100)]);
    assert_eq!(fixture.similarities("kitten", &wanted, 0), [None]);
}

#[test]
fn a_vector_that_comes_after_its_text_has_gone_is_dropped() {
    let fixture = Fixture::new();
    let store = &fixture.home.store;
    let text = fixture.say("cat");
    let mut batch = Batch::default();
    let cut = CutText::read(&store.read().unwrap(), text).unwrap();
    assert!(batch.add(&cut.unwrap(), passage(text, 0)));
    let vectors = batch.embed(&fixture.embedder.model).unwrap();

    let session = fixture.archive.list(&Default::default()).unwrap()[0].id();
    let removal = crate::store::Removal::Delete;
    store
        .write(|writer| writer.remove(session, removal))
        .unwrap();
    assert_eq!(fixture.say("car"), text, "the id is used again");
    let rows = batch.rows(&vectors);
    store.keep_vectors(fixture.embedder.key, &rows).unwrap();
    assert!(!store.read().unwrap().has_vectors().unwrap());
}

#[test]
fn another_model_does_not_use_the_vectors_of_the_one_before() {
    let mut fixture = Fixture::new();
    let text = fixture.say("cat");
    fixture.work_off();
    write_tiny_model(&fixture.folder.path().join("tiny"), &["car truck", "cat"]);
    fixture.embedder = embedder_of(&fixture.home);
    assert_eq!(fixture.nearest("cat", 1, &[]), []);
    assert_eq!(fixture.work_off(), 1);
    assert_eq!(
        fixture.similarities("cat", &[passage(text, 0)], 0),
        [Some(100)]
    );
}

#[test]
fn no_damage_to_a_model_gets_past_its_state() {
    let fixture = Fixture::new();
    let meaning = || Meaning::new(&fixture.home, &Environment::default());
    for name in ["model.onnx", "tokenizer.json"] {
        let path = fixture.folder.path().join("tiny").join(name);
        let sound = std::fs::read(&path).unwrap();
        for place in 0..sound.len() {
            let mut altered = sound.clone();
            altered[place] ^= 1 << (place % 8);
            std::fs::write(&path, altered).unwrap();
            assert!(!matches!(meaning().state(), ModelState::NotSetUp));
        }
        std::fs::write(&path, &sound[..sound.len() / 2]).unwrap();
        assert!(matches!(meaning().state(), ModelState::Unusable(_)));
        std::fs::write(&path, sound).unwrap();
    }
}
