//! tifffile's description: the array's shape, and maybe its axes, in JSON.

use serde::Deserialize;
use serde_json::Value;

use super::page::Format;
use super::series::{Maker, Series};
use crate::io::Cause;
use crate::io::description::{Axes, Axis};
use crate::io::space::Space;

/// The last axis of an array is more likely its bands than its columns if it is no longer than this, and
/// the shortest by this factor.
const FEW_BANDS: usize = 16;
const BAND_FACTOR: usize = 4;

#[derive(Deserialize)]
pub(super) struct Shaped {
    shape: Vec<usize>,
    axes: Option<String>,
    #[serde(default)]
    truncated: bool,
    /// As users write them for ImageJ.
    #[serde(default)]
    spacing: Value,
    #[serde(default)]
    unit: Value,
}

impl Shaped {
    /// None for another description, or one that a later program has copied to pages of another size.
    pub fn parse(text: &str, format: Format) -> Option<Self> {
        let shaped: Self = serde_json::from_str(text).ok()?;
        let lengths =
            |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|&length| length != 1));
        let fits =
            lengths(&shaped.shape).ends_with(&lengths(&format.axes().map(|(_, length)| length)));
        (fits && shaped.axes.as_ref().is_none_or(|axes| axes.len() == shaped.shape.len()))
            .then_some(shaped)
    }

    /// How many directories it has.
    pub fn pages(&self, format: Format) -> usize {
        let samples =
            self.shape.iter().fold(1_usize, |product, &length| product.saturating_mul(length));
        if self.truncated { 1 } else { (samples / format.len()).max(1) }
    }

    /// `single_channel` takes unnamed planes for slices: tifffile marks any three or four as colours.
    pub fn series(
        &self,
        pages: Vec<usize>,
        format: Format,
        single_channel: bool,
    ) -> Result<Series, Cause> {
        let Some(letters) = &self.axes else {
            let own = Axes::squeezed(format.axes()).0;
            let mut lengths =
                Vec::from_iter(self.shape.iter().copied().filter(|&length| length != 1));
            lengths.truncate(lengths.len() - own.iter().filter(|(_, length)| *length != 1).count());
            let mut axes = Axes(
                lengths.into_iter().map(|length| (Axis::Unknown, length)).chain(own).collect(),
            );
            if single_channel && format.is_planar {
                axes.0
                    .iter_mut()
                    .filter(|(axis, _)| *axis == Axis::Sample)
                    .for_each(|(axis, _)| *axis = Axis::Unknown);
            }
            if single_channel
                && let [(first @ Axis::Unknown, _), (Axis::Unknown, _), _, _] = &mut axes.0[..]
            {
                *first = Axis::Time;
            }
            let mut series = Series::new(Maker::Tifffile { names_axes: false }, axes, pages);
            if let [(Axis::Unknown, slices), (Axis::Y, height), (Axis::X, width @ ..=FEW_BANDS)] =
                series.axes.0[..]
                && BAND_FACTOR * width <= slices.min(height)
            {
                series.notes.push(format!("its axes have no names, and are taken for {slices} slices, not for {width} bands"));
            }
            return Ok(series);
        };
        let mut axes = Vec::new();
        for (letter, &length) in letters.to_uppercase().chars().zip(&self.shape) {
            let axis = match letter {
                'T' => Axis::Time,
                'Z' => Axis::Z,
                'Y' => Axis::Y,
                'X' => Axis::X,
                'S' if length == format.samples => Axis::Sample,
                // E is the wavelength, and I and Q are any sequence.
                'C' | 'E' | 'S' => Axis::Channel,
                'I' | 'Q' => Axis::Unknown,
                _ if length == 1 => continue,
                _ => {
                    return Err(format!(
                        "a TIFF with the axis {letter} (in {letters}) is not supported"
                    )
                    .into());
                }
            };
            axes.push((axis, length));
        }
        let count = |name| axes.iter().filter(|(axis, _)| *axis == name).count();
        if [count(Axis::Y), count(Axis::X)] != [1, 1] || count(Axis::Time).max(count(Axis::Z)) > 1 {
            return Err(format!("a TIFF with the axes {letters} is not supported").into());
        }
        Ok(Series::new(Maker::Tifffile { names_axes: true }, Axes::squeezed(axes), pages))
    }

    /// Without a spacing or a unit, the `resolution` is one for print.
    pub fn space(&self, [down, across]: [f64; 2]) -> Space {
        let (depth, unit) = (self.spacing.as_f64(), self.unit.as_str().map(str::to_owned));
        match (depth, &unit) {
            (None, None) => Space::default(),
            _ => Space {
                spacing: [depth.unwrap_or(1.0), 1.0 / down, 1.0 / across],
                unit,
                ..Space::default()
            },
        }
    }

    /// Whether it is one page, and says no more than that does.
    pub fn is_plain(&self, format: Format) -> bool {
        self.axes.as_deref().is_none_or(|axes| axes.starts_with("YX"))
            && !self.truncated
            && self.pages(format) == 1
    }
}
