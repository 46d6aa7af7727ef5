//! Derives the cost's [`WEIGHTS`] from the BSDS500 training images, in about a minute:
//!
//! ```sh
//! MODESEG_DATA=DIR cargo test --release --features io --lib tuning -- --ignored --nocapture
//! ```
//!
//! The weights are those of a logistic regression for "people put these two regions apart", on the
//! borders met while merging with the previous weights. A search then adds a bonus for size, which
//! lets small regions go first, and sets the cut.

use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2, ArrayD};

use super::SupTree;
use super::cost::{TERMS, TYPICAL_SIZE, WEIGHTS, Weights};
use super::graph::Graph;
use crate::exec::{Exec, Machine};
use crate::metrics::{self, Scores};
use crate::regions::{Hierarchy, Runs};

/// The last weight is set by hand.
const FITTED: usize = TERMS - 1;
const CONSTANT: usize = 0;
const SIZE: usize = 1;
/// A plain start that knows only the size, the border's length and its edge.
const START: Weights =
    [-12.0, 1.0, -0.3, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, WEIGHTS[FITTED]];

struct Photograph {
    leaves: Runs,
    graph: Graph,
    truths: Vec<ArrayD<u32>>,
    /// The pixels that each leaf shares with each region of each person in turn.
    overlaps: Array2<f32>,
}

struct Example {
    terms: Array1<f64>,
    /// The chance that a person puts a pixel of one region apart from a pixel of the other.
    apart: f64,
    importance: f64,
}

impl Photograph {
    fn load(path: &Path, truth_folder: &Path) -> Self {
        let image = crate::io::open(path).unwrap();
        let (leaves, graph) = Exec::run_to_end(|exec| SupTree::new().graph(&image.raster(), exec));
        let name = path.file_stem().unwrap().to_str().unwrap();
        let paths = (0..)
            .map(|person| truth_folder.join(format!("{name}_{person}.png")))
            .take_while(|path| path.exists());
        let truths: Vec<_> =
            paths.map(|path| crate::io::open(path).unwrap().to_labels().unwrap()).collect();

        let labels = Exec::run_to_end(|exec| leaves.to_array(exec, |label| label));
        let counts: Vec<usize> =
            truths.iter().map(|truth| *truth.iter().max().unwrap() as usize + 1).collect();
        let mut overlaps = Array2::zeros((graph.regions.len(), counts.iter().sum()));
        for (person, truth) in truths.iter().enumerate() {
            let first: usize = counts[..person].iter().sum();
            labels.iter().zip(truth).for_each(|(&leaf, &region)| {
                overlaps[[leaf as usize, first + region as usize]] += 1.0
            });
        }
        Self { leaves, graph, truths, overlaps }
    }

    /// Merges to well past the cut, and records each border whenever its regions have changed.
    fn examples(&self, weights: &Weights) -> Vec<Example> {
        let (mut graph, mut overlaps, mut examples) =
            (self.graph.clone(), self.overlaps.clone(), Vec::new());
        let simd = Machine::current().simd;
        loop {
            let new: Vec<bool> =
                graph.borders.iter().map(|border| border.total.cost.is_none()).collect();
            graph.update_costs(weights, simd);
            for (index, border) in graph.borders.iter().enumerate().filter(|&(index, _)| new[index])
            {
                let [a, b] = border.regions.map(|label| label as usize);
                let terms = graph.measures(border).terms(&graph.scene);
                let together = overlaps.row(a).dot(&overlaps.row(b))
                    / graph.regions[a].size
                    / graph.regions[b].size;
                // Large regions with long borders decide the scores. Lesser ones are sampled.
                let importance =
                    f64::from(0.8 * (terms[SIZE] - TYPICAL_SIZE) + 0.5 * terms[3]).exp();
                if importance > (index as f64 * 0.618_034).fract() {
                    let (terms, apart) = (
                        terms[..FITTED].iter().map(|&term| term.into()).collect(),
                        1.0 - f64::from(together) / self.truths.len() as f64,
                    );
                    examples.push(Example { terms, apart, importance: importance.max(1.0) });
                }
            }
            let Some(table) = graph.round(2.0, weights, &mut Vec::new(), simd) else {
                return examples;
            };
            let mut merged = Array2::zeros((graph.regions.len(), overlaps.ncols()));
            table
                .iter()
                .zip(overlaps.rows())
                .for_each(|(&label, row)| merged.row_mut(label as usize).scaled_add(1.0, &row));
            overlaps = merged;
        }
    }

