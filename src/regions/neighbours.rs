//! `RegionGraph`: which regions touch, for users.

use std::fmt;
use std::ops::AddAssign;

use ndarray::{ArrayRef, Dimension};

use super::view::index_of;
use super::{LabelView, Runs, borders};
use crate::control::Control;
use crate::error::Result;
use crate::exec::Exec;

/// Which regions touch, and along how many sides of pixels. Touching at a corner does not count.
///
/// ```
/// use modeseg::{Control, RegionGraph, ndarray::array};
///
/// let graph = RegionGraph::of(&array![[1, 1, 2], [3, 3, 0]], &Control::new())?;
/// assert_eq!(graph.neighbours(1), [(2, 1.0), (3, 2.0)]);
/// assert_eq!(graph.borders().count(), 2);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct RegionGraph {
    /// The labels that occur, rising from 0.
    pub(super) names: Vec<u32>,
    /// Where each one's neighbours start, and where the last one's end.
    starts: Vec<usize>,
    neighbours: Vec<(u32, f64)>,
}

/// How many sides of pixels a border has across z, y and x.
#[derive(Clone, Copy)]
struct Sides([u32; 3]);

impl AddAssign for Sides {
    fn add_assign(&mut self, other: Self) {
        self.0 = std::array::from_fn(|axis| self.0[axis] + other.0[axis]);
    }
}

impl RegionGraph {
    /// The graph of anyone's labels, with axes (y, x) or (z, y, x) and any strides. Label 0 is left
    /// out. Takes time linear in the pixels.
    ///
    /// # Errors
    /// [`Error::Empty`](crate::Error::Empty), [`Error::Parameter`](crate::Error::Parameter) unless
    /// there are two or three axes, and [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn of<D: Dimension>(labels: &ArrayRef<u32, D>, control: &Control<'_>) -> Result<Self> {
        Exec::run(control, |exec| {
            let (runs, names) = LabelView::new(labels)?.groups(exec.part(0.4))?;
            Ok(Self::of_runs(&runs, names, [1.0; 3], exec.part(0.6))?.0)
        })
    }

    /// `sizes` are those of a pixel's sides across z, y and x. Also returns each region's total border,
    /// that with left-out pixels included.
    pub(super) fn of_runs(
        runs: &Runs,
        names: Vec<u32>,
        sizes: [f64; 3],
        exec: Exec<'_>,
    ) -> Result<(Self, Vec<f64>)> {
        let borders = borders(
            runs,
            0,
            exec,
            #[inline(always)]
            |line, contact| {
                let (axis, length) = (contact.axis(line, runs.grid), contact.columns.len() as u32);
                Sides([0, 1, 2].map(|across| u32::from(across == axis) * length))
            },
        )?;

        let (mut ends, mut totals) = (vec![0; names.len() + 1], vec![0.0; names.len()]);
        for border in borders.iter().filter(|border| border.regions[0] != 0) {
            border.regions.iter().for_each(|&region| ends[region as usize] += 1);
        }
        (1..ends.len()).for_each(|region| ends[region] += ends[region - 1]);
        let mut neighbours = vec![(0, 0.0); ends[names.len()]];
        for border in borders.iter().rev() {
            let [a, b] = border.regions.map(|region| region as usize);
            let length: f64 = border
                .total
                .0
                .iter()
                .zip(sizes)
                .map(|(&sides, size)| f64::from(sides) * size)
                .sum();
            for (region, other) in [(a, b), (b, a)] {
                totals[region] += length;
                if a != 0 {
                    ends[region] -= 1;
                    neighbours[ends[region]] = (names[other], length);
                }
            }
        }
        for row in ends.windows(2) {
            neighbours[row[0]..row[1]].sort_unstable_by_key(|&(label, _)| label);
        }
        Ok((Self { names, starts: ends, neighbours }, totals))
    }

    /// The label of each region that touches this one, rising, and the length of their border.
    pub fn neighbours(&self, label: u32) -> &[(u32, f64)] {
        index_of(&self.names, label).map_or(&[], |index| self.row(index))
    }

    /// Each pair of touching regions once, in rising order, and the length of their border.
    pub fn borders(&self) -> impl Iterator<Item = (u32, u32, f64)> {
        self.names.iter().enumerate().flat_map(|(index, &label)| {
            let later = self.row(index).iter().filter(move |(other, _)| *other > label);
            later.map(move |&(other, length)| (label, other, length))
        })
    }

    pub(super) fn row(&self, index: usize) -> &[(u32, f64)] {
        &self.neighbours[self.starts[index]..self.starts[index + 1]]
    }
}

impl fmt::Debug for RegionGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegionGraph")
            .field("regions", &(self.names.len() - 1))
            .field("borders", &(self.neighbours.len() / 2))
            .finish()
    }
}
