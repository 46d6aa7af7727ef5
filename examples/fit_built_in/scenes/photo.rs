//! Plain noisy pictures, which a cost fitted to photographs alone gets wrong.

use std::array::from_fn;

use super::draw::{
    Canvas, Field, Grid, Labels, Point, absorb_slivers, dot, length, minus, palette,
};
use super::{Random, Scene};

pub fn photo(seed: u64) -> Scene {
    let random = &mut Random::for_kind("photo", seed);
    let (grid, channels) = frame(random);
    match random.integer(0, 74) {
        0..45 => shapes(random, grid, channels, false),
        45..65 => one_region(random, grid, channels),
        _ => shapes(random, grid, channels, true),
    }
}

pub fn photo_volume(seed: u64) -> Scene {
    let random = &mut Random::for_kind("photo volume", seed);
    let grid = volume(random);
    if random.chance(0.7) { shapes(random, grid, 1, false) } else { one_region(random, grid, 1) }
}

/// Shapes of one colour on another, which are no crowd for all that.
pub fn cutouts(seed: u64) -> Scene {
    let random = &mut Random::for_kind("cutouts", seed);
    let ((grid, channels), step) = (frame(random), random.uniform(30.0, 200.0));
    let (colours, count) = (palette(random, channels, step, 2), random.integer(2, 8));
    let mut canvas = Canvas::new(grid, colours.len());
    canvas.shapes(random, count, 5.0);
    let sigma = step * random.log_uniform(0.03, 0.4);
    grid.scene(&canvas.paint, true, channels, |index, channel| {
        colours[canvas.paint[index] as usize][channel] + sigma * random.gaussian()
    })
}

/// A flat frame whose noise seldom reaches a count.
pub fn quiet(seed: u64) -> Scene {
    let random = &mut Random::for_kind("quiet", seed);
    let ((grid, channels), sigma) = (frame(random), random.uniform(0.12, 0.3));
    let level = 100.0 + random.sometimes(0.5, -0.15, 0.15);
    grid.scene(&Labels::ones(grid.shape), false, channels, |_, _| level + sigma * random.gaussian())
}

/// A smooth slope, in steps of one level.
pub fn ramp(seed: u64) -> Scene {
    let random = &mut Random::for_kind("ramp", seed);
    let ((grid, channels), rise) = (frame(random), random.log_uniform(16.0, 250.0));
    let (shading, axis) = (grid.shading(random), random.integer(0, 2));
    grid.scene(&Labels::ones(grid.shape), false, channels, |index, _| {
        rise * if axis == 0 { shading[index] } else { index[axis] as f64 / grid.shape[axis] as f64 }
    })
}

/// An organ of three folded tissues in a dark field, as a scanner sees it.
pub fn organ(seed: u64) -> Scene {
    let random = &mut Random::for_kind("organ", seed);
    let grid = if random.chance(0.7) {
        Grid::volume(random, 32, 110, 2.0)
    } else {
        Grid::image(random, 60, 300)
    };
    let (fold, radius) =
        (grid.short_side() * random.log_uniform(0.04, 0.16), random.uniform(0.3, 0.55));
    let (folds, extent, skull) =
        (grid.clouds(random, fold), grid.extent(), random.sometimes(0.4, 0.5, 1.2));
    let levels = [0.0, random.uniform(0.1, 0.4), random.uniform(0.5, 0.8), 1.0, skull];
    let (furrows, furrow) = (grid.clouds(random, 1.5 * fold), random.sometimes(0.7, 0.05, 0.3));
    let mut tissues = Labels::from_shape_fn(grid.shape, |index| {
        let place = grid.position(index.into());
        let depth = 1.0
            - length(from_fn(|axis| {
                if grid.shape[axis] > 1 { place[axis] / extent[axis] - 0.5 } else { 0.0 }
            })) / radius;
        match (depth, 2.0 * depth + 0.6 * folds[index]) {
            (-0.15..-0.07, _) => 4,
            (..0.0, _) => 0,
            (_, ..-0.3) | (0.85.., _) => 1,
            (..0.35, _) if furrows[index].abs() < furrow => 1,
            (..0.4, _) if furrows[index].abs() < 3.0 * furrow => 2,
            (_, ..0.7) => 2,
            _ => 3,
        }
    });
    let blur = random.uniform(0.4, 1.2);
    let signal = grid.blur(tissues.mapv(|tissue| levels[tissue as usize]), [blur; 3]);
    absorb_slivers(&mut tissues, 200);
    let (sigma, floor) = (random.log_uniform(1.0, 12.0), random.sometimes(0.5, 0.3, 1.0));
    grid.scene(&tissues, true, 1, |index, _| {
        (200.0 * signal[index]
            + sigma * (3.0 * signal[index]).clamp(floor, 1.0) * random.gaussian())
        .abs()
    })
}

/// A few small spots, in an image or a volume.
pub fn spots(seed: u64) -> Scene {
    let random = &mut Random::for_kind("spots", seed);
    let (grid, channels) = if random.chance(0.2) { (volume(random), 1) } else { frame(random) };
    scatter(random, grid, channels)
}

