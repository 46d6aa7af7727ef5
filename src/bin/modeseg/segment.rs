//! `modeseg segment`.

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use modeseg::io::{Batch, Image, Output};
use modeseg::mma::Levels;
use modeseg::ndarray::ArrayD;
use modeseg::sup::{CLASS_RADIUS, classify_with};
use modeseg::{Channels, Palette, Raster, Segmentation};
use serde_json::{Value, json};

use crate::args::{SegmentArgs, Style};
use crate::measure::{self, Vectors, by_frame};
use crate::method::Method;
use crate::plan::{self, Job, Product};
use crate::progress::{each_with_bar, with_bar};
use crate::{Failure, input, tell};

pub fn run(args: &SegmentArgs) -> Result<ExitCode, Failure> {
    input::prepare(&args.raster, args.threads)?;
    let (method, vectors) =
        (Method::new(&args.method)?, Vectors::new(args.outputs.simplify, args.outputs.style)?);
    let jobs = plan::jobs(args)?;

    let mut status = ExitCode::SUCCESS;
    for job in &jobs {
        let outcome = job.check_outputs(args.outputs.force).and_then(|()| {
            let report = segment(job, &method, vectors, args)
                .map_err(|error| input::failure(job.input, error))?;
            Ok(writeln!(std::io::stdout(), "{report}")?)
        });
        if let Err(failure) = outcome {
            status = failure.report();
        }
    }
    Ok(status)
}

/// What was found in one input.
struct Found<'a> {
    frames: Vec<Raster<'a>>,
    /// All frames at once, so that pictures and classes mean the same in each.
    stack: Raster<'a>,
    regions: Segmentation,
    /// Those of `--class-count` or `--seeds`.
    classes: Option<ArrayD<u32>>,
    levels: Option<Levels>,
    seconds: f64,
}

/// Does one job, and returns the line that reports it.
fn segment(
    job: &Job<'_>,
    method: &Method,
    vectors: Vectors,
    args: &SegmentArgs,
) -> modeseg::Result<String> {
    let image = input::open(job.input, args.raster.mask.as_deref(), &args.raster)?;
    let found = Found::new(job, &image, method, args)?;
    found.write(job, &image, vectors, args)?;
    if args.outputs.json {
        return Ok(found.to_json(job, &image).to_string());
    }
    let kind = if args.method.objects { "objects" } else { "regions" };
    let classes = found
        .classes
        .as_ref()
        .map(|classes| format!("{} classes, ", input::count_values(classes)))
        .unwrap_or_default();
    Ok(format!(
        "{}: {classes}{} {kind} -> {}",
        job.input.display(),
        found.regions.count(),
        job.paths()
    ))
}

impl<'a> Found<'a> {
    fn new(
        job: &Job<'_>,
        image: &'a Image,
        method: &Method,
        args: &SegmentArgs,
    ) -> modeseg::Result<Self> {
        let seeds = args
            .method
            .seeds
            .as_ref()
            .map(|path| input::seeds_on(image, &plan::path_for(path, job.input), &args.raster));
        let (seeds, start) = (seeds.transpose()?, Instant::now());
        let frames = input::frames(image, &args.raster)?;
        measure::check_outlines(job, &frames)?;
        if args.method.color.is_some() && !frames[0].channels().is_color() {
            tell(&format!("{}: --color has no effect, since it is not RGB", job.input.display()));
        }
        let stack = match &frames[..] {
            [frame] => frame.clone(),
            _ => input::with_range(image.stack(), &args.raster)?,
        };
        let classes = match method {
            Method::Classes(count) => Some(
                with_bar(|control| modeseg::classify_with(&stack, *count, control))?.into_labels(),
            ),
            _ => None,
        };
        let marks = classes.as_ref().or(seeds.as_ref()).and_then(|marks| marks.as_slice());
        let marks = by_frame(marks.unwrap_or_default(), &frames);
        let each = each_with_bar(&Vec::from_iter(0..frames.len()), |&frame, control| {
            method.segment(&frames[frame], marks.get(frame), &args.method, control)
        })?;
        let (regions, values): (Vec<_>, Vec<_>) = each.into_iter().unzip();
        let (regions, seconds) = (Segmentation::stack(regions)?, start.elapsed().as_secs_f64());
        let classes = classes.or(seeds.map(|_| {
            let all = values.into_iter().flatten().flatten().collect();
            ArrayD::from_shape_vec(regions.labels().shape(), all).expect("the frames fill it")
        }));

        let needs_levels = args.outputs.json
            || [Product::Picture, Product::Classes, Product::Palette]
                .into_iter()
                .any(|product| job.wants(product));
        let levels = match method {
            Method::Mma(mma) if needs_levels => Some(mma.fit(&stack)?),
            _ => None,
        };
        Ok(Self { frames, stack, regions, classes, levels, seconds })
    }

