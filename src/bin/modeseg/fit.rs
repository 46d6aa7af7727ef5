//! `modeseg fit`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use modeseg::io::{Image, OpenOptions, Output};
use modeseg::{Error, Example, Model};

use crate::args::FitArgs;
use crate::method::set;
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
        example(path, image, args).map_err(|error| input::failure(path, error))
    });
    let examples = examples.collect::<Result<Vec<_>, _>>()?;

    let model = with_bar(|control| Model::fit_with(&examples, args.subject, control))?;
    Output::new(&args.model).overwrite(args.force).write_model(&model)?;
    let (subject, count) = (model.subject(), examples.len());
    let pictures = if count == 1 { "picture" } else { "pictures" };
    writeln!(std::io::stdout(), "{subject}, from {count} {pictures} -> {}", args.model.display())?;
    Ok(ExitCode::SUCCESS)
}

fn example<'a>(path: &Path, image: &'a Image, args: &FitArgs) -> modeseg::Result<Example<'a>> {
    let raster = input::describe(image.raster(), &args.raster)?;
    let options = set(OpenOptions::new(), args.raster.max_pixels, OpenOptions::max_pixels);
    let mut example: Option<Example<'_>> = None;
    for path in args.truth.iter().map(|pattern| plan::path_for(pattern, path)) {
        let truth = input::open_labels(&path, options)?;
        let next = match example {
            Some(example) => example.with_truth(&truth),
            None if args.objects => Example::objects(&raster, &truth),
            None => Example::regions(&raster, &truth),
        };
        example = Some(next.map_err(|cause| Error::file(path, cause))?);
    }
    Ok(example.expect("--truth is required"))
}
