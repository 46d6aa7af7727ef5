//! A TIFF's directories and the values of their tags.
//!
//! The `tiff` crate checks the first page before it gives any tag, keeps one of Micro-Manager's two
//! descriptions, and refuses or misreads many ordinary arrangements of samples. So it only writes.

use std::collections::BTreeSet;

use tiff::tags::Tag;

use crate::io::Cause;
use crate::io::read::source::Source;

pub(super) struct File<'a> {
    pub source: Source<'a>,
    pub is_big_endian: bool,
    /// The bytes of an offset: 4, or 8 in BigTIFF.
    wide: usize,
}

pub(super) struct Directory(Vec<Entry>);

struct Entry {
    tag: u16,
    kind: u16,
    count: u64,
    /// The values if they fit in an offset, or else where they are.
    field: [u8; 8],
}

impl Entry {
    /// The bytes of one value, or 0 for a type that the standard lacks.
    fn size(&self) -> u64 {
        [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8]
            .get(usize::from(self.kind))
            .copied()
            .unwrap_or(0)
    }
}

impl Directory {
    fn entries(&self, tag: Tag) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.tag == tag.to_u16() && entry.size() > 0)
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.entries(tag).next().is_some()
    }
}

impl<'a> File<'a> {
    /// Also gives each page's directory.
    pub fn open(mut source: Source<'a>) -> Result<(Self, Vec<Directory>), Cause> {
        let start = source.bytes(0, 4)?;
        let wide = if start[2..].contains(&43) { 8 } else { 4 };
        let mut file = Self { source, is_big_endian: start[0] == b'M', wide };

        // A directory is a count, entries of a tag, a type, a length and a value, and the next's offset.
        let (count_bytes, entry_bytes) = (if wide == 8 { 8 } else { 2 }, 4 + 2 * wide);
        let (mut directories, mut seen, mut total) = (Vec::new(), BTreeSet::new(), 0_u64);
        let mut offset = file.unsigned_at(wide as u64, wide)?;
        while offset != 0 && seen.insert(offset) {
            let length = file.unsigned_at(offset, count_bytes)?.saturating_mul(entry_bytes as u64);
            let bytes = file.source.bytes(offset + count_bytes as u64, length)?;
            total += length;
            if total > file.source.length {
                return Err("its directories overlap".into());
            }
            let entry = |bytes: &[u8]| {
                let mut field = [0; 8];
                field[..wide].copy_from_slice(&bytes[4 + wide..]);
                let [tag, kind] =
                    [&bytes[..2], &bytes[2..4]].map(|bytes| file.unsigned(bytes) as u16);
                Entry { tag, kind, count: file.unsigned(&bytes[4..4 + wide]), field }
            };
            directories.push(Directory(bytes.chunks_exact(entry_bytes).map(entry).collect()));
            offset = file.unsigned_at(offset + count_bytes as u64 + length, wide)?;
        }
        if directories.is_empty() { Err("it has no page".into()) } else { Ok((file, directories)) }
    }

    fn unsigned(&self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        }
    }

    fn unsigned_at(&mut self, offset: u64, size: usize) -> Result<u64, Cause> {
        self.source.bytes(offset, size as u64).map(|bytes| self.unsigned(&bytes))
    }

    fn content(&mut self, entry: &Entry) -> Result<Vec<u8>, Cause> {
        match entry.count.saturating_mul(entry.size()) {
            length if length <= self.wide as u64 => Ok(entry.field[..length as usize].to_vec()),
            length => self.source.bytes(self.unsigned(&entry.field[..self.wide]), length),
        }
    }

    /// Empty if the tag is missing.
    pub fn bytes(&mut self, directory: &Directory, tag: Tag) -> Result<Vec<u8>, Cause> {
        directory.entries(tag).next().map_or(Ok(Vec::new()), |entry| self.content(entry))
    }

    /// One for each entry of the tag. They should be ASCII, but a "µ" in UTF-8 or Latin-1 is common.
    pub fn texts(&mut self, directory: &Directory, tag: Tag) -> Result<Vec<String>, Cause> {
        let decode = |bytes| {
            String::from_utf8(bytes).unwrap_or_else(|error| {
                error.as_bytes().iter().map(|&byte| char::from(byte)).collect()
            })
        };
        let text =
            |entry| Ok(decode(self.content(entry)?).trim_end_matches('\0').trim().to_owned());
        directory.entries(tag).map(text).collect()
    }

    /// Of any type, since writers stray from the standard's. Empty if the tag is missing.
    pub fn numbers(&mut self, directory: &Directory, tag: Tag) -> Result<Vec<f64>, Cause> {
        let Some(entry) = directory.entries(tag).next() else { return Ok(Vec::new()) };
        let bytes = self.content(entry)?;
        let signed = |bytes: &[u8]| {
            let spare = 64 - 8 * bytes.len();
            ((self.unsigned(bytes) << spare) as i64 >> spare) as f64
        };
        let number = |bytes: &[u8]| match entry.kind {
            5 => self.unsigned(&bytes[..4]) as f64 / self.unsigned(&bytes[4..]) as f64,
            10 => signed(&bytes[..4]) / signed(&bytes[4..]),
            6 | 8 | 9 | 17 => signed(bytes),
            11 => f32::from_bits(self.unsigned(bytes) as u32).into(),
            12 => f64::from_bits(self.unsigned(bytes)),
            _ => self.unsigned(bytes) as f64,
        };
        Ok(bytes.chunks_exact(entry.size() as usize).map(number).collect())
    }

    /// The first of a tag's numbers, up to 2^32 - 1.
    pub fn number(
        &mut self,
        directory: &Directory,
        tag: Tag,
        default: usize,
    ) -> Result<usize, Cause> {
        Ok(self.numbers(directory, tag)?.first().map_or(default, |&number| number as u32 as usize))
    }
}
