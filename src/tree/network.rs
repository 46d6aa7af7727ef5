//! A network of one hidden layer over named features, in plain arithmetic.

use fearless_simd::{f32x16, prelude::*};

use super::features::Feature;
use crate::error::{Error, Result};
use crate::image::LANES;
use crate::math::{at_most, exp2};

/// Hidden units are evaluated this many at a time, which fills the registers of AVX2.
pub(super) const GROUP: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    pub name: String,
    /// The values that it was fitted on. Others are clamped, since a network extrapolates badly.
    pub range: [f32; 2],
    /// One per hidden unit.
    pub weights: Vec<f32>,
}

/// Its outputs are logits.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Network {
    pub inputs: Vec<Input>,
    /// One per hidden unit, each a rectifier.
    pub biases: Vec<f32>,
    /// For each output, a weight per hidden unit and then a bias.
    pub outputs: Vec<Vec<f32>>,
}

impl Network {
    pub(super) fn range_of(&self, name: &str) -> Option<[f32; 2]> {
        self.inputs.iter().find(|input| input.name == name).map(|input| input.range)
    }

    /// Checks a network that was read against the `features` and `outputs` of its place in a model.
    pub(super) fn check(&self, features: &[Feature], outputs: usize) -> Result<()> {
        const LARGEST: f32 = 1e6;
        let hidden = self.biases.len();
        let counts = self.inputs.iter().map(|input| (input.weights.len(), hidden));
        let counts = counts.chain(self.outputs.iter().map(|weights| (weights.len(), hidden + 1)));
        for (found, expected) in counts {
            crate::error::check_shape("a list of the model's weights", &[found], &[expected])?;
        }
        crate::error::check_shape(
            "a list of the model's outputs",
            &[self.outputs.len()],
            &[outputs],
        )?;
        for Input { name, range: [low, high], .. } in &self.inputs {
            if !features.iter().any(|feature| feature.name == *name) {
                let allowed = "one that this version of modeseg has in that part of a model";
                return Err(Error::parameter(
                    "a feature of the model",
                    format!("{name:?}"),
                    allowed,
                ));
            }
            crate::error::check_between("the end of a feature's range", *high, *low, LARGEST)?;
        }
        let numbers = self.inputs.iter().flat_map(|input| input.weights.iter().chain(&input.range));
        numbers.chain(&self.biases).chain(self.outputs.iter().flatten()).try_for_each(|&number| {
            crate::error::check_between("a number of the model", number, -LARGEST, LARGEST)
        })
    }

    /// The mean of one or more networks over the same inputs: their hidden units side by side.
    pub(super) fn mean(members: &[Self]) -> Self {
        let (mut mean, share) = (members[0].clone(), 1.0 / members.len() as f32);
        for member in &members[1..] {
            mean.inputs
                .iter_mut()
                .zip(&member.inputs)
                .for_each(|(ours, theirs)| ours.weights.extend(&theirs.weights));
            mean.biases.extend(&member.biases);
            for (ours, theirs) in mean.outputs.iter_mut().zip(&member.outputs) {
                let bias = ours.pop().unwrap_or_default();
                ours.extend(theirs);
                ours[mean.biases.len()] += bias;
            }
        }
        mean.outputs.iter_mut().flatten().for_each(|weight| *weight *= share);
        mean
    }

    /// Adds `slope` times a feature to the first output, through a hidden unit that is always on.
    pub(super) fn add_linear_term(&mut self, name: &str, slope: f32) {
        let low = self.range_of(name).map_or(0.0, |[low, _]| low);
        self.inputs.iter_mut().for_each(|input| input.weights.push(f32::from(input.name == name)));
        self.biases.push(-low);
        for (index, weights) in self.outputs.iter_mut().enumerate() {
            weights.insert(weights.len() - 1, if index == 0 { slope } else { 0.0 });
        }
        self.add_constant(slope * low);
    }

