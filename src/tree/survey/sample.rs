//! Pairs of rows from all over a picture, for its statistics.

use super::spread_lines;
use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::raster::{Grid, Line, mixed_difference, noise_deviation};

const ROWS: usize = 32;
/// Many bands need more points to tell signal from chance.
const ROWS_OF_BANDS: usize = 96;
/// About how many points a row gives.
const POINTS: usize = 96;
/// The most that a quantile is taken from.
const QUANTILE_POINTS: usize = 800;

#[derive(Default)]
pub(in crate::tree) struct Sample {
    /// Each with the row below it.
    rows: Vec<[Line<f32>; 2]>,
    /// Which lines of the picture they are.
    pub lines: Vec<usize>,
    /// The row and column of each 2x2 block of valid pixels that is used.
    points: Vec<(usize, usize)>,
    pub channels: usize,
    /// About what share of the picture is not left out.
    pub valid_share: f64,
}

/// A pixel with those to its right, below, and diagonally between.
#[derive(Clone, Copy)]
pub(in crate::tree) struct Point<'a> {
    rows: &'a [Line<f32>; 2],
    x: usize,
}

impl Point<'_> {
    #[inline(always)]
    pub fn block(self, channel: usize) -> [f32; 4] {
        let [upper, lower] = [self.rows[0].plane(channel), self.rows[1].plane(channel)];
        let right = (self.x + 1).min(upper.len() - 1);
        [upper[self.x], upper[right], lower[self.x], lower[right]]
    }

    #[inline(always)]
    pub fn mean(self, channel: usize) -> f32 {
        let [a, b, c, d] = self.block(channel);
        0.25 * ((a + b) + (c + d))
    }

    /// The point this many `columns` to the right, or itself if there is no valid one.
    #[inline(always)]
    pub fn moved(self, columns: usize) -> Self {
        let moved = Self { x: self.x + columns, ..self };
        if self.rows.iter().all(|row| row.valid.get(moved.x) == Some(&true)) { moved } else { self }
    }

    /// The mean of its first pixel's `channels`.
    #[inline(always)]
    pub fn lightness(self, channels: usize) -> f32 {
        (0..channels).map(|channel| self.rows[0].plane(channel)[self.x]).sum::<f32>()
            / channels as f32
    }

    /// That of a weighted sum of the channels from `first` on.
    #[inline(always)]
    pub fn mixed_difference(self, first: usize, weights: &[f32]) -> f64 {
        let mut block = [0.0; 4];
        let exists =
            |channel: &usize| channel * self.rows[0].valid.len() < self.rows[0].samples.len();
        for (channel, weight) in (first..).take_while(exists).zip(weights) {
            block.iter_mut().zip(self.block(channel)).for_each(|(sum, own)| *sum += weight * own);
        }
        // What rounding leaves of a level or a slope is no noise.
        Some(mixed_difference(&block.map(f64::from))).filter(|&left| left > 1e-3).unwrap_or(0.0)
    }

    fn is_valid(self) -> bool {
        let columns = self.x..self.rows[0].valid.len().min(self.x + 2);
        !columns.is_empty()
            && self.rows.iter().all(|row| !row.valid[columns.clone()].contains(&false))
    }
}

/// How much the parts of a picture differ. Those of a crowd or a page are alike, and a scene's are not.
pub(in crate::tree) struct Unevenness {
    /// The share of the levels' variance that lies between the parts.
    pub level: f32,
    /// The deviation of the parts' mean steps, over their mean.
    pub detail: f32,
    /// How much steps across and steps down differ in size.
    pub slant: f32,
}

impl Sample {
    /// Rows with no valid pixel do not count, so a small patch in a masked canvas is found.
    pub(super) fn take(
        grid: Grid,
        channels: usize,
        mut load: impl FnMut(usize, &mut Line<f32>),
        exec: Exec<'_>,
    ) -> Result<Self> {
        let (mut rows, mut lines, mut valid, mut seen) = (Vec::new(), Vec::new(), 0, 0);
        let mut pair = <[Line<f32>; 2]>::default();
        for line in spread_lines(grid) {
            load(line, &mut pair[0]);
            let count = lanes::count(exec.simd(), &pair[0].valid);
            (valid, seen) = (valid + count, seen + grid.width());
            if count > 0 {
                load(grid.clamped(line, 1, 1), &mut pair[1]);
                rows.push(std::mem::take(&mut pair));
                lines.push(line);
            }
            if rows.len() == if channels > 3 { ROWS_OF_BANDS } else { ROWS } {
                break;
            }
            exec.check()?;
        }
        // Odd, so as not to keep step with JPEG's blocks or a sensor's pattern.
        let step = (valid / (rows.len().max(1) * POINTS)) | 1;
        let columns = |row: usize| (row % step..grid.width()).step_by(step).map(move |x| (row, x));
        let is_valid = |&(row, x): &(usize, usize)| Point { rows: &rows[row], x }.is_valid();
        let points = (0..rows.len()).flat_map(columns).filter(is_valid).collect();
        Ok(Self { rows, lines, points, channels, valid_share: valid.max(1) as f64 / seen as f64 })
    }

