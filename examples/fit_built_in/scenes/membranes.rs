//! Packed cells with walls: electron microscopy, plant tissue and grains.

use std::array::from_fn;

use modeseg::ndarray::Zip;

use super::draw::{
    Exposure, Field, Grid, Labels, Point, absorb_slivers, dot, length, minus, neighbours,
};
use super::{Random, Scene};

pub fn membranes(seed: u64) -> Scene {
    let random = &mut Random::for_kind("membranes", seed);
    let (grid, diameter) = (Grid::image(random, 200, 400), random.log_uniform(12.0, 90.0));
    scene(random, grid, diameter)
}

pub fn membrane_volume(seed: u64) -> Scene {
    let random = &mut Random::for_kind("membrane volume", seed);
    let diameter = random.log_uniform(12.0, 30.0);
    let grid = Grid::volume(random, 48, 96, (diameter / 5.0).min(4.0));
    scene(random, grid, diameter)
}

/// A warped power diagram of balls that overlap little.
pub fn packed_cells(random: &mut Random, grid: Grid, diameter: f64) -> Labels {
    let (spread, stretch) =
        (random.sometimes(0.7, 0.1, 0.8), (1.0 + random.sometimes(0.3, 0.3, 1.8)).sqrt());
    let [first, across, along] = grid.axes(random);
    let metric = [first, across.map(|part| part * stretch), along.map(|part| part / stretch)];
    let squeeze = |point: Point| metric.map(|axis| dot(point, axis));
    let (mut radii, mut coverage) = (vec![], 0.0);
    while coverage < 1.0 || radii.len() < 6 {
        let radius = (diameter / 2.0
            * (spread * (random.gaussian().clamp(-2.0, 2.0) - spread)).exp())
        .max(4.0);
        coverage += grid.coverage(radius);
        radii.push(radius);
    }
    // The largest go first, or they would find no room.
    radii.sort_by(|a, b| b.total_cmp(a));
    let warp = diameter * random.sometimes(0.8, 0.02, 0.1);
    let shifts: [Field; 2] = from_fn(|_| grid.clouds(random, 0.7 * diameter) * warp);
    let (mut cells, mut least_power) =
        (Labels::zeros(grid.shape), Field::from_elem(grid.shape, f64::MAX));
    let mut sites: Vec<(Point, f64)> = vec![];
    for radius in radii {
        let is_clear = |&centre: &Point| {
            let site = squeeze(centre);
            sites
                .iter()
                .all(|&(old, old_radius)| length(minus(site, old)) > 0.7 * (radius + old_radius))
        };
        let Some(centre) = (0..10).map(|_| grid.place(random, 0.0)).find(is_clear) else {
            continue;
        };
        sites.push((squeeze(centre), radius));
        grid.around(
            centre,
            (radius + 0.5 * diameter) * stretch + 2.0 * warp,
            |index, [z, y, x]| {
                let offset = squeeze([z, y + shifts[0][index], x + shifts[1][index]]);
                let power = dot(offset, offset) - radius * radius;
                if power < least_power[index] {
                    (least_power[index], cells[index]) = (power, sites.len() as u32);
                }
            },
        );
    }
    cells
}

fn per_cell(cells: &Labels, mut value: impl FnMut() -> f64) -> Field {
    let values: Vec<f64> =
        (0..=cells.fold(0, |most, &cell| cell.max(most))).map(|_| value()).collect();
    cells.mapv(|cell| values[cell as usize])
}

/// Walls from 0 to 1. They are drawn from the labels, so that picture and truth always agree.
pub fn walls(random: &mut Random, grid: Grid, cells: &Labels, thickness: f64) -> Field {
    // A border lies between pixels, so one of its two cells, picked at random, holds it.
    let rank = per_cell(cells, || random.uniform(0.0, 1.0));
    let borders = Field::from_shape_fn(grid.shape, |index| {
        let mut faces = 0.0_f64;
        neighbours(cells, index.into(), |next| {
            if rank[next] < rank[index] {
                faces += if next[0] == index.0 { 1.0 } else { grid.spacing[0].powi(-2) };
            }
        });
        faces.sqrt()
    });
    // The blurred line is `thickness` wide at half its peak.
    let sigma = (thickness * thickness - 1.0).sqrt() / 2.355;
    let (gain, steepness) = ((2.5 * sigma).max(1.0), random.uniform(1.0, thickness.min(3.0)));
    grid.blur(borders, [sigma; 3])
        .mapv_into(|line| (0.5 + steepness * (gain * line - 0.5)).clamp(0.0, 1.0))
}

