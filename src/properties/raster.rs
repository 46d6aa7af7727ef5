//! Reading lines and inferring ranges, against their definitions.

use ndarray::{Array4, Axis};
use proptest::prelude::*;

use super::cases::{Case, cases, uniform};
use super::machines::everywhere;
use crate::exec::Machine;
use crate::raster::Line;
use crate::{Channels, Raster, Sample, ValueRange};

/// Every line's levels, read forward and then backward.
fn levels(raster: Raster<'_>, ranges: &[ValueRange]) -> Vec<Vec<f32>> {
    let (mut reader, mut line) = (raster.reader(Machine::current().simd), Line::default());
    let lines = 0..raster.grid.lines();
    let read = |index| {
        reader.levels(index, ranges, &mut line);
        line.samples.clone()
    };
    lines.clone().chain(lines.rev()).map(read).collect()
}

fn check_levels<A: Sample>(case: &Case, samples: &Array4<A>, low: f64, span: f64) {
    let (depth, height, width, channels) = samples.dim();
    let high = |channel| low + span * (1.0 + channel as f64);
    let ranges: Vec<_> = (0..channels).map(|c| ValueRange::new(low, high(c)).unwrap()).collect();
    let found = everywhere(|| case.with_samples(samples, |raster| levels(raster, &ranges)));
    for ((z, y, x, c), &sample) in samples.indexed_iter() {
        let level = ((sample.into() - low) / (high(c) - low) * 255.0).clamp(0.0, 255.0);
        let expected = if case.is_valid((z, y, x)) { level } else { 0.0 };
        for line in [z * height + y, 2 * depth * height - 1 - (z * height + y)] {
            assert!((f64::from(found[line][c * width + x]) - expected).abs() < 0.002);
        }
    }
}

proptest! {
    #![proptest_config(super::config(60))]

    #[test]
    fn levels_follow_each_channels_range(case in cases()) {
        check_levels(&case, &case.pixels, 10.5, 90.0);
        check_levels(&case, &case.pixels.mapv(|level| 60_000 + u16::from(level % 3)), 60_000.123, 1.0);
        check_levels(&case, &case.pixels.mapv(|level| i32::MAX - i32::from(level)), 2_147_483_400.0, 99.0);
        check_levels(&case, &case.pixels.mapv(|level| f32::from(level) * 1e-42), 0.0, 1e-40);
        check_levels(&case, &case.pixels.mapv(|level| f32::from(level - level / 2) * 2e36), -3e38, 6e38);
    }

    #[test]
    fn the_inferred_range_clips_a_thousandth_at_each_end(case in cases(), ties in 1..3000_i16, seed: u64) {
        // Equal rows have no noise, which would widen the range.
        let (mut random, (_, _, width, channels)) = (uniform(seed), case.pixels.dim());
        let rows = Array4::from_shape_simple_fn((40, 1, width, channels), || (random() * 70_000.0 - 35_000.0) as i16 / ties * ties);
        let samples = rows.broadcast((40, 2, width, channels)).unwrap().to_owned();
        let mask = case.mask.as_ref().map(|_| samples.index_axis(Axis(3), 0).map(|_| random() < 0.7));
        let case = Case { pixels: samples.map(|_| 0), mask, ..case };

        let ranges = everywhere(|| case.with_samples(&samples, |raster| raster.ranges().to_vec()));
        for (channel, range) in ranges.iter().enumerate() {
            let counts = |&((z, y, x, c), _): &_| case.is_valid((z, y, x)) && (c == channel || case.channels == Channels::Rgb);
            let mut values: Vec<_> = samples.indexed_iter().filter(counts).map(|(_, &value)| value).collect();
            values.sort();
            let rank = values.len() / 1000;
            prop_assert_eq!([range.low(), range.high()], [rank, values.len() - 1 - rank].map(|rank| f64::from(values[rank])));
        }
    }
}
