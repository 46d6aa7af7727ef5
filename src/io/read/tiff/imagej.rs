//! ImageJ's description: a line of `key=value` for each property.

use std::collections::HashMap;

use super::page::{Format, UNSIGNED};
use super::series::{Maker, Series};
use crate::io::Cause;
use crate::io::description::{Axes, Axis, Polynomial};
use crate::io::space::{Space, metres, seconds};

struct Properties<'a>(HashMap<&'a str, &'a str>);

pub(super) fn describes(text: &str) -> bool {
    text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")
}

/// `resolution` is in pixels per unit along (y, x).
pub(super) fn series(
    text: &str,
    pages: Vec<usize>,
    format: Format,
    resolution: [f64; 2],
) -> Result<Series, Cause> {
    let properties =
        Properties(text.lines().filter_map(|line| line.trim().split_once('=')).collect());
    let count =
        |key| Ok::<_, Cause>(properties.number(key)?.map_or(1, |count| count as usize).max(1));
    let (mut channels, mut slices, frames) =
        (count("channels")?, count("slices")?, count("frames")?);
    let images = if pages.len() > 1 {
        pages.len()
    } else {
        count("images")?.max(slices.saturating_mul(frames))
    };
    // Some writers count a pixel's samples as channels.
    if channels == format.samples && slices.saturating_mul(frames) == images {
        channels = 1;
    }
    if count("images")? > images {
        return Err(
            format!("it has {images} pages of the {} that it states", count("images")?).into()
        );
    }
    if channels == 1 && frames == 1 {
        slices = images;
    }
    if channels.saturating_mul(slices).saturating_mul(frames) != images {
        return Err(format!("its {channels} channels, {slices} slices and {frames} frames do not fit its {images} pages").into());
    }

    // The fastest axis is named first.
    let order = properties
        .0
        .get("order")
        .map_or("czt".into(), |order| order.to_lowercase().replace("xy", ""));
    let mut stack =
        [('c', Axis::Channel, channels), ('z', Axis::Z, slices), ('t', Axis::Time, frames)];
    if stack.iter().any(|&(letter, ..)| !order.contains(letter)) {
        return Err(format!("ImageJ's order {order:?} is not supported").into());
    }
    stack.sort_by_key(|&(letter, ..)| std::cmp::Reverse(order.find(letter)));
    let axes = Axes::squeezed(
        stack.map(|(_, axis, length)| (axis, length)).into_iter().chain(format.axes()),
    );
    // ImageJ calibrates only 8 and 16 bits.
    let is_calibrated = format.sample_format == UNSIGNED && format.bits <= 16;
    Ok(Series {
        space: properties.space(resolution, slices > 1)?,
        calibration: if is_calibrated { properties.calibration()? } else { None },
        ..Series::new(Maker::Microscopy, axes, pages)
    })
}

impl Properties<'_> {
    fn number(&self, key: &str) -> Result<Option<f64>, Cause> {
        let parse = |text: &&str| {
            text.trim()
                .parse()
                .map_err(|_| format!("ImageJ's {key} is {text:?}, which is no number").into())
        };
        self.0.get(key).map(parse).transpose()
    }

    /// ImageJ writes other characters than ASCII as `\uXXXX`, like JSON.
    fn unit(&self, key: &str) -> Option<String> {
        let text = *self.0.get(key)?;
        Some(serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.to_owned()))
    }

    /// In the unit of x.
    fn space(&self, [down, across]: [f64; 2], is_volume: bool) -> Result<Space, Cause> {
        let unit = self.unit("unit");
        let factor = |key| match (self.unit(key), &unit) {
            (Some(own), Some(unit)) if own != *unit => {
                metres(&own).zip(metres(unit)).map(|(own, unit)| own / unit).ok_or_else(|| {
                    format!("ImageJ's {key} {own:?} cannot be turned into its unit {unit:?}")
                })
            }
            _ => Ok(1.0),
        };
        let depth = if is_volume {
            self.number("spacing")?.map_or(1.0, f64::abs) * factor("zunit")?
        } else {
            1.0
        };
        let spacing = [depth, factor("yunit")? / down, 1.0 / across];
        let interval =
            self.number("finterval")?.zip(seconds(self.unit("tunit").as_deref().unwrap_or("s")));
        Ok(Space {
            spacing,
            unit,
            interval: interval.map(|(count, unit)| count * unit),
            ..Space::default()
        })
    }

    fn calibration(&self) -> Result<Option<Polynomial>, Cause> {
        const NONE: usize = 20;
        let degree = match self.number("cf")?.map(|function| function as usize) {
            None | Some(NONE) => return Ok(None),
            Some(function @ 0..=3) => function + 1,
            Some(function) => return Err(format!(
                "ImageJ's calibration function {function} is not supported: only polynomials are"
            )
            .into()),
        };
        let mut coefficients = [0.0; 5];
        for (power, coefficient) in coefficients.iter_mut().enumerate().take(degree + 1) {
            *coefficient = self
                .number(&format!("c{power}"))?
                .ok_or("ImageJ's calibration lacks a coefficient")?;
        }
        Ok(Some(Polynomial(coefficients)))
    }
}
