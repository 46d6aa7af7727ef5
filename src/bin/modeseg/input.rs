//! Opens the inputs as the arguments describe them.

use std::num::NonZeroUsize;
use std::path::Path;

use modeseg::io::{Image, OpenOptions};
use modeseg::ndarray::{ArrayD, array};
use modeseg::{Error, Raster};

use crate::args::RasterArgs;
use crate::method::set;
use crate::{Failure, tell};

/// Finds a wrong argument before any work, and starts the threads.
pub fn prepare(args: &RasterArgs, threads: Option<NonZeroUsize>) -> Result<(), Failure> {
    let voxel = array![[[0_u8]]];
    let trial = with_range(Raster::grey_volume(&voxel)?, args).and_then(|raster| {
        args.spacing
            .iter()
            .try_fold(raster, |raster, spacing| raster.with_spacing(spacing))
            .map(drop)
    });
    trial.map_err(|error| Failure::Usage(error.to_string()))?;
    if let Some(threads) = threads {
        // Thousands of threads would only be slow to start, and results do not depend on them.
        let most = 4 * std::thread::available_parallelism().map_or(1, usize::from);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get().min(most))
            .use_current_thread()
            .build_global()?;
    }
    Ok(())
}

pub fn open(input: &Path, mask: Option<&Path>, args: &RasterArgs) -> modeseg::Result<Image> {
    let options =
        set(set(limited(args), args.layout, OpenOptions::layout), args.series, OpenOptions::series);
    let options = set(options, args.nodata, OpenOptions::nodata);
    let mut image = if args.bands { options.bands() } else { options }.open(input)?;
    if let Some(spacing) = &args.spacing {
        let axes = image.shape().len() - usize::from(image.is_time_series());
        image = image.with_spacing(&spacing[3 - axes..])?;
    }
    tell_notes(input, &image, args.series.is_none().then_some(" (see --series)"));
    let Some(mask) = mask else { return Ok(image) };
    let keep = open_labels(mask, limited(args))?.mask_for(&image);
    keep.and_then(|keep| image.with_mask(keep)).map_err(|cause| Error::file(mask, cause))
}

pub fn limited(args: &RasterArgs) -> OpenOptions {
    set(OpenOptions::new(), args.max_pixels, OpenOptions::max_pixels)
}

/// Opens labels or a mask.
pub fn open_labels(path: &Path, options: OpenOptions) -> modeseg::Result<Image> {
    options.single_channel().open(path).inspect(|image| tell_notes(path, image, Some("")))
}

/// There is a `series_hint` if no series was chosen.
fn tell_notes(path: &Path, image: &Image, series_hint: Option<&str>) {
    let count = image.series_count();
    let series = series_hint
        .filter(|_| count > 1)
        .map(|hint| format!("it holds {count} images, and the first is read{hint}"));
    series
        .iter()
        .chain(image.notes())
        .for_each(|note| tell(&format!("{}: {note}", path.display())));
}

/// Opens labels, turned to lie on `image`, whose shape they must have.
pub fn labels_on(image: &Image, path: &Path, args: &RasterArgs) -> modeseg::Result<ArrayD<u32>> {
    let labels = open_labels(path, limited(args))?
        .labels_for(image)
        .map_err(|cause| Error::file(path, cause))?;
    match (labels.shape(), image.shape()) {
        (own, shape) if own == shape => Ok(labels),
        (own, shape) => Err(Error::file(
            path,
            format!("its shape is {own:?}, but must be the image's, {shape:?}"),
        )),
    }
}

/// Opens seeds like labels. With under two values a stroke has been lost, so they are refused.
pub fn seeds_on(image: &Image, path: &Path, args: &RasterArgs) -> modeseg::Result<ArrayD<u32>> {
    let seeds = labels_on(image, path, args)?;
    match count_values(&seeds) {
        2.. => Ok(seeds),
        count => Err(Error::file(
            path,
            format!(
                "seeds need two values or more, but it has {count}: 0, black and transparent are no stroke"
            ),
        )),
    }
}

/// How many besides 0 there are.
pub fn count_values(labels: &ArrayD<u32>) -> usize {
    let mut values = Vec::from_iter(labels.iter().copied().filter(|&label| label != 0));
    values.dedup();
    values.sort_unstable();
    values.dedup();
    values.len()
}

pub fn frames<'a>(image: &'a Image, args: &RasterArgs) -> modeseg::Result<Vec<Raster<'a>>> {
    image.frames().map(|frame| with_range(frame, args)).collect()
}

pub fn with_range<'a>(raster: Raster<'a>, args: &RasterArgs) -> modeseg::Result<Raster<'a>> {
    args.range.iter().try_fold(raster, |raster, range| raster.with_range(range[0], range[1]))
}

/// The failure of the work on `input`, which names it once, and the option that would help.
pub fn failure(input: &Path, error: Error) -> Failure {
    let (cause, names_input) = match &error {
        Error::File { path, cause, .. } => (cause.downcast_ref(), path == input),
        _ => (None, false),
    };
    let hint = match cause {
        Some(Error::TooLarge { .. }) => " (see --max-pixels)",
        Some(Error::Parameter { name: "the layout", .. }) if names_input => " (see --layout)",
        _ => "",
    };
    let prefix = if names_input { String::new() } else { format!("{}: ", input.display()) };
    Failure::Work(format!("{prefix}{error}{hint}"))
}
