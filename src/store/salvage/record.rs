//! Decodes SQLite's records. Any bytes may arrive here, and those that are no record give `None`.

use rusqlite::types::Value;

/// The bytes that are still to be read.
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// A big-endian number of up to eight bytes.
    pub fn unsigned(&mut self, count: usize) -> Option<u64> {
        let bytes = self.take(count)?.iter();
        Some(bytes.fold(0, |number, byte| (number << 8) | u64::from(*byte)))
    }

    fn signed(&mut self, count: usize) -> Option<i64> {
        let unused_bits = 64 - 8 * count;
        Some((self.unsigned(count)? << unused_bits).cast_signed() >> unused_bits)
    }

    pub fn page_number(&mut self) -> Option<u32> {
        u32::try_from(self.unsigned(4)?).ok()
    }

    /// Up to eight bytes of seven bits each, and a ninth of eight.
    pub fn varint(&mut self) -> Option<u64> {
        let mut number = 0;
        for _ in 0..8 {
            let byte = self.unsigned(1)?;
            number = (number << 7) | (byte & 0x7f);
            if byte < 0x80 {
                return Some(number);
            }
        }
        Some((number << 8) | self.unsigned(1)?)
    }

    fn value(&mut self, serial_type: u64) -> Option<Value> {
        Some(match serial_type {
            0 => Value::Null,
            1..=4 => Value::Integer(self.signed(serial_type as usize)?),
            5 => Value::Integer(self.signed(6)?),
            6 => Value::Integer(self.signed(8)?),
            7 => Value::Real(f64::from_bits(self.unsigned(8)?)),
            8 => Value::Integer(0),
            9 => Value::Integer(1),
            10 | 11 => return None,
            _ => {
                let length = usize::try_from((serial_type - 12) / 2).ok()?;
                let bytes = self.take(length)?.to_vec();
                if serial_type.is_multiple_of(2) {
                    Value::Blob(bytes)
                } else {
                    Value::Text(String::from_utf8(bytes).ok()?)
                }
            }
        })
    }
}

/// A record is a header, which has its own length and each value's type, and then the values.
pub fn values(payload: &[u8]) -> Option<Vec<Value>> {
    let header_length = usize::try_from(Bytes(payload).varint()?).ok()?;
    let mut body = Bytes(payload);
    let mut header = Bytes(body.take(header_length)?);
    header.varint()?;
    let mut values = Vec::new();
    while !header.0.is_empty() {
        values.push(body.value(header.varint()?)?);
    }
    body.0.is_empty().then_some(values)
}
