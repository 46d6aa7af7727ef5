//! [`Subject::Blobs`](crate::Subject::Blobs) and [`Subject::Membranes`](crate::Subject::Membranes):
//! many regions of about one size.
//!
//! The picture is scaled until they have a usual size, a network classifies its pixels, and the leaves
//! are the watershed of what that finds. The two subjects differ only in their models.

mod hot_pixels;
mod pixels;
mod scale;
mod shape;
mod signal;
mod views;

use std::ops::AddAssign;

use self::hot_pixels::{HotPixels, MIN_OBJECT_SIZE};
pub(super) use self::pixels::{
    CONTACT, DEPTH, OBJECT, OUTPUTS, PixelCues, PixelFeatures, Predictions,
};
pub(super) use self::scale::{Hypothesis, ScaleSpace, typical_diameter};
use self::shape::Moments;
pub(super) use self::signal::Signal;
use super::block::Block;
use super::engine::{Describer, GraphOf, PairOf, ball};
use super::features::{Curve, Sink};
use super::network::Network;
use super::survey::Padding;
use super::watershed::Basins;
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::image::{LANES, Planes, RowsMut};
use crate::math::at_most;
use crate::raster::Line;
use crate::regions::{Node, Pooled, Runs};
use crate::subject::Subject;

/// How many cells across a typical region is in the working image. Walls are thin, so need more.
const BLOB_DIAMETER: f64 = 13.0;
const MEMBRANE_DIAMETER: f64 = 26.0;
/// Smaller regions are not enlarged further.
const MIN_CELL_SIDE: f64 = 0.5;
/// Between these multiples of the usual size, a region's features fade out. The ground is then the same
/// to a model in a frame of any size.
const VAST: [f32; 2] = [6.0, 16.0];
/// Regions of about this share of the usual size and less are specks, which should go first.
const SPECK: f32 = 0.015;
/// A cell is foreground from this prediction on. The doubtful ones are left to the merging.
const FOREGROUND: f32 = 0.45;

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Cells<'a> {
    pub signal: Signal,
    cell_side: f64,
    /// A typical region's, in cells.
    usual_size: f32,
    is_volume: bool,
    drops_hot_pixels: bool,
    padding: Option<Padding>,
    /// Each refines the predictions of the one before.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub stages: &'a [Network],
}

/// The channels that regions and borders are measured on: the predictions, and then these.
const BRIGHTNESS: usize = OUTPUTS;
const SQUARED_BRIGHTNESS: usize = OUTPUTS + 1;
const SQUARED_DEPTH: usize = OUTPUTS + 2;
const MEANS: usize = OUTPUTS + 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    means: [f32; MEANS],
    moments: Moments,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Border([f32; MEANS]);

impl Pooled for Region {
    #[inline(always)]
    fn pool(&mut self, other: &Self, share: f32) {
        self.means
            .iter_mut()
            .zip(other.means)
            .for_each(|(ours, theirs)| *ours += share * (theirs - *ours));
        self.moments.pool(&other.moments, share);
    }
}

impl AddAssign for Border {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl<'a> Cells<'a> {
    /// For regions that the `signal` shows, about `size` pixels across.
    pub fn new(
        subject: Subject,
        scales: &ScaleSpace<'_>,
        found: Hypothesis,
        padding: Option<Padding>,
        stages: &'a [Network],
    ) -> Self {
        let diameter = if subject == Subject::Blobs { BLOB_DIAMETER } else { MEMBRANE_DIAMETER };
        let (picture, cell_side) = (scales.picture, (found.size / diameter).max(MIN_CELL_SIDE));
        Self {
            signal: scales.signal_for(found, cell_side),
            cell_side,
            usual_size: ball(diameter, picture.dimensions()) as f32,
            is_volume: picture.dimensions() == 3,
            drops_hot_pixels: subject == Subject::Blobs && found.size >= MIN_OBJECT_SIZE,
            padding: padding.filter(|_| subject == Subject::Blobs),
            stages,
        }
    }

    /// The same with other networks.
    pub fn with_stages(self, stages: &[Network]) -> Cells<'_> {
        let Self { signal, cell_side, usual_size, is_volume, drops_hot_pixels, padding, .. } = self;
        Cells { signal, cell_side, usual_size, is_volume, drops_hot_pixels, padding, stages }
    }

