//! One of the images that a TIFF holds.

use crate::io::description::{Axes, Polynomial};
use crate::io::space::Space;

/// Whose description names the axes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker {
    /// Nobody's.
    Unknown,
    /// tifffile's, which has a shape and may have names.
    Tifffile { names_axes: bool },
    /// ImageJ's or OME's. Their lookup tables are for display alone.
    Microscopy,
}

pub(super) struct Series {
    pub maker: Maker,
    pub axes: Axes,
    /// The directory of each page, in the order of the axes. If there is one for many pages, their samples
    /// follow its own.
    pub pages: Vec<usize>,
    pub space: Space,
    pub calibration: Option<Polynomial>,
    pub notes: Vec<String>,
}

impl Series {
    pub fn new(maker: Maker, axes: Axes, pages: Vec<usize>) -> Self {
        Self { maker, axes, pages, space: Space::default(), calibration: None, notes: Vec::new() }
    }
}
