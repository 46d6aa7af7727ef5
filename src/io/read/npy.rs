//! Reads NumPy's .npy.

use ndarray_npy::npy::header::Header;

use super::request::Request;
use super::source::{ENDS_EARLY, Source, fill};
use crate::io::Cause;
use crate::io::description::{Axes, Axis, Color, Description, Number, Values, swap_bytes};

pub(super) fn read(mut source: Source<'_>, request: &Request) -> Result<Description, Cause> {
    let Header { type_descriptor, layout, shape } = Header::from_reader(&mut source.input)?;
    let name = type_descriptor.as_string().cloned().unwrap_or_else(|| type_descriptor.to_string());
    let kind = name.trim_start_matches(['<', '>', '|']);
    let number = match kind {
        "b1" | "u1" => Number::U8,
        "i1" => Number::I8,
        "u2" => Number::U16,
        "i2" => Number::I16,
        "u4" => Number::U32,
        "i4" => Number::I32,
        "u8" => Number::U64,
        "i8" => Number::I64,
        "f2" => Number::F16,
        "f4" => Number::F32,
        "f8" => Number::F64,
        _ => {
            return Err(format!(
                "the type {name} is not supported: it must be bool, an integer or a real float"
            )
            .into());
        }
    };
    let names = match shape[..] {
        [_, _] => vec![Axis::Y, Axis::X],
        [_, _, _] if request.single_channel => vec![Axis::Z, Axis::Y, Axis::X],
        [_, _, _, _] if request.single_channel => vec![Axis::Time, Axis::Z, Axis::Y, Axis::X],
        [_, _, 3] => vec![Axis::Y, Axis::X, Axis::Color],
        _ => vec![Axis::Unknown; shape.len()],
    };
    let mut axes = request.admit(Axes(names.into_iter().zip(shape).collect()), false, number)?;
    if layout.is_fortran() {
        axes.0.reverse();
    }
    let needed = axes.shape().iter().product::<usize>() * number.bytes();
    match (source.length - source.input.stream_position()?).cmp(&(needed as u64)) {
        std::cmp::Ordering::Less => return Err(ENDS_EARLY.into()),
        std::cmp::Ordering::Greater => return Err("the file goes on after its pixels".into()),
        std::cmp::Ordering::Equal => {}
    }
    let samples = Values::read(number, &axes, &mut |bytes| {
        fill(source.input, bytes).map(|()| swap_bytes(bytes, number.bytes(), name.starts_with('>')))
    })?;
    let mut description = Description::new(samples, axes);
    if kind == "b1" {
        (description.display.color, description.display.white) =
            (Color::Grey { is_inverted: false }, Some(1.0));
    }
    Ok(description)
}
