//! Which pixels a method joins to which neighbours: the output of every local stage.

use std::collections::VecDeque;
use std::ops::Range;

use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};
use crate::raster::{Grid, Line};

/// Supplies a strip's lines, and says which neighbours belong together.
pub(crate) trait Linker {
    type Sample: Copy + Default;

    fn load(&mut self, index: usize, line: &mut Line<Self::Sample>);

    /// Sets `alike[x]` to whether pixel `x + shift` of `a` and pixel `x` of `b` belong together.
    fn compare(
        &mut self,
        a: &Line<Self::Sample>,
        b: &Line<Self::Sample>,
        shift: usize,
        alike: &mut [bool],
    );
}

/// Joins pixels that are equal in every plane that `load` gives.
pub(crate) struct Equal<T, F> {
    simd: Level,
    load: F,
    sample: std::marker::PhantomData<T>,
}

impl<T, F: FnMut(usize, &mut Line<T>)> Equal<T, F> {
    pub fn new(simd: Level, load: F) -> Self {
        Self { simd, load, sample: std::marker::PhantomData }
    }
}

impl<T: Copy + Default + Eq, F: FnMut(usize, &mut Line<T>)> Linker for Equal<T, F> {
    type Sample = T;

    fn load(&mut self, index: usize, line: &mut Line<T>) {
        (self.load)(index, line);
    }

    fn compare(&mut self, a: &Line<T>, b: &Line<T>, shift: usize, alike: &mut [bool]) {
        alike.fill(true);
        dispatch!(self.simd, _ => {
            for (a, b) in a.planes().zip(b.planes()) {
                for ((alike, a), b) in alike.iter_mut().zip(&a[shift..]).zip(b) {
                    *alike &= a == b;
                }
            }
        });
    }
}

/// Four bits per pixel, a plane of words for each in every line.
pub(crate) struct Links {
    pub(super) grid: Grid,
    bits: Vec<u64>,
}

/// One line of [`Links`].
pub(super) struct LineLinks<'a> {
    pub valid: &'a [u64],
    /// Pixels that are not joined to the left. A stretch of left-out pixels has one start.
    pub starts: &'a [u64],
    /// Pixels that are joined to each of [`Grid::earlier`].
    pub earlier: [&'a [u64]; 2],
}

const PLANES: usize = 4;

pub(super) fn words(grid: Grid) -> usize {
    grid.width().div_ceil(64)
}

/// The bits of each pixel's left neighbour, for one word of a plane.
#[inline(always)]
pub(super) fn to_the_left(plane: &[u64], word: usize) -> u64 {
    plane[word] << 1 | word.checked_sub(1).map_or(0, |before| plane[before] >> 63)
}

impl Links {
    pub fn new(grid: Grid) -> Self {
        Self { grid, bits: vec![0; grid.lines() * PLANES * words(grid)] }
    }

    /// Links a whole grid, with one linker per strip, at about `cost` nanoseconds a pixel.
    pub fn of<L: Linker>(
        grid: Grid,
        cost: usize,
        exec: Exec<'_>,
        linker: impl Fn() -> L + Sync,
    ) -> Result<Self> {
        let mut links = Self::new(grid);
        links.fill(0..grid.lines(), cost, exec, linker)?;
        Ok(links)
    }

    /// Links `lines`. A linker is also asked for the earlier lines that touch them.
    pub fn fill<L: Linker>(
        &mut self,
        lines: Range<usize>,
        cost: usize,
        exec: Exec<'_>,
        linker: impl Fn() -> L + Sync,
    ) -> Result<()> {
        let (grid, stride) = (self.grid, PLANES * words(self.grid));
        let bits = &mut self.bits[lines.start * stride..lines.end * stride];
        exec.fill(lines, cost * grid.width(), bits, |strip, bits| {
            link_strip(grid, strip, linker(), bits, exec)
        })
    }

    #[inline(always)]
    pub(super) fn line(&self, line: usize) -> LineLinks<'_> {
        let words = words(self.grid);
        let plane = |plane: usize| &self.bits[(line * PLANES + plane) * words..][..words];
        LineLinks { valid: plane(0), starts: plane(1), earlier: [plane(2), plane(3)] }
    }
}

fn link_strip(
    grid: Grid,
    strip: Range<usize>,
    mut linker: impl Linker,
    bits: &mut [u64],
    exec: Exec<'_>,
) -> Result<()> {
    let (mut line, mut above, mut behind) = (Line::default(), Line::default(), Line::default());
    let mut flags = vec![false; grid.width()];
    // A volume's lines wait here for those of the next slice, as loading one may cost more than all the rest.
    let mut waiting = VecDeque::new();
    if let [Some(index), _] = grid.earlier(strip.start) {
        linker.load(index, &mut above);
    }
    for (index, bits) in strip.clone().zip(bits.chunks_exact_mut(PLANES * words(grid))) {
        let (own, earlier) = bits.split_at_mut(2 * words(grid));
        let (valid, starts) = own.split_at_mut(words(grid));
        linker.load(index, &mut line);
        lanes::pack(exec.simd(), &line.valid, valid);

        linker.compare(&line, &line, 1, &mut flags[1..]);
        mark_starts(exec.simd(), &line.valid, &mut flags);
        lanes::pack(exec.simd(), &flags, starts);

        let neighbours = grid.earlier(index);
        match neighbours[1] {
            Some(index) if index < strip.start => linker.load(index, &mut behind),
            Some(_) => behind = waiting.pop_front().unwrap_or_default(),
            None => {}
        }
        let planes = earlier.chunks_exact_mut(words(grid)).zip([&above, &behind]).zip(neighbours);
        for ((joined, other), _) in planes.filter(|(_, index)| index.is_some()) {
            linker.compare(&line, other, 0, &mut flags);
            keep_valid(exec.simd(), &line.valid, &other.valid, &mut flags);
            lanes::pack(exec.simd(), &flags, joined);
        }
        if index + grid.height() < strip.end {
            behind.samples.clone_from(&line.samples);
            behind.valid.clone_from(&line.valid);
            waiting.push_back(std::mem::take(&mut behind));
        }
        std::mem::swap(&mut line, &mut above);
        exec.tick(grid.lines())?;
    }
    Ok(())
}

/// Turns "is like its left neighbour" into "starts a run".
fn mark_starts(simd: Level, valid: &[bool], flags: &mut [bool]) {
    flags[0] = true;
    dispatch!(simd, _ => {
        for ((flag, &here), &left) in flags[1..].iter_mut().zip(&valid[1..]).zip(valid) {
            *flag = (here != left) | (here & !*flag);
        }
    });
}

fn keep_valid(simd: Level, a: &[bool], b: &[bool], flags: &mut [bool]) {
    dispatch!(simd, _ => {
        for ((flag, &a), &b) in flags.iter_mut().zip(a).zip(b) {
            *flag &= a & b;
        }
    });
}
