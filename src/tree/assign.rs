//! Assigns each pixel of a line to one of the basins near it, by votes and by their mean colours.

use fearless_simd::{f32x16, prelude::*, u32x16};

use crate::exec::lanes;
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
}

/// Chosen columns of one line of [`Labelled`]: their labels, and a row per channel of their means.
#[derive(Default)]
pub(super) struct LabelRow {
    line: Option<usize>,
    labels: Vec<u32>,
    means: Vec<f32>,
}

/// A column of cells for each place of a row, in spans of equal ones that a vector can fill.
pub(super) struct Spans {
    /// Each one's first place, and its column.
    starts: Vec<[u32; 2]>,
    places: usize,
}

const SPAN: usize = 4;

impl Spans {
    pub fn of(columns: &[u32]) -> Self {
        let (mut starts, mut place) = (Vec::new(), 0);
        for span in columns.chunk_by(|a, b| a == b).flat_map(|equal| equal.chunks(SPAN)) {
            starts.push([place, span[0]]);
            place += span.len() as u32;
        }
        Self { starts, places: columns.len() }
    }

    /// Writes up to a span past the last place.
    #[inline(always)]
    fn fill<T: Copy>(&self, row: &mut [T], value: impl Fn(usize) -> T) {
        for &[place, column] in &self.starts {
            row[place as usize..][..SPAN].copy_from_slice(&[value(column as usize); SPAN]);
        }
    }
}

impl<'a> Labelled<'a> {
    pub fn new(labels: &'a [u32], count: u32, planes: &Planes, simd: Level) -> Self {
        let mut sums = LabelSums::new(simd, count, planes.channels, planes.grid.width());
        for (line, labels) in labels.chunks_exact(planes.grid.width()).enumerate() {
            sums.add(labels, |channel| planes.row(line, channel));
        }
        let (width, channels) = (planes.grid.width(), planes.channels);
        Self { labels, width, channels, means: sums.means() }
    }

    /// With no means, so that votes alone decide.
    pub fn colorless(labels: &'a [u32], grid: Grid) -> Self {
        Self { labels, width: grid.width(), channels: 0, means: Vec::new() }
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
            let (row, cells) = (&mut rows[index], &self.labels[line * self.width..][..self.width]);
            row.line = Some(line);
            row.labels.resize(columns.places + SPAN, 0);
            columns.fill(&mut row.labels, |column| cells[column]);
            row.labels.truncate(columns.places);
            row.means.resize(self.channels * columns.places + LANES, 0.0);
            for channel in 0..self.channels {
                let mean =
                    |column: usize| self.means[cells[column] as usize * self.channels + channel];
                columns.fill(&mut row.means[channel * columns.places..], mean);
            }
        }
    }
}

/// Proposes to pixel `x` the label at column `x + shift`, and votes for it with `votes * nearness[x]`.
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
    let (width, stride) = (labels.len(), candidates[0].row.labels.len());
    let zero = f32x16::splat(simd, 0.0);
    let proposed =
        candidates.each_ref().map(|candidate| &candidate.row.labels[candidate.shift..][..width]);
    let means = candidates
        .each_ref()
        .map(|candidate| candidate.row.means.get(candidate.shift..).unwrap_or(&[]));
    let nearness = candidates.each_ref().map(|candidate| &candidate.nearness[..width]);

    for x in (0..width).step_by(16) {
        let (mut names, mut differs) = ([u32x16::splat(simd, 0); N], u32x16::splat(simd, 0));
        for index in 0..N {
            names[index] = lanes::load(simd, proposed[index], x);
            differs |= names[index] ^ names[0];
        }
        if costs.is_none() && differs.simd_eq(0).all_true() {
            lanes::store(names[0], labels, x);
            continue;
        }

        let (mut squares, mut support) = ([zero; N], [zero; N]);
        for (channel, colors) in colors.iter().enumerate() {
            let color: f32x16<S> = lanes::load(simd, colors, x);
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
