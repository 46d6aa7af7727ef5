//! Seeded properties that hold each fast path to a plain transcription of its method.
//!
//! They live inside the crate because they force each SIMD level and tiny strips.

pub(crate) mod cases;
pub(crate) mod image;
pub(crate) mod machines;
mod mma;
mod points;
mod products;
mod promises;
mod raster;
mod regions;
mod sup;
mod tree;

use proptest::test_runner::{Config, RngSeed};

pub(crate) fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
