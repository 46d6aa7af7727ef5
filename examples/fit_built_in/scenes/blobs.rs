//! Many like objects on a ground: nuclei, spots, coins and particles.

use std::array::from_fn;

use modeseg::ndarray::Zip;

use super::draw::{Exposure, Field, Grid, Labels, Point, absorb_slivers, dot, length, minus};
use super::{Random, Scene, membranes};

pub fn blobs(seed: u64) -> Scene {
    let random = &mut Random::for_kind("blobs", seed);
    let diameter = random.log_uniform(5.0, 90.0);
    let coverage =
        if random.chance(0.5) { random.log_uniform(0.002, 0.2) } else { random.uniform(0.1, 0.5) };
    // Room for a few objects, and not for so many that placing them is slow.
    let least = (3.2 * diameter).max(128.0);
    let most = (20.0 * diameter / coverage.sqrt()).clamp(least, 400.0);
    let grid = Grid::image(random, least as usize, most as usize);
    scene(random, grid, diameter, coverage, false)
}

pub fn blob_volume(seed: u64) -> Scene {
    let random = &mut Random::for_kind("blob volume", seed);
    let (diameter, is_deep) = (random.log_uniform(9.0, 30.0), random.chance(0.5));
    let coverage = if is_deep { random.uniform(0.1, 0.3) } else { random.log_uniform(0.005, 0.4) };
    let grid = Grid::volume(random, 48.max(2 * diameter as usize), 96, (diameter / 3.0).min(4.0));
    scene(random, grid, diameter, coverage, is_deep)
}

struct Ellipsoid {
    centre: Point,
    axes: [Point; 3],
    radii: Point,
}

impl Ellipsoid {
    /// An offset from the centre, in the frame where this is the unit ball.
    fn normalised(&self, offset: Point) -> Point {
        from_fn(|axis| dot(offset, self.axes[axis]) / self.radii[axis])
    }

    /// How far it reaches along a unit direction: to its outline, and to its tangent plane.
    fn reach(&self, direction: Point) -> [f64; 2] {
        let support = from_fn(|axis| dot(direction, self.axes[axis]) * self.radii[axis]);
        [1.0 / length(self.normalised(direction)), length(support)]
    }
}

fn scatter(random: &mut Random, grid: Grid, diameter: f64, coverage: f64) -> Vec<Ellipsoid> {
    // The frame cuts off part of many objects, and more so in a volume.
    let surplus = 1.0 + if grid.is_volume() { 1.3 } else { 0.6 } * diameter / grid.short_side();
    let count =
        (surplus * coverage / grid.coverage(diameter / 2.0)).max(random.uniform(3.0, 7.0)) as usize;
    let (spread, elongation) = (random.uniform(0.0, 0.25), 1.0 + random.sometimes(0.7, 0.1, 1.5));
    let clustering = random.sometimes(if coverage > 0.3 { 0.85 } else { 0.5 }, 0.2, 0.85);
    let (overlap, gap) = (random.uniform(0.03, 0.2), 1.5 + diameter * random.uniform(0.05, 0.2));
    let margin = diameter * if grid.is_volume() || random.chance(0.8) { -0.1 } else { 0.7 };
    let contact = |a: &Ellipsoid, b: &Ellipsoid, direction: Point| {
        let ([outline_a, tangent_a], [outline_b, tangent_b]) =
            (a.reach(direction), b.reach(direction));
        // Deeper overlaps would leave no neck to see.
        let touching = (1.0 - overlap) * (outline_a + outline_b + tangent_a + tangent_b) / 2.0;
        if clustering > 0.0 { touching } else { tangent_a + tangent_b + gap }
    };
    let mut placed: Vec<Ellipsoid> = vec![];
    for _ in 0..15 * count + 500 {
        let radius =
            (diameter / 2.0 * (spread * random.gaussian().clamp(-2.0, 2.0)).exp()).max(2.0);
        let stretch = random.uniform(1.0, elongation).sqrt();
        let radii = [radius, radius / stretch, radius * stretch];
        let mut new =
            Ellipsoid { centre: grid.place(random, margin), axes: grid.axes(random), radii };
        if !placed.is_empty() && random.chance(clustering) {
            let (old, direction) =
                (&placed[random.integer(0, placed.len() - 1)], grid.axes(random)[2]);
            let distance =
                contact(old, &new, direction) * random.uniform(1.0, 1.08) * random.sign();
            new.centre = from_fn(|axis| old.centre[axis] + distance * direction[axis]);
        }
        let is_clear = |old: &Ellipsoid| {
            let offset = minus(new.centre, old.centre);
            dot(offset, offset) > (old.radii[2] + new.radii[2] + gap).powi(2)
                || length(offset) >= contact(old, &new, offset.map(|part| part / length(offset)))
        };
        let in_frame = |axis: usize| {
            (-radius / 2.0..grid.extent()[axis] + radius / 2.0).contains(&new.centre[axis])
        };
        if placed.len() < count && (0..3).all(in_frame) && placed.iter().all(is_clear) {
            placed.push(new);
        }
    }
    placed
}

