//! Connected-component labelling, and the run-length encoding in which regions are merged and measured.

use std::ops::Range;

use ndarray::{ArrayD, ArrayViewMutD};

use super::links::{Links, to_the_left, words};
use super::union_find::UnionFind;
use crate::error::Result;
use crate::exec::lanes::ones;
use crate::exec::{Exec, dispatch};
use crate::raster::Grid;

/// Labels as horizontal runs: a bit per pixel for where each run starts, and a label per run.
///
/// Regions are 1 to `count`, and when connected are in raster order of their first pixels. Left-out
/// runs have label 0.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Runs {
    pub grid: Grid,
    pub count: u32,
    pub(super) starts: Vec<u64>,
    /// For each line and one more, how many runs come before it.
    pub(super) before: Vec<u32>,
    /// Runs are numbered from 1, so a run's number is the count of starts up to its own.
    pub(super) labels: Vec<u32>,
}

/// Where two runs touch. Their labels may be equal, or 0.
pub(crate) struct Contact {
    pub labels: [u32; 2],
    /// The second run's line. If it is the first's too, the second run is on the left.
    pub other_line: usize,
    /// The first run's pixels that touch the second.
    pub columns: Range<usize>,
}

impl Contact {
    /// The axis across which the runs touch, given the first one's `line`: 0 for z, 1 for y, 2 for x.
    #[inline(always)]
    pub fn axis(&self, line: usize, grid: Grid) -> usize {
        let apart = line - self.other_line;
        usize::from(apart == 1 && grid.height() > 1) + 2 * usize::from(apart == 0)
    }
}

/// How many bits of `word` are set, up to and including `bit`.
#[inline(always)]
fn rank(word: u64, bit: u32) -> u32 {
    (word << (63 - bit)).count_ones()
}

impl Runs {
    /// Finds the connected regions.
    pub fn connect(links: Links, exec: Exec<'_>) -> Result<Self> {
        let grid = links.grid;
        let mut starts = Vec::with_capacity(grid.lines() * words(grid));
        let (mut before, mut runs) = (vec![0], 0);
        dispatch!(exec.simd(), _ => for line in 0..grid.lines() {
            starts.extend_from_slice(links.line(line).starts);
            runs += links.line(line).starts.iter().map(|word| word.count_ones()).sum::<u32>();
            before.push(runs);
        });
        let mut sets = UnionFind::new(runs);
        for line in 0..grid.lines() {
            dispatch!(exec.simd(), _ => join_line(&links, line, &before, &mut sets));
            exec.tick(grid.lines())?;
        }
        let (labels, count) = sets.number();
        Ok(Self { grid, count, starts, before, labels })
    }

    #[inline(always)]
    pub(super) fn starts(&self, line: usize) -> &[u64] {
        &self.starts[line * words(self.grid)..][..words(self.grid)]
    }

    #[inline(always)]
    pub(super) fn labels(&self, line: usize) -> &[u32] {
        &self.labels[self.before[line] as usize + 1..=self.before[line + 1] as usize]
    }

    /// Visits the label and the columns of each of a line's runs, left-out ones too.
    #[inline(always)]
    pub fn for_each_run(&self, line: usize, mut visit: impl FnMut(u32, Range<usize>)) {
        let (labels, mut run, mut start) = (self.labels(line), 0, 0);
        for (word, &bits) in self.starts(line).iter().enumerate() {
            for bit in ones(bits & !u64::from(word == 0)) {
                let end = word * 64 + bit as usize;
                visit(labels[run], start..end);
                (run, start) = (run + 1, end);
            }
        }
        visit(labels[run], start..self.grid.width());
    }

    /// Visits each pair of touching runs, one in `line` and one in it or before it.
    #[inline(always)]
    pub fn for_each_contact(&self, line: usize, mut visit: impl FnMut(Contact)) {
        let mut left = 0;
        self.for_each_run(
            line,
            #[inline(always)]
            |label, run| {
                if run.start > 0 {
                    visit(Contact {
                        labels: [label, left],
                        other_line: line,
                        columns: run.start..run.start + 1,
                    });
                }
                left = label;
            },
        );
        for other_line in self.grid.earlier(line).into_iter().flatten() {
            let (mut here, mut there, mut start) =
                (self.before[line] as usize + 1, self.before[other_line] as usize + 1, 0);
            for (word, (&ours, &theirs)) in
                self.starts(line).iter().zip(self.starts(other_line)).enumerate()
            {
                for bit in ones((ours | theirs) & !u64::from(word == 0)) {
                    let end = word * 64 + bit as usize;
                    visit(Contact {
                        labels: [self.labels[here], self.labels[there]],
                        other_line,
                        columns: start..end,
                    });
                    (here, there, start) = (
                        here + (ours >> bit & 1) as usize,
                        there + (theirs >> bit & 1) as usize,
                        end,
                    );
                }
            }
            visit(Contact {
                labels: [self.labels[here], self.labels[there]],
                other_line,
                columns: start..self.grid.width(),
            });
        }
    }

