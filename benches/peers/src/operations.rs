//! The public operations that no other benchmark times.

use modeseg::color::{ColorSpace, Oklab, Yuv};
use modeseg::mma::threshold::{Leaders, Thresholding};
use modeseg::ndarray::Array3;
use modeseg::sup::kernel::{Kernel, Real};
use modeseg::sup::{CLASS_RADIUS, classify};
use modeseg::{Classes, Mma, Raster, Segmenter, Sup, SupTree, metrics};

use crate::{Result, time};

/// A user's own kernel.
#[derive(Debug)]
struct Parabola;

impl Kernel for Parabola {
    #[inline(always)]
    fn weight<F: Real>(&self, distance: F, radius: F, _: F) -> F {
        F::one() - distance * distance * (radius * radius).recip()
    }
}

pub fn run(name: &str, pixels: &Array3<u8>) -> Result<f64> {
    let (raster, sup) = (&Raster::rgb(pixels)?, Sup::new().steps(3).window(2));
    match name {
        "Mma" => time(|| Mma::new().segment(raster)),
        "Mma.min_size" => time(|| Mma::new().min_size(20).segment(raster)),
        "Levels.apply" => time(|| Mma::new().fit(raster)?.apply::<u8>(raster)),
        "Levels.classify" => time(|| Mma::new().fit(raster)?.classify(raster)),
        "group_values" => time(|| Leaders::default().group_values(pixels)),
        "Sup" => time(|| sup.segment(raster)),
        "Sup.kernel" => time(|| sup.clone().kernel(Parabola).segment(raster)),
        "Sup.features" => time(|| sup.features(raster)),
        "SupTree" => time(|| modeseg::segment(raster)),
        "SupTree.hierarchy" => time(|| SupTree::new().hierarchy(raster)),
        "Yuv.convert" => time(|| Yuv.convert(pixels)),
        "Oklab.convert" => time(|| Oklab.convert(pixels)),
        "to_rgb" => time(|| Ok(raster.to_rgb())),
        "to_array" => time(|| Ok(raster.to_array())),
        _ => on_regions(name, raster),
    }
}

fn on_regions(name: &str, raster: &Raster<'_>) -> Result<f64> {
    let tree = SupTree::new().hierarchy(raster)?;
    let count = 200.min(*tree.counts().end());
    let (regions, objects) = (&tree.cut_to(count)?, tree.cut(0.5)?);
    let classes = Classes::from_labels(&regions.labels(), None)?;
    match name {
        "cut_to" => time(|| tree.cut_to(count)),
        "border_strength" => time(|| Ok(tree.border_strength())),
        "hierarchy_over" => time(|| SupTree::new().hierarchy_over(regions, raster)),
        "classify" => time(|| classify(regions, raster, CLASS_RADIUS)),
        "from_labels" => time(|| Classes::from_labels(&regions.labels(), None)),
        "connected" => time(|| Ok(classes.connected())),
        "measure" => time(|| regions.measure(raster)),
        "graph" => time(|| Ok(regions.graph())),
        "outlines" => time(|| regions.outlines()),
        "filter" => time(|| Ok(regions.filter(|label| label % 2 == 0))),
        "merge_where" => time(|| Ok(regions.merge_where(|a, b| (a + b) % 3 == 0))),
        "absorb_small" => time(|| regions.absorb_small(raster, 50)),
        "draw_means" => time(|| regions.draw_means(raster)),
        "draw_borders" => time(|| regions.draw_borders(raster)),
        "draw_labels" => time(|| Ok(regions.draw_labels())),
        "score" => time(|| metrics::score(&regions.labels(), [&objects.labels()])),
        _ => Err(format!("unknown operation {name}").into()),
    }
}
