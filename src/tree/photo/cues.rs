//! A photograph's colours, edges and texture at each cell.

use fearless_simd::{f32x16, prelude::*};

use crate::color::Oklab;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::image::{LANES, Planes, Row, RowsMut, Stencil};
use crate::math::{at_least, ln};
use crate::tree::survey::{BLACK, Sample, WHITE};

/// Levels beyond these are highlights and shadows that tell no more.
const LEVELS: [f32; 2] = [-64.0, 320.0];
/// A black or white pixel is an impulse if it is this many levels from the median around it.
const IMPULSE: f32 = 40.0;
/// Light that is added to every colour, or Oklab's cube root would magnify the noise of shadows.
const FLARE: f32 = 0.003;
/// Objects differ in chroma more reliably than in lightness, which shadows change.
const CHROMA_GAIN: f32 = 4.0;
/// The gain falls, down to the second number, as noise in the chroma exceeds the first, in levels.
const QUIET_CHROMA: f32 = 4.0;
const MIN_CHROMA_GAIN: f32 = 0.7;
/// Finest detail of up to this many levels, in lightness and in raised chroma, is taken for noise.
const CORING: [f32; 3] = [1.0, 4.0, 4.0];
/// The further weight of chroma in broad edges.
const BROAD_CHROMA_GAIN: f32 = 2.0;
/// Detail and slopes of about these sizes, in levels, are rounding and have no direction.
const FAINT_DETAIL: f32 = 0.5;
const FAINT_SLOPE: f32 = 2.0;

/// How levels become colours.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Palette {
    /// That of the levels, about their middle.
    gain: f32,
    chroma_gain: f32,
}

impl Default for Palette {
    fn default() -> Self {
        Self { gain: 1.0, chroma_gain: CHROMA_GAIN }
    }
}

impl Palette {
    /// A cell's noise is a pixel's times `averaging`.
    pub fn of(sample: &Sample, averaging: f32, gain: f32) -> Self {
        let noise = if sample.channels == 3 { sample.noise(0, &[1.0, -1.0]) } else { 0.0 };
        let chroma_gain = CHROMA_GAIN * QUIET_CHROMA / (averaging * noise);
        Self { gain, chroma_gain: chroma_gain.clamp(MIN_CHROMA_GAIN, CHROMA_GAIN) }
    }

    /// Near Oklab, with chroma raised.
    #[inline(always)]
    fn encode(self, rgb: [&[f32]; 3], [lightness, red, blue]: [&mut [f32]; 3]) {
        // A cubic near the sRGB curve, which costs a tenth of it.
        let light = |level: f32| {
            let x = at_least(level, 0.0) * (1.0 / 255.0);
            FLARE + x * (0.03 + x * (0.63 + x * 0.34))
        };
        let colors = lightness.iter_mut().zip(red).zip(blue);
        for (((l, a), b), ((&r, &g), &level)) in colors.zip(rgb[0].iter().zip(rgb[1]).zip(rgb[2])) {
            let lab = Oklab::from_light([light(r), light(g), light(level)]);
            (*l, *a, *b) = (lab[0], self.chroma_gain * lab[1], self.chroma_gain * lab[2]);
        }
    }

    /// Lightness, and for colour two channels of chroma, without the faintest detail.
    pub fn colors(self, levels: &Planes, exec: Exec<'_>) -> Result<Planes> {
        let colors = Planes::build(levels.layout(), levels.channels, 1, exec.part(0.5), || {
            let mut scratch = Vec::new();
            move |line, output: &mut RowsMut<'_>| {
                if levels.channels == 1 {
                    return clean(exec.simd(), self.gain, levels, line, output);
                }
                let mut rgb = RowsMut::scratch(&mut scratch, levels.grid, 3);
                clean(exec.simd(), self.gain, levels, line, &mut rgb);
                dispatch!(exec.simd(), _ => {
                    self.encode([0, 1, 2].map(|channel| rgb.written(channel)), output.rows())
                })
            }
        })?;
        colors.cored(CORING, exec.part(0.5))
    }
}