/// Small filled or hollow bodies, too small to pass for cells.
fn add_organelles(random: &mut Random, grid: Grid, diameter: f64, interior: &mut Field) {
    let count = random.sometimes(0.45, 0.5, 5.0) / grid.coverage(diameter / 2.0);
    for _ in 0..count as usize {
        let radius = (diameter * random.log_uniform(0.03, 0.11)).max(0.8);
        let (strength, hollow) = (random.uniform(0.25, 0.8), random.sometimes(0.4, 0.4, 0.9));
        let (along, stretch) = (grid.axes(random)[2], random.uniform(0.0, 0.7));
        grid.around(grid.place(random, 0.0), 2.0 * radius + 1.0, |index, offset| {
            let depth =
                radius - (dot(offset, offset) - stretch * dot(offset, along).powi(2)).sqrt();
            interior[index] +=
                strength * ((depth + 0.5).clamp(0.0, 1.0) - hollow * (depth - 1.0).clamp(0.0, 1.0));
        });
    }
}

fn scene(random: &mut Random, grid: Grid, diameter: f64) -> Scene {
    let thickness =
        (diameter * random.log_uniform(0.01, 0.15).max(random.uniform(0.01, 0.1))).max(1.0);
    let mut cells = packed_cells(random, grid, diameter);
    // A cell must be wide enough to show between its walls.
    let least_width = 2.0 * thickness + 2.0;
    absorb_slivers(
        &mut cells,
        (least_width.powi(if grid.is_volume() { 3 } else { 2 }) / grid.spacing[0]) as usize,
    );
    let walls = walls(random, grid, &cells, thickness);

    let tone =
        if random.chance(0.25) { random.uniform(0.25, 0.65) } else { random.uniform(0.0, 0.15) };
    let mut signal = per_cell(&cells, || tone * random.uniform(-1.0, 1.0));
    let grain = random.log_uniform(2.0, diameter / 4.0);
    signal.scaled_add(random.sometimes(0.75, 0.02, 0.15), &grid.clouds(random, grain));
    add_organelles(random, grid, diameter, &mut signal);
    let (unevenness, gap_depth) = (random.uniform(0.0, 0.18), random.sometimes(0.6, 0.6, 1.0));
    let (strengths, gaps) =
        (grid.clouds(random, diameter), grid.clouds(random, (0.15 * diameter).max(3.0)));
    Zip::from(&mut signal).and(&walls).and(&strengths).and(&gaps).for_each(
        |signal, wall, strength, gap| {
            let opacity = wall * (1.0 - gap_depth * (2.0 * (gap - 1.1)).clamp(0.0, 1.0));
            *signal += opacity * ((1.0 + unevenness * strength).max(0.5) - *signal);
        },
    );
    signal.scaled_add(random.sometimes(0.5, 0.1, 0.8), &grid.shading(random));
    let sigma = random.sometimes(0.7, 0.4, 0.6 + 0.3 * thickness);
    let exposure = Exposure {
        contrast: random.log_uniform(30.0, 220.0),
        // A thin wall has too few pixels to show through heavy noise.
        noise: (0.12 + 0.1 * thickness).min(0.5) * random.sometimes(0.92, 0.15, 1.0).powi(2),
        photon_share: random.sometimes(0.35, 0.4, 0.9),
        is_inverted: random.chance(0.6),
        is_colour: !grid.is_volume() && random.chance(0.35),
    };
    exposure.record(random, grid, &grid.blur(signal, [sigma; 3]), &cells, false)
}
