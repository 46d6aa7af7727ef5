//! `modeseg score`.

use std::io::Write;
use std::iter::Sum;
use std::path::Path;
use std::process::ExitCode;

use modeseg::io::OpenOptions;
use modeseg::ndarray::ArrayD;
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
    let labels = read(&args.labels, args.keep_zero)?;
    let each = args.truths.iter().map(|path| {
        score(&labels, &read(path, args.keep_zero)?).map_err(|cause| Error::file(path, cause))
    });
    each.sum()
}

fn read(path: &Path, keep_zero: bool) -> modeseg::Result<ArrayD<u32>> {
    let labels = input::open_labels(path, OpenOptions::new())?;
    Ok(labels.mapv_into(|label| label.saturating_add(keep_zero.into())))
}
