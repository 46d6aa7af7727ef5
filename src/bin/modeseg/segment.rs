//! `modeseg segment`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use modeseg::io::{Batch, Image, Output};
use modeseg::mma::Levels;
use modeseg::ndarray::{ArrayD, ArrayViewD};
use modeseg::sup::{CLASS_RADIUS, classify_with};
use modeseg::{Channels, Control, Error, Measurements, Outlines, Raster, Segmentation};
use serde_json::{Value, json};

use crate::args::{SegmentArgs, Style};
use crate::method::Method;
use crate::plan::{self, Job, Product};
use crate::progress::{each_with_bar, with_bar};
use crate::{Failure, input, tell};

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
    let start = Instant::now();
    let frames = image.frames().map(|frame| input::with_range(frame, &args.raster));
    let frames = frames.collect::<modeseg::Result<Vec<_>>>()?;
    if job.outputs.iter().any(|(product, _)| *product == Product::Outlines)
        && let [slices @ (2..), _, _] = frames[0].shape()
    {
        return Err(Error::parameter("the number of slices", slices, "1 for --outlines"));
    }
    if args.method.color.is_some() && !frames[0].channels().is_color() {
        tell(&format!("{}: --color has no effect, since it is not RGB", job.input.display()));
    }
    let count = args.method.regions.map(usize::from);
    let regions = Segmentation::stack(each_with_bar(&frames, |frame, control| {
        method.segment(frame, count, control)
    })?)?;
    let seconds = start.elapsed().as_secs_f64();
    // Pictures and classes are of all frames at once, so that they mean the same in each.
    let raster = match &frames[..] {
        [frame] => frame.clone(),
        _ => input::with_range(image.stack(), &args.raster)?,
    };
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

    let (batch, labels, control) =
        (Batch::new(), labels_by_frame(&regions, &frames), &Control::new());
    for (product, path) in &job.outputs {
        let output = Output::new(path).overwrite(args.outputs.force).like(&image).batch(&batch);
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
            (Product::Stats, _) => {
                let each = labels
                    .iter()
                    .zip(&frames)
                    .map(|(labels, frame)| Measurements::of(labels, frame, control));
                output.write_frame_stats(&each.collect::<modeseg::Result<Vec<_>>>()?)
            }
            (Product::Outlines, _) => {
                let each = labels.iter().map(|labels| Outlines::of(labels, control));
                output.write_frame_outlines(&each.collect::<modeseg::Result<Vec<_>>>()?)
            }
        }?;
    }
    batch.commit()?;
    if args.outputs.json {
        return Ok(to_json(job.input, &image, &regions, levels.as_ref(), seconds).to_string());
    }
    let paths: Vec<_> = job.outputs.iter().map(|(_, path)| path.to_string_lossy()).collect();
    let kind = if args.method.objects { "objects" } else { "regions" };
    Ok(format!("{}: {} {kind} -> {}", job.input.display(), regions.count(), paths.join(", ")))
}

fn labels_by_frame<'a>(
    regions: &'a Segmentation,
    frames: &[Raster<'_>],
) -> Vec<ArrayViewD<'a, u32>> {
    let shape = frames[0].shape();
    let each = regions.as_slice().chunks_exact(shape.iter().product());
    each.map(|labels| ArrayViewD::from_shape(shape, labels).expect("the chunk has that size"))
        .collect()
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
    image: &Image,
    regions: &Segmentation,
    levels: Option<&Levels>,
    seconds: f64,
) -> Value {
    let ranges: Vec<_> = regions.ranges().iter().map(|range| [range.low(), range.high()]).collect();
    let range = match image.stack().channels() {
        Channels::Bands(_) => json!(ranges),
        _ => json!(ranges[0]),
    };
    let mut report = json!({
        "input": input.to_string_lossy(),
        "shape": image.shape(),
        "regions": regions.count(),
        "range": range,
        "seconds": seconds,
    });
    if image.is_time_series() {
        report["frames"] = json!(image.shape()[0]);
    }
    if let Some(subject) = regions.subject() {
        (report["subject"], report["size"]) = (json!(subject), json!(regions.size()));
    }
    if let Some(levels) = levels {
        report["levels"] = json!(levels.centroids().collect::<Vec<_>>());
    }
    report
}
