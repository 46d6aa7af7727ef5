//! Colour conversion.
//!
//! Every space takes encoded (not linear) RGB from 0 to 255, and is scaled so that black and white
//! are 255 apart. Nothing is clipped.
//!
//! ```
//! use modeseg::color::{ColorSpace, Yuv};
//! use modeseg::ndarray::array;
//!
//! let rgb = array![[255_u8, 0, 0], [128, 128, 128]];
//! let yuv = Yuv.convert(&rgb)?;
//! assert_eq!(yuv.mapv(f32::round), array![[76.0, -38.0, 157.0], [128.0, 0.0, 0.0]]);
//! assert_eq!(Yuv.convert_back(&yuv)?.mapv(|v| v.round() as u8), rgb);
//! # Ok::<(), modeseg::Error>(())
//! ```

use std::any::Any;
use std::fmt::Debug;

use ndarray::{Array, ArrayRef, Dimension};

use crate::error::{Result, check_not_empty, check_shape};
use crate::exec::{Machine, dispatch, lanes};
use crate::math::{cube_root, power};
use crate::raster::Sample;

/// A space in which to compare colours. [`Sup::color`](crate::Sup::color) takes any implementation.
///
/// Mark [`encode`](Self::encode) `#[inline]` and keep it free of branches, and it runs on vector
/// instructions.
pub trait ColorSpace: Any + Debug + Send + Sync {
    /// Converts one colour from RGB.
    fn encode(&self, rgb: [f32; 3]) -> [f32; 3];

    /// Converts one colour back to RGB.
    fn decode(&self, color: [f32; 3]) -> [f32; 3];

    /// Converts a red, a green and a blue plane in place, as far as the shortest reaches.
    fn encode_planes(&self, planes: [&mut [f32]; 3]) {
        map_planes(
            planes,
            #[inline(always)]
            |rgb| self.encode(rgb),
        );
    }

    /// Converts an array whose last axis is red, green and blue, from 0 to 255.
    ///
    /// # Errors
    /// [`Error::Empty`](crate::Error::Empty), or [`Error::Shape`](crate::Error::Shape) unless the
    /// last axis has length 3.
    fn convert<A: Sample, D: Dimension>(&self, rgb: &ArrayRef<A, D>) -> Result<Array<f32, D>>
    where
        Self: Sized,
    {
        map_colors(rgb, |planes| self.encode_planes(planes))
    }

    /// The inverse of [`convert`](Self::convert).
    ///
    /// # Errors
    /// As [`convert`](Self::convert).
    fn convert_back<A: Sample, D: Dimension>(
        &self,
        colors: &ArrayRef<A, D>,
    ) -> Result<Array<f32, D>>
    where
        Self: Sized,
    {
        map_colors(colors, |planes| {
            map_planes(
                planes,
                #[inline(always)]
                |color| self.decode(color),
            )
        })
    }
}

fn map_planes([first, second, third]: [&mut [f32]; 3], map: impl Fn([f32; 3]) -> [f32; 3]) {
    // As arguments, the planes are known not to overlap whatever `map` reads.
    #[inline(always)]
    fn each(
        first: &mut [f32],
        second: &mut [f32],
        third: &mut [f32],
        map: impl Fn([f32; 3]) -> [f32; 3],
    ) {
        for ((a, b), c) in first.iter_mut().zip(second).zip(third) {
            [*a, *b, *c] = map([*a, *b, *c]);
        }
    }
    dispatch!(Machine::current().simd, _ => each(first, second, third, map));
}

fn map_colors<A: Sample, D: Dimension>(
    colors: &ArrayRef<A, D>,
    map: impl Fn([&mut [f32]; 3]),
) -> Result<Array<f32, D>> {
    let shape = colors.shape();
    check_not_empty(shape)?;
    check_shape("the colours", shape, &[&shape[..shape.len().saturating_sub(1)], &[3]].concat())?;
    let (simd, samples) = (Machine::current().simd, colors.as_standard_layout());
    let (mut output, mut planes) = (Array::zeros(colors.raw_dim()), [0.0; 3 * 512]);
    let stretches = output.as_slice_mut().unwrap_or_default().chunks_mut(planes.len());
    for (output, samples) in
        stretches.zip(samples.as_slice().unwrap_or_default().chunks(planes.len()))
    {
        let planes = &mut planes[..output.len()];
        lanes::map(simd, samples, output, |sample| sample.into() as f32);
        lanes::deinterleave(simd, 3, output, planes);
        let (first, rest) = planes.split_at_mut(output.len() / 3);
        let (second, third) = rest.split_at_mut(first.len());
        map([first, second, third]);
        lanes::interleave(simd, 3, planes, output);
    }
    Ok(output)
}

