//! Which embedding model a home uses, and where that lies.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// Quick enough to run while a person waits, small, and good with English. Apache-2.0.
pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

/// The setting `[meaning] model`.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(try_from = "String")]
pub enum ModelChoice {
    Hub(HubName),
    /// A relative path starts at the archive's folder.
    Folder(PathBuf),
}

/// `OWNER/NAME`, of characters that are safe in a path and in a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HubName(String);

impl Default for ModelChoice {
    fn default() -> Self {
        Self::Hub(HubName(DEFAULT_MODEL.into()))
    }
}

impl TryFrom<String> for ModelChoice {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.starts_with(['.', '~']) || Path::new(&text).is_absolute() {
            return Ok(Self::Folder(text.into()));
        }
        let is_plain = |part: &str| {
            let is_allowed =
                |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
            !part.is_empty() && !part.starts_with('.') && part.chars().all(is_allowed)
        };
        match text.split_once('/') {
            Some((owner, name)) if is_plain(owner) && is_plain(name) => {
                Ok(Self::Hub(HubName(text)))
            }
            _ => Err("expected a hub's OWNER/NAME, or a folder that starts with /, ~ or ."),
        }
    }
}

impl fmt::Display for ModelChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hub(name) => f.write_str(name.as_str()),
            Self::Folder(path) => path.display().fmt(f),
        }
    }
}

impl HubName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of its folder among the fetched models.
    pub fn folder_name(&self) -> String {
        self.0.replace('/', "--")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_folder_a_plain_hub_name_or_refused() {
        let parse = |text: &str| ModelChoice::try_from(text.to_owned());
        assert_eq!(parse(DEFAULT_MODEL), Ok(ModelChoice::default()));
        for folder in ["./model", "../a/b", "~/model"] {
            assert_eq!(parse(folder), Ok(ModelChoice::Folder(folder.into())));
        }
        for bad in ["", "model", "a/..", "a/", "a/b/c", "a/b?c", "a b/c"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
