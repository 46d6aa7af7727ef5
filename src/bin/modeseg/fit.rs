//! `modeseg fit`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use modeseg::io::{Image, Output};
use modeseg::ndarray::ArrayViewD;
use modeseg::{Error, Example, Model};

use crate::args::FitArgs;
use crate::measure::by_frame;
use crate::progress::with_bar;
use crate::{Failure, input, plan};

pub fn run(args: &FitArgs) -> Result<ExitCode, Failure> {
    input::prepare(&args.raster, args.threads)?;
    plan::check_fit(args)?;
    let open = |path: &PathBuf| {
        let mask = args.raster.mask.as_ref().map(|mask| plan::path_for(mask, path));
        input::open(path, mask.as_deref(), &args.raster)
            .map_err(|error| input::failure(path, error))
    };
    let images = args.inputs.iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let examples = args.inputs.iter().zip(&images).map(|(path, image)| {
        examples(path, image, args).map_err(|error| input::failure(path, error))
    });
    let examples = examples.collect::<Result<Vec<_>, _>>()?.concat();

    let model = with_bar(|control| Model::fit_with(&examples, args.subject, control))?;
    Output::new(&args.model).overwrite(args.force).write_model(&model)?;
    let (subject, count) = (model.subject(), examples.len());
    let pictures = if count == 1 { "picture" } else { "pictures" };
    writeln!(std::io::stdout(), "{subject}, from {count} {pictures} -> {}", args.model.display())?;
    Ok(ExitCode::SUCCESS)
}

/// One for each frame.
fn examples<'a>(
    path: &Path,
    image: &'a Image,
    args: &FitArgs,
) -> modeseg::Result<Vec<Example<'a>>> {
    let (frames, mut examples) = (input::frames(image, &args.raster)?, Vec::<Example<'_>>::new());
    for path in args.truth.iter().map(|pattern| plan::path_for(pattern, path)) {
        let (truth, mut earlier) =
            (input::labels_on(image, &path, &args.raster)?, examples.into_iter());
        let example = |(frame, truth): (_, ArrayViewD<'_, u32>)| match earlier.next() {
            Some(example) => example.with_truth(&truth),
            None if args.objects => Example::objects(frame, &truth),
            None => Example::regions(frame, &truth),
        };
        let next =
            frames.iter().zip(by_frame(truth.as_slice().unwrap_or_default(), &frames)).map(example);
        examples =
            next.collect::<modeseg::Result<_>>().map_err(|cause| Error::file(path, cause))?;
    }
    Ok(examples)
}
