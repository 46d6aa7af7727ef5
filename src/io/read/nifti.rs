//! Reads NIfTI-1 volumes, plain or gzipped.

use std::io::{self, Read};

use flate2::bufread::MultiGzDecoder;
use nifti::{Endianness, NiftiHeader, NiftiType};

use super::request::Request;
use super::source::{DEFLATE_RATIO, Source, check_size, fill};
use crate::io::Cause;
use crate::io::description::{
    Axes, Axis, Calibration, Description, Number, Polynomial, Values, swap_bytes,
};
use crate::io::space::{Scanner, Space};

const HEADER: u64 = 348;
/// The header and its extension flag.
const SMALLEST_OFFSET: u64 = 352;

pub(super) fn read(
    source: Source<'_>,
    is_gzipped: bool,
    request: &Request,
) -> Result<Description, Cause> {
    let mut file: Box<dyn Read> = if is_gzipped {
        Box::new(MultiGzDecoder::new(source.input))
    } else {
        Box::new(source.input)
    };
    let header = NiftiHeader::from_reader(&mut file)
        .map_err(|cause| format!("not a NIfTI-1 file, and NIfTI-2 is not supported: {cause}"))?;
    if header.magic.starts_with(b"ni1") {
        return Err("NIfTI as a pair of .hdr and .img files is not supported".into());
    }
    // As in nibabel, the type decides and `bitpix` is ignored.
    let number = match header.data_type()? {
        NiftiType::Uint8 => Number::U8,
        NiftiType::Int8 => Number::I8,
        NiftiType::Uint16 => Number::U16,
        NiftiType::Int16 => Number::I16,
        NiftiType::Uint32 => Number::U32,
        NiftiType::Int32 => Number::I32,
        NiftiType::Uint64 => Number::U64,
        NiftiType::Int64 => Number::I64,
        NiftiType::Float32 => Number::F32,
        NiftiType::Float64 => Number::F64,
        other => return Err(format!("NIfTI with {other:?} samples is not supported").into()),
    };
    let lengths = header.dim()?;
    let length = |axis: usize| lengths.get(axis).map_or(1, |&length| usize::from(length));
    let further = (3..7).fold(1_usize, |product, axis| product.saturating_mul(length(axis)));
    let fourth = if request.single_channel { Axis::Time } else { Axis::Channel };
    let axes =
        [(fourth, further), (Axis::Z, length(2)), (Axis::Y, length(1)), (Axis::X, length(0))];
    let axes = request.admit(Axes::squeezed(axes), true, number)?;
    let bytes = axes.shape().iter().product::<usize>() * number.bytes();
    check_size(bytes as u64, source.length, if is_gzipped { DEFLATE_RATIO } else { 1 })?;

    io::copy(
        &mut file.by_ref().take((header.vox_offset as u64).max(SMALLEST_OFFSET) - HEADER),
        &mut io::sink(),
    )?;
    let samples = Values::read(number, &axes, &mut |bytes| {
        fill(&mut file, bytes)
            .map(|()| swap_bytes(bytes, number.bytes(), header.endianness == Endianness::Big))
    })?;
    // The checksum comes last.
    io::copy(&mut file, &mut io::sink())
        .map_err(|cause| format!("the file is damaged: {cause}"))?;

    // Writers mark "not scaled" with NaN as well as with 0.
    let [offset, slope] = [header.scl_inter, header.scl_slope]
        .map(|factor| if factor.is_finite() { factor.into() } else { 0.0 });
    let calibration = Calibration::of((slope != 0.0).then_some(Polynomial::line(offset, slope)));
    Ok(Description { calibration, space: space(&header), ..Description::new(samples, axes) })
}

fn space(header: &NiftiHeader) -> Space {
    let NiftiHeader { dim_info, xyzt_units, pixdim, qform_code, sform_code, .. } = *header;
    let quatern = [
        header.quatern_b,
        header.quatern_c,
        header.quatern_d,
        header.quatern_x,
        header.quatern_y,
        header.quatern_z,
    ];
    let srow = [header.srow_x, header.srow_y, header.srow_z];
    Space {
        spacing: [3, 2, 1].map(|axis| pixdim[axis].abs().into()),
        unit: ["m", "mm", "um"]
            .get(usize::from(xyzt_units & 7).wrapping_sub(1))
            .map(|&unit| unit.into()),
        interval: [1.0, 1e-3, 1e-6]
            .get(usize::from(xyzt_units >> 3 & 7).wrapping_sub(1))
            .map(|unit| unit * f64::from(pixdim[4])),
        map: None,
        scanner: Some(Scanner {
            dim_info,
            xyzt_units,
            pixdim,
            qform_code,
            sform_code,
            quatern,
            srow,
        }),
    }
}