/// Replaces salt, pepper and hot pixels by the median of three columns' medians, then stretches and clamps.
fn clean(simd: Level, gain: f32, levels: &Planes, line: usize, output: &mut RowsMut<'_>) {
    #[inline(always)]
    fn median<S: Simd>(a: f32x16<S>, b: f32x16<S>, c: f32x16<S>) -> f32x16<S> {
        a.min(b).max(a.max(b).min(c))
    }
    #[inline(always)]
    fn column<S: Simd>(simd: S, [a, b, c]: [Row<'_>; 3], x: usize, shift: isize) -> f32x16<S> {
        median(a.shifted(simd, x, shift), b.shifted(simd, x, shift), c.shifted(simd, x, shift))
    }
    let offset = (1.0 - gain) * BLACK.midpoint(WHITE);
    dispatch!(simd, simd => for channel in 0..levels.channels {
        let rows = levels.rows_around(line, channel, 1);
        for x in (0..levels.grid.width()).step_by(LANES) {
            let mut own = rows[1].at(simd, x);
            let is_extreme = own.simd_lt(BLACK + 1.0) | own.simd_gt(WHITE - 1.0);
            if is_extreme.any_true() {
                let around = median(column(simd, rows, x, -1), column(simd, rows, x, 0), column(simd, rows, x, 1));
                own = (is_extreme & (own - around).abs().simd_gt(IMPULSE)).select(around, own);
            }
            output.store(channel, x, (own * gain + offset).max(LEVELS[0]).min(LEVELS[1]));
        }
    })
}

/// The gradient of the colours at three scales, and the clutter that an edge must stand out from.
pub(super) struct Edges {
    pub fine: Planes,
    pub middle: Planes,
    pub broad: Planes,
    pub clutter: Planes,
}

impl Edges {
    /// Also gives the fine edges blurred, for the watershed.
    pub fn of(colors: &Planes, exec: Exec<'_>) -> Result<(Self, Planes)> {
        let (exec, weights) = (exec.part(1.0 / 9.0), [1.0, BROAD_CHROMA_GAIN, BROAD_CHROMA_GAIN]);
        let smooth = colors.blur(1, exec)?;
        let fine = smooth.gradient(1, [3.0; 3], exec)?;
        let smooth = smooth.blurred(&[2], exec)?;
        let middle = smooth.gradient(1, weights, exec)?;
        let broad = smooth.blurred(&[4], exec)?.gradient(1, weights, exec)?;
        let heights = fine.blur(1, exec)?;
        let clutter = heights.blur(3, exec)?.blurred(&[8], exec)?;
        Ok((Self { fine, middle, broad, clutter }, heights))
    }
}

/// Writes a line's log of the finest detail, two channels of its direction, and the colours.
pub(super) fn describe_line(simd: Level, colors: &Planes, line: usize, output: &mut RowsMut<'_>) {
    let (lightness, width) = (Stencil::new(colors, line, 0, 1), colors.grid.width());
    dispatch!(simd, simd => {
        for x in (0..width).step_by(LANES) {
            for (channel, cue) in texture(simd, &lightness, x).into_iter().enumerate() {
                output.store(channel, x, cue);
            }
        }
        output.row(0).iter_mut().for_each(|detail| *detail = ln(*detail));
    });
    for channel in 0..colors.channels {
        output.row(3 + channel)[..width].copy_from_slice(colors.row(line, channel));
    }
}

/// The finest detail within the slice, and its direction as a vector of twice its angle.
#[inline(always)]
fn texture<S: Simd>(simd: S, lightness: &Stencil<'_>, x: usize) -> [f32x16<S>; 3] {
    let detail = (lightness.second(simd, x, 1) + lightness.second(simd, x, 2)) * 0.1875;
    let [_, dy, dx] = lightness.gradient(simd, x);
    let share = f32x16::splat(simd, 1.0) / (dx * dx + dy * dy + FAINT_SLOPE * FAINT_SLOPE);
    [detail.abs() + FAINT_DETAIL, (dx * dx - dy * dy) * share, dx * dy * share * 2.0]
}
