//! [`Subject::Graphics`](crate::Subject::Graphics): leaves are flat zones, the pieces of one colour
//! up to the noise.

mod corners;

use std::ops::AddAssign;

use super::block::{Block, Places};
use super::engine::{Describer, GraphOf, PairOf};
use super::features::{Curve, Sink};
use super::survey::{Picture, Steps};
use crate::error::Result;
use crate::exec::{Exec, dispatch, lanes};
use crate::image::{Planes, RowsMut};
use crate::math::{at_most, round_to_fixed};
use crate::raster::Line;
use crate::regions::{Node, Pooled, Runs};

/// Colours are rounded to steps of this many times the noise, within these bounds in levels.
const QUANTUM_NOISE: f32 = 8.0;
const QUANTA: [f32; 2] = [0.25, 48.0];
/// An edge is clear from twice a step of these levels, plus this many times the noise.
const CLEAR_STEP: f32 = 40.0;
const CLEAR_NOISE: f32 = 4.0;
/// Below this share of anti-aliased steps a drawing is exact, and pixels that touch at a corner stay apart.
const ANTI_ALIASED: f32 = 0.02;
/// Noise comes from a scanner or a camera, whose lens also blurs. From this much on, sharpening has this gain.
const SCANNED_NOISE: f32 = 1.5;
const SHARPENING: f32 = 0.85;
/// Detail counts from this many times the noise, and a diagonal stroke from these levels more.
const DETAIL_NOISE: f32 = 2.0;
const CORNER_STEP: f32 = 4.0;
/// Text has a skew of at least its contrast cubed over this, and a lone edge has far less.
const STROKE_GAIN: f32 = 300.0;
/// How many pixels away a border's slope depends on.
const SLOPE_REACH: usize = 7;

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Graphics {
    steps: Steps,
    noise: f32,
    /// The median colour, which is put in the middle of its step.
    paper: [f32; 3],
    /// The picture's, in pixels.
    size: f32,
    is_volume: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    color: [f32; 3],
    lightness: f32,
    /// The lowest and the highest lightness within two pixels.
    darkest: f32,
    lightest: f32,
    /// How much lighter it is than its blurred surroundings. Blur leaves a thin stroke, and a narrow gap
    /// between two, equally grey, but they still differ in this.
    ridge: f32,
    /// The third moment of the lightness around it: high among light strokes, and low among dark ones.
    skew: f32,
    /// 1 for a leaf that differs from all its neighbours the same way, and near 0 for one whose colour
    /// lies between theirs, as in anti-aliasing.
    extremeness: f32,
    /// The largest step from a leaf to a neighbour.
    steepest: f32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Border {
    /// That between the leaves on its two sides.
    step: f32,
    /// That of the blurred levels. Shading parts wide leaves by a whole step too, but has next to no slope.
    slope: f32,
}

impl Pooled for Region {
    fn pool(&mut self, other: &Self, share: f32) {
        let blend = |ours: &mut f32, theirs: f32| *ours += share * (theirs - *ours);
        (0..3).for_each(|channel| blend(&mut self.color[channel], other.color[channel]));
        blend(&mut self.lightness, other.lightness);
        blend(&mut self.darkest, other.darkest);
        blend(&mut self.lightest, other.lightest);
        blend(&mut self.ridge, other.ridge);
        blend(&mut self.skew, other.skew);
        blend(&mut self.extremeness, other.extremeness);
        blend(&mut self.steepest, other.steepest);
    }
}

impl AddAssign for Border {
    fn add_assign(&mut self, other: Self) {
        self.step += other.step;
        self.slope += other.slope;
    }
}

#[inline(always)]
fn lightness_of([red, green, blue]: [f32; 3]) -> f32 {
    0.3 * red + 0.5 * green + 0.2 * blue
}

/// The largest difference in any channel.
fn step(a: [f32; 3], b: [f32; 3]) -> f32 {
    (0..3).map(|channel| (a[channel] - b[channel]).abs()).fold(0.0, f32::max)
}

impl Graphics {
    pub fn new(picture: &Picture<'_>, steps: Steps) -> Self {
        let sample = &picture.sample;
        let pixels = picture.raster.grid.pixels() as f64 * sample.valid_share;
        let noise = sample.median_noise(sample.channels / 2);
        Self {
            steps,
            noise,
            paper: sample.median_color(),
            size: (pixels * picture.spacing().iter().product::<f64>()) as f32,
            is_volume: picture.dimensions() == 3,
        }
    }

    /// The same for one `tile` of its scene, in which the ground fills much of the tile.
    pub fn for_tile(self, tile: &Picture<'_>) -> Self {
        let size = tile.raster.grid.pixels() as f64 * tile.spacing().iter().product::<f64>();
        Self { size: self.size.min(size as f32), ..self }
    }

    /// Whether its thin strokes may be blurred or broken. Those of an exact drawing are as they were meant.
    fn needs_restoring(&self) -> bool {
        !self.is_volume && self.steps.anti_aliasing() >= ANTI_ALIASED
    }

    /// The `levels` with their thin strokes mended, and then also the skew of their lightness.
    fn restored(&self, mut levels: Planes, exec: Exec<'_>) -> Result<(Planes, Option<Planes>)> {
        if !self.needs_restoring() {
            return Ok((levels, None));
        }
        let detail = DETAIL_NOISE * self.noise;
        if self.noise > 0.0 {
            levels = levels.sharpened(
                SHARPENING * (self.noise / SCANNED_NOISE).min(1.0),
                detail,
                exec,
            )?;
        }
        corners::join(&levels, CORNER_STEP + detail, exec)
            .map(|(levels, skew)| (levels, Some(skew)))
    }

    /// Each is within one box of a lattice of these `sides`, if any.
    fn flat_zones(
        &self,
        block: &Block<'_>,
        levels: &Planes,
        sides: Option<[usize; 3]>,
        exec: Exec<'_>,
    ) -> Result<Runs> {
        let (grid, simd) = (block.picture.raster.grid, exec.simd());
        let parity = |at: usize, axis: usize| {
            sides.map_or(0, |sides| ((block.picture.origin[axis] + at) / sides[axis] % 2) as u32)
        };
        let columns: &Vec<u32> = &(0..grid.width()).map(|x| parity(x, 2)).collect();
        let gain = 1.0 / (QUANTUM_NOISE * self.noise).clamp(QUANTA[0], QUANTA[1]);
        block.connect(exec, || {
            move |line, keys: &mut Line<u32>| {
                let (z, y) = grid.position(block.window.first_line() + line);
                let line = block.window.cell_line_of(line);
                lanes::map(simd, levels.row(line, 0), &mut keys.valid, |level| !level.is_nan());
                let row = parity(z, 0) ^ parity(y, 1);
                dispatch!(simd, _ => {
                    keys.samples.iter_mut().zip(columns).for_each(|(key, column)| *key = row ^ column);
                    for (channel, paper) in (0..levels.channels).zip(self.paper) {
                        for (key, level) in keys.samples.iter_mut().zip(levels.row(line, channel)) {
                            let step = round_to_fixed((level - paper) * gain) as u32;
                            *key = key.wrapping_mul(0x9e37_79b9).wrapping_add(step << 1);
                        }
                    }
                });
            }
        })
    }
}

fn lightness(levels: &Planes, exec: Exec<'_>) -> Result<Planes> {
    Planes::build(levels.layout(), 1, 1, exec, || {
        |line, output: &mut RowsMut<'_>| {
            let [red, green, blue] =
                [0, 1, 2].map(|channel| levels.row(line, channel % levels.channels));
            dispatch!(exec.simd(), _ => for (((out, r), g), b) in output.row(0).iter_mut().zip(red).zip(green).zip(blue) {
                *out = lightness_of([*r, *g, *b]);
            })
        }
    })
}

