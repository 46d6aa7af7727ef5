//! The convex hull of whole points in three dimensions, by Quickhull.

/// Along (z, y, x).
type Point = [i64; 3];

struct Face {
    /// Anticlockwise from outside.
    corners: [Point; 3],
    normal: Point,
    /// The points that lie above it, and are no earlier face's.
    outside: Vec<Point>,
}

impl Face {
    fn new(corners @ [a, b, c]: [Point; 3]) -> Self {
        let [u, v] = [b, c].map(|corner| [0, 1, 2].map(|axis| corner[axis] - a[axis]));
        let normal =
            [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
        Self { corners, normal, outside: Vec::new() }
    }

    fn height(&self, point: Point) -> i64 {
        (0..3).map(|axis| self.normal[axis] * (point[axis] - self.corners[0][axis])).sum()
    }
}

pub(super) struct Polyhedron(Vec<Face>);

impl Polyhedron {
    /// The first four `points` must span a volume.
    pub fn around(points: &[Point]) -> Self {
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| points[index]);
        let (b, c) = if Face::new([a, b, c]).height(d) > 0 { (c, b) } else { (b, c) };
        let mut faces = Vec::from([[a, b, c], [b, a, d], [c, b, d], [a, c, d]].map(Face::new));
        share_out(points.iter().copied(), &mut faces);
        while let Some(apex) = faces
            .iter()
            .rev()
            .find_map(|face| face.outside.iter().copied().max_by_key(|&point| face.height(point)))
        {
            let seen = Vec::from_iter(faces.extract_if(.., |face| face.height(apex) > 0));
            let mut edges = Vec::from_iter(
                seen.iter().flat_map(|&Face { corners: [a, b, c], .. }| [[a, b], [b, c], [c, a]]),
            );
            edges.sort_unstable();
            let (horizon, old) = (
                edges.iter().filter(|&&[a, b]| edges.binary_search(&[b, a]).is_err()),
                faces.len(),
            );
            faces.extend(horizon.map(|&[a, b]| Face::new([a, b, apex])));
            share_out(seen.into_iter().flat_map(|face| face.outside), &mut faces[old..]);
        }
        Self(faces)
    }

    /// How many points of even coordinates lie inside or on it. Its top and bottom must be at odd ones.
    pub fn even_points(&self) -> u64 {
        let span = |faces: &[&Face], axis: usize| {
            let all = faces.iter().flat_map(|face| face.corners).map(|corner| corner[axis]);
            (all.clone().min().unwrap_or(0) + 1) & !1..=all.max().unwrap_or(0)
        };
        let (all, mut count) = (Vec::from_iter(&self.0), 0);
        for z in span(&all, 0).step_by(2) {
            let crosses = |face: &&Face| {
                face.corners.iter().any(|corner| corner[0] <= z)
                    && face.corners.iter().any(|corner| corner[0] >= z)
            };
            let faces = Vec::from_iter(all.iter().copied().filter(crosses));
            for y in span(&faces, 1).step_by(2) {
                // The columns whose doubles are under every face.
                let (mut first, mut last) = (i64::MIN / 4, i64::MAX / 4);
                for face in &faces {
                    match (face.normal[2], -face.height([z, y, 0])) {
                        (slope @ 1.., room) => last = last.min(room.div_euclid(2 * slope)),
                        (slope @ ..=-1, room) => first = first.max(-room.div_euclid(-2 * slope)),
                        (_, ..0) => last = i64::MIN / 2,
                        _ => {}
                    }
                }
                count += (last - first + 1).max(0) as u64;
            }
        }
        count
    }
}

fn share_out(points: impl Iterator<Item = Point>, faces: &mut [Face]) {
    for point in points {
        faces
            .iter_mut()
            .find(|face| face.height(point) > 0)
            .into_iter()
            .for_each(|face| face.outside.push(point));
    }
}
