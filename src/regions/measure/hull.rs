//! How many pixels lie in each region's convex hull.
//!
//! As in scikit-image, it is the hull of the middles of the pixels' sides, and a pixel counts if its centre
//! is inside or on it. Coordinates are doubled, so all arithmetic is exact.

use super::polyhedron::Polyhedron;
use crate::error::Result;
use crate::exec::Exec;
use crate::raster::Grid;
use crate::regions::Runs;

/// A region's first and last column in one line.
#[derive(Clone, Copy, Default)]
struct Span {
    line: u32,
    ends: [u32; 2],
}

/// Indexed by label.
pub(super) fn hull_sizes(runs: &Runs, exec: Exec<'_>) -> Result<Vec<u64>> {
    let mut starts = vec![0; runs.count as usize + 2];
    runs.labels[1..]
        .iter()
        .for_each(|&label| starts[label as usize + 1] += usize::from(label != 0));
    (1..starts.len()).for_each(|label| starts[label] += starts[label - 1]);
    let (mut spans, mut ends) = (vec![Span::default(); starts[starts.len() - 1]], starts.clone());
    for line in 0..runs.grid.lines() {
        runs.for_each_run(line, |label, run| {
            let (end, last) = (&mut ends[label as usize], run.end as u32 - 1);
            if *end > starts[label as usize] && spans[*end - 1].line == line as u32 {
                spans[*end - 1].ends[1] = last;
            } else if label != 0 {
                spans[*end] = Span { line: line as u32, ends: [run.start as u32, last] };
                *end += 1;
            }
        });
    }
    let mut chain = Vec::new();
    let size = |(&start, &end): (&usize, &usize)| {
        exec.tick(starts.len())?;
        Ok(match &spans[start..end] {
            [] => 0,
            [Span { ends: [first, last], .. }] => u64::from(last - first) + 1,
            spans if runs.grid.depth() == 1 => in_polygon(spans, &mut chain),
            spans => in_polyhedron(spans, runs.grid, &mut chain),
        })
    };
    starts.iter().zip(&ends).take(runs.count as usize + 1).map(size).collect()
}

/// The lowest convex chain under `points`, which are (y, x) by rising y.
fn envelope(points: impl Iterator<Item = [i64; 2]>, chain: &mut Vec<[i64; 2]>) {
    chain.clear();
    for point @ [y, x] in points {
        match chain.last() {
            Some(&[last_y, last_x]) if last_y == y && last_x <= x => continue,
            Some(&[last_y, _]) if last_y == y => drop(chain.pop()),
            _ => {}
        }
        while let [.., [ay, ax], [by, bx]] = chain[..]
            && (bx - ax) * (y - ay) >= (x - ax) * (by - ay)
        {
            chain.pop();
        }
        chain.push(point);
    }
}

/// The left side, and the right one mirrored.
const SIDES: [(usize, i64); 2] = [(0, 1), (1, -1)];

fn in_polygon(spans: &[Span], chain: &mut Vec<[i64; 2]>) -> u64 {
    let mut size = i64::from(spans[spans.len() - 1].line - spans[0].line) + 1;
    for (side, sign) in SIDES {
        let middles = spans.iter().flat_map(|span| {
            let (y, x) = (2 * i64::from(span.line), 2 * sign * i64::from(span.ends[side]));
            [[y - 1, x], [y, x - 1], [y + 1, x]]
        });
        envelope(middles, chain);
        for pair in chain.windows(2) {
            let ([ay, ax], [by, bx]) = (pair[0], pair[1]);
            // Minus the first column that is inside, in each row.
            for y in ((ay + 1) & !1..by).step_by(2) {
                size += (-ax * (by - ay) - (bx - ax) * (y - ay)).div_euclid(2 * (by - ay));
            }
        }
    }
    size as u64
}

fn in_polyhedron(spans: &[Span], grid: Grid, chain: &mut Vec<[i64; 2]>) -> u64 {
    let place =
        |span: &Span| <[usize; 2]>::from(grid.position(span.line as usize)).map(|at| 2 * at as i64);
    let mut points = Vec::new();
    // Only corners of a slice's own hull can be those of the whole.
    for slice in spans.chunk_by(|a, b| place(a)[0] == place(b)[0]) {
        let z = place(&slice[0])[0];
        for (side, sign) in SIDES {
            envelope(
                slice.iter().map(|span| [place(span)[1], 2 * sign * i64::from(span.ends[side])]),
                chain,
            );
            for [y, x] in chain.iter().map(|&[y, x]| [y, sign * x]) {
                points.extend([
                    [z, y, x - sign],
                    [z - 1, y, x],
                    [z + 1, y, x],
                    [z, y - 1, x],
                    [z, y + 1, x],
                ]);
            }
        }
    }
    Polyhedron::around(&points).even_points()
}
