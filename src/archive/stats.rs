//! Totals over many sessions.
