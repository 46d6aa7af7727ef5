//! A region's centroid and covariance, and how it compares with the ellipse that has them.

use std::f32::consts::PI;

use crate::regions::Runs;
use crate::tree::block::Block;

/// The axes, of (z, y, x), of each entry of a covariance.
const ENTRIES: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    centroid: [f32; 3],
    covariance: [f32; 6],
}

pub(super) struct Shape {
    /// The outline against the size, which is 1 for a ball.
    pub roughness: f32,
    /// 1 for a ball.
    pub elongation: f32,
    /// 0 for any ellipse, and more for a region with a neck or a hole.
    pub hollowness: f32,
}

impl Moments {
    /// Those of each leaf, in the working image's unit.
    pub fn of(block: &Block<'_>, leaves: &Runs) -> Vec<Self> {
        let sides = block.window.pixel_sides;
        let mut all = vec![(Self::default(), 0.0); leaves.count as usize + 1];
        for line in block.overlap[0]..leaves.grid.lines() {
            let (z, y) = block.picture.raster.grid.position(block.window.first_line() + line);
            leaves.for_each_run(line, |leaf, columns| {
                let (length, x) =
                    (columns.len() as f32, 0.5 * (columns.start + columns.end) as f32);
                let [depth, height, width] = [sides[0], sides[1], sides[2] * length];
                let run = Self {
                    centroid: [z as f32 * sides[0], y as f32 * sides[1], x * sides[2]],
                    covariance: [depth, height, width, 0.0, 0.0, 0.0]
                        .map(|side| side * side / 12.0),
                };
                let (moments, pixels) = &mut all[leaf as usize];
                *pixels += length;
                moments.pool(&run, length / *pixels);
            });
        }
        all.into_iter().map(|(moments, _)| moments).collect()
    }

    /// The parallel axis theorem.
    #[inline(always)]
    pub fn pool(&mut self, other: &Self, share: f32) {
        let apart = [0, 1, 2].map(|axis| other.centroid[axis] - self.centroid[axis]);
        for ((ours, theirs), (a, b)) in
            self.covariance.iter_mut().zip(other.covariance).zip(ENTRIES)
        {
            *ours += share * (theirs - *ours + (1.0 - share) * apart[a] * apart[b]);
        }
        (0..3).for_each(|axis| self.centroid[axis] += share * apart[axis]);
    }

    /// The `outline` runs along the sides of pixels, so that of a disc is a square's.
    #[inline(always)]
    pub fn against_ellipse(&self, size: f32, outline: f32, is_volume: bool) -> Shape {
        let [zz, yy, xx, zy, zx, yx] = self.covariance;
        let minor = yy * xx - yx * yx;
        if !is_volume {
            let mean = 0.5 * (yy + xx);
            return Shape {
                roughness: outline * outline / size * (PI / 64.0),
                elongation: mean * mean / minor,
                hollowness: 4.0 * PI * minor.abs().sqrt() / size - 1.0,
            };
        }
        let determinant = zz * minor - zy * (zy * xx - yx * zx) + zx * (zy * yx - yy * zx);
        let (mean, per_size) = ((zz + yy + xx) / 3.0, outline / size);
        Shape {
            roughness: per_size * per_size * outline / (121.5 * PI),
            elongation: mean * mean * mean / determinant,
            hollowness: 4.0 / 3.0 * PI * (125.0 * determinant.abs()).sqrt() / size - 1.0,
        }
    }
}
