//! The promises about inputs and labels, for every method.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::{Array2, Array4, Axis, ShapeBuilder};
use proptest::prelude::*;

use super::cases::{Case, cases, uniform};
use super::machines::everywhere;
use super::regions::{flood, labels_of};
use crate::{
    Channels, Control, Error, Mma, Raster, Sample, Segmentation, Segmenter, Subject, Sup, SupTree,
};

fn methods(min_size: usize) -> [Box<dyn Segmenter>; 7] {
    let sup = Sup::new().window(2).steps(2).min_size(min_size);
    let tree = |subject| Box::new(SupTree::new().subject(subject).min_size(min_size));
    [
        Box::new(Mma::new().min_size(min_size)),
        Box::new(sup),
        tree(Subject::Auto),
        tree(Subject::Photo),
        tree(Subject::Blobs),
        tree(Subject::Membranes),
        tree(Subject::Graphics),
    ]
}

fn segment_all(raster: Raster<'_>) -> [Segmentation; 7] {
    methods(4).map(|method| method.segment(&raster).unwrap())
}

fn labels(raster: Raster<'_>) -> [Vec<u32>; 7] {
    segment_all(raster).map(|regions| regions.as_slice().to_vec())
}

fn stored_as<A: Sample>(case: &Case, store: impl Fn(u8) -> A) -> [Vec<u32>; 7] {
    case.with_samples(&case.pixels.mapv(store), labels)
}

proptest! {
    #![proptest_config(super::config(40))]

    #[test]
    fn eight_bit_data_keeps_its_scale_in_any_type(mut case in cases(), dimming in 1..8_u8, haze in 0..2_u8) {
        // The 2 keeps a black picture from being 0 and 1 alone, which as floats is black and white.
        case.pixels.mapv_inplace(|level| (level / dimming).saturating_add(2 + 100 * haze));
        let expected = case.with_raster(labels);
        prop_assert_eq!(&stored_as(&case, |level| 257 * u16::from(level)), &expected);
        prop_assert_eq!(&stored_as(&case, |level| f32::from(level) / 255.0), &expected);
        prop_assert_eq!(&stored_as(&case, f64::from), &expected);
        prop_assert_eq!(&stored_as(&case, i32::from), &expected);
        let signed = case.pixels.mapv(|level| 8 * i16::from(level) - 1000);
        prop_assert_eq!(case.with_samples(&signed, |raster| labels(raster.with_range(-1000.0, 1040.0).unwrap())), expected);
    }

    #[test]
    fn left_out_pixels_affect_nothing(case in cases(), seed: u64) {
        let mut random = uniform(seed);
        let values = case.pixels.map(|&level| 300.0 + 3.7 * f32::from(level));
        let with = |mut other: Box<dyn FnMut() -> f32>| {
            Array4::from_shape_fn(values.dim(), |(z, y, x, c)| if case.is_valid((z, y, x)) { values[[z, y, x, c]] } else { other() })
        };
        let (expected, unmasked) = (everywhere(|| case.with_samples(&values, segment_all)), Case { mask: None, ..case.clone() });
        prop_assert_eq!(&case.with_samples(&with(Box::new(move || 1e9 * random() as f32)), segment_all), &expected);
        prop_assert_eq!(&unmasked.with_samples(&with(Box::new(|| f32::NAN)), segment_all), &expected);
        prop_assert_eq!(&unmasked.with_samples(&with(Box::new(|| f32::INFINITY)), segment_all), &expected);
        prop_assert_eq!(&unmasked.with_samples(&with(Box::new(|| -9.0)), |raster| segment_all(raster.with_nodata(-9.0))), &expected);
    }

    #[test]
    fn labels_are_connected_ordered_and_large_enough(case in cases(), min_size in 1..50_usize) {
        let islands = flood(&case, |_, _| true);
        for method in methods(min_size) {
            let labels = labels_of(&case, &case.with_raster(|raster| method.segment(&raster).unwrap()));
            prop_assert_eq!(&labels, &flood(&case, |a, b| labels[a] == labels[b]));
            let [mut sizes, mut island_sizes] = [(); 2].map(|()| vec![0; labels.len() + 1]);
            case.valid_pixels().for_each(|pixel| sizes[labels[pixel] as usize] += 1);
            case.valid_pixels().for_each(|pixel| island_sizes[islands[pixel] as usize] += 1);
            prop_assert!(case.valid_pixels().all(|pixel| sizes[labels[pixel] as usize] >= min_size.min(island_sizes[islands[pixel] as usize])));
        }
    }

    #[test]
    fn camera_buffers_and_strided_labels_change_nothing(case in cases().prop_filter("colour", |case| case.channels == Channels::Rgb && !case.is_volume()), padding in 0..9_usize) {
        let (_, height, width) = case.dim();
        let expected = case.with_raster(segment_all);
        let orders = [(Channels::Bgr, [2, 1, 0]), (Channels::Rgbx, [0, 1, 2]), (Channels::Bgrx, [2, 1, 0]), (Channels::Rgba, [0, 1, 2]), (Channels::Bgra, [2, 1, 0])];
        for (channels, order) in orders {
            let pitch = width * channels.samples() + padding;
            let mut buffer = vec![0; height * pitch];
            for ((_, y, x, channel), &level) in case.pixels.indexed_iter() {
                let pixel = &mut buffer[y * pitch + x * channels.samples()..][..channels.samples()];
                pixel[order[channel]] = level;
                pixel[3..].fill(u8::from(case.is_valid((0, y, x)) && channels.has_alpha()));
            }
            let mut raster = Raster::from_slice(&buffer, width, height, pitch, channels).unwrap();
            if let Some(mask) = case.mask.as_ref().filter(|_| !channels.has_alpha()) {
                raster = raster.with_mask(mask.index_axis(Axis(0), 0)).unwrap();
            }
            for (method, expected) in methods(4).iter().zip(&expected) {
                let mut labels = Array2::from_elem((height, width).f(), 77).into_dyn();
                method.segment_into(&raster, labels.view_mut(), &Control::new()).unwrap();
                prop_assert_eq!(labels, expected.labels());
            }
        }
    }

    #[test]
    fn progress_rises_to_1_and_can_be_cancelled(case in cases()) {
        for method in methods(4) {
            let (seen, stop) = (Mutex::new(Vec::new()), AtomicBool::new(false));
            let record = |done| seen.lock().unwrap().push(done);
            case.with_raster(|raster| method.segment_with(&raster, &Control::new().on_progress(&record).one_thread()).map(drop)).unwrap();
            let seen = seen.into_inner().unwrap();
            prop_assert!(seen.len() > 2 && seen.is_sorted_by(|a, b| a < b) && seen.ends_with(&[1.0]));

            let cancel = |_| stop.store(true, Ordering::Relaxed);
            let outcome = case.with_raster(|raster| method.segment_with(&raster, &Control::new().on_progress(&cancel).cancel_on(&stop)));
            prop_assert!(matches!(outcome, Err(Error::Cancelled)));
        }
    }
}
