//! Reads the zstd frames that texts, packs and chunks are stored in.

use std::cell::RefCell;

use zstd::bulk::Decompressor;

use crate::error::{Error, Result};

pub fn decompress(frame: &[u8]) -> Result<Vec<u8>> {
    /// No text or chunk is larger, so a frame that claims more is damaged.
    const LARGEST: u64 = 1 << 30;
    thread_local! {
        static CONTEXT: RefCell<Decompressor<'static>> = Default::default();
    }
    let size = match zstd::zstd_safe::get_frame_content_size(frame) {
        Ok(Some(size)) if size <= LARGEST => size,
        _ => return Err(Error::Damaged("compressed content has a bad header".into())),
    };
    CONTEXT
        .with_borrow_mut(|context| context.decompress(frame, size as usize))
        .map_err(|cause| Error::Damaged(format!("compressed content cannot be read ({cause})")))
}
