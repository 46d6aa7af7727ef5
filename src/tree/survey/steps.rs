//! The steps between neighbouring pixels, which tell drawings, dithers and photographs apart.

use super::{Picture, spread_lines};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};
use crate::raster::Line;
use crate::tree::features::{Curve, Sink};

/// A step is two neighbours' largest difference in any channel. Under the first number of levels it is
/// none, under the second faint, and from the third on strong.
const NONE: f32 = 0.25;
const FAINT: f32 = 6.0;
const STRONG: f32 = 32.0;
/// Rows are read until there are this many steps, from at least this many rows.
const STEPS: u32 = 3000;
const MIN_ROWS: usize = 12;

/// The kinds of step that are counted, after all of them and the places that could have one.
const KINDS: [&str; 8] =
    ["faint", "strong", "crisp", "crisp and faint", "continued", "stairs", "spikes", "specks"];

/// Counts of the steps along a sample of the rows.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::tree) struct Steps {
    places: u64,
    all: u32,
    kinds: [u32; KINDS.len()],
}

impl Steps {
    pub fn count(picture: &Picture<'_>, exec: Exec<'_>) -> Result<Self> {
        let (grid, simd) = (picture.raster.grid, exec.simd());
        let (mut load, mut line) = (picture.loader(simd), Line::default());
        let (mut counts, [mut here, mut below]) = (Self::default(), <[Vec<f32>; 2]>::default());
        for (rows, index) in spread_lines(grid).enumerate() {
            load(index, &mut line);
            counts.places += lanes::count(simd, &line.valid) as u64;
            measure(simd, &line, &mut here);
            if !lanes::all(simd, &here, |step| step == 0.0) {
                load(grid.clamped(index, 1, 1), &mut line);
                measure(simd, &line, &mut below);
                dispatch!(simd, _ => counts.add(&here, &below));
            }
            if rows >= MIN_ROWS && counts.all >= STEPS {
                break;
            }
            exec.check()?;
        }
        Ok(counts)
    }

    #[inline(always)]
    fn add(&mut self, steps: &[f32], below: &[f32]) {
        let (mut all, mut kinds) = (0_u32, [0_u32; KINDS.len()]);
        let around =
            steps.iter().zip(&steps[1..]).zip(&steps[2..]).zip(below[1..].iter().zip(&below[2..]));
        for (((&before, &step), &after), (&below, &aslant)) in around {
            let (is_step, is_faint) = (step != 0.0, step.abs() < FAINT);
            let (is_strong, is_crisp) = (step.abs() >= STRONG, (before == 0.0) & (after == 0.0));
            let is_spike = is_strong & ((step + after).abs() < 0.5 * step.abs());
            let is_kind = [
                is_faint,
                is_strong,
                is_crisp,
                is_crisp & is_faint,
                step == below,
                !is_faint & (step * after > FAINT * step.abs()),
                is_spike,
                is_spike & (below.abs() < FAINT) & (aslant.abs() < FAINT),
            ];
            all += u32::from(is_step);
            for (count, is_kind) in kinds.iter_mut().zip(is_kind) {
                *count += u32::from(is_step & is_kind);
            }
        }
        self.all = self.all.saturating_add(all);
        self.kinds
            .iter_mut()
            .zip(kinds)
            .for_each(|(total, own)| *total = total.saturating_add(own));
    }

    /// The share of each kind, under this `name`. A few steps prove nothing, so they count for less.
    #[inline(always)]
    pub fn features(&self, name: &str, sink: &mut impl Sink<f32>) {
        sink.put([name, "steps"], Curve::Root, self.all as f32 / (self.places + 1) as f32);
        sink.put([name, "enough steps"], Curve::Root, self.all.min(64) as f32 / 64.0);
        for (kind, count) in KINDS.into_iter().zip(self.kinds) {
            sink.put([name, kind], Curve::Root, count as f32 / (self.all as f32 + 16.0));
        }
    }

    pub fn has_faint(self) -> bool {
        let [faint, ..] = self.kinds;
        faint > 0
    }

    /// The share of the clear steps that follow another the same way, as anti-aliasing makes them.
    pub fn anti_aliasing(self) -> f32 {
        let [faint, .., stairs, _, _] = self.kinds;
        stairs.saturating_sub(8) as f32 / ((self.all - faint) as f32 + 32.0)
    }
}

/// The signed step from each pixel to the next, between two zeros. It is 0 beside a left-out pixel.
fn measure(simd: Level, line: &Line<f32>, steps: &mut Vec<f32>) {
    steps.clear();
    steps.resize(line.valid.len() + 1, 0.0);
    dispatch!(simd, _ => {
        for plane in line.planes() {
            for ((step, a), b) in steps[1..].iter_mut().zip(plane).zip(&plane[1..]) {
                *step = if (b - a).abs() > step.abs() { b - a } else { *step };
            }
        }
        for ((step, &a), &b) in steps[1..].iter_mut().zip(&line.valid).zip(&line.valid[1..]) {
            *step = if a & b & (step.abs() >= NONE) { *step } else { 0.0 };
        }
    });
}