/// Analogue YUV with the weights of BT.601, the SUP paper's choice. It is not YCbCr.
///
/// Y = 0.299 R + 0.587 G + 0.114 B, U = 0.492 (B - Y) and V = 0.877 (R - Y).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Yuv;

impl Yuv {
    const RED: f32 = 0.299;
    const GREEN: f32 = 0.587;
    const BLUE: f32 = 0.114;
    const U: f32 = 0.492;
    const V: f32 = 0.877;
}

impl ColorSpace for Yuv {
    #[inline(always)]
    fn encode(&self, [r, g, b]: [f32; 3]) -> [f32; 3] {
        // Written around green, so that a grey keeps its level and has no chroma, exactly.
        let y = g + Self::RED * (r - g) + Self::BLUE * (b - g);
        [y, Self::U * (b - y), Self::V * (r - y)]
    }

    #[inline(always)]
    fn decode(&self, [y, u, v]: [f32; 3]) -> [f32; 3] {
        let (red, blue) = (v / Self::V, u / Self::U);
        [y + red, y - (Self::RED * red + Self::BLUE * blue) / Self::GREEN, y + blue]
    }
}

/// No conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rgb;

impl ColorSpace for Rgb {
    #[inline(always)]
    fn encode(&self, rgb: [f32; 3]) -> [f32; 3] {
        rgb
    }

    #[inline(always)]
    fn decode(&self, color: [f32; 3]) -> [f32; 3] {
        color
    }
}

/// Björn Ottosson's perceptual space, from sRGB with its D65 white. L, a and b are all times 255.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Oklab;

type Matrix = [[f32; 3]; 3];

impl Oklab {
    const RGB_TO_CONES: Matrix = [
        [0.412_221_47, 0.536_332_54, 0.051_445_993],
        [0.211_903_5, 0.680_699_5, 0.107_396_96],
        [0.088_302_46, 0.281_718_84, 0.629_978_7],
    ];
    const CONES_TO_LAB: Matrix = [
        [0.210_454_26, 0.793_617_8, -0.004_072_047],
        [1.977_998_5, -2.428_592_2, 0.450_593_7],
        [0.025_904_037, 0.782_771_77, -0.808_675_77],
    ];
    const LAB_TO_CONES: Matrix = invert(Self::CONES_TO_LAB);
    const CONES_TO_RGB: Matrix = invert(Self::RGB_TO_CONES);

    /// From linear RGB, 0 to 1.
    #[inline(always)]
    pub(crate) fn from_light(rgb: [f32; 3]) -> [f32; 3] {
        let [l, m, s] = multiply(Self::RGB_TO_CONES, rgb);
        let [l, a, b] = multiply(Self::CONES_TO_LAB, [cube_root(l), cube_root(m), cube_root(s)]);
        [255.0 * l, 255.0 * a, 255.0 * b]
    }
}

impl ColorSpace for Oklab {
    #[inline(always)]
    fn encode(&self, [r, g, b]: [f32; 3]) -> [f32; 3] {
        Self::from_light([linear(r), linear(g), linear(b)])
    }

    #[inline(always)]
    fn decode(&self, [l, a, b]: [f32; 3]) -> [f32; 3] {
        let [l, m, s] = multiply(Self::LAB_TO_CONES, [l / 255.0, a / 255.0, b / 255.0]);
        let [r, g, b] = multiply(Self::CONES_TO_RGB, [l * l * l, m * m * m, s * s * s]);
        [encoded(r), encoded(g), encoded(b)]
    }
}

/// Undoes the sRGB transfer curve, from a level to light from 0 to 1.
#[inline(always)]
fn linear(level: f32) -> f32 {
    let curved = power((level / 255.0 + 0.055) / 1.055, 2.4);
    if level <= 0.04045 * 255.0 { level / (255.0 * 12.92) } else { curved }
}

#[inline(always)]
fn encoded(light: f32) -> f32 {
    let curved = 1.055 * power(light, 1.0 / 2.4) - 0.055;
    255.0 * if light <= 0.003_130_8 { 12.92 * light } else { curved }
}

#[inline(always)]
const fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn multiply([a, b, c]: Matrix, vector: [f32; 3]) -> [f32; 3] {
    [dot(a, vector), dot(b, vector), dot(c, vector)]
}

const fn invert([a, b, c]: Matrix) -> Matrix {
    const fn cross(p: [f32; 3], q: [f32; 3]) -> [f32; 3] {
        [p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]]
    }
    let (x, y, z) = (cross(b, c), cross(c, a), cross(a, b));
    let d = dot(a, x);
    [[x[0] / d, y[0] / d, z[0] / d], [x[1] / d, y[1] / d, z[1] / d], [x[2] / d, y[2] / d, z[2] / d]]
}
