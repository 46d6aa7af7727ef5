//! Writes labels as NIfTI-1.
//!
//! The `nifti` crate writes only to a path of its own choice, and loses the error of its last write.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::io::Cause;
use crate::io::space::{Geometry, Scanner, Space, metres};

const DATA_OFFSET: usize = 352;
const INTENT_LABEL: i16 = 1002;
const UINT32: i16 = 768;
/// The values of `sform_code` and `xyzt_units`.
const ALIGNED: i16 = 2;
const MILLIMETRES: u8 = 2;
const MICROMETRES: u8 = 3;
const SECONDS: u8 = 8;

pub(super) fn labels(
    sink: &mut impl Write,
    is_gzipped: bool,
    labels: &[u32],
    geometry: &Geometry,
) -> Result<(), Cause> {
    let parts = [&header(geometry)?[..], bytemuck::cast_slice(labels)];
    if !is_gzipped {
        return Ok(parts.iter().try_for_each(|part| sink.write_all(part))?);
    }
    let mut encoder = GzEncoder::new(sink, Compression::fast());
    parts.iter().try_for_each(|part| encoder.write_all(part))?;
    Ok(encoder.try_finish()?)
}

/// In the machine's byte order, which readers tell from its first field.
fn header(geometry: &Geometry) -> Result<[u8; DATA_OFFSET], Cause> {
    let axes = if geometry.frames.is_some() { 4 } else { geometry.shape().len() };
    let mut dim = [axes as i16, 1, 1, 1, 1, 1, 1, 1];
    for (own, &length) in dim[1..].iter_mut().zip(geometry.extent().iter().rev()) {
        *own = length.try_into().map_err(|_| {
            format!("NIfTI-1 holds up to 32767 along an axis, but there are {length}")
        })?;
    }
    let scanner = geometry.space.scanner.clone().unwrap_or_else(|| upright(&geometry.space));
    let fields: [(usize, &[u8]); 11] = [
        (0, &348_i32.to_ne_bytes()),
        (39, &[scanner.dim_info]),
        (40, bytemuck::bytes_of(&dim)),
        (68, bytemuck::bytes_of(&[INTENT_LABEL, UINT32, 32])),
        (76, bytemuck::bytes_of(&scanner.pixdim)),
        // vox_offset and scl_slope
        (108, bytemuck::bytes_of(&[DATA_OFFSET as f32, 1.0])),
        (123, &[scanner.xyzt_units]),
        (252, &[scanner.qform_code, scanner.sform_code].map(i16::to_ne_bytes).concat()),
        (256, bytemuck::bytes_of(&scanner.quatern)),
        (280, bytemuck::bytes_of(&scanner.srow)),
        (344, b"n+1"),
    ];
    let mut header = [0; DATA_OFFSET];
    fields
        .iter()
        .for_each(|(offset, bytes)| header[*offset..][..bytes.len()].copy_from_slice(bytes));
    Ok(header)
}

/// For an image that came from no scanner: its own axes and spacing, from the origin.
fn upright(space: &Space) -> Scanner {
    let (unit, factor) = match space.unit.as_deref().and_then(metres) {
        Some(metres) if metres < 1e-4 => (MICROMETRES, metres / 1e-6),
        Some(metres) => (MILLIMETRES, metres / 1e-3),
        None => (0, 1.0),
    };
    let [z, y, x] = space.spacing.map(|step| (factor * step) as f32);
    Scanner {
        xyzt_units: unit | space.interval.map_or(0, |_| SECONDS),
        pixdim: [1.0, x, y, z, space.interval.unwrap_or(1.0) as f32, 1.0, 1.0, 1.0],
        sform_code: ALIGNED,
        srow: [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]],
        ..Scanner::default()
    }
}
