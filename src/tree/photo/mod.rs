//! [`Subject::Photo`](crate::Subject::Photo): regions of like colour and texture, between edges.

mod cues;
mod histograms;
mod leaves;

use std::ops::AddAssign;

use self::cues::{Edges, Palette};
use self::histograms::Histograms;
use super::block::Block;
use super::engine::{Describer, GraphOf, PairOf, root};
use super::features::{Curve, Sink};
use super::survey::Picture;
use crate::error::Result;
use crate::exec::Exec;
use crate::image::Planes;
use crate::math::{at_least, at_most, power};
use crate::regions::{Node, Pooled, Runs};

/// The cells that an image, and a volume, are shrunk to. The first is that of a BSDS500 photograph.
const IMAGE_CELLS: f64 = 154_401.0;
const VOLUME_CELLS: f64 = 1e6;
/// Left-out cells do not count, but with them there may be only this many times as many.
const MAX_SPARSENESS: f64 = 16.0;
/// The most pixels along a cell's side. Beyond it, small objects in large scans would vanish.
const MAX_CELL_SIDE: f64 = 8.0;
/// Regions of a given size are at most this many cells across. Up to there, cells are pixels, so a
/// crop of a picture has the same cues.
const MAX_DIAMETER: f64 = 64.0;
/// The most that a noisy picture's contrast is raised by, and the fewest cells that doing so may leave.
const MAX_GAIN: f32 = 4.0;
const FEWEST_CELLS: f64 = 1000.0;
/// The noise of a usual photograph, in levels.
const USUAL_NOISE: f32 = 2.0;
/// About this share of a dither's noise is left once it is blurred.
const DITHER_LEFT: f32 = 0.03;
/// Pairs of about this mass and less are specks, which should go first.
const SMALL: f32 = 40.0;

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Photo {
    cell_side: f64,
    palette: Palette,
    is_dithered: bool,
    is_volume: bool,
    /// The picture's cells over the usual number.
    extent: f32,
    /// The size of a pixel, in cells.
    pixel: f32,
    noise: f32,
    chroma: f32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    histograms: Histograms,
    color: [f32; 3],
    /// That of the leaves' colours, in which noise has averaged out.
    variance: [f32; 3],
    /// The texture's direction, as a vector of twice its angle.
    direction: [f32; 2],
}

/// The roots of the fine, middle and broad edges, and of the clutter.
#[derive(Clone, Copy, Default)]
pub(super) struct Border([f32; 4]);

impl Pooled for Region {
    #[inline(always)]
    fn pool(&mut self, other: &Self, share: f32) {
        for channel in 0..3 {
            let apart = other.color[channel] - self.color[channel];
            self.color[channel] += share * apart;
            self.variance[channel] += share
                * (other.variance[channel] - self.variance[channel]
                    + (1.0 - share) * apart * apart);
        }
        let histograms =
            self.histograms.0.as_flattened_mut().iter_mut().zip(other.histograms.0.as_flattened());
        histograms.for_each(|(ours, theirs)| *ours += share * (theirs - *ours));
        (0..2).for_each(|axis| {
            self.direction[axis] += share * (other.direction[axis] - self.direction[axis])
        });
    }
}

