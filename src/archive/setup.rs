//! Wiring this program into agents.
