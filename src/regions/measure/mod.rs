//! The statistics of regions.

mod ellipse;
mod hull;
mod medians;
mod polyhedron;
mod shapes;
mod steps;
mod table;
mod totals;
mod values;

use std::fmt;
use std::ops::{Index, Range};
use std::sync::Arc;

use ndarray::{ArrayRef, Dimension};

use self::shapes::{Shape, shapes};
pub use self::table::Table;
#[cfg(feature = "io")]
pub(crate) use self::table::{Column, Name};
pub use self::totals::Totals;
use self::values::{Statistic, Values};
use super::view::index_of;
use super::{LabelView, RegionGraph};
use crate::control::Control;
use crate::error::{Result, check_shape};
use crate::exec::Exec;
use crate::raster::{Grid, Raster};

/// A [`Region`] for each label that occurs, by rising label. Index it by label.
///
/// ```
/// use modeseg::{Control, Measurements, Raster, ndarray::array};
///
/// let (labels, counts) = (array![[1, 1, 7], [0, 7, 7]], array![[10_u16, 20, 900], [5, 930, 960]]);
/// let raster = Raster::grey(&counts)?.with_spacing(&[2.0, 0.5])?;
/// let regions = Measurements::of(&labels, &raster, &Control::new())?;
/// assert_eq!((regions[1].mean(), regions[1].centroid()), (&[15.0][..], &[0.0, 0.25][..]));
/// assert_eq!((regions[7].bounds(), regions[7].perimeter()), (&[0..2, 1..3][..], 10.0));
/// assert_eq!(regions[7].neighbours(), [(1, 2.5)]);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone)]
pub struct Measurements {
    all: Arc<Statistics>,
    regions: Vec<Region>,
}

/// Indexed like the graph's names.
struct Statistics {
    grid: Grid,
    /// Along (z, y, x), and 1 along an axis that the raster lacks.
    spacing: [f64; 3],
    shapes: Vec<Shape>,
    inner_borders: Vec<f64>,
    hull_sizes: Vec<u64>,
    values: Values,
    medians: Vec<f64>,
    steps: Vec<[f64; 2]>,
    graph: RegionGraph,
}

impl Statistics {
    fn own_axes<'a, T>(&self, zyx: &'a [T; 3]) -> &'a [T] {
        &zyx[3 - self.grid.shape().len()..]
    }
}

/// The length, or area, of a pixel's side across z, y and x.
fn face_sizes(raster: &Raster<'_>) -> [f64; 3] {
    let [z, y, x] = raster.spacing_zyx();
    [if raster.shape().len() == 3 { y * x } else { 0.0 }, z * x, z * y]
}

impl Measurements {
    /// Measures `raster` under anyone's labels, which may have any strides and any gaps in their
    /// numbers, and need not be connected. Label 0 is left out. Time is about linear in the pixels, and the
    /// medians need a copy of the samples.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `labels` has the raster's shape, and
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn of<D: Dimension>(
        labels: &ArrayRef<u32, D>,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<Self> {
        check_shape("the raster", raster.shape(), labels.shape())?;
        let (grid, spacing, sizes) = (raster.grid, raster.spacing_zyx(), face_sizes(raster));
        let all = Exec::run(control, |exec| {
            let exec = exec.part(1.0 / 7.0);
            let (runs, names) = LabelView::new(labels)?.groups(exec)?;
            let geometry = || {
                Ok((
                    shapes(&runs, spacing, sizes, exec)?.0,
                    RegionGraph::of_runs(&runs, names, sizes, exec)?,
                    hull::hull_sizes(&runs, exec)?,
                ))
            };
            let samples = || {
                Ok((
                    Values::measure(&runs, raster, exec)?,
                    medians::medians(&runs, raster, exec)?,
                    steps::sum_steps(&runs, raster, |[a, b]| a != b, exec)?,
                ))
            };
            let ((shapes, (graph, inner_borders), hull_sizes), (values, medians, steps)) =
                exec.sized(labels.len()).join(geometry, samples)?;
            Ok(Arc::new(Statistics {
                grid,
                spacing,
                shapes,
                inner_borders,
                hull_sizes,
                values,
                medians,
                steps,
                graph,
            }))
        })?;
        let regions = (1..all.shapes.len()).map(|index| Region { all: all.clone(), index });
        Ok(Self { regions: regions.collect(), all })
    }

    /// The number of regions.
    pub fn len(&self) -> usize {
        self.regions.len()
    }

    /// Whether there is no region.
    pub fn is_empty(&self) -> bool {
        self.regions.is_empty()
    }

    /// The region that has `label`.
    pub fn get(&self, label: u32) -> Option<&Region> {
        self.regions.get(index_of(&self.all.graph.names, label)?.checked_sub(1)?)
    }

    /// The regions by rising label.
    pub fn iter(&self) -> std::slice::Iter<'_, Region> {
        self.regions.iter()
    }

    /// The shape of the raster that was measured.
    pub fn shape(&self) -> &[usize] {
        self.all.grid.shape()
    }

