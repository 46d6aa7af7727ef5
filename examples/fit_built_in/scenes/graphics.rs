//! Flat colours without noise: logos, charts, label masks and pages.

use std::f64::consts::{PI, TAU};

use modeseg::ndarray::s;

use super::draw::{Canvas, Grid, Labels, Point, absorb_slivers, dot, length, minus, palette};
use super::{Random, Scene, membranes};

/// Samples along each side of an anti-aliased pixel. Odd, so that two shapes cannot tie.
const SUPERSAMPLING: usize = 3;
const MOST_COLOURS: usize = 12;

pub fn graphics(seed: u64) -> Scene {
    let random = &mut Random::for_kind("graphics", seed);
    let channels = if random.chance(0.55) { 3 } else { 1 };
    match random.integer(0, 19) {
        0..5 => tiny(random, channels),
        5 => checkered(random, channels),
        _ => drawing(random, channels, Style::Any),
    }
}

/// A drawing that is bold enough to be read after a scan or compression. Half are text alone.
pub fn page(seed: u64) -> Scene {
    let random = &mut Random::for_kind("page", seed);
    let channels = if random.chance(0.45) { 3 } else { 1 };
    drawing(random, channels, if seed.is_multiple_of(2) { Style::Text } else { Style::Bold })
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Any,
    Bold,
    Text,
}

fn drawing(random: &mut Random, channels: usize, style: Style) -> Scene {
    let [is_exact, has_gradient] =
        [0.44, 0.25].map(|share| style == Style::Any && random.chance(share));
    let step = match random.integer(0, 19) {
        _ if style != Style::Any => random.uniform(50.0, 220.0),
        _ if has_gradient => random.uniform(60.0, 160.0),
        0 => random.uniform(4.0, 12.0),
        1..4 => 255.0,
        _ => random.log_uniform(12.0, 200.0),
    };
    let most_colours = if style == Style::Text { 2 } else { random.integer(2, MOST_COLOURS) };
    let colours = palette(random, channels, step, most_colours);
    let (grid, samples) = (
        Grid::image(random, if style == Style::Any { 24 } else { 80 }, 300),
        if is_exact { 1 } else { SUPERSAMPLING },
    );
    let ([_, height, width], pitch) = (grid.shape, 1.0 / samples as f64);
    let fine = Grid { shape: [1, height * samples, width * samples], spacing: [1.0, pitch, pitch] };
    let mut canvas = Canvas::new(fine, colours.len());
    let has_background = style == Style::Text || compose(random, &mut canvas, is_exact);
    if style == Style::Text {
        let largest = if random.chance(0.6) { 15.0 } else { 48.0 };
        text(random, &mut canvas, [1.0, largest], 1.0);
    } else if style == Style::Bold && random.chance(0.5) {
        text(random, &mut canvas, [1.5, 48.0], 0.2);
    }

    let paints = |[_, y, x]: [usize; 3]| {
        let (paint, within) = (&canvas.paint, move |at: usize| at * samples..(at + 1) * samples);
        within(y).flat_map(move |y| within(x).map(move |x| paint[[0, y, x]] as usize))
    };
    let mut labels = Labels::from_shape_fn(grid.shape, |index| {
        let mut counts = [0_u8; MOST_COLOURS];
        paints(index.into()).for_each(|paint| counts[paint] += 1);
        // A thin stroke stays whole if a little under half a pixel is enough for ink.
        counts[0] = counts[0].saturating_sub(u8::from(style == Style::Text));
        (0..colours.len()).max_by_key(|&paint| counts[paint]).unwrap_or(0) as u32
    });
    if !is_exact {
        absorb_slivers(&mut labels, 4);
    }
    // A gradient sweeps too little to reach another colour, and by at most 3 levels a pixel.
    let sweep = if has_gradient {
        (step * random.uniform(0.3, 0.7)).min(grid.short_side() * 0.6)
    } else {
        0.0
    };
    let (shading, band) = (grid.shading(random), random.integer(1, 3) as f64);
    let graded = random.integer(0, 1);
    let has_ground = has_background && !(has_gradient && graded == 0);
    grid.scene(&labels, has_ground, channels, |index, channel| {
        let shift = (sweep * (shading[index] - 0.5) / band).round() * band;
        let level = |paint: usize| {
            (colours[paint][channel] + if paint % 2 == graded { shift } else { 0.0 })
                .clamp(0.0, 255.0)
        };
        paints(index).map(level).sum::<f64>() * pitch * pitch
    })
}

