//! Pruning and deleting.
