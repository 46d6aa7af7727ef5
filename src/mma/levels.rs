//! A fitted MMA, and what it does to a raster.

use ndarray::ArrayD;

use super::Histogram;
use crate::control::Control;
use crate::error::{Error, Result, check_shape};
use crate::exec::{Exec, Level, lanes};
use crate::raster::{Line, Raster, Sample, ValueRange};
use crate::regions::{Classes, Equal, Links, Numbering, Runs};

/// The centroids that [`Mma::fit`](crate::Mma::fit) found in each channel.
///
/// They apply to any raster with as many channels, over the value ranges and with the band weights of
/// the fit. A level that the fit never saw takes the nearest centroid.
#[derive(Clone, Debug, PartialEq)]
pub struct Levels {
    ranges: Vec<ValueRange>,
    /// None for one channel, and in the first stored version, which used the raster's.
    pub(crate) weights: Option<Vec<f32>>,
    pub(crate) channels: Vec<Palette>,
}

/// One channel's centroids.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Palette {
    /// Distinct, ascending and in the input's units.
    pub centroids: Vec<f64>,
    /// Each level's centroid.
    pub indices: [u8; 256],
}

impl Palette {
    pub fn new(histogram: &Histogram, groups: &[Vec<u8>], centroids: &[f64]) -> Self {
        let mut distinct = centroids.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let halfway: Vec<f64> = distinct.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let nearest = |level: f64| halfway.partition_point(|&border| border < level) as u8;

        let mut indices = std::array::from_fn(|level| nearest(level as f64));
        for (group, &centroid) in groups.iter().zip(centroids) {
            group.iter().for_each(|&level| indices[usize::from(level)] = nearest(centroid));
        }
        Self {
            centroids: distinct
                .iter()
                .map(|&centroid| histogram.centroid_value(centroid))
                .collect(),
            indices,
        }
    }

    /// Each level's centroid as a sample.
    fn table<A: Sample>(&self) -> [A; 256] {
        let samples: Vec<A> = self.centroids.iter().map(|&centroid| A::nearest(centroid)).collect();
        self.indices.map(|index| samples.get(usize::from(index)).copied().unwrap_or_default())
    }
}

impl Levels {
    pub(crate) fn new(
        ranges: Vec<ValueRange>,
        weights: Option<Vec<f32>>,
        channels: Vec<Palette>,
    ) -> Self {
        Self { ranges, weights, channels }
    }

    /// Each channel's centroids, ascending and in the input's units.
    pub fn centroids(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.channels.iter().map(|palette| palette.centroids.as_slice())
    }

    /// Each channel's value range.
    pub fn ranges(&self) -> &[ValueRange] {
        &self.ranges
    }

    /// The paper's posterised image: every sample replaced by its centroid, in one pass.
    ///
    /// `A` is the raster's sample type. A channel axis follows the raster's axes unless it is grey.
    /// Left-out pixels hold the no-data value, or else NaN or the type's lowest integer.
    ///
    /// # Errors
    /// [`Error::Parameter`] if `A` is another type, [`Error::Shape`] if the number of channels is
    /// not that of the fit, and [`Error::NoValues`] if `raster` has valid pixels but the fit had
    /// none.
    pub fn apply<A: Sample>(&self, raster: &Raster<'_>) -> Result<ArrayD<A>> {
        self.apply_with(raster, &Control::new())
    }

