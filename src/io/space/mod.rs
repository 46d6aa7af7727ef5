//! How large a file's pixels are, and where they lie.

mod align;
mod scanner;
mod units;

pub(super) use self::scanner::Scanner;
pub(super) use self::units::{metres, seconds};
use super::geo::Georeference;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Space {
    /// Along (z, y, x).
    pub spacing: [f64; 3],
    /// That of the spacing, as the file spells it.
    pub unit: Option<String>,
    /// The seconds from one frame to the next.
    pub interval: Option<f64>,
    pub map: Option<Georeference>,
    pub scanner: Option<Scanner>,
}

impl Default for Space {
    fn default() -> Self {
        Self { spacing: [1.0; 3], unit: None, interval: None, map: None, scanner: None }
    }
}

/// All of an image but its values: what a result must share to lie on top of it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Geometry {
    /// Their number, in a time series.
    pub frames: Option<usize>,
    /// Those of each frame, in a volume.
    pub slices: Option<usize>,
    pub height: usize,
    pub width: usize,
    pub space: Space,
}

impl Geometry {
    /// That of an array with axes (y, x) or (z, y, x).
    pub fn plain(grid: crate::raster::Grid) -> Self {
        let slices = (grid.shape().len() == 3).then_some(grid.depth());
        Self {
            frames: None,
            slices,
            height: grid.height(),
            width: grid.width(),
            space: Space::default(),
        }
    }

    /// Along (t, z, y, x).
    pub fn extent(&self) -> [usize; 4] {
        [self.frames.unwrap_or(1), self.slices.unwrap_or(1), self.height, self.width]
    }

    /// The same without the axes that it lacks.
    pub fn shape(&self) -> Vec<usize> {
        self.frames.into_iter().chain(self.frame_shape()).collect()
    }

    pub fn frame_shape(&self) -> Vec<usize> {
        self.slices.into_iter().chain([self.height, self.width]).collect()
    }

    /// That of all its frames as one volume.
    pub fn stack_shape(&self) -> Vec<usize> {
        let [frames, slices, height, width] = self.extent();
        self.frames.map_or_else(|| self.frame_shape(), |_| vec![frames * slices, height, width])
    }
}
