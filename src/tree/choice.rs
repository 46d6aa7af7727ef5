//! Lets each pixel of a line choose among nearby basins, by their mean colours.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::planes::{Planes, pad};
use super::sums::Sums;
use crate::exec::lanes::{self, with_channels};
use crate::exec::{Level, dispatch};

/// A label for each cell, and each label's mean in some planes.
pub(super) struct Labelled<'a> {
    labels: &'a [u32],
    width: usize,
    channels: usize,
    means: Vec<f32>,
    simd: Level,
}

/// One line of [`Labelled`], with [`MARGIN`] more cells at each end, and spread out to columns.
#[derive(Default)]
pub(super) struct Offer {
    line: Option<usize>,
    labels: Vec<u32>,
    means: Vec<f32>,
}

pub(super) const MARGIN: usize = 2;

impl<'a> Labelled<'a> {
    pub fn new(labels: &'a [u32], count: u32, planes: &Planes, simd: Level) -> Self {
        let mut sums = Sums::new(simd, count, planes.channels, planes.grid.width());
        for (line, labels) in labels.chunks_exact(planes.grid.width()).enumerate() {
            sums.add(labels, planes.line(line));
        }
        let means = sums.means();
        Self { labels, width: planes.grid.width(), channels: planes.channels, means, simd }
    }

    /// Makes `offers[i]` that of `lines[i]`, with `factor` columns per cell. Those of the previous call
    /// are reused.
    pub fn offer(&self, lines: &[usize], factor: usize, offers: &mut Vec<Offer>) {
        let (mut labels, mut means) = (Vec::new(), Vec::new());
        offers.resize_with(lines.len(), Offer::default);
        for (index, &line) in lines.iter().enumerate() {
            if let Some(ahead) = offers[index..].iter().position(|offer| offer.line == Some(line)) {
                offers.swap(index, index + ahead);
                continue;
            }
            pad(&self.labels[line * self.width..][..self.width], MARGIN, &mut labels);
            means.clear();
            for channel in 0..self.channels {
                means.extend(
                    labels
                        .iter()
                        .map(|&label| self.means[label as usize * self.channels + channel]),
                );
            }
            offers[index].line = Some(line);
            spread(self.simd, &mut labels, factor, &mut offers[index].labels);
            spread(self.simd, &mut means, factor, &mut offers[index].means);
        }
    }
}

/// Makes `columns` each of `cells`, `factor` times. It may take them.
fn spread<T: Copy + Default>(simd: Level, cells: &mut Vec<T>, factor: usize, columns: &mut Vec<T>) {
    if factor == 1 {
        return std::mem::swap(cells, columns);
    }
    columns.resize(cells.len() * factor, T::default());
    let (cells, columns) = (&cells[..], &mut columns[..]);
    dispatch!(simd, _ => with_channels!(
        factor,
        columns.chunks_exact_mut(factor).zip(cells).for_each(|(columns, &cell)| columns.fill(cell))
    ));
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
///
/// The candidates are the corners of a square or a cube, or a cell and its sides in either.
pub(super) fn choose(
    simd: Level,
    colors: &[f32],
    scale: f32,
    candidates: &[Candidate<'_>],
    labels: &mut [u32],
    costs: Option<&mut [f32]>,
) {
    // Known counts keep the candidates in registers.
    macro_rules! among {
        ($($count:literal)*) => {
            $(if let Ok(candidates) = candidates.try_into() {
                return dispatch!(simd, simd => {
                    choose_among::<_, $count>(simd, colors, scale, candidates, labels, costs)
                });
            })*
        };
    }
    among!(4 5 7 8);
    unreachable!("there are {} candidates", candidates.len());
}

#[inline(always)]
fn choose_among<S: Simd, const N: usize>(
    simd: S,
    colors: &[f32],
    scale: f32,
    candidates: &[Candidate<'_>; N],
    labels: &mut [u32],
    mut costs: Option<&mut [f32]>,
) {
    let (width, stride) = (labels.len(), candidates[0].offer.labels.len());
    let (channels, zero) = (colors.len() / width, f32x16::splat(simd, 0.0));
    let offered =
        candidates.each_ref().map(|candidate| &candidate.offer.labels[candidate.shift..][..width]);
    let means = candidates.each_ref().map(|candidate| {
        &candidate.offer.means[candidate.shift..][..(channels - 1) * stride + width]
    });
    let nearness = candidates.each_ref().map(|candidate| &candidate.nearness[..width]);

    for x in (0..width).step_by(16) {
        let (mut names, mut differs) = ([u32x16::splat(simd, 0); N], u32x16::splat(simd, 0));
        for index in 0..N {
            names[index] = lanes::load(simd, offered[index], x);
            differs |= names[index] ^ names[0];
        }
        if costs.is_none() && differs.simd_eq(0).all_true() {
            lanes::store(names[0], labels, x);
            continue;
        }

        let (mut squares, mut support) = ([zero; N], [zero; N]);
        for channel in 0..channels {
            let color: f32x16<S> = lanes::load(simd, colors, channel * width + x);
            for index in 0..N {
                let difference =
                    color - lanes::load::<_, f32x16<S>>(simd, means[index], channel * stride + x);
                squares[index] += difference * difference;
            }
        }
        for voter in (0..N).filter(|&voter| candidates[voter].votes > 0.0) {
            let votes =
                lanes::load::<_, f32x16<S>>(simd, nearness[voter], x) * candidates[voter].votes;
            for index in 0..N {
                support[index] = names[voter]
                    .simd_eq(names[index])
                    .select(support[index] + votes, support[index]);
            }
        }
        let mut best = (names[0], f32x16::splat(simd, f32::INFINITY));
        for index in 0..N {
            let cost = squares[index].sqrt() * scale - support[index];
            let is_better = cost.simd_lt(best.1);
            best = (is_better.select(names[index], best.0), is_better.select(cost, best.1));
        }
        lanes::store(best.0, labels, x);
        if let Some(costs) = &mut costs {
            lanes::store(best.1, costs, x);
        }
    }
}
