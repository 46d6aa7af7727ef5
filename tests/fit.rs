//! Teaching SupTree with labelled pictures.

mod common;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use common::scene;
use modeseg::ndarray::{Array2, Axis, s};
use modeseg::{Control, Error, Example, Model, Raster, Segmenter, Subject, SupTree, metrics};

/// Cells whose walls are rough and no darker, which the built-in model does not know.
fn rough_walls(side: usize) -> (Array2<u8>, Array2<u32>) {
    let (truth, mut gaussian) =
        (common::cells([1, side, side], 30).remove_axis(Axis(0)), scene::gaussian(side as u64));
    (truth.map(|&label| (128.0 + gaussian() * if label == 0 { 45.0 } else { 2.0 }) as u8), truth)
}

#[test]
fn a_partly_labelled_picture_teaches_a_new_kind() {
    let (pixels, mut truth) = rough_walls(210);
    truth.slice_mut(s![.., 140..]).fill(0);
    let seen = Mutex::new(Vec::new());
    let record = |done| seen.lock().unwrap().push(done);
    let example = Example::regions(&Raster::grey(&pixels).unwrap(), &truth).unwrap();
    let model =
        Model::fit_with(&[example], Subject::Auto, &Control::new().on_progress(&record)).unwrap();
    let seen = seen.into_inner().unwrap();
    assert!(
        seen.is_sorted()
            && seen.windows(2).all(|pair| pair[1] - pair[0] < 0.15)
            && seen.ends_with(&[1.0])
    );
    assert_eq!((model.subject(), model.has_objects()), (Subject::Membranes, false));

    let (pixels, truth) = rough_walls(150);
    let (raster, method) = (Raster::grey(&pixels).unwrap(), SupTree::new().model(model));
    let rand_f =
        metrics::score(&method.segment(&raster).unwrap().labels(), [&truth]).unwrap().rand_f();
    assert!(rand_f > 0.93, "Rand F {rand_f}");
    assert!(
        common::message(method.clone().objects(true).segment(&raster))
            .contains("fitted to objects")
    );
    assert!(
        common::message(method.subject(Subject::Photo).segment(&raster))
            .ends_with("which is membranes")
    );
}

#[test]
fn a_fit_can_be_cancelled() {
    let (pixels, truth) = rough_walls(90);
    let (example, stop) = (
        Example::regions(&Raster::grey(&pixels).unwrap(), &truth).unwrap(),
        AtomicBool::new(false),
    );
    let cancel = |done| stop.store(done > 0.1, Ordering::Relaxed);
    let control = Control::new().on_progress(&cancel).cancel_on(&stop);
    assert!(matches!(Model::fit_with(&[example], Subject::Photo, &control), Err(Error::Cancelled)));
}

#[test]
fn labels_that_teach_nothing_are_refused() {
    let pixels = Array2::<u8>::zeros((8, 9));
    let raster = Raster::grey(&pixels).unwrap();
    let wrong = Example::regions(&raster, &Array2::zeros((9, 8)));
    assert_eq!(common::message(wrong), "the shape of the truth is [9, 8], but must be [8, 9]");

    let halves = Array2::from_shape_fn((8, 9), |(y, _)| y as u32 / 4);
    let upper = halves.mapv(|label| label == 0);
    let examples = [
        Example::regions(&raster, &halves),
        Example::regions(
            &raster,
            &Array2::from_shape_fn((8, 9), |(y, x)| (y * usize::from(x == y)) as u32),
        ),
        Example::objects(&raster, &Array2::zeros((8, 9))),
        Example::objects(&raster.clone().with_mask(&upper).unwrap(), &halves),
    ];
    for example in examples {
        assert!(common::message(Model::fit(&[example.unwrap()])).ends_with("to learn from"));
    }
    assert!(common::message(Model::fit(&[])).starts_with("the truth is missing"));
}

#[test]
fn each_piece_of_a_binary_mask_is_an_object() {
    let mask =
        common::balls([1, 80, 120], 13.0, 1.0).remove_axis(Axis(0)).mapv(|label| 255 * (label % 2));
    let pixels = mask.mapv(|label| label as u8 / 2 + 20);
    let raster = Raster::grey(&pixels).unwrap();
    let model = Model::fit(&[Example::objects(&raster, &mask).unwrap()]).unwrap();
    let objects = SupTree::new().model(model).objects(true).segment(&raster).unwrap();
    assert!(
        objects.count() == 16 && (10.0..17.0).contains(&objects.size().unwrap()),
        "{objects:?}"
    );
}