/// Each leaf's colour and lightness, and the lightness around it.
fn regions(
    block: &Block<'_>,
    (levels, skew): (&Planes, Option<Planes>),
    leaves: &Runs,
    exec: Exec<'_>,
) -> Result<Vec<Region>> {
    let (channels, width, exec) = (levels.channels, levels.grid.width(), exec.part(0.25));
    let lightness = lightness(levels, exec)?;
    let mut around =
        vec![lightness.erode(1, exec)?, lightness.dilate(1, exec)?, lightness.blur(1, exec)?];
    around.extend(skew);
    let means = block.means(leaves, around.len() + channels, exec, |line, output| {
        let rows = around.iter().map(|planes| planes.row(line, 0));
        for (index, row) in
            rows.chain((0..channels).map(|channel| levels.row(line, channel))).enumerate()
        {
            output.row(index)[..width].copy_from_slice(row);
        }
    });
    let region = |means: &[f32]| {
        let color = [0, 1, 2].map(|channel| means[around.len() + channel % channels]);
        let (lightness, darkest, lightest) = (lightness_of(color), means[0], means[1]);
        Region {
            color,
            lightness,
            darkest,
            lightest,
            ridge: lightness - means[2],
            skew: means[3..around.len()].first().copied().unwrap_or(0.0),
            ..Region::default()
        }
    };
    Ok(means.chunks_exact(around.len() + channels).map(region).collect())
}

