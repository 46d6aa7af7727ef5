//! Scores against values worked out elsewhere.

mod common;

use modeseg::metrics;
use modeseg::ndarray::{Array2, array};

#[test]
fn a_small_case_has_its_textbook_scores() {
    let scores = metrics::score(&array![1, 1, 2, 2, 3, 3], [&array![7, 7, 7, 9, 9, 9]]).unwrap();
    let found = [scores.pri(), scores.ari(), scores.covering(), scores.vi(), scores.rand_f()];
    let expected = [10.0 / 15.0, 8.0 / 33.0, 2.0 / 3.0, 3_f64.log2() - 1.0 / 3.0, 4.0 / 9.0];
    assert!(
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12),
        "{found:?}"
    );
}

#[test]
fn equal_partitions_score_perfectly_even_if_trivial() {
    for labels in [array![4], array![4, 4, 4], array![1, 2, 3]] {
        let scores = metrics::score(&labels, [&(&labels + 1)]).unwrap();
        assert_eq!(
            [scores.pri(), scores.vi(), scores.covering(), scores.ari(), scores.rand_f()],
            [1.0, 0.0, 1.0, 1.0, 1.0]
        );
    }
}

#[test]
fn label_0_is_not_scored() {
    let with_zeros = metrics::score(&array![1, 1, 2, 0, 2], [&array![1, 2, 2, 2, 0]]).unwrap();
    assert_eq!(with_zeros, metrics::score(&array![1, 1, 2], [&array![1, 2, 2]]).unwrap());
    assert!(
        common::message(metrics::score(&array![0, 1], [&array![1, 0]])).contains("no valid value")
    );
    assert!(
        common::message(metrics::score(&array![1], &Vec::<Array2<u32>>::new()))
            .contains("references")
    );
}

#[test]
fn rand_f_is_averaged_over_references_and_then_images() {
    let labels = array![1, 1, 2, 2];
    let two = metrics::score(&labels, [&array![3, 3, 3, 3], &labels]).unwrap();
    let one = metrics::score(&labels, [&array![1, 2, 1, 2]]).unwrap();
    let both: metrics::Scores = [two, one].into_iter().sum();
    assert_eq!([two, one, both].map(|scores| scores.rand_f()), [0.75, 0.0, 0.375]);
}

fn figures(scores: metrics::ObjectScores) -> [f64; 6] {
    [
        scores.ap50(),
        scores.ap75(),
        scores.f1_50(),
        scores.f1_75(),
        scores.recall50(),
        scores.precision50(),
    ]
}

#[test]
fn objects_match_only_above_the_threshold() {
    // The IoUs are 1, 3/4 and 1/2, and the last object lies on the ground.
    let ours = array![9, 9, 2, 2, 2, 0, 3, 3, 0, 4];
    let truth = array![1, 1, 5, 5, 5, 5, 7, 0, 0, 0];
    assert_eq!(
        figures(metrics::score_objects(&ours, &truth).unwrap()),
        [2.0 / 5.0, 1.0 / 6.0, 4.0 / 7.0, 2.0 / 7.0, 2.0 / 3.0, 2.0 / 4.0]
    );
}

#[test]
fn bare_ground_matches_only_bare_ground() {
    let (bare, object) = (array![0, 0], array![1, 1]);
    let each = [(&bare, &bare), (&bare, &object), (&object, &bare), (&object, &object)]
        .map(|(ours, truth)| metrics::score_objects(ours, truth).unwrap());
    assert_eq!(each.map(figures), [[1.0; 6], [0.0; 6], [0.0; 6], [1.0; 6]]);
    assert_eq!(figures(each.into_iter().sum()), [0.5; 6]);
    assert!(common::message(metrics::score_objects(&bare, &array![[0, 0]])).contains("reference"));
}

#[cfg(feature = "io")]
#[test]
#[ignore = "needs MODESEG_DATA"]
fn the_berkeley_benchmarks_own_scores_are_reproduced() {
    let table = std::fs::read_to_string(common::data("bsds/check/expected.csv")).unwrap();
    assert_eq!(table.lines().count(), 6);
    for row in table.lines().skip(1) {
        let row: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
        let score = |id: &str| {
            let labels = modeseg::io::open(common::data(&format!(
                "bsds/check/labels/{id}_scale{}.png",
                row[0]
            )))
            .unwrap();
            metrics::score(&labels.to_labels().unwrap(), &common::truths("bsds/check/truth", id))
                .unwrap()
        };
        let all: metrics::Scores =
            ["2018", "3063", "5096", "6046", "8068"].into_iter().map(score).sum();
        for (found, expected) in [all.pri(), all.vi(), all.covering()].into_iter().zip(&row[1..]) {
            assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
        }
    }
}