impl AddAssign for Border {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl Photo {
    /// With a `size`, nothing is taken from the picture as a whole, so its tiles agree.
    pub fn new(picture: &Picture<'_>, size: Option<f64>) -> Self {
        let (sample, dimensions) = (&picture.sample, picture.dimensions());
        let is_volume = dimensions == 3;
        let pixel = picture.spacing().iter().product::<f64>();
        let chroma = f32::from(picture.channels() == 3);
        if let Some(size) = size {
            let (cell_side, noise) = ((size / MAX_DIAMETER).max(1.0), USUAL_NOISE);
            let pixel =
                (pixel / cell_side / cell_side / if is_volume { cell_side } else { 1.0 }) as f32;
            return Self {
                cell_side,
                palette: Palette::default(),
                is_dithered: false,
                is_volume,
                extent: 1.0,
                pixel,
                noise,
                chroma,
            };
        }
        let usual = if is_volume { VOLUME_CELLS } else { IMAGE_CELLS };
        let pixels = picture.raster.grid.pixels() as f64 * pixel;
        let kept = pixels * sample.valid_share.max(1.0 / MAX_SPARSENESS);
        // Where noise holds the contrast down, larger cells average it out and leave room for a gain.
        // That may exceed the spare one, since the noise was much of the span.
        let (spare, room) = (picture.spare_gain(), (pixels / FEWEST_CELLS).sqrt() as f32);
        let gain = (spare * spare.sqrt()).min(room).clamp(1.0, MAX_GAIN);
        let cell_pixels = (kept / usual).max(f64::from(gain * gain));
        let cell_side = root(cell_pixels, dimensions).min(MAX_CELL_SIDE);
        let cell = cell_side * cell_side * if is_volume { cell_side } else { 1.0 };

        let grey = &[1.0 / sample.channels as f32; 3][..sample.channels];
        let is_dithered = picture.is_dithered();
        let averaging = gain
            * (pixel / cell).min(1.0).sqrt() as f32
            * if is_dithered { DITHER_LEFT } else { 1.0 };
        Self {
            cell_side,
            palette: Palette::of(sample, averaging, gain),
            is_dithered,
            is_volume,
            extent: (pixels * sample.valid_share / cell / usual) as f32,
            pixel: (pixel / cell) as f32,
            noise: averaging * sample.noise(0, grey),
            chroma,
        }
    }

    /// The curves that make a volume's sizes and borders like those of a cross-section.
    fn curves(&self) -> [Curve; 2] {
        if self.is_volume { [2.0 / 3.0, 0.5] } else { [1.0, 1.0] }.map(Curve::Log)
    }
}

impl Describer for Photo {
    type Region = Region;
    type Border = Border;

    const USUAL_SIZE: f32 = 7.0;
    const PRIOR: &[(&str, f32)] = &[("smallness", 1.5)];
    const JITTER: &[(&str, f32)] = &[
        ("length", 1.5),
        ("share of perimeter", 1.5),
        ("smaller rim", 1.5),
        ("smaller thickness", 1.5),
        ("larger spread", 1.5),
        ("smaller spread", 1.5),
        ("larger size", 1.0),
        ("darker lightness", 1.0),
        ("directions", 0.7),
        ("lightness histograms", 0.5),
        ("chroma histograms", 0.5),
        ("grain histograms", 0.5),
    ];
    const MEMBERS: u64 = 1;
    const TOLERANCE: f32 = 0.1;
    const NEEDS_CONSENSUS: bool = true;

    fn halo(&self) -> usize {
        40
    }

    fn cell_side(&self) -> Option<f64> {
        Some(self.cell_side)
    }

    fn describe(&self, block: &Block<'_>, exec: Exec<'_>) -> Result<(Runs, GraphOf<Self>)> {
        let blurs: &[usize] = if self.is_dithered { &[1, 1] } else { &[] };
        let levels = block.levels(exec.part(0.2))?.blurred(blurs, exec.part(0.0))?;
        let colors = self.palette.colors(&levels, exec.part(0.05))?;
        // Fresh memory is slow, so nothing is kept that is not needed.
        let levels = (!block.window.is_identity()).then_some(levels);
        let (edges, heights) = Edges::of(&colors, exec.part(0.25))?;
        let leaves = block.leaves_or(exec, |bound| {
            let basins = leaves::basins(&colors, heights, &edges.broad, bound, exec.part(0.15))?;
            block.upsample(&basins, levels.as_ref(), None, exec.part(0.2))
        })?;

        let channels = 3 + colors.channels;
        let means = block.means(&leaves, channels, exec, |line, output| {
            cues::describe_line(exec.simd(), &colors, line, output)
        });
        drop((levels, colors));
        let regions = means.chunks_exact(channels).map(
            #[inline(always)]
            |means| {
                let (&[grain, cosine, sine], own) =
                    means.split_first_chunk().unwrap_or((&[0.0; 3], &[]));
                let mut color = [0.0; 3];
                color.iter_mut().zip(own).for_each(|(channel, mean)| *channel = *mean);
                let histograms = Histograms::of(color, grain);
                Region { histograms, color, variance: [0.0; 3], direction: [cosine, sine] }
            },
        );
        // Of one length, so that one check of a place serves all four.
        let places = edges.fine.values().len();
        let cues = [&edges.fine, &edges.middle, &edges.broad, &edges.clutter].map(Planes::values);
        let graph = block.graph(
            &leaves,
            regions,
            Some(&edges.fine),
            exec.part(0.15),
            #[inline(always)]
            move |[here, there], length| {
                let mut roots = [0.0; 4];
                for (root, cue) in roots.iter_mut().zip(cues) {
                    *root = cue[..places][here] + cue[..places][there];
                }
                roots.iter_mut().for_each(|root| *root = length * (0.5 * *root).sqrt());
                Border(roots)
            },
        )?;
        Ok((leaves, graph))
    }

