//! What the kinds of scene share: geometry, random fields, shapes, labelling and exposure.

use std::array::from_fn;
use std::f64::consts::{PI, TAU};

use modeseg::ndarray::{Array3, Array4};

use super::{Random, Scene};

/// A place or a direction as z, y and x, in pixel widths.
pub type Point = [f64; 3];
pub type Field = Array3<f64>;
pub type Labels = Array3<u32>;

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn length(a: Point) -> f64 {
    dot(a, a).sqrt()
}

pub fn minus(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] - b[axis])
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub shape: [usize; 3],
    pub spacing: [f64; 3],
}

impl Grid {
    pub fn image(random: &mut Random, least: usize, most: usize) -> Self {
        let (height, mut width) = (random.integer(least, most), random.integer(least, most));
        // Long strips are rare.
        if random.chance(0.8) {
            width = width.clamp(height.div_ceil(2), 2 * height);
        }
        Self { shape: [1, height, width], spacing: [1.0; 3] }
    }

    /// Slices that are further apart are fewer.
    pub fn volume(random: &mut Random, least: usize, most: usize, z_spacing: f64) -> Self {
        let z_spacing = 1.0 + random.sometimes(0.35, 0.3, z_spacing - 1.0);
        let mut shape = from_fn(|_| random.integer(least, most));
        shape[0] = ((shape[0] as f64 / z_spacing) as usize).max(12);
        Self { shape, spacing: [z_spacing, 1.0, 1.0] }
    }

    pub fn is_volume(self) -> bool {
        self.shape[0] > 1
    }

    pub fn extent(self) -> Point {
        from_fn(|axis| self.shape[axis] as f64 * self.spacing[axis])
    }

    pub fn short_side(self) -> f64 {
        self.extent()[1].min(self.extent()[2])
    }

    /// The share of the frame that a disc, or in a volume a ball, covers.
    pub fn coverage(self, radius: f64) -> f64 {
        let depth = if self.is_volume() { 4.0 / 3.0 * radius } else { 1.0 };
        PI * radius * radius * depth / self.extent().iter().product::<f64>()
    }

    /// The centre of a pixel. An image lies in the plane z = 0.
    pub fn position(self, [z, y, x]: [usize; 3]) -> Point {
        let [dz, dy, dx] = self.spacing;
        [z as f64 * dz, (y as f64 + 0.5) * dy, (x as f64 + 0.5) * dx]
    }

    pub fn place(self, random: &mut Random, margin: f64) -> Point {
        let [z, y, x] = self.extent().map(|side| random.uniform(margin, side - margin));
        [if self.is_volume() { z } else { 0.0 }, y, x]
    }

    /// Random orthonormal axes. The first is z in an image.
    pub fn axes(self, random: &mut Random) -> [Point; 3] {
        let tilt = if self.is_volume() { random.uniform(0.0, 1.0).acos() } else { 0.0 };
        let ((sin, cos), (lift, keep)) = (random.uniform(0.0, TAU).sin_cos(), tilt.sin_cos());
        [[keep, lift * cos, lift * sin], [0.0, -sin, cos], [-lift, keep * cos, keep * sin]]
    }

    /// Visits each pixel of the box within `reach` of `centre`, with its offset from `centre`.
    pub fn around(self, centre: Point, reach: f64, mut visit: impl FnMut([usize; 3], Point)) {
        let [slices, rows, columns] = from_fn(|axis| {
            let index = |at: f64| (at / self.spacing[axis]) as usize;
            index(centre[axis] - reach)..self.shape[axis].min(index(centre[axis] + reach) + 1)
        });
        for z in slices {
            for y in rows.clone() {
                for x in columns.clone() {
                    visit([z, y, x], minus(self.position([z, y, x]), centre));
                }
            }
        }
    }

    /// A Gaussian blur, with a sigma for each axis.
    pub fn blur(self, field: Field, sigma: Point) -> Field {
        (0..3).fold(field, |field, axis| {
            let (sigma, side) = (sigma[axis] / self.spacing[axis], self.shape[axis]);
            if sigma < 0.25 || side == 1 { field } else { resample(&field, axis, side, 1.0, sigma) }
        })
    }

