//! No bytes make a reader panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sessions::fuzz::read_transcript(bytes));
