//! Undoes the differences that a writer took along each row.

use bytemuck::Pod;
use num_traits::WrappingAdd;

use crate::exec::lanes::with_channels;
use crate::io::description::swap_bytes;

pub(super) const NONE: usize = 1;
pub(super) const HORIZONTAL: usize = 2;
pub(super) const FLOATING_POINT: usize = 3;

/// Also puts the bytes in the machine's order. Pixels have `samples` of `size` bytes, and `row` is aligned
/// for those.
pub(super) fn undo(
    predictor: usize,
    [samples, size]: [usize; 2],
    is_big_endian: bool,
    row: &mut [u8],
) {
    if predictor == FLOATING_POINT {
        accumulate::<u8>(row, samples);
        // The highest bytes of all samples come first.
        let planes = row.to_vec();
        for (byte, plane) in planes.chunks_exact(row.len() / size).enumerate() {
            row.chunks_exact_mut(size).zip(plane).for_each(|(sample, &own)| sample[byte] = own);
        }
        return swap_bytes(row, size, true);
    }
    swap_bytes(row, size, is_big_endian);
    match (predictor, size) {
        (HORIZONTAL, 1) => accumulate::<u8>(row, samples),
        (HORIZONTAL, 2) => accumulate::<u16>(row, samples),
        (HORIZONTAL, 4) => accumulate::<u32>(row, samples),
        (HORIZONTAL, _) => accumulate::<u64>(row, samples),
        _ => {}
    }
}

fn accumulate<T: Pod + WrappingAdd>(row: &mut [u8], samples: usize) {
    let row: &mut [T] = bytemuck::cast_slice_mut(row);
    with_channels!(
        samples,
        for index in samples..row.len() {
            row[index] = row[index].wrapping_add(&row[index - samples]);
        }
    );
}
