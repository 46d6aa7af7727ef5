//! Turns one file's pixels to lie on another's.

use ndarray::{Array4, ArrayD, Axis};

use super::Geometry;
use super::scanner::Affine;
use crate::error::{Error, Result};
use crate::io::geo::Georeference;

/// How far apart, in pixels, two grids may lie and still be one.
const TOLERANCE: f64 = 0.25;
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

impl Geometry {
    /// Reorders and reverses the axes of `pixels`, which are ours along (t, z, y, x), to be those of
    /// `target`. They stay as they are unless both files say where they lie.
    pub fn align<A: Clone>(&self, pixels: Array4<A>, target: &Self) -> Result<ArrayD<A>> {
        let reshaped = |pixels: Array4<A>, shape| {
            pixels.into_shape_clone(shape).expect("the extent is the same")
        };
        let Some([ours, theirs]) = self.affines(target)? else {
            return Ok(reshaped(pixels, self.shape()));
        };
        let [own_sides, sides] =
            [self, target].map(|geometry| [3, 2, 1].map(|axis| geometry.extent()[axis]));
        let orders = ORDERS.into_iter().filter(|order| order.map(|axis| own_sides[axis]) == sides);
        let turns = orders.flat_map(|order| {
            (0..8).map(move |flips| (order, [0, 1, 2].map(|axis| flips >> axis & 1 == 1)))
        });
        // The greatest distance between like corners.
        let gap = |&(order, flips): &([usize; 3], [bool; 3])| {
            let gaps = (0..8).map(|corner| {
                let ends = [0, 1, 2].map(|axis| (corner >> axis & 1) * (sides[axis] - 1));
                let mut own = [0; 3];
                for axis in 0..3 {
                    own[order[axis]] =
                        if flips[axis] { sides[axis] - 1 - ends[axis] } else { ends[axis] };
                }
                distance(place(ours, own), place(theirs, ends))
            });
            gaps.fold(0.0, f64::max)
        };
        let Some(turn @ (order, flips)) = turns.min_by(|a, b| gap(a).total_cmp(&gap(b))) else {
            // Whoever uses them refuses the shape.
            return Ok(reshaped(pixels, self.shape()));
        };
        let steps = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
            .map(|step| distance(place(theirs, step), place(theirs, [0; 3])));
        let apart =
            gap(&turn) / steps.into_iter().filter(|&step| step > 0.0).fold(f64::INFINITY, f64::min);
        if apart > TOLERANCE {
            let found = format!("{apart:.1} pixels from the image's");
            return Err(Error::parameter(
                "its place",
                found,
                "the same: resample it to the image's grid",
            ));
        }
        let mut pixels = pixels.permuted_axes([0, 3 - order[2], 3 - order[1], 3 - order[0]]);
        (0..3).filter(|&axis| flips[axis]).for_each(|axis| pixels.invert_axis(Axis(3 - axis)));
        Ok(reshaped(
            pixels.as_standard_layout().into_owned(),
            self.frames.into_iter().chain(target.frame_shape()).collect(),
        ))
    }

    fn affines(&self, target: &Self) -> Result<Option<[Affine; 2]>> {
        if let (Some(ours), Some(theirs)) = (&self.space.scanner, &target.space.scanner) {
            return Ok(ours.affine(theirs).zip(theirs.affine(ours)).map(Into::into));
        }
        let (Some(ours), Some(theirs)) = (&self.space.map, &target.space.map) else {
            return Ok(None);
        };
        if ours.transform().and(theirs.transform()).is_none() && ours != theirs {
            return Err(Error::parameter(
                "its place",
                "given by other control points or RPC tags",
                "the image's",
            ));
        }
        let name = |map: &Georeference| {
            map.system().or(map.names_a_system().then(|| "one with no name".into()))
        };
        if let [Some(ours), Some(theirs)] = [ours, theirs].map(name)
            && ours != theirs
        {
            return Err(Error::parameter(
                "its coordinate system",
                ours,
                format!("the image's, {theirs}"),
            ));
        }
        // Slices of a map lie on one another, so they are taken as far apart as columns.
        let affine = |map: &Georeference| {
            let [[a, b, c], [d, e, f]] = map.transform()?;
            Some([
                [a, b, 0.0, c + 0.5 * (a + b)],
                [d, e, 0.0, f + 0.5 * (d + e)],
                [0.0, 0.0, a.abs() + d.abs(), 0.0],
            ])
        };
        Ok(affine(ours).zip(affine(theirs)).map(Into::into))
    }
}

fn place(affine: Affine, [x, y, z]: [usize; 3]) -> [f64; 3] {
    affine.map(|[a, b, c, d]| a * x as f64 + b * y as f64 + c * z as f64 + d)
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}
