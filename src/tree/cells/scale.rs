//! Finds how large a picture's objects are, and whether they are bright or dark.
//!
//! Each octave of a pyramid is summed up in a few moments. A network scores each octave and polarity
//! from those of the octaves around it, so what it learns at one scale holds at the others.

use fearless_simd::{f32x16, prelude::*};

use super::Signal;
use super::views::View;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::image::{LANES, Planes, Resampling, Stencil};
use crate::math::{exp2, log2};
use crate::raster::Line;
use crate::tree::engine::{ball, root};
use crate::tree::features::{self, Batch, Curve, Feature, Sink};
use crate::tree::network::{Network, logistic};
use crate::tree::survey::Picture;

/// The size, in pixels, that the first octave stands for.
const FIRST_SIZE: f64 = 5.0;
pub(super) const OCTAVES: usize = 8;

/// That objects have this diameter, in pixels, and are brighter (1) or darker (-1) than their outlines.
#[derive(Clone, Copy)]
pub(in crate::tree) struct Hypothesis {
    pub size: f64,
    pub polarity: f32,
}

impl Hypothesis {
    pub fn octave(self) -> f32 {
        log2((self.size / FIRST_SIZE) as f32)
    }
}

/// The median diameter of regions of these `sizes`. Each counts by its diameter, so specks and regions
/// that the frame has cut hardly move it.
pub(in crate::tree) fn typical_diameter(mut sizes: Vec<f64>, dimensions: usize) -> Option<f64> {
    sizes.sort_by(f64::total_cmp);
    let mut diameters = sizes.iter().map(|size| root(size / ball(1.0, dimensions), dimensions));
    let mut rest = diameters.clone().sum::<f64>() / 2.0;
    diameters.find(|diameter| {
        rest -= diameter;
        rest <= 0.0
    })
}

/// What is summed over an octave's cells. Pairs are for bright and for dark.
#[derive(Clone, Copy)]
enum Moment {
    Cells,
    Slope2,
    Slope4,
    Anisotropy2,
    Curvature1,
    Peak2,
    Peak4 = 7,
    Blob2 = 9,
    Blob4 = 11,
}
const MOMENTS: usize = 13;

pub(in crate::tree) struct ScaleSpace<'a> {
    pub picture: &'a Picture<'a>,
    signal: Signal,
    octaves: Vec<[f64; MOMENTS]>,
}

impl<'a> ScaleSpace<'a> {
    /// The first octave's cells are `zoom` pixels wide.
    pub fn measure(picture: &'a Picture<'a>, zoom: f64, exec: Exec<'_>) -> Result<Self> {
        Self::over(picture, View::thorough(picture), zoom, exec)
    }

    /// From a small part of the pixels.
    pub fn glance(picture: &'a Picture<'a>, exec: Exec<'_>) -> Result<Self> {
        Self::over(picture, View::quick(picture), 1.0, exec)
    }

    fn over(picture: &'a Picture<'a>, views: Vec<View>, zoom: f64, exec: Exec<'_>) -> Result<Self> {
        let (grid, [_, dy, dx]) = (picture.raster.grid, picture.spacing());
        let (signal, exec) =
            (Signal::of(picture, exec.simd()), exec.part(1.0 / views.len() as f64));
        let each =
            exec.sized(grid.pixels()).map(views, |View { first, rows, stride, octaves }| {
                let (side, spacing) =
                    (zoom * f64::from(1 << octaves.start), [1.0, dy * stride as f64, dx]);
                let view = Resampling::new(grid.resized([1, rows, grid.width()]), spacing, side);
                let levels = view.resample(picture.channels(), exec, || {
                    let mut load = picture.loader(exec.simd());
                    move |line, levels: &mut Line<f32>| load(first + stride * line, levels)
                })?;
                let plane = signal.apply(&levels, 1, exec.part(0.0))?;
                Ok((octaves.start, pyramid(plane, octaves.len(), exec.part(0.0))?))
            })?;
        let mut octaves: Vec<[f64; MOMENTS]> = Vec::new();
        for (first, sums) in each {
            octaves.resize(octaves.len().max(first + sums.len()), [0.0; MOMENTS]);
            let totals = octaves[first..].as_flattened_mut().iter_mut();
            totals.zip(sums.as_flattened()).for_each(|(total, sum)| *total += sum);
        }
        Ok(Self { picture, signal, octaves })
    }

    pub fn signal(&self) -> Signal {
        self.signal
    }

    /// The mean of a moment, to the power that makes it a number of levels.
    fn amplitude(&self, octave: usize, moment: Moment, is_dark: bool) -> f32 {
        let sums = &self.octaves[octave.min(self.octaves.len() - 1)];
        let mean =
            sums[moment as usize + usize::from(is_dark)] / sums[Moment::Cells as usize].max(1.0);
        let level = match moment {
            Moment::Cells | Moment::Curvature1 => mean,
            Moment::Slope2 | Moment::Anisotropy2 | Moment::Peak2 | Moment::Blob2 => mean.sqrt(),
            Moment::Slope4 | Moment::Peak4 | Moment::Blob4 => mean.sqrt().sqrt(),
        };
        level as f32 + 0.002
    }

