//! Lets each pixel of a line choose among nearby basins, by their mean colours.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::planes::Planes;
use super::sums::Sums;
use crate::exec::{Level, dispatch, lanes};

/// A label for each cell, and each label's mean in some planes.
pub(super) struct Labelled<'a> {
    labels: &'a [u32],
    width: usize,
    channels: usize,
    means: Vec<f32>,
}

/// One line of [`Labelled`], spread out to a value per column.
#[derive(Default)]
pub(super) struct Offer {
    line: Option<usize>,
    labels: Vec<u32>,
    means: Vec<f32>,
}

impl<'a> Labelled<'a> {
    pub fn new(labels: &'a [u32], count: u32, planes: &Planes, simd: Level) -> Self {
        let mut sums = Sums::new(simd, count, planes.channels, planes.grid.width());
        for (line, labels) in labels.chunks_exact(planes.grid.width()).enumerate() {
            sums.add(labels, planes.line(line));
        }
        let means = sums.means();
        Self { labels, width: planes.grid.width(), channels: planes.channels, means }
    }

    /// Makes `offers[i]` that of `lines[i]`, where column `x` shows cell `columns[x]`. Those of the
    /// previous call are reused.
    pub fn offer(&self, lines: &[usize], columns: &[u32], offers: &mut Vec<Offer>) {
        offers.resize_with(lines.len(), Offer::default);
        for (index, &line) in lines.iter().enumerate() {
            if let Some(ahead) = offers[index..].iter().position(|offer| offer.line == Some(line)) {
                offers.swap(index, index + ahead);
                continue;
            }
            let (offer, labels) =
                (&mut offers[index], &self.labels[line * self.width..][..self.width]);
            offer.line = Some(line);
            offer.labels.clear();
            offer.labels.extend(columns.iter().map(|&cell| labels[cell as usize]));
            offer.means.clear();
            for channel in 0..self.channels {
                offer.means.extend(
                    offer
                        .labels
                        .iter()
                        .map(|&label| self.means[label as usize * self.channels + channel]),
                );
            }
        }
    }
}

/// Offers pixel `x` the label at column `x + shift`, and votes for it with `votes * nearness[x]`.
pub(super) struct Candidate<'a> {
    pub offer: &'a Offer,
    pub shift: usize,
    pub votes: f32,
    pub nearness: &'a [f32],
}

/// Gives each pixel the label of least cost: `scale` times the distance between its `colors` and the
/// label's mean, less all votes for that label. Also writes that cost, if `costs` is given.
pub(super) fn choose(
    simd: Level,
    colors: &[f32],
    scale: f32,
    candidates: &[Candidate<'_>],
    labels: &mut [u32],
    mut costs: Option<&mut [f32]>,
) {
    dispatch!(simd, simd => for x in (0..labels.len()).step_by(16) {
        let (label, cost) = choose_at(simd, x, colors, labels.len(), scale, candidates, costs.is_some());
        lanes::store(label, labels, x);
        if let Some(costs) = &mut costs {
            lanes::store(cost, costs, x);
        }
    });
}

#[inline(always)]
fn choose_at<S: Simd>(
    simd: S,
    x: usize,
    colors: &[f32],
    width: usize,
    scale: f32,
    candidates: &[Candidate<'_>],
    wants_cost: bool,
) -> (u32x16<S>, f32x16<S>) {
    let mut best = (candidates[0].labels(simd, x), f32x16::splat(simd, f32::INFINITY));
    let mut is_unanimous = !wants_cost;
    for candidate in &candidates[1..] {
        is_unanimous = is_unanimous && candidate.labels(simd, x).simd_eq(best.0).all_true();
    }
    for candidate in if is_unanimous { &[] } else { candidates } {
        let (labels, mut square) = (candidate.labels(simd, x), f32x16::splat(simd, 0.0));
        let columns = candidate.offer.labels.len();
        for channel in 0..colors.len() / width {
            let color: f32x16<S> = lanes::load(simd, colors, channel * width + x);
            let difference = color
                - lanes::load::<_, f32x16<S>>(
                    simd,
                    &candidate.offer.means,
                    channel * columns + candidate.shift + x,
                );
            square += difference * difference;
        }
        let mut cost = square.sqrt() * scale;
        for voter in candidates.iter().filter(|voter| voter.votes > 0.0) {
            let votes = lanes::load::<_, f32x16<S>>(simd, voter.nearness, x) * voter.votes;
            cost = voter.labels(simd, x).simd_eq(labels).select(cost - votes, cost);
        }
        let is_better = cost.simd_lt(best.1);
        best = (is_better.select(labels, best.0), is_better.select(cost, best.1));
    }
    best
}

impl Candidate<'_> {
    #[inline(always)]
    fn labels<S: Simd>(&self, simd: S, x: usize) -> u32x16<S> {
        lanes::load(simd, &self.offer.labels, self.shift + x)
    }
}
