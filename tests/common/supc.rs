//! Reads the inputs and outputs of the R package supc.

use ndarray::Array2;

/// The numbers under the header row of a file in the `supc` data folder.
pub fn table(path: &str) -> Array2<f64> {
    let folder =
        std::path::PathBuf::from(std::env::var_os("MODESEG_DATA").expect("MODESEG_DATA is set"));
    let rows: Vec<Vec<f64>> = csv::Reader::from_path(folder.join("supc").join(path))
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect();
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

/// supc's labels, renumbered in the order of their first rows.
pub fn partition(path: &str) -> Vec<u32> {
    let mut seen = Vec::new();
    let number = |label: f64| {
        let index = seen.iter().position(|&earlier| earlier == label).unwrap_or(seen.len());
        seen.resize(seen.len().max(index + 1), label);
        index as u32 + 1
    };
    table(path).into_iter().map(number).collect()
}
