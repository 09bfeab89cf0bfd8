//! The actions that concern the selected session.

use super::State;
use crate::archive::removal::{DeletionPlan, WhenBusy};
use crate::archive::rewind::Scope;
use crate::error::Result;
use crate::model::Session;
use crate::picker::action::{Action, Choice, Purpose};
use crate::picker::mode::{Mode, PromptList, Reader};
use crate::render::{Detail, Export, Format};
use crate::text::Redactor;

impl State<'_> {
    /// Returns a choice if the action ends the picker.
    pub(super) fn act_on_selected(&mut self, action: Action) -> Result<Option<Choice>> {
        let Some(session) = self.selected().map(|entry| entry.session.clone()) else {
            return Ok(None);
        };
        match (action, &self.mode) {
            (Action::Accept, Mode::List | Mode::Reading(_)) => {
                return Ok(Some(Choice::Resume(session)));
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
            (Action::Read, _) => self.read(&session)?,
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
    fn read(&mut self, session: &Session) -> Result<()> {
        let mut messages = self.archive.active_branch(session.id())?;
        messages.retain(|message| message.kind.is_counted());
        let hit = self.selected().and_then(|entry| entry.hit.as_ref());
        let matched = match hit {
            Some(hit) if hit.subagent.is_none() => messages
                .iter()
                .position(|message| message.number == hit.message),
            _ => None,
        };
        self.mode = Mode::Reading(Reader {
            messages,
            top_message: matched.unwrap_or(0),
            top_line: 0,
        });
        Ok(())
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
