//! Clusters the rows of a CSV file, which has numeric columns under a header row.
//!
//! Usage: `cluster_points FILE.csv RADIUS static|dynamic`. It prints one label per row, and the fit's
//! seconds on standard error. A row with an empty or `NA` cell gets label 0, and a column with no
//! name is ignored.

use std::error::Error;
use std::io::{BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use modeseg::ndarray::Array2;
use modeseg::sup::{Points, Temperature};

fn read(path: &str) -> Result<Array2<f64>, Box<dyn Error>> {
    let text = std::fs::read_to_string(path)?;
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
    let header = reader.headers()?.clone();
    if header.iter().all(|name| name.parse::<f64>().is_ok())
        && header.as_slice().contains(['.', '-'])
    {
        return Err("the first line holds numbers, but must name the columns".into());
    }
    if header.len() == 1 && text.trim().lines().any(|line| line.trim().is_empty()) {
        return Err("a blank line may or may not be a row: write NA, or remove it".into());
    }
    // A column with no name is a row index, or what a trailing comma leaves.
    let columns: Vec<(usize, &str)> =
        header.iter().enumerate().filter(|(_, name)| !name.is_empty()).collect();
    let mut values = Vec::new();
    for record in reader.records() {
        let record = record?;
        for (cell, name) in columns.iter().map(|&(column, name)| (&record[column], name)) {
            let line = record.position().map_or(0, csv::Position::line);
            let value = if matches!(cell, "" | "NA") { Ok(f64::NAN) } else { cell.parse() };
            values.push(
                value.map_err(|_| {
                    format!("line {line}, column {name:?}: {cell:?} is not a number")
                })?,
            );
        }
    }
    let data =
        Array2::from_shape_vec((values.len() / columns.len().max(1), columns.len()), values)?;
    match data
        .columns()
        .into_iter()
        .zip(columns)
        .find(|(values, _)| values.iter().all(|value| value.is_nan()))
    {
        Some((_, (_, name))) => Err(format!("column {name:?} has no number").into()),
        None => Ok(data),
    }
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
