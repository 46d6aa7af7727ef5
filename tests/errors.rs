//! Bad parameters and arrays give an error that names the cause.

mod common;

use common::message;
use modeseg::color::{ColorSpace, Yuv};
use modeseg::mma::Histogram;
use modeseg::mma::modal::{CentroidUpdate, Mode};
use modeseg::ndarray::{Array1, Array2, Array3, ArrayD, arr0, array};
use modeseg::sup::kernel::{Distance, Exponential, Kernel, L1, Real};
use modeseg::{Channels, Classes, Control, Mma, Raster, Segmenter, Sup};

fn failure(method: &impl Segmenter) -> String {
    let pixels = Array3::from_shape_fn((3, 4, 3), |(y, x, channel)| (y + x * channel) as u8);
    message(method.segment(&Raster::rgb(&pixels).unwrap()))
}

#[test]
fn parameters_outside_their_domain_are_named() {
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e300, 1e-300] {
        assert!(
            failure(&Sup::new().radius(bad))
                .starts_with(&format!("radius is {bad:?}, but must be from"))
        );
        assert!(failure(&Sup::new().ratio(bad)).starts_with("ratio is"));
        assert!(failure(&Sup::new().temperature(bad)).starts_with("temperature is"));
    }
    assert!(failure(&Sup::new().window(0)).starts_with("window is 0"));
    assert!(failure(&Sup::new().steps(usize::MAX)).starts_with("steps is"));
    assert_eq!(failure(&Mma::new().bits(9)), "bits is 9, but must be from 0 to 8");
    assert!(message(Exponential.weights(&array![1.0], 0.0, 1.0)).starts_with("radius is 0.0"));
}

#[test]
fn parameters_at_the_ends_of_their_domain_work() {
    let pixels = array![[0_u8, 255, 3], [9, 9, 200]];
    let raster = Raster::grey(&pixels).unwrap().with_spacing(&[1e-30, 1e30]).unwrap();
    for (radius, ratio) in [(1e-6, 1e-6), (1e-6, 1e9), (1e9, 1e-6), (1e9, 1e9)] {
        let sup = Sup::new().radius(radius).ratio(ratio).window(1 << 30).min_size(usize::MAX);
        assert!(sup.moved_points(&raster).unwrap().iter().all(|value| value.is_finite()));
        assert_eq!(sup.segment(&raster).unwrap().count(), 1);
    }
}

#[test]
fn empty_arrays_are_refused() {
    let empty = Array2::<u8>::zeros((0, 3));
    let expected = "the array is empty: its shape is [0, 3]";
    assert_eq!(message(Yuv.convert(&empty)), expected);
    assert_eq!(message(Histogram::of_values(&empty)), expected);
    assert_eq!(message(Classes::from_labels(&empty, None)), expected);
    assert!(message(Raster::grey(&empty)).contains("empty"));
    assert!(message(Raster::bands(&Array3::<f32>::zeros((2, 2, 0)))).contains("empty"));
    assert!(message(Raster::from_slice(&[0_u8], 0, 1, 1, Channels::Grey)).contains("empty"));
    assert!(message(L1.between(&Array1::<f32>::zeros(0), &Array1::zeros(0))).contains("empty"));
    assert!(message(Mma::new().fit_histograms(&[])).contains("empty"));
    assert_eq!(message(Mode.centroid_of_values(&array![f32::NAN])), "the array has no valid value");
}

#[test]
fn mismatched_arrays_are_refused_with_both_shapes() {
    let (pixels, other) = (Array2::<u8>::zeros((2, 3)), Array3::<u8>::zeros((3, 2, 4)));
    let (raster, bands) = (Raster::grey(&pixels).unwrap(), Raster::bands(&other).unwrap());
    assert_eq!(
        message(Raster::rgb(&other)),
        "the shape of the pixels is [3, 2, 4], but must be [3, 2, 3]"
    );
    assert_eq!(
        message(raster.clone().with_mask(&Array2::default((3, 2)))),
        "the shape of the mask is [3, 2], but must be [2, 3]"
    );
    for method in [&Mma::new() as &dyn Segmenter, &Sup::new()] {
        let outcome =
            method.segment_into(&raster, ArrayD::zeros(vec![6]).view_mut(), &Control::new());
        assert_eq!(message(outcome), "the shape of the labels is [6], but must be [2, 3]");
    }
    let (levels, regions) =
        (Mma::new().fit(&raster).unwrap(), Mma::new().segment(&raster).unwrap());
    assert!(message(levels.classify(&bands)).contains("channels"));
    assert!(message(levels.apply::<f32>(&raster)).contains("is f32, but must be u8"));
    assert!(message(regions.draw_means(&bands)).contains("[3, 2]"));
    assert!(message(Yuv.convert(&other)).contains("[3, 2, 4]"));
    assert!(message(Yuv.convert(&arr0(1_u8))).contains("[3]"));
    assert!(message(Classes::from_labels(&array![1, 2], None)).contains("2 or 3"));
}

#[test]
fn wrong_descriptions_of_a_raster_are_refused() {
    let pixels = Array2::<u8>::zeros((2, 3));
    let raster = || Raster::grey(&pixels).unwrap();
    for (low, high) in [(1.0, 1.0), (2.0, 1.0), (f64::NAN, 1.0), (0.0, f64::INFINITY)] {
        assert!(message(raster().with_range(low, high)).starts_with("the value range is"));
    }
    assert!(message(raster().with_spacing(&[1.0, 0.0])).starts_with("a spacing is 0.0"));
    assert!(message(raster().with_spacing(&[1.0])).contains("spacing"));
    assert!(
        message(Raster::from_slice(&[0_u8; 12], 2, 2, 5, Channels::Rgb))
            .starts_with("the row pitch is 5")
    );
    assert_eq!(
        message(Raster::from_slice(&[0_u8; 13], 2, 2, 8, Channels::Rgb)),
        "the slice's length is 13, but must be at least 14"
    );
    assert!(
        message(Raster::grey(arr0(0_u8).broadcast((1 << 16, 1 << 16)).unwrap()))
            .contains("the limit is")
    );
}

#[test]
fn a_users_broken_stage_is_an_error_and_not_a_wrong_result() {
    #[derive(Debug)]
    struct Broken;
    impl Kernel for Broken {
        fn weight<F: Real>(&self, distance: F, _: F, _: F) -> F {
            (F::one() - distance).sqrt()
        }
    }
    impl CentroidUpdate for Broken {
        fn centroid(&self, _: &Histogram, _: &[u8]) -> f64 {
            f64::NAN
        }
    }
    impl ColorSpace for Broken {
        fn encode(&self, [r, g, b]: [f32; 3]) -> [f32; 3] {
            [r / g, g, b]
        }
        fn decode(&self, color: [f32; 3]) -> [f32; 3] {
            color
        }
    }
    assert!(failure(&Sup::new().kernel(Broken)).contains("kernel"));
    assert!(failure(&Sup::new().color(Broken)).contains("converted colour"));
    assert!(failure(&Mma::new().centroid(Broken)).contains("centroid is NaN"));
}
