//! Changed copies of a picture, with their truths: other views, stains, cameras and printers.

use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, load_from_memory};
use modeseg::ndarray::{Array3, Array4, Axis, Slice, s};

use crate::labelled::Labelled;
use crate::scenes::Random;

impl Labelled {
    fn with_pixels(&self, pixels: Array4<u8>) -> Self {
        Self { pixels, ..self.clone() }
    }

    pub fn inverted(&self) -> Self {
        self.with_pixels(self.pixels.mapv(|level| 255 - level))
    }

    pub fn grey(&self) -> Self {
        let luma = |rgb: &[u8]| {
            0.299 * f64::from(rgb[0]) + 0.587 * f64::from(rgb[1]) + 0.114 * f64::from(rgb[2])
        };
        let grey = self.pixels.map_axis(Axis(3), |rgb| luma(&rgb.to_vec()).round() as u8);
        self.with_pixels(grey.insert_axis(Axis(3)))
    }

    /// As another stain, camera or exposure would show it.
    pub fn restained(&self, random: &mut Random) -> Self {
        let (gamma, channels) = (random.log_uniform(0.7, 1.4), self.pixels.dim().3);
        let mut mixing = [[0.0; 3]; 3];
        for (channel, row) in mixing.iter_mut().enumerate() {
            *row = row.map(|_| if channels == 3 { random.uniform(-0.15, 0.15) } else { 0.0 });
            row[channel] += random.log_uniform(0.85, 1.2);
        }
        let (gain, noise) = (random.log_uniform(0.7, 1.1), random.log_uniform(0.3, 5.0));
        let mut pixels = self.pixels.clone();
        for mut pixel in pixels.rows_mut() {
            // Stains mix in optical density.
            let densities = pixel.mapv(|level| -((f64::from(level) + 1.0) / 256.0).ln());
            for (level, row) in pixel.iter_mut().zip(mixing) {
                let density: f64 =
                    row.iter().zip(&densities).map(|(share, density)| share * density).sum();
                *level = (256.0 * gain * (-gamma * density).exp() - 1.0 + noise * random.gaussian())
                    .round() as u8;
            }
        }
        self.with_pixels(pixels)
    }

    /// Mirrored and a little smaller, so that its leaves are others.
    pub fn shifted(&self, margin: usize) -> Self {
        let pixels =
            self.pixels.slice(s![.., margin.., margin..;-1, ..]).as_standard_layout().into_owned();
        let shifted = |truth: &Array3<u32>| {
            truth.slice(s![.., margin.., margin..;-1]).as_standard_layout().into_owned()
        };
        Self { pixels, truths: self.truths.iter().map(shifted).collect(), ..self.clone() }
    }

    /// With a frame, a margin or a scale bar, which are ground.
    pub fn marked(&self, random: &mut Random) -> Self {
        let ((_, height, width, _), mut marked) = (self.pixels.dim(), self.clone());
        let (level, is_bar) = (if random.chance(0.5) { 0 } else { 255 }, random.chance(0.4));
        let thickness = random.log_uniform(1.0, 14.0) as usize;
        let bar =
            width * 2 / 3..width * 2 / 3 + (random.uniform(0.15, 0.3) * width as f64) as usize;
        for ((_, y, x), label) in marked.truths[0].indexed_iter_mut() {
            let is_marked = match is_bar {
                true => {
                    bar.contains(&x)
                        && (height * 7 / 8..).contains(&y)
                        && y <= height * 7 / 8 + thickness / 2 + 1
                }
                false => x.min(y).min(width - 1 - x).min(height - 1 - y) < thickness,
            };
            if is_marked {
                *label = 0;
                marked.pixels.slice_mut(s![0, y, x, ..]).fill(level);
            }
        }
        marked
    }

    /// With a band masked most of the way across, so that regions have necks.
    pub fn barred(self, random: &mut Random) -> Self {
        let (depth, height, width, _) = self.pixels.dim();
        let top = (random.uniform(0.05, 0.6) * height as f64) as usize;
        let (rows, gap) =
            (top..top + 1 + height / 40, (random.log_uniform(0.03, 0.4) * width as f64) as usize);
        let mask = Array3::from_shape_fn((depth, height, width), |(_, y, x)| {
            x <= gap || !rows.contains(&y)
        });
        Self { mask: Some(mask), ..self }
    }

