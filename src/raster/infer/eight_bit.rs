//! Recognises 8-bit data that is stored in a wider type.

use crate::error::Result;
use crate::exec::{Exec, Level, lanes};
use crate::math::round;
use crate::raster::range::SNAP;
use crate::raster::{Raster, Sample, Samples, Source, ValueRange, View};

/// The range of 8-bit data in a wider type, if every valid value is one of its 256 levels.
pub(super) fn range<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    groups: usize,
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
                ((level - round(level)).abs() <= SNAP) & ((level - 127.5).abs() < 128.0)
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
            let is_faint =
                A::IS_FLOAT && hides_in_a_level(raster, view, groups, 255.0 / high, simd);
            return Ok((!is_faint).then_some(ValueRange { low: 0.0, high }));
        }
    }
    Ok(None)
}

/// Whether a group's values differ, but all lie within one level: a faint signal, and no rounding.
fn hides_in_a_level<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    groups: usize,
    gain: f64,
    simd: Level,
) -> bool {
    let (mut source, channels) = (Source::new(raster, view, simd), raster.channels.count());
    let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); groups];
    let spans_levels = |&(low, high): &(f64, f64)| (high - low) * gain > 0.5;
    for line in 0..raster.grid.lines() {
        source.load(line);
        let pixels = source.pixels();
        for (x, pixel) in pixels.samples.chunks_exact(channels).enumerate() {
            for (&sample, group) in
                pixel.iter().zip((0..groups).cycle()).filter(|_| pixels.is_valid(x))
            {
                ends[group] = (ends[group].0.min(sample.into()), ends[group].1.max(sample.into()));
            }
        }
        if ends.iter().all(spans_levels) {
            return false;
        }
    }
    ends.iter().any(|ends| ends.0 < ends.1 && !spans_levels(ends))
}
