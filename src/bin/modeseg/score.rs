//! `modeseg score`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use modeseg::io::OpenOptions;
use modeseg::metrics::Scores;
use modeseg::ndarray::ArrayD;
use modeseg::{Error, metrics};
use serde_json::json;

use crate::Failure;
use crate::args::ScoreArgs;

pub fn run(args: &ScoreArgs) -> Result<ExitCode, Failure> {
    let labels = read(&args.labels, args.keep_zero)?;
    // References of one image count like the images of a data set.
    let each = args.truths.iter().map(|path| {
        metrics::score(&labels, [&read(path, args.keep_zero)?])
            .map_err(|cause| Error::file(path, cause))
    });
    let scores: Scores = each.sum::<Result<_, _>>()?;
    let (pri, vi, covering, ari) = (scores.pri(), scores.vi(), scores.covering(), scores.ari());
    let report = match args.json {
        true => json!({ "pri": pri, "vi": vi, "covering": covering, "ari": ari }).to_string(),
        false => format!("PRI {pri:.6}\nVI {vi:.6}\ncovering {covering:.6}\nARI {ari:.6}"),
    };
    writeln!(std::io::stdout(), "{report}")?;
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path, keep_zero: bool) -> modeseg::Result<ArrayD<u32>> {
    let labels = OpenOptions::new().single_channel().open(path)?.to_labels();
    let labels = labels.map_err(|cause| Error::file(path, cause))?;
    Ok(labels.mapv_into(|label| label.saturating_add(keep_zero.into())))
}
