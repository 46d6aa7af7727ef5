//! Scores a method on a BSDS folder, which holds `images/SPLIT/ID.jpg` and, for each person K,
//! `truth/SPLIT/ID_K.png`.
//!
//! Usage: `score_bsds FOLDER SPLIT [tree|sup|mma]`. Any `Segmenter` can be added to the list.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use modeseg::metrics::{self, Scores};
use modeseg::{Mma, Segmenter, Sup, SupTree, io};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [folder, split, rest @ ..] = &args[..] else {
        return Err("usage: score_bsds FOLDER SPLIT [tree|sup|mma]".into());
    };
    let method: &dyn Segmenter = match rest.first().map_or("tree", String::as_str) {
        "tree" => &SupTree::new(),
        "sup" => &Sup::new(),
        "mma" => &Mma::new().min_size(20),
        other => return Err(format!("there is no method {other}").into()),
    };

    let (mut scores, mut regions, mut time) = (Vec::new(), 0, Duration::ZERO);
    for entry in Path::new(folder).join("images").join(split).read_dir()? {
        let path = entry?.path();
        let image = io::open(&path)?;
        let start = Instant::now();
        let found = method.segment(&image.raster())?;
        time += start.elapsed();
        regions += found.count();

        let id = path.file_stem().unwrap_or_default().display();
        let paths =
            (0..).map(|person| Path::new(folder).join(format!("truth/{split}/{id}_{person}.png")));
        let truths = paths.take_while(|path| path.exists()).map(|path| io::open(path)?.to_labels());
        scores.push(metrics::score(&found.labels(), &truths.collect::<Result<Vec<_>, _>>()?)?);
    }
    let (images, all) = (scores.len() as f64, scores.into_iter().sum::<Scores>());
    println!("PRI {:.3}  VI {:.3}  covering {:.3}", all.pri(), all.vi(), all.covering());
    println!(
        "{:.1} regions and {:.1} ms per image",
        regions as f64 / images,
        1e3 * time.as_secs_f64() / images
    );
    Ok(())
}
