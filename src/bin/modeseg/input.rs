//! Opens the inputs as the arguments describe them.

use std::num::NonZeroUsize;
use std::path::Path;

use modeseg::io::{Image, OpenOptions};
use modeseg::ndarray::{ArrayD, array};
use modeseg::{Error, Raster};

use crate::Failure;
use crate::args::RasterArgs;
use crate::method::set;

/// Finds a wrong argument before any work, and starts the threads.
pub fn prepare(args: &RasterArgs, threads: Option<NonZeroUsize>) -> Result<(), Failure> {
    let trial = describe(Raster::grey_volume(&array![[[0_u8]]])?, args).map(drop);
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
    let options = set(OpenOptions::new(), args.max_pixels, OpenOptions::max_pixels);
    let stated = set(options, args.layout, OpenOptions::layout);
    let image = if args.bands { stated.bands() } else { stated }.open(input)?;
    let Some(mask) = mask else { return Ok(image) };
    image.with_mask(options.single_channel().open(mask)?.to_mask())
}

pub fn open_labels(path: &Path, options: OpenOptions) -> modeseg::Result<ArrayD<u32>> {
    options.single_channel().open(path)?.to_labels().map_err(|cause| Error::file(path, cause))
}

/// Adds what the arguments say about the pixels.
pub fn describe<'a>(mut raster: Raster<'a>, args: &RasterArgs) -> modeseg::Result<Raster<'a>> {
    if let Some(range) = &args.range {
        raster = raster.with_range(range[0], range[1])?;
    }
    if let Some(spacing) = &args.spacing {
        let axes = raster.shape().len();
        raster = raster.with_spacing(&spacing[3 - axes..])?;
    }
    Ok(set(raster, args.nodata, Raster::with_nodata))
}

/// The failure of the work on `input`, which names it once.
pub fn failure(input: &Path, error: Error) -> Failure {
    match error {
        Error::File { ref cause, .. }
            if matches!(cause.downcast_ref(), Some(Error::TooLarge { .. })) =>
        {
            Failure::Work(format!("{error} (see --max-pixels)"))
        }
        Error::File { ref path, .. } if path == input => error.into(),
        _ => Failure::Work(format!("{}: {error}", input.display())),
    }
}
