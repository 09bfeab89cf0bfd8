//! Reads one source's files, whole or from a checkpoint, and archives them.

use super::checkpoint::{self, Checkpoint, Tail, Watched};
use super::reading::{Outcome, Owner, Reading, Rules, Tools};
use crate::agents::{self, Continuation, Files, Source, SourceFile};
use crate::bundle::originals::{self, Candidate};
use crate::error::{Error, Result};
use crate::model::SessionId;
use crate::store::{Change, Fingerprint};

pub struct SourceReading<'a> {
    pub rules: &'a Rules,
    pub tools: &'a mut Tools,
    pub source: &'a Source,
    pub is_foreign: bool,
    /// What the source is remembered by. A path that the user named has none, and is read whole.
    pub key: Option<Fingerprint>,
    /// The source's files, redacted.
    pub files: &'a dyn Files,
    pub emit: &'a mut dyn FnMut(Change) -> Result<()>,
}

/// What came of it.
pub struct SourceRead {
    pub outcome: Outcome,
    /// The reader's own result.
    pub read: Result<()>,
    /// The failures to archive a file.
    pub failures: Vec<Error>,
    /// Where to go on when the source has grown.
    pub checkpoint: Option<Checkpoint>,
    /// False if the start of the transcript was taken on trust.
    pub is_certain: bool,
}

impl SourceRead {
    fn new(outcome: Outcome, read: Result<()>, checkpoint: Option<Checkpoint>) -> Self {
        Self {
            outcome,
            read,
            failures: Vec::new(),
            checkpoint,
            is_certain: true,
        }
    }
}

impl<'a> SourceReading<'a> {
    /// Emits the messages, and then the originals.
    pub fn run(mut self) -> Result<SourceRead> {
        let transcript = self.transcript_for_checkpoint();
        let resumable = transcript.and_then(|transcript| self.checkpoint_and_tail(transcript));
        if let Some(transcript) = transcript
            && let Some((checkpoint, tail)) = &resumable
            && let Some(mut done) = self.read_tail(transcript, checkpoint, tail)?
        {
            self.archive(&mut done, resumable.as_ref());
            return Ok(done);
        }
        let mut done = self.read_whole(transcript)?;
        self.archive(&mut done, None);
        Ok(done)
    }

    fn transcript_for_checkpoint(&self) -> Option<&'a SourceFile> {
        let can_continue = agents::reader(self.source.agent).ok()?.can_continue();
        let key = self.key.filter(|_| can_continue)?;
        checkpoint::transcript_of(self.source, self.tools.db.has_source(key).ok()?)
    }

    fn checkpoint_and_tail(&self, transcript: &SourceFile) -> Option<(Checkpoint, Tail)> {
        let excluded = &self.rules.excluded;
        let checkpoint =
            Checkpoint::load(&self.tools.db, excluded, self.key?, self.source, transcript)?;
        // A file that cannot be read fails again when it is read whole, and is reported then.
        let tail = Tail::read(self.files, transcript, &checkpoint, self.rules.check).ok()??;
        Some((checkpoint, tail))
    }

    /// With a `transcript`, it tries to leave a checkpoint.
    fn read_whole(&mut self, transcript: Option<&SourceFile>) -> Result<SourceRead> {
        let source = self.source;
        let reader = agents::reader(source.agent)?;
        let root = Some(source.root.as_path());
        let mut reading = Reading::new(self.rules, self.tools, root, self.is_foreign, self.emit);
        let Some(transcript) = transcript else {
            let read = reader.read(source.agent, self.files, &mut reading);
            return Ok(SourceRead::new(reading.finish()?, read, None));
        };
        let watched = Watched::from_start(self.files, source, transcript);
        let read = reader.read_on(source.agent, &watched, None, &mut reading);
        let outcome = reading.finish()?;
        Ok(match read {
            Ok(Continuation::From(state)) if outcome.is_whole() => {
                let checkpoint = watched.checkpoint(&self.rules.excluded, state, outcome.messages);
                SourceRead::new(outcome, Ok(()), checkpoint)
            }
            other => SourceRead::new(outcome, other.map(drop), None),
        })
    }

    /// `None`, with nothing emitted, if the file has to be read whole after all.
    fn read_tail(
        &mut self,
        transcript: &SourceFile,
        checkpoint: &Checkpoint,
        tail: &Tail,
    ) -> Result<Option<SourceRead>> {
        let source = self.source;
        let reader = agents::reader(source.agent)?;
        let mut changes = Vec::new();
        let mut collect = |change| {
            changes.push(change);
            Ok(())
        };
        let root = Some(source.root.as_path());
        let mut reading = Reading::new(self.rules, self.tools, root, self.is_foreign, &mut collect);
        reading.outcome.messages = checkpoint.messages;
        let watched =
            Watched::from_start(self.files, source, transcript).going_on(checkpoint, tail);
        let state = Some(checkpoint.reader_state.as_slice());
        let read = reader.read_on(source.agent, &watched, state, &mut reading);
        let outcome = reading.finish()?;
        let next = match read {
            _ if !outcome.is_whole() => return Ok(None),
            Err(_) | Ok(Continuation::Failed) => return Ok(None),
            Ok(Continuation::Impossible) => None,
            Ok(Continuation::From(state)) => {
                watched.checkpoint(&self.rules.excluded, state, outcome.messages)
            }
        };
        changes.into_iter().try_for_each(&mut *self.emit)?;
        Ok(Some(SourceRead {
            is_certain: tail.is_certain,
            ..SourceRead::new(outcome, Ok(()), next)
        }))
    }

    fn archive(&mut self, done: &mut SourceRead, resumed: Option<&(Checkpoint, Tail)>) {
        let Owner::Session(id) = done.outcome.owner else {
            return;
        };
        for file in &self.source.files {
            let tail = match resumed {
                Some((checkpoint, _)) if checkpoint.has_archived(file) => continue,
                Some((_, tail)) if file.is_transcript => Some(tail),
                _ => None,
            };
            done.failures
                .extend(self.archive_file(id, file, tail).err());
        }
    }

    fn archive_file(
        &mut self,
        id: SessionId,
        file: &SourceFile,
        tail: Option<&Tail>,
    ) -> Result<()> {
        let Tools { db, encoder, .. } = &mut *self.tools;
        let held = db.generations(id, &file.name)?;
        if let Some((base, hasher, rest)) = tail.and_then(|tail| tail.after_longest(&held)) {
            return originals::extend(id, base, hasher, rest, encoder, self.emit);
        }
        let files = self.files;
        let candidate = Candidate {
            name: &file.name,
            is_transcript: file.is_transcript,
            size: file.size,
            path: &files.path(&file.name),
            open: &|| files.open(&file.name),
        };
        originals::archive(db, id, &held, &candidate, encoder, self.emit)
    }
}
