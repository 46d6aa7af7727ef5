//! The engine's fast paths against plain ones: the watershed, the networks, the blocks and the
//! agglomerator.

use ndarray::{Array3, Array4, ArrayD};
use proptest::prelude::*;

use super::cells::{Cells, Hypothesis, ScaleSpace};
use super::engine::{Describer, FittedCost, GraphOf, Plan, Scorer};
use super::features::{self, Curve, Sink};
use super::graphics::Graphics;
use super::photo::Photo;
use super::survey::{Picture, Steps};
use super::watershed::Basins;
use super::{Example, Model};
use crate::exec::Exec;
use crate::properties::cases::uniform;
use crate::properties::image::{noise, planes};
use crate::properties::machines::everywhere;
use crate::regions::{Agglomerator, Criterion, Merge, Runs, regions_after};
use crate::{Channels, Control, Raster, Subject, metrics};

proptest! {
    #![proptest_config(crate::properties::config(60))]

    #[test]
    fn each_cell_drains_to_its_basins_minimum(heights in noise(), steps in 2.0..300.0_f32) {
        let heights = heights.mapv(|height| (height / steps).floor());
        let (labels, minima) = everywhere(|| Exec::run_to_end(|exec| {
            Basins::of(&planes(&heights, [1.0; 3], exec), exec).map(|basins| (basins.labels, basins.minima))
        }));
        let cells: Vec<_> = heights.indexed_iter().collect();
        let lowest_neighbour = |&cell: &usize| {
            let (z, y, x) = cells[cell].0;
            let touching = (0..cells.len()).filter(|&other| {
                let (c, b, a) = cells[other].0;
                matches!([z.abs_diff(c), y.abs_diff(b), x.abs_diff(a)], [0, 0..=1, 0..=1] | [1, 0, 0])
            });
            touching.min_by(|&a, &b| cells[a].1.total_cmp(cells[b].1)).filter(|&other| other != cell)
        };
        for cell in (0..cells.len()).step_by(7) {
            let bottom = std::iter::successors(Some(cell), lowest_neighbour).last();
            prop_assert_eq!(Some(minima[labels[cell] as usize] as usize), bottom);
        }
    }

    #[test]
    fn a_network_is_a_weighted_sum_of_rectified_sums(seed: u64) {
        let (network, mut random) = (&Model::built_in(Subject::Photo).0.borders, uniform(seed));
        let items: Vec<Vec<f32>> = (0..21).map(|_| network.inputs.iter().map(|_| 8.0 * random() as f32 - 2.0).collect()).collect();
        // In reverse, so that only the names pair weights and features.
        let names = || features::list(|sink| network.inputs.iter().rev().for_each(|input| sink.plain(&input.name, 0.0)));
        let found = everywhere(|| Exec::run_to_end(|exec| {
            let mut logits = Vec::new();
            Scorer::new(network, names(), exec.simd()).score(&items, &mut logits, |values, sink| {
                values.iter().rev().for_each(|&value| sink.plain("", value));
            });
            Ok(logits)
        }));
        for (values, found) in items.iter().zip(found) {
            let unit = |unit: usize| {
                let terms = network.inputs.iter().zip(values).map(|(input, value)| input.weights[unit] * value.clamp(input.range[0], input.range[1]));
                (network.biases[unit] + terms.sum::<f32>()).max(0.0)
            };
            let (bias, weights) = network.outputs[0].split_last().unwrap();
            let expected = bias + weights.iter().enumerate().map(|(index, weight)| weight * unit(index)).sum::<f32>();
            prop_assert!((found - expected).abs() < 1e-3 * expected.abs().max(1.0));
        }
    }
}

