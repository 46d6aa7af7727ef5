//! Fits the networks of blobs and membranes: the scale, the pixel classifier, and then the borders.

use super::lesson::Lesson;
use super::targets::targets;
use super::train::{Samples, Schedule, Target, train};
use super::{Example, borders, each};
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::image::{LANES, Planes, RowsMut};
use crate::math::exp2;
use crate::random::Random;
use crate::subject::Subject;
use crate::tree::block::{BLOCK_CELLS, Block};
use crate::tree::cells::{
    Cells, DEPTH, Hypothesis, OBJECT, OUTPUTS, PixelCues, PixelFeatures, Predictions, ScaleSpace,
    typical_diameter,
};
use crate::tree::engine::{Describer, Plan};
use crate::tree::features::{Batch, Feature};
use crate::tree::model::{CellNetworks, Networks};
use crate::tree::network::Network;
use crate::tree::survey::Picture;

const STAGES: usize = 2;
/// Few examples are each seen at several scales, to make this many views.
const MIN_VIEWS: usize = 24;
/// A view's size, contrast and noise are off by up to this many octaves, as those that are found will be.
/// Otherwise a network would also learn to know each picture by them.
const JITTER: [f32; 3] = [0.3, 0.6, 0.9];
const PIXEL_DECAY: f32 = 0.01;
const SCALE_DECAY: f32 = 0.1;
/// A model finds sizes up to this factor beyond those of its examples.
const SIZE_MARGIN: f32 = 1.3;
/// The cells that are sampled in all, and from one view at most.
const PIXEL_SAMPLES: [usize; 2] = [2_500_000, 20_000];
/// Ground with no object near is sampled this much less, and counts for the second number.
const PLAIN_GROUND: (f32, f32) = (0.12, 3.0);

/// An example with what its labels say of its scale.
struct Measured<'a> {
    example: &'a Example<'a>,
    scales: ScaleSpace<'a>,
    /// None if it has no region.
    truth: Option<Hypothesis>,
}

pub(super) fn fit(
    subject: Subject,
    pictures: &[(&Picture<'_>, &Example<'_>)],
    exec: Exec<'_>,
) -> Result<Networks> {
    let all = each(pictures, exec.part(0.03), |_, &(picture, example), exec| {
        Measured::new(subject, picture, example, exec)
    })?;
    let scale = fit_scale(&all, exec.part(0.07))?;
    let sizes = all.iter().filter_map(|measured| Some(measured.truth?.size as f32));
    let sizes = [
        sizes.clone().fold(f32::MAX, f32::min) / SIZE_MARGIN,
        sizes.fold(0.0, f32::max) * SIZE_MARGIN,
    ];
    let sizes = sizes.map(|size| size.clamp(2.0, 1e6));
    let views: Vec<_> =
        all.iter().cycle().take(all.len() * MIN_VIEWS.div_ceil(all.len())).collect();
    let mut pixels = Vec::new();
    for stage in 0..STAGES {
        let (quota, exec) = (
            (PIXEL_SAMPLES[0] / views.len()).min(PIXEL_SAMPLES[1]),
            exec.part(0.3 / STAGES as f64),
        );
        let sampled = each(&views, exec, |index, view, exec| {
            let mut random = Random((stage * views.len() + index) as u64);
            view.sample_pixels(
                &view.describer(subject, &scale, &pixels, &mut random, exec),
                quota,
                &mut random,
                exec,
            )
        })?;
        let (mut names, samples): (Vec<_>, Vec<_>) = sampled.into_iter().unzip();
        let (samples, names) = (Samples::gather(samples), names.swap_remove(0));
        // The first stage only has to sketch the objects, and half the units do that as well.
        let train = if stage == 0 { train::<1, OUTPUTS> } else { train::<2, OUTPUTS> };
        pixels.push(train(
            &samples,
            &names,
            Schedule { seed: 1, ..Schedule::new(PIXEL_DECAY) },
            exec,
        )?);
    }
    let lessons = each(&views, exec.part(0.1), |index, view, exec| {
        let describer =
            view.describer(subject, &scale, &pixels, &mut Random(!(index as u64)), exec);
        Lesson::new(describer, view.scales.picture, view.example, exec)
    })?;
    let (borders, objects) = borders::fit(&lessons, exec.part(0.2))?;
    drop(lessons);
    Ok(Networks { subject, cells: Some(CellNetworks { sizes, scale, pixels }), borders, objects })
}

