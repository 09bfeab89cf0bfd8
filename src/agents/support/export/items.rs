//! Cuts a JSON list into its items as it streams, without parsing them.
//!
//! A JSON parser could neither bound one item's size nor go on after a bad one.

use std::io::{self, BufRead, BufReader, Read};

use crate::files;

/// Reading a conversation takes a few times its size in memory.
pub const LARGEST_ITEM: usize = 64 << 20;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub enum Item {
    /// Its bytes, which may not be valid JSON.
    Whole(Vec<u8>),
    TooLarge,
}

/// The items of a list, or objects that stand alone. An error is the last thing that it gives.
pub struct Items<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    is_in_list: bool,
    has_failed: bool,
}

impl<'a> Items<'a> {
    pub fn new(content: impl Read + 'a) -> Self {
        Self {
            input: BufReader::with_capacity(BUFFER_BYTES, Box::new(files::decoded(content))),
            is_in_list: false,
            has_failed: false,
        }
    }

    /// Moves to the start of the next item. False if there is none.
    fn find_item(&mut self) -> io::Result<bool> {
        loop {
            match self.input.fill_buf()?.first() {
                None if self.is_in_list => return Err(cut_short()),
                None => return Ok(false),
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => {}
                Some(b'[') if !self.is_in_list => self.is_in_list = true,
                Some(b']') if self.is_in_list => self.is_in_list = false,
                Some(b'{') => return Ok(true),
                Some(_) if self.is_in_list => return Ok(true),
                Some(_) => return Err(io::Error::other("it is not valid JSON")),
            }
            self.input.consume(1);
        }
    }

    fn read_item(&mut self) -> io::Result<Item> {
        let mut item = Item::Whole(Vec::new());
        let mut nesting = Nesting::default();
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                return Err(cut_short());
            }
            let end = nesting.end_in(buffer);
            let (own, _) = buffer.split_at(end.unwrap_or(buffer.len()));
            match &mut item {
                Item::Whole(json) if json.len() + own.len() <= LARGEST_ITEM => json.extend(own),
                _ => item = Item::TooLarge,
            }
            let length = own.len();
            self.input.consume(length);
            if end.is_some() {
                return Ok(item);
            }
        }
    }
}

impl Iterator for Items<'_> {
    type Item = io::Result<Item>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let item = match self.find_item() {
            Ok(false) => return None,
            Ok(true) => self.read_item(),
            Err(error) => Err(error),
        };
        self.has_failed = item.is_err();
        Some(item)
    }
}

fn cut_short() -> io::Error {
    io::Error::other("it is cut short")
}

/// Where in an item the bytes so far have ended.
#[derive(Default)]
struct Nesting {
    depth: u64,
    is_in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    /// Takes in the next bytes. If the item ends among them, returns how many belong to it.
    fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        for (at, byte) in bytes.iter().enumerate() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = self.is_in_string,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' | b'[' => self.depth += 1,
                b',' | b']' if self.depth == 0 => return Some(at),
                b'}' | b']' if self.depth <= 1 => return Some(at + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(json: &str) -> Vec<String> {
        let in_words = |item: io::Result<Item>| match item {
            Ok(Item::Whole(json)) => String::from_utf8(json).unwrap(),
            Ok(Item::TooLarge) => "too large".into(),
            Err(error) => error.to_string(),
        };
        Items::new(json.as_bytes()).map(in_words).collect()
    }

    #[test]
    fn items_keep_their_bytes_whatever_their_strings_hold() {
        let items = [
            r#"{"a": "}],\"\\"}"#,
            "null",
            r#""],""#,
            "[[1], {}]",
            "}",
            "7",
        ];
        assert_eq!(split(&format!("[ {}]\r\n", items.join(",\n"))), items);
        assert_eq!(split("\u{feff}{} {\"a\":[]}"), ["{}", "{\"a\":[]}"]);
        assert_eq!(split("[]"), [""; 0]);
    }

    #[test]
    fn an_escape_may_end_a_buffer() {
        for padding in BUFFER_BYTES - 10..BUFFER_BYTES {
            let item = format!(r#"{{"a":"{}\"}}"}}"#, "x".repeat(padding));
            assert_eq!(split(&format!("[{item},1]")), [&item, "1"]);
        }
    }

    #[test]
    fn a_list_that_does_not_end_gives_what_is_whole() {
        for json in ["[{}", "[{},", "[{}, {\"a\": \"}]"] {
            assert_eq!(split(json), ["{}", "it is cut short"]);
        }
    }
}
