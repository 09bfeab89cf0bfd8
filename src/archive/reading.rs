//! A session's messages and facts.
