//! Small rasters of awkward sizes, layouts and masks.

use ndarray::{Array3, Array4, ArrayD, ArrayView4, Axis, ShapeBuilder, Slice};
use proptest::prelude::*;

use crate::{Channels, Raster, Sample};

pub type Pixel = (usize, usize, usize);

/// A generator of numbers from 0 to 1.
pub fn uniform(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Axes (z, y, x, channel). A depth of 1 is an image.
    pub pixels: Array4<u8>,
    pub channels: Channels,
    pub mask: Option<Array3<bool>>,
    pub storage: u8,
}

/// Patches of a few colours under noise, at widths around the vector lengths.
pub fn cases() -> impl Strategy<Value = Case> {
    let width = prop_oneof![
        1..4_usize,
        15..18_usize,
        31..34_usize,
        63..67_usize,
        127..130_usize,
        255..275_usize
    ];
    let extent = prop_oneof![3 => (Just(1), 1..14_usize), 1 => (2..5_usize, 1..5_usize)];
    let channels = prop::sample::select(
        &[
            Channels::Grey,
            Channels::Rgb,
            Channels::Bands(2),
            Channels::Bands(4),
            Channels::Bands(7),
        ][..],
    );
    let noise = prop::sample::select(&[0.0, 6.0, 40.0, 300.0][..]);
    let kept = prop_oneof![4 => Just(1.0), 3 => 0.3..0.99, 1 => Just(0.0)];
    (extent, width, channels, noise, kept, 0..4_u8, any::<u64>()).prop_map(
        |((depth, height), width, channels, noise, kept, storage, seed)| {
            let mut random = uniform(seed);
            let patch = 1 + (random() * 40.0) as usize;
            let pixels = Array4::from_shape_fn(
                (depth, height, width, channels.count()),
                |(z, y, x, channel)| {
                    let color = (x + y) / patch + y / 4 + z / 2;
                    ((color % 5 * 53 + channel * color % 3 * 20) as f64 + noise * (random() - 0.5))
                        as u8
                },
            );
            let mask = (kept < 1.0)
                .then(|| Array3::from_shape_simple_fn((depth, height, width), || random() < kept));
            Case { pixels, channels, mask, storage }
        },
    )
}

impl Case {
    pub fn dim(&self) -> Pixel {
        let (depth, height, width, _) = self.pixels.dim();
        (depth, height, width)
    }

    pub fn is_volume(&self) -> bool {
        self.dim().0 > 1
    }

    pub fn is_valid(&self, pixel: Pixel) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask[pixel])
    }

    /// The valid pixels in raster order.
    pub fn valid_pixels(&self) -> impl Iterator<Item = Pixel> {
        ndarray::indices(self.dim()).into_iter().filter(|&pixel| self.is_valid(pixel))
    }

    /// Gives a result the axes (z, y, x, rest).
    pub fn unfold<T: Clone>(&self, result: ArrayD<T>) -> Array4<T> {
        let (depth, height, width) = self.dim();
        let rest = result.len() / (depth * height * width);
        result.into_shape_clone((depth, height, width, rest)).unwrap()
    }

    pub fn with_raster<R>(&self, work: impl FnOnce(Raster<'_>) -> R) -> R {
        self.with_samples(&self.pixels, work)
    }

    /// Calls `work` with a raster of `samples`, stored plainly, by columns, reversed or with gaps.
    pub fn with_samples<A: Sample, R>(
        &self,
        samples: &Array4<A>,
        work: impl FnOnce(Raster<'_>) -> R,
    ) -> R {
        let (depth, height, width, channels) = samples.dim();
        let gaps = if self.storage == 3 { 2 } else { 1 };
        let mut store =
            Array4::default((depth, height, gaps * width, channels).set_f(self.storage == 1));
        let mut view = store.slice_axis_mut(Axis(2), Slice::new(0, None, gaps as isize));
        if self.storage == 2 {
            (0..4).for_each(|axis| view.invert_axis(Axis(axis)));
        }
        view.assign(samples);
        work(self.raster(view.view()))
    }

    fn raster<'a, A: Sample>(&'a self, view: ArrayView4<'a, A>) -> Raster<'a> {
        let raster = match self.is_volume() {
            true => Raster::volume(view, self.channels),
            false => Raster::image(view.remove_axis(Axis(0)), self.channels),
        };
        let masked = raster.and_then(|raster| match &self.mask {
            Some(mask) if self.is_volume() => raster.with_mask(mask),
            Some(mask) => raster.with_mask(mask.index_axis(Axis(0), 0)),
            None => Ok(raster),
        });
        masked.unwrap()
    }
}
