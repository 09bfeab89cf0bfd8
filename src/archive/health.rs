//! Checking and repairing the archive.