    /// How much objects of an octave's size stand out, however few they are. Straight edges, such as
    /// those of a frame or a scale bar, are no blobs and do not count.
    fn contrast(&self, octave: usize, is_dark: bool) -> f32 {
        let [root_mean, peaks] =
            [Moment::Blob2, Moment::Blob4].map(|moment| self.amplitude(octave, moment, is_dark));
        8.0 * peaks * peaks / root_mean
    }

    /// The signal for a working image whose cells are `cell_side` pixels wide.
    pub fn signal_for(&self, found: Hypothesis, cell_side: f64) -> Signal {
        let octave = (found.octave() - 0.5).max(0.0);
        let [lower, upper] =
            [0, 1].map(|step| self.contrast(octave as usize + step, found.polarity < 0.0));
        let cell = self.picture.spacing()[3 - self.picture.dimensions()..]
            .iter()
            .map(|step| (cell_side / step).max(1.0))
            .product::<f64>();
        let mut signal = self.signal.oriented(found.polarity);
        signal.noise /= cell.sqrt() as f32;
        signal.contrast = (lower + (upper - lower) * octave.fract()).max(signal.noise);
        signal
    }

    fn features(&self, octave: usize, polarity: f32, sink: &mut impl Sink<f32>) {
        let is_dark = polarity < 0.0;
        let unit = self.amplitude(octave, Moment::Blob2, false)
            + self.amplitude(octave, Moment::Blob2, true);
        for (name, offset) in [("finest ", -2), ("finer ", -1), ("", 0), ("coarser ", 1)] {
            let octave = octave.saturating_add_signed(offset);
            let mut put = |part, moment, is_dark| {
                sink.put(
                    [name, part],
                    Curve::Log(1.0),
                    self.amplitude(octave, moment, is_dark) / unit,
                );
            };
            put("slope", Moment::Slope2, false);
            put("strong slope", Moment::Slope4, false);
            put("anisotropy", Moment::Anisotropy2, false);
            put("curvature", Moment::Curvature1, false);
            put("peaks", Moment::Peak2, is_dark);
            put("strong peaks", Moment::Peak4, is_dark);
            put("strong pits", Moment::Peak4, !is_dark);
            put("blobs", Moment::Blob2, is_dark);
            put("holes", Moment::Blob2, !is_dark);
            put("strong blobs", Moment::Blob4, is_dark);
            put("strong holes", Moment::Blob4, !is_dark);
        }
        let strongest = |is_dark| {
            (0..self.octaves.len())
                .map(|octave| self.amplitude(octave, Moment::Blob4, is_dark))
                .fold(0.0, f32::max)
        };
        sink.log("strongest blobs", strongest(is_dark) / unit);
        sink.log("strongest holes", strongest(!is_dark) / unit);
        sink.log("noise", self.signal.noise / unit);
        sink.plain("octave", octave as f32);
        sink.plain("polarity", polarity);
        sink.plain("has color", f32::from(self.picture.channels() == 3));
        sink.plain("is volume", f32::from(self.picture.dimensions() == 3));
    }

    /// What the picture is like at each octave, whatever its contrast.
    pub fn summarise(&self, sink: &mut impl Sink<f32>) {
        const NAMES: [&str; 6] = ["0 ", "1 ", "2 ", "3 ", "4 ", "5 "];
        let slopes = (0..NAMES.len()).map(|octave| self.amplitude(octave, Moment::Slope2, false));
        let steepest = slopes.clone().fold(0.0, f32::max);
        for (octave, (name, slope)) in NAMES.into_iter().zip(slopes).enumerate() {
            sink.put([name, "slope"], Curve::Root, slope / steepest);
            let mut put = |part, moment, is_dark| {
                let ratio = self.amplitude(octave, moment, is_dark) / slope;
                sink.put([name, part], Curve::Log(1.0), ratio + 0.02);
            };
            put("strong slope", Moment::Slope4, false);
            put("anisotropy", Moment::Anisotropy2, false);
            put("curvature", Moment::Curvature1, false);
            put("peaks", Moment::Peak2, false);
            put("pits", Moment::Peak2, true);
            put("blobs", Moment::Blob2, false);
            put("holes", Moment::Blob2, true);
            put("strong blobs", Moment::Blob4, false);
            put("strong holes", Moment::Blob4, true);
        }
        sink.log("noise", self.signal.noise / steepest + 0.01);
    }

    pub fn names(&self) -> Vec<Feature> {
        features::list(|sink| self.features(0, 1.0, sink))
    }

