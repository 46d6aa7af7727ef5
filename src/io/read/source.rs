//! A file's bytes.

use std::io::{BufRead, ErrorKind, Read, Seek, SeekFrom};

use crate::io::Cause;

pub(in crate::io) trait Input: BufRead + Seek {}

impl<T: BufRead + Seek> Input for T {}

pub(super) const ENDS_EARLY: &str = "the file ends before its pixels do";
/// The most bytes that one byte of Deflate, and of LZW, can stand for.
pub(super) const DEFLATE_RATIO: u64 = 1032;
pub(super) const LZW_RATIO: u64 = 2731;

pub(super) struct Source<'a> {
    pub input: &'a mut dyn Input,
    pub length: u64,
}

impl Source<'_> {
    /// Nothing is allocated for a range that the file lacks.
    pub fn bytes(&mut self, offset: u64, count: u64) -> Result<Vec<u8>, Cause> {
        if offset.saturating_add(count) > self.length {
            return Err("the file is cut short, or points past its end".into());
        }
        let mut bytes = vec![0; count.try_into()?];
        self.read_at(offset, &mut bytes).map(|()| bytes)
    }

    pub fn read_at(&mut self, offset: u64, output: &mut [u8]) -> Result<(), Cause> {
        // A seek would empty the buffer.
        let position = self.input.stream_position()?;
        match i64::try_from(i128::from(offset) - i128::from(position)) {
            Ok(step) => self.input.seek_relative(step)?,
            Err(_) => drop(self.input.seek(SeekFrom::Start(offset))?),
        }
        fill(self.input, output)
    }
}

/// Refuses a header that claims more `bytes` than `stored` ones can hold at the format's best `ratio`.
pub(super) fn check_size(bytes: u64, stored: u64, ratio: u64) -> Result<(), Cause> {
    if bytes > stored.saturating_mul(ratio) { Err(ENDS_EARLY.into()) } else { Ok(()) }
}

pub(super) fn fill(reader: &mut dyn Read, output: &mut [u8]) -> Result<(), Cause> {
    reader.read_exact(output).map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof => ENDS_EARLY.into(),
        _ => cause.into(),
    })
}

pub(in crate::io) fn is_tiff(start: &[u8]) -> bool {
    matches!(start, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}