    /// [`apply`](Self::apply) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn apply_with<A: Sample>(
        &self,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<ArrayD<A>> {
        let raster = &self.prepare(raster)?;
        if A::NAME != raster.samples.type_name() {
            let allowed = format!("{}, like the raster's", raster.samples.type_name());
            return Err(Error::parameter("the output's sample type", A::NAME, allowed));
        }
        let tables: Vec<[A; 256]> = self.channels.iter().map(Palette::table).collect();
        let (grid, channels) = (raster.grid, tables.len());
        let blank = raster.nodata_sample().unwrap_or(A::nearest(if A::IS_FLOAT {
            f64::NAN
        } else {
            f64::MIN
        }));
        let mut picture = ArrayD::from_elem(raster.picture_shape(), A::default());
        let samples = picture.as_slice_mut().unwrap_or_default();
        Exec::run(control, |exec| {
            exec.fill(0..grid.lines(), grid.width() * channels / 8, samples, |strip, samples| {
                let mut reader = raster.reader(exec.simd());
                strip.zip(samples.chunks_exact_mut(grid.width() * channels)).try_for_each(
                    |(index, output)| {
                        let bins = reader.pixels(index, &self.ranges);
                        A::look_up(exec.simd(), &tables, bins.samples, output);
                        if let Some(valid) = bins.valid {
                            lanes::blank(exec.simd(), channels, valid, output, blank);
                        }
                        exec.tick(grid.lines())
                    },
                )
            })
        })?;
        Ok(picture)
    }

    /// Makes a class of each distinct posterised colour, in time linear in the pixels.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), but for the sample type.
    pub fn classify(&self, raster: &Raster<'_>) -> Result<Classes> {
        self.classify_with(raster, &Control::new())
    }

    /// [`classify`](Self::classify) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn classify_with(&self, raster: &Raster<'_>, control: &Control<'_>) -> Result<Classes> {
        let raster = &self.prepare(raster)?;
        Exec::run(control, |exec| {
            let runs = Runs::connect(self.link(raster, exec.part(0.2))?, exec.part(0.3))?;
            let colors = self.region_colors(&runs, raster, exec.part(0.3))?;
            let mut numbering = Numbering::new();
            let classes =
                colors.chunks_exact(self.channels.len()).map(|color| numbering.number(color));
            let classes: Vec<u32> = std::iter::once(0).chain(classes).collect();
            Classes::from_runs(&runs, &classes, &self.ranges, exec.part(0.2))
        })
    }

    /// Joins neighbours of the same posterised colour.
    pub(super) fn link(&self, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Links> {
        Links::of(raster.grid, self.channels.len().div_ceil(4), exec, || {
            Equal::new(exec.simd(), self.indices(raster, exec.simd()))
        })
    }

    /// The centroid indices of each region in turn, from its first pixel.
    fn region_colors(&self, runs: &Runs, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Vec<u8>> {
        let (mut lines, mut line) = (self.indices(raster, exec.simd()), Line::default());
        let (mut colors, mut firsts) =
            (Vec::new(), runs.first_pixels().into_iter().skip(1).peekable());
        for index in 0..runs.grid.lines() {
            lines(index, &mut line);
            while let Some((_, x)) = firsts.next_if(|&(first_line, _)| first_line == index) {
                colors.extend(line.planes().map(|plane| plane[x]));
            }
            exec.tick(runs.grid.lines())?;
        }
        Ok(colors)
    }

    /// A loader of the raster's lines as centroid indices.
    fn indices(&self, raster: &Raster<'_>, simd: Level) -> impl FnMut(usize, &mut Line<u8>) {
        let (mut reader, mut bins) = (raster.reader(simd), Line::default());
        move |index, line| {
            reader.bins(index, &self.ranges, &mut bins);
            line.resize(self.channels.len(), bins.valid.len());
            line.valid.copy_from_slice(&bins.valid);
            for ((palette, bins), plane) in
                self.channels.iter().zip(bins.planes()).zip(line.planes_mut())
            {
                lanes::look_up_bytes(simd, std::slice::from_ref(&palette.indices), bins, plane);
            }
        }
    }

    /// Checks the raster, and gives it the fit's weights.
    fn prepare<'a>(&self, raster: &Raster<'a>) -> Result<Raster<'a>> {
        check_shape("the raster's channels", &[raster.channels().count()], &[self.channels.len()])?;
        let has_values =
            || Histogram::of_raster(raster).iter().any(|channel| channel.levels().next().is_some());
        if self.centroids().any(<[f64]>::is_empty) && has_values() {
            return Err(Error::NoValues { what: "the raster that the levels were fitted to" });
        }
        Ok(self.weights.as_ref().map_or_else(|| raster.clone(), |weights| raster.weighted(weights)))
    }
}
