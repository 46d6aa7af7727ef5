//! Hands a strip or tile to the decoder of its compression.

use std::io::{Cursor, ErrorKind, Read};

use image::ImageDecoder;
use image::codecs::webp::WebPDecoder;
use weezl::decode::Configuration;
use weezl::{BitOrder, LzwStatus};

use crate::io::Cause;
use crate::io::read::jpeg::{Jpeg, PIXELS_PER_BYTE};
use crate::io::read::source::{DEFLATE_RATIO, ENDS_EARLY, LZW_RATIO, fill};

#[derive(Clone, PartialEq)]
pub(super) enum Codec {
    None,
    Fax4,
    Lzw,
    Jpeg { tables: Vec<u8>, is_ycbcr: bool },
    Deflate,
    PackBits,
    Lzma,
    Zstd,
    WebP,
}

const WRONG_SIZE: &str = "a strip or tile has another size than its page states";

impl Codec {
    /// `jpeg` is that one, with the page's tables.
    pub fn of(code: usize, jpeg: Self) -> Result<Self, Cause> {
        let name = match code {
            1 => return Ok(Self::None),
            4 => return Ok(Self::Fax4),
            5 => return Ok(Self::Lzw),
            7 => return Ok(jpeg),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34925 => return Ok(Self::Lzma),
            34926 | 50000 => return Ok(Self::Zstd),
            34927 | 50001 => return Ok(Self::WebP),
            2 | 3 => "CCITT Group 3",
            6 => "old-style JPEG",
            33003..=33005 | 34712 => "JPEG 2000",
            34887 => "LERC",
            50002 | 52546 => "JPEG XL",
            code => {
                return Err(
                    format!("TIFF with the compression of code {code} is not supported").into()
                );
            }
        };
        Err(format!("TIFF with {name} compression is not supported").into())
    }

    /// The most bytes that one of its bytes can stand for.
    pub fn best_ratio(&self) -> u64 {
        match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Deflate => DEFLATE_RATIO,
            Self::Lzw => LZW_RATIO,
            Self::Jpeg { .. } => 4 * PIXELS_PER_BYTE,
            Self::Lzma | Self::Zstd | Self::Fax4 => 1 << 16,
            Self::WebP => 1 << 30,
        }
    }

    /// Fills `output`, whose rows have `width` pixels of `samples` each.
    pub fn decode(
        &self,
        input: &[u8],
        [width, samples]: [usize; 2],
        output: &mut [u8],
    ) -> Result<(), Cause> {
        match self {
            Self::None => fill(&mut &*input, output),
            Self::Deflate => drain(&mut flate2::bufread::ZlibDecoder::new(input), output),
            Self::Lzma => drain(&mut lzma_rust2::XzReader::new(input, false), output),
            Self::Zstd => drain(&mut ruzstd::decoding::StreamingDecoder::new(input)?, output),
            Self::Lzw => lzw(input, output),
            Self::PackBits => pack_bits(input, output).ok_or(ENDS_EARLY.into()),
            Self::Fax4 => fax(input, width.try_into()?, output),
            Self::Jpeg { tables, is_ycbcr } => {
                jpeg(tables, *is_ycbcr, input, [width, samples], output)
            }
            Self::WebP => webp(input, [width, samples], output),
        }
    }
}

/// One more read reaches the checksum. Some writers leave that out, and others pad the data.
fn drain(reader: &mut dyn Read, output: &mut [u8]) -> Result<(), Cause> {
    fill(reader, output)?;
    match reader.read(&mut [0]) {
        Err(cause) if cause.kind() != ErrorKind::UnexpectedEof => Err(cause.into()),
        _ => Ok(()),
    }
}

fn lzw(mut input: &[u8], mut output: &mut [u8]) -> Result<(), Cause> {
    // Before TIFF 6, codes started at the lowest bit.
    let configuration = match input {
        [0, second, ..] if second & 1 == 1 => Configuration::new(BitOrder::Lsb, 8),
        _ => Configuration::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    while !output.is_empty() {
        let result = decoder.decode_bytes(input, output);
        (input, output) = (&input[result.consumed_in..], &mut output[result.consumed_out..]);
        if !output.is_empty() && !matches!(result.status?, LzwStatus::Ok) {
            return Err(ENDS_EARLY.into());
        }
    }
    Ok(())
}

fn pack_bits(mut input: &[u8], mut output: &mut [u8]) -> Option<()> {
    while !output.is_empty() {
        let header = *input.split_off_first()? as i8;
        let count = if header == i8::MIN { 0 } else { usize::from(header.unsigned_abs()) + 1 };
        let run = output.split_off_mut(..count.min(output.len()))?;
        match header {
            0.. => run.copy_from_slice(input.split_off(..run.len())?),
            i8::MIN => {}
            _ => run.fill(*input.split_off_first()?),
        }
    }
    Some(())
}

fn fax(input: &[u8], width: u32, output: &mut [u8]) -> Result<(), Cause> {
    use fax::decoder::{DecodeStatus, Group4Decoder, pels};
    let mut decoder = Group4Decoder::new(input.bytes(), width)?;
    for row in output.chunks_exact_mut(width.div_ceil(8) as usize) {
        if decoder.advance()? == DecodeStatus::End {
            return Err(ENDS_EARLY.into());
        }
        row.fill(0);
        for (x, color) in pels(decoder.transition(), width).enumerate() {
            row[x / 8] |= u8::from(color == fax::Color::Black) << (7 - x % 8);
        }
    }
    Ok(())
}

fn jpeg(
    tables: &[u8],
    is_ycbcr: bool,
    input: &[u8],
    [width, samples]: [usize; 2],
    output: &mut [u8],
) -> Result<(), Cause> {
    // The tables' end marker and the piece's start marker go.
    let bytes = match (tables.split_last_chunk::<2>(), input.get(2..)) {
        (Some((tables, _)), Some(rest)) => [tables, rest].concat(),
        _ => input.to_vec(),
    };
    // As in tifffile, a JFIF header wins over a page that says RGB.
    let mut jpeg =
        Jpeg::open(&bytes, samples == 3 && (is_ycbcr || input.get(6..10) == Some(b"JFIF")))?;
    let [height, own_width, own_samples] = jpeg.shape;
    let length = height * width * samples;
    if [own_width, own_samples] != [width, samples] || length < output.len() {
        return Err(WRONG_SIZE.into());
    }
    if length == output.len() {
        return jpeg.decode(output);
    }
    // The last strip may be as tall as the others.
    crate::io::read::source::check_size(
        (height * width) as u64,
        input.len() as u64,
        PIXELS_PER_BYTE,
    )?;
    let mut pixels = vec![0; length];
    jpeg.decode(&mut pixels).map(|()| output.copy_from_slice(&pixels[..output.len()]))
}

fn webp(input: &[u8], [width, samples]: [usize; 2], output: &mut [u8]) -> Result<(), Cause> {
    let decoder = WebPDecoder::new(Cursor::new(input))?;
    let (own_width, height) = decoder.dimensions();
    if own_width as usize != width || height as usize * width * samples < output.len() {
        return Err(WRONG_SIZE.into());
    }
    // A piece that is opaque all over is stored without alpha.
    let picture = image::DynamicImage::from_decoder(decoder)?;
    let pixels = match samples {
        3 => picture.into_rgb8().into_raw(),
        4 => picture.into_rgba8().into_raw(),
        _ => return Err(WRONG_SIZE.into()),
    };
    fill(&mut &pixels[..], output)
}
