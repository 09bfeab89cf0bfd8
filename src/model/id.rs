//! The identities of sessions, messages and content. They are derived by hashing, so every machine
//! arrives at the same ones: the recipes are part of the stored format and never change.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use super::Agent;

/// The first eight bytes of a BLAKE3 hash. Each part is hashed after its length, so that moving a
/// boundary between parts changes the result.
fn hash_of(parts: &[&[u8]]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let mut first = [0; 8];
    first.copy_from_slice(&hasher.finalize().as_bytes()[..8]);
    u64::from_be_bytes(first)
}

/// Writes and reads a wrapped `u64` as 16 hexadecimal digits.
macro_rules! hexadecimal {
    ($type:ty) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:016x}", self.0)
            }
        }

        impl FromStr for $type {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                u64::from_str_radix(text, 16).map(Self)
            }
        }

        super::serde_as_text!($type);
    };
}

/// Names a session on every machine. Written as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(u64);

hexadecimal!(SessionId);

impl SessionId {
    /// The lowest bit of an id is set for a foreign session, and clear for one of the user's own.
    const FOREIGN_BIT: u64 = 1;
    /// XOR with this turns an id into its foreign twin and back. It is odd, so the two can never
    /// merge, and it changes the leading digits, so their short forms differ too.
    const TWIN_MASK: u64 = 0x9e37_79b9_7f4a_7c15;

    pub(crate) fn derive(agent: Agent, native_id: &str) -> Self {
        let agent_name: &str = agent.into();
        let hash = hash_of(&[agent_name.as_bytes(), native_id.as_bytes()]);
        Self(hash & !Self::FOREIGN_BIT)
    }

    pub(crate) fn is_foreign(self) -> bool {
        self.0 & Self::FOREIGN_BIT != 0
    }

    pub(crate) fn with_foreign(self, foreign: bool) -> Self {
        if self.is_foreign() == foreign {
            self
        } else {
            Self(self.0 ^ Self::TWIN_MASK)
        }
    }

    /// The first eight digits, which are enough to name a session in a table.
    pub(crate) fn short(self) -> String {
        format!("{:08x}", self.0 >> 32)
    }
}

/// Names a message within its session, in every copy of that session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MessageKey(pub u64);

hexadecimal!(MessageKey);

impl MessageKey {
    pub fn of(native_id: &str) -> Self {
        Self(hash_of(&[native_id.as_bytes()]))
    }

    pub fn random() -> Self {
        Self(hash_of(&[uuid::Uuid::new_v4().as_bytes()]))
    }

    /// The key of something that belongs to this one, such as one block of a reply.
    pub fn join(self, part: impl AsRef<[u8]>) -> Self {
        Self(hash_of(&[&self.0.to_le_bytes(), part.as_ref()]))
    }

    /// This key for the first of a series, and a derived one for the rest.
    pub fn nth(self, index: usize) -> Self {
        if index == 0 {
            self
        } else {
            self.join((index as u64).to_le_bytes())
        }
    }
}

/// The first half of a BLAKE3 hash: the identity of a text, a blob or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Digest(pub [u8; 16]);

super::serde_as_text!(Digest);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(bytes);
        Self::from(&hasher)
    }
}

impl From<&blake3::Hasher> for Digest {
    fn from(hasher: &blake3::Hasher) -> Self {
        hasher.finalize().into()
    }
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Self {
        let mut half = [0; 16];
        half.copy_from_slice(&hash.as_bytes()[..16]);
        Self(half)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for Digest {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(text, 16).map(|value| Self(value.to_be_bytes()))
    }
}
