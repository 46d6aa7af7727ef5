//! Plugs your own implementation of each stage into the builders.

use modeseg::color::ColorSpace;
use modeseg::mma::Histogram;
use modeseg::mma::agglomerate::Agglomeration;
use modeseg::mma::modal::CentroidUpdate;
use modeseg::mma::threshold::Thresholding;
use modeseg::ndarray::Array3;
use modeseg::sup::kernel::{Distance, Kernel, Real};
use modeseg::{Mma, Raster, Segmenter, Sup};

/// Groups of eight levels each.
#[derive(Debug)]
struct Eights;

impl Thresholding for Eights {
    fn tag(&self, _: &Histogram) -> [usize; 256] {
        std::array::from_fn(|level| level / 8)
    }
}

#[derive(Debug)]
struct Median;

impl CentroidUpdate for Median {
    fn centroid(&self, histogram: &Histogram, group: &[u8]) -> f64 {
        let pixels: u64 = group.iter().map(|&level| histogram.count(level)).sum();
        let mut seen = 0;
        let median = group.iter().find(|&&level| {
            seen += histogram.count(level);
            2 * seen >= pixels
        });
        median.map_or(0.0, |&level| level.into())
    }
}

/// Merges near centroids, even across a multiple of 16.
#[derive(Debug)]
struct Within(u8);

impl Agglomeration for Within {
    fn merges(&self, a: u8, b: u8) -> bool {
        a.abs_diff(b) <= self.0
    }
}

/// The largest difference in any coordinate.
#[derive(Debug)]
struct Chebyshev;

impl Distance for Chebyshev {
    #[inline(always)]
    fn term<F: Real>(&self, difference: F) -> F {
        difference.abs()
    }

    #[inline(always)]
    fn combine<F: Real>(&self, total: F, term: F) -> F {
        if term > total { term } else { total }
    }
}

#[derive(Debug)]
struct Gaussian;

impl Kernel for Gaussian {
    #[inline(always)]
    fn weight<F: Real>(&self, distance: F, _radius: F, temperature: F) -> F {
        (distance * distance).decay(F::of(2.0) * temperature * temperature)
    }
}

/// Luma, an orange axis and a green axis.
#[derive(Debug)]
struct YCoCg;

impl ColorSpace for YCoCg {
    #[inline]
    fn encode(&self, [r, g, b]: [f32; 3]) -> [f32; 3] {
        [(r + 2.0 * g + b) / 4.0, (r - b) / 2.0, (2.0 * g - r - b) / 4.0]
    }

    fn decode(&self, [y, co, cg]: [f32; 3]) -> [f32; 3] {
        [y + co - cg, y + cg, y - co - cg]
    }
}

fn main() -> modeseg::Result<()> {
    let stripes = Array3::from_shape_fn((60, 90, 3), |(y, x, channel)| {
        let grain = (7 * x + 13 * y + 5 * channel) % 17;
        (if x / 30 == channel { 190 } else { 60 } + grain) as u8
    });
    let raster = Raster::rgb(&stripes)?;

    let mma = Mma::new().thresholding(Eights).centroid(Median).agglomeration(Within(20));
    let sup = Sup::new().distance(Chebyshev).kernel(Gaussian).color(YCoCg);
    for (name, method) in [("MMA", &mma as &dyn Segmenter), ("SUP", &sup)] {
        let count = method.segment(&raster)?.count();
        println!("{name} with your own stages finds {count} stripes");
        assert_eq!(count, 3);
    }
    Ok(())
}
