//! How a file's samples are meant to look, and the picture that comes of that.

use ndarray::{Array3, Array4, Axis, Slice};

use super::values::{Values, map_values, with_values};
use crate::exec::{Machine, lanes};
use crate::io::Cause;
use crate::raster::{Channels, Sample};

#[derive(Clone, Default)]
pub(in crate::io) enum Color {
    /// One intensity, or bands.
    #[default]
    Plain,
    /// One intensity that is shown from black to white in 8 bits or more, or from white to black.
    Grey {
        is_inverted: bool,
    },
    Rgb,
    Cmyk,
    /// Red, green, blue and alpha for each index.
    Palette(Vec<[u8; 4]>),
}

#[derive(Clone, Copy)]
pub(in crate::io) struct Alpha {
    /// Which of a pixel's samples it is.
    pub sample: usize,
    pub is_premultiplied: bool,
    /// It may be a measurement, so it only says where there is data.
    pub is_mask: bool,
}

#[derive(Clone, Default)]
pub(in crate::io) struct Display {
    pub color: Color,
    pub alpha: Option<Alpha>,
    /// The stored value of white, and of opaque. Without it, 1.
    pub white: Option<f64>,
    /// As TIFF and EXIF number it.
    pub orientation: u8,
}

pub(in crate::io) struct Shown {
    pub values: Values,
    pub channels: Channels,
    pub nodata: Option<f64>,
    /// The value of white, if the type suggests another.
    pub white: Option<f64>,
    /// Where alpha is above 0, unless it is among the values.
    pub opaque: Option<Array3<bool>>,
    /// The intensities or indices, if the values are others.
    pub stored: Option<Values>,
}

impl Display {
    /// Alpha is the last of 2 or 4 `samples`.
    pub fn of_picture(samples: usize, white: f64) -> Self {
        let alpha = Alpha { sample: samples - 1, is_premultiplied: false, is_mask: false };
        Self {
            color: if samples < 3 { Color::Plain } else { Color::Rgb },
            alpha: samples.is_multiple_of(2).then_some(alpha),
            white: Some(white),
            orientation: 0,
        }
    }

    /// Whether upright rows are stored as columns.
    pub fn is_transposed(&self) -> bool {
        matches!(self.orientation, 5..=8)
    }

    /// Applies the orientation to an array whose second and third axes are y and x.
    pub fn upright<A, D: ndarray::Dimension>(
        &self,
        mut array: ndarray::Array<A, D>,
    ) -> ndarray::Array<A, D> {
        if self.is_transposed() {
            array.swap_axes(1, 2);
        }
        if matches!(self.orientation, 3 | 4 | 7 | 8) {
            array.invert_axis(Axis(1));
        }
        if matches!(self.orientation, 2 | 3 | 6 | 7) {
            array.invert_axis(Axis(2));
        }
        array
    }

    pub fn show(&self, mut values: Values, nodata: Option<f64>) -> Result<Shown, Cause> {
        let (samples, white) = (values.shape()[3], self.white.unwrap_or(1.0));
        let (count, mut opaque) = (samples - usize::from(self.alpha.is_some()), None);
        if let Some(Alpha { sample, is_premultiplied, is_mask }) = self.alpha {
            if is_premultiplied {
                with_values!(&mut values, array => divide_by_alpha(array, sample, white));
            }
            if is_mask
                || sample != count
                || !matches!((&self.color, count), (Color::Plain, 1) | (Color::Rgb, 3))
            {
                opaque = Some(with_values!(&mut values, array => take_alpha(array, sample)));
            }
        }
        let has_alpha = values.shape()[3] > count;
        let is_narrow =
            matches!(values, Values::U8(_)) && self.white.is_some_and(|white| white < 255.0);
        let (channels, own_white) = (Channels::Rgb, is_narrow.then_some(white));
        let shown = Shown { values, channels, nodata, white: own_white, opaque, stored: None };
        Ok(match (&self.color, count) {
            (Color::Rgb, 3) if has_alpha => Shown { channels: Channels::Rgba, ..shown },
            (Color::Rgb, 3) => shown,
            (Color::Plain, 1) if has_alpha => Shown { channels: Channels::GreyAlpha, ..shown },
            (Color::Plain, 1) => Shown { channels: Channels::Grey, ..shown },
            (&Color::Grey { is_inverted }, 1) => {
                let gain = if is_narrow { 255.0 / white } else { 1.0 };
                let [offset, slope] = if is_inverted { [gain * white, -gain] } else { [0.0, gain] };
                Shown {
                    values: map_values!(&shown.values, array => stretch(array, offset, slope)),
                    channels: Channels::Grey,
                    nodata: nodata.map(|value| offset + slope * value),
                    white: None,
                    opaque: shown.opaque,
                    stored: Some(shown.values),
                }
            }
            (Color::Plain | Color::Grey { .. } | Color::Rgb, _) => {
                Shown { channels: Channels::Bands(count), ..shown }
            }
            (Color::Cmyk, 4) => Shown {
                values: map_values!(&shown.values, array => from_inks(array, white)),
                ..shown
            },
            (Color::Palette(colors), 1) => {
                let (values, channels) = match &shown.values {
                    Values::U8(indices) => look_up(indices, colors, nodata),
                    Values::U16(indices) => look_up(indices, colors, nodata),
                    _ => return Err("a palette needs unsigned indices of up to 16 bits".into()),
                };
                Shown {
                    values,
                    channels,
                    nodata: None,
                    white: None,
                    opaque: shown.opaque,
                    stored: Some(shown.values),
                }
            }
            (Color::Cmyk | Color::Palette(_), _) => {
                return Err(
                    format!("CMYK or a palette with {count} samples is not supported").into()
                );
            }
        })
    }
}

