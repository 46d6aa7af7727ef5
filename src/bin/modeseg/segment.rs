//! `modeseg segment`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use modeseg::io::{Image, OpenOptions, Output};
use modeseg::mma::Levels;
use modeseg::ndarray::{ArrayD, array};
use modeseg::sup::{CLASS_RADIUS, classify_with};
use modeseg::{Channels, Error, Raster, Segmentation};
use serde_json::{Value, json};

use crate::Failure;
use crate::args::{RasterArgs, SegmentArgs, Style};
use crate::method::{Method, set};
use crate::plan::{self, Job, Product};
use crate::progress::with_bar;

pub fn run(args: &SegmentArgs) -> Result<ExitCode, Failure> {
    let method = Method::new(&args.method)?;
    let trial = describe(Raster::grey_volume(&array![[[0_u8]]])?, &args.raster).map(drop);
    trial.map_err(|error| Failure::Usage(error.to_string()))?;
    let jobs = plan::jobs(args)?;
    if let Some(threads) = args.threads {
        // Thousands of threads would only be slow to start, and results do not depend on them.
        let most = 4 * std::thread::available_parallelism().map_or(1, usize::from);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get().min(most))
            .use_current_thread()
            .build_global()?;
    }

    let mut status = ExitCode::SUCCESS;
    for job in &jobs {
        let outcome = job.check_outputs(args.outputs.force).and_then(|()| {
            let report = segment(job, &method, args).map_err(|error| match error {
                Error::File { ref cause, .. }
                    if matches!(cause.downcast_ref(), Some(Error::TooLarge { .. })) =>
                {
                    Failure::Work(format!("{error} (see --max-pixels)"))
                }
                Error::File { ref path, .. } if path == job.input => error.into(),
                _ => Failure::Work(format!("{}: {error}", job.input.display())),
            })?;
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
    let image = open(job.input, &args.raster)?;
    let raster = describe(image.raster(), &args.raster)?;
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
    Ok(format!("{}: {} regions -> {}", job.input.display(), regions.count(), paths.join(", ")))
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

fn open(input: &Path, args: &RasterArgs) -> modeseg::Result<Image> {
    let options = set(OpenOptions::new(), args.max_pixels, OpenOptions::max_pixels);
    let stated = set(options, args.layout, OpenOptions::layout);
    let image = if args.bands { stated.bands() } else { stated }.open(input)?;
    let Some(mask) = &args.mask else { return Ok(image) };
    image.with_mask(options.single_channel().open(mask)?.to_mask())
}

/// Adds what the arguments say about the pixels.
fn describe<'a>(mut raster: Raster<'a>, args: &RasterArgs) -> modeseg::Result<Raster<'a>> {
    if let Some(range) = &args.range {
        raster = raster.with_range(range[0], range[1])?;
    }
    if let Some(spacing) = &args.spacing {
        let axes = raster.shape().len();
        raster = raster.with_spacing(&spacing[3 - axes..])?;
    }
    Ok(set(raster, args.nodata, Raster::with_nodata))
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
    if let Some(levels) = levels {
        report["levels"] = json!(levels.centroids().collect::<Vec<_>>());
    }
    report
}
