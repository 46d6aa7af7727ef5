//! The ellipse, or ellipsoid, that has a region's second moments.

use std::f64::consts::{FRAC_PI_4, PI};

/// Sums over a region's pixels, counted from its first one, so that they stay exact.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Moments {
    origin: [f64; 3],
    pub count: f64,
    sums: [f64; 3],
    /// Of zz, yy, xx, zy, zx and yx.
    products: [f64; 6],
}

const PAIRS: [[usize; 2]; 6] = [[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 2]];

#[derive(Clone, Copy, Default)]
pub(super) struct Ellipse {
    pub major: f64,
    pub minor: f64,
    pub orientation: f64,
}

impl Ellipse {
    pub fn eccentricity(self) -> f64 {
        let ratio = if self.major > 0.0 { self.minor / self.major } else { 1.0 };
        (1.0 - ratio * ratio).sqrt()
    }
}

impl Moments {
    pub fn moved_by(self, offset: [usize; 3]) -> Self {
        Self { origin: [0, 1, 2].map(|axis| self.origin[axis] + offset[axis] as f64), ..self }
    }

    /// Adds the pixels of another part of the region.
    pub fn append(&mut self, other: &Self) {
        let apart = [0, 1, 2].map(|axis| other.origin[axis] - self.origin[axis]);
        let sums = [0, 1, 2].map(|axis| other.sums[axis] + other.count * apart[axis]);
        for ((ours, theirs), [a, b]) in self.products.iter_mut().zip(other.products).zip(PAIRS) {
            *ours += theirs + apart[a] * sums[b] + apart[b] * other.sums[a];
        }
        (0..3).for_each(|axis| self.sums[axis] += sums[axis]);
        self.count += other.count;
    }

    /// Adds a run of `length` pixels from `start`, which is along (z, y, x).
    #[inline(always)]
    pub fn add(&mut self, start: [f64; 3], length: f64) {
        if self.count == 0.0 {
            self.origin = start;
        }
        let mut middle = [0, 1, 2].map(|axis| start[axis] - self.origin[axis]);
        middle[2] += 0.5 * (length - 1.0);
        self.count += length;
        (0..3).for_each(|axis| self.sums[axis] += length * middle[axis]);
        self.products
            .iter_mut()
            .zip(PAIRS)
            .for_each(|(sum, [a, b])| *sum += length * middle[a] * middle[b]);
        self.products[2] += length * (length * length - 1.0) / 12.0;
    }

    /// Along (z, y, x).
    pub fn centroid(&self, spacing: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| {
            (self.origin[axis] * self.count + self.sums[axis]) / self.count * spacing[axis]
        })
    }

    pub fn ellipse(&self, spacing: [f64; 3], is_volume: bool) -> Ellipse {
        let [zz, yy, xx, zy, zx, yx] = std::array::from_fn(|index| {
            let [a, b] = PAIRS[index];
            (self.count * self.products[index] - self.sums[a] * self.sums[b])
                / (self.count * self.count)
                * spacing[a]
                * spacing[b]
        });
        if !is_volume {
            let (mean, half_gap) = (yy.midpoint(xx), (0.5 * (yy - xx)).hypot(yx));
            let [major, minor] =
                [mean + half_gap, mean - half_gap].map(|variance| 4.0 * variance.max(0.0).sqrt());
            let diagonal = if yx > 0.0 { FRAC_PI_4 } else { -FRAC_PI_4 };
            return Ellipse {
                major,
                minor,
                orientation: if yy == xx { diagonal } else { 0.5 * (2.0 * yx).atan2(yy - xx) },
            };
        }
        // The eigenvalues of a symmetric matrix, from the angle of its characteristic cubic.
        let mean = (zz + yy + xx) / 3.0;
        let [a, b, c] = [zz, yy, xx].map(|variance| variance - mean);
        let spread = ((a * a + b * b + c * c + 2.0 * (zy * zy + zx * zx + yx * yx)) / 6.0).sqrt();
        let determinant = a * (b * c - yx * yx) - zy * (zy * c - yx * zx) + zx * (zy * yx - b * zx);
        let angle = if spread > 0.0 {
            (determinant / (2.0 * spread.powi(3))).clamp(-1.0, 1.0).acos() / 3.0
        } else {
            0.0
        };
        let [major, minor] = [angle, angle + 2.0 * PI / 3.0]
            .map(|angle| (20.0 * (mean + 2.0 * spread * angle.cos())).max(0.0).sqrt());
        Ellipse { major, minor, orientation: f64::NAN }
    }
}