    pub(super) fn add_constant(&mut self, constant: f32) {
        self.outputs[0].last_mut().into_iter().for_each(|bias| *bias += constant);
    }

    /// Prepares it for batches of these `features`, which include its inputs.
    pub(super) fn bind<const OUTPUTS: usize>(&self, features: &[Feature]) -> Evaluator<OUTPUTS> {
        let row_of = |input: &Input| features.iter().position(|feature| feature.name == input.name);
        let inputs: Vec<_> =
            self.inputs.iter().filter_map(|input| Some((row_of(input)?, input))).collect();
        let hidden = self.biases.len();
        let group = |values: &[f32], first: usize| -> [f32; GROUP] {
            std::array::from_fn(|unit| values[..hidden].get(first + unit).copied().unwrap_or(0.0))
        };
        let groups = (0..hidden).step_by(GROUP).map(|first| Group {
            weights: inputs.iter().map(|(_, input)| group(&input.weights, first)).collect(),
            biases: group(&self.biases, first),
            outputs: std::array::from_fn(|output| group(&self.outputs[output], first)),
        });
        Evaluator {
            groups: groups.collect(),
            inputs: inputs.iter().map(|(row, input)| (*row, input.range)).collect(),
            biases: std::array::from_fn(|output| self.outputs[output][hidden]),
        }
    }
}

#[derive(Clone)]
struct Group<const OUTPUTS: usize> {
    weights: Vec<[f32; GROUP]>,
    biases: [f32; GROUP],
    outputs: [[f32; GROUP]; OUTPUTS],
}

#[derive(Clone)]
pub(super) struct Evaluator<const OUTPUTS: usize> {
    /// Each one's row of a batch, and its range.
    inputs: Vec<(usize, [f32; 2])>,
    groups: Vec<Group<OUTPUTS>>,
    biases: [f32; OUTPUTS],
}

impl<const OUTPUTS: usize> Evaluator<OUTPUTS> {
    /// The outputs for a batch's `rows`. `clamped` is scratch space.
    #[inline(always)]
    pub fn run<S: Simd>(
        &self,
        simd: S,
        rows: &[[f32; LANES]],
        clamped: &mut Vec<[f32; LANES]>,
    ) -> [[f32; LANES]; OUTPUTS] {
        clamped.resize(self.inputs.len(), [0.0; LANES]);
        for (clamped, &(row, [low, high])) in clamped.iter_mut().zip(&self.inputs) {
            // Comparing, unlike `max`, treats NaN alike on every machine.
            let (values, low) =
                (f32x16::load_array_ref(simd, &rows[row]), f32x16::splat(simd, low));
            values.simd_gt(low).select(values, low).min(high).store_array(clamped);
        }
        let mut outputs = [[0.0; LANES]; OUTPUTS];
        for (output, &bias) in outputs.iter_mut().zip(&self.biases) {
            *output = [bias; LANES];
        }
        for group in &self.groups {
            let mut units = [f32x16::splat(simd, 0.0); GROUP];
            for (unit, &bias) in units.iter_mut().zip(&group.biases) {
                *unit = f32x16::splat(simd, bias);
            }
            for (values, weights) in clamped.iter().zip(&group.weights) {
                let values = f32x16::load_array_ref(simd, values);
                for (unit, &weight) in units.iter_mut().zip(weights) {
                    *unit += values * weight;
                }
            }
            for (output, weights) in outputs.iter_mut().zip(&group.outputs) {
                let mut sum = f32x16::load_array_ref(simd, output);
                for (unit, &weight) in units.iter().zip(weights) {
                    sum += unit.max(0.0) * weight;
                }
                sum.store_array(output);
            }
        }
        outputs
    }
}

/// The probability of a logit.
#[inline(always)]
pub(super) fn logistic(logit: f32) -> f32 {
    1.0 / (1.0 + exp2(at_most(-std::f32::consts::LOG2_E * logit, 30.0)))
}
