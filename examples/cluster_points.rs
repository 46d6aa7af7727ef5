//! Clusters the rows of a CSV file, which has numeric columns under a header row.
//!
//! Usage: `cluster_points FILE.csv RADIUS static|dynamic`. It prints one label per row, and the fit's
//! seconds on standard error. A row with an empty or `NA` cell gets label 0.

use std::error::Error;
use std::io::{BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use modeseg::ndarray::Array2;
use modeseg::sup::{Points, Temperature};

fn read(path: &str) -> Result<Array2<f64>, Box<dyn Error>> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path)?;
    let header = reader.headers()?.clone();
    if !header.is_empty()
        && header.iter().all(|name| name.contains('.') && name.parse::<f64>().is_ok())
    {
        return Err("the first line holds numbers, but must name the columns".into());
    }
    let mut values = Vec::new();
    for record in reader.records() {
        let record = record?;
        for (cell, column) in record.iter().zip(&header) {
            let line = record.position().map_or(0, csv::Position::line);
            let value = if matches!(cell, "" | "NA") { Ok(f64::NAN) } else { cell.parse() };
            values.push(value.map_err(|_| {
                format!("line {line}, column {column:?}: {cell:?} is not a number")
            })?);
        }
    }
    Ok(Array2::from_shape_vec((values.len() / header.len().max(1), header.len()), values)?)
}

fn run() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (path, radius, temperature) = match &args[..] {
        [path, radius, kind] if kind == "static" => (path, radius, Temperature::Static),
        [path, radius, kind] if kind == "dynamic" => (path, radius, Temperature::Dynamic),
        _ => return Err("usage: cluster_points FILE.csv RADIUS static|dynamic".into()),
    };
    let radius = radius.parse().map_err(|_| format!("the radius {radius:?} is not a number"))?;
    let data = read(path).map_err(|cause| format!("{path}: {cause}"))?;

    let start = Instant::now();
    let clusters = Points::new().radius(radius).temperature(temperature).fit(&data)?;
    let seconds = start.elapsed().as_secs_f64();

    let mut output = BufWriter::new(std::io::stdout().lock());
    clusters.labels().iter().try_for_each(|label| writeln!(output, "{label}"))?;
    output.flush()?;
    let ending = if clusters.converged() { "at rest" } else { "still moving" };
    eprintln!(
        "{} clusters, {ending} after {} steps\n{seconds:.6}",
        clusters.count(),
        clusters.steps()
    );
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("cluster_points: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
