//! What the pixel classifier should predict for each cell of an example.

use super::Example;
use super::train::Target;
use crate::image::{Resampling, distance_to_other_labels};
use crate::raster::Grid;
use crate::tree::cells::{CONTACT, DEPTH, OBJECT, OUTPUTS};

/// Depth is the distance from a region's outline, over that of its deepest cell or this many cells.
const FULL_DEPTH: f32 = 6.0;
/// Regions touch across this many cells of ground on each side, or of unlabelled wall.
const GROUND_GAP: usize = 1;
const WALL_GAP: usize = 3;
/// An outline with nothing labelled beyond it may only be where the labelling stopped.
const DOUBTFUL: f32 = 0.1;

/// The first truth's label at the centre of each of a window's cells.
fn labels_at_centres(example: &Example<'_>, window: &Resampling) -> Vec<u32> {
    let (cells, mut pixels) = (window.cells(), vec![0; example.raster.grid.width()]);
    let mut labels = Vec::with_capacity(cells.pixels());
    for line in 0..cells.lines() {
        example.truths[0].paint_line(window.centre_line_of(line), &mut pixels, |label| label);
        labels.extend((0..cells.width()).map(|cell| pixels[window.axes[2].centre_of(cell)]));
    }
    labels
}

/// Lets `update` change a copy of each cell's label by each neighbour's, along the axes whose cells are
/// about 1 apart.
fn with_neighbours(
    labels: &[u32],
    (grid, pitch): (Grid, [f32; 3]),
    update: impl Fn(u32, u32) -> u32,
) -> Vec<u32> {
    let mut grown = labels.to_vec();
    let strides = [grid.height() * grid.width(), grid.width(), 1];
    for axis in (0..3).filter(|&axis| pitch[axis] < 2.0) {
        let (stride, slab) = (strides[axis], strides[axis] * grid.extent()[axis]);
        for (grown, labels) in grown.chunks_exact_mut(slab).zip(labels.chunks_exact(slab)) {
            for (ours, theirs) in [(0, stride), (stride, 0)] {
                let pairs = grown[ours..].iter_mut().zip(&labels[theirs..]);
                pairs.for_each(|(own, &other)| *own = update(*own, other));
            }
        }
    }
    grown
}

pub(super) fn targets(example: &Example<'_>, window: &Resampling) -> Vec<[Target; OUTPUTS]> {
    let (labels, layout) = (labels_at_centres(example, window), window.layout());
    let gap = if example.has_ground { GROUND_GAP } else { WALL_GAP };
    let grown = (0..gap).fold(labels.clone(), |labels, _| {
        with_neighbours(&labels, layout, |own, other| if own == 0 { other } else { own })
    });
    let touching = with_neighbours(&grown, layout, |own, other| {
        if own != 0 && other != 0 && own != other { u32::MAX } else { own }
    });
    let touching: Vec<u32> =
        touching.into_iter().map(|label| u32::from(label == u32::MAX)).collect();
    let to_outline = distance_to_other_labels(&labels, layout, FULL_DEPTH + 0.5);
    let to_contact = distance_to_other_labels(&touching, layout, FULL_DEPTH + 2.0 * gap as f32);
    let mut deepest = vec![0.0_f32; example.truths[0].count as usize + 1];
    for (&label, &distance) in labels.iter().zip(&to_outline) {
        deepest[label as usize] = deepest[label as usize].max(distance);
    }

    let target = |cell: usize| {
        let (label, is_near) = (labels[cell], grown[cell] != 0);
        let own = if label == 0 { 0.0 } else { to_outline[cell] };
        let to_neighbour = if touching[cell] == 1 { 1.0 } else { 1.0 + to_contact[cell] };
        let weight = match example.has_ground {
            true => 1.0,
            false if !is_near => 0.0,
            false if own > FULL_DEPTH || to_neighbour <= own + gap as f32 + 1.0 => 1.0,
            false => DOUBTFUL,
        };
        let mut values = [0.0; OUTPUTS];
        values[OBJECT] = f32::from(label != 0 || !example.has_ground);
        values[DEPTH] =
            if label == 0 { 0.0 } else { (own - 0.5) / (deepest[label as usize] - 0.5) };
        values[CONTACT] = if is_near { (2.0 - 0.7 * to_neighbour).clamp(0.0, 1.0) } else { 0.0 };
        values.map(|value| Target { value, weight })
    };
    (0..labels.len()).map(target).collect()
}
