//! The Rust side of the comparison, driven by `compare.py`.
//!
//! Each line of standard input is a work's name, a number of threads, a number for the work to use
//! and the path of an .npy file. The reply is the seconds that the work took, from data in memory,
//! and for some works the bytes too.

mod files;
mod inputs;
mod large;
mod operations;

use std::collections::hash_map::{Entry, HashMap};
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use modeseg::ndarray::{Array2, Array3, s};
use modeseg::sup::{Points, Temperature};
use modeseg::{
    Channels, Control, Measurements, Mma, Outlines, Raster, Segmenter, Subject, Sup, SupTree,
};
use quantette::deps::palette::cast::from_component_slice;
use quantette::{ImageRef, Pipeline, QuantizeMethod};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Quicker work is done twice and timed the second time, like the peers' in `timing.py`,
/// unless the worker's argument is `--cold`.
const WARM_UP_SECONDS: f64 = 0.1;

fn time<T>(mut work: impl FnMut() -> modeseg::Result<T>) -> Result<f64> {
    let mut once = || {
        let start = Instant::now();
        let _result = black_box(work()?);
        Ok(start.elapsed().as_secs_f64())
    };
    let warms_up = !std::env::args().any(|argument| argument == "--cold");
    once().and_then(
        |seconds| if warms_up && seconds < WARM_UP_SECONDS { once() } else { Ok(seconds) },
    )
}

fn quantette(pixels: &Array3<u8>) -> Result<f64> {
    let (height, width, _) = pixels.dim();
    let colors = from_component_slice(pixels.as_slice().ok_or("not contiguous")?);
    let image = ImageRef::new(width as u32, height as u32, colors).map_err(|e| e.to_string())?;
    let pipeline = Pipeline::new()
        .palette_size(8_u16.try_into()?)
        .ditherer(None)
        .quantize_method(QuantizeMethod::kmeans());
    time(|| Ok(pipeline.clone().input_image(image).output_srgb8_image()))
}

/// `data` is red, green, blue and a label.
fn regions(work: &str, data: &Array3<u32>) -> Result<f64> {
    let (pixels, labels) = (
        data.slice(s![.., .., ..3]).mapv(|level| level as u8),
        data.slice(s![.., .., 3]).to_owned(),
    );
    match work {
        "stats" => time(|| Measurements::of(&labels, &Raster::rgb(&pixels)?, &Control::new())),
        _ => time(|| Outlines::of(&labels, &Control::new())),
    }
}

/// `data` is red, green, blue and the strokes.
fn seeds(work: &str, data: &Array3<u8>) -> Result<f64> {
    let (pixels, strokes) =
        (data.slice(s![.., .., ..3]).to_owned(), data.slice(s![.., .., 3]).mapv(u32::from));
    let grow = || SupTree::new().hierarchy(&Raster::rgb(&pixels)?);
    let hierarchy = grow()?;
    match work {
        "stroke" => time(|| hierarchy.cut_by_seeds(&strokes)),
        _ => time(|| grow()?.cut_by_seeds(&strokes)),
    }
}

fn grey_or_rgb(pixels: &Array3<u8>) -> modeseg::Result<Raster<'_>> {
    Raster::image(pixels, if pixels.dim().2 == 1 { Channels::Grey } else { Channels::Rgb })
}

fn reply(work: &str, number: f64, path: &str) -> Result<String> {
    let Some(method) = work.strip_prefix("into-") else {
        return Ok(run(work, number, path)?.to_string());
    };
    let [seconds, bytes] = large::run(method, &ndarray_npy::read_npy(path)?)?;
    Ok(format!("{seconds} {bytes}"))
}

fn run(work: &str, number: f64, path: &str) -> Result<f64> {
    if let Some(kind) = work.strip_prefix("points-") {
        let data: Array2<f64> = ndarray_npy::read_npy(path)?;
        let temperature =
            if kind == "dynamic" { Temperature::Dynamic } else { Temperature::Static };
        return time(|| Points::new().radius(number).temperature(temperature.clone()).fit(&data));
    }
    match work.split_once(':') {
        Some((action @ ("read" | "write"), name)) => return files::run(action, name, path),
        Some(("operation", name)) => return operations::run(name, &ndarray_npy::read_npy(path)?),
        Some((method, form)) => {
            return inputs::time_form(method, form, &ndarray_npy::read_npy(path)?);
        }
        None => {}
    }
    if let "seeds" | "stroke" = work {
        return seeds(work, &ndarray_npy::read_npy(path)?);
    }
    if let "stats" | "outlines" = work {
        return regions(work, &ndarray_npy::read_npy(path)?);
    }
    let pixels: Array3<u8> = ndarray_npy::read_npy(path)?;
    if work == "volume" {
        return time(|| modeseg::segment(&Raster::grey_volume(&pixels)?));
    }
    let raster = grey_or_rgb(&pixels)?;
    match work {
        "mma-apply" => time(|| Mma::new().fit(&raster)?.apply::<u8>(&raster)),
        "mma-labels" => time(|| Mma::new().segment(&raster)),
        "sup-step" => time(|| Sup::new().steps(1).moved_points(&raster)),
        "sup" => time(|| Sup::new().segment(&raster)),
        "tree" => time(|| modeseg::segment(&raster)),
        "photo" => time(|| SupTree::new().subject(Subject::Photo).segment(&raster)),
        "objects" => time(|| SupTree::new().objects(true).segment(&raster)),
        "membranes" => time(|| SupTree::new().subject(Subject::Membranes).segment(&raster)),
        "size" => time(|| SupTree::new().size(number).segment(&raster)),
        "regions" => time(|| SupTree::new().regions(number as usize).segment(&raster)),
        "classes" => time(|| modeseg::classify(&raster, number as usize)),
        "quantette" => quantette(&pixels),
        _ => Err(format!("unknown work {work}").into()),
    }
}

fn main() -> Result<()> {
    let mut pools = HashMap::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        let [work, threads, number, path] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return Err(format!("cannot read the request {line:?}").into());
        };
        let (threads, number): (usize, f64) = (threads.parse()?, number.parse()?);
        if let Entry::Vacant(pool) = pools.entry(threads) {
            pool.insert(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?);
        }
        println!("{}", pools[&threads].install(|| reply(work, number, path))?);
    }
    Ok(())
}