    /// The scores at each of the rising `cuts`.
    fn scores(&self, weights: &Weights, cuts: &[f32]) -> Vec<Scores> {
        let (mut graph, mut merges) = (self.graph.clone(), Vec::new());
        let score = |&cut: &f32| {
            Exec::run_to_end(|exec| graph.merge_up_to(cut, weights, &mut merges, exec));
            let regions =
                Hierarchy::new(self.leaves.clone(), merges.clone(), &[]).cut(1.0).unwrap();
            metrics::score(&regions.labels(), &self.truths).unwrap()
        };
        cuts.iter().map(score).collect()
    }
}

/// Newton's method for the logistic loss.
fn regress(examples: &[Example]) -> Weights {
    let mut weights = Array1::<f64>::zeros(FITTED);
    for _ in 0..7 {
        let (mut slope, mut curvature) = (Array1::<f64>::zeros(FITTED), Array2::<f64>::eye(FITTED));
        for Example { terms, apart, importance } in examples {
            let predicted = 1.0 / (1.0 + (-terms.dot(&weights)).exp());
            slope.scaled_add(importance * (apart - predicted), terms);
            for (mut row, term) in curvature.rows_mut().into_iter().zip(terms) {
                row.scaled_add(importance * predicted * (1.0 - predicted) * term, terms);
            }
        }
        weights += &solve(curvature, slope);
    }
    std::array::from_fn(|term| weights.get(term).map_or(WEIGHTS[term], |&weight| weight as f32))
}

/// Gauss and Jordan's elimination, for a positive definite matrix.
fn solve(mut matrix: Array2<f64>, mut right: Array1<f64>) -> Array1<f64> {
    for pivot in 0..right.len() {
        let row = matrix.row(pivot).to_owned();
        for other in (0..right.len()).filter(|&other| other != pivot) {
            let factor = matrix[[other, pivot]] / row[pivot];
            matrix.row_mut(other).scaled_add(-factor, &row);
            right[other] -= factor * right[pivot];
        }
    }
    right / matrix.diag()
}

fn with_size_bonus(mut weights: Weights, bonus: f32) -> Weights {
    weights[SIZE] += bonus;
    weights[CONSTANT] -= bonus * TYPICAL_SIZE;
    weights
}

/// One number for the three scores. PRI counts most, as it alone punishes merging too far.
fn merit(scores: &Scores) -> f64 {
    3.0 * scores.pri() - 0.2 * scores.vi() + scores.covering()
}

#[test]
#[ignore = "needs MODESEG_DATA, and is slow without --release"]
fn the_weights_can_be_derived_again() {
    let bsds = PathBuf::from(std::env::var_os("MODESEG_DATA").unwrap()).join("bsds");
    let mut paths: Vec<_> =
        bsds.join("images/train").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let photographs: Vec<_> =
        paths.iter().map(|path| Photograph::load(path, &bsds.join("truth/train"))).collect();

    let refit = |weights: Weights| {
        regress(
            &photographs
                .iter()
                .flat_map(|photograph| photograph.examples(&weights))
                .collect::<Vec<_>>(),
        )
    };
    let fitted = refit(with_size_bonus(refit(START), 0.25));

    let (cuts, mut best) =
        ((0..10).map(|step| -0.3 + 0.15 * step as f32).collect::<Vec<_>>(), (f64::MIN, fitted));
    for bonus in [0.1, 0.2, 0.3] {
        let mut weights = with_size_bonus(fitted, bonus);
        let each: Vec<_> =
            photographs.iter().map(|photograph| photograph.scores(&weights, &cuts)).collect();
        let scores: Vec<Scores> =
            (0..cuts.len()).map(|cut| each.iter().map(|scores| scores[cut]).sum()).collect();
        // Three cuts in a row, so that a lucky one does not win.
        let smoothed = (1..)
            .zip(scores.windows(3))
            .map(|(cut, around)| (around.iter().map(merit).sum::<f64>() / 3.0, cut));
        let (merit, cut) = smoothed.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let (pri, vi, covering) = (scores[cut].pri(), scores[cut].vi(), scores[cut].covering());
        println!(
            "bonus {bonus}, cut {:.2}: PRI {pri:.3}, VI {vi:.3}, covering {covering:.3}, merit {merit:.4}",
            cuts[cut]
        );
        weights[CONSTANT] -= cuts[cut];
        best = if merit > best.0 { (merit, weights) } else { best };
    }
    println!("{:.2?}", best.1);
    assert!(
        best.1.iter().zip(WEIGHTS).all(|(derived, used)| (derived - used).abs() < 0.01),
        "WEIGHTS is out of date"
    );
}
