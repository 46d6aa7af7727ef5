//! Fits the cost of a merge, on the borders that merging itself meets (GALA: Nunez-Iglesias et al. 2013).
//!
//! The first pass merges as the truth says, and each later one by the network so far. A search then
//! sets the cut and a bonus for size, which lets small regions go first.

use super::each;
use super::lesson::{Lesson, Overlaps};
use super::train::{Samples, Schedule, Target, train};
use crate::error::Result;
use crate::exec::Exec;
use crate::image::LANES;
use crate::math::ln;
use crate::random::Random;
use crate::regions::{Agglomerator, Criterion};
use crate::tree::engine::{Describer, FittedCost, GraphOf, Scorer};
use crate::tree::features::{Batch, Feature};
use crate::tree::network::Network;

const PASSES: usize = 3;
/// Passes merge up to this cost, so that borders beyond the cut are met too.
const PAST_THE_CUT: f32 = 1.5;
/// No pair matters less than the first number. If the smaller region is a whole true one, however small,
/// it matters as much as the second.
const MIN_IMPORTANCE: f32 = 0.01;
const WHOLE_IMPORTANCE: f32 = 8.0;
/// From this mass on, a pair's features are shaken in full, unless the smaller region is a whole true one.
const CHANCE_MASS: f32 = 100.0;
const BORDER_DECAY: f32 = 0.01;
const OBJECT_DECAY: f32 = 0.1;
const SIZE_BONUSES: [f32; 3] = [0.0, 0.1, 0.2];
/// Few lessons are known too well, so a cut away from 0 must gain this much, over their number.
const CUT_DOUBT: f64 = 0.5;
/// The cuts that are tried: the first, the step and their number.
const CUTS: (f32, f32, usize) = (-1.2, 0.2, 13);

/// The networks for borders and, if any lesson has a ground, for objects.
pub(super) fn fit<D: Describer + Send>(
    lessons: &[Lesson<D>],
    exec: Exec<'_>,
) -> Result<(Network, Option<Network>)> {
    let (names, exec) =
        (lessons[0].describer.border_names(), exec.part(1.0 / (2 * PASSES + 2) as f64));
    let (mut samples, mut network) = (Samples::new(), None);
    for pass in 0..PASSES {
        samples.extend(each(lessons, exec, |index, lesson, exec| {
            let mut run = Run::new(lesson, network.as_ref(), exec);
            run.criterion.recorder = Some(Recorder {
                names: &names,
                samples: Samples::new(),
                random: Random((pass * lessons.len() + index) as u64),
            });
            run.merge_up_to(PAST_THE_CUT, exec)?;
            Ok(run.criterion.recorder.map_or_else(Samples::new, |recorder| recorder.samples))
        })?);
        // Networks differ by chance on the few large pairs that matter most, and their mean does less so.
        let seeds = Vec::from_iter(0..if pass + 1 == PASSES { D::MEMBERS } else { 1 });
        let members = each(&seeds, exec, |_, &seed, exec| {
            train::<2, 1>(
                &samples,
                &names,
                Schedule { seed, jitter: D::JITTER, ..Schedule::new(BORDER_DECAY) },
                exec,
            )
        })?;
        let mut fitted = Network::mean(&members);
        D::PRIOR.iter().for_each(|&(name, slope)| fitted.add_linear_term(name, slope));
        network = Some(fitted);
    }
    let network = network.expect("there is a pass");
    let objects = lessons
        .iter()
        .any(|lesson| lesson.has_ground)
        .then(|| fit_objects(lessons, &network, exec));
    let objects = objects.transpose()?;
    Ok((calibrate(lessons, &network, objects.as_ref(), exec)?, objects))
}

