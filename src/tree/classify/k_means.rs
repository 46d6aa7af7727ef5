//! Weighted k-means that needs no seed: the class whose halves gain most is split until there are enough.

use fearless_simd::prelude::*;

use super::points::Points;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};

/// Up to this many classes, all are refined a little after each split.
const REFINED: usize = 32;
const ITERATIONS: usize = 30;

#[derive(Clone)]
pub(super) struct Centres(pub Vec<Vec<f32>>);

/// The indices of two sets of points, and what parting them takes off the sum of squares.
struct Halves {
    members: [Vec<usize>; 2],
    gain: f64,
}

/// The weighted mean, and the weight.
fn mean(points: &Points, members: &[usize]) -> (Vec<f32>, f64) {
    let sum = |value: &dyn Fn(usize) -> f32| {
        members.iter().map(|&at| f64::from(points.weights[at]) * f64::from(value(at))).sum::<f64>()
    };
    let weight = sum(&|_| 1.0);
    (points.levels.iter().map(|row| (sum(&|at| row[at]) / weight) as f32).collect(), weight)
}

pub(super) fn square(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

impl Halves {
    /// Cuts across the principal axis, where that gains most. The gain is 0 if all points are one.
    fn of(points: &Points, members: Vec<usize>) -> Self {
        let (centre, total) = mean(points, &members);
        let offsets = Vec::from_iter(
            points
                .levels
                .iter()
                .zip(&centre)
                .map(|(row, mean)| Vec::from_iter(members.iter().map(|&at| row[at] - mean))),
        );
        let weights = Vec::from_iter(members.iter().map(|&at| points.weights[at]));
        let moment = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).zip(&weights).map(|((a, b), weight)| a * b * weight).sum::<f32>()
        };
        let mut scores = offsets
            .iter()
            .max_by(|a, b| moment(a, a).total_cmp(&moment(b, b)))
            .cloned()
            .unwrap_or_default();
        for _ in 0..if offsets.len() > 1 { 3 } else { 0 } {
            let axis = Vec::from_iter(offsets.iter().map(|row| moment(row, &scores)));
            let largest =
                axis.iter().fold(f32::MIN_POSITIVE, |largest, own| largest.max(own.abs()));
            scores.fill(0.0);
            for (row, share) in offsets.iter().zip(axis) {
                scores
                    .iter_mut()
                    .zip(row)
                    .for_each(|(score, offset)| *score += share / largest * offset);
            }
        }
        let threshold = otsu(&scores, &weights, total);
        let mut halves = [Vec::new(), Vec::new()];
        members
            .iter()
            .zip(scores)
            .for_each(|(&at, score)| halves[usize::from(score > threshold)].push(at));
        let [(a, ours), (b, theirs)] = halves.each_ref().map(|half| mean(points, half));
        let gain = if halves.iter().any(Vec::is_empty) {
            0.0
        } else {
            ours * theirs / total * f64::from(square(&a, &b))
        };
        Self { members: halves, gain }
    }
}

/// Otsu's threshold of `scores`, whose weighted mean is 0.
fn otsu(scores: &[f32], weights: &[f32], total: f64) -> f32 {
    const BINS: usize = 64;
    let [low, high] =
        scores.iter().fold([f32::MAX, f32::MIN], |[low, high], &own| [low.min(own), high.max(own)]);
    let (width, mut bins) = ((high - low) / BINS as f32, [[0.0; 2]; BINS]);
    for (&score, &weight) in scores.iter().zip(weights) {
        let bin = &mut bins[(((score - low) / width) as usize).min(BINS - 1)];
        *bin = [bin[0] + f64::from(weight), bin[1] + f64::from(weight * score)];
    }
    let (mut below, mut best) = ([0.0; 2], (0.0, low));
    for (index, bin) in bins[..BINS - 1].iter().enumerate() {
        below = [below[0] + bin[0], below[1] + bin[1]];
        let gain = below[1] * below[1] / (below[0] * (total - below[0]));
        best = if gain > best.0 { (gain, low + width * (index + 1) as f32) } else { best };
    }
    if best.1 < high { best.1 } else { low }
}

