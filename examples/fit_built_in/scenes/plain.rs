//! Frames that are mostly ground.

use modeseg::Classes;
use modeseg::ndarray::{Array2, Array3, Array4, Axis};

use super::draw::{Field, Grid, Labels, length, minus, palette};
use super::{Random, Scene};

/// A field with no object: shading, and noise that lenses or compression have smeared.
pub fn blank(seed: u64) -> Scene {
    let random = &mut Random::for_kind("blank", seed);
    const SIDE: usize = 200;
    let (ground, vignette, noise) =
        (random.uniform(15.0, 220.0), random.uniform(0.0, 1.2), random.log_uniform(1.0, 12.0));
    let mut field = Array2::from_shape_simple_fn((SIDE + 8, SIDE + 8), || random.gaussian());
    for axis in [0, 1].repeat(random.uniform(0.0, 6.0) as usize) {
        let (earlier, later) = (
            field.slice_axis(Axis(axis), (..-1).into()),
            field.slice_axis(Axis(axis), (1..).into()),
        );
        field = 0.58 * (&earlier + &later);
    }
    let pixels = Array4::from_shape_fn((1, SIDE, SIDE, 1), |(_, y, x, _)| {
        let light = 1.0
            - vignette
                * [y, x].map(|at| (at as f64 / SIDE as f64 - 0.5).powi(2)).iter().sum::<f64>();
        (ground * light + noise * light.sqrt() * field[[y, x]]).round() as u8
    });
    Scene { pixels, spacing: [1.0; 3], truth: Array3::zeros((1, SIDE, SIDE)), has_ground: true }
}

/// Nothing but noise.
pub fn flat(seed: u64) -> Scene {
    let random = &mut Random::for_kind("flat", seed);
    let (grid, sigma) = (Grid::image(random, 60, 400), random.log_uniform(0.8, 20.0));
    let channels = if random.chance(0.5) { 3 } else { 1 };
    grid.scene(&Labels::ones(grid.shape), false, channels, |_, _| 128.0 + sigma * random.gaussian())
}

/// Spots in a frame that is large enough to be shrunk, where they cover only a few cells.
pub fn distant_spots(seed: u64) -> Scene {
    let random = &mut Random::for_kind("distant spots", seed);
    let (side, period) =
        (random.uniform(600.0, 1100.0) as usize, random.uniform(130.0, 300.0) as usize);
    let radius = random.uniform(1.4, 3.5) * side as f64 / 400.0;
    let (contrast, noise) = (random.uniform(70.0, 170.0), random.uniform(1.0, 9.0));
    let levels =
        if random.chance(0.5) { [30.0, 30.0 + contrast] } else { [220.0, 220.0 - contrast] };
    let truth = Array3::from_shape_fn((1, side, side), |(_, y, x)| {
        let [dy, dx] = [y, x].map(|at| (at % period) as f64 - 60.0);
        u32::from(dy.hypot(dx) <= radius)
    });
    let pixels =
        truth.mapv(|label| (levels[label as usize] + noise * random.gaussian()).round() as u8);
    Scene { pixels: pixels.insert_axis(Axis(3)), spacing: [1.0; 3], truth, has_ground: true }
}

/// Long thin lines, some of them faint, as in a table or a chart.
pub fn ruled(seed: u64) -> Scene {
    let random = &mut Random::for_kind("ruled", seed);
    let [height, width] = [(); 2].map(|()| random.log_uniform(60.0, 1000.0) as usize);
    let mut pixels = Array4::from_elem((1, height, width, 1), random.uniform(128.0, 256.0) as u8);
    let ground = pixels[[0; 4]];
    for axis in [1, 2, 1, 2, 2] {
        let at = random.uniform(0.0, pixels.shape()[axis] as f64) as usize;
        pixels
            .index_axis_mut(Axis(axis), at)
            .fill(ground - 6 * random.log_uniform(1.0, 20.0) as u8);
    }
    for _ in 0..random.integer(0, 3) {
        let (slope, start) =
            (random.sign() * random.uniform(0.5, 1.5).min(1.0), random.uniform(0.0, width as f64));
        let level = ground - 6 * random.integer(8, 20) as u8;
        for y in 0..height {
            let x = start + slope * y as f64;
            pixels
                .get_mut([0, y, x as usize, 0])
                .into_iter()
                .filter(|_| x >= 0.0)
                .for_each(|pixel| *pixel = level);
        }
    }
    let mut truth = pixels.index_axis(Axis(3), 0).mapv(u32::from);
    if let Ok(classes) = Classes::from_labels(&truth, None) {
        truth.assign(&classes.connected().labels());
    }
    Scene { pixels, spacing: [1.0; 3], truth, has_ground: false }
}

/// Separate discs or balls of one size and level, from a handful to a dense crowd.
pub fn discs(seed: u64) -> Scene {
    let random = &mut Random::for_kind("discs", seed);
    let is_volume = random.chance(0.25);
    let (grid, cover, labels) = place_discs(random, is_volume);
    expose_discs(random, grid, &cover, &labels)
}

/// Balls in a slab whose thin axis is the last.
pub fn balls(seed: u64) -> Scene {
    let random = &mut Random::for_kind("balls", seed);
    let shape = [random.integer(70, 170), random.integer(70, 170), random.integer(10, 40)];
    let (grid, radius) =
        (Grid { shape, spacing: [1.0; 3] }, random.uniform(2.5, 4.0 + shape[2] as f64 / 10.0));
    let (mut cover, mut labels) = (Field::zeros(shape), Labels::zeros(shape));
    for _ in 0..random.log_uniform(8.0, 100.0) as usize {
        grid.around(grid.place(random, radius), radius + 1.0, |index, offset| {
            cover[index] = cover[index].max((0.5 + radius - length(offset)).clamp(0.0, 1.0));
            labels[index] |= u32::from(length(offset) < radius);
        });
    }
    expose_discs(random, grid, &cover, &labels)
}

