//! What to survey of a scene.

use std::ops::Range;

use super::tiling::check_scene;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::tree;

/// Chooses the windows of a scene's sample. Each is a range of indices along each axis.
///
/// A scene of up to 2^24 pixels has one window, which is all of it. A larger one has 2^22 pixels in windows of
/// one shape, spread over the parts that are not blank. To find those, `are_blank` is given batches of windows,
/// and says of each whether it [`is_blank`]. It is asked about 2^30 pixels at most.
///
/// One call of [`SupTree`](crate::SupTree) takes the same sample to find blobs or cells, so the tiles agree with it.
///
/// ```
/// let is_left = |window: &Vec<std::ops::Range<usize>>| window[1].start < 15_000;
/// let windows = modeseg::scene::sample_windows(&[20_000, 30_000], |batch| {
///     Ok::<_, modeseg::Error>(batch.iter().map(is_left).collect())
/// })?;
/// assert!(windows.len() >= 4 && !windows.iter().any(is_left));
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// As [`Tiling::new`](super::Tiling::new), and those of `are_blank`.
pub fn sample_windows<E: From<Error>>(
    shape: &[usize],
    are_blank: impl FnMut(&[Vec<Range<usize>>]) -> Result<Vec<bool>, E>,
) -> Result<Vec<Vec<Range<usize>>>, E> {
    check_scene(shape)?;
    if shape.iter().product::<usize>() <= tree::WHOLE_PIXELS {
        return Ok(vec![shape.iter().map(|&extent| 0..extent).collect()]);
    }
    tree::choose_windows(shape, are_blank)
}

/// Whether a `window` shows nothing but a level and its noise, or is all left out.
///
/// # Errors
/// [`Error::Cancelled`].
pub fn is_blank(window: &Raster<'_>, control: &Control<'_>) -> Result<bool> {
    Exec::run(control, |exec| tree::is_blank(window, exec))
}
