//! Reads PNG, with its indices and its samples of few bits as they are stored.

use png::{ColorType, Decoder, Transformations};

use super::picture::orientation;
use super::request::Request;
use super::source::{DEFLATE_RATIO, Source, check_size};
use crate::io::Cause;
use crate::io::description::{Color, Description, Display, Number, Values, swap_bytes, unpack};

pub(super) fn read(source: Source<'_>, request: &Request) -> Result<Description, Cause> {
    let mut decoder = Decoder::new(source.input);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info()?;
    let (bits, is_indexed) = (header.bit_depth as usize, header.color_type == ColorType::Indexed);
    let stored_bits =
        u64::from(header.width) * u64::from(header.height) * header.color_type.samples() as u64;
    // Otherwise a transparent colour becomes alpha.
    decoder.set_transformations(if is_indexed || bits < 8 {
        Transformations::IDENTITY
    } else {
        Transformations::EXPAND
    });
    let mut reader = decoder.read_info()?;

    let (info, samples) = (reader.info(), reader.output_color_type().0.samples());
    let (height, width) = (info.height as usize, info.width as usize);
    let (mut display, mut nodata) =
        (Display::of_picture(samples, f64::from((1 << bits) - 1)), None);
    display.orientation = orientation(info.exif_metadata.as_deref());
    let transparent = info.trns.as_deref().unwrap_or_default();
    if is_indexed {
        let (colors, _) = info.palette.as_deref().ok_or("its palette is missing")?.as_chunks();
        let alphas = transparent.iter().copied().chain(std::iter::repeat(255));
        display.color = Color::Palette(
            colors.iter().zip(alphas).map(|(&[r, g, b], alpha)| [r, g, b, alpha]).collect(),
        );
    } else if bits < 8 {
        (display.color, nodata) =
            (Color::Grey { is_inverted: false }, transparent.last().map(|&value| value.into()));
    }

    let number = if bits == 16 { Number::U16 } else { Number::U8 };
    let axes = request.admit_picture([height, width, samples], number)?;
    check_size(stored_bits / 8 * bits as u64, source.length, DEFLATE_RATIO)?;
    let values = Values::read(number, &axes, &mut |bytes| {
        if bits >= 8 {
            reader.next_frame(bytes)?;
            swap_bytes(bytes, number.bytes(), true);
            return Ok(());
        }
        let mut packed = vec![0; height * (width * bits).div_ceil(8)];
        reader.next_frame(&mut packed)?;
        let rows =
            packed.chunks_exact((width * bits).div_ceil(8)).zip(bytes.chunks_exact_mut(width));
        rows.for_each(|(packed, row)| unpack(packed, bits, row));
        Ok(())
    })?;
    Ok(Description { display, nodata, ..Description::new(values, axes) })
}
