//! Answering the agents' hooks.
