//! Writes the values that modeseg reads from a file as an .npy of `f64`, with NaN where pixels are
//! left out, and prints the spacing.
//!
//! Usage: `to_npy INPUT OUTPUT.npy`

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [input, output] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: to_npy INPUT OUTPUT.npy".into());
    };
    let image = modeseg::io::open(input).map_err(|error| error.to_string())?;
    ndarray_npy::write_npy(output, &image.stack().to_array())?;
    println!("{:?}", image.raster().spacing());
    Ok(())
}
