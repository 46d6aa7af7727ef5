//! Scores against values worked out elsewhere.

mod common;

use modeseg::metrics;
use modeseg::ndarray::{Array2, array};

#[test]
fn a_small_case_has_its_textbook_scores() {
    let scores = metrics::score(&array![1, 1, 2, 2, 3, 3], [&array![7, 7, 7, 9, 9, 9]]).unwrap();
    let found = [scores.pri(), scores.ari(), scores.covering(), scores.vi()];
    let expected = [10.0 / 15.0, 8.0 / 33.0, 2.0 / 3.0, 3_f64.log2() - 1.0 / 3.0];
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
            [scores.pri(), scores.vi(), scores.covering(), scores.ari()],
            [1.0, 0.0, 1.0, 1.0]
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