    /// Each octave with each polarity, and a batch with their features in that order.
    pub fn hypotheses<'b>(&self, names: &'b [Feature]) -> (Vec<(f32, f32)>, Batch<'b>) {
        let (mut batch, mut all) = (Batch::new(names), Vec::new());
        for (octave, polarity) in
            (0..self.octaves.len()).flat_map(|octave| [(octave, 1.0), (octave, -1.0)])
        {
            self.features(octave, polarity, &mut batch.writer(all.len()));
            all.push((octave as f32, polarity));
        }
        batch.finish();
        (all, batch)
    }

    /// The likeliest of the hypotheses that the `network` has met, with this `size` if it is given. The
    /// network's outputs are a hypothesis's logit, and that of the true octave being above it.
    pub fn choose(&self, network: &Network, size: Option<f64>, simd: Level) -> Hypothesis {
        let names = self.names();
        let ((all, batch), evaluator) = (self.hypotheses(&names), network.bind::<2>(&names));
        let [logits, offsets] =
            dispatch!(simd, simd => evaluator.run(simd, &batch.rows, &mut Vec::new()));
        let excess = |name, value: f32| {
            network
                .range_of(name)
                .map_or(0.0, |[low, high]| (low - value).max(value - high).max(0.0))
        };
        let given = size.map(|size| Hypothesis { size, polarity: 1.0 }.octave());
        let merit = |index: usize| {
            let (octave, polarity) = all[index];
            let misfit = given
                .map_or(excess("octave", octave), |given| ((octave - given).abs() - 1.0).max(0.0));
            logits[index] - 1e3 * misfit - 1e4 * excess("polarity", polarity)
        };
        let best = (0..all.len()).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(0);

        // The true size mostly lies between two octaves, and both have a say.
        let (mut sum, mut total) = (0.0, 0.0);
        for index in
            [best.wrapping_sub(2), best, best + 2].into_iter().filter(|&index| index < all.len())
        {
            let weight =
                if index == best { logistic(logits[index]) } else { logistic(merit(index)) };
            sum += weight * (all[index].0 + 2.0 * logistic(offsets[index]) - 1.0);
            total += weight;
        }
        Hypothesis {
            size: size.unwrap_or(FIRST_SIZE * f64::from(exp2(sum / total))),
            polarity: all[best].1,
        }
    }
}

/// The sums of up to `octaves`, each of half the resolution of the last. Cells that are NaN do not count.
fn pyramid(mut plane: Planes, octaves: usize, exec: Exec<'_>) -> Result<Vec<[f64; MOMENTS]>> {
    let mut all = Vec::new();
    loop {
        let smooth = match plane.has_gaps(exec.simd()) {
            true => plane.clone().without_gaps(exec.simd()).blur(1, exec)?,
            false => plane.blur(1, exec)?,
        };
        let mut sums = [0.0; MOMENTS];
        for line in 0..plane.grid.lines() {
            let own = dispatch!(exec.simd(), simd => sum_line(simd, &plane, &smooth, line));
            sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += f64::from(own));
        }
        all.push(sums);
        if all.len() == octaves || plane.grid.height().max(plane.grid.width()) < 8 {
            return Ok(all);
        }
        plane = plane.halved(exec)?;
    }
}

#[inline(always)]
fn sum_line<S: Simd>(simd: S, plane: &Planes, smooth: &Planes, line: usize) -> [f32; MOMENTS] {
    let (stencil, zero) = (Stencil::new(smooth, line, 0, 1), f32x16::splat(simd, 0.0));
    let (mut sums, width) = ([zero; MOMENTS], plane.grid.width());
    for x in (0..width).step_by(LANES) {
        let (jet, own) = (stencil.jet(simd, x), plane.padded(line, 0).at(simd, x));
        let counts = own.simd_eq(own)
            & f32x16::from_fn(simd, |lane| lane as f32).simd_lt((width - x) as f32);
        let [slope, anisotropy, curvature] = [
            counts.select(jet.slope, zero),
            counts.select(jet.anisotropy, zero),
            counts.select(jet.curvature, zero),
        ];
        sums[Moment::Cells as usize] += counts.select(zero + 1.0, zero);
        sums[Moment::Anisotropy2 as usize] += anisotropy * anisotropy;
        sums[Moment::Curvature1 as usize] += curvature.abs();
        let powers = [
            (Moment::Slope2 as usize, Moment::Slope4 as usize, slope),
            (Moment::Peak2 as usize, Moment::Peak4 as usize, -curvature),
            (Moment::Peak2 as usize + 1, Moment::Peak4 as usize + 1, curvature),
            (Moment::Blob2 as usize, Moment::Blob4 as usize, -curvature - anisotropy),
            (Moment::Blob2 as usize + 1, Moment::Blob4 as usize + 1, curvature - anisotropy),
        ];
        for (second, fourth, value) in powers {
            // The floor keeps fourth powers clear of subnormals.
            let square = value.max(1e-4) * value.max(1e-4);
            sums[second] += square;
            sums[fourth] += square * square;
        }
    }
    let mut totals = [0.0; MOMENTS];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}