impl Centres {
    /// Fewer than `count` only if the points have fewer distinct values.
    pub fn fit(points: &Points, count: usize, exec: Exec<'_>) -> Result<Self> {
        let split = |members: Vec<usize>| Halves::of(points, members);
        let centres = |classes: &[Halves]| {
            Self(classes.iter().map(|class| mean(points, &class.members.concat()).0).collect())
        };
        let mut classes =
            Vec::from_iter((points.len() > 0).then(|| split((0..points.len()).collect())));
        while classes.len() < count {
            let best =
                (0..classes.len()).max_by(|&a, &b| classes[a].gain.total_cmp(&classes[b].gain));
            let Some(best) = best.filter(|&best| classes[best].gain > 0.0) else { break };
            let halves = classes.swap_remove(best).members;
            if classes.len() + 2 <= REFINED.min(count - 1) {
                let mut refined = centres(&classes);
                refined.0.extend(halves.map(|half| mean(points, &half).0));
                let mut members = vec![Vec::new(); refined.len()];
                refined
                    .refine(points, 3, exec)?
                    .into_iter()
                    .enumerate()
                    .for_each(|(at, label)| members[label as usize - 1].push(at));
                classes = members.into_iter().map(split).collect();
            } else {
                classes.extend(halves.map(split));
            }
            exec.tick(count)?;
        }
        let mut centres = centres(&classes);
        centres.refine(points, ITERATIONS, exec)?;
        Ok(centres)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Lloyd's iterations. Returns each point's class, from 1. A class that loses all its points gets the one
    /// that fits worst.
    pub fn refine(
        &mut self,
        points: &Points,
        iterations: usize,
        exec: Exec<'_>,
    ) -> Result<Vec<u32>> {
        let (mut labels, mut before, channels) =
            (vec![0; points.len()], Vec::new(), points.levels.len());
        for iteration in 0..iterations + self.len() {
            self.nearest(&points.levels, &mut labels, exec.simd());
            let mut sums = vec![0.0; (self.len() + 1) * (channels + 1)];
            lanes::with_channels!(
                channels,
                for (at, (&label, &weight)) in labels.iter().zip(&points.weights).enumerate() {
                    let sums = &mut sums[label as usize * (channels + 1)..][..=channels];
                    (0..channels).for_each(|channel| {
                        sums[channel] += f64::from(weight) * f64::from(points.levels[channel][at])
                    });
                    sums[channels] += f64::from(weight);
                }
            );
            let sums = Vec::from_iter(sums.chunks_exact(channels + 1).skip(1));
            if let Some(empty) = sums.iter().position(|sums| sums[channels] == 0.0) {
                let errors = self.errors(points, &labels).enumerate();
                let worst = errors.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at);
                self.0[empty] = points.levels.iter().map(|row| row[worst]).collect();
                continue;
            }
            if iteration + 1 >= iterations || labels == before {
                break;
            }
            self.0 = sums
                .iter()
                .map(|sums| {
                    sums[..channels].iter().map(|sum| (sum / sums[channels]) as f32).collect()
                })
                .collect();
            before.clone_from(&labels);
            exec.check()?;
        }
        Ok(labels)
    }

    fn errors(&self, points: &Points, labels: &[u32]) -> impl Iterator<Item = f32> {
        let error = |(at, &label): (usize, &u32)| {
            points
                .levels
                .iter()
                .zip(&self.0[label as usize - 1])
                .map(|(row, mean)| (row[at] - mean) * (row[at] - mean))
                .sum()
        };
        labels.iter().enumerate().map(error)
    }

    /// The weighted mean of the points' squared distances from their nearest centres.
    pub fn scatter(&self, points: &Points, simd: Level) -> f64 {
        let mut labels = vec![0; points.len()];
        self.nearest(&points.levels, &mut labels, simd);
        let errors = self
            .errors(points, &labels)
            .zip(&points.weights)
            .map(|(error, weight)| f64::from(error * weight));
        errors.sum::<f64>() / points.weights.iter().map(|&weight| f64::from(weight)).sum::<f64>()
    }

    /// The share of the points' variance that lies within the classes.
    pub fn unexplained(&self, points: &Points, simd: Level) -> f64 {
        self.scatter(points, simd)
            / Self(vec![mean(points, &Vec::from_iter(0..points.len())).0]).scatter(points, simd)
    }

    /// The number of the centre nearest to each column of the `rows`, from 1, or 0 for NaN.
    pub fn nearest(&self, rows: &[Vec<f32>], labels: &mut [u32], simd: Level) {
        #[inline(always)]
        fn search<S: Simd>(simd: S, centres: &[Vec<f32>], rows: &[Vec<f32>], labels: &mut [u32]) {
            let mut levels = vec![S::f32s::splat(simd, 0.0); rows.len()];
            for x in (0..labels.len()).step_by(S::f32s::LEN) {
                for (level, row) in levels.iter_mut().zip(rows) {
                    *level = lanes::load(simd, row, x);
                }
                let mut best = (S::u32s::splat(simd, 0), S::f32s::splat(simd, f32::INFINITY));
                for (label, centre) in (1..).zip(centres) {
                    let mut square = S::f32s::splat(simd, 0.0);
                    for (&level, &mean) in levels.iter().zip(centre) {
                        square += (level - mean) * (level - mean);
                    }
                    let is_nearer = square.simd_lt(best.1);
                    best = (
                        is_nearer.select(S::u32s::splat(simd, label), best.0),
                        is_nearer.select(square, best.1),
                    );
                }
                lanes::store(best.0, labels, x);
            }
        }
        dispatch!(simd, simd => search(simd, &self.0, rows, labels));
    }
}
