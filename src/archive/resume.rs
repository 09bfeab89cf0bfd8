//! Resuming and forking.
