//! What users stored opens again. The samples in `stored/` are never edited: a new form gets new ones.

#![cfg(feature = "serde")]

mod common;

use std::fmt::Debug;
use std::sync::Arc;

use modeseg::color::{ColorSpace, Oklab};
use modeseg::mma::Levels;
use modeseg::mma::modal::Mean;
use modeseg::mma::threshold::{Leaders, Order};
use modeseg::ndarray::{Axis, array};
use modeseg::sup::kernel::{L1, L2};
use modeseg::sup::{Points, Temperature};
use modeseg::{Mma, Model, Raster, Segmenter, Subject, Sup, SupTree, metrics};
use serde::de::DeserializeOwned;
use serde::de::value::{SeqAccessDeserializer, SeqDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_str, from_value, json, to_value};

fn assert_stored_as<T: Debug + Serialize + DeserializeOwned>(value: T, sample: &str) {
    assert_eq!(format!("{:?}", from_str::<T>(sample).unwrap()), format!("{value:?}"));
    assert_eq!(to_value(value).unwrap(), from_str::<Value>(sample).unwrap());
}

fn refusal<T: Debug + DeserializeOwned>(stored: Value) -> String {
    from_value::<T>(stored).unwrap_err().to_string()
}

#[test]
fn the_samples_of_version_1_open() {
    let leaders = Leaders::within(7).order(Order::Frequency).starting_with(&[26, 80]);
    let mma = Mma::new().thresholding(leaders).centroid(Mean).bits(3).min_size(12);
    assert_stored_as(mma, include_str!("stored/mma-1.json"));

    let sup = Sup::new().radius(50.0).ratio(2.5).window(4).steps(6).temperature(9.0);
    assert_stored_as(sup.color(Oklab).min_size(5).distance(L2), include_str!("stored/sup-1.json"));

    let points = Points::new().radius_quantile(0.25).temperature(Temperature::Dynamic);
    let points = points.tolerances(0.001, 0.01).max_steps(70).groups(2).seed(5).distance(L1);
    assert_stored_as(points, include_str!("stored/points-1.json"));

    let pixels = array![[100_u16, 104, 3000, 100]];
    let raster = Raster::grey(&pixels).unwrap().with_range(0.0, 4095.0).unwrap();
    assert_stored_as(Mma::new().fit(&raster).unwrap(), include_str!("stored/levels-1.json"));
}

#[test]
fn missing_parameters_take_their_defaults() {
    let sup: Sup = from_value(json!({ "radius": 50 })).unwrap();
    assert_eq!(format!("{sup:?}"), format!("{:?}", Sup::new().radius(50.0)));
    let mma: Mma = from_value(json!({})).unwrap();
    assert_eq!(format!("{mma:?}"), format!("{:?}", Mma::new()));
}

#[test]
fn wrong_input_is_refused_with_its_cause() {
    assert!(refusal::<Sup>(json!({ "radius": -1 })).contains("radius is -1"));
    assert!(refusal::<Sup>(json!({ "raduis": 1 })).contains("raduis"));
    assert!(refusal::<Sup>(json!({ "distance": "l2" })).contains("expected l1"));
    assert!(refusal::<Mma>(json!({ "bits": 9 })).contains("bits is 9"));
    assert!(refusal::<SupTree>(json!({ "version": 3 })).contains("version is 3"));
    assert!(refusal::<Points>(json!({ "radius": { "quantile": 2 } })).contains("quantile"));
    assert!(refusal::<Points>(json!({ "temperature": { "fixed": 0 } })).contains("temperature"));

    assert!(to_value(Sup::new().radius(f64::NAN)).unwrap_err().to_string().contains("radius"));

    let changed = |field: &str, value: Value| {
        let mut levels: Value = from_str(include_str!("stored/levels-1.json")).unwrap();
        levels["channels"][0][field] = value;
        refusal::<Levels>(levels)
    };
    assert!(changed("centroids", json!([1])).contains("an index is 1"));
    assert!(changed("indices", json!([0, 1])).contains("[256]"));
    assert!(changed("range", json!([5, 5])).contains("value range"));
}

