//! The Euclidean distance transform of a label image.

use crate::raster::Grid;

/// How far each cell is from the nearest of another label, up to `limit`.
///
/// The squared distance is separable, so one pass per axis finds it.
pub(crate) fn distance_to_other_labels(
    labels: &[u32],
    (grid, pitch): (Grid, [f32; 3]),
    limit: f32,
) -> Vec<f32> {
    let mut squares = vec![limit * limit; labels.len()];
    let extent = [grid.depth(), grid.height(), grid.width()];
    for (axis, stride) in [grid.height() * grid.width(), grid.width(), 1].into_iter().enumerate() {
        let before = squares.clone();
        let slab = extent[axis] * stride;
        for offset in 1..extent[axis].min((limit / pitch[axis]) as usize + 1) {
            let (gap, square) =
                (offset * stride, offset as f32 * pitch[axis] * (offset as f32 * pitch[axis]));
            for start in (0..labels.len()).step_by(slab) {
                for (ours, theirs) in [(start, start + gap), (start + gap, start)] {
                    let here = squares[ours..][..slab - gap].iter_mut().zip(&labels[ours..]);
                    let there = before[theirs..].iter().zip(&labels[theirs..]);
                    for ((least, label), (&beyond, other)) in here.zip(there) {
                        *least = least.min(square + if other != label { 0.0 } else { beyond });
                    }
                }
            }
        }
    }
    squares.into_iter().map(f32::sqrt).collect()
}
