//! `modeseg segment`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use modeseg::io::Output;
use modeseg::mma::Levels;
use modeseg::ndarray::ArrayD;
use modeseg::sup::{CLASS_RADIUS, classify_with};
use modeseg::{Channels, Error, Raster, Segmentation};
use serde_json::{Value, json};

use crate::args::{SegmentArgs, Style};
use crate::method::Method;
use crate::plan::{self, Job, Product};
use crate::progress::with_bar;
use crate::{Failure, input};

pub fn run(args: &SegmentArgs) -> Result<ExitCode, Failure> {
    let method = Method::new(&args.method)?;
    input::prepare(&args.raster, args.threads)?;
    let jobs = plan::jobs(args)?;

    let mut status = ExitCode::SUCCESS;
    for job in &jobs {
        let outcome = job.check_outputs(args.outputs.force).and_then(|()| {
            let report =
                segment(job, &method, args).map_err(|error| input::failure(job.input, error))?;
            Ok(writeln!(std::io::stdout(), "{report}")?)
        });
        if let Err(failure) = outcome {
            status = failure.report();
        }
    }
    Ok(status)
}

/// Does one job, and returns the line that reports it.
fn segment(job: &Job<'_>, method: &Method, args: &SegmentArgs) -> modeseg::Result<String> {
    let image = input::open(job.input, args.raster.mask.as_deref(), &args.raster)?;
    let raster = input::describe(image.raster(), &args.raster)?;
    if job.outputs.iter().any(|(product, _)| *product == Product::Outlines)
        && let [slices @ (2..), _, _] = raster.shape()
    {
        return Err(Error::parameter("the number of slices", slices, "1 for --outlines"));
    }
    let start = Instant::now();
    let regions =
        with_bar(|control| method.segment(&raster, args.method.regions.map(usize::from), control))?;
    let seconds = start.elapsed().as_secs_f64();
    let is_posterized = args.outputs.style.is_none() && args.method.regions.is_none();
    let needs_levels = args.outputs.json
        || job
            .outputs
            .iter()
            .any(|(product, _)| matches!(product, Product::Picture | Product::Classes));
    let levels = match method {
        Method::Mma(mma) if needs_levels => Some(mma.fit(&raster)?),
        _ => None,
    };

    for (product, path) in &job.outputs {
        let output =
            Output::new(path).overwrite(args.outputs.force).georeference(image.georeference());
        match (product, &levels) {
            (Product::Picture, Some(levels)) if is_posterized => {
                output.write_posterized(levels, &raster)
            }
            (Product::Picture, _) => {
                output.write_picture(&draw(&regions, &raster, args.outputs.style)?, &raster)
            }
            (Product::Classes, Some(levels)) => {
                output.write_labels(&levels.classify(&raster)?.labels())
            }
            (Product::Classes, None) => {
                let classes =
                    with_bar(|control| classify_with(&regions, &raster, CLASS_RADIUS, control))?;
                output.write_labels(&classes.labels())
            }
            (Product::Labels, _) => output.write_labels(&regions.labels()),
            (Product::Stats, _) => output.write_stats(&regions.measure(&raster)?),
            (Product::Outlines, _) => output.write_outlines(&regions.outlines()?),
        }?;
    }
    if args.outputs.json {
        return Ok(to_json(job.input, &raster, &regions, levels.as_ref(), seconds).to_string());
    }
    let paths: Vec<_> = job.outputs.iter().map(|(_, path)| path.to_string_lossy()).collect();
    let kind = if args.method.objects { "objects" } else { "regions" };
    Ok(format!("{}: {} {kind} -> {}", job.input.display(), regions.count(), paths.join(", ")))
}

fn draw(
    regions: &Segmentation,
    raster: &Raster<'_>,
    style: Option<Style>,
) -> modeseg::Result<ArrayD<u8>> {
    match style.unwrap_or(Style::Mean) {
        Style::Mean => regions.draw_means(raster),
        Style::Borders => regions.draw_borders(raster),
        Style::Labels => Ok(regions.draw_labels()),
    }
}

fn to_json(
    input: &Path,
    raster: &Raster<'_>,
    regions: &Segmentation,
    levels: Option<&Levels>,
    seconds: f64,
) -> Value {
    let ranges: Vec<_> = regions.ranges().iter().map(|range| [range.low(), range.high()]).collect();
    let range = match raster.channels() {
        Channels::Bands(_) => json!(ranges),
        _ => json!(ranges[0]),
    };
    let mut report = json!({
        "input": input.to_string_lossy(),
        "shape": raster.shape(),
        "regions": regions.count(),
        "range": range,
        "seconds": seconds,
    });
    if let Some(subject) = regions.subject() {
        (report["subject"], report["size"]) = (json!(subject), json!(regions.size()));
    }
    if let Some(levels) = levels {
        report["levels"] = json!(levels.centroids().collect::<Vec<_>>());
    }
    report
}
