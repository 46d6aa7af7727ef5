//! The native part of the Python package: the crate's public API over NumPy arrays.
//!
//! The Python modules check types and give defaults. Values are checked by the crate.

#![forbid(unsafe_code)]

mod arrays;
mod methods;
mod points;
mod regions;
mod run;
mod scene;
mod tree;

/// Dask's workers tell glibc to give freed memory back at once, and mapping it again for every plane of every
/// tile then takes a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::methods::{Levels, classify, mma, sup};
    #[pymodule_export]
    use super::points::cluster;
    #[pymodule_export]
    use super::regions::{adjacency, connected, measure, outlines, palette, score, score_objects};
    #[pymodule_export]
    use super::scene::{Scene, Tiling, combine, is_blank, paint, sample_windows};
    #[pymodule_export]
    use super::tree::{Hierarchy, Model, Tree};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