    fn write(
        &self,
        job: &Job<'_>,
        image: &Image,
        vectors: Vectors,
        args: &SegmentArgs,
    ) -> modeseg::Result<()> {
        let Self { frames, stack, regions, .. } = self;
        let grouped = match (&self.classes, &self.levels) {
            (None, levels) if job.wants(Product::Classes) || job.wants(Product::Palette) => Some(
                with_bar(|control| match levels {
                    Some(levels) => levels.classify_with(stack, control),
                    None => classify_with(regions, stack, CLASS_RADIUS, control),
                })?
                .into_labels(),
            ),
            _ => None,
        };
        let classes = || self.classes.as_ref().or(grouped.as_ref()).expect("they are wanted");
        let shows_classes = args.outputs.style.is_none() && args.method.regions.is_none();
        let shows_palette = shows_classes && args.method.class_count.is_some();
        let palette = (job.wants(Product::Palette)
            || (shows_palette && job.wants(Product::Picture)))
        .then(|| with_bar(|control| Palette::of(classes(), stack, control)))
        .transpose()?;
        let palette = || palette.as_ref().expect("it is wanted");
        let labels = by_frame(regions.as_slice(), frames);
        let is_measured = job.wants(Product::Stats) || job.wants(Product::Outlines);
        let statistics =
            if is_measured { measure::statistics(&labels, frames)? } else { Vec::new() };

        let batch = Batch::new();
        for (product, path) in &job.outputs {
            let output = Output::new(path).overwrite(args.outputs.force).like(image).batch(&batch);
            match (product, &self.levels) {
                (Product::Picture, Some(levels)) if shows_classes => {
                    output.write_posterized(levels, stack)
                }
                (Product::Picture, _) if shows_palette => {
                    output.write_picture(&palette().draw(&modeseg::Control::new())?, stack)
                }
                (Product::Picture, _) => {
                    output.write_picture(&self.draw(args.outputs.style)?, stack)
                }
                (Product::Classes, _) => output.write_labels(classes()),
                (Product::Palette, _) => output.write_palette(palette()),
                (Product::Labels, _) => output.write_labels(&regions.labels()),
                (Product::Stats, _) => output.write_frame_stats(&statistics),
                (Product::Outlines, _) => vectors.write(&output, &labels, &statistics, &frames[0]),
            }?;
        }
        batch.commit()
    }

    fn draw(&self, style: Option<Style>) -> modeseg::Result<ArrayD<u8>> {
        with_bar(|control| match style.unwrap_or(Style::Mean) {
            Style::Mean => self.regions.draw_means_with(&self.stack, control),
            Style::Borders => self.regions.draw_borders_with(&self.stack, control),
            Style::Labels => self.regions.draw_labels_with(control),
        })
    }

    fn to_json(&self, job: &Job<'_>, image: &Image) -> Value {
        let ranges: Vec<_> =
            self.frames[0].ranges().iter().map(|range| [range.low(), range.high()]).collect();
        let range = match self.stack.channels() {
            Channels::Bands(_) => json!(ranges),
            _ => json!(ranges[0]),
        };
        let mut report = json!({
            "input": job.input.to_string_lossy(),
            "shape": image.shape(),
            "regions": self.regions.count(),
            "range": range,
            "seconds": self.seconds,
        });
        if image.is_time_series() {
            report["frames"] = json!(self.frames.len());
        }
        if let Some(subject) = self.regions.subject() {
            (report["subject"], report["size"]) = (json!(subject), json!(self.regions.size()));
        }
        if let Some(levels) = &self.levels {
            report["levels"] = json!(levels.centroids().collect::<Vec<_>>());
        }
        report
    }
}
