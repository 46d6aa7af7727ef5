//! A hash of each method's labels on each of a few generated inputs.

use std::sync::OnceLock;

use modeseg::color::Oklab;
use modeseg::ndarray::{Array2, Array3, Array4, Axis};
use modeseg::sup::kernel::L2;
use modeseg::sup::{CLASS_RADIUS, classify};
use modeseg::{Channels, Example, Mma, Model, Raster, Result, Segmenter, Subject, Sup, SupTree};

const METHODS: u32 = 11;
const INPUTS: u32 = 5;

/// Rings and ramps under noise, from whole numbers alone, with axes (z, y, x, channel).
fn scene(shape: (usize, usize, usize, usize)) -> Array4<u8> {
    let mut state = 1_u32;
    Array4::from_shape_fn(shape, |(z, y, x, channel)| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let ring = (x.abs_diff(90).pow(2) + y.abs_diff(70).pow(2) + 30 * z * z).isqrt() / 23;
        ((ring * (channel + 2) + x / 60) % 5 * 35 + y % 200 / 5) as u8 + (state >> 27) as u8
    })
}

/// A model of the bright rings of a small scene.
fn fitted() -> Result<Model> {
    static MODEL: OnceLock<Model> = OnceLock::new();
    if let Some(model) = MODEL.get() {
        return Ok(model.clone());
    }
    let pixels = scene((1, 60, 80, 1)).remove_axis(Axis(3)).remove_axis(Axis(0));
    let truth = pixels.mapv(|level| u32::from(level > 100));
    let model = Model::fit(&[Example::objects(&Raster::grey(&pixels)?, &truth)?])?;
    Ok(MODEL.get_or_init(|| model).clone())
}

fn labels(method: u32, raster: &Raster<'_>) -> Result<Vec<u32>> {
    let sup = Sup::new().window(2).steps(3);
    let regions = match method {
        0 => Mma::new().min_size(10).segment(raster)?,
        1 => sup.segment(raster)?,
        2 => sup.distance(L2).color(Oklab).segment(raster)?,
        3 => SupTree::new().segment(raster)?,
        6 => SupTree::new().objects(true).segment(raster)?,
        7 => SupTree::new().subject(Subject::Membranes).segment(raster)?,
        8 => SupTree::new().subject(Subject::Graphics).segment(raster)?,
        9 => SupTree::new().size(20.0).segment(raster)?,
        10 => SupTree::new().model(fitted()?).segment(raster)?,
        _ => SupTree::new().hierarchy(raster)?.cut_to(200)?,
    };
    Ok(match method {
        5 => classify(&regions, raster, CLASS_RADIUS)?.as_slice().to_vec(),
        _ => regions.as_slice().to_vec(),
    })
}

fn run(case: u32) -> Result<Vec<u32>> {
    let image = |height, width, channels| -> Array3<u8> {
        scene((1, height, width, channels)).remove_axis(Axis(0))
    };
    let method = case % METHODS;
    match case / METHODS {
        0 => labels(method, &Raster::rgb(&image(201, 307, 3))?),
        1 => labels(method, &Raster::rgb(&image(700, 900, 3).mapv(|level| 13 * u16::from(level)))?),
        2 => labels(
            method,
            &Raster::bands(&image(150, 170, 6).mapv(|level| 0.37 * f64::from(level)))?,
        ),
        3 => {
            let keep = Array2::from_shape_fn((170, 150), |(y, x)| (x + 2 * y) % 97 > 9);
            let grey = image(150, 170, 1).remove_axis(Axis(2)).mapv(|level| f32::from(level) / 7.0);
            labels(method, &Raster::grey(grey.t())?.with_mask(&keep)?)
        }
        _ => labels(
            method,
            &Raster::volume(&scene((12, 80, 100, 1)), Channels::Grey)?
                .with_spacing(&[2.0, 1.0, 1.0])?,
        ),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn cases() -> u32 {
    METHODS * INPUTS
}

/// FNV-1a, a label at a time.
#[unsafe(no_mangle)]
pub extern "C" fn hash(case: u32) -> u64 {
    let step = |hash: u64, label| (hash ^ u64::from(label)).wrapping_mul(0x100_0000_01b3);
    run(case).expect("every case is valid").into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}