/// Paints the objects, with brightnesses from `dimmest` to its inverse.
fn render(
    random: &mut Random,
    grid: Grid,
    objects: &[Ellipsoid],
    diameter: f64,
    dimmest: f64,
    is_deep: bool,
) -> (Field, Labels) {
    let lumps = grid.clouds(random, 0.4 * diameter) * random.sometimes(0.5, 0.01, 0.055);
    let grain = (diameter * random.uniform(0.06, 0.2)).max(2.0);
    let texture =
        grid.clouds(random, grain) * random.sometimes(if is_deep { 1.0 } else { 0.5 }, 0.04, 0.2);
    let (dome, rim, relief) = match random.integer(0, if is_deep { 6 } else { 9 }) {
        0..=2 => (0.0, 0.0, 0.0),
        3..=5 => (random.uniform(0.15, 0.55), 0.0, 0.0),
        6..=8 => (0.0, random.uniform(0.15, 0.55), 0.0),
        _ => (0.0, 0.0, random.uniform(0.1, 0.3)),
    };
    let nucleolus =
        if is_deep { -random.uniform(0.4, 0.8) } else { random.sometimes(0.25, -0.7, 0.7) };
    let (seam, seam_width) = (random.sometimes(0.6, 0.1, 0.6), 1.0 + 0.05 * diameter);
    let light = grid.axes(random)[2];
    let (mut signal, mut labels) = (Field::zeros(grid.shape), Labels::zeros(grid.shape));
    // How far each pixel is inside the outline that it is deepest in, and inside the runner-up.
    let (mut deepest, mut second) = (&signal - 1e3, &signal - 1e3);
    for (label, object) in (1..).zip(objects) {
        let brightness = random.log_uniform(dimmest, 1.0 / dimmest);
        let spot = grid.axes(random)[2].map(|part| part * random.uniform(0.0, 0.45));
        let spot_radius = random.uniform(0.18, 0.35);
        grid.around(object.centre, 1.15 * object.radii[2] + seam_width, |index, offset| {
            let unit = object.normalised(offset);
            let radial = length(unit) + lumps[index].clamp(-0.12, 0.12);
            let depth =
                (1.0 - radial) * (length(offset) + 1e-6) / (length(unit) + 1e-6 / object.radii[1]);
            second[index] = second[index].max(depth.min(deepest[index]));
            if depth > deepest[index] {
                (deepest[index], labels[index]) = (depth, if depth > 0.0 { label } else { 0 });
                let radial = radial.min(1.0);
                let in_spot = (4.0 - 3.5 * length(minus(unit, spot)) / spot_radius).clamp(0.0, 1.0);
                // An embossed ring is lit on one side and shadowed on the other.
                let emboss = (1.0 - (12.0 * (radial - 0.8)).powi(2)).max(0.0) * dot(offset, light)
                    / object.radii[0];
                let profile = 1.0
                    + dome * (0.4 - radial.powi(2))
                    + rim * (radial.powi(4) - 0.7)
                    + relief * emboss;
                let detail = (1.0 + texture[index]).max(0.5) * (1.0 + nucleolus * in_spot);
                signal[index] = brightness * profile * detail * (depth + 0.5).clamp(0.0, 1.0);
            }
        });
    }
    Zip::from(&mut signal).and(&deepest).and(&second).for_each(|signal, &deepest, &second| {
        // Two soft outlines that meet add up, and would otherwise always leave a seam.
        let cover = (deepest + 0.5).clamp(0.01, 1.0);
        *signal *= (cover + (second + 0.5).max(0.0)).min(1.0) / cover;
        *signal *= 1.0 - seam * (1.0 - (deepest - second) / seam_width).max(0.0);
    });
    absorb_slivers(&mut labels, 4);
    (signal, labels)
}

