//! All that MMA needs to know of a channel.

use std::fmt;

use ndarray::{Array, ArrayRef, CowArray, Dimension, Ix2};

use super::count::count;
use crate::control::Control;
use crate::error::{Error, Result, check_not_empty};
use crate::exec::{Exec, Machine};
use crate::raster::{Raster, Sample, ValueRange};

/// For each of a channel's 256 levels: how many pixels have it, where it first occurs, and one real
/// sample value. Samples deeper than 8 bits are binned over their value range.
///
/// ```
/// use modeseg::{mma::Histogram, ndarray::array};
///
/// let histogram = Histogram::of_values(&array![[7_u8, 9], [9, 200]])?;
/// assert_eq!(histogram.levels().collect::<Vec<_>>(), [7, 9, 200]);
/// assert_eq!((histogram.count(9), histogram.first_position(200)), (2, Some(3)));
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Histogram {
    pub(super) range: ValueRange,
    /// What its band's levels were multiplied by.
    pub(super) weight: f32,
    pub(super) bins: Box<[Option<Bin>; 256]>,
    /// How many pixels were scanned, left-out ones included.
    pub(super) scanned: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bin {
    pub count: u64,
    pub first: u64,
    pub value: f64,
}

impl Bin {
    /// Takes `value` if it is nearer to the range, so that a clipped outlier does not stand for an
    /// end bin that has ordinary samples too.
    pub fn offer(&mut self, value: f64, range: ValueRange) {
        if range.excess(value) < range.excess(self.value) {
            self.value = value;
        }
    }
}

impl Histogram {
    /// One histogram per channel, in one pass over the pixels.
    pub fn of_raster(raster: &Raster<'_>) -> Vec<Self> {
        Exec::run_to_end(|exec| count(raster, exec))
    }

    /// The histogram of one channel's values in logical order, over their inferred
    /// [range](Raster::ranges). NaN and infinities are left out.
    ///
    /// # Errors
    /// [`Error::Empty`], or [`Error::NoValues`] if every value is left out.
    pub fn of_values<A: Sample, D: Dimension>(values: &ArrayRef<A, D>) -> Result<Self> {
        let rows = as_rows(values)?;
        let mut histograms = Exec::run(&Control::new(), |exec| count(&Raster::grey(&rows)?, exec))?;
        let histogram = histograms.pop().filter(|histogram| histogram.levels().next().is_some());
        histogram.ok_or(Error::NoValues { what: "the array" })
    }

    /// Adds the pixels of `later`, as if they followed this histogram's in one scan.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless both have the same value range and weight.
    pub fn append(&mut self, later: &Self) -> Result<()> {
        if later.range != self.range {
            let allowed = format!("{} as before: declare one range for all parts", self.range);
            return Err(Error::parameter("the value range", later.range, allowed));
        }
        if later.weight != self.weight {
            return Err(Error::parameter(
                "the weight",
                later.weight,
                format!("{} as before", self.weight),
            ));
        }
        for (bin, added) in self.bins.iter_mut().zip(later.bins.iter()) {
            let Some(added) = added else { continue };
            let bin =
                bin.get_or_insert(Bin { count: 0, first: self.scanned + added.first, ..*added });
            bin.count += added.count;
            bin.offer(added.value, self.range);
        }
        self.scanned += later.scanned;
        Ok(())
    }

    /// The levels that occur, lowest first.
    pub fn levels(&self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(|&level| self.bin(level).is_some())
    }

    /// How many pixels have `level`.
    pub fn count(&self, level: u8) -> u64 {
        self.bin(level).map_or(0, |bin| bin.count)
    }

    /// The index in raster order of the first pixel that has `level`.
    pub fn first_position(&self, level: u8) -> Option<u64> {
        self.bin(level).map(|bin| bin.first)
    }

    /// A real sample that has `level`, in the input's units: the first one within the range, or
    /// else the nearest to it.
    pub fn value(&self, level: u8) -> Option<f64> {
        self.bin(level).map(|bin| bin.value)
    }

    /// The values that levels 0 and 255 stand for, before any [weight](Raster::with_weights).
    pub fn range(&self) -> ValueRange {
        self.range
    }

    fn bin(&self, level: u8) -> Option<Bin> {
        self.bins[usize::from(level)]
    }

    /// A centroid in the input's units: a real sample if it is a level that occurs.
    pub(super) fn centroid_value(&self, centroid: f64) -> f64 {
        let sample = self.value(centroid as u8).filter(|_| centroid.fract() == 0.0);
        sample.unwrap_or_else(|| self.range.value(centroid / f64::from(self.weight).max(1e-30)))
    }

    /// The number, from 1, of the group of each of the values that this histogram was made of.
    pub(super) fn membership<A: Sample, D: Dimension>(
        &self,
        values: &ArrayRef<A, D>,
        groups: &[Vec<u8>],
    ) -> Result<Array<u32, D>> {
        let mut numbers = [0; 256];
        for (number, group) in (1..).zip(groups) {
            group.iter().for_each(|&level| numbers[usize::from(level)] = number);
        }
        let (rows, mut members) = (as_rows(values)?, Array::zeros(values.raw_dim()));
        let raster = Raster::grey(&rows)?;
        let mut reader = raster.reader(Machine::current().simd);
        let lines = members.as_slice_mut().unwrap_or_default().chunks_exact_mut(rows.ncols());
        for (line, members) in lines.enumerate() {
            let pixels = reader.pixels(line, &[self.range]);
            for (x, (member, &level)) in members.iter_mut().zip(pixels.samples).enumerate() {
                *member = numbers[usize::from(level)] * u32::from(pixels.is_valid(x));
            }
        }
        Ok(members)
    }
}

fn as_rows<A: Sample, D: Dimension>(values: &ArrayRef<A, D>) -> Result<CowArray<'_, A, Ix2>> {
    check_not_empty(values.shape())?;
    // Short rows are slow, so a row takes in further axes until it is long, or just one is left.
    let axes = values.shape().iter().skip(usize::from(values.ndim() > 1)).rev();
    let width = axes.fold(1, |width, axis| if width < 64 { width * axis } else { width });
    let rows = values.to_shape((values.len() / width, width));
    Ok(rows.expect("the rows hold as many values"))
}

impl fmt::Debug for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.levels().map(|level| (level, self.count(level)))).finish()
    }
}
