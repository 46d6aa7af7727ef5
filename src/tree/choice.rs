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
    let (width, channels) = (labels.len(), colors.len() / labels.len());
    dispatch!(simd, simd => {
        let mut ballots = [(u32x16::splat(simd, 0), f32x16::splat(simd, 0.0)); MAX_CANDIDATES];
        let ballots = &mut ballots[..candidates.len()];
        for x in (0..width).step_by(16) {
            let mut is_unanimous = costs.is_none();
            let first: u32x16<_> = lanes::load(simd, &candidates[0].offer.labels, candidates[0].shift + x);
            for (Candidate { offer, shift, votes, nearness }, ballot) in candidates.iter().zip(&mut *ballots) {
                *ballot = (lanes::load(simd, &offer.labels, shift + x), lanes::load::<_, f32x16<_>>(simd, nearness, x) * *votes);
                is_unanimous &= ballot.0.simd_eq(first).all_true();
            }
            let (label, cost) = match is_unanimous {
                true => ballots[0],
                false if channels == 3 => cheapest(x, (colors, 3, width), scale, candidates, ballots),
                false => cheapest(x, (colors, channels, width), scale, candidates, ballots),
            };
            lanes::store(label, labels, x);
            if let Some(costs) = &mut costs {
                lanes::store(cost, costs, x);
            }
        }
    });
}

/// The corners of a cube.
const MAX_CANDIDATES: usize = 8;

/// Each candidate's labels and votes for 16 pixels.
type Ballot<S> = (u32x16<S>, f32x16<S>);

#[inline(always)]
fn cheapest<S: Simd>(
    x: usize,
    (colors, channels, width): (&[f32], usize, usize),
    scale: f32,
    candidates: &[Candidate<'_>],
    ballots: &[Ballot<S>],
) -> Ballot<S> {
    let simd = ballots[0].0.token();
    let mut best = (ballots[0].0, f32x16::splat(simd, f32::INFINITY));
    for (Candidate { offer, shift, .. }, &(labels, _)) in candidates.iter().zip(ballots) {
        let (mut square, mut support) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        for channel in 0..channels {
            let color: f32x16<S> = lanes::load(simd, colors, channel * width + x);
            let difference = color
                - lanes::load::<_, f32x16<S>>(
                    simd,
                    &offer.means,
                    channel * offer.labels.len() + shift + x,
                );
            square += difference * difference;
        }
        for &(voters, votes) in ballots {
            support = voters.simd_eq(labels).select(support + votes, support);
        }
        let cost = square.sqrt() * scale - support;
        let is_better = cost.simd_lt(best.1);
        best = (is_better.select(labels, best.0), is_better.select(cost, best.1));
    }
    best
}
