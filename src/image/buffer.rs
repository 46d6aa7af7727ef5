//! The memory of planes. Each thread keeps a little of it for reuse, as clearing fresh planes would take a
//! tenth of a small picture's time.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::LANES;

/// The most floats that a thread keeps, and in how many buffers.
const KEPT: usize = 3 << 20;
const MOST_SPARES: usize = 48;
/// Larger buffers are not kept.
const LARGEST: usize = KEPT / 4;

thread_local! {
    /// The latest are last.
    static SPARES: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

/// Floats that start on a cache line, so that no vector at a whole column lies across two.
#[derive(Clone)]
pub(super) struct Buffer {
    padded: Vec<f32>,
    start: usize,
}

impl Buffer {
    /// Its values are arbitrary.
    pub fn new(len: usize) -> Self {
        let room = len + LANES;
        let spare = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            if room > LARGEST {
                // A large picture has no use for them, and needs the memory.
                *spares = Vec::new();
            }
            let fits = |spare: &Vec<f32>| (room..=room + room / 4).contains(&spare.capacity());
            spares.iter().rposition(fits).map(|index| spares.remove(index))
        });
        let mut padded = spare.ok().flatten().unwrap_or_else(|| vec![0.0; room]);
        let start = padded.as_ptr().align_offset(LANES * size_of::<f32>()).min(LANES);
        padded.resize(start + len, 0.0);
        if cfg!(debug_assertions) {
            // Tests then fail if anything relies on what was here.
            padded.fill(f32::INFINITY);
        }
        Self { padded, start }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.padded.capacity() > LARGEST {
            return;
        }
        // A thread that is ending has no spares.
        let _ = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            spares.push(std::mem::take(&mut self.padded));
            while spares.len() > MOST_SPARES
                || spares.iter().map(Vec::capacity).sum::<usize>() > KEPT
            {
                spares.remove(0);
            }
        });
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.padded[self.start..]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.padded[self.start..]
    }
}
