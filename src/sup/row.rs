//! A line of points, laid out so that every load and store of the kernel is aligned.
//!
//! The line is cut into 16 equal segments, one per lane: column `i` holds pixel `i` of each. A
//! pixel's neighbour is then in the same lane of a nearby column. Margins of extra columns at both
//! ends repeat the pixels of the adjoining segments.

use fearless_simd::{f32x16, prelude::*};

use crate::exec::{Level, dispatch};

/// The same on every machine, because it fixes the order of each pixel's sums.
pub(super) const LANES: usize = 16;

/// The loop over columns is unrolled, so that two share the loads and stores of their neighbours.
pub(super) const UNROLL: usize = 2;

/// The first coordinate of a left-out or padding pixel: beyond any radius, with a finite square.
pub(super) const FAR: f32 = (1_u64 << 60) as f32;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

/// Columns in order, margins included, with one [`Lanes`] for each of a column's values.
pub(super) type Row = Vec<Lanes>;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Pixels in a segment: a multiple of [`UNROLL`].
    pub columns: usize,
    /// Extra columns at each end.
    pub margin: usize,
    /// A point's position offsets, if it has any, and then its colour.
    pub coordinates: usize,
}

impl Layout {
    /// The length of a row that has `values` in each column.
    pub fn len(self, values: usize) -> usize {
        (self.columns + 2 * self.margin) * values
    }

    /// The length of a plane, padded to fill the last segment.
    pub fn padded_width(self) -> usize {
        self.columns * LANES
    }

    /// Sets one coordinate of every point from a padded plane.
    pub fn store(self, simd: Level, plane: &[f32], coordinate: usize, row: &mut [Lanes]) {
        let row = &mut row[self.margin * self.coordinates + coordinate..];
        dispatch!(simd, simd => for first in self.blocks() {
            let block = transpose(simd, #[inline(always)] |lane| {
                f32x16::from_slice(simd, &plane[lane * self.columns + first..][..LANES])
            });
            for (column, vector) in (first..).zip(&block) {
                vector.store_array(&mut row[column * self.coordinates].0);
            }
        });
        for column in self.loose_columns() {
            row[column * self.coordinates].0 =
                std::array::from_fn(|lane| plane[lane * self.columns + column]);
        }
    }

    /// The inverse of [`store`](Self::store).
    pub fn load(self, simd: Level, row: &[Lanes], coordinate: usize, plane: &mut [f32]) {
        let row = &row[self.margin * self.coordinates + coordinate..];
        dispatch!(simd, simd => for first in self.blocks() {
            let block = transpose(simd, #[inline(always)] |column| {
                f32x16::load_array_ref(simd, &row[(first + column) * self.coordinates].0)
            });
            for (lane, vector) in block.iter().enumerate() {
                vector.store_slice(&mut plane[lane * self.columns + first..][..LANES]);
            }
        });
        for column in self.loose_columns() {
            for (lane, value) in row[column * self.coordinates].0.into_iter().enumerate() {
                plane[lane * self.columns + column] = value;
            }
        }
    }

    /// The first columns of square blocks that cover a segment. The last may overlap the one before.
    #[inline(always)]
    fn blocks(self) -> impl Iterator<Item = usize> {
        let count = if self.columns < LANES { 0 } else { self.columns.div_ceil(LANES) };
        (0..count).map(move |block| (block * LANES).min(self.columns - LANES))
    }

    /// The columns of a segment that is too short for a block.
    fn loose_columns(self) -> std::ops::Range<usize> {
        0..if self.columns < LANES { self.columns } else { 0 }
    }

    /// Copies points into the margins. Working outward, a margin may span several segments.
    #[inline(always)]
    pub fn fill_margins<S: Simd>(self, simd: S, row: &mut [Lanes]) {
        let (values, segment) = (self.coordinates, self.columns * self.coordinates);
        for step in 0..self.margin {
            for value in 0..values {
                let outside = if value == 0 { FAR } else { 0.0 };
                let left = (self.margin - 1 - step) * values + value;
                let right = (self.margin + self.columns + step) * values + value;
                row[left].0 =
                    row[left + segment].load(simd).shift_elements_right::<1>(outside).into();
                row[right].0 =
                    row[right - segment].load(simd).shift_elements_left::<1>(outside).into();
            }
        }
    }

    /// Adds the sums that gathered in the margins to the pixels that they stand for.
    #[inline(always)]
    pub fn fold_margins<S: Simd>(self, simd: S, sums: &mut [Lanes]) {
        let values = self.coordinates + 1;
        let (margin, segment) = (self.margin * values, self.columns * values);
        for left in 0..margin {
            let added = sums[left].load(simd).shift_elements_left::<1>(0.0);
            sums[left + segment].0 = (sums[left + segment].load(simd) + added).into();
        }
        for right in (margin + segment..2 * margin + segment).rev() {
            let added = sums[right].load(simd).shift_elements_right::<1>(0.0);
            sums[right - segment].0 = (sums[right - segment].load(simd) + added).into();
        }
    }
}

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

/// Swaps rows and lanes, by four rounds of perfect shuffles.
#[inline(always)]
fn transpose<S: Simd>(simd: S, row: impl Fn(usize) -> f32x16<S>) -> [f32x16<S>; LANES] {
    let mut rows = [f32x16::splat(simd, 0.0); LANES];
    for (index, vector) in rows.iter_mut().enumerate() {
        *vector = row(index);
    }
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for pair in 0..LANES / 2 {
            (rows[2 * pair], rows[2 * pair + 1]) =
                before[pair].interleave(before[pair + LANES / 2]);
        }
    }
    rows
}
