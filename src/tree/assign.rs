//! Assigns each pixel of a line to one of the basins near it, by votes and by their mean colours.

use fearless_simd::prelude::*;

use crate::exec::lanes::{self, with_channels};
use crate::exec::{Level, dispatch};
use crate::image::{LANES, Planes};
use crate::raster::Grid;
use crate::regions::LabelSums;

/// A label for each cell, and each label's mean in some planes.
pub(super) struct Labelled<'a> {
    labels: &'a [u32],
    width: usize,
    channels: usize,
    means: Vec<f32>,
    simd: Level,
}

/// Chosen columns of one line of [`Labelled`]: their labels, and a row per channel of their means.
/// Each row goes on for a vector past its last place.
#[derive(Default)]
pub(super) struct LabelRow {
    line: Option<usize>,
    labels: Vec<u32>,
    means: Vec<f32>,
    /// Scratch: which cells end a run of equal labels.
    are_ends: Vec<bool>,
    end_bits: Vec<u64>,
}

/// A column of cells for each place of a row, in stretches over which the columns never fall.
pub(super) struct Spans {
    /// For each stretch, the first place of each column from 0 on, and then the place of its end.
    stretches: Vec<Vec<u32>>,
    places: usize,
}

impl Spans {
    /// The row is of cells in this `width`.
    pub fn of(columns: &[u32], width: usize) -> Self {
        let mut places = 0;
        let firsts = |stretch: &[u32]| {
            let (start, mut passed) = (places, 0);
            places += stretch.len();
            Vec::from_iter((0..=width as u32).map(|column| {
                passed += stretch[passed..].iter().take_while(|&&own| own < column).count();
                (start + passed) as u32
            }))
        };
        let stretches = columns.chunk_by(|a, b| a <= b).map(firsts).collect();
        Self { stretches, places: columns.len() }
    }
}

impl<'a> Labelled<'a> {
    pub fn new(labels: &'a [u32], count: u32, planes: &Planes, simd: Level) -> Self {
        let mut sums = LabelSums::new(simd, count, planes.channels, planes.grid.width());
        for (line, labels) in labels.chunks_exact(planes.grid.width()).enumerate() {
            sums.add(labels, |channel| planes.row(line, channel));
        }
        let (width, channels) = (planes.grid.width(), planes.channels);
        Self { labels, width, channels, means: sums.means(), simd }
    }

    /// With no means, so that votes alone decide.
    pub fn colorless(labels: &'a [u32], grid: Grid, simd: Level) -> Self {
        Self { labels, width: grid.width(), channels: 0, means: Vec::new(), simd }
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Makes `rows[i]` these `columns` of `lines[i]`. Those of the previous call are reused.
    pub fn gather(&self, lines: &[usize], columns: &Spans, rows: &mut Vec<LabelRow>) {
        rows.resize_with(lines.len(), LabelRow::default);
        for (index, &line) in lines.iter().enumerate() {
            if let Some(ahead) = rows[index..].iter().position(|row| row.line == Some(line)) {
                rows.swap(index, index + ahead);
                continue;
            }
            rows[index].line = Some(line);
            dispatch!(self.simd, _ => self.fill(line, columns, &mut rows[index]));
        }
    }

    /// Writes each run of equal labels in whole vectors. The next run writes over what is too much.
    #[inline(always)]
    fn fill(&self, line: usize, columns: &Spans, row: &mut LabelRow) {
        let (cells, channels) = (&self.labels[line * self.width..][..self.width], self.channels);
        let LabelRow { labels, means, are_ends, end_bits, .. } = row;
        let stride = columns.places + LANES;
        labels.resize(stride, 0);
        means.resize(channels * stride, 0.0);
        are_ends.resize(self.width, true);
        end_bits.resize(self.width.div_ceil(64), 0);
        lanes::mark_changes(self.simd, cells, &cells[1..], are_ends);
        lanes::pack(self.simd, are_ends, end_bits);
        let (labels, means, table) = (&mut labels[..], &mut means[..], &self.means[..]);
        for firsts in &columns.stretches {
            let mut place = firsts[0] as usize;
            with_channels!(
                channels,
                lanes::for_each_one(
                    end_bits,
                    #[inline(always)]
                    |column| {
                        let (label, end) = (cells[column], firsts[column + 1] as usize);
                        let own = &table[label as usize * channels..][..channels];
                        while place < end {
                            labels[place..][..LANES].fill(label);
                            for (channel, &mean) in own.iter().enumerate() {
                                means[channel * stride + place..][..LANES].fill(mean);
                            }
                            place += LANES;
                        }
                        place = end;
                    }
                )
            );
        }
    }
}

/// Proposes to pixel `x` the label at column `x + shift`, and votes for it with `votes * nearness[x]`.
/// The `nearness` goes on for a vector past the last pixel.
pub(super) struct Candidate<'a> {
    pub row: &'a LabelRow,
    pub shift: usize,
    pub votes: f32,
    pub nearness: &'a [f32],
}

/// Gives each pixel the label of least cost: `scale` times the distance between its `colors` and the
/// label's mean, less all votes for that label. Also writes that cost, if `costs` is given.
///
/// The candidates are the corners of a square or a cube, or a cell and its sides in either.
pub(super) fn assign(
    simd: Level,
    colors: &[&[f32]],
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
                    assign_among::<_, $count>(simd, colors, scale, candidates, labels, costs)
                });
            })*
        };
    }
    among!(4 5 7 8);
    unreachable!("there are {} candidates", candidates.len());
}

#[inline(always)]
fn assign_among<S: Simd, const N: usize>(
    simd: S,
    colors: &[&[f32]],
    scale: f32,
    candidates: &[Candidate<'_>; N],
    labels: &mut [u32],
    mut costs: Option<&mut [f32]>,
) {
    let (width, stride, lanes) = (labels.len(), candidates[0].row.labels.len(), S::f32s::LEN);
    let (zero, padded) = (S::f32s::splat(simd, 0.0), width.next_multiple_of(lanes));
    let proposed = candidates.each_ref().map(|own| &own.row.labels[own.shift..][..padded]);
    let means = candidates.each_ref().map(|own| own.row.means.get(own.shift..).unwrap_or(&[]));
    let nearness = candidates.each_ref().map(|own| &own.nearness[..padded]);

    // The machine's own vectors, since wider ones would not fit in its registers.
    for x in (0..padded).step_by(lanes) {
        let (mut names, mut differs) = ([S::u32s::splat(simd, 0); N], S::u32s::splat(simd, 0));
        for index in 0..N {
            names[index] = S::u32s::from_slice(simd, &proposed[index][x..x + lanes]);
            differs |= names[index] ^ names[0];
        }
        if costs.is_none() && differs.simd_eq(0).all_true() {
            lanes::store(names[0], labels, x);
            continue;
        }

        let (mut squares, mut support) = ([zero; N], [zero; N]);
        for (channel, colors) in colors.iter().enumerate() {
            let (color, start) = (lanes::load::<_, S::f32s>(simd, colors, x), channel * stride + x);
            for index in 0..N {
                let difference =
                    color - S::f32s::from_slice(simd, &means[index][start..start + lanes]);
                squares[index] += difference * difference;
            }
        }
        for voter in 0..N {
            if candidates[voter].votes > 0.0 {
                let votes = S::f32s::from_slice(simd, &nearness[voter][x..x + lanes])
                    * candidates[voter].votes;
                for index in 0..N {
                    support[index] += names[voter].simd_eq(names[index]).select(votes, zero);
                }
            }
        }
        let mut best = (names[0], S::f32s::splat(simd, f32::INFINITY));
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