    /// Smooth noise of about unit variance, whose patches are about `size` across.
    pub fn clouds(self, random: &mut Random, size: f64) -> Field {
        let steps: Point = from_fn(|axis| (self.spacing[axis] / size * 1.5).min(1.0));
        let coarse: [usize; 3] = from_fn(|axis| match self.shape[axis] {
            1 => 1,
            side => (side as f64 * steps[axis]) as usize + 2,
        });
        let gain = if self.is_volume() { 3.3 } else { 2.2 };
        let lattice = Field::from_shape_simple_fn(coarse, || gain * random.gaussian());
        let axes = (0..3).rev().filter(|&axis| coarse[axis] > 1);
        axes.fold(lattice, |field, axis| {
            resample(&field, axis, self.shape[axis], steps[axis], 0.65)
        })
    }

    /// A ramp in any direction, a vignette or a mix of them, from 0 to 1.
    pub fn shading(self, random: &mut Random) -> Field {
        let (direction, centre) =
            (self.axes(random)[2], self.place(random, self.short_side() / 3.0));
        let vignette = random.uniform(-1.0, 1.6).clamp(0.0, 1.0);
        let field = Field::from_shape_fn(self.shape, |index| {
            let offset = minus(self.position(index.into()), centre);
            (1.0 - vignette) * dot(offset, direction)
                - vignette * dot(offset, offset) / self.short_side()
        });
        let (lo, hi) = range(&field);
        field.mapv_into(|value| (value - lo) / (hi - lo))
    }

    /// Rounds and clips `level(index, channel)`. Each connected component of `labels` is a region.
    pub fn scene(
        self,
        labels: &Labels,
        has_ground: bool,
        channels: usize,
        mut level: impl FnMut([usize; 3], usize) -> f64,
    ) -> Scene {
        let [depth, height, width] = self.shape;
        let pixels =
            Array4::from_shape_fn((depth, height, width, channels), |(z, y, x, channel)| {
                (level([z, y, x], channel) + 0.5) as u8
            });
        let truth = connected_components(labels, has_ground).0;
        let has_ground = has_ground && truth.iter().any(|&region| region == 0);
        Scene { pixels, spacing: self.spacing, truth, has_ground }
    }
}

fn range(field: &Field) -> (f64, f64) {
    field.fold((f64::MAX, f64::MIN), |(lo, hi), &value| (lo.min(value), hi.max(value)))
}

/// Takes `side` Gaussian-weighted samples, `step` apart, along one axis.
fn resample(field: &Field, axis: usize, side: usize, step: f64, sigma: f64) -> Field {
    let mut shape: [usize; 3] = field.dim().into();
    let source_side = std::mem::replace(&mut shape[axis], side);
    let stride: usize = shape[axis + 1..].iter().product();
    let kernels: Vec<(usize, Vec<f64>)> = (0..side)
        .map(|index| {
            let (at, reach) = (index as f64 * step, 3.2 * sigma + 0.3);
            let taps = (at - reach).ceil() as usize..source_side.min((at + reach) as usize + 1);
            let weights =
                taps.clone().map(|tap| (-0.5 * ((tap as f64 - at) / sigma).powi(2)).exp());
            let total: f64 = weights.clone().sum();
            (taps.start, weights.map(|weight| weight / total).collect())
        })
        .collect();
    let mut values = Vec::with_capacity(shape.iter().product());
    for block in field.as_slice().expect("row-major").chunks(source_side * stride) {
        for (first, weights) in &kernels {
            values.extend((first * stride..(first + 1) * stride).map(|start| {
                weights
                    .iter()
                    .enumerate()
                    .map(|(tap, weight)| weight * block[start + tap * stride])
                    .sum::<f64>()
            }));
        }
    }
    Field::from_shape_vec(shape, values).expect("a value for each pixel")
}

/// Visits the pixels that share a face with one.
pub fn neighbours(labels: &Labels, index: [usize; 3], mut visit: impl FnMut([usize; 3])) {
    let ([z, y, x], (depth, height, width)) = (index, labels.dim());
    let before = |at: usize| at.wrapping_sub(1);
    for [z, y, x] in [
        [z, y, before(x)],
        [z, y, x + 1],
        [z, before(y), x],
        [z, y + 1, x],
        [before(z), y, x],
        [z + 1, y, x],
    ] {
        if z < depth && y < height && x < width {
            visit([z, y, x]);
        }
    }
}

