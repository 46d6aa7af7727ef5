//! Classifies each cell of the working image, in stages.
//!
//! The first stage sees the picture's shape at several scales, over the local contrast. Later ones
//! also see the shape of the predictions so far (auto-context, Tu and Bai 2010). No feature changes
//! under rotation, and each has a meaning in volumes too.

use fearless_simd::{f32x16, mask32x16, prelude::*};

use super::Signal;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::image::{Jet, LANES, Planes, Row, RowsMut, Stencil};
use crate::tree::features::{self, Batch, Curve, Feature, Sink};
use crate::tree::network::{Network, logistic};

/// The predictions, each from 0 to 1: that a cell is in an object, how deep in it, and that two
/// objects touch there.
pub(in crate::tree) const OBJECT: usize = 0;
pub(in crate::tree) const DEPTH: usize = 1;
pub(in crate::tree) const CONTACT: usize = 2;
pub(in crate::tree) const OUTPUTS: usize = 3;

/// The local contrast is at least this share of the picture's.
const MIN_CONTRAST: f32 = 0.1;
/// Where a stage's blurred prediction of an object is under this, later ones keep its predictions.
const GROUND: f32 = 0.05;

pub(in crate::tree) struct PixelCues {
    /// The signal and any opponent colours, plain and blurred by sigmas of 1, 2.2, 4.6 and 9.2.
    scales: [Planes; 5],
    /// The signal's highest and lowest values within 4 and 12 cells.
    highest: [Planes; 2],
    lowest: [Planes; 2],
    /// The mean size of its finest detail.
    grain: Planes,
    /// Over the picture's contrast.
    noise: f32,
}

/// One stage's predictions, plain and blurred by sigmas of 1, 2.2 and 4.6.
pub(in crate::tree) struct Predictions([Planes; 4]);

impl Predictions {
    pub fn new(plain: Planes, exec: Exec<'_>) -> Result<Self> {
        let fine = plain.blur(1, exec)?;
        let middle = fine.blur(2, exec)?;
        let broad = middle.blur(4, exec)?;
        Ok(Self([plain, fine, middle, broad]))
    }

    pub fn plain(&self) -> &Planes {
        &self.0[0]
    }
}

impl PixelCues {
    pub fn new(levels: &Planes, signal: Signal, exec: Exec<'_>) -> Result<Self> {
        let exec = exec.part(1.0 / 12.0);
        let plain = signal.apply(levels, levels.channels, exec)?;
        let fine = plain.blur(1, exec)?;
        let middle = fine.blur(2, exec)?;
        let broad = middle.blur(4, exec)?;
        let ground = broad.blur(8, exec)?;
        let (highest, lowest) = (fine.dilate(2, exec)?, fine.erode(2, exec)?);
        let detail = Planes::build(levels.layout(), 1, 1, exec, || {
            |line, output: &mut RowsMut<'_>| {
                let pairs = plain.row(line, 0).iter().zip(fine.row(line, 0));
                output
                    .row(0)
                    .iter_mut()
                    .zip(pairs)
                    .for_each(|(detail, (a, b))| *detail = (a - b).abs());
            }
        })?;
        let (far_highest, far_lowest) = (highest.dilate(4, exec)?, lowest.erode(4, exec)?);
        Ok(Self {
            scales: [plain, fine, middle, broad, ground],
            highest: [highest, far_highest],
            lowest: [lowest, far_lowest],
            grain: detail.blur(1, exec)?.blur(2, exec)?,
            noise: signal.noise / signal.contrast,
        })
    }

    /// The signal above the local ground.
    #[inline(always)]
    pub fn brightness<S: Simd>(&self, simd: S, line: usize, x: usize) -> f32x16<S> {
        self.scales[1].padded(line, 0).at(simd, x) - self.lowest[1].padded(line, 0).at(simd, x)
    }

    /// The last stage's predictions.
    pub fn predict(&self, stages: &[Network], exec: Exec<'_>) -> Result<Planes> {
        let (exec, width) = (exec.part(1.0 / stages.len() as f64), self.grain.grid.width());
        let mut predicted = None;
        for network in stages {
            let earlier =
                predicted.map(|plain| Predictions::new(plain, exec.part(0.0))).transpose()?;
            let names = PixelFeatures::new(self, earlier.as_ref(), 0).names(exec.simd());
            let evaluator = network.bind::<OUTPUTS>(&names);
            predicted = Some(Planes::build(self.grain.layout(), OUTPUTS, 10, exec, || {
                let (mut batch, mut scratch) = (Batch::new(&names), Vec::new());
                let (earlier, evaluator) = (earlier.as_ref(), &evaluator);
                move |line, output: &mut RowsMut<'_>| {
                    let features = PixelFeatures::new(self, earlier, line);
                    dispatch!(exec.simd(), simd => for x in (0..width).step_by(LANES) {
                        let (is_ground, mut predictions) = features.plain_ground(simd, x);
                        if !is_ground.all_true() {
                            features.state(simd, x, &mut batch.writer(0));
                            batch.finish();
                            for (own, logits) in predictions.iter_mut().zip(evaluator.run(simd, &batch.rows, &mut scratch)) {
                                *own = is_ground.select(*own, probabilities(simd, logits));
                            }
                        }
                        (0..OUTPUTS).for_each(|channel| output.store(channel, x, predictions[channel]));
                    })
                }
            })?);
        }
        Ok(predicted.expect("a model of cells has a stage"))
    }
}

