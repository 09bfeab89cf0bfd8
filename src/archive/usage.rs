//! The tokens that requests were billed for.
