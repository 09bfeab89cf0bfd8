//! What is done with the step under the cursor: bookmarks, copies, resuming and forking.

use super::Reader;
use crate::archive::thread::Step;
use crate::error::{Error, Result};
use crate::reader::action::{Copied, GoOn, Mode, Question};
use crate::render::block::Body;
use crate::text::one_line;

/// The note of a bookmark for which nothing was typed.
const PLAIN_BOOKMARK: &str = "Bookmark";
/// Terminals drop a longer text without a word.
const MOST_BYTES_COPIED: usize = 500_000;

impl Reader {
    /// The message under the cursor that has a note, with the note.
    fn bookmark(&self) -> Option<(u32, &String)> {
        self.pane.document.bookmarks_on(self.pane.item()?).next()
    }

    pub(super) fn ask_for_bookmark(&mut self) {
        let note = self.bookmark().map(|(_, note)| one_line(note));
        self.mode = Mode::Typing(Question::Bookmark, note.unwrap_or_default());
    }

    pub(super) fn set_bookmark(&mut self, text: &str) -> Result<()> {
        let marked = self.bookmark().map(|(number, _)| number);
        let Some(number) = marked.or(self.pane.number()) else {
            return Ok(());
        };
        if self.archive.is_throwaway() {
            return Err(Error::invalid(
                "--from keeps nothing, so this would be lost",
                "`sessions import PATH` keeps it",
            ));
        }
        let note = match text.trim() {
            "" => PLAIN_BOOKMARK,
            note => note,
        };
        self.archive.set_note(self.id(), Some(number), note)?;
        self.pane.change_look(|look| {
            look.bookmarks.insert(number, note.into());
        });
        self.status = format!("Bookmarked {}:{number}.", self.id().short());
        Ok(())
    }

    pub(super) fn remove_bookmark(&mut self) -> Result<()> {
        let Some((number, _)) = self.bookmark() else {
            self.status = "There is no bookmark here.".into();
            return Ok(());
        };
        let note = self.archive.remove_note(self.id(), Some(number))?;
        self.pane.change_look(|look| {
            look.bookmarks.remove(&number);
        });
        // The text is shown, since nothing else can bring it back.
        self.status = format!("Removed the bookmark: {note}");
        Ok(())
    }

    pub(super) fn text_to_copy(&mut self, what: Copied) -> Result<Option<String>> {
        let step = self.pane.item().filter(|item| item.turnoff.is_none());
        let shown = step.map(|item| self.pane.document.load(item)).transpose()?;
        let text = shown.flatten().and_then(|shown| match what {
            Copied::Text => Some(text_of(shown.block.body)),
            Copied::Output => output_of(shown.block.body),
            Copied::Reference => Some(format!("{}:{}", self.id().short(), shown.block.number)),
        });
        let Some(text) = text.filter(|text| !text.is_empty()) else {
            self.status = "There is no such text to copy here.".into();
            return Ok(None);
        };
        if text.len() > MOST_BYTES_COPIED {
            return Err(Error::invalid(
                "this is too long for a terminal's clipboard",
                "`sessions show SESSION:N` prints it",
            ));
        }
        self.status = match text.lines().count() {
            1 => format!("Copied {text}"),
            lines => format!("Copied {lines} lines."),
        };
        Ok(Some(text))
    }

    pub(super) fn offer_to_resume(&mut self) {
        let thread = self.pane.document.thread();
        let question = if thread.session.header.supervisor().is_some() {
            "Resume the session that started this sub-agent?"
        } else if thread.is_active {
            "Resume this session?"
        } else {
            "Resume the active branch? (f forks this one.)"
        };
        let how = GoOn::Resume(thread.session.clone());
        self.mode = Mode::Confirming(question.into(), Box::new(how));
    }

    pub(super) fn offer_to_fork(&mut self) {
        let thread = self.pane.document.thread();
        let position = self.pane.item().map(|item| item.position);
        let Some(last) = position.and_then(|position| end_of_fork(&thread.steps, position)) else {
            self.status = "There is no conversation to fork here.".into();
            return;
        };
        let question = format!("Go on in a fork that ends with message {last}?");
        let how = GoOn::Fork(thread.session.clone(), last);
        self.mode = Mode::Confirming(question, Box::new(how));
    }
}

/// The last message of a fork from this position. From a prompt, as in the picker, that is the end
/// of its turn, since an agent cannot go on from a question without an answer.
fn end_of_fork(steps: &[Step], position: usize) -> Option<u32> {
    let mut end = position + 1;
    if steps[position].starts_turn {
        let rest_of_turn = steps[end..].iter().take_while(|step| !step.starts_turn);
        end += rest_of_turn.count();
    }
    let is_conversation = |step: &&Step| step.kind.is_in_tree() && !step.awaits_result();
    Some(steps[..end].iter().rfind(is_conversation)?.number)
}

fn text_of(body: Body) -> String {
    match body {
        Body::Prompt(text)
        | Body::Reply(text)
        | Body::Thinking(text)
        | Body::Summary(text)
        | Body::Note(_, text) => text,
        Body::Attachment { description, .. } => description,
        Body::Form(form, _) => form.plain(),
        Body::Tool(tool) => tool.input.map_or(tool.subject, |input| input.text),
    }
}

fn output_of(body: Body) -> Option<String> {
    match body {
        Body::Tool(tool) => tool.output,
        Body::Form(_, output) => output,
        _ => None,
    }
}
