//! Taking a conversation, its code or both back to before a prompt.

pub(crate) use crate::ops::resume::rewind::Scope;
