//! Plain types shared by every layer. No I/O.

mod agent;
mod annotations;
mod branch;
mod cost;
pub(crate) mod ellipsis;
mod facts;
mod filter;
pub(crate) mod folder;
mod id;
mod latest;
mod message;
pub(crate) mod message_form;
mod moment;
mod period;
mod prices;
mod projects;
mod range;
mod session;
mod time;
pub(crate) mod tool;
mod usage;

pub use agent::{Agent, AgentName};
pub(crate) use agent::{ForkStyle, ReaderVersion};
pub(crate) use annotations::{Annotations, UserNote};
pub(crate) use branch::Transcript;
pub(crate) use cost::Cost;
pub use facts::Parent;
pub(crate) use filter::Author;
pub use filter::Filter;
pub use id::SessionId;
pub(crate) use id::{Digest, MessageKey};
pub(crate) use latest::Latest;
pub(crate) use message::{ChangeKind, Compaction, FileChange, Label};
pub use message::{EventType, Kind, Message};
pub(crate) use message_form::MessageForm;
pub(crate) use moment::Moment;
pub(crate) use period::{Interval, Period};
pub(crate) use prices::{Extent, Price, PriceSource, Prices, Rates};
pub(crate) use projects::ProjectNames;
pub(crate) use range::{MessageRange, Part};
pub use session::Session;
pub(crate) use session::{Header, Link, Relation, Skipped};
pub use time::Timestamp;
pub(crate) use usage::Request;
pub use usage::Tokens;

/// Implements serde through `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
use serde_as_text;

/// For serde, to leave a field out where it says nothing.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