/// Learns from the regions at the cut and a little to each side of it.
fn fit_objects<D: Describer + Send>(
    lessons: &[Lesson<D>],
    borders: &Network,
    exec: Exec<'_>,
) -> Result<Network> {
    let names = lessons[0].describer.region_names();
    let samples = each(lessons, exec.part(0.5), |_, lesson, exec| {
        let (mut run, mut samples, mut batch) =
            (Run::new(lesson, Some(borders), exec), Samples::new(), Batch::new(&names));
        for cut in [-0.5, 0.5].into_iter().filter(|_| lesson.has_ground) {
            run.merge_up_to(cut, exec)?;
            for (label, node) in (0..).zip(&run.merger.graph.nodes).skip(1) {
                lesson.describer.region_features(node, &mut batch.writer(0));
                batch.finish();
                let is_object = run.criterion.overlaps[0].object_share(label) > 0.5;
                samples.push(batch.lane(0), [Target { value: is_object.into(), weight: 1.0 }]);
            }
        }
        Ok(samples)
    })?;
    train::<1, 1>(&Samples::gather(samples), &names, Schedule::new(OBJECT_DECAY), exec.part(0.5))
}

/// The network with the size bonus and the cut that score best.
fn calibrate<D: Describer + Send>(
    lessons: &[Lesson<D>],
    network: &Network,
    objects: Option<&Network>,
    exec: Exec<'_>,
) -> Result<Network> {
    let objects = objects.filter(|_| lessons.iter().all(|lesson| lesson.has_ground));
    let (mut best, exec) =
        ((f64::MIN, network.clone()), exec.part(1.0 / SIZE_BONUSES.len() as f64));
    for bonus in SIZE_BONUSES {
        let mut network = network.clone();
        network.add_linear_term("size", bonus);
        network.add_constant(-bonus * D::USUAL_SIZE);
        let tried = with_best_cut(lessons, network, objects, exec)?;
        best = if tried.0 > best.0 { tried } else { best };
    }
    Ok(best.1)
}

/// Moves the network's cut to where it scores best, and gives that score.
fn with_best_cut<D: Describer + Send>(
    lessons: &[Lesson<D>],
    mut network: Network,
    objects: Option<&Network>,
    exec: Exec<'_>,
) -> Result<(f64, Network)> {
    let cuts: Vec<f32> = (0..CUTS.2).map(|step| CUTS.0 + CUTS.1 * step as f32).collect();
    let merits = each(lessons, exec, |_, lesson, exec| {
        let mut run = Run::new(lesson, Some(&network), exec);
        let objects = objects
            .map(|network| Scorer::new(network, lesson.describer.region_names(), exec.simd()));
        cuts.iter()
            .map(|&cut| run.merge_up_to(cut, exec).map(|()| run.merit(objects.as_ref())))
            .collect::<Result<Vec<_>>>()
    })?;
    let mean =
        |cut: usize| merits.iter().map(|merits| merits[cut]).sum::<f64>() / merits.len() as f64;
    // Three cuts in a row, so that a lucky one does not win.
    let smoothed = |cut: usize| {
        (mean(cut - 1) + mean(cut) + mean(cut + 1)) / 3.0
            - CUT_DOUBT / lessons.len() as f64 * f64::from(cuts[cut].abs())
    };
    let best =
        (1..cuts.len() - 1).max_by(|&a, &b| smoothed(a).total_cmp(&smoothed(b))).unwrap_or(0);
    network.add_constant(-cuts[best]);
    Ok((smoothed(best), network))
}

/// The merging of one lesson.
struct Run<'a, D: Describer> {
    merger: Agglomerator<D::Region, D::Border>,
    criterion: Observed<'a, D>,
}

impl<'a, D: Describer> Run<'a, D> {
    /// With no network, the truth guides it.
    fn new(lesson: &'a Lesson<D>, network: Option<&Network>, exec: Exec<'_>) -> Self {
        let scorer = network
            .map(|network| Scorer::new(network, lesson.describer.border_names(), exec.simd()));
        let criterion =
            Observed { lesson, scorer, overlaps: lesson.overlaps.clone(), recorder: None };
        Self { merger: Agglomerator::new(lesson.graph.clone(), D::TOLERANCE), criterion }
    }

    fn merge_up_to(&mut self, limit: f32, exec: Exec<'_>) -> Result<()> {
        self.merger.merge_up_to(limit, &mut self.criterion, exec)
    }

