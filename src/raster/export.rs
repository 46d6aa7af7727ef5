//! Copies of a raster as plain arrays.

use ndarray::ArrayD;

use super::{Line, Raster};
use crate::exec::{Exec, Machine, lanes};

impl Raster<'_> {
    /// A copy of the values, NaN where left out. A channel axis follows unless the raster is grey.
    pub fn to_array(&self) -> ArrayD<f64> {
        let (simd, channels) = (Machine::current().simd, self.channels.count());
        let (mut reader, mut line) = (self.reader(simd), Line::default());
        let mut values = ArrayD::zeros(self.picture_shape());
        let lines = values
            .as_slice_mut()
            .unwrap_or_default()
            .chunks_exact_mut(self.grid.width() * channels);
        for (index, pixels) in lines.enumerate() {
            reader.values(index, &mut line);
            line.fill_left_out(simd, f64::NAN);
            lanes::interleave(simd, channels, &line.samples, pixels);
        }
        values
    }

    /// Which pixels are not left out, along (z, y, x).
    #[cfg(feature = "io")]
    pub(crate) fn valid_pixels(&self) -> ndarray::Array3<bool> {
        let mut valid = ndarray::Array3::from_elem(self.grid.extent(), true);
        let rows = valid.as_slice_mut().unwrap_or_default().chunks_exact_mut(self.grid.width());
        super::with_view!(self.samples, view => {
            let mut source = super::Source::new(self, view, Machine::current().simd);
            for (line, row) in rows.enumerate() {
                source.load(line);
                source.pixels().valid.into_iter().for_each(|valid| row.copy_from_slice(valid));
            }
        });
        valid
    }

    /// A picture to look at, with a last axis of red, green and blue over the value [ranges](Self::ranges).
    ///
    /// Two bands are magenta and green, and of three or four the first three are red, green and blue.
    /// More are averaged in thirds, from blue to red. Left-out pixels are black.
    pub fn to_rgb(&self) -> ArrayD<u8> {
        Exec::run_to_end(|exec| self.rgb_picture(exec))
    }

    pub(crate) fn rgb_picture(&self, exec: Exec<'_>) -> crate::Result<ArrayD<u8>> {
        let (raster, ranges, width) =
            (self.unweighted(), self.find_ranges(exec.part(0.0))?, self.grid.width());
        let count = ranges.len();
        let shown = match count {
            1 | 2 => [0..1, count - 1..count, 0..1],
            3 | 4 => [0..1, 1..2, 2..3],
            _ => [2, 1, 0].map(|third| third * count / 3..(third + 1) * count / 3),
        };
        let mut picture = ArrayD::zeros([self.shape(), &[3]].concat());
        let samples = picture.as_slice_mut().unwrap_or_default();
        exec.fill(0..self.grid.lines(), width * count / 4, samples, |strip, samples| {
            let (mut reader, mut line) = (raster.reader(exec.simd()), Line::default());
            let (mut sums, mut planes) = (vec![0.0; width], vec![0; 3 * width]);
            for (index, pixels) in strip.zip(samples.chunks_exact_mut(3 * width)) {
                reader.bins(index, ranges, &mut line);
                for (plane, bands) in planes.chunks_exact_mut(width).zip(shown.clone()) {
                    if bands.len() == 1 {
                        plane.copy_from_slice(line.plane(bands.start));
                        continue;
                    }
                    sums.fill(0.0);
                    for band in bands.clone() {
                        sums.iter_mut()
                            .zip(line.plane(band))
                            .for_each(|(sum, &level)| *sum += f32::from(level));
                    }
                    let share = 1.0 / bands.len() as f32;
                    lanes::map(exec.simd(), &sums, plane, |sum| {
                        crate::math::round_to_byte(sum * share)
                    });
                }
                lanes::interleave(exec.simd(), 3, &planes, pixels);
                exec.tick(self.grid.lines())?;
            }
            Ok(())
        })?;
        Ok(picture)
    }
}