fn frame(random: &mut Random) -> (Grid, usize) {
    let (least, most) = if random.chance(0.15) { (20, 120) } else { (120, 480) };
    (Grid::image(random, least, most), if random.chance(0.45) { 3 } else { 1 })
}

fn volume(random: &mut Random) -> Grid {
    let mut grid = Grid::volume(random, 16, 64, 3.0);
    grid.shape[0] = grid.shape[0].max(16);
    grid
}

/// Gaussian, uniform or periodic noise of standard deviation `sigma`, by pixel and channel.
fn noise(random: &mut Random, sigma: f64) -> impl FnMut([usize; 3], usize) -> f64 + use<> {
    let (form, is_independent) = (random.integer(0, 9), random.chance(0.6));
    let period = [11, 13, 17, 19][random.integer(0, 3)];
    // Strides near a multiple of the period would draw stripes instead of grain.
    let strides: [usize; 3] = from_fn(|_| random.integer(3, period - 3));
    let (mut random, mut value) = (Random::new(random.bits()), 0.0);
    move |[z, y, x], channel| {
        if channel == 0 || is_independent {
            value = match form {
                0 => {
                    let phase = (strides[0] * z + strides[1] * y + strides[2] * x) % period;
                    (phase as f64 / period as f64 - 0.5) * sigma.min(6.0) * 12_f64.sqrt()
                }
                1 => random.uniform(-sigma, sigma) * 3_f64.sqrt(),
                _ => sigma * random.gaussian(),
            };
        }
        value
    }
}

fn shapes(random: &mut Random, grid: Grid, channels: usize, has_impulses: bool) -> Scene {
    let step = random.log_uniform(14.0, 200.0);
    let most_noise = step * if has_impulses { 0.1 } else { 0.45 };
    let sigma = if has_impulses && random.chance(0.4) {
        0.0
    } else if random.chance(0.5) {
        random.log_uniform(0.5, most_noise)
    } else {
        random.uniform(0.5, most_noise)
    };
    let count =
        random.integer(2, if has_impulses { 5 } else { 10 }).min(grid.short_side() as usize / 8);
    let most_colours = if random.chance(0.2) { 2 } else { count + 1 };
    let colours = palette(random, channels, step, most_colours);
    let mut canvas = Canvas::new(grid, colours.len());
    let has_ground = random.chance(0.75);
    if !has_ground {
        canvas.divide(random, 10.0);
    }
    if has_ground || random.chance(0.4) {
        canvas.shapes(random, count, 3.0 + 4.0 * sigma / step);
    }
    absorb_slivers(&mut canvas.paint, (16.0 + 200.0 * (sigma / step).powi(2)) as usize);

    let (shading, common) =
        (grid.shading(random), random.sometimes(0.35, 0.1, 0.6).min(40.0 / step));
    let own = random.sometimes(0.3, 0.1, 0.25);
    // Shading eats into the steps, so heavy noise leaves less room for it.
    let room = step - 1.5 * sigma;
    let slopes: Vec<f64> =
        colours.iter().map(|_| room * (common + random.uniform(-own, own))).collect();
    let impulse_share = if has_impulses { random.log_uniform(0.0005, 0.08) } else { 0.0 };
    let (salt_share, mut impulse) = (if random.chance(0.6) { 0.5 } else { 1.0 }, None);
    let mut noise = noise(random, sigma);
    grid.scene(&canvas.paint, has_ground, channels, |index, channel| {
        if has_impulses && channel == 0 {
            impulse =
                random.chance(impulse_share).then(|| 255.0 * f64::from(random.chance(salt_share)));
        }
        let colour = canvas.paint[index] as usize;
        impulse.unwrap_or(
            colours[colour][channel]
                + slopes[colour] * (shading[index] - 0.5)
                + noise(index, channel),
        )
    })
}

fn one_region(random: &mut Random, grid: Grid, channels: usize) -> Scene {
    let mut sigma = random.log_uniform(0.3, 40.0);
    let mut start: [f64; 3] = from_fn(|_| random.uniform(10.0, 245.0));
    let (mut end, mut quantum) = (start, 1.0);
    match random.integer(0, 9) {
        0..2 => {}
        2 => {
            start = from_fn(|_| sigma * random.uniform(-0.3, 1.5));
            end = start;
        }
        3..5 => {
            quantum = random.integer(2, 8) as f64;
            sigma = quantum * random.log_uniform(0.25, 2.0);
        }
        form => {
            if form < 7 {
                start = from_fn(|_| 127.5 + 127.5 * random.sign());
                end = start.map(|level| 255.0 - level);
            } else {
                let falloff = random.uniform(0.2, 0.8);
                start = end.map(|level| level * falloff);
            }
            sigma = random.sometimes(0.6, 0.3, sigma.min(15.0));
        }
    }
    let (shading, mut noise) = (grid.shading(random), noise(random, sigma));
    grid.scene(&Labels::ones(grid.shape), false, channels, |index, channel| {
        let level = start[channel] + (end[channel] - start[channel]) * shading[index];
        ((level + noise(index, channel)) / quantum).round() * quantum
    })
}