/// The network meets only the polarities that the examples have, and sizes near theirs.
fn fit_scale(all: &[Measured<'_>], exec: Exec<'_>) -> Result<Network> {
    let (truths, names) = (all.iter().filter_map(|measured| measured.truth), all[0].scales.names());
    let octaves = truths.clone().map(Hypothesis::octave);
    let (lowest, highest) = (octaves.clone().fold(f32::MAX, f32::min), octaves.fold(0.0, f32::max));
    let polarities =
        [1.0, -1.0].map(|polarity| truths.clone().any(|truth| truth.polarity == polarity));
    let zooms = (64 / all.len()).clamp(4, 16);
    let samples = each(all, exec.part(0.7), |_, Measured { scales, truth, .. }, exec| {
        let mut samples = Samples::new();
        for (truth, zoom) in truth
            .iter()
            .flat_map(|truth| (0..zooms).map(move |zoom| (truth, zoom as f32 / zooms as f32)))
        {
            let (hypotheses, batch) =
                ScaleSpace::measure(scales.picture, exp2(zoom).into(), exec)?.hypotheses(&names);
            for (lane, (octave, polarity)) in hypotheses.into_iter().enumerate() {
                let (offset, is_oriented) =
                    (truth.octave() - zoom - octave, f32::from(polarity == truth.polarity));
                let nearness = is_oriented * (1.5 - 1.5 * offset.abs()).clamp(0.0, 1.0);
                if (lowest - 1.5..highest + 1.5).contains(&octave)
                    && polarities[usize::from(polarity < 0.0)]
                {
                    let above = Target {
                        value: (0.5 + 0.5 * offset).clamp(0.0, 1.0),
                        weight: 4.0 * nearness,
                    };
                    samples
                        .push(batch.lane(lane), [Target { value: nearness, weight: 1.0 }, above]);
                }
            }
        }
        Ok(samples)
    })?;
    train::<2, 2>(
        &Samples::gather(samples),
        &names,
        Schedule { seed: 1, ..Schedule::new(SCALE_DECAY) },
        exec.part(0.3),
    )
}

impl<'a> Measured<'a> {
    fn new(
        subject: Subject,
        picture: &'a Picture<'a>,
        example: &'a Example<'a>,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let mut measured =
            Self { example, scales: ScaleSpace::measure(picture, 1.0, exec)?, truth: None };
        let pixel = picture.spacing().iter().product::<f64>();
        let sizes = example.sizes.iter().map(|pixels| pixels * pixel).collect();
        let Some(size) = typical_diameter(sizes, picture.dimensions()) else {
            return Ok(measured);
        };

        // The polarity is the sign of the covariance between the depth and the signal's detail.
        let (bright, mut covariance) = (
            Cells::new(subject, &measured.scales, Hypothesis { size, polarity: 1.0 }, None, &[]),
            0.0,
        );
        for block in measured.blocks(&bright) {
            let signal = bright.signal.apply(&block.levels(exec)?, 1, exec)?;
            let surroundings = signal.blur(1, exec)?.blur(2, exec)?.blur(4, exec)?;
            for (line, targets) in
                targets(example, &block.window).chunks_exact(signal.grid.width()).enumerate()
            {
                let detail = signal
                    .row(line, 0)
                    .iter()
                    .zip(surroundings.row(line, 0))
                    .map(|(own, around)| own - around);
                covariance += f64::from(
                    detail
                        .zip(targets)
                        .map(|(detail, targets)| detail * targets[DEPTH].value)
                        .sum::<f32>(),
                );
            }
        }
        measured.truth =
            Some(Hypothesis { size, polarity: if covariance < 0.0 { -1.0 } else { 1.0 } });
        Ok(measured)
    }

    fn blocks(&self, describer: &Cells<'_>) -> Vec<Block<'a>> {
        Plan::new(self.scales.picture, describer.cell_side(), None, None, BLOCK_CELLS)
            .blocks(describer.halo())
    }

    /// A picture with no region is seen as the `scale` network would see it.
    fn describer<'b>(
        &self,
        subject: Subject,
        scale: &Network,
        stages: &'b [Network],
        random: &mut Random,
        exec: Exec<'_>,
    ) -> Cells<'b> {
        let mut truth = self.truth.unwrap_or_else(|| self.scales.choose(scale, None, exec.simd()));
        let mut factor = |octaves: f32| exp2(octaves * (2.0 * random.uniform() - 1.0));
        truth.size *= f64::from(factor(JITTER[0]));
        let mut describer = Cells::new(subject, &self.scales, truth, None, stages);
        describer.signal.contrast *= factor(JITTER[1]);
        describer.signal.noise *= factor(JITTER[2]);
        describer
    }

    /// About `quota` cells for the stage after the describer's last, and the features' names.
    fn sample_pixels(
        &self,
        describer: &Cells<'_>,
        quota: usize,
        random: &mut Random,
        exec: Exec<'_>,
    ) -> Result<(Vec<Feature>, Samples<OUTPUTS>)> {
        let (blocks, mut samples, mut names) = (self.blocks(describer), Samples::new(), Vec::new());
        for block in &blocks {
            let levels = block.resampled(exec)?;
            let cues =
                PixelCues::new(&levels.clone().without_gaps(exec.simd()), describer.signal, exec)?;
            let predict = || Predictions::new(cues.predict(describer.stages, exec)?, exec);
            let earlier = (!describer.stages.is_empty()).then(predict).transpose()?;
            names = PixelFeatures::new(&cues, earlier.as_ref(), 0).names(exec.simd());

            let (mut targets, width) = (targets(self.example, &block.window), levels.grid.width());
            let near = Planes::build(levels.layout(), 1, 1, exec, || {
                |line, output: &mut RowsMut<'_>| {
                    for (x, (near, targets)) in
                        output.row(0).iter_mut().zip(&targets[line * width..][..width]).enumerate()
                    {
                        *near = targets[OBJECT].value
                            + earlier
                                .as_ref()
                                .map_or(0.0, |earlier| earlier.plain().row(line, OBJECT)[x]);
                    }
                }
            })?;
            let near = near.dilate(1, exec)?;
            let mut chances = Vec::with_capacity(targets.len());
            for (cell, targets) in targets.iter_mut().enumerate() {
                let [level, near] =
                    [&levels, &near].map(|planes| planes.row(cell / width, 0)[cell % width]);
                let (chance, weight) = if near > 0.1 { (1.0, 1.0) } else { PLAIN_GROUND };
                chances.push(if level.is_nan() { 0.0 } else { chance * targets[OBJECT].weight });
                targets.iter_mut().for_each(|target| target.weight = weight);
            }
            let rate = (quota / blocks.len()) as f32
                / chances.iter().map(|&chance| f64::from(chance)).sum::<f64>().max(1.0) as f32;

            let mut batch = Batch::new(&names);
            for (line, (chances, targets)) in
                chances.chunks_exact(width).zip(targets.chunks_exact(width)).enumerate()
            {
                let features = PixelFeatures::new(&cues, earlier.as_ref(), line);
                let mut loaded = None;
                for x in (0..width).filter(|&x| rate.min(1.0) * chances[x] > random.uniform()) {
                    if loaded.replace(x / LANES) != Some(x / LANES) {
                        dispatch!(exec.simd(), simd => {
                            features.state(simd, x / LANES * LANES, &mut batch.writer(0));
                            batch.finish();
                        });
                    }
                    samples.push(batch.lane(x % LANES), targets[x]);
                }
            }
        }
        Ok((names, samples))
    }
}