/// With `is_deep`, it looks like a confocal stack from deep in a tissue.
fn scene(random: &mut Random, grid: Grid, diameter: f64, coverage: f64, is_deep: bool) -> Scene {
    let objects =
        if random.chance(0.04) { vec![] } else { scatter(random, grid, diameter, coverage) };
    let ratio =
        if is_deep { random.uniform(2.0, 3.0) } else { 1.0 + random.sometimes(0.65, 0.1, 2.0) };
    let dimmest = 1.0 / ratio.sqrt();
    let (mut signal, labels) = render(random, grid, &objects, diameter, dimmest, is_deep);

    let cloudiness = dimmest * random.sometimes(if is_deep { 1.0 } else { 0.35 }, 0.03, 0.11);
    let cloud_size = diameter * random.log_uniform(0.3, 3.0);
    signal.scaled_add(cloudiness, &grid.clouds(random, cloud_size));
    let mut sigma = [random.sometimes(0.7, 0.4, 0.6 + 0.06 * diameter); 3];
    if is_deep {
        // Cell walls glow faintly around the nuclei, never through them.
        let cells = membranes::packed_cells(random, grid, 2.0 * diameter);
        let (walls, glow) =
            (membranes::walls(random, grid, &cells, 1.0), random.uniform(0.15, 0.5));
        Zip::from(&mut signal).and(&walls).and(&labels).for_each(|signal, wall, &label| {
            *signal += 0.3 + if label == 0 { glow * dimmest * wall } else { 0.0 };
        });
        signal *= &(1.0 + (grid.shading(random) - 0.4) * random.uniform(0.25, 0.8));
        sigma = [random.uniform(0.5, 0.6 + 0.03 * diameter); 3];
        sigma[0] *= random.uniform(1.4, 2.5);
    } else if random.chance(0.5) {
        signal.scaled_add(random.log_uniform(0.1, 1.0) * dimmest, &grid.shading(random));
    }
    // Small, dim objects have too few pixels to show through heavy noise.
    let most_noise = (dimmest * diameter / 25.0).min(1.0 / 3.0);
    let exposure = Exposure {
        contrast: random.log_uniform(12.0, 220.0).max(random.uniform(12.0, 120.0)),
        noise: if is_deep {
            random.log_uniform(1.0 / 3.0, (diameter / 18.0).min(1.0))
        } else {
            most_noise * random.sometimes(0.92, 0.1, 1.0).powi(2)
        },
        photon_share: if is_deep { 0.95 } else { random.sometimes(0.5, 0.5, 0.95) },
        is_inverted: !is_deep && random.chance(0.4),
        is_colour: !grid.is_volume() && random.chance(0.4),
    };
    exposure.record(random, grid, &grid.blur(signal, sigma), &labels, true)
}
