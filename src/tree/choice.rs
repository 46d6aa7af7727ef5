//! Lets each pixel of a line choose among nearby basins, by their mean colours.

use super::planes::Planes;
use crate::exec::{Level, dispatch};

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
    pub labels: Vec<u32>,
    means: Vec<f32>,
}

impl<'a> Labelled<'a> {
    pub fn new(labels: &'a [u32], count: u32, planes: &Planes) -> Self {
        let means = planes.sums_by_label(labels, count).all_means();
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

/// The best candidate so far for each pixel of a line.
pub(super) struct Choice {
    simd: Level,
    best: Vec<f32>,
    costs: Vec<f32>,
}

impl Choice {
    pub fn new(simd: Level, width: usize) -> Self {
        Self { simd, best: vec![0.0; width], costs: vec![0.0; width] }
    }

    pub fn begin(&mut self) {
        self.best.fill(f32::INFINITY);
    }

    /// Gives pixel `x` the label at column `x + shift` of `offer`, if that is the cheapest so far. The
    /// cost is what `handicap` sets, plus the mean difference between the `pixels` and the label.
    pub fn consider(
        &mut self,
        pixels: &[f32],
        offer: &Offer,
        shift: usize,
        handicap: impl FnOnce(&mut [f32]),
        labels: &mut [u32],
    ) {
        handicap(&mut self.costs);
        let share = self.costs.len() as f32 / pixels.len() as f32;
        dispatch!(self.simd, _ => {
            for (pixels, means) in pixels.chunks_exact(self.costs.len()).zip(offer.means.chunks_exact(offer.labels.len())) {
                for ((cost, pixel), mean) in self.costs.iter_mut().zip(pixels).zip(&means[shift..]) {
                    *cost += share * (pixel - mean).abs();
                }
            }
            let offered = self.costs.iter().zip(&offer.labels[shift..]);
            for ((best, label), (&cost, &offered)) in self.best.iter_mut().zip(labels).zip(offered) {
                *label = if cost < *best { offered } else { *label };
                *best = crate::math::at_most(cost, *best);
            }
        });
    }
}
