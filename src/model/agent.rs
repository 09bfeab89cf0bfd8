use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// The program that held a conversation.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// CrabCode.
    Crabcode,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    Opencode,
    /// EdgeCrab.
    Edgecrab,
    /// Hermes Agent.
    Hermes,
    /// Contxt.
    Contxt,
    /// Recorded through this crate, or imported from a plain list of messages.
    Sessions,
}

super::serde_as_text!(Agent);

impl Agent {
    /// The name as its makers write it.
    pub(crate) fn product(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Crabcode => "CrabCode",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "OpenCode",
            Self::Edgecrab => "EdgeCrab",
            Self::Hermes => "Hermes",
            Self::Contxt => "Contxt",
            Self::Sessions => "sessions",
        }
    }

    /// True where a copied message can be told by its key and time, so that a fork needs no link to its source.
    pub(crate) fn forks_keep_keys(self) -> bool {
        matches!(self, Self::Claude | Self::Crabcode | Self::Opencode)
    }
}
