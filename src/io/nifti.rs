//! Reads NIfTI-1 volumes, plain or gzipped.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use ndarray::{ArrayD, Axis};
use nifti::{InMemNiftiObject, IntoNdArray, NiftiHeader, NiftiObject, NiftiType};

use super::open::Input;
use super::{Cause, Image, OpenOptions};
use crate::raster::{Channels, Sample};

pub(super) fn read(
    input: &mut dyn Input,
    is_gzipped: bool,
    options: &OpenOptions,
) -> Result<Image, Cause> {
    let header = NiftiHeader::from_reader(from_start(input, is_gzipped)?)
        .map_err(|cause| format!("not a NIfTI-1 file: {cause}"))?;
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

    let volume = InMemNiftiObject::from_reader(from_start(input, is_gzipped)?)?.into_volume();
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
