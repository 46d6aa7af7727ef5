//! Every way of running a call that must not change its result.

use crate::exec::{FORCED, Level, Machine};

fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lesser = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lesser = [None];
    lesser.into_iter().flatten().chain([best]).collect()
}

#[cfg(feature = "rayon")]
fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[cfg(not(feature = "rayon"))]
fn on_threads<R>(_: usize, work: impl FnOnce() -> R) -> R {
    work()
}

/// The result of `work`, which must be the same at every SIMD level, thread count and batch size.
pub fn everywhere<R: PartialEq + Send>(work: impl Fn() -> R + Sync) -> R {
    let expected = work();
    let (levels, pools) = (simd_levels(), [(1, 1), (2, usize::MAX), (3, 4), (7, 9)]);
    for turn in 0..levels.len().max(pools.len()) {
        let (simd, (threads, batch)) = (levels[turn % levels.len()], pools[turn % pools.len()]);
        let machine = Machine { simd, grain: 1, batch };
        let found = on_threads(threads, || {
            FORCED.set(Some(machine));
            let found = work();
            FORCED.set(None);
            found
        });
        assert!(found == expected, "the result differs on {threads} threads with {machine:?}");
    }
    expected
}
