//! Where to look at a scene that is too large to survey whole.

use std::ops::Range;

use super::tiling::check_scene;
use crate::error::Result;

/// A scene of up to this many pixels is its own sample.
const WHOLE: usize = 1 << 24;
/// About the pixels of a window, and the most windows.
const WINDOW: usize = 1 << 20;
const MOST: usize = 1024;
/// Steps whose multiples, modulo 1, fill a square and a cube evenly: the inverse powers of the roots of
/// x^3 = x + 1 and x^4 = x + 1.
const SQUARE_STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
const CUBE_STEPS: [f64; 3] =
    [0.819_172_513_396_164_4, 0.671_043_606_703_789_2, 0.549_700_477_901_970_2];

/// Windows of one shape to take a scene's sample from, in an order of which any start is evenly spread.
///
/// A scene of up to 2^24 pixels has one window, which is all of it. A larger one has up to 1,024, of about a
/// million pixels each. Sixteen are enough. In a sparse scene, pass over those that show only the ground.
///
/// ```
/// let windows = modeseg::scene::sample_windows(&[20_000, 30_000])?;
/// assert_eq!((windows[0][0].len(), windows[0][1].len()), (1024, 1024));
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// As [`Tiling::new`](super::Tiling::new).
pub fn sample_windows(shape: &[usize]) -> Result<Vec<Vec<Range<usize>>>> {
    check_scene(shape)?;
    if shape.iter().product::<usize>() <= WHOLE {
        return Ok(vec![shape.iter().map(|&extent| 0..extent).collect()]);
    }
    let sides_up_to = |side: usize| shape.iter().map(move |&extent| extent.min(side));
    let side = (1..=WINDOW).find(|&side| sides_up_to(side).product::<usize>() >= WINDOW);
    let sides = Vec::from_iter(sides_up_to(side.unwrap_or(WINDOW)));

    let steps = if shape.len() == 2 { &SQUARE_STEPS[..] } else { &CUBE_STEPS[..] };
    let window = |turn: usize| {
        let range = |axis: usize| {
            let count = shape[axis] / sides[axis];
            let place = ((0.5 + turn as f64 * steps[axis]).fract() * count as f64) as usize;
            let start = place * (shape[axis] / count) + (shape[axis] / count - sides[axis]) / 2;
            start..start + sides[axis]
        };
        Vec::from_iter((0..shape.len()).map(range))
    };
    let mut seen = foldhash::HashSet::default();
    Ok((0..8 * MOST).map(window).filter(|window| seen.insert(window.clone())).take(MOST).collect())
}