/// Balls of radius 13 and several levels on a jittered lattice, under noise, and their labels.
fn balls(shape: (usize, usize, usize), noise: f64) -> (Array4<u8>, Array3<u32>) {
    let truth = Array3::from_shape_fn(shape, |(z, y, x)| {
        let label = (1 + x / 36 + 11 * (y / 36) + 997 * (z / 36)) as u32;
        let mut jitter = uniform(u64::from(label).pow(3));
        let offsets = [z, y, x].map(|at| (at % 36) as f64 - 14.0 - 8.0 * jitter());
        let square: f64 =
            offsets[usize::from(shape.0 == 1)..].iter().map(|offset| offset * offset).sum();
        if square < 169.0 { label } else { 0 }
    });
    let mut random = uniform(1);
    let level = |label: u32| if label == 0 { 40.0 } else { f64::from(130 + label % 5 * 20) };
    (
        truth.mapv(|label| (level(label) + noise * random()) as u8).insert_axis(ndarray::Axis(3)),
        truth,
    )
}

/// Merges the cheapest border and works out all costs anew, one merge at a time.
fn oracle<D: Describer>(
    mut graph: GraphOf<D>,
    limit: f32,
    criterion: &mut impl Criterion<D::Region, D::Border>,
) -> Vec<Merge> {
    let mut merges = Vec::new();
    loop {
        graph.nodes.iter_mut().for_each(|node| node.perimeter = 0.0);
        for border in &graph.borders {
            border
                .regions
                .iter()
                .for_each(|&label| graph.nodes[label as usize].perimeter += border.total.length);
        }
        let (all, mut costs) = (Vec::from_iter(0..graph.borders.len() as u32), Vec::new());
        criterion.costs(&graph, &all, &mut costs);
        let cheapest = (0..costs.len()).min_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let Some(cheapest) = cheapest.filter(|&border| costs[border] <= limit) else {
            return merges;
        };

        let [host, guest] = graph.pair(cheapest as u32).labels;
        merges.push(Merge { leaves: graph.borders.swap_remove(cheapest).total.leaves, level: 0.0 });
        let absorbed = graph.nodes[guest as usize];
        graph.nodes[host as usize].absorb(&absorbed);
        for mut moved in graph
            .borders
            .extract_if(.., |border| border.regions.contains(&guest))
            .collect::<Vec<_>>()
        {
            moved.regions = moved.regions.map(|label| if label == guest { host } else { label });
            moved.regions.sort_unstable();
            match graph.borders.iter_mut().find(|border| border.regions == moved.regions) {
                Some(border) => border.total += moved.total,
                None => graph.borders.push(moved),
            }
        }
    }
}

fn labels(leaves: &Runs, merges: &[Merge]) -> ArrayD<u32> {
    let (regions, _) = regions_after(leaves, merges);
    Exec::run_to_end(|exec| leaves.to_array(exec, |leaf| regions[leaf as usize]))
}

/// The labels from the engine in blocks as small as they come, and from the oracle on one block.
fn both_ways<D: Describer, C: Criterion<D::Region, D::Border>>(
    picture: &Picture<'_>,
    describer: &D,
    (limit, tolerance): (f32, f32),
    criterion: impl Fn() -> C + Sync,
) -> [ArrayD<u32>; 2] {
    let plan = |cells| Plan::new(picture, describer.cell_side(), None, None, cells);
    assert!(
        plan(0).blocks(describer.halo()).len() >= 2
            && plan(usize::MAX).blocks(describer.halo()).len() == 1
    );
    let merge = |merger: &mut Agglomerator<_, _>, exec: Exec<'_>| {
        merger.tolerance = tolerance;
        merger.merge_up_to(limit, &mut criterion(), exec)
    };
    let [pieced, merged] = everywhere(|| {
        Exec::run_to_end(|exec| {
            let (leaves, mut merger) = plan(0).run(describer, exec, merge)?;
            merge(&mut merger, exec)?;
            Ok([labels(&leaves, &[]), labels(&leaves, &merger.merges)])
        })
    });
    let (leaves, whole) =
        Exec::run_to_end(|exec| plan(usize::MAX).run(describer, exec, |_, _| Ok(())));
    assert!(labels(&leaves, &[]) == pieced, "the blocks show in the leaves");
    [merged, labels(&leaves, &oracle::<D>(whole.graph, limit, &mut criterion()))]
}

/// A border's mean of a cue: no merge makes one cheaper than both its parts, so any order that merges
/// reciprocal nearest neighbours must give the same regions.
struct MeanEdge<'a>(&'a Photo);

