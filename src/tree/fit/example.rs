//! `Example`: a picture with its true regions.

use std::fmt;

use ndarray::{ArrayRef, Dimension};

use crate::control::Control;
use crate::error::{Result, check_shape};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{LabelView, Runs};

/// A labelled region of fewer pixels says next to nothing.
pub(super) const MIN_PIXELS: f64 = 9.0;

/// A picture with its true regions, for [`Model::fit`](crate::Model::fit).
///
/// Labels need not be consecutive. Pixels that the raster leaves out teach nothing.
#[derive(Clone)]
pub struct Example<'a> {
    pub(super) raster: Raster<'a>,
    /// One per person.
    pub(super) truths: Vec<Runs>,
    pub(super) has_ground: bool,
    /// The valid pixels of each region of the first truth that has any, rising, and of its label 0.
    pub(super) sizes: Vec<f64>,
    pub(super) zeros: f64,
}

impl<'a> Example<'a> {
    /// A picture in which `truth` gives each region a number. Pixels of 0 are unlabelled, so a part of
    /// the picture is enough, and the walls between cells may be left blank.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `truth` has the raster's shape.
    pub fn regions<D: Dimension>(raster: &Raster<'a>, truth: &ArrayRef<u32, D>) -> Result<Self> {
        Self::new(raster, truth, false)
    }

    fn new<D: Dimension>(
        raster: &Raster<'a>,
        truth: &ArrayRef<u32, D>,
        has_ground: bool,
    ) -> Result<Self> {
        check_shape("the truth", truth.shape(), raster.shape())?;
        let labels = LabelView::new(truth)?;
        let truth = Exec::run(&Control::new(), |exec| {
            if has_ground { labels.pieces(exec) } else { Ok(labels.groups(exec)?.0) }
        })?;
        let mut sizes = vec![0.0; truth.count as usize + 1];
        Exec::run(&Control::new(), |exec| {
            let (ranges, mut reader) = (raster.find_ranges(exec)?, raster.reader(exec.simd()));
            for line in 0..raster.grid.lines() {
                let pixels = reader.pixels(line, ranges);
                truth.for_each_run(line, |label, run| {
                    sizes[label as usize] += run.filter(|&x| pixels.is_valid(x)).count() as f64;
                });
            }
            Ok(())
        })?;
        let zeros = std::mem::take(&mut sizes[0]);
        sizes.retain(|&size| size > 0.0);
        sizes.sort_by(f64::total_cmp);
        Ok(Self { raster: raster.clone(), truths: vec![truth], has_ground, sizes, zeros })
    }

    /// A picture in which `truth` gives each object a number, and 0 is the ground. Each connected piece
    /// of a number is an object, so a binary mask will do. To label only a part of the picture,
    /// [mask](Raster::with_mask) the rest.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `truth` has the raster's shape.
    pub fn objects<D: Dimension>(raster: &Raster<'a>, truth: &ArrayRef<u32, D>) -> Result<Self> {
        Self::new(raster, truth, true)
    }

    /// Adds another person's labels. A merge then costs as much as the share of people who object.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `truth` has the raster's shape.
    pub fn with_truth<D: Dimension>(mut self, truth: &ArrayRef<u32, D>) -> Result<Self> {
        let mut other = Self::new(&self.raster, truth, self.has_ground)?;
        // The first truth gives the sizes, and teaches the pixel classifier.
        if !self.can_teach() {
            std::mem::swap(&mut self, &mut other);
        }
        self.truths.extend(other.truths);
        Ok(self)
    }

    pub(super) fn can_teach(&self) -> bool {
        let ground = Some(self.zeros).filter(|&zeros| self.has_ground && zeros > 0.0);
        self.sizes.iter().chain(&ground).filter(|&&size| size >= MIN_PIXELS).count() >= 2
    }
}

impl fmt::Debug for Example<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Example")
            .field("raster", &self.raster)
            .field("regions", &self.sizes.len())
            .field("has_ground", &self.has_ground)
            .finish_non_exhaustive()
    }
}