    pub fn quarters(&self) -> [Self; 4] {
        let (_, height, width, _) = self.pixels.dim();
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, column)| {
            let (y, x) = (
                row * height / 2..(row + 1) * height / 2,
                column * width / 2..(column + 1) * width / 2,
            );
            Self {
                pixels: self.pixels.slice(s![.., y.clone(), x.clone(), ..]).to_owned(),
                truths: vec![self.truths[0].slice(s![.., y, x]).to_owned()],
                ..self.clone()
            }
        })
    }

    /// A picture of this height and width, whose rows and columns come from `source(axis, index)`.
    fn gathered(&self, shape: [usize; 2], source: impl Fn(usize, usize) -> usize) -> Self {
        let [rows, columns] =
            [0, 1].map(|axis| Vec::from_iter((0..shape[axis]).map(|at| source(axis, at))));
        let (depth, _, _, channels) = self.pixels.dim();
        let pixels =
            Array4::from_shape_fn((depth, shape[0], shape[1], channels), |(z, y, x, channel)| {
                self.pixels[[z, rows[y], columns[x], channel]]
            });
        let truth = |truth: &Array3<u32>| {
            Array3::from_shape_fn((depth, shape[0], shape[1]), |(z, y, x)| {
                truth[[z, rows[y], columns[x]]]
            })
        };
        Self { pixels, truths: self.truths.iter().map(truth).collect(), mask: None, ..*self }
    }

    pub fn without_truths(self) -> Self {
        Self { truths: Vec::new(), ..self }
    }

    pub fn sides(&self) -> [usize; 2] {
        [self.pixels.dim().1, self.pixels.dim().2]
    }

    /// From `least` to all of each side.
    pub fn cropped(&self, random: &mut Random, least: f64) -> Self {
        let share = random.uniform(least, 1.0);
        let shape = self.sides().map(|side| (share * side as f64).ceil() as usize);
        let corner = [0, 1]
            .map(|axis| random.uniform(0.0, (self.sides()[axis] - shape[axis]) as f64) as usize);
        self.gathered(shape, |axis, at| corner[axis] + at)
    }

    /// A square with a side from `least` to `most` pixels.
    pub fn patch(&self, random: &mut Random, least: usize, most: usize) -> Self {
        let side = random.integer(least, most);
        let corner = self.sides().map(|extent| random.integer(0, extent - side));
        self.gathered([side; 2], |axis, at| corner[axis] + at)
    }

    /// Tiled with its mirror images, so that no seam shows.
    pub fn mirrored_out(&self, times: usize) -> Self {
        let sides = self.sides();
        self.gathered(sides.map(|side| side * times), |axis, at| {
            let at = at % (2 * sides[axis]);
            at.min(2 * sides[axis] - 1 - at)
        })
    }

    /// With no smoothing.
    pub fn enlarged(&self, factor: f64) -> Self {
        self.gathered(self.sides().map(|side| (side as f64 * factor) as usize), |_, at| {
            (at as f64 / factor) as usize
        })
    }

    pub fn zoomed(&self, factor: f64) -> Self {
        match factor > 1.0 {
            true => self.enlarged(factor).blurred(0.45 * factor),
            false => self.blurred(0.3 / factor).enlarged(factor),
        }
    }

    /// With far more pixels than detail, as a large sensor or an enlargement gives it.
    pub fn magnified(&self, random: &mut Random) -> Self {
        let (factor, sigma) = (random.log_uniform(2.0, 6.0), random.sometimes(0.4, 0.5, 3.0));
        let large = self.enlarged(factor).blurred(random.uniform(0.28, 0.5) * factor);
        if sigma > 0.0 { large.noisy(random, sigma) } else { large }
    }

    pub fn thumbnail(&self, random: &mut Random) -> Self {
        self.zoomed(random.log_uniform(0.08, 0.45))
    }

    pub fn transposed(&self) -> Self {
        let pixels =
            self.pixels.view().permuted_axes([0, 2, 1, 3]).as_standard_layout().into_owned();
        self.with_pixels(pixels).without_truths()
    }

    /// As a radar's intensities, of which its levels are the decibels: with speckle and bright points.
    pub fn speckled(&self, random: &mut Random) -> Array4<f32> {
        let (looks, bright) = (random.integer(1, 6), random.sometimes(0.8, 0.0005, 0.01));
        let gain = random.uniform(2.0, 5.0) / self.span().max(50.0);
        self.pixels.mapv(|level| {
            let speckle: f64 = (0..looks).map(|_| -random.uniform(1e-9, 1.0).ln()).sum();
            let point = if random.chance(bright) { random.log_uniform(10.0, 1000.0) } else { 1.0 };
            ((gain * f64::from(level)).exp() * speckle * point) as f32
        })
    }

    pub fn tiled(&self, times: usize) -> Self {
        let sides = self.sides();
        self.gathered(sides.map(|side| side * times), |axis, at| at % sides[axis])
    }

    /// In a frame of its first pixel's colour, which is `factor` times as large.
    pub fn padded(&self, factor: f64) -> Self {
        let ((depth, height, width, channels), first) =
            (self.pixels.dim(), self.pixels.slice(s![0, 0, 0, ..]));
        let [rows, columns] = [height, width].map(|side| (side as f64 * factor) as usize);
        let mut pixels =
            Array4::from_shape_fn((depth, rows, columns, channels), |(.., channel)| first[channel]);
        let (top, left) = ((rows - height) / 2, (columns - width) / 3);
        pixels.slice_mut(s![.., top..top + height, left..left + width, ..]).assign(&self.pixels);
        self.with_pixels(pixels).without_truths()
    }

    /// Somewhere in a larger field of its median colour, with noise over both, as a colony is in a dish.
    pub fn in_field(&self, random: &mut Random) -> Self {
        let (depth, height, width, channels) = self.pixels.dim();
        let medians = Vec::from_iter(self.pixels.axis_iter(Axis(3)).map(|channel| {
            let mut levels = Vec::from_iter(channel.iter().copied());
            *levels.select_nth_unstable(channel.len() / 2).1
        }));
        let factor = random.uniform(1.3, (1100.0 / height.max(width) as f64).clamp(1.4, 5.0));
        let [rows, columns] = [height, width].map(|side| (side as f64 * factor) as usize);
        let mut pixels =
            Array4::from_shape_fn((depth, rows, columns, channels), |(.., channel)| {
                medians[channel]
            });
        let [top, left] = [rows - height, columns - width]
            .map(|room| (room as f64 * random.uniform(-0.2, 1.2).clamp(0.0, 1.0)) as usize);
        pixels.slice_mut(s![.., top..top + height, left..left + width, ..]).assign(&self.pixels);
        let sigma = self.span() / random.log_uniform(15.0, 150.0);
        self.with_pixels(pixels).without_truths().noisy(random, sigma)
    }

    /// With black or white around it, as a scanner's lid, a turn or padding leaves it.
    pub fn bordered(&self, random: &mut Random) -> Self {
        let (level, slope) =
            (if random.chance(0.8) { 0 } else { 255 }, random.sometimes(0.4, 0.01, 0.12));
        let (mut marked, [height, width]) = (self.clone(), self.sides().map(|side| side as f64));
        for ((_, y, x, _), own) in marked.pixels.indexed_iter_mut() {
            let (y, x) = (y as f64, x as f64);
            let is_corner = y <= slope * x
                || height - y < slope * (width - x)
                || x < slope * (height - y)
                || width - x < slope * y;
            *own = if is_corner { level } else { *own };
        }
        marked.padded(if slope > 0.0 { 1.0 } else { 1.0 + random.log_uniform(0.02, 1.6) })
    }

    /// Blurred or compressed, so that its noise is no longer white.
    pub fn smeared(&self, random: &mut Random) -> Self {
        if random.chance(0.6) {
            self.compressed(random)
        } else {
            self.blurred(random.uniform(0.4, 1.5))
        }
    }

    /// In a larger frame that is left out.
    pub fn in_canvas(&self, random: &mut Random) -> Self {
        let factor = random
            .uniform(1.2, (1100.0 / self.sides()[0].max(self.sides()[1]) as f64).clamp(1.3, 6.0));
        let mut marker = self.with_pixels(self.pixels.mapv(|_| 1));
        marker.pixels.slice_mut(s![0, 0, 0, ..]).fill(0);
        let mask = marker.padded(factor).pixels.index_axis(Axis(3), 0).mapv(|mark| mark == 1);
        Self { mask: Some(mask), ..self.padded(factor) }
    }

    /// Black or left out beyond an ellipse, as in a scan or through an eyepiece.
    pub fn in_oval(&self, random: &mut Random) -> Self {
        let ((depth, height, width, _), radius) = (self.pixels.dim(), random.uniform(0.28, 0.52));
        let is_inside = Array3::from_shape_fn((depth, height, width), |(_, y, x)| {
            (y as f64 / height as f64 - 0.5).hypot(x as f64 / width as f64 - 0.5) < radius
        });
        let (mut oval, noise) = (self.clone().without_truths(), random.sometimes(0.5, 0.0, 4.0));
        for ((z, y, x, _), level) in oval.pixels.indexed_iter_mut() {
            *level =
                if is_inside[[z, y, x]] { *level } else { (noise * random.gaussian().abs()) as u8 };
        }
        Self { mask: random.chance(0.3).then_some(is_inside), ..oval }
    }

    /// Grey shown in one colour, as fluorescence is.
    pub fn tinted(&self, random: &mut Random) -> Self {
        let mut tint = [0.0; 3].map(|_| random.sometimes(0.4, 0.0, 1.0));
        tint[random.integer(0, 2)] = 1.0;
        let (depth, height, width, _) = self.pixels.dim();
        self.with_pixels(Array4::from_shape_fn((depth, height, width, 3), |(z, y, x, channel)| {
            (tint[channel] * f64::from(self.pixels[[z, y, x, 0]])).round() as u8
        }))
    }

    pub fn blurred(&self, sigma: f64) -> Self {
        let (mut levels, passes) = (self.pixels.mapv(f32::from), (2.0 * sigma * sigma).ceil());
        let share = (0.5 * sigma * sigma / passes) as f32;
        for axis in [Axis(1), Axis(2)].repeat(passes as usize) {
            let [earlier, later] = [Slice::from(..-1), Slice::from(1..)];
            let flow =
                share * (&levels.slice_axis(axis, later) - &levels.slice_axis(axis, earlier));
            levels.slice_axis_mut(axis, earlier).scaled_add(1.0, &flow);
            levels.slice_axis_mut(axis, later).scaled_add(-1.0, &flow);
        }
        self.with_pixels(levels.mapv(|level| (level + 0.5) as u8))
    }

    pub fn noisy(&self, random: &mut Random, sigma: f64) -> Self {
        self.with_pixels(
            self.pixels.mapv(|level| (f64::from(level) + sigma * random.gaussian() + 0.5) as u8),
        )
    }

    /// Blurred, unevenly lit and noisy, as paper is under a scanner or a camera.
    pub fn scanned(&self, random: &mut Random) -> Self {
        let mut scan = self.blurred(random.sometimes(0.7, 0.3, 1.0));
        let ([height, width], span) = (self.sides(), self.span());
        let [down, across] = [(); 2]
            .map(|()| random.sometimes(0.6, -1.1, 1.1) * random.uniform(0.0, 1.0) * span / 255.0);
        let (gain, noise) = (random.uniform(0.6, 0.9), span / random.log_uniform(14.0, 150.0));
        for ((_, y, x, _), level) in scan.pixels.indexed_iter_mut() {
            let light = 1.0
                + down * (y as f64 / height as f64 - 0.5)
                + across * (x as f64 / width as f64 - 0.5);
            let light = light / (1.0 + 0.5 * (down.abs() + across.abs()));
            *level = ((20.0 + gain * f64::from(*level)) * light + gain * noise * random.gaussian())
                as u8;
        }
        scan
    }

    /// With little contrast, around a dark or a light grey.
    pub fn faded(&self, random: &mut Random) -> Self {
        let (gain, floor) = (random.log_uniform(0.08, 0.5), random.uniform(0.0, 1.0));
        self.with_pixels(
            self.pixels
                .mapv(|level| (gain * f64::from(level) + 255.0 * floor * (1.0 - gain)) as u8),
        )
    }

    /// Faint but for its lightest colour, like labels of which one is far from the rest.
    pub fn with_outlier(&self) -> Self {
        let lightest = self.pixels.fold(0, |lightest, &level| level.max(lightest));
        self.with_pixels(self.pixels.mapv(|level| if level == lightest { 255 } else { level / 6 }))
    }

    /// The mean step to the next pixel, over the span.
    pub fn roughness(&self) -> f64 {
        let pairs = self.pixels.slice(s![.., .., 1.., ..]).into_iter().zip(self.pixels.slice(s![
            ..,
            ..,
            ..-1,
            ..
        ]));
        let steps: f64 = pairs.map(|(&a, &b)| f64::from(a.abs_diff(b))).sum();
        steps / self.pixels.len() as f64 / self.span()
    }

    /// From its lowest level to its highest.
    pub fn span(&self) -> f64 {
        let ends =
            self.pixels.fold((255, 0), |(low, high), &level| (level.min(low), level.max(high)));
        f64::from(ends.1 - ends.0)
    }

    /// As JPEG leaves it, often with chroma at half the resolution.
    pub fn compressed(&self, random: &mut Random) -> Self {
        let (shape @ (_, height, width, channels), mut pixels) =
            (self.pixels.dim(), self.pixels.clone());
        if channels == 3 && random.chance(0.6) {
            let (smooth, luma) = (self.blurred(0.8), self.grey());
            let detail = luma.pixels.mapv(i16::from) - smooth.grey().pixels.mapv(i16::from);
            pixels =
                (smooth.pixels.mapv(i16::from) + detail).mapv(|level| level.clamp(0, 255) as u8);
        }
        let (mut file, bytes) = (Vec::new(), Vec::from_iter(pixels));
        let color = if channels == 3 { ExtendedColorType::Rgb8 } else { ExtendedColorType::L8 };
        let mut encoder = JpegEncoder::new_with_quality(&mut file, random.integer(40, 95) as u8);
        encoder
            .encode(&bytes, width as u32, height as u32, color)
            .expect("an image can be encoded");
        let decoded = load_from_memory(&file).expect("it can be decoded").into_bytes();
        self.with_pixels(Array4::from_shape_vec(shape, decoded).expect("it keeps its shape"))
    }

    /// Enlarged, with the halo that cubic interpolation or sharpening leaves beside an edge.
    pub fn sharpened(&self, random: &mut Random) -> Self {
        let factor = random.uniform(1.1, 2.2);
        let (zoomed, amount) = (self.zoomed(factor), random.uniform(0.3, 1.5));
        let mut pixels = zoomed.blurred(0.7 * factor).pixels;
        pixels.zip_mut_with(&zoomed.pixels, |soft, &own| {
            *soft = (f64::from(own) + amount * (f64::from(own) - f64::from(*soft)) + 0.5) as u8;
        });
        zoomed.with_pixels(pixels)
    }

    /// Scanned, compressed, both, or resized.
    pub fn damaged(&self, random: &mut Random) -> Self {
        match random.integer(0, 5) {
            0 | 1 => self.compressed(random),
            2 | 3 => self.scanned(random),
            4 => self.sharpened(random),
            _ => self.scanned(random).compressed(random),
        }
    }

    /// With salt and pepper.
    pub fn peppered(&self, random: &mut Random) -> Self {
        let (share, mut pixels) = (random.log_uniform(0.002, 0.12), self.pixels.clone());
        for mut pixel in pixels.rows_mut() {
            if random.chance(share) {
                pixel.fill(if random.chance(0.5) { 0 } else { 255 });
            }
        }
        self.with_pixels(pixels)
    }

    /// To a few levels a channel, by error diffusion or by Bayer's pattern.
    pub fn dithered(&self, random: &mut Random) -> Self {
        let (step, is_ordered) =
            (255.0 / [1.0, 1.0, 1.0, 3.0, 5.0][random.integer(0, 4)], random.chance(0.4));
        let mut levels = self.pixels.mapv(f32::from);
        for (z, y, x, channel) in modeseg::ndarray::indices(levels.dim()) {
            let bayer =
                (0..3).fold(0, |rank, bit| 4 * rank + 2 * ((x ^ y) >> bit & 1) + (y >> bit & 1));
            let (wanted, threshold) = (
                levels[[z, y, x, channel]],
                if is_ordered { (bayer as f32 + 0.5) / 64.0 } else { 0.5 },
            );
            let shown = ((wanted / step + threshold).floor() * step).clamp(0.0, 255.0);
            levels[[z, y, x, channel]] = shown;
            let shares = [
                (y, x + 1, 7.0),
                (y + 1, x.wrapping_sub(1), 3.0),
                (y + 1, x, 5.0),
                (y + 1, x + 1, 1.0),
            ];
            for (y, x, share) in shares.into_iter().filter(|_| !is_ordered) {
                if let Some(level) = levels.get_mut([z, y, x, channel]) {
                    *level += (wanted - shown) * share / 16.0;
                }
            }
        }
        self.with_pixels(levels.mapv(|level| level as u8))
    }
}