impl Criterion<<Photo as Describer>::Region, <Photo as Describer>::Border> for MeanEdge<'_> {
    fn costs(&mut self, graph: &GraphOf<Photo>, borders: &[u32], costs: &mut Vec<f32>) {
        struct Edges<'a>(&'a mut Vec<f32>);
        impl Sink<f32> for Edges<'_> {
            fn put(&mut self, [name, _]: [&str; 2], _: Curve, value: f32) {
                self.0.extend((name == "edge").then_some(value));
            }
        }
        borders
            .iter()
            .for_each(|&border| self.0.border_features(&graph.pair(border), &mut Edges(costs)));
    }
}

fn with_picture(
    shape: (usize, usize, usize),
    noise: f64,
    test: impl FnOnce(&Picture<'_>, Exec<'_>),
) {
    let (pixels, _) = balls(shape, noise);
    let keep = Array3::from_shape_fn(shape, |(_, y, x)| x > 2 || y % 50 > 5);
    let raster = Raster::volume(&pixels, Channels::Grey).unwrap().with_mask(&keep).unwrap();
    Exec::run_to_end(|exec| Picture::survey(&raster, exec).map(|picture| test(&picture, exec)));
}

#[test]
fn rounds_in_blocks_equal_one_merge_at_a_time() {
    for shape in [(1, 1000, 108), (700, 14, 20)] {
        with_picture(shape, 40.0, |picture, _| {
            let photo = Photo::new(picture, Some(100.0));
            for limit in [3.0, 4.0] {
                let [found, expected] =
                    both_ways(picture, &photo, (limit, 0.0), || MeanEdge(&photo));
                assert!(found == expected, "{shape:?}, {limit}");
                assert!(
                    limit > 3.0 || expected.iter().any(|&label| label > 10),
                    "{shape:?} merges too far"
                );
            }
        });
    }
}

#[test]
fn fitted_costs_in_rounds_come_close_to_one_merge_at_a_time() {
    fn check<D: Describer>(subject: Subject, picture: &Picture<'_>, describer: &D, exec: Exec<'_>) {
        let scorer = &Scorer::new(
            &Model::built_in(subject).0.borders,
            describer.border_names(),
            exec.simd(),
        );
        let cost = || FittedCost { describer, scorer, sizing: None };
        let [found, expected] = both_ways(picture, describer, (0.0, D::TOLERANCE), cost);
        let ari = metrics::score(&found, [&expected]).unwrap().ari();
        assert!(ari > 0.98 && expected.iter().any(|&label| label > 10), "{subject}: ARI {ari}");
    }
    with_picture((1, 1000, 108), 0.0, |picture, exec| {
        check(Subject::Graphics, picture, &Graphics::default(), exec)
    });
    with_picture((1, 1000, 108), 20.0, |picture, exec| {
        let steps = Steps::count(picture, exec).unwrap();
        check(Subject::Graphics, picture, &Graphics::new(picture, steps), exec);
        check(Subject::Photo, picture, &Photo::new(picture, Some(100.0)), exec);
        let (scales, found) = (
            ScaleSpace::measure(picture, 1.0, exec).unwrap(),
            Hypothesis { size: 26.0, polarity: 1.0 },
        );
        let stages = &Model::built_in(Subject::Blobs).0.cells.as_ref().unwrap().pixels;
        check(
            Subject::Blobs,
            picture,
            &Cells::new(Subject::Blobs, &scales, found, None, stages),
            exec,
        );
    });
}

#[test]
fn a_fit_is_the_same_everywhere() {
    let (pixels, truth) = balls((1, 36, 72), 30.0);
    let example =
        [Example::objects(&Raster::volume(&pixels, Channels::Grey).unwrap(), &truth).unwrap()];
    for subject in [Subject::Photo, Subject::Blobs] {
        let model = everywhere(|| Model::fit_with(&example, subject, &Control::new()).unwrap());
        assert_eq!((model.subject(), model.has_objects()), (subject, true));
    }
}
