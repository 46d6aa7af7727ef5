//! Colour spaces against published values.

use approx::assert_abs_diff_eq;
use modeseg::color::{ColorSpace, Oklab, Rgb, Yuv};
use modeseg::ndarray::{Array2, Array4, array, s};

fn primaries_and_white() -> Array2<u8> {
    array![[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]]
}

#[test]
fn yuv_of_the_primaries_is_that_of_analogue_television() {
    let expected = array![
        [0.299, -0.147, 0.615],
        [0.587, -0.289, -0.515],
        [0.114, 0.436, -0.100],
        [1.0, 0.0, 0.0]
    ];
    assert_abs_diff_eq!(
        &(Yuv.convert(&primaries_and_white()).unwrap() / 255.0),
        &expected,
        epsilon = 0.0005
    );
}

#[test]
fn oklab_of_the_primaries_is_as_published() {
    let expected = array![
        [0.627_96, 0.224_86, 0.125_85],
        [0.866_44, -0.233_89, 0.179_50],
        [0.452_01, -0.032_46, -0.311_53],
        [1.0, 0.0, 0.0]
    ];
    assert_abs_diff_eq!(
        &(Oklab.convert(&primaries_and_white()).unwrap() / 255.0),
        &expected,
        epsilon = 0.0001
    );
    assert!((Oklab.encode([128.0; 3])[0] / 255.0 - 0.599_87).abs() < 0.0001);
}

#[test]
fn every_space_converts_back_from_any_layout() {
    fn check(space: impl ColorSpace, tolerance: f32) {
        let cube = Array4::from_shape_fn((18, 18, 18, 3), |(r, g, b, channel)| {
            15.0 * [r, g, b][channel] as f32
        });
        let view = cube.slice(s![..;-1, .., ..;2, ..]).permuted_axes([2, 0, 1, 3]);
        assert_abs_diff_eq!(
            &space.convert_back(&space.convert(&view).unwrap()).unwrap(),
            &view.to_owned(),
            epsilon = tolerance
        );
    }
    check(Yuv, 0.001);
    check(Rgb, 0.0);
    check(Oklab, 0.1);
}