/// The components, numbered from 1, and the size of each. A ground stays 0.
fn connected_components(labels: &Labels, has_ground: bool) -> (Labels, Vec<usize>) {
    let (mut components, mut sizes, mut stack) = (Labels::zeros(labels.dim()), vec![0], vec![]);
    for (start, &label) in labels.indexed_iter() {
        if components[start] != 0 || (has_ground && label == 0) {
            continue;
        }
        let component = sizes.len();
        sizes.push(0);
        components[start] = component as u32;
        stack.push(start.into());
        while let Some(index) = stack.pop() {
            sizes[component] += 1;
            neighbours(labels, index, |next| {
                if components[next] == 0 && labels[next] == label {
                    components[next] = component as u32;
                    stack.push(next);
                }
            });
        }
    }
    (components, sizes)
}

/// Gives components under `least` pixels to their neighbours, since nobody could find them.
pub fn absorb_slivers(labels: &mut Labels, least: usize) {
    let (components, sizes) = connected_components(labels, false);
    let mut is_sliver = components.mapv(|component| sizes[component as usize] < least);
    let mut waiting: Vec<[usize; 3]> =
        is_sliver.indexed_iter().filter(|pixel| *pixel.1).map(|pixel| pixel.0.into()).collect();
    loop {
        let mut rim = vec![];
        for &index in &waiting {
            neighbours(labels, index, |next| {
                rim.extend((!is_sliver[next]).then(|| (index, labels[next])))
            });
        }
        if rim.is_empty() {
            return;
        }
        for (index, label) in rim {
            (labels[index], is_sliver[index]) = (label, false);
        }
        waiting.retain(|&index| is_sliver[index]);
    }
}

/// From 2 to `most` colours. Any two differ by `step` in some channel, the first two by no more.
pub fn palette(random: &mut Random, channels: usize, step: f64, most: usize) -> Vec<[f64; 3]> {
    let strongest = random.integer(0, channels - 1);
    let pairs: [[f64; 2]; 3] = from_fn(|channel| {
        let step = if channel == strongest { step } else { random.uniform(0.0, step) }.round();
        let low = random.uniform(-20.0, 275.0 - step).clamp(0.0, 255.0 - step).round();
        if random.chance(0.5) { [low, low + step] } else { [low + step, low] }
    });
    let mut colours = vec![pairs.map(|pair| pair[0]), pairs.map(|pair| pair[1])];
    for _ in 0..10 * most {
        let new: [f64; 3] = from_fn(|_| random.integer(0, 255) as f64);
        let differs = |old: &[f64; 3]| (0..channels).any(|at| (old[at] - new[at]).abs() >= step);
        if colours.len() < most && colours.iter().all(differs) {
            colours.push(new);
        }
    }
    colours
}

/// Indices into a palette. Shapes of one colour that touch are one region, as they look.
pub struct Canvas {
    pub grid: Grid,
    pub paint: Labels,
    pub colours: usize,
}

impl Canvas {
    pub fn new(grid: Grid, colours: usize) -> Self {
        Self { grid, paint: Labels::zeros(grid.shape), colours }
    }

    /// The colours other than the background's, in turn.
    pub fn ink(&self, turn: usize) -> u32 {
        (1 + turn % (self.colours - 1)) as u32
    }

    pub fn fill(
        &mut self,
        centre: Point,
        reach: f64,
        colour: u32,
        contains: impl Fn(Point) -> bool,
    ) {
        self.grid.around(centre, reach, |index, offset| {
            if contains(offset) {
                self.paint[index] = colour;
            }
        });
    }