/// Mostly ground, with a few shapes and a caption or two, as a sign or a title page is. It is not anti-aliased.
pub fn sign(seed: u64) -> Scene {
    let random = &mut Random::for_kind("sign", seed);
    let (grid, channels) = (Grid::image(random, 180, 700), if random.chance(0.6) { 3 } else { 1 });
    let (step, most) = (random.uniform(70.0, 230.0), random.integer(2, 6));
    let colours = palette(random, channels, step, most);
    let mut paint = Labels::zeros(grid.shape);
    let (emblems, captions) = (random.integer(0, 2), random.integer(1, 2));
    for turn in 0..emblems + captions {
        let is_emblem = turn < emblems;
        let shares = if is_emblem { [(0.25, 0.8); 2] } else { [(0.1, 0.35), (0.25, 0.95)] };
        let [height, width] = [0, 1].map(|axis| {
            (random.uniform(shares[axis].0, shares[axis].1) * grid.shape[axis + 1] as f64) as usize
        });
        let mut part = Canvas::new(Grid { shape: [1, height, width], ..grid }, colours.len());
        let count = random.integer(1, 4);
        match is_emblem {
            true => part.shapes(random, count, 3.0),
            false => text(random, &mut part, [1.4, 70.0], [0.0, 1.0][count % 2]),
        }
        let [top, left] =
            [grid.shape[1] - height, grid.shape[2] - width].map(|room| random.integer(1, room));
        paint.slice_mut(s![.., top..top + height, left..left + width]).assign(&part.paint);
    }
    grid.scene(&paint, true, channels, |index, channel| colours[paint[index] as usize][channel])
}

/// Large overlapping shapes of several colours above a line of text. It is not anti-aliased.
pub fn badge(seed: u64) -> Scene {
    let random = &mut Random::for_kind("badge", seed);
    let (grid, channels) = (Grid::image(random, 180, 560), if random.chance(0.75) { 3 } else { 1 });
    let (step, most) = (random.uniform(50.0, 130.0), random.integer(3, 7));
    let colours = palette(random, channels, step, most);
    let (mut canvas, [_, height, width]) = (Canvas::new(grid, colours.len()), grid.shape);
    for turn in 0..random.integer(1, 5) {
        let radius = grid.short_side() * random.uniform(0.1, 0.28);
        let centre = [
            0.0,
            random.uniform(radius + 2.0, 0.75 * height as f64 - radius),
            grid.place(random, radius + 2.0)[2],
        ];
        let form = random.integer(0, 2);
        canvas.fill(centre, radius, canvas.ink(turn), |[_, y, x]| {
            [y.hypot(x) < radius, y.abs() < 0.7 * radius, 2.0 * x.abs() < y + radius][form]
        });
    }
    let shape = [1, height / 5, (random.uniform(0.4, 0.9) * width as f64) as usize];
    let mut caption = Canvas::new(Grid { shape, ..grid }, colours.len());
    text(random, &mut caption, [1.4, 70.0], 0.0);
    canvas.paint.slice_mut(s![.., height - shape[1].., width - shape[2]..]).assign(&caption.paint);
    grid.scene(&canvas.paint, true, channels, |index, channel| {
        colours[canvas.paint[index] as usize][channel]
    })
}

/// Random levels in runs, as in a first trial or a unit test.
fn tiny(random: &mut Random, channels: usize) -> Scene {
    let longest = random.integer(4, 12);
    let mut grid = Grid::image(random, 1, longest);
    grid.shape[0] = if random.chance(0.15) { random.integer(2, 6) } else { 1 };
    if grid.shape == [1; 3] {
        grid.shape[2] = 2;
    }
    let (step, most) = (random.log_uniform(8.0, 200.0).round(), random.integer(2, 5));
    let colours = palette(random, channels, step, most);
    let (rows, columns) =
        (random.integer(1, grid.shape[1]), random.integer(1, grid.shape[2].div_ceil(2)));
    let blocks =
        Labels::from_shape_simple_fn(grid.shape, || random.integer(0, colours.len() - 1) as u32);
    let paint =
        Labels::from_shape_fn(grid.shape, |(z, y, x)| blocks[[z / 2, y / rows, x / columns]]);
    grid.scene(&paint, false, channels, |index, channel| colours[paint[index] as usize][channel])
}

/// Squares or stripes that take a few colours in turn.
fn checkered(random: &mut Random, channels: usize) -> Scene {
    let (grid, side, most) = (
        Grid::image(random, 16, 200),
        random.log_uniform(3.0, 24.0) as usize,
        random.integer(2, 4),
    );
    let (colours, down) = (palette(random, channels, 50.0, most), random.integer(0, 2).min(1));
    let paint = Labels::from_shape_fn(grid.shape, |(_, y, x)| {
        ((x / side + down * (y / side)) % colours.len()) as u32
    });
    grid.scene(&paint, false, channels, |index, channel| colours[paint[index] as usize][channel])
}