#[test]
fn a_users_own_stage_is_not_stored_as_another() {
    #[derive(Debug)]
    struct Mine;
    impl ColorSpace for Mine {
        fn encode(&self, rgb: [f32; 3]) -> [f32; 3] {
            rgb
        }

        fn decode(&self, color: [f32; 3]) -> [f32; 3] {
            color
        }
    }
    assert!(to_value(Sup::new().color(Mine)).unwrap_err().to_string().contains("Mine"));
    let schedule = Temperature::Schedule(Arc::new(|_| 1.0));
    assert!(
        to_value(Sup::new().temperature(schedule)).unwrap_err().to_string().contains("Schedule")
    );
}

#[test]
fn the_parameters_of_the_tree_open_in_both_versions() {
    let first = SupTree::new().min_size(30).leaves(9000);
    assert_eq!(from_str::<SupTree>(include_str!("stored/tree-1.json")).unwrap(), first);
    let second = first.clone().subject(Subject::Blobs).size(12.5).objects(true);
    assert_stored_as(second.clone(), include_str!("stored/tree-2.json"));

    // As in a format that does not name fields, and in which other data may follow.
    let fields = |values: Value| {
        SeqDeserializer::<_, serde_json::Error>::new(values.as_array().unwrap().clone().into_iter())
    };
    let mut stream = fields(json!([1, 30, 9000, "other data"]));
    assert_eq!(SupTree::deserialize(SeqAccessDeserializer::new(&mut stream)).unwrap(), first);
    assert_eq!(
        from_value::<SupTree>(json!([2, 30, 9000, "blobs", 12.5, null, true, null])).unwrap(),
        second
    );
}

/// Each sample was fitted to the picture below, and must go on finding its objects.
#[test]
fn the_models_of_version_1_open_and_work() {
    let truth = common::balls([1, 90, 135], 20.0, 1.0).remove_axis(Axis(0));
    let samples = [
        (include_str!("stored/blobs-1.json"), 8.0),
        (include_str!("stored/photo-1.json"), 8.0),
        (include_str!("stored/graphics-1.json"), 0.0),
    ];
    for (sample, noise) in samples {
        let mut gaussian = common::scene::gaussian(1);
        let level = |label: u32| if label == 0 { 30.0 } else { f64::from(120 + 90 * (label % 2)) };
        let pixels = truth.map(|&label| (level(label) + noise * gaussian()) as u8);
        let model: Model = from_str(sample).unwrap();
        let method = SupTree::new().model(model.clone()).objects(true);
        assert_eq!(from_value::<SupTree>(to_value(&method).unwrap()).unwrap(), method);
        let objects = method.segment(&Raster::grey(&pixels).unwrap()).unwrap();
        assert_eq!(
            metrics::score_objects(&objects.labels(), &truth).unwrap().ap75(),
            1.0,
            "{model:?}"
        );
    }
}

#[test]
fn a_damaged_model_is_refused_with_its_cause() {
    let changed = |place: &str, value: Value| {
        let mut model: Value = from_str(include_str!("stored/blobs-1.json")).unwrap();
        *model.pointer_mut(place).unwrap() = value;
        refusal::<Model>(model)
    };
    assert!(changed("/version", json!(2)).contains("version is 2"));
    assert!(changed("/subject", json!("photo")).contains("blobs or membranes"));
    assert!(changed("/borders/inputs/0/name", json!("smell")).contains("smell"));
    assert!(changed("/borders/inputs/0/weights", json!([1])).contains("weights is [1]"));
    assert!(changed("/borders/biases/0", json!(1e30)).contains("a number of the model"));
    assert!(changed("/cells/pixels", json!([])).contains("stages is 0"));
    assert!(changed("/cells/sizes", json!([9, 3])).contains("largest size"));
}

#[test]
fn levels_of_version_2_keep_their_weights() {
    let pixels = array![[[10_u8, 200], [90, 40]]];
    let raster = Raster::bands(&pixels).unwrap().with_weights(&[1.0, 0.5]).unwrap();
    assert_stored_as(Mma::new().fit(&raster).unwrap(), include_str!("stored/levels-2.json"));

    // Version 1 had none, and takes the raster's.
    let mut first: Value = from_str(include_str!("stored/levels-2.json")).unwrap();
    let levels: Levels = from_value(json!([1, first["channels"]])).unwrap();
    assert_eq!(levels.apply::<u8>(&raster).unwrap(), pixels.clone().into_dyn());

    first["weights"] = json!([1.0]);
    assert!(refusal::<Levels>(first).contains("weights"));
}