impl Describer for Graphics {
    type Region = Region;
    type Border = Border;

    const USUAL_SIZE: f32 = 1.0;
    const PRIOR: &[(&str, f32)] = &[("sliver", -8.0), ("exact step", 4.0)];
    const SAMPLED_SHARE: f32 = 0.35;

    fn halo(&self) -> usize {
        SLOPE_REACH + if self.needs_restoring() { 2 + corners::REACH } else { 0 }
    }

    fn cell_side(&self) -> Option<f64> {
        None
    }

    fn describe(&self, block: &Block<'_>, exec: Exec<'_>) -> Result<(Runs, GraphOf<Self>)> {
        let (levels, skew) = self.restored(block.resampled(exec.part(0.15))?, exec.part(0.0))?;
        let leaves = block.leaves_or(exec.part(0.35), |sides| {
            self.flat_zones(block, &levels, sides, exec.part(0.35))
        })?;
        let levels = levels.without_gaps(exec.simd());
        let regions = regions(block, (&levels, skew), &leaves, exec.part(0.2))?;
        let slopes =
            levels.blurred(&[1, 2], exec.part(0.0))?.gradient(1, [1.0; 3], exec.part(0.0))?;
        let colors: Vec<_> = regions.iter().map(|region| region.color).collect();
        let measure = |places: Places, length: f32| {
            let [here, there] = places.map(|place| slopes.value(place, 0));
            Border { step: 0.0, slope: 0.5 * length * (here + there) }
        };
        let mut graph =
            block.graph(&leaves, regions.into_iter(), Some(&slopes), exec.part(0.3), measure)?;
        drop(slopes);

        // The highest step up and down from each leaf, in each channel.
        let mut extremes = vec![[[0.0_f32; 3]; 2]; colors.len()];
        for border in &mut graph.borders {
            let [a, b] = border.regions.map(|leaf| leaf as usize);
            border.total.sums.step = border.total.length * step(colors[a], colors[b]);
            for (ours, theirs) in [(a, b), (b, a)] {
                for channel in 0..3 {
                    let rise = colors[theirs][channel] - colors[ours][channel];
                    let extreme = &mut extremes[ours][usize::from(rise < 0.0)][channel];
                    *extreme = extreme.max(rise.abs());
                }
            }
        }
        for (node, [up, down]) in graph.nodes.iter_mut().zip(extremes) {
            let between: f32 = (0..3).map(|channel| up[channel].min(down[channel])).sum();
            let span: f32 = up.iter().chain(&down).sum();
            node.region.extremeness = 1.0 - 2.0 * between / (span + 1e-3);
            node.region.steepest = up.into_iter().chain(down).fold(0.0, f32::max);
        }
        Ok((leaves, graph))
    }