    fn axes(&self, random: &mut Random) -> [Point; 3] {
        let (z, y, x) = ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]);
        [[z, y, x], [z, x, y], self.grid.axes(random), self.grid.axes(random)][random.integer(0, 3)]
    }

    /// Halves, quadrants or stripes over the whole frame.
    pub fn divide(&mut self, random: &mut Random, most_stripes: f64) {
        let (side, axes) = (self.grid.short_side(), self.axes(random));
        let (centre, layout) = (self.grid.place(random, side / 3.0), random.integer(0, 2));
        let width = (side / random.log_uniform(2.5, most_stripes)).max(3.0);
        let cycle = random.integer(2, self.colours) as i64;
        self.grid.around(centre, 1e4, |index, offset| {
            let (v, u) = (dot(offset, axes[1]), dot(offset, axes[2]));
            self.paint[index] = match layout {
                0 => u32::from(u > 0.0),
                1 => {
                    [[0, 1], [3, 2]][usize::from(v > 0.0)][usize::from(u > 0.0)]
                        % self.colours as u32
                }
                _ => ((u / width + 1e4) as i64 % cycle) as u32,
            };
        });
    }

    /// Discs, boxes, triangles, bars, rings and L shapes: apart, overlapping or nested.
    pub fn shapes(&mut self, random: &mut Random, count: usize, least_width: f64) {
        let side = self.grid.short_side();
        let largest = side * (0.55 / (count as f64).sqrt()).min(0.35);
        let (mut centre, mut radius) = ([0.0; 3], 0.0);
        for turn in 0..count {
            let mut colour = self.ink(turn);
            if radius > 4.0 * least_width && random.chance(0.25) {
                // With one ink, a nested shape shows only as a hole.
                colour *= u32::from(self.colours > 2);
                radius *= random.uniform(0.3, 0.55);
            } else {
                radius = (largest * random.uniform(0.4, 1.0)).max(least_width);
                centre = self.grid.place(random, 0.8 * radius);
            }
            let (axes, form, aspect) =
                (self.axes(random), random.integer(0, 6), random.uniform(0.5, 1.0));
            let width = (radius * random.uniform(0.1, 0.55)).max(least_width) / radius;
            self.fill(centre, 1.8 * radius, colour, |offset| {
                let [w, v, u] = axes.map(|axis| dot(offset, axis) / radius);
                let in_box = u.abs() < 1.0 && v.abs() < aspect && w.abs() < aspect;
                match form {
                    0 => length([w, v, u]) < 1.0,
                    1 => length([w, v / aspect, u]) < 1.0,
                    2 => in_box,
                    3 => in_box && 2.0 * v.abs() < aspect * (u + 1.0),
                    4 => u.abs() < 1.5 && 2.0 * v.abs() < width && w.abs() < aspect,
                    5 => (1.0 - width..1.0).contains(&length([w, v, u])),
                    _ => in_box && (u < width - 1.0 || v > aspect - width),
                }
            });
        }
    }
}

/// How a microscope records a signal whose objects or walls are about 1 from the rest.
pub struct Exposure {
    /// Levels for a signal of 1, unless that would overflow.
    pub contrast: f64,
    /// The standard deviation where the signal is 1, in the signal's units.
    pub noise: f64,
    /// The share of that variance that grows with the signal, as photon noise does.
    pub photon_share: f64,
    pub is_inverted: bool,
    pub is_colour: bool,
}

impl Exposure {
    pub fn record(
        &self,
        random: &mut Random,
        grid: Grid,
        signal: &Field,
        labels: &Labels,
        has_ground: bool,
    ) -> Scene {
        let (lo, hi) = range(signal);
        let (lo, hi) = (lo - self.noise * (1.0 - self.photon_share), hi.max(1.0) + self.noise);
        let contrast = self.contrast.min(265.0 / (hi - lo));
        let channels = if self.is_colour { 3 } else { 1 };
        let mut gains: [f64; 3] = from_fn(|_| random.uniform(-0.3, 1.0));
        gains[random.integer(0, channels - 1)] = 1.0;
        // Most micrographs have their ground near one end of the range.
        let lift = random.uniform(0.0, 1.0).powi(2);
        let bases = gains.map(|gain| {
            let spare = (255.0 - contrast * gain.abs() * (hi - lo)).max(0.0);
            spare * lift * random.uniform(0.5, 1.0) - contrast * (gain * lo).min(gain * hi)
        });
        let (hot_share, mut is_hot) = (random.sometimes(0.12, 0.0001, 0.002), false);
        grid.scene(labels, has_ground, channels, |index, channel| {
            if channel == 0 {
                is_hot = hot_share > 0.0 && random.chance(hot_share);
            }
            let variance = 1.0 + self.photon_share * (signal[index].max(0.0) - 1.0);
            let noise = self.noise * variance.sqrt() * random.gaussian();
            let level = bases[channel] + contrast * (gains[channel] * signal[index] + noise);
            match (is_hot, self.is_inverted) {
                (true, _) => 255.0,
                (_, true) => 255.0 - level,
                _ => level,
            }
        })
    }
}
