//! The fewest straight lines that stay near a border (Imai and Iri 1988).

use super::geometry::Point;

/// The most corners that one shortcut replaces, since its test takes time in their square.
const LONGEST_SHORTCUT: usize = 512;

/// A place for a vertex, and the best path that ends there.
#[derive(Clone, Copy)]
struct Stop {
    corner: usize,
    at: Point,
    /// Its shortcuts, and then how many of its vertices are off their corners.
    cost: (u32, u32),
    previous: usize,
}

/// The corners that stay, from the first to the last, each with its place. An inner corner may move to a
/// point next to it that `is_free`, but two corners in a row never both do.
pub(super) fn fewest_shortcuts(
    border: &[Point],
    tolerance: f64,
    is_free: impl Fn(Point) -> bool,
) -> Vec<(usize, Point)> {
    let mut stops = Vec::new();
    for (corner, &[x, y]) in border.iter().enumerate() {
        let is_inner = corner > 0 && corner + 1 < border.len();
        let around = [[x.wrapping_sub(1), y], [x + 1, y], [x, y.wrapping_sub(1)], [x, y + 1]];
        let places = around.into_iter().filter(|&at| is_inner && is_free(at)).chain([[x, y]]);
        stops.extend(places.map(|at| Stop { corner, at, cost: (u32::MAX, 0), previous: 0 }));
    }
    stops[0].cost = (0, 0);
    for start in 0..stops.len() {
        let from = stops[start];
        if from.cost.0 == u32::MAX {
            continue;
        }
        let mut cone = Cone::new(from.at, tolerance);
        for stop in &mut stops[start + 1..] {
            let (span, is_moved) = (stop.corner - from.corner, stop.at != border[stop.corner]);
            let cost = (from.cost.0 + 1, from.cost.1 + u32::from(is_moved));
            let is_allowed = || match span {
                0 => false,
                1 => !is_moved || from.at == border[from.corner],
                _ => cone.contains(stop.at),
            };
            if cost < stop.cost && is_allowed() {
                (stop.cost, stop.previous) = (cost, start);
            }
            // A corner's own place is the last of its stops.
            if span > 0 && !is_moved && (span == LONGEST_SHORTCUT || !cone.narrow(stop.at)) {
                break;
            }
        }
    }
    let back = |&stop: &usize| (stop > 0).then(|| stops[stop].previous);
    let path = std::iter::successors(Some(stops.len() - 1), back);
    let mut path = Vec::from_iter(path.map(|stop| (stops[stop].corner, stops[stop].at)));
    path.reverse();
    path
}

/// Where a line from the apex may end, if it is to pass near each of some corners.
struct Cone {
    apex: Point,
    radius: f64,
    /// Directions along its two sides, once a corner is beyond the radius.
    sides: Option<[[f64; 2]; 2]>,
    least_squared_length: f64,
}

impl Cone {
    fn new(apex: Point, tolerance: f64) -> Self {
        // The slack keeps a corner at exactly the tolerance within it.
        Self { apex, radius: tolerance + 1e-9, sides: None, least_squared_length: 0.0 }
    }

    fn offset(&self, point: Point) -> [f64; 2] {
        [0, 1].map(|axis| f64::from(point[axis]) - f64::from(self.apex[axis]))
    }

    fn contains(&self, point: Point) -> bool {
        let [x, y] = self.offset(point);
        x * x + y * y >= self.least_squared_length
            && self
                .sides
                .is_none_or(|[low, high]| turn(low, [x, y]) >= 0.0 && turn([x, y], high) >= 0.0)
    }

    /// Takes in one more corner, and returns whether any line is left.
    fn narrow(&mut self, corner: Point) -> bool {
        let [x, y] = self.offset(corner);
        let squared_tangent = x * x + y * y - self.radius * self.radius;
        if squared_tangent <= 0.0 {
            return true;
        }
        let along = squared_tangent.sqrt();
        let own = [-self.radius, self.radius]
            .map(|across| [along * x - across * y, along * y + across * x]);
        let [low, high] = self.sides.unwrap_or(own);
        let low = if turn(low, own[0]) > 0.0 { own[0] } else { low };
        let high = if turn(own[1], high) > 0.0 { own[1] } else { high };
        self.sides = Some([low, high]);
        self.least_squared_length = self.least_squared_length.max(squared_tangent);
        turn(low, high) >= 0.0
    }
}

fn turn(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}