    #[inline(always)]
    fn border_features(&self, pair: &PairOf<'_, Self>, sink: &mut impl Sink<f32>) {
        let (larger, smaller, edge) = (pair.larger, pair.smaller, pair.edge);
        let thickness = |node: &Node<Region>| at_most(node.size / (node.perimeter + node.rim), 4.0);
        let own_step = edge.sums.step / edge.length;
        sink.log("size", pair.mass());
        sink.log("larger thickness", thickness(larger));
        sink.log("smaller thickness", thickness(smaller));
        sink.log("step", own_step + 0.5);
        sink.log("slope", edge.sums.slope / edge.length + 0.1);
        sink.log("step of means", step(larger.region.color, smaller.region.color) + 0.5);
        sink.plain("share of steepest step", own_step / (smaller.region.steepest + 1.0));
        sink.root("larger betweenness", 1.0 - larger.region.extremeness);
        sink.root("smaller betweenness", 1.0 - smaller.region.extremeness);

        // An edge lies halfway between the darkest and the lightest around it, however blurred it is.
        let Region { darkest, lightest, .. } = smaller.region;
        let (contrast, per_contrast) = (lightest - darkest, 1.0 / (lightest - darkest + 8.0));
        let side_of = |lightness: f32| (2.0 * lightness - darkest - lightest) * per_contrast;
        let side = |node: &Node<Region>| side_of(node.region.lightness).clamp(-1.5, 1.5);
        let ridge = |node: &Node<Region>| (4.0 * node.region.ridge * per_contrast).clamp(-1.5, 1.5);
        let to_paper = (2.0 * side_of(lightness_of(self.paper))).clamp(-1.0, 1.0);
        // Strokes on a panel may be lighter than it, though it is darker than the paper.
        let strokes =
            (STROKE_GAIN * smaller.region.skew * per_contrast * per_contrast * per_contrast)
                .clamp(-1.0, 1.0);
        let to_paper = (1.0 - strokes.abs()) * to_paper - strokes;
        let is_clear = (contrast / (CLEAR_STEP + CLEAR_NOISE * self.noise) - 1.0).clamp(0.0, 1.0);
        // Ink is the thinner of the two, so its edges lie a little nearer the paper's colour.
        let sharpened = |node| side(node) + 0.8 * is_clear * ridge(node) - 0.05 * to_paper;
        let [ours, theirs] = [smaller, larger].map(|node| (3.0 * sharpened(node)).clamp(-1.0, 1.0));

        // A sliver goes first, to its own side of a clear edge.
        let is_tiny = at_most(1.5 / smaller.size, 1.0);
        let is_fringe = (1.6 - thickness(smaller)).clamp(0.0, 1.0)
            * (1.2 - 2.0 * sharpened(smaller).abs()).clamp(0.0, 1.0);
        let crosses = 0.4 * is_clear * (1.0 - ours * theirs);
        let is_sliver = at_most(10.0 * self.steps.anti_aliasing(), 1.0) * is_tiny.max(is_fringe);
        // Under noise, so does a hot pixel in a plain field.
        let is_impulse = [
            2.0 * self.noise,
            3.0 - smaller.size,
            thickness(larger) - 2.0,
            10.0 * smaller.region.extremeness - 8.0,
        ];
        let is_impulse: f32 = is_impulse.map(|share| share.clamp(0.0, 1.0)).iter().product();
        sink.plain("sliver", is_impulse.max(is_sliver * (1.0 - crosses)));
        // With no noise and no anti-aliasing, even one pixel is meant.
        let is_exact = self.noise == 0.0 && self.steps.anti_aliasing() == 0.0;
        sink.plain(
            "exact step",
            f32::from(is_exact) * (own_step / CLEAR_STEP - 0.5).clamp(0.0, 1.0),
        );
        sink.log("contrast", contrast + 2.0);
        sink.plain("smaller side", side(smaller).abs());
        sink.plain("larger side", side(larger).abs());
        sink.root("sides apart", side(smaller) - side(larger));
        sink.plain(
            "same side",
            (4.0 * side(smaller)).clamp(-1.0, 1.0) * (4.0 * side(larger)).clamp(-1.0, 1.0),
        );
        for (name, node) in [("smaller ", smaller), ("larger ", larger)] {
            sink.put([name, "side to paper"], Curve::Plain, to_paper * side(node));
            sink.put([name, "ridge to paper"], Curve::Plain, to_paper * ridge(node));
        }
        sink.log("noise", self.noise + 0.5);
        self.steps.features("share of ", sink);
    }

    fn region_features(&self, node: &Node<Region>, sink: &mut impl Sink<f32>) {
        super::ground::features(node, self.size, self.is_volume, sink);
    }

    fn importance(&self, pair: &PairOf<'_, Self>) -> f32 {
        (0.3 * pair.mass().sqrt()).min(16.0)
    }
}