    /// Its spacing along each axis.
    pub fn spacing(&self) -> &[f64] {
        self.all.own_axes(&self.all.spacing)
    }

    /// Its number of channels.
    pub fn channels(&self) -> usize {
        self.all.values.channels()
    }
}

impl Index<u32> for Measurements {
    type Output = Region;

    /// # Panics
    /// If no region has `label`. [`get`](Measurements::get) does not.
    fn index(&self, label: u32) -> &Region {
        self.get(label).expect("no region has this label")
    }
}

impl IntoIterator for Measurements {
    type Item = Region;
    type IntoIter = std::vec::IntoIter<Region>;

    fn into_iter(self) -> Self::IntoIter {
        self.regions.into_iter()
    }
}

impl<'a> IntoIterator for &'a Measurements {
    type Item = &'a Region;
    type IntoIter = std::slice::Iter<'a, Region>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Measurements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

/// One region's statistics, in the raster's units and [spacing](Raster::with_spacing).
///
/// Places are along (y, x) or (z, y, x). Values have a number per channel, and come from the pixels
/// that the measured raster does not leave out. They are NaN if there is none.
#[derive(Clone)]
pub struct Region {
    all: Arc<Statistics>,
    index: usize,
}

impl Region {
    /// Its label.
    pub fn label(&self) -> u32 {
        self.all.graph.names[self.index]
    }

    /// How many pixels have its label.
    pub fn pixels(&self) -> usize {
        self.shape().pixels as usize
    }

    /// Its pixels times the size of one: in a volume, its volume.
    pub fn area(&self) -> f64 {
        f64::from(self.shape().pixels) * self.all.spacing.iter().product::<f64>()
    }

    /// The total length of its pixels' outer sides, around holes and on the image's rim too: in a
    /// volume, its surface. A smooth curve is shorter by π / 4 on average, and a surface by 2 / 3.
    pub fn perimeter(&self) -> f64 {
        self.shape().rim + self.all.inner_borders[self.index]
    }

    /// The indices that it spans along each axis.
    pub fn bounds(&self) -> &[Range<usize>] {
        self.all.own_axes(&self.shape().bounds)
    }

    /// The mean of its pixels' indices, times the spacing.
    pub fn centroid(&self) -> &[f64] {
        self.all.own_axes(&self.shape().centroid)
    }

    /// The longest axis of the ellipse, or ellipsoid, that has its second moments.
    pub fn major_axis(&self) -> f64 {
        self.shape().ellipse.major
    }

    /// The shortest axis of that.
    pub fn minor_axis(&self) -> f64 {
        self.shape().ellipse.minor
    }

    /// That of an ellipse of those two axes: 0 for a circle or a single pixel, and 1 for a line.
    pub fn eccentricity(&self) -> f64 {
        self.shape().ellipse.eccentricity()
    }

    /// The angle from the y axis to the major axis, from -π / 2 to π / 2, and positive toward x. It is NaN in
    /// a volume.
    pub fn orientation(&self) -> f64 {
        self.shape().ellipse.orientation
    }

    /// Its pixels over those of its convex hull.
    pub fn solidity(&self) -> f64 {
        f64::from(self.shape().pixels) / self.all.hull_sizes[self.index] as f64
    }

    /// The median of its values.
    pub fn median(&self) -> &[f64] {
        let channels = self.all.values.channels();
        &self.all.medians[self.index * channels..][..channels]
    }

    /// The mean step in value from its pixels to the valid ones of other labels beside them, 0 included. A step
    /// of several channels is their root mean square. It is NaN if there is no such pixel.
    pub fn border_strength(&self) -> f64 {
        steps::mean_step(self.all.steps[self.index], self.all.values.channels())
    }

    /// The mean of its values.
    pub fn mean(&self) -> &[f64] {
        self.all.values.of(self.index, Statistic::Mean)
    }

    /// The mean squared distance of its values from their mean.
    pub fn variance(&self) -> &[f64] {
        self.all.values.of(self.index, Statistic::Variance)
    }

    /// Its lowest values.
    pub fn min(&self) -> &[f64] {
        self.all.values.of(self.index, Statistic::Min)
    }

    /// Its highest values.
    pub fn max(&self) -> &[f64] {
        self.all.values.of(self.index, Statistic::Max)
    }

    /// The label of each region that touches it, rising, and their share of its perimeter.
    pub fn neighbours(&self) -> &[(u32, f64)] {
        self.all.graph.row(self.index)
    }

    fn shape(&self) -> &Shape {
        &self.all.shapes[self.index]
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Region")
            .field("label", &self.label())
            .field("area", &self.area())
            .field("perimeter", &self.perimeter())
            .field("bounds", &self.bounds())
            .field("centroid", &self.centroid())
            .field("mean", &self.mean())
            .field("variance", &self.variance())
            .field("min", &self.min())
            .field("max", &self.max())
            .field("neighbours", &self.neighbours())
            .finish_non_exhaustive()
    }
}