    /// The pixels of each label, 0 included.
    pub fn sizes(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.count as usize + 1];
        for line in 0..self.grid.lines() {
            self.for_each_run(line, |label, run| sizes[label as usize] += run.len() as u32);
        }
        sizes
    }

    /// The line and column of each region's first pixel, after those of the grid's for label 0.
    pub fn first_pixels(&self) -> Vec<(usize, usize)> {
        let mut firsts = vec![(0, 0)];
        for line in 0..self.grid.lines() {
            self.for_each_run(line, |label, run| {
                if label as usize == firsts.len() {
                    firsts.push((line, run.start));
                }
            });
        }
        firsts
    }

    /// Adds the regions of `other`, and its rows or slices from `first_line` on, each label as its `rename`.
    pub(super) fn append(&mut self, other: &Self, first_line: usize, rename: impl Fn(u32) -> u32) {
        for line in first_line..other.grid.lines() {
            self.starts.extend_from_slice(other.starts(line));
            self.labels.extend(other.labels(line).iter().map(|&label| rename(label)));
            self.before.push(self.labels.len() as u32 - 1);
        }
        self.count += other.count;
        self.grid = self.grid.with_lines(self.before.len() - 1);
    }

    /// Gives each region its entry of `table`, and fuses the runs that then agree.
    pub fn relabel(&mut self, table: &[u32], count: u32) {
        let (mut read, mut written) = (0, 0);
        for (line, starts) in self.starts.chunks_exact_mut(words(self.grid)).enumerate() {
            let mut left = u32::MAX;
            for word in starts {
                for bit in ones(*word) {
                    read += 1;
                    let label = table[self.labels[read] as usize];
                    written += usize::from(label != left);
                    self.labels[written] = label;
                    *word ^= u64::from(label == left) << bit;
                    left = label;
                }
            }
            self.before[line + 1] = written as u32;
        }
        self.labels.truncate(written + 1);
        self.labels.shrink_to_fit();
        self.count = count;
    }

    /// Writes one line's pixels, each as `value` of its label.
    #[inline(always)]
    pub fn paint_line(&self, line: usize, pixels: &mut [u32], value: impl Fn(u32) -> u32) {
        let mut run = self.before[line] as usize;
        for (pixels, &starts) in pixels.chunks_mut(64).zip(self.starts(line)) {
            if starts.count_ones() > 4 {
                for (bit, pixel) in pixels.iter_mut().enumerate() {
                    run += (starts >> bit & 1) as usize;
                    *pixel = value(self.labels[run]);
                }
                continue;
            }
            pixels.fill(value(self.labels[run]));
            for bit in ones(starts) {
                run += 1;
                pixels[bit as usize..].fill(value(self.labels[run]));
            }
        }
    }

    /// Writes every pixel as `value` of its label, into a view of the grid's shape.
    pub fn paint(
        &self,
        output: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
        value: impl Fn(u32) -> u32 + Sync,
    ) -> Result<()> {
        self.paint_lines(
            output,
            exec,
            #[inline(always)]
            |line, pixels| self.paint_line(line, pixels, &value),
        )
    }

    /// [`paint`](Self::paint) with a `table` that gives most neighbours one value, so that long stretches
    /// are filled at once.
    pub fn paint_merged(
        &self,
        output: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
        table: &[u32],
    ) -> Result<()> {
        self.paint_lines(
            output,
            exec,
            #[inline(always)]
            |line, pixels| {
                let (mut start, mut value) = (0, 0);
                self.for_each_run(
                    line,
                    #[inline(always)]
                    |label, run| {
                        if table[label as usize] != value {
                            pixels[start..run.start].fill(value);
                            (start, value) = (run.start, table[label as usize]);
                        }
                    },
                );
                pixels[start..].fill(value);
            },
        )
    }

    fn paint_lines(
        &self,
        mut output: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
        paint: impl Fn(usize, &mut [u32]) + Sync,
    ) -> Result<()> {
        let grid = self.grid;
        let Some(pixels) = output.as_slice_mut() else {
            let mut pixels = vec![0; grid.width()];
            for (line, mut row) in output.rows_mut().into_iter().enumerate() {
                paint(line, &mut pixels);
                row.assign(&ndarray::aview1(&pixels));
                exec.tick(grid.lines())?;
            }
            return Ok(());
        };
        exec.fill(0..grid.lines(), grid.width(), pixels, |strip, pixels| {
            strip.zip(pixels.chunks_exact_mut(grid.width())).try_for_each(|(line, pixels)| {
                dispatch!(exec.simd(), _ => paint(line, pixels));
                exec.tick(grid.lines())
            })
        })
    }

    /// [`paint`](Self::paint) into a new array.
    pub fn to_array(
        &self,
        exec: Exec<'_>,
        value: impl Fn(u32) -> u32 + Sync,
    ) -> Result<ArrayD<u32>> {
        let mut labels = ArrayD::zeros(self.grid.shape());
        self.paint(labels.view_mut(), exec, value)?;
        Ok(labels)
    }
}

/// Joins a line's runs to those of the earlier lines, and its left-out runs to member 0.
#[inline(always)]
fn join_line(links: &Links, line: usize, before: &[u32], sets: &mut UnionFind) {
    let ours = links.line(line);
    let mut here = before[line];
    for (&starts, &valid) in ours.starts.iter().zip(ours.valid) {
        for bit in ones(starts & !valid) {
            sets.join(here + rank(starts, bit), 0);
        }
        here += starts.count_ones();
    }
    for (other, joined) in links.grid.earlier(line).into_iter().zip(ours.earlier) {
        let Some(other) = other else { continue };
        let (mut here, mut there) = (before[line], before[other]);
        for (word, (&ours, &theirs)) in ours.starts.iter().zip(links.line(other).starts).enumerate()
        {
            // A link says nothing new while both runs go on and the link to its left holds.
            for bit in ones(joined[word] & (ours | theirs | !to_the_left(joined, word))) {
                sets.join(here + rank(ours, bit), there + rank(theirs, bit));
            }
            here += ours.count_ones();
            there += theirs.count_ones();
        }
    }
}
