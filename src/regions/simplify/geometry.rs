//! Points at the corners of pixels, and exact tests on them.

pub(super) type Point = [u32; 2];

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

    pub fn spans(&self, [x, y]: Point) -> bool {
        (x as usize) < self.sides[0] && (y as usize) < self.sides[1]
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

/// Positive if `point` is to one side of the line from `a` to `b`.
fn cross(a: Point, b: Point, point: Point) -> i64 {
    let [[ax, ay], [bx, by], [x, y]] = [a, b, point].map(|point| point.map(i64::from));
    (bx - ax) * (y - ay) - (by - ay) * (x - ax)
}

/// From the line between two ends, which is exactly 0 on it.
pub(super) fn squared_distance(point: Point, [a, b]: [Point; 2]) -> f64 {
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
pub(super) fn winding(ring: &[Point], point: Point) -> i64 {
    let sides = ring.iter().zip(ring.iter().cycle().skip(1));
    let crossing = |(&a, &b): (&Point, &Point)| {
        let upward = i64::from(a[1] <= point[1]) - i64::from(b[1] <= point[1]);
        if upward * cross(a, b, point).signum() > 0 { upward } else { 0 }
    };
    sides.map(crossing).sum()
}
