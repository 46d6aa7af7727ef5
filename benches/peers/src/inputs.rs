//! One photograph in each form of input, timed per sample.

use modeseg::ndarray::{Array2, Array3, Array4, Axis, ShapeBuilder, s};
use modeseg::{Channels, Mma, Raster, Segmenter, Sup, SupTree};

use crate::{Result, time};

/// The seconds that `method` takes on `form`, scaled to as many samples as `rgb` has.
pub fn time_form(method: &str, form: &str, rgb: &Array3<u8>) -> Result<f64> {
    // Windows of 25 and 27 neighbours.
    let sup = Sup::new().steps(3).window(if form.ends_with("volume") { 1 } else { 2 });
    let method: &dyn Segmenter = match method {
        "mma" => &Mma::new(),
        "sup" => &sup,
        _ => &SupTree::new(),
    };
    let per_sample = |raster: Raster<'_>| {
        let samples = raster.shape().iter().product::<usize>() * raster.channels().count();
        Ok(time(|| method.segment(&raster.clone()))? * rgb.len() as f64 / samples as f64)
    };
    let (height, width, _) = rgb.dim();
    let with_samples = |count: usize| {
        Array3::from_shape_fn((height, width, count), |(y, x, sample)| {
            rgb[[y, x, sample % 3]] | u8::from(sample > 2)
        })
    };
    match form {
        "u8" => per_sample(Raster::rgb(rgb)?),
        "u16" => per_sample(Raster::rgb(&rgb.mapv(|level| 16 * u16::from(level)))?),
        "f32" => per_sample(Raster::rgb(&rgb.mapv(|level| f32::from(level) / 255.0))?),
        "f64" => per_sample(Raster::rgb(&rgb.mapv(|level| 0.37 * f64::from(level)))?),
        "grey" => per_sample(Raster::grey(&rgb.index_axis(Axis(2), 1).to_owned())?),
        "bgra" => per_sample(Raster::image(&with_samples(4), Channels::Bgra)?),
        "bands-6" => per_sample(Raster::bands(&with_samples(6))?),
        "bands-48" => per_sample(Raster::bands(&with_samples(48))?),
        "masked" => {
            let keep = Array2::from_shape_fn((height, width), |(y, x)| (x + y) % 500 > 50);
            per_sample(Raster::rgb(rgb)?.with_mask(&keep)?)
        }
        "by-columns" => {
            per_sample(Raster::rgb(&Array3::from_shape_fn(rgb.dim().f(), |at| rgb[at]))?)
        }
        "strided" => {
            let wide =
                Array3::from_shape_fn((height, 2 * width, 3), |(y, x, c)| rgb[[y, x / 2, c]]);
            per_sample(Raster::rgb(wide.slice(s![.., ..;2, ..]))?)
        }
        "rgb-volume" => {
            let shape = (48, height / 4, width / 4, 3);
            let slices = Array4::from_shape_fn(shape, |(z, y, x, c)| rgb[[y + z, x + z, c]]);
            per_sample(Raster::volume(&slices, Channels::Rgb)?)
        }
        "grey-volume" => {
            let slices = Array3::from_shape_fn((48, height / 4, width / 4), |(z, y, x)| {
                rgb[[y + z, x + z, 1]]
            });
            per_sample(Raster::grey_volume(&slices)?)
        }
        _ => Err(format!("unknown form {form}").into()),
    }
}
