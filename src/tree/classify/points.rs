//! The pixels that the classes are fitted to.

use foldhash::HashSet;

use crate::image::Planes;
use crate::random::Random;

const POINTS: f64 = 20_000.0;
/// A pixel that lies between two neighbours, by more than these levels and multiples of the noise from each,
/// is a mixture and counts for little.
const MIXED_LEVELS: f32 = 4.0;
const MIXED_NOISE: f32 = 12.0;

#[derive(Clone)]
pub(super) struct Points {
    /// A row for each channel.
    pub levels: Vec<Vec<f32>>,
    /// Along (z, y, x).
    pub places: Vec<[f32; 3]>,
    pub weights: Vec<f32>,
}

impl Points {
    pub fn none(planes: &Planes) -> Self {
        Self { levels: vec![Vec::new(); planes.channels], places: Vec::new(), weights: Vec::new() }
    }

    /// From all over the valid pixels, which are about this `share` of all.
    pub fn sample(planes: &Planes, share: f64, noise: f32) -> Self {
        let (grid, width, mut random) = (planes.grid, planes.grid.width(), Random(0));
        let mut points = Self::none(planes);
        let (step, mixed) = (
            ((grid.pixels() as f64 * share / POINTS) as usize).max(1),
            MIXED_LEVELS + MIXED_NOISE * noise,
        );
        for first in (0..grid.pixels()).step_by(step) {
            let index = (first + random.below(step)).min(grid.pixels() - 1);
            let (line, x) = (index / width, index % width);
            let betweenness = |axis: usize| {
                let [before, after] =
                    [-1, 1].map(|offset| neighbour(planes, (line, x), axis, offset));
                let product = |channel| {
                    let [a, own, b] =
                        [before, (line, x), after].map(|(line, x)| planes.row(line, channel)[x]);
                    (own - a) * (b - own)
                };
                (0..planes.channels).map(product).sum::<f32>() / (mixed * mixed)
            };
            if !planes.row(line, 0)[x].is_nan() {
                let most = (0..3)
                    .map(betweenness)
                    .fold(0.0, |most, own| if own > most { own } else { most });
                points.push(planes, (line, x), 1.0 / (1.0 + most * most) + 1e-4);
            }
        }
        points
    }

    fn push(&mut self, planes: &Planes, (line, x): (usize, usize), weight: f32) {
        let (z, y) = planes.grid.position(line);
        self.levels
            .iter_mut()
            .enumerate()
            .for_each(|(channel, row)| row.push(planes.row(line, channel)[x]));
        self.places.push([z, y, x].map(|at| at as f32));
        self.weights.push(weight);
    }

    /// Adds a pixel of each of the first `count` distinct values.
    pub fn with_distinct(mut self, planes: &Planes, count: usize) -> Self {
        let mut seen = HashSet::default();
        for line in 0..planes.grid.lines() {
            let rows =
                Vec::from_iter((0..planes.channels).map(|channel| planes.row(line, channel)));
            for x in (0..planes.grid.width()).filter(|&x| {
                !rows[0][x].is_nan() && (x == 0 || rows.iter().any(|row| row[x] != row[x - 1]))
            }) {
                if seen.insert(Vec::from_iter(rows.iter().map(|row| (row[x] + 0.0).to_bits()))) {
                    self.push(planes, (line, x), 1.0);
                }
                if seen.len() == count {
                    return self;
                }
            }
        }
        self
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// About `count` of them.
    pub fn thinned(&self, count: usize) -> Self {
        fn every<T: Copy>(values: &[T], step: usize) -> Vec<T> {
            values.iter().copied().step_by(step).collect()
        }
        let step = self.len().div_ceil(count).max(1);
        Self {
            levels: self.levels.iter().map(|row| every(row, step)).collect(),
            places: every(&self.places, step),
            weights: every(&self.weights, step),
        }
    }
}

/// The line and column one pixel away along an axis, or its own at the rim.
pub(super) fn neighbour(
    planes: &Planes,
    (line, x): (usize, usize),
    axis: usize,
    offset: isize,
) -> (usize, usize) {
    match axis {
        2 => (line, x.saturating_add_signed(offset).min(planes.grid.width() - 1)),
        _ => (planes.grid.clamped(line, axis, offset), x),
    }
}
