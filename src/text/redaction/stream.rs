//! Redacts whole files as they are read. One that holds no secret passes byte for byte.

use std::io::{self, Cursor, Read};

use super::{Redactions, marker};

pub(super) const BLOCK: usize = 64 << 10;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const UTF16_LE_MARK: [u8; 2] = [0xff, 0xfe];
const UTF16_BE_MARK: [u8; 2] = [0xfe, 0xff];
const COMPRESSION_LEVEL: i32 = 3;

impl Redactions {
    /// The file with markers for its secrets, also where it is compressed or in UTF-16.
    pub fn redact_file<'a>(&'a self, file: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        if self.is_empty() {
            return Ok(Box::new(file));
        }
        Ok(Box::new(self.open(file)?))
    }

    pub fn is_in_file(&self, file: impl Read) -> io::Result<bool> {
        let mut reader = self.open(file)?;
        io::copy(&mut reader, &mut io::sink())?;
        Ok(reader.has_redacted)
    }

    fn open<'a>(&'a self, mut file: impl Read + 'a) -> io::Result<Redacting<'a>> {
        let mut start = Vec::new();
        let mut head = file.by_ref().take(ZSTD_MAGIC.len() as u64);
        head.read_to_end(&mut start)?;
        let redact_encoded = match start[..] {
            _ if start == ZSTD_MAGIC => Self::redact_zstd,
            _ if start.starts_with(&UTF16_LE_MARK) => Self::redact_utf16,
            _ if start.starts_with(&UTF16_BE_MARK) => Self::redact_utf16,
            _ => return Ok(Redacting::new(self, Cursor::new(start).chain(file))),
        };
        let mut whole = start;
        file.read_to_end(&mut whole)?;
        let redacted = redact_encoded(self, &whole)?;
        Ok(Redacting {
            has_redacted: redacted.is_some(),
            ready: Cursor::new(redacted.unwrap_or(whole)),
            ..Redacting::new(self, io::empty())
        })
    }

    /// `None` if it holds no secret. Of damaged frames, what can be read counts as the content.
    fn redact_zstd(&self, frames: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let content = || zstd::Decoder::new(frames).map(UntilDamage);
        let mut search = Redacting::new(self, content()?);
        io::copy(&mut search, &mut io::sink())?;
        if !search.has_redacted {
            return Ok(None);
        }
        zstd::encode_all(Redacting::new(self, content()?), COMPRESSION_LEVEL).map(Some)
    }

    /// `None` if it holds no secret.
    fn redact_utf16(&self, bytes: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let mut text = crate::files::text_of(bytes)?;
        if !self.redact_text(&mut text) {
            return Ok(None);
        }
        let units = text.encode_utf16().flat_map(u16::to_le_bytes);
        Ok(Some(UTF16_LE_MARK.into_iter().chain(units).collect()))
    }
}

/// Ends where a decoder of bytes in memory fails.
struct UntilDamage<R>(R);

impl<R: Read> Read for UntilDamage<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.0.read(buffer).unwrap_or(0))
    }
}

/// Redacts plain bytes in bounded memory.
struct Redacting<'a> {
    redactions: &'a Redactions,
    longest_form: usize,
    input: Box<dyn Read + 'a>,
    has_input_ended: bool,
    /// Bytes in which a secret may begin whose end has not been read yet.
    held_back: Vec<u8>,
    ready: Cursor<Vec<u8>>,
    has_redacted: bool,
}

impl<'a> Redacting<'a> {
    fn new(redactions: &'a Redactions, input: impl Read + 'a) -> Self {
        Self {
            redactions,
            longest_form: redactions.longest_form(),
            input: Box::new(input),
            has_input_ended: false,
            held_back: Vec::new(),
            ready: Cursor::default(),
            has_redacted: false,
        }
    }

    fn read_block(&mut self) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.held_back);
        let wanted = BLOCK.max(2 * self.longest_form);
        let mut block = self.input.by_ref().take(wanted as u64);
        self.has_input_ended = block.read_to_end(&mut bytes)? < wanted;

        // Any secret that begins before this has been read to its end.
        let mut settled = bytes.len();
        if !self.has_input_ended {
            settled -= self.longest_form;
        }
        let mut found = self.redactions.find(&bytes);
        found.retain(|range| range.start < settled);
        for range in found {
            settled = settled.max(range.end);
            let marker = marker::of_length(range.len());
            bytes[range].copy_from_slice(&marker);
            self.has_redacted = true;
        }
        self.held_back = bytes.split_off(settled);
        self.ready = Cursor::new(bytes);
        Ok(())
    }
}

impl Read for Redacting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_used_up = self.ready.position() == self.ready.get_ref().len() as u64;
        if is_used_up && !self.has_input_ended {
            self.read_block()?;
        }
        self.ready.read(buffer)
    }
}
