//! Generated training scenes with known answers. The seed alone decides a scene.

mod blobs;
mod draw;
mod figures;
mod graphics;
mod membranes;
mod photo;
mod plain;
mod print;

use modeseg::ndarray::{Array3, Array4};

pub use blobs::{blob_volume, blobs};
pub use figures::figure;
pub use graphics::{badge, graphics, label_mask, label_volume, page, sign};
pub use membranes::{membrane_volume, membranes};
pub use photo::{cutouts, organ, photo, photo_volume, quiet, ramp, solids, spots, straw, terraces};
pub use plain::{balls, blank, confetti, discs, distant_spots, flat, medals, ruled};
pub use print::{banded, cards, hinted, typeset};

/// A picture and its true regions.
#[derive(Debug)]
pub struct Scene {
    /// Indexed by z, y, x and channel, of which there are 1 or 3. Depth 1 is an image.
    pub pixels: Array4<u8>,
    pub spacing: [f64; 3],
    /// Regions count from 1, and each is 4-connected (6-connected in a volume).
    pub truth: Array3<u32>,
    /// Whether there is a ground. It is 0, and may be in several pieces.
    pub has_ground: bool,
}

/// A seeded SplitMix64 generator.
#[derive(Debug)]
pub struct Random {
    state: u64,
    spare_gaussian: Option<f64>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { state: seed, spare_gaussian: None }
    }

    /// A stream for each kind, so that scenes of one seed are unrelated.
    fn for_kind(kind: &str, seed: u64) -> Self {
        Self::new(kind.bytes().fold(seed, |seed, byte| Self::new(seed ^ u64::from(byte)).bits()))
    }

    fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    pub fn uniform(&mut self, lo: f64, hi: f64) -> f64 {
        lo + (hi - lo) * ((self.bits() >> 11) as f64 / (1_u64 << 53) as f64)
    }

    pub fn log_uniform(&mut self, lo: f64, hi: f64) -> f64 {
        self.uniform(lo.ln(), hi.ln()).exp()
    }

    /// Unit Gaussian noise, by Marsaglia's polar method.
    pub fn gaussian(&mut self) -> f64 {
        self.spare_gaussian.take().unwrap_or_else(|| {
            loop {
                let (u, v) = (self.uniform(-1.0, 1.0), self.uniform(-1.0, 1.0));
                let square = u * u + v * v;
                if square > 0.0 && square < 1.0 {
                    let scale = (-2.0 * square.ln() / square).sqrt();
                    self.spare_gaussian = Some(v * scale);
                    break u * scale;
                }
            }
        })
    }

    pub fn chance(&mut self, p: f64) -> bool {
        self.uniform(0.0, 1.0) < p
    }

    /// Both ends are included.
    pub fn integer(&mut self, lo: usize, hi: usize) -> usize {
        lo + (self.bits() % (hi - lo + 1) as u64) as usize
    }

    /// The strength of an effect that is present with probability `p`, and otherwise 0.
    pub fn sometimes(&mut self, p: f64, lo: f64, hi: f64) -> f64 {
        if self.chance(p) { self.uniform(lo, hi) } else { 0.0 }
    }

    fn sign(&mut self) -> f64 {
        if self.chance(0.5) { 1.0 } else { -1.0 }
    }
}
