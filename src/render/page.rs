//! A session as it is read: blocks in order, each call with its result, all text filtered.

use foldhash::HashMap;
use similar::TextDiff;

use crate::agents::tools::{Action, Call, Edit};
use crate::archive::export::ExportSource;
use crate::error::Result;
use crate::model::SessionId;
use crate::model::tool;
use crate::model::{Kind, Label, Message, MessageKey, Session, Timestamp};
use crate::text::{Redactor, one_line, shorten};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Prompts, replies and summaries of the active branch.
    Dialogue,
    #[default]
    Full,
    /// Also what the agent injected.
    WithContext,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pictures {
    Described,
    Embedded,
}

pub struct Page {
    pub session: Session,
    pub blocks: Vec<Block>,
    pub events: Vec<(Timestamp, String, String)>,
    /// Turns that were rewound.
    pub abandoned: Vec<Vec<Block>>,
    pub subagents: Vec<Page>,
}

pub struct Block {
    pub number: u32,
    pub time: Timestamp,
    pub body: Body,
}

pub enum Body {
    Prompt(String),
    Reply(String),
    Thinking(String),
    Summary(String),
    Tool(ToolUse),
    /// A label, and text that is shown as it stands.
    Note(&'static str, String),
    /// Its description, and for an image on request its data URL.
    Attachment(String, Option<String>),
}

pub struct ToolUse {
    pub name: String,
    pub subject: String,
    /// A language, and text in it.
    pub input: Option<(&'static str, String)>,
    pub output: Option<String>,
    pub failed: bool,
}

impl Body {
    /// Whose turn it belongs to. `None` goes on with the turn before it.
    pub fn speaker(&self) -> Option<&'static str> {
        match self {
            Self::Prompt(_) | Self::Note("Command" | "Shell command", _) => Some("User"),
            Self::Reply(_) | Self::Thinking(_) | Self::Tool(_) => Some("Assistant"),
            Self::Summary(_) => Some("Compaction"),
            Self::Note(..) | Self::Attachment(..) => None,
        }
    }
}

/// The blocks by turn, each with its speaker.
pub fn turns(blocks: &[Block]) -> Vec<(&'static str, &[Block])> {
    let (mut turns, mut start, mut speaker) = (Vec::new(), 0, "User");
    for (index, block) in blocks.iter().enumerate() {
        let Some(next) = block
            .body
            .speaker()
            .filter(|next| *next != "Assistant" || speaker != *next)
        else {
            continue;
        };
        turns.extend((index > start).then(|| (speaker, &blocks[start..index])));
        (start, speaker) = (index, next);
    }
    turns.extend((start < blocks.len()).then(|| (speaker, &blocks[start..])));
    turns
}

impl Page {
    pub fn load(
        source: &ExportSource,
        id: SessionId,
        detail: Detail,
        pictures: Pictures,
        redactor: &Redactor,
    ) -> Result<Self> {
        let mut page = Self::alone(source, id, detail, pictures, redactor)?;
        if detail > Detail::Dialogue {
            for member in source.subagents(id)? {
                page.subagents.push(Self::alone(
                    source,
                    member.id(),
                    detail,
                    pictures,
                    redactor,
                )?);
            }
        }
        Ok(page)
    }

    fn alone(
        source: &ExportSource,
        id: SessionId,
        detail: Detail,
        pictures: Pictures,
        redactor: &Redactor,
    ) -> Result<Self> {
        let transcript = source.transcript(id)?;
        let session = &transcript.session;
        let images = match pictures {
            Pictures::Embedded => source.images(&transcript)?,
            Pictures::Described => HashMap::default(),
        };
        let builder = Builder {
            detail,
            redactor,
            cwd: session.header.cwd.as_deref(),
            images,
        };
        let abandoned = transcript
            .abandoned()
            .into_iter()
            .filter(|_| detail > Detail::Dialogue);
        let event = |event: &Message| {
            (
                event.time,
                one_line(event.tool_name()),
                one_line(&redactor.filter(&event.text)),
            )
        };
        Ok(Self {
            session: redactor.session(&transcript.session),
            blocks: builder.blocks(&transcript.branch()),
            events: transcript.events().into_iter().map(event).collect(),
            abandoned: abandoned
                .map(|run| builder.blocks(&run))
                .filter(|blocks| !blocks.is_empty())
                .collect(),
            subagents: Vec::new(),
        })
    }

    /// Some of a session's messages, as they are given.
    pub fn excerpt(
        session: &Session,
        messages: &[&Message],
        detail: Detail,
        redactor: &Redactor,
    ) -> Vec<Block> {
        Builder {
            detail,
            redactor,
            cwd: session.header.cwd.as_deref(),
            images: HashMap::default(),
        }
        .blocks(messages)
    }

    /// Name and value of what is known about the session.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let (session, header) = (&self.session, &self.session.header);
        let facts = [
            ("agent", Some(session.agent().to_string())),
            ("project", header.project.clone()),
            ("branch", header.branch.clone()),
            ("model", header.model.clone()),
            ("started", Some(session.started().on_screen())),
            ("last active", Some(session.last_active().on_screen())),
        ];
        facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }
}

