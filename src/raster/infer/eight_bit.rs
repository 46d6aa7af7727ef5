//! Recognises 8-bit data that is stored in a wider type.

use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::math::round;
use crate::raster::{Raster, Sample, Samples, Source, ValueRange, View};

/// A level may be off by this share of itself, as rounding in `f32` leaves it.
const ROUNDING: f32 = 1e-6;

/// The range of 8-bit data in a wider type, if every valid value is one of its 256 levels.
pub(super) fn range<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    exec: Exec<'_>,
) -> Result<Option<ValueRange>> {
    let highs: &[f64] = match raster.samples {
        Samples::U8(_) => return Ok(Some(ValueRange::BYTE)),
        Samples::I16(_) => &[],
        Samples::U16(_) => &[65_535.0],
        Samples::U32(_) | Samples::I32(_) | Samples::F32(_) | Samples::F64(_) => &[1.0, 255.0],
    };
    let (simd, channels, grid) = (exec.simd(), raster.channels.count(), raster.grid);
    let fits = |strip, gain: f64| {
        let (mut source, mut are_levels) =
            (Source::new(raster, view, simd), vec![true; grid.width() * channels]);
        for line in strip {
            lanes::map(simd, source.load(line), &mut are_levels, |sample| {
                let level = (sample.into() * gain) as f32;
                let is_rounded_away = (level == 0.0) & (sample != A::default());
                ((level - round(level)).abs() <= ROUNDING * level)
                    & (level < 255.5)
                    & !is_rounded_away
            });
            let all = |flags: &[bool]| lanes::all(simd, flags, |flag| flag);
            if !all(&are_levels) {
                let Some(valid) = source.pixels().valid else { return Ok(false) };
                lanes::blank(simd, channels, valid, &mut are_levels, true);
                if !all(&are_levels) {
                    return Ok(false);
                }
            }
            exec.tick(highs.len() * grid.lines())?;
        }
        Ok(true)
    };
    for &high in highs {
        let strips = exec.strips(0..grid.lines(), grid.width() * channels / 4, 1);
        if !exec.map(strips, |strip| fits(strip, 255.0 / high))?.contains(&false) {
            return Ok(Some(ValueRange { low: 0.0, high }));
        }
    }
    Ok(None)
}
