//! `modeseg score`.

use std::io::Write;
use std::iter::Sum;
use std::process::ExitCode;

use modeseg::io::OpenOptions;
use modeseg::ndarray::{ArrayD, Axis};
use modeseg::{Error, metrics};
use serde_json::Value;

use crate::args::ScoreArgs;
use crate::{Failure, input};

/// A score's printed name, its key in JSON, and its value.
type Figure = (&'static str, &'static str, f64);

pub fn run(args: &ScoreArgs) -> Result<ExitCode, Failure> {
    let figures = if args.objects { of_objects(args)? } else { of_regions(args)? };
    let report = if args.json {
        Value::from_iter(figures.iter().map(|&(_, key, value)| (key, value))).to_string()
    } else {
        Vec::from_iter(figures.iter().map(|(name, _, value)| format!("{name} {value:.6}")))
            .join("\n")
    };
    writeln!(std::io::stdout(), "{report}")?;
    Ok(ExitCode::SUCCESS)
}

fn of_regions(args: &ScoreArgs) -> modeseg::Result<Vec<Figure>> {
    let scores = mean(args, |labels, truth| metrics::score(labels, [truth]))?;
    Ok(vec![
        ("PRI", "pri", scores.pri()),
        ("VI", "vi", scores.vi()),
        ("covering", "covering", scores.covering()),
        ("ARI", "ari", scores.ari()),
        ("Rand-F", "rand_f", scores.rand_f()),
    ])
}

fn of_objects(args: &ScoreArgs) -> modeseg::Result<Vec<Figure>> {
    let scores = mean(args, |labels, truth| metrics::score_objects(labels, truth))?;
    Ok(vec![
        ("AP50", "ap50", scores.ap50()),
        ("AP75", "ap75", scores.ap75()),
        ("F1-50", "f1_50", scores.f1_50()),
        ("F1-75", "f1_75", scores.f1_75()),
        ("recall50", "recall50", scores.recall50()),
        ("precision50", "precision50", scores.precision50()),
    ])
}

/// References of one image count like the images of a data set.
fn mean<S: Sum>(
    args: &ScoreArgs,
    score: impl Fn(&ArrayD<u32>, &ArrayD<u32>) -> modeseg::Result<S>,
) -> modeseg::Result<S> {
    let open = |path| input::open_labels(path, OpenOptions::new());
    let ours = open(&args.labels)?;
    let labels = scored(ours.to_labels().map_err(|cause| Error::file(&args.labels, cause))?, args);
    let each = args.truths.iter().map(|path| {
        let truth = open(path)?.labels_for(&ours);
        truth
            .and_then(|truth| score(&labels, &scored(truth, args)))
            .map_err(|cause| Error::file(path, cause))
    });
    each.sum()
}

/// A series of volumes is scored as one volume.
fn scored(mut labels: ArrayD<u32>, args: &ScoreArgs) -> ArrayD<u32> {
    if labels.ndim() == 4 && labels.merge_axes(Axis(0), Axis(1)) {
        labels = labels.remove_axis(Axis(0));
    }
    labels.mapv_into(|label| label.saturating_add(args.keep_zero.into()))
}
