//! Taking a conversation or its code back.
