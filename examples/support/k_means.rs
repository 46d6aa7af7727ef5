//! linfa's k-means on the same rows that SUP sees.

use std::error::Error;

use linfa::DatasetBase;
use linfa::traits::{Fit, Predict};
use linfa_clustering::KMeans;
use modeseg::ndarray::ArrayView2;
use modeseg::{Classes, Raster, Sup};
use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::SeedableRng;

/// One run from k-means++ seeds. Returns each row's cluster, or `None` if it has a NaN.
pub fn cluster(
    rows: ArrayView2<'_, f32>,
    k: usize,
    seed: u64,
) -> Result<Vec<Option<usize>>, Box<dyn Error>> {
    // linfa is built on an older ndarray, so the rows are copied across.
    let values: Vec<f32> = rows.iter().copied().filter(|value| !value.is_nan()).collect();
    let points = DatasetBase::from(linfa_ndarray::Array2::from_shape_vec(
        (values.len() / rows.ncols(), rows.ncols()),
        values,
    )?);
    let model =
        KMeans::params_with_rng(k, Xoshiro256Plus::seed_from_u64(seed)).n_runs(1).fit(&points)?;
    let mut found = model.predict(points.records()).into_iter();
    Ok(rows
        .column(0)
        .iter()
        .map(|first| if first.is_nan() { None } else { found.next() })
        .collect())
}

pub fn classify(
    raster: &Raster<'_>,
    k: usize,
    ratio: f64,
    seed: u64,
) -> Result<Classes, Box<dyn Error>> {
    let labels = cluster(Sup::new().ratio(ratio).features(raster)?.view(), k, seed)?;
    Ok(Classes::from_labels(
        &modeseg::ndarray::ArrayD::from_shape_vec(raster.shape(), labels)?,
        Some(None),
    )?)
}