#[inline(always)]
fn probabilities<S: Simd>(simd: S, mut logits: [f32; LANES]) -> f32x16<S> {
    logits.iter_mut().for_each(|logit| *logit = logistic(*logit));
    f32x16::load_array_ref(simd, &logits)
}

/// The features of one line.
pub(in crate::tree) struct PixelFeatures<'a> {
    cues: &'a PixelCues,
    signal: [Stencil<'a>; 3],
    /// The signal and the two opponent colours at each scale. Grey has no opponent colours.
    rows: [[Row<'a>; 5]; 3],
    /// The highest near and far, the lowest likewise, and the grain.
    envelope: [Row<'a>; 5],
    earlier: Option<EarlierRows<'a>>,
}

struct EarlierRows<'a> {
    /// Each prediction at each scale.
    rows: [[Row<'a>; 4]; OUTPUTS],
    /// The depth at two scales, the object at two, and the contact.
    stencils: [Stencil<'a>; 5],
}

impl<'a> PixelFeatures<'a> {
    pub fn new(cues: &'a PixelCues, earlier: Option<&'a Predictions>, line: usize) -> Self {
        let PixelCues { scales, highest, lowest, grain, .. } = cues;
        let earlier = earlier.map(|Predictions(scales)| EarlierRows {
            rows: [0, 1, 2]
                .map(|output| scales.each_ref().map(|planes| planes.padded(line, output))),
            stencils: [
                (DEPTH, 1, 1),
                (DEPTH, 2, 2),
                (OBJECT, 2, 2),
                (OBJECT, 3, 4),
                (CONTACT, 2, 2),
            ]
            .map(|(output, scale, step)| Stencil::new(&scales[scale], line, output, step)),
        });
        Self {
            cues,
            signal: [(1, 1), (2, 2), (3, 4)]
                .map(|(scale, step)| Stencil::new(&scales[scale], line, 0, step)),
            rows: [0, 1, 2].map(|channel| {
                scales.each_ref().map(|planes| planes.padded(line, channel % planes.channels))
            }),
            envelope: [&highest[0], &highest[1], &lowest[0], &lowest[1], grain]
                .map(|plane| plane.padded(line, 0)),
            earlier,
        }
    }

    pub fn names(&self, simd: Level) -> Vec<Feature> {
        features::list(|sink| dispatch!(simd, simd => self.state(simd, 0, sink)))
    }

    /// Near which of the 16 cells from column `x` the earlier predictions see no object, and those.
    #[inline(always)]
    fn plain_ground<S: Simd>(&self, simd: S, x: usize) -> (mask32x16<S>, [f32x16<S>; OUTPUTS]) {
        let Some(EarlierRows { rows, .. }) = &self.earlier else {
            return (mask32x16::splat(simd, false), [f32x16::splat(simd, 0.0); OUTPUTS]);
        };
        let predictions = [rows[0][0].at(simd, x), rows[1][0].at(simd, x), rows[2][0].at(simd, x)];
        (rows[OBJECT][1].at(simd, x).simd_lt(GROUND), predictions)
    }

    /// Puts the features of the 16 cells from column `x`.
    #[inline(always)]
    pub fn state<S: Simd>(&self, simd: S, x: usize, sink: &mut impl Sink<f32x16<S>>) {
        let (zero, cues) = (f32x16::splat(simd, 0.0), self.cues);
        let [highest, far_highest, lowest, ground, grain] = load(simd, &self.envelope, x);
        let contrast = highest - ground + (MIN_CONTRAST + cues.noise);
        let gain = (zero + 1.0) / contrast;
        let [plain, fine, _, _, broadest] = load(simd, &self.rows[0], x);
        let jets =
            [self.signal[0].jet(simd, x), self.signal[1].jet(simd, x), self.signal[2].jet(simd, x)];
        for (name, jet) in ["fine ", "middle ", "broad "].into_iter().zip(jets) {
            put_jet(name, Jet { value: jet.value - ground, ..jet }, gain, sink);
        }
        sink.plain("detail", (plain - fine) * gain);
        sink.plain("surroundings", (broadest - ground) * gain);
        sink.plain("lowest nearby", (lowest - ground) * gain);
        sink.plain("grain", grain * gain);
        sink.plain("brightness", fine);
        sink.plain("ground", ground);
        sink.log("contrast", contrast);
        sink.log("far contrast", (far_highest - ground + (MIN_CONTRAST + cues.noise)) * gain);
        sink.log("picture noise", zero + cues.noise);
        sink.plain("is volume", zero + f32::from(cues.grain.grid.depth() > 1));

        let color_gain = if cues.scales[0].channels == 3 { gain } else { zero };
        for (name, rows) in ["red ", "blue "].into_iter().zip(&self.rows[1..]) {
            let [_, fine, middle, broad, broadest] = load(simd, rows, x);
            sink.put([name, "spot"], Curve::Plain, (middle - broad) * color_gain);
            sink.put([name, "detail"], Curve::Plain, (fine - middle) * color_gain);
            sink.put([name, "blob"], Curve::Plain, (middle - broadest) * color_gain);
            sink.put([name, "level"], Curve::Plain, middle * color_gain);
        }

        let Some(EarlierRows { rows, stencils }) = &self.earlier else { return };
        sink.plain("object", rows[OBJECT][0].at(simd, x));
        sink.plain("fine object", rows[OBJECT][1].at(simd, x));
        sink.plain("depth", rows[DEPTH][0].at(simd, x));
        sink.plain("broad depth", rows[DEPTH][3].at(simd, x));
        sink.plain("contact", rows[CONTACT][0].at(simd, x));
        sink.plain("fine contact", rows[CONTACT][1].at(simd, x));
        let names =
            ["fine depth ", "middle depth ", "middle object ", "broad object ", "middle contact "];
        for (name, stencil) in names.into_iter().zip(stencils) {
            put_jet(name, stencil.jet(simd, x), zero + 1.0, sink);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, [a, b, c, d, e]: &[Row<'_>; 5], x: usize) -> [f32x16<S>; 5] {
    [a.at(simd, x), b.at(simd, x), c.at(simd, x), d.at(simd, x), e.at(simd, x)]
}

#[inline(always)]
fn put_jet<S: Simd>(name: &str, jet: Jet<S>, gain: f32x16<S>, sink: &mut impl Sink<f32x16<S>>) {
    sink.put([name, "value"], Curve::Plain, jet.value * gain);
    sink.put([name, "slope"], Curve::Plain, jet.slope * gain);
    sink.put([name, "curvature"], Curve::Plain, jet.curvature * gain);
    sink.put([name, "anisotropy"], Curve::Plain, jet.anisotropy * gain);
    sink.put([name, "inflection"], Curve::Plain, jet.inflection * gain);
}
