//! One page's stored samples, from its strips or tiles.

use tiff::tags::Tag;

use super::codec::Codec;
use super::directory::{Directory, File};
use super::predictor;
use crate::io::Cause;
use crate::io::description::{Axis, Number, unpack};
use crate::io::read::request::reserve;
use crate::io::read::source::{ENDS_EARLY, check_size};

pub(super) const WHITE_IS_ZERO: usize = 0;
pub(super) const BLACK_IS_ZERO: usize = 1;
pub(super) const RGB: usize = 2;
pub(super) const PALETTE: usize = 3;
pub(super) const CMYK: usize = 5;
pub(super) const YCBCR: usize = 6;

pub(super) const UNSIGNED: usize = 1;
const SIGNED: usize = 2;
const FLOAT: usize = 3;

const IMAGE_DEPTH: Tag = Tag::Unknown(32997);

/// What all pages of a stack must agree in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Format {
    pub height: usize,
    pub width: usize,
    pub samples: usize,
    pub bits: usize,
    pub photometric: usize,
    pub sample_format: usize,
    pub is_planar: bool,
}

impl Format {
    pub fn read(file: &mut File<'_>, directory: &Directory) -> Result<Self, Cause> {
        let mut number = |tag, default| file.number(directory, tag, default);
        let samples = number(Tag::SamplesPerPixel, 1)?;
        Ok(Self {
            height: number(Tag::ImageLength, 0)?,
            width: number(Tag::ImageWidth, 0)?,
            samples,
            bits: number(Tag::BitsPerSample, 1)?,
            photometric: number(Tag::PhotometricInterpretation, BLACK_IS_ZERO)?,
            sample_format: number(Tag::SampleFormat, UNSIGNED)?,
            is_planar: number(Tag::PlanarConfiguration, 1)? == 2 && samples > 1,
        })
    }

    /// In the order in which they are stored.
    pub fn axes(self) -> [(Axis, usize); 3] {
        let (y, x, samples) =
            ((Axis::Y, self.height), (Axis::X, self.width), (Axis::Sample, self.samples));
        if self.is_planar { [samples, y, x] } else { [y, x, samples] }
    }

    /// The number of its samples, at least 1. It saturates.
    pub fn len(self) -> usize {
        self.height.saturating_mul(self.width).saturating_mul(self.samples).max(1)
    }

    /// The type that holds a sample.
    pub fn number(self) -> Result<Number, Cause> {
        Ok(match (self.sample_format, self.bits) {
            (UNSIGNED, 1..=8) => Number::U8,
            (UNSIGNED, 9..=16) => Number::U16,
            (UNSIGNED, 32) => Number::U32,
            (UNSIGNED, 64) => Number::U64,
            (SIGNED, 8) => Number::I8,
            (SIGNED, 16) => Number::I16,
            (SIGNED, 32) => Number::I32,
            (SIGNED, 64) => Number::I64,
            (FLOAT, 16) => Number::F16,
            (FLOAT, 32) => Number::F32,
            (FLOAT, 64) => Number::F64,
            (kind, bits) => {
                return Err(format!(
                    "TIFF with {bits}-bit samples of format {kind} is not supported"
                )
                .into());
            }
        })
    }
}

#[derive(Clone)]
pub(super) struct Page {
    format: Format,
    codec: Codec,
    predictor: usize,
    has_reversed_bits: bool,
    is_tiled: bool,
    /// The height and width of a strip or tile.
    chunk: [usize; 2],
    /// The offset and size of each, plane by plane and row by row. A sparse file has some of size 0.
    chunks: Vec<[u64; 2]>,
}