fn scatter(random: &mut Random, grid: Grid, channels: usize) -> Scene {
    let step = random.uniform(25.0, 200.0);
    let (colours, sigma) =
        (palette(random, channels, step, 2), (step / random.log_uniform(8.0, 50.0)).max(0.5));
    let typical = random.log_uniform(1.5, (grid.short_side() / 6.0).min(8.0));
    let (spread, softness) =
        (random.sometimes(0.6, 0.0, 0.4), random.sometimes(0.6, 1.0, 2.0).max(1e-6));
    let (mut cover, mut labels) = (Field::zeros(grid.shape), Labels::zeros(grid.shape));
    let mut placed: Vec<(Point, f64)> = vec![];
    for _ in 0..random.log_uniform(1.0, 41.0) as usize {
        let radius = (typical * (1.0 + random.uniform(-spread, spread))).clamp(1.5, 8.0);
        let mut centre = grid.place(random, radius + 1.0);
        // A small spot between two slices would show in neither.
        centre[0] -= centre[0] % grid.spacing[0];
        if placed
            .iter()
            .all(|&(old, old_radius)| length(minus(centre, old)) > radius + old_radius + 4.0)
        {
            placed.push((centre, radius));
            grid.around(centre, radius + 1.0, |index, offset| {
                let depth = radius - length(offset);
                cover[index] += (0.5 + depth / softness).clamp(0.0, 1.0);
                labels[index] |= u32::from(depth > 0.0);
            });
        }
    }
    let mut noise = noise(random, sigma);
    grid.scene(&labels, true, channels, |index, channel| {
        let (ground, spot) = (colours[0][channel], colours[1][channel]);
        ground + (spot - ground) * cover[index] + noise(index, channel)
    })
}

/// One texture of blades or chips that lie over each other and cast shadows.
pub fn straw(seed: u64) -> Scene {
    let random = &mut Random::for_kind("straw", seed);
    let (grid, width) = (Grid::image(random, 200, 420), random.log_uniform(0.8, 3.5));
    let reach = width * random.log_uniform(2.5, 10.0);
    let (mut levels, shade) = (Field::zeros(grid.shape), random.uniform(0.3, 0.9));
    for _ in 0..grid.shape[1] * grid.shape[2] / (reach * width) as usize {
        let (axes, level) = (grid.axes(random), random.uniform(80.0, 230.0));
        let reach = reach * random.uniform(0.3, 1.0);
        grid.around(grid.place(random, 0.0), reach + 2.0 * width, |index, offset| {
            let across = dot(offset, axes[1]) / width;
            if dot(offset, axes[2]).abs() < reach && (-1.0..2.0).contains(&across) {
                levels[index] = if across < 1.0 {
                    level * (1.0 - 0.2 * across * across)
                } else {
                    shade * levels[index]
                };
            }
        });
    }
    let (softness, noise) = (random.uniform(0.4, 1.0), random.log_uniform(1.0, 12.0));
    let levels = grid.blur(levels, [softness; 3]);
    grid.scene(&Labels::ones(grid.shape), false, 1, |index, _| {
        levels[index] + noise * random.gaussian()
    })
}

/// Broad noisy fields, two of them close in level and the rest far apart, as air, padding and tissues are in a scan.
pub fn terraces(seed: u64) -> Scene {
    let random = &mut Random::for_kind("terraces", seed);
    let mut canvas = Canvas::new(Grid::image(random, 90, 400), 4);
    match random.integer(0, 2) {
        0 => canvas.shapes(random, 3, 12.0),
        _ => canvas.divide(random, 4.0),
    }
    let (sigma, close) = (random.log_uniform(1.5, 7.0), random.integer(0, 3));
    let mut levels = [(); 4].map(|()| random.uniform(10.0, 200.0));
    levels[close ^ 1] = levels[close] + sigma * random.uniform(3.0, 8.0);
    let padding = random.chance(0.5).then_some(close ^ 2);
    canvas.grid.scene(&canvas.paint, false, 1, |index, _| match canvas.paint[index] as usize {
        field if Some(field) == padding => 0.0,
        field => levels[field] + sigma * random.gaussian(),
    })
}

/// A few boxes of one level in a small noisy volume, where they often join.
pub fn solids(seed: u64) -> Scene {
    let random = &mut Random::for_kind("solids", seed);
    let mut canvas = Canvas::new(Grid::volume(random, 18, 48, 3.0), 2);
    for _ in 0..random.integer(1, 4) {
        let reaches = canvas.grid.extent().map(|side| side * random.log_uniform(0.1, 0.55));
        canvas.fill(canvas.grid.place(random, 4.0), 50.0, 1, |offset| {
            (0..3).all(|axis| offset[axis].abs() < reaches[axis])
        });
    }
    let step = random.sign() * random.uniform(40.0, 160.0);
    let sigma = step * random.log_uniform(0.015, 0.2);
    canvas.grid.scene(&canvas.paint, true, 1, |index, _| {
        128.0 + step * (f64::from(canvas.paint[index]) - 0.5) + sigma * random.gaussian()
    })
}
