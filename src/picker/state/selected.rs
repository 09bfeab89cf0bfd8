//! The actions that concern the selected session.

use super::State;
use crate::archive::removal::{DeletionPlan, WhenBusy};
use crate::archive::rewind::Scope;
use crate::archive::search::Hit;
use crate::error::Result;
use crate::model::{MessageRange, Session};
use crate::picker::action::{Action, Choice, Purpose};
use crate::picker::mode::{Mode, PromptList};
use crate::reader::{GoOn, Reader, Start};
use crate::render::{Detail, Export, Format};
use crate::text::Redactor;

impl State<'_> {
    /// Returns a choice if the action ends the picker.
    pub(super) fn act_on_selected(&mut self, action: Action) -> Result<Option<Choice>> {
        let Some(session) = self.selected().map(|entry| entry.session.clone()) else {
            return Ok(None);
        };
        match (action, &self.mode) {
            (Action::Accept, Mode::List) => {
                return Ok(Some(Choice::GoOn(GoOn::Resume(session))));
            }
            (Action::Accept, Mode::Prompts(list)) => {
                return Ok(choice_at_prompt(session, list, Scope::Conversation));
            }
            (Action::RewindWith(scope), Mode::Prompts(list)) => {
                return Ok(choice_at_prompt(session, list, scope));
            }
            (Action::Accept, Mode::Naming(name)) => {
                self.archive.rename(session.id(), name)?;
                self.back_to_list();
            }
            (Action::Accept, Mode::Deleting) => self.delete(session)?,
            (Action::ChoosePrompt(purpose), _) => self.list_prompts(&session, purpose)?,
            (Action::Rename, _) => {
                self.mode = Mode::Naming(session.header.name.value.unwrap_or_default());
            }
            (Action::Delete, _) => self.mode = Mode::Deleting,
            (Action::Pin, _) => self.toggle_pin(&session)?,
            (Action::Export, _) => self.export(&session)?,
            _ => {}
        }
        Ok(None)
    }

    fn delete(&mut self, session: Session) -> Result<()> {
        let plan = DeletionPlan::to_trash(session);
        self.archive.delete(&plan, WhenBusy::Refuse)?;
        self.back_to_list();
        self.status = "Moved to the trash. `sessions undo` brings it back.".into();
        Ok(())
    }

    /// Opens the conversation at the message that matched, or else at its start.
    pub(super) fn reader(&self) -> Result<Option<Reader>> {
        let Some(entry) = self.selected() else {
            return Ok(None);
        };
        let mut start = Start {
            id: entry.session.id(),
            range: None,
            sought: None,
        };
        if let Some(hit) = &entry.hit {
            start.id = hit.subagent.unwrap_or(start.id);
            start.range = Some(MessageRange {
                first: hit.message,
                last: Some(hit.message),
            });
            start.sought = longest_match(hit).map(String::from);
        }
        Reader::open(self.archive, &start).map(Some)
    }

    fn list_prompts(&mut self, session: &Session, purpose: Purpose) -> Result<()> {
        let prompts = self.archive.prompts(session.id())?;
        self.mode = Mode::Prompts(PromptList {
            purpose,
            cursor: prompts.len().saturating_sub(1),
            prompts,
        });
        Ok(())
    }

    fn toggle_pin(&mut self, session: &Session) -> Result<()> {
        if session.header.pinned.value {
            self.archive.unpin(session.id())?;
        } else {
            self.archive.pin(session.id())?;
        }
        self.refresh();
        Ok(())
    }

    fn export(&mut self, session: &Session) -> Result<()> {
        let export = Export {
            format: Format::Markdown,
            detail: Detail::Full,
            redactor: &Redactor::masking(),
        };
        let folder = &self.archive.environment().cwd;
        let name = export.save_in(self.archive, session, folder)?;
        self.status = format!("Wrote {name}");
        Ok(())
    }
}

/// The longest run of matched words in a hit's snippet.
fn longest_match(hit: &Hit) -> Option<&str> {
    let runs = hit
        .highlights
        .chunk_by(|one, next| hit.snippet.get(one.end..next.start) == Some(" "));
    let texts = runs.filter_map(|run| hit.snippet.get(run.first()?.start..run.last()?.end));
    texts.max_by_key(|text| text.len())
}

/// `scope` counts only if the prompt is being chosen for a rewind.
fn choice_at_prompt(session: Session, list: &PromptList, scope: Scope) -> Option<Choice> {
    let prompt = list.selected()?.number;
    Some(match list.purpose {
        Purpose::Fork => Choice::Fork { session, prompt },
        Purpose::Rewind => Choice::Rewind {
            session,
            prompt,
            scope,
        },
    })
}
