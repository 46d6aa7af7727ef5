//! Reads the first frame of a GIF, as indices.

use gif::{DecodeOptions, MemoryLimit};

use super::request::Request;
use super::source::{ENDS_EARLY, Source, check_size};
use crate::io::Cause;
use crate::io::description::{Color, Description, Number, Values};

/// The first frame may be a speck in a picture of this size, and must cover a good part of a larger one.
const FREE_PIXELS: usize = 1 << 24;

pub(super) fn read(source: Source<'_>, request: &Request) -> Result<Description, Cause> {
    let mut options = DecodeOptions::new();
    options.check_frame_consistency(true);
    options.set_memory_limit(MemoryLimit::Unlimited);
    let mut decoder = options.read_info(source.input)?;
    let (height, width) = (usize::from(decoder.height()), usize::from(decoder.width()));
    let axes = request.admit_picture([height, width, 1], Number::U8)?;

    let global = decoder.global_palette().map(<[u8]>::to_vec);
    let frame = decoder.read_next_frame()?.ok_or(ENDS_EARLY)?;
    check_size((height * width).saturating_sub(FREE_PIXELS) as u64, frame.buffer.len() as u64, 16)?;
    let samples = Values::read(Number::U8, &axes, &mut |indices| {
        indices.fill(frame.transparent.unwrap_or(0));
        let rows = indices.chunks_exact_mut(width).skip(frame.top.into());
        for (row, own) in rows.zip(frame.buffer.chunks_exact(frame.width.max(1).into())) {
            row[frame.left.into()..][..own.len()].copy_from_slice(own);
        }
        Ok(())
    })?;
    let (colors, _) =
        frame.palette.as_ref().or(global.as_ref()).ok_or("its palette is missing")?.as_chunks();
    let color = |(index, &[r, g, b]): (u8, &[u8; 3])| {
        [r, g, b, if frame.transparent == Some(index) { 0 } else { 255 }]
    };
    let mut description = Description::new(samples, axes);
    description.display.color = Color::Palette(
        (0..=255).zip(colors.iter().chain(std::iter::repeat(&[0; 3]))).map(color).collect(),
    );
    Ok(description)
}