    /// The block's working image. For blobs it has no padding and no hot pixels, whose edges would make objects.
    fn levels(&self, block: &Block<'_>, exec: Exec<'_>) -> Result<Planes> {
        let levels = block.window.resample(block.picture.channels(), exec, || {
            let (mut load, mut hot_pixels) =
                (block.picture.loader(exec.simd()), HotPixels::default());
            move |index, line: &mut Line<f32>| {
                load(index, line);
                if self.drops_hot_pixels {
                    let grid = block.picture.raster.grid;
                    hot_pixels.lower(exec.simd(), line, |step, row| {
                        load(grid.clamped(index, 1, step), row)
                    });
                }
                if let Some(padding) = &self.padding {
                    padding.cover(line);
                }
            }
        })?;
        Ok(levels.without_gaps(exec.simd()))
    }

    /// What one region's shape is like. `name` says which.
    #[inline(always)]
    fn shape_features(&self, name: &str, node: &Node<Region>, sink: &mut impl Sink<f32>) {
        let (outline, per_axis) =
            (node.perimeter + node.rim, if self.is_volume { 1.0 / 3.0 } else { 0.5 });
        let (shape, detail) = (
            node.region.moments.against_ellipse(node.size, outline, self.is_volume),
            self.detail(node),
        );
        let faded = |ratio: f32| 1.0 + detail * (at_most(ratio, 50.0) - 1.0);
        sink.put(
            [name, "size"],
            Curve::Log(per_axis),
            at_most(node.size / self.usual_size, VAST[1]),
        );
        sink.put([name, "roughness"], Curve::Log(per_axis), faded(shape.roughness));
        sink.put([name, "elongation"], Curve::Log(per_axis), faded(shape.elongation));
        sink.put([name, "hollowness"], Curve::Root, detail * at_most(shape.hollowness, 4.0));
        sink.put([name, "rim"], Curve::Plain, detail * node.rim / outline);
    }

    /// 1 for a region like the others, and 0 for a vast one.
    #[inline(always)]
    fn detail(&self, node: &Node<Region>) -> f32 {
        ((VAST[1] - node.size / self.usual_size) * (1.0 / (VAST[1] - VAST[0]))).clamp(0.0, 1.0)
    }

    /// A vast region's means would differ with the frame, and a merge with it would then depend on far
    /// places. All that is left of them is whether it is ground, and its brightness is that `along` the border.
    #[inline(always)]
    fn local_means(&self, node: &Node<Region>, along: &[f32; MEANS]) -> [f32; MEANS] {
        let (mut means, detail) = (node.region.means, self.detail(node));
        let object = f32::from(means[OBJECT] >= FOREGROUND);
        for (channel, vast) in
            [(OBJECT, object), (DEPTH, 0.5 * object), (BRIGHTNESS, along[BRIGHTNESS])]
        {
            means[channel] = detail * means[channel] + (1.0 - detail) * vast;
        }
        means
    }

    #[inline(always)]
    fn content_features(name: &str, means: &[f32; MEANS], detail: f32, sink: &mut impl Sink<f32>) {
        let variance =
            |mean: usize, square: usize| detail * (means[square] - means[mean] * means[mean]);
        sink.put([name, "object"], Curve::Plain, means[OBJECT]);
        sink.put([name, "depth"], Curve::Plain, means[DEPTH]);
        sink.put([name, "contact"], Curve::Plain, detail * means[CONTACT]);
        sink.put([name, "brightness"], Curve::Plain, detail * means[BRIGHTNESS]);
        sink.put([name, "depth spread"], Curve::Root, variance(DEPTH, SQUARED_DEPTH));
        sink.put(
            [name, "brightness spread"],
            Curve::Root,
            variance(BRIGHTNESS, SQUARED_BRIGHTNESS),
        );
    }
}

