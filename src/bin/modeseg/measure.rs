//! `modeseg measure`, and the statistics and outlines of `modeseg segment`.

use std::io::Write;
use std::process::ExitCode;

use modeseg::io::{Batch, Output};
use modeseg::ndarray::{ArrayViewD, array};
use modeseg::{Control, Error, Measurements, Outlines, Raster};

use crate::args::{MeasureArgs, Style};
use crate::plan::{self, Job, Product};
use crate::progress::each_with_bar;
use crate::{Failure, input};

pub fn run(args: &MeasureArgs) -> Result<ExitCode, Failure> {
    input::prepare(&args.raster, args.threads)?;
    let vectors = Vectors::new(args.simplify, args.style)?;
    let job = plan::measure_job(args)?;
    job.check_outputs(args.force)?;
    let count = measure(&job, vectors, args).map_err(|error| input::failure(&args.image, error))?;
    writeln!(std::io::stdout(), "{}: {count} regions -> {}", args.labels.display(), job.paths())?;
    Ok(ExitCode::SUCCESS)
}

fn measure(job: &Job<'_>, vectors: Vectors, args: &MeasureArgs) -> modeseg::Result<usize> {
    let image = input::open(&args.image, args.raster.mask.as_deref(), &args.raster)?;
    let frames = input::frames(&image, &args.raster)?;
    check_outlines(job, &frames)?;
    let mut labels = input::labels_on(&image, &args.labels, &args.raster)?;
    if let Some(path) = &args.raster.mask {
        let keep = input::open_labels(path, input::limited(&args.raster))?.mask_for(&image)?;
        labels.zip_mut_with(&keep, |label, &keep| *label *= u32::from(keep));
    }
    let labels = by_frame(labels.as_slice().unwrap_or_default(), &frames);
    let (regions, batch) = (statistics(&labels, &frames)?, Batch::new());
    for (product, path) in &job.outputs {
        let output = Output::new(path).overwrite(args.force).like(&image).batch(&batch);
        match product {
            Product::Outlines => vectors.write(&output, &labels, &regions, &frames[0]),
            _ => output.write_frame_stats(&regions),
        }?;
    }
    batch.commit().map(|()| regions.iter().map(Measurements::len).sum())
}

/// Fails before the work.
pub fn check_outlines(job: &Job<'_>, frames: &[Raster<'_>]) -> modeseg::Result<()> {
    match frames[0].shape() {
        [slices @ (2..), _, _] if job.wants(Product::Outlines) => {
            Err(Error::parameter("the number of slices", slices, "1 for --outlines"))
        }
        _ => Ok(()),
    }
}

/// `labels` are those of all `frames`, in raster order.
pub fn by_frame<'a>(labels: &'a [u32], frames: &[Raster<'_>]) -> Vec<ArrayViewD<'a, u32>> {
    let shape = frames[0].shape();
    let each = labels.chunks_exact(shape.iter().product());
    each.map(|labels| ArrayViewD::from_shape(shape, labels).expect("the chunk has that size"))
        .collect()
}

pub fn statistics(
    labels: &[ArrayViewD<'_, u32>],
    frames: &[Raster<'_>],
) -> modeseg::Result<Vec<Measurements>> {
    each_with_bar(&Vec::from_iter(labels.iter().zip(frames)), |(labels, frame), control| {
        Measurements::of(labels, frame, control)
    })
}

/// How outlines are written.
#[derive(Clone, Copy)]
pub struct Vectors {
    tolerance: Option<f64>,
    has_mean_colors: bool,
}

impl Vectors {
    pub fn new(tolerance: Option<f64>, style: Option<Style>) -> Result<Self, Failure> {
        let vectors = Self { tolerance, has_mean_colors: style == Some(Style::Mean) };
        let trial = vectors.trace(&array![[1]].into_dyn().view(), &Control::new());
        trial.map(|_| vectors).map_err(|error| Failure::Usage(error.to_string()))
    }

    fn trace(
        self,
        labels: &ArrayViewD<'_, u32>,
        control: &Control<'_>,
    ) -> modeseg::Result<Outlines> {
        let outlines = Outlines::of(labels, control)?;
        self.tolerance
            .into_iter()
            .try_fold(outlines, |outlines, tolerance| outlines.simplify(tolerance, control))
    }

    pub fn write(
        self,
        output: &Output,
        labels: &[ArrayViewD<'_, u32>],
        regions: &[Measurements],
        raster: &Raster<'_>,
    ) -> modeseg::Result<()> {
        let outlines = each_with_bar(labels, |labels, control| self.trace(labels, control))?;
        let frames = Vec::from_iter(outlines.into_iter().zip(regions.iter().cloned()));
        output.write_features(&frames, self.has_mean_colors.then_some(raster))
    }
}