impl Page {
    /// Checks that its chunks are there, and could hold what it claims. `format` is within the limits.
    pub fn read(file: &mut File<'_>, directory: &Directory, format: Format) -> Result<Self, Cause> {
        if Format::read(file, directory)? != format {
            return Err("the pages of its stack differ in size or type".into());
        }
        let jpeg = Codec::Jpeg {
            tables: file.bytes(directory, Tag::JPEGTables)?,
            is_ycbcr: format.photometric == YCBCR,
        };
        let codec = Codec::of(file.number(directory, Tag::Compression, 1)?, jpeg)?;
        let (predictor, is_jpeg) = (
            file.number(directory, Tag::Predictor, predictor::NONE)?,
            matches!(codec, Codec::Jpeg { .. }),
        );
        let is_mixed = |numbers: Vec<f64>| numbers.windows(2).any(|pair| pair[0] != pair[1]);
        let refusals = [
            (
                format.photometric == YCBCR && (!is_jpeg || format.is_planar),
                "YCbCr that is planar or not JPEG",
            ),
            (file.number(directory, IMAGE_DEPTH, 1)? > 1, "a volume in one page (ImageDepth)"),
            (
                is_mixed(file.numbers(directory, Tag::BitsPerSample)?)
                    || is_mixed(file.numbers(directory, Tag::SampleFormat)?),
                "samples of several types",
            ),
            (
                (is_jpeg || codec == Codec::WebP) && format.bits != 8,
                "JPEG or WebP of other than 8 bits",
            ),
            (
                codec == Codec::Fax4 && format.bits * format.samples != 1,
                "fax compression of more than 1 bit",
            ),
            (
                predictor > predictor::FLOATING_POINT
                    || (predictor > predictor::NONE && !format.bits.is_multiple_of(8)),
                "this predictor",
            ),
        ];
        if let Some((_, form)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err(format!("TIFF with {form} is not supported").into());
        }

        let is_tiled = directory.has(Tag::TileWidth);
        let chunk = match is_tiled {
            true => [
                file.number(directory, Tag::TileLength, 0)?,
                file.number(directory, Tag::TileWidth, 0)?,
            ],
            false => [
                file.number(directory, Tag::RowsPerStrip, usize::MAX)?.min(format.height),
                format.width,
            ],
        };
        // Early writers listed tiles under the tags for strips.
        let [offsets, sizes] = if directory.has(Tag::TileOffsets) {
            [Tag::TileOffsets, Tag::TileByteCounts]
        } else {
            [Tag::StripOffsets, Tag::StripByteCounts]
        };
        let chunks =
            file.numbers(directory, offsets)?.into_iter().zip(file.numbers(directory, sizes)?);
        let page = Self {
            format,
            // As in libtiff, the tag means nothing to JPEG and WebP.
            predictor: if is_jpeg || codec == Codec::WebP { predictor::NONE } else { predictor },
            has_reversed_bits: file.number(directory, Tag::FillOrder, 1)? == 2 && !is_jpeg,
            codec,
            is_tiled,
            chunk,
            chunks: chunks.map(|(offset, size)| [offset as u64, size as u64]).collect(),
        };
        page.check(file.source.length).map(|()| page)
    }

    fn check(&self, length: u64) -> Result<(), Cause> {
        let (Format { height, width, samples, .. }, [rows, columns]) = (self.format, self.chunk);
        if rows == 0
            || columns == 0
            || self.chunks.len()
                != height.div_ceil(rows) * width.div_ceil(columns) * (samples / self.samples())
        {
            return Err("its strips or tiles do not fit its size".into());
        }
        for (index, &[offset, size]) in
            self.chunks.iter().enumerate().filter(|(_, chunk)| **chunk != [0; 2])
        {
            let bytes = self.rows_of(index) as u128 * self.row_bytes();
            check_size(
                bytes.try_into()?,
                if offset.saturating_add(size) > length { 0 } else { size },
                self.codec.best_ratio(),
            )?;
        }
        reserve(rows as u128 * self.row_bytes())
    }

    /// The page whose samples follow this one's, in a stack that has a directory for its first page alone.
    pub fn next(&self, length: u64) -> Result<Self, Cause> {
        let step = (0..self.chunks.len())
            .map(|index| self.rows_of(index) as u64 * self.row_bytes() as u64)
            .sum::<u64>();
        if self.codec != Codec::None || self.chunks.contains(&[0; 2]) {
            return Err(ENDS_EARLY.into());
        }
        // ImageJ's one strip may claim the whole stack.
        let chunks =
            self.chunks.iter().map(|&[offset, size]| [offset + step, size.min(step)]).collect();
        let next = Self { chunks, ..self.clone() };
        next.check(length).map(|()| next)
    }

