#![allow(dead_code, missing_docs, unused_imports)]
mod agents;
mod bundle;
mod error;
mod files;
mod home;
mod import;
mod model;
mod store;
mod text;
