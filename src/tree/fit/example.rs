//! `Example`: a picture with its true regions.

use std::fmt;

use ndarray::{ArrayRef, Dimension};

use crate::control::Control;
use crate::error::{Result, check_shape};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{LabelView, Runs};

/// A picture with its true regions, for [`Model::fit`](crate::Model::fit).
///
/// Labels need not be consecutive or connected. Pixels that the raster leaves out teach nothing.
#[derive(Clone)]
pub struct Example<'a> {
    pub(super) raster: Raster<'a>,
    /// One per person.
    pub(super) truths: Vec<Runs>,
    pub(super) has_ground: bool,
    /// The valid pixels of each region of the first truth that has any, rising, and of its label 0.
    pub(super) sizes: Vec<f64>,
    zeros: f64,
}

impl<'a> Example<'a> {
    /// A picture in which `truth` gives each region a number. Pixels of 0 are unlabelled, so a part of
    /// the picture is enough, and the walls between cells may be left blank.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `truth` has the raster's shape.
    pub fn regions<D: Dimension>(raster: &Raster<'a>, truth: &ArrayRef<u32, D>) -> Result<Self> {
        let truth = read(raster, truth)?;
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
        Ok(Self { raster: raster.clone(), truths: vec![truth], has_ground: false, sizes, zeros })
    }

    /// A picture in which `truth` gives each object a number, and 0 is the ground. To label only a part
    /// of it, [mask](Raster::with_mask) the rest.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `truth` has the raster's shape.
    pub fn objects<D: Dimension>(raster: &Raster<'a>, truth: &ArrayRef<u32, D>) -> Result<Self> {
        Ok(Self { has_ground: true, ..Self::regions(raster, truth)? })
    }

    /// Adds another person's labels. A merge then costs as much as the share of people who object.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `truth` has the raster's shape.
    pub fn with_truth<D: Dimension>(mut self, truth: &ArrayRef<u32, D>) -> Result<Self> {
        self.truths.push(read(&self.raster, truth)?);
        Ok(self)
    }

    pub(super) fn has_two_labels(&self) -> bool {
        self.sizes.len() + usize::from(self.has_ground && self.zeros > 0.0) >= 2
    }
}

fn read<D: Dimension>(raster: &Raster<'_>, truth: &ArrayRef<u32, D>) -> Result<Runs> {
    check_shape("the truth", truth.shape(), raster.shape())?;
    Exec::run(&Control::new(), |exec| Ok(LabelView::new(truth)?.groups(exec)?.0))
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
