//! The gradient and the Hessian, reduced to numbers that no rotation changes.

use fearless_simd::{f32x16, prelude::*};

use super::planes::{Planes, Row, RowsMut};
use crate::error::Result;
use crate::exec::{Exec, dispatch};

/// The rows around one line of one channel, a step apart.
#[derive(Clone, Copy)]
pub(crate) struct Stencil<'a> {
    /// By their offsets along z and y.
    rows: [[Row<'a>; 3]; 3],
    across: isize,
    /// Turns a difference along each axis into one over a step.
    gains: [f32; 3],
    is_volume: bool,
}

/// A plane's shape at 16 cells. Derivatives are per step.
#[derive(Clone, Copy)]
pub(crate) struct Jet<S: Simd> {
    pub value: f32x16<S>,
    /// The gradient's length.
    pub slope: f32x16<S>,
    /// The mean of the Hessian's eigenvalues.
    pub curvature: f32x16<S>,
    /// Their standard deviation, which is high on ridges and saddles.
    pub anisotropy: f32x16<S>,
    /// The second derivative along the gradient, which changes sign on an edge.
    pub inflection: f32x16<S>,
}

impl<'a> Stencil<'a> {
    #[inline(always)]
    pub fn new(planes: &'a Planes, line: usize, channel: usize, step: usize) -> Self {
        let (grid, is_volume) = (planes.grid, planes.grid.depth() > 1);
        let steps = planes.pitch.map(|pitch| ((step as f32 / pitch + 0.5) as isize).max(1));
        let mut rows = [planes.rows_around(line, channel, steps[1]); 3];
        if is_volume {
            rows[0] = planes.rows_around(grid.clamped(line, 0, -steps[0]), channel, steps[1]);
            rows[2] = planes.rows_around(grid.clamped(line, 0, steps[0]), channel, steps[1]);
        }
        let gains = [0, 1, 2].map(|axis| step as f32 / (steps[axis] as f32 * planes.pitch[axis]));
        Self { rows, across: steps[2], gains, is_volume }
    }

    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, x: usize, [dz, dy, dx]: [isize; 3]) -> f32x16<S> {
        self.rows[(dz + 1) as usize][(dy + 1) as usize].shifted(simd, x, dx * self.across)
    }

    #[inline(always)]
    pub fn value<S: Simd>(&self, simd: S, x: usize) -> f32x16<S> {
        self.at(simd, x, [0, 0, 0])
    }

    /// Along z, y and x.
    #[inline(always)]
    pub fn gradient<S: Simd>(&self, simd: S, x: usize) -> [f32x16<S>; 3] {
        let dz = match self.is_volume {
            true => self.at(simd, x, [1, 0, 0]) - self.at(simd, x, [-1, 0, 0]),
            false => f32x16::splat(simd, 0.0),
        };
        let dy = self.at(simd, x, [0, 1, 0]) - self.at(simd, x, [0, -1, 0]);
        let dx = self.at(simd, x, [0, 0, 1]) - self.at(simd, x, [0, 0, -1]);
        [dz * (0.5 * self.gains[0]), dy * (0.5 * self.gains[1]), dx * (0.5 * self.gains[2])]
    }

    /// Adds the square of `weight` times the gradient's length to each column of `squares`.
    #[inline(always)]
    fn add_squared_slopes(&self, weight: f32, squares: &mut [f32]) {
        let gains = self.gains.map(|gain| 0.5 * gain * weight);
        let [[_, front, _], [above, own, below], [_, back, _]] = self.rows;
        let sides = above.starting_at(0).iter().zip(below.starting_at(0));
        let sides =
            sides.zip(own.starting_at(-self.across).iter().zip(own.starting_at(self.across)));
        for (square, ((above, below), (left, right))) in squares.iter_mut().zip(sides) {
            let (dy, dx) = ((below - above) * gains[1], (right - left) * gains[2]);
            *square += dy * dy + dx * dx;
        }
        if self.is_volume {
            let sides = front.starting_at(0).iter().zip(back.starting_at(0));
            for (square, (front, back)) in squares.iter_mut().zip(sides) {
                let dz = (back - front) * gains[0];
                *square += dz * dz;
            }
        }
    }

    /// The second derivative along one axis.
    #[inline(always)]
    pub fn second<S: Simd>(&self, simd: S, x: usize, axis: usize) -> f32x16<S> {
        let (mut after, mut before) = ([0; 3], [0; 3]);
        (after[axis], before[axis]) = (1, -1);
        (self.at(simd, x, after) + self.at(simd, x, before) - self.value(simd, x) * 2.0)
            * (self.gains[axis] * self.gains[axis])
    }

    #[inline(always)]
    fn mixed<S: Simd>(&self, simd: S, x: usize, a: usize, b: usize) -> f32x16<S> {
        let mut corners = [[0; 3]; 4];
        for (corner, (along_a, along_b)) in [(1, 1), (-1, -1), (1, -1), (-1, 1)].iter().enumerate()
        {
            (corners[corner][a], corners[corner][b]) = (*along_a, *along_b);
        }
        let diagonal = self.at(simd, x, corners[0]) + self.at(simd, x, corners[1]);
        (diagonal - (self.at(simd, x, corners[2]) + self.at(simd, x, corners[3])))
            * (0.25 * self.gains[a] * self.gains[b])
    }

    #[inline(always)]
    pub fn jet<S: Simd>(&self, simd: S, x: usize) -> Jet<S> {
        let [z, y, dx] = self.gradient(simd, x);
        let (yy, xx, yx) =
            (self.second(simd, x, 1), self.second(simd, x, 2), self.mixed(simd, x, 1, 2));
        let (mut trace, mut squares) = (yy + xx, yy * yy + xx * xx + yx * yx * 2.0);
        let mut along = y * y * yy + dx * dx * xx + y * dx * yx * 2.0;
        if self.is_volume {
            let (zz, zy, zx) =
                (self.second(simd, x, 0), self.mixed(simd, x, 0, 1), self.mixed(simd, x, 0, 2));
            trace += zz;
            squares += zz * zz + (zy * zy + zx * zx) * 2.0;
            along += z * (z * zz + (y * zy + dx * zx) * 2.0);
        }
        let per_axis = if self.is_volume { 1.0 / 3.0 } else { 0.5 };
        let (curvature, squared_slope) = (trace * per_axis, z * z + y * y + dx * dx);
        Jet {
            value: self.value(simd, x),
            slope: squared_slope.sqrt(),
            curvature,
            anisotropy: (squares * per_axis - curvature * curvature).abs().sqrt(),
            inflection: along / (squared_slope + 1e-9),
        }
    }
}

impl Planes {
    /// The gradient's length per `step`, over all channels with these `weights`.
    pub fn gradient(&self, step: usize, weights: [f32; 3], exec: Exec<'_>) -> Result<Self> {
        Self::build(self.layout(), 1, self.channels, exec, || {
            |line, output: &mut RowsMut<'_>| {
                let squares = output.row(0);
                dispatch!(exec.simd(), _ => {
                    squares.fill(0.0);
                    for (channel, weight) in (0..self.channels).zip(weights) {
                        Stencil::new(self, line, channel, step).add_squared_slopes(weight, squares);
                    }
                    squares.iter_mut().for_each(|square| *square = square.sqrt());
                })
            }
        })
    }
}
