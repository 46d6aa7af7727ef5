//! A quick look at a picture, before the real work.

mod alpha;
mod bands;
mod components;
mod measurement;
mod padding;
mod sample;
mod steps;
mod tone;
pub(super) mod windows;

use self::alpha::Backdrop;
use self::bands::Projection;
pub(super) use self::components::principal_components;
pub(super) use self::measurement::Measurement;
pub(super) use self::padding::Padding;
pub(super) use self::sample::{Point, Sample, Unevenness};
pub(super) use self::steps::Steps;
use self::tone::Tone;
pub(super) use self::tone::{BLACK, WHITE};
use crate::error::Result;
use crate::exec::{Exec, Level, lanes};
use crate::raster::{Grid, Line, Raster, ValueRange};
use crate::regions::Runs;

/// A raster as every subject sees it: in levels of grey, or of red, green and blue.
pub(super) struct Picture<'a> {
    pub raster: &'a Raster<'a>,
    pub ranges: &'a [ValueRange],
    pub rendering: Rendering,
    pub sample: Sample,
    /// What it is a tile of, and where it starts there along (z, y, x). Most are their own scene.
    pub scene: Grid,
    pub origin: [usize; 3],
}

/// How values become levels.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Rendering {
    tone: Tone,
    backdrop: Option<Backdrop>,
    /// For any number of channels but one and three.
    projection: Option<Projection>,
}

impl<'a> Picture<'a> {
    /// In levels that depend on its content alone, and not on its gain, offset or type.
    pub fn survey(raster: &'a Raster<'a>, exec: Exec<'_>) -> Result<Self> {
        let mut picture = Self::with_tone(raster, Tone::fit(raster, exec)?, exec.part(0.0))?;
        picture.rendering.backdrop = Backdrop::choose(raster, &picture.sample, exec.simd());
        if picture.rendering.backdrop.is_some() {
            let load = picture.loader(exec.simd());
            picture.sample = Sample::take(raster.grid, picture.channels(), load, exec)?;
        }
        Ok(picture)
    }

    /// In the levels of its value ranges, which its tiles can share, and with no regard to alpha.
    pub fn plain(raster: &'a Raster<'a>, exec: Exec<'_>) -> Result<Self> {
        Self::with_tone(raster, Tone::plain(raster, exec)?, exec.part(0.0))
    }

    fn with_tone(raster: &'a Raster<'a>, tone: Tone, exec: Exec<'_>) -> Result<Self> {
        let (ranges, simd) = (raster.find_ranges(exec)?, exec.simd());
        let mut sample = Sample::take(raster.grid, ranges.len(), tone.loader(raster, simd), exec)?;
        let projection = Projection::fit(raster, &sample, simd);
        if let Some(projection) = &projection {
            sample.map(3, |bands, colors| projection.apply(simd, bands, colors));
        }
        let rendering = Rendering { tone, backdrop: None, projection };
        Ok(Self { raster, ranges, rendering, sample, scene: raster.grid, origin: [0; 3] })
    }

    /// Whether shades are made of pixels of a few colours.
    pub fn is_dithered(&self) -> bool {
        self.rendering.tone.is_dithered
    }

    /// The factor by which the levels could be stretched further, were it not for their noise.
    pub fn spare_gain(&self) -> f32 {
        let Rendering { tone, backdrop, projection } = &self.rendering;
        if backdrop.is_none() && projection.is_none() { tone.spare_gain } else { 1.0 }
    }

    /// 1 or 3.
    pub fn channels(&self) -> usize {
        if self.ranges.len() == 1 { 1 } else { 3 }
    }

    /// 2 or 3.
    pub fn dimensions(&self) -> usize {
        2 + usize::from(self.raster.grid.depth() > 1)
    }