fn expose_discs(random: &mut Random, grid: Grid, cover: &Field, labels: &Labels) -> Scene {
    let (step, sign) = (random.uniform(30.0, 160.0), random.sign());
    let (ground, noise) = (128.0 - sign * 90.0, step / random.log_uniform(5.0, 60.0));
    grid.scene(&labels.mapv(|label| label.min(1)), true, 1, |index, _| {
        ground + sign * step * cover[index] + noise * random.gaussian()
    })
}

/// Discs of unlike colours, or both brighter and darker than the ground. Blobs would follow one kind.
pub fn confetti(seed: u64) -> Scene {
    let random = &mut Random::for_kind("confetti", seed);
    let (grid, cover, labels) = place_discs(random, false);
    let (is_grey, most) = (random.chance(0.35), random.integer(4, 10));
    let mut colours: Vec<_> = match is_grey {
        true => [0.0, 1.0, -1.0].map(|sign| [128.0 + sign * random.uniform(50.0, 110.0); 3]).into(),
        false => palette(random, 3, 90.0, most),
    };
    if !is_grey && random.chance(0.5) {
        let ground = [0.0, 128.0, 245.0][random.integer(0, 2)];
        colours.retain(|colour| colour.iter().any(|level| (level - ground).abs() > 60.0));
        colours.splice(0..0, [[ground; 3], [220.0, 40.0, 40.0], [40.0, 70.0, 220.0]]);
    }
    let noise = random.log_uniform(0.5, 10.0);
    grid.scene(&labels, true, if is_grey { 1 } else { 3 }, |index, channel| {
        let ink = colours[1 + labels[index] as usize % (colours.len() - 1)][channel];
        let cover = if labels[index] == 0 { 0.0 } else { cover[index] };
        colours[0][channel] + cover * (ink - colours[0][channel]) + noise * random.gaussian()
    })
}

/// Rows of large discs with a rough relief, on an unevenly lit table.
pub fn medals(seed: u64) -> Scene {
    let random = &mut Random::for_kind("medals", seed);
    let (grid, pitch) = (Grid::image(random, 220, 420), random.uniform(40.0, 85.0));
    let (mut cover, mut labels) = (Field::zeros(grid.shape), Labels::zeros(grid.shape));
    let [_, rows, columns] = grid.extent().map(|side| (side / pitch) as usize);
    for turn in 0..rows * columns {
        let (radius, brightness) = (pitch * random.uniform(0.24, 0.42), random.uniform(0.7, 1.2));
        let [y, x] = [turn / columns, turn % columns]
            .map(|at| (at as f64 + random.uniform(0.43, 0.57)) * pitch);
        grid.around([0.0, y, x], radius + 1.0, |index, offset| {
            cover[index] += brightness * (0.5 + radius - length(offset)).clamp(0.0, 1.0);
            labels[index] |= u32::from(length(offset) < radius);
        });
    }
    let (grain, depth) = (random.uniform(1.5, 5.0), random.uniform(0.05, 0.3));
    let (relief, light) = (grid.clouds(random, grain), grid.shading(random));
    let [step, slope, noise] =
        [(60.0, 130.0), (0.0, 110.0), (1.0, 5.0)].map(|(low, high)| random.uniform(low, high));
    grid.scene(&labels, true, 1, |index, _| {
        let disc = step * cover[index] * (1.0 + depth * relief[index]);
        20.0 + slope * light[index] * (1.0 - 0.5 * cover[index]) + disc + noise * random.gaussian()
    })
}

/// How much of each pixel the discs cover, and their numbers.
fn place_discs(random: &mut Random, is_volume: bool) -> (Grid, Field, Labels) {
    let (grid, radius) = match is_volume {
        true => (Grid::volume(random, 48, 110, 2.0), random.log_uniform(3.0, 9.0)),
        false => (
            Grid::image(random, 150, 900),
            random.log_uniform(2.0, 22.0).min(random.log_uniform(3.0, 60.0)),
        ),
    };
    // Some fill a lattice, as wells and printed spots do.
    let pitch = random.sometimes(0.3, 2.0 * radius + 5.0, 6.0 * radius + 5.0).max(1e-3);
    let coverage =
        if pitch > 1.0 && random.chance(0.6) { 0.6 } else { random.log_uniform(0.0006, 0.6) };
    let count = (coverage / grid.coverage(radius)).clamp(5.0, 1500.0);
    let (mut cover, mut labels, mut placed) =
        (Field::zeros(grid.shape), Labels::zeros(grid.shape), vec![]);
    let (softness, gap) =
        (random.sometimes(0.5, 1.0, 1.0 + 0.3 * radius).max(1e-6), random.uniform(2.0, 5.0));
    for _ in 0..3 * count as usize {
        let mut centre = grid.place(random, radius + 1.0);
        centre[usize::from(!is_volume)..]
            .iter_mut()
            .for_each(|at| *at = ((*at / pitch).floor() + 0.5) * pitch);
        if placed.len() < count as usize
            && placed.iter().all(|&old| length(minus(centre, old)) > 2.0 * radius + gap)
        {
            placed.push(centre);
            grid.around(centre, radius + softness, |index, offset| {
                cover[index] += (0.5 + (radius - length(offset)) / softness).clamp(0.0, 1.0);
                labels[index] |= placed.len() as u32 * u32::from(length(offset) < radius);
            });
        }
    }
    (grid, cover, labels)
}
