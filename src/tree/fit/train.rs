//! Trains a network on the logistic loss, by Adam (Kingma and Ba 2015) with weight decay.

use fearless_simd::{f32x16, prelude::*};

use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::image::LANES;
use crate::random::Random;
use crate::tree::features::Feature;
use crate::tree::network::{Input, Network, logistic};

const BATCH: usize = 64;
const RATE: f32 = 0.006;
const EPOCHS: usize = 12;
const BATCHES: [usize; 2] = [3000, 400_000];

/// Features of a whole picture are shaken by up to this many standard deviations, or a network would
/// know each example by them. The noise comes from a table of this length.
const PICTURE_JITTER: f32 = 1.0;
const NOISE_TABLE: usize = 4096;

/// What an output's probability should be, and how much that matters.
#[derive(Clone, Copy, Default)]
pub(super) struct Target {
    pub value: f32,
    pub weight: f32,
}

pub(super) struct Samples<const OUTPUTS: usize> {
    /// Each sample's features in turn.
    inputs: Vec<f32>,
    pub targets: Vec<[Target; OUTPUTS]>,
    /// What share of the schedule's jitter each sample gets.
    shakes: Vec<f32>,
}

impl<const OUTPUTS: usize> Samples<OUTPUTS> {
    pub fn new() -> Self {
        Self { inputs: Vec::new(), targets: Vec::new(), shakes: Vec::new() }
    }

    pub fn push(&mut self, features: impl Iterator<Item = f32>, targets: [Target; OUTPUTS]) {
        self.push_shaken(features, targets, 0.0);
    }

    pub fn push_shaken(
        &mut self,
        features: impl Iterator<Item = f32>,
        targets: [Target; OUTPUTS],
        shake: f32,
    ) {
        self.shakes.push(shake);
        // No picture is so odd that it may spoil the whole fit.
        self.inputs.extend(features.map(|value| if value.abs() < 1e5 { value } else { 0.0 }));
        self.targets.push(targets);
    }

    pub fn extend(&mut self, others: Vec<Self>) {
        for other in others {
            self.inputs.extend(other.inputs);
            self.targets.extend(other.targets);
            self.shakes.extend(other.shakes);
        }
    }

    pub fn gather(others: Vec<Self>) -> Self {
        let mut all = Self::new();
        all.extend(others);
        all
    }
}

/// A feature's statistics over the samples.
#[derive(Clone, Copy)]
struct Spread {
    range: [f32; 2],
    mean: f32,
    /// One over the standard deviation, or 0 for a constant.
    gain: f32,
}

fn spreads(inputs: &[f32], features: usize) -> Vec<Spread> {
    let mut sums = vec![([f32::MAX, f32::MIN], 0.0, 0.0); features];
    for sample in inputs.chunks_exact(features) {
        for (([low, high], sum, squares), &value) in sums.iter_mut().zip(sample) {
            (*low, *high) = (low.min(value + 0.0), high.max(value + 0.0));
            *sum += f64::from(value);
            *squares += f64::from(value) * f64::from(value);
        }
    }
    let count = (inputs.len() / features).max(1) as f64;
    let spread = |([low, high], sum, squares): ([f32; 2], f64, f64)| {
        let deviation = (squares / count - sum / count * (sum / count)).abs().sqrt() as f32;
        let range = if low <= high { [low, high] } else { [0.0; 2] };
        Spread {
            range,
            mean: (sum / count) as f32,
            gain: if high - low > 1e-4 { 1.0 / (deviation + 1e-3) } else { 0.0 },
        }
    };
    sums.into_iter().map(spread).collect()
}

/// All weights as rows of one per hidden unit: a row for each feature, for the hidden biases and for
/// each output, and a last one that starts with the outputs' biases.
type Weights<const VECTORS: usize> = Vec<[[f32; LANES]; VECTORS]>;

pub(super) struct Schedule {
    /// Each step takes this share of the rate off the weights, which keeps a network smooth where
    /// samples are few.
    pub decay: f32,
    /// Each sample is seen this many times, within bounds on the batches.
    pub epochs: usize,
    pub seed: u64,
    /// Features that are shaken, each by up to so many standard deviations.
    pub jitter: &'static [(&'static str, f32)],
}

impl Schedule {
    pub fn new(decay: f32) -> Self {
        Self { decay, epochs: EPOCHS, seed: 0, jitter: &[] }
    }
}