    /// Those of each pixel of a chunk.
    fn samples(&self) -> usize {
        if self.format.is_planar { 1 } else { self.format.samples }
    }

    fn row_bytes(&self) -> u128 {
        (self.chunk[1] as u128 * self.samples() as u128 * self.format.bits as u128).div_ceil(8)
    }

    /// A chunk's plane, first row and first column.
    fn start_of(&self, index: usize) -> [usize; 3] {
        let [down, across] =
            [self.format.height.div_ceil(self.chunk[0]), self.format.width.div_ceil(self.chunk[1])];
        [
            index / across / down,
            index / across % down * self.chunk[0],
            index % across * self.chunk[1],
        ]
    }

    /// Tiles are padded, and the last strip is not.
    fn rows_of(&self, index: usize) -> usize {
        if self.is_tiled {
            self.chunk[0]
        } else {
            self.chunk[0].min(self.format.height - self.start_of(index)[1])
        }
    }

    /// Writes its samples to `output`, which holds zeros. `blank` is the sample for chunks that are left out.
    pub fn decode(
        &self,
        file: &mut File<'_>,
        blank: &[u8],
        output: &mut [u8],
    ) -> Result<(), Cause> {
        let (Format { height, width, bits, .. }, size) = (self.format, blank.len());
        let (pixel, row_bytes, mut scratch) =
            (self.samples() * size, self.row_bytes() as usize, Vec::<u64>::new());
        for (index, &place) in self.chunks.iter().enumerate() {
            let ([plane, top, left], rows) = (self.start_of(index), self.rows_of(index));
            let target = &mut output[(plane * height + top) * width * pixel..]
                [..rows.min(height - top) * width * pixel];
            let columns = left * pixel..(left + self.chunk[1]).min(width) * pixel;
            if place == [0; 2] {
                let rows = target
                    .chunks_exact_mut(width * pixel)
                    .filter(|_| blank.iter().any(|&byte| byte != 0));
                rows.flat_map(|row| row[columns.clone()].chunks_exact_mut(size))
                    .for_each(|sample| sample.copy_from_slice(blank));
            } else if !self.is_tiled && bits == 8 * size {
                self.decode_chunk(file, place, target)?;
            } else {
                if scratch.is_empty() {
                    scratch = vec![0; (self.chunk[0] * row_bytes).div_ceil(8)];
                }
                let chunk = &mut bytemuck::cast_slice_mut(&mut scratch)[..rows * row_bytes];
                self.decode_chunk(file, place, chunk)?;
                for (row, own) in
                    target.chunks_exact_mut(width * pixel).zip(chunk.chunks_exact(row_bytes))
                {
                    match (&mut row[columns.clone()], size) {
                        (row, _) if bits == 8 * size => row.copy_from_slice(&own[..row.len()]),
                        (row, 1) => unpack(own, bits, row),
                        (row, _) => unpack::<u16>(own, bits, bytemuck::cast_slice_mut(row)),
                    }
                }
            }
        }
        Ok(())
    }

    fn decode_chunk(
        &self,
        file: &mut File<'_>,
        [offset, size]: [u64; 2],
        output: &mut [u8],
    ) -> Result<(), Cause> {
        if self.codec == Codec::None && !self.has_reversed_bits {
            file.source.read_at(offset, output)?;
        } else {
            let mut input = file.source.bytes(offset, size)?;
            if self.has_reversed_bits {
                input.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
            }
            self.codec.decode(&input, [self.chunk[1], self.samples()], output)?;
        }
        if self.format.bits.is_multiple_of(8) {
            for row in output.chunks_exact_mut(self.row_bytes() as usize) {
                predictor::undo(
                    self.predictor,
                    [self.samples(), self.format.bits / 8],
                    file.is_big_endian,
                    row,
                );
            }
        }
        Ok(())
    }
}
