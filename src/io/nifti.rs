//! Reads NIfTI-1 volumes, plain or gzipped.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use ndarray::{ArrayD, Axis};
use nifti::{InMemNiftiVolume, IntoNdArray, NiftiError, NiftiHeader, NiftiType};

use super::open::Input;
use super::{Cause, Image, OpenOptions};
use crate::raster::{Channels, Sample};

/// The header and its extension flag.
const SMALLEST_OFFSET: u64 = 352;

pub(super) fn read(
    input: &mut dyn Input,
    is_gzipped: bool,
    options: &OpenOptions,
) -> Result<Image, Cause> {
    let mut header = NiftiHeader::from_reader(from_start(input, is_gzipped)?)
        .map_err(|cause| format!("not a NIfTI-1 file: {cause}"))?;
    if header.magic.starts_with(b"ni1") {
        return Err("NIfTI as a pair of .hdr and .img files is not supported".into());
    }
    let shape: Vec<usize> = header.dim()?.iter().map(|&axis| axis.into()).collect();
    let is_narrow = match header.data_type()? {
        NiftiType::Uint8
        | NiftiType::Int8
        | NiftiType::Uint16
        | NiftiType::Int16
        | NiftiType::Float32 => true,
        NiftiType::Uint32
        | NiftiType::Int32
        | NiftiType::Uint64
        | NiftiType::Int64
        | NiftiType::Float64 => false,
        other => return Err(format!("NIfTI with {other:?} samples is not supported").into()),
    };
    options.admit(&shape, shape.iter().skip(3).product(), if is_narrow { 4 } else { 8 })?;

    // Writers mark "not scaled" with NaN as well as with 0.
    (header.scl_slope, header.scl_inter) = [header.scl_slope, header.scl_inter]
        .map(|factor| if factor.is_finite() { factor } else { 0.0 })
        .into();
    let mut file = from_start(input, is_gzipped)?;
    std::io::copy(
        &mut file.by_ref().take((header.vox_offset as u64).max(SMALLEST_OFFSET)),
        &mut std::io::sink(),
    )?;
    let volume = InMemNiftiVolume::from_reader(file, &header).map_err(|cause| match cause {
        NiftiError::IncompatibleLength(..) => "the file ends before its pixels do".into(),
        cause => Cause::from(cause),
    })?;
    let mut image = if is_narrow {
        arrange(volume.into_ndarray::<f32>()?)?
    } else {
        arrange(volume.into_ndarray::<f64>()?)?
    };
    image.set_spacing([3, 2, 1].map(|axis| header.pixdim[axis].abs().into()));
    Ok(image)
}

fn from_start(input: &mut dyn Input, is_gzipped: bool) -> std::io::Result<Box<dyn Read + '_>> {
    input.rewind()?;
    Ok(if is_gzipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) })
}

/// The file's axes are (x, y, z) and any further ones, which become bands.
fn arrange<A: Sample>(mut voxels: ArrayD<A>) -> Result<Image, Cause> {
    while voxels.ndim() < 4 {
        voxels.insert_axis_inplace(Axis(voxels.ndim()));
    }
    let (width, height, depth) = (voxels.shape()[0], voxels.shape()[1], voxels.shape()[2]);
    let bands = voxels.shape()[3..].iter().product();
    let voxels = voxels
        .reversed_axes()
        .into_shape_clone((bands, depth, height, width))?
        .permuted_axes([1, 2, 3, 0]);
    Ok(Image::new(
        voxels,
        depth > 1,
        if bands == 1 { Channels::Grey } else { Channels::Bands(bands) },
    )?)
}