fn divide_by_alpha<A: Sample>(pixels: &mut Array4<A>, alpha: usize, white: f64) {
    for mut pixel in pixels.rows_mut() {
        let opacity = pixel[alpha].into() / white;
        pixel
            .iter_mut()
            .take(alpha)
            .for_each(|sample| *sample = A::nearest((*sample).into() / opacity));
    }
}

fn take_alpha<A: Sample>(pixels: &mut Array4<A>, alpha: usize) -> Array3<bool> {
    let opaque = pixels.index_axis(Axis(3), alpha).map(|&alpha| alpha > A::default());
    match alpha + 1 == pixels.len_of(Axis(3)) {
        true => pixels.slice_axis_inplace(Axis(3), Slice::from(..alpha)),
        false => pixels.remove_index(Axis(3), alpha),
    }
    opaque
}

/// For unsigned integers, and a whole `offset` and `slope`.
fn stretch<A: Sample>(stored: &Array4<A>, offset: f64, slope: f64) -> Array4<A>
where
    i64: num_traits::AsPrimitive<A>,
{
    let [offset, slope] = [offset as i64, slope as i64];
    stored.mapv(|sample| num_traits::AsPrimitive::as_(offset + slope * sample.into() as i64))
}

fn from_inks<A: Sample>(inks: &Array4<A>, full: f64) -> Array4<A> {
    map_pixels(inks, |inks: [A; 4]| {
        let white = (full - inks[3].into()) / full;
        [0, 1, 2].map(|ink| A::nearest((full - inks[ink].into()) * white))
    })
}

/// Indices past the palette's end are black, and that of `nodata` is transparent.
fn look_up<A: Sample + Into<usize>>(
    indices: &Array4<A>,
    colors: &[[u8; 4]],
    nodata: Option<f64>,
) -> (Values, Channels) {
    let mut colors = colors.to_vec();
    colors.resize(1 << (8 * size_of::<A>()), [0, 0, 0, 255]);
    if let Some(color) =
        nodata.filter(|index| *index >= 0.0).and_then(|index| colors.get_mut(index as usize))
    {
        color[3] = 0;
    }
    let color = |[index]: [A; 1]| colors[Into::<usize>::into(index)];
    if colors.iter().any(|color| color[3] < 255) {
        return (map_pixels(indices, color).into(), Channels::Rgba);
    }
    let opaque = |index| {
        let [red, green, blue, _] = color(index);
        [red, green, blue]
    };
    (map_pixels(indices, opaque).into(), Channels::Rgb)
}

fn map_pixels<A: Sample, B: Sample, const FROM: usize, const TO: usize>(
    pixels: &Array4<A>,
    convert: impl Fn([A; FROM]) -> [B; TO],
) -> Array4<B> {
    let ((depth, height, width, _), pixels) = (pixels.dim(), pixels.as_standard_layout());
    let mut mapped = Array4::from_elem((depth, height, width, TO), B::default());
    let (input, output) =
        (pixels.as_slice().unwrap_or_default(), mapped.as_slice_mut().unwrap_or_default());
    lanes::map(Machine::current().simd, input.as_chunks().0, output.as_chunks_mut().0, convert);
    mapped
}