    #[inline(always)]
    fn border_features(&self, pair: &PairOf<'_, Self>, sink: &mut impl Sink<f32>) {
        let (larger, smaller, edge) = (pair.larger, pair.smaller, pair.edge);
        let (a, b, per_length) = (&larger.region, &smaller.region, 1.0 / edge.length);
        // In a picture of more cells than usual, sizes are relative to it.
        let (per_extent, [area, length]) = (1.0 / at_least(self.extent, 1.0), self.curves());
        sink.put(["size", ""], area, pair.mass() * per_extent);
        sink.put(["larger size", ""], area, larger.size * per_extent);
        sink.put(["smallness", ""], area, pair.mass() / (pair.mass() + SMALL));
        sink.log("smaller pixels", at_most(smaller.size / self.pixel, 64.0));
        sink.put(["length", ""], length, edge.length * per_extent.sqrt());
        sink.log("share of perimeter", edge.length / at_most(larger.perimeter, smaller.perimeter));
        sink.root("smaller rim", smaller.rim / (smaller.rim + smaller.perimeter));
        sink.log("smaller thickness", smaller.size / (smaller.rim + smaller.perimeter));

        let [lightness, red, blue, grain] = a.histograms.chi_squared(&b.histograms);
        sink.root("lightness histograms", lightness);
        sink.root("chroma histograms", red + blue);
        sink.root("grain histograms", grain);
        let turn = [a.direction[0] - b.direction[0], a.direction[1] - b.direction[1]];
        sink.root("directions", turn[0] * turn[0] + turn[1] * turn[1]);

        let (mut squares, mut spreads) = ([0.0; 3], [0.0; 2]);
        for (channel, square) in squares.iter_mut().enumerate() {
            *square = (a.color[channel] - b.color[channel]) * (a.color[channel] - b.color[channel]);
            spreads = [
                spreads[0] + *square * a.variance[channel],
                spreads[1] + *square * b.variance[channel],
            ];
        }
        let per_square = 1.0 / (squares[0] + squares[1] + squares[2] + 1e-3);
        let ([_, a1, b1], [_, a2, b2]) = (a.color, b.color);
        let hue = 2.0 * (((a1 * a1 + b1 * b1) * (a2 * a2 + b2 * b2)).sqrt() - (a1 * a2 + b1 * b2));
        sink.log("lightness step", squares[0] + 9.0);
        sink.log("chroma step", squares[1] + squares[2] + 9.0);
        sink.log("hue step", hue + 16.0);
        sink.log("larger spread", spreads[0] * per_square + 4.0);
        sink.log("smaller spread", spreads[1] * per_square + 4.0);
        sink.plain("darker lightness", at_most(a.color[0], b.color[0]));

        let Border([fine, middle, broad, clutter]) = edge.sums;
        sink.log("edge", fine * per_length + 0.5);
        sink.log("middle edge", middle * per_length + 0.3);
        sink.log("broad edge", broad * per_length + 0.2);
        sink.log("clutter", clutter * per_length + 0.5);

        sink.log("picture noise", self.noise + 0.5);
        sink.log("picture extent", at_most(self.extent, 1.0));
        sink.plain("picture has color", self.chroma);
        sink.plain("is volume", f32::from(self.is_volume));
    }

    fn region_features(&self, node: &Node<Region>, sink: &mut impl Sink<f32>) {
        let usual = if self.is_volume { VOLUME_CELLS } else { IMAGE_CELLS } as f32;
        super::ground::features(node, self.extent * usual, self.is_volume, sink);
    }

    /// Large regions with long borders decide the scores. In a small picture all are.
    fn importance(&self, pair: &PairOf<'_, Self>) -> f32 {
        let size = pair.mass() / (400.0 * self.extent.sqrt());
        let share = pair.edge.length / at_most(pair.larger.perimeter, pair.smaller.perimeter);
        power(size, 0.8) * share.sqrt()
    }
}
