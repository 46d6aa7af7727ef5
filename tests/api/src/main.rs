//! Prints the public API that a file of rustdoc's JSON describes.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: modeseg-api JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // These two follow the compiler's version and not ours.
    let lines = api.items().map(ToString::to_string);
    for line in
        lines.filter(|line| !line.contains("Freeze for") && !line.contains("UnsafeUnpin for"))
    {
        println!("{line}");
    }
    Ok(())
}
