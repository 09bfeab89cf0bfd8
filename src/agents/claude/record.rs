//! The fields that we use of a transcript's lines. Everything else is skipped without being
//! decoded.

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::user_text::Author;
use crate::agents::support::json::Lenient;
use crate::model::Tokens;

/// Line types that hold no conversation.
pub const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "artifact-autoreact-ledger",
    "artifact-comment-monitor",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "continued-in",
    "cost-state",
    "declined-call",
    "fork-context-ref",
    "frame-link",
    "marble-origami-commit",
    "marble-origami-snapshot",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "speculation-accept",
    "tag",
    "task-summary",
    "tools-used",
    "worktree-state",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub uuid: Option<String>,
    /// Raw, to tell a null parent from a line that has no such field.
    #[serde(borrow, deserialize_with = "present")]
    pub parent_uuid: Option<&'a RawValue>,
    pub logical_parent_uuid: Option<String>,
    pub timestamp: Value,
    pub session_id: Option<String>,
    /// In a fork, still the id of the session that the line was copied from.
    #[serde(rename = "session_id")]
    pub first_session_id: Option<String>,
    pub forked_from: Value,
    pub agent_id: Option<String>,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub prompt_source: Option<String>,
    pub message: Option<Body<'a>>,
    pub content: Option<&'a RawValue>,
    pub attachment: Option<Attachment<'a>>,
    pub tool_use_result: Option<&'a RawValue>,
    pub compact_metadata: Value,
    pub custom_title: Option<String>,
    pub ai_title: Option<String>,
    pub summary: Option<String>,
    pub leaf_uuid: Option<String>,
    /// What a `progress` line reports, and the call that it reports on.
    pub data: Option<&'a RawValue>,
    #[serde(rename = "parentToolUseID")]
    pub parent_tool_use_id: Option<String>,
    pub operation: Option<String>,
    pub relocated_cwd: Option<String>,
}

/// What a line says of its parent.
#[derive(PartialEq, Eq)]
pub enum Parent {
    /// The line has no `parentUuid` field.
    Unstated,
    Null,
    Uuid(String),
}

impl<'a> Line<'a> {
    /// A null parent may come with a logical one, which joins the two sides of a compaction.
    pub fn parent(&self) -> Parent {
        let Some(raw) = self.parent_uuid else {
            return Parent::Unstated;
        };
        serde_json::from_str::<String>(raw.get())
            .ok()
            .filter(|uuid| !uuid.trim().is_empty())
            .or_else(|| self.logical_parent_uuid.clone())
            .map_or(Parent::Null, Parent::Uuid)
    }

    /// The message of an `assistant` line.
    pub fn reply(&self) -> Option<&Body<'a>> {
        match self.kind.as_str() {
            "assistant" => self.message.as_ref(),
            _ => None,
        }
    }

    pub fn model(&self) -> Option<&str> {
        self.message.as_ref()?.model.as_deref()
    }

    pub fn first_text(&self) -> Option<&str> {
        self.message.as_ref()?.content.0.first()?.text.as_deref()
    }

    pub fn is_compact_boundary(&self) -> bool {
        self.subtype.as_deref() == Some("compact_boundary")
    }

    /// Whose words a line holds, as far as its own fields say.
    pub fn author(&self) -> Author {
        let is_persons = match (self.kind.as_str(), &self.attachment) {
            ("user", _) => {
                self.is_meta != Some(true) && self.prompt_source.as_deref() != Some("system")
            }
            ("attachment", Some(attachment)) => {
                attachment.kind == "queued_command"
                    && matches!(attachment.command_mode.as_deref(), None | Some("prompt"))
            }
            _ => false,
        };
        if is_persons {
            Author::Person
        } else {
            Author::Client
        }
    }

    pub fn is_shell_command(&self) -> bool {
        self.first_text()
            .is_some_and(|text| text.starts_with("<bash-input>"))
    }
}

/// Reads a null as `Some`, where serde would make it `None` like a missing field.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// All that is asked of a line whose other fields have shapes that [`Line`] does not expect.
#[derive(Deserialize)]
pub struct LineType {
    #[serde(rename = "type", default)]
    pub kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Body<'a> {
    pub id: Option<String>,
    pub model: Option<String>,
    #[serde(borrow)]
    pub content: Content<'a>,
    pub usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Usage {
    input_tokens: Value,
    output_tokens: Value,
    cache_read_input_tokens: Value,
    cache_creation_input_tokens: Value,
    cache_creation: Value,
    iterations: Value,
    /// Only an entry of `iterations` has these two.
    r#type: Value,
    model: Value,
}

impl Usage {
    /// The entries of `iterations`. Few replies have more than the one that repeats their counts.
    pub fn steps(&self) -> Vec<Self> {
        let entries = self.iterations.items().iter();
        entries
            .filter_map(|entry| Self::deserialize(entry).ok())
            .collect()
    }

    pub fn kind(&self) -> &str {
        self.r#type.text()
    }

    pub fn model(&self) -> Option<&str> {
        self.model.as_str()
    }

    pub fn cache_write_long(&self) -> u64 {
        self.cache_creation["ephemeral_1h_input_tokens"].count()
    }

    pub fn tokens(&self) -> Tokens {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        Tokens::new(
            count(&self.input_tokens),
            count(&self.output_tokens),
            count(&self.cache_read_input_tokens),
            count(&self.cache_creation_input_tokens),
        )
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(borrow)]
    pub prompt: Option<&'a RawValue>,
    pub command_mode: Option<String>,
    pub content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(alias = "thinking")]
    pub text: Option<String>,
    #[serde(alias = "tool_use_id")]
    pub id: Option<String>,
    pub name: Option<String>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    pub content: Content<'a>,
    pub is_error: Option<bool>,
    pub source: Value,
    pub tool_name: Option<String>,
}

impl Block<'_> {
    pub fn is_media(&self) -> bool {
        matches!(self.kind.as_str(), "image" | "document")
    }
}

/// A list of blocks. A string reads as one block of text, and an object as its JSON.
#[derive(Default)]
pub struct Content<'a>(pub Vec<Block<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content<'de>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("text or a list of blocks")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Content::default())
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Content(vec![Block {
            kind: "text".into(),
            text: Some(text.into()),
            ..Block::default()
        }]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut blocks = Vec::new();
        while let Some(block) = items.next_element()? {
            blocks.push(block);
        }
        Ok(Content(blocks))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        let object = Value::deserialize(MapAccessDeserializer::new(fields))?;
        self.visit_str(&object.to_string())
    }
}