/// A network of `VECTORS` times 16 hidden units.
pub(super) fn train<const VECTORS: usize, const OUTPUTS: usize>(
    samples: &Samples<OUTPUTS>,
    features: &[Feature],
    Schedule { decay, epochs, seed, jitter }: Schedule,
    exec: Exec<'_>,
) -> Result<Network> {
    let (count, width, mut random) = (samples.targets.len(), features.len(), Random(seed));
    let spreads = spreads(&samples.inputs, width);
    let (means, gains): (Vec<f32>, Vec<f32>) =
        spreads.iter().map(|spread| (spread.mean, spread.gain)).unzip();

    let zeros: Weights<VECTORS> = vec![[[0.0; LANES]; VECTORS]; width + OUTPUTS + 2];
    let (mut weights, mut slopes, mut first, mut second) =
        (zeros.clone(), zeros.clone(), zeros.clone(), zeros);
    for weight in weights[..=width].as_flattened_mut().as_flattened_mut() {
        *weight = (2.0 * random.uniform() - 1.0) * (2.0 / width as f32).sqrt();
    }
    let batches =
        if count == 0 { 0 } else { (epochs * count / BATCH).clamp(BATCHES[0], BATCHES[1]) };
    let jitters_of = |Feature { name, .. }: &Feature| {
        let own = jitter.iter().find(|(own, _)| own == name).map_or(0.0, |&(_, own)| own);
        [PICTURE_JITTER * f32::from(name.starts_with("picture")), own]
    };
    let jitters: Vec<[f32; 2]> = features.iter().map(jitters_of).collect();
    let noise: Vec<f32> = (0..NOISE_TABLE + width).map(|_| 2.0 * random.uniform() - 1.0).collect();
    let mut inputs = vec![1.0; BATCH * (width + 1)];
    let mut targets = [[Target::default(); OUTPUTS]; BATCH];
    for batch in 0..batches {
        let rate = RATE * (batch as f32 / 200.0).min(1.0) * (1.0 - batch as f32 / batches as f32);
        dispatch!(exec.simd(), simd => {
            for (inputs, targets) in inputs.chunks_exact_mut(width + 1).zip(&mut targets) {
                let sample = random.below(count);
                *targets = samples.targets[sample];
                let raw = samples.inputs[sample * width..][..width].iter().zip(means.iter().zip(&gains));
                let shakes = jitters.iter().zip(&noise[random.below(NOISE_TABLE)..]);
                for ((input, (value, (mean, gain))), ([always, own], noise)) in inputs.iter_mut().zip(raw).zip(shakes) {
                    *input = (value - mean) * gain + (always + own * samples.shakes[sample]) * noise;
                }
            }
            backpropagate(simd, &weights, &inputs, &targets, &mut slopes);
            let moments = first.as_flattened_mut().as_flattened_mut().iter_mut().zip(second.as_flattened_mut().as_flattened_mut());
            let all = weights.as_flattened_mut().as_flattened_mut().iter_mut().zip(slopes.as_flattened().as_flattened());
            for ((weight, slope), (first, second)) in all.zip(moments) {
                // The small constants keep the moments of a dead unit clear of subnormals.
                *first += 0.1 * (slope + 1e-20 - *first);
                *second += 0.01 * (slope * slope + 1e-8 - *second);
                let moved = *weight - rate * (*first / second.sqrt() + decay * *weight);
                *weight = if moved.abs() < 1e-9 { 0.0 } else { moved };
            }
        });
        exec.tick(batches)?;
    }

    let row = |index: usize| weights[index].as_flattened();
    let mut biases = row(width).to_vec();
    let input = |(index, (feature, spread)): (usize, (&Feature, Spread))| {
        let weights: Vec<f32> =
            row(index).iter().map(|weight| weight * spread.gain + 0.0).collect();
        biases.iter_mut().zip(&weights).for_each(|(bias, weight)| *bias -= weight * spread.mean);
        Input { name: feature.name.clone(), range: spread.range, weights }
    };
    let inputs = features.iter().zip(spreads).enumerate().map(input).collect();
    let output =
        |output: usize| [row(width + 1 + output), &[row(width + 1 + OUTPUTS)[output]]].concat();
    Ok(Network { inputs, biases, outputs: (0..OUTPUTS).map(output).collect() })
}

/// Sets `slopes` to the gradient of a batch's loss. Each sample's `inputs` end with a 1.
///
/// Samples go through the first layer a few at a time, which keeps enough sums in flight.
#[inline(always)]
fn backpropagate<S: Simd, const VECTORS: usize, const OUTPUTS: usize>(
    simd: S,
    weights: &Weights<VECTORS>,
    inputs: &[f32],
    targets: &[[Target; OUTPUTS]; BATCH],
    slopes: &mut Weights<VECTORS>,
) {
    const TOGETHER: usize = 4;
    let (width, zero) = (inputs.len() / BATCH, f32x16::splat(simd, 0.0));
    slopes.fill([[0.0; LANES]; VECTORS]);
    let ((hidden, last), (hidden_slopes, last_slopes)) =
        (weights.split_at(width), slopes.split_at_mut(width));
    for (inputs, targets) in
        inputs.chunks_exact(TOGETHER * width).zip(targets.as_chunks::<TOGETHER>().0)
    {
        let inputs: [&[f32]; TOGETHER] =
            std::array::from_fn(|sample| &inputs[sample * width..][..width]);
        let mut units = [[zero; VECTORS]; TOGETHER];
        for (feature, row) in hidden.iter().enumerate() {
            for (units, inputs) in units.iter_mut().zip(inputs) {
                for (unit, weights) in units.iter_mut().zip(row) {
                    *unit += f32x16::load_array_ref(simd, weights) * inputs[feature];
                }
            }
        }
        let mut errors = [[zero; VECTORS]; TOGETHER];
        for ((units, errors), targets) in units.iter().zip(&mut errors).zip(targets) {
            for (output, target) in targets.iter().enumerate() {
                let mut sum = zero;
                for (unit, weights) in units.iter().zip(&last[output]) {
                    sum += unit.max(0.0) * f32x16::load_array_ref(simd, weights);
                }
                let logit = (sum.reduce_sum() + last[OUTPUTS][0][output]).min(20.0);
                let error = target.weight * (logistic(logit) - target.value);
                last_slopes[OUTPUTS][0][output] += error;
                for vector in 0..VECTORS {
                    let slope = &mut last_slopes[output][vector];
                    (f32x16::load_array_ref(simd, slope) + units[vector].max(0.0) * error)
                        .store_array(slope);
                    let passed = f32x16::load_array_ref(simd, &last[output][vector]) * error;
                    errors[vector] += units[vector].simd_gt(0.0).select(passed, zero);
                }
            }
        }
        for (feature, row) in hidden_slopes.iter_mut().enumerate() {
            for (vector, slope) in row.iter_mut().enumerate() {
                let mut sum = f32x16::load_array_ref(simd, slope);
                for (errors, inputs) in errors.iter().zip(inputs) {
                    sum += errors[vector] * inputs[feature];
                }
                sum.store_array(slope);
            }
        }
    }
}
