//! The product from outside: the binary in a sealed environment, and the library through its public
//! items.
//!
//! Ignored tests need other programs or other people's data. `.ci/run` provides those, and runs
//! them.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![cfg(feature = "cli")]

mod support;

mod agents;
mod annotations;
mod api_rules;
mod backup;
mod bad_input;
mod blame;
mod by_meaning;
mod clients;
mod clocks;
mod command_line;
mod commits;
mod compact_storage;
mod concurrency;
mod costs;
mod crashes;
mod decisions;
mod docs;
mod erasing;
mod exact_rewind;
mod export;
mod first_run;
mod generations;
mod growth;
mod handoff;
mod hooks;
mod import;
#[cfg(unix)]
mod install;
mod journal;
mod later_releases;
mod layers;
mod library;
mod live_files;
mod machines;
mod mcp;
mod memory;
mod model;
mod models;
mod opencode;
mod opencode_clients;
mod other_agents;
mod other_tools;
mod pages;
mod picker;
mod projects;
mod promises;
mod prompts;
mod questions;
mod reader;
mod reading;
mod recording;
mod redact;
mod redact_sync;
mod releases;
mod repair;
mod requests;
mod rereading;
mod resume;
mod retention;
mod rewind;
mod salvage;
mod samples;
#[cfg(unix)]
mod schedule;
mod search;
mod secrets;
mod setup;
mod sharing;
mod shell;
mod silence;
#[cfg(unix)]
mod special_files;
mod sql;
mod stats;
mod summarizer;
mod sync;
mod sync_damage;
mod sync_remotes;
mod team;
mod titles;
mod unread;
mod upkeep;
mod usage;
mod web;
mod web_in_browser;