struct Builder<'a> {
    detail: Detail,
    redactor: &'a Redactor,
    cwd: Option<&'a str>,
    images: HashMap<MessageKey, String>,
}

impl Builder<'_> {
    fn filter(&self, text: &str) -> String {
        self.redactor
            .filter(text)
            .trim_end()
            .trim_start_matches('\n')
            .into()
    }

    fn blocks(&self, messages: &[&Message]) -> Vec<Block> {
        let (mut blocks, mut calls) = (Vec::<Block>::new(), HashMap::default());
        for message in messages
            .iter()
            .filter(|message| self.detail > Detail::Dialogue || message.kind.is_dialogue())
        {
            let text = || self.filter(&message.text);
            let body = match (message.kind, message.label()) {
                (Kind::Prompt, _) => Body::Prompt(text()),
                (Kind::Reply, _) => Body::Reply(text()),
                (Kind::Thinking, _) => Body::Thinking(text()),
                (Kind::Summary, _) => Body::Summary(text()),
                (Kind::Attachment, _) => {
                    Body::Attachment(text(), self.images.get(&message.key).cloned())
                }
                (Kind::ToolCall, _) => {
                    calls.insert(&message.call_id, blocks.len());
                    Body::Tool(self.call(message))
                }
                (Kind::ToolResult, _) => match calls
                    .remove(&message.call_id)
                    .map(|index| &mut blocks[index].body)
                {
                    Some(Body::Tool(call)) => {
                        (call.output, call.failed) = (Some(text()), message.failed);
                        continue;
                    }
                    _ => {
                        let name = one_line(message.tool_name());
                        Body::Tool(ToolUse {
                            name,
                            subject: String::new(),
                            input: None,
                            output: Some(text()),
                            failed: message.failed,
                        })
                    }
                },
                (_, Some(Label::Command)) => Body::Note("Command", text()),
                (_, Some(Label::Shell)) => Body::Note("Shell command", text()),
                (_, Some(Label::ShellOutput)) => Body::Note("Output", text()),
                (_, Some(Label::Interrupted)) => Body::Note("Interrupted", String::new()),
                (_, Some(Label::Error)) => Body::Note("Error", text()),
                (Kind::Event, _) => Body::Note(
                    "Event",
                    format!("{}: {}", one_line(message.tool_name()), text()),
                ),
                (Kind::Snapshot, _) => Body::Note("Snapshot", text()),
                _ if self.detail == Detail::WithContext => Body::Note("Context", text()),
                _ => continue,
            };
            blocks.push(Block {
                number: message.number,
                time: message.time,
                body,
            });
        }
        blocks
    }

    fn call(&self, message: &Message) -> ToolUse {
        let call = Call::of(message);
        let (edits, is_plain) = (call.edits(), call.is_one_of(&["exec"]));
        let subject = call
            .subject()
            .or(edits.first().map(|edit| edit.path.as_str().into()))
            .unwrap_or_default();
        let subject = one_line(&self.filter(tool::relative(&subject, self.cwd)));
        let fields = call.arguments.as_object().map(serde_json::Map::len);
        let input = match call.command() {
            _ if !edits.is_empty() && edits.iter().any(|edit| edit.action != Action::Opaque) => {
                Some(("diff", diff(&edits, self.cwd, self.redactor)))
            }
            _ if is_plain => Some(("js", self.filter(&message.text))),
            Some(command) => Some(("sh", self.filter(&command))),
            None if fields == Some(0)
                || (fields == Some(1) && !subject.is_empty() && subject.len() <= SUBJECT_CHARS) =>
            {
                None
            }
            None if fields.is_some() => {
                Some(("json", self.filter(&format!("{:#}", call.arguments))))
            }
            None => Some(("", self.filter(&message.text))),
        };
        ToolUse {
            name: one_line(message.tool_name()),
            subject: shorten(&subject, SUBJECT_CHARS).into(),
            input,
            output: None,
            failed: false,
        }
    }
}

const SUBJECT_CHARS: usize = 100;

/// Edits as a diff. A call knows no line numbers, so the hunks have none.
pub fn diff(edits: &[Edit], cwd: Option<&str>, redactor: &Redactor) -> String {
    let (mut lines, mut previous) = (Vec::new(), None);
    for Edit { path, action } in edits {
        let name = one_line(&redactor.filter(tool::relative(path, cwd)));
        let (old, new, from, to) = match action {
            Action::Create(new) | Action::Write(new) => {
                ("", new.as_str(), "/dev/null", name.as_str())
            }
            Action::Replace { old, new, .. } => {
                (old.as_str(), new.as_str(), name.as_str(), name.as_str())
            }
            Action::Delete => ("", "", name.as_str(), "/dev/null"),
            Action::Opaque => continue,
        };
        lines.push(if previous.replace(path) == Some(path) {
            "@@".into()
        } else {
            format!("--- {from}\n+++ {to}")
        });
        let (old, new) = (redactor.filter(old), redactor.filter(new));
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let changes = TextDiff::configure()
            .timeout(std::time::Duration::from_millis(200))
            .diff_slices(&old, &new);
        lines.extend(
            changes
                .iter_all_changes()
                .map(|change| format!("{}{}", change.tag(), change.value())),
        );
    }
    lines.join("\n")
}