    pub(super) fn map(&mut self, channels: usize, map: impl Fn(&Line<f32>, &mut Line<f32>)) {
        for row in self.rows.iter_mut().flatten() {
            map(&std::mem::take(row), row);
        }
        self.channels = channels;
    }

    pub fn points(&self) -> impl Iterator<Item = Point<'_>> + Clone {
        self.points.iter().map(|&(row, x)| Point { rows: &self.rows[row], x })
    }

    pub(super) fn upper_rows(&self) -> impl Iterator<Item = &Line<f32>> {
        self.rows.iter().map(|[upper, _]| upper)
    }

    /// The line with the most detail.
    pub fn busiest_line(&self) -> Option<usize> {
        let mut details = vec![0.0_f32; self.rows.len()];
        for (&(row, _), point) in self.points.iter().zip(self.points()) {
            let step = point.lightness(self.channels) - point.moved(3).lightness(self.channels);
            details[row] += step * step;
        }
        self.lines.iter().zip(details).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(&line, _)| line)
    }

    /// Between the parts of a 3x3 grid, with a volume's slices in place of its rows.
    pub fn unevenness(&self) -> Unevenness {
        let lines = self.lines.iter().max().map_or(1, |last| last + 1);
        let (mut parts, mut squares) = ([[0.0_f32; 4]; 9], 0.0);
        for (&(row, x), point) in self.points.iter().zip(self.points()) {
            let [a, b, c, _] = point.block(self.channels / 2);
            let part = 3 * (3 * self.lines[row] as u64 / lines as u64) as usize
                + 3 * x / self.rows[row][0].valid.len();
            let own = [1.0, a, (a - b).abs(), (a - c).abs()];
            parts[part].iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
            squares += a * a;
        }
        let count = self.points.len().max(1) as f32;
        let mean = |value: &dyn Fn([f32; 4]) -> f32| {
            let filled = parts.iter().filter(|part| part[0] > 0.0);
            filled.map(|part| part[0] * value(part.map(|sum| sum / part[0]))).sum::<f32>() / count
        };
        let (level, detail) = (mean(&|part| part[1]), mean(&|part| part[2] + part[3]));
        let square = |value: f32| value * value;
        Unevenness {
            level: mean(&|part| square(part[1] - level))
                / ((squares / count - level * level).abs() + 1.0),
            detail: mean(&|part| square(part[2] + part[3] - detail)).sqrt() / (detail + 0.1),
            slant: mean(&|part| (part[2] - part[3]).abs()) / (detail + 0.1),
        }
    }

    /// The value that this `share` of the points' values are under, or 0 if there are none.
    pub fn quantile(&self, share: f64, value: impl Fn(Point<'_>) -> f32) -> f32 {
        self.quantiles([share], value)[0]
    }

    pub fn quantiles<const N: usize>(
        &self,
        shares: [f64; N],
        value: impl Fn(Point<'_>) -> f32,
    ) -> [f32; N] {
        let mut values: Vec<f32> =
            self.points().step_by(self.points.len() / QUANTILE_POINTS + 1).map(value).collect();
        shares.map(|share| match values.len() {
            0 => 0.0,
            count => {
                *values
                    .select_nth_unstable_by((share * (count - 1) as f64) as usize, f32::total_cmp)
                    .1
            }
        })
    }

    /// Each channel's median. Grey is repeated.
    pub fn median_color(&self) -> [f32; 3] {
        [0, 1, 2].map(|channel| self.quantile(0.5, |point| point.mean(channel % self.channels)))
    }

    /// One channel's noise by the median, to which the edges of a clean drawing are none.
    pub fn median_noise(&self, channel: usize) -> f32 {
        self.quantile(0.5, |point| 0.75 * point.mixed_difference(channel, &[1.0]) as f32)
    }

    /// The standard deviation of the noise in a weighted sum of the channels from `first` on.
    pub fn noise(&self, first: usize, weights: &[f32]) -> f32 {
        noise_deviation(self.points().map(|point| point.mixed_difference(first, weights)).collect())
            as f32
    }
}
