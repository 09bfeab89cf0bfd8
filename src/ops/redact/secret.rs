//! Which values may be redacted.

use crate::error::{Error, Result};
use crate::text::marker;

/// A private key is a few kilobytes.
const LONGEST: usize = 64 << 10;

/// A value that is fit to be redacted. It cannot be printed by accident.
pub struct SecretValue(String);

impl SecretValue {
    /// `label` names it in a refusal, which must not repeat it.
    pub fn new(value: &str, label: &str) -> Result<Self> {
        let value = value.trim();
        if value.chars().count() < marker::SHORTEST {
            return Err(Error::invalid(
                format!(
                    "{label} is too short: under {} characters, it could be ordinary text",
                    marker::SHORTEST
                ),
                "give it with what stands before it, such as PASSWORD=",
            ));
        }
        if value.len() > LONGEST {
            let problem = format!("{label} is too long to be a secret");
            return Err(Error::invalid(problem, "give one secret a line"));
        }
        if marker::could_contain(value) {
            let problem = format!("{label} is a marker, or part of one");
            return Err(Error::invalid(problem, "give the secret itself"));
        }
        Ok(Self(value.into()))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}
