//! Straightens outlines by the fewest shortcuts (Imai and Iri 1988), each shared border once.
//!
//! A shortcut is taken only if it sweeps over no corner of another border, or of another part of its own.
//! Borders can then neither cross nor change sides, whatever the order in which they are done. A shortcut that
//! fails is split at its farthest corner.

use foldhash::HashSet;

use crate::error::Result;
use crate::exec::Exec;

type Point = [u32; 2];

/// The most corners that one shortcut replaces, since its test takes time in their square.
const LONGEST_SHORTCUT: usize = 512;

/// A bit for each corner of a pixel.
pub(super) struct Points {
    bits: Vec<u64>,
    /// How many there are along x and y.
    sides: [usize; 2],
}

impl Points {
    pub fn new([height, width]: [usize; 2]) -> Self {
        Self {
            bits: vec![0; ((height + 1) * (width + 1)).div_ceil(64)],
            sides: [width + 1, height + 1],
        }
    }

    pub fn has(&self, [x, y]: Point) -> bool {
        let index = y as usize * self.sides[0] + x as usize;
        self.bits[index / 64] >> (index % 64) & 1 == 1
    }

    pub fn set(&mut self, [x, y]: Point, is_in: bool) {
        let index = y as usize * self.sides[0] + x as usize;
        self.bits[index / 64] =
            self.bits[index / 64] & !(1 << (index % 64)) | u64::from(is_in) << (index % 64);
    }
}

struct Simplifier {
    tolerance: f64,
    corners: Points,
    done: Points,
    kept: Points,
    /// The straight lines between two junctions, of which there may be no second.
    chords: HashSet<[Point; 2]>,
}

/// The corners that stay. Each of the `rings` comes without its repeated first corner, and with which of its
/// corners are junctions, where a border must end.
pub(super) fn kept_corners<'a>(
    shape: [usize; 2],
    rings: impl ExactSizeIterator<Item = (&'a [Point], &'a [bool])> + Clone,
    tolerance: f64,
    exec: Exec<'_>,
) -> Result<Points> {
    let [corners, done, kept] = [(); 3].map(|()| Points::new(shape));
    let mut simplifier = Simplifier { tolerance, corners, done, kept, chords: HashSet::default() };
    for (ring, is_junction) in rings.clone() {
        for (index, &corner) in ring.iter().enumerate() {
            let next = (index + 1) % ring.len();
            simplifier.corners.set(corner, true);
            if is_junction[index] && is_junction[next] {
                simplifier.chords.insert([corner.min(ring[next]), corner.max(ring[next])]);
            }
        }
    }
    let (count, mut border) = (rings.len(), Vec::new());
    for (ring, is_junction) in rings {
        let first = is_junction.iter().position(|&is_junction| is_junction).unwrap_or(0);
        for index in (first..ring.len()).chain(0..=first) {
            border.push(ring[index]);
            if border.len() > 1 && (is_junction[index] || index == first) {
                simplifier.straighten(&border);
                border.drain(..border.len() - 1);
            }
        }
        border.clear();
        exec.tick(count)?;
    }
    Ok(simplifier.kept)
}

