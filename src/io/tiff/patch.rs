//! Shows the decoder a file with some directory entries changed.
//!
//! It decodes every compression, but refuses or misreads many ordinary arrangements of samples. So it
//! is told that each page is the plainest kind: grey, in one column of whole tiles.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, SeekFrom};

use tiff::tags::Tag;

use crate::io::Cause;
use crate::io::open::Input;

pub(super) struct Patched<'a> {
    file: &'a mut dyn Input,
    position: u64,
    changes: BTreeMap<u64, u8>,
    is_big_endian: bool,
    /// The bytes of an offset: 4, or 8 in BigTIFF.
    wide: u64,
    /// For each page, where each tag's entry is.
    entries: Vec<BTreeMap<u16, u64>>,
}

impl<'a> Patched<'a> {
    pub fn new(file: &'a mut dyn Input) -> Result<Self, Cause> {
        let start = file.fill_buf()?;
        let (is_big_endian, wide) =
            (start[0] == b'M', if start[2..4].contains(&43) { 8 } else { 4 });
        let mut patched = Self {
            file,
            position: 0,
            changes: BTreeMap::new(),
            is_big_endian,
            wide,
            entries: Vec::new(),
        };

        // A directory is a count, entries of a tag, a type, a length and a value, and the next's offset.
        let (count_bytes, entry_bytes) = (if wide == 8 { 8 } else { 2 }, 4 + 2 * wide);
        let (mut directory, mut seen) = (patched.number(wide, wide)?, BTreeSet::new());
        while directory != 0 && seen.insert(directory) {
            let (count, mut entries) =
                (patched.number(directory, count_bytes)?.min(u16::MAX.into()), BTreeMap::new());
            for entry in (0..count).map(|index| directory + count_bytes + index * entry_bytes) {
                entries.insert(patched.number(entry, 2)? as u16, entry);
            }
            patched.entries.push(entries);
            directory = patched.number(directory + count_bytes + count * entry_bytes, wide)?;
        }
        (0..patched.entries.len()).for_each(|page| patched.rename_strips_of_tiles(page));
        patched.rewind()?;
        Ok(patched)
    }

    /// Early writers listed tiles under the tags for strips.
    fn rename_strips_of_tiles(&mut self, page: usize) {
        for (old, new) in
            [(Tag::StripOffsets, Tag::TileOffsets), (Tag::StripByteCounts, Tag::TileByteCounts)]
        {
            if let [Some(entry), Some(_), None] =
                [old, Tag::TileWidth, new].map(|tag| self.entry(page, tag))
            {
                self.write(entry, 2, new.to_u16().into());
            }
        }
    }

    /// Makes an existing tag one 32-bit number.
    pub fn set(&mut self, page: usize, tag: Tag, value: u32) {
        const LONG: u64 = 4;
        if let Some(entry) = self.entry(page, tag) {
            self.write(entry + 2, 2, LONG);
            self.write(entry + 4, self.wide, 1);
            self.write(entry + 4 + self.wide, 4, value.into());
        }
    }

    fn entry(&self, page: usize, tag: Tag) -> Option<u64> {
        self.entries.get(page)?.get(&tag.to_u16()).copied()
    }

    fn shift(&self, index: u64, bytes: u64) -> u64 {
        8 * if self.is_big_endian { bytes - 1 - index } else { index }
    }

    fn write(&mut self, at: u64, bytes: u64, value: u64) {
        for index in 0..bytes {
            self.changes.insert(at + index, (value >> self.shift(index, bytes)) as u8);
        }
    }

    fn number(&mut self, at: u64, bytes: u64) -> Result<u64, Cause> {
        let mut buffer = [0; 8];
        let read = self
            .seek(SeekFrom::Start(at))
            .and_then(|_| self.read_exact(&mut buffer[..bytes as usize]));
        read.map_err(|_| "the file ends before its directory does")?;
        Ok((0..bytes)
            .map(|index| u64::from(buffer[index as usize]) << self.shift(index, bytes))
            .sum())
    }
}

impl Read for Patched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, count) = (self.position, self.file.read(buffer)?);
        self.position += count as u64;
        for (at, &byte) in self.changes.range(start..self.position) {
            buffer[(at - start) as usize] = byte;
        }
        Ok(count)
    }
}

impl Seek for Patched<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }
}
