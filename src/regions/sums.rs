//! Means of planes by label.

use crate::exec::{Level, dispatch, lanes};

/// Adds lines of cells to the sums of their labels.
///
/// Each column keeps a running sum on vector instructions, and hands it over only where its label
/// changes.
pub(crate) struct LabelSums {
    simd: Level,
    channels: usize,
    /// For each label, a sum per channel and then a count.
    totals: Vec<f64>,
    /// The same for each column, as planes, since its label began.
    running: Vec<f32>,
    labels: Vec<u32>,
    changes: Vec<bool>,
    change_bits: Vec<u64>,
}

impl LabelSums {
    pub fn new(simd: Level, count: u32, channels: usize, width: usize) -> Self {
        Self {
            simd,
            channels,
            totals: vec![0.0; (count as usize + 1) * (channels + 1)],
            running: vec![0.0; (channels + 1) * width],
            labels: vec![0; width],
            changes: vec![false; width],
            change_bits: vec![0; width.div_ceil(64)],
        }
    }

    /// Adds a line, of which `row` gives each channel.
    pub fn add<'a>(&mut self, labels: &[u32], row: impl Fn(usize) -> &'a [f32]) {
        lanes::mark_changes(self.simd, &self.labels, labels, &mut self.changes);
        self.hand_over();
        self.labels.copy_from_slice(labels);
        let (sums, counts) = self.running.split_at_mut(self.channels * labels.len());
        dispatch!(self.simd, _ => {
            for (channel, sums) in sums.chunks_exact_mut(labels.len()).enumerate() {
                sums.iter_mut().zip(row(channel)).for_each(|(sum, value)| *sum += value);
            }
            counts.iter_mut().for_each(|count| *count += 1.0);
        });
    }

    fn hand_over(&mut self) {
        lanes::pack(self.simd, &self.changes, &mut self.change_bits);
        let (width, values) = (self.labels.len(), self.channels + 1);
        lanes::with_channels!(
            values,
            lanes::for_each_one(&self.change_bits, |x| {
                let totals = &mut self.totals[self.labels[x] as usize * values..][..values];
                for (value, total) in totals.iter_mut().enumerate() {
                    *total += f64::from(std::mem::take(&mut self.running[value * width + x]));
                }
            })
        );
    }

    /// The means of each label in turn, which are NaN if it has no cell.
    pub fn means(mut self) -> Vec<f32> {
        self.changes.fill(true);
        self.hand_over();
        let mut means = Vec::with_capacity(self.totals.len());
        for totals in self.totals.chunks_exact(self.channels + 1) {
            means.extend(
                totals[..self.channels].iter().map(|sum| (sum / totals[self.channels]) as f32),
            );
        }
        means
    }
}
