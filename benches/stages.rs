//! Each stage and each method, on one thread, on a small and a large generated picture.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use modeseg::color::{ColorSpace, Oklab, Yuv};
use modeseg::mma::Histogram;
use modeseg::mma::agglomerate::{Agglomeration, XorPrefix};
use modeseg::mma::modal::{CentroidUpdate, Mode};
use modeseg::mma::threshold::{Leaders, Thresholding};
use modeseg::ndarray::{Array1, Array2, Array3};
use modeseg::sup::Points;
use modeseg::sup::kernel::{Exponential, Kernel, L2};
use modeseg::{Mma, Raster, Segmenter, Sup, SupTree};

#[allow(dead_code)]
#[path = "../src/bin/modeseg/scene.rs"]
mod scene;

#[path = "../examples/support/k_means.rs"]
mod k_means;

/// The paper's scene, tiled, in colour and under noise.
fn picture(height: usize, width: usize) -> Array3<u8> {
    let (truth, mut noise) = (scene::truth(), scene::gaussian(1));
    Array3::from_shape_fn((height, width, 3), |(y, x, channel)| {
        let region = truth[[y % truth.nrows(), x % truth.ncols()]] as usize;
        ((40 + region * (channel + 2) * 37 % 180) as f64 + 4.0 * noise()) as u8
    })
}

fn on_pictures(criterion: &mut Criterion) {
    for (height, width) in [(321, 481), (1080, 1920)] {
        let pixels = picture(height, width);
        let raster = Raster::rgb(&pixels).unwrap();
        let levels = Mma::new().fit(&raster).unwrap();
        let classes = levels.classify(&raster).unwrap();
        let tree = SupTree::new().hierarchy(&raster).unwrap();
        let specks = classes.connected();

        let mut group = criterion.benchmark_group("picture");
        group.sample_size(10).throughput(Throughput::Elements((height * width) as u64));
        macro_rules! bench {
            ($($name:literal => $work:expr,)*) => {
                $(group.bench_function(BenchmarkId::new($name, format!("{width}x{height}")), |b| b.iter(|| $work));)*
            };
        }
        bench! {
            "yuv" => Yuv.convert(&pixels),
            "oklab" => Oklab.convert(&pixels),
            "histogram" => Histogram::of_raster(&raster),
            "mma apply" => levels.apply::<u8>(&raster),
            "mma classify" => levels.classify(&raster),
            "mma" => Mma::new().segment(&raster),
            "connect" => classes.connected(),
            "smallest size" => specks.absorb_small(&raster, 20),
            "sup step l1" => Sup::new().steps(1).moved_points(&raster),
            "sup step l2" => Sup::new().steps(1).distance(L2).moved_points(&raster),
            "sup" => Sup::new().segment(&raster),
            "tree" => modeseg::segment(&raster),
            "tree cut" => tree.cut_to(12),
            "k-means" => k_means::classify(&raster, 4, 3.0, 0),
        }
    }
}

fn on_values(criterion: &mut Criterion) {
    let histogram = Histogram::of_values(&picture(321, 481)).unwrap();
    let levels: Array1<u8> = histogram.levels().collect();
    let distances = Array1::linspace(0.0_f32, 80.0, 4096);
    criterion
        .bench_function("threshold", |b| b.iter(|| Leaders::default().tag(black_box(&histogram))));
    criterion.bench_function("mode", |b| {
        b.iter(|| Mode.centroid(black_box(&histogram), levels.as_slice().unwrap()))
    });
    criterion.bench_function("agglomerate", |b| {
        b.iter(|| XorPrefix::default().group_values(black_box(&levels), &Mode))
    });
    criterion.bench_function("kernel", |b| {
        b.iter(|| Exponential.weights(black_box(&distances), 40.0, 8.0))
    });
}

fn on_points(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("10,000 points");
    group.sample_size(10);
    for columns in [2, 5] {
        let mut noise = scene::gaussian(1);
        let centres = Array2::from_shape_simple_fn((10, columns), || 20.0 * noise());
        let data = Array2::from_shape_fn((10_000, columns), |(row, column)| {
            (centres[[row % 10, column]] + noise()) as f32
        });
        group.bench_function(BenchmarkId::new("sup", columns), |b| {
            b.iter(|| Points::new().radius(4.0).fit(&data))
        });
        group.bench_function(BenchmarkId::new("k-means", columns), |b| {
            b.iter(|| k_means::cluster(data.view(), 10, 0))
        });
    }
}

fn one_thread() -> Criterion {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    Criterion::default()
}

criterion_group! { name = benches; config = one_thread(); targets = on_values, on_points, on_pictures }
criterion_main!(benches);
