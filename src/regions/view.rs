//! Anyone's labels, borrowed, and their way into runs.

use ndarray::{ArrayRef, Axis, Dimension};

use super::links::words;
use super::{Equal, Links, Runs};
use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::raster::{Gather, Grid, Line, View};

/// Labels with any strides, of which 0 is left out.
#[derive(Clone, Copy)]
pub(crate) struct LabelView<'a> {
    pub grid: Grid,
    view: View<'a, u32>,
}

impl<'a> LabelView<'a> {
    pub fn new<D: Dimension>(labels: &'a ArrayRef<u32, D>) -> Result<Self> {
        let (grid, mut view) = (Grid::new(labels.shape())?, labels.view().into_dyn());
        if view.ndim() == 2 {
            view.insert_axis_inplace(Axis(0));
        }
        let view = view.insert_axis(Axis(3)).into_dimensionality().expect("there are four axes");
        Ok(Self { grid, view })
    }

    pub fn at(self, (line, x): (usize, usize)) -> u32 {
        let (z, y) = self.grid.position(line);
        self.view[[z, y, x, 0]]
    }

    /// A region for each connected piece of each label.
    pub fn pieces(self, exec: Exec<'_>) -> Result<Runs> {
        let (grid, simd) = (self.grid, exec.simd());
        let links = Links::of(grid, 1, exec.part(0.5), || {
            let mut labels = Gather::new(self.view, grid, simd);
            Equal::new(simd, move |index, line: &mut Line<u32>| {
                labels.load(index);
                line.resize(1, grid.width());
                line.samples.copy_from_slice(labels.samples());
                lanes::map(simd, &line.samples, &mut line.valid, |label| label != 0);
            })
        })?;
        Runs::connect(links, exec.part(0.5))
    }

    /// A region for each label that occurs, whether or not it is connected, numbered by rising label.
    /// Also each number's label, after 0 for 0.
    pub fn groups(self, exec: Exec<'_>) -> Result<(Runs, Vec<u32>)> {
        let (grid, simd) = (self.grid, exec.simd());
        let (mut lines, mut changes) =
            (Gather::new(self.view, grid, simd), vec![true; grid.width()]);
        let (mut starts, mut before, mut labels) =
            (vec![0; grid.lines() * words(grid)], vec![0], vec![0]);
        for (index, starts) in starts.chunks_exact_mut(words(grid)).enumerate() {
            lines.load(index);
            let line = lines.samples();
            lanes::mark_changes(simd, line, &line[1..], &mut changes[1..]);
            lanes::pack(simd, &changes, starts);
            lanes::for_each_one(starts, |x| labels.push(line[x]));
            before.push(labels.len() as u32 - 1);
            exec.tick(grid.lines())?;
        }
        let names = close_gaps(&mut labels);
        Ok((Runs { grid, count: names.len() as u32 - 1, starts, before, labels }, names))
    }
}

/// Replaces each label by its rank among those that occur, and returns those.
pub(super) fn close_gaps(labels: &mut [u32]) -> Vec<u32> {
    let highest = labels.iter().fold(0, |highest, &label| label.max(highest)) as usize;
    if highest / 4 > labels.len() {
        let mut names = labels.to_vec();
        names.sort_unstable();
        names.dedup();
        for label in labels {
            *label = names.partition_point(|name| name < label) as u32;
        }
        return names;
    }
    let (mut ranks, mut names) = (vec![0; highest + 1], Vec::new());
    labels.iter().for_each(|&label| ranks[label as usize] = 1);
    for (label, rank) in ranks.iter_mut().enumerate().filter(|(_, rank)| **rank == 1) {
        *rank = names.len() as u32;
        names.push(label as u32);
    }
    if names.len() < ranks.len() {
        labels.iter_mut().for_each(|label| *label = ranks[*label as usize]);
    }
    names
}

/// Where `label` is among `names`, which rise from 0.
pub(super) fn index_of(names: &[u32], label: u32) -> Option<usize> {
    match names.get(label as usize) {
        Some(&name) if name == label => Some(label as usize),
        _ => names.binary_search(&label).ok(),
    }
}