impl Describer for Cells<'_> {
    type Region = Region;
    type Border = Border;

    const USUAL_SIZE: f32 = 0.0;
    const PRIOR: &'static [(&'static str, f32)] = &[("smallness", 4.0)];

    fn halo(&self) -> usize {
        44
    }

    fn cell_side(&self) -> Option<f64> {
        Some(self.cell_side)
    }

    fn describe(&self, block: &Block<'_>, exec: Exec<'_>) -> Result<(Runs, GraphOf<Self>)> {
        let cues =
            PixelCues::new(&self.levels(block, exec.part(0.05))?, self.signal, exec.part(0.1))?;
        let predicted = cues.predict(self.stages, exec.part(0.65))?;
        let (layout, width) = (predicted.layout(), predicted.grid.width());
        let measured = Planes::build(layout, MEANS, 1, exec.part(0.02), || {
            |line, output: &mut RowsMut<'_>| {
                dispatch!(exec.simd(), simd => for x in (0..width).step_by(LANES) {
                    (0..OUTPUTS).for_each(|channel| output.store(channel, x, predicted.padded(line, channel).at(simd, x)));
                    let (brightness, depth) = (cues.brightness(simd, line, x), predicted.padded(line, DEPTH).at(simd, x));
                    output.store(BRIGHTNESS, x, brightness);
                    output.store(SQUARED_BRIGHTNESS, x, brightness * brightness);
                    output.store(SQUARED_DEPTH, x, depth * depth);
                })
            }
        })?;
        drop(cues);

        let leaves = block.leaves_or(exec.part(0.1), |bound| {
            let heights = Planes::build(layout, 1, 1, exec.part(0.02), || {
                |line, output: &mut RowsMut<'_>| {
                    let cues = predicted.row(line, CONTACT).iter().zip(predicted.row(line, DEPTH));
                    output
                        .row(0)
                        .iter_mut()
                        .zip(cues)
                        .for_each(|(height, (contact, depth))| *height = contact - depth);
                }
            })?;
            let mut basins = Basins::of(&heights, exec.part(0.03))?;
            if let Some(sides) = bound {
                basins.bound(heights.grid, sides);
            }
            block.upsample(&basins, None, Some((&predicted, FOREGROUND)), exec.part(0.05))
        })?;

        let means = block.means(&leaves, MEANS, exec, |line, output| {
            (0..MEANS).for_each(|channel| {
                output.row(channel)[..width].copy_from_slice(measured.row(line, channel))
            });
        });
        let regions = means.as_chunks().0.iter().zip(Moments::of(block, &leaves));
        let graph = block.graph(
            &leaves,
            regions.map(|(&means, moments)| Region { means, moments }),
            Some(&measured),
            exec.part(0.08),
            #[inline(always)]
            |[here, there], length| {
                Border(std::array::from_fn(|cue| {
                    0.5 * length * (measured.value(here, cue) + measured.value(there, cue))
                }))
            },
        )?;
        Ok((leaves, graph))
    }

    #[inline(always)]
    fn border_features(&self, pair: &PairOf<'_, Self>, sink: &mut impl Sink<f32>) {
        let (larger, smaller, edge) = (pair.larger, pair.smaller, pair.edge);
        let mut union = *larger;
        union.absorb(smaller);
        union.perimeter += smaller.perimeter - 2.0 * edge.length;
        self.shape_features("larger ", larger, sink);
        self.shape_features("", smaller, sink);
        self.shape_features("union ", &union, sink);
        let along = edge.sums.0.map(|sum| sum / edge.length);
        let means = [self.local_means(larger, &along), self.local_means(smaller, &along)];
        Self::content_features("larger ", &means[0], self.detail(larger), sink);
        Self::content_features("", &means[1], self.detail(smaller), sink);
        Self::content_features("border ", &along, 1.0, sink);

        let [a, b] = means.map(|means| means[BRIGHTNESS]);
        let per_brightness = 1.0 / (a.abs() + b.abs() + 0.2);
        sink.log("smallness", smaller.size / (smaller.size + SPECK * self.usual_size));
        sink.plain("brightness step", (a - b).abs() * per_brightness);
        sink.plain("brightness dip", (at_most(a, b) - along[BRIGHTNESS]) * per_brightness);
        sink.plain("share of outline", edge.length / (smaller.perimeter + smaller.rim));
        sink.plain(
            "share of larger outline",
            self.detail(larger) * edge.length / (larger.perimeter + larger.rim),
        );
        sink.plain("is volume", f32::from(self.is_volume));
    }

    fn region_features(&self, node: &Node<Region>, sink: &mut impl Sink<f32>) {
        self.shape_features("", node, sink);
        Self::content_features("", &node.region.means, self.detail(node), sink);
        sink.plain("is volume", f32::from(self.is_volume));
    }

    fn importance(&self, pair: &PairOf<'_, Self>) -> f32 {
        (8.0 * pair.smaller.size / self.usual_size).clamp(0.1, 2.0)
    }
}
