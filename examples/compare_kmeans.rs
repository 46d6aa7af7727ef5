//! Puts k-means beside modeseg's methods.
//!
//! - `compare_kmeans` writes the SUP paper's Figures 3 to 6 as `kmeans-and-sup.png`, and prints the
//!   table for its scene.
//! - `compare_kmeans PICTURE [TRUTH...]` prints the table for any picture, with scores if there are
//!   reference labels.

#[path = "support/k_means.rs"]
mod k_means;
#[path = "../src/bin/modeseg/scene.rs"]
mod scene;
#[path = "support/sheet.rs"]
mod sheet;

use std::time::Instant;

use modeseg::ndarray::ArrayD;
use modeseg::{Mma, Raster, Segmentation, Segmenter, Sup, SupTree, ValueRange, io, metrics};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Rows 1 to 3 are Figure 3, row 4 is Figure 4, rows 5 and 6 are Figure 5, and row 7 is Figure 6.
fn figures(raster: &Raster<'_>) -> Result<Vec<(String, ArrayD<u8>)>> {
    let by_k_means = |k, ratio, seed| -> Result<_> {
        Ok((
            format!("k-means, k {k}, ratio {ratio}, seed {seed}"),
            paint(k_means::classify(raster, k, ratio, seed)?.into_labels()),
        ))
    };
    let by_sup = |radius, ratio| -> Result<_> {
        let regions = Sup::new().radius(radius).ratio(ratio).min_size(1).segment(raster)?;
        Ok((format!("SUP, r {radius}, ratio {ratio}"), paint(regions.into_labels())))
    };
    let figure_3 =
        [1.0, 2.0, 3.0].into_iter().flat_map(|ratio| [2, 3, 5, 6].map(|k| by_k_means(k, ratio, 0)));
    let figure_4 = (1..=4).map(|seed| by_k_means(2, 2.0, seed));
    let figure_5 = (1..=8).map(|tens| by_sup(10.0 * f64::from(tens), 1.0));
    let figure_6 = (1..=4).map(|ratio| by_sup(60.0, f64::from(ratio)));
    figure_3.chain(figure_4).chain(figure_5).chain(figure_6).collect()
}

fn paint(labels: ArrayD<u32>) -> ArrayD<u8> {
    ArrayD::from_shape_fn([labels.shape(), &[3]].concat(), |at| {
        (40 + labels[[at[0], at[1]]] * [67, 113, 151][at[2]] % 200) as u8
    })
}

/// The root mean square difference, in levels, between the pixels and their regions' means.
fn color_error(regions: &Segmentation, raster: &Raster<'_>) -> Result<f64> {
    let (values, means) = (raster.to_array(), regions.draw_means(raster)?);
    let samples = values
        .iter()
        .zip(&means)
        .zip(raster.ranges().iter().cycle())
        .filter(|((value, _), _)| !value.is_nan());
    let level = |value: f64, range: &ValueRange| {
        (255.0 * (value - range.low()) / (range.high() - range.low())).clamp(0.0, 255.0)
    };
    let squares: Vec<f64> = samples
        .map(|((&value, &mean), range)| (level(value, range) - f64::from(mean)).powi(2))
        .collect();
    Ok((squares.iter().sum::<f64>() / squares.len() as f64).sqrt())
}

fn table(raster: &Raster<'_>, truths: &[ArrayD<u32>]) -> Result<()> {
    println!(
        "| Method | ms | Regions | Colour error | PRI | VI | Covering | ARI |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    let row = |name: &str, method: &dyn Fn() -> Result<Segmentation>| -> Result<()> {
        let start = Instant::now();
        let regions = method()?;
        print!(
            "| {name} | {:.1} | {} | {:.1} |",
            1e3 * start.elapsed().as_secs_f64(),
            regions.count(),
            color_error(&regions, raster)?
        );
        if truths.is_empty() {
            println!(" | | | |");
        } else {
            let scores = metrics::score(&regions.labels(), truths)?;
            println!(
                " {:.3} | {:.2} | {:.3} | {:.3} |",
                scores.pri(),
                scores.vi(),
                scores.covering(),
                scores.ari()
            );
        }
        Ok(())
    };
    for k in [2, 4, 8] {
        row(&format!("k-means, k = {k}"), &|| {
            Ok(k_means::classify(raster, k, 3.0, 0)?.connected().absorb_small(raster, 20)?)
        })?;
    }
    for k in [2, 4, 8] {
        row(&format!("`classify`, k = {k}"), &|| {
            Ok(modeseg::classify(raster, k)?.connected().absorb_small(raster, 20)?)
        })?;
    }
    row("`Mma`", &|| Ok(Mma::new().min_size(20).segment(raster)?))?;
    row("`Sup`", &|| Ok(Sup::new().segment(raster)?))?;
    row("`SupTree`", &|| Ok(SupTree::new().segment(raster)?))
}

fn main() -> Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    if let [picture, truths @ ..] = &paths[..] {
        let truths = truths
            .iter()
            .map(|path| io::OpenOptions::new().single_channel().open(path)?.to_labels());
        return table(&io::open(picture)?.raster(), &truths.collect::<modeseg::Result<Vec<_>>>()?);
    }
    let pixels = scene::pixels(10.0, 1);
    let raster = Raster::grey(&pixels)?;
    let (names, tiles): (Vec<_>, Vec<_>) = figures(&raster)?.into_iter().unzip();
    let sheet = sheet::of(&tiles, 4);
    io::Output::new("kmeans-and-sup.png").write_picture(&sheet, &Raster::rgb(&sheet)?)?;
    println!("kmeans-and-sup.png, row by row:");
    names.chunks(4).for_each(|row| println!("  {}", row.join(" | ")));
    table(&raster, &[scene::truth().into_dyn()])
}
