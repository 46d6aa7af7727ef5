//! The extent of an image or volume.

use crate::error::{Error, Result, check_not_empty};

/// Pixels as a stack of lines: the rows of the first slice, then those of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Grid {
    shape: [usize; 3],
    is_volume: bool,
}

impl Grid {
    /// Labels are `u32`, and every pixel may be a region.
    const MAX_PIXELS: u128 = u32::MAX as u128 - 2;

    /// From (y, x) or (z, y, x).
    pub fn new(shape: &[usize]) -> Result<Self> {
        check_not_empty(shape)?;
        let grid = match *shape {
            [y, x] => Self { shape: [1, y, x], is_volume: false },
            [z, y, x] => Self { shape: [z, y, x], is_volume: true },
            _ => return Err(Error::parameter("the number of axes", shape.len(), "2 or 3")),
        };
        match shape.iter().fold(1_u128, |pixels, &axis| pixels.saturating_mul(axis as u128)) {
            ..=Self::MAX_PIXELS => Ok(grid),
            found => Err(Error::TooLarge { found, limit: Self::MAX_PIXELS, unit: "pixels" }),
        }
    }

    /// The shape as the user gave it, with two axes or three.
    pub fn shape(&self) -> &[usize] {
        &self.shape[usize::from(!self.is_volume)..]
    }

    pub fn depth(self) -> usize {
        self.shape[0]
    }

    pub fn height(self) -> usize {
        self.shape[1]
    }

    pub fn width(self) -> usize {
        self.shape[2]
    }

    pub fn lines(self) -> usize {
        self.depth() * self.height()
    }

    pub fn pixels(self) -> usize {
        self.lines() * self.width()
    }

    /// A line's (z, y).
    pub fn position(self, line: usize) -> (usize, usize) {
        if self.depth() == 1 { (0, line) } else { (line / self.height(), line % self.height()) }
    }

    /// The line at `offset` along `axis`, 0 for z or 1 for y, or the last one that way.
    #[inline(always)]
    pub fn clamped(self, line: usize, axis: usize, offset: isize) -> usize {
        let mut at: [usize; 2] = self.position(line).into();
        at[axis] = at[axis].saturating_add_signed(offset).min(self.shape[axis] - 1);
        at[0] * self.height() + at[1]
    }

    /// Along (z, y, x).
    pub fn extent(self) -> [usize; 3] {
        self.shape
    }

    /// A grid with the same axes and another extent.
    pub fn resized(self, shape: [usize; 3]) -> Self {
        Self { shape, ..self }
    }

    /// A grid of this many lines, with more rows or fewer if it has one slice, and else more slices or fewer.
    pub fn with_lines(self, lines: usize) -> Self {
        self.resized(match self.shape {
            [1, _, width] => [1, lines, width],
            [_, height, width] => [lines / height, height, width],
        })
    }

    /// How many lines apart two touching pixels can be.
    pub fn line_reach(self) -> usize {
        if self.depth() > 1 { self.height() } else { 1 }
    }

    /// The two earlier lines that may touch this one: the row above, and that of the slice before.
    pub fn earlier(self, line: usize) -> [Option<usize>; 2] {
        let above = (!line.is_multiple_of(self.height())).then(|| line - 1);
        [above, line.checked_sub(self.height())]
    }
}
