//! Works out every output path before any work, so that no file is lost.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use modeseg::io::Output;

use crate::Failure;
use crate::args::{FitArgs, MeasureArgs, SegmentArgs, Style};

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Picture,
    Labels,
    Classes,
    Palette,
    Stats,
    Outlines,
}

impl Product {
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Picture => &["png", "jpg", "jpeg", "bmp", "webp", "tif", "tiff", "npy"],
            Self::Labels | Self::Classes => &["npy", "tif", "tiff", "nii", "nii.gz", "png"],
            Self::Stats | Self::Palette => &["csv"],
            Self::Outlines => &["svg", "geojson", "json"],
        }
    }
}

pub struct Job<'a> {
    pub input: &'a Path,
    pub outputs: Vec<(Product, PathBuf)>,
}

impl Job<'_> {
    pub fn wants(&self, product: Product) -> bool {
        self.outputs.iter().any(|(own, _)| *own == product)
    }

    pub fn paths(&self) -> String {
        Vec::from_iter(self.outputs.iter().map(|(_, path)| path.to_string_lossy())).join(", ")
    }

    /// Fails early for what would otherwise fail after the work.
    pub fn check_outputs(&self, force: bool) -> Result<(), Failure> {
        self.outputs.iter().try_for_each(|(_, path)| check_writable(path, force))
    }
}

pub fn check_writable(path: &Path, force: bool) -> Result<(), Failure> {
    let problem = match path.symlink_metadata() {
        Ok(_) if path.is_dir() => "is a folder",
        Ok(_) if !force => "exists already; use --force to replace it",
        Err(_) if !identity(path).parent().is_some_and(Path::is_dir) => "its folder does not exist",
        _ => return Ok(()),
    };
    Err(Failure::Work(format!("{}: {problem}", path.display())))
}

pub fn jobs(args: &SegmentArgs) -> Result<Vec<Job<'_>>, Failure> {
    let outputs = &args.outputs;
    let mut patterns = patterns(
        &[
            (Product::Outlines, &outputs.outlines),
            (Product::Labels, &outputs.labels),
            (Product::Classes, &outputs.classes),
            (Product::Palette, &outputs.palette),
            (Product::Stats, &outputs.stats),
            (Product::Picture, &outputs.output),
        ],
        outputs.style,
    )?;
    if patterns.is_empty() {
        patterns.push((Product::Picture, Path::new("{}.segments.png")));
    }
    let seeds =
        args.inputs.iter().filter_map(|input| Some(path_for(args.method.seeds.as_ref()?, input)));
    plan(
        &args.inputs,
        &patterns,
        args.raster.mask.iter().chain(&args.method.model).cloned().chain(seeds),
    )
}

pub fn measure_job(args: &MeasureArgs) -> Result<Job<'_>, Failure> {
    let patterns = patterns(
        &[(Product::Outlines, &args.outlines), (Product::Stats, &args.stats)],
        args.style,
    )?;
    let others = args.raster.mask.iter().chain([&args.labels]).cloned();
    Ok(plan(std::slice::from_ref(&args.image), &patterns, others)?.remove(0))
}

/// A job for each of the `inputs`. Neither they nor the `others` that are read may be written to.
fn plan<'a>(
    inputs: &'a [PathBuf],
    patterns: &[(Product, &Path)],
    others: impl Iterator<Item = PathBuf>,
) -> Result<Vec<Job<'a>>, Failure> {
    let outputs = |input| {
        patterns.iter().map(|&(product, pattern)| (product, path_for(pattern, input))).collect()
    };
    let jobs: Vec<Job<'_>> =
        inputs.iter().map(|input| Job { input, outputs: outputs(input) }).collect();

    let mut taken: HashMap<PathBuf, Option<&Path>> =
        inputs.iter().cloned().chain(others).map(|input| (identity(&input), None)).collect();
    for job in &jobs {
        for (_, path) in &job.outputs {
            if let Some(input) = Output::new(path).paths()[1..]
                .iter()
                .find(|path| taken.get(&identity(path)) == Some(&None))
            {
                return Err(Failure::Usage(format!(
                    "{}: is an input, and would go with {}",
                    input.display(),
                    path.display()
                )));
            }
            let problem = match taken.insert(identity(path), Some(job.input)) {
                None => continue,
                Some(None) => "is an input, and is never replaced".to_owned(),
                Some(Some(other)) if other == job.input => "would be written twice".to_owned(),
                Some(Some(other)) => format!(
                    "would be written for both {} and {}; each needs its own name and {{}} in the path",
                    other.display(),
                    job.input.display()
                ),
            };
            return Err(Failure::Usage(format!("{}: {problem}", path.display())));
        }
    }
    Ok(jobs)
}

/// Fails early if the model cannot be written, or if two images would share their labels.
pub fn check_fit(args: &FitArgs) -> Result<(), Failure> {
    let model = identity(&args.model);
    let mut owners = HashMap::new();
    for input in &args.inputs {
        let truths: Vec<_> = args.truth.iter().map(|pattern| path_for(pattern, input)).collect();
        let mask = args.raster.mask.as_ref().map(|pattern| path_for(pattern, input));
        if truths.iter().chain(&mask).chain([input]).any(|path| identity(path) == model) {
            let path = args.model.display();
            return Err(Failure::Usage(format!("{path}: is an input, and is never replaced")));
        }
        for truth in truths {
            let other = *owners.entry(identity(&truth)).or_insert(input);
            if identity(other) != identity(input) {
                let [truth, other, input] = [&truth, other, input].map(|path| path.display());
                return Err(Failure::Usage(format!(
                    "{truth}: would be the truth of both {other} and {input}; each needs its own name and {{}} in the path"
                )));
            }
        }
    }
    check_writable(&args.model, args.force)
}

fn patterns<'a>(
    options: &[(Product, &'a Option<PathBuf>)],
    style: Option<Style>,
) -> Result<Vec<(Product, &'a Path)>, Failure> {
    let patterns = Vec::from_iter(
        options.iter().filter_map(|&(product, path)| Some((product, path.as_deref()?))),
    );
    for (product, path) in &patterns {
        let name = path.to_string_lossy().to_ascii_lowercase();
        if !product.extensions().iter().any(|known| name.ends_with(&format!(".{known}"))) {
            let known = product.extensions().join(", ");
            return Err(Failure::Usage(format!(
                "{}: the extension must be one of {known}",
                path.display()
            )));
        }
    }
    let is_styled = |&(product, path): &(Product, &Path)| {
        let is_svg =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
        product == Product::Picture || (is_svg && style != Some(Style::Borders))
    };
    if style.is_some() && !patterns.is_empty() && !patterns.iter().any(is_styled) {
        return Err(Failure::Usage("--style needs --output, or for mean or labels an .svg".into()));
    }
    Ok(patterns)
}

fn name(input: &Path) -> &OsStr {
    let is_gzipped =
        input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let stem = input.file_stem().unwrap_or_default();
    Path::new(stem).file_stem().filter(|_| is_gzipped).unwrap_or(stem)
}

/// Puts the input's name in place of each `{}`.
pub fn path_for(pattern: &Path, input: &Path) -> PathBuf {
    let name = name(input);
    let replace = |part: &OsStr| match part.to_str() {
        Some(text) => text.split("{}").map(OsStr::new).collect::<Vec<_>>().join(name),
        None => OsString::from(part),
    };
    pattern.iter().map(replace).collect()
}

/// One spelling for each file, whether or not it exists yet.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| Output::new(path).paths().swap_remove(0))
}
