//! Small type as books have it: thick stems, hairlines and serifs, set close.

use modeseg::ndarray::{Array3, s};

use super::draw::{Canvas, Grid, Labels, Point, absorb_slivers, dot, minus};
use super::graphics::stroke;
use super::{Random, Scene};

const SUPERSAMPLING: usize = 5;
/// A pixel is ink from this share of cover on.
const INK_SHARE: f64 = 0.42;
const LEGIBLE_STEP: f64 = 55.0;

/// Polylines through a lattice 5 wide and 9 high, each point as its column and its row. Small letters lie between
/// rows 2 and 6. A leading `|` marks a stem, which may have serifs.
const LETTERS: [&str; 22] = [
    "|0206 03122232434446 |4446",
    "|0006 03122232434446 |4446",
    "|0206 03122326 |2426 23324346 |4446",
    "0205162645 |4246",
    "123243453616050312",
    "04444332120305163645",
    "4332120305163645",
    "|0006 0312324345361605",
    "|4046 4332120305163645",
    "|0208 0312324345361605",
    "1312324346 |4446 441405162645",
    "43321203143445361605",
    "|0206 03223233",
    "1115263635 0232",
    "022642",
    "0216233642",
    "0226 421808",
    "0246 4206",
    "|0006 420446",
    "|1016",
    "|0006 |4046 0343",
    "|0006 0040 0333 0646",
];

pub fn typeset(seed: u64) -> Scene {
    page(&mut Random::for_kind("typeset", seed), false)
}

/// As a screen shows it. Stems fill whole pixels, so only curves and diagonals are grey.
pub fn hinted(seed: u64) -> Scene {
    page(&mut Random::for_kind("hinted", seed), true)
}

/// Type in two pairs of colours, one of them on a band across the page, as on a poster or a screen.
pub fn banded(seed: u64) -> Scene {
    let random = &mut Random::for_kind("banded", seed);
    let has_crisp_stems = random.chance(0.25);
    let (grid, cover, mut labels) = lettering(random, has_crisp_stems);
    let channels = if random.chance(0.8) { 3 } else { 1 };
    let pairs = [0.5, 0.0].map(|plain_share| match random.chance(plain_share) {
        true => greys(random).map(|grey| [grey; 3]),
        false => legible_colours(random, channels),
    });
    // Its edge lies between two lines.
    let wanted = (random.uniform(0.0, 0.6) * grid.shape[1] as f64) as usize;
    let is_blank = |y: &usize| cover.slice(s![0, y - 2..y + 2, ..]).sum() == 0.0;
    let edge = (wanted.max(2)..grid.shape[1] - 2).find(is_blank).unwrap_or(0);
    labels.slice_mut(s![.., ..edge, ..]).mapv_inplace(|paint| paint + 2);
    grid.scene(&labels, false, channels, |index, channel| {
        let [paper, ink] = pairs[usize::from(index[1] < edge)].map(|colour| colour[channel]);
        paper + cover[index] * (ink - paper)
    })
}

/// A table or a poster of cards, each in its own colours and full of type.
pub fn cards(seed: u64) -> Scene {
    let random = &mut Random::for_kind("cards", seed);
    let has_crisp_stems = random.chance(0.25);
    let (Grid { shape: [_, height, width], .. }, cover, inks) = lettering(random, has_crisp_stems);
    let (rows, columns, gutter) =
        (random.integer(1, 5), random.integer(1, 3), random.integer(0, 24));
    let (repeats, channels) = (random.integer(1, 2), if random.chance(0.85) { 3 } else { 1 });
    let [down, across] = [height + gutter, repeats * width + gutter];
    let grid =
        Grid { shape: [1, rows * down + gutter, columns * across + gutter], spacing: [1.0; 3] };
    let (ground, plain_ink) = (greys(random)[0], random.sometimes(0.6, 235.0, 255.0));
    let pairs =
        Vec::from_iter((0..rows * columns).map(|_| match legible_colours(random, channels) {
            [paper, _] if plain_ink > 0.0 => {
                [paper, [if paper[1] > 180.0 { 20.0 } else { plain_ink }; 3]]
            }
            pair => pair,
        }));
    // A pixel's card, and its place in the lettering.
    let place = |[_, y, x]: [usize; 3]| {
        let (row, column) = ((y % down).checked_sub(gutter)?, (x % across).checked_sub(gutter)?);
        Some((y / down * columns + x / across, [0, row, column % width]))
    };
    let labels = Labels::from_shape_fn(grid.shape, |index| {
        place(index.into()).map_or(0, |(card, at)| 2 * card as u32 + 1 + inks[at])
    });
    grid.scene(&labels, false, channels, |index, channel| {
        place(index).map_or(ground, |(card, at)| {
            let [paper, ink] = pairs[card].map(|colour| colour[channel]);
            paper + cover[at] * (ink - paper)
        })
    })
}

fn page(random: &mut Random, has_crisp_stems: bool) -> Scene {
    let (grid, cover, labels) = lettering(random, has_crisp_stems);
    let [paper, ink] = greys(random);
    grid.scene(&labels, true, 1, |index, _| paper + cover[index] * (ink - paper))
}

/// Those of the paper and the ink.
fn greys(random: &mut Random) -> [f64; 2] {
    let (dark, light) =
        (random.sometimes(0.6, 0.0, 90.0), 255.0 - random.sometimes(0.6, 0.0, 60.0));
    if random.chance(0.8) { [light, dark] } else { [dark, light] }
}