/// Packed cells with a number each, as another segmentation leaves them.
pub fn label_mask(seed: u64) -> Scene {
    let random = &mut Random::for_kind("label mask", seed);
    let grid = if random.chance(0.2) {
        Grid::volume(random, 24, 56, 1.0)
    } else {
        Grid::image(random, 60, 300)
    };
    let diameter = (grid.short_side() * random.log_uniform(0.05, 0.3)).max(8.0);
    let mut cells = membranes::packed_cells(random, grid, diameter);
    let (count, is_shuffled) =
        (cells.fold(1, |count, &cell| count.max(cell + 1)), random.chance(0.6));
    let number = |cell| {
        if is_shuffled { random.integer(0, count.min(255) as usize) as u32 } else { cell % 256 }
    };
    let numbers = Vec::from_iter((0..count).map(number));
    cells.mapv_inplace(|cell| numbers[cell as usize]);
    grid.scene(&cells, false, 1, |index, _| cells[index].into())
}

/// A volume of labels.
pub fn label_volume(seed: u64) -> Scene {
    let random = &mut Random::for_kind("label volume", seed);
    let (grid, most) = (Grid::volume(random, 16, 56, 2.0), random.integer(2, 8));
    let (colours, count) = (palette(random, 1, 25.0, most), random.integer(1, 12));
    let mut canvas = Canvas::new(grid, colours.len());
    canvas.shapes(random, count, 2.0);
    grid.scene(&canvas.paint, true, 1, |index, _| colours[canvas.paint[index] as usize][0])
}

/// Draws a picture, and tells whether its first colour is a background.
fn compose(random: &mut Random, canvas: &mut Canvas, is_exact: bool) -> bool {
    let (layout, least_width) = (random.integer(0, 9), if is_exact { 1.0 } else { 1.5 });
    let count = random.integer(1, 10);
    match layout {
        0 => canvas.divide(random, 30.0),
        1 if is_exact => {
            let diameter = (canvas.grid.short_side() * random.uniform(0.1, 0.4)).max(8.0);
            canvas.paint =
                membranes::packed_cells(random, canvas.grid, diameter) % canvas.colours as u32;
        }
        1..5 => canvas.shapes(random, count, 2.0),
        5 => chart(random, canvas, least_width),
        6 => dots(random, canvas, least_width),
        7 => lines(random, canvas, is_exact),
        _ => text(random, canvas, [least_width, 48.0], 1.0),
    }
    match random.integer(0, 9) {
        0 => lines(random, canvas, is_exact),
        1 if layout < 6 => text(random, canvas, [least_width, 48.0], 0.3),
        _ => {}
    }
    layout > 1 || (layout == 1 && !is_exact)
}

pub fn stroke(canvas: &mut Canvas, from: Point, to: Point, width: f64, colour: u32) {
    let half = minus(to, from).map(|part| part / 2.0);
    canvas.fill(minus(to, half), length(half) + width, colour, |offset| {
        let along = (dot(offset, half) / dot(half, half)).clamp(-1.0, 1.0);
        let aside = minus(offset, half.map(|part| part * along));
        4.0 * dot(aside, aside) < width * width
    });
}

fn lines(random: &mut Random, canvas: &mut Canvas, is_exact: bool) {
    let is_hairline = is_exact && random.chance(0.7);
    for turn in 0..random.integer(1, 6) {
        let angle = if random.chance(0.65) {
            random.integer(0, 3) as f64 * PI / 4.0
        } else {
            random.uniform(0.0, PI)
        };
        let ((sin, cos), centre) = (angle.sin_cos(), canvas.grid.place(random, 2.0));
        let half = [0.0, sin, cos].map(|part| part * canvas.grid.short_side() * 0.6);
        // This width takes one pixel from each row or column.
        let width =
            if is_hairline { sin.abs().max(cos.abs()) } else { random.log_uniform(1.5, 5.0) };
        stroke(
            canvas,
            minus(centre, half),
            minus(centre, half.map(|part| -part)),
            width,
            canvas.ink(turn),
        );
    }
}

/// Dots on a lattice, regular or jittered.
fn dots(random: &mut Random, canvas: &mut Canvas, least_width: f64) {
    let radius = random.log_uniform(least_width - 0.25, (canvas.grid.short_side() / 10.0).min(9.0));
    let pitch = (2.0 * radius + 2.0) * random.uniform(1.0, 3.0);
    let jitter = random.sometimes(0.6, 0.5, 1.0) * (pitch / 2.0 - radius - 1.0);
    let [_, rows, columns] = canvas.grid.extent().map(|side| (side / pitch).ceil() as usize);
    for turn in 0..rows * columns {
        let [y, x] = [turn / columns, turn % columns]
            .map(|at| (at as f64 + 0.5) * pitch + random.uniform(-jitter, jitter));
        canvas.fill([0.0, y, x], radius, canvas.ink(turn), |offset| length(offset) < radius);
    }
}