impl Simplifier {
    fn straighten(&mut self, border: &[Point]) {
        let (last, ends) = (border.len() - 1, [border[0], border[border.len() - 1]]);
        if last > 1 && self.done.has(border[1]) {
            return;
        }
        ends.into_iter().for_each(|end| self.kept.set(end, true));
        let is_loop = ends[0] == ends[1];
        border.iter().for_each(|&corner| self.done.set(corner, true));
        let mut parts = fewest_shortcuts(border, self.tolerance);
        parts.iter().for_each(|&(start, _)| self.kept.set(border[start], true));
        while let Some((start, end)) = parts.pop() {
            let (part, chord) = (
                &border[start..=end],
                [border[start].min(border[end]), border[start].max(border[end])],
            );
            let distances =
                (start + 1..end).map(|index| (squared_distance(border[index], chord), index));
            // Of equally far corners the middle one, which keeps the depth low on a regular pattern.
            let middle = |index: usize| std::cmp::Reverse(index.abs_diff(start.midpoint(end)));
            let Some((distance, farthest)) =
                distances.max_by(|a, b| a.0.total_cmp(&b.0).then(middle(a.1).cmp(&middle(b.1))))
            else {
                self.chords.extend(is_loop.then_some(chord));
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

/// The first and last index of each. A shortcut must point at the disc around each corner that it passes.
fn fewest_shortcuts(border: &[Point], tolerance: f64) -> Vec<(usize, usize)> {
    // The slack keeps a corner at exactly the tolerance within it.
    let radius = tolerance + 1e-9;
    let turn = |a: [f64; 2], b: [f64; 2]| a[0] * b[1] - a[1] * b[0];
    // For each corner, the fewest shortcuts that reach it, and where the last starts.
    let mut best = Vec::from_iter((0..border.len()).map(|end| (end, end.max(1) - 1)));
    for start in 0..border.len() {
        let (mut cone, mut farthest) = (None::<[[f64; 2]; 2]>, 0.0_f64);
        for end in start + 1..border.len().min(start + LONGEST_SHORTCUT) {
            let [x, y] =
                [0, 1].map(|axis| f64::from(border[end][axis]) - f64::from(border[start][axis]));
            let length = (x * x + y * y).sqrt();
            let is_inside = cone
                .is_none_or(|[low, high]| turn(low, [x, y]) >= 0.0 && turn([x, y], high) >= 0.0);
            if end == start + 1 || (is_inside && length >= farthest) {
                best[end] = best[end].min((best[start].0 + 1, start));
            }
            if length > radius {
                let (along, across) = ((length * length - radius * radius).sqrt(), radius);
                let own = [-across, across]
                    .map(|across| [along * x - across * y, along * y + across * x]);
                let [low, high] = cone.unwrap_or(own);
                let [low, high] = [
                    if turn(low, own[0]) > 0.0 { own[0] } else { low },
                    if turn(own[1], high) > 0.0 { own[1] } else { high },
                ];
                if turn(low, high) < 0.0 {
                    break;
                }
                (cone, farthest) = (Some([low, high]), farthest.max(along));
            }
        }
    }
    let ends = std::iter::successors(Some(border.len() - 1), |&end| Some(best[end].1));
    ends.take_while(|&end| end > 0).map(|end| (best[end].1, end)).collect()
}

/// Positive if `point` is to one side of the line from `a` to `b`.
fn cross(a: Point, b: Point, point: Point) -> i64 {
    let [[ax, ay], [bx, by], [x, y]] = [a, b, point].map(|point| point.map(i64::from));
    (bx - ax) * (y - ay) - (by - ay) * (x - ax)
}

/// From the line between two ends, which is exactly 0 on it.
fn squared_distance(point: Point, [a, b]: [Point; 2]) -> f64 {
    let dot = |from: Point, a: Point, b: Point| {
        (0..2)
            .map(|axis| {
                (f64::from(a[axis]) - f64::from(from[axis]))
                    * (f64::from(b[axis]) - f64::from(from[axis]))
            })
            .sum::<f64>()
    };
    match [dot(a, b, point), dot(b, a, point)] {
        [..=0.0, _] => dot(a, point, point),
        [_, ..=0.0] => dot(b, point, point),
        _ => cross(a, b, point) as f64 * cross(a, b, point) as f64 / dot(a, b, b),
    }
}

/// How often the closed `ring` goes around `point`.
fn winding(ring: &[Point], point: Point) -> i64 {
    let sides = ring.iter().zip(ring.iter().cycle().skip(1));
    let crossing = |(&a, &b): (&Point, &Point)| {
        let upward = i64::from(a[1] <= point[1]) - i64::from(b[1] <= point[1]);
        if upward * cross(a, b, point).signum() > 0 { upward } else { 0 }
    };
    sides.map(crossing).sum()
}
