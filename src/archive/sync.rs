//! Merging with other machines.
