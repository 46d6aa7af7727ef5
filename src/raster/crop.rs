//! Parts of a raster as rasters of their own.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::{ArrayBase, Axis, Dimension, Slice, ViewRepr, concatenate};

use super::{Raster, Sample, View, with_view};

const SAME_SHAPES: &str = "there are windows, and of one shape";

/// The `window` is along the last of (z, y, x), which are the view's first axes.
fn cropped<'a, A, D: Dimension>(
    mut view: ArrayBase<ViewRepr<&'a A>, D, A>,
    window: &[Range<usize>],
) -> ArrayBase<ViewRepr<&'a A>, D, A> {
    for (axis, range) in (3 - window.len()..).zip(window) {
        view.slice_axis_inplace(Axis(axis), Slice::from(range.clone()));
    }
    view
}

impl<'a> Raster<'a> {
    /// The pixels of a `window`, with the same meaning but no inferred range.
    pub(crate) fn crop(&self, window: &[Range<usize>]) -> Self {
        let mask = self.mask.map(|mask| cropped(mask, window));
        with_view!(self.samples, view => Self { mask, ..self.over(cropped(view, window)) })
    }

    /// Does `work` on a copy of some `windows` of one shape, put end to end along an `axis`.
    pub(crate) fn with_mosaic<R>(
        &self,
        windows: &[Vec<Range<usize>>],
        axis: usize,
        work: impl FnOnce(&Raster<'_>) -> R,
    ) -> R {
        let axis = Axis(axis + 3 - self.shape().len());
        let mask = self.mask.map(|mask| {
            let parts = Vec::from_iter(windows.iter().map(|window| cropped(mask, window)));
            concatenate(axis, &parts).expect(SAME_SHAPES)
        });
        with_view!(self.samples, view => {
            let parts = Vec::from_iter(windows.iter().map(|window| cropped(view, window)));
            let samples = concatenate(axis, &parts).expect(SAME_SHAPES);
            let samples = samples.as_standard_layout();
            work(&Raster { mask: mask.as_ref().map(|mask| mask.view()), ..self.over(samples.view()) })
        })
    }

    fn over<'b, A: Sample>(&self, samples: View<'b, A>) -> Raster<'b>
    where
        'a: 'b,
    {
        let (depth, height, width, _) = samples.dim();
        let grid = self.grid.resized([depth, height, width]);
        Raster {
            samples: A::wrap(samples),
            grid,
            mask: None,
            inferred: OnceLock::new(),
            ..self.clone()
        }
    }
}
