//! Whether a picture is drawn in flat colours, by the steps between its pixels.

use super::{Picture, spread};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};
use crate::raster::Line;

/// A step is two neighbours' largest difference in any channel. Up to the first number of levels it is
/// shading, and from the second on it is strong.
const SHADING: u8 = 3;
const STRONG: u8 = 32;
/// Rows are read until there are this many steps, from at least this many rows.
const STEPS: usize = 3000;
const MIN_ROWS: usize = 16;

/// Counts of the steps along a sample of the rows.
#[derive(Clone, Copy, Default)]
pub(in crate::tree) struct Steps {
    /// The edges of flat colours: strong steps beside no other, and faint ones that also go on in the
    /// next row.
    crisp: usize,
    /// All others.
    soft: usize,
    /// Steps above shading that follow another the same way, as anti-aliasing makes them.
    stairs: usize,
}

impl Steps {
    pub fn count(picture: &Picture<'_>, exec: Exec<'_>) -> Result<Self> {
        let (grid, simd) = (picture.raster.grid, exec.simd());
        let (mut reader, mut line) = (picture.raster.reader(simd), Line::default());
        let (mut counts, [mut here, mut below]) = (Self::default(), <[Vec<i16>; 2]>::default());
        for (rows, index) in spread(grid.lines()).enumerate() {
            reader.bins(index, picture.ranges, &mut line);
            measure(simd, &line, &mut here);
            if !lanes::all(simd, &here, |step| step == 0) {
                reader.bins(grid.clamped(index, 1, 1), picture.ranges, &mut line);
                measure(simd, &line, &mut below);
                dispatch!(simd, _ => counts.add(&here, &below));
            }
            if rows >= MIN_ROWS && counts.crisp + counts.soft >= STEPS {
                break;
            }
            exec.check()?;
        }
        // A single column shows no step along its rows.
        counts.soft += usize::from(grid.width() == 1 && grid.lines() > MIN_ROWS);
        Ok(counts)
    }

    #[inline(always)]
    fn add(&mut self, steps: &[i16], below: &[i16]) {
        let (mut all, mut crisp, mut stairs) = (0_u32, 0_u32, 0_u32);
        let around = steps.iter().zip(&steps[1..]).zip(&steps[2..]).zip(&below[1..]);
        for (((&before, &step), &after), &below) in around {
            let is_edge =
                (step.abs() >= STRONG.into()) | (step.abs() > SHADING.into()) & (step == below);
            all += u32::from(step != 0);
            crisp += u32::from(is_edge & ((before == 0) | (after == 0)));
            let [least, most] = [step.min(after), step.max(after)];
            stairs += u32::from((least > SHADING.into()) | (-most > SHADING.into()));
        }
        self.crisp += crisp as usize;
        self.soft += (all - crisp) as usize;
        self.stairs += stairs as usize;
    }

    pub fn are_drawn(self) -> bool {
        self.crisp >= self.soft
    }

    /// The share of the steps that anti-aliasing would explain. A few steps prove nothing.
    pub fn anti_aliasing(self) -> f32 {
        self.stairs.saturating_sub(8) as f32 / (self.crisp + self.soft + 32) as f32
    }
}

/// The signed step from each pixel to the next, between two zeros. It is 0 beside a left-out pixel.
fn measure(simd: Level, line: &Line<u8>, steps: &mut Vec<i16>) {
    steps.clear();
    steps.resize(line.valid.len() + 1, 0);
    dispatch!(simd, _ => {
        for plane in line.planes() {
            for ((step, &a), &b) in steps[1..].iter_mut().zip(plane).zip(&plane[1..]) {
                let own = i16::from(b) - i16::from(a);
                *step = if own.abs() > step.abs() { own } else { *step };
            }
        }
        for ((step, &a), &b) in steps[1..].iter_mut().zip(&line.valid).zip(&line.valid[1..]) {
            *step = if a & b { *step } else { 0 };
        }
    });
}
