//! Straightens outlines by the fewest shortcuts, each shared border once.
//!
//! First, some corners move a pixel to a point that no border touches, which lets shortcuts be longer. The two
//! sides at such a corner then tilt within the pixels beside them, where they can cross no other side.
//!
//! Then a shortcut is taken only if it sweeps over no corner of another border, or of another part of its own.
//! Borders can then neither cross nor change sides, whatever the order in which they are done. A shortcut that
//! fails is split at its farthest corner.

mod geometry;
mod shortcuts;

use foldhash::{HashMap, HashSet};

use self::geometry::{Point, Points, squared_distance, winding};
use self::shortcuts::fewest_shortcuts;
use crate::error::Result;
use crate::exec::Exec;

/// A ring without its repeated first corner, and which of its corners are junctions, where a border must end.
type Ring<'a> = (&'a [Point], &'a [bool]);

pub(super) struct Simplified {
    tolerance: f64,
    corners: Points,
    kept: Points,
    moves: HashMap<Point, Point>,
    /// The straight lines between two junctions, of which there may be no second.
    chords: HashSet<[Point; 2]>,
}

impl Simplified {
    pub fn new<'a>(
        shape: [usize; 2],
        rings: impl ExactSizeIterator<Item = Ring<'a>> + Clone,
        tolerance: f64,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let [corners, kept, mut touched] = [(); 3].map(|()| Points::new(shape));
        let (moves, chords) = Default::default();
        let mut outcome = Self { tolerance, corners, kept, moves, chords };
        let mut may_move = tolerance >= 1.0;
        for (ring, is_junction) in rings.clone() {
            for (index, &corner) in ring.iter().enumerate() {
                let next = (index + 1) % ring.len();
                let [low, high] = ordered(corner, ring[next]);
                outcome.corners.set(corner, true);
                outcome
                    .chords
                    .extend((is_junction[index] && is_junction[next]).then_some([low, high]));
                // Outlines that were straightened before do not keep to the pixels' sides.
                may_move &= low[0] == high[0] || low[1] == high[1];
                if may_move {
                    (low[0]..=high[0]).for_each(|x| touched.set([x, low[1]], true));
                    (low[1]..=high[1]).for_each(|y| touched.set([low[0], y], true));
                }
            }
        }
        for_each_border(shape, rings.clone(), exec.part(0.7), |border| {
            let is_free = |at| may_move && touched.spans(at) && !touched.has(at);
            for (index, at) in fewest_shortcuts(border, tolerance, is_free) {
                outcome.kept.set(border[index], true);
                // Two corners of one border may want the same point, and then the second stays.
                if at != border[index] && !touched.has(at) {
                    touched.set(at, true);
                    outcome.corners.set(border[index], false);
                    outcome.corners.set(at, true);
                    outcome.moves.insert(border[index], at);
                }
            }
        })?;
        for_each_border(shape, rings, exec.part(0.3), |border| {
            outcome.split_unsafe_shortcuts(border)
        })?;
        Ok(outcome)
    }

    /// Where a corner is now, if it stays.
    pub fn place_of(&self, corner: Point) -> Option<Point> {
        self.kept.has(corner).then(|| self.moves.get(&corner).copied().unwrap_or(corner))
    }

    fn split_unsafe_shortcuts(&mut self, exact: &[Point]) {
        let border = Vec::from_iter(exact.iter().map(|&at| self.place_of(at).unwrap_or(at)));
        let (last, is_loop) = (border.len() - 1, border.first() == border.last());
        let kept = Vec::from_iter((0..=last).filter(|&index| self.kept.has(exact[index])));
        let mut parts = Vec::from_iter(kept.windows(2).map(|pair| (pair[0], pair[1])));
        if is_loop {
            // It must not collapse onto its first or last side.
            self.chords.extend([1, last - 1].map(|next| ordered(border[0], border[next])));
        }
        while let Some((start, end)) = parts.pop() {
            let (part, chord) = (&border[start..=end], ordered(border[start], border[end]));
            let distances =
                (start + 1..end).map(|index| (squared_distance(border[index], chord), index));
            // Of equally far corners the middle one, which keeps the depth low on a regular pattern.
            let middle = |index: usize| std::cmp::Reverse(index.abs_diff(start.midpoint(end)));
            let Some((distance, farthest)) =
                distances.max_by(|a, b| a.0.total_cmp(&b.0).then(middle(a.1).cmp(&middle(b.1))))
            else {
                continue;
            };
            let could_repeat = end - start == last || is_loop;
            if chord[0] == chord[1]
                || distance > self.tolerance * self.tolerance
                || self.sweeps_a_corner(part, distance.sqrt())
                || (could_repeat && !self.chords.insert(chord))
            {
                self.kept.set(border[farthest], true);
                parts.extend([(start, farthest), (farthest, end)]);
            }
        }
    }

    /// Whether another corner lies between `part` and the line between its ends, or on that. All of `part` is
    /// within `reach` of the line.
    fn sweeps_a_corner(&mut self, part: &[Point], reach: f64) -> bool {
        part.iter().for_each(|&corner| self.corners.set(corner, false));
        let (a, b) = (part[0], part[part.len() - 1]);
        let [low, high] = [u32::min, u32::max].map(|pick| {
            [0, 1].map(|axis| part.iter().fold(a[axis], |own, corner| pick(own, corner[axis])))
        });
        let [dx, dy] = [0, 1].map(|axis| f64::from(b[axis]) - f64::from(a[axis]));
        let half_width = (reach + 0.5) * (dx * dx + dy * dy).sqrt() / dy.abs();
        let sweeps = (low[1]..=high[1]).any(|y| {
            let centre = f64::from(a[0]) + dx / dy * (f64::from(y) - f64::from(a[1]));
            let [left, right] = if dy == 0.0 {
                [0, u32::MAX]
            } else {
                [centre - half_width, centre + half_width + 1.0].map(|x| x as u32)
            };
            (left.max(low[0])..=right.min(high[0])).any(|x| {
                self.corners.has([x, y])
                    && (squared_distance([x, y], [a, b]) == 0.0 || winding(part, [x, y]) != 0)
            })
        });
        part.iter().for_each(|&corner| self.corners.set(corner, true));
        sweeps
    }
}

fn ordered(a: Point, b: Point) -> [Point; 2] {
    [a.min(b), a.max(b)]
}

/// Visits each border from junction to junction once, though two rings may run along it.
fn for_each_border<'a>(
    shape: [usize; 2],
    rings: impl ExactSizeIterator<Item = Ring<'a>>,
    exec: Exec<'_>,
    mut visit: impl FnMut(&[Point]),
) -> Result<()> {
    let (count, mut border, mut done) = (rings.len(), Vec::new(), Points::new(shape));
    for (ring, is_junction) in rings {
        let first = is_junction.iter().position(|&is_junction| is_junction).unwrap_or(0);
        for index in (first..ring.len()).chain(0..=first) {
            border.push(ring[index]);
            if border.len() > 1 && (is_junction[index] || index == first) {
                if border.len() == 2 || !done.has(border[1]) {
                    border.iter().for_each(|&corner| done.set(corner, true));
                    visit(&border);
                }
                border.drain(..border.len() - 1);
            }
        }
        border.clear();
        exec.tick(count)?;
    }
    Ok(())
}