/// A pie chart, or bars on an axis.
pub fn chart(random: &mut Random, canvas: &mut Canvas, least_width: f64) {
    let ([_, height, width], count) = (canvas.grid.extent(), random.integer(3, 8));
    if random.chance(0.4) {
        let (radius, hole) = (0.42 * canvas.grid.short_side(), random.sometimes(0.4, 0.3, 0.7));
        let (centre, colours) = ([0.0, height / 2.0, width / 2.0], canvas.colours - 1);
        let starts: Vec<f64> = (1..count)
            .map(|turn| (turn as f64 + random.uniform(-0.4, 0.4)) * TAU / count as f64 - PI)
            .collect();
        canvas.grid.around(centre, radius, |index, offset| {
            if (hole * radius..radius).contains(&length(offset)) {
                let angle = offset[1].atan2(offset[2]);
                canvas.paint[index] =
                    (1 + starts.partition_point(|&start| start < angle) % colours) as u32;
            }
        });
        return;
    }
    let (pitch, base) = (0.8 * width / count as f64, 0.9 * height);
    let gap = random.sometimes(0.7, 2.0, 2.0 + 0.3 * pitch).min(pitch - 2.0);
    for turn in 0..count {
        let (left, tall) = (0.1 * width + turn as f64 * pitch, height * random.uniform(0.15, 0.8));
        canvas.fill([0.0, base, left], tall.max(pitch), canvas.ink(turn), |[_, y, x]| {
            (-tall..0.0).contains(&y) && (0.0..pitch - gap).contains(&x)
        });
    }
    let axis = [0.05, 0.95].map(|share| [0.0, base, share * width]);
    stroke(canvas, axis[0], axis[1], least_width * random.uniform(1.0, 1.6), canvas.ink(count));
}

/// Rows of glyphs, down to `share` of the frame's height.
pub fn text(
    random: &mut Random,
    canvas: &mut Canvas,
    [least_width, largest]: [f64; 2],
    share: f64,
) {
    // Polylines through a 3x3 lattice that is numbered by rows, from the top left.
    const GLYPHS: [&str; 18] = [
        "068", "0682", "06 28 35", "2068 34", "602 34", "02 17", "6082", "60428", "072", "0268",
        "08 26", "042 47", "60253", "203586", "17", " ", "06 238", "63158 35",
    ];
    let [_, height, width] = canvas.grid.extent();
    let size = random.log_uniform(6.0, (0.5 * canvas.grid.short_side()).min(largest));
    let weight = (size * random.uniform(0.07, 0.2)).max(least_width);
    let (breadth, slant) = (size * random.uniform(0.55, 0.8), random.sometimes(0.2, 0.1, 0.25));
    let (advance, leading) = (
        breadth + weight + 1.5 + size * random.uniform(0.0, 0.2),
        (size + weight) * random.uniform(1.3, 1.9),
    );
    let (margin, is_one_colour) = (weight + random.uniform(1.0, 4.0), random.chance(0.7));
    let small = random.sometimes(0.7, 0.5, 0.9);
    for row in 0..((share * height - margin) / leading).max(1.0) as usize {
        let (top, colour) =
            (margin + row as f64 * leading, canvas.ink(if is_one_colour { 0 } else { row }));
        for column in 0..((width - margin) / advance).max(1.0) as usize {
            let left = margin + column as f64 * advance;
            // Small letters, capitals and the spaces between words.
            let (top, size) =
                if random.chance(small) { (top + 0.25 * size, 0.75 * size) } else { (top, size) };
            if random.chance(0.2 * small) {
                continue;
            }
            let node = |digit: u8| {
                let [y, x] = [(digit - b'0') / 3, (digit - b'0') % 3].map(|at| f64::from(at) / 2.0);
                [0.0, top + y * size, left + x * breadth + slant * (0.5 - y) * size]
            };
            match GLYPHS.get(random.integer(0, GLYPHS.len() + 5)) {
                Some(glyph) => {
                    for ends in glyph.split(' ').flat_map(|line| line.as_bytes().windows(2)) {
                        stroke(canvas, node(ends[0]), node(ends[1]), weight, colour);
                    }
                }
                // A round letter, closed or open to the right.
                None => {
                    let opening = if random.chance(0.5) { 0.6 * breadth / 2.0 } else { size };
                    canvas.fill(node(b'4'), size, colour, |offset| {
                        2.0 * (length(offset) - breadth / 2.0).abs() < weight && offset[2] < opening
                    });
                }
            }
        }
    }
}