/// Two colours that differ in their luma.
fn legible_colours(random: &mut Random, channels: usize) -> [[f64; 3]; 2] {
    let weights = if channels == 3 { [0.3, 0.59, 0.11] } else { [1.0, 0.0, 0.0] };
    loop {
        let pair =
            [(); 2].map(|()| [(); 3].map(|()| random.uniform(-40.0, 295.0).clamp(0.0, 255.0)));
        if dot(minus(pair[0], pair[1]), weights).abs() > LEGIBLE_STEP {
            return pair;
        }
    }
}

/// The share of each pixel that ink covers, and the pixels that count as ink.
fn lettering(random: &mut Random, has_crisp_stems: bool) -> (Grid, Array3<f64>, Labels) {
    let (grid, pitch) = (Grid::image(random, 90, 220), 1.0 / SUPERSAMPLING as f64);
    let [_, height, width] = grid.shape;
    let shape = [1, height * SUPERSAMPLING, width * SUPERSAMPLING];
    let mut canvas = Canvas::new(Grid { shape, spacing: [1.0, pitch, pitch] }, 2);
    set_lines(random, &mut canvas, has_crisp_stems);

    let cover = Array3::from_shape_fn(grid.shape, |(_, y, x)| {
        let within = |at: usize| at * SUPERSAMPLING..(at + 1) * SUPERSAMPLING;
        f64::from(canvas.paint.slice(s![0, within(y), within(x)]).sum()) * pitch * pitch
    });
    let mut labels = ink_of(&cover);
    absorb_slivers(&mut labels, 3);
    (grid, cover, labels)
}

/// The pixels that are mostly ink, and one more wherever two of them touch only at a corner.
fn ink_of(cover: &Array3<f64>) -> Labels {
    let mut labels = cover.mapv(|share| u32::from(share >= INK_SHARE));
    let (_, height, width) = cover.dim();
    for (y, x, right) in modeseg::ndarray::indices((height - 1, width - 1, 2)) {
        let [ours, theirs] =
            [right, 1 - right].map(|step| [[0, y, x + step], [0, y + 1, x + 1 - step]]);
        if ours.iter().all(|&at| cover[at] >= INK_SHARE) && theirs.iter().all(|&at| labels[at] == 0)
        {
            labels[theirs[usize::from(cover[theirs[1]] >= cover[theirs[0]])]] = 1;
        }
    }
    labels
}

fn set_lines(random: &mut Random, canvas: &mut Canvas, has_crisp_stems: bool) {
    let [_, height, width] = canvas.grid.extent();
    // The height of a small letter.
    let size = random.log_uniform(5.5, 18.0);
    let stem = (size * random.uniform(0.13, 0.26)).max(1.0);
    let stem = if has_crisp_stems { stem.round() } else { stem };
    let hairline = (stem * random.uniform(0.35, 1.1).min(1.0)).max(0.7);
    let hairline = if has_crisp_stems { hairline.max(1.0) } else { hairline };
    let serif =
        if hairline < 0.8 * stem { 0.5 * stem + size * random.uniform(0.08, 0.16) } else { 0.0 };
    let gap = (size * random.uniform(0.08, 0.25)).max(0.9) + stem.max(1.7 * serif);
    let (slant, is_hinted) = (random.sometimes(0.15, 0.15, 0.25), random.chance(0.5));
    let (slant, is_hinted) = if has_crisp_stems { (0.0, true) } else { (slant, is_hinted) };
    let snap = |x: f64| if has_crisp_stems { x.round() + 0.5 * stem } else { x };
    // Hinting puts level strokes on the pixels' grid.
    let fit = |y: f64| if is_hinted { y.round() + 0.5 * hairline } else { y };
    let (mut top, breadth) = (random.uniform(3.0, 12.0), size * random.uniform(0.6, 0.85));
    while top + 2.0 * size < height {
        let mut left = random.uniform(3.0, 12.0);
        while left + 2.0 * size < width {
            let letter = LETTERS[random.integer(0, LETTERS.len() - 1)];
            let is_wide = letter.contains("23");
            let (step, mut right) = (breadth * if is_wide { 0.38 } else { 0.25 }, left);
            for line in letter.split(' ') {
                let (is_stem, digits) = (line.starts_with('|'), line.trim_start_matches('|'));
                let points = Vec::from_iter(digits.as_bytes().as_chunks().0.iter().map(|digits| {
                    let [x, y] = digits.map(|digit| f64::from(digit - b'0'));
                    [
                        0.0,
                        fit(top + y * size / 4.0),
                        snap(left + x * step) + slant * (4.0 - y) * size / 4.0,
                    ]
                }));
                for &[from, to] in points.array_windows() {
                    stroke(
                        canvas,
                        from,
                        to,
                        if has_crisp_stems && from[2] == to[2] {
                            stem
                        } else {
                            weight(from, to, [hairline, stem])
                        },
                        1,
                    );
                    right = right.max(from[2]).max(to[2]);
                }
                if let (true, Some(&[_, y, x])) = (is_stem && serif > 0.0, points.last()) {
                    stroke(canvas, [0.0, y, x - serif], [0.0, y, x + serif], hairline, 1);
                }
            }
            left = right + gap + random.sometimes(0.18, 0.4 * size, 0.7 * size);
        }
        top += size * random.uniform(2.4, 3.2);
    }
}

/// As a broad nib draws: upright strokes and those that fall to the right are thick.
fn weight(from: Point, to: Point, [hairline, stem]: [f64; 2]) -> f64 {
    let angle = (to[1] - from[1]).atan2(to[2] - from[2]);
    hairline + (stem - hairline) * (angle + 0.3).sin().powi(4)
}
