//! A session's originals, as if they were the agent's files.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::PathBuf;

use foldhash::HashMap;

use crate::agents::{self, Evidence, Files, Sink};
use crate::error::{Error, Result};
use crate::model::{
    Digest, Header, Kind, Message, MessageKey, Session, SessionId, Timestamp, Transcript,
};
use crate::store::{Db, Original, decompress};

/// One generation of each of a session's files.
pub struct StoredFiles<'a> {
    db: &'a Db,
    session: &'a Session,
    pub files: BTreeMap<String, Original>,
    /// The generations that replace some of these in the next state of the history.
    successors: Vec<Original>,
}

impl<'a> StoredFiles<'a> {
    /// For each file, the generation that ranks highest.
    fn best<K: Ord>(
        db: &'a Db,
        session: &'a Session,
        mut all: Vec<Original>,
        rank: impl Fn(&Original) -> K,
    ) -> Self {
        all.sort_by_key(rank);
        Self {
            db,
            session,
            files: all
                .into_iter()
                .map(|original| (original.path.clone(), original))
                .collect(),
            successors: Vec::new(),
        }
    }

    /// Each state that the files have had, oldest first.
    pub fn history(
        db: &'a Db,
        session: &'a Session,
    ) -> Result<impl DoubleEndedIterator<Item = Self> + use<'a>> {
        let all = db.originals(session.id())?;
        let last = all
            .iter()
            .map(|original| original.generation)
            .max()
            .unwrap_or(0);
        let by_path: Vec<Vec<Original>> = all
            .chunk_by(|a, b| a.path == b.path)
            .map(<[_]>::to_vec)
            .collect();
        Ok((1..=last).map(move |number| {
            let mut state = Self {
                db,
                session,
                files: BTreeMap::new(),
                successors: Vec::new(),
            };
            for generations in &by_path {
                let count = generations.partition_point(|file| file.generation <= number);
                let (so_far, later) = generations.split_at(count);
                if let Some(file) = so_far.last() {
                    state.files.insert(file.path.clone(), file.clone());
                }
                state.successors.extend(later.first().cloned());
            }
            state
        }))
    }

    pub fn fullest(db: &'a Db, session: &'a Session) -> Result<Self> {
        Ok(Self::best(
            db,
            session,
            db.originals(session.id())?,
            |original| (original.size, original.generation),
        ))
    }

    /// The latest state that reaches the session's head: what the agent should go on from.
    pub fn current(db: &'a Db, session: &'a Session) -> Result<Self> {
        let mut history = Self::history(db, session)?;
        let first = history.next();
        let mut was_rewritten = false;
        for files in history.rev() {
            if files.reaches_head() {
                return Ok(files);
            }
            was_rewritten = true;
        }
        let fullest = Self::fullest(db, session)?;
        // The first generation may have gone on after a longer one was archived beside it.
        if was_rewritten
            && !fullest.reaches_head()
            && let Some(first) = first.filter(Self::reaches_head)
        {
            return Ok(first);
        }
        Ok(fullest)
    }

    fn reaches_head(&self) -> bool {
        let mut findings = Findings::new(self.db, self.session);
        self.read(&mut findings).is_ok() && findings.reaches_head
    }

    /// True for a transcript that holds the session's head, without the help of another.
    pub fn holds_head(&self, transcript: &Original) -> bool {
        if !transcript.is_transcript {
            return false;
        }
        let mut files = self.files.clone();
        files.retain(|path, file| !file.is_transcript || *path == transcript.path);
        let alone = Self {
            files,
            successors: Vec::new(),
            ..*self
        };
        alone.reaches_head()
    }

    /// What only the originals hold: earlier contents of edited files, and the data of attachments.
    pub fn findings(db: &'a Db, session: &'a Session) -> Result<Findings<'a>> {
        let mut findings = Findings::new(db, session);
        for files in Self::history(db, session)? {
            match files.read(&mut findings) {
                Err(Error::Refused { .. }) => {}
                other => other?,
            }
        }
        Ok(findings)
    }

    /// A state gives nothing if the next one repeats it. A database leaves a generation at every
    /// turn, and reading them all would read the first turn as often as there are turns.
    pub(super) fn read(&self, sink: &mut dyn Sink) -> Result<()> {
        if self.is_repeated() {
            return Ok(());
        }
        agents::reader(self.session.agent())?.read(self.session.agent(), self, sink)
    }

    fn is_repeated(&self) -> bool {
        !self.successors.is_empty()
            && self.successors.iter().all(|next| {
                let file = self.files.get(&next.path);
                // What cannot be compared is read, and any fault is reported then.
                file.is_some_and(|file| repeats(self.db, file, next).unwrap_or(false))
            })
    }
}

fn repeats(db: &Db, file: &Original, next: &Original) -> Result<bool> {
    if !agents::is_rows(&file.path) {
        return Ok(false);
    }
    let start = db.first_difference(file, next)?.unwrap_or(0);
    Ok(agents::repeats_rows(
        &end_of(db, file, start)?,
        &end_of(db, next, start)?,
    ))
}

/// The bytes from the chunk at `from` on.
fn end_of(db: &Db, file: &Original, from: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    db.each_chunk(file.id, from, |start, frame| {
        let chunk = decompress(frame)?;
        if db.chunk_hash(file, start)? != Some(Digest::of(&chunk)) {
            return Err(Error::Damaged("part of an original is altered".into()));
        }
        bytes.extend(chunk);
        Ok(())
    })?;
    Ok(bytes)
}

impl Files for StoredFiles<'_> {
    fn transcripts(&self) -> Vec<String> {
        let transcripts = self.files.values().filter(|file| file.is_transcript);
        transcripts.map(|file| file.path.clone()).collect()
    }

    fn side_files(&self) -> Vec<String> {
        let side_files = self.files.values().filter(|file| !file.is_transcript);
        side_files.map(|file| file.path.clone()).collect()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.db.open_original(
            self.files.get(name).ok_or(io::ErrorKind::NotFound)?,
        )))
    }

    fn path(&self, name: &str) -> PathBuf {
        format!("{name} (archived with {})", self.session.id()).into()
    }

    fn modified(&self, _: &str) -> Timestamp {
        self.session.started()
    }
}

/// A sink that stores nothing.
pub struct Findings<'a> {
    db: &'a Db,
    session: &'a Session,
    reaches_head: bool,
    pub evidence: Evidence,
    /// Each attachment as a URL that holds its data.
    pub attachments: HashMap<MessageKey, String>,
}

impl<'a> Findings<'a> {
    fn new(db: &'a Db, session: &'a Session) -> Self {
        Self {
            db,
            session,
            reaches_head: false,
            evidence: Evidence::default(),
            attachments: HashMap::default(),
        }
    }
}

impl Sink for Findings<'_> {
    fn open(&mut self, _: &Header) -> Result<()> {
        Ok(())
    }

    fn message(&mut self, _: SessionId, message: Message) -> Result<()> {
        self.reaches_head |= self.session.header.head.value == Some(message.key);
        if message.kind == Kind::Attachment {
            self.attachments.insert(message.key, message.text);
        }
        Ok(())
    }

    fn close(&mut self, _: Header) -> Result<()> {
        Ok(())
    }

    fn held(&mut self, _: SessionId) -> Result<Option<Transcript>> {
        self.db.transcript(self.session.id()).map(Some)
    }

    fn evidence(&mut self) -> Option<&mut Evidence> {
        Some(&mut self.evidence)
    }
}