    /// AP50 for `objects`. Otherwise a blend in which PRI counts most, as it alone punishes merging too far.
    fn merit(&self, objects: Option<&Scorer>) -> f64 {
        let Observed { lesson, overlaps, .. } = &self.criterion;
        let logits = objects.map(|scorer| scorer.objects(&lesson.describer, &self.merger.graph));
        let merit = |overlaps: &Overlaps| match &logits {
            Some(logits) => {
                let rename = |[ours, theirs]: [u32; 2]| {
                    [ours * u32::from(logits[ours as usize] >= 0.0), theirs]
                };
                overlaps.contingency(rename).object_scores().ap50()
            }
            None => {
                let scores = overlaps
                    .contingency(|[ours, theirs]| [ours, theirs + u32::from(lesson.has_ground)])
                    .scores();
                scores.map_or(0.0, |scores| {
                    6.0 * scores.pri() - 0.5 * scores.vi() + scores.covering()
                })
            }
        };
        overlaps.iter().map(merit).sum::<f64>() / overlaps.len() as f64
    }
}

/// A criterion that knows the truth.
struct Observed<'a, D: Describer> {
    lesson: &'a Lesson<D>,
    scorer: Option<Scorer>,
    overlaps: Vec<Overlaps>,
    recorder: Option<Recorder<'a>>,
}

struct Recorder<'a> {
    names: &'a [Feature],
    samples: Samples<1>,
    random: Random,
}

/// The share of the people who put two regions apart, unless none has labelled both.
fn apart(overlaps: &[Overlaps], labels: [u32; 2]) -> Option<f32> {
    let views = overlaps.iter().filter_map(|overlaps| overlaps.apart(labels));
    let (sum, count) = views.fold((0.0, 0.0), |(sum, count), view| (sum + view, count + 1.0));
    (count > 0.0).then_some(sum / count)
}

impl<D: Describer> Criterion<D::Region, D::Border> for Observed<'_, D> {
    fn costs(&mut self, graph: &GraphOf<D>, borders: &[u32], costs: &mut Vec<f32>) {
        let describer = &self.lesson.describer;
        match &self.scorer {
            Some(scorer) => {
                FittedCost { describer, scorer, sizing: None }.costs(graph, borders, costs)
            }
            None => costs.extend(borders.iter().map(|&border| {
                let pair = graph.pair(border);
                // Unlabelled regions join the labelled ones last.
                8.0 * apart(&self.overlaps, pair.labels).unwrap_or(0.4) - 6.0
                    + 0.4 * ln(pair.mass())
            })),
        }
        let Some(Recorder { names, samples, random }) = &mut self.recorder else { return };
        let chosen = borders.iter().map(|&border| graph.pair(border)).filter_map(|pair| {
            let is_whole = self.overlaps.iter().all(|overlaps| overlaps.is_whole(pair.labels[1]));
            let least = if is_whole { WHOLE_IMPORTANCE } else { MIN_IMPORTANCE };
            let importance = D::SAMPLED_SHARE * describer.importance(&pair).max(least);
            let value =
                (importance > random.uniform()).then(|| apart(&self.overlaps, pair.labels))??;
            let shake = if is_whole { 0.0 } else { (pair.mass() / CHANCE_MASS).min(1.0) };
            Some((pair, Target { value, weight: importance.max(1.0) }, shake))
        });
        let mut batch = Batch::new(names);
        for pairs in chosen.collect::<Vec<_>>().chunks(LANES) {
            (0..).zip(pairs).for_each(|(lane, (pair, ..))| {
                describer.border_features(pair, &mut batch.writer(lane))
            });
            batch.finish();
            (0..).zip(pairs).for_each(|(lane, &(_, target, shake))| {
                samples.push_shaken(batch.lane(lane), [target], shake)
            });
        }
    }

    fn renumber(&mut self, table: &[u32]) {
        self.overlaps.iter_mut().for_each(|overlaps| overlaps.renumber(table));
    }
}
