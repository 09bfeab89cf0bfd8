//! The JSON form of a message, which bundles have made a stored format.

use serde::{Deserialize, Serialize};

use super::{
    Compaction, FileChange, Kind, Message, MessageKey, ReaderVersion, Request, Timestamp, Tokens,
    is_default,
};

/// A message without its number, which means nothing in another archive.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Message")]
pub(crate) struct MessageForm {
    #[serde(skip)]
    number: u32,
    key: MessageKey,
    parent: Option<MessageKey>,
    kind: Kind,
    time: Timestamp,
    text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    tool: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    call_id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    failed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    model: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    usage: Tokens,
    #[serde(default, skip_serializing_if = "is_default")]
    inherited: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    partial: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    echo: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    changes: Vec<FileChange>,
    #[serde(default, skip_serializing_if = "is_default")]
    compaction: Option<Compaction>,
    #[serde(default, skip_serializing_if = "is_default")]
    requests: Vec<Request>,
    #[serde(default, skip_serializing_if = "is_default")]
    reader: ReaderVersion,
}

/// For serde's `with`, on any collection of messages.
pub(crate) mod many {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Message, MessageForm};

    pub fn serialize<'a, S: Serializer>(
        messages: impl IntoIterator<Item = &'a Message>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Item<'a>(#[serde(with = "MessageForm")] &'a Message);
        serializer.collect_seq(messages.into_iter().map(Item))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, C: FromIterator<Message>>(
        deserializer: D,
    ) -> Result<C, D::Error> {
        #[derive(Deserialize)]
        struct Item(#[serde(with = "MessageForm")] Message);
        let items = Vec::<Item>::deserialize(deserializer)?;
        Ok(items.into_iter().map(|item| item.0).collect())
    }
}