    /// Along (z, y, x), in steps of the finest axis. An image's pixels are 1 deep.
    pub fn spacing(&self) -> [f64; 3] {
        let spacing = self.raster.spacing_zyx();
        let first = 3 - self.dimensions();
        let finest = spacing[first..].iter().copied().fold(f64::INFINITY, f64::min);
        std::array::from_fn(
            |axis| if axis < first { 1.0 } else { (spacing[axis] / finest).min(1e4) },
        )
    }

    pub fn loader(&self, simd: Level) -> impl FnMut(usize, &mut Line<f32>) {
        let Rendering { tone, backdrop, projection } = &self.rendering;
        let (mut load, mut bands) = (tone.loader(self.raster, simd), Line::default());
        let mut alpha = backdrop.map(|backdrop| (backdrop, self.raster.reader(simd), Vec::new()));
        move |index, line| {
            load(index, if projection.is_some() { &mut bands } else { line });
            if let Some(projection) = projection {
                projection.apply(simd, &bands, line);
            }
            if let Some((backdrop, reader, alphas)) = &mut alpha {
                reader.alphas(index, alphas);
                backdrop.apply(simd, alphas, line);
            }
        }
    }

    /// Each of the `leaves`' mean lightness, and two channels of raised chroma.
    pub fn colors_of(&self, leaves: &Runs, exec: Exec<'_>) -> Result<Vec<[f32; 3]>> {
        let (grid, channels, simd) = (leaves.grid, self.channels(), exec.simd());
        let (mut load, mut line) = (self.loader(simd), Line::default());
        // Running means take a third of the memory of sums, and there may be millions of leaves.
        let mut means = vec![[0.0; 3]; leaves.count as usize + 1];
        let mut sizes = vec![0_u32; means.len()];
        for index in 0..grid.lines() {
            load(index, &mut line);
            leaves.for_each_run(index, |leaf, run| {
                sizes[leaf as usize] += run.len() as u32;
                for (mean, plane) in means[leaf as usize].iter_mut().zip(line.planes()) {
                    let excess: f32 = plane[run.clone()].iter().map(|level| level - *mean).sum();
                    *mean += excess / sizes[leaf as usize] as f32;
                }
            });
            exec.tick(grid.lines())?;
        }
        let color = |means: [f32; 3]| {
            let [red, green, blue] = [0, 1, 2].map(|channel| means[channel % channels]);
            [(red + green + blue) / 3.0, 2.0 * (red - green), 0.75 * (red + green) - 1.5 * blue]
        };
        Ok(means.into_iter().map(color).collect())
    }

    /// How many pixels are not left out. Reads them all.
    pub fn count_valid(&self, exec: Exec<'_>) -> Result<usize> {
        let (mut reader, grid) = (self.raster.reader(exec.simd()), self.raster.grid);
        (0..grid.lines()).try_fold(0, |count, line| {
            let valid = reader.pixels(line, self.ranges).valid;
            exec.check()?;
            Ok(count + valid.map_or(grid.width(), |valid| lanes::count(exec.simd(), valid)))
        })
    }
}

/// Every number under `count` once, in an order of which any start is evenly spread.
pub(super) fn spread(count: usize) -> impl Iterator<Item = usize> {
    let power = count.next_power_of_two();
    let reversed =
        move |index: usize| index.reverse_bits() >> 1 >> (usize::BITS - 1 - power.ilog2());
    (0..power).map(reversed).filter(move |&at| at < count).map(move |at| (at + count / 2) % count)
}

/// The same for a grid's lines, spread over the rows as well as the slices.
fn spread_lines(grid: Grid) -> impl Iterator<Item = usize> {
    let (depth, height) = (grid.depth(), grid.height());
    let (slices, rows) = (Vec::from_iter(spread(depth)), Vec::from_iter(spread(height)));
    // Each pass over the rows starts a slice later, and every third slice keeps them off the diagonal.
    let stride = if depth.is_multiple_of(3) { 1 } else { 3 };
    (0..grid.lines()).map(move |index| {
        let (pass, row) = (index / height, index % height);
        slices[(pass + stride * (row % depth)) % depth] * height + rows[row]
    })
}
